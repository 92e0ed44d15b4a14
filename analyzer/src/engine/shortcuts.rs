//! What earlier runs of a function show about its later calls, so that work which cannot matter is not done again.

use rustc_hash::FxHashMap;

use super::Engine;
use super::call::Given;
use super::region::{Birth, Cell, Region, Rest};
use super::resolve::Candidate;
use super::state::State;
use super::value::{Operand, Pointer, RegionId, Value};
use crate::ir::{Function, TypeExpr};
use crate::program::Type;
use crate::source::Span;
use crate::symbolic::{Condition, Poly, Source};

/// How often one call is followed while it leaves every pointer and every resource as it was.
const INERT_RUNS: u32 = 2;
/// A run with fewer steps costs less than keeping its record.
const CHEAP: u64 = 100;
const LARGE: u64 = 600;
const SHARE: u64 = 6_000;

#[derive(Default)]
pub(super) struct Shortcuts {
    /// Functions that only test a status, by which parameter holds it and whether they return it.
    checkers: FxHashMap<(*const Function, u64), (usize, bool)>,
    /// Functions that have ended every path, though they do not say so.
    fatal: FxHashMap<*const Function, u32>,
    /// By call, or by function where its arguments tell nothing, for the running entry point.
    inert: FxHashMap<(*const Function, u64, Span), Inert>,
    /// The large runs of each function, and their steps, for the running entry point.
    costs: FxHashMap<*const Function, (u32, u64)>,
}

#[derive(Default)]
struct Inert {
    runs: u32,
    /// The numbers that it has changed.
    changed: Vec<Pointer>,
    checks_errors: bool,
    result: Type,
    /// What every run has returned, where that does not depend on the call.
    value: Option<Value>,
    calls_cuda: bool,
}

impl Shortcuts {
    pub fn begin_entry(&mut self) {
        self.inert.clear();
        self.costs.clear();
    }

    pub fn note_cost(&mut self, candidate: &Candidate, steps: u64) {
        if steps > LARGE {
            let (runs, total) = self.costs.entry(candidate.function).or_default();
            (*runs, *total) = (*runs + 1, *total + steps);
        }
    }

    /// A large function that has run for several types or sizes leaves the budget to others.
    pub fn has_had_its_share(&self, candidate: &Candidate) -> bool {
        self.costs
            .get(&(candidate.function as *const Function))
            .is_some_and(|&(runs, total)| runs >= 3 && total > SHARE)
    }
}

fn key(candidate: &Candidate) -> (*const Function, u64) {
    (candidate.function, candidate.scope.key)
}

fn pointers(region: &Region) -> impl Iterator<Item = &Cell> {
    region.cells.iter().filter(|cell| matches!(cell.value, Value::Pointer(_) | Value::Function(_)))
}

/// The cells whose numbers differ, provided that no pointer and no resource does.
pub(super) fn changed_numbers(before: &State, after: &State) -> Option<Vec<Pointer>> {
    let mut changed = Vec::new();
    for (id, old, new) in before.regions.differences(&after.regions) {
        let is_same = match (old, new) {
            (Some(old), Some(new)) => {
                old.is_live() == new.is_live() && old.kind == new.kind && pointers(old).eq(pointers(new))
            }
            (None, Some(new)) => {
                !new.is_live()
                    || new.allocation().is_none()
                        && pointers(new).all(|cell| {
                            cell.value
                                .region()
                                .is_none_or(|it| before.region(it).is_some() || after.region(it).is_none())
                        })
            }
            (_, None) => true,
        };
        is_same.then_some(())?;
        let Some(new) = new.filter(|new| old.is_some() || matches!(new.birth, Birth::Global(..))) else { continue };
        let differs =
            |cell: &&Cell, other: Option<&Region>| other.is_some_and(|other| other.cell(&cell.offset) != Some(cell));
        let cells = new
            .cells
            .iter()
            .filter(|cell| differs(cell, old))
            .chain(old.into_iter().flat_map(|old| &old.cells).filter(|cell| differs(cell, Some(new))));
        changed.extend(cells.map(|cell| Pointer { region: RegionId(id), offset: cell.offset.clone() }));
    }
    Some(changed)
}

impl<'p> Engine<'p> {
    /// The position of the one status among arguments that otherwise only say where the call was.
    fn lone_status(&self, given: &[Given<'p>]) -> Option<usize> {
        let is_open = |given: &Given| {
            let status =
                given.operand.value.poly().filter(|it| it.as_atom().is_some() && it.sources().has(Source::Status));
            status.is_some_and(|status| self.state.facts.constant(status).is_none())
        };
        let is_label = |Given { operand, .. }: &Given| {
            matches!(operand.ty, Type::Array(..))
                || operand.ty.is_unknown()
                || (operand.ty != Type::Bool && operand.value.constant().is_some())
        };
        let at = given.iter().position(is_open)?;
        given.iter().enumerate().all(|(other, given)| other == at || is_label(given)).then_some(at)
    }

    /// A call of a function that is known to end the program unless a status is success.
    pub(super) fn call_checker(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[Given<'p>],
        span: Span,
    ) -> Option<Operand> {
        let &(at, returns_it) = self.shortcuts.checkers.get(&key(candidate))?;
        let status = given.get(at).filter(|_| self.lone_status(given) == Some(at))?.operand.clone();
        self.note_statuses_read(&status.value);
        self.pass_check(&Condition::truth(status.value.poly()?));
        Some(if returns_it { Operand { span, ..status } } else { Operand::void(span) })
    }

    /// Learns from a run. `before` still holds the parameters.
    pub(super) fn note_run(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[Given<'p>],
        run: Record,
        outcomes: &[(State, Operand)],
    ) {
        if outcomes.is_empty() && !run.threw && !self.is_over_budget() && candidate.function.variadic {
            *self.shortcuts.fatal.entry(candidate.function).or_default() += 1;
        }
        let mut normal = outcomes.iter().filter(|(state, _)| state.failure.is_some() == run.before.failure.is_some());
        let (Some((after, result)), None) = (normal.next(), normal.next()) else { return };
        if self.asides > 0 || self.launch.is_some() || (run.before.failure.is_some() && !candidate.function.variadic) {
            return;
        }
        let is_costly = self.steps.saturating_sub(run.steps) > if candidate.function.variadic { 0 } else { CHEAP };
        self.state = run.before.clone();
        let status = self.lone_status(given);
        let Some(changed) = (is_costly || status.is_some()).then(|| changed_numbers(run.before, after)).flatten()
        else {
            return;
        };
        if let Some(at) = status
            .filter(|_| changed.is_empty() && after.calls == run.before.calls && outcomes.len() == 1 && !run.threw)
        {
            let status = &given[at].operand.value;
            let is_tested = status.poly().is_some_and(|status| after.facts.constant(status) == Some(0));
            if is_tested && candidate.scope.class.is_none() && (result.ty == Type::Void || result.value == *status) {
                self.shortcuts.checkers.insert(key(candidate), (at, result.ty != Type::Void));
            }
        }
        let is_global = |id| after.region(id).is_some_and(|region| matches!(region.birth, Birth::Global(..)));
        let is_fixed =
            given.is_empty() && candidate.scope.class.is_none() && result.value.region().is_some_and(is_global);
        let tells_nothing = matches!(result.ty, Type::Void | Type::Float(_))
            || (!result.is_place()
                && result.value.poly().is_some_and(|it| {
                    it.sources().has(Source::Opaque)
                        && !it.sources().has(Source::Status)
                        && result.ty.integer().is_some_and(|it| it.bits < 64 || given.is_empty())
                }));
        // The next call may be for another object, whose fields are not the ones seen to change.
        let is_object = |ty: &Type| ty.class().is_some() || ty.pointee().is_some_and(|it| it.class().is_some());
        let has_object = candidate.scope.class.is_some() || given.iter().any(|it| is_object(&it.operand.ty));
        let may_differ = has_object && changed.iter().any(|cell| !is_global(cell.region));
        if is_costly && !may_differ && (is_fixed || tells_nothing) && self.leaves_queues_alone(run.before, after) {
            let key = self.inert_key(candidate, given, run.span);
            let inert = self.shortcuts.inert.entry(key).or_default();
            inert.value = is_fixed.then(|| result.value.clone());
            inert.calls_cuda |= after.calls != run.before.calls;
            inert.runs += 1;
            inert.changed.extend(changed);
            inert.checks_errors |= after.unchecked.is_empty();
            inert.result =
                if result.is_place() { Type::Reference(result.ty.clone().into()) } else { result.ty.clone() };
        }
    }

    /// Stands in for a call that has been followed often enough.
    pub(super) fn call_inert(&mut self, candidate: &Candidate<'p>, given: &[Given<'p>], span: Span) -> Option<Operand> {
        if self.shortcuts.inert.is_empty() {
            return None;
        }
        let key = self.inert_key(candidate, given, span);
        let inert = self.shortcuts.inert.get(&key).filter(|it| it.runs >= INERT_RUNS)?;
        let (value, calls_cuda) = (inert.value.clone(), inert.calls_cuda);
        let (changed, checks_errors, result) = (inert.changed.clone(), inert.checks_errors, inert.result.clone());
        let is_given_function = given.iter().any(|it| it.operand.ty == Type::Function);
        if is_given_function || (calls_cuda && !self.leaves_queues_alone(&self.state, &self.state)) {
            return None;
        }
        for Given { operand, .. } in given.iter().filter(|it| matches!(it.operand.ty, Type::Pointer(_))) {
            let value = self.peek(operand);
            let region = value.region().and_then(|id| Some((id, self.state.region(id)?)));
            if region.is_some_and(|(_, region)| !region.is_live()) {
                return None;
            }
            if let Some((id, _)) = region.filter(|_| operand.ty.pointee().is_some_and(|it| it.class().is_none())) {
                self.blur_numbers(id, None);
            }
        }
        // A reference may be to another variable than it was in the runs that were followed.
        for (parameter, Given { operand, .. }) in candidate.function.parameters.iter().zip(given) {
            let is_out = matches!(&parameter.ty, TypeExpr::Reference(to) if !matches!(**to, TypeExpr::Const(_)));
            if is_out && operand.is_place() && operand.ty.is_arithmetic() {
                let place = operand.value.address();
                self.blur_numbers(place.region, Some(&place.offset));
            }
        }
        for cell in changed.iter().filter(|cell| self.state.region(cell.region).is_some()).cloned().collect::<Vec<_>>()
        {
            self.blur_numbers(cell.region, Some(&cell.offset));
        }
        let unchecked = self.state.unchecked.clone();
        if !checks_errors {
            self.state.unchecked = Default::default();
        }
        if calls_cuda {
            self.unseen_code_ran();
        }
        if !checks_errors {
            self.state.unchecked = unchecked;
        }
        let unknown = self.unknown(result, span);
        Some(Operand { value: value.unwrap_or(unknown.value.clone()), ..unknown })
    }

    /// All the calls of a function are alike where their arguments are text to print, or are not known.
    fn inert_key(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[Given<'p>],
        span: Span,
    ) -> (*const Function, u64, Span) {
        let is_informative = |given: &Given| match self.peek(&given.operand) {
            Value::Int(int) => !candidate.function.variadic && !int.poly.sources().has(Source::Opaque),
            other => other
                .region()
                .is_some_and(|id| self.state.region(id).is_some_and(|it| !matches!(it.birth, Birth::Foreign))),
        };
        let is_own = candidate.scope.class.is_some() || given.iter().any(is_informative);
        (candidate.function, candidate.scope.key, if is_own { span } else { Span::BUILT_IN })
    }

    /// It prints its arguments and ends the program, as far as earlier calls show.
    pub(super) fn is_fatal(&self, candidate: &Candidate<'p>) -> bool {
        let ended = self.shortcuts.fatal.get(&(candidate.function as *const Function)).copied().unwrap_or(0);
        ended >= if candidate.declared.qualifiers.no_return { 1 } else { 3 }
    }

    fn blur_numbers(&mut self, id: RegionId, only: Option<&Poly>) {
        let epoch = self.fresh();
        let region = self.state.region_mut(id);
        region.cells.retain(|cell| only.is_some_and(|only| *only != cell.offset) || cell.value.is_identity());
        region.rest = Rest::Unknown(epoch);
    }

    /// No graph is being captured or was changed between the two.
    pub(super) fn leaves_queues_alone(&self, before: &State, after: &State) -> bool {
        after.schedule.is_as_it_was(&before.schedule)
    }
}

/// How a run began.
pub(super) struct Record<'a> {
    pub before: &'a State,
    pub steps: u64,
    pub span: Span,
    /// Some path has left it by an exception.
    pub threw: bool,
}
