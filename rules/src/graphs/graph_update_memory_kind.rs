use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::{self, Side};
use cudalint_domain::Site;
use cudalint_events::finding::Severity;
use cudalint_events::schedule::{Observation, Task};
use cudalint_events::{Event, Transfer};

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "graph-update-memory-kind",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "An update moves a copy node to memory that it cannot use, or changes its direction",
    explanation: "\
The driver refuses to move either operand of an executable graph's copy between pool memory, from `cudaMallocAsync`,
and any other kind. The update returns an error that names no cause, and the graph keeps its old operands. It also
refuses another `cudaMemcpyKind` than the one that the copy was instantiated with.

One update is accepted, and makes the next launch fault: that of a copy between device buffers, or to or from managed memory, which
gives it a pageable operand.

Allocate the old and the new buffer in the same way, or instantiate the graph again. A copy whose operands move
between host and device needs `cudaMemcpyDefault` from the start.

The rule is silent on fills and kernel arguments, which may move, and where the program tests the update and
instantiates again.",
};

pub fn check(event: &Event, report: &mut Report) {
    for (site, observation) in super::updates(event, report) {
        if let Observation::UpdatedCopyRuns { old, new } = observation {
            check_run(site, old, new, report);
        }
        let Observation::NodeUpdated { how, old, new } = observation else { continue };
        let Some((before, after)) = old.transfer.as_ref().zip(new.transfer.as_ref()) else { continue };
        if before.source.is_none() || after.source.is_none() {
            continue;
        }
        if let Some((was, is)) = directions(before, after)
            && let Some(status) = facts::update_copy_direction(*how, was, is).refusal()
        {
            super::both_versions(report.error(site, "this update changes the copy's direction"), old, new)
                .returns(status)
                .help(match before.typed || after.typed {
                    true => "keep the direction, or instantiate the graph again",
                    false => "give both copies `cudaMemcpyDefault`, or instantiate the graph again",
                });
            continue;
        }
        let ends = before.ends().zip(after.ends()).zip(old.memory.into_iter().zip(new.memory));
        for ((was, is), kinds) in ends {
            let (Some(from), Some(to)) = kinds else { continue };
            let Some(status) = facts::update_copy_kind(*how, from, to).refusal() else { continue };
            let role = wording::role(is).trim_start_matches("the ");
            let way = if to == MemoryKind::Pool { "into" } else { "out of" };
            let regions = [was, is].map(|end| report.region(end.argument.pointer().region));
            let draft = report.error(site, format!("this update moves the copy's {role} {way} a memory pool"));
            for ((region, kind), age) in regions.into_iter().zip([from, to]).zip(["old", "new"]) {
                if let Some(allocation) = region.and_then(|region| region.allocation()) {
                    draft.related(allocation.site.span, format!("the {age} {role} is {}", wording::memory(kind)));
                }
            }
            super::both_versions(draft, old, new)
                .returns(status)
                .help("allocate both buffers the same way, or instantiate the graph again");
            break;
        }
    }
}

fn check_run(launch: &Site, old: &Task, new: &Task, report: &mut Report) {
    let ([Some(a), Some(b)], [Some(c), Some(d)]) = (old.memory, new.memory) else { return };
    if let Some(status) = facts::run_updated_copy([a, b], [c, d]).refusal() {
        let role = if c == MemoryKind::Pageable { "source" } else { "destination" };
        let message =
            format!("this launch faults: a copy that was instantiated on the device has been given a pageable {role}");
        super::both_versions(report.error(launch, message), old, new)
            .returns(status)
            .help("use pinned memory, or instantiate the graph again");
    }
}

/// The sides that each copy names. What a driver copy makes of a side that is left open is not measured.
fn directions(before: &Transfer, after: &Transfer) -> Option<((Side, Side), (Side, Side))> {
    let sides = |copy: &Transfer| copy.source.as_ref()?.side.zip(copy.destination.side);
    let is_open = before.ends().chain(after.ends()).any(|end| end.side == Some(Side::Either));
    sides(before).zip(sides(after)).filter(|_| !(is_open && (before.typed || after.typed)))
}
