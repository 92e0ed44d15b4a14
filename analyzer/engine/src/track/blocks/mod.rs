//! How the threads of one block work together.
//!
//! A kernel runs once, as any one of its threads, and leaves a trace: its barriers, its accesses to shared memory and
//! its loops, each with the decisions that lead to it. The trace is then replayed in numbers, for a sample of the
//! threads of one block. So every hazard comes with threads that meet it.

mod contents;
mod lanes;
mod open;
mod passes;
mod races;
mod record;
mod replay;
mod scenario;
mod search;
mod trace;
mod uniform;
mod updates;
mod world;

use cudalint_events::{Event, EventKind};

use self::trace::{Action, Trace};
use self::uniform::Uniform;
use super::{Call, Control, Cx, Flow, MemoryAccess, Tracker, Unseen};

/// Holds a trace while a kernel runs.
#[derive(Default)]
pub(crate) struct Blocks {
    trace: Option<Trace>,
    /// For each open loop, the steps of its test.
    tests: Vec<std::ops::Range<usize>>,
    /// Whether the test of a loop is running.
    is_in_test: bool,
}

impl Tracker for Blocks {
    type Path = ();

    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        if self.trace(cx).is_some() {
            self.record_access(cx, access.address, access.size, access.writes, access.span);
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match flow {
            _ if self.trace.is_none() => {}
            Flow::Loaded { address, value } => {
                self.trace.iter_mut().for_each(|it| it.uniform.note_load(cx.state, address, value));
                self.record_value(cx, address.region, value);
            }
            Flow::Member { object, member } => {
                self.trace.iter_mut().for_each(|it| it.uniform.note_member(object, *member))
            }
            Flow::Stored { address, value, .. } => self.record_value(cx, address.region, value),
            _ => {}
        }
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        let action = match *call {
            _ if self.trace(cx).is_none() => return,
            Call::Barrier(site) => Action::Barrier(site.clone()),
            Call::Warp { site, mask } => Action::Warp(mask.map(|mask| Box::new((site.clone(), mask.clone())))),
            Call::Assert(claim) => Action::Claim(claim.clone()),
            Call::Unseen(Unseen::Code | Unseen::Cuda { .. }) => Action::Unseen,
            _ => return,
        };
        self.record(cx, action);
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match *control {
            Control::KernelBegins { reached, is_kernel } => {
                self.trace =
                    cx.context.launch.as_ref().filter(|_| cx.is_wanted(EventKind::Hazard)).map(|launch| Trace {
                        fields: if is_kernel { cx.state.numbers_copied(reached) } else { Vec::new() },
                        uniform: Uniform::new(launch, cx.state, reached, is_kernel),
                        is_of_function: !is_kernel,
                        ..Trace::default()
                    });
            }
            _ if self.trace.is_none() => {}
            Control::Statement { stmt, states } => self.record_statement(cx, stmt, states),
            Control::Enter(function) => self.record_call(cx, function),
            Control::PassTest | Control::PassBody => self.mark_pass(cx, matches!(control, Control::PassTest)),
            Control::PassEnded(pass) => self.record_pass(cx, pass),
            Control::KernelEnded { launch, .. } => {
                let Some(trace) = self.trace.take().filter(|trace| trace.is_of_interest) else { return };
                for hazard in search::hazards(&trace, launch, &cx.state.facts) {
                    cx.emit(&Event::Hazard(&hazard, launch));
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use cudalint_events::Event;

    use crate::testing::{events, variant};

    fn hazards(source: &str) -> Vec<String> {
        events(source, |event| match event {
            Event::Hazard(hazard, _) => vec![(hazard.site().clone(), variant(hazard))],
            _ => Vec::new(),
        })
    }

    #[test]
    fn only_a_barrier_orders_the_accesses_of_two_threads() {
        let source = r"
            __global__ void flip(int* out) {
                __shared__ int s[64];
                s[threadIdx.x] = 1;
                __syncthreads();
                out[0] = s[63 - threadIdx.x];
                s[threadIdx.x] = 2;
            }
            void run(int* out) { flip<<<1, 64>>>(out); }";
        assert_eq!(hazards(source), ["6: Race"]);
    }

    #[test]
    fn a_loop_is_replayed_from_one_pass_into_the_next() {
        let source = r"
            __global__ void flip(int* out, int n) {
                __shared__ int s[64];
                for (int i = 0; i < n; i++) {
                    s[threadIdx.x] = i;
                    __syncthreads();
                    out[i] = s[63 - threadIdx.x];
                }
            }
            void run(int* out) { flip<<<1, 64>>>(out, 1000); }";
        assert_eq!(hazards(source), ["4: Race"]);
    }

    #[test]
    fn a_barrier_that_some_threads_pass_by_is_told() {
        let source = r"
            __global__ void half(int* out) {
                if (threadIdx.x < 32) __syncthreads();
                out[threadIdx.x] = 0;
            }
            void run(int* out) { half<<<1, 64>>>(out); }";
        assert_eq!(hazards(source), ["2: Skipped"]);
    }
}
