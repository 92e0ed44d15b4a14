//! What a path knows at a watched statement, in a form that outlives the analysis.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::Assumption;

use crate::When;

#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub statement: Span,
    pub when: When,
    /// The functions that lead here, from the entry point on.
    pub chain: Vec<Name>,
    /// The path's, and those of the memory that its variables point to.
    pub assumptions: Vec<Assumption>,
    pub variables: Vec<(String, Content)>,
    /// The rules on memory see this path.
    pub is_exact: bool,
    /// The limits that the entry point has met so far, oldest first.
    pub cuts: Vec<(Limit, Span)>,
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
    /// Known only in terms of other numbers.
    Symbolic,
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
    /// Where the allocation has its size.
    pub size_span: Option<Span>,
    /// The function that allocated it, or the variable that it is.
    pub origin: Option<(Name, Span)>,
    pub ended: Option<Span>,
}
