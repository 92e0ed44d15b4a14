//! Constructors, destructors and assignments: which a class declares, and which of them do anything.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::{Body, Function, Init, TypeExpr};

use crate::argument::{ArgumentType, Category};
use crate::overload::{Choice, Request};
use crate::scope::{Entity, Found, Scope};
use crate::types::Type;
use crate::{ClassId, Resolver, Sema};

/// Which of a class's special members do anything, its parts' included.
#[derive(Clone, Copy, Default)]
pub struct Specials {
    constructs: bool,
    destroys: bool,
    /// A copy is more than a copy of its bytes.
    copies: bool,
}

/// The special members that a class declares itself.
pub struct SpecialMembers<'p> {
    pub constructors: Vec<Found<'p>>,
    /// The base whose constructors it takes over with `using`.
    pub inherited: Option<ClassId>,
    pub destructors: Vec<Found<'p>>,
    pub assignments: Vec<Found<'p>>,
}

impl<'p> Sema<'p> {
    pub fn has_constructors(&self, class: ClassId) -> bool {
        let info = self.class(class);
        info.members_named(info.name).next().is_some() || info.inherited_constructors().is_some()
    }

    /// The `T` of a `std::initializer_list<T>`.
    pub fn list_element_type(&self, ty: &Type) -> Option<Type> {
        let info = self.class(ty.class()?);
        match info.arguments.first()? {
            Entity::Type(element) if info.name == "initializer_list" && info.is_built_in() => {
                Some(element.unqualified().clone())
            }
            _ => None,
        }
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn declared_by(&mut self, class: ClassId) -> Rc<SpecialMembers<'p>> {
        if let Some(known) = self.resolved.special_members.get(&class) {
            return known.clone();
        }
        let bases = self.bases(class);
        let inherited = self.class(class).inherited_constructors().and_then(|name| {
            let is_named = |base: &&Type| matches!(base, Type::Class(_, own) if *own == name);
            bases.iter().find(is_named).or(bases.first())?.class()
        });
        let info = self.class(class);
        let functions = |name: Name| {
            let all =
                info.members_named(name).filter(|(_, kind)| matches!(kind, DeclKind::Function | DeclKind::Prototype));
            all.map(|(decl, _)| Found { decl, name, scope: info.scope.clone() }).collect()
        };
        let mut names = info.ir.members.iter().flat_map(|decl| &decl.names).map(|(own, _)| *own);
        let declared = SpecialMembers {
            constructors: functions(info.name),
            inherited,
            destructors: names.find(|own| own.strip_prefix('~') == Some(&info.name)).map(functions).unwrap_or_default(),
            assignments: functions("operator=".into()),
        };
        self.resolved.special_members.entry(class).or_insert(Rc::new(declared)).clone()
    }

    fn specials(&mut self, ty: &Type) -> Specials {
        let Some(class) = ty.innermost().class() else {
            return Specials { constructs: ty.innermost().is_unknown(), ..Specials::default() };
        };
        if let Some(known) = self.resolved.specials.get(&class) {
            return *known;
        }
        self.resolved.specials.insert(class, Specials::default());
        let layout = self.layout(class);
        let has_defaults = layout.fields.iter().any(|field| !matches!(field.variable.init, Init::None));
        let constructs = self.has_constructors(class) || layout.polymorphic || has_defaults;
        let declared = self.declared_by(class);
        let copies = layout.polymorphic
            || declared.constructors.iter().chain(&declared.assignments).any(|found| {
                self.function_in(found).is_some_and(|function| {
                    matches!(function.body, Body::Code(_) | Body::Absent)
                        && self.takes_own_class(function, &found.scope, class)
                })
            });
        let mut all = Specials { constructs, destroys: !declared.destructors.is_empty(), copies };
        for part in layout.bases.iter().map(|(base, _)| base).chain(layout.fields.iter().map(|field| &field.ty)) {
            let own = self.specials(part);
            all = Specials {
                constructs: all.constructs || own.constructs,
                destroys: all.destroys || own.destroys,
                copies: all.copies || own.copies,
            };
        }
        self.resolved.specials.insert(class, all);
        all
    }

    pub fn needs_construction(&mut self, ty: &Type) -> bool {
        self.specials(ty).constructs
    }

    pub fn needs_destruction(&mut self, ty: &Type) -> bool {
        self.specials(ty).destroys
    }

    pub fn needs_copying(&mut self, ty: &Type) -> bool {
        let specials = self.specials(ty);
        specials.copies || specials.destroys
    }

    /// Whether all that a class holds is in its bases. If it has none either, a copy touches no memory.
    pub fn has_no_fields(&mut self, class: ClassId) -> bool {
        let layout = self.layout(class);
        layout.fields.is_empty() && !layout.polymorphic && layout.bases.iter().all(|(base, _)| base.class().is_some())
    }

    /// A copy of its bytes would pass over what a part does, or would take along the source's dynamic type.
    pub fn copies_by_parts(&mut self, class: ClassId) -> bool {
        let layout = self.layout(class);
        let mut parts = layout.bases.iter().map(|it| &it.0).chain(layout.fields.iter().map(|it| &it.ty));
        layout.polymorphic || (!self.class(class).ir.is_union && parts.any(|part| self.needs_copying(part)))
    }

    /// Whether its first parameter is of the class, or of one derived from it.
    fn takes_own_class(&mut self, function: &'p Function, scope: &Scope<'p>, class: ClassId) -> bool {
        let first =
            function.parameters.first().and_then(|first| self.resolve_type(&first.ty, scope).referent().class());
        first.is_some_and(|own| self.derives(own, class))
    }

    /// The constructor or `operator=` that takes an object of its own class. Where none fits, the implicit one does.
    pub fn select_copy(&mut self, overloads: &[Found<'p>], class: ClassId, source: &ArgumentType) -> Choice<'p> {
        // Only a forwarding template beats the copy that takes `const T&`, and only for a source that is not `const`.
        let is_mutable = source.operand.category == Category::Place && !source.operand.is_const;
        let forwards = |function: &Function| {
            !function.qualifiers.is_constrained
                && function.templates.iter().flatten().all(|parameter| parameter.name.is_some())
                && matches!(function.parameters.first().map(|first| &first.ty), Some(TypeExpr::RvalueReference(_)))
        };
        let mut own = Vec::new();
        for found in overloads {
            let Some(function) = self.function_in(found) else { return Choice::Undecided };
            let takes_part = match found.decl.is_template {
                true => found.decl.span.is_built_in() || (is_mutable && forwards(function)),
                false => self.takes_own_class(function, &found.scope, class),
            };
            own.extend(takes_part.then(|| found.clone()));
        }
        match self.select(&own, Request::of(std::slice::from_ref(source))) {
            Choice::One(chosen) if !self.takes_own_class(chosen.function, &chosen.scope, class) => Choice::NoneFits,
            choice => choice,
        }
    }

    /// Those whose first parameter is a `std::initializer_list`.
    pub fn list_constructors(&mut self, class: ClassId) -> Vec<Found<'p>> {
        let (name, declared) = (Name::from("initializer_list"), self.declared_by(class));
        let takes_list = |found: &&Found<'p>| {
            let first =
                found.decl.mentions().contains(&name).then(|| self.function_in(found)?.parameters.first()).flatten();
            first.is_some_and(|first| matches!(self.resolve_type(&first.ty, &found.scope).referent(), Type::Class(_, own) if *own == name))
        };
        declared.constructors.iter().filter(takes_list).cloned().collect()
    }
}
