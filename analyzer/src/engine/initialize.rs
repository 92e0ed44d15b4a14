//! Initialization, conversion and assignment, for every sort of type.

use std::rc::Rc;

use super::Engine;
use super::call::Given;
use super::paths::Run;
use super::region::{Birth, Rest};
use super::resolve::{Entity, Found};
use super::statement::Cleanup;
use super::value::{Category, Operand, Pointer, RegionId, Value};
use crate::Name;
use crate::ir::{CONVERSION, Element, ExprKind, Init};
use crate::program::Type;
use crate::source::Span;
use crate::symbolic::Poly;

/// Of a longer list, the rest is unknown.
const MAX_ELEMENTS: usize = 64;

impl<'p> Engine<'p> {
    pub(super) fn initialize(&mut self, address: &Pointer, ty: &Type, init: &'p Init, span: Span) -> Run<()> {
        match init {
            Init::None => self.default_initialize(address, ty, span),
            Init::Copy(expr) | Init::Braces(expr) => {
                let given = self.given(expr)?;
                self.note_status_stored(&given, &Operand::place(address.clone(), ty.clone(), span));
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
        mut given: Vec<Given<'p>>,
        span: Span,
    ) -> Run<()> {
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

    pub(super) fn initialize_from(&mut self, address: &Pointer, ty: &Type, given: Given<'p>) -> Run<()> {
        let span = given.operand.span;
        match (ty, given.list()) {
            (Type::Reference(referent) | Type::RvalueReference(referent), _) => {
                let referent = self.referent(given, referent)?;
                self.keep_alive(&referent);
                self.write(address, ty, referent.value);
            }
            (_, Some(elements)) => return self.initialize_list(address, ty, elements, span),
            (Type::Class(..), _) if given.operand.category == Category::Temporary && given.operand.ty == *ty => {
                let (from, size) = (given.operand.value.address(), self.room_for(ty));
                self.copy_contents(address, &from, &size);
                self.state.regions.remove(from.region.0);
            }
            (Type::Class(class, _), _) => return self.construct(address, *class, vec![given], span),
            (Type::Array(..), _) if given.operand.ty == *ty => {
                let size = self.room_for(ty);
                self.copy_contents(address, &given.operand.value.address(), &size);
            }
            (Type::Array(..), _) => self.scramble_object(address, ty),
            _ => {
                let value = self.convert(given, ty)?.value;
                self.store(address, ty, value, span);
            }
        }
        Ok(())
    }

    /// The bytes that an object's cells lie in.
    pub(super) fn room_for(&mut self, ty: &Type) -> Poly {
        i128::from(self.footprint(ty).size).into()
    }

    pub(super) fn scramble_object(&mut self, address: &Pointer, ty: &Type) {
        let size = self.room_for(ty);
        let is_open =
            matches!(ty, Type::Array(_, length) if length.as_ref().is_none_or(|it| it.as_constant().is_none()));
        self.scramble(address, Some(&size).filter(|_| !is_open || !address.offset.is_zero()));
    }

    fn zero_object(&mut self, address: &Pointer, ty: &Type) {
        let extent = self.state.region(address.region).and_then(|region| region.extent.clone());
        match self.size_of(ty).filter(|size| Some(size) == extent.as_ref()) {
            Some(whole) => self.zero(address, &whole),
            None if self.state.region(address.region).is_some_and(|region| region.rest == Rest::Zero) => {}
            None => self.zero_fields(address, ty),
        }
    }

    fn zero_fields(&mut self, address: &Pointer, ty: &Type) {
        match ty {
            Type::Class(class, _) => {
                let Ok(layout) = self.visit_parts(*class) else { return };
                layout.bases.iter().for_each(|(base, offset)| self.zero_fields(&address.at(*offset), base));
                for field in layout.fields.iter().filter(|field| !field.overlays) {
                    self.zero_fields(&address.at(field.offset), &field.ty);
                }
            }
            Type::Array(..) => self.scramble_object(address, ty),
            _ if ty.is_unknown() => self.scramble_object(address, ty),
            _ => self.write(address, ty, Value::ZERO),
        }
    }

    pub(super) fn initialize_list(
        &mut self,
        address: &Pointer,
        ty: &Type,
        elements: &'p [Element],
        span: Span,
    ) -> Run<()> {
        let values = |engine: &mut Self| -> Run<Vec<Given<'p>>> {
            let each = elements.iter().map(|element| engine.arguments(std::slice::from_ref(&element.value)));
            Ok(each.collect::<Run<Vec<_>>>()?.concat())
        };
        match ty {
            Type::Class(class, _) if self.has_constructors(*class) => {
                let given = match self.list_element_type(*class).filter(|_| !elements.is_empty()) {
                    Some((list, element)) => {
                        let array = Given::of(self.list_as_array(elements, Some(element), span)?);
                        vec![if list == *ty { array } else { Given::of(self.convert(array, &list)?) }]
                    }
                    None => values(self)?,
                };
                self.construct(address, *class, given, span)
            }
            Type::Class(..) if elements.is_empty() => {
                self.zero_object(address, ty);
                self.default_initialize(address, ty, span)
            }
            Type::Class(..) | Type::Array(..) => {
                let given = values(self)?;
                if let [only] = &given[..]
                    && only.operand.ty == *ty
                {
                    return self.initialize_from(address, ty, only.clone());
                }
                self.zero_object(address, ty);
                let designators = elements.iter().map(|element| element.designator).chain(std::iter::repeat(None));
                let mut rest = designators.zip(given).collect::<Vec<_>>().into_iter().peekable();
                self.initialize_aggregate(address, ty, &mut rest, span)?;
                let left: Vec<_> = rest.map(|(_, given)| given).collect();
                if !left.is_empty() {
                    self.call_unseen(None, &left, false, span);
                    self.scramble_object(address, ty);
                }
                Ok(())
            }
            _ if elements.is_empty() => {
                self.zero_fields(address, ty);
                Ok(())
            }
            _ => {
                let given = values(self)?;
                self.initialize_with(address, ty, given, span)
            }
        }
    }

    /// Takes as many of the values as the aggregate has parts, with inner braces left out or not.
    fn initialize_aggregate(
        &mut self,
        address: &Pointer,
        ty: &Type,
        values: &mut std::iter::Peekable<std::vec::IntoIter<(Option<Name>, Given<'p>)>>,
        span: Span,
    ) -> Run<()> {
        let mut parts = Vec::new();
        match ty {
            Type::Array(element, length) => {
                let length =
                    length.as_ref().and_then(|it| it.as_constant()).map_or(usize::MAX, |it| it.max(0) as usize);
                let size = self.size_of(element).unwrap_or(8.into());
                let wanted = if self.needs_construction(element) { length } else { values.len().min(length) };
                parts.extend(
                    (0..wanted.min(MAX_ELEMENTS))
                        .map(|at| (address.plus(&size.times(at as i128)), (**element).clone(), None)),
                );
            }
            Type::Class(class, _) => {
                let layout = self.layout(*class);
                parts.extend(layout.bases.iter().map(|(base, offset)| (address.at(*offset), base.clone(), None)));
                parts.extend(
                    layout.fields.iter().map(|field| (address.at(field.offset), field.ty.clone(), Some(field.clone()))),
                );
            }
            _ => {}
        }
        for (part, part_type, field) in parts {
            let is_next = match (values.peek(), &field) {
                (Some((Some(designator), _)), field) => field.as_ref().is_some_and(|field| field.name == *designator),
                (Some((None, _)), field) => !field.as_ref().is_some_and(|field| field.overlays),
                (None, _) => false,
            };
            let is_aggregate =
                matches!(part_type, Type::Array(..)) || part_type.class().is_some_and(|it| !self.has_constructors(it));
            let is_part_of_it = |(designator, given): &(Option<_>, Given)| {
                let own = &given.operand.ty;
                designator.is_none()
                    && given.list().is_none()
                    && (own.is_arithmetic() || matches!(own, Type::Pointer(_)))
            };
            if is_next && is_aggregate && values.peek().is_some_and(is_part_of_it) {
                self.initialize_aggregate(&part, &part_type, values, span)?;
            } else if let Some((_, given)) = values.next_if(|_| is_next) {
                self.initialize_from(&part, &part_type, given)?;
            } else if let Some((field, class)) =
                field.zip(ty.class()).filter(|(field, _)| !matches!(field.variable.init, Init::None))
            {
                self.as_member_of(address, class, |engine| {
                    engine.initialize(&part, &part_type, &field.variable.init, span)
                })?;
            } else if self.needs_construction(&part_type) {
                self.default_initialize(&part, &part_type, span)?;
            }
        }
        Ok(())
    }

    pub(super) fn list_as_array(&mut self, elements: &'p [Element], element: Option<Type>, span: Span) -> Run<Operand> {
        let first = elements.first().map(|first| self.type_of(&first.value, &self.frame.scope.clone()).decayed());
        let is_counted = !elements.iter().any(|it| matches!(it.value.kind, ExprKind::Expand(_)));
        let length = is_counted.then(|| Rc::new(Poly::from(elements.len() as i128)));
        let ty = Type::Array(Rc::new(element.or(first).unwrap_or_default()), length);
        let array = self.temporary(&ty, span);
        self.initialize_list(&array.value.address(), &ty, elements, span)?;
        Ok(Operand { category: Category::Place, ..array })
    }

    /// Storage that lasts to the end of the full expression.
    pub(super) fn temporary(&mut self, ty: &Type, span: Span) -> Operand {
        let region = RegionId(self.fresh());
        self.make_storage(region, ty, Birth::Unnamed);
        self.temporaries.push(Cleanup { region, ty: ty.clone() });
        Operand { value: region.start().into(), ty: ty.clone(), category: Category::Temporary, span }
    }

    /// A temporary that a reference is bound to outlives its expression. Its end is not followed.
    pub(super) fn keep_alive(&mut self, operand: &Operand) {
        let region = operand.value.address().region;
        if let Some(at) = self.temporaries.iter().position(|temporary| temporary.region == region) {
            let ty = self.temporaries.remove(at).ty;
            if self.needs_destruction(&ty) {
                self.escape(region);
            }
        }
    }

    pub(super) fn destroy_temporaries(&mut self) -> Run<()> {
        while let Some(Cleanup { region, ty }) = self.temporaries.pop() {
            let span = self.statement_span;
            if self.state.region(region).is_some() && self.needs_destruction(&ty) {
                self.destroy(&region.start(), &ty, span)?;
            }
            self.discard(region, span);
        }
        Ok(())
    }

    /// `T(a, b)` or `T{a, b}`
    pub(super) fn construct_value(&mut self, ty: &Type, init: &'p Init, span: Span) -> Run<Operand> {
        let made = self.temporary(ty, span);
        match init {
            Init::None => self.initialize_list(&made.value.address(), ty, &[], span)?,
            _ => self.initialize(&made.value.address(), ty, init, span)?,
        }
        self.load(made)
    }

    pub(super) fn construct_from(&mut self, ty: &Type, mut given: Vec<Given<'p>>, span: Span) -> Run<Operand> {
        if given.len() == 1 && ty.class().is_none() {
            return Ok(Operand { span, ..self.cast(given.remove(0), ty)? });
        }
        let made = self.temporary(ty, span);
        self.initialize_with(&made.value.address(), ty, given, span)?;
        self.load(made)
    }

    /// What a reference to `ty` is bound to.
    pub(super) fn referent(&mut self, given: Given<'p>, ty: &Type) -> Run<Operand> {
        let operand = &given.operand;
        let is_same = match (ty, &operand.ty) {
            (Type::Class(base, _), Type::Class(class, _)) => self.derives(*class, *base),
            (Type::Class(..), own) => own.is_unknown(),
            (_, Type::Class(..)) => ty.is_unknown(),
            (Type::Pointer(_), Type::Array(..)) => false,
            (_, own) => own == ty || !(own.is_arithmetic() && ty.is_arithmetic()),
        };
        if is_same && operand.is_place() {
            let value = self.convert_address(operand.value.clone(), &operand.ty, ty);
            return Ok(Operand { value, ty: ty.clone(), ..operand.clone() });
        }
        let ty = if ty.is_unknown() && given.list().is_none() { operand.ty.clone() } else { ty.clone() };
        let made = self.temporary(&ty, operand.span);
        self.initialize_from(&made.value.address(), &ty, given)?;
        Ok(made)
    }

    pub(super) fn convert(&mut self, given: Given<'p>, ty: &Type) -> Run<Operand> {
        let span = given.operand.span;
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
    pub(super) fn scalar(&mut self, operand: Operand) -> Run<Operand> {
        self.scalar_as(operand, None)
    }

    fn scalar_as(&mut self, operand: Operand, wanted: Option<&Type>) -> Run<Operand> {
        let Some(class) = operand.ty.class() else { return self.load(operand) };
        let span = operand.span;
        if let Some(Entity::Functions(found)) = self.member(class, CONVERSION.into()) {
            let fits = |engine: &mut Self, one: &Found<'p>| {
                let result = engine.function_in(one).map(|function| engine.resolve_type(&function.result, &one.scope));
                result.as_ref() == Some(wanted.unwrap_or(&Type::Bool))
            };
            let chosen = found.iter().position(|one| found.len() > 1 && fits(self, one)).unwrap_or(0);
            if let Some(candidate) = self.select(&found[chosen..=chosen], &[], &[]) {
                let result = self.invoke(&candidate, Some(operand), Vec::new(), span)?;
                return if result.ty.class().is_some() {
                    Ok(self.unknown(Type::Unknown, span))
                } else {
                    self.load(result)
                };
            }
        }
        if wanted == Some(&Type::Function) || wanted.is_some_and(|ty| ty.pointee().is_some()) {
            self.forget(operand.value.address().region);
        }
        Ok(self.unknown(Type::Unknown, span))
    }

    pub(super) fn assign_to(&mut self, place: Operand, given: Given<'p>, span: Span) -> Run<Operand> {
        let address = place.value.address();
        match &place.ty {
            Type::Class(class, _) => self.assign_object(&place, *class, given, span)?,
            _ if !place.is_place() => drop(self.call_unseen(None, &[given], false, span)),
            ty => {
                let value = self.convert(given, ty)?.value;
                self.store(&address, ty, value, place.span);
            }
        }
        Ok(Operand { span, ..place })
    }
}
