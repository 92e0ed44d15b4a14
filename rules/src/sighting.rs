//! What a path knows at a watched statement, in a form that outlives the analysis.

use cudalint_analyzer::Name;
use cudalint_analyzer::cuda::MemoryKind;
use cudalint_analyzer::engine::{Birth, RegionId, Value};
use cudalint_analyzer::event::{Footing, Moment, Visit, When};
use cudalint_analyzer::program::Type;
use cudalint_analyzer::source::Span;
use cudalint_analyzer::symbolic::Poly;

#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub statement: Span,
    pub when: When,
    /// The functions that lead here, from the entry point on.
    pub chain: Vec<Name>,
    /// The rules on memory see this path.
    pub is_exact: bool,
    pub variables: Vec<(String, Content)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Unknown,
    Unset,
    Null,
    Number(Number),
    Memory(Memory),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Exactly(i128),
    Between(i128, i128),
    Unknown,
}

/// What a pointer or a handle stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub kind: Option<MemoryKind>,
    /// "device memory", "a stream"
    pub noun: &'static str,
    /// In bytes, as is the offset.
    pub extent: Number,
    pub offset: Number,
    /// The function that allocated it, or the variable that it is.
    pub origin: Option<(Name, Span)>,
    pub ended: Option<Span>,
}

impl Sighting {
    pub(crate) fn new(visit: &Visit, moment: &Moment) -> Sighting {
        let frames = std::iter::successors(Some(&visit.site.stack), |frame| frame.caller.as_ref().map(|(_, it)| it));
        let mut chain: Vec<_> = frames.map(|frame| frame.function).collect();
        chain.reverse();
        chain.dedup();
        let variables = visit.variables.iter().filter(|(_, ty, _)| ty.class().is_none());
        Sighting {
            statement: visit.site.span,
            when: visit.when,
            chain,
            is_exact: matches!(moment.footing, Footing::Firm | Footing::Doubtful),
            variables: variables.map(|(name, ty, value)| (name.clone(), content(ty, value, moment))).collect(),
        }
    }
}

fn content(ty: &Type, value: &Value, moment: &Moment) -> Content {
    let pointer = value.address();
    match value {
        Value::Unset => Content::Unset,
        Value::Int(int) if ty.pointee().is_none() => Content::Number(number(&int.poly, moment)),
        Value::Float(_) | Value::Ratio(_) | Value::Function(_) | Value::Class(_) => Content::Unknown,
        _ if pointer.region == RegionId::NULL => Content::Null,
        _ => match moment.region(pointer.region).filter(|it| it.kind.is_some() || it.handle().is_some()) {
            Some(region) => Content::Memory(Memory {
                kind: region.kind,
                noun: crate::wording::noun(region),
                extent: region.extent.as_ref().map_or(Number::Unknown, |extent| number(extent, moment)),
                offset: number(&pointer.offset, moment),
                origin: match &region.birth {
                    Birth::Allocated(allocation) => Some((allocation.site.name, allocation.site.span)),
                    Birth::Local(name, span) | Birth::Global(name, span) => Some((*name, *span)),
                    Birth::Foreign | Birth::Unnamed => None,
                },
                ended: region.ending().map(|ending| ending.site.span),
            }),
            None => Content::Unknown,
        },
    }
}

fn number(poly: &Poly, moment: &Moment) -> Number {
    let range = moment.facts().range(&moment.facts().simplify(poly));
    match range.single() {
        Some(value) => Number::Exactly(value),
        // A range that is as wide as its type says nothing.
        None if range.high - range.low < i32::MAX.into() => Number::Between(range.low, range.high),
        None => Number::Unknown,
    }
}
