//! Joins paths that meet. Numbers become choices; paths stay apart only where they disagree about CUDA.

use cudalint_base::limits::Limit;
use cudalint_symbolic::{Condition, Poly, Range, Source};
use rustc_hash::FxHashMap;

use super::Engine;
use super::merger::Merger;
use super::region::{Birth, Region};
use super::state::{State, conjunction};
use super::value::RegionId;

/// Paths that differ in more decisions than this cost more steps to merge.
const LONG_TRAIL: usize = 256;

impl Engine<'_> {
    pub(super) fn join(&mut self, states: Vec<State>) -> Vec<State> {
        if states.len() < 2 {
            return states;
        }
        let limit = if self.is_hurried() { 1 } else { Limit::Paths.value() };
        let (mut kept, mut failed): (Vec<State>, Vec<State>) = Default::default();
        for state in states {
            if state.failure.is_some() {
                failed.push(state);
                continue;
            }
            let merged = (0..kept.len()).rev().find_map(|at| Some((at, self.merge(&kept[at], &state, false)?)));
            match merged {
                Some((at, merged)) => kept[at] = merged,
                None => kept.push(state),
            }
        }
        Limit::Paths.is_passed(kept.len());
        while kept.len() > limit {
            let shared = |at: &usize| kept[*at].trail.part(&kept[at + 1].trail).0.depth();
            let nearest = (0..kept.len() - 1).max_by_key(shared).unwrap_or(0);
            let second = kept.remove(nearest + 1);
            kept[nearest] = self.merge_anyway(&kept[nearest], &second);
        }
        self.mark_rivals(&mut kept);
        self.note_failures_carried_on(&failed, &kept);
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

    pub(super) fn merge_anyway(&mut self, a: &State, b: &State) -> State {
        self.merge(a, b, true).unwrap_or_else(|| a.clone())
    }

    /// `None` where they disagree about CUDA, unless `forced`.
    fn merge(&mut self, a: &State, b: &State, forced: bool) -> Option<State> {
        let (shared, [after_a, after_b]) = a.trail.part(&b.trail);
        self.steps += 4 + (after_a.len() + after_b.len()).saturating_sub(LONG_TRAIL) as u64 / 16;
        let epoch = self.fresh();
        let opposite = after_a.first().zip(after_b.first()).is_some_and(|(a, b)| **a == b.negated());
        let is_first = match (after_a.len(), after_b.len()) {
            _ if opposite => after_a[0].clone(),
            (0, _) | (_, 0) => Condition::NonZero(Poly::symbol(epoch, Source::Opaque, Range::new(0, 1))),
            (mine, theirs) if mine <= theirs => conjunction(&after_a),
            _ => conjunction(&after_b).negated(),
        };
        if !forced && a.schedule.disagrees(&b.schedule, is_first.poly().sources().is_free()) {
            return None;
        }
        let mut merger = Merger {
            sides: [a, b],
            is_first,
            epoch,
            merged: a.clone(),
            partners: FxHashMap::default(),
            lost: Vec::new(),
            disagree: false,
        };
        let differences = a.regions.differences(&b.regions);
        for &(key, mine, theirs) in &differences {
            let region = match (mine, theirs) {
                (Some(mine), Some(theirs)) => merger.region(RegionId(key), mine, theirs),
                (Some(only), None) | (None, Some(only)) => {
                    let foreign = Region::default();
                    let untouched = match only.birth {
                        Birth::Foreign => Some(&foreign),
                        _ => self.initial_globals.get(&RegionId(key)),
                    };
                    match untouched {
                        Some(other) => merger.region(RegionId(key), mine.unwrap_or(other), theirs.unwrap_or(other)),
                        None if mine.is_some() && only.allocation().is_none() => continue,
                        None => merger.adopted(only, mine.is_some()),
                    }
                }
                (None, None) => continue,
            };
            if merger.disagree && !forced {
                return None;
            }
            merger.merged.regions.insert(key, region);
        }
        merger.merged.result = merger.value(&a.result, &b.result, 0);
        merger.unify_partners();
        let Merger { mut merged, lost, disagree, .. } = merger;
        if disagree && !forced {
            return None;
        }
        merged.facts.join(&b.facts);
        let is_whole = opposite && after_a.len() == 1 && after_b.len() == 1;
        // With `assumed || n < 2`, the merged path is sure to be taken only for some inputs.
        let decisions = || after_a.iter().chain(&after_b).map(|it| it.poly().sources());
        let is_partial = !is_whole
            && !after_a.is_empty()
            && !after_b.is_empty()
            && decisions().any(|it| it.is_free() && it.has(Source::Input))
            && decisions().any(|it| it.has_unknown());
        merged.assumptions = a.assumptions.either(&b.assumptions, epoch, is_partial);
        merged.trail = shared;
        if !is_whole && !after_a.is_empty() && !after_b.is_empty() {
            let either = Poly::choice(&conjunction(&after_a), &Poly::ONE, &conjunction(&after_b).value());
            merged.decided(Condition::truth(&either));
        }
        if !a.schedule.is(&b.schedule) {
            merged.schedule.merge(&b.schedule);
        }

        merged.unchecked.absorb(&b.unchecked);
        merged.lent.absorb(&b.lent);
        merged.has_lent_function |= b.has_lent_function;
        merged.calls = a.calls.max(b.calls);
        merged.clock = a.clock.max(b.clock);
        merged.all_stale = a.all_stale.max(b.all_stale);
        for (key, mine, theirs) in a.stale.differences(&b.stale) {
            merged.stale.insert(key, mine.max(theirs).copied().unwrap_or_default());
        }
        for (key, mine, theirs) in a.refreshed.differences(&b.refreshed) {
            merged.refreshed.insert(key, mine.min(theirs).copied().unwrap_or_default());
        }
        std::mem::swap(&mut self.state, &mut merged);
        lost.into_iter().for_each(|region| self.forget(region));
        Some(std::mem::replace(&mut self.state, merged))
    }
}

/// A failed path that did nothing about its failure rejoins the normal one.
fn only_logged(failed: &State, normal: &State) -> bool {
    let result = normal.result.poly().is_some_and(|poly| poly.sources().has(Source::Status));
    failed.failure.as_ref().is_some_and(|failure| {
        !(failure.handled && failure.pending) && failure.calls == failed.calls && failed.calls == normal.calls
    }) && (failed.result == normal.result || result)
}
