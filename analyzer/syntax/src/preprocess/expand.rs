//! Finds the uses of macros in a stream of tokens, collects their arguments, and rescans what they become.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Origin, Span};
use smallvec::SmallVec;

use super::includes::Header;
use super::macros::{BuiltIn, Macro};
use super::reader::Reader;
use super::substitute::{self, Use};
use super::{Token, TokenKind};

/// The limit that stopped a macro's expansion.
#[derive(Clone, Copy, Debug)]
pub enum Exceeded {
    Use,
    Segment,
    Nesting,
}

impl Exceeded {
    fn reason(self) -> String {
        match self {
            Exceeded::Use => format!("macro expansion above {} tokens", Limit::MacroTokens.amount()),
            Exceeded::Segment => {
                format!("macro expansions in this file above {} tokens", Limit::SegmentTokens.amount())
            }
            Exceeded::Nesting => format!("macros nested more than {} deep", Limit::MacroDepth.amount()),
        }
    }
}

/// A token on its way through macros.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub token: Token,
    pub spaced: bool,
    /// Names a macro that was being expanded when it was met, and so is never expanded.
    pub painted: bool,
}

impl Piece {
    pub fn is(&self, text: &str) -> bool {
        self.token.text.as_str() == text
    }

    fn is_from_body(&self) -> bool {
        matches!(self.token.origin, Origin::Body(_))
    }
}

#[derive(Default)]
pub struct Expander {
    /// Tokens to be rescanned, the next one last.
    pending: Vec<Piece>,
    /// The macros being expanded, each with the length of `pending` at which it ends.
    active: Vec<(Name, usize)>,
    /// Set while an argument or a directive is expanded on its own.
    floor: Option<Floor>,
    in_directive: bool,
    work: usize,
    work_before_use: usize,
}

/// How much of `pending` and `active` belongs to the surroundings.
#[derive(Clone, Copy, Default)]
struct Floor {
    pending: usize,
    active: usize,
    depth: usize,
}

impl Expander {
    pub fn work(&self) -> usize {
        self.work
    }

    pub fn charge(&mut self, work: usize) -> Result<(), Exceeded> {
        self.work += work;
        if self.work > Limit::SegmentTokens.value() {
            Err(Exceeded::Segment)
        } else if self.work - self.work_before_use > Limit::MacroTokens.value() {
            Err(Exceeded::Use)
        } else {
            Ok(())
        }
    }

    fn peek(&self) -> Option<&Piece> {
        self.pending.get(self.floor.unwrap_or_default().pending..)?.last()
    }

    /// A macro stays active until the token after its last is asked for, so that its last token is painted too.
    fn pop(&mut self) -> Option<Piece> {
        let floor = self.floor.unwrap_or_default();
        while self.active.len() > floor.active && self.active.last().is_some_and(|it| it.1 >= self.pending.len()) {
            self.active.pop();
        }
        self.peek()?;
        let mut piece = self.pending.pop()?;
        piece.painted |= piece.token.kind == TokenKind::Word && self.active.iter().any(|it| it.0 == piece.token.text);
        Some(piece)
    }

    fn push(&mut self, pieces: &[Piece]) {
        self.pending.extend(pieces.iter().rev());
    }

    fn abandon(&mut self) {
        self.pending.clear();
        self.active.clear();
        self.floor = None;
    }
}

impl Reader<'_> {
    /// Expands the macro that `name` names in the file's text. Past a limit, only the name is left of it.
    pub fn expand_use(&mut self, name: Piece, output: &mut Vec<Token>) {
        let (length, context) = (output.len(), self.state.context.clone());
        self.expander.work_before_use = self.expander.work;
        let exhausted = self.expander.work > Limit::SegmentTokens.value();
        self.expander.pending.push(name);
        let outcome = if exhausted { Err(Exceeded::Segment) } else { self.drain_into(output) };
        if let Err(limit) = outcome {
            self.expander.abandon();
            output.truncate(length);
            output.push(name.token);
            self.state.context = context;
            if !exhausted {
                self.skip(name.token.span, &limit.reason());
            }
        }
    }

    fn drain_into(&mut self, output: &mut Vec<Token>) -> Result<(), Exceeded> {
        while let Some(piece) = self.next_expanded()? {
            self.state.context.emit(piece.token, output);
        }
        Ok(())
    }

    /// The operands of an `#if` or `#include`, expanded and with `defined` answered. Nothing is left past a limit.
    pub fn expand_directive(&mut self, operands: &[Piece], span: Span) -> Vec<Piece> {
        self.expander.work_before_use = self.expander.work;
        self.expander.in_directive = true;
        let expanded = self.expand_alone(operands);
        self.expander.in_directive = false;
        expanded.unwrap_or_else(|limit| {
            self.expander.abandon();
            self.skip(span, &limit.reason());
            Vec::new()
        })
    }

    /// Expands tokens as if nothing followed them.
    pub fn expand_alone(&mut self, pieces: &[Piece]) -> Result<Vec<Piece>, Exceeded> {
        let expander = &mut self.expander;
        let outer = expander.floor;
        let depth = outer.unwrap_or_default().depth + 1;
        if depth > Limit::MacroDepth.value() {
            return Err(Exceeded::Nesting);
        }
        expander.floor = Some(Floor { pending: expander.pending.len(), active: expander.active.len(), depth });
        expander.push(pieces);
        let mut expanded = Vec::with_capacity(pieces.len());
        while let Some(piece) = self.next_expanded()? {
            expanded.push(piece);
        }
        self.expander.floor = outer;
        Ok(expanded)
    }

    /// The next pending token that is no use of a macro.
    fn next_expanded(&mut self) -> Result<Option<Piece>, Exceeded> {
        while let Some(piece) = self.expander.pop() {
            if piece.token.kind != TokenKind::Word || piece.painted {
                return Ok(Some(piece));
            }
            if self.expander.in_directive && piece.is("defined") {
                return Ok(Some(self.answer_defined(piece)));
            }
            match self.lookup(piece.token.text) {
                Some(definition) if definition.parameters.is_none() || self.parenthesis_follows() => {
                    self.replace(piece, definition)?;
                }
                _ => return Ok(Some(piece)),
            }
        }
        Ok(None)
    }

    fn answer_defined(&mut self, operator: Piece) -> Piece {
        let parenthesized = self.parenthesis_follows();
        if parenthesized {
            self.expander.pop();
        }
        let defined = self.expander.pop().is_some_and(|name| self.lookup(name.token.text).is_some());
        if parenthesized {
            self.expander.pop();
        }
        let text = Name::from(if defined { "1" } else { "0" });
        Piece { token: Token { kind: TokenKind::Number, text, ..operator.token }, ..operator }
    }

    fn parenthesis_follows(&self) -> bool {
        match self.expander.peek() {
            Some(next) => next.is("("),
            None => self.expander.floor.is_none() && self.text.first().is_some_and(|next| next.is("(")),
        }
    }

    /// Reads from an opening parenthesis up to its partner, or to the end if it has none.
    fn argument_list(&mut self) -> (Vec<Piece>, Option<SmallVec<[usize; 8]>>) {
        let (mut list, mut separators) = (Vec::with_capacity(16), SmallVec::new());
        let mut depth = 0;
        loop {
            let next = self.expander.pop().or_else(|| self.expander.floor.is_none().then(|| self.next_in_file())?);
            let Some(piece) = next else { return (list, None) };
            list.push(piece);
            if piece.token.kind != TokenKind::Punct {
                continue;
            }
            depth += i32::from(piece.is("("));
            if depth == 1 && matches!(piece.token.text.as_str(), "(" | "," | ")") {
                separators.push(list.len() - 1);
            }
            depth -= i32::from(piece.is(")"));
            if depth == 0 {
                return (list, Some(separators));
            }
        }
    }

    /// Puts a macro's replacement in the place of its name and arguments.
    fn replace(&mut self, name: Piece, definition: &Macro) -> Result<(), Exceeded> {
        let (mut list, separators) = match definition.parameters {
            Some(_) => self.argument_list(),
            None => (Vec::new(), Some(SmallVec::new())),
        };
        self.expander.charge(list.len() + 1)?;
        let Some(arguments) = separators.and_then(|separators| substitute::arguments(definition, &separators)) else {
            // Half-typed, or meant for another configuration: leave it for the parser.
            self.expander.push(&list);
            self.expander.pending.push(Piece { painted: true, ..name });
            return Ok(());
        };
        let mut span = name.token.span;
        if let [open, inside @ .., close] = list.as_mut_slice() {
            let is_written = !open.is_from_body() && span.end <= open.token.span.start;
            for Piece { token, .. } in inside {
                if token.origin == Origin::Plain || is_written && matches!(token.origin, Origin::Argument(_)) {
                    token.origin = Origin::Argument(definition.name_span.into());
                }
            }
            span =
                Span { start: span.start.min(close.token.span.start), end: span.end.max(close.token.span.end), ..span };
        }
        let mut replacement = Vec::with_capacity(definition.body.len() + list.len());
        Use::new(definition, span, &list, arguments).substitute(self, &definition.body, &mut replacement)?;
        if let Some(built_in) = definition.built_in {
            self.compute(built_in, span, &mut replacement);
        }
        if let Some(first) = replacement.first_mut() {
            first.spaced = name.spaced;
        }
        if self.expander.active.len() >= Limit::MacroDepth.value() {
            return Err(Exceeded::Nesting);
        }
        self.expander.active.push((definition.name, self.expander.pending.len()));
        self.expander.push(&replacement);
        Ok(())
    }

    /// Gives a built-in macro its value. Its body has put its operand, if it takes one, in `replacement`.
    fn compute(&mut self, built_in: BuiltIn, span: Span, replacement: &mut Vec<Piece>) {
        let site = self.site;
        let (kind, text) = match built_in {
            BuiltIn::CudaArch => return,
            BuiltIn::Pragma => return self.pragma_operator(&substitute::spell(&std::mem::take(replacement))),
            BuiltIn::File => {
                let path = site.sources.path(site.file).to_string_lossy();
                (TokenKind::String, format!("\"{}\"", path.escape_debug()))
            }
            BuiltIn::Line => {
                let text = site.sources.text(site.file).unwrap_or_default();
                (TokenKind::Number, site.lexed.line(text, span.start).to_string())
            }
            BuiltIn::Counter => {
                self.reads.counter.get_or_insert(self.state.counter);
                self.effects.counted += 1;
                self.state.counter += 1;
                (TokenKind::Number, (self.state.counter - 1).to_string())
            }
            BuiltIn::HasInclude => {
                let answer = Header::parse(&substitute::spell(replacement)).map(|it| (it, site.has_include(it)));
                self.reads.headers.extend(answer);
                (TokenKind::Number, u8::from(answer.is_some_and(|(_, exists)| exists)).to_string())
            }
        };
        let token = Token { kind, text: text.as_str().into(), span, origin: Origin::Body(Span::BUILT_IN.into()) };
        *replacement = vec![Piece { token, spaced: false, painted: false }];
    }
}
