use cudalint_cuda::facts::Misuse;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "capture-unjoined",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A capture ends before a forked stream is joined",
    explanation: "\
A stream that waits for an event of a capture becomes part of it. All its work must lead back to the stream that began
the capture, or `cudaStreamEndCapture` fails and gives no graph.

After the forked stream's last work, record an event on it, and make the first stream wait for that event.

The rule is silent where cudalint cannot tell which stream or event a call names.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::Unjoined { task, begun } = observation else { continue };
        report
            .error(site, "the capture ends while a forked stream has work that is not joined to it")
            .related(begun.span, "the capture begins here")
            .related(task.site.span, format!("nothing waits for this {}", wording::task(task)))
            .returns(Misuse::EndOfUnjoinedCapture.status())
            .help("record an event after that work, and make the capturing stream wait for it");
    }
}
