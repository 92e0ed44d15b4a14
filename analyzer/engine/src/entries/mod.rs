//! Chooses a unit's entry points. The choice follows from who mentions whom, and not from the order of the source.

mod alone;
pub(crate) mod entry;
mod run;
mod startup;
mod trial;

use cudalint_base::source::Span;
use cudalint_base::{Name, limits};
use cudalint_events::Observer;
use cudalint_project::{Job, Project};
use cudalint_sema::{Declared, Found, Outlines, Program, Scope, UnitId};
use cudalint_syntax::ir::Declaration;
use cudalint_syntax::{Decl, DeclKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ProjectFacts;
use crate::coverage::{Summary, canonical};
use crate::exec::Executor;
use crate::unit::UnitAnalysis;

/// Analyzes one job, and tells `observer` its events. With the summary of the `default` configuration, only what this
/// one adds to it is analyzed.
pub fn analyze(
    project: &Project,
    facts: &ProjectFacts,
    job: &Job,
    default: Option<&Summary>,
    observer: &mut dyn Observer,
) -> Summary {
    let outlines = Outlines::new();
    let Some(program) = Program::new(project, job.root, job.configuration, &outlines) else {
        return Summary::default();
    };
    let mut analysis = UnitAnalysis::new(program, facts, observer);
    let owned: FxHashSet<_> = job.owned.iter().collect();
    let own = analysis.sema.program.declarations(UnitId::OWN).iter().filter(|it| owned.contains(&it.decl.span.file));
    let own: Vec<_> = own.copied().collect();
    let calls = own.iter().flat_map(|it| it.decl.cuda_calls());
    analysis.coverage.summary.calls = calls.map(|&(name, span)| (span, canonical(name))).collect();
    analysis.coverage.summary.reached = default.map(|default| default.reached.clone()).unwrap_or_default();
    limits::apart(|| analysis.run_entries(&own, default.is_some()));
    let mut summary = std::mem::take(&mut analysis.coverage.summary);
    summary.skipped =
        [std::mem::take(&mut analysis.sema.program.skipped), std::mem::take(&mut analysis.sema.skipped)].concat();
    summary.read = std::mem::take(&mut analysis.sema.read);
    drop(analysis);
    summary.units = outlines.into_vec().iter().map(|it| it.file).filter(|file| !file.is_built_in()).collect();
    summary
}

/// Such a function may have been given code by a configuration, and yet no CUDA call of its own.
fn takes_memory_of_tensor(decl: &Decl) -> bool {
    decl.mentions().iter().any(|it| *it == "data_ptr")
}

/// Takes out the functions that the fewest of the others may call. These have no caller at all, unless every function
/// lies in or behind a cycle.
fn take_callers<'p>(pending: &mut Vec<Found<'p>>) -> Vec<Found<'p>> {
    let mut mentions: FxHashMap<Name, usize> = FxHashMap::default();
    for found in pending.iter() {
        found
            .decl
            .mentions()
            .iter()
            .filter(|it| **it != found.name)
            .for_each(|it| *mentions.entry(*it).or_default() += 1);
    }
    let callers = |found: &Found| match found.name.strip_prefix('~') {
        _ if found.name == "main" => 0,
        _ if found.name.starts_with("operator") => usize::MAX,
        class => mentions.get(&class.map_or(found.name, Name::from)).copied().unwrap_or(0),
    };
    let fewest = pending.iter().map(callers).min();
    pending.extract_if(.., |found| Some(callers(found)) == fewest).collect()
}

impl<'p> UnitAnalysis<'p> {
    fn run_entries(&mut self, own: &[Declared<'p>], is_variant: bool) {
        let mut is_wanted = |analysis: &mut Self, decl: &'p Decl, unit| {
            let leads_to_cuda =
                |analysis: &mut Self| !decl.is_device_code && analysis.sema.program.reach(decl, unit).is_certain;
            analysis.has_unreached(decl)
                || decl.names.iter().any(|(name, _)| *name == "main")
                || ((!is_variant || takes_memory_of_tensor(decl)) && leads_to_cuda(analysis))
        };
        let functions = Executor::new(self).functions_in(own, &mut is_wanted);
        let mut suspects = self.start_up(own, &mut is_wanted);
        let mut pending: Vec<_> = functions.iter().filter(|it| !it.decl.is_device_code).cloned().collect();
        let mut covered = Vec::new();
        // Callers come first, since they give their callees values.
        while !pending.is_empty() {
            let (done, due): (Vec<_>, Vec<_>) = take_callers(&mut pending)
                .into_iter()
                .partition(|it| self.has_visited(it.decl) && !self.has_unreached(it.decl) && !self.is_bound_op(it));
            covered.extend(done);
            suspects.extend(due.iter().flat_map(|found| self.run_entry(found, false)));
        }
        // A fault that was found only under a caller's assumptions may be the function's own.
        while !suspects.is_empty() {
            let named: Vec<Span> = std::mem::take(&mut suspects);
            for found in covered.extract_if(.., |found| named.iter().any(|name| found.decl.span.contains(*name))) {
                suspects.extend(self.run_entry(&found, false));
            }
        }
        let unreached: Vec<_> = functions.iter().filter(|found| self.has_unreached(found.decl)).collect();
        for found in unreached {
            self.run_entry(found, true);
        }
        if !is_variant {
            self.run_device_code(own);
        }
    }

    /// Whether a function is an op that is bound for Python, which calls it whatever its callers in sight do for it.
    fn is_bound_op(&self, found: &Found<'p>) -> bool {
        found.decl.mentions().iter().any(|it| *it == "Tensor") && self.sema.program.project.is_bound(found.name)
    }

    fn run_entry(&mut self, found: &Found<'p>, is_syntactic: bool) -> Vec<Span> {
        self.run_with_trials(|exec, masked| exec.run_entry(found, is_syntactic, masked))
    }
}

impl<'p> Executor<'_, 'p> {
    /// The functions and methods among the declarations that are `wanted`. A class must be wanted too.
    pub(super) fn functions_in(
        &mut self,
        declarations: &[Declared<'p>],
        wanted: &mut dyn FnMut(&mut UnitAnalysis<'p>, &'p Decl, UnitId) -> bool,
    ) -> Vec<Found<'p>> {
        let mut functions = Vec::new();
        for declared in declarations {
            let kinds = |kind| declared.decl.names.iter().any(|(_, own)| *own == kind);
            if !(kinds(DeclKind::Function) || kinds(DeclKind::Type)) || !wanted(self.unit, declared.decl, declared.unit)
            {
                continue;
            }
            let mut scope = Scope::of_namespace(declared.unit, declared.namespace);
            if declared.is_member
                && let Some(class) = self.resolver().class_named(&scope, &declared.decl.qualifier)
            {
                scope = class;
                scope.unit = declared.unit;
            }
            self.collect_functions(Found { decl: declared.decl, name: declared.name, scope }, wanted, &mut functions);
        }
        functions
    }

    fn collect_functions(
        &mut self,
        found: Found<'p>,
        wanted: &mut dyn FnMut(&mut UnitAnalysis<'p>, &'p Decl, UnitId) -> bool,
        functions: &mut Vec<Found<'p>>,
    ) {
        if found.decl.names.iter().any(|(_, kind)| *kind == DeclKind::Function) {
            return functions.push(found);
        }
        for declaration in self.resolver().parse(found.decl, &found.scope) {
            let Declaration::Class(class) = declaration else { continue };
            let Some(id) = self.resolver().open_instance(&found, class).class() else { continue };
            let scope = self.unit.sema.class(id).scope.clone();
            let is_code = |(_, kind): &&(Name, DeclKind)| matches!(kind, DeclKind::Function | DeclKind::Type);
            for (decl, &(name, _)) in
                class.members.iter().filter_map(|decl| Some((&**decl, decl.names.iter().find(is_code)?)))
            {
                if wanted(self.unit, decl, scope.unit) {
                    self.collect_functions(Found { decl, name, scope: scope.clone() }, wanted, functions);
                }
            }
        }
    }
}
