//! An expanded token and where it came from.

use cudalint_base::Name;
use cudalint_base::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    Number,
    /// With its prefix and quotes.
    String,
    Char,
    /// The longest C++ operator. `<<<` and `>>>` are not single tokens.
    Punct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Name,
    /// Where the user sees it: its own text, also inside a macro's argument; or, for a token from a macro's body, the
    /// whole of the nearest use of a macro that is written outside every macro's body.
    pub span: Span,
    pub origin: cudalint_base::source::Origin,
}

const _: () = assert!(size_of::<Token>() <= 32);
