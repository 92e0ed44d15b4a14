use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Role, Takes};
use cudalint_cuda::facts::{self, Side, Status, Verdict};
use cudalint_domain::{Birth, Site};
use cudalint_events::arguments::ArgumentEvent;
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, Event, Form, Transfer};

use crate::draft::Basis;
use crate::report::Report;
use crate::{Rule, schedule, wording};

pub static RULE: Rule = Rule {
    name: "wrong-pointer-kind",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A call is given a kind of memory that it cannot take",
    explanation: "\
A fill needs memory that the device can reach, and so do the operands of cuBLAS and NCCL. A CUDA array has a handle
and no address. A cuBLAS scalar must be on the side that the handle's pointer mode names. The commonest slip is
`&pointer` for `pointer`, which is the address of a host variable.

Some calls take one kind only: prefetches, advice and `cudaStreamAttachMemAsync` take managed memory, `cudaIpcGetMemHandle` that of
`cudaMalloc`, `cudaHostRegister` pageable memory, and `cudaHostGetDevicePointer` pinned or registered memory. A copy or a fill of virtual
memory needs `cuMemSetAccess` first.

Pass the memory that the parameter takes.

Elsewhere the rule is silent on pinned, registered and managed memory, which both sides reach.",
};

pub fn check(event: &Event, report: &mut Report) {
    let reaches_pageable = report.path.has_pageable_access();
    match event {
        Event::Use(used) => {
            let Some(kind) = super::addressed_region(used.argument, report).and_then(|it| it.kind) else {
                return;
            };
            let is_out_of_reach = kind == MemoryKind::Pageable && !reaches_pageable;
            let needs = match (used.role, used.side) {
                (Role::DeviceIn | Role::DeviceOut, _) if is_out_of_reach || kind == MemoryKind::Array => {
                    "memory that the device can reach"
                }
                (Role::Scalar, Some(Side::Device)) if is_out_of_reach => "a scalar on the device, in this pointer mode",
                (Role::Scalar, Some(Side::Host)) if facts::host_reaches(kind) == Some(false) => {
                    "a scalar on the host, in this pointer mode"
                }
                _ => return,
            };
            refuse(used.site, used.argument, needs, Verdict::Unknown, report);
        }
        Event::Argument(site, ArgumentEvent::Kind { argument, takes, reaches_pageable }) => {
            let region = super::addressed_region(argument, report);
            // Where kernels reach pageable memory, it takes advice as managed memory does.
            let kind = region.and_then(|it| it.kind).filter(|it| {
                !(*reaches_pageable && *it == MemoryKind::Pageable && matches!(takes, Takes::Managed | Takes::Locked))
            });
            if let Some(verdict @ Verdict::Refused(_)) = kind.map(|kind| facts::arguments::taken(*takes, kind)) {
                refuse(site, argument, describe(*takes), verdict, report);
            }
        }
        _ => schedule::judge_transfers(event, report, check_transfer),
    }
}

fn describe(takes: Takes) -> &'static str {
    match takes {
        Takes::Managed => "managed memory",
        Takes::Device => "memory from `cudaMalloc`",
        Takes::Pageable => "pageable memory",
        Takes::Registered => "registered memory",
        Takes::Locked => "pinned or registered memory",
    }
}

fn check_transfer(transfer: &Transfer, report: &mut Report) {
    let reaches_pageable = report.path.has_pageable_access();
    if report.is_empty(transfer) {
        return;
    }
    for end in transfer.ends() {
        if let Some(range) = report.live_target(&end.argument).filter(|it| it.is_reservation() && !it.escaped) {
            let message =
                format!("{} is a range of addresses that no device has been given access to", wording::role(end));
            let draft = report.error(&transfer.site, message).up(end.argument.hops).returns(Status::InvalidValue);
            draft.help("call `cuMemSetAccess` after `cuMemMap`");
            range.allocation().into_iter().for_each(|it| _ = draft.related(it.site.span, "the range is reserved here"));
        }
        let Some(kind) = report.live_target(&end.argument).and_then(|region| region.kind) else { continue };
        let (needs, verdict) = match (end.form, kind) {
            (Form::Linear, MemoryKind::Array) => ("linear memory", Verdict::Unknown),
            (Form::Array, kind) if kind != MemoryKind::Array => ("a CUDA array", Verdict::Unknown),
            (Form::Linear, MemoryKind::Pageable) if transfer.source.is_none() && !reaches_pageable => {
                ("memory that the device can reach", facts::fill(kind))
            }
            _ => continue,
        };
        refuse(&transfer.site, &end.argument, needs, verdict, report);
    }
}

fn refuse(site: &Site, argument: &Argument, needs: &str, verdict: Verdict, report: &mut Report) {
    let Some(region) = report.live_target(argument) else { return };
    let holds_pointers = matches!(region.birth, Birth::Local(..))
        && argument.element.as_ref().is_some_and(|it| it.ty.pointee().is_some());
    let help = match holds_pointers {
        true if wording::is_address_of_pointer(argument, region) => wording::DROP_AMPERSAND.into(),
        true => format!("copy this table of pointers to {needs}, and pass the copy"),
        false => format!("pass {needs}"),
    };
    let operand = report.quote(argument.span, site, "its argument");
    report
        .error(site, format!("`{}` needs {needs}, but {operand} is {}", site.name, wording::noun(region)))
        .up(argument.hops)
        .history(region)
        .based_on(Basis::Pointer(argument.pointer().region))
        .verdict(verdict)
        .help(help);
}
