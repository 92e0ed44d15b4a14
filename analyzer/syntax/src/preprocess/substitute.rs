//! Puts the arguments of one use of a macro into its body, with `#`, `##` and `__VA_OPT__`.

use std::borrow::Cow;
use std::ops::Range;

use cudalint_base::Name;
use cudalint_base::source::{Origin, Span};
use smallvec::SmallVec;

use super::expand::{Exceeded, Piece};
use super::macros::{Macro, Part, PartKind};
use super::reader::Reader;
use super::{Token, TokenKind, lexer};

type Arguments = SmallVec<[Range<usize>; 8]>;

/// A range for each parameter, given the places of the list's parentheses and commas. `None` if they do not fit.
pub fn arguments(definition: &Macro, separators: &[usize]) -> Option<Arguments> {
    let mut ranges: Arguments = separators.windows(2).map(|pair| pair[0] + 1..pair[1]).collect();
    let (Some(count), Some(&close)) = (definition.parameters, separators.last()) else { return Some(ranges) };
    if definition.variadic && ranges.len() + 1 >= count {
        let rest = ranges.get(count - 1).map_or(close, |first| first.start)..close;
        ranges.truncate(count - 1);
        ranges.push(rest);
    } else if count == 0 && close == 1 {
        ranges.clear();
    }
    (ranges.len() == count).then_some(ranges)
}

pub struct Use<'a> {
    variadic: Option<usize>,
    span: Span,
    list: &'a [Piece],
    arguments: Arguments,
    /// An argument is expanded once, and only if it is needed so.
    expanded: Vec<Option<Vec<Piece>>>,
}

impl<'a> Use<'a> {
    pub fn new(definition: &Macro, span: Span, list: &'a [Piece], arguments: Arguments) -> Use<'a> {
        let variadic = arguments.len().checked_sub(1).filter(|_| definition.variadic);
        Use { variadic, span, list, expanded: vec![None; arguments.len()], arguments }
    }

    fn written(&self, parameter: usize) -> &'a [Piece] {
        &self.list[self.arguments[parameter].clone()]
    }

    fn expanded(&mut self, reader: &mut Reader, parameter: usize) -> Result<&[Piece], Exceeded> {
        if self.expanded[parameter].is_none() {
            self.expanded[parameter] = Some(reader.expand_alone(self.written(parameter))?);
        }
        Ok(self.expanded[parameter].as_deref().unwrap_or_default())
    }

    fn made(&self, part: &Part, kind: TokenKind, text: Name) -> Piece {
        let token = Token { kind, text, span: self.span, origin: Origin::Body(part.span.into()) };
        Piece { token, spaced: part.spaced, painted: false }
    }

    pub fn substitute(&mut self, reader: &mut Reader, body: &[Part], output: &mut Vec<Piece>) -> Result<(), Exceeded> {
        // Where the operands of the current chain of `##` begin.
        let mut chain = output.len();
        for (index, part) in body.iter().enumerate() {
            let start = output.len();
            let is_operand = part.stringized || part.pasted || body.get(index + 1).is_some_and(|next| next.pasted);
            match part.kind {
                PartKind::Token(kind, text) => output.push(self.made(part, kind, text)),
                PartKind::Parameter(parameter) if is_operand => output.extend(self.written(parameter)),
                PartKind::Parameter(parameter) => output.extend(self.expanded(reader, parameter)?),
                PartKind::Optional(ref parts) => {
                    if let Some(rest) = self.variadic
                        && !self.expanded(reader, rest)?.is_empty()
                    {
                        self.substitute(reader, parts, output)?;
                    }
                }
            }
            reader.expander.charge(output.len() - start)?;
            if part.stringized {
                let literal = stringize(&output.split_off(start));
                reader.expander.charge(literal.len() / 8)?;
                output.push(self.made(part, TokenKind::String, literal.as_str().into()));
            }
            if let Some(first) = output.get_mut(start) {
                first.spaced = part.spaced;
            }
            if !part.pasted {
                chain = start;
            } else if start > chain {
                self.paste(reader, part, output, start)?;
            }
        }
        Ok(())
    }

    /// Joins the token before `at` with the one there, where they spell one token.
    fn paste(&self, reader: &mut Reader, part: &Part, output: &mut Vec<Piece>, at: usize) -> Result<(), Exceeded> {
        let left = output[at - 1];
        let Some(right) = output.get(at) else {
            if left.is(",") && matches!(part.kind, PartKind::Parameter(index) if Some(index) == self.variadic) {
                output.pop();
            }
            return Ok(());
        };
        let text = [left.token.text.as_str(), right.token.text.as_str()].concat();
        reader.expander.charge(text.len() / 8)?;
        if let Some(kind) = lexer::single_token(&text) {
            output.remove(at);
            output[at - 1] = Piece { spaced: left.spaced, ..self.made(part, kind, text.as_str().into()) };
        }
        Ok(())
    }
}

/// The tokens' text, with one blank wherever they were apart.
pub fn spell(pieces: &[Piece]) -> String {
    join(pieces, |token| Cow::Borrowed(token.text.as_str()))
}

fn stringize(pieces: &[Piece]) -> String {
    let escaped = |token: Token| match token.kind {
        TokenKind::String | TokenKind::Char => {
            token.text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").into()
        }
        _ => Cow::Borrowed(token.text.as_str()),
    };
    let text = join(pieces, escaped);
    // A stray backslash would take the closing quote.
    let stray = text.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2;
    format!("\"{}\"", &text[..text.len() - stray])
}

fn join(pieces: &[Piece], spelling: impl Fn(Token) -> Cow<'static, str>) -> String {
    let mut text = String::new();
    for piece in pieces {
        if piece.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&spelling(piece.token));
    }
    text
}
