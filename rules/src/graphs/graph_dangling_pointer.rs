use cudalint_domain::Cause;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::Observation;

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "graph-dangling-pointer",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A graph is launched after memory that it uses has gone",
    explanation: "\
A node keeps addresses, not contents, and uses them at every launch. If a buffer has been freed or has gone out of
scope by then, the launch succeeds and works on whatever lies there now. A captured copy from a local variable is the
usual case: outside a capture, the same call reads its source before it returns.

Keep each buffer alive until the last launch has finished, or update the node first.

The rule is silent on a kernel's arguments and the array that points to them, which are copied.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in schedule::observations(event) {
        let Observation::Dangling(task, id) = observation else { continue };
        let Some((region, ending)) = report.region(*id).and_then(|it| Some((it, it.ending()?))) else { continue };
        let fate = if ending.cause == Cause::OutOfScope { "gone out of scope" } else { "been released" };
        report
            .error(site, format!("this graph's {} uses {} that has {fate}", wording::task(task), wording::noun(region)))
            .related(task.site.span, "the graph keeps the address from here")
            .history(region)
            .caused_by(*id, 0)
            .help("keep the memory alive until the last launch has finished");
    }
}
