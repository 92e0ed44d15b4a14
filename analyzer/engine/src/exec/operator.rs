//! Operators on any operands: it finds the overloaded ones, and decides which operands are evaluated.

use std::sync::LazyLock;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{Value, choose_int};
use cudalint_sema::{Category, Entity, INT, Packs, Type};
use cudalint_symbolic::{Answer, Poly};
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind, UnaryOp};
use cudalint_syntax::walk;

use super::Executor;
use super::call::CallArgument;
use super::conversion::common_type;
use super::operand::Operand;
use super::paths::{Run, Stop};
use crate::track::Flow;

static ADDRESS_OF: LazyLock<Name> = LazyLock::new(|| "operator&".into());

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

/// Whether the program may define operators for the operand's type.
fn has_operators(operand: &Operand) -> bool {
    matches!(operand.ty, Type::Class(..) | Type::Enum(..)) && operand.ty.status().is_none()
}

/// The type of `c ? a : b`.
fn either_type(a: &Type, b: &Type) -> Type {
    let is_null = |ty: &Type| ty.is_null_pointer() || ty.integer().is_some();
    match (a, b) {
        (Type::Pointer(_), _) if is_null(b) => a.clone(),
        (_, Type::Pointer(_)) if is_null(a) => b.clone(),
        (_, Type::Pointer(pointee)) if a == b && pointee.is_const() => b.clone(),
        _ if a == b => a.decayed(),
        _ => common_type(a, b),
    }
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn unary(&mut self, op: UnaryOp, inner: &'p Expr, span: Span) -> Run<Operand> {
        let operand = self.evaluate(inner)?;
        let number = |value| Operand::value(Value::number(value), Type::Int(INT), span);
        let (symbol, change) = match op {
            UnaryOp::AddressOf if operand.is_place() => {
                // In the models, `&` is the built-in operator.
                if operand.ty.class().is_some()
                    && !span.is_built_in()
                    && let Some(result) = self.call_method(&operand, *ADDRESS_OF, Vec::new(), span)?
                {
                    return Ok(result);
                }
                return Ok(Operand::value(operand.value.clone(), operand.qualified_type().pointer(), span));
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
        if has_operators(&operand) {
            let is_postfix = matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
            let given = [CallArgument::of(operand.clone()), CallArgument::of(number(0))];
            if let Some(result) = self.overloaded(symbol, &given[..1 + usize::from(is_postfix)], span)? {
                return Ok(result);
            }
        }
        let old = self.scalar_as(operand.clone(), (op == UnaryOp::Not).then_some(&Type::Bool))?;
        Ok(match (op, change) {
            (_, Some(change)) => {
                let new = self.binary(change, &old, &number(1), span);
                let stored = self.assign_to(operand, CallArgument::of(new), span)?;
                if matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement) { stored } else { old }
            }
            (UnaryOp::Deref, _) => self.dereference(&old, span),
            (UnaryOp::Not, _) => Operand::value(self.truth(&old.value).negated().value(), Type::Bool, span),
            (UnaryOp::Minus, _) => self.binary(BinaryOp::Sub, &number(0), &old, span),
            (UnaryOp::Complement, _) => self.binary(BinaryOp::Sub, &number(-1), &old, span),
            _ if old.ty.integer().is_some() => self.binary(BinaryOp::Add, &old, &number(0), span),
            _ => old,
        })
    }

    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        left: CallArgument<'p>,
        right: CallArgument<'p>,
        span: Span,
    ) -> Run<Operand> {
        if (has_operators(&left.operand) || has_operators(&right.operand))
            && let Some(result) = self.overloaded(spelling(op), &[left.clone(), right.clone()], span)?
        {
            return Ok(result);
        }
        let (left, right) = (left.operand, right.operand);
        // An archive's `&` fills the variable on its right.
        if op == BinaryOp::BitAnd && left.ty.is_unknown() && self.peek(&left).poly().is_none() {
            return self.stream_operator(!right.is_const, left, right, span);
        }
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) && !left.ty.is_arithmetic() {
            let peeked = self.peek(&left);
            if peeked.poly().is_none() {
                return self.stream_operator(op == BinaryOp::Shr, left, right, span);
            }
        }
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        if matches!(op, BinaryOp::Div | BinaryOp::Rem)
            && right.value == Value::ZERO
            && right.ty.integer().is_some()
            && left.ty.integer().is_some()
        {
            // The host traps. A kernel goes on with some number.
            let traps = self.context.launch.is_none() && !self.context.is_syntactic;
            return if traps { Err(Stop) } else { Ok(self.unknown(common_type(&left.ty, &right.ty), span)) };
        }
        Ok(self.binary(op, &left, &right, span))
    }

    pub(super) fn logical(&mut self, is_and: bool, a: &'p Expr, b: &'p Expr, span: Span) -> Run<Operand> {
        let first = self.condition(a)?;
        let goes_on = if is_and { first } else { first.negated() };
        let short = Poly::from(i128::from(!is_and));
        let value = if self.state.facts.decide(&goes_on) == Answer::Unknown && walk::is_pure(b) {
            Poly::choice(&goes_on, &self.provided(&goes_on, |exec| exec.condition(b))?.value(), &short)
        } else if self.branch_in_place(&goes_on)? {
            self.condition(b)?.value()
        } else {
            short
        };
        Ok(Operand::value(value, Type::Bool, span))
    }

    pub(super) fn conditional(
        &mut self,
        test: &'p Expr,
        yes: Option<&'p Expr>,
        no: &'p Expr,
        span: Span,
    ) -> Run<Operand> {
        let Some(yes) = yes.or(walk::is_pure(test).then_some(test)) else { return self.first_or_else(test, no) };
        let condition = self.condition(test)?;
        if self.state.facts.decide(&condition) == Answer::Unknown && walk::is_pure(yes) && walk::is_pure(no) {
            let a = self.provided(&condition, |exec| exec.rvalue(yes))?;
            let b = self.provided(&condition.negated(), |exec| exec.rvalue(no))?;
            let ty = either_type(&a.ty, &b.ty);
            match (&self.convert_scalar(a.value, &a.ty, &ty), &self.convert_scalar(b.value, &b.ty, &ty)) {
                (Value::Int(x), Value::Int(y)) => return Ok(Operand::value(choose_int(&condition, x, y), ty, span)),
                (x, y) if ![x, y].iter().any(|it| self.is_tracked(it)) => return Ok(self.unknown(ty.decayed(), span)),
                _ => {}
            }
        }
        let (taken, other) = if self.branch_in_place(&condition)? { (yes, no) } else { (no, yes) };
        let result = self.evaluate(taken)?;
        self.beside_arm(result, other)
    }

    /// `first ?: second`, which evaluates `first` once.
    fn first_or_else(&mut self, first: &'p Expr, second: &'p Expr) -> Run<Operand> {
        let value = self.rvalue(first)?;
        let tested = self.scalar_as(value.clone(), Some(&Type::Bool))?;
        let condition = self.truth(&tested.value);
        if self.branch_in_place(&condition)? {
            return self.beside_arm(value, second);
        }
        let result = self.evaluate(second)?;
        self.beside_type(result, &value.ty)
    }

    /// The value of one arm of `?:`, in the type that it has in common with the other.
    fn beside_arm(&mut self, result: Operand, other: &'p Expr) -> Run<Operand> {
        // `cond ? kept : Vector()` is a temporary either way.
        if result.category == Category::Place && result.ty.class().is_some() && self.makes_object(other, &result.ty) {
            let (ty, span) = (result.ty.clone(), result.span);
            return self.construct_from(&ty, vec![CallArgument::of(result)], span);
        }
        let converts = result.ty.is_arithmetic() || result.ty.is_null_pointer();
        let other = if converts { self.arm_type(other) } else { Type::Unknown };
        self.beside_type(result, &other)
    }

    /// Whether an expression is sure to give a new object of this class.
    fn makes_object(&mut self, expr: &'p Expr, class: &Type) -> bool {
        let callee = match &expr.kind {
            ExprKind::Construct(ty, ..) => return self.local_type(ty) == *class,
            ExprKind::Call(call) => &call.callee.kind,
            _ => return false,
        };
        match if let ExprKind::Name(path) = callee { self.find(path) } else { None } {
            Some(Entity::Type(ty)) => ty == *class,
            Some(Entity::Functions(found)) => found.iter().all(|it| {
                let function = self.resolver().function_in(it).filter(|function| function.templates.is_empty());
                function.is_some_and(|function| self.resolver().resolve_type(&function.result, &it.scope) == *class)
            }),
            _ => false,
        }
    }

    fn beside_type(&mut self, result: Operand, other: &Type) -> Run<Operand> {
        if result.ty.is_arithmetic() || result.ty.is_null_pointer() {
            let ty = either_type(&result.ty, other);
            if !ty.is_unknown() && ty.key() != result.ty.key() {
                return self.convert(CallArgument::of(result), &ty);
            }
        }
        Ok(result)
    }

    fn is_tracked(&self, value: &Value) -> bool {
        matches!(value, Value::Function(_))
            || self.names.is_kept_pointer(value)
            || value.region().is_some_and(|region| self.state.region(region).is_some())
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &'p Expr,
        value: &'p Expr,
        span: Span,
    ) -> Run<Operand> {
        let mut given = self.evaluate_argument(value)?;
        let place = self.evaluate(target)?;
        if let Some(op) = op {
            if (has_operators(&place) || has_operators(&given.operand))
                && let Some(result) = self.overloaded(
                    &format!("{}=", spelling(op)),
                    &[CallArgument::of(place.clone()), given.clone()],
                    span,
                )?
            {
                return Ok(result);
            }
            given = CallArgument::of(self.operate(op, CallArgument::of(place.clone()), given, span)?);
        } else {
            self.on_flow(&Flow::Assigned { source: &given, place: &place });
        }
        self.assign_to(place, given, span)
    }

    pub(super) fn fold(
        &mut self,
        op: BinaryOp,
        pattern: &'p Expr,
        init: Option<&'p Expr>,
        is_right: bool,
        span: Span,
    ) -> Run<Operand> {
        let (scope, packs) = (self.frame.scope.clone(), Packs::in_expression(pattern, &self.frame.scope));
        let Some(length) = packs.length() else { return Ok(self.unknown_expansion(pattern)) };
        let mut terms: Vec<_> = (0..length).map(|at| (Some(at), pattern)).collect();
        if let Some(init) = init {
            terms.insert(if is_right { length } else { 0 }, (None, init));
        }
        let (mut values, mut is_cut_short) = (Vec::new(), false);
        for (at, term) in terms {
            at.inspect(|&at| packs.bind(at, &mut self.frame.scope));
            let goes_on = match op {
                BinaryOp::And | BinaryOp::Or => self.test(term).map(|holds| holds == (op == BinaryOp::And)),
                _ => self.evaluate(term).map(|value| values.push(value)).map(|()| true),
            };
            self.frame.scope = scope.clone();
            is_cut_short = !goes_on?;
            if is_cut_short {
                break;
            }
        }
        match op {
            BinaryOp::And | BinaryOp::Or => {
                Ok(Operand::value(Value::number((is_cut_short != (op == BinaryOp::And)).into()), Type::Bool, span))
            }
            BinaryOp::Comma => Ok(values.pop().unwrap_or(Operand::void(span))),
            _ => {
                if !is_right {
                    values.reverse();
                }
                let mut result = values.pop().unwrap_or_else(|| self.unknown(Type::Unknown, span));
                while let Some(next) = values.pop() {
                    let (left, right) = if is_right { (next, result) } else { (result, next) };
                    result = self.operate(op, CallArgument::of(left), CallArgument::of(right), span)?;
                }
                Ok(result)
            }
        }
    }
}
