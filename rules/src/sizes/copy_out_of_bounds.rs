use cudalint_cuda::facts::{self, Verdict};
use cudalint_domain::{Region, Site};
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, End, Event, Form, Transfer};
use cudalint_symbolic::{Condition, Facts, Poly};

use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "copy-out-of-bounds",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A copy or a fill goes past the end of a buffer",
    explanation: "\
The driver checks every copy and fill, to the byte, against the allocations that it knows, and refuses one that does
not fit. It does not know ordinary host memory, so an overrun there returns success and reads or corrupts whatever
lies next to the buffer.

Make the size agree with the allocation. The usual causes are a missing `sizeof`, an offset that the size does not
allow for, and two buffers of different lengths.

The rule covers 1D, 2D and 3D transfers, arrays, symbols and graph nodes, and the ranges that Thrust and CUB use on
the device. The last row of a pitched transfer needs only its width. It is silent unless the overrun holds for every
value that the sizes can have on the path. A buffer that grows on demand is also judged at its first use, for a warning.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Range { site, argument, size, writes, .. } => check_range(site, argument, size, *writes, report),
        _ => schedule::judge_transfers(event, report, check_transfer),
    }
}

fn check_range(site: &Site, argument: &Argument, size: &Poly, writes: bool, report: &mut Report) {
    let Some(region) = report.live_target(argument) else { return };
    let (pointer, Some(extent)) = (argument.pointer(), &region.extent) else { return };
    let Some([reached, extent]) = super::exceeds(report.facts(), &(&pointer.offset + size), extent, &[size]) else {
        return;
    };
    let (verb, buffer) = (wording::verb(writes), report.quote(argument.span, site, "a range"));
    let figures = wording::shortfall(&reached, &extent);
    report
        .error(site, format!("`{}` {verb} past the end of {buffer}{figures}", site.name))
        .up(argument.hops)
        .history(region)
        .caused_by(pointer.region, reached.id())
        .help("make the count agree with the allocation; the count is in elements");
}

fn check_transfer(transfer: &Transfer, report: &mut Report) {
    let overruns = transfer.ends().filter_map(|end| {
        let region = report.live_target(&end.argument)?;
        let proved = overrun(report.facts(), transfer, end, region).map(|sizes| (Severity::Error, sizes));
        let at_first = || {
            Some((Severity::Warning, overrun(&first_use(report.facts(), transfer, region)?, transfer, end, region)?))
        };
        Some((end, region, proved.or_else(at_first)?))
    });
    let verdict = |region: &Region| region.kind.map_or(Verdict::Unknown, facts::overrun);
    let Some((end, region, (severity, [reached, extent]))) = overruns
        .max_by_key(|(_, region, (severity, _))| (*severity == Severity::Error, verdict(region).refusal().is_some()))
    else {
        return;
    };
    let verb = wording::verb(end.is_destination);
    let buffer = report.quote(end.argument.span, &transfer.site, wording::role(end));
    let figures = match reached.as_constant() {
        Some(1..) => wording::shortfall(&reached, &extent),
        Some(_) => String::new(),
        None => wording::bytes(&(&reached - &extent)).map(|excess| format!(", by {excess}")).unwrap_or_default(),
    };
    let edge =
        if reached.as_constant().is_some_and(|reached| reached < 0) { "before the start" } else { "past the end" };
    let when = if severity == Severity::Error { "" } else { ", when the buffer has just been allocated" };
    report
        .draft(severity, &transfer.site, format!("`{}` {verb} {edge} of {buffer}{figures}{when}", transfer.site.name))
        .up(end.argument.hops.min(transfer.amount.hops))
        .history(region)
        .verdict(verdict(region))
        .caused_by(end.argument.pointer().region, reached.id())
        .help(match transfer.unit == Poly::ONE {
            _ if wording::is_address_of_pointer(&end.argument, region) => wording::DROP_AMPERSAND,
            true => "make the size agree with the allocation; both are in bytes",
            false => "make the count agree with the allocation; this call counts elements, not bytes",
        });
}

/// The path's facts at the first use of a buffer that grows on demand, when its former size is 0:
///
/// ```text
/// if (capacity < n) { cudaFree(p); cudaMalloc(&p, n); capacity = n; }
/// ```
fn first_use(facts: &Facts, transfer: &Transfer, region: &Region) -> Option<Facts> {
    let sizes = [&transfer.width, &transfer.height, &transfer.depth];
    let former = super::former_sizes(region.extent.as_ref()?, &sizes);
    (!former.is_empty()).then_some(())?;
    let mut facts = facts.with_sizes(&sizes);
    former.into_iter().all(|size| facts.assume(&Condition::Zero(size.into()))).then_some(facts)
}

/// How far the transfer reaches and how far the buffer does, if the transfer leaves it. One that starts before the
/// buffer gives its negative start instead.
fn overrun(facts: &Facts, transfer: &Transfer, end: &End, region: &Region) -> Option<[Poly; 2]> {
    let sizes = [&transfer.width, &transfer.height, &transfer.depth];
    if sizes.iter().any(|size| facts.constant(size) == Some(0)) {
        return None;
    }
    let exceeds = |reached: Poly, extent: &Poly| super::exceeds(facts, &reached, extent, &sizes);
    if end.form != Form::Array {
        let (start, stop) = end.range(transfer)?;
        let extent = region.extent.as_ref()?;
        let is_before = facts.constant(&start).is_some_and(|start| start < 0);
        return if is_before { Some([start, extent.clone()]) } else { exceeds(stop, extent) };
    }
    let shape = region.shape().filter(|shape| shape.pitch.is_none())?;
    let [x, y, z] = &end.start;
    if transfer.height == Poly::ONE && transfer.ends().all(|end| end.pitch.is_none()) {
        return exceeds(
            &(x + &transfer.width) + &(y * &shape.width),
            &(&(&shape.width * &shape.height) * &shape.depth),
        );
    }
    let layer = &shape.width * &shape.height;
    exceeds(x + &transfer.width, &shape.width)
        .or_else(|| exceeds(&(y + &transfer.height) * &shape.width, &layer))
        .or_else(|| exceeds(&(z + &transfer.depth) * &layer, &(&layer * &shape.depth)))
}
