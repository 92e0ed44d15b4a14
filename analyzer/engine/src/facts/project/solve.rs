//! Follows the records from a variable to all that it may hold.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_base::source::FileId;
use cudalint_sema::{Program, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ProjectFacts;
use super::formula::Formula;
use super::records::{Made, Record, Slot, Sort, Source, Variable, VariableId};

/// What a slot holds whenever it is not null.
pub(super) struct Invariant {
    /// One of the allocations, with only what holds for all.
    pub made: Made,
    /// It is given nothing but new allocations.
    pub owns: bool,
}

/// Of one unit. Each answer is found from the records alone, whoever asks first.
#[derive(Default)]
pub(crate) struct Invariants {
    by_slot: FxHashMap<(Option<VariableId>, VariableId), Option<Rc<Invariant>>>,
    pub(super) may_register: Option<bool>,
}

impl Invariants {
    pub(super) fn of(&mut self, slot: Slot, facts: &ProjectFacts, program: &Program) -> Option<Rc<Invariant>> {
        let solve = || Solver::new(facts, program).solve(slot).map(Rc::new);
        self.by_slot.entry(slot.key()).or_insert_with(solve).clone()
    }
}

pub(super) struct Solver<'a, 'p> {
    facts: &'a ProjectFacts,
    program: &'a Program<'p>,
    units: FxHashSet<FileId>,
}

/// A slot whose stores are yet to be looked at.
struct Visit {
    slot: Slot,
    /// The object is a parameter that matters only for what the callee stores, and not for what other callers give it.
    is_lent: bool,
    /// Its pointer gets to the slot that was asked about only along with the rest of its object.
    is_own: bool,
    /// It is that very slot.
    is_asked: bool,
}

impl<'a, 'p> Solver<'a, 'p> {
    pub fn new(facts: &'a ProjectFacts, program: &'a Program<'p>) -> Solver<'a, 'p> {
        Solver { facts, program, units: FxHashSet::default() }
    }

    /// `None` where some of the code that names the variable has no records, or where one of them `ends` the search, which
    /// saves the surveys of the other units.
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
        let (project, Variable { name, sort, span, .. }) = (self.program.project, variable);
        let has_callers = sort == Sort::Parameter && !in_callee;
        // A constructor is also called where its class is not named.
        (!(span.is_built_in() || has_callers && variable.class == Some(name))).then_some(())?;
        let class = variable.class.filter(|_| !has_callers);
        let mut roots = match sort {
            Sort::Local => vec![project.owner(span.file)],
            _ => self.facts.units_with(project, name, class, span.file).to_vec(),
        };
        roots.extend(Some(self.program.root(UnitId::OWN)).filter(|own| class.is_none() && !roots.contains(own)));
        self.units.extend(&roots);
        (!Limit::UnitsOfWriters.is_passed(self.units.len())).then_some(())?;
        let mut all = Vec::new();
        for root in roots {
            let functions = self.facts.functions(project, root, self.program.configuration);
            for records in functions.records(project, self.facts, name, in_callee) {
                (!records.is_unfinished && !records.of(variable).iter().any(&mut ends)).then_some(())?;
                all.extend_from_slice(records.of(variable));
            }
        }
        Some(all)
    }

    fn solve(&mut self, slot: Slot) -> Option<Invariant> {
        let (mut made, mut owns, mut is_shared_out) = (Vec::<Made>::new(), true, false);
        let (mut pending, mut seen) =
            (vec![Visit { slot, is_lent: false, is_own: true, is_asked: true }], FxHashSet::default());
        while let Some(visit) = pending.pop() {
            if !seen.insert((visit.slot.key(), visit.is_lent, visit.is_own)) {
                continue;
            }
            for source in self.sources(&visit, &mut pending)? {
                match source {
                    Source::Unknown => return None,
                    Source::Made(new) if made.first().is_some_and(|first| first.kind != new.kind) => return None,
                    Source::Made(new) => made.push(new),
                    Source::Copied(from) => {
                        // A move or a swap takes the other object's sizes along, but not those of its owner.
                        let is_own = visit.is_own && from.pointer == slot.pointer;
                        (owns, is_shared_out) = (owns && is_own, true);
                        let is_of_all = visit.slot.object.is_none() && from.pointer == visit.slot.pointer;
                        let from = if !is_of_all
                            && from.object.is_some()
                            && (from.pointer.is_open || self.has_modes(from.pointer))
                        {
                            from
                        } else {
                            Slot::of(from.pointer)
                        };
                        pending.push(Visit {
                            slot: from,
                            is_lent: false,
                            is_own,
                            is_asked: is_of_all && visit.is_asked,
                        });
                    }
                }
            }
        }
        let mut first = made.first()?.clone();
        first.allocator.take_if(|own| !owns || made.iter().any(|it| it.allocator != Some(*own)));
        first.extents.retain(|formula| {
            let is_within = !formula.needs_owner() || slot.object.is_some() && !is_shared_out;
            owns && is_within && made.iter().all(|it| it.extents.contains(formula)) && self.is_kept(formula, slot)
        });
        Some(Invariant { made: first, owns: owns && !is_shared_out })
    }

    /// What is stored in a slot. Adds the slots that are the same one under another name.
    fn sources(&mut self, visit: &Visit, pending: &mut Vec<Visit>) -> Option<Vec<Source>> {
        let Slot { object, pointer } = visit.slot;
        let Some(object) = object.filter(|it| it.sort != Sort::This || visit.is_lent) else {
            (visit.is_asked || !pointer.is_open).then_some(())?;
            let sources = self.stored_in(pointer)?;
            return (!matches!(pointer.sort, Sort::Parameter | Sort::Result) || !sources.is_empty()).then_some(sources);
        };
        let (mut sources, mut is_given) = (Vec::new(), false);
        let mut add = |object, is_lent| {
            pending.push(Visit { slot: Slot { object, pointer }, is_lent, is_asked: false, ..*visit })
        };
        let is_unknown = |record: &Record| match record {
            Record::Receives(None) => pointer.is_open && !visit.is_lent,
            other => *other == Record::StoresIn(pointer.id, Source::Unknown),
        };
        for record in self.records_of(object, visit.is_lent, is_unknown)? {
            match record {
                Record::StoresIn(field, source) if field == pointer.id => sources.push(source),
                Record::GoesTo(parameter) => add(Some(parameter), true),
                Record::Receives(argument) if !visit.is_lent => {
                    is_given = true;
                    add(argument, false);
                }
                _ => {}
            }
        }
        (is_given || visit.is_lent || object.sort != Sort::Parameter).then_some(sources)
    }

    /// `None` where the stores are not all known, or differ in kind.
    fn stored_in(&mut self, pointer: Variable) -> Option<Vec<Source>> {
        let stored = |record| if let Record::Stores(source) = record { Some(source) } else { None };
        let mut first = None;
        let disagrees = |record: &Record| match record {
            Record::Stores(Source::Made(made)) => *first.get_or_insert(made.kind) != made.kind,
            other => *other == Record::Stores(Source::Unknown),
        };
        Some(self.records(pointer, disagrees)?.into_iter().filter_map(stored).collect())
    }

    /// Whether the objects of a class may differ in what this field holds.
    fn has_modes(&mut self, pointer: Variable) -> bool {
        let is_given = |source: &Source| matches!(source, Source::Copied(from) if from.pointer != pointer);
        self.stored_in(pointer).is_none_or(|sources| sources.iter().any(is_given))
    }

    /// Whether each function that sets one of a formula's fields sets the pointer too.
    fn is_kept(&mut self, formula: &Formula, slot: Slot) -> bool {
        formula.siblings().into_iter().all(|sibling| {
            let is_it = |set: &Slot| set.pointer == slot.pointer && (sibling.up == 0 || set.object == slot.object);
            self.records(sibling.field, |record| matches!(record, Record::Changes(set) if !set.iter().any(is_it)))
                .is_some()
        })
    }
}
