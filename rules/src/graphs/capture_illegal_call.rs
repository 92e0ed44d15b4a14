use cudalint_cuda::api::Action;
use cudalint_cuda::facts::{self, DuringCapture, Misuse};
use cudalint_domain::Site;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{CallInCapture, Observation};

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "capture-illegal-call",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A call is made that an open capture forbids",
    explanation: "\
Captured work does not run, so nothing may wait for it. Unless the capture's mode is relaxed, the thread may not
allocate, free or wait for another stream. Unless the capturing stream is non-blocking, nothing may use the legacy
stream, as `cudaMemcpy` and a launch with no stream do. Such a call fails, and spoils the capture.

The body of a conditional node, captured or built, may not hold an allocation, a free, a host function, an event's node or a copy of
pageable memory. That is refused when the graph is instantiated.

Allocate before the capture and wait after it, and give every launch, copy and fill the capturing stream.

The rule is silent behind a `cudaStreamIsCapturing` test, and on an allocator that already has its memory. If the
program is built with a per-thread default stream, set `default-stream = \"per-thread\"` in `cudalint.toml`.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        if let Observation::InConditionalBody(task) = observation {
            let what = if task.transfer.is_some() { "copy of pageable memory" } else { wording::task(task) };
            report
                .error(site, format!("the body of a conditional node in this graph holds a {what}, which it may not"))
                .related(task.site.span, "the node is made here")
                .verdict(facts::in_conditional_body(task.kind, task.memory))
                .help("do this outside the conditional node; a copy in it needs pinned memory");
        }
        let Observation::CallInCapture(CallInCapture { begun, call, mode, non_blocking, is_measured }) = observation
        else {
            continue;
        };
        let Some(call) = *call else {
            report
                .error(site, "the legacy default stream cannot be captured")
                .returns(Misuse::CaptureOfLegacyStream.status())
                .help("create a stream, and capture that");
            continue;
        };
        let Some(status) = facts::during_capture(call, *mode, *non_blocking).refusal() else { continue };
        let (fault, help) = describe(call, site);
        let draft = report.error(site, format!("{} {fault}", wording::subject(site)));
        super::inside(draft, site, begun).help(help);
        if *is_measured {
            draft.returns(status);
        }
    }
}

fn describe(call: DuringCapture, site: &Site) -> (&'static str, String) {
    let wait_later = "wait after the capture has ended and its graph is launched";
    let (fault, help) = match (call, site.api.map(|api| api.action)) {
        (DuringCapture::WorkOnLegacyStream, _) => {
            let help = wording::move_to_stream(site, "the capturing stream");
            return ("uses the legacy stream while a blocking stream is capturing", help);
        }
        (DuringCapture::WaitForCapturingStream, _) => ("waits for a stream that is capturing", wait_later),
        (DuringCapture::WaitForCapturedEvent, _) => ("waits for an event that was recorded in a capture", wait_later),
        (DuringCapture::FreeAsyncOfDeviceMemory, _) => {
            ("cannot be captured for memory that no graph allocates", "free it after the last launch")
        }
        (_, Some(Action::Allocate(_))) => ("allocates during a capture", "allocate before the capture begins"),
        (_, Some(Action::Release(_))) => ("frees during a capture", "free it after the last launch"),
        _ => ("is not allowed during a capture", "make this call before the capture begins, or after it has ended"),
    };
    (fault, help.to_owned())
}
