use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Role;
use cudalint_cuda::facts;
use cudalint_domain::{Region, Site};
use cudalint_events::finding::Severity;
use cudalint_events::{Access, Event, Use};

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

A pointer that the project gives both host and device memory is reported where one path dereferences it on the host and in
a kernel. The rule is silent on taking an address or a `sizeof` through a device pointer.",
};

pub fn check(event: &Event, report: &mut Report) {
    let (site, span, id, writes, hops) = match event {
        Event::Access(Access { site, pointer, writes, launch: None, .. }) => {
            (site, site.span, pointer.region, *writes, 0)
        }
        Event::Use(Use { site, argument, role: role @ (Role::Reads | Role::Writes | Role::Params), .. }) => {
            (*site, argument.span, argument.pointer().region, *role == Role::Writes, argument.hops)
        }
        Event::BothSides { host, launch, region } => return check_both_sides(host, launch, region, report),
        _ => return,
    };
    let Some(region) = report.region(id).filter(|it| it.ending().is_none() && !super::is_device_variable(it)) else {
        return;
    };
    let Some(kind) = region.kind.filter(|kind| facts::host_reaches(*kind) == Some(false)) else { return };

    let memory = wording::which_is(report.own_text(span, site), wording::memory(kind));
    report
        .error(site, format!("{} {} {memory}", who(site), wording::verb(writes)))
        .up(hops)
        .history(region)
        .callers(site, 1, "called here")
        .caused_by(id, 0)
        .based_on(Basis::Pointer(id))
        .help(help(region));
}

fn help(region: &Region) -> &'static str {
    match region.kind {
        Some(MemoryKind::DeviceHeap) => "have a kernel copy the data to memory that the host has allocated",
        _ => "copy the data with `cudaMemcpy`, or allocate it with `cudaMallocManaged`",
    }
}

fn who(site: &Site) -> String {
    if site.name.is_empty() { "host code".into() } else { format!("on the host, `{}`", site.name) }
}

fn check_both_sides(host: &Site, launch: &Site, region: &Region, report: &mut Report) {
    let memory = wording::which_is(report.own_text(host.span, host), "device memory that a kernel is given too");
    report
        .error(host, format!("{} uses {memory}", who(host)))
        .related(launch.span, "the kernel dereferences the same pointer")
        .history(region)
        .help(help(region));
}
