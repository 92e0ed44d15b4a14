//! The expressions `new` and `delete`.

use cudalint_base::source::Span;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocator, Int, Rest};
use cudalint_events::Argument;
use cudalint_sema::{Candidate, Entity, SIZE, Type};
use cudalint_symbolic::Answer;
use cudalint_syntax::ir::{BinaryOp, Expr, New, TypeExpr};

use super::Executor;
use super::call::CallArgument;
use super::names::Request;
use super::operand::Operand;
use super::paths::Run;

impl<'p> Executor<'_, 'p> {
    /// `operator new` or `operator delete` of a class, in the form for arrays or not.
    fn class_operator(
        &mut self,
        ty: &Type,
        name: &str,
        array: bool,
        given: &[CallArgument<'p>],
    ) -> Option<Candidate<'p>> {
        let name = format!("operator {name}{}", if array { "[]" } else { "" });
        let Entity::Functions(found) = self.resolver().member(ty.class()?, name.as_str().into())? else { return None };
        self.select(&found, Request::of(given)).one()
    }

    pub(super) fn new_object(&mut self, new: &'p New, span: Span) -> Run<Operand> {
        let element = self.local_type(&new.ty);
        let count = new.count.as_ref().map(|count| self.rvalue(count)).transpose()?;
        let each = self.size_operand(element.clone(), false, span);
        let bytes = count.as_ref().map_or(each.clone(), |count| self.binary(BinaryOp::Mul, count, &each, span));
        let mut given = vec![CallArgument::of(Operand { ty: Type::Int(SIZE), ..bytes.clone() })];
        given.extend(self.arguments(&new.placement)?);
        let placement = given.get(1).map(|place| self.scalar(place.operand.clone())).transpose()?;
        let address = match (self.class_operator(&element, "new", count.is_some(), &given), placement) {
            (Some(operator), _) => self.invoke(&operator, None, given, span)?.value.address(),
            (None, Some(place)) if place.ty.pointee().is_some() => place.value.address(),
            (None, Some(_)) => self.unknown(Type::Unknown, span).value.address(),
            // A base that is out of sight may have an `operator new`.
            (None, None)
                if element.class().is_some_and(|class| self.resolver().bases(class).iter().any(Type::is_unknown)) =>
            {
                self.unknown(Type::Unknown, span).value.address()
            }
            (None, None) => {
                let size: Int = self.int(&bytes.value);
                let allocator = if count.is_some() { Allocator::NewArray } else { Allocator::New };
                let typed = self.element_of(&element.clone().pointer());
                self.allocate_on_heap(allocator, size, typed, Rest::Unset, self.context.site("new".into(), span))
            }
        };
        let ty = match &count {
            Some(count) => Type::Array(element.clone().into(), count.value.poly().cloned().map(Into::into)),
            None => element.clone(),
        };
        let ty = if matches!(new.ty, TypeExpr::Auto) { Type::Unknown } else { ty };
        self.initialize(&address, &ty, &new.init, span)?;
        self.construct_foreign(&new.ty, &ty, &new.init);
        Ok(Operand::value(address, element.pointer(), span))
    }

    pub(super) fn delete(&mut self, array: bool, expr: &'p Expr, span: Span) -> Run<Operand> {
        let pointer = self.evaluate(expr).and_then(|operand| self.scalar(operand))?;
        let address = pointer.value.address();
        let mut ty = pointer.ty.pointee().cloned().unwrap_or_default();
        let is_there = self.truth(&pointer.value);
        if self.state.facts.decide(&is_there) == Answer::No {
            return Ok(Operand::void(span));
        }
        let object = Operand::place(address.clone(), ty.clone(), span);
        match self.dynamic_class(&object) {
            Some(class) => ty = self.object_at(&address, class, span).ty,
            None if ty.is_unknown() || ty.class().is_some_and(|class| self.resolver().layout(class).polymorphic) => {
                self.invalidate(address.region);
                self.foreign_code_ran();
            }
            None => {}
        }
        let is_live = self.state.region(address.region).is_none_or(|region| region.ending().is_none());
        if array && self.resolver().needs_destruction(&ty) {
            self.escape(address.region);
        } else if is_live && address.region.is_real() {
            self.destroy(&address, &ty, span)?;
        }
        let given = vec![CallArgument::of(pointer.clone())];
        if let Some(operator) = self.class_operator(&ty, "delete", array, &given) {
            return self.invoke(&operator, None, given, span);
        }
        let (hops, element) = (self.hops(expr), self.element_of(&pointer.ty));
        let target = Argument { hops, element, ..Argument::new(pointer.value, expr.span) };
        let (releaser, name) = if array { (Releaser::DeleteArray, "delete[]") } else { (Releaser::Delete, "delete") };
        let releaser = if ty.is_unknown()
            && !ty.is_arithmetic()
            && self.state.region(address.region).is_some_and(|it| it.is_resource())
        {
            Releaser::Other
        } else {
            releaser
        };
        self.release(&self.context.site(name.into(), span), releaser, &target);
        Ok(Operand::void(span))
    }
}
