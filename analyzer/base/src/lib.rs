//! What every layer of the analyzer shares: sources, spans, names, limits and the persistent map.

pub mod configuration;
pub mod flags;
pub mod hash;
pub mod integer;
pub mod limits;
pub mod source;
pub mod standard;
pub mod trie;

/// An interned identifier or literal. Equality and hashing take constant time.
pub type Name = ustr::Ustr;

/// A key for a name that is found without touching its text. It differs from run to run, so no order may rest on it.
pub fn address(name: Name) -> usize {
    name.as_char_ptr() as usize
}
