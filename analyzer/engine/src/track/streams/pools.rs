//! Memory pools: what each hands out, and which memory came from one.

use cudalint_base::trie::Trie;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::PoolKind;
use cudalint_domain::RegionId;

use crate::state::State;

#[derive(Clone, Debug, Default)]
pub(crate) struct Pools {
    /// By the regions of their handles.
    pub handles: Trie<Option<PoolKind>>,
    /// What has been allocated from a pool that may not be a device's.
    pub memory: Trie<Option<PoolKind>>,
}

impl Pools {
    pub fn join(&mut self, other: &Pools) {
        for (mine, theirs) in [(&mut self.handles, &other.handles), (&mut self.memory, &other.memory)] {
            for (id, a, b) in mine.clone().differences(theirs) {
                mine.insert(id, a.or(b).copied().flatten().filter(|_| a.zip(b).is_none_or(|(a, b)| a == b)));
            }
        }
    }
}

impl State {
    pub(crate) fn is_pooled(&self, id: RegionId) -> bool {
        self.placement(id) == Some(MemoryKind::Pool) || self.streams.pools.memory.get(id.0).is_some()
    }

    /// A region's kind, or for that of a host or a managed pool, the kind that lies in the same place.
    pub(crate) fn placement(&self, id: RegionId) -> Option<MemoryKind> {
        let of_pool = || self.streams.pools.memory.get(id.0)?.map(PoolKind::placement);
        self.region(id)?.kind.or_else(of_pool)
    }
}
