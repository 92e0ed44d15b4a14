//! Operators on any operands: it finds the overloaded ones, and decides which operands are evaluated.

use super::arithmetic::common_type;
use super::call::Given;
use super::merger::choose_int;
use super::paths::Run;
use super::value::{Operand, Value};
use super::{Engine, walk};
use crate::ir::{BinaryOp, Expr, UnaryOp};
use crate::program::{INT, Type};
use crate::source::Span;
use crate::symbolic::{Answer, Condition, Poly};

fn spelling(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div => "/",
        Rem => "%",
        Shl => "<<",
        Shr => ">>",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        Eq => "==",
        Ne => "!=",
        And => "&&",
        Or => "||",
        Comma => ",",
    }
}

/// One of the two is of a class, which may define operators.
fn is_object(left: &Operand, right: &Operand) -> bool {
    left.ty.class().or(right.ty.class()).is_some()
}

impl<'p> Engine<'p> {
    pub(super) fn unary(&mut self, op: UnaryOp, inner: &'p Expr, span: Span) -> Run<Operand> {
        let operand = self.evaluate(inner)?;
        let number = |value| Operand::value(Value::number(value), Type::Int(INT), span);
        let (symbol, change) = match op {
            UnaryOp::AddressOf if operand.is_place() => {
                return Ok(Operand::value(operand.value, operand.ty.pointer(), span));
            }
            UnaryOp::AddressOf if operand.ty == Type::Function => return Ok(operand),
            UnaryOp::AddressOf => return Ok(self.unknown(Type::Unknown, span)),
            UnaryOp::PreIncrement | UnaryOp::PostIncrement => ("++", Some(BinaryOp::Add)),
            UnaryOp::PreDecrement | UnaryOp::PostDecrement => ("--", Some(BinaryOp::Sub)),
            UnaryOp::Deref => ("*", None),
            UnaryOp::Not => ("!", None),
            UnaryOp::Minus => ("-", None),
            UnaryOp::Plus => ("+", None),
            UnaryOp::Complement => ("~", None),
        };
        if let Some(result) = self.overloaded(symbol, std::slice::from_ref(&operand), span)? {
            return Ok(result);
        }
        let old = self.scalar(operand.clone())?;
        Ok(match (op, change) {
            (_, Some(change)) => {
                let new = self.binary(change, &old, &number(1), span);
                let stored = self.assign_to(operand, Given::of(new), span)?;
                if matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement) { stored } else { old }
            }
            (UnaryOp::Deref, _) => self.dereference(&old, span),
            (UnaryOp::Not, _) => Operand::value(self.truth(&old.value).negated().value(), Type::Bool, span),
            (UnaryOp::Minus, _) => self.binary(BinaryOp::Sub, &number(0), &old, span),
            (UnaryOp::Complement, _) => self.binary(BinaryOp::Sub, &number(-1), &old, span),
            _ => old,
        })
    }

    pub(super) fn operate(&mut self, op: BinaryOp, left: Operand, right: Operand, span: Span) -> Run<Operand> {
        if is_object(&left, &right)
            && let Some(result) = self.overloaded(spelling(op), &[left.clone(), right.clone()], span)?
        {
            return Ok(result);
        }
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) && !left.ty.is_arithmetic() {
            let peeked = self.peek(&left);
            if peeked.poly().is_none() {
                return self.stream_operator(op == BinaryOp::Shr, left, right, span);
            }
        }
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        Ok(self.binary(op, &left, &right, span))
    }

    /// Evaluates something with no effects as if a condition held.
    fn provided<T>(&mut self, condition: &Condition, run: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let before = (self.state.facts.clone(), self.state.trail.clone());
        self.state.facts.assume(condition);
        self.state.decided(condition.clone());
        let result = run(self);
        (self.state.facts, self.state.trail) = before;
        result
    }

    pub(super) fn logical(&mut self, is_and: bool, a: &'p Expr, b: &'p Expr, span: Span) -> Run<Operand> {
        let first = self.condition(a)?;
        let goes_on = if is_and { first } else { first.negated() };
        let short = Poly::from(i128::from(!is_and));
        let value = if self.state.facts.decide(&goes_on) == Answer::Unknown && walk::is_pure(b) {
            Poly::choice(&goes_on, &self.provided(&goes_on, |engine| engine.condition(b))?.value(), &short)
        } else if self.branch(&goes_on)? {
            self.condition(b)?.value()
        } else {
            short
        };
        Ok(Operand::value(value, Type::Bool, span))
    }

    pub(super) fn conditional(&mut self, test: &'p Expr, yes: &'p Expr, no: &'p Expr, span: Span) -> Run<Operand> {
        let condition = self.condition(test)?;
        if self.state.facts.decide(&condition) == Answer::Unknown && walk::is_pure(yes) && walk::is_pure(no) {
            let a = self.provided(&condition, |engine| engine.rvalue(yes))?;
            let b = self.provided(&condition.negated(), |engine| engine.rvalue(no))?;
            let ty = if a.ty == b.ty { a.ty.clone() } else { common_type(&a.ty, &b.ty) };
            match (&a.value, &b.value) {
                (Value::Int(x), Value::Int(y)) => return Ok(Operand::value(choose_int(&condition, x, y), ty, span)),
                (x, y) if ![x, y].iter().any(|it| self.is_tracked(it)) => return Ok(self.unknown(ty.decayed(), span)),
                _ => {}
            }
        }
        let taken = if self.branch(&condition)? { yes } else { no };
        self.evaluate(taken)
    }

    fn is_tracked(&self, value: &Value) -> bool {
        matches!(value, Value::Function(_)) || value.region().is_some_and(|region| self.state.region(region).is_some())
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &'p Expr,
        value: &'p Expr,
        span: Span,
    ) -> Run<Operand> {
        let mut given = self.given(value)?;
        let place = self.evaluate(target)?;
        if let Some(op) = op {
            if is_object(&place, &given.operand)
                && let Some(result) =
                    self.overloaded(&format!("{}=", spelling(op)), &[place.clone(), given.operand.clone()], span)?
            {
                return Ok(result);
            }
            given = Given::of(self.operate(op, place.clone(), given.operand, span)?);
        } else {
            self.note_status_stored(&given, &place);
        }
        self.assign_to(place, given, span)
    }

    pub(super) fn fold(&mut self, op: BinaryOp, pattern: &'p Expr, init: Option<&'p Expr>, span: Span) -> Run<Operand> {
        let mut result = init.map(|init| self.rvalue(init)).transpose()?;
        for element in self.expand(pattern)? {
            result = Some(match (result, op) {
                (None, _) | (_, BinaryOp::Comma) => element.operand,
                (Some(_), BinaryOp::And | BinaryOp::Or) => self.unknown(Type::Bool, span),
                (Some(earlier), _) => self.operate(op, earlier, element.operand, span)?,
            });
        }
        Ok(result.unwrap_or_else(|| self.unknown(Type::Unknown, span)))
    }
}
