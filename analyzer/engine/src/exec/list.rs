//! Initialization from a brace list.

use std::collections::VecDeque;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Pointer, Rest, Value};
use cudalint_sema::{Category, Choice, ClassId, Field, Type};
use cudalint_symbolic::Poly;
use cudalint_syntax::ir::{Body, Element, ExprKind, Init};

use super::Executor;
use super::call::CallArgument;
use super::names::{Request, types_of};
use super::operand::Operand;
use super::paths::Run;

/// An element of a list, evaluated.
#[derive(Clone)]
pub(crate) struct Item<'p> {
    pub designator: Option<Name>,
    pub given: CallArgument<'p>,
}

pub(super) fn values_of<'p>(items: &[Item<'p>]) -> Vec<CallArgument<'p>> {
    items.iter().map(|item| item.given.clone()).collect()
}

/// Whether an element is of unknown type, and so may be an object of any class.
fn may_be_object(item: &Item) -> bool {
    let operand = &item.given.operand;
    item.designator.is_none()
        && item.given.list().is_none()
        && operand.ty.is_unknown()
        && operand.value.poly().is_none()
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn items(&mut self, elements: &'p [Element]) -> Run<Vec<Item<'p>>> {
        let mut items = Vec::with_capacity(elements.len());
        for &Element { designator, ref value } in elements {
            match &value.kind {
                ExprKind::Expand(pattern) => {
                    items.extend(self.expand(pattern)?.into_iter().map(|given| Item { designator, given }))
                }
                _ => items.push(Item { designator, given: self.evaluate_argument(value)? }),
            }
        }
        Ok(items)
    }

    pub(crate) fn initialize_list(&mut self, address: &Pointer, ty: &Type, items: &[Item<'p>], span: Span) -> Run<()> {
        let is_own = |exec: &mut Self, own: &Type| {
            own.class().zip(ty.class()).is_some_and(|(own, it)| exec.resolver().derives(own, it))
        };
        match (ty, items) {
            (Type::Class(class, _), _) if self.unit.sema.has_constructors(*class) => {
                self.construct_from_list(address, *class, items, span)
            }
            (Type::Class(..), []) => {
                self.zero_object(address, ty);
                self.default_initialize(address, ty, span)
            }
            (Type::Class(..), [only]) if is_own(self, &only.given.operand.ty) || may_be_object(only) => {
                self.initialize_from(address, ty, only.given.clone())
            }
            (Type::Class(..) | Type::Array(..), _) => {
                self.zero_object(address, ty);
                let mut rest = items.iter().cloned().collect();
                self.initialize_aggregate(address, ty, &mut rest, span)?;
                if !rest.is_empty() {
                    self.call_unseen(None, &values_of(rest.make_contiguous()), false, span);
                    self.invalidate_object(address, ty);
                }
                Ok(())
            }
            (_, []) => {
                self.zero_fields(address, ty);
                Ok(())
            }
            _ => self.initialize_with(address, ty, values_of(items), span),
        }
    }

    /// A constructor that takes the whole list comes before those that take its elements.
    fn construct_from_list(&mut self, address: &Pointer, class: ClassId, items: &[Item<'p>], span: Span) -> Run<()> {
        let (ty, values) = (self.object_at(address, class, span).ty, values_of(items));
        let declared = self.resolver().declared_by(class);
        if items.is_empty() {
            let default = self.select(&declared.constructors, Request::default());
            if matches!(&default, Choice::One(it) if matches!(it.function.body, Body::Default)) {
                self.zero_object(address, &ty);
            }
            if !matches!(default, Choice::NoneFits) {
                return self.construct(address, class, values, span);
            }
        }
        let is_copy = matches!(&values[..], [only] if only.operand.ty == ty);
        if let Some(element) = self.unit.sema.list_element_type(&ty).filter(|_| !is_copy) {
            let array = self.array_of(items, element, span)?;
            return self.construct(address, class, vec![CallArgument::of(array)], span);
        }
        let (constructors, whole) =
            (self.resolver().list_constructors(class), [CallArgument::of_list(items.into(), span)]);
        let chosen = self.select(&constructors, Request::of(&whole).strict());
        // Elements of unknown type may suit only the other constructors.
        let is_sure = |exec: &mut Self| {
            exec.resolver().surely_takes(&constructors, &types_of(&whole))
                || !(matches!(items, [only] if may_be_object(only))
                    || exec.resolver().may_take(&declared.constructors, &types_of(&values)))
        };
        match chosen {
            Choice::One(chosen) if is_sure(self) => {
                self.invoke(&chosen, Some(self.object_at(address, class, span)), whole.to_vec(), span).map(drop)
            }
            Choice::NoneFits if is_copy => self.initialize_from(address, &ty, items[0].given.clone()),
            Choice::NoneFits => self.construct(address, class, values, span),
            _ => {
                self.call_unseen(None, &values, false, span);
                self.invalidate_object(address, &ty);
                Ok(())
            }
        }
    }

    /// The bases and fields of a class, or the elements of an array that `count` values may reach.
    fn parts_of(&mut self, address: &Pointer, ty: &Type, count: usize) -> Vec<(Pointer, Type, Option<Field<'p>>)> {
        match ty {
            Type::Array(element, length) => {
                let length =
                    length.as_ref().and_then(|it| it.as_constant()).map_or(usize::MAX, |it| it.max(0) as usize);
                let size = self.resolver().size_of(element).unwrap_or(8.into());
                let wanted = if self.resolver().needs_construction(element) { length } else { count.min(length) };
                let part = |at| (address.plus(&size.times(at as i128)), (**element).clone(), None);
                (0..Limit::ListElements.cap(wanted)).map(part).collect()
            }
            Type::Class(class, _) => {
                let layout = self.resolver().layout(*class);
                let bases = layout.bases.iter().map(|(base, offset)| (address.at(*offset), base.clone(), None));
                bases
                    .chain(layout.fields.iter().map(|it| (address.at(it.offset), it.ty.clone(), Some(it.clone()))))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether an item begins a part's own items, with the braces round them left out. `None` where that is unknown.
    fn begins_part(&mut self, part: &Type, item: &Item<'p>) -> Option<bool> {
        let own = &item.given.operand.ty;
        if item.designator.is_some() || item.given.list().is_some() {
            return Some(false);
        }
        match part {
            Type::Array(element, _) => Some(!(matches!(own, Type::Array(..)) && element.integer().is_some())),
            Type::Class(class, _) if !self.unit.sema.has_constructors(*class) => match own.class() {
                Some(own) => Some(
                    !self.resolver().derives(own, *class)
                        && matches!(
                            self.resolver().conversion_function(&item.given.operand.expr_type(), Some(part), false),
                            Choice::NoneFits
                        ),
                ),
                None => (!may_be_object(item)).then_some(true),
            },
            _ => Some(false),
        }
    }

    /// Takes as many of the items as the aggregate has parts. It leaves the rest where their places are not known.
    fn initialize_aggregate(
        &mut self,
        address: &Pointer,
        ty: &Type,
        items: &mut VecDeque<Item<'p>>,
        span: Span,
    ) -> Run<()> {
        for (part, part_type, field) in self.parts_of(address, ty, items.len()) {
            if let Some((class, field)) = ty.class().zip(field.as_ref()).filter(|_| self.is_surveying()) {
                self.name_field(class, field, &part);
            }
            let is_next = |item: &&Item| match item.designator {
                Some(designator) => field.as_ref().is_some_and(|field| field.name == designator),
                None => !field.as_ref().is_some_and(|field| field.overlays),
            };
            if let Some(item) = items.front().filter(is_next).cloned() {
                match self.begins_part(&part_type, &item) {
                    Some(true) => self.initialize_aggregate(&part, &part_type, items, span)?,
                    None if items.len() > 1 => {
                        self.call_unseen(None, &values_of(items.make_contiguous()), false, span);
                        self.invalidate_range(&part, None);
                        items.clear();
                        return Ok(());
                    }
                    _ => {
                        items.pop_front();
                        self.initialize_from(&part, &part_type, item.given)?;
                    }
                }
            } else if let Some((field, class)) =
                field.zip(ty.class()).filter(|(it, _)| !matches!(it.variable.init, Init::None))
            {
                self.as_member_of(address, class, |exec| {
                    exec.initialize(&part, &part_type, &field.variable.init, span)
                })?;
            } else if self.resolver().needs_construction(&part_type) {
                self.default_initialize(&part, &part_type, span)?;
            }
        }
        Ok(())
    }

    /// The array that a list stands for. Its elements have the first one's type, unless `element` is given.
    pub(super) fn list_as_array(&mut self, elements: &'p [Element], element: Option<Type>, span: Span) -> Run<Operand> {
        let items = self.items(elements)?;
        let first = items.first().map(|first| first.given.operand.qualified_type().decayed());
        self.array_of(&items, element.or(first).unwrap_or_default(), span)
    }

    fn array_of(&mut self, items: &[Item<'p>], element: Type, span: Span) -> Run<Operand> {
        // The expansion of an unknown pack is one value of unknown type.
        let is_counted = items.iter().all(|it| it.given.expr.is_some() || it.given.operand.ty != Type::Unknown);
        let ty = Type::Array(Rc::new(element.clone()), is_counted.then(|| Rc::new(Poly::from(items.len() as i128))));
        let array = self.temporary(&ty, span);
        let (start, size) = (array.value.address(), self.resolver().size_of(&element).unwrap_or(8.into()));
        for (at, item) in items.iter().enumerate().take(Limit::ListElements.value()) {
            self.initialize_from(&start.plus(&size.times(at as i128)), &element, item.given.clone())?;
        }
        if Limit::ListElements.is_passed(items.len()) || !is_counted {
            self.call_unseen(None, &values_of(items), false, span);
            self.invalidate_object(&start, &ty);
        }
        Ok(Operand { category: Category::Place, ..array })
    }

    fn zero_object(&mut self, address: &Pointer, ty: &Type) {
        let extent = self.state.region(address.region).and_then(|region| region.extent.clone());
        match self.resolver().size_of(ty).filter(|size| Some(size) == extent.as_ref()) {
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
            Type::Array(..) => self.invalidate_object(address, ty),
            _ if ty.is_unknown() => self.invalidate_object(address, ty),
            _ => self.write(address, ty, Value::ZERO),
        }
    }
}
