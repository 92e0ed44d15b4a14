//! Finds what a name or a path stands for.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_syntax::ir::{Declaration, Path, Segment, Variable};
use cudalint_syntax::{Decl, DeclKind, Meaning};

use super::{Entity, Found, Scope};
use crate::{ClassId, NamespaceId, Resolver, Sema, Type, UnitId, meaning_of};

fn is_function(kind: DeclKind) -> bool {
    matches!(kind, DeclKind::Function | DeclKind::Prototype)
}

impl<'p> Sema<'p> {
    /// The names of the classes and the namespaces round a scope, innermost first.
    pub fn names_round(&self, scope: &Scope<'p>) -> Vec<Name> {
        let classes = scope.levels().filter_map(|level| level.class).map(|class| self.class(class).name);
        classes.chain(self.program.namespaces.names(scope.namespace)).collect()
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
}

impl<'p> Resolver<'_, 'p> {
    pub fn parse(&mut self, decl: &'p Decl, scope: &Scope<'p>) -> &'p [Declaration] {
        if let Some(known) = self.resolved.parsed.get(&(decl as *const Decl)) {
            return known;
        }
        let parsed = decl.parse(&|name| self.meaning(scope, name));
        self.skipped.extend(parsed.skipped.iter().filter(|skipped| !skipped.span.is_built_in()).cloned());
        self.read.push(decl.span);
        self.resolved.parsed.insert(decl, &parsed.declarations);
        &parsed.declarations
    }

    pub fn lookup(&mut self, scope: &Scope<'p>, name: Name) -> Option<Entity<'p>> {
        self.lookup_among(scope, name, |_| true)
    }

    /// Passes over what is not `wanted`: a variable does not hide a namespace from `::`.
    fn lookup_among(&mut self, scope: &Scope<'p>, name: Name, wanted: fn(&Entity<'p>) -> bool) -> Option<Entity<'p>> {
        for level in scope.levels() {
            if let Some(entity) = level.own(name).cloned().or_else(|| self.member(level.class?, name)).filter(wanted) {
                return Some(entity);
            }
        }
        let mut namespace = Some(scope.namespace);
        while let Some(at) = namespace {
            if let Some(entity) = self.in_namespace(scope.unit, at, name).filter(wanted) {
                return Some(entity);
            }
            namespace = self.program.namespaces.parent(at);
        }
        scope.usings.as_ref()?.iter().find_map(|&used| self.in_namespace(scope.unit, used, name).filter(wanted))
    }

    /// The last segment's template arguments are applied to types, and left to the caller for anything else.
    pub fn lookup_path(&mut self, scope: &Scope<'p>, path: &'p Path) -> Option<Entity<'p>> {
        self.lookup_segments(scope, path.global, &path.segments)
    }

    pub fn lookup_segments(&mut self, scope: &Scope<'p>, global: bool, segments: &'p [Segment]) -> Option<Entity<'p>> {
        let mut at = global.then_some(Entity::Namespace(NamespaceId::GLOBAL));
        for segment in segments {
            let mut entity = match at {
                None if segments.len() > 1 => self.lookup_among(scope, segment.name, Entity::has_members)?,
                None => self.lookup(scope, segment.name)?,
                Some(Entity::Namespace(namespace)) => self.in_namespace(scope.unit, namespace, segment.name)?,
                Some(Entity::Type(ty)) => match ty.class() {
                    Some(class) => self.member(class, segment.name)?,
                    None => self.enumerator(ty.split_const().0, segment.name)?,
                },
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

    pub fn in_namespace(&mut self, unit: UnitId, namespace: NamespaceId, name: Name) -> Option<Entity<'p>> {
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
        // A declaration that needs its own name finds nothing.
        self.resolved.in_namespace.insert(key, None);
        let found = self.declared_in(unit, &visible, name);
        // All units share the tree of namespaces, so what this one declares comes first.
        let is_nearer = |at: &&NamespaceId| found.first().is_none_or(|(first, _)| first.scope.namespace != **at);
        let child = visible.iter().take_while(is_nearer).find_map(|&at| self.program.namespaces.child(at, name));
        let entity = child.map(Entity::Namespace).or_else(|| self.entity_of(found));
        self.resolved.in_namespace.insert(key, entity.clone());
        entity
    }

    /// A unit's declarations of a name in these namespaces, with those of the library that they do not replace.
    fn declared_in(&mut self, unit: UnitId, namespaces: &[NamespaceId], name: Name) -> Vec<(Found<'p>, DeclKind)> {
        let of_unit = |unit| -> Vec<_> {
            let named = self.program.named(unit, name);
            let each =
                namespaces.iter().flat_map(|&at| named.iter().filter(move |it| it.namespace == at && !it.is_member));
            each.map(|it| (Found { decl: it.decl, name, scope: Scope::of_namespace(unit, it.namespace) }, it.kind))
                .collect()
        };
        let is_library = unit == UnitId::PRELUDE;
        let (mut library, mut own) = (of_unit(UnitId::PRELUDE), of_unit(if is_library { UnitId::OWN } else { unit }));
        match library.first() {
            None if is_library => library,
            None => own,
            Some((first, DeclKind::Type))
                if first.decl.is_template && own.iter().all(|it| self.is_specialization(it)) =>
            {
                library.append(&mut own);
                library
            }
            Some(_) if is_library || own.is_empty() => library,
            // A class's model beats a copy of its library in the project.
            Some((first, DeclKind::Type))
                if first.scope.namespace != NamespaceId::GLOBAL
                    && own.iter().all(|(it, _)| it.scope.namespace == first.scope.namespace) =>
            {
                library
            }
            Some(_) => {
                if own.iter().all(|(_, kind)| is_function(*kind)) {
                    own.extend(library.into_iter().filter(|(_, kind)| is_function(*kind)));
                }
                own
            }
        }
    }

    fn is_specialization(&mut self, (found, kind): &(Found<'p>, DeclKind)) -> bool {
        *kind == DeclKind::Type
            && matches!(self.parse(found.decl, &found.scope), [Declaration::Class(class)] if class.specialization.is_some())
    }

    pub fn member(&mut self, class: ClassId, name: Name) -> Option<Entity<'p>> {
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
            Some((first, DeclKind::Variable)) => match self.parse(first.decl, &first.scope) {
                // An anonymous struct or union.
                [Declaration::Class(_)] => true,
                _ => self.variable_in(first).is_some_and(|variable| !variable.qualifiers.is_static),
            },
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

    pub fn variable_in(&mut self, found: &Found<'p>) -> Option<&'p Variable> {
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
        let beside_first = |kind: DeclKind| -> Rc<[Found<'p>]> {
            of(&[kind]).iter().filter(|it| it.scope.namespace == first.scope.namespace).cloned().collect()
        };
        let mut functions = of(&[DeclKind::Function, DeclKind::Prototype]).to_vec();
        if is_function(*kind) || *kind == DeclKind::Using {
            for using in of(&[DeclKind::Using]).iter() {
                match self.entity_declared_by(using) {
                    Some(Entity::Functions(more)) => add_functions(&mut functions, &more),
                    other if functions.is_empty() => return other,
                    _ => {}
                }
            }
        }
        match kind {
            DeclKind::Function | DeclKind::Prototype | DeclKind::Using => Some(Entity::Functions(functions.into())),
            DeclKind::Variable => Some(Entity::Global(beside_first(DeclKind::Variable))),
            DeclKind::Type if first.decl.is_template => Some(Entity::Template(beside_first(DeclKind::Type))),
            DeclKind::Type | DeclKind::Enumerator => self.entity_declared_by(first),
        }
    }

    fn entity_declared_by(&mut self, found: &Found<'p>) -> Option<Entity<'p>> {
        let declarations = self.parse(found.decl, &found.scope);
        declarations.iter().find_map(|declaration| self.declared_as(declaration, found.name, &found.scope))
    }

    /// What a declaration of a type, an enumerator or a `using` makes of a name.
    pub fn declared_as(&mut self, declaration: &'p Declaration, name: Name, scope: &Scope<'p>) -> Option<Entity<'p>> {
        match declaration {
            Declaration::Class(class) if class.name == Some(name) => Some(Entity::Type(self.plain_class(class, scope))),
            Declaration::Enum(declared) if declared.name == Some(name) => {
                Some(Entity::Type(self.enum_type(declared, scope)))
            }
            Declaration::Enum(declared) if declared.enumerators.iter().any(|(own, _)| *own == name) => {
                let ty = self.enum_type(declared, scope);
                self.enumerator(ty, name)
            }
            Declaration::Alias { name: own, ty, template: None } if *own == name => {
                Some(Entity::Type(self.qualified_type(ty, scope)))
            }
            Declaration::Using(path) if path.segments.last()?.name == name => self.lookup_path(scope, path),
            _ => None,
        }
    }

    /// The functions of a name that argument-dependent lookup finds through a class and its bases.
    pub fn associated_functions(&mut self, class: ClassId, name: Name, unit: UnitId) -> Rc<[Found<'p>]> {
        if let Some(known) = self.resolved.associated.get(&(class, name, unit)) {
            return known.clone();
        }
        let info = self.class(class);
        let friends = info.ir.members.iter().filter(|it| it.is_friend && it.names.iter().any(|it| it.0 == name));
        let mut all: Vec<_> = friends.map(|decl| Found { decl, name, scope: info.scope.clone() }).collect();
        if let Some(Entity::Functions(found)) = self.in_namespace(unit, info.scope.namespace, name) {
            add_functions(&mut all, &found);
        }
        for base in self.bases(class).iter().filter_map(Type::class) {
            add_functions(&mut all, &self.associated_functions(base, name, unit));
        }
        self.resolved.associated.entry((class, name, unit)).or_insert(all.into()).clone()
    }

    /// The scope of the class that a member is defined outside of.
    pub fn class_named(&mut self, scope: &Scope<'p>, qualifier: &[Name]) -> Option<Scope<'p>> {
        let mut scope = scope.clone();
        for &name in qualifier {
            let class = match self.lookup(&scope, name) {
                Some(Entity::Type(ty)) => ty.class()?,
                Some(Entity::Template(found)) => match self.parse(found[0].decl, &found[0].scope).first()? {
                    Declaration::Class(class) => self.open_instance(&found[0], class).class()?,
                    _ => return None,
                },
                _ => continue,
            };
            scope = self.class(class).scope.clone();
        }
        scope.class.map(|_| scope)
    }

    pub fn built_in_type(&mut self, name: &str) -> Type {
        match self.in_namespace(UnitId::PRELUDE, NamespaceId::GLOBAL, name.into()) {
            Some(Entity::Type(ty)) => ty,
            _ => Type::Unknown,
        }
    }

    /// Whether a call by this name, from this scope, may lead to CUDA.
    pub fn may_call_cuda(&mut self, name: Name, scope: &Scope<'p>) -> bool {
        if let Some(Entity::Local(_) | Entity::Constant(..)) = scope.own(name) {
            return true;
        }
        let unit = scope.unit;
        self.program.name_reaches_cuda(name, unit) || self.program.is_cuda_method(name, unit)
    }
}

/// Adds those that are not there yet.
pub fn add_functions<'p>(all: &mut Vec<Found<'p>>, more: &[Found<'p>]) {
    for found in more {
        if !all
            .iter()
            .any(|it| std::ptr::eq(it.decl, found.decl) && it.scope.instance.key() == found.scope.instance.key())
        {
            all.push(found.clone());
        }
    }
}
