use cudalint_cuda::api::Action;
use cudalint_cuda::facts::arguments::{self, TEXTURE_ALIGNMENT, TEXTURE_PITCH_ALIGNMENT};
use cudalint_cuda::facts::{self, Status, Verdict};
use cudalint_domain::{Region, Site};
use cudalint_events::arguments::ArgumentEvent;
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, End, Event, Form, Transfer};
use cudalint_symbolic::{Answer, Atom, Condition, Poly, Source};

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "pitch-mismatch",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A pitch is too short, is not aligned, or is not the allocation's",
    explanation: "\
The driver refuses a 2D transfer whose width exceeds a pitch. It accepts a pitch other than the one that
`cudaMallocPitch` returned, and then puts each row where a kernel that uses the real pitch will not look; that is a
warning. The same holds for the pitch of another buffer, whose rows have another width.

The driver also refuses a 3D copy of more rows than its layers are said to have, a texture whose pitch is no multiple of 32 bytes, and one
that starts at no multiple of 512. A texture's pitch that comes unrounded from the program's input is a warning.

Give each side its own pitch, in bytes: the returned one for pitched memory, and the length of a row for the rest.

The rule is silent on transfers of one row.",
};

pub fn check(event: &Event, report: &mut Report) {
    match *event {
        Event::Transfer(transfer) => {
            for end in transfer.ends().filter(|end| end.form == Form::Linear) {
                if let Some(pitch) = &end.pitch {
                    check_end(transfer, end, pitch, report);
                }
                check_layers(transfer, end, report);
            }
        }
        Event::Argument(site, ArgumentEvent::Texture { start, pitch }) => check_texture(site, start, pitch, report),
        _ => {}
    }
}

fn check_layers(transfer: &Transfer, end: &End, report: &mut Report) {
    let facts = report.facts();
    let (Some(rows), Some(_)) = (end.rows.as_ref().map(|it| facts.simplify(it)), &transfer.source) else { return };
    let depth = facts.range(&transfer.depth);
    let verdict = arguments::copy_above_layer(transfer.typed, depth.high > 1, rows.is_zero());
    let is_now = transfer.site.api.is_some_and(|api| api.action == Action::Copy);
    if verdict.refusal().is_some()
        && depth.high > 0
        && super::exceeds(facts, &transfer.height, &rows, &[&transfer.height]).is_some()
    {
        let is_certain = is_now && (depth.low > 1 || depth.high == 1);
        report
            .error(
                &transfer.site,
                format!("this copy has more rows than a layer of {} is said to have", wording::role(end)),
            )
            .up(transfer.amount.hops)
            .verdict(if is_certain { verdict } else { Verdict::Unknown })
            .help("give the rows of each layer, in `ysize` or in the height of that side");
    }
}

fn check_texture(site: &Site, start: &Argument, pitch: Option<&Poly>, report: &mut Report) {
    let (facts, region) = (report.facts(), report.live_target(start));
    let is_aligned = region.is_some_and(Region::is_seen_cuda_allocation);
    let offset = facts.constant(&start.pointer().offset).filter(|it| is_aligned && it % TEXTURE_ALIGNMENT != 0);
    let pitch = pitch.map(|it| facts.simplify(it));
    let is_input = |atom: &Atom| atom.is_symbol(Source::Input) && !facts.is_restricted(&atom.clone().into());
    let (draft, help) = match (offset, &pitch) {
        (Some(offset), _) => (
            report.error(
                site,
                format!(
                    "this texture starts {offset} bytes into its memory, which is no multiple of {TEXTURE_ALIGNMENT}"
                ),
            ),
            "start it at a multiple of the device's `textureAlignment`",
        ),
        (_, Some(pitch))
            if may_be_unaligned(pitch)
                && pitch.atoms().all(is_input)
                && !super::has_tested_remainder(pitch, report) =>
        {
            let severity = if pitch.as_constant().is_some() { Severity::Error } else { Severity::Warning };
            let bytes = pitch.as_constant().map(|it| format!(" of {it} bytes")).unwrap_or_default();
            (
                report.draft(
                    severity,
                    site,
                    format!("this texture's pitch{bytes} is not rounded to a multiple of {TEXTURE_PITCH_ALIGNMENT}"),
                ),
                "allocate with `cudaMallocPitch`, and pass the pitch that it returns",
            )
        }
        (_, Some(pitch)) => return check_own_pitch(site, start, pitch, "the texture", report),
        _ => return,
    };
    draft.returns(Status::InvalidValue).callers(site, 1, "through this call").help(help);
}

fn may_be_unaligned(pitch: &Poly) -> bool {
    pitch.constant_part() % TEXTURE_PITCH_ALIGNMENT != 0
        || pitch.monomials().any(|it| it.0 % TEXTURE_PITCH_ALIGNMENT != 0)
}

fn check_own_pitch(site: &Site, memory: &Argument, pitch: &Poly, role: &str, report: &mut Report) {
    let Some(region) = report.live_target(memory) else { return };
    let is_other = |own: &Poly| report.facts().decide(&Condition::equal(own, pitch)) != Answer::Yes;
    let Some(shape) = region.shape().filter(|shape| shape.pitch.as_ref().is_some_and(is_other)) else {
        return;
    };
    // Rows of one width get one pitch.
    let is_unlike = |other: &Poly| {
        [[other, &shape.width], [&shape.width, other]]
            .iter()
            .any(|[a, b]| super::exceeds(report.facts(), a, b, &[a]).is_some())
    };
    let lender = report.path.pitched_by(pitch).filter(|it| it.shape().is_some_and(|it| is_unlike(&it.width)));
    // Rows that are aligned already get no padding.
    let is_unpadded = *pitch == shape.width && pitch.as_constant().is_some_and(|it| it % TEXTURE_ALIGNMENT == 0);
    if !is_unpadded && (*pitch == shape.width || pitch.sources().is_free() || lender.is_some()) {
        let draft =
            report.warning(site, format!("the pitch given for {role} is not the one that it was allocated with"));
        draft.history(region).help("pass the pitch that the allocation returned");
        if let Some(other) = lender.and_then(|it| it.allocation()) {
            draft.related(other.site.span, "it is the pitch of this allocation, whose rows have another width");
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
            .help("the pitch is the distance between two rows in bytes, and is at least the width");
        return;
    }
    if !is_flat {
        check_own_pitch(site, &end.argument, pitch, side, report);
    }
}
