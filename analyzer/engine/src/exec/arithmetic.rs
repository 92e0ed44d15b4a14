//! C's operators on values that are not objects: integers, floating-point numbers and addresses.

use std::rc::Rc;

use cudalint_base::hash::{Derived, mix};
use cudalint_base::integer::IntType;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Notes, Overflow, Pointer, RegionId, Scale, Unit, Value, typed};
use cudalint_events::{Argument, Event};
use cudalint_sema::{LONG, Type};
use cudalint_symbolic::{Atom, AtomKind, Condition, Op, Poly, Range, Source};
use cudalint_syntax::ir::BinaryOp;

use super::Executor;
use super::conversion::{common_type, wrapped};
use super::operand::Operand;
use crate::track::{Flow, Operation};

/// The largest value that a run-time input is taken to have when a product is tested for overflow.
const LARGE_INPUT: i128 = 32_768;

fn comparison(op: BinaryOp, a: &Poly, b: &Poly) -> Option<Condition> {
    Some(match op {
        BinaryOp::Lt => Condition::less(a, b),
        BinaryOp::Le => Condition::at_most(a, b),
        BinaryOp::Gt => Condition::less(b, a),
        BinaryOp::Ge => Condition::at_most(b, a),
        BinaryOp::Eq => Condition::equal(a, b),
        BinaryOp::Ne => Condition::equal(a, b).negated(),
        _ => return None,
    })
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Lt | Le | Gt | Ge | Eq | Ne)
}

/// Whether an operator's result counts bytes, given which of its operands do.
fn unit_of(op: BinaryOp, a: &Int, b: &Int, span: Span) -> Unit {
    use BinaryOp::{Add, Mul, Shl, Sub};
    let is_wide = |scale: &Scale| scale.size != Poly::ONE;
    match (op, a.unit(), b.unit()) {
        (_, Unit::Plain, Unit::Plain) => Unit::Plain,
        (Mul, Unit::Bytes(x), Unit::Bytes(y)) if is_wide(x) && is_wide(y) => Unit::Twice(span),
        (Mul, Unit::Bytes(x), Unit::Bytes(_)) => if is_wide(x) { a } else { b }.unit().clone(),
        (Mul, unit, Unit::Plain) | (Mul, Unit::Plain, unit) | (Shl, unit, Unit::Plain) => unit.clone(),
        (Add | Sub, Unit::Bytes(x), Unit::Bytes(y)) if x.size == y.size => a.unit().clone(),
        (Add | Sub, unit, Unit::Plain) if b.poly.is_zero() => unit.clone(),
        (Add | Sub, Unit::Plain, unit) if a.poly.is_zero() => unit.clone(),
        (Add, Unit::Bytes(scale), Unit::Plain) if is_wide(scale) => Unit::Partly(scale.clone(), b.poly.clone()),
        (Add, Unit::Plain, Unit::Bytes(scale)) if is_wide(scale) => Unit::Partly(scale.clone(), a.poly.clone()),
        (Add, Unit::Partly(scale, plain), Unit::Plain) => Unit::Partly(scale.clone(), plain + &b.poly),
        _ => Unit::Mixed,
    }
}

/// How many innermost elements an array has, as far as its lengths are known.
fn element_count(ty: &Type) -> Poly {
    match ty {
        Type::Array(element, Some(length)) => &element_count(element) * length,
        _ => Poly::ONE,
    }
}

/// What an atom can be where no input is negative.
fn range_as_size(atom: &Atom) -> Range {
    let of = |poly: &Poly| poly.range_with(&mut range_as_size);
    match atom.kind() {
        AtomKind::Choice(_, yes, no) => of(yes).hull(of(no)),
        AtomKind::Op(_, a, b) if of(a).low < 0 || of(b).low < 0 => atom.bounds(),
        _ => Range::new(atom.bounds().low.max(0), atom.bounds().high.max(0)),
    }
}

/// Whether floating point holds a quotient with this divisor without rounding it.
fn divides_exactly(divisor: &Poly) -> bool {
    divisor.as_constant().is_some_and(|it| it.unsigned_abs().is_power_of_two())
}

fn ratio(value: &Value) -> Option<(Poly, Poly)> {
    match value {
        Value::Ratio(ratio) => Some((**ratio).clone()),
        Value::Float(value) if value.fract() == 0.0 && value.abs() < 1e18 => Some(((*value as i128).into(), Poly::ONE)),
        _ => None,
    }
}

impl Executor<'_, '_> {
    /// Applies a built-in operator to two operands that have been loaded.
    pub(crate) fn binary(&mut self, op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Operand {
        if self.context.launch.is_some() {
            if op == BinaryOp::Mul {
                self.on_flow(&Flow::Multiplied([a, b]));
            }
            self.on_flow(&Flow::Computed([a, b]));
        }
        let is_address = |operand: &Operand| {
            matches!(operand.ty, Type::Pointer(_) | Type::Function) || operand.value.region().is_some()
        };
        if is_address(a) || is_address(b) {
            return match op {
                BinaryOp::Add if is_address(b) && !is_address(a) => self.advance(b, a, 1, span),
                BinaryOp::Add | BinaryOp::Sub if !is_address(b) => {
                    self.advance(a, b, if op == BinaryOp::Add { 1 } else { -1 }, span)
                }
                _ => self.on_addresses(op, a, b, span),
            };
        }
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let ty = common_type(&a.ty, if is_shift { &a.ty } else { &b.ty });
        if matches!(ty, Type::Float(_)) || [a, b].iter().any(|it| matches!(it.value, Value::Float(_) | Value::Ratio(_)))
        {
            return self.on_floats(op, a, b, ty, span);
        }
        // In `unsigned + -1`, the operand and the sum both wrap, which leaves the sum exact.
        let wraps_back = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)
            && [a, b].iter().any(|it| it.value.constant().is_none());
        let [x, y] = [a, b].map(|operand| {
            let int = self.int(&operand.value);
            match ty.integer().filter(|_| !is_shift && !wraps_back) {
                Some(ty) => self.fitted(int, ty, !ty.signed && operand.ty.integer().is_some_and(|own| own.signed)),
                None => int,
            }
        });
        if is_shift && ty.integer().zip(y.poly.as_constant()).is_some_and(|(ty, by)| by < 0 || by >= ty.bits.into()) {
            return self.unknown(ty, span);
        }
        let (x, y) = match ty.integer().filter(|int| !int.signed) {
            Some(ty) => {
                // As in `(n - 1) / 256 + 1`, and in a loop's `i < n - 1`.
                let (divides, bounds) = (matches!(op, BinaryOp::Div | BinaryOp::Shr), self.frame.loops > 0);
                (self.unsigned_operand(op, x, ty, divides), self.unsigned_operand(op, y, ty, divides || bounds))
            }
            None => (x, y),
        };
        self.on_operator(&Operation { op, operands: [a, b], values: [&x, &y], ty: &ty, span });
        match comparison(op, &x.poly, &y.poly) {
            Some(_) if self.compares_wrapped(&ty, op, &x.poly, &y.poly) => {
                let sources = x.poly.sources().with(y.poly.sources());
                let verdict =
                    Atom::opaque_from(mix(mix(op as u64, x.poly.id()), y.poly.id()), sources, Range::new(0, 1));
                Operand::value(Poly::from(verdict), Type::Bool, span)
            }
            Some(condition) => Operand::value(condition.value(), Type::Bool, span),
            // With an operand of unknown type, this may be a floating-point division.
            None if op == BinaryOp::Div
                && ty == Type::Unknown
                && !(a.value.poly().is_some() && b.value.poly().is_some()) =>
            {
                Operand::value(Value::Unknown(mix(x.poly.id(), y.poly.id())), ty, span)
            }
            None => Operand::value(self.on_ints(op, &x, &y, ty.integer(), span), ty, span),
        }
    }

    /// An operand of an unsigned operator, which may tell a negative number from the large one that it becomes.
    ///
    /// Where only a negative input makes it negative, the path goes on with the other inputs alone, for which it is
    /// exact. Any other, such as the `n - 1` of `n - 1 < 8u`, wraps as it does at run time, unless it `is_size`.
    fn unsigned_operand(&mut self, op: BinaryOp, int: Int, ty: IntType, is_size: bool) -> Int {
        use BinaryOp::{Div, Ge, Gt, Le, Lt, Rem, Shr};
        let poly = &int.poly;
        let may_wrap = matches!(op, Div | Rem | Shr | Lt | Le | Gt | Ge)
            && poly.sources().is_free()
            && poly.bounds().low < 0
            && self.state.facts.range(poly).low < 0;
        if !may_wrap {
            return int;
        }
        let (mut facts, fits) = (self.state.facts.clone(), Condition::NonNegative(poly.clone()));
        if poly.range_with(&mut range_as_size).low >= 0 && facts.assume(&fits) {
            self.state.facts = facts;
            return int;
        }
        let poly = match op {
            _ if is_size => return int,
            Rem => Poly::apply(Op::And, poly, &Range::of(ty).high.into()),
            _ => Poly::choice(&fits, poly, &poly.plus(Range::of(ty).high + 1)),
        };
        Int { poly, ..int }
    }

    /// An unsigned comparison of an index that can be negative, such as `i - 1 < n`, tests both ends at once.
    fn compares_wrapped(&self, ty: &Type, op: BinaryOp, a: &Poly, b: &Poly) -> bool {
        let may_wrap = |poly: &Poly| {
            poly.sources().has_index() && poly.constant_part() < 0 && self.state.facts.range(poly).low < 0
        };
        ty.integer().is_some_and(|int| !int.signed)
            && !matches!(op, BinaryOp::Eq | BinaryOp::Ne)
            && may_wrap(a)
            && !b.sources().has_index()
    }

    fn on_ints(&mut self, op: BinaryOp, a: &Int, b: &Int, ty: Option<IntType>, span: Span) -> Int {
        let (x, y) = (&a.poly, &b.poly);
        let exact = match op {
            BinaryOp::Add => x + y,
            BinaryOp::Sub => x - y,
            BinaryOp::Mul => x * y,
            BinaryOp::Div => Poly::apply(Op::Div, x, y),
            BinaryOp::Rem => Poly::apply(Op::Rem, x, y),
            BinaryOp::Shl => Poly::apply(Op::Shl, x, y),
            BinaryOp::Shr => Poly::apply(Op::Shr, x, y),
            BinaryOp::BitAnd => Poly::apply(Op::And, x, y),
            BinaryOp::BitOr => Poly::apply(Op::Or, x, y),
            _ => Poly::apply(Op::Xor, x, y),
        };
        if op == BinaryOp::Rem
            && ty.is_some_and(|ty| !ty.signed)
            && exact.bounds().low < 0
            && !exact.sources().has_index()
        {
            self.state.facts.assume(&Condition::NonNegative(exact.clone()));
        }
        let narrow = ty.filter(|ty| ty.bits == 32 && op == BinaryOp::Mul);
        let overflows =
            narrow.is_some_and(|ty| self.largest(&exact).is_some_and(|largest| largest > Range::of(ty).high));
        let is_bounded = matches!(op, BinaryOp::Rem | BinaryOp::BitAnd);
        let overflow = a.overflow().or(b.overflow()).cloned().filter(|_| !is_bounded);
        let overflow = overflow.or_else(|| overflows.then(|| Overflow { span, product: exact.as_constant() }));

        let divisor = match op {
            BinaryOp::Div => Some(y.clone()),
            BinaryOp::Add if a.divisor().is_some() && y.bounds().within(Range::new(0, 1)) => a.divisor().cloned(),
            BinaryOp::Add if b.divisor().is_some() && x.bounds().within(Range::new(0, 1)) => b.divisor().cloned(),
            _ => None,
        };
        // In `-1u + n`, the sum wraps back.
        let beyond = |ty: &IntType| !ty.signed && ty.bits < 128 && exact.constant_part() > Range::of(*ty).high;
        let exact = match ty.filter(beyond) {
            Some(ty) => exact.plus(wrapped(exact.constant_part(), ty) - exact.constant_part()),
            None => exact,
        };
        let products = self.products_in(op, [a, b], &exact, ty, span);
        let int = Int::noted(exact, Notes { unit: unit_of(op, a, b, span), overflow, divisor, products });
        match ty {
            Some(ty) => self.fitted(int, ty, !ty.signed && op == BinaryOp::Sub),
            None => int,
        }
    }

    /// The most that constants and plausible inputs make of a value.
    fn largest(&self, poly: &Poly) -> Option<i128> {
        fn plausible(exec: &Executor, atom: &Atom) -> Range {
            let of = |poly: &Poly| poly.range_with(&mut |inner| plausible(exec, inner));
            let known = exec.state.facts.range(&atom.clone().into());
            match atom.kind() {
                AtomKind::Choice(_, yes, no) => of(yes).hull(of(no)).meet(known),
                AtomKind::Symbol(Source::Input) => Range::exactly(known.high.min(LARGE_INPUT.max(known.low))),
                AtomKind::Op(op, a, b) => op.evaluate(of(a).high, of(b).high).map_or(Range::exactly(1), Range::exactly),
                _ => Range::exactly(1),
            }
        }
        let is_free = poly.atoms().all(|atom| match atom.kind() {
            AtomKind::Choice(_, yes, no) => yes.sources().with(no.sources()).is_free(),
            _ => atom.sources().is_free(),
        });
        is_free.then(|| poly.range_with(&mut |atom| plausible(self, atom)).high.min(self.state.facts.range(poly).high))
    }

    fn on_floats(&mut self, op: BinaryOp, a: &Operand, b: &Operand, ty: Type, span: Span) -> Operand {
        let precision = if matches!(ty, Type::Float(32)) && !a.ty.is_unknown() && !b.ty.is_unknown() { 32 } else { 64 };
        let [x, y] = [a, b].map(|it| self.convert_scalar(it.value.clone(), &Type::Unknown, &Type::Float(precision)));
        let unknown = Value::Unknown(mix(mix(op as u64, x.key()), y.key()));
        if is_comparison(op) {
            let order = if let (Value::Float(x), Value::Float(y)) = (&x, &y) { x.partial_cmp(y) } else { None };
            let condition = order.and_then(|order| comparison(op, &(order as i128).into(), &Poly::ZERO));
            return Operand::value(
                condition.map_or(typed(unknown, &Type::Bool), |it| it.value().into()),
                Type::Bool,
                span,
            );
        }
        // A rounded quotient is off by a little, so `n / 49.f * 49` may fall short of `n`. A further division of it
        // still gives a whole number wherever the exact one does.
        let ratios = ratio(&x).zip(ratio(&y));
        let ratios = ratios.filter(|(x, y)| (op == BinaryOp::Div || divides_exactly(&x.1)) && divides_exactly(&y.1));
        let value = match (op, &x, &y, ratios) {
            (BinaryOp::Add, Value::Float(x), Value::Float(y), _) => Value::Float(x + y),
            (BinaryOp::Sub, Value::Float(x), Value::Float(y), _) => Value::Float(x - y),
            (BinaryOp::Mul, Value::Float(x), Value::Float(y), _) => Value::Float(x * y),
            (BinaryOp::Div, Value::Float(x), Value::Float(y), _) => Value::Float(x / y),
            (BinaryOp::Mul, .., Some((x, y))) => Value::Ratio(Rc::new((&x.0 * &y.0, &x.1 * &y.1))),
            (BinaryOp::Div, .., Some((x, y))) => Value::Ratio(Rc::new((&x.0 * &y.1, &x.1 * &y.0))),
            (BinaryOp::Add, .., Some((x, y))) if x.1 == y.1 => Value::Ratio(Rc::new((&x.0 + &y.0, x.1))),
            (BinaryOp::Sub, .., Some((x, y))) if x.1 == y.1 => Value::Ratio(Rc::new((&x.0 - &y.0, x.1))),
            _ => unknown,
        };
        Operand::value(self.convert_scalar(value, &Type::Float(64), &ty), ty, span)
    }

    /// `pointer + sign * index`
    pub(crate) fn advance(&mut self, pointer: &Operand, index: &Operand, sign: i128, span: Span) -> Operand {
        self.on_flow(&Flow::Widened { value: &index.value, from: &index.ty, span });
        let index = self.int(&index.value);
        let step = match &pointer.ty {
            Type::Pointer(element) => self.resolver().size_of(element),
            ty => ty.integer().map(|_| Poly::ONE),
        };
        if matches!(index.unit(), Unit::Bytes(_)) && !self.is_muted() {
            let site = self.context.site_at(span);
            let element = self.element_of(&pointer.ty);
            let pointer = Argument { element, ..Argument::new(pointer.value.clone(), pointer.span) };
            self.emit(&Event::Advance { site: &site, pointer: &pointer, by: &index });
        }
        let step = step.unwrap_or_else(|| {
            let element =
                Poly::symbol(Derived::SizeOfPointee.of(pointer.value.key()), Source::SizeOf, Range::new(1, 1 << 24));
            &element * &pointer.ty.pointee().map_or(Poly::ONE, element_count)
        });
        if !index.products().is_empty() {
            self.on_flow(&Flow::Indexed { region: pointer.value.address().region, index: &index, span });
        }
        let address: Pointer = pointer.value.address().plus(&(&index.poly * &step).times(sign));
        Operand::value(address, pointer.ty.clone(), span)
    }

    fn on_addresses(&mut self, op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Operand {
        let (x, y) = (a.value.address(), b.value.address());
        let is_null = |operand: &Operand| operand.value == Value::ZERO;
        let is_own = |exec: &Self, pointer: &Pointer| {
            exec.state.region(pointer.region).is_some_and(|it| it.extent.is_some() && it.assumed.is_none())
        };
        let condition = match (op, &a.value, &b.value) {
            (BinaryOp::Eq | BinaryOp::Ne, ..) if is_null(a) || is_null(b) => {
                let truth = self.truth(if is_null(a) { &b.value } else { &a.value });
                Some(if op == BinaryOp::Eq { truth.negated() } else { truth })
            }
            (_, Value::Int(x), Value::Int(y)) => comparison(op, &x.poly, &y.poly),
            (_, Value::Function(x), Value::Function(y)) => {
                comparison(op, &i128::from(x.0).into(), &i128::from(y.0).into())
            }
            (BinaryOp::Sub, ..) if x.region == y.region => {
                let step = a.ty.pointee().map_or(Some(Poly::ONE), |element| self.resolver().size_of(element));
                let distance = step.map(|step| Poly::apply(Op::Div, &(&x.offset - &y.offset), &step));
                let distance = distance.unwrap_or_else(|| self.opaque(Range::of(LONG)));
                return Operand::value(
                    Int::noted(distance, Notes { unit: Unit::Mixed, ..Notes::default() }),
                    Type::Int(LONG),
                    span,
                );
            }
            _ if x.region == y.region && x.region != RegionId::UNSET => comparison(op, &x.offset, &y.offset),
            (BinaryOp::Eq | BinaryOp::Ne, ..) if is_own(self, &x) && is_own(self, &y) => {
                comparison(op, &Poly::ZERO, &Poly::ONE)
            }
            (BinaryOp::Eq | BinaryOp::Ne, ..) => {
                comparison(op, &Int::opaque(a.value.key() ^ b.value.key(), Range::ALL).poly, &Poly::ZERO)
            }
            _ => None,
        };
        if let Some(condition) = condition {
            return Operand::value(condition.value(), Type::Bool, span);
        }
        if !is_comparison(op) {
            [x, y].iter().for_each(|pointer| self.escape(pointer.region));
        }
        let ty = if is_comparison(op) { Type::Bool } else { Type::Int(LONG) };
        Operand::value(typed(Value::Unknown(mix(mix(op as u64, a.value.key()), b.value.key())), &ty), ty, span)
    }
}
