//! A source file as the report sees it, and places in it as lines and columns.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug)]
pub struct Document {
    pub path: PathBuf,
    /// Relative to the working directory.
    pub name: String,
    pub text: String,

    line_starts: Vec<usize>,
    /// Spares counting characters along a huge line for each finding on it.
    is_ascii: bool,
}

/// Both count from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The byte that ends a line. A carriage return does so only in a file with no line feed.
pub fn line_end(text: &str) -> u8 {
    if text.contains('\n') { b'\n' } else { b'\r' }
}

pub fn count_lines(text: &str) -> usize {
    let end = line_end(text);
    memchr::memchr_iter(end, text.as_bytes()).count() + usize::from(text.bytes().last().is_some_and(|last| last != end))
}

impl Document {
    pub fn new(path: PathBuf, name: String, text: String) -> Document {
        let ends = memchr::memchr_iter(line_end(&text), text.as_bytes());
        let line_starts = [0].into_iter().chain(ends.map(|end| end + 1)).collect();
        let is_ascii = text.is_ascii();
        Document { path, name, text, line_starts, is_ascii }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Without its line end, and empty past the last line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line)].trim_end_matches(['\r', '\n']).len()
    }

    /// The nearest offset at or before `offset` that is inside the text and splits no character.
    pub fn boundary(&self, offset: usize) -> usize {
        (0..=offset.min(self.text.len())).rev().find(|&at| self.text.is_char_boundary(at)).unwrap_or(0)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let before = &self.text[self.line_range(line).start..self.boundary(offset)];
        Position { line, column: 1 + if self.is_ascii { before.len() } else { before.chars().count() } }
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub document: Arc<Document>,
    /// Always a valid slice of the text.
    pub range: Range<usize>,
}

impl Place {
    pub fn new(document: &Arc<Document>, range: Range<usize>) -> Place {
        let start = document.boundary(range.start);
        Place { document: Arc::clone(document), range: start..document.boundary(range.end).max(start) }
    }

    pub fn start(&self) -> Position {
        self.document.position(self.range.start)
    }

    /// Just past the last character.
    pub fn end(&self) -> Position {
        self.document.position(self.range.end)
    }
}

/// `path:line:column`, safe to print.
impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Position { line, column } = self.start();
        write!(out, "{}:{line}:{column}", crate::escape::printable_path(&self.document.name))
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn document(name: &str, text: &str) -> Arc<Document> {
        Arc::new(Document::new(PathBuf::from("/project").join(name), name.into(), text.into()))
    }

    /// Each place where `needle` stands.
    pub fn places(document: &Arc<Document>, needle: &str) -> Vec<Place> {
        document.text.match_indices(needle).map(|(at, _)| Place::new(document, at..at + needle.len())).collect()
    }

    pub fn place(document: &Arc<Document>, needle: &str) -> Place {
        places(document, needle).remove(0)
    }

    #[test]
    fn columns_count_characters_under_every_line_end() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("a{end}\t/* é显 */ x{end}");
            assert_eq!(place(&document("a.cu", &text), "x").start(), Position { line: 2, column: 11 });
            assert_eq!((count_lines(&text), count_lines(text.trim_end())), (2, 2));
        }
    }

    #[test]
    fn a_range_outside_the_text_is_brought_inside() {
        assert_eq!(Place::new(&document("a.cu", "é"), 1..99).range, 0..2);
    }
}
