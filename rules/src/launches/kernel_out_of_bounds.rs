use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Region, RegionId};
use cudalint_events::finding::Severity;
use cudalint_events::{Access, Event, Launch};

use super::last_access::LastAccess;
use super::overrun;
use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "kernel-out-of-bounds",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A thread of this launch goes outside a buffer",
    explanation: "\
A grid that is rounded up has more threads than there are elements, and a thread at the edge has no neighbour. An
access just outside a buffer seldom fails: it reads or overwrites whatever was allocated next to it.

Test the index against the count before the access, or allocate for all that the threads reach.

A finding names a thread that passes every test on the way to the access. It is an error if the program's constants or
defaults are enough, and a warning if it takes an input, which it then names. A test such as `i <= n` in
a grid that is rounded up for `n` threads is a warning even where the buffer's extent is not known. The rule is silent on
indices that are read from memory, and on accesses that depend on what memory holds.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let (id, Some(launch)) = (access.pointer.region, &access.launch) else { return };
    let Some(region) = report.region(id).filter(|it| it.ending().is_none() && it.kind != Some(MemoryKind::Pageable))
    else {
        return;
    };
    if id == RegionId::dynamic_shared() {
        return;
    }
    let Some(overrun) = region.extent.as_ref().and_then(|extent| overrun::find(access, launch, extent, report)) else {
        return check_spare_thread(access, launch, region, report);
    };
    let buffer = match &region.birth {
        Birth::Local(name, _) | Birth::Global(name, _) => format!("`{name}`"),
        _ => "its buffer".to_owned(),
    };
    let side = if overrun.is_before_start { "before the start" } else { "past the end" };

    let what = report.quote(access.site.span, &access.site, "this access");
    report
        .draft(overrun.severity(), &access.site, format!("{what} is {side} of {buffer}: {}", overrun.story))
        .launched(launch)
        .based_on(Basis::Witness)
        .history(region)
        .with_inputs(&overrun.inputs)
        .caused_by_call(if overrun.needs_spare_threads { RegionId::NULL } else { id }, &launch.site)
        .help("keep the index within the buffer's own length, or allocate for all that the threads reach");
}

/// Where the buffer's extent decides nothing, the launch still says how many elements it is for.
fn check_spare_thread(access: &Access, launch: &Launch, region: &Region, report: &mut Report) {
    let extent = region.extent.as_ref();
    // An index that is counted from 1 shows a test that is meant to be so.
    let starts_at_zero = access.pointer.offset.constant_part() >= 0;
    if starts_at_zero && LastAccess::of(access, launch, extent, report).is_some_and(|it| it.is_by_spare_thread(extent))
    {
        let what = report.quote(access.site.span, &access.site, "this access");
        report
            .warning(
                &access.site,
                format!("{what} is past the count that the grid is for: the test lets a spare thread through"),
            )
            .launched(launch)
            .based_on(Basis::Witness)
            .caused_by_call(RegionId::NULL, &launch.site)
            .help("test with `<`; if the kernel needs that thread, round the grid up from one more");
    }
}
