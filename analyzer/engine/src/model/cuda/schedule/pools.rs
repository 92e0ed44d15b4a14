//! The calls that make pools, name them, or allocate from them.

use cudalint_cuda::api::Role;
use cudalint_cuda::facts::PoolKind;
use cudalint_domain::{RegionId, Value};

use crate::exec::Executor;
use crate::model::cuda::ApiCall;
use crate::model::cuda::parameters::Parameters;

impl<'p> Executor<'_, 'p> {
    pub(super) fn pool_described_by(&mut self, properties: &Parameters) -> Option<PoolKind> {
        let (allocation, location) =
            (self.member_constant(properties, "allocType")?, self.inner(properties, "location"));
        PoolKind::of_values(allocation, self.member_constant(&location, "type"))
    }

    /// After a call that has made a handle, which is a pool's if the call was given a pool's properties.
    pub(super) fn note_pool_created(&mut self, call: &ApiCall<'p>, handle: RegionId) {
        if let Some(properties) = self.parameters_given(call) {
            let kind = self.pool_described_by(&properties);
            self.state.streams.pools.handles.insert(handle.0, kind);
        }
    }

    pub(super) fn give_pool(&mut self, call: &ApiCall<'p>) {
        let kind = match self.parameters_given(call) {
            Some(location) => {
                let (allocation, location) = (self.flags_given(call), self.member_constant(&location, "type"));
                allocation.and_then(|allocation| PoolKind::of_values(allocation, location))
            }
            None => Some(PoolKind::Device),
        };
        let handle = self.fresh();
        self.give_out(call, Value::Unknown(handle));
        self.state.streams.pools.handles.insert(handle, kind);
    }

    /// Gives what a stream-ordered allocation has made the kind of the call's pool.
    pub(super) fn place_in_named_pool(&mut self, call: &ApiCall<'p>, made: RegionId) {
        if let Some(pool) = call.get(Role::Pool) {
            let kind = self.state.streams.pools.handles.get(pool.pointer().region.0).copied().flatten();
            self.place_in_pool(made, kind);
        }
    }

    pub(super) fn place_in_pool(&mut self, made: RegionId, pool: Option<PoolKind>) {
        if pool != Some(PoolKind::Device) {
            self.state.region_mut(made).kind = pool.and_then(PoolKind::memory);
            self.state.streams.pools.memory.insert(made.0, pool);
        }
    }
}
