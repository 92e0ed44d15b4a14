use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Role;
use cudalint_cuda::facts::{Misuse, Side};
use cudalint_domain::{Birth, Region, Site};
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, Event, Form};

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "symbol-misuse",
    severity: Severity::Error,
    enabled_by_default: true,
    summary: "A device variable is used as an address on the host, or something else as a symbol",
    explanation: "\
On the host, the name of a `__device__` or `__constant__` variable is a stand-in, not the variable's address. Only
the calls that take a symbol know it, and they take the variable itself: not a string, a pointer to it or a part of
it.

Pass the variable to `cudaMemcpyToSymbol` and its kin, or get its address with `cudaGetSymbolAddress`.

The rule is silent on `__managed__` variables.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Transfer(transfer) => {
            for end in transfer.ends().filter(|end| end.form == Form::Linear) {
                // On a side that may be the host's, the stand-in is copied with no complaint.
                let is_refused = transfer.source.is_none() || end.side == Some(Side::Device);
                as_address(&transfer.site, &end.argument, is_refused, report);
            }
        }
        Event::Use(used) if matches!(used.role, Role::DstSymbol | Role::SrcSymbol) => {
            as_symbol(used.site, used.argument, report)
        }
        Event::Use(used) if matches!(used.role, Role::Variadic | Role::DeviceIn | Role::DeviceOut) => {
            as_address(used.site, used.argument, false, report)
        }
        _ => {}
    }
}

fn as_address(site: &Site, argument: &Argument, is_refused: bool, report: &mut Report) {
    let Some(region @ Region { birth: Birth::Global(name, _), .. }) =
        report.live_target(argument).filter(|it| super::is_device_variable(it))
    else {
        return;
    };
    let draft = report.error(site, format!("on the host, `{name}` does not give the address of the device variable"));
    draft.up(argument.hops).history(region).help(
        "get its address with `cudaGetSymbolAddress`, or copy with `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`",
    );
    if is_refused {
        draft.returns(Misuse::SymbolAsAddress.status());
    }
}

fn as_symbol(site: &Site, argument: &Argument, report: &mut Report) {
    let Some(region) = report.live_target(argument).filter(|region| region.kind.is_some()) else { return };
    let is_variable = matches!(region.birth, Birth::Global(..))
        && matches!(region.kind, Some(MemoryKind::Symbol | MemoryKind::Managed));
    let is_inside = argument.pointer().offset.as_constant().is_some_and(|offset| offset != 0);
    if !is_variable || is_inside {
        let operand = report.quote(argument.span, site, "its argument");
        report
            .error(site, format!("`{}` needs a device variable itself, and {operand} is not one", site.name))
            .up(argument.hops)
            .history(region)
            .returns(Misuse::NotASymbol.status())
            .help(match region.allocation() {
                Some(_) => "for allocated memory, use the call that takes an address, such as `cudaMemcpy`",
                None => "pass a `__device__` or `__constant__` variable by its name, with no quotes, `&` or cast",
            });
    }
}
