//! Lines and columns as the protocol counts them.

use lsp_types::{Position, PositionEncodingKind, Range};

/// The unit of a column.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(kind: &PositionEncodingKind) -> Option<Encoding> {
        match kind.as_str() {
            "utf-8" => Some(Encoding::Utf8),
            "utf-16" => Some(Encoding::Utf16),
            "utf-32" => Some(Encoding::Utf32),
            _ => None,
        }
    }

    fn width(self, letter: char) -> u32 {
        match self {
            Encoding::Utf8 => letter.len_utf8() as u32,
            Encoding::Utf16 => letter.len_utf16() as u32,
            Encoding::Utf32 => 1,
        }
    }
}

/// Unlike in a report, a carriage return alone always ends a line here.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Lines<'a> {
        let ends = memchr::memchr2_iter(b'\r', b'\n', text.as_bytes()).filter(|at| !text[*at..].starts_with("\r\n"));
        Lines { text, starts: [0].into_iter().chain(ends.map(|at| at + 1)).collect(), encoding }
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = self.text.get(self.starts[line]..offset).unwrap_or_default();
        Position::new(line as u32, before.chars().map(|letter| self.encoding.width(letter)).sum())
    }

    pub fn range(&self, range: &std::ops::Range<usize>) -> Range {
        Range::new(self.position(range.start), self.position(range.end))
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let start = self.starts.get(position.line as usize).copied().unwrap_or(self.text.len());
        let mut column = 0;
        let before = self.text[start..].chars().take_while(|letter| {
            column += self.encoding.width(*letter);
            column <= position.character && !matches!(letter, '\r' | '\n')
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_in_the_unit_that_was_agreed() {
        let text = "a\r\nb\r/*é😀*/x\n";
        for (encoding, column) in [(Encoding::Utf8, 10), (Encoding::Utf16, 7), (Encoding::Utf32, 6)] {
            let (lines, offset) = (Lines::new(text, encoding), text.find('x').unwrap());
            assert_eq!(lines.position(offset), Position::new(2, column));
            assert_eq!(lines.offset(Position::new(2, column)), offset);
            assert_eq!(
                [(2, 99), (9, 0)].map(|(line, at)| lines.offset(Position::new(line, at))),
                [offset + 1, text.len()]
            );
        }
    }
}
