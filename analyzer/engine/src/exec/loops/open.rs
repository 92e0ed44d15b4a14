//! A loop whose passes are too many or unknown.
//!
//! One pass stands for all that are left. It starts from a guess at what stays the same from pass to pass, and is run
//! again, with less kept, until it bears the guess out.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_domain::widen::inherit_assumptions;
use cudalint_domain::{Assumption, Cell, Claim, RegionId};
use cudalint_sema::LONG;
use cudalint_symbolic::{Answer, Atom, Condition, Op, Poly, Range, Source};
use cudalint_syntax::ir::ExprKind;
use cudalint_syntax::walk;

use super::{Count, Loop};
use crate::exec::Executor;
use crate::exec::statement::Jump;
use crate::state::State;
use crate::track::{Control, Pass};

/// One run of the pass that stands for many.
struct Round {
    /// With the variables widened, and the counter at any of its values.
    start: State,
    count: Option<Count>,
    tests: Vec<Condition>,
    within: Option<Condition>,
    ends: Vec<State>,
    breaks: Vec<State>,
    /// On the host, the body has forked on something that changes from pass to pass.
    varies: bool,
    /// The body `varies`, and some path has left the loop.
    may_end_early: bool,
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn run_open(&mut self, plan: &Loop<'p>, state: State, has_run: bool) -> Vec<State> {
        let follows_first = plan.shape.reaches_cuda && !has_run && self.context.launch.is_none() && !self.is_degraded();
        let (entry, since) = (state.clone(), self.now());
        let is_counted = plan.shape.counter.is_some() || plan.range.is_some();
        // A counting loop is taken to run, unless the user decides, as over a program's arguments.
        let (entering, mut after) = self.split(vec![state], |exec| {
            let condition = exec.loop_condition(plan)?;
            let is_optional = !is_counted || (!plan.shape.reaches_cuda && condition.poly().sources().is_free());
            if is_optional { exec.branch(&condition) } else { Ok(exec.suppose_pass(plan, &condition)) }
        });
        // The state has passed the test, and a test with an effect gives its next answer now.
        let has_effect = plan.condition.is_some_and(|it| !walk::is_pure(it));
        let assigns = self.context.launch.is_none() && !plan.condition.is_none_or(walk::assigns_nothing);
        for state in entering {
            if !(follows_first || assigns || (has_effect && self.goes_on(plan, &state).is_none())) {
                after.extend(self.run_any_pass(plan, state, has_run));
                continue;
            }
            for next in self.run_body(plan, vec![state.clone()]) {
                if next.failure.is_none() && next.wants_more_passes(&state) {
                    self.look_ahead(plan, next.clone());
                }
                after.extend(self.run_later_passes(plan, &state, next));
            }
        }
        for state in &mut after {
            // Some threads of a kernel may make no pass at all.
            if self.move_to_regions(plan, &entry, since, state) || self.context.launch.is_some() {
                state.facts.join(&entry.facts);
            }
        }
        after
    }

    /// Takes it that the loop makes another pass. Returns false where it cannot.
    fn suppose_pass(&mut self, plan: &Loop<'p>, goes_on: &Condition) -> bool {
        let is_guess = self.context.launch.is_none()
            && goes_on.poly().sources().has_unknown()
            && self.state.facts.decide(goes_on) == Answer::Unknown;
        if is_guess {
            self.assume_here(Claim::LoopRuns, plan.span);
        }
        self.state.facts.assume(goes_on)
    }

    /// After the loop, only what it has allocated, released or pointed a pointer at still rests on its having run.
    /// Returns whether that was an assumption.
    fn move_to_regions(&mut self, plan: &Loop<'p>, entry: &State, since: u64, state: &mut State) -> bool {
        let count = state.assumptions.iter().count();
        if state.assumptions.any_since(since) {
            state.assumptions.discharge(since, |it| it.claim == Claim::LoopRuns);
        }
        if state.assumptions.iter().count() == count {
            return false;
        }
        let (assumption, after) = (Rc::new(Assumption { claim: Claim::LoopRuns, span: plan.span }), state.clone());
        for (id, old, new) in entry.regions.differences(&after.regions) {
            let has_changed = match (old, new) {
                (Some(old), Some(new)) => old.ending().is_some() != new.ending().is_some(),
                (None, Some(new)) => new.allocation().is_some() || new.ending().is_some(),
                (_, None) => false,
            };
            let targets = old.zip(new).into_iter().flat_map(|(old, new)| {
                let was_there = move |cell: &&Cell| old.cell(&cell.offset).is_some_and(|it| it.value == cell.value);
                new.cells.iter().filter(move |cell| !was_there(cell)).filter_map(|cell| cell.value.region())
            });
            for id in targets
                .filter(|it| entry.region(*it).is_some() && after.region(*it).is_some())
                .chain(has_changed.then_some(RegionId(id)))
            {
                state.region_mut(id).assumed.get_or_insert_with(|| assumption.clone());
            }
        }
        true
    }

    /// The passes after the first, which has led from `first` to `next`.
    fn run_later_passes(&mut self, plan: &Loop<'p>, first: &State, mut next: State) -> Vec<State> {
        let Some(goes_on) = self.goes_on(plan, &next) else {
            return self.on_each(vec![next], |exec| exec.loop_condition(plan).map(drop));
        };
        let exact = next.clone();
        self.widen_changes(first, &mut next, plan, true);
        self.run_rounds(plan, next, goes_on, Some(&exact))
    }

    fn run_any_pass(&mut self, plan: &Loop<'p>, state: State, is_later: bool) -> Vec<State> {
        let Some(goes_on) = self.goes_on(plan, &state) else { return vec![state] };
        let exact = is_later.then(|| state.clone());
        self.run_rounds(plan, state, goes_on, exact.as_ref())
    }

    /// The loop's condition, unless it fails.
    fn goes_on(&mut self, plan: &Loop<'p>, state: &State) -> Option<Condition> {
        self.state = state.clone();
        match self.speculate(&self.frame.scope.clone(), |exec| exec.loop_condition(plan)) {
            Some((state, condition)) => Some(condition).filter(|it| state.facts.decide(it) != Answer::No),
            None => Some(Condition::NonZero(self.opaque(Range::new(0, 1)))),
        }
    }

    /// One pass that stands for all that are left, and then the way out. `exact` is the state after the passes that
    /// have been followed, if any have.
    fn run_rounds(&mut self, plan: &Loop<'p>, entry: State, goes_on: Condition, exact: Option<&State>) -> Vec<State> {
        let since = self.now();
        self.state = entry.clone();
        if exact.is_some() && self.context.launch.is_none() {
            self.suppose_pass(plan, &goes_on);
        }
        let mut state = std::mem::take(&mut self.state);
        let is_whole = plan.shape.counter.as_ref().is_none_or(|counter| counter.is_whole);
        let (mut counts, mut is_attained) = (true, is_whole && !plan.shape.leaves_early);
        let is_later = (exact.is_some() || plan.shape.reaches_cuda) && self.context.launch.is_none();
        let (checkpoint, exited, mark, seen) =
            (self.checkpoint(), self.exited.len(), self.unit.observer.mark(), self.kernels.seen.clone());
        let (jumps, outer_table) = (self.frame.jumps.len(), std::mem::take(&mut self.context.loops.has_read_table));
        let (outer_reads, mut rounds) = (std::mem::take(&mut self.context.loops.known_reads), 0);
        let round = loop {
            let round = self.run_round(plan, &state, counts, is_attained, is_later);
            rounds += 1;
            if self.context.launch.is_some() || self.is_over_budget() {
                break round;
            }
            let ends_early = is_attained && round.may_end_early;
            let miscounts = round.count.as_ref().is_some_and(|count| !self.keeps_count(plan, count, &round));
            let mut has_widened = false;
            for end in round.ends.iter().filter(|end| end.failure.is_none()) {
                has_widened |= self.widen_unsteady(&round.start, end, &mut state, plan);
            }
            if !(ends_early || miscounts || has_widened) || Limit::WideningRounds.is_passed(rounds + 1) {
                break round;
            }
            (is_attained, counts) = (is_attained && !ends_early, counts && !miscounts);
            self.frame.jumps.truncate(jumps);
            self.exited.truncate(exited);
            self.unit.observer.rewind(mark);
            self.kernels.seen = seen.clone();
        };
        let is_plain = !round.varies && !self.has_departures_or_exits(checkpoint) && round.breaks.is_empty();
        if is_plain && plan.shape.reaches_cuda && self.context.launch.is_none() && !self.is_degraded() {
            self.sample_passes(plan, exact.unwrap_or(&entry), &round.start, round.count.as_ref());
        }
        self.context.loops.has_read_table = outer_table;
        self.context.loops.known_reads.extend(outer_reads);
        if self.context.loops.open_rounds == 0 {
            self.context.loops.known_reads.clear();
        }
        for (jump, mut state) in self.frame.jumps.split_off(jumps.min(self.frame.jumps.len())) {
            if self.context.launch.is_none() && state.failure.is_none() {
                self.step_out(plan, &round, &mut state, true);
            }
            self.frame.jumps.push((jump, state));
        }
        self.leave(plan, &entry, round, since)
    }

    fn run_round(&mut self, plan: &Loop<'p>, state: &State, counts: bool, is_attained: bool, is_later: bool) -> Round {
        self.state = state.clone();
        let first = self.count(plan).filter(|_| counts).map(|count| count.first);
        self.widen_variables(plan, plan.shape.reaches_cuda);
        // The loop may change its own bound.
        let count = first.and_then(|first| Some(Count { first, ..self.count(plan)? }));
        let within = count.as_ref().map(|count| {
            let index = self.any_value_of(count, is_attained);
            let room = if count.downwards { &index - &count.limit } else { &count.limit - &index };
            self.write(&count.place.value.address(), &count.place.ty, index.into());
            Condition::NonNegative(room)
        });
        let (start, since) = (self.state.clone(), self.frame.jumps.len());
        let mut tests = Vec::new();
        self.on_pass(&Control::PassTest);
        let (entering, _) = self.split(vec![start.clone()], |exec| {
            let test = exec.loop_condition(plan)?;
            tests.push(test.clone());
            Ok(exec.state.facts.assume(&test))
        });
        self.on_pass(&Control::PassBody);
        (self.context.loops.later_passes, self.context.loops.open_rounds) =
            (self.context.loops.later_passes + u32::from(is_later), self.context.loops.open_rounds + 1);
        let (tests_before, checkpoint) = (self.assumed.tests_of_counters.get(), self.checkpoint());
        let ends = self.run_body(plan, entering);
        (self.context.loops.later_passes, self.context.loops.open_rounds) =
            (self.context.loops.later_passes - u32::from(is_later), self.context.loops.open_rounds - 1);
        let varies = self.context.launch.is_none() && self.assumed.tests_of_counters.get() > tests_before;
        let may_end_early = varies && self.has_departures_or_exits(checkpoint);
        Round { start, count, tests, within, ends, varies, may_end_early, breaks: self.take_jumps(Jump::Break, since) }
    }

    /// On the host a pass may be run several times, so only a kernel's are told.
    fn on_pass(&mut self, control: &Control) {
        if self.context.launch.is_some() {
            self.on_control(control);
        }
    }

    /// Nothing but the loop's step has moved the counter.
    fn keeps_count(&mut self, plan: &Loop<'p>, count: &Count, round: &Round) -> bool {
        let mut value_in = |state: &State| {
            self.state = state.clone();
            self.peek(&count.place).poly().cloned()
        };
        let step = if count.downwards { -&count.step } else { count.step.clone() };
        let next = value_in(&round.start).map(|index| &index + &step);
        plan.range.is_some()
            || count.place.ty.integer().is_some_and(|it| it.bits < 32)
            || round.ends.iter().all(|end| value_in(end) == next)
    }

    /// Turns a path of the widened pass into one after the loop. With `is_early`, the path leaves from the middle of a
    /// pass, and the passes before that have run to their end.
    fn step_out(&mut self, plan: &Loop<'p>, round: &Round, state: &mut State, is_early: bool) {
        self.widen_changes(&round.start, state, plan, false);
        for end in round.ends.iter().filter(|end| is_early && end.failure.is_none()) {
            self.widen_elements(&round.start, end, state, plan, &|_| true);
            inherit_assumptions(&round.start, end, state);
            state.widen_writes(&round.start, end);
        }
        self.state = std::mem::take(state);
        if let Some(count) =
            round.count.as_ref().filter(|it| self.state.region(it.place.value.address().region).is_some())
        {
            let range = Range::of(count.place.ty.integer().unwrap_or(LONG));
            let last = Poly::symbol(self.fresh(), Source::Widened, range);
            self.write(&count.place.value.address(), &count.place.ty, last.into());
        }
        self.widen_result();
        *state = std::mem::take(&mut self.state);
        // Which way out the loop takes is decided by passes that were not followed.
        if round.may_end_early && state.failure.is_none() {
            self.mark_as_rival(state, &round.start.trail, plan.span);
        }
    }

    /// The paths after the loop.
    fn leave(&mut self, plan: &Loop<'p>, entry: &State, round: Round, since: u64) -> Vec<State> {
        let is_endless = plan.range.is_none()
            && plan.condition.is_none_or(|it| matches!(it.kind, ExprKind::Int(..) | ExprKind::Bool(_)));
        let mut ends = if is_endless { Vec::new() } else { round.ends.clone() };
        if !is_endless && ends.iter().chain(&round.breaks).all(|it| it.failure.is_some()) {
            ends.push(round.start.clone());
        }
        let mut after: Vec<State> = Vec::new();
        let complete = ends.len();
        for (at, mut next) in ends.into_iter().chain(round.breaks.iter().cloned()).enumerate() {
            self.step_out(plan, &round, &mut next, at >= complete && self.context.launch.is_none());
            next.facts.join(&entry.facts);
            // Which of two ways through the body the last pass took is not known.
            let is_open = |last: &State| round.varies && last.failure.is_none() && next.failure.is_none();
            match after.last_mut().filter(|last| is_open(last)) {
                Some(last) => *last = self.join_anyway(last, &next),
                None => after.push(next),
            }
        }
        after.iter_mut().for_each(|next| next.assumptions.discharge(since, |it| it.claim == Claim::LaterPass));
        if self.context.launch.is_some() {
            let is_plain = round.tests.len() == 1 && plan.condition.is_none_or(walk::assigns_nothing);
            let tests = is_plain.then(|| round.tests.into_iter().chain(round.within).collect());
            self.on_pass(&Control::PassEnded(&Pass {
                entry,
                start: &round.start,
                tests,
                ends: &round.ends,
                after: &after,
            }));
        }
        after
    }

    /// A value that stands for any of the counter's. `is_attained` says that the counter really reaches its last one.
    fn any_value_of(&mut self, count: &Count, is_attained: bool) -> Poly {
        let Count { first, step, limit, .. } = count;
        let (low, high) = if count.downwards { (limit, first) } else { (first, limit) };
        if *step == Poly::ONE {
            let is_attained = is_attained || count.downwards;
            return Atom::index(self.fresh(), Source::Counter, low.clone(), high.clone(), is_attained).into();
        }
        let last = Poly::apply(Op::Div, &(high - low), step);
        let taken = &Poly::from(Atom::index(self.fresh(), Source::Counter, Poly::ZERO, last, is_attained)) * step;
        if count.downwards { first - &taken } else { first + &taken }
    }
}
