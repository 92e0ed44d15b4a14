//! Joins paths that meet. Numbers become choices; paths stay apart only where they disagree about CUDA.

use std::mem::discriminant;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Engine;
use super::region::{Birth, Cell, Life, Region, Rest};
use super::state::{State, conjunction};
use super::value::{Int, Notes, Pointer, RegionId, Unit, Value};
use crate::symbolic::{Answer, Condition, Poly, Range, Source};
use crate::trie::mix;

/// Past this, paths are merged even where they disagree, and what they disagree on becomes unknown.
const MAX_PATHS: usize = 6;
const MAX_FAILED_PATHS: usize = 2;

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
        self.steps += 4;
        let (shared, [after_a, after_b]) = a.trail.part(&b.trail);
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
        merged.unset_shown = a.unset_shown.or(b.unset_shown).map(|shown| shown.min(depth));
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

fn is_on_device_heap(region: &Region) -> bool {
    region.kind == Some(crate::cuda::MemoryKind::DeviceHeap)
}

struct Merger<'a> {
    sides: [&'a State; 2],
    /// Holds on the first side, and not on the second.
    is_first: Condition,
    epoch: u64,
    merged: State,
    /// For a region that only the second side made, the one that the first made in its place.
    partners: FxHashMap<RegionId, RegionId>,
    /// Regions that the merged path may point to without knowing it.
    lost: Vec<RegionId>,
    disagree: bool,
}

impl Merger<'_> {
    fn adopted(&self, only: &Region, is_first: bool) -> Region {
        let mut region = only.clone();
        if region.allocation().is_some() {
            let side = if is_first { self.is_first.clone() } else { self.is_first.negated() };
            let within = region.presence.map_or(Poly::ONE, |presence| presence.value());
            region.presence = Some(Rc::new(Condition::truth(&Poly::choice(&side, &within, &Poly::ZERO))));
        }
        region
    }

    fn region(&mut self, id: RegionId, a: &Region, b: &Region) -> Region {
        if a.presence.is_some() {
            match [self.sides[0].is_present(a), self.sides[1].is_present(b)] {
                [Answer::No, _] => return b.clone(),
                [_, Answer::No] => return a.clone(),
                _ => {}
            }
        }
        let mut region = a.clone();
        if discriminant(&a.life) != discriminant(&b.life) {
            let is_settled = |region: &Region| !matches!(region.life, Life::Unknown);
            self.disagree |= a.is_resource() && a.extent.is_some() && is_settled(a) && is_settled(b);
            region.life = Life::Unknown;
        }
        if a.kind != b.kind {
            self.disagree |= a.kind.is_some() && b.kind.is_some();
            region.kind = None;
        }
        region.extent = a.extent.as_ref().zip(b.extent.as_ref()).map(|(a, b)| Poly::choice(&self.is_first, a, b));
        region.escaped |= b.escaped;
        region.seen_by_cuda |= b.seen_by_cuda;
        region.overwritten = a.overwritten.or(b.overwritten);
        if a.rest != b.rest {
            region.rest = Rest::Unknown(self.epoch);
        }
        if a.cells != b.cells {
            region.cells.clear();
            for cell in a.cells.iter().chain(b.cells.iter().filter(|cell| a.cell(&cell.offset).is_none())) {
                let [mine, theirs] = [a, b].map(|side| side.read(id, &cell.offset, cell.size));
                let value = self.value(&mine, &theirs, mix(id.0, cell.offset.id()));
                region.cells.push(Cell { value, ..cell.clone() });
            }
        }
        region
    }

    /// The region, if this side alone has allocated it.
    fn new_on(&self, side: usize, value: &Value) -> Option<&Region> {
        let id = value.region().filter(|id| self.sides[1 - side].region(*id).is_none())?;
        self.sides[side].region(id).filter(|region| region.allocation().is_some())
    }

    fn value(&mut self, a: &Value, b: &Value, place: u64) -> Value {
        let is_nothing = |value: &Value| *value == Value::Unset || *value == Value::ZERO;
        let number = |value: &Value| match value {
            Value::Int(int) => Some(int.clone()),
            Value::Unknown(id) => Some(Int::opaque(*id, Range::ALL)),
            _ => None,
        };
        match (a, b) {
            _ if a == b => return a.clone(),
            (Value::Unknown(_), Value::Unknown(_)) => {}
            (Value::Pointer(x), Value::Pointer(y)) if x.region == y.region => {
                return Pointer { region: x.region, offset: Poly::choice(&self.is_first, &x.offset, &y.offset) }.into();
            }
            (Value::Pointer(x), Value::Pointer(y)) if x.offset == y.offset && self.are_partners(a, b) => {
                if *self.partners.entry(y.region).or_insert(x.region) == x.region {
                    return a.clone();
                }
            }
            _ if is_nothing(b) && self.new_on(0, a).is_some() => return a.clone(),
            _ if is_nothing(a) && self.new_on(1, b).is_some() => return b.clone(),
            // What one thread stores, the host finds.
            (Value::Pointer(_), Value::Unknown(_)) if self.new_on(0, a).is_some_and(is_on_device_heap) => {
                return a.clone();
            }
            (Value::Unknown(_), Value::Pointer(_)) if self.new_on(1, b).is_some_and(is_on_device_heap) => {
                return b.clone();
            }
            (Value::Unset, other) | (other, Value::Unset) if *other != Value::ZERO => return other.clone(),
            (Value::Function(_) | Value::Class(_), Value::Function(_) | Value::Class(_)) => self.disagree = true,
            _ => {
                if let Some((x, y)) = number(a).zip(number(b)) {
                    return choose_int(&self.is_first, &x, &y).into();
                }
            }
        }
        for (side, value, other) in [(0, a, b), (1, b, a)] {
            let Some(id) = value.region() else { continue };
            let Some(region) = self.sides[side].region(id) else { continue };
            if *other == Value::ZERO
                && self.sides[1 - side]
                    .region(id)
                    .is_some_and(|there| self.sides[1 - side].is_present(there) == Answer::No)
            {
                return value.clone();
            }
            let is_known = other.region().is_none_or(|other| self.sides[1 - side].region(other).is_some());
            self.disagree |= region.matters() && is_known && !matches!(other, Value::Unknown(_));
            self.lost.push(id);
        }
        Value::Unknown(mix(self.epoch, place))
    }

    fn are_partners(&self, a: &Value, b: &Value) -> bool {
        self.new_on(0, a).zip(self.new_on(1, b)).is_some_and(|(a, b)| {
            let is_simple = |region: &Region| region.is_live() && region.shape().is_none() && region.handle().is_none();
            a.kind == b.kind && a.allocator() == b.allocator() && is_simple(a) && is_simple(b)
        })
    }

    /// Two allocations that stand in each other's place become one.
    fn unify_partners(&mut self) {
        let mut partners: Vec<_> = self.partners.iter().map(|(second, first)| (*second, *first)).collect();
        partners.sort_by_key(|(second, _)| second.0);
        for (second, first) in partners {
            let Some((a, b)) = self.sides[0].region(first).zip(self.sides[1].region(second)) else { continue };
            let mut region = self.region(first, &Region { presence: None, ..a.clone() }, b);
            if a.presence.is_some() || b.presence.is_some() {
                let [a, b] = [a, b].map(|side| side.presence.as_ref().map_or(Poly::ONE, |presence| presence.value()));
                region.presence = Some(Rc::new(Condition::truth(&Poly::choice(&self.is_first, &a, &b))));
            }
            self.merged.regions.insert(first.0, region);
            self.merged.regions.remove(second.0);
        }
    }
}

pub(super) fn choose_int(condition: &Condition, yes: &Int, no: &Int) -> Int {
    let poly = Poly::choice(condition, &yes.poly, &no.poly);
    if yes.notes.is_none() && no.notes.is_none() {
        return poly.into();
    }
    let unit = match (yes.unit(), no.unit()) {
        (Unit::Plain, Unit::Plain) => Unit::Plain,
        (Unit::Bytes(a), Unit::Bytes(b)) if a.size == b.size => yes.unit().clone(),
        (unit, _) if no.poly.is_zero() => unit.clone(),
        (_, unit) if yes.poly.is_zero() => unit.clone(),
        _ => Unit::Mixed,
    };
    let divisor = yes.divisor().filter(|divisor| no.divisor() == Some(divisor)).cloned();
    Int::noted(poly, Notes { unit, overflow: yes.overflow().or(no.overflow()).cloned(), divisor })
}
