//! Makes a path's assumptions, and drops them again where they turn out not to matter.

use std::cell::Cell;

use cudalint_base::source::Span;
use cudalint_domain::{Assumption, Branch, Claim, RegionId, Trail, Value};
use cudalint_symbolic::{Condition, Poly, Range, Source};
use rustc_hash::FxHashMap;

use super::Executor;
use super::statement::Jump;
use crate::state::State;

/// What one entry point needs in order to make assumptions and to drop them again.
#[derive(Default)]
pub(crate) struct AssumptionLog {
    /// Orders the assumptions.
    clock: u64,
    /// The newest test that was evaluated, as it is written.
    pub tested: Option<(Span, Condition)>,
    /// What unseen code was given, by the id of its answer.
    questions: FxHashMap<u64, Vec<Value>>,
    /// How many paths have ended the program.
    pub exits: u64,
    /// How many calls were not followed.
    pub unseen_calls: u64,
    /// How often a path has forked on a number that a loop changes.
    pub tests_of_counters: Cell<u64>,
}

/// How things stood when a statement began.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    time: u64,
    jumps: usize,
    exits: u64,
    dropped: u64,
}

impl Executor<'_, '_> {
    /// The time of the next assumption.
    pub(crate) fn now(&self) -> u64 {
        self.assumed.clock + 1
    }

    pub(crate) fn assume(&mut self, state: &mut State, claim: Claim, span: Span) {
        self.assumed.clock += 1;
        state.assumptions.push(self.assumed.clock, Assumption { claim, span });
    }

    /// Makes an assumption on the path that is being followed.
    pub(crate) fn assume_here(&mut self, claim: Claim, span: Span) {
        let mut state = std::mem::take(&mut self.state);
        self.assume(&mut state, claim, span);
        self.state = state;
    }

    /// The path has read this value from a region. If the contents rest on an assumption, the path now does too.
    pub(super) fn rely_on(&mut self, id: RegionId, value: &Value) {
        if let Some(assumption) = self.state.region(id).and_then(|it| it.contents_assumed.clone())
            && value.poly().is_some_and(|it| !it.sources().has_unknown())
            && self.state.assumptions.iter().all(|it| it.claim != assumption.claim)
        {
            self.state.assumptions.push(self.assumed.clock, (*assumption).clone());
        }
    }

    /// Before a store of a name that nothing declares. The name is assumed to be a constant, though it may be a
    /// variable that an unseen call has changed since its first use:
    ///
    /// ```text
    /// cudaMalloc(&p, SIZE);
    /// load_settings();
    /// size_t bytes = SIZE;
    /// ```
    pub(super) fn take_as_constant(&mut self, value: &Value) {
        if let Some(&(calls, span)) =
            value.poly().and_then(Poly::as_atom).and_then(|atom| self.entry.undeclared.get(&atom.id()))
            && calls < self.assumed.unseen_calls
            && self.state.assumptions.iter().all(|it| it.claim != Claim::Constant)
        {
            self.state.assumptions.push(self.assumed.clock, Assumption { claim: Claim::Constant, span });
        }
    }

    /// Makes a path a rival of those that it parted from at `base`, as if a test that cannot be evaluated had chosen
    /// it.
    pub(super) fn mark_as_rival(&mut self, state: &mut State, base: &Trail, span: Span) {
        let choice = self.opaque(Range::new(0, 1));
        state.trail = base.with(Condition::NonZero(choice.clone()));
        self.assume(state, Claim::Branch(Branch { has_rival: true, ..Branch::unnamed(choice.id(), false) }), span);
    }

    /// A copy of the path on which an undecided condition holds, or `None` if it cannot.
    pub(super) fn supposing(&self, condition: Condition) -> Option<State> {
        let mut state = self.state.clone();
        self.suppose(&mut state, condition).then_some(state)
    }

    /// The paths on which a condition holds and fails, as far as each is possible.
    pub(super) fn both_ways(&mut self, condition: &Condition) -> Vec<(State, bool)> {
        self.assumed.clock += 1;
        let cases = [(condition.clone(), true), (condition.negated(), false)];
        cases.into_iter().filter_map(|(case, holds)| Some((self.supposing(case)?, holds))).collect()
    }

    /// Adds an undecided condition to a path, with the assumption that it needs. Returns false on a contradiction.
    pub(super) fn suppose(&self, state: &mut State, condition: Condition) -> bool {
        if !state.facts.assume(&condition) {
            return false;
        }
        if let Some(assumption) = self.assumption_for(&condition, state) {
            state.assumptions.push(self.assumed.clock, assumption);
        }
        state.decided(condition);
        true
    }

    /// Evaluates something with no effects as if a condition held.
    pub(super) fn provided<T>(&mut self, condition: &Condition, run: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.state.facts.clone(), self.state.trail.clone(), self.state.assumptions.clone());
        let mut state = std::mem::take(&mut self.state);
        if !self.suppose(&mut state, condition.clone()) {
            state.decided(condition.clone());
        }
        self.state = state;
        let result = run(self);
        (self.state.facts, self.state.trail, self.state.assumptions) = before;
        result
    }

    /// The assumption that a path makes by taking a condition to hold. It needs none where the program's inputs, or a
    /// thread's or a pass's number, can make the condition hold.
    fn assumption_for(&self, condition: &Condition, state: &mut State) -> Option<Assumption> {
        let sources = condition.poly().sources();
        let written = self.assumed.tested.as_ref().filter(|(span, _)| !span.is_built_in());
        let outcome = written.and_then(|(span, test)| match () {
            () if test == condition => Some((*span, true)),
            () => (test.negated() == *condition).then_some((*span, false)),
        });
        let span = outcome.map_or(self.context.statement_span, |(span, _)| span);
        if sources.has(Source::Counter) || sources.has(Source::Widened) {
            self.assumed.tests_of_counters.set(self.assumed.tests_of_counters.get() + 1);
            if self.context.loops.later_passes > 0 {
                return Some(Assumption { claim: Claim::LaterPass, span });
            }
        }
        if !sources.has_unknown() || sources.has(Source::Thread) || sources.has(Source::Block) {
            return None;
        }
        if let Condition::Zero(difference) = condition
            && difference.atoms().filter(|atom| self.entry.undeclared.contains_key(&atom.id())).count() > 1
        {
            return Some(Assumption { claim: Claim::NamesAgree, span });
        }
        let asked = self.vet(condition, state);
        let (own, opposite) = (condition.id(), condition.negated().id());
        let branch = Branch {
            side: own < opposite,
            holds: outcome.map(|(_, holds)| holds),
            is_last: true,
            asks_about: (!asked.is_empty()).then(|| asked.into()),
            ..Branch::unnamed(own.min(opposite), self.context.launch.is_some())
        };
        Some(Assumption { claim: Claim::Branch(branch), span })
    }

    /// Unseen code has given `answer` for these values.
    pub(super) fn note_question(&mut self, answer: &Value, asked: Vec<Value>) {
        let id = match answer {
            Value::Int(int) => int.poly.as_atom().map(|atom| atom.id()),
            other => Some(other.address().region.0),
        };
        self.assumed.questions.extend(id.filter(|_| !asked.is_empty()).map(|id| (id, asked)));
    }

    /// A test of unseen code's answer may be a test of what that code was given, so those numbers are no longer free to
    /// be anything. Returns the pointers that the code was given.
    ///
    /// ```text
    /// if (!is_supported(n)) return;
    /// work<<<1, n>>>();
    /// ```
    pub(super) fn vet(&self, condition: &Condition, state: &mut State) -> Vec<RegionId> {
        let symbols = condition.poly().symbols();
        let asked: Vec<_> = symbols.iter().filter_map(|it| self.assumed.questions.get(&it.id())).flatten().collect();
        asked.iter().filter_map(|value| value.poly()).for_each(|number| state.facts.restrict(number));
        let is_pointer = |value: &&&Value| value.poly().is_none_or(|number| number.is_zero());
        asked.iter().filter(is_pointer).map(|value| value.address().region).collect()
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        let (jumps, dropped) = (self.frame.jumps.len(), self.budget.dropped_paths);
        Checkpoint { time: self.now(), jumps, exits: self.assumed.exits, dropped }
    }

    /// Whether a path on which all went well has left the code that began at `checkpoint`, and the program goes on. An
    /// entry point's own `return` leads out of sight, as an exit does.
    pub(super) fn has_departures(&self, checkpoint: Checkpoint) -> bool {
        let goes_on = |jump: Jump| match jump {
            Jump::Throw => self.context.exceptions.open_tries > 0,
            Jump::Return => !self.frame.is_entry,
            Jump::Break | Jump::Continue | Jump::Goto(_) => true,
        };
        let mut left = self.frame.jumps.iter().skip(checkpoint.jumps);
        self.budget.dropped_paths > checkpoint.dropped
            || left.any(|(jump, state)| state.failure.is_none() && goes_on(*jump))
    }

    /// Whether a path on which all went well has left that code in any way, be it to end the program.
    pub(crate) fn has_departures_or_exits(&self, checkpoint: Checkpoint) -> bool {
        self.has_departures(checkpoint)
            || self.assumed.exits > checkpoint.exits
            || self.frame.jumps.iter().skip(checkpoint.jumps).any(|(_, state)| state.failure.is_none())
    }

    /// At the end of a statement. Where every run that goes on has come out of it on one path, that path assumes
    /// nothing about what was tested inside: `if (!file) exit(1);` is a precondition of the code after it.
    pub(super) fn discharge(&self, checkpoint: Checkpoint, states: &mut [State]) {
        if !states.iter().any(|state| state.assumptions.any_since(checkpoint.time)) || self.has_departures(checkpoint) {
            return;
        }
        let is_alone = states.iter().filter(|state| state.failure.is_none()).count() == 1;
        let is_whole = is_alone && !self.has_departures_or_exits(checkpoint);
        for state in states.iter_mut().filter(|state| state.assumptions.any_since(checkpoint.time)) {
            state.assumptions.discharge(checkpoint.time, |it| match &it.claim {
                Claim::Branch(branch) => is_alone || !branch.has_rival,
                Claim::LaterPass | Claim::Compiled | Claim::NamesAgree => is_whole,
                _ => false,
            });
        }
    }

    /// Paths that stay apart for a reason that cannot be seen may not all be possible.
    pub(super) fn mark_rivals(&mut self, states: &mut [State]) {
        for second in 1..states.len() {
            for first in 0..second {
                let Ok([a, b]) = states.get_disjoint_mut([first, second]) else { continue };
                let (_, after) = a.trail.part(&b.trail);
                let is_chosen = after.iter().all(|it| it.first().is_some_and(|it| !it.poly().sources().has_unknown()));
                if !is_chosen && !a.assumptions.mark_rivals(&mut b.assumptions) {
                    let branch =
                        Branch { has_rival: true, ..Branch::unnamed(self.fresh(), self.context.launch.is_some()) };
                    self.assume(a, Claim::Branch(branch.clone()), self.context.statement_span);
                    let other = Claim::Branch(Branch { side: false, ..branch });
                    b.assumptions
                        .push(self.assumed.clock, Assumption { claim: other, span: self.context.statement_span });
                }
            }
        }
    }
}
