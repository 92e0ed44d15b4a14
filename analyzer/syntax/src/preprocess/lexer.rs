//! Text to preprocessing tokens, in one linear pass. Comments and line splices end here.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::ops::Range;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use memchr::memchr2;
use rustc_hash::FxBuildHasher;

use super::TokenKind;
pub use super::scan::is_word_byte;
use super::scan::{Gap, line_end, scan, skip_blanks, splice, unclosed_comment, unspliced};

/// What is left of a very long list of literals, before its length.
pub const LONG_LIST: &str = "__cudalint_list_";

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
    /// The start of a comment or a raw string that takes the rest of the text.
    pub unclosed: Option<usize>,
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

/// `None` if the text has more than [`Limit::FileTokens`] tokens.
pub fn lex(text: &str) -> Option<Lexed> {
    RECENT.with_borrow_mut(|names| Lexer { text, names, lexed: Lexed::default() }.run())
}

/// Whether `<<<` starts at this token, as it does not in `operator<< <T>`.
pub fn starts_launch(tokens: &[Raw], at: usize) -> bool {
    let is = |at: usize, text| tokens.get(at).is_some_and(|token| token.is(text));
    is(at, "<<") && is(at + 1, "<") && !is(at.wrapping_sub(1), "operator")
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
                None => {
                    self.lexed.unclosed = self.lexed.unclosed.or_else(|| unclosed_comment(bytes, at));
                    break;
                }
                Some(_) if count >= Limit::FileTokens.value() => return None,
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
            if is_raw && end == bytes.len() && !text.ends_with('"') {
                self.lexed.unclosed = Some(start);
            } else if !is_raw && memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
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
        match literal_list(self.text.as_bytes(), inside, Limit::ListDepth.value() as u32) {
            Some(List { length, literals, close }) if literals > Limit::ListLiterals.value() => {
                self.push(TokenKind::Word, &format!("{LONG_LIST}{length}"), inside..close, true);
                close
            }
            _ => inside,
        }
    }
}

struct List {
    length: usize,
    /// With those in the lists inside it.
    literals: usize,
    close: usize,
}

/// What stands from `at` to a closing brace, if that is nothing but literals and lists of them.
fn literal_list(bytes: &[u8], mut at: usize, nesting: u32) -> Option<List> {
    let (mut length, mut literals) = (0, 0);
    loop {
        at = skip_blanks(bytes, at).end;
        let (count, end) = match bytes.get(at)? {
            b'}' => return Some(List { length, literals, close: at }),
            b'{' => literal_list(bytes, at + 1, nesting.checked_sub(1)?).map(|it| (it.literals, it.close + 1))?,
            b'-' | b'+' => (1, literal_end(bytes, skip_blanks(bytes, at + 1).end)?),
            b'0'..=b'9' | b'.' | b'\'' => (1, literal_end(bytes, at)?),
            _ => return None,
        };
        (length, literals) = (length + 1, literals + count);
        at = skip_blanks(bytes, end).end;
        match bytes.get(at)? {
            b',' => at += 1,
            b'}' => {}
            _ => return None,
        }
    }
}

fn literal_end(bytes: &[u8], at: usize) -> Option<usize> {
    scan(bytes, at).filter(|(kind, _)| matches!(kind, TokenKind::Number | TokenKind::Char)).map(|(_, end)| end)
}
