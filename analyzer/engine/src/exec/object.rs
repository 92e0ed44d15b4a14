//! The life of an object of class type: construction, copies, moves and destruction.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Pointer, Value};
use cudalint_sema::{Category, Choice, ClassId, Entity, Layout, Type};
use cudalint_symbolic::{Answer, Poly};
use cudalint_syntax::ir::{Body, Init, MemberInit};

use super::Executor;
use super::call::CallArgument;
use super::list::Item;
use super::names::Request;
use super::operand::Operand;
use super::paths::{Run, Stop};

impl<'p> Executor<'_, 'p> {
    /// An object can have exponentially many parts, and no statement lies between them to test the budget.
    pub(super) fn visit_parts(&mut self, class: ClassId) -> Run<Rc<Layout<'p>>> {
        self.budget.parts += 1;
        if self.budget.parts > Limit::AllSteps.steps() {
            self.budget.steps = self.budget.steps.max(self.budget.limit + 1);
            self.drop_paths(Limit::AllSteps);
            return Err(Stop);
        }
        Ok(self.resolver().layout(class))
    }

    /// The elements of a short array, or the object itself.
    fn each_element(&mut self, address: &Pointer, ty: &Type) -> Option<Vec<Pointer>> {
        let Type::Array(element, length) = ty else { return Some(vec![address.clone()]) };
        let length =
            self.state.facts.constant(length.as_ref()?).filter(|it| !Limit::ObjectsInArray.is_passed_by(*it))?;
        let size = self.resolver().size_of(element)?;
        let inner = (0..length).map(|at| self.each_element(&address.plus(&size.times(at)), element));
        Some(inner.collect::<Option<Vec<_>>>()?.concat()).filter(|all| !Limit::ObjectsInArray.is_passed(all.len()))
    }

    pub(crate) fn default_initialize(&mut self, address: &Pointer, ty: &Type, span: Span) -> Run<()> {
        if !self.resolver().needs_construction(ty) {
            return Ok(());
        }
        match (ty.innermost().class(), self.each_element(address, ty)) {
            (Some(class), Some(elements)) => {
                elements.iter().try_for_each(|it| self.construct(it, class, Vec::new(), span))
            }
            (None, Some(elements)) if elements.len() == 1 => {
                let value = Value::Unknown(self.fresh());
                self.write(address, ty, value);
                Ok(())
            }
            _ => {
                self.invalidate_object(address, ty);
                Ok(())
            }
        }
    }

    pub(crate) fn object_at(&self, address: &Pointer, class: ClassId, span: Span) -> Operand {
        Operand::place(address.clone(), Type::Class(class, self.unit.sema.class(class).name), span)
    }

    pub(super) fn construct(
        &mut self,
        address: &Pointer,
        class: ClassId,
        given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Run<()> {
        let (this, declared) = (self.object_at(address, class, span), self.resolver().declared_by(class));
        let only = if let [only] = &given[..] { Some(only).filter(|only| only.list().is_none()) } else { None };
        let source = only.filter(|only| only.operand.ty.class().is_some_and(|own| self.resolver().derives(own, class)));
        if let Some(only) = only.filter(|only| source.is_none() && only.operand.ty.class().is_some())
            && self.resolver().converts_by_constructor(class, &only.argument_type()) == Answer::No
            && let Some(converted) = self.converted_object(&only.operand, &this.ty)?
        {
            return self.initialize_from(address, &this.ty, CallArgument::of(converted));
        }
        // It may be of the class itself, and be copied.
        let is_unknown = only.is_some_and(|only| only.operand.ty.is_unknown() && only.operand.value.poly().is_none());
        let choice = match (self.context.converting.iter().filter(|own| **own == class).count(), source) {
            (0 | 1, Some(source)) => {
                self.resolver().select_copy(&declared.constructors, class, &source.argument_type())
            }
            (0, None) if !is_unknown || self.resolver().needs_destruction(&this.ty) => {
                self.select(&declared.constructors, Request::of(&given))
            }
            // A template constructor that takes its own class by value would copy its argument without end.
            (_, Some(_)) => Choice::NoneFits,
            _ => Choice::Undecided,
        };
        match (choice, source) {
            (Choice::One(chosen), _) if !matches!(chosen.function.body, Body::Default) => {
                // Only one conversion by a constructor may lead to an argument.
                let depth = self.context.converting.len();
                self.context.converting.extend((given.len() == 1).then_some(class));
                let made = self.invoke(&chosen, Some(this), given, span);
                self.context.converting.truncate(depth);
                // If it is a copy after all, its buffers have the other object's contents.
                for id in if is_unknown { self.reachable([address.region]) } else { Vec::new() } {
                    self.state.take_as_written(id);
                }
                made.map(drop)
            }
            (Choice::One(_) | Choice::NoneFits, Some(source)) => {
                let source = self.referent(source.clone(), &this.ty)?;
                self.copy_members(&this, &source, false, span)
            }
            (choice, None)
                if given.is_empty() && (matches!(choice, Choice::One(_)) || declared.constructors.is_empty()) =>
            {
                self.as_member_of(address, class, |exec| exec.initialize_members(address, class, &[], span))
            }
            (Choice::NoneFits, None) if declared.inherited.is_some() => {
                let inherited = declared.inherited.map(|base| (base, given));
                self.as_member_of(address, class, |exec| exec.initialize_parts(address, class, &[], inherited, span))
            }
            (Choice::NoneFits, None)
                if !self.unit.sema.has_constructors(class)
                    && given.len() > 1
                    && !self.unit.sema.class(class).ir.irregular =>
            {
                let items: Vec<_> = given.into_iter().map(|given| Item { designator: None, given }).collect();
                self.initialize_list(address, &this.ty, &items, span)
            }
            _ => {
                self.call_unseen(None, &given, false, span);
                if !self.unit.sema.class(class).is_built_in() && self.context.launch.is_some() {
                    self.unseen_code_ran(&self.texts_of(class), None, &given, span);
                } else if !self.unit.sema.class(class).is_built_in() {
                    self.foreign_code_ran();
                }
                self.invalidate_object(address, &this.ty);
                Ok(())
            }
        }
    }

    /// Evaluates in a class's scope, as for a field's default value.
    pub(super) fn as_member_of<T>(&mut self, address: &Pointer, class: ClassId, run: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, this) = (self.unit.sema.class(class).scope.clone(), self.object_at(address, class, Span::BUILT_IN));
        let outer = (std::mem::replace(&mut self.frame.scope, scope), self.frame.this.replace(this));
        let result = run(self);
        (self.frame.scope, self.frame.this) = outer;
        result
    }

    pub(super) fn initialize_members(
        &mut self,
        address: &Pointer,
        class: ClassId,
        written: &'p [MemberInit],
        span: Span,
    ) -> Run<()> {
        let converting = std::mem::take(&mut self.context.converting);
        let made = self.initialize_parts(address, class, written, None, span);
        self.context.converting = converting;
        made
    }

    fn initialize_parts(
        &mut self,
        address: &Pointer,
        class: ClassId,
        written: &'p [MemberInit],
        mut inherited: Option<(ClassId, Vec<CallArgument<'p>>)>,
        span: Span,
    ) -> Run<()> {
        self.watch_construction(class, address);
        let layout = self.visit_parts(class)?;
        let names_field =
            |init: &MemberInit, name: Name| matches!(&init.target.segments[..], [only] if only.name == name);
        let of_classes: Vec<_> = written
            .iter()
            .filter(|init| !layout.fields.iter().any(|field| names_field(init, field.name)))
            .map(|init| (init, if let Some(Entity::Type(ty)) = self.find(&init.target) { ty } else { Type::Unknown }))
            .collect();
        if let Some((init, own)) = of_classes.iter().find(|(_, ty)| ty.class() == Some(class)) {
            return self.initialize(address, own, &init.init, init.span);
        }
        for (base, offset) in &layout.bases {
            if let Some((base, given)) = inherited.take_if(|(own, _)| base.class() == Some(*own)) {
                self.construct(&address.at(*offset), base, given, span)?;
                continue;
            }
            match of_classes.iter().find(|(_, ty)| ty == base || ty.is_unknown()) {
                Some((init, _)) => self.initialize(&address.at(*offset), base, &init.init, init.span)?,
                None => self.default_initialize(&address.at(*offset), base, span)?,
            }
        }
        if layout.polymorphic {
            self.set_dynamic_type(address, class);
        }
        for field in &layout.fields {
            let place = address.at(field.offset);
            self.name_field(class, field, &place);
            match written.iter().find(|init| names_field(init, field.name)) {
                Some(init) => self.initialize(&place, &field.ty, &init.init, init.span)?,
                None if matches!(field.variable.init, Init::None) && field.is_variant => {}
                None if matches!(field.variable.init, Init::None) => {
                    self.default_initialize(&place, &field.ty, span)?
                }
                None => self.as_member_of(address, class, |exec| {
                    exec.initialize(&place, &field.ty, &field.variable.init, span)
                })?,
            }
        }
        Ok(())
    }

    /// What a copy or a move does when the class does not say.
    fn copy_members(&mut self, to: &Operand, from: &Operand, assigns: bool, span: Span) -> Run<()> {
        self.watch_copy(to, from);
        let (target, source) = (to.value.address(), from.value.address());
        let Some(class) = to
            .ty
            .class()
            .filter(|class| self.resolver().copies_by_parts(*class) || self.resolver().has_no_fields(*class))
        else {
            let size = self.room_for(&to.ty);
            let watched = self.resolver().size_of(&to.ty).unwrap_or(Poly::ONE);
            let alignment = self.alignment_in_kernel(&to.ty);
            self.touch(&source, watched.clone(), alignment, false, from.span);
            self.touch(&target, watched, alignment, true, to.span);
            self.copy_contents(&target, &source, &size);
            return Ok(());
        };
        let layout = self.visit_parts(class)?;
        let is_const = from.category == Category::Place || from.is_const;
        let category = if is_const { Category::Place } else { Category::Expiring };
        for (ty, offset) in
            layout.bases.iter().cloned().chain(layout.fields.iter().map(|it| (it.ty.clone(), it.offset)))
        {
            let part = Operand::place(target.at(offset), ty.clone(), to.span);
            let from = Operand { category, is_const, ..Operand::place(source.at(offset), ty.clone(), from.span) };
            match ty.class() {
                Some(inner) if assigns => self.assign_object(&part, inner, CallArgument::of(from), span)?,
                Some(inner) => self.construct(&target.at(offset), inner, vec![CallArgument::of(from)], span)?,
                None if self.resolver().needs_copying(&ty) => self.invalidate_object(&target.at(offset), &ty),
                None => self.copy_members(&part, &from, assigns, span)?,
            }
        }
        if layout.polymorphic && !assigns {
            self.set_dynamic_type(&target, class);
        }
        Ok(())
    }

    pub(super) fn assign_object(
        &mut self,
        place: &Operand,
        class: ClassId,
        given: CallArgument<'p>,
        span: Span,
    ) -> Run<()> {
        let operators = &self.resolver().declared_by(class).assignments;
        let is_own = given.operand.ty.class().is_some_and(|own| self.resolver().derives(own, class));
        let choice = match is_own {
            true => self.resolver().select_copy(operators, class, &given.argument_type()),
            false => {
                self.select(operators, Request { object: Some(place), ..Request::of(std::slice::from_ref(&given)) })
            }
        };
        match choice {
            Choice::One(chosen) if !matches!(chosen.function.body, Body::Default) => {
                self.invoke(&chosen, Some(place.clone()), vec![given], span).map(drop)
            }
            Choice::Undecided | Choice::NoneFits
                if matches!(choice, Choice::Undecided) || !(is_own || operators.is_empty()) =>
            {
                self.call_unseen(None, &[given], false, span);
                // As in `std::tie(a, b) = unknown()`.
                for field in self.resolver().layout(class).fields.iter().filter(|it| it.ty.is_reference()) {
                    let referent = self.read(&place.value.address().at(field.offset), &field.ty).address();
                    self.invalidate_object(&referent, field.ty.referent());
                }
                self.invalidate_object(&place.value.address(), &place.ty);
                Ok(())
            }
            _ => {
                let source = self.referent(given, &place.ty)?;
                self.copy_members(place, &source, true, span)
            }
        }
    }

    pub(crate) fn destroy(&mut self, address: &Pointer, ty: &Type, span: Span) -> Run<()> {
        let Some(class) = ty.innermost().class().filter(|_| self.resolver().needs_destruction(ty)) else {
            return Ok(());
        };
        let Some(elements) = self.each_element(address, ty) else {
            self.escape(address.region);
            return Ok(());
        };
        let declared = self.resolver().declared_by(class);
        let destructor = self.select(&declared.destructors, Request::default()).one();
        elements.iter().rev().try_for_each(|element| match &destructor {
            Some(own) if !matches!(own.function.body, Body::Default | Body::Deleted) => {
                self.invoke(own, Some(self.object_at(element, class, span)), Vec::new(), span).map(drop)
            }
            _ => self.destroy_members(element, class, span),
        })
    }

    pub(super) fn destroy_members(&mut self, address: &Pointer, class: ClassId, span: Span) -> Run<()> {
        let layout = self.visit_parts(class)?;
        let fields =
            layout.fields.iter().filter(|field| !field.is_variant).map(|field| (field.ty.clone(), field.offset));
        let parts: Vec<_> = layout.bases.iter().cloned().chain(fields).collect();
        parts.iter().rev().try_for_each(|(ty, offset)| self.destroy(&address.at(*offset), ty, span))
    }
}
