//! Joins paths that meet. Numbers become choices; paths stay apart only where they disagree about CUDA.

use cudalint_base::limits::Limit;
use cudalint_domain::Fork;
use cudalint_symbolic::Source;

use super::Executor;
use crate::state::State;
use crate::track::Control;

/// Paths that differ in more decisions than this cost more steps to join.
const LONG_TRAIL: usize = 256;

impl Executor<'_, '_> {
    pub(super) fn join(&mut self, states: Vec<State>) -> Vec<State> {
        if states.len() < 2 {
            return states;
        }
        let limit = if self.is_degraded() { 1 } else { Limit::Paths.value() };
        let (mut kept, mut failed): (Vec<State>, Vec<State>) = Default::default();
        for state in states {
            if state.failure.is_some() {
                failed.push(state);
                continue;
            }
            let joined = (0..kept.len()).rev().find_map(|at| Some((at, self.try_join(&kept[at], &state, false)?)));
            match joined {
                Some((at, joined)) => kept[at] = joined,
                None => kept.push(state),
            }
        }
        Limit::Paths.is_passed(kept.len());
        while kept.len() > limit {
            let shared = |at: &usize| kept[*at].trail.part(&kept[at + 1].trail).0.depth();
            let nearest = (0..kept.len() - 1).max_by_key(shared).unwrap_or(0);
            let second = kept.remove(nearest + 1);
            kept[nearest] = self.join_anyway(&kept[nearest], &second);
        }
        self.mark_rivals(&mut kept);
        self.on_control(&Control::Met { failed: &failed, sound: &kept });
        failed.retain(|state| !kept.iter().any(|normal| only_logged(state, normal)));
        for state in failed.iter_mut() {
            let has_met = kept.iter().any(|normal| normal.result == state.result);
            state.failure.iter_mut().for_each(|failure| failure.is_open &= !has_met);
        }
        if Limit::FailedPaths.is_passed(failed.len()) {
            failed.drain(..failed.len() - Limit::FailedPaths.value());
        }
        kept.extend(failed);
        kept
    }

    /// Joins two paths. `None` where they disagree about CUDA, unless the join is `forced`.
    fn try_join(&mut self, a: &State, b: &State, forced: bool) -> Option<State> {
        let fork = Fork::between(a, b, &mut self.ids);
        self.budget.steps += 4 + fork.decisions().saturating_sub(LONG_TRAIL) as u64 / 16;
        if !forced && a.disagrees(b, fork.is_by_input()) {
            return None;
        }
        let (core, invalidated) = fork.join(&self.entry.initial_globals, forced)?;
        let path = std::mem::replace(&mut self.state, a.joined(b, core).into());
        invalidated.into_iter().for_each(|region| self.invalidate(region));
        Some(std::mem::replace(&mut self.state, path))
    }

    pub(super) fn join_anyway(&mut self, a: &State, b: &State) -> State {
        self.try_join(a, b, true).unwrap_or_else(|| a.clone())
    }
}

/// A failed path that did nothing about its failure rejoins the normal one.
fn only_logged(failed: &State, normal: &State) -> bool {
    let result = normal.result.poly().is_some_and(|poly| poly.sources().has(Source::Status));
    failed.failure.as_ref().is_some_and(|failure| {
        !(failure.handled && failure.pending) && failure.calls == failed.calls && failed.calls == normal.calls
    }) && (failed.result == normal.result || result)
}
