//! Writes bodies and expressions as text that tree-sitter-cpp can read in only one way.
//!
//! The grammar does not know what names mean, so it guesses between casts and sums, templates and comparisons,
//! functions and variables, and it forks at each guess. Here those questions are settled first. Each name, with its
//! qualifiers and template arguments, becomes the operand `1`, which is never a type; casts and other prefixes become
//! `*`; a `<` that compares becomes `<=`. What each piece stands for is kept beside the text.

mod expression;
mod operand;
mod statement;

use std::ops::Range;

use super::lower;
use super::reader::Reader;
use super::stream::View;
use crate::Name;
use crate::ir::{BinaryOp, Declaration, Expr, ExprKind, Parameter, Path, Segment, Stmt, StmtKind, TypeExpr, UnaryOp};

/// Tokens in one body or expression. A tree takes some hundred bytes for each.
const FRAGMENT_TOKENS: usize = 500_000;

#[derive(Default)]
pub enum Role {
    /// Means what it says.
    #[default]
    Plain,
    Operand(ExprKind),
    /// A type that the call after it converts to.
    Conversion(Box<TypeExpr>),
    /// The start of a list that constructs this type.
    Construct(Box<TypeExpr>),
    Unary(UnaryOp),
    Cast(Box<TypeExpr>),
    SizeOf,
    Delete {
        array: bool,
    },
    /// `None` is an operator that the IR does not have.
    Binary(Option<BinaryOp>),
    Assign(Option<BinaryOp>),
    Member {
        arrow: bool,
        member: Path,
    },
    Designator(Name),
    /// The `(` of a call, with the token that names the callee.
    Call(usize),
    /// The `(` that stands for `<<<`.
    Launch,
    /// A local declaration, written as a call whose arguments initialize these of its parts; `true` is for `T x(..)`.
    Declare(Box<(Vec<Declaration>, Vec<(usize, bool)>)>),
    Statement(Box<StmtKind>),
    IfConstexpr,
    Handler(Option<Box<Parameter>>),
}

pub struct Piece {
    pub tokens: Range<usize>,
    pub role: Role,
}

/// Text for the parser.
#[derive(Default)]
pub struct Fragment {
    pub text: String,
    pub pieces: Vec<Piece>,
    /// The piece of each byte.
    pub piece_at: Vec<u32>,
}

impl Fragment {
    fn push(&mut self, text: &str, tokens: Range<usize>, role: Role) {
        self.text.push_str(text);
        self.text.push(' ');
        self.piece_at.resize(self.text.len(), self.pieces.len() as u32);
        self.pieces.push(Piece { tokens, role });
    }

    fn plain(&mut self, text: &str, at: usize) {
        self.push(text, at..at + 1, Role::Plain);
    }

    /// A mark for [`Fragment::take_back`].
    fn mark(&self) -> (usize, usize) {
        (self.text.len(), self.pieces.len())
    }

    fn take_back(&mut self, (bytes, pieces): (usize, usize)) {
        self.text.truncate(bytes);
        self.piece_at.truncate(bytes);
        self.pieces.truncate(pieces);
    }
}

impl Reader<'_> {
    /// The statements that fill the view from `start`, as one `Block`.
    pub fn body(&mut self, view: View, start: usize) -> Stmt {
        let lowered = self.fragment(view, start, |reader, out| {
            reader.write_body(view, start, out);
            lower::body(reader, view, out)
        });
        lowered.unwrap_or_else(|| {
            self.skip(view, start..view.end, "function body could not be parsed");
            let span = view.span(start..view.end);
            let kind = StmtKind::Unknown { mentions: view.names(start..view.end), assembly: false };
            Stmt { kind: StmtKind::Block(vec![Stmt { kind, span }]), span }
        })
    }

    /// The expression or brace list that fills the view from `start`.
    pub fn expression(&mut self, view: View, start: usize) -> Expr {
        self.try_expression(view, start).unwrap_or_else(|| self.unparsed(view, start..view.end))
    }

    pub fn try_expression(&mut self, view: View, start: usize) -> Option<Expr> {
        self.value(view, start, |reader, out| reader.write_expression(view, start, out))
    }

    /// What stands in the parentheses or braces at `open`, as a list.
    pub fn list(&mut self, view: View, open: usize) -> Expr {
        let list = self.value(view.until(view.after(open)), open, |reader, out| reader.write_list(view, open, out));
        list.unwrap_or_else(|| self.unparsed(view, open..view.after(open)))
    }

    fn value(
        &mut self,
        view: View,
        start: usize,
        write: impl FnOnce(&mut Self, &mut Fragment) -> Option<()>,
    ) -> Option<Expr> {
        self.fragment(view, start, |reader, out| {
            // Outside a function the grammar takes only some expressions as statements.
            out.plain("return", start);
            write(reader, out)?;
            if let [_, Piece { tokens, role: Role::Operand(kind) }] = &mut out.pieces[..] {
                return Some(Expr { kind: std::mem::replace(kind, ExprKind::Null), span: view.span(tokens.clone()) });
            }
            out.plain(";", view.end);
            lower::returned(reader, view, out)
        })
    }

    fn fragment<T>(
        &mut self,
        view: View,
        start: usize,
        read: impl FnOnce(&mut Self, &mut Fragment) -> Option<T>,
    ) -> Option<T> {
        if view.end.saturating_sub(start) > FRAGMENT_TOKENS {
            return None;
        }
        let beside = std::mem::take(&mut self.height);
        let result = self.nested(view, start, |reader| read(reader, &mut Fragment::default()));
        self.height = self.height.max(beside);
        result.flatten()
    }

    fn unparsed(&mut self, view: View, tokens: Range<usize>) -> Expr {
        self.skip(view, tokens.clone(), "expression could not be parsed");
        unknown(view, tokens)
    }
}

/// An expression that may do anything to the names among these tokens.
pub fn unknown(view: View, tokens: Range<usize>) -> Expr {
    let span = view.span(tokens.clone());
    let operands = view.names(tokens).into_iter().map(|name| Expr { kind: ExprKind::Name(simple_path(name)), span });
    Expr { kind: ExprKind::Unknown(operands.collect()), span }
}

pub fn simple_path(name: Name) -> Path {
    Path { global: false, segments: vec![Segment { name, args: None }] }
}
