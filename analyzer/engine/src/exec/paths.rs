//! Lets code that follows one path fork.
//!
//! An expression is evaluated on `Executor::state` as if there were one path. Each fork and each call is logged with
//! all its outcomes, and the expression is evaluated again for each outcome not yet taken, with the logged ones
//! replayed. So between two logged steps, evaluation must depend on nothing but the state.

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::Ids;
use cudalint_sema::Scope;
use cudalint_symbolic::{Answer, AtomKind, Condition, Poly, Source};
use smallvec::SmallVec;

use super::Executor;
use super::operand::Operand;
use crate::state::State;

/// The path has ended: by an exit, a jump, a contradiction or a budget.
pub(crate) struct Stop;

pub(crate) type Run<T> = Result<T, Stop>;

#[derive(Default)]
pub(crate) struct Replay {
    steps: Vec<Step>,
    position: usize,
    /// The state that a replay starts from, once one may be needed.
    start: Option<State>,
}

struct Step {
    outcomes: Vec<(State, Operand)>,
    taken: usize,
    ids: Ids,
}

impl Replay {
    pub fn is_replaying(&self) -> bool {
        self.position < self.steps.len()
    }

    /// Moves on to the next combination of outcomes, if there is one.
    fn advance(&mut self) -> bool {
        self.position = 0;
        while let Some(step) = self.steps.last_mut() {
            step.taken += 1;
            if step.taken < step.outcomes.len() {
                return true;
            }
            self.steps.pop();
        }
        false
    }
}

impl<'p> Executor<'_, 'p> {
    /// Evaluates a full expression on every path that it has from `state`, and destroys its temporaries.
    pub(crate) fn explore<T>(&mut self, state: State, run: impl FnMut(&mut Self) -> Run<T>) -> Vec<(State, T)> {
        let mut outcomes = Vec::new();
        self.explore_into(state, run, |state, result| outcomes.push((state, result)));
        outcomes
    }

    pub(super) fn explore_into<T>(
        &mut self,
        state: State,
        run: impl FnMut(&mut Self) -> Run<T>,
        keep: impl FnMut(State, T),
    ) {
        self.explore_from(Some(state.clone()), state, run, keep);
    }

    fn explore_from<T>(
        &mut self,
        start: Option<State>,
        state: State,
        mut run: impl FnMut(&mut Self) -> Run<T>,
        mut keep: impl FnMut(State, T),
    ) {
        let replay = Replay { start, ..Replay::default() };
        let outer = (std::mem::replace(&mut self.replay, replay), std::mem::take(&mut self.temporaries));
        let first_ids = self.ids;
        self.state = state;
        for attempt in 1.. {
            self.temporaries.clear();
            if let Ok(result) = run(self).and_then(|result| self.destroy_temporaries().map(|()| result)) {
                keep(std::mem::take(&mut self.state), result);
            }
            if !self.replay.advance() {
                break;
            }
            if attempt == Limit::PathsInExpression.value() {
                self.drop_paths(Limit::PathsInExpression);
                break;
            }
            if let Some(step) = self.replay.steps.last_mut() {
                step.ids = self.ids;
            }
            (self.ids, self.state) = (first_ids, self.replay.start.clone().unwrap_or_default());
        }
        (self.replay, self.temporaries) = outer;
    }

    /// [`Self::explore`] for several paths, with the results joined.
    pub(crate) fn on_each(&mut self, states: Vec<State>, run: impl FnMut(&mut Self) -> Run<()>) -> Vec<State> {
        self.on_each_of(false, states, run)
    }

    /// [`Self::on_each`], made cheaper where `run` `writes_last`: it changes the state only after its last fork, as
    /// `x = a + b` does. A replay may then start from the state at the first fork. With no fork no copy is held, so the
    /// write changes the state in place.
    pub(super) fn on_each_of(
        &mut self,
        writes_last: bool,
        mut states: Vec<State>,
        mut run: impl FnMut(&mut Self) -> Run<()>,
    ) -> Vec<State> {
        let before: SmallVec<[State; 4]> = states.drain(..).collect();
        let count = before.len();
        for state in before {
            self.explore_from((!writes_last).then(|| state.clone()), state, &mut run, |state, ()| states.push(state));
        }
        if states.len() > count { self.join(states) } else { states }
    }

    /// Continues with each of the outcomes that `make` gives, which runs only once.
    pub(super) fn choose(&mut self, make: impl FnOnce(&mut Self) -> Vec<(State, Operand)>) -> Run<Operand> {
        if !self.replay.is_replaying() {
            self.replay.start.get_or_insert_with(|| self.state.clone());
            let outcomes = make(self);
            if outcomes.is_empty() {
                return Err(Stop);
            }
            self.replay.steps.push(Step { outcomes, taken: 0, ids: self.ids });
        }
        let step = self.replay.steps.get(self.replay.position).ok_or(Stop)?;
        let (state, operand) = step.outcomes[step.taken].clone();
        (self.state, self.ids) = (state, step.ids);
        self.replay.position += 1;
        Ok(operand)
    }

    /// Continues with each of the states, and says whether it is one that was marked true.
    pub(super) fn fork(&mut self, make: impl FnOnce(&mut Self) -> Vec<(State, bool)>) -> Run<bool> {
        let mark = |holds: bool| Operand::value(Poly::from(i128::from(holds)), Default::default(), Span::BUILT_IN);
        let taken = self.choose(|exec| make(exec).into_iter().map(|(state, holds)| (state, mark(holds))).collect())?;
        Ok(taken.value.constant() == Some(1))
    }

    /// Whether the path has settled that the condition holds.
    pub(crate) fn is_certain(&self, condition: &Condition) -> bool {
        self.state.facts.decide(condition) == Answer::Yes
    }

    /// Forks unless the path has settled the condition.
    pub(super) fn branch(&mut self, condition: &Condition) -> Run<bool> {
        if self.context.is_syntactic {
            return self.fork(|exec| vec![(exec.state.clone(), true), (exec.state.clone(), false)]);
        }
        match self.state.facts.decide(condition) {
            Answer::Unknown if condition.poly().sources().has(Source::Status) => self.branch_on_status(condition),
            Answer::Unknown => self.fork(|exec| exec.both_ways(condition)),
            known => Ok(known == Answer::Yes),
        }
    }

    /// [`Self::branch`] in the middle of an expression, where both paths go on to the same calls:
    ///
    /// ```text
    /// cudaMemcpy(is_input ? in : out, host, bytes, kind);
    /// ```
    pub(super) fn branch_in_place(&mut self, condition: &Condition) -> Run<bool> {
        let depth = self.state.trail.depth();
        let holds = self.branch(condition)?;
        if self.state.trail.depth() > depth && condition.poly().sources().has_unknown() {
            self.state.assumptions.expect_rival();
        }
        Ok(holds)
    }

    /// The constant that a value has on this path, forking where it is a choice among constants.
    pub(crate) fn settle(&mut self, poly: &Poly) -> Run<Option<i128>> {
        for _ in 0..3 {
            let simpler = self.state.facts.simplify(poly);
            match simpler.as_atom().map(|atom| atom.kind()) {
                Some(AtomKind::Choice(test, yes, no)) if yes.as_constant().or(no.as_constant()).is_some() => {
                    self.branch_in_place(test)?
                }
                _ => return Ok(self.state.facts.constant(&simpler)),
            };
        }
        Ok(None)
    }

    /// Evaluates something for its result alone, with no trace on the path and no event. Whether this runs may depend
    /// on a cache, so it draws its ids from a series of its own.
    pub(crate) fn speculate<T>(
        &mut self,
        scope: &Scope<'p>,
        run: impl FnMut(&mut Self) -> Run<T>,
    ) -> Option<(State, T)> {
        if Limit::NestedConstants.is_passed(self.context.speculations as usize + 1) {
            return None;
        }
        if self.context.speculations == 0 {
            std::mem::swap(&mut self.ids, &mut self.unit.speculative_ids);
        }
        self.context.speculations += 1;
        let (state, jumps) = (self.state.clone(), self.frame.jumps.len());
        let outer =
            (std::mem::replace(&mut self.frame.scope, scope.clone()), std::mem::take(&mut self.context.is_syntactic));
        let spent = (self.budget.steps, self.budget.dropped_paths, self.assumed.exits);
        let mut outcomes = self.explore(state.clone(), run);
        // Whether this runs depends on what earlier entry points have left in the caches, so it costs this one nothing.
        if self.context.speculations == 1 {
            (self.budget.steps, self.budget.dropped_paths, self.assumed.exits) = spent;
        }
        (self.frame.scope, self.context.is_syntactic) = outer;
        self.frame.jumps.truncate(jumps);
        self.state = state;
        self.context.speculations -= 1;
        if self.context.speculations == 0 {
            std::mem::swap(&mut self.ids, &mut self.unit.speculative_ids);
        }
        outcomes.retain(|(outcome, _)| outcome.failure.is_some() == self.state.failure.is_some());
        outcomes.pop().filter(|_| outcomes.is_empty())
    }
}
