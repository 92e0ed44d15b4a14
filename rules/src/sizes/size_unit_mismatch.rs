use cudalint_cuda::api::StatusType;
use cudalint_domain::{Element, Int, Site, Unit};
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, End, Event, Form, Transfer};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use crate::report::Report;
use crate::{Rule, wording};

pub static RULE: Rule = Rule {
    name: "size-unit-mismatch",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A size counts elements where bytes are due, or the other way round",
    explanation: "\
Most CUDA sizes are in bytes, a few count elements, and pointer arithmetic always counts elements. A missing
`sizeof` moves only part of the data, and a second one goes far past it. Offsets count bytes too, as do
`srcXInBytes` and that of `cudaMemcpyToSymbol`: one that falls inside an element is an index.

Multiply by `sizeof` exactly once, where the call takes bytes.

A missing `sizeof` is reported only where the number equals the buffer's count of elements, so a deliberate partial
copy is silent. So are types of one byte.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Allocate { site, size, .. } => scaled_twice(site, size, report),
        Event::Transfer(transfer) => {
            scaled_twice(&transfer.site, &transfer.amount, report);
            transfer.ends().for_each(|end| index_for_offset(transfer, end, report));
            match transfer.amount.int() {
                Some(amount) if transfer.unit == Poly::ONE => {
                    elements_for_bytes(transfer, amount, report);
                    partly_scaled(transfer, amount, report);
                }
                Some(amount) if is_scaled_by(amount, &transfer.unit) && transfer.unit.as_constant().is_some() => {
                    bytes_for_elements(&transfer.site, &transfer.amount, report)
                }
                _ => {}
            }
        }
        Event::Count { site, count, operands } if site.api.is_some_and(|api| api.status != Some(StatusType::Nccl)) => {
            let is_whole_size = |operand: &&Argument| {
                let extent = report.live_target(operand).and_then(|region| region.extent.as_ref());
                let element = operand.element.as_ref().filter(|it| it.size != Poly::ONE);
                count
                    .int()
                    .zip(element)
                    .is_some_and(|(count, it)| is_scaled_by(count, &it.size) && extent == Some(&count.poly))
            };
            if operands.iter().any(is_whole_size) {
                bytes_for_elements(site, count, report);
            }
        }
        Event::Advance { site, pointer, by } => advanced_by_bytes(site, pointer, by, report),
        _ => {}
    }
}

/// Reports a transfer of whole elements whose offset falls inside one, and so is likely to be an index:
///
/// ```text
/// cudaMemcpyToSymbol(table, &x, sizeof(float), 3);
/// ```
fn index_for_offset(transfer: &Transfer, end: &End, report: &mut Report) {
    let (facts, Some(region)) = (report.facts(), report.live_target(&end.argument)) else { return };
    let element = match end.form {
        Form::Array => region.shape().map(|it| it.element.clone()),
        _ => super::element(&end.argument, region).and_then(|it| number_size(it.ty.innermost())),
    };
    let (Some(size), Some(offset)) = (element.and_then(|it| it.as_constant()), facts.constant(&end.start[0])) else {
        return;
    };
    if size > 1 && offset % size != 0 && facts.simplify(&transfer.width).exact_div(&size.into()).is_some() {
        let message = format!("the offset into {} is {offset}, and its elements have {size} bytes", wording::role(end));
        report
            .warning(&transfer.site, message)
            .history(region)
            .help("this offset counts bytes: multiply the index by `sizeof`");
    }
}

/// The size of the numbers that an element is made of.
fn number_size(ty: &Type) -> Option<Poly> {
    match *ty.unqualified() {
        Type::Int(int) => Some(i128::from(int.bits / 8).into()),
        Type::Float(bits) => Some(i128::from(bits / 8).into()),
        _ => None,
    }
}

fn is_scaled_by(size: &Int, element: &Poly) -> bool {
    matches!(size.unit(), Unit::Bytes(scale) if scale.size == *element)
}

fn scaled_twice(site: &Site, size: &Argument, report: &mut Report) {
    if let Some(Unit::Twice(product)) = size.int().map(Int::unit) {
        report
            .warning(site, format!("the size given to `{}` is multiplied by `sizeof` twice", site.name))
            .up(size.hops)
            .related(*product, "this is already in bytes")
            .help("multiply by `sizeof` once");
    }
}

fn bytes_for_elements(site: &Site, count: &Argument, report: &mut Report) {
    let size = report.quote(count.span, site, "this size");
    report
        .warning(site, format!("`{}` counts elements, but {size} is in bytes", site.name))
        .up(count.hops)
        .help("pass the number of elements");
}

fn elements_for_bytes(transfer: &Transfer, amount: &Int, report: &mut Report) {
    if !matches!(amount.unit(), Unit::Plain) || amount.poly.as_constant().is_some_and(|size| size <= 1) {
        return;
    }
    // It is the size in bytes of one of the buffers.
    if transfer.ends().any(|end| {
        report
            .live_target(&end.argument)
            .is_some_and(|it| it.extent.as_ref() == Some(&amount.poly) && it.allocation().is_none())
    }) {
        return;
    }
    for end in transfer.ends() {
        let Some((region, Element { ty, size })) =
            report.live_target(&end.argument).and_then(|it| Some((it, super::element(&end.argument, it)?)))
        else {
            continue;
        };
        let row = region.shape().map(|shape| &shape.width).or(region.extent.as_ref());
        // A literal that is the size of one element is a number of bytes.
        if size.as_constant().is_some_and(|size| size > 1)
            && amount.poly != size
            && row == Some(&(&amount.poly * &size))
        {
            let count = report.quote(transfer.amount.span, &transfer.site, "the size");
            report
                .warning(
                    &transfer.site,
                    format!("{count} counts elements of `{ty}`, but `{}` takes bytes", transfer.site.name),
                )
                .up(transfer.amount.hops)
                .history(region)
                .help(format!("multiply it by {}", crate::wording::size_of(&ty)));
            return;
        }
        // A size that runs up to the whole buffer counts bytes, though on its way it may equal the count of elements.
        let beyond = row.and_then(Poly::as_constant).zip(amount.poly.as_constant()).zip(size.as_constant());
        if transfer.amount.hops == 0
            && beyond.is_some_and(|((row, amount), size)| size > 1 && amount * size > row && amount <= row)
        {
            report.retract(&transfer.site);
        }
    }
}

/// Reports the size `sizeof(T) * a + b`, for a buffer of `a + b` elements.
fn partly_scaled(transfer: &Transfer, amount: &Int, report: &mut Report) {
    let Unit::Partly(scale, plain) = amount.unit() else { return };
    let whole = &amount.poly + &(plain * &scale.size.plus(-1));
    let starts = transfer.ends().filter(|end| end.argument.pointer().offset.is_zero() && !plain.is_zero());
    let mut regions = starts.filter_map(|end| report.live_target(&end.argument));
    if let Some(region) = regions.find(|region| region.extent.as_ref() == Some(&whole)) {
        report
            .warning(&transfer.site, format!("only a part of the size given to `{}` is in bytes", transfer.site.name))
            .up(transfer.amount.hops)
            .related(scale.span, "this multiplies one term of the sum")
            .history(region)
            .help("put the sum in parentheses");
    }
}

fn advanced_by_bytes(site: &Site, pointer: &Argument, by: &Int, report: &mut Report) {
    let (Some(element), Unit::Bytes(scale)) = (&pointer.element, by.unit()) else { return };
    let is_pitch = scale.ty == Type::Void;
    let Some(region) = report.live_target(pointer).filter(|region| region.seen_by_cuda) else { return };
    if element.size.as_constant().is_some_and(|size| size > 1) && (is_pitch || scale.ty == element.ty) {
        report
            .warning(site, format!("an offset in bytes is added to a `{}*`, which scales it again", element.ty))
            .related(scale.span, if is_pitch { "the pitch is in bytes" } else { "this makes it bytes" })
            .history(region)
            .help("add a number of elements, or cast the pointer to `char*` first");
    }
}
