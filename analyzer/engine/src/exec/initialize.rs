//! Initialization, conversion and assignment, for every sort of type.

use cudalint_base::source::Span;
use cudalint_domain::{Birth, Pointer, RegionId};
use cudalint_sema::{Category, Choice, Type};
use cudalint_symbolic::Poly;
use cudalint_syntax::ir::{Init, TypeExpr};

use super::Executor;
use super::call::CallArgument;
use super::list::values_of;
use super::names::types_of;
use super::operand::Operand;
use super::paths::Run;
use super::statement::Cleanup;
use crate::track::Flow;

impl<'p> Executor<'_, 'p> {
    pub(crate) fn initialize(&mut self, address: &Pointer, ty: &Type, init: &'p Init, span: Span) -> Run<()> {
        match init {
            Init::None => self.default_initialize(address, ty, span),
            Init::Copy(expr) | Init::Braces(expr) => {
                let given = self.evaluate_argument(expr)?;
                self.on_flow(&Flow::Assigned {
                    source: &given,
                    place: &Operand::place(address.clone(), ty.clone(), span),
                });
                self.initialize_from(address, ty, given)
            }
            Init::Args(exprs) => {
                let given = self.arguments(exprs)?;
                self.initialize_with(address, ty, given, span)
            }
        }
    }

    /// `T x(a, b)`
    pub(super) fn initialize_with(
        &mut self,
        address: &Pointer,
        ty: &Type,
        mut given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Run<()> {
        self.start_if_thread(ty, &given, span);
        match (ty, &given[..]) {
            (_, []) => self.initialize_list(address, ty, &[], span),
            (Type::Class(class, _), _) => self.construct(address, *class, given, span),
            (_, [only]) if !ty.is_unknown() || only.operand.ty == Type::Function || only.operand.ty == *ty => {
                self.initialize_from(address, ty, given.remove(0))
            }
            _ => {
                let made = self.call_unseen(None, &given, false, span);
                self.write(address, ty, made.value);
                Ok(())
            }
        }
    }

    pub(crate) fn initialize_from(&mut self, address: &Pointer, ty: &Type, given: CallArgument<'p>) -> Run<()> {
        let (span, ty) = (given.operand.span, ty.unqualified());
        match (ty, given.list()) {
            (Type::Reference(referent) | Type::RvalueReference(referent), _) => {
                let referent = self.referent(given, referent)?;
                self.keep_alive(&referent);
                self.write(address, ty, referent.value);
            }
            (_, Some(items)) => {
                if matches!(ty, Type::Named(_)) {
                    self.start_if_thread(ty, &values_of(items), span);
                }
                return self.initialize_list(address, ty, items, span);
            }
            (Type::Class(..), _) if given.operand.category == Category::Temporary && given.operand.ty == *ty => {
                self.watch_copy(&Operand::place(address.clone(), ty.clone(), span), &given.operand);
                let (from, size) = (given.operand.value.address(), self.room_for(ty));
                self.copy_contents(address, &from, &size);
                self.state.regions.remove(from.region.0);
            }
            (Type::Class(class, _), _) => return self.construct(address, *class, vec![given], span),
            (Type::Array(..), _) if given.operand.ty == *ty => {
                let size = self.room_for(ty);
                self.copy_contents(address, &given.operand.value.address(), &size);
            }
            (Type::Array(..), _) => self.invalidate_object(address, ty),
            _ => {
                let value = self.copy_of(given, ty)?;
                self.store(address, ty, value, span);
            }
        }
        Ok(())
    }

    /// The bytes that an object's cells lie in.
    pub(super) fn room_for(&mut self, ty: &Type) -> Poly {
        i128::from(self.resolver().footprint(ty).size).into()
    }

    pub(crate) fn invalidate_object(&mut self, address: &Pointer, ty: &Type) {
        let size = self.room_for(ty);
        let is_open =
            matches!(ty, Type::Array(_, length) if length.as_ref().is_none_or(|it| it.as_constant().is_none()));
        self.invalidate_range(address, Some(&size).filter(|_| !is_open || !address.offset.is_zero()));
    }

    /// Storage that lasts to the end of the full expression.
    pub(crate) fn temporary(&mut self, ty: &Type, span: Span) -> Operand {
        let region = RegionId(self.fresh());
        self.make_storage(region, ty, Birth::Unnamed);
        self.temporaries.push(Cleanup { region, ty: ty.clone() });
        Operand { category: Category::Temporary, ..Operand::place(region.start(), ty.clone(), span) }
    }

    /// Initializes a local reference. A temporary that it is bound to, in whole or in part, becomes the unnamed
    /// variable `held`, which gets its type here and which the caller destroys with the reference.
    pub(super) fn bind_reference(
        &mut self,
        at: RegionId,
        ty: &Type,
        given: CallArgument<'p>,
        held: &mut Cleanup,
    ) -> Run<()> {
        let mut referent = self.referent(given, ty.referent())?;
        let address = referent.value.address();
        let whole = self.temporaries.iter().find(|it| it.region == address.region).map(|it| it.ty.clone());
        match whole.filter(|whole| self.resolver().needs_destruction(whole)) {
            // A reference that a call has returned extends no life.
            Some(_) if referent.category == Category::Place => {}
            Some(whole) if held.ty.is_unknown() || held.ty == whole => {
                let size = self.room_for(&whole);
                self.make_storage(held.region, &whole, Birth::Unnamed);
                self.copy_contents(&held.region.start(), &address.region.start(), &size);
                self.state.regions.remove(address.region.0);
                (referent.value, held.ty) = (Pointer { region: held.region, ..address }.into(), whole);
            }
            _ => self.keep_alive(&referent),
        }
        self.write(&at.start(), ty, referent.value);
        Ok(())
    }

    /// A temporary that any other reference is bound to outlives its expression too. Its end is not followed.
    pub(super) fn keep_alive(&mut self, operand: &Operand) {
        let region = operand.value.address().region;
        if let Some(at) = self.temporaries.iter().position(|temporary| temporary.region == region) {
            let ty = self.temporaries.remove(at).ty;
            if self.resolver().needs_destruction(&ty) {
                self.escape(region);
            }
        }
    }

    pub(super) fn destroy_temporaries(&mut self) -> Run<()> {
        while let Some(Cleanup { region, ty }) = self.temporaries.pop() {
            let span = self.context.statement_span;
            if self.state.region(region).is_some() && self.resolver().needs_destruction(&ty) {
                self.destroy(&region.start(), &ty, span)?;
            }
            self.end_variable(region, span);
        }
        Ok(())
    }

    /// `T(a, b)` or `T{a, b}`
    pub(super) fn construct_value(&mut self, written: &'p TypeExpr, init: &'p Init, span: Span) -> Run<Operand> {
        let ty = &self.local_type(written);
        if let (Type::Unknown, Init::Braces(list)) = (ty, init)
            && let Some(template) = self.bare_template(written)
        {
            let given = [self.evaluate_argument(list)?];
            return match self.resolver().deduce_class(&template, &types_of(&given), true) {
                ty @ Type::Class(..) => self.convert(given[0].clone(), &ty),
                _ => Ok(self.call_unseen(None, &given, false, span)),
            };
        }
        let made = self.temporary(ty, span);
        match init {
            Init::None => self.initialize_list(&made.value.address(), ty, &[], span)?,
            _ => self.initialize(&made.value.address(), ty, init, span)?,
        }
        self.load(made)
    }

    pub(super) fn construct_from(&mut self, ty: &Type, mut given: Vec<CallArgument<'p>>, span: Span) -> Run<Operand> {
        if given.len() == 1 && ty.class().is_none() {
            return Ok(Operand { span, ..self.cast(given.remove(0), ty)? });
        }
        let made = self.temporary(ty, span);
        self.initialize_with(&made.value.address(), ty, given, span)?;
        self.load(made)
    }

    /// What a reference to `ty` is bound to.
    pub(super) fn referent(&mut self, given: CallArgument<'p>, ty: &Type) -> Run<Operand> {
        // `T& r{x}` binds to `x` itself, if that is a `T`.
        if let Some([only]) = given.list()
            && only.designator.is_none()
            && only.given.operand.is_place()
            && match (only.given.operand.ty.class(), ty.class()) {
                (Some(own), Some(wanted)) => self.resolver().derives(own, wanted),
                _ => only.given.operand.ty == *ty || only.given.operand.ty.is_unknown() && ty.class().is_none(),
            }
        {
            return self.referent(only.given.clone(), ty);
        }
        let (operand, ty) = (&given.operand, ty.unqualified());
        let is_same = match (ty, &operand.ty) {
            (Type::Class(base, _), Type::Class(class, _)) => self.resolver().derives(*class, *base),
            (Type::Class(..), own) => own.is_unknown(),
            (_, Type::Class(..)) => ty.is_unknown(),
            (Type::Pointer(_), Type::Array(..)) => false,
            (_, own) => own == ty || !ty.is_arithmetic() || own.is_unknown(),
        };
        if is_same && operand.is_place() {
            let value = self.convert_address(operand.value.clone(), &operand.ty, ty);
            return Ok(Operand { value, ty: ty.clone(), ..operand.clone() });
        }
        if !is_same && let Some(converted) = self.converted_object(operand, ty)? {
            return self.referent(CallArgument::of(converted), ty);
        }
        let ty = if ty.is_unknown() && given.list().is_none() { operand.ty.clone() } else { ty.clone() };
        let made = self.temporary(&ty, operand.span);
        self.initialize_from(&made.value.address(), &ty, given)?;
        Ok(made)
    }

    pub(crate) fn convert(&mut self, given: CallArgument<'p>, ty: &Type) -> Run<Operand> {
        let (span, ty) = (given.operand.span, ty.unqualified());
        if given.list().is_some() || ty.class().is_some() {
            let made = self.temporary(ty, span);
            self.initialize_from(&made.value.address(), ty, given)?;
            return self.load(made);
        }
        if ty.is_unknown() && given.operand.ty.class().is_some() {
            self.escape(given.operand.value.address().region);
            return Ok(self.unknown(ty.clone(), span));
        }
        let operand = self.scalar_as(given.operand, Some(ty))?;
        let value = self.convert_scalar(operand.value, &operand.ty, ty);
        if ty.is_unknown()
            && operand.ty != *ty
            && let Some(region) = value.region()
        {
            self.escape(region);
        }
        Ok(Operand::value(value, if *ty == Type::Unknown { operand.ty } else { ty.clone() }, span))
    }

    /// The value of anything, through a conversion function if it is an object.
    pub(crate) fn scalar(&mut self, operand: Operand) -> Run<Operand> {
        self.scalar_as(operand, None)
    }

    pub(super) fn scalar_as(&mut self, operand: Operand, wanted: Option<&Type>) -> Run<Operand> {
        if operand.ty.class().is_none() {
            return self.load(operand);
        }
        let span = operand.span;
        let choice = match self.resolver().conversion_function(&operand.expr_type(), wanted, wanted.is_some()) {
            // A model may have `operator bool` in place of comparisons.
            Choice::NoneFits if wanted.is_none() => {
                self.resolver().conversion_function(&operand.expr_type(), Some(&Type::Bool), true)
            }
            choice => choice,
        };
        match choice {
            Choice::One(candidate) => {
                let result = self.invoke(&candidate, Some(operand), Vec::new(), span)?;
                if result.ty.class().is_none() {
                    return self.load(result);
                }
            }
            Choice::NoneFits if !wanted.is_some_and(|ty| *ty == Type::Function || ty.pointee().is_some()) => {}
            _ => self.invalidate(operand.value.address().region),
        }
        Ok(self.unknown(Type::Unknown, span))
    }

    /// What a conversion function makes of an object, if it gives this very type or a class derived from it.
    pub(super) fn converted_object(&mut self, operand: &Operand, ty: &Type) -> Run<Option<Operand>> {
        let Choice::One(candidate) = self.resolver().conversion_function(&operand.expr_type(), Some(ty), true) else {
            return Ok(None);
        };
        let result = self.resolver().resolve_type(&candidate.function.result, &candidate.scope);
        let is_derived =
            result.referent().class().zip(ty.class()).is_some_and(|(own, base)| self.resolver().derives(own, base));
        (is_derived || result.referent() == ty)
            .then(|| self.invoke(&candidate, Some(operand.clone()), Vec::new(), operand.span))
            .transpose()
    }

    pub(super) fn assign_to(&mut self, place: Operand, given: CallArgument<'p>, span: Span) -> Run<Operand> {
        let address = place.value.address();
        match &place.ty {
            Type::Class(class, _) => self.assign_object(&place, *class, given, span)?,
            _ if !place.is_place() => drop(self.call_unseen(None, &[given], false, span)),
            ty => {
                let value = self.copy_of(given, ty)?;
                self.store(&address, ty, value, place.span);
            }
        }
        Ok(Operand { span, ..place })
    }
}
