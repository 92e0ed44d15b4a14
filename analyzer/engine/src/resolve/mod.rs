//! Gives names their meaning: variables, types, classes, templates and overloads.
//!
//! This is part of the engine because array bounds and template arguments must be evaluated.

mod class;
mod class_deduction;
mod constraint;
mod conversion;
mod deduction;
mod definition;
mod enumeration;
mod lookup;
mod overload;
mod pack;
mod scope;
mod specialization;
mod template;
mod types;

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_sema::{ClassId, EnumId, NamespaceId, Type, UnitId};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{Declaration, Expr};
use rustc_hash::FxHashMap;

pub(crate) use self::class::{Field, Layout};
pub(crate) use self::deduction::Deduction;
pub(crate) use self::lookup::add_functions;
pub(super) use self::overload::Request;
pub(crate) use self::overload::{Candidate, Choice, is_specialization};
pub(crate) use self::pack::Packs;
pub(crate) use self::scope::{Entity, Found, Local, Scope};

/// What has been resolved so far. None of it depends on a path.
#[derive(Default)]
pub(crate) struct Resolved<'p> {
    classes: Vec<class::ClassInfo<'p>>,
    class_ids: FxHashMap<(Span, u64), ClassId>,
    parsed: FxHashMap<*const Decl, &'p [Declaration]>,
    in_namespace: FxHashMap<(UnitId, NamespaceId, Name), Option<Entity<'p>>>,
    members: FxHashMap<(ClassId, Name), Option<Entity<'p>>>,
    instances: FxHashMap<(*const Decl, u64), Entity<'p>>,
    enums: Vec<enumeration::EnumInfo<'p>>,
    enum_ids: FxHashMap<(Span, u64), EnumId>,
    /// What argument-dependent lookup finds through a class, from a unit.
    associated: FxHashMap<(ClassId, Name, UnitId), Rc<[Found<'p>]>>,
    /// Of the arms of `?:` that a path does not take, by the key of their scope.
    arm_types: FxHashMap<(*const Expr, u64), Type>,
    definitions: FxHashMap<(*const Decl, u64), Option<Candidate<'p>>>,
    /// By a key of the overloads and of all that chooses among them.
    selections: FxHashMap<u64, Choice<'p>>,
    /// By a key of the type and of the list.
    list_fits: FxHashMap<u64, Option<conversion::Fit>>,
    allowance: template::Allowance,
    /// How deep in types the resolution is.
    nesting: u32,
}

impl Resolved<'_> {
    /// Keeps only the parsed declarations, and the ids by which scopes refer to classes and enumerations.
    fn forget_conclusions(&mut self) {
        let Resolved { mut classes, class_ids, parsed, mut enums, enum_ids, .. } = std::mem::take(self);
        classes.iter_mut().for_each(class::ClassInfo::forget_parts);
        enums.iter_mut().for_each(enumeration::EnumInfo::forget_values);
        *self = Resolved { classes, class_ids, parsed, enums, enum_ids, ..Resolved::default() };
    }
}
