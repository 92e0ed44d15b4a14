//! How much the preprocessor takes on. Every limit counts work, not time, and lies well above real code.

/// Tokens in one file, after long lists of literals are collapsed.
pub const FILE_TOKENS: usize = 3_000_000;
/// Literals in a brace list that are kept as they are.
pub const LIST_LITERALS: usize = 256;
pub const INCLUDE_DEPTH: usize = 100;
/// Files entered for one unit.
pub const UNIT_INCLUDES: usize = 20_000;
/// Tokens read or made for one unit, past which no more is included or expanded.
pub const UNIT_WORK: usize = 20_000_000;
/// Tokens made or moved for one use of a macro.
pub const USE_WORK: usize = 1_000_000;
/// Tokens made or moved by macros between two `#include` lines.
pub const SEGMENT_WORK: usize = 5_000_000;
/// Macros being expanded inside each other, and operators nested in an `#if`.
pub const NESTING: usize = 200;

/// The limit that stopped a macro's expansion.
#[derive(Clone, Copy, Debug)]
pub enum Exceeded {
    Use,
    Segment,
    Nesting,
}

impl Exceeded {
    pub fn reason(self) -> &'static str {
        match self {
            Exceeded::Use => "macro expansion above 1,000,000 tokens",
            Exceeded::Segment => "macro expansions in this file above 5,000,000 tokens",
            Exceeded::Nesting => "macros nested more than 200 deep",
        }
    }
}

/// Lists inside a list of literals. Each level is scanned once more where the list turns out to be another.
pub const LIST_NESTING: u32 = 3;
