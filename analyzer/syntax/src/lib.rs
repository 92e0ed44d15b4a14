//! Tokens to IR. This is the only crate that sees tree-sitter.
//!
//! A file is first split into declarations by matching braces. A declaration is parsed when the analysis asks for it.
//!
//! - `brackets`, `stream` and `head` find shapes among tokens without looking up any name. `split` and `outline` need
//!   no more than that.
//! - `declaration` and `types` turn the same shapes into IR, so the names in an outline are those of the parsed result.
//! - `normalize` writes bodies and expressions as unambiguous text, and `lower` has tree-sitter parse it.

mod brackets;
mod cases;
mod decl;
mod declaration;
mod head;
pub mod ir;
pub(crate) mod literal;
mod lower;
mod normalize;
mod outline;
mod path;
mod prelude;
pub mod preprocess;
mod reader;
mod split;
mod stream;
#[cfg(test)]
mod tests;
mod types;
pub mod walk;
mod words;

use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::source::{FileId, Skipped, Span};

pub use self::decl::is_cuda_call;
pub use self::outline::OutlineCache;
pub use self::outline::declaration_of;
pub use self::prelude::{Libraries, PRELUDE};
use crate::ir::Declaration;

/// The declarations of one preprocessed file.
#[derive(Debug)]
pub struct Outline {
    pub file: FileId,
    pub items: Vec<Item>,
    /// The number of declarations, with those of the files that it includes.
    pub declarations: usize,
    /// A hash of its tokens and those of the files that it includes. It differs from run to run.
    pub key: u64,
    pub skipped: Vec<Skipped>,
}

/// `extern "C" { }` leaves no item of its own. A file included inside a declaration becomes part of that declaration.
#[derive(Debug)]
pub enum Item {
    Include(Arc<Outline>),
    /// `namespace a::b` comes as two.
    Namespace {
        name: Option<Name>,
        inline: bool,
        items: Vec<Item>,
    },
    NamespaceAlias {
        name: Name,
        target: Vec<Name>,
    },
    UsingNamespace(Vec<Name>),
    Decl(Arc<Decl>),
}

/// What a declaration makes of a name, as far as its tokens tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclKind {
    /// A function with a body, or `= default` or `= delete`.
    Function,
    Prototype,
    Variable,
    /// A class, enum or alias with its definition. Forward declarations introduce nothing.
    Type,
    /// Of an enum that is not scoped.
    Enumerator,
    Using,
}

/// A declaration at namespace or class scope, not yet parsed.
#[derive(Debug)]
pub struct Decl {
    pub span: Span,
    /// Every name that it introduces into its scope, spelled as in [`crate::ir::Path`].
    pub names: Vec<(Name, DeclKind)>,
    /// `a` and `B` in `void a::B<T>::f() {}`.
    pub qualifier: Vec<Name>,
    pub is_template: bool,
    pub is_friend: bool,
    /// Has `__global__`, or `__device__` without `__host__`, before its body.
    pub is_device_code: bool,
    pub is_virtual: bool,
    source: decl::Source,
}

/// What a name means where a declaration stands. Names declared inside the declaration are not asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Type,
    Template,
    Value,
    Unknown,
}

#[derive(Debug)]
pub struct Parsed {
    pub declarations: Vec<Declaration>,
    pub skipped: Vec<Skipped>,
}

pub const LAUNCH: &str = "<<<";

/// The name of the declaration that a macro out of sight makes at namespace scope, as in `REGISTER(start);`.
pub const MACRO_USE: &str = "__cudalint_macro_use";
