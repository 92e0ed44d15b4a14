//! The questions about pools, about what a call waits for, and about what orders two streams.
//!
//! Each asks after a kernel that is still running, by a query of its stream.

use cudalint_cuda::MemoryKind::{self, *};
use cudalint_cuda::api::{self, Direction, Ordering, Releaser};
use cudalint_cuda::facts::{self, MAX_STAGED_BYTES, Operand, PoolKind, Side, Status, Verdict, Wait};

use super::ACCEPTED;
use super::questions::{CRASH, Questions};

const STREAMS: &str = "auto s = new_stream(cudaStreamNonBlocking), t = new_stream(cudaStreamNonBlocking);";

/// Calls whose row says whether they wait, each after what it needs.
const CALLS: [(&str, &str); 6] = [
    ("char* p = Registered();", "cudaHostUnregister(p)"),
    ("", "cudaDeviceSetLimit(cudaLimitStackSize, larger_stack())"),
    ("", "cudaStreamDestroy(t)"),
    ("auto e = new_event();", "cudaEventDestroy(e)"),
    ("auto x = instantiate(CAPTURED(LAUNCH(nothing, 1, 1, 0, s)));", "cudaGraphExecDestroy(x)"),
    ("", "cudaMemGetInfo(&pitch, &pitch)"),
];

/// Whether the engine takes the calls to put `t` after the work of `s`, the work of the graph `x`, and the calls.
const ORDERINGS: [(bool, &str, &str); 8] = [
    (true, "LAUNCH(nothing, 1, 1, 0, s)", "cudaGraphLaunch(x, s); cudaGraphLaunch(x, t)"),
    (false, "LAUNCH(nothing, 1, 1, 0, s)", "cudaGraphLaunch(x, s); cudaGraphLaunch(y, t)"),
    (true, "LAUNCH(nothing, 1, 1, 0, s)", "cudaGraphLaunch(x, s); cudaGraphUpload(x, t)"),
    (true, "LAUNCH(nothing, 1, 1, 0, s)", "cudaGraphUpload(x, s); cudaGraphLaunch(x, t)"),
    (
        true,
        "cudaEventRecordWithFlags(e, s, cudaEventRecordExternal)",
        "cudaGraphLaunch(x, s); cudaStreamWaitEvent(t, e)",
    ),
    (true, "cudaStreamWaitEvent(s, e, cudaEventWaitExternal)", "cudaEventRecord(e, s); cudaGraphLaunch(x, t)"),
    (true, "cudaSuccess", "cudaEventRecord(e, s); cuCtxWaitEvent(context(), e)"),
    (true, "cudaSuccess", "cuCtxRecordEvent(context(), e); cudaStreamWaitEvent(t, e)"),
];

impl Questions {
    fn has_finished(&mut self, text: String, finished: bool, setup: &str, calls: &str) {
        let model = if finished { ACCEPTED } else { Status::NotReady.runtime_name() };
        self.push(text, model, &format!("{STREAMS} {setup} keep_busy(s); {calls};"), "cudaStreamQuery(s)");
    }

    pub(super) fn of_pools(&mut self) {
        for (allocation, location) in [(1, 1), (1, 2), (1, 3), (2, 0), (2, 1)] {
            let Some(pool) = PoolKind::of_values(allocation, Some(location)) else { continue };
            let name = format!("a {pool:?} pool of location type {location}");
            let setup = format!("char* p = from_pool({allocation}, {location});");
            if let Some(reaches) = facts::host_reaches(pool.placement()) {
                let (model, store) =
                    (if reaches { ACCEPTED } else { CRASH }, format!("{setup} *(volatile char*)p = 1;"));
                self.push(format!("the host's store to {name}"), model, &store, "cudaSuccess");
            }
            let waits = facts::release_waits(Releaser::Device, Pool);
            self.has_finished(format!("the wait of a release to {name}"), waits, &setup, "CHECK(cudaFree(p))");
        }
    }

    pub(super) fn of_waits(&mut self, kinds: &[MemoryKind]) {
        for &kind in kinds {
            for (releaser, call) in [
                (Releaser::Device, "cudaFree(p)"),
                (Releaser::Device, "cuMemFree((CUdeviceptr)p)"),
                (Releaser::Async, "cudaFreeAsync(p, t)"),
                (Releaser::Host, "cudaFreeHost(p)"),
            ] {
                if facts::release(releaser, kind) == Verdict::Accepted {
                    let (text, waits) =
                        (format!("the wait of {call} of {kind:?}"), facts::release_waits(releaser, kind));
                    self.has_finished(text, waits, &format!("char* p = {kind:?}();"), &format!("CHECK({call})"));
                }
            }
            kinds.iter().for_each(|&to| self.of_copys_wait(kind, to));
        }
        for (setup, call) in CALLS {
            let row = api::lookup(call.split('(').next().unwrap_or_default().into());
            let waits = row.is_some_and(|row| row.ordering == Ordering::Host);
            self.has_finished(format!("the wait of {call}"), waits, setup, &format!("CHECK({call})"));
        }
    }

    /// The model claims only that a copy does not wait. Any other may or may not.
    fn of_copys_wait(&mut self, from: MemoryKind, to: MemoryKind) {
        let operand = |kind| Operand { kind: Some(kind), side: Some(Side::Either) };
        let is_accepted = facts::copy(Direction::Default, from, to) == Verdict::Accepted;
        if is_accepted && facts::transfer_wait(Some(operand(from)), operand(to), true, true) == Wait::Nothing {
            let setup = format!("static_assert(N <= {MAX_STAGED_BYTES}); char *from = {from:?}(), *to = {to:?}();");
            let copy = "CHECK(cudaMemcpyAsync(to, from, N, cudaMemcpyDefault, s))";
            self.has_finished(format!("the wait of an asynchronous copy from {from:?} to {to:?}"), false, &setup, copy);
        }
    }

    pub(super) fn of_orderings(&mut self) {
        for (orders, work, calls) in ORDERINGS {
            let setup = format!(
                "auto e = new_event(); graph = CAPTURED({work}); auto x = instantiate(graph), y = instantiate(graph);"
            );
            let then = format!("{calls}; nothing<<<1, 1, 0, t>>>(); CHECK(cudaStreamSynchronize(t))");
            self.has_finished(format!("the order made by {calls}, with a graph of {work}"), orders, &setup, &then);
        }
    }
}
