//! Deduces a class template's arguments from an initializer, as in `Box box(1.5f);`.

use std::rc::Rc;

use cudalint_symbolic::Answer;
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::{Class, Declaration};

use super::conversion::Conversions;
use super::{Choice, Deduction, Entity, Found, Request, Scope};
use crate::argument::{ArgumentType, values_of};
use crate::{Resolver, Sema, Type, UnitId};

impl<'p> Sema<'p> {
    fn deduction_guides(&self, template: &Found<'p>) -> Vec<Found<'p>> {
        let (name, Scope { unit, namespace, .. }) = (template.name, &template.scope);
        let units = [*unit].into_iter().chain((*unit == UnitId::PRELUDE).then_some(UnitId::OWN));
        let named = units.flat_map(|unit| self.program.named(unit, name));
        named
            .filter(|it| it.kind == DeclKind::Prototype && it.namespace == *namespace && !it.is_member)
            .map(|it| Found { decl: it.decl, name, scope: Scope::of_namespace(it.unit, it.namespace) })
            .collect()
    }
}

impl<'p> Resolver<'_, 'p> {
    /// From the arguments in parentheses, or from one brace list. The type is unknown unless only one can result.
    pub fn deduce_class(&mut self, template: &Rc<[Found<'p>]>, given: &[ArgumentType], is_list: bool) -> Type {
        let values =
            given.first().and_then(ArgumentType::list).filter(|_| is_list).map_or_else(|| given.to_vec(), values_of);
        let first = &template[0];
        if let [only] = &values[..]
            && let Some(own) = only.operand.ty.class().and_then(|class| self.class(class).template.as_ref())
            && std::ptr::eq(own[0].decl, first.decl)
        {
            return only.operand.ty.clone();
        }
        let primary = match self.parse(first.decl, &first.scope) {
            [Declaration::Class(class)] if class.specialization.is_none() => class,
            _ => return Type::Unknown,
        };
        if values.iter().any(|it| it.list().is_none() && matches!(it.operand.ty, Type::Unknown)) {
            return Type::Unknown;
        }
        let mut types = if is_list { self.deduced_by_constructors(template, primary, given, true) } else { Vec::new() };
        if types.is_empty() {
            match self.select(&self.deduction_guides(first), Request::of(&values).strict()) {
                Choice::One(guide) => {
                    types.push(self.resolve_type(&guide.function.result, &guide.scope));
                    // A guide beats a constructor that is no better.
                    if self.takes_exactly(&guide, &values) {
                        return types.remove(0);
                    }
                }
                Choice::Undecided => return Type::Unknown,
                Choice::NoneFits => {}
            }
            types.extend(self.deduced_by_constructors(template, primary, &values, false));
        }
        match &types[..] {
            [one, rest @ ..] if rest.iter().all(|other| other.id() == one.id()) => one.clone(),
            _ => Type::Unknown,
        }
    }

    /// The type that each constructor gives, or the fields of an aggregate. `is_list` asks only for those that take a
    /// `std::initializer_list`.
    fn deduced_by_constructors(
        &mut self,
        template: &Rc<[Found<'p>]>,
        primary: &'p Class,
        given: &[ArgumentType],
        is_list: bool,
    ) -> Vec<Type> {
        let parameters = primary.template.as_deref().unwrap_or_default();
        let Some(open) = self.open_instance(&template[0], primary).class() else { return Vec::new() };
        let constructors =
            if is_list { self.list_constructors(open) } else { self.declared_by(open).constructors.clone() };
        let mut deductions = Vec::new();
        for found in &constructors {
            let mut deduction = Deduction::new(parameters, &[]);
            let Some(constructor) = self.function_in(found) else { return vec![Type::Unknown] };
            self.deduce_call(&constructor.parameters, given, &mut deduction);
            deductions.push((deduction, Some(found.decl)));
        }
        if !is_list && !self.has_constructors(open) && primary.bases.is_empty() {
            let (layout, mut deduction) = (self.layout(open), Deduction::new(parameters, &[]));
            for (field, given) in layout.fields.iter().zip(given) {
                self.deduce_argument(&field.variable.ty, given, &mut deduction);
            }
            deductions.extend((given.len() <= layout.fields.len()).then_some((deduction, None)));
        }
        let mut types = Vec::new();
        for (deduction, constructor) in deductions {
            if deduction.is_partial() || deduction.repeats.iter().any(|(a, b)| self.are_same(a, b) == Answer::No) {
                continue;
            }
            let arguments = self.bind_template(deduction, &mut template[0].scope.clone());
            let Entity::Type(ty @ Type::Class(class, _)) = self.instantiate(template, arguments) else {
                return vec![Type::Unknown];
            };
            let scope = self.class(class).scope.clone();
            let own = constructor.map(|decl| [Found { decl, name: template[0].name, scope }]);
            if own.is_none_or(|own| self.any_fits(&own, given, Conversions::Any) != Answer::No) {
                types.push(ty);
            }
        }
        types
    }
}
