//! Rules about graphs and stream capture.

pub mod capture_escaped_work;
pub mod capture_illegal_call;
pub mod capture_not_ended;
pub mod capture_unjoined;
pub mod graph_allocation_not_freed;
pub mod graph_dangling_pointer;
pub mod graph_stale_argument;
pub mod graph_update_invalid_node;
pub mod graph_update_memory_kind;
pub mod graph_update_multidimensional;
pub mod graph_update_not_applied;
pub mod graph_update_topology;

use cudalint_domain::Site;
use cudalint_events::Event;
use cudalint_events::schedule::{Observation, Task};

use crate::draft::Draft;
use crate::report::Report;
use crate::schedule::observations;
use crate::wording;

/// The same as [`observations`], for a rule whose findings are taken back where the program has a fallback for the update.
fn updates<'a>(event: &Event<'a>, report: &mut Report) -> impl Iterator<Item = (&'a Site, &'a Observation)> + use<'a> {
    for (_, observation) in observations(event) {
        if let Observation::Fallback(update) = observation {
            report.retract(update);
        }
    }
    observations(event)
}

fn both_versions<'a>(draft: &'a mut Draft, old: &Task, new: &Task) -> &'a mut Draft {
    draft
        .related(old.site.span, format!("the {} as the executable graph has it", wording::task(old)))
        .related(new.site.span, format!("the new {}", wording::task(new)))
}

/// Points at where the capture began, and at the calls that lead from there to the site.
fn inside<'a>(draft: &'a mut Draft, site: &Site, begun: &Site) -> &'a mut Draft {
    let calls = site.stack.depth.saturating_sub(begun.stack.depth).min(4) as u8;
    draft.related(begun.span, "the capture begins here").after(begun).callers(site, calls, "reached through this call")
}
