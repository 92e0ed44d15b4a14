use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule};

pub static RULE: Rule = Rule {
    name: "graph-update-not-applied",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A graph is changed, and its old executable is launched",
    explanation: "\
An executable graph is a snapshot. A later change to its graph returns success and does not reach it, so the launch
runs with the old nodes.

Use the `cudaGraphExec...SetParams` form of the call, call `cudaGraphExecUpdate`, or instantiate the graph again.

The rule is silent where the changed graph is instantiated, cloned or used for an update before the launch.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::NotApplied { change, instantiated } = observation else { continue };
        report
            .warning(site, format!("this launch does not see what `{}` changed", change.name))
            .related(instantiated.span, "the executable graph is a snapshot from here")
            .related(change.span, "this changes only the graph")
            .caused_by_text(change.span)
            .help("update the executable graph too, or instantiate the graph again");
    }
}
