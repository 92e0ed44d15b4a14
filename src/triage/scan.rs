//! Splits source text just far enough to tell code from comments and literals.
//!
//! The analyzer's lexer drops comments and follows the language; baselines need a split that never changes.

use std::ops::Range;

use cudalint_base::source::follows_undecodable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Comment,
    /// Any piece of a preprocessor line, comments aside.
    Directive,
    /// A word, a literal, or one character of punctuation.
    Code,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub kind: Kind,
    start: u32,
    end: u32,
}

impl Piece {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Everything but white space and line continuations.
pub fn scan(text: &str) -> Vec<Piece> {
    let bytes = text.as_bytes();
    let mut pieces = Vec::new();
    let (mut at, mut in_directive) = (0, false);
    while let Some(rest @ [first, ..]) = bytes.get(at..) {
        let (length, is_comment) = match rest {
            [b'\\', ..] => {
                at += continuation(bytes, at).unwrap_or(1);
                continue;
            }
            _ if first.is_ascii_whitespace() => {
                in_directive &= !matches!(first, b'\n' | b'\r');
                at += 1;
                continue;
            }
            [b'/', b'/', ..] => (line(rest), true),
            [b'/', b'*', body @ ..] => (memchr::memmem::find(body, b"*/").map_or(rest.len(), |end| end + 4), true),
            [b'"' | b'\'', ..] => (quoted(rest, *first), false),
            _ if is_word(*first) => (word(rest), false),
            _ => (1, false),
        };
        in_directive |= *first == b'#';
        let kind = match (is_comment, in_directive) {
            (true, _) => Kind::Comment,
            (false, true) => Kind::Directive,
            (false, false) => Kind::Code,
        };
        pieces.push(Piece { kind, start: at as u32, end: (at + length) as u32 });
        at += length;
    }
    pieces
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of a backslash with the line end after it.
fn continuation(bytes: &[u8], at: usize) -> Option<usize> {
    let after = bytes[at..].strip_prefix(b"\\").filter(|_| !follows_undecodable(bytes, at))?;
    let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match after[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

fn line(rest: &[u8]) -> usize {
    let mut at = 0;
    while rest.get(at).is_some_and(|byte| !matches!(byte, b'\r' | b'\n')) {
        at += continuation(rest, at).unwrap_or(1);
    }
    at
}

/// An unclosed quote ends with its line.
fn quoted(rest: &[u8], quote: u8) -> usize {
    let mut at = 1;
    loop {
        match rest.get(at) {
            None | Some(b'\r' | b'\n') => return at.min(rest.len()),
            Some(b'\\') if !follows_undecodable(rest, at) => at += continuation(rest, at).unwrap_or(2),
            Some(&byte) if byte == quote => return at + 1,
            Some(_) => at += 1,
        }
    }
}

/// A name, a number with its digit separators, or a raw string.
fn word(rest: &[u8]) -> usize {
    let is_number = rest.first().is_some_and(u8::is_ascii_digit);
    let length = rest.iter().take_while(|&&byte| is_word(byte) || (is_number && byte == b'\'')).count();
    if let (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', body @ ..]) = rest.split_at(length)
        && let Some(open) = body.iter().take(17).position(|&byte| byte == b'(')
    {
        let close = [b")", &body[..open], b"\""].concat();
        return memchr::memmem::find(body, &close).map_or(rest.len(), |end| length + 1 + end + close.len());
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str, kind: Kind) -> Vec<&str> {
        scan(text).into_iter().filter(|piece| piece.kind == kind).map(|piece| &text[piece.range()]).collect()
    }

    #[test]
    fn only_real_comments_are_comments() {
        let text = "f(\"\\\" // a\", '\"', 1'000); // b \\\n c\nR\"x(\n)\" // d\n)x\" /* e */\n#error don't\n// f";
        assert_eq!(pieces(text, Kind::Comment), ["// b \\\n c", "/* e */", "// f"]);
    }

    #[test]
    fn a_directive_runs_over_continued_lines() {
        assert_eq!(pieces("#define A { \\ \r\n ; // a\nb;", Kind::Code), ["b", ";"]);
    }

    #[test]
    fn half_typed_text_is_split_between_characters() {
        let text = "é\"\\é\" '\\é' R\"é(é)é\" /* é */ \\é // é\\";
        for (end, _) in text.char_indices() {
            assert!(scan(&text[..end]).iter().all(|piece| text[..end].get(piece.range()).is_some()));
        }
    }
}
