//! Names a place by the text of its line, so that an edit of other lines leaves the name as it is.
//!
//! What one unit tells another holds anchors and no spans. A cached result then outlives an edit that only moves the
//! code which it was told about, unless it has asked where that code is.

use std::sync::OnceLock;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::{FileId, PerFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Project;
use super::cache::Question;

/// Two spans have the same anchor only if they are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor {
    pub file: FileId,
    line: LineKey,
    column: u32,
    length: u32,
}

impl Anchor {
    pub fn is_built_in(self) -> bool {
        self.file.is_built_in()
    }
}

/// A hash of a line's text and of how many equal lines are above it. No two lines of a file have the same.
type LineKey = u32;

struct Line {
    start: u32,
    key: LineKey,
}

#[derive(Default)]
pub(super) struct LineKeys(PerFile<OnceLock<Box<[Line]>>>);

fn line_keys(text: &str) -> Box<[Line]> {
    let (mut start, mut latest, mut taken) = (0, FxHashMap::default(), FxHashSet::default());
    let key_of = |line: &str| {
        let hash = xxh3_64(line.as_bytes());
        let key = latest.entry(hash).or_insert(hash);
        while !taken.insert(*key as LineKey) {
            *key = mix(*key, hash);
        }
        let own_start = start;
        start += line.len() as u32 + 1;
        Line { start: own_start, key: *key as LineKey }
    };
    text.split(['\n', '\r']).map(key_of).collect()
}

impl Project {
    /// This notes no question, since whoever has a span rests on its file already.
    pub fn anchor(&self, Span { file, start, end }: Span) -> Anchor {
        let lines = self.line_keys(file);
        let line = &lines[lines.partition_point(|it| it.start <= start) - 1];
        Anchor { file, line: line.key, column: start - line.start, length: end.wrapping_sub(start) }
    }

    /// The span that an anchor stands for. The running work now rests on that span and its text.
    pub fn locate(&self, anchor: Anchor) -> Span {
        self.ask(Question::Place(anchor), || self.search_anchor(anchor)).unwrap_or(Span::BUILT_IN)
    }

    /// `None` for an earlier run's anchor whose line is gone.
    pub(super) fn search_anchor(&self, Anchor { file, line, column, length }: Anchor) -> Option<Span> {
        let start = self.line_keys(file).iter().find(|it| it.key == line)?.start + column;
        Some(Span { file, start, end: start.wrapping_add(length) })
    }

    /// Stands for the declaration of a name whichever thread met its file first, and wherever the project is checked out.
    pub fn declaration_key(&self, name: Name, Anchor { file, line, column, length }: Anchor) -> u64 {
        let place = mix(mix(self.file_key(file), line.into()), u64::from(column) << 32 | u64::from(length));
        mix(place, name_key(&name))
    }

    fn line_keys(&self, file: FileId) -> &[Line] {
        self.line_keys.0.get(file).get_or_init(|| line_keys(self.sources.text(file).unwrap_or_default()))
    }
}
