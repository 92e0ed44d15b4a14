use cudalint_cuda::api::Action;
use cudalint_cuda::facts::{Status, Verdict, threads};
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::threads::ThreadEvent;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "call-in-callback",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A host function of a stream or a graph calls CUDA",
    explanation: "\
A function that is queued by `cudaLaunchHostFunc`, `cudaStreamAddCallback` or a host node runs on a thread of the driver's, which may not
call CUDA. The call is refused, so a buffer that it was to free leaks, and work that it was to queue never runs. The call is often hidden
in a destructor. Work that the documentation forbids, and that the driver may yet accept, is a warning.

Let the function tell another thread, which makes the call. To free after a stream's work, use `cudaFreeAsync`.

The rule is silent on a thread that the function starts, and on the few questions that the driver answers there, such as
`cudaEventQuery`.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Thread(site, ThreadEvent::InCallback(queued)) = event else { return };
    let verdict = site.api.map_or(Verdict::Refused(Status::NotPermitted), threads::in_callback);
    let queues_work = site.api.is_some_and(|api| api.asynchronous || api.action == Action::Compute);
    if verdict.refusal().is_some() || queues_work {
        let severity = if verdict.refusal().is_some() { Severity::Error } else { Severity::Warning };
        let draft = report
            .draft(
                severity,
                site,
                format!("{} is in a host function, which may not call CUDA", super::api_call_or_launch(site)),
            )
            .related(queued.span, "the function is queued here")
            .verdict(verdict)
            .help("make the call on a thread of the program's own");
        super::reached_from(draft, site, queued);
    }
}
