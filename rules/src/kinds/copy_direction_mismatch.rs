use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::{self, Side};
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Form};

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "copy-direction-mismatch",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A copy's direction does not match its memory",
    explanation: "\
The driver refuses a copy that has ordinary host memory on a side which its direction calls device. It accepts
device memory on a side called host, but the documentation leaves that undefined, so it is a warning.

Swap the operands or the direction, or pass `cudaMemcpyDefault`.

The rule is silent on `cudaMemcpyDefault`, and on pinned, registered and managed memory, which either side takes.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Transfer(transfer) = event else { return };
    if report.is_empty(transfer) {
        return;
    }
    let linear = transfer.ends().filter(|end| end.form == Form::Linear);
    let ends: Vec<_> = linear
        .filter_map(|end| {
            let region = super::addressed_region(&end.argument, report)?;
            Some((end, end.side?, region, region.kind.or(region.is_on_host.then_some(MemoryKind::Pageable))?))
        })
        .collect();
    let reaches_pageable = report.path.has_pageable_access();
    let refused = ends
        .iter()
        .find(|(_, side, _, kind)| *side == Side::Device && *kind == MemoryKind::Pageable && !reaches_pageable);
    let undefined = ends.iter().find(|(_, side, _, kind)| facts::copy_operand_is_undefined(*side, *kind));
    let Some(&(end, side, region, kind)) = refused.or(undefined) else { return };
    let operand = report.quote(end.argument.span, &transfer.site, "it");
    let called = if side == Side::Device { "device" } else { "host" };
    let message = format!(
        "`{}` is told that {} is {called} memory, but {operand} is {}",
        transfer.site.name,
        wording::role(end),
        if region.kind.is_some() { wording::memory(kind) } else { "host memory" }
    );
    // Host memory that has been registered is accepted on either side.
    let is_refused = refused.is_some() && region.kind.is_some();
    let draft = report.draft(if is_refused { Severity::Error } else { Severity::Warning }, &transfer.site, message);
    let help = match transfer.typed {
        _ if wording::is_address_of_pointer(&end.argument, region) => wording::DROP_AMPERSAND,
        true => "use the function, or the memory type, that matches the operands",
        false => "swap the operands or the direction, or pass `cudaMemcpyDefault`",
    };
    draft
        .up(end.argument.hops)
        .history(region)
        .based_on(Basis::Pointer(end.argument.pointer().region))
        .verdict(region.kind.map_or(facts::Verdict::Unknown, |kind| facts::copy_operand(side, kind)))
        .help(help);
}
