use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_events::hazard::{Hazard, Party, Touch};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "shared-memory-race",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "Two threads use one place in shared memory with no barrier between",
    explanation: "\
Threads of a block run in any order. If one writes a place in shared memory and another reads or writes it, a barrier
must lie between the two. That holds in both directions: a loop that fills a tile needs a barrier before the tile is
read, and another before the next pass fills it again.

Add `__syncthreads()` between the accesses. Within one warp, `__syncwarp()` is enough. The temporary storage of
CUB's block collectives needs a barrier between two uses too.

Each finding names two threads and one byte. The rule is silent on atomic operations among themselves, on threads that
all store to one place by one statement, and across assembly or unseen code that may hold a barrier. In a kernel that
uses `volatile` it takes the lanes of a warp to move in step, and lets a warp's sum by halves read into the next warp.",
};

/// An access by a library's collective is known by its contract, and not by thread and byte.
fn is_collective(party: &Party) -> bool {
    !party.site.name.is_empty()
}

fn action(party: &Party, which_call: &str) -> String {
    match party.touch {
        _ if is_collective(party) => format!("{which_call}`{}` uses", party.site.name),
        Touch::Read => format!("{} reads", party.thread),
        Touch::Write => format!("{} writes", party.thread),
        Touch::Atomic => format!("{} updates", party.thread),
    }
}

pub fn check(event: &Event, report: &mut Report) {
    let Event::Hazard(Hazard::Race { first, second, variable, offset }, launch) = event else { return };
    let (does, did) = (action(second, ""), action(first, "an earlier "));
    let name = variable.map_or("a buffer".to_owned(), |name| format!("`{name}`"));
    let is_exact = !is_collective(first) && !is_collective(second);
    let place = match offset {
        _ if !is_exact => name,
        Some(offset) => format!("byte {offset} of {name}"),
        None => format!("an element of {name}"),
    };
    let help = match is_exact && first.thread.warp() == second.thread.warp() {
        true => "add `__syncthreads()` between the two, or `__syncwarp()` if only lanes of one warp share a place",
        false => "add `__syncthreads()` between the two",
    };
    // The barrier belongs in the function that leads to both accesses.
    let below = second.site.stack.depth - second.site.stack.depth_in_common(&first.site.stack);
    let hops = u8::try_from(below).unwrap_or(u8::MAX).max(second.site.stack.function.starts_with("operator").into());
    let draft = report
        .warning(&second.site, format!("{does} {place}, which {did} with no barrier between"))
        .up(hops)
        .related(first.site.span, format!("{did} it here"))
        .callers_in_kernel(&second.site, launch)
        .callers_in_kernel(&first.site, launch)
        .related(launch.site.span, "in this launch")
        .help(help);
    draft.caused_by_text(draft.finding.span);
}
