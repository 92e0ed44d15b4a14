//! What the calls of CUDA and of its libraries do with unwritten bytes.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, Role, StatusType};
use cudalint_domain::{Bytes, RegionId, Site, Unwritten, Value};
use cudalint_events::Argument;
use cudalint_events::contents::Reader;
use cudalint_symbolic::Poly;

use super::{is_first_time, take_as_written, tell};
use crate::model::cuda::{ApiCall, Passed};
use crate::track::Cx;

/// Before a call acts: what it may write in a way that is not followed is taken as written. `made` are all the regions
/// that may have unwritten bytes.
pub(super) fn before(cx: &mut Cx, call: &ApiCall, made: &[RegionId]) {
    let is_followed = match call.api.action {
        _ if cx.is_in_kernel() => false,
        Action::BeginCapture => return take_as_written(cx, made.iter().copied()),
        Action::Allocate(_) | Action::Release(_) | Action::QueryPointer => true,
        Action::Launch => call.get(Role::Kernel).is_some_and(|it| matches!(it.value, Value::Function(_))),
        Action::Copy | Action::Fill => flat_size(call).is_some() && cx.state.graphs.captures.is_empty(),
        _ => false,
    };
    for Passed { parameter, argument, .. } in call.arguments.iter().filter(|_| !is_followed) {
        match parameter.role {
            Role::DeviceIn if call.api.status == Some(StatusType::Cublas) => {}
            // These may point at one member of an object, and say nothing of the others.
            Role::Out | Role::Writes | Role::Scalar => take_as_written(cx, argument.value.region()),
            _ => take_as_written(cx, cx.reachable(argument.value.region())),
        }
    }
}

/// Returns the region that the call has given unwritten bytes.
pub(super) fn after(cx: &mut Cx, call: &ApiCall) -> Option<RegionId> {
    match call.api.action {
        _ if cx.is_in_kernel() => None,
        Action::Allocate(_) => {
            let out = call.get(Role::Out)?.pointer();
            let made = cx.state.region(out.region)?.cell(&out.offset)?.value.region()?;
            cx.state.unwritten_in(made).map(|_| made)
        }
        Action::Copy => carry(cx, call),
        _ => None,
    }
}

/// The bytes of a copy or a fill that has one row.
pub(super) fn flat_size(call: &ApiCall) -> Option<Poly> {
    call.get(Role::Dst).filter(|_| call.get(Role::Height).is_none())?;
    let amount = call.get(Role::Bytes).or(call.get(Role::Count))?;
    Some(amount.value.poly()?.times(call.api.unit.into()))
}

/// A copy to the host takes unwritten bytes with it. Each load of the host's is then judged.
fn carry(cx: &mut Cx, call: &ApiCall) -> Option<RegionId> {
    let (to, from, size) = (call.get(Role::Dst)?.pointer(), call.get(Role::Src)?.pointer(), flat_size(call)?);
    let source = cx.state.unwritten_in(from.region).filter(|it| it.copy.is_none() && to.region != from.region)?;
    if !is_first_time(cx) || source.is_covered(&(from.offset.clone(), &from.offset + &size)) {
        return None;
    }
    cx.state.region(to.region).filter(|it| matches!(it.kind, Some(MemoryKind::Pageable | MemoryKind::Pinned)))?;
    let shift = &to.offset - &from.offset;
    let except = source.except.iter().map(|(start, stop)| (start + &shift, stop + &shift)).collect();
    let copy = Some((call.site.clone(), (to.offset.clone(), &to.offset + &size)));
    let carried = Unwritten { allocation: source.allocation.clone(), copy, except };
    cx.state.region_mut(to.region).unwritten = Some(Rc::new(carried));
    Some(to.region)
}

/// A routine that takes or gives a scalar computes with its operands, as a transform and a reduction do. Returns
/// whether any is unwritten.
pub(super) fn judge_routine(cx: &mut Cx, call: &ApiCall) -> bool {
    let is_reduction = call.api.status == Some(StatusType::Nccl) && call.api.name.contains("Reduce");
    let computes = call.get(Role::Scalar).is_some() || call.api.status == Some(StatusType::Cufft) || is_reduction;
    let is_zero = |it: &Argument| it.value.constant() == Some(0);
    if call.api.action != Action::Compute
        || cx.is_in_kernel()
        || !computes
        || call.get(Role::Count).is_some_and(is_zero)
    {
        return false;
    }
    let (mut factor, mut is_found) = (None, false);
    for (at, Passed { parameter, argument, .. }) in call.arguments.iter().enumerate() {
        let follows_factor = at > 0 && call.arguments[at - 1].parameter.role == Role::Scalar;
        match parameter.role {
            Role::Scalar => factor = is_zero_scalar(cx, argument),
            Role::DeviceIn if factor != Some(true) && !parameter.nullable => {
                // A vector with a stride of 1.
                let is_dense = call.arguments.get(at + 1).is_some_and(|it| it.argument.value.constant() == Some(1));
                let count = call.get(Role::Count).and_then(|it| it.value.poly()).filter(|_| is_dense);
                let size = count.zip(argument.element.as_ref()).map(|(count, element)| count * &element.size);
                is_found |= judge_operand(cx, &call.site, argument, size.as_ref());
            }
            // The `C` of `beta * C`.
            Role::DeviceOut if follows_factor && factor == Some(false) => {
                is_found |= judge_operand(cx, &call.site, argument, None)
            }
            _ => {}
        }
    }
    is_found
}

fn is_zero_scalar(cx: &Cx, scalar: &Argument) -> Option<bool> {
    let address = scalar.pointer();
    let cell = cx.state.region(address.region)?.cell(&address.offset)?;
    match &cell.value {
        Value::Float(factor) => Some(*factor == 0.0),
        other => other.constant().map(|factor| factor == 0),
    }
}

/// A library computes with an operand. `size` is the bytes of it that are sure to be used. Returns whether it is
/// unwritten.
pub(super) fn judge_operand(cx: &mut Cx, site: &Site, operand: &Argument, size: Option<&Poly>) -> bool {
    let address = operand.pointer();
    let Some(unwritten) = cx.state.unwritten_in(address.region).filter(|_| is_first_time(cx)) else { return false };
    let element = size.zip(operand.element.as_ref()).map(|(size, element)| (size, &element.size));
    let ends = element.into_iter().flat_map(|(size, each)| [Poly::ZERO, size - each].map(|at| (at, each)));
    let mut ends = ends.map(|(at, each)| -> Bytes { (&address.offset + &at, &(&address.offset + &at) + each) });
    let is_unwritten = unwritten.is_whole() || ends.any(|it| unwritten.holds(&it, &cx.state.facts));
    if is_unwritten {
        tell(cx, site, Reader::Library(operand.span), address.region);
    }
    is_unwritten
}
