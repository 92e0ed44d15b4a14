//! Finds two threads of a launch that read one address of global memory and store to it.

use cudalint_domain::RegionId;
use cudalint_events::Launch;
use cudalint_events::hazard::{Hazard, Party, Thread, Touch};
use rustc_hash::FxHashMap;

use super::replay::Replay;
use super::trace::{Trace, Update};
use super::world::World;

/// One thread's update, which it makes whatever the data is.
#[derive(Clone, Copy)]
pub(super) struct Made<'t> {
    pub update: &'t Update,
    /// With its strided part.
    pub offset: (i64, i64),
    pub thread: Thread,
    pub block: [i64; 3],
    /// How many barriers, calls out of sight and warp functions the thread has passed.
    pub barriers: u32,
    pub meetings: u32,
}

impl Made<'_> {
    /// Lanes that have exchanged their values are taken to store the same.
    fn races_with(&self, other: &Made, has_threads: bool) -> bool {
        let is_in_step = self.thread.warp() == other.thread.warp() && self.meetings + other.meetings > 0;
        let is_neighbour = has_threads && self.thread.rank != other.thread.rank && !is_in_step;
        self.barriers == other.barriers && (self.block != other.block || is_neighbour)
    }

    fn party(&self) -> (Party, [i64; 3]) {
        (Party { site: self.update.site.clone(), thread: self.thread, touch: Touch::Write }, self.block)
    }
}

/// Finds at most one race for each buffer. `own` are the updates of the world's block.
pub(super) fn races<'t>(trace: &'t Trace, launch: &Launch, world: &World, mut own: Vec<Made<'t>>) -> Vec<Hazard> {
    if !trace.has_update {
        return Vec::new();
    }
    for neighbour in &world.neighbours(launch, &trace.used) {
        own.extend(Replay::run(trace, neighbour).into_iter().flat_map(|it| it.updates));
    }
    // A block of unknown size may have one thread, unless the kernel tells its threads apart.
    let has_threads =
        world.is_shape_certain || launch.thread_index[0].as_atom().is_some_and(|it| trace.used.contains(it));
    let (mut first, mut found) =
        (FxHashMap::<(RegionId, (i64, i64)), Made>::default(), Vec::<(RegionId, Hazard)>::new());
    for made in own {
        let (region, earlier) = (made.update.region, first.entry((made.update.region, made.offset)).or_insert(made));
        if earlier.races_with(&made, has_threads) && found.iter().all(|it| it.0 != region) {
            found.push((region, Hazard::Update { first: earlier.party(), second: made.party() }));
        }
    }
    found.into_iter().map(|it| it.1).collect()
}
