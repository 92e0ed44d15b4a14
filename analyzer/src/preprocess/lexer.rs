//! Text to preprocessing tokens, in one linear pass. Comments and line splices end here.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::ops::Range;

use memchr::{memchr, memchr2, memmem};
use rustc_hash::FxBuildHasher;

use super::{TokenKind, limits};
use crate::Name;

/// A token as written. Projects hold millions, so it is packed into 16 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    pub text: Name,
    pub start: u32,
    /// From the lowest bit: blank before (1), kind (3), length in the source (28).
    packed: u32,
}

impl Raw {
    fn new(kind: TokenKind, text: Name, place: Range<usize>, spaced: bool) -> Raw {
        let packed = u32::from(spaced) | (kind as u32) << 1 | (place.len() as u32) << 4;
        Raw { text, start: place.start as u32, packed }
    }

    pub fn kind(self) -> TokenKind {
        match self.packed >> 1 & 7 {
            0 => TokenKind::Word,
            1 => TokenKind::Number,
            2 => TokenKind::String,
            3 => TokenKind::Char,
            _ => TokenKind::Punct,
        }
    }

    pub fn end(self) -> u32 {
        self.start + (self.packed >> 4)
    }

    pub fn spaced(self) -> bool {
        self.packed & 1 == 1
    }

    pub fn is(self, text: &str) -> bool {
        self.text.as_str() == text
    }
}

#[derive(Debug, Default)]
pub struct Lexed {
    pub tokens: Vec<Raw>,
    /// The tokens of each line that starts with `#`.
    pub directives: Vec<Range<usize>>,
}

/// Recently interned names, each with its key. The interner itself takes a lock for every call.
struct Recent(Box<[Option<(u64, Name)>]>);

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::new(Recent(vec![None; 1 << Recent::BITS].into()));
}

impl Recent {
    const BITS: u32 = 14;

    /// Most tokens are short enough to be their own key, which saves a look at the interned text.
    #[inline]
    fn intern(&mut self, text: &str) -> Name {
        let is_short = text.len() < 8;
        let key = if is_short {
            text.bytes().fold(1, |key, byte| key << 8 | u64::from(byte))
        } else {
            FxBuildHasher.hash_one(text) | 1 << 63
        };
        let slot = &mut self.0[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - Recent::BITS)) as usize];
        match *slot {
            Some((known, name)) if known == key && (is_short || name.as_str() == text) => name,
            _ => slot.insert((key, Name::from(text))).1,
        }
    }
}

/// `None` if the text has more than [`limits::FILE_TOKENS`] tokens.
pub fn lex(text: &str) -> Option<Lexed> {
    RECENT.with_borrow_mut(|names| Lexer { text, names, lexed: Lexed::default() }.run())
}

/// The kind of token that the whole of `text` spells, if it spells exactly one.
pub fn single_token(text: &str) -> Option<TokenKind> {
    let (kind, end) = scan(text.as_bytes(), 0)?;
    (end == text.len()).then_some(kind)
}

/// A token that is only looked at, and so not interned.
#[derive(Clone, Copy)]
pub struct Glimpse<'a> {
    pub kind: TokenKind,
    pub text: &'a [u8],
    pub starts_line: bool,
}

/// The tokens of a text, for an index. A splice ends a token here.
pub fn skim(text: &str) -> impl Iterator<Item = Glimpse<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let gap = skip_blanks(bytes, at);
        let starts_line = gap.newline || at == 0;
        bytes.get(gap.end)?;
        let (kind, end) = scan(bytes, gap.end).unwrap_or_else(|| (TokenKind::String, line_end(bytes, gap.end)));
        at = end;
        Some(Glimpse { kind, text: &bytes[gap.end..end], starts_line })
    })
}

struct Lexer<'a> {
    text: &'a str,
    names: &'a mut Recent,
    lexed: Lexed,
}

impl Lexer<'_> {
    fn run(mut self) -> Option<Lexed> {
        let bytes = self.text.as_bytes();
        self.lexed.tokens.reserve((bytes.len() / 6).min(1 << 18));
        let mut at = 0;
        let mut directive = None;
        loop {
            let gap = skip_blanks(bytes, at);
            let count = self.lexed.tokens.len();
            if gap.newline || at == 0 || gap.end >= bytes.len() {
                self.lexed.directives.extend(directive.take().map(|first| first..count));
                directive = (bytes.get(gap.end) == Some(&b'#')).then_some(count);
            }
            at = match bytes.get(gap.end) {
                None => break,
                Some(_) if count >= limits::FILE_TOKENS => return None,
                Some(b'{') if directive.is_none() => self.brace(gap),
                Some(b'<') if directive.is_some_and(|first| self.awaits_header(first)) => self.header_name(gap),
                Some(_) => self.token(gap),
            };
        }
        self.lexed.tokens.shrink_to_fit();
        Some(self.lexed)
    }

    fn push(&mut self, kind: TokenKind, text: &str, place: Range<usize>, spaced: bool) {
        self.lexed.tokens.push(Raw::new(kind, self.names.intern(text), place, spaced));
    }

    fn token(&mut self, gap: Gap) -> usize {
        let (bytes, start) = (self.text.as_bytes(), gap.end);
        // A quote that is never closed takes the rest of its line, as in prose under `#if 0`.
        let Some((kind, end)) = scan(bytes, start) else { return line_end(bytes, start) };
        let text = self.text.get(start..end).unwrap_or_default();
        if matches!(kind, TokenKind::String | TokenKind::Char) {
            let is_raw = text.split('"').next().is_some_and(|prefix| prefix.ends_with('R'));
            if !is_raw && memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
                let joined: Vec<u8> = unspliced(text.as_bytes(), 0).map(|(_, byte)| byte).collect();
                self.push(kind, &String::from_utf8_lossy(&joined), start..end, gap.spaced);
                return end;
            }
        } else if splice(bytes, end).is_some()
            && let Some(end) = self.spliced_token(gap, end)
        {
            return end;
        }
        self.push(kind, text, start..end, gap.spaced);
        end
    }

    /// A token that goes on after the splice at `splice_at`.
    #[cold]
    fn spliced_token(&mut self, gap: Gap, splice_at: usize) -> Option<usize> {
        let (places, joined): (Vec<usize>, Vec<u8>) = unspliced(self.text.as_bytes(), gap.end)
            .take_while(|(_, byte)| !byte.is_ascii_whitespace())
            .take(splice_at - gap.end + 128)
            .unzip();
        let (kind, length) = scan(&joined, 0)?;
        let end = places.get(length - 1)? + 1;
        self.push(kind, str::from_utf8(joined.get(..length)?).ok()?, gap.end..end, gap.spaced);
        Some(end)
    }

    fn awaits_header(&self, first: usize) -> bool {
        matches!(self.lexed.tokens[first..], [_, word] if word.is("include") || word.is("include_next"))
    }

    fn header_name(&mut self, gap: Gap) -> usize {
        let line = self.text.get(gap.end..line_end(self.text.as_bytes(), gap.end)).unwrap_or_default();
        let Some(close) = line.find('>') else { return self.token(gap) };
        self.push(TokenKind::String, &line[..=close], gap.end..gap.end + close + 1, gap.spaced);
        gap.end + close + 1
    }

    /// A generated table would fill the memory with tokens, and only its length matters.
    fn brace(&mut self, gap: Gap) -> usize {
        let inside = gap.end + 1;
        self.push(TokenKind::Punct, "{", gap.end..inside, gap.spaced);
        match literal_list(self.text.as_bytes(), inside) {
            Some((count, close)) if count > limits::LIST_LITERALS => {
                self.push(TokenKind::Word, &format!("__cudalint_list_{count}"), inside..close, true);
                close
            }
            _ => inside,
        }
    }
}

/// The number of literals from `at` to a closing brace, and that brace's place, if there is nothing else.
fn literal_list(bytes: &[u8], mut at: usize) -> Option<(usize, usize)> {
    let mut count = 0;
    loop {
        at = skip_blanks(bytes, at).end;
        match bytes.get(at)? {
            b'}' => return Some((count, at)),
            b'-' | b'+' => at = skip_blanks(bytes, at + 1).end,
            b'0'..=b'9' | b'.' | b'\'' => {}
            _ => return None,
        }
        let (TokenKind::Number | TokenKind::Char, end) = scan(bytes, at)? else { return None };
        count += 1;
        at = skip_blanks(bytes, end).end;
        match bytes.get(at)? {
            b',' => at += 1,
            b'}' => {}
            _ => return None,
        }
    }
}

/// The blanks, comments and splices before a token.
#[derive(Clone, Copy)]
struct Gap {
    end: usize,
    spaced: bool,
    newline: bool,
}

#[inline]
fn skip_blanks(bytes: &[u8], mut at: usize) -> Gap {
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

fn comment_end(bytes: &[u8], inside: usize) -> usize {
    let text = &bytes[inside..];
    let close = memchr::memchr_iter(b'/', text).find(|&slash| slash > 0 && text[slash - 1] == b'*');
    close.map_or(bytes.len(), |slash| inside + slash + 1)
}

/// The place after a backslash at `at` and the line end that follows it. Compilers allow blanks between the two.
#[inline]
fn splice(bytes: &[u8], at: usize) -> Option<usize> {
    if bytes.get(at) != Some(&b'\\') {
        return None;
    }
    let end = at + 1 + bytes[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match bytes[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [b'\r' | b'\n', ..] => Some(end + 1),
        _ => None,
    }
}

fn unspliced(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        while let Some(after) = splice(bytes, at) {
            at = after;
        }
        at += 1;
        Some((at - 1, *bytes.get(at - 1)?))
    })
}

/// The first line end from `at` that is not spliced away.
fn line_end(bytes: &[u8], mut at: usize) -> usize {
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
fn scan(bytes: &[u8], at: usize) -> Option<(TokenKind, usize)> {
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
            (_, b'\\') => _ = rest.next(),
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
