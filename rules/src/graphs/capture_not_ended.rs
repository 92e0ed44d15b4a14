use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, schedule};

pub static RULE: Rule = Rule {
    name: "capture-not-ended",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A path leaves a stream capturing and carries on",
    explanation: "\
After an early return or an exception, the stream is still capturing. Work that is queued on it never runs, and the
next wait or allocation fails, far from the cause.

End the capture on every path, as a guard object's destructor can, or make the test before the capture begins.

The rule is silent on a function that only begins a capture for its caller to end, and on a path that exits or only
cleans up.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::NotEnded { begun, left } = observation else { continue };
        let draft = report.warning(begun, "a path carries on without ending this capture");
        if let Some(left) = left {
            draft.related(*left, "it leaves the function here");
        }
        draft
            .related(site.span, "the stream is still capturing here")
            .based_on(Basis::Failure)
            .help("end the capture on every path");
    }
}
