//! Joins pieces that can be read in only one way, such as `p->x`, `a * b + c` and `f(a, b)`, ahead of the parser.
//!
//! The parser takes several times longer for a piece than all the rest does, and most pieces are of this sort.

use super::{Fragment, Piece, WordRole};
use crate::ir::{BinaryOp, Element, Expr, ExprKind};
use crate::stream::View;

/// The most levels of IR in one joined operand.
const HEIGHT: u8 = 10;

fn is_operand(piece: &Piece) -> bool {
    matches!(piece.role, WordRole::Operand(_)) && piece.height < HEIGHT
}

/// How tightly an arithmetic or logical operator binds. All of them group from the left.
fn strength(role: &WordRole) -> Option<u8> {
    use BinaryOp::*;
    let WordRole::Binary(Some(op)) = role else { return None };
    Some(match op {
        Mul | Div | Rem => 10,
        Add | Sub => 9,
        Shl | Shr => 8,
        Lt | Le | Gt | Ge => 7,
        Eq | Ne => 6,
        BitAnd => 5,
        BitXor => 4,
        BitOr => 3,
        And => 2,
        Or => 1,
        Comma => return None,
    })
}

fn into_operand(piece: Piece) -> Option<Expr> {
    if let WordRole::Operand(operand) = piece.role { Some(operand) } else { None }
}

impl Fragment {
    /// The pieces from `first` on, if they are one operand.
    pub(super) fn take_operand(&mut self, first: usize) -> Option<Expr> {
        let is_single = matches!(self.pieces.get(first..)?, [Piece { role: WordRole::Operand(_), .. }]);
        is_single.then(|| into_operand(self.pieces.pop()?))?
    }

    /// Puts one operand in place of the pieces from `first` on.
    fn join(
        &mut self,
        view: View,
        first: usize,
        build: impl FnOnce(&mut dyn Iterator<Item = Piece>) -> Option<ExprKind>,
    ) {
        let pieces = &self.pieces[first..];
        let tokens = pieces[0].tokens.start..pieces[pieces.len() - 1].tokens.end;
        let height = pieces.iter().map(|piece| piece.height).max().unwrap_or(0) + 1;
        let kind = build(&mut self.pieces.drain(first..));
        let operand = match kind {
            Some(kind) => Expr { kind, span: view.span(tokens.clone()) },
            None => super::unknown(view, tokens.clone()),
        };
        self.pieces.push(Piece { text: "1", tokens, role: WordRole::Operand(operand), height });
    }

    /// After a member or a postfix operator.
    pub(super) fn join_postfix(&mut self, view: View) {
        if matches!(&self.pieces[..], [.., operand, _] if is_operand(operand)) {
            self.join(view, self.pieces.len() - 2, |pieces| {
                let operand = into_operand(pieces.next()?)?;
                pieces.next()?.role.unary(operand)
            });
        }
    }

    /// After an operand that no postfix operator follows.
    pub(super) fn join_prefixes(&mut self, view: View) {
        let is_prefix = |piece: &Piece| piece.text == "*" && !matches!(piece.role, WordRole::Binary(_));
        while matches!(&self.pieces[..], [.., prefix, operand] if is_operand(operand) && is_prefix(prefix)) {
            self.join(view, self.pieces.len() - 2, |pieces| pieces.next()?.role.unary(into_operand(pieces.next()?)?));
        }
    }

    /// Before the `next` operator, or at the end of an item whose group starts with piece `first`.
    pub(super) fn join_tighter(&mut self, view: View, first: usize, next: &WordRole) {
        self.join_prefixes(view);
        while let Some([before @ .., left, sign, right]) = self.pieces.get(first..)
            && let Some(own) = strength(&sign.role).filter(|own| Some(*own) >= strength(next))
            && !matches!(next, WordRole::Binary(None))
            && is_operand(left)
            && is_operand(right)
            && before.last().is_none_or(|before| {
                matches!(before.text, "," | "?" | ":" | "?:") || strength(&before.role).is_some_and(|other| other < own)
            })
        {
            self.join_last_three(view);
        }
    }

    fn join_last_three(&mut self, view: View) {
        self.join(view, self.pieces.len() - 3, |pieces| {
            let left = into_operand(pieces.next()?)?;
            Some(pieces.next()?.role.infix(left, into_operand(pieces.next()?)?))
        });
    }

    /// After the whole expression that starts with piece `first`.
    pub(super) fn join_infix(&mut self, view: View, first: usize) {
        self.join_tighter(view, first, &WordRole::Plain);
        if let Some([left, Piece { role: WordRole::Binary(_) | WordRole::Assign(_), .. }, right]) =
            self.pieces.get(first..)
            && is_operand(left)
            && is_operand(right)
        {
            self.join_last_three(view);
        }
    }

    /// After the bracket that closes the one in piece `open`.
    pub(super) fn join_group(&mut self, view: View, open: usize) {
        let [opener, inside @ .., closer] = &self.pieces[open..] else { return };
        let is_comma = |piece: &Piece| matches!(piece.role, WordRole::Binary(Some(BinaryOp::Comma)));
        if !inside.iter().all(|piece| is_operand(piece) || is_comma(piece)) {
            return;
        }
        let before = &self.pieces[open.saturating_sub(1)];
        let operands = |pieces: &mut dyn Iterator<Item = Piece>| pieces.filter_map(into_operand).collect::<Vec<_>>();
        match (opener.text, &opener.role) {
            ("(", WordRole::Plain) if inside.len() == 1 => {
                let tokens = opener.tokens.start..closer.tokens.end;
                self.pieces.swap(open, open + 1);
                self.pieces.truncate(open + 1);
                self.pieces[open].tokens = tokens;
                if let WordRole::Operand(operand) = &mut self.pieces[open].role {
                    operand.parenthesize();
                }
            }
            ("(", &WordRole::Call(name)) if is_operand(before) || matches!(before.role, WordRole::Conversion(_)) => {
                self.join(view, open - 1, |pieces| pieces.next()?.role.call(view.token(name), None, operands(pieces)));
            }
            ("[", _) if inside.len() == 1 && is_operand(before) => self.join(view, open - 1, |pieces| {
                let mut operands = pieces.filter_map(into_operand).map(Box::new);
                Some(ExprKind::Index(operands.next()?, operands.next()?))
            }),
            ("int{", _) => {
                let span = view.span(opener.tokens.end - 1..closer.tokens.end);
                self.join(view, open, |pieces| {
                    let role = pieces.next()?.role;
                    let elements = pieces.filter_map(into_operand).map(|value| Element { designator: None, value });
                    Some(role.list(elements.collect(), span))
                });
            }
            _ => {}
        }
    }
}
