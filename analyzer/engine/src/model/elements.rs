//! Makes, assigns and destroys the elements of a container, for the prelude.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Allocator, Pointer, RegionId, Value};
use cudalint_sema::Type;
use cudalint_symbolic::{Condition, Op, Poly};

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;

/// Elements that lie side by side.
pub(super) struct Elements {
    first: Pointer,
    ty: Type,
    /// The size of each.
    stride: Poly,
    count: Poly,
}

impl Elements {
    pub fn size(&self) -> Poly {
        &self.stride * &self.count
    }

    fn at(&self, index: &Poly) -> Pointer {
        self.first.plus(&(&self.stride * index))
    }

    fn after(&self, skipped: &Poly) -> Elements {
        Elements {
            first: self.at(skipped),
            ty: self.ty.clone(),
            stride: self.stride.clone(),
            count: &self.count - skipped,
        }
    }

    fn as_array(&self) -> Type {
        Type::Array(Rc::new(self.ty.clone()), Some(Rc::new(self.count.clone())))
    }
}

impl Executor<'_, '_> {
    pub(super) fn elements(&mut self, pointer: &Operand, count: &Operand) -> Elements {
        let ty = pointer.ty.pointee().cloned().unwrap_or_default();
        let stride = self.size_operand(ty.clone(), false, pointer.span).value;
        let (stride, count) = (self.int(&stride).poly, self.int(&count.value).poly);
        Elements { first: pointer.value.address(), ty, stride, count }
    }

    /// Whether a type has no constructor or destructor to run, so that a copy of its bytes is a copy of it.
    pub(super) fn is_plain(&mut self, ty: &Type) -> bool {
        !self.resolver().needs_construction(ty) && !self.resolver().needs_destruction(ty)
    }

    /// Value-initializes the elements, or copies what `value` points to into each.
    pub(super) fn construct_elements(&mut self, to: &Elements, value: Option<&Operand>, span: Span) -> Run<()> {
        // An allocator that is not modelled may construct them in its own way, or not at all.
        let is_modelled = self.state.region(to.first.region).is_some_and(|block| block.kind.is_some());
        match value {
            _ if to.count.is_zero() => Ok(()),
            Some(value) => self.fill_elements(to, value, true, span),
            None if is_modelled && !self.resolver().needs_construction(&to.ty) => {
                if !self.zero_block(to) {
                    self.invalidate_range(&to.first, Some(&to.size()));
                    for index in (0..self.few(to).unwrap_or(0)).map(Poly::from) {
                        self.initialize_list(&to.at(&index), &to.ty, &[], span)?;
                    }
                }
                Ok(())
            }
            None => {
                self.invalidate_range(&to.first, Some(&to.size()));
                if is_modelled { self.default_initialize(&to.first, &to.as_array(), span) } else { Ok(()) }
            }
        }
    }

    /// Sets the elements to zero. Returns false, with nothing done, unless they are the whole of their block and few. A
    /// long loop over an iterator stores through a pointer that is no longer known, which would leave the zeros of a
    /// long block standing.
    fn zero_block(&mut self, to: &Elements) -> bool {
        let extent = self.state.region(to.first.region).and_then(|block| block.extent.clone());
        let is_whole = |extent: &Poly| to.first.offset.is_zero() && *extent == to.size();
        let whole = extent.filter(is_whole).filter(|_| self.few(to).is_some());
        whole.inspect(|size| self.zero(&to.first, size)).is_some()
    }

    /// The count of the elements, if they are few enough to be followed one by one.
    fn few(&self, elements: &Elements) -> Option<i128> {
        self.state.facts.constant(&elements.count).filter(|count| !Limit::Copies.is_passed_by(*count))
    }

    /// Gives each element what `value` points to. `new` elements are constructed, and others are assigned to.
    pub(super) fn fill_elements(&mut self, to: &Elements, value: &Operand, new: bool, span: Span) -> Run<()> {
        let source = Elements {
            stride: Poly::ZERO,
            ..self.elements(value, &Operand::value(to.count.clone(), Type::Unknown, span))
        };
        let held = self.peek(&Operand::place(source.first.clone(), source.ty.clone(), span));
        if held == Value::ZERO && self.zero_block(to) {
            return Ok(());
        }
        // A number that is not known is not worth a cell for each copy.
        if matches!(held, Value::Unknown(_) | Value::Unset) {
            self.invalidate_range(&to.first, Some(&to.size()));
            return Ok(());
        }
        self.copy_each(to, &source, new, span)
    }

    pub(super) fn copy_elements(&mut self, to: &Elements, from: &Elements, new: bool, span: Span) -> Run<()> {
        if to.first == from.first || to.count.is_zero() {
            return Ok(());
        }
        if to.ty == from.ty && self.is_plain(&to.ty) {
            self.copy_contents(&to.first, &from.first, &to.size());
            return Ok(());
        }
        self.copy_each(to, from, new, span)
    }

    fn copy_each(&mut self, to: &Elements, from: &Elements, new: bool, span: Span) -> Run<()> {
        // Which old elements an assignment reuses, and which it destroys, is not followed.
        let is_followed = !to.ty.is_unknown() && (new || !self.resolver().needs_destruction(&to.ty));
        let count = self.few(to).filter(|_| is_followed);
        if count.is_none() {
            self.keep_pointees(from.first.region);
        }
        if !new && self.resolver().needs_destruction(&to.ty) {
            self.invalidate_block(to.first.region);
        } else if count.is_none() || to.ty.class().is_some() {
            self.invalidate_range(&to.first, Some(&to.size()));
        }
        for index in (0..count.unwrap_or(0)).map(Poly::from) {
            let source = Operand::place(from.at(&index), from.ty.clone(), span);
            self.initialize_from(&to.at(&index), &to.ty, CallArgument::of(source))?;
        }
        Ok(())
    }

    /// Lets all that a block's elements point to escape, since copies that are not followed hold it too.
    pub(super) fn keep_pointees(&mut self, block: RegionId) {
        let held: Vec<_> = self.state.region(block).into_iter().flat_map(|it| it.pointees()).collect();
        held.into_iter().for_each(|region| self.escape(region));
    }

    /// Something out of sight has copied what a pointer points to, or has moved it.
    pub(super) fn keep_object(&mut self, pointer: &Operand) {
        let (address, ty) = (pointer.value.address(), pointer.ty.pointee().cloned().unwrap_or_default());
        if self.resolver().needs_destruction(&ty) {
            self.invalidate(address.region);
        } else if !ty.is_arithmetic() {
            self.keep_pointees(address.region);
        }
    }

    pub(super) fn destroy_elements(&mut self, elements: &Elements, span: Span) -> Run<()> {
        if elements.ty.is_unknown() {
            self.escape(elements.first.region);
        }
        self.destroy(&elements.first, &elements.as_array(), span)
    }

    /// A block that held the elements `old` is to hold those of `new`.
    pub(super) fn recount(&mut self, old: &Elements, new: &Elements, value: Option<&Operand>, span: Span) -> Run<()> {
        let grows = old.count.is_zero() || self.is_certain(&Condition::at_most(&old.count, &new.count));
        let shrinks = !grows && (new.count.is_zero() || self.is_certain(&Condition::at_most(&new.count, &old.count)));
        if shrinks {
            // The destructors run on elements that are still in the block.
            self.resize_block(old.first.region, Some(old.size()));
            self.destroy_elements(&old.after(&new.count), span)?;
        }
        self.resize_block(new.first.region, Some(new.size()));
        if grows {
            return self.construct_elements(&new.after(&old.count), value, span);
        }
        let kept = if shrinks { new.count.clone() } else { Poly::apply(Op::Min, &old.count, &new.count) };
        self.invalidate_range(&new.at(&kept), None);
        value.filter(|_| !shrinks).inspect(|value| self.keep_object(value));
        Ok(())
    }

    /// Its elements have changed in a way that is not followed, and so may the containers among them.
    pub(super) fn invalidate_block(&mut self, block: RegionId) {
        for inner in self.reachable([block]).into_iter().skip(1) {
            if self.state.region(inner).is_some_and(|it| it.allocator() == Some(Allocator::Container)) {
                self.resize_block(inner, None);
                self.invalidate_range(&inner.start(), None);
            }
        }
        self.invalidate_range(&block.start(), None);
    }
}
