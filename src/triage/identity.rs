//! Knows a finding again after lines have moved and code has been reformatted.
//!
//! Baselines and code-scanning services store what is computed here, so the computation must not change.

use std::collections::HashMap;
use std::hash::Hasher;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fnv::FnvHasher;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scan::{Kind, Piece, scan};
use crate::document::Place;
use crate::paths;
use crate::report::Diagnostic;

const MAX_CODE_CHARACTERS: usize = 160;
const CONTEXT_PIECES: usize = 12;

/// What copies of one fault in one function share. It holds no message, since releases reword those.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub path: String,
    pub function: String,
    pub rule: String,
    /// The text at the finding's place, without white space or comments.
    pub code: String,
}

#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub key: Key,
    /// Hashes of the code before and after, which tell copies apart.
    pub context: [String; 2],
    /// The key, and how many copies came before.
    pub fingerprint: String,
}

impl Identity {
    /// On how many of its two sides the code is as in this context.
    pub fn same_sides(&self, context: &[String; 2]) -> usize {
        self.context.iter().zip(context).filter(|(a, b)| a == b).count()
    }
}

/// `diagnostics` are in path and line order.
pub fn assign(diagnostics: &mut [Diagnostic], anchor: &Path) {
    diagnostics.par_chunk_by_mut(|a, b| a.place.document.path == b.place.document.path).for_each(|in_file| {
        let Some(document) = in_file.first().map(|first| first.place.document.clone()) else { return };
        let path = paths::relative(&document.path, anchor);
        let pieces = code_pieces(&document.text);
        let mut copies = HashMap::<Key, usize>::new();

        for diagnostic in in_file {
            let range = &diagnostic.place.range;
            let (before, code, after) = part(&pieces, &document.text, range);
            let (function, rule) = (diagnostic.function.into(), diagnostic.rule.into());
            let key = Key { path: path.clone(), function, rule, code };

            let around =
                [&before[before.len().saturating_sub(CONTEXT_PIECES)..], &after[..after.len().min(CONTEXT_PIECES)]];
            let context = around.map(|pieces| format!("{:06x}", hash(&[&join(pieces, &document.text)]) & 0xff_ffff));
            let copy = copies.entry(key.clone()).and_modify(|count| *count += 1).or_default().to_string();
            let fingerprint = format!("{:016x}", hash(&[&copy, &key.path, &key.function, &key.rule, &key.code]));
            diagnostic.identity = Identity { key, context, fingerprint };
        }
    });
}

/// The code at places other than a finding's own, as a key holds it.
#[derive(Default)]
pub struct Codes(HashMap<PathBuf, Vec<Piece>>);

impl Codes {
    pub fn at(&mut self, Place { document, range }: &Place) -> String {
        let pieces = self.0.entry(document.path.clone()).or_insert_with(|| code_pieces(&document.text));
        part(pieces, &document.text, range).1
    }
}

fn code_pieces(text: &str) -> Vec<Piece> {
    let mut pieces = scan(text);
    pieces.retain(|piece| piece.kind != Kind::Comment);
    pieces
}

fn join(pieces: &[Piece], text: &str) -> String {
    pieces.iter().map(|piece| &text[piece.range()]).collect()
}

/// The pieces before a range, its code, and the pieces after it.
fn part<'a>(pieces: &'a [Piece], text: &str, range: &Range<usize>) -> (&'a [Piece], String, &'a [Piece]) {
    let (before, rest) = pieces.split_at(pieces.partition_point(|piece| piece.range().end <= range.start));
    let (own, after) = rest.split_at(rest.partition_point(|piece| piece.range().start < range.end));
    // A finding about a comment has no code but the comment.
    let code = if own.is_empty() { text[range.clone()].split_whitespace().collect() } else { join(own, text) };
    (before, bounded(code), after)
}

fn bounded(code: String) -> String {
    match code.char_indices().nth(MAX_CODE_CHARACTERS) {
        Some((cut, _)) => format!("{}...{:016x}", &code[..cut], hash(&[&code])),
        None => code,
    }
}

fn hash(parts: &[&str]) -> u64 {
    let mut hasher = FnvHasher::default();
    for part in parts {
        hasher.write(part.as_bytes());
        hasher.write(&[0xff]);
    }
    hasher.finish()
}
