//! The names in force at one place in the program.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{Derived, mix, name_key};
use cudalint_base::trie::Trie;
use cudalint_syntax::Decl;

use crate::constant::Constant;
use crate::{ClassId, InstanceId, NamespaceId, Type, UnitId};

/// What a name stands for.
#[derive(Clone)]
pub enum Entity<'p> {
    Local(Local),
    Constant(Constant, Type),
    Type(Type),
    Namespace(NamespaceId),
    /// A class template with its specializations, or an alias template.
    Template(Rc<[Found<'p>]>),
    Functions(Rc<[Found<'p>]>),
    /// A variable at namespace scope, or a static member.
    Global(Rc<[Found<'p>]>),
    Field(ClassId, Name),
    Pack(Rc<[Entity<'p>]>),
    Unknown,
}

/// One run of a local variable's declaration. The evaluator chooses the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub u64);

#[derive(Clone)]
pub struct Local {
    pub id: LocalId,
    pub ty: Type,
    pub is_const: bool,
    /// For a wrapper's parameter, how many calls up its value was written.
    pub hops: u8,
    /// For a `void*` parameter, the type that its argument had.
    pub uncast: Option<Type>,
    /// A name in `auto [a, b]`. It is kept as a reference, which `decltype` does not show.
    pub is_binding: bool,
    /// It is a parameter, or a lambda's capture of one.
    pub is_parameter: bool,
}

impl Local {
    /// `ty` may be `const`.
    pub fn new(id: impl Into<LocalId>, ty: Type) -> Local {
        let (ty, is_const) = ty.split_const();
        Local { id: id.into(), ty, is_const, hops: 0, uncast: None, is_binding: false, is_parameter: false }
    }

    /// With its `const`.
    pub fn declared_type(&self) -> Type {
        self.ty.clone().const_if(self.is_const)
    }
}

/// A declaration and the scope that it stands in.
#[derive(Clone)]
pub struct Found<'p> {
    pub decl: &'p Decl,
    pub name: Name,
    pub scope: Scope<'p>,
}

impl Entity<'_> {
    /// It may stand before `::`.
    pub fn has_members(&self) -> bool {
        matches!(self, Entity::Type(_) | Entity::Namespace(_) | Entity::Template(_) | Entity::Pack(_) | Entity::Unknown)
    }

    /// Equal template arguments have equal keys.
    pub fn key(&self) -> u64 {
        match self {
            Entity::Constant(value, _) => value.key(),
            Entity::Type(ty) => ty.key(),
            Entity::Template(found) | Entity::Functions(found) => {
                found.first().map_or(0, |first| name_key(&first.name))
            }
            Entity::Pack(entities) => keys(entities),
            _ => 0,
        }
    }
}

pub fn keys(entities: &[Entity]) -> u64 {
    entities.iter().map(Entity::key).fold(1, mix)
}

/// Its own names come first, then the class's members, then the outer scope, and then namespaces.
#[derive(Clone)]
pub struct Scope<'p> {
    names: Trie<Entity<'p>>,
    pub class: Option<ClassId>,
    pub outer: Option<Rc<Scope<'p>>>,
    pub namespace: NamespaceId,
    pub unit: UnitId,
    /// From `using namespace` in a block.
    pub usings: Option<Rc<[NamespaceId]>>,
    pub instance: InstanceId,
    /// Inside a template.
    pub is_dependent: bool,
}

impl<'p> Scope<'p> {
    pub fn of_namespace(unit: UnitId, namespace: NamespaceId) -> Scope<'p> {
        let names = Trie::default();
        Scope {
            names,
            class: None,
            outer: None,
            namespace,
            unit,
            usings: None,
            instance: InstanceId::PLAIN,
            is_dependent: false,
        }
    }

    pub fn of_class(class: ClassId, outer: &Scope<'p>) -> Scope<'p> {
        let instance = InstanceId(Derived::Members.of(class.key()));
        Scope {
            names: Trie::default(),
            class: Some(class),
            outer: Some(Rc::new(outer.clone())),
            instance,
            ..outer.clone()
        }
    }

    pub fn bind(&mut self, name: Name, entity: Entity<'p>) {
        self.names.insert(name.precomputed_hash(), entity);
    }

    pub fn bind_argument(&mut self, name: Option<Name>, argument: Entity<'p>) {
        (self.instance, self.is_dependent) = (self.instance.with(argument.key()), true);
        if let Some(name) = name {
            self.bind(name, argument);
        }
    }

    /// Hides each constant in force behind another value, where `replace` has one for its type.
    pub fn replace_constants(&mut self, mut replace: impl FnMut(&Type) -> Option<Constant>) {
        let mut visible = Trie::default();
        self.levels().for_each(|level| visible.absorb(&level.names));
        for (name, entity) in visible.entries() {
            if let Entity::Constant(_, ty) = entity
                && let Some(value) = replace(ty)
            {
                self.instance = self.instance.with(value.key());
                self.names.insert(name, Entity::Constant(value, ty.clone()));
            }
        }
    }

    #[inline]
    pub fn own(&self, name: Name) -> Option<&Entity<'p>> {
        self.names.get(name.precomputed_hash())
    }

    pub fn entities(&self) -> impl Iterator<Item = &Entity<'p>> {
        self.names.entries().into_iter().map(|(_, entity)| entity)
    }

    pub fn levels(&self) -> impl Iterator<Item = &Scope<'p>> {
        std::iter::successors(Some(self), |scope| scope.outer.as_deref())
    }

    pub fn use_namespace(&mut self, namespace: NamespaceId) {
        self.usings = Some(self.usings.iter().flat_map(|usings| usings.iter().copied()).chain([namespace]).collect());
    }
}
