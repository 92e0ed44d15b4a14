//! Which places in shared memory hold data, and which hold a number that the kernel chose itself.
//!
//! A witness may take data to be anything. It may not take `tags[at - 1]` to be anything here:
//!
//! ```text
//! if (lane == 0) tags[at - 1] = -1;
//! tags[at] = key;
//! __syncthreads();
//! if (tags[at - 1] >= key) sum += sums[t - 1];
//! ```

use std::cell::Cell;

use cudalint_domain::RegionId;
use cudalint_events::hazard::Touch;
use cudalint_symbolic::Poly;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::{Numbers, Set, members};
use super::trace::{Action, Trace, each_step};

#[derive(Default)]
pub(super) struct Contents {
    /// The regions that the kernel reads integers from. Nothing asks what the others hold.
    read: FxHashSet<RegionId>,
    /// Whether the last store that was seen to a place was of data.
    places: FxHashMap<(RegionId, i64), bool>,
    /// The regions that have been given data, and those that have been given a number of the kernel's own.
    with_data: FxHashSet<RegionId>,
    with_own: FxHashSet<RegionId>,
    /// By the id of a loaded value, the threads for which it is not data.
    fixed: FxHashMap<u64, Set>,
}

impl Contents {
    pub fn new(trace: &Trace) -> Contents {
        let mut read = FxHashSet::default();
        each_step(&trace.steps, &mut |step| match &step.action {
            Action::Access(access) if access.touch == Touch::Read && access.value.is_some() => {
                read.insert(access.region);
            }
            _ => {}
        });
        Contents { read, ..Contents::default() }
    }

    /// The threads for which a value depends on a number that the kernel chose and stored.
    pub fn fixed_in(&self, value: &Poly) -> Set {
        let threads = Cell::new(0);
        value.find(&|atom| {
            threads.set(threads.get() | self.fixed.get(&atom.id()).unwrap_or(&0));
            false
        });
        threads.get()
    }

    /// Notes a store by these threads. `own` are those that store a number which the kernel chose, and no data.
    pub fn store(&mut self, region: RegionId, offsets: &Numbers, threads: Set, own: Set) {
        if !self.read.contains(&region) {
            return;
        }
        self.with_data.extend((threads & !own != 0).then_some(region));
        self.with_own.extend((threads & own != 0).then_some(region));
        if threads & own & !offsets.known != 0 {
            self.places.retain(|(of, _), _| *of != region);
        }
        for at in members(threads & offsets.known) {
            self.places.insert((region, offsets.values[at]), own >> at & 1 == 0);
        }
    }

    pub fn load(&mut self, region: RegionId, offsets: &Numbers, threads: Set, value: &Poly) {
        let is_data = |at: &usize| match offsets.get(*at) {
            _ if !self.with_own.contains(&region) => true,
            // A thread outside the sample may have stored either.
            Some(offset) => self.places.get(&(region, offset)) == Some(&true),
            // Data chooses the place too.
            None => self.with_data.contains(&region),
        };
        let fixed = members(threads).filter(|at| !is_data(at)).fold(0, |set, at| set | 1 << at);
        self.fixed.extend(value.as_atom().map(|atom| (atom.id(), fixed)));
    }
}
