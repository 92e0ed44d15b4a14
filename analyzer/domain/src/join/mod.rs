//! Joins two paths into one that holds for both. Numbers that differ become choices.

mod regions;

use cudalint_symbolic::{Condition, Poly, Range, Source};
use rustc_hash::FxHashMap;

use self::regions::RegionJoin;
pub use self::regions::choose_int;
use crate::ids::Ids;
use crate::region::{Birth, Region};
use crate::state::{PathState, Trail, conjunction};
use crate::value::RegionId;

/// Two paths, with the decisions that set them apart.
pub struct Fork<'a> {
    sides: [&'a PathState; 2],
    shared: Trail,
    /// What each has decided since they parted, oldest first.
    after: [Vec<&'a Condition>; 2],
    /// They parted at the two outcomes of one test.
    opposite: bool,
    /// Holds on the first side, and not on the second.
    is_first: Condition,
    epoch: u64,
}

impl<'a> Fork<'a> {
    pub fn between(a: &'a PathState, b: &'a PathState, ids: &mut Ids) -> Fork<'a> {
        let (shared, [after_a, after_b]) = a.trail.part(&b.trail);
        let epoch = ids.fresh();
        let opposite = after_a.first().zip(after_b.first()).is_some_and(|(a, b)| **a == b.negated());
        let is_first = match (after_a.len(), after_b.len()) {
            _ if opposite => after_a[0].clone(),
            (0, _) | (_, 0) => Condition::NonZero(Poly::symbol(epoch, Source::Opaque, Range::new(0, 1))),
            (mine, theirs) if mine <= theirs => conjunction(&after_a),
            _ => conjunction(&after_b).negated(),
        };

        Fork { sides: [a, b], shared, after: [after_a, after_b], opposite, is_first, epoch }
    }

    /// How many decisions set the paths apart.
    pub fn decisions(&self) -> usize {
        self.after.iter().map(Vec::len).sum()
    }

    /// The program's user chooses between the paths.
    pub fn is_by_input(&self) -> bool {
        self.is_first.poly().sources().is_free()
    }

    /// The joined path, and the regions that it may point to without knowing it, which the caller must invalidate.
    /// `None` where the paths disagree about CUDA, unless `forced`.
    ///
    /// `globals` has what each global holds on a path that has not touched it.
    pub fn join(self, globals: &FxHashMap<RegionId, Region>, forced: bool) -> Option<(PathState, Vec<RegionId>)> {
        let Fork { sides: [a, b], shared, after: [after_a, after_b], opposite, is_first, epoch } = self;
        let mut regions = RegionJoin {
            sides: [a, b],
            is_first,
            epoch,
            joined: a.clone(),
            partners: FxHashMap::default(),
            lost: Vec::new(),
            disagree: false,
        };
        let differences = a.regions.differences(&b.regions);
        for &(key, mine, theirs) in &differences {
            let region = match (mine, theirs) {
                (Some(mine), Some(theirs)) => regions.region(RegionId(key), mine, theirs),
                (Some(only), None) | (None, Some(only)) => {
                    let foreign = Region::default();
                    let untouched = match only.birth {
                        Birth::Foreign => Some(&foreign),
                        _ => globals.get(&RegionId(key)),
                    };
                    match untouched {
                        Some(other) => regions.region(RegionId(key), mine.unwrap_or(other), theirs.unwrap_or(other)),
                        None if mine.is_some() && only.allocation().is_none() => continue,
                        None => regions.adopted(only, mine.is_some()),
                    }
                }
                (None, None) => continue,
            };
            if regions.disagree && !forced {
                return None;
            }
            regions.joined.regions.insert(key, region);
        }
        regions.joined.result = regions.value(&a.result, &b.result, 0);
        regions.unify_partners();
        let RegionJoin { mut joined, lost, disagree, .. } = regions;
        if disagree && !forced {
            return None;
        }
        joined.facts.join(&b.facts);
        let is_whole = opposite && after_a.len() == 1 && after_b.len() == 1;
        // With `assumed || n < 2`, the joined path is sure to be taken only for some inputs.
        let decisions = || after_a.iter().chain(&after_b).map(|it| it.poly().sources());
        let is_partial = !is_whole
            && !after_a.is_empty()
            && !after_b.is_empty()
            && decisions().any(|it| it.is_free() && it.has(Source::Input))
            && decisions().any(|it| it.has_unknown());
        joined.assumptions = a.assumptions.either(&b.assumptions, epoch, is_partial);
        joined.trail = shared;
        if !is_whole && !after_a.is_empty() && !after_b.is_empty() {
            let either = Poly::choice(&conjunction(&after_a), &Poly::ONE, &conjunction(&after_b).value());
            joined.decided(Condition::truth(&either));
        }
        joined.lent.absorb(&b.lent);
        joined.has_lent_function |= b.has_lent_function;
        joined.calls = a.calls.max(b.calls);
        joined.clock = a.clock.max(b.clock);
        joined.all_stale = a.all_stale.max(b.all_stale);
        for (key, mine, theirs) in a.stale.differences(&b.stale) {
            joined.stale.insert(key, mine.max(theirs).copied().unwrap_or_default());
        }
        for (key, mine, theirs) in a.refreshed.differences(&b.refreshed) {
            joined.refreshed.insert(key, mine.min(theirs).copied().unwrap_or_default());
        }
        Some((joined, lost))
    }
}
