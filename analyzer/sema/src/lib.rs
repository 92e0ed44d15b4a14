//! What the names of a program mean: variables, types, layouts, templates and overloads.
//!
//! None of it depends on a path, and this layer never sees a state or a region. Array bounds, template arguments and
//! `decltype` need expressions evaluated, so a [`Resolver`] calls back to an [`Evaluator`] for those.

mod argument;
mod auto;
mod class;
mod class_deduction;
mod constant;
mod constraint;
mod conversion;
mod deduction;
mod definition;
mod enumeration;
mod ids;
mod layout;
mod lookup;
mod overload;
mod overriders;
mod pack;
mod program;
mod scope;
mod special_members;
mod specialization;
mod template;
#[cfg(test)]
mod tests;
mod types;
mod visibility;
mod written;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::{Skipped, Span};
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{Declaration, Expr, Path};
use rustc_hash::FxHashMap;

pub use self::argument::{ArgumentType, Category, ExprType, ItemType};
pub use self::auto::{deduced, deduced_from, has_auto, shaped_like};
pub use self::constant::Constant;
pub use self::deduction::Deduction;
pub use self::ids::{ClassId, DefinitionId, EnumId, InstanceId, NamespaceId, TypeId};
pub use self::layout::{Field, Layout};
pub use self::overload::{Candidate, Choice, Request};
pub use self::pack::Packs;
pub use self::program::{Declared, Namespaces, Outlines, Program, Reach, UnitId, meaning_of};
pub use self::scope::{Entity, Found, Local, LocalId, Scope};
pub use self::types::{INT, LONG, SIZE, Type, UNSIGNED};

/// All that is known of one unit's names.
pub struct Sema<'p> {
    pub program: Program<'p>,
    /// What could not be parsed, in the declarations that were asked for.
    pub skipped: Vec<Skipped>,
    /// The declarations that were parsed, in no order.
    pub read: Vec<Span>,
    resolved: Resolved<'p>,
}

impl<'p> Sema<'p> {
    pub fn new(program: Program<'p>) -> Sema<'p> {
        Sema { program, skipped: Vec::new(), read: Vec::new(), resolved: Resolved::default() }
    }
}

/// Owns a [`Sema`], and evaluates expressions for it. An evaluation may resolve more names in its turn.
pub trait Evaluator<'p> {
    fn sema(&self) -> &Sema<'p>;
    fn sema_mut(&mut self) -> &mut Sema<'p>;

    /// The value of an expression that should have no effects.
    fn constant_of(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Option<(Constant, Type)>;
    /// The same for a variable or a function that `path` has been found to name.
    fn constant_in(&mut self, entity: Entity<'p>, path: &'p Path, scope: &Scope<'p>) -> Option<(Constant, Type)>;
    /// `decltype(expr)`
    fn decltype(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Type;

    /// The unit whose code is running.
    fn running_unit(&self) -> UnitId;
    /// One of the evaluations above is under way, so some names may still be on their way to a meaning.
    fn is_speculating(&self) -> bool;
    /// No more instances of templates can be afforded.
    fn is_exhausted(&self) -> bool;
}

/// Answers the questions about names that may need an evaluation. It derefs to the [`Sema`] that keeps the answers.
pub struct Resolver<'e, 'p>(&'e mut dyn Evaluator<'p>);

impl<'e, 'p> Resolver<'e, 'p> {
    pub fn new(evaluator: &'e mut dyn Evaluator<'p>) -> Resolver<'e, 'p> {
        Resolver(evaluator)
    }
}

impl<'p> Deref for Resolver<'_, 'p> {
    type Target = Sema<'p>;

    fn deref(&self) -> &Sema<'p> {
        self.0.sema()
    }
}

impl<'p> DerefMut for Resolver<'_, 'p> {
    fn deref_mut(&mut self) -> &mut Sema<'p> {
        self.0.sema_mut()
    }
}

/// What has been resolved so far. None of it depends on a path.
#[derive(Default)]
struct Resolved<'p> {
    classes: FxHashMap<ClassId, class::ClassInfo<'p>>,
    specials: FxHashMap<ClassId, special_members::Specials>,
    special_members: FxHashMap<ClassId, Rc<special_members::SpecialMembers<'p>>>,
    parsed: FxHashMap<*const Decl, &'p [Declaration]>,
    in_namespace: FxHashMap<(UnitId, NamespaceId, Name), Option<Entity<'p>>>,
    members: FxHashMap<(ClassId, Name), Option<Entity<'p>>>,
    instances: FxHashMap<(*const Decl, u64), Entity<'p>>,
    enums: FxHashMap<EnumId, enumeration::EnumInfo<'p>>,
    /// What argument-dependent lookup finds through a class, from a unit.
    associated: FxHashMap<(ClassId, Name, UnitId), Rc<[Found<'p>]>>,
    definitions: FxHashMap<(*const Decl, InstanceId), Option<Candidate<'p>>>,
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
    fn invalidate_conclusions(&mut self) {
        let Resolved { mut classes, parsed, mut enums, .. } = std::mem::take(self);
        classes.values_mut().for_each(class::ClassInfo::invalidate_parts);
        enums.values_mut().for_each(enumeration::EnumInfo::invalidate_values);
        *self = Resolved { classes, parsed, enums, ..Resolved::default() };
    }
}
