//! The work that is queued on streams, what comes before what, and the host's accesses that race with it.

mod accesses;
pub(crate) mod order;
mod pools;

use std::cell::OnceCell;

use cudalint_base::trie::Trie;
use cudalint_domain::Shared;
use cudalint_events::schedule::Observation;

use super::{Call, Cx, MemoryAccess, PathFact, Tracker, Unseen};

#[derive(Default)]
pub(crate) struct Streams {
    /// What the CUDA call that is being made has shown so far.
    pub observations: Vec<Observation>,
    pub accesses: accesses::KernelAccesses,
    /// The unit names the macro that gives each thread a default stream.
    pub names_per_thread_macro: OnceCell<bool>,
    pub has_per_thread_stream: OnceCell<bool>,
}

/// One path's view of the device's work.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queues {
    /// The work that the host has not waited for.
    pub pending: order::Order,
    /// The events that may have been recorded.
    pub recorded: Trie<()>,
    /// The program has used more than the legacy stream.
    pub is_concurrent: bool,
    /// Another device may have become current since a stream was made.
    pub has_left_device: bool,
    pub pools: pools::Pools,
    /// The memory whose synchronous copies and fills the host may wait for, even on the device.
    pub synchronous: Trie<()>,
    /// That may hold for all memory.
    pub is_all_synchronous: bool,
}

impl PathFact for Queues {
    fn join(&mut self, other: &Queues) {
        self.pending.join(&other.pending);
        self.recorded.absorb(&other.recorded);
        self.is_concurrent |= other.is_concurrent;
        self.has_left_device |= other.has_left_device;
        self.pools.join(&other.pools);
        self.synchronous.absorb(&other.synchronous);
        self.is_all_synchronous |= other.is_all_synchronous;
    }
}

impl Tracker for Streams {
    type Path = Shared<Queues>;

    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        self.accesses.note_access(cx, access.address, access.size, access.writes, access.span);
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        // Code that is not followed may have waited for anything.
        if matches!(call, Call::Unseen(Unseen::Cuda { .. } | Unseen::Library | Unseen::Meanwhile)) && !cx.is_in_kernel()
        {
            cx.state.streams.pending.finish_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::observations;

    #[test]
    fn the_host_races_with_a_copy_until_it_may_have_waited() {
        let source = r"
            void run(int* device, cudaStream_t stream, bool waits) {
                int* host;
                cudaMallocHost(&host, 4);
                cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream);
                int early = *host;
                if (waits) cudaStreamSynchronize(stream);
                int perhaps = *host;
            }";
        assert_eq!(observations(source), ["5: HostConflict"]);
    }

    #[test]
    fn an_event_orders_two_streams() {
        let source = r"
            void run() {
                int* p; cudaStream_t a, b; cudaEvent_t done;
                cudaMalloc(&p, 4); cudaStreamCreate(&a); cudaStreamCreate(&b); cudaEventCreate(&done);
                cudaMemsetAsync(p, 0, 4, a);
                cudaEventRecord(done, a); cudaStreamWaitEvent(b, done);
                cudaMemsetAsync(p, 1, 4, b);
                cudaMemsetAsync(p, 2, 4, a);
            }";
        assert_eq!(observations(source), ["7: Race"]);
    }
}
