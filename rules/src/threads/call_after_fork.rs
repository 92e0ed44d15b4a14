use cudalint_cuda::facts::{Status, Verdict};
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::threads::ThreadEvent;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "call-after-fork",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "The child of a `fork` uses CUDA after its parent has started it",
    explanation: "\
A process that is forked from one which has started CUDA cannot use it, and cannot start it again. Any call of the runtime starts it,
even `cudaGetDeviceCount` or `cudaGetLastError`, and so does `cuInit`.

Fork before the first CUDA call, and count the devices in a child of its own. Or let the child call `exec`.

The rule is silent on a child that makes no CUDA call, and where the parent's first call is out of sight.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Thread(site, ThreadEvent::AfterFork { fork, started, has_stream }) = *event else { return };
    // Work for one of the parent's streams may be accepted, and spoil that stream.
    let draft = report
        .error(site, format!("{} is in the child of a process that has started CUDA", super::api_call_or_launch(site)))
        .related(started.span, "this starts CUDA")
        .related(fork.span, "the child is forked here")
        .verdict(if has_stream { Verdict::Unknown } else { Verdict::Refused(Status::NotInitialized) })
        .help("fork before the first CUDA call, or call `exec` in the child");
    super::reached_from(draft, site, fork);
}
