//! Classes: their identity, their members and their bases.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::mix;
use cudalint_syntax::ir::{Class, TypeExpr};
use cudalint_syntax::{Decl, DeclKind};

use super::scope::keys;
use super::{Entity, Found, Scope};
use crate::layout::Layout;
use crate::{ClassId, Resolver, Sema, Type};

pub struct ClassInfo<'p> {
    pub ir: &'p Class,
    pub name: Name,
    /// The scope of its members.
    pub scope: Scope<'p>,
    pub template: Option<Rc<[Found<'p>]>>,
    pub arguments: Rc<[Entity<'p>]>,
    bases: Option<Rc<[Type]>>,
    pub(crate) layout: Option<Rc<Layout<'p>>>,
    pub(crate) is_being_laid_out: bool,
}

impl<'p> ClassInfo<'p> {
    pub fn invalidate_parts(&mut self) {
        (self.bases, self.layout) = (None, None);
    }

    /// A model of the library.
    pub fn is_built_in(&self) -> bool {
        self.ir.span.is_built_in()
    }

    /// The `B` of `using B::B;`.
    pub fn inherited_constructors(&self) -> Option<Name> {
        self.ir.members.iter().filter(|_| !self.ir.bases.is_empty()).find_map(|decl| match decl.names[..] {
            [(name, DeclKind::Using)] if decl.mentions().first() == Some(&name) || self.has_base_named(name) => {
                Some(name)
            }
            _ => None,
        })
    }

    fn has_base_named(&self, name: Name) -> bool {
        self.ir.bases.iter().any(|base| matches!(base, TypeExpr::Named(path) if path.last_name() == name))
    }

    pub fn members_named(&self, name: Name) -> impl Iterator<Item = (&'p Decl, DeclKind)> + use<'p> {
        let members = self.ir.members.iter().filter(|decl| !decl.is_friend);
        members.filter_map(move |decl| Some((&**decl, decl.names.iter().find(|(own, _)| *own == name)?.1)))
    }
}

impl<'p> Sema<'p> {
    pub fn class(&self, class: ClassId) -> &ClassInfo<'p> {
        &self.resolved.classes[&class]
    }

    pub(crate) fn class_mut(&mut self, class: ClassId) -> &mut ClassInfo<'p> {
        self.resolved.classes.get_mut(&class).expect("an id is handed out only with its class")
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn plain_class(&mut self, ir: &'p Class, scope: &Scope<'p>) -> Type {
        self.class_type(ir, scope, None, Rc::new([]))
    }

    /// `scope` has the template's parameters bound.
    pub fn class_type(
        &mut self,
        ir: &'p Class,
        scope: &Scope<'p>,
        template: Option<Rc<[Found<'p>]>>,
        arguments: Rc<[Entity<'p>]>,
    ) -> Type {
        let name = ir.name.unwrap_or_default();
        // One macro may define several classes of one name at one place.
        let definition = mix(self.program.definition_id(name, ir.span).key(), ir.members.len() as u64);
        let id =
            ClassId([scope.instance.key(), keys(&arguments), scope.namespace.key()].into_iter().fold(definition, mix));
        self.resolved.classes.entry(id).or_insert_with(|| {
            let scope = Scope::of_class(id, scope);
            ClassInfo { ir, name, scope, template, arguments, bases: None, layout: None, is_being_laid_out: false }
        });
        Type::Class(id, name)
    }

    pub fn bases(&mut self, class: ClassId) -> Rc<[Type]> {
        let info = self.class_mut(class);
        if let Some(known) = &info.bases {
            return known.clone();
        }
        info.bases = Some(Rc::new([]));
        let (ir, outer) = (info.ir, info.scope.outer.clone());
        let Some(outer) = outer else { return Rc::new([]) };
        let mut bases = Vec::new();
        for written in &ir.bases {
            let base = self.resolve_type(written, &outer);
            // Resolving each base's own bases now lets a cycle be seen, and cut.
            let is_sound =
                base.class().is_none_or(|base| self.nested(|resolver| !resolver.derives(base, class)) == Some(true));
            bases.push(if is_sound { base } else { Type::Unknown });
        }
        self.class_mut(class).bases.insert(bases.into()).clone()
    }

    /// Whether it is `base`, or has it among its ancestors.
    pub fn derives(&mut self, class: ClassId, base: ClassId) -> bool {
        class == base || self.bases(class).iter().filter_map(Type::class).any(|parent| self.derives(parent, base))
    }

    /// How many derivations lie between it and `base`.
    pub fn distance_to(&mut self, class: ClassId, base: ClassId) -> Option<u8> {
        if class == base {
            return Some(0);
        }
        let bases = self.bases(class);
        bases.iter().find_map(|parent| Some(self.distance_to(parent.class()?, base)?.saturating_add(1)))
    }

    /// It may have bases and members that are out of sight.
    pub fn has_unknown_base(&mut self, class: ClassId) -> bool {
        self.bases(class).iter().any(|base| base.class().is_none_or(|base| self.has_unknown_base(base)))
    }

    /// Whether the class or an ancestor declares a method of this name `virtual`.
    pub fn has_virtual(&mut self, class: ClassId, name: Name) -> bool {
        matches!(self.member(class, name), Some(Entity::Functions(found)) if found.iter().any(|it| it.decl.is_virtual))
            || self.bases(class).iter().filter_map(Type::class).any(|base| self.has_virtual(base, name))
    }
}
