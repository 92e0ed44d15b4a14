use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule};

pub static RULE: Rule = Rule {
    name: "graph-stale-argument",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A variable changes between launches, and the graph keeps its old value",
    explanation: "\
A node's arguments are copied once, when it is captured or added. A step number that grows, or two buffers that are
swapped, change nothing in later launches.

Keep the value in device memory and pass its address, update the node before each launch, or make one graph for each
value.

The rule is silent where the variable has its captured value at each launch, and where it no longer has that value
when the graph is instantiated.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::StaleArgument { task, argument, variable } = observation else { continue };
        let named = variable.map_or("an argument".into(), |name| format!("`{name}`"));
        let what = report.quote(*argument, &task.site, &named);
        report
            .warning(site, format!("{what} changes between launches, but the graph keeps its first value"))
            .related(task.site.span, "its value is copied here, once")
            .caused_by_text(task.site.span)
            .help("pass the value through device memory, or update the node before each launch");
    }
}
