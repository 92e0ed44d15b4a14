//! The value of an `#if` line whose macros have been expanded.

use cudalint_base::limits::Limit;

use super::TokenKind;
use super::expand::Piece;
use crate::ir::ExprKind;
use crate::literal;

/// `None` if the tokens are no integer expression.
pub fn holds(tokens: &[Piece]) -> Option<bool> {
    let mut parser = Parser { rest: tokens, depth: 0 };
    let value = parser.expression(0)?;
    parser.rest.is_empty().then_some(value.bits != 0)
}

/// The value of an integer literal.
pub fn number(text: &str) -> Option<i64> {
    integer(text).map(|value| value.bits)
}

/// An `intmax_t` or a `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Value {
        Value { bits: holds.into(), unsigned: false }
    }
}

struct Parser<'a> {
    rest: &'a [Piece],
    depth: usize,
}

const CONDITIONAL: u8 = 1;
const UNARY: u8 = 12;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 0,
        "?" => CONDITIONAL,
        "||" | "or" => 2,
        "&&" | "and" => 3,
        "|" | "bitor" => 4,
        "^" | "xor" => 5,
        "&" | "bitand" => 6,
        "==" | "!=" | "not_eq" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.split_first().filter(|(first, _)| first.is(text))?.1;
        Some(())
    }

    fn expression(&mut self, lowest: u8) -> Option<Value> {
        self.depth += 1;
        if self.depth > Limit::MacroDepth.value() {
            return None;
        }
        let mut left = self.operand()?;
        while let Some(operator) = self.rest.first().map(|next| next.token.text.as_str())
            && let Some(level) = precedence(operator).filter(|&level| level >= lowest)
        {
            self.eat(operator)?;
            left = if level == CONDITIONAL {
                let then = self.expression(0)?;
                self.eat(":")?;
                let otherwise = self.expression(CONDITIONAL)?;
                let bits = if left.bits != 0 { then.bits } else { otherwise.bits };
                Value { bits, unsigned: then.unsigned || otherwise.unsigned }
            } else {
                binary(operator, left, self.expression(level + 1)?)
            };
        }
        self.depth -= 1;
        Some(left)
    }

    fn operand(&mut self) -> Option<Value> {
        let token = self.rest.split_off_first()?.token;
        match (token.kind, token.text.as_str()) {
            (_, "(") => self.expression(0).filter(|_| self.eat(")").is_some()),
            (_, "!" | "not") => self.expression(UNARY).map(|value| Value::truth(value.bits == 0)),
            (_, "~" | "compl") => self.expression(UNARY).map(|value| Value { bits: !value.bits, ..value }),
            (_, "-") => self.expression(UNARY).map(|value| Value { bits: value.bits.wrapping_neg(), ..value }),
            (_, "+") => self.expression(UNARY),
            (TokenKind::Number, text) => integer(text),
            (TokenKind::Char, text) => character(text).map(|bits| Value { bits, unsigned: false }),
            (TokenKind::Word, word) => {
                self.skip_arguments();
                Some(Value::truth(word == "true"))
            }
            _ => None,
        }
    }

    /// A macro from a header out of sight may be called, as in `NCCL_VERSION(2, 9, 0)`. It counts as 0.
    fn skip_arguments(&mut self) {
        let mut depth = usize::from(self.eat("(").is_some());
        while depth > 0
            && let Some(piece) = self.rest.split_off_first()
        {
            depth = depth + usize::from(piece.is("(")) - usize::from(piece.is(")"));
        }
    }
}

fn binary(operator: &str, left: Value, right: Value) -> Value {
    let unsigned = left.unsigned || right.unsigned;
    let widen = |value: Value, unsigned| if unsigned { i128::from(value.bits as u64) } else { i128::from(value.bits) };
    let (a, b) = (widen(left, unsigned), widen(right, unsigned));
    let number = |wide: i128| Value { bits: wide as i64, unsigned };
    let shift = right.bits.clamp(0, 64);
    match operator {
        "||" | "or" => Value::truth(a != 0 || b != 0),
        "&&" | "and" => Value::truth(a != 0 && b != 0),
        "==" => Value::truth(a == b),
        "!=" | "not_eq" => Value::truth(a != b),
        "<" => Value::truth(a < b),
        ">" => Value::truth(a > b),
        "<=" => Value::truth(a <= b),
        ">=" => Value::truth(a >= b),
        "|" | "bitor" => number(a | b),
        "^" | "xor" => number(a ^ b),
        "&" | "bitand" => number(a & b),
        "<<" => Value { bits: (a << shift) as i64, ..left },
        ">>" => Value { bits: (widen(left, left.unsigned) >> shift) as i64, ..left },
        "+" => number(a + b),
        "-" => number(a - b),
        "*" => number(a.wrapping_mul(b)),
        // Division by zero is legal where `&&` or `?:` discards it.
        "/" => number(a.checked_div(b).unwrap_or(0)),
        "%" => number(a.checked_rem(b).unwrap_or(0)),
        _ => right,
    }
}

fn integer(text: &str) -> Option<Value> {
    let ExprKind::Int(value, _) = literal::number(text)? else { return None };
    Some(Value { bits: value as i64, unsigned: (value as i64) < 0 || text.contains(['u', 'U']) })
}

fn character(text: &str) -> Option<i64> {
    let inside = text.split_once('\'')?.1.strip_suffix('\'')?;
    match inside.chars().next()? {
        '\\' => literal::bytes(inside)?.first().map(|&byte| byte.into()),
        plain => Some(u32::from(plain).into()),
    }
}
