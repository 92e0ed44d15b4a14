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

use cudalint_analyzer::cuda::api::NodeKind;
use cudalint_analyzer::cuda::facts::{self, FillStage, Status, Verdict};
use cudalint_analyzer::event::{Event, Site, Transfer};
use cudalint_analyzer::schedule::{Observation, Task};

use crate::report::{Draft, Report};

pub(crate) fn observations<'a>(event: &Event<'a>) -> impl Iterator<Item = (&'a Site, &'a Observation)> + use<'a> {
    let all = if let Event::Schedule { site, observations, .. } = *event { Some((site, observations)) } else { None };
    all.into_iter().flat_map(|(site, all)| all.iter().map(move |observation| (site, observation)))
}

/// Moves the drafts that are at a call to the caller of any wrappers round it.
pub(crate) fn leave_wrappers(event: &Event, drafts: &mut [Draft]) {
    let Event::Schedule { site, hops: hops @ 1.., .. } = event else { return };
    for draft in drafts.iter_mut().filter(|draft| draft.finding.span == site.span) {
        let span = draft.up(*hops).finding.span;
        draft.finding.related.retain(|related| related.span != span);
    }
}

/// The same as [`observations`], for a rule whose findings are taken back where the program has a fallback for the update.
fn updates<'a>(event: &Event<'a>, report: &mut Report) -> impl Iterator<Item = (&'a Site, &'a Observation)> + use<'a> {
    for (_, observation) in observations(event) {
        if let Observation::Fallback(update) = observation {
            report.retract(update);
        }
    }
    observations(event)
}

/// Runs a check on each transfer. What it refuses in a captured fill moves to the call at which the driver refuses it.
pub(crate) fn judge_transfers(event: &Event, report: &mut Report, check: fn(&Transfer, &mut Report)) {
    if let Event::Transfer(transfer) = event {
        let first = report.drafts.len();
        check(transfer, report);
        if transfer.is_captured && transfer.source.is_none() {
            report.drafts[first..].iter_mut().for_each(|draft| judge_at(FillStage::Capture, draft));
        }
    }
    for (site, observation) in observations(event) {
        let Observation::FillJudged(task, stage) = observation else { continue };
        let first = report.drafts.len();
        task.transfer.iter().for_each(|fill| check(fill, report));
        for mut draft in report.drafts.split_off(first).into_iter().filter(|it| it.finding.predicted.is_some()) {
            let fill = std::mem::replace(&mut draft.finding.span, site.span);
            draft.finding.message = format!("in this graph, {}", draft.finding.message);
            (draft.site, draft.finding.function, draft.cause) = (site.clone(), site.stack.function, None);
            judge_at(*stage, draft.related(fill, "the fill is captured here"));
            report.drafts.push(draft);
            report.retract(&task.site);
        }
    }
}

fn judge_at(stage: FillStage, draft: &mut Draft) {
    if draft.finding.predicted.take().is_some() {
        draft.verdict(facts::captured_fill(stage, Verdict::Refused(Status::InvalidValue)));
    }
}

pub(crate) fn noun(task: &Task) -> &'static str {
    match task.kind {
        NodeKind::Kernel => "kernel",
        NodeKind::Copy => "copy",
        NodeKind::Fill => "fill",
        NodeKind::Host => "host function",
        NodeKind::Child => "graph",
        NodeKind::Allocate => "stream-ordered allocation",
        NodeKind::Free => "stream-ordered release",
        NodeKind::RecordEvent => "record of an event",
        NodeKind::WaitEvent => "wait for an event",
        NodeKind::Empty | NodeKind::Tagged | NodeKind::Other => "node of another type",
    }
}

/// A call by its function's name, and a launch by its kernel's.
pub(crate) fn subject(site: &Site) -> String {
    if site.name.is_empty() { "this launch".into() } else { format!("`{}`", site.name) }
}

fn both_versions<'a>(draft: &'a mut Draft, old: &Task, new: &Task) -> &'a mut Draft {
    draft
        .related(old.site.span, format!("the {} as the executable graph has it", noun(old)))
        .related(new.site.span, format!("the new {}", noun(new)))
}

/// Where the capture began, and the calls that lead from there to the site.
fn inside<'a>(draft: &'a mut Draft, site: &Site, begun: &Site) -> &'a mut Draft {
    let calls = site.stack.depth.saturating_sub(begun.stack.depth).min(4) as u8;
    draft.related(begun.span, "the capture begins here").callers(site, calls, "reached through this call")
}
