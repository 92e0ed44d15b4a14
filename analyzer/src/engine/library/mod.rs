//! Calls of functions that are known by name, as those of the C library are.

mod configured;
mod effect;
mod primitive;

use std::rc::Rc;

pub(super) use effect::is_primitive;
use effect::{Effect, effect_of};

use super::Engine;
use super::arithmetic::common_type;
use super::call::Given;
use super::memory::typed;
use super::paths::{Run, Stop};
use super::region::{Allocator, Birth, Rest};
use super::value::{Category, Int, Notes, Operand, Unit, Value};
use crate::Name;
use crate::cuda::api::Releaser;
use crate::event::{Access, Event};
use crate::ir::{BinaryOp, ExprKind};
use crate::program::{INT, LONG, SIZE, Type};
use crate::source::Span;
use crate::symbolic::{Op, Poly, Range, Source};
use crate::trie::{mix, name_key};

impl<'p> Engine<'p> {
    /// `None` where the name is not a known function, or not with these arguments.
    pub(super) fn call_library(&mut self, name: Name, given: &[Given<'p>], span: Span) -> Run<Option<Operand>> {
        if let Some(result) = self.call_device_library(name, given, span)? {
            return Ok(Some(result));
        }
        let Some(effect) = effect_of(&name).filter(|_| given.iter().all(|it| it.list().is_none())) else {
            return Ok(None);
        };
        if let (Effect::Pass(category), [first, ..]) = (effect, given) {
            let category = category.filter(|_| first.operand.is_place()).unwrap_or(match first.operand.category {
                // What a forwarding reference was bound to is not kept, and a move is the likelier of the two.
                Category::Place if name == "forward" && self.is_temporary(&first.operand) => Category::Expiring,
                own => own,
            });
            return Ok((given.len() < 3).then(|| Operand { category, ..first.operand.clone() }));
        }
        let values = given.iter().map(|it| self.scalar(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let untyped = |value: Value| Operand::value(value, Type::Void.pointer(), span);
        let site = self.site(name, span);
        Ok(Some(match (effect, &values[..]) {
            (Effect::Allocate(factors, rest), _) if factors.iter().all(|at| *at < values.len()) => {
                let wide = |at: &usize| Operand { ty: Type::Int(SIZE), ..values[*at].clone() };
                let size =
                    factors.iter().map(wide).reduce(|a, b| self.binary(BinaryOp::Mul, &a, &b, span)).ok_or(Stop)?;
                let size = self.int(&size.value);
                untyped(self.allocate_on_heap(Allocator::Libc, size, None, rest, site).into())
            }
            (Effect::AllocateInto, [out, _, size]) => {
                let size = self.int(&size.value);
                let made = self.allocate_on_heap(Allocator::Libc, size, None, Rest::Unset, site);
                self.store(&out.value.address(), &Type::Void.pointer(), made.into(), out.span);
                Operand::value(Value::ZERO, Type::Int(INT), span)
            }
            (Effect::Reallocate, [old, size]) => {
                let size = self.int(&size.value);
                self.forget(old.value.address().region);
                untyped(self.allocate_on_heap(Allocator::Libc, size, None, Rest::default(), site).into())
            }
            (Effect::Free, [_]) => {
                let target = self.argument(given[0].clone())?;
                self.release(&site, Releaser::Libc, &target);
                Operand::void(span)
            }
            (Effect::Copy, [to, from, size]) => {
                let size = self.int(&size.value).poly;
                self.touch_by(name, &from.value, &size, false, span);
                self.touch_by(name, &to.value, &size, true, span);
                self.copy_contents(&to.value.address(), &from.value.address(), &size);
                untyped(to.value.clone())
            }
            (Effect::Set, [to, byte, size]) => {
                let size = self.int(&size.value).poly;
                self.touch_by(name, &to.value, &size, true, span);
                match byte.value.constant() {
                    Some(0) => self.zero(&to.value.address(), &size),
                    _ => self.scramble(&to.value.address(), Some(&size)),
                }
                untyped(to.value.clone())
            }
            (Effect::Compare, [a, b, size]) => {
                let size = self.int(&size.value).poly;
                [a, b].iter().for_each(|side| self.touch_by(name, &side.value, &size, false, span));
                self.unknown(Type::Int(INT), span)
            }
            (Effect::Stream { writes }, [buffer, each, count, _]) => {
                let size = &self.int(&each.value).poly * &self.int(&count.value).poly;
                // A read stops at the end of its file, so only its first byte is certain.
                self.touch_by(name, &buffer.value, if writes { &Poly::ONE } else { &size }, writes, span);
                if writes {
                    self.take_input(buffer, Some(&size));
                }
                self.unknown(Type::Int(SIZE), span)
            }
            (Effect::Scan(first), _) => {
                values.iter().skip(first).for_each(|target| self.take_input(target, None));
                self.unknown(Type::Int(INT), span)
            }
            (Effect::Parse, [text, rest @ ..]) => {
                rest.iter().filter_map(|it| it.value.region()).for_each(|end| self.forget(end));
                let ty = if name.ends_with('i') {
                    INT
                } else if name.contains("ul") {
                    SIZE
                } else {
                    LONG
                };
                // One text gives one number. A buffer's text changes, and its epoch with it.
                let id = mix(self.unknown_member(&text.value.address(), "").region.0, 9);
                let is_literal = given[0].expr.is_some_and(|expr| matches!(expr.kind, ExprKind::String { .. }));
                let source = if is_literal { Source::Opaque } else { Source::Input };
                self.inputs.insert(id, span);
                Operand::value(Poly::symbol(id, source, Range::of(ty)), Type::Int(ty), span)
            }
            (Effect::Exit, _) => return self.exit(values.first().filter(|_| name == "exit").map(|code| &code.value)),
            (Effect::Extreme(op), [a, b]) => match (&a.value, &b.value) {
                (Value::Int(x), Value::Int(y)) => {
                    let unit = if matches!((x.unit(), y.unit()), (Unit::Plain, Unit::Plain)) {
                        Unit::Plain
                    } else {
                        Unit::Mixed
                    };
                    let notes = Notes { unit, overflow: x.overflow().or(y.overflow()).cloned(), ..Notes::default() };
                    Operand::value(
                        Int::noted(Poly::apply(op, &x.poly, &y.poly), notes),
                        common_type(&a.ty, &b.ty),
                        span,
                    )
                }
                _ => self.unknown(common_type(&a.ty, &b.ty), span),
            },
            (Effect::Round { up }, [number]) => Operand::value(self.rounded(number, up), Type::Float(64), span),
            (Effect::Harmless, _) => {
                values.iter().for_each(|value| self.note_statuses_read(&value.value));
                let ty = if name == "rand" { Type::Int(INT) } else { Type::Unknown };
                self.unknown(ty, span)
            }
            (Effect::Format, [text, ..]) => {
                self.scramble(&text.value.address(), None);
                self.unknown(Type::Unknown, span)
            }
            (Effect::Mathematical, [first, ..]) => {
                let value = match (&*name, constants(&values).as_deref()) {
                    ("sqrt" | "sqrtf", Some([x])) => Value::Float(x.sqrt()),
                    ("pow" | "powf", Some([x, y])) => Value::Float(x.powf(*y)),
                    ("log2" | "log2f", Some([x])) => Value::Float(x.log2()),
                    _ => Value::Unknown(values.iter().map(|it| it.value.key()).fold(name_key(&name), mix)),
                };
                let ty = if name == "abs" { first.ty.clone() } else { Type::Float(64) };
                Operand::value(typed(value, &ty), ty, span)
            }
            (Effect::Primitive, _) => return self.call_primitive(name, given, &values, span).map(Some),
            _ => return Ok(None),
        }))
    }

    fn is_temporary(&self, operand: &Operand) -> bool {
        self.state.region(operand.value.address().region).is_some_and(|it| matches!(it.birth, Birth::Unnamed))
    }

    fn rounded(&mut self, number: &Operand, up: bool) -> Value {
        match self.convert_scalar(number.value.clone(), &Type::Unknown, &Type::Float(64)) {
            Value::Float(value) => Value::Float(if up { value.ceil() } else { value.floor() }),
            Value::Ratio(ratio) => {
                let dividend = if up { (&ratio.0 + &ratio.1).plus(-1) } else { ratio.0.clone() };
                Value::Ratio(Rc::new((Poly::apply(Op::Div, &dividend, &ratio.1), Poly::ONE)))
            }
            other => Value::Unknown(mix(other.key(), up.into())),
        }
    }

    /// An access that a library function makes for its caller.
    fn touch_by(&mut self, name: Name, pointer: &Value, size: &Poly, writes: bool, span: Span) {
        self.establish(pointer.address().region);
        if !self.is_muted() && !size.is_zero() {
            let site = self.site(name, span);
            let access =
                Access { site, pointer: pointer.address(), size: size.clone(), writes, launch: self.launch.clone() };
            self.emit(&Event::Access(&access));
        }
    }

    /// What is read from outside the program may be any number.
    fn take_input(&mut self, pointer: &Operand, size: Option<&Poly>) {
        let (address, ty) = (pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default());
        match ty
            .integer()
            .filter(|int| int.bits > 8 && size.is_none_or(|size| size.as_constant() == Some((int.bits / 8).into())))
        {
            Some(int) => {
                let id = self.fresh();
                self.inputs.insert(id, pointer.span);
                let input = Poly::symbol(id, Source::Input, Range::of(int));
                self.write(&address, &ty, input.into());
            }
            None if matches!(ty, Type::Float(_)) && size.is_none() => self.scramble_object(&address, &ty),
            None => self.scramble(&address, size),
        }
    }

    /// `<<` or `>>` on something that is no number, and so likely a stream.
    pub(super) fn stream_operator(&mut self, reads: bool, stream: Operand, item: Operand, span: Span) -> Run<Operand> {
        if reads && item.is_place() {
            let is_stream = matches!(&stream.ty, Type::Named(name) if name.ends_with("stream"));
            let pointer = Operand::value(item.value.clone(), item.ty.clone().pointer(), span);
            match is_stream && item.ty.integer().is_some() {
                true => self.take_input(&pointer, None),
                false => self.scramble_object(&item.value.address(), &item.ty),
            }
        } else {
            self.load(item)?;
        }
        Ok(self.unknown(if stream.ty.is_unknown() { stream.ty } else { Type::Unknown }, span))
    }
}

fn constants(values: &[Operand]) -> Option<Vec<f64>> {
    let constant = |operand: &Operand| match &operand.value {
        Value::Float(value) => Some(*value),
        other => other.constant().map(|value| value as f64),
    };
    values.iter().map(constant).collect()
}
