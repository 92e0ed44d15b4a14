//! Reads the events about streams and graphs, for the rules of any family.

use cudalint_cuda::facts::{self, FillStage, Status, Verdict};
use cudalint_domain::Site;
use cudalint_events::schedule::Observation;
use cudalint_events::{Event, Transfer};

use crate::draft::Draft;
use crate::report::Report;

pub(crate) fn observations<'a>(event: &Event<'a>) -> impl Iterator<Item = (&'a Site, &'a Observation)> + use<'a> {
    let all = if let Event::Schedule { site, observations, .. } = *event { Some((site, observations)) } else { None };
    all.into_iter().flat_map(|(site, all)| all.iter().map(move |observation| (site, observation)))
}

/// Moves the drafts that are at a call to the caller of any wrappers round it.
pub(crate) fn leave_wrappers(event: &Event, drafts: &mut [Draft]) {
    let Event::Schedule { site, hops: hops @ 1.., .. } = event else { return };
    for draft in drafts.iter_mut().filter(|draft| draft.finding.span == site.span) {
        draft.up(*hops);
    }
}

/// Runs a check on each transfer. The driver does not judge a captured fill until its graph is instantiated or used for
/// an update, so a finding that predicts a refusal moves to that call.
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

/// Replaces the predicted status of a captured fill by what the driver returns at this stage, if any.
fn judge_at(stage: FillStage, draft: &mut Draft) {
    if draft.finding.predicted.take().is_some() {
        draft.verdict(facts::captured_fill(stage, Verdict::Refused(Status::InvalidValue)));
    }
}
