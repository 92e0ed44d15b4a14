//! Turns written types into types, and types into sizes.

use std::rc::Rc;

use super::{Entity, Enumerators, Scope};
use crate::engine::Engine;
use crate::engine::value::{Operand, Value};
use crate::event::Element;
use crate::ir::{Enum, Expr, TypeExpr};
use crate::program::{INT, Type};
use crate::symbolic::{Poly, Range, Source};
use crate::trie::{mix, name_key};

const MAX_NESTING: u32 = 40;
/// What an array of unknown length is given in its class's layout.
const UNKNOWN_LENGTH: u64 = 64;

/// The room that a type is given. Where it is not `exact`, it only keeps fields apart.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub size: u64,
    pub align: u64,
    pub exact: bool,
}

impl<'p> Engine<'p> {
    /// Runs `resolve` unless types are nested too deeply, as in a template that recurses without end.
    pub(super) fn nested<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.resolved.nesting >= MAX_NESTING {
            return None;
        }
        self.resolved.nesting += 1;
        let result = resolve(self);
        self.resolved.nesting -= 1;
        Some(result)
    }

    pub(crate) fn local_type(&mut self, written: &'p TypeExpr) -> Type {
        self.resolve_type(written, &self.frame.scope.clone())
    }

    pub(crate) fn resolve_type(&mut self, written: &'p TypeExpr, scope: &Scope<'p>) -> Type {
        match written {
            TypeExpr::Void => Type::Void,
            TypeExpr::Bool => Type::Bool,
            TypeExpr::Int(int) => Type::Int(*int),
            TypeExpr::Float { bits } => Type::Float(*bits),
            TypeExpr::Function => Type::Function,
            TypeExpr::Auto | TypeExpr::Unknown => Type::Unknown,
            TypeExpr::Const(inner) | TypeExpr::Expand(inner) => self.resolve_type(inner, scope),
            TypeExpr::Pointer(inner) => match self.resolve_type(inner, scope) {
                Type::Function => Type::Function,
                pointee => pointee.pointer(),
            },
            TypeExpr::Reference(inner) => Type::Reference(Rc::new(self.resolve_type(inner, scope).referent().clone())),
            TypeExpr::RvalueReference(inner) => match self.resolve_type(inner, scope) {
                reference if reference.is_reference() => reference,
                referent => Type::RvalueReference(Rc::new(referent)),
            },
            TypeExpr::Array(element, length) => {
                let length = length.as_ref().and_then(|length| self.constant(length, scope)?.value.poly().cloned());
                Type::Array(Rc::new(self.resolve_type(element, scope)), length.map(Rc::new))
            }
            TypeExpr::Decltype(expr) => self.type_of(expr, scope),
            TypeExpr::Class(class) => self.plain_class(class, scope),
            TypeExpr::Enum(declared) => self.enum_type(declared, scope),
            TypeExpr::Named(path) => {
                match (self.nested(|engine| engine.lookup_path(scope, path)), &path.segments[..]) {
                    (Some(Some(Entity::Type(ty))), _) => ty,
                    (Some(None), [.., last]) if path.segments.iter().all(|segment| segment.args.is_none()) => {
                        let is_member = path.segments.len() > 1
                            && matches!(self.lookup(scope, path.segments[0].name), Some(Entity::Type(_)));
                        if is_member { Type::Unknown } else { Type::Named(last.name) }
                    }
                    _ => Type::Unknown,
                }
            }
        }
    }

    /// The value of an expression that should have no effects.
    pub(crate) fn constant(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<Operand> {
        self.aside(scope, |engine| engine.rvalue(expr)).map(|(_, operand)| operand)
    }

    pub(crate) fn type_of(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Type {
        self.aside(scope, |engine| engine.evaluate(expr)).map_or(Type::Unknown, |(_, operand)| operand.ty)
    }

    pub(crate) fn enum_type(&mut self, declared: &'p Enum, scope: &Scope<'p>) -> Type {
        let underlying = declared.underlying.as_ref().and_then(|ty| self.resolve_type(ty, scope).integer());
        let ty = Type::Enum(declared.name.unwrap_or_default(), underlying.unwrap_or(INT));
        // A status type is named in every unit, and its many enumerators seldom by a qualified name.
        if !declared.span.is_built_in() || ty.status().is_none() {
            self.enumerators(declared, scope);
        }
        ty
    }

    pub(crate) fn enumerators(&mut self, declared: &'p Enum, scope: &Scope<'p>) -> Enumerators {
        let first = declared.enumerators.first().map_or(0, |(name, _)| name.precomputed_hash());
        let key = (declared.span, mix(scope.key, first));
        if let Some(known) = self.resolved.enumerators.get(&key) {
            return known.clone();
        }
        self.resolved.enumerators.insert(key, Rc::new([]));
        let (mut inside, mut next, mut values) = (scope.clone(), Poly::ZERO, Vec::new());
        for (name, written) in &declared.enumerators {
            let unknown = || Poly::symbol(mix(name_key(name), scope.key), Source::Opaque, Range::of(INT));
            let value = match written {
                Some(expr) => {
                    self.constant(expr, &inside).and_then(|it| it.value.poly().cloned()).unwrap_or_else(unknown)
                }
                None => next,
            };
            next = value.plus(1);
            if declared.enumerators.last().is_some_and(|(last, _)| last != name) {
                inside.bind(*name, Entity::Constant(value.clone().into(), Type::Int(INT)));
            }
            values.push((*name, Value::from(value)));
        }
        let values: Enumerators = values.into();
        self.resolved.enumerators.insert(key, values.clone());
        self.resolved.enums.entry(declared.name.unwrap_or_default()).or_default().push(values.clone());
        values
    }

    pub(crate) fn footprint(&mut self, ty: &Type) -> Footprint {
        let scalar = |size| Footprint { size, align: size, exact: true };
        match ty {
            Type::Void | Type::Bool => scalar(1),
            Type::Int(int) | Type::Enum(_, int) => scalar((int.bits / 8).max(1).into()),
            Type::Float(bits) => scalar(u64::from(bits / 8).next_power_of_two()),
            Type::Pointer(_) | Type::Reference(_) | Type::RvalueReference(_) => scalar(8),
            Type::Function | Type::Named(_) | Type::Unknown => Footprint { exact: false, ..scalar(8) },
            Type::Class(class, _) => self.layout(*class).footprint,
            Type::Array(element, length) => {
                let element = self.footprint(element);
                let length = length.as_ref().and_then(|length| u64::try_from(length.as_constant()?).ok());
                let size = element.size.saturating_mul(length.unwrap_or(UNKNOWN_LENGTH)).min(1 << 48);
                Footprint { size, exact: element.exact && length.is_some(), ..element }
            }
        }
    }

    /// `None` where even two sizes of this type cannot be taken to be equal.
    pub(crate) fn size_of(&mut self, ty: &Type) -> Option<Poly> {
        match ty.referent() {
            Type::Unknown | Type::Function | Type::Array(_, None) => None,
            Type::Array(element, Some(length)) => Some(&self.size_of(element)? * length),
            ty => Some(match self.footprint(ty) {
                Footprint { size, exact: true, .. } => i128::from(size).into(),
                _ => Poly::symbol(mix(ty.key(), 77), Source::SizeOf, Range::new(1, 1 << 24)),
            }),
        }
    }

    /// What a pointer of this type points to, unless that is `void` or unknown.
    pub(crate) fn element_of(&mut self, pointer: &Type) -> Option<Element> {
        let ty = pointer.pointee().map(Type::innermost).filter(|ty| **ty != Type::Void)?;
        Some(Element { size: self.size_of(ty)?, ty: ty.clone() })
    }
}
