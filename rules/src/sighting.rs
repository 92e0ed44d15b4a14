//! Puts what a path knows at a watched statement into words and numbers.

use cudalint_domain::{Birth, RegionId, Value};
use cudalint_events::sighting::{Content, Memory, Number, Sighting};
use cudalint_events::{PathView, Visit};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use crate::gate::hides_values;

pub(crate) fn sighting(visit: &Visit, path: &PathView) -> Sighting {
    let mut chain: Vec<_> = visit.site.stack.chain().map(|frame| frame.function).collect();
    chain.reverse();
    chain.dedup();
    let variables = visit.variables.iter().filter(|(_, ty, _)| ty.class().is_none());
    let mut assumptions: Vec<_> = path.assumptions().cloned().collect();
    // The tests of one `switch` are one choice to its reader.
    assumptions.dedup_by(|a, b| a.span == b.span && a.branch().is_some() && b.branch().is_some());
    for region in variables.clone().filter_map(|(.., value)| path.region(value.address().region)) {
        let new: Vec<_> = path.assumptions_about(region).filter(|it| !assumptions.contains(it)).collect();
        assumptions.extend(new);
    }
    Sighting {
        statement: visit.site.span,
        when: visit.when,
        chain,
        is_exact: !assumptions.iter().any(|it| hides_values(&it.claim)),
        assumptions,
        cuts: visit.cuts.clone(),
        variables: variables.map(|(name, ty, value)| (name.clone(), content(ty, value, path))).collect(),
    }
}

fn content(ty: &Type, value: &Value, path: &PathView) -> Content {
    let pointer = value.address();
    match value {
        Value::Unset => Content::Unset,
        Value::Int(int) if ty.pointee().is_none() => Content::Number(number(&int.poly, path)),
        Value::Float(_) | Value::Ratio(_) | Value::Function(_) | Value::Class(_) => Content::Unknown,
        _ if pointer.region == RegionId::NULL => Content::Null,
        _ => match path.region(pointer.region).filter(|it| it.kind.is_some() || it.handle().is_some()) {
            Some(region) => Content::Memory(Memory {
                kind: region.kind,
                noun: crate::wording::noun(region),
                extent: region.extent.as_ref().map_or(Number::Unknown, |extent| number(extent, path)),
                offset: number(&pointer.offset, path),
                size_span: region.allocation().and_then(|it| it.size_span),
                origin: match &region.birth {
                    Birth::Allocated(allocation) => Some((allocation.site.name, allocation.site.span)),
                    Birth::Local(name, span) | Birth::Global(name, span) => Some((*name, *span)),
                    Birth::Foreign | Birth::Unnamed => region.allocation().map(|it| (it.site.name, it.site.span)),
                },
                ended: region.ending().map(|ending| ending.site.span),
            }),
            None => Content::Unknown,
        },
    }
}

fn number(poly: &Poly, path: &PathView) -> Number {
    let range = path.facts().range(&path.facts().simplify(poly));
    match range.single() {
        Some(value) => Number::Exactly(value),
        // A range that is as wide as its type says nothing.
        None if range.high - range.low < i32::MAX.into() => Number::Between(range.low, range.high),
        None => Number::Symbolic,
    }
}
