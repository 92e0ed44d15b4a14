use cudalint_domain::RegionId;
use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_symbolic::Poly;

use super::overrun;
use super::witness::{self, Inputs};
use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "shared-memory-size",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A launch gives a kernel less dynamic shared memory than it uses",
    explanation: "\
An `extern __shared__` array has as many bytes as the launch's third parameter says, and none if that is left out.
The launch is accepted either way, and an access past the end faults or corrupts another block's memory.

Pass the size in bytes, for the type that the kernel stores.

The finding is a warning if it takes an input, which it then names. The rule is silent on accesses that depend on
what memory holds.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Access(access) = event else { return };
    let Some(launch) = access.launch.as_ref().filter(|_| access.pointer.region == RegionId::dynamic_shared()) else {
        return;
    };
    let Some(region) = report.region(RegionId::dynamic_shared()) else { return };
    let Some(extent) = &region.extent else { return };
    let (severity, message, inputs) = if extent.is_zero() {
        if witness::thread(report, launch, &Poly::ONE, Inputs::Any(&[]), &|_| true).is_none() {
            return;
        }
        (Severity::Error, "this launch gives no dynamic shared memory to a kernel that uses it".to_owned(), Vec::new())
    } else {
        let Some(overrun) = overrun::find(access, launch, extent, report).filter(|it| !it.is_before_start) else {
            return;
        };
        let message = format!("this launch gives too little dynamic shared memory: {}", overrun.story);
        (overrun.severity(), message, overrun.inputs)
    };
    report
        .draft(severity, &launch.site, message)
        .related(access.site.span, if access.writes { "written here" } else { "read here" })
        .history(region)
        .with_inputs(&inputs)
        .based_on(Basis::Witness)
        .caused_by_call(RegionId::dynamic_shared(), &launch.site)
        .help(match extent.is_zero() {
            true => "give the size in bytes, as the launch's third parameter",
            false => "raise the launch's shared size to all that the kernel uses, counted in bytes",
        });
}
