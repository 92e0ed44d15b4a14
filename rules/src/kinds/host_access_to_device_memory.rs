use cudalint_cuda::api::Role;
use cudalint_cuda::facts;
use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "host-access-to-device-memory",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Host code reads or writes device memory",
    explanation: "\
A device pointer is not an address on the host. Code that dereferences it there, also through `memset`, a standard
algorithm or a Thrust algorithm with no policy, dies of a segmentation fault. `cudaMalloc(&d->member, n)` does the
same, since it stores through `d`.

Copy the data with `cudaMemcpy`, or allocate managed memory.

The rule is silent on taking an address or a `sizeof` through a device pointer.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (site, id, writes, hops) = match event {
        Event::Access(access) if access.launch.is_none() => (&access.site, access.pointer.region, access.writes, 0),
        Event::Use(used) if matches!(used.role, Role::Reads | Role::Writes | Role::Params) => {
            (used.site, used.argument.pointer().region, used.role == Role::Writes, used.argument.hops)
        }
        _ => return,
    };
    let Some(region) = report.region(id).filter(|it| it.ending().is_none() && !super::is_device_variable(it)) else {
        return;
    };
    let Some(kind) = region.kind.filter(|kind| facts::host_reaches(*kind) == Some(false)) else { return };
    let who = if site.name.is_empty() { "host code".into() } else { format!("on the host, `{}`", site.name) };
    report
        .error(site, format!("{who} {} {}", if writes { "writes" } else { "reads" }, wording::memory(kind)))
        .up(hops)
        .history(region)
        .callers(site, 1, "called here")
        .caused_by(id, 0)
        .based_on(Basis::Pointer(id))
        .help("copy the data with `cudaMemcpy`, or allocate it with `cudaMallocManaged`");
}
