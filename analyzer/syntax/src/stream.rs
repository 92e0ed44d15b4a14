//! Tokens with their brackets matched, and the questions that can be answered without knowing what names mean.

use std::ops::Range;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;

use super::brackets;
use super::words::{Word, classify};
use crate::preprocess::{Token, TokenKind};

pub struct Stream {
    tokens: Arc<[Token]>,
    partners: Vec<u32>,
    words: Vec<Option<Word>>,
}

impl Stream {
    pub fn new(tokens: Arc<[Token]>) -> Stream {
        let partners = brackets::partners(&tokens);
        let words = tokens.iter().map(|it| (it.kind == TokenKind::Word).then(|| classify(&it.text))).collect();
        Stream { tokens, partners, words }
    }

    pub fn view(&self) -> View<'_> {
        View { stream: self, end: self.tokens.len() }
    }
}

/// A stream up to some token. Past it, every token reads as empty text.
#[derive(Clone, Copy)]
pub struct View<'a> {
    stream: &'a Stream,
    pub end: usize,
}

impl<'a> View<'a> {
    pub fn until(self, end: usize) -> View<'a> {
        View { end: end.min(self.end), ..self }
    }

    /// Up to the partner of the bracket at `open`.
    pub fn inside(self, open: usize) -> View<'a> {
        self.until(self.partner(open))
    }

    #[inline]
    pub fn token(self, at: usize) -> Option<&'a Token> {
        self.stream.tokens.get(at).filter(|_| at < self.end)
    }

    #[inline]
    pub fn text(self, at: usize) -> &'static str {
        self.token(at).map_or("", |token| token.text.as_str())
    }

    #[inline]
    pub fn is(self, at: usize, text: &str) -> bool {
        self.text(at) == text
    }

    /// `at`, or the next place if `text` stands there.
    pub fn past(self, at: usize, text: &str) -> usize {
        at + usize::from(self.is(at, text))
    }

    pub fn kind(self, at: usize) -> Option<TokenKind> {
        self.token(at).map(|token| token.kind)
    }

    #[inline]
    pub fn word(self, at: usize) -> Option<Word> {
        *self.stream.words.get(at).filter(|_| at < self.end)?
    }

    #[inline]
    pub fn is_name(self, at: usize) -> bool {
        self.word(at) == Some(Word::Name)
    }

    pub fn name(self, at: usize) -> Option<Name> {
        self.token(at).filter(|_| self.is_name(at)).map(|token| token.text)
    }

    pub fn names(self, range: Range<usize>) -> Vec<Name> {
        let mut seen = rustc_hash::FxHashSet::default();
        range.filter_map(|at| self.name(at)).filter(|&name| seen.insert(name)).collect()
    }

    pub fn is_literal(self, at: usize) -> bool {
        matches!(self.kind(at), Some(TokenKind::Number | TokenKind::String | TokenKind::Char))
    }

    /// A name, a literal or a keyword, which cannot follow an operand.
    pub fn is_wordlike(self, at: usize) -> bool {
        self.is_literal(at) || self.word(at).is_some_and(|word| word != Word::Operator)
    }

    #[inline]
    pub fn partner(self, at: usize) -> usize {
        self.stream.partners.get(at).map_or(at, |&partner| partner as usize)
    }

    /// The place after this token, or after the group that it opens.
    #[inline]
    pub fn after(self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The tokens and groups from `at`, each by its first token.
    pub fn steps(self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), move |&at| Some(self.after(at))).take_while(move |&at| at < self.end)
    }

    /// The first `text` outside brackets.
    pub fn find(self, at: usize, text: &str) -> Option<usize> {
        self.steps(at).find(|&at| self.is(at, text))
    }

    pub fn span(self, range: Range<usize>) -> Span {
        let tokens = &self.stream.tokens;
        let Some(first) = tokens.get(range.start).or(tokens.last()) else { return Span::BUILT_IN };
        let last = tokens.get(range.end.min(tokens.len()).saturating_sub(1).max(range.start));
        match last.map(|last| last.span).filter(|last| last.file == first.span.file) {
            Some(last) => Span { start: first.span.start.min(last.start), end: first.span.end.max(last.end), ..last },
            None => first.span,
        }
    }

    /// The `>` or `>>` that would close the `<` at `open`. A `>>` that closes an outer list too must end the view.
    pub fn angle_close(self, open: usize) -> Option<usize> {
        let mut depth = 1;
        for at in self.steps(open + 1).take(Limit::AngleTokens.value()) {
            match self.text(at) {
                "<" if depth > Limit::AngleDepth.value() => return None,
                "<" if self.opens_angle(at) => depth += 1,
                ">" if depth == 1 => return Some(at),
                ">>" if depth == 2 || depth == 1 && at + 1 == self.end => return Some(at),
                ">" => depth -= 1,
                ">>" if depth > 2 => depth -= 2,
                "=" if self.is(open.wrapping_sub(1), "template") => {}
                ";" | ")" | "]" | "}" | "=" => return None,
                _ => {}
            }
        }
        None
    }

    /// Whether a `<` inside template arguments starts more of them, as far as can be told.
    fn opens_angle(self, at: usize) -> bool {
        self.word(at - 1).is_some()
    }

    /// As [`View::angle_close`], in an expression, where `<` may compare. Goes by the look of the text alone.
    pub fn likely_angle_close(self, open: usize) -> Option<usize> {
        let close = self.angle_close(open)?;
        let follower = self.text(close + 1);
        if matches!(follower, "<<" | ")" | "," | ";" | "" | "{" | "}" | "]" | "?" | ":" | "." | "==" | "!=" | "||") {
            return Some(close);
        }
        if self.is_wordlike(close + 1) || matches!(follower, "!" | "~" | "++" | "--") {
            return None;
        }
        let is_type =
            matches!(self.word(open + 1), Some(Word::Builtin | Word::Cv | Word::Specifier)) && !self.is(open + 2, "(");
        let is_logic = |at| {
            matches!(self.text(at), "&&" | "||" | "?" | "and" | "or" | "|")
                && !matches!(self.text(at + 1), ">" | ">>" | "," | "...")
        };
        let compares = || self.until(close).steps(open + 1).any(is_logic);
        (is_type || follower == "::" || follower == "(" && self.is(close + 2, ")") || !compares()).then_some(close)
    }

    /// The ranges between the commas of the template arguments from `open` to `close`.
    pub fn angle_items(self, open: usize, close: usize) -> Vec<Range<usize>> {
        let (mut items, mut start, mut depth) = (Vec::new(), open + 1, 0);
        for at in self.until(close).steps(start) {
            match self.text(at) {
                "<" if self.opens_angle(at) => depth += 1,
                ">" => depth -= 1,
                ">>" if depth > 1 => depth -= 2,
                "," if depth == 0 => items.push(std::mem::replace(&mut start, at + 1)..at),
                _ => {}
            }
        }
        // The last item shares a closing `>>`.
        items.extend(Some(start..close + usize::from(depth > 0)).filter(|last| !last.is_empty()));
        items
    }

    /// The `,` or `;` that ends the expression at `at`, or the end of the view.
    pub fn item_end(self, mut at: usize) -> usize {
        loop {
            at = match self.text(at) {
                "" | "," | ";" | "}" => return at.min(self.end),
                "<" if self.word(at.wrapping_sub(1)).is_some() => self.likely_angle_close(at).unwrap_or(at) + 1,
                // The template parameters of a lambda.
                "<" if self.is(at.wrapping_sub(1), "]") && self.is_wordlike(at + 2) => {
                    self.angle_close(at).unwrap_or(at) + 1
                }
                "<<" if self.is_launch(at) => self.launch_close(at).map_or(at + 2, |(_, arguments)| arguments),
                _ => self.after(at),
            };
        }
    }

    /// The ranges between the commas of the expressions from `at`.
    pub fn items(self, mut at: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let item = (at < self.end).then(|| at..self.item_end(at))?;
            at = item.end + 1;
            Some(item)
        })
    }

    pub fn is_launch(self, at: usize) -> bool {
        self.is(at, "<<") && self.is(at + 1, "<") && !self.is(at.wrapping_sub(1), "operator")
    }

    /// For the `<<<` at `open`: where the configuration ends, and the `(` of the arguments.
    pub fn launch_close(self, open: usize) -> Option<(usize, usize)> {
        let mut steps = self.steps(open + 2).take(Limit::AngleTokens.value()).take_while(|&at| !self.is(at, ";"));
        steps.find_map(|at| match [0, 1, 2, 3].map(|ahead| self.text(at + ahead)) {
            [">>", ">", "(", _] | [">", ">>", "(", _] => Some((at, at + 2)),
            [">>", ">>", "(", _] => Some((at + 1, at + 2)),
            [">", ">", ">", "("] => Some((at, at + 3)),
            _ => None,
        })
    }

    /// The identifier that names the kernel of the `<<<` at `open`.
    pub fn kernel_name(self, open: usize) -> usize {
        let mut depth = 0;
        let mut at = open;
        for _ in 0..Limit::AngleTokens.value() {
            let Some(before) = at.checked_sub(1) else { break };
            at = before;
            match self.text(at) {
                ">" => depth += 1,
                ">>" => depth += 2,
                "<" => depth -= 1,
                ")" if depth == 0 && !self.is_name(self.partner(at).wrapping_sub(1)) => {}
                ")" | "]" | "}" => at = self.partner(at),
                ";" | "{" => break,
                _ if depth <= 0 && self.is_name(at) => return at,
                _ => {}
            }
        }
        open
    }

    /// The place after the attribute at `at`, if one stands there.
    pub fn attribute_end(self, at: usize) -> Option<usize> {
        if self.word(at) == Some(Word::Attribute) {
            return Some(if self.is(at + 1, "(") { self.after(at + 1) } else { at + 1 });
        }
        (self.is(at, "[") && self.is(at + 1, "[")).then(|| self.after(at))
    }
}
