use cudalint_cuda::facts;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_symbolic::{Atom, AtomKind, Source};

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "access-out-of-bounds",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Host code goes past the end of a buffer that CUDA allocates or copies",
    explanation: "\
A load or a store past the end of a buffer gets no status. It corrupts what lies next to the buffer, and the part
that does not fit never reaches the device.

Allocate in bytes, and keep loops within the count.

The rule looks only at buffers that CUDA allocates, or that are given to a copy. It is silent on indices that are
read from memory.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let Some(region) =
        report.region(access.pointer.region).filter(|it| it.ending().is_none() && access.launch.is_none())
    else {
        return;
    };
    let Some(extent) = region.extent.as_ref().filter(|_| region.kind.and_then(facts::host_reaches) == Some(true))
    else {
        return;
    };
    // An index that a loop has changed, or that is clamped, is not known well enough.
    let offset = report.facts().simplify(&access.pointer.offset);
    let is_own_choice =
        |atom: &Atom| matches!(atom.kind(), AtomKind::Choice(..)) && extent.find(&|other| other == atom).is_none();
    if offset.sources().has(Source::Widened) || offset.find(&is_own_choice).is_some() {
        return;
    }
    let Some([reached, extent]) =
        super::exceeds(report.facts(), &(&access.pointer.offset + &access.size), extent, &[&access.size])
    else {
        return;
    };
    let verb = wording::verb(access.writes);
    let figures = wording::shortfall(&reached, &extent);
    let place = wording::which_is(
        report.own_text(access.site.span, &access.site),
        &format!("past the end of {}", wording::noun(region)),
    );
    report
        .error(&access.site, format!("this {verb} {place}{figures}"))
        .history(region)
        .if_cuda_sees(access.pointer.region, region)
        .caused_by(access.pointer.region, 0)
        .help("make the index agree with the allocation, whose size is in bytes");
}
