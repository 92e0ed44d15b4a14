//! Finds what a name or a path stands for.

use std::rc::Rc;

use super::{Entity, Found, Scope};
use crate::Name;
use crate::engine::Engine;
use crate::ir::{Declaration, Path, Segment, Variable};
use crate::program::{ClassId, NamespaceId, Type, UnitId, meaning_of};
use crate::syntax::{Decl, DeclKind, Meaning};

impl<'p> Engine<'p> {
    pub(crate) fn parse(&mut self, decl: &'p Decl, scope: &Scope<'p>) -> &'p [Declaration] {
        if let Some(known) = self.resolved.parsed.get(&(decl as *const Decl)) {
            return known;
        }
        let parsed = decl.parse(&|name| self.meaning(scope, name));
        self.skipped.extend(parsed.skipped.iter().filter(|skipped| !skipped.span.is_built_in()).cloned());
        self.resolved.parsed.insert(decl, &parsed.declarations);
        &parsed.declarations
    }

    fn meaning(&self, scope: &Scope<'p>, name: Name) -> Meaning {
        for level in scope.levels() {
            match level.own(name) {
                Some(Entity::Type(_)) => return Meaning::Type,
                Some(Entity::Constant(..) | Entity::Local(_)) => return Meaning::Value,
                Some(_) => return Meaning::Unknown,
                None => {}
            }
            let Some(class) = level.class.map(|class| self.class(class)).filter(|class| class.name != name) else {
                continue;
            };
            let mut members = class.members_named(name).peekable();
            if members.peek().is_some() {
                return meaning_of(members);
            }
        }
        self.program.meaning(scope.unit, name)
    }

    pub(crate) fn lookup(&mut self, scope: &Scope<'p>, name: Name) -> Option<Entity<'p>> {
        for level in scope.levels() {
            if let Some(entity) = level.own(name).cloned().or_else(|| self.member(level.class?, name)) {
                return Some(entity);
            }
        }
        let mut namespace = Some(scope.namespace);
        while let Some(at) = namespace {
            if let Some(entity) = self.in_namespace(scope.unit, at, name) {
                return Some(entity);
            }
            namespace = self.program.namespaces.parent(at);
        }
        scope.usings.as_ref()?.iter().find_map(|&used| self.in_namespace(scope.unit, used, name))
    }

    /// The last segment's template arguments are applied to types, and left to the caller for anything else.
    pub(crate) fn lookup_path(&mut self, scope: &Scope<'p>, path: &'p Path) -> Option<Entity<'p>> {
        self.lookup_segments(scope, path.global, &path.segments)
    }

    pub(crate) fn lookup_segments(
        &mut self,
        scope: &Scope<'p>,
        global: bool,
        segments: &'p [Segment],
    ) -> Option<Entity<'p>> {
        let mut at = global.then_some(Entity::Namespace(NamespaceId::GLOBAL));
        for segment in segments {
            let mut entity = match at {
                None => match self.lookup(scope, segment.name)? {
                    // A variable does not hide a namespace from `::`.
                    Entity::Local(_) if segments.len() > 1 => {
                        self.lookup(&Scope::of_namespace(scope.unit, scope.namespace), segment.name)?
                    }
                    entity => entity,
                },
                Some(Entity::Namespace(namespace)) => self.in_namespace(scope.unit, namespace, segment.name)?,
                Some(Entity::Type(Type::Class(class, _))) => self.member(class, segment.name)?,
                Some(Entity::Type(ty @ Type::Enum(..))) => self.scoped_enumerator(ty, segment.name)?,
                Some(_) => return None,
            };
            if let Some(written) = &segment.args {
                if let Entity::Type(Type::Class(class, _)) = entity {
                    entity = self.class(class).template.clone().map_or(entity, Entity::Template);
                }
                if let Entity::Template(found) = &entity {
                    let arguments = self.template_arguments(scope, written);
                    entity = self.instantiate(found, arguments);
                }
            }
            at = Some(entity);
        }
        at
    }

    pub(crate) fn in_namespace(&mut self, unit: UnitId, namespace: NamespaceId, name: Name) -> Option<Entity<'p>> {
        let key = (unit, namespace, name);
        if let Some(known) = self.resolved.in_namespace.get(&key) {
            return known.clone();
        }
        let mut visible = vec![namespace];
        for next in 0.. {
            let Some(&at) = visible.get(next) else { break };
            let nominated: Vec<_> = self.program.nominated(unit, at).filter(|other| !visible.contains(other)).collect();
            visible.extend(nominated);
        }
        let declared = |unit, namespaces: &[NamespaceId]| -> Vec<_> {
            let named = self.program.named(unit, name).iter();
            named
                .filter(|found| !found.is_member && namespaces.contains(&found.namespace))
                .map(|found| {
                    (Found { decl: found.decl, name, scope: Scope::of_namespace(unit, found.namespace) }, found.kind)
                })
                .collect()
        };
        let mut found = declared(unit, &visible);
        if found.is_empty() {
            found = declared(UnitId::PRELUDE, &visible);
        }
        // A declaration that needs its own name finds nothing.
        self.resolved.in_namespace.insert(key, None);
        let child = visible.iter().find_map(|&at| self.program.namespaces.child(at, name)).map(Entity::Namespace);
        let entity = child.or_else(|| self.entity_of(found));
        self.resolved.in_namespace.insert(key, entity.clone());
        entity
    }

    pub(crate) fn member(&mut self, class: ClassId, name: Name) -> Option<Entity<'p>> {
        if let Some(known) = self.resolved.members.get(&(class, name)) {
            return known.clone();
        }
        self.resolved.members.insert((class, name), None);
        let entity = self.find_member(class, name);
        self.resolved.members.insert((class, name), entity.clone());
        entity
    }

    fn find_member(&mut self, class: ClassId, name: Name) -> Option<Entity<'p>> {
        let info = self.class(class);
        if name == info.name {
            return Some(Entity::Type(Type::Class(class, name)));
        }
        let scope = info.scope.clone();
        let found: Vec<_> =
            info.members_named(name).map(|(decl, kind)| (Found { decl, name, scope: scope.clone() }, kind)).collect();
        let in_unnamed_member = |decl: &&Decl| decl.names.is_empty() && decl.mentions().contains(&name);
        let is_field = match found.first() {
            Some((first, DeclKind::Variable)) => {
                self.variable_in(first).is_some_and(|variable| !variable.qualifiers.is_static)
            }
            Some(_) => false,
            None => {
                info.ir.members.iter().map(|decl| &**decl).any(|decl| in_unnamed_member(&decl))
                    && self.layout(class).fields.iter().any(|field| field.name == name)
            }
        };
        if is_field {
            return Some(Entity::Field(class, name));
        }
        self.entity_of(found).or_else(|| self.bases(class).iter().find_map(|base| self.member(base.class()?, name)))
    }

    pub(crate) fn variable_in(&mut self, found: &Found<'p>) -> Option<&'p Variable> {
        self.parse(found.decl, &found.scope).iter().find_map(|declaration| match declaration {
            Declaration::Variable(variable) if variable.name == found.name => Some(variable),
            _ => None,
        })
    }

    /// What the declarations of one name in one scope make of it.
    fn entity_of(&mut self, found: Vec<(Found<'p>, DeclKind)>) -> Option<Entity<'p>> {
        let of = |kinds: &[DeclKind]| -> Rc<[Found<'p>]> {
            found.iter().filter(|(_, kind)| kinds.contains(kind)).map(|(found, _)| found.clone()).collect()
        };
        let (first, kind) = found.iter().find(|(_, kind)| *kind != DeclKind::Using).or(found.first())?;
        match kind {
            DeclKind::Function | DeclKind::Prototype => {
                Some(Entity::Functions(of(&[DeclKind::Function, DeclKind::Prototype])))
            }
            DeclKind::Variable => Some(Entity::Global(of(&[DeclKind::Variable]))),
            DeclKind::Type if first.decl.is_template => Some(Entity::Template(of(&[DeclKind::Type]))),
            DeclKind::Type | DeclKind::Enumerator | DeclKind::Using => {
                let declarations = self.parse(first.decl, &first.scope);
                declarations.iter().find_map(|declaration| self.declared_as(declaration, first.name, &first.scope))
            }
        }
    }

    /// What a declaration of a type, an enumerator or a `using` makes of a name.
    pub(crate) fn declared_as(
        &mut self,
        declaration: &'p Declaration,
        name: Name,
        scope: &Scope<'p>,
    ) -> Option<Entity<'p>> {
        match declaration {
            Declaration::Class(class) if class.name == Some(name) => Some(Entity::Type(self.plain_class(class, scope))),
            Declaration::Enum(declared) if declared.name == Some(name) => {
                Some(Entity::Type(self.enum_type(declared, scope)))
            }
            Declaration::Enum(declared) if declared.enumerators.iter().any(|(own, _)| *own == name) => {
                let values = self.enumerators(declared, scope);
                let (_, value) = values.iter().find(|(own, _)| *own == name)?;
                Some(Entity::Constant(value.clone(), self.enum_type(declared, scope)))
            }
            Declaration::Alias { name: own, ty, template: None } if *own == name => {
                Some(Entity::Type(self.resolve_type(ty, scope)))
            }
            Declaration::Using(path) if path.segments.last()?.name == name => self.lookup_path(scope, path),
            _ => None,
        }
    }

    fn scoped_enumerator(&self, ty: Type, name: Name) -> Option<Entity<'p>> {
        let Type::Enum(enum_name, _) = &ty else { return None };
        let candidates = self.resolved.enums.get(enum_name)?.iter().flat_map(|values| values.iter());
        let mut values = candidates.filter(|(own, _)| *own == name).map(|(_, value)| value);
        let first = values.next()?;
        values.all(|other| other == first).then(|| Entity::Constant(first.clone(), ty.clone()))
    }
}
