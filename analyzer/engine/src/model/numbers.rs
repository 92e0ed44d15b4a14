//! The library's functions of numbers.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::Span;
use cudalint_domain::{Int, Notes, Unit, Value, typed};
use cudalint_sema::Type;
use cudalint_symbolic::{Answer, Condition, Op, Poly};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::conversion::common_type;
use crate::exec::operand::Operand;

impl Executor<'_, '_> {
    /// The lesser or the greater of two numbers, each converted to `ty` first.
    pub(super) fn extreme(&mut self, op: Op, operands: [&Operand; 2], ty: Type, span: Span) -> Operand {
        let [Value::Int(x), Value::Int(y)] = operands.map(|operand| self.converted(operand, &ty)) else {
            return self.unknown(ty, span);
        };
        let is_plain = matches!((x.unit(), y.unit()), (Unit::Plain, Unit::Plain));
        let unit = if is_plain { Unit::Plain } else { Unit::Mixed };
        let notes = Notes { unit, overflow: x.overflow().or(y.overflow()).cloned(), ..Notes::default() };
        Operand::value(Int::noted(Poly::apply(op, &x.poly, &y.poly), notes), ty, span)
    }

    /// `std::gcd`. It is known where one of the two numbers is a small power of two, as in choosing a vector's width.
    pub(super) fn greatest_divisor(&mut self, operands: [&Operand; 2], span: Span) -> Operand {
        let ty = common_type(&operands[0].ty, &operands[1].ty);
        let [a, b] = operands.map(|it| self.int(&it.value).poly);
        let power = |it: &Poly| u8::try_from(it.as_constant()?).ok().filter(|it| it.is_power_of_two());
        let Some((most, other)) = power(&a).map(|it| (it, &b)).or(power(&b).map(|it| (it, &a))) else {
            return self.call_unseen(None, &operands.map(|it| CallArgument::of(it.clone())), false, span);
        };
        let divisor = (1..=most.ilog2()).map(|bits| Poly::from(1 << bits)).fold(Poly::ONE, |lesser, by| {
            Poly::choice(&Condition::Zero(Poly::apply(Op::Rem, other, &by)), &by, &lesser)
        });
        Operand::value(divisor, ty, span)
    }

    pub(super) fn rounded_quotient(&mut self, [count, share]: [&Operand; 2], span: Span) -> Operand {
        let ty = common_type(&count.ty, &share.ty);
        match count.value.poly().zip(share.value.poly()) {
            Some((count, share)) => Operand::value(Poly::apply(Op::Div, &(count + share).plus(-1), share), ty, span),
            None => self.unknown(ty, span),
        }
    }

    /// A negative number that is made unsigned becomes a large one, as in `min(i - 1, 31u)`.
    fn converted(&mut self, operand: &Operand, ty: &Type) -> Value {
        let unsigned = ty.integer().filter(|int| !int.signed);
        match (&operand.value, unsigned) {
            (Value::Int(int), Some(unsigned)) => {
                let is_negative = Condition::less(&int.poly, &Poly::ZERO);
                let wrapped = int.poly.plus(1 << unsigned.bits.min(64));
                let poly = match self.state.facts.decide(&is_negative) {
                    Answer::No => int.poly.clone(),
                    Answer::Yes => wrapped,
                    Answer::Unknown => Poly::choice(&is_negative, &wrapped, &int.poly),
                };
                self.convert_scalar(Int { poly, ..int.clone() }.into(), &operand.ty, ty)
            }
            (value, _) => self.convert_scalar(value.clone(), &operand.ty, ty),
        }
    }

    pub(super) fn absolute(&mut self, number: &Operand, span: Span) -> Operand {
        let ty = common_type(&number.ty, &number.ty);
        let value = match &number.value {
            Value::Int(int) if self.state.facts.range(&int.poly).low >= 0 => number.value.clone(),
            Value::Int(int) => Poly::apply(Op::Max, &int.poly, &-&int.poly).into(),
            Value::Float(value) => Value::Float(value.abs()),
            other => typed(Value::Unknown(mix(other.key(), name_key("abs"))), &ty),
        };
        Operand::value(value, ty, span)
    }

    pub(super) fn rounded(&mut self, number: &Operand, up: bool) -> Value {
        match self.convert_scalar(number.value.clone(), &Type::Unknown, &Type::Float(64)) {
            Value::Float(value) => Value::Float(if up { value.ceil() } else { value.floor() }),
            Value::Ratio(ratio) => {
                let dividend = if up { (&ratio.0 + &ratio.1).plus(-1) } else { ratio.0.clone() };
                Value::Ratio(Rc::new((Poly::apply(Op::Div, &dividend, &ratio.1), Poly::ONE)))
            }
            other => Value::Unknown(mix(other.key(), up.into())),
        }
    }
}

pub(super) fn mathematical(name: Name, values: &[Operand], span: Span) -> Operand {
    let ty = match &*name {
        "isnan" | "isinf" => Type::Bool,
        _ if name.ends_with('f') || values.iter().all(|it| it.ty == Type::Float(32)) => Type::Float(32),
        // An overload for a class may return anything.
        _ if values.iter().any(|it| it.ty.is_unknown()) => Type::Unknown,
        _ => Type::Float(64),
    };
    let result = |exact: f64| Value::Float(if ty == Type::Float(32) { f64::from(exact as f32) } else { exact });
    let value = match (&*name, constants(values).as_deref()) {
        ("sqrt" | "sqrtf", Some([x])) => result(x.sqrt()),
        ("pow" | "powf", Some([x, y])) => result(x.powf(*y)),
        ("log2" | "log2f", Some([x])) => result(x.log2()),
        _ => Value::Unknown(values.iter().map(|it| it.value.key()).fold(name_key(&name), mix)),
    };
    Operand::value(typed(value, &ty), ty, span)
}

fn constants(values: &[Operand]) -> Option<Vec<f64>> {
    let constant = |operand: &Operand| match &operand.value {
        Value::Float(value) => Some(*value),
        other => other.constant().map(|value| value as f64),
    };
    values.iter().map(constant).collect()
}
