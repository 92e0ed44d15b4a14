//! Text to expanded tokens: lexer, macros, conditionals, includes and the source map.

mod token;

use std::sync::{Arc, OnceLock};

pub use token::{Token, TokenKind};

use crate::source::{FileId, Skipped};
use crate::syntax::Outline;

/// One file, preprocessed. Includers that would get the same result share one.
#[derive(Debug)]
pub struct Expansion {
    pub file: FileId,
    /// The file's own tokens.
    pub tokens: Arc<[Token]>,
    /// Each included file, with the index of the token that it comes before.
    pub includes: Vec<(usize, Arc<Expansion>)>,
    pub skipped: Vec<Skipped>,
    /// Filled by [`crate::syntax::outline`], so that a shared header is split into declarations once.
    pub(crate) outline: OnceLock<Arc<Outline>>,
}
