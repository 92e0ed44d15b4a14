//! Where a token, a comment or a line ends, among bytes.

use cudalint_base::source::follows_undecodable;
use memchr::{memchr, memmem};

use super::TokenKind;

/// The blanks, comments and splices before a token.
#[derive(Clone, Copy)]
pub struct Gap {
    pub end: usize,
    pub spaced: bool,
    pub newline: bool,
}

#[inline]
pub fn skip_blanks(bytes: &[u8], mut at: usize) -> Gap {
    let (mut spaced, mut newline) = (false, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' | b'\r' => (at, newline) = (at + 1, true),
            0..=b' ' => at += 1,
            b'/' => match bytes.get(at + 1) {
                Some(b'/') => at = line_end(bytes, at),
                Some(b'*') => at = comment_end(bytes, at + 2),
                _ => break,
            },
            b'\\' => {
                let Some(after) = splice(bytes, at) else { break };
                at = after;
                continue;
            }
            // A no-break space or a stray byte-order mark, as pasted from a web page.
            0xC2 if bytes.get(at + 1) == Some(&0xA0) => at += 2,
            0xEF if bytes[at..].starts_with("\u{feff}".as_bytes()) => at += 3,
            _ => break,
        }
        spaced = true;
    }
    Gap { end: at, spaced, newline }
}

/// Among the blanks and comments from `at` to the end of the text.
pub fn unclosed_comment(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'/', bytes.get(at..)?)?;
        let is_block = bytes.get(at + 1) == Some(&b'*');
        let end = if is_block { comment_end(bytes, at + 2) } else { line_end(bytes, at) };
        if is_block && !bytes[at + 2..end].ends_with(b"*/") {
            return Some(at);
        }
        at = end;
    }
}

fn comment_end(bytes: &[u8], inside: usize) -> usize {
    let text = &bytes[inside..];
    let close = memchr::memchr_iter(b'/', text).find(|&slash| slash > 0 && text[slash - 1] == b'*');
    close.map_or(bytes.len(), |slash| inside + slash + 1)
}

/// The place after a backslash at `at` and the line end that follows it. Compilers allow blanks between the two.
#[inline]
pub fn splice(bytes: &[u8], at: usize) -> Option<usize> {
    if bytes.get(at) != Some(&b'\\') || follows_undecodable(bytes, at) {
        return None;
    }
    let end = at + 1 + bytes[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match bytes[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [b'\r' | b'\n', ..] => Some(end + 1),
        _ => None,
    }
}

pub fn unspliced(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        while let Some(after) = splice(bytes, at) {
            at = after;
        }
        at += 1;
        Some((at - 1, *bytes.get(at - 1)?))
    })
}

/// The first line end from `at` that is not spliced away.
pub fn line_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'\\', &bytes[at..]) {
        at += found;
        if bytes[at] != b'\\' {
            return at;
        }
        at = splice(bytes, at).unwrap_or(at + 1);
    }
    bytes.len()
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    const WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..);
            byte += 1;
        }
        table
    };
    WORD[usize::from(byte)]
}

fn word_end(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| is_word_byte(byte)).count()
}

/// The kind and end of the token at `at`; `None` at the end of the text or at a quote that is never closed.
#[inline]
pub fn scan(bytes: &[u8], at: usize) -> Option<(TokenKind, usize)> {
    match *bytes.get(at..)? {
        [] => None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Some((TokenKind::Number, number_end(bytes, at))),
        [b'"' | b'\'', ..] => quoted(bytes, at),
        [first, ..] if is_word_byte(first) => {
            let end = word_end(bytes, at);
            match (bytes.get(end), &bytes[at..end]) {
                (Some(b'"' | b'\''), b"L" | b"u" | b"U" | b"u8") => quoted(bytes, end),
                (Some(b'"'), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
                    Some(raw_string_end(bytes, end + 1).map_or((TokenKind::Word, end), |end| (TokenKind::String, end)))
                }
                _ => Some((TokenKind::Word, end)),
            }
        }
        ref rest => Some((TokenKind::Punct, at + operator_length(rest))),
    }
}

fn operator_length(text: &[u8]) -> usize {
    match *text {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'<', b'=', b'>', ..] => 3,
        [b'.', b'.', b'.', ..] | [b'-', b'>', b'*', ..] => 3,
        [b'-', b'>', ..] | [b'.', b'*', ..] => 2,
        [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
        [first @ (b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b':' | b'#'), second, ..] if first == second => 2,
        _ => 1,
    }
}

fn number_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += match bytes[at..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', next, ..] if next.is_ascii_alphanumeric() => 2,
            [byte, ..] if byte == b'.' || is_word_byte(byte) => 1,
            _ => return at,
        };
    }
}

fn quoted(bytes: &[u8], open: usize) -> Option<(TokenKind, usize)> {
    let quote = bytes[open];
    let mut rest = unspliced(bytes, open + 1);
    let end = loop {
        match rest.next()? {
            (_, b'\n' | b'\r') => return None,
            (at, b'\\') if !follows_undecodable(bytes, at) => _ = rest.next(),
            (at, byte) if byte == quote => break at + 1,
            _ => {}
        }
    };
    // Any other word after the quote is a macro, as in `"%"PRIu64`.
    let suffixed = word_end(bytes, end);
    let end = match bytes[end..suffixed] {
        [b'_', b'a'..=b'z', ..] | [b's'] | [b's', b'v'] => suffixed,
        _ => end,
    };
    Some((if quote == b'"' { TokenKind::String } else { TokenKind::Char }, end))
}

fn raw_string_end(bytes: &[u8], inside: usize) -> Option<usize> {
    let text = &bytes[inside..];
    let open = memchr(b'(', &text[..text.len().min(17)])?;
    let close = [b")", &text[..open], b"\""].concat();
    Some(memmem::find(&text[open..], &close).map_or(bytes.len(), |found| inside + open + found + close.len()))
}
