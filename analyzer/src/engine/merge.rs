//! Joins paths that meet. Numbers become choices; paths stay apart only where they disagree about CUDA.

use rustc_hash::FxHashMap;

use super::Engine;
use super::merger::Merger;
use super::region::{Birth, Region};
use super::state::{State, conjunction};
use super::value::RegionId;
use crate::symbolic::{Condition, Poly, Range, Source};

/// Past this, paths are merged even where they disagree, and what they disagree on becomes unknown.
const MAX_PATHS: usize = 6;
const MAX_FAILED_PATHS: usize = 2;
/// Paths that differ in more decisions than this cost more steps to merge.
const LONG_TRAIL: usize = 256;

impl Engine<'_> {
    pub(super) fn join(&mut self, states: Vec<State>) -> Vec<State> {
        if states.len() < 2 {
            return states;
        }
        let limit = if self.is_hurried() { 1 } else { MAX_PATHS };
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
        while kept.len() > limit {
            let shared = |at: &usize| kept[*at].trail.part(&kept[at + 1].trail).0.depth();
            let nearest = (0..kept.len() - 1).max_by_key(shared).unwrap_or(0);
            let second = kept.remove(nearest + 1);
            kept[nearest] = self.merge_anyway(&kept[nearest], &second);
        }
        mark_doubts(&mut kept);
        failed.retain(|state| !kept.iter().any(|normal| only_logged(state, normal)));
        for state in failed.iter_mut() {
            let has_met = kept.iter().any(|normal| normal.result == state.result);
            state.failure.iter_mut().for_each(|failure| failure.is_open &= !has_met);
        }
        kept.extend(failed.drain(failed.len().saturating_sub(MAX_FAILED_PATHS)..));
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
        let opposite = after_a.first().zip(after_b.first()).is_some_and(|(a, b)| a.condition == b.condition.negated());
        let is_first = match (after_a.len(), after_b.len()) {
            _ if opposite => after_a[0].condition.clone(),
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
        merged.guesses = a.guesses.min(b.guesses);
        merged.trail = shared;
        let depth = merged.trail.depth();
        if let Some((first_a, first_b)) = after_a.first().zip(after_b.first()) {
            if opposite && after_a.len() == 1 && after_b.len() == 1 {
                merged.guesses = merged.guesses.min(first_a.guesses);
            } else {
                let either = Poly::choice(&conjunction(&after_a), &Poly::ONE, &conjunction(&after_b).value());
                merged.trail = merged.trail.with(Condition::truth(&either), first_a.guesses.min(first_b.guesses));
                merged.guesses += 1;
            }
        }
        let older =
            |mine: Option<u32>, theirs: Option<u32>| mine.into_iter().chain(theirs).filter(|at| *at < depth).min();
        (merged.doubt, merged.shaky) = (older(a.doubt, b.doubt), older(a.shaky, b.shaky));
        if !a.schedule.is(&b.schedule) {
            merged.schedule.merge(&b.schedule);
        }
        merged.unallocated_shown = a.unallocated_shown.or(b.unallocated_shown).map(|shown| shown.min(depth));
        merged.unchecked.absorb(&b.unchecked);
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

/// Paths that a guess told apart may not all be possible.
fn mark_doubts(states: &mut [State]) {
    let mut doubt = None;
    for pair in states.windows(2) {
        let (shared, after) = pair[0].trail.part(&pair[1].trail);
        let guessed = pair.iter().zip(&after).any(|(state, decisions)| {
            decisions
                .first()
                .is_none_or(|first| state.guesses > first.guesses || !first.condition.poly().sources().is_free())
        });
        if guessed {
            doubt = Some(doubt.unwrap_or(u32::MAX).min(shared.depth()));
        }
    }
    for state in states.iter_mut().filter(|_| doubt.is_some()) {
        state.doubt = state.doubt.into_iter().chain(doubt).min();
    }
}

/// A failed path that did nothing about its failure rejoins the normal one.
fn only_logged(failed: &State, normal: &State) -> bool {
    let result = normal.result.poly().is_some_and(|poly| poly.sources().has(Source::Status));
    failed.failure.as_ref().is_some_and(|failure| {
        !(failure.handled && failure.pending) && failure.calls == failed.calls && failed.calls == normal.calls
    }) && (failed.result == normal.result || result)
}
