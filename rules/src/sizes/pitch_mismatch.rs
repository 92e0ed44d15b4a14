use cudalint_cuda::api::Action;
use cudalint_cuda::facts;
use cudalint_events::finding::Severity;
use cudalint_events::{End, Event, Form, Transfer};
use cudalint_symbolic::Poly;

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "pitch-mismatch",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A row is wider than its pitch, or the pitch is not the allocation's",
    explanation: "\
The driver refuses a 2D transfer whose width exceeds a pitch. It accepts a pitch other than the one that
`cudaMallocPitch` returned, and then puts each row where a kernel that uses the real pitch will not look; that is a
warning.

Give each side its own pitch, in bytes: the returned one for pitched memory, and the length of a row for the rest.

The rule is silent on transfers of one row.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Transfer(transfer) = event else { return };
    for end in transfer.ends().filter(|end| end.form == Form::Linear) {
        if let Some(pitch) = &end.pitch {
            check_end(transfer, end, pitch, report);
        }
    }
}

fn check_end(transfer: &Transfer, end: &End, pitch: &Poly, report: &mut Report) {
    let (site, side) = (&transfer.site, wording::role(end));
    let is_flat = [&transfer.height, &transfer.depth].iter().all(|size| report.facts().constant(size) == Some(1));
    let verdict =
        if transfer.source.is_some() { facts::copy_above_pitch(!is_flat) } else { facts::fill_above_pitch(!is_flat) };
    // One row that is described by a struct may leave its pitch at zero.
    let is_node = site.api.is_some_and(|api| matches!(api.action, Action::AddNode(_)));
    let is_judged = verdict.refusal().is_some() && !(is_flat && (pitch.is_zero() || (end.rows.is_some() && !is_node)));
    if is_judged
        && let Some([width, pitch]) = super::exceeds(report.facts(), &transfer.width, pitch, &[&transfer.width])
    {
        let figures =
            wording::bytes(&width).zip(pitch.as_constant()).map(|(width, pitch)| format!(": {width} against {pitch}"));
        report
            .error(
                site,
                format!("a row of `{}` is wider than the pitch of {side}{}", site.name, figures.unwrap_or_default()),
            )
            .up(transfer.amount.hops)
            .verdict(verdict)
            .help("give the pitch in bytes, as the width is");
        return;
    }
    let Some(region) = report.live_target(&end.argument).filter(|_| !is_flat) else { return };
    let Some(shape) = region.shape().filter(|shape| shape.pitch.as_ref().is_some_and(|own| own != pitch)) else {
        return;
    };
    if *pitch == shape.width || pitch.sources().is_free() {
        report
            .warning(site, format!("the pitch given for {side} is not the one that it was allocated with"))
            .history(region)
            .help("pass the pitch that the allocation returned");
    }
}
