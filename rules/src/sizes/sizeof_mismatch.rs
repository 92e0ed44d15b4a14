use cudalint_domain::{Element, Region, Scale, Site, Unit};
use cudalint_events::finding::Severity;
use cudalint_events::{Argument, End, Event};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use crate::Rule;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "sizeof-mismatch",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A size takes `sizeof` of the pointer, or of a narrower type than the buffer's",
    explanation: "\
`sizeof` of a pointer is 8 whatever it points to, and `sizeof` of a narrower type covers only part of the elements.
The call succeeds, and the rest of the data is left behind.

Take `sizeof` of the element, as in `count * sizeof *buffer`.

The rule is silent on types of the same width, on sizes that are too large, on buffers of bytes, and on constant
factors that make up the element, such as `4 * sizeof(float)` for a `float4`.",
};

pub fn check(event: &Event, report: &mut Report) {
    match event {
        Event::Allocate { site, size, element: Some(element) } => {
            let Some((bytes, scale)) = scale_of(size) else { return };
            // A constant count may be a multiple by chance, and a struct may be allocated as its fields.
            let is_plain = element.ty.class().is_none() && !is_multiple(bytes, element);
            if is_narrower(scale, element) && (is_plain || is_of_pointer(scale, bytes)) {
                warn(site, size, scale, element, None, report);
            }
        }
        Event::Transfer(transfer) if transfer.unit == Poly::ONE => {
            let Some((bytes, scale)) = scale_of(&transfer.amount) else { return };
            let ends: Vec<_> = transfer.ends().map(|end| (end, report.live_target(&end.argument))).collect();
            let element_of = |(end, region): &(&End, Option<&Region>)| {
                end.argument.element.clone().or_else(|| super::element(&end.argument, (*region)?))
            };
            let elements: Vec<_> = ends.iter().filter_map(element_of).collect();
            let Some(element) = elements.first().filter(|it| it.ty.pointee().is_none() || *bytes != scale.size) else {
                return;
            };
            let whole = bytes.exact_div(&scale.size).map(|count| &count * &element.size);
            let is_cut_short = |region: &&Region| match &region.extent {
                Some(extent) if is_of_pointer(scale, bytes) && element.ty.pointee().is_none() => *extent != *bytes,
                extent => *extent == whole && elements.iter().all(|element| is_narrower(scale, element)),
            };
            let is_field = element.ty.class().is_some() && *bytes == scale.size && !is_of_pointer(scale, bytes);
            if let Some(region) = ends
                .iter()
                .filter_map(|(_, region)| *region)
                .find(is_cut_short)
                .filter(|_| !is_field && whole.is_some())
                && (!is_of_pointer(scale, bytes)
                    || elements.iter().all(|it| it.ty.pointee().is_none() && it.ty.is_complete() && it.size != *bytes))
            {
                warn(&transfer.site, &transfer.amount, scale, element, Some(region), report);
            }
        }
        _ => {}
    }
}

fn scale_of(size: &Argument) -> Option<(&Poly, &Scale)> {
    match size.int()?.unit() {
        Unit::Bytes(scale)
            if scale.size.as_constant().is_some_and(|size| size > 1) && !matches!(scale.ty, Type::Array(..)) =>
        {
            Some((&size.int()?.poly, scale))
        }
        _ => None,
    }
}

fn is_of_pointer(scale: &Scale, bytes: &Poly) -> bool {
    scale.of_expression && matches!(scale.ty, Type::Pointer(_)) && *bytes == scale.size
}

fn is_narrower(scale: &Scale, element: &Element) -> bool {
    scale.size.as_constant().zip(element.size.as_constant()).is_some_and(|(written, own)| written < own)
}

fn is_multiple(bytes: &Poly, element: &Element) -> bool {
    element.size.as_constant().is_none_or(|size| bytes.content().checked_rem(size) == Some(0))
}

fn warn(site: &Site, size: &Argument, scale: &Scale, element: &Element, region: Option<&Region>, report: &mut Report) {
    let written = report.quote(scale.span, site, &format!("`sizeof({})`", scale.ty));
    let what = if matches!(scale.ty, Type::Pointer(_)) { "a pointer".into() } else { format!("`{}`", scale.ty) };
    let draft = report.warning(site, format!("{written} is the size of {what}, but the buffer holds `{}`", element.ty));
    draft
        .up(size.hops)
        .related(scale.span, "the size comes from here")
        .help(format!("multiply the count by {}", crate::wording::size_of(&element.ty)));
    if let Some(region) = region {
        draft.history(region);
    }
}
