use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Action;
use cudalint_cuda::facts::{self, Side};
use cudalint_events::Event;
use cudalint_events::finding::Severity;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "device-heap-in-host-call",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "Memory from a kernel's `malloc` or `new` is given to a host call",
    explanation: "\
Memory that a kernel allocates comes from a heap of its own, which host calls do not know. The driver refuses to
copy it or to free it.

Let a kernel copy the data into memory from `cudaMalloc`, and let a kernel free it.",
};

pub fn check(event: &Event, report: &mut Report) {
    let kind = MemoryKind::DeviceHeap;
    let is_on_heap = |argument| report.live_target(argument).filter(|region| region.kind == Some(kind));
    let found = match event {
        Event::Transfer(transfer) if transfer.source.is_some() => {
            let is_node = transfer.site.api.is_some_and(|api| api.action != Action::Copy);
            let verdict = if is_node {
                facts::copy_node_operand(Side::Either, kind)
            } else {
                facts::copy_operand(Side::Either, kind)
            };
            let help = "let a kernel copy the data into memory from `cudaMalloc`";
            transfer
                .ends()
                .find_map(|end| Some((&transfer.site, &end.argument, is_on_heap(&end.argument)?, verdict, help)))
        }
        Event::Release { site, releaser, target } if site.api.is_some() && !site.stack.is_device_code => {
            is_on_heap(target)
                .map(|region| (*site, *target, region, facts::release(*releaser, kind), "free it in a kernel"))
        }
        _ => None,
    };
    let Some((site, argument, region, verdict, help)) = found.filter(|found| found.3.refusal().is_some()) else {
        return;
    };
    let operand = report.quote(argument.span, site, "memory");
    report
        .error(site, format!("`{}` cannot take {operand}, which a kernel allocated", site.name))
        .up(argument.hops)
        .history(region)
        .verdict(verdict)
        .help(help);
}
