//! The C library, and the functions of the same names in `std` and Thrust.

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocator, Life, Pointer, Rest, Site, Value};
use cudalint_events::{Access, Event};
use cudalint_sema::{Entity, INT, NamespaceId, SIZE, Type};
use cudalint_symbolic::{Op, Poly};
use cudalint_syntax::ir::{BinaryOp, CONVERSION};

use super::effect::Effect;
use super::numbers;
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::conversion::common_type;
use crate::exec::names::Request;
use crate::exec::operand::Operand;
use crate::exec::paths::{Run, Stop};
use crate::track::{Flow, MemoryAccess};

impl<'p> Executor<'_, 'p> {
    /// `None` where the arguments are not those of the library's function.
    pub(super) fn call_libc(
        &mut self,
        name: Name,
        parameters: &str,
        effect: Effect,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Run<Option<Operand>> {
        // `stoi` and its kin take a `std::string`.
        let text =
            given.first().filter(|_| name.starts_with("sto")).and_then(|it| self.built_in_field(&it.operand, "__text"));
        let with_text = text.map(|text| [&[CallArgument::of(text)], &given[1..]].concat());
        let given = with_text.as_deref().unwrap_or(given);
        if !self.takes(parameters, given) || self.has_namesake(name, effect, given) {
            return Ok(None);
        }
        let values = given.iter().map(|it| self.scalar(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        let untyped = |value: Value| Operand::value(value, Type::Void.pointer(), span);
        let site = self.context.site(name, span);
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
            (Effect::Reallocate, [_, size]) => untyped(self.reallocate(&given[0], size, site)?.into()),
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
                    _ => self.invalidate_range(&to.value.address(), Some(&size)),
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
            (Effect::ScanText, [text, _, targets @ ..]) => {
                let is_input = self.is_outside_text(&given[0].operand, &text.value);
                targets.iter().for_each(|target| match is_input {
                    true => self.take_input(target, None),
                    false => self.overwrite(target),
                });
                self.unknown(Type::Int(INT), span)
            }
            (Effect::Parse(ty), [text, rest @ ..]) => {
                rest.first().inspect(|end| self.overwrite(end));
                self.parse_number(&given[0].operand, &text.value, ty, span)
            }
            (Effect::ParseFloat, [_, rest @ ..]) => {
                rest.first().inspect(|end| self.overwrite(end));
                self.unknown(Type::Float(if matches!(&*name, "strtof" | "stof") { 32 } else { 64 }), span)
            }
            (Effect::Environment, _) => Operand::value(self.outside_text(span), Type::Unknown, span),
            (Effect::ReadLine, [buffer, ..]) => {
                self.take_input(buffer, None);
                self.unknown(Type::Unknown, span)
            }
            (Effect::NextOption, _) => self.next_option(given, span),
            (Effect::Search, [text, _]) => {
                self.escape(text.value.address().region);
                match self.is_outside_text(&given[0].operand, &text.value) {
                    true => Operand::value(self.outside_text(span), Type::Unknown, span),
                    false => self.unknown(Type::Unknown, span),
                }
            }
            (Effect::Pass, [first, _]) => first.clone(),
            (Effect::Exit, _) => return self.exit(values.first().filter(|_| name == "exit").map(|code| &code.value)),
            (Effect::Extreme(op, ty), [a, b]) => {
                self.on_flow(&Flow::Computed([a, b]));
                self.extreme(op, [a, b], ty.map_or_else(|| common_type(&a.ty, &b.ty), Type::Int), span)
            }
            (Effect::Absolute, [number]) => self.absolute(number, span),
            (Effect::GreatestDivisor, [a, b]) => self.greatest_divisor([a, b], span),
            (Effect::RoundedQuotient, [a, b]) => self.rounded_quotient([a, b], span),
            (Effect::Round { up }, [number]) => Operand::value(self.rounded(number, up), Type::Float(64), span),
            (Effect::Harmless, _) => {
                values.iter().for_each(|value| self.on_escape(&value.value));
                let ty = if name == "rand" { Type::Int(INT) } else { Type::Unknown };
                self.unknown(ty, span)
            }
            (Effect::Format, [text, ..]) => {
                self.invalidate_range(&text.value.address(), None);
                self.unknown(Type::Unknown, span)
            }
            (Effect::Mathematical, [first, ..]) => {
                self.on_flow(&Flow::Computed([first, values.last().unwrap_or(first)]));
                numbers::mathematical(name, &values, span)
            }
            _ => return Ok(None),
        }))
    }

    /// Whether the arguments can be those of the library's function, whose parameters are as the table spells them.
    fn takes(&mut self, parameters: &str, given: &[CallArgument<'p>]) -> bool {
        let letters = || parameters.bytes().filter(|letter| !b"|*".contains(letter));
        let required = parameters.find(['|', '*']).unwrap_or(parameters.len());
        let fits = |(letter, CallArgument { operand, .. }): (u8, &CallArgument)| match &operand.ty {
            _ if letter == b'?' || operand.ty.is_unknown() => true,
            Type::Class(class, _) => self.resolver().member(*class, CONVERSION.into()).is_some(),
            ty if letter == b'n' => ty.is_arithmetic(),
            ty => !ty.is_arithmetic() || operand.value == Value::ZERO,
        };
        given.len() >= required
            && (parameters.ends_with('*') || given.len() <= letters().count())
            && given.iter().all(|it| it.list().is_none())
            && letters().zip(given).all(fits)
    }

    /// Whether the program declares a function of its own for this call, with its body out of sight.
    ///
    /// ```text
    /// namespace pool { void free(void *); void drop(void *p) { free(p); } }
    /// ```
    fn has_namesake(&mut self, name: Name, effect: Effect, given: &[CallArgument<'p>]) -> bool {
        let scope = self.frame.scope.clone();
        let Some(Entity::Functions(found)) = self.resolver().lookup(&scope, name) else { return false };
        let Some(own) = self.select(&found, Request::of(given)).one().filter(|it| it.scope.class.is_none()) else {
            return false;
        };
        // At global scope a program may declare the C library's functions again, but for names that C leaves free.
        let is_reserved = !matches!(effect, Effect::Extreme(..)) && !matches!(&*name, "err" | "errx");
        let takes_own_class = own.function.parameters.iter().any(|it| {
            let ty = self.resolver().resolve_type(&it.ty, &own.scope);
            ty.pointee()
                .unwrap_or(ty.referent())
                .class()
                .is_some_and(|class| !self.unit.sema.class(class).is_built_in())
        });
        let is_redeclared = is_reserved && own.scope.namespace == NamespaceId::GLOBAL && !takes_own_class;
        !own.has_body() && !is_redeclared
    }

    fn reallocate(&mut self, old: &CallArgument<'p>, size: &Operand, site: Site) -> Run<Pointer> {
        let (target, size) = (self.argument(old.clone())?, self.int(&size.value));
        let from = target.pointer();
        self.apply_before_release(from.region);
        self.emit(&Event::Release { site: &site, releaser: Releaser::Libc, target: &target });
        let extent = self.state.region(from.region).and_then(|region| region.extent.clone());
        let kept = extent.map(|extent| self.state.facts.simplify(&Poly::apply(Op::Min, &extent, &size.poly)));
        let made = self.allocate_on_heap(Allocator::Libc, size, None, Rest::default(), site);
        if let Some(kept) = kept {
            self.copy_contents(&made, &from, &kept);
        }
        // The old block is freed, or else is the new one.
        if self.state.region(from.region).is_some_and(|region| region.is_live()) {
            self.invalidate_range(&from, None);
            let region = self.state.region_mut(from.region);
            (region.life, region.extent) = (Life::Unknown, None);
        }
        Ok(made)
    }

    /// An access that a library function makes for its caller.
    pub(super) fn touch_by(&mut self, name: Name, pointer: &Value, size: &Poly, writes: bool, span: Span) {
        self.apply_invariant(pointer.address().region);
        if !size.is_zero() {
            self.note_dereference(pointer.address().region, Some(name), span);
        }
        if self.context.launch.is_some() && !size.is_zero() {
            self.on_access(&MemoryAccess { address: &pointer.address(), size, writes, span });
        }
        if !self.is_muted() && !size.is_zero() {
            let site = self.context.site(name, span);
            let access = Access {
                site,
                pointer: pointer.address(),
                alignment: 1,
                size: size.clone(),
                writes,
                launch: self.context.launch.clone(),
            };
            self.emit(&Event::Access(&access));
        }
    }
}
