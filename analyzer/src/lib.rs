//! Source text in, events out. This crate knows no rule, prints nothing, and reads files through [`source::Files`].
//!
//! Internal to cudalint: nothing here is a stable interface.

pub mod assumption;
pub mod cuda;
pub mod engine;
pub mod event;
pub mod hazard;
pub mod ir;
pub mod limits;
pub mod preprocess;
pub mod program;
pub mod project;
pub mod repair;
pub mod schedule;
pub mod settings;
pub mod source;
pub mod symbolic;
pub mod syntax;
mod trie;

/// An interned identifier or literal. Equality and hashing take constant time.
pub type Name = ustr::Ustr;

/// A key for a name that is found without touching its text. It differs from run to run, so no order may rest on it.
fn address(name: Name) -> usize {
    name.as_char_ptr() as usize
}
