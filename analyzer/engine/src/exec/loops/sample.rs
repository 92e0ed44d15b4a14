//! Single passes of a long loop, run for their events alone, where the pass that stands for many shows too little.

use cudalint_base::hash::Derived;
use cudalint_base::limits::Limit;
use cudalint_domain::Value;
use cudalint_symbolic::Answer;

use super::{Count, Loop};
use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::state::State;

impl<'p> Executor<'_, 'p> {
    /// A graph often takes another form every few passes, so the next few are run as written.
    pub(super) fn look_ahead(&mut self, plan: &Loop<'p>, state: State) {
        self.for_events(|exec, is_spent| {
            let mut states = vec![state];
            for _ in 0..Limit::GraphPasses.value() {
                if exec.context.loops.later_passes > 0 || exec.is_degraded() || is_spent(exec) {
                    return;
                }
                states.retain(|state| state.failure.is_none());
                let (entering, _) = exec.split(states, |exec| {
                    let goes_on = exec.loop_condition(plan)?;
                    exec.branch(&goes_on)
                });
                states = exec.run_body(plan, entering);
            }
            if !states.is_empty() {
                Limit::GraphPasses.note();
            }
        });
    }

    /// A loop that reads its sizes from a table, or that multiplies one, is run for each value, from the last back.
    /// `exact` is the state before the next pass, and `start` holds at the start of every pass.
    pub(super) fn sample_passes(&mut self, plan: &Loop<'p>, exact: &State, start: &State, count: Option<&Count>) {
        let values = match count {
            Some(count) if self.context.loops.has_read_table => {
                counted_values(count, start).map(|all| (count.place.clone(), all))
            }
            Some(_) => None,
            None => self.progression(plan, exact),
        };
        let Some((place, values)) = values else { return };
        self.for_events(|exec, is_spent| {
            exec.context.loops.later_passes += 1;
            for value in values {
                exec.state = start.clone();
                exec.write(&place.value.address(), &place.ty, Value::number(value));
                let start = std::mem::take(&mut exec.state);
                exec.run_body(plan, vec![start]);
                if is_spent(exec) {
                    break;
                }
            }
            exec.context.loops.later_passes -= 1;
        });
    }

    /// The variable of a loop such as `for (n = 1; n <= most; n *= 2)`, and its values from the last back.
    fn progression(&mut self, plan: &Loop<'p>, exact: &State) -> Option<(Operand, Vec<i128>)> {
        let (variable, step) = plan.shape.progression?;
        self.state = exact.clone();
        let found = self.speculate(&self.frame.scope.clone(), |exec| {
            let (place, mut values) = (exec.evaluate(variable)?, Vec::new());
            while !Limit::SampledPasses.is_passed(values.len()) {
                let (goes_on, value) = (exec.loop_condition(plan)?, exec.peek(&place));
                match (exec.state.facts.decide(&goes_on), value.constant()) {
                    (Answer::Yes, Some(value)) => values.insert(0, value),
                    _ => break,
                }
                exec.discard_result(step)?;
            }
            Ok((place, values))
        });
        found.map(|(_, found)| found)
    }

    /// Runs code for its events alone, and drops its paths. `run` is given a test of whether it has spent its steps.
    fn for_events(&mut self, run: impl FnOnce(&mut Self, &dyn Fn(&Self) -> bool)) {
        let (start, jumps, exited, pass) =
            (self.budget.steps, self.frame.jumps.len(), self.exited.len(), self.context.loops.pass);
        let counts = (self.assumed.exits, self.budget.dropped_paths);
        run(self, &|exec| Limit::StepsOfLoop.is_passed(exec.budget.steps.saturating_sub(start) as usize / 2));
        self.frame.jumps.truncate(jumps);
        self.exited.truncate(exited);
        (self.assumed.exits, self.budget.dropped_paths) = counts;
        self.context.loops.pass = Derived::AfterSamples.of(pass);
    }
}

/// A counter's values, from the last back.
fn counted_values(count: &Count, state: &State) -> Option<Vec<i128>> {
    let [first, step, limit] = [&count.first, &count.step, &count.limit].map(|it| state.facts.constant(it));
    let (first, step) = (first?, step.filter(|step| *step > 0)? * if count.downwards { -1 } else { 1 });
    let passes = usize::try_from((limit? - first) / step + 1).ok()?;
    Limit::SampledPasses.is_passed(passes);
    Some((0..passes).rev().take(Limit::SampledPasses.value()).map(|pass| first + pass as i128 * step).collect())
}
