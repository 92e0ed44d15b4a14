//! Enums: their identity, their underlying type and the values of their enumerators.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::IntType;
use cudalint_cuda::api::StatusType;
use cudalint_sema::{EnumId, INT, LONG, SIZE, Type, UNSIGNED};
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::Enum;

use super::{Entity, Scope};
use crate::Engine;

pub(super) struct EnumInfo<'p> {
    ir: &'p Enum,
    scope: Scope<'p>,
    underlying: IntType,
    /// What decides its underlying type is not out of sight.
    has_known_size: bool,
    values: Option<Rc<[(Name, Poly)]>>,
}

impl EnumInfo<'_> {
    pub(super) fn forget_values(&mut self) {
        self.values = None;
    }
}

/// The first type that holds all the values.
fn holding(values: impl Iterator<Item = i128> + Clone) -> IntType {
    let holds_all = |ty: &IntType| values.clone().all(|value| Range::of(*ty).contains(value));
    let wide = if values.clone().any(|value| value < 0) { LONG } else { SIZE };
    [INT, UNSIGNED].into_iter().find(holds_all).unwrap_or(wide)
}

impl<'p> Engine<'p> {
    pub(crate) fn enum_type(&mut self, ir: &'p Enum, scope: &Scope<'p>) -> Type {
        let name = ir.name.unwrap_or_default();
        let first = ir.enumerators.first().map_or(0, |(first, _)| name_key(first));
        let key = (ir.span, mix(mix(scope.key, scope.namespace.key()), mix(name_key(&name), first)));
        let id = match self.resolved.enum_ids.get(&key) {
            Some(known) => *known,
            None => {
                let id = EnumId(self.resolved.enums.len() as u32);
                let info = EnumInfo { ir, scope: scope.clone(), underlying: INT, has_known_size: true, values: None };
                self.resolved.enums.push(info);
                self.resolved.enum_ids.insert(key, id);
                let underlying = self.underlying_type(id, scope);
                let info = &mut self.resolved.enums[id.0 as usize];
                // Where no type is fixed, the values decide it.
                let is_unseen = |(_, value): &(Name, Poly)| value.sources().has(Source::Opaque);
                let is_open = info.values.as_ref().is_some_and(|values| values.iter().any(is_unseen));
                info.has_known_size = underlying.is_some() && (ir.underlying.is_some() || !is_open);
                info.underlying = underlying.unwrap_or(LONG);
                id
            }
        };
        Type::Enum(name, self.enumeration(id).underlying, id)
    }

    fn enumeration(&self, id: EnumId) -> &EnumInfo<'p> {
        &self.resolved.enums[id.0 as usize]
    }

    pub(super) fn has_known_size(&self, id: EnumId) -> bool {
        self.enumeration(id).has_known_size
    }

    pub(super) fn is_scoped(&self, id: EnumId) -> bool {
        self.enumeration(id).ir.scoped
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

    pub(super) fn enumerator(&mut self, ty: Type, name: Name) -> Option<Entity<'p>> {
        let Type::Enum(.., id) = ty else { return None };
        let values = self.enumerators(id);
        let (_, value) = values.iter().find(|(own, _)| *own == name)?;
        Some(Entity::Constant(value.clone().into(), ty))
    }

    fn enumerators(&mut self, id: EnumId) -> Rc<[(Name, Poly)]> {
        let info = &mut self.resolved.enums[id.0 as usize];
        if let Some(known) = &info.values {
            return known.clone();
        }
        info.values = Some(Rc::new([]));
        let (ir, mut inside) = (info.ir, info.scope.clone());
        let fixed = ir.underlying.as_ref().map(|_| info.underlying);
        let (mut next, mut values) = ((Poly::ZERO, INT), Vec::new());
        for (name, written) in &ir.enumerators {
            let unknown = || (Poly::symbol(mix(name_key(name), inside.key), Source::Opaque, Range::of(INT)), INT);
            let (value, own) = match written {
                Some(expr) => (self.constant(expr, &inside))
                    .and_then(|it| Some((it.value.poly()?.clone(), it.ty.integer().unwrap_or(INT))))
                    .unwrap_or_else(unknown),
                None => next,
            };
            next = (value.plus(1), own);
            inside.bind(*name, Entity::Constant(value.clone().into(), Type::Int(fixed.unwrap_or(own))));
            values.push((*name, value));
        }
        self.resolved.enums[id.0 as usize].values.insert(values.into()).clone()
    }
}
