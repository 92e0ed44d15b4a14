use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "capture-escaped-work",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Work runs beside a capture, and is missing from its graph",
    explanation: "\
Beside a non-blocking stream that is capturing, work on the legacy stream succeeds. It runs once, at that moment, and
no launch of the graph repeats it. The same goes for a stream that was never forked from the capture. The usual cause
is a stream argument left out.

Queue the work on the capturing stream, or move it before the capture if it is meant to run once.

The rule reports any kernel on the legacy stream. It reports other work only if that uses the captured buffers.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (_, observation) in schedule::observations(event) {
        let Observation::Escaped { task, begun, on_legacy_stream } = observation else { continue };
        let stream = if *on_legacy_stream { "the legacy stream" } else { "a stream outside the capture" };
        let message =
            format!("{} runs at once on {stream}, and is missing from the graph", wording::subject(&task.site));
        super::inside(report.warning(&task.site, message), &task.site, begun)
            .help(wording::move_to_stream(&task.site, "the capturing stream"));
    }
}
