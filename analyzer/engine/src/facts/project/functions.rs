//! The host functions of one unit. Each is surveyed when a question first leads to it, unless the cache has its
//! records.

use std::ops::ControlFlow;
use std::sync::{Mutex, OnceLock, PoisonError};

use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, Span};
use cudalint_base::{Name, limits};
use cudalint_events::{Event, Observer, PathView};
use cudalint_project::Project;
use cudalint_project::cache::{Reads, Subject, no_surveys};
use cudalint_sema::{Found, Outlines, Program, UnitId};
use cudalint_syntax::Decl;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ProjectFacts;
use super::records::Records;
use crate::exec::Executor;
use crate::unit::UnitAnalysis;

struct NoObserver;

impl Observer for NoObserver {
    fn event(&mut self, _: &Event, _: &PathView) {}

    fn entry_ended(&mut self) -> Vec<Span> {
        Vec::new()
    }
}

/// The places of the functions, in the order of the source.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    by_mention: FxHashMap<Name, Vec<usize>>,
    by_name: FxHashMap<Name, Vec<usize>>,
}

pub(super) struct Functions {
    root: FileId,
    configuration: Configuration,
    index: Index,
    records: Vec<OnceLock<Records>>,
    /// What they all rest on, and whether the cache lacks any of them.
    reads: Mutex<(Reads, bool)>,
}

impl Functions {
    pub fn new(project: &Project, facts: &ProjectFacts, root: FileId, configuration: Configuration) -> Functions {
        let stored = project.recall(&(Subject::Surveys, (root, configuration)), &no_surveys);
        let is_new = stored.is_none();
        let ((index, records), reads) = stored.unwrap_or_else(|| {
            let (mut index, mut records) = (Index::default(), Vec::<Option<Records>>::new());
            let reads = open(project, facts, root, configuration, |_, functions| {
                for (at, found) in functions.iter().enumerate() {
                    let names = found.decl.mentions().iter().filter(|it| **it != found.name).chain([&found.name]);
                    names.for_each(|name| index.by_mention.entry(*name).or_default().push(at));
                    index.by_name.entry(found.name).or_default().push(at);
                    records.push(None);
                }
            });
            ((index, records), reads)
        });
        let records = records.into_iter().map(|it| it.map_or_else(OnceLock::new, OnceLock::from)).collect();
        Functions { root, configuration, index, records, reads: Mutex::new((reads, is_new)) }
    }

    /// Shows `read` the records of the functions that mention a name, or `by_own_name` only of those that have it,
    /// until it breaks off. The later ones are then not surveyed.
    pub fn read(
        &self,
        project: &Project,
        facts: &ProjectFacts,
        name: Name,
        by_own_name: bool,
        mut read: impl FnMut(&Records) -> ControlFlow<()>,
    ) {
        let places = if by_own_name { &self.index.by_name } else { &self.index.by_mention };
        let mut wanted = places.get(&name).map_or(&[][..], Vec::as_slice);
        while let Some((known, rest)) =
            wanted.split_first().and_then(|(at, rest)| Some((self.records[*at].get()?, rest)))
        {
            wanted = if read(known).is_break() { &[] } else { rest };
        }
        if !wanted.is_empty() {
            let more = open(project, facts, self.root, self.configuration, |unit, functions| {
                _ = wanted
                    .iter()
                    .try_for_each(|at| read(self.records[*at].get_or_init(|| survey(unit, &functions[*at]))));
            });
            let (reads, is_new) = &mut *self.reads.lock().unwrap_or_else(PoisonError::into_inner);
            reads.add(&more);
            *is_new = true;
        }
    }

    pub fn keep(&self, project: &Project) {
        if let (reads, true) = &*self.reads.lock().unwrap_or_else(PoisonError::into_inner) {
            let records = Vec::from_iter(self.records.iter().map(OnceLock::get));
            project.keep(&(Subject::Surveys, (self.root, self.configuration)), &(&self.index, records), reads);
        }
    }
}

/// Gives `run` the unit's own host functions, in the same order each time. Returns what that has read.
fn open(
    project: &Project,
    facts: &ProjectFacts,
    root: FileId,
    configuration: Configuration,
    run: impl for<'p> FnOnce(&mut UnitAnalysis<'p>, &[Found<'p>]),
) -> Reads {
    let work = || {
        let (outlines, mut observer) = (Outlines::new(), NoObserver);
        let Some(program) = Program::new(project, root, configuration, &outlines) else { return };
        let mut unit = UnitAnalysis::new(program, facts, &mut observer);
        unit.survey = Some(Box::default());
        let mut is_owned = FxHashMap::default();
        let mut own = unit.sema.program.declarations(UnitId::OWN).to_vec();
        own.retain(|it| *is_owned.entry(it.decl.span.file).or_insert_with_key(|file| project.owns(root, *file)));
        limits::apart(|| {
            let functions = Executor::new(&mut unit).functions_in(&own, &mut |_, decl: &Decl, _| !decl.is_device_code);
            run(&mut unit, &functions);
        });
    };
    Reads::of(work).1
}

fn survey<'p>(unit: &mut UnitAnalysis<'p>, function: &Found<'p>) -> Records {
    let mut exec = Executor::new(unit);
    exec.run_entry(function, false, None);
    exec.record_function(function);
    unit.survey.replace(Box::default()).map(|survey| survey.records).unwrap_or_default()
}
