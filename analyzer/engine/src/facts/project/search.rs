//! Gathers the records of a variable from all the functions that name it, and of an object under all its names.

use std::ops::ControlFlow;

use cudalint_base::limits::Limit;
use cudalint_base::source::FileId;
use cudalint_project::cache::Survey;
use cudalint_sema::{Program, UnitId};
use rustc_hash::FxHashSet;

use super::ProjectFacts;
use super::records::{Record, Slot, Sort, Source, Variable};

/// For one question.
pub(super) struct Search<'a, 'p> {
    facts: &'a ProjectFacts,
    program: &'a Program<'p>,
    units: FxHashSet<FileId>,
    /// The calls that name a constructor's class stand for all its calls. That leaves out members' initializers.
    pub takes_named_calls: bool,
}

/// What is stored in a slot.
pub(super) struct Stored {
    pub source: Source,
    /// By a callee that is given other objects too.
    pub is_lent: bool,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn new(facts: &'a ProjectFacts, program: &'a Program<'p>) -> Search<'a, 'p> {
        Search { facts, program, units: FxHashSet::default(), takes_named_calls: false }
    }

    /// All the records of a variable. `None` where some of the code that names it has no records, or where one of them
    /// `ends` the search, which saves the surveys of the other units.
    pub fn records(&mut self, variable: Variable, mut ends: impl FnMut(&Record) -> bool) -> Option<Vec<Record>> {
        let mut all = self.records_of(variable, variable.sort == Sort::Result, &mut ends)?;
        if let Some(name) = variable.aggregate.filter(|name| !name.is_empty()) {
            all.extend(self.records_of(Variable { name, ..variable }, false, ends)?);
        }
        Some(all)
    }

    /// Of a parameter, `in_callee` leaves out what its callers do.
    fn records_of(
        &mut self,
        variable: Variable,
        in_callee: bool,
        mut ends: impl FnMut(&Record) -> bool,
    ) -> Option<Vec<Record>> {
        let (project, Variable { name, sort, anchor, .. }) = (self.program.project, variable);
        let has_callers = sort == Sort::Parameter && !in_callee;
        let has_unnamed_calls = has_callers && variable.class == Some(name) && !self.takes_named_calls;
        (!self.facts.is_off && !anchor.is_built_in() && !has_unnamed_calls).then_some(())?;
        let class = variable.class.filter(|_| !has_callers);
        let mut roots = match sort {
            Sort::Local => vec![project.owner(anchor.file)],
            _ => self.facts.units_with(project, name, class, anchor.file),
        };
        roots.extend(Some(self.program.root(UnitId::OWN)).filter(|own| class.is_none() && !roots.contains(own)));
        self.units.extend(&roots);
        (!Limit::UnitsOfWriters.is_passed(self.units.len())).then_some(())?;
        let mut all = Vec::new();
        for root in roots {
            let (configuration, mut has_ended, mut is_unfinished) = (self.program.configuration, false, false);
            let survey = Survey { root, configuration, name, in_callee, variable: variable.id.0, count: None };
            self.facts.surveyed(project, survey, |records| {
                is_unfinished |= records.is_unfinished;
                has_ended = records.has_unknown_release && ends(&Record::Leaves)
                    || records.is_unfinished
                    || records.of(variable.id).iter().any(&mut ends);
                all.extend_from_slice(records.of(variable.id));
                if has_ended { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            if is_unfinished {
                Limit::AllSteps.note();
            }
            (!has_ended).then_some(())?;
        }
        Some(all)
    }

    /// What is stored in a variable, in any object. `None` as for [`Search::records`].
    pub fn stored_in(&mut self, variable: Variable, mut ends: impl FnMut(&Source) -> bool) -> Option<Vec<Source>> {
        let records = self.records(variable, |record| matches!(record, Record::Stores(source) if ends(source)))?;
        let stored = |record| if let Record::Stores(source) = record { Some(*source) } else { None };
        let sources = Vec::from_iter(records.into_iter().filter_map(stored));
        let needs_any = matches!(variable.sort, Sort::Parameter | Sort::Result | Sort::Instances);
        (!needs_any || !sources.is_empty()).then_some(sources)
    }

    /// What is stored in a slot, under any name that its object has. For an object with no name, that is what any
    /// object of its class is given, and plain data may be given anything.
    pub fn stores(&mut self, slot: Slot, mut ends: impl FnMut(&Source) -> bool) -> Option<Vec<Stored>> {
        let (field, mut all, mut seen) = (slot.variable, Vec::new(), FxHashSet::default());
        let mut pending = vec![(slot.object, false)];
        while let Some((object, is_lent)) = pending.pop() {
            let object = object.filter(|it| it.sort != Sort::This || is_lent);
            if !seen.insert((object.map(|it| it.id), is_lent)) {
                continue;
            }
            let Some(object) = object else {
                if field.is_open && seen.len() > 1 {
                    (!ends(&Source::Unknown)).then_some(())?;
                    all.push(Stored { source: Source::Unknown, is_lent });
                } else {
                    all.extend(self.stored_in(field, &mut ends)?.into_iter().map(|source| Stored { source, is_lent }));
                }
                continue;
            };
            let is_end = |record: &Record| match record {
                Record::Receives(None) => field.is_open && !is_lent && ends(&Source::Unknown),
                Record::StoresIn(id, source) => *id == field.id && ends(source),
                _ => false,
            };
            let mut is_given = is_lent || object.sort != Sort::Parameter;
            for record in self.records_of(object, is_lent, is_end)? {
                match record {
                    Record::StoresIn(id, source) if id == field.id => all.push(Stored { source: *source, is_lent }),
                    Record::GoesTo(parameter) => pending.push((Some(parameter), true)),
                    Record::Receives(argument) if !is_lent => {
                        is_given = true;
                        pending.push((argument, false));
                    }
                    _ => {}
                }
            }
            is_given.then_some(())?;
        }
        Some(all)
    }

    /// Whether a program has only one of this variable. That of a field is so if all the objects of its class are
    /// variables of one function, which has one at a time.
    pub fn is_single(&mut self, variable: Variable) -> bool {
        let Some((class, anchor)) = variable.owner else { return matches!(variable.sort, Sort::Global | Sort::Local) };
        let (instances, mut place) = (Variable::declared(self.program.project, Sort::Instances, class, anchor), None);
        let is_another = |source: &Source| match source {
            Source::Made(made) => !made.is_variable || *place.get_or_insert(made.caller.0) != made.caller.0,
            other => *other != Source::Copied(Slot::of(instances)),
        };
        self.stored_in(instances, is_another).is_some() && place.is_some()
    }

    /// The one variable that an object is wherever it is given to this one, which may be a parameter or a pointer.
    pub fn origin(&mut self, object: Variable) -> Option<Variable> {
        let (mut pending, mut seen, mut origin) = (vec![object], FxHashSet::from_iter([object.id]), None);
        while let Some(next) = pending.pop() {
            (next.sort != Sort::This).then_some(())?;
            let mut is_given = false;
            for record in self.records_of(next, false, |it| *it == Record::Receives(None))? {
                if let Record::Receives(Some(argument)) = record {
                    is_given = true;
                    pending.extend(seen.insert(argument.id).then_some(argument));
                }
            }
            let mut is_only = || origin.get_or_insert(next).namesake == next.namesake;
            (is_given || next.sort != Sort::Parameter && is_only()).then_some(())?;
        }
        origin
    }
}
