use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, RegionId};
use cudalint_events::Event;
use cudalint_events::finding::Severity;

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
defaults are enough, and a warning if it takes an input, which it then names. The rule is silent on indices that are
read from memory, and on accesses that depend on what memory holds.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let (id, Some(launch)) = (access.pointer.region, &access.launch) else { return };
    let Some(region) = report.region(id).filter(|it| it.ending().is_none() && it.kind != Some(MemoryKind::Pageable))
    else {
        return;
    };
    let Some(extent) = region.extent.as_ref().filter(|_| id != RegionId::dynamic_shared()) else { return };
    let Some(overrun) = overrun::find(access, launch, extent, report) else { return };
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
        .caused_by_call(id, &launch.site)
        .help("test the index before the access, or allocate for all that the threads reach");
}
