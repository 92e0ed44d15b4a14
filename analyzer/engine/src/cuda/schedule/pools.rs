//! Memory pools: what each hands out, and which memory came from one.

use cudalint_base::trie::Trie;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Role;
use cudalint_cuda::facts::PoolKind;
use cudalint_domain::{RegionId, Value};

use crate::Engine;
use crate::cuda::ApiCall;
use crate::cuda::parameters::Parameters;

#[derive(Clone, Debug, Default)]
pub(super) struct Pools {
    /// By the regions of their handles.
    handles: Trie<Option<PoolKind>>,
    /// What has been allocated from a pool that may not be a device's.
    memory: Trie<Option<PoolKind>>,
}

impl Pools {
    pub fn merge(&mut self, other: &Pools) {
        for (mine, theirs) in [(&mut self.handles, &other.handles), (&mut self.memory, &other.memory)] {
            for (id, a, b) in mine.clone().differences(theirs) {
                mine.insert(id, a.or(b).copied().flatten().filter(|_| a.zip(b).is_none_or(|(a, b)| a == b)));
            }
        }
    }
}

impl<'p> Engine<'p> {
    pub(super) fn pool_described_by(&mut self, properties: &Parameters) -> Option<PoolKind> {
        let (allocation, location) =
            (self.member_constant(properties, "allocType")?, self.inner(properties, "location"));
        PoolKind::of_values(allocation, self.member_constant(&location, "type"))
    }

    /// After a call that has made a handle, which is a pool's if the call was given a pool's properties.
    pub(super) fn note_pool_created(&mut self, call: &ApiCall<'p>, handle: RegionId) {
        if let Some(properties) = call.passed(Role::Params).map(|passed| self.parameters(passed, true)) {
            let kind = self.pool_described_by(&properties);
            self.state.schedule.pools.handles.insert(handle.0, kind);
        }
    }

    pub(super) fn give_pool(&mut self, call: &ApiCall<'p>) {
        let kind = match call.passed(Role::Params).map(|passed| self.parameters(passed, true)) {
            Some(location) => {
                let (allocation, location) = (self.flags_given(call), self.member_constant(&location, "type"));
                allocation.and_then(|allocation| PoolKind::of_values(allocation, location))
            }
            None => Some(PoolKind::Device),
        };
        let handle = self.fresh();
        self.give_out(call, Value::Unknown(handle));
        self.state.schedule.pools.handles.insert(handle, kind);
    }

    /// Gives what a stream-ordered allocation has made the kind of the call's pool.
    pub(super) fn place_in_named_pool(&mut self, call: &ApiCall<'p>, made: RegionId) {
        if let Some(pool) = call.get(Role::Pool) {
            let kind = self.state.schedule.pools.handles.get(pool.pointer().region.0).copied().flatten();
            self.place_in_pool(made, kind);
        }
    }

    pub(super) fn place_in_pool(&mut self, made: RegionId, pool: Option<PoolKind>) {
        if pool != Some(PoolKind::Device) {
            self.state.region_mut(made).kind = pool.and_then(PoolKind::memory);
            self.state.schedule.pools.memory.insert(made.0, pool);
        }
    }

    pub(super) fn is_pooled(&self, id: RegionId) -> bool {
        self.placement(id) == Some(MemoryKind::Pool) || self.state.schedule.pools.memory.get(id.0).is_some()
    }

    /// A region's kind, or for that of a host or a managed pool, the kind that lies in the same place.
    pub(super) fn placement(&self, id: RegionId) -> Option<MemoryKind> {
        let of_pool = || self.state.schedule.pools.memory.get(id.0)?.map(PoolKind::placement);
        self.state.region(id)?.kind.or_else(of_pool)
    }
}
