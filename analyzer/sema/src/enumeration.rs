//! Enums: their identity, their underlying type and the values of their enumerators.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::IntType;
use cudalint_cuda::api::StatusType;
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::Enum;

use super::{Entity, Scope};
use crate::{EnumId, INT, LONG, Resolver, SIZE, Sema, Type, UNSIGNED};

pub struct EnumInfo<'p> {
    ir: &'p Enum,
    scope: Scope<'p>,
    underlying: IntType,
    /// What decides its underlying type is not out of sight.
    has_known_size: bool,
    values: Option<Rc<[(Name, Poly)]>>,
}

impl EnumInfo<'_> {
    pub fn invalidate_values(&mut self) {
        self.values = None;
    }
}

/// The first type that holds all the values.
fn holding(values: impl Iterator<Item = i128> + Clone) -> IntType {
    let holds_all = |ty: &IntType| values.clone().all(|value| Range::of(*ty).contains(value));
    let wide = if values.clone().any(|value| value < 0) { LONG } else { SIZE };
    [INT, UNSIGNED].into_iter().find(holds_all).unwrap_or(wide)
}

impl<'p> Sema<'p> {
    fn enumeration(&self, id: EnumId) -> &EnumInfo<'p> {
        &self.resolved.enums[&id]
    }

    fn enumeration_mut(&mut self, id: EnumId) -> &mut EnumInfo<'p> {
        self.resolved.enums.get_mut(&id).expect("an id is handed out only with its enumeration")
    }

    pub fn has_known_size(&self, id: EnumId) -> bool {
        self.enumeration(id).has_known_size
    }

    pub fn is_scoped(&self, id: EnumId) -> bool {
        self.enumeration(id).ir.scoped
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn enum_type(&mut self, ir: &'p Enum, scope: &Scope<'p>) -> Type {
        let name = ir.name.unwrap_or_default();
        let first = ir.enumerators.first().map_or(0, |(first, _)| name_key(first));
        let definition = self.program.definition_id(name, ir.span).key();
        let id = EnumId([scope.instance.key(), scope.namespace.key(), first].into_iter().fold(definition, mix));
        if let Entry::Vacant(slot) = self.resolved.enums.entry(id) {
            let info = EnumInfo { ir, scope: scope.clone(), underlying: INT, has_known_size: true, values: None };
            slot.insert(info);
            let underlying = self.underlying_type(id, scope);
            let info = self.enumeration_mut(id);
            // Where no type is fixed, the values decide it.
            let is_unseen = |(_, value): &(Name, Poly)| value.sources().has(Source::Opaque);
            let is_open = info.values.as_ref().is_some_and(|values| values.iter().any(is_unseen));
            info.has_known_size = underlying.is_some() && (ir.underlying.is_some() || !is_open);
            info.underlying = underlying.unwrap_or(LONG);
        }
        Type::Enum(name, self.enumeration(id).underlying, id)
    }

    fn underlying_type(&mut self, id: EnumId, scope: &Scope<'p>) -> Option<IntType> {
        let ir = self.enumeration(id).ir;
        // A status type is named in every unit, and has too many enumerators to evaluate for that.
        let is_status = ir.span.is_built_in() && ir.name.is_some_and(|name| StatusType::of_type_name(&name).is_some());
        match &ir.underlying {
            Some(written) => self.resolve_type(written, scope).integer(),
            None if ir.scoped || is_status => Some(INT),
            None => Some(holding(self.enumerators(id).iter().filter_map(|(_, value)| value.as_constant()))),
        }
    }

    pub fn enumerator(&mut self, ty: Type, name: Name) -> Option<Entity<'p>> {
        let Type::Enum(.., id) = ty else { return None };
        let values = self.enumerators(id);
        let (_, value) = values.iter().find(|(own, _)| *own == name)?;
        Some(Entity::Constant(value.clone().into(), ty))
    }

    fn enumerators(&mut self, id: EnumId) -> Rc<[(Name, Poly)]> {
        let info = self.enumeration_mut(id);
        if let Some(known) = &info.values {
            return known.clone();
        }
        info.values = Some(Rc::new([]));
        let (ir, mut inside) = (info.ir, info.scope.clone());
        let fixed = ir.underlying.as_ref().map(|_| info.underlying);
        let (mut next, mut values) = ((Poly::ZERO, INT), Vec::new());
        for (name, written) in &ir.enumerators {
            let unknown =
                || (Poly::symbol(mix(name_key(name), inside.instance.key()), Source::Opaque, Range::of(INT)), INT);
            let (value, own) = match written {
                Some(expr) => (self.0.constant_of(expr, &inside))
                    .and_then(|(value, ty)| Some((value.poly()?.clone(), ty.integer().unwrap_or(INT))))
                    .unwrap_or_else(unknown),
                None => next,
            };
            next = (value.plus(1), own);
            inside.bind(*name, Entity::Constant(value.clone().into(), Type::Int(fixed.unwrap_or(own))));
            values.push((*name, value));
        }
        self.enumeration_mut(id).values.insert(values.into()).clone()
    }
}
