//! The `__cudalint_*` functions that the prelude's C++ models are built on.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocation, Allocator, Assumption, Claim, Rest, Unwritten, Value};
use cudalint_sema::{Category, INT, LONG, Type};
use cudalint_symbolic::Source;
use cudalint_syntax::ir::Expr;

use super::traits::truth;
use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::{Run, Stop};
use crate::track;

impl<'p> Executor<'_, 'p> {
    /// `assert(claim)`
    pub(super) fn call_assert(&mut self, claim: &'p Expr, span: Span) -> Run<Operand> {
        let site = self.context.site("assert".into(), span);
        let outer = self.context.assertion.replace(site);
        let condition = self.condition(claim);
        self.context.assertion = outer;
        let condition = condition?;
        if condition.poly().sources().has(Source::Status) {
            self.assume_success(&condition);
        }
        self.on_call(&track::Call::Assert(&condition));
        if self.context.is_syntactic || self.state.facts.assume(&condition) {
            Ok(Operand::void(span))
        } else {
            Err(Stop)
        }
    }

    /// `static_assert(claim)`. It matters only in a kernel that runs by itself, whose template arguments are given
    /// values later.
    pub(super) fn call_static_assert(&mut self, claim: &'p Expr, span: Span) -> Operand {
        if self.context.launch.as_ref().is_some_and(|it| it.is_imagined())
            && let Some((_, claim)) = self.speculate(&self.frame.scope.clone(), |exec| exec.condition(claim))
        {
            self.on_call(&track::Call::Assert(&claim));
        }
        Operand::void(span)
    }

    /// The prelude's `__cudalint_*` functions, which `prelude/std/types.h` describes.
    pub(super) fn call_primitive(&mut self, name: Name, given: &[CallArgument<'p>], span: Span) -> Run<Operand> {
        let verb = name.trim_start_matches("__cudalint_");
        match (verb, given) {
            ("raise", _) => return self.exit(None).map(|_| Operand::void(span)),
            ("call", []) => return Ok(Operand::void(span)),
            ("call", _) => return Ok(self.call_unseen(None, given, false, span)),
            ("export", _) => {
                given.iter().for_each(|it| self.export(&it.operand));
                return Ok(Operand::void(span));
            }
            ("field", [whole, position]) => return Ok(self.field_at(&whole.operand, &position.operand, span)),
            ("memory_in", [object]) => return Ok(self.memory_in(&object.operand, span)),
            ("text", [string]) => {
                return Ok(self.text_of(&string.operand, span).unwrap_or_else(|| self.unknown(Type::Unknown, span)));
            }
            ("output", [item]) => return self.load(item.operand.clone()),
            _ => {}
        }
        let values = given.iter().map(|it| self.scalar(it.operand.clone())).collect::<Run<Vec<_>>>()?;
        if let Some(result) = self.call_on_tensor(verb, &values, span) {
            return Ok(result);
        }
        let site = self.context.site(self.context.library_function(), span);
        let region = values.first().map(|first| first.value.address().region);
        match (verb, &values[..], region) {
            ("allocate", [size, like, memory], _) => {
                let (size, element) = (Some(self.int(&size.value)), self.element_of(&like.ty));
                let place = site.span;
                let allocation = Allocation { size, element, ..Allocation::new(site, Allocator::Container) };
                let made = self.allocate(MemoryKind::Pageable, allocation, Rest::default());
                let region = self.state.region_mut(made.region);
                (region.kind, region.capacity) = (memory_kind(&memory.value), region.extent.clone());
                if memory.value.constant().is_some_and(|memory| memory & ASSUMED != 0) {
                    region.assumed = Some(Rc::new(Assumption { claim: Claim::AsMade, span: place }));
                }
                return Ok(Operand::value(made, like.ty.clone(), span));
            }
            ("resize", [_, size], Some(region)) => {
                self.resize_block(region, size.value.poly().cloned().filter(|size| size.as_constant() != Some(-1)));
            }
            ("grow" | "grow_to", [block, count], _) => {
                let size = self.elements(block, count).size();
                let grown = self.grow(block, size.clone(), verb == "grow_to", site);
                let value = grown.map_or_else(|| block.value.clone(), Value::from);
                self.resize_block(value.address().region, Some(size));
                return Ok(Operand::value(value, block.ty.clone(), span));
            }
            ("leave", [_, new], Some(old)) => {
                if old != new.value.address().region {
                    let target = self.argument(given[0].clone())?;
                    self.release(&site, Releaser::Other, &target);
                }
            }
            ("uninitialized", [_], Some(region)) => {
                let block = self.state.region_mut(region);
                block.unwritten = block.allocation().map(Unwritten::all_of);
                self.trackers.unwritten.note_made(region);
            }
            ("has_grown", [_], Some(region)) => self.state.region_mut(region).capacity = None,
            ("slot", [block, key], _) => return Ok(self.slot(block, key, span)),
            ("succeeds", [status], _) => {
                self.on_escape(&status.value);
                let has_failed = self.truth(&status.value);
                self.assume_success(&has_failed);
            }
            ("known_or", [first, otherwise], _) => {
                let known = first.value.poly().and_then(|it| self.state.facts.constant(it));
                return Ok(known.map_or(otherwise.clone(), |it| Operand { value: Value::number(it), ..first.clone() }));
            }
            ("construct", [first, count, value @ ..], _) => {
                let elements = self.elements(first, count);
                self.construct_elements(&elements, value.first(), span)?;
            }
            ("fill", [first, count, value], _) => {
                let elements = self.elements(first, count);
                self.fill_elements(&elements, value, false, span)?;
            }
            ("copy" | "assign", [to, count, from], _) => {
                let (to, from) = (self.elements(to, count), self.elements(from, count));
                self.copy_elements(&to, &from, verb == "copy", span)?;
            }
            ("destroy", [first, count], _) => {
                let elements = self.elements(first, count);
                self.destroy_elements(&elements, span)?;
            }
            ("recount", [first, old, new, value @ ..], _) => {
                let (old, new) = (self.elements(first, old), self.elements(first, new));
                self.recount(&old, &new, value.first(), span)?;
            }
            ("invalidate", [_], Some(region)) => self.invalidate_block(region),
            ("keep", [pointer], _) => self.keep_object(pointer),
            ("input", [pointer], _) => self.take_input(&Operand { span: site.span, ..pointer.clone() }, None),
            ("blank", [like], _) => return Ok(self.temporary(&like.ty.pointee().cloned().unwrap_or_default(), span)),
            ("is_certain", [condition], _) => {
                let condition = self.truth(&condition.value);
                return Ok(truth(self.is_certain(&condition), span));
            }
            ("release", [_], _) => {
                let target = self.argument(given[0].clone())?;
                self.release(&site, Releaser::Other, &target);
            }
            ("read" | "write", [pointer, size], _) => {
                let size = self.int(&size.value).poly;
                self.touch_by(site.name, &pointer.value, &size, verb == "write", span);
                if verb == "write" {
                    self.invalidate_range(&pointer.value.address(), Some(&size));
                }
            }
            ("share" | "is_last", [count], Some(region)) => {
                let (owners, ty) = (count.value.address().at(8), Type::Int(LONG));
                let before = self
                    .read(&owners, &ty)
                    .constant()
                    .filter(|_| self.state.region(region).is_some_and(|it| !it.escaped));
                let after = before.map(|before| before + if verb == "share" { 1 } else { -1 });
                match after {
                    Some(after) => self.write(&owners, &ty, Value::number(after)),
                    None => self.escape(region),
                }
                return Ok(truth(after == Some(0), span));
            }
            ("shared", [address, size, writes], _) => {
                if self.is_shared_address(&address.value) {
                    let size = self.int(&size.value).poly;
                    self.touch(&address.value.address(), size, 1, writes.value != Value::ZERO, span);
                }
            }
            ("escape", [_], Some(region)) => self.escape(region),
            ("device_work", ..) => self.unseen_work_ran(given),
            _ => {
                let answer = values.first().and_then(|like| self.ask_about_type(verb, &like.ty, span));
                return Ok(answer.unwrap_or_else(|| self.unknown(Type::Unknown, span)));
            }
        }
        Ok(Operand::void(span))
    }

    /// A field of an object whose class is one of the prelude's.
    pub(super) fn built_in_field(&mut self, object: &Operand, name: &str) -> Option<Operand> {
        let class = object.ty.class().filter(|it| self.unit.sema.class(*it).is_built_in())?;
        let field = self.resolver().field(class, name.into())?;
        Some(Operand::place(object.value.address().at(field.offset), field.ty, object.span))
    }

    /// Whether a type is a class of the prelude with a member of this name.
    pub(crate) fn has_mark(&mut self, ty: &Type, mark: &str) -> bool {
        let class = ty.class().filter(|it| self.unit.sema.class(*it).is_built_in());
        class.is_some_and(|class| self.resolver().member(class, mark.into()).is_some())
    }

    /// The `__memory` of one of the prelude's memory resources, or of one that a pointer points to.
    fn memory_in(&mut self, given: &Operand, span: Span) -> Operand {
        let object = match &given.ty {
            Type::Pointer(inner) => Operand::place(self.peek(given).address(), (**inner).clone(), span),
            _ => given.clone(),
        };
        let memory = self.built_in_field(&object, "__memory").map(|it| self.read(&it.value.address(), &it.ty));
        if memory.is_none() {
            self.call_unseen(None, &[CallArgument::of(given.clone())], false, span);
        }
        let memory = memory.and_then(|it| self.state.facts.constant(it.poly()?));
        Operand::value(Value::number(memory.unwrap_or(0)), Type::Int(INT), span)
    }

    /// An element of one of the prelude's tuples or arrays. Any other object is invalidated.
    fn field_at(&mut self, whole: &Operand, position: &Operand, span: Span) -> Operand {
        let class = whole.ty.class().filter(|class| self.unit.sema.class(*class).is_built_in());
        let part = class.zip(position.value.constant()).and_then(|(class, at)| {
            let (part, is_own) = match &self.resolver().layout(class).fields[..] {
                [only] if matches!(only.ty, Type::Array(..)) => {
                    let first = Operand::value(whole.value.clone(), only.ty.decayed(), span);
                    let element = self.advance(&first, position, 1, span);
                    (self.dereference(&element, span), true)
                }
                fields => {
                    let field = fields.get(usize::try_from(at).ok()?)?;
                    (self.field_of(whole, field.name, span), !field.ty.is_reference())
                }
            };
            let moves = is_own && whole.category != Category::Place;
            Some(if moves { Operand { category: Category::Expiring, ..part } } else { part })
        });
        part.unwrap_or_else(|| {
            self.invalidate(whole.value.address().region);
            self.unknown(Type::Unknown, span)
        })
    }
}

/// The prelude's `__assumed_memory`.
const ASSUMED: i128 = 8;

/// What an enumerator of the prelude's `__memory` stands for.
pub(crate) fn memory_kind(memory: &Value) -> Option<MemoryKind> {
    match memory.constant()? & !ASSUMED {
        1 => Some(MemoryKind::Pageable),
        2 => Some(MemoryKind::Pinned),
        3 => Some(MemoryKind::Device),
        4 => Some(MemoryKind::Managed),
        5 => Some(MemoryKind::Pool),
        _ => None,
    }
}
