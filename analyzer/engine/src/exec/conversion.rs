//! C's conversions between values that are not objects: to integers, to truth values, and from type to type.

use std::rc::Rc;

use cudalint_base::hash::{Derived, mix};
use cudalint_base::integer::{IntKind, IntType};
use cudalint_domain::{Int, Notes, RegionId, Rest, Unit, Value, typed};
use cudalint_sema::Type;
use cudalint_symbolic::{Atom, Condition, Op, Poly, Range};

use super::Executor;
use crate::track::Flow;

pub(super) fn wrapped(value: i128, ty: IntType) -> i128 {
    let range = Range::of(ty);
    if range.contains(value) {
        return value;
    }
    (value - range.low).rem_euclid(range.high - range.low + 1) + range.low
}

/// The usual arithmetic conversions.
pub(crate) fn common_type(a: &Type, b: &Type) -> Type {
    match (a, b, a.promoted().zip(b.promoted())) {
        (Type::Float(a), Type::Float(b), _) => Type::Float(*a.max(b)),
        (Type::Float(bits), ..) | (_, Type::Float(bits), _) => Type::Float(*bits),
        (.., Some((a, b))) if a.bits == b.bits => {
            let longer = if b.kind == IntKind::LongLong { b } else { a };
            Type::Int(IntType { signed: a.signed && b.signed, ..longer })
        }
        (.., Some((a, b))) => Type::Int(if a.bits > b.bits { a } else { b }),
        _ => Type::Unknown,
    }
}

/// What bytes that were stored as another type hold, as through a union or a cast pointer.
pub(super) fn reinterpreted(stored: Value, ty: &Type) -> Value {
    match (&stored, ty) {
        (Value::Float(_) | Value::Ratio(_), Type::Int(_) | Type::Enum(..)) => {
            Value::Unknown(Derived::BytesAsInteger.of(stored.key()))
        }
        (Value::Int(int), Type::Float(_)) if !int.poly.is_zero() => {
            Value::Unknown(Derived::BytesAsFloat.of(stored.key()))
        }
        (Value::Int(int), Type::Int(ty)) => match int.poly.as_constant().filter(|it| !Range::of(*ty).contains(*it)) {
            Some(constant) => Value::number(wrapped(constant, *ty)),
            None => stored,
        },
        _ => stored,
    }
}

fn rounded(value: f64, bits: u8) -> Value {
    Value::Float(if bits == 32 { f64::from(value as f32) } else { value })
}

impl Executor<'_, '_> {
    /// Any value as an integer. A pointer that is taken apart like this escapes.
    pub(crate) fn int(&mut self, value: &Value) -> Int {
        match value {
            Value::Int(int) => int.clone(),
            Value::Unknown(id) => Int::opaque(*id, Range::ALL),
            Value::Float(value) if value.abs() < 1e20 => Poly::from(*value as i128).into(),
            Value::Ratio(ratio) => {
                Int::noted(Poly::apply(Op::Div, &ratio.0, &ratio.1), Notes { unit: Unit::Mixed, ..Notes::default() })
            }
            Value::Pointer(pointer) if pointer.region == RegionId::NULL => pointer.offset.clone().into(),
            Value::Pointer(pointer) => {
                self.escape(pointer.region);
                Int::opaque(Derived::Address.of(value.key()), Range::at_least(0))
            }
            _ => self.opaque(Range::ALL).into(),
        }
    }

    /// The condition that a value is not zero or null.
    pub(crate) fn truth(&mut self, value: &Value) -> Condition {
        let holds = |holds: bool| Condition::NonZero(i128::from(holds).into());
        match value {
            Value::Float(value) => holds(*value != 0.0),
            Value::Ratio(ratio) => Condition::truth(&ratio.0),
            Value::Function(_) | Value::Class(_) => holds(true),
            Value::Pointer(pointer) if pointer.region.is_real() => match self.state.region(pointer.region) {
                Some(region)
                    if region.like.is_none()
                        && (region.extent.is_some() || (region.allocation().is_some() && !region.escaped)) =>
                {
                    region.presence.as_deref().cloned().unwrap_or(holds(true))
                }
                _ => Condition::truth(&Int::opaque(pointer.region.0, Range::ALL).poly),
            },
            Value::Pointer(pointer) if pointer.region == RegionId::UNSET => Condition::truth(&self.opaque(Range::ALL)),
            other => Condition::truth(&self.int(other).poly),
        }
    }

    /// Converts between types that are not classes.
    pub(crate) fn convert_scalar(&mut self, value: Value, from: &Type, to: &Type) -> Value {
        match (to, &value) {
            (_, Value::Unset) => value,
            (Type::Int(int @ IntType { kind: IntKind::AnyBitField, .. }), _) if value != Value::ZERO => {
                self.opaque(Range::of(*int)).into()
            }
            _ if from == to => value,
            (Type::Bool, _) => self.truth(&value).value().into(),
            (Type::Int(int) | Type::Enum(_, int, _), Value::Pointer(pointer))
                if (int.bits == 64 && pointer.region.is_real())
                    || (int.bits == 32 && self.context.launch.is_some() && self.is_shared_address(&value)) =>
            {
                value
            }
            (Type::Int(_) | Type::Enum(..), Value::Unknown(_)) => typed(value, to),
            (Type::Int(int), Value::Float(real)) if !Range::of(*int).contains(*real as i128) => {
                self.opaque(Range::of(*int)).into()
            }
            (Type::Int(int) | Type::Enum(_, int, _), _) => {
                if int.bits == 64 {
                    self.on_flow(&Flow::Widened { value: &value, from, span: self.context.statement_span });
                }
                let exact = self.int(&value);
                let is_narrower = from.integer().is_some_and(|own| !Range::of(own).within(Range::of(*int)));
                if int.bits == 32 && is_narrower && self.context.launch.is_none() {
                    self.on_flow(&Flow::Narrowed { value: &exact.poly, span: self.context.statement_span });
                }
                let exact = self.convert_products(exact, from, *int);
                self.fitted(exact, *int, is_narrower).into()
            }
            (Type::Float(bits), Value::Int(int)) => match int.poly.as_constant() {
                Some(constant) => rounded(constant as f64, *bits),
                None => Value::Ratio(Rc::new((int.poly.clone(), Poly::ONE))),
            },
            (Type::Float(bits), Value::Float(real)) => rounded(*real, *bits),
            (Type::Pointer(base), _) => self.convert_address(value, from.pointee().unwrap_or(&Type::Unknown), base),
            _ => value,
        }
    }

    /// The address of an object as that of one of its bases, or of what it is a base of.
    pub(super) fn convert_address(&mut self, address: Value, from: &Type, to: &Type) -> Value {
        // An object of unknown type is given too little room for the parts that it turns out to have.
        if let Some(region) = address.region().filter(|_| from.is_unknown() && to.class().is_some())
            && self.state.region(region).is_some_and(|it| !matches!(it.rest, Rest::Unknown(_)))
        {
            self.state.region_mut(region).rest = Rest::Unknown(self.fresh());
        }
        let Some((from, to)) = from.class().zip(to.class()).filter(|(from, to)| from != to) else { return address };
        let Value::Pointer(pointer) = &address else { return address };
        let up = self.resolver().base_offset(from, to).map(i128::from);
        let shift = up.or_else(|| self.resolver().base_offset(to, from).map(|down| -i128::from(down)));
        pointer.plus(&shift.unwrap_or(0).into()).into()
    }

    /// Brings an integer into a type's range. Constants wrap. A symbolic value is taken to fit, except where programs
    /// mean it to wrap, or where it is known not to fit. The path's facts are slow to ask, so they are asked only where
    /// a wrap is `likely`.
    pub(super) fn fitted(&mut self, int: Int, ty: IntType, likely: bool) -> Int {
        if let Some(constant) = int.poly.as_constant() {
            return Int { poly: wrapped(constant, ty).into(), ..int };
        }
        let range = Range::of(ty);
        let misses = |known: Range| known.high < range.low || known.low > range.high;
        let wraps = match int.poly.bounds() {
            bounds if bounds.within(range) => false,
            _ if ty.bits < 32 || matches!(ty.kind, IntKind::BitField(_)) => {
                !self.state.facts.range(&int.poly).within(range)
            }
            bounds if misses(bounds) => likely || !ty.signed,
            _ => likely && self.context.launch.is_none() && misses(self.state.facts.range(&int.poly)),
        };
        if wraps {
            Int { poly: Atom::opaque_from(mix(int.poly.id(), ty.bits.into()), int.poly.sources(), range).into(), ..int }
        } else {
            int
        }
    }
}
