use cudalint_cuda::api::NodeKind;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{Conflict, Mode, Observation, Task};

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "stream-race",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Two streams use the same memory with nothing to order them",
    explanation: "\
Work on different streams may run in either order, or at once. If one writes, allocates or frees what the other uses,
the result depends on timing. A non-blocking stream does not wait for the legacy stream either, and the same holds for
two nodes of a graph with no path between them.

Record an event after the first piece of work and make the second stream wait for it, or use one stream.

The rule also reports one event that a loop records on each of several streams, with a wait only after the loop. It is
silent on disjoint ranges, on streams that the legacy stream orders, and where both uses are atomic.",
};

pub fn check(event: &Event, report: &mut Report) {
    if let Event::WaitsForLastRecord { wait, record } = event {
        report
            .warning(
                wait,
                format!(
                    "{} waits only for the last of the streams that the event is recorded on",
                    wording::subject(wait)
                ),
            )
            .related(record.span, "each pass of the loop replaces the record of the one before")
            .help("wait inside the loop, or give each stream an event of its own");
    }
    for (_, observation) in schedule::observations(event) {
        let Observation::Race { conflict: Conflict { earlier, region: id, modes }, later, in_graph } = observation
        else {
            continue;
        };
        let Some(region) = report.region(*id) else { continue };
        let (place, help) = match in_graph {
            true => ("another branch of the graph", "make the second node depend on the first"),
            false => ("another stream", "record an event after the first, and make this stream wait for it"),
        };
        let (subject, noun) = (wording::subject(&later.site), wording::noun(region));
        let pointer = later.pointers.iter().find(|it| it.0 == *id).map(|it| it.1);
        let memory = pointer.map_or(noun.to_owned(), |it| report.quote(it, &later.site, noun));
        let (verb, doing) = (verbs(later, modes[1]).0, verbs(earlier, modes[0]).1);
        report
            .warning(&later.site, format!("{subject} {verb} {memory} while {place} may still be {doing} it"))
            .related(earlier.site.span, format!("nothing orders it after this {}", wording::task(earlier)))
            .history(region)
            .caused_by(*id, 0)
            .help(help);
    }
}

fn verbs(task: &Task, mode: Mode) -> (&'static str, &'static str) {
    match task.kind {
        NodeKind::Allocate => ("allocates", "allocating"),
        NodeKind::Free => ("frees", "freeing"),
        _ => (if mode == Mode::Read { "reads" } else { "writes" }, super::doing(mode)),
    }
}
