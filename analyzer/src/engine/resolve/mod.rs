//! Gives names their meaning: variables, types, classes, templates and overloads.
//!
//! This is part of the engine because array bounds and template arguments must be evaluated.

mod class;
mod lookup;
mod overload;
mod scope;
mod template;
mod types;

use std::rc::Rc;

pub(crate) use class::{Field, Layout};
pub(crate) use overload::Candidate;
use rustc_hash::FxHashMap;
pub(crate) use scope::{Entity, Found, Local, Scope};
pub(crate) use template::Deduction;

use super::value::Value;
use crate::Name;
use crate::ir::Declaration;
use crate::program::{ClassId, NamespaceId, UnitId};
use crate::source::Span;
use crate::syntax::Decl;

type Enumerators = Rc<[(Name, Value)]>;

/// What has been resolved so far. None of it depends on a path.
#[derive(Default)]
pub(crate) struct Resolved<'p> {
    classes: Vec<class::ClassInfo<'p>>,
    class_ids: FxHashMap<(Span, u64), ClassId>,
    parsed: FxHashMap<*const Decl, &'p [Declaration]>,
    in_namespace: FxHashMap<(UnitId, NamespaceId, Name), Option<Entity<'p>>>,
    members: FxHashMap<(ClassId, Name), Option<Entity<'p>>>,
    instances: FxHashMap<(*const Decl, u64), Entity<'p>>,
    enumerators: FxHashMap<(Span, u64), Enumerators>,
    /// By the enum's name.
    enums: FxHashMap<Name, Vec<Enumerators>>,
    definitions: FxHashMap<(*const Decl, u64), Option<Candidate<'p>>>,
    /// By a key of the overloads and of all that chooses among them.
    selections: FxHashMap<u64, Option<Candidate<'p>>>,
    instantiated: u32,
    /// How deep in types the resolution is.
    nesting: u32,
}
