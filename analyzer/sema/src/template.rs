//! Template arguments: reading and binding them, and making a template's instances.

use std::rc::Rc;

use cudalint_base::hash::{Derived, mix, name_key};
use cudalint_base::limits::Limit;
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::{Class, Declaration, Expr, ExprKind, Path, TemplateArg, TypeExpr};

use super::deduction::bare_name;
use super::scope::keys;
use super::{Deduction, Entity, Found, Packs, Scope};
use crate::{Resolver, SIZE, Sema, Type};

/// The instances that the entry point has made.
#[derive(Default)]
pub struct Allowance {
    all: usize,
    of_project: usize,
    /// Some type has been left unknown for want of instances or steps.
    has_run_out: bool,
}

impl Allowance {
    fn admits(&mut self, is_built_in: bool) -> bool {
        if !is_built_in {
            self.of_project += 1;
            if Limit::Instances.is_passed(self.of_project) {
                return false;
            }
        }
        self.all += 1;
        !Limit::AllInstances.is_passed(self.all)
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn template_arguments(&mut self, scope: &Scope<'p>, written: &'p [TemplateArg]) -> Vec<Entity<'p>> {
        let mut arguments = Vec::new();
        for argument in written {
            match self.template_argument(scope, argument) {
                Entity::Pack(pack) => arguments.extend(pack.iter().cloned()),
                single => arguments.push(single),
            }
        }
        arguments
    }

    pub fn template_argument(&mut self, scope: &Scope<'p>, written: &'p TemplateArg) -> Entity<'p> {
        match written {
            TemplateArg::Type(TypeExpr::Expand(pattern)) => {
                let (packs, mut inside) = (Packs::in_type(pattern, scope), scope.clone());
                let Some(length) = packs.length() else { return Entity::Unknown };
                let each = (0..length).map(|at| {
                    packs.bind(at, &mut inside);
                    self.type_argument(&inside, pattern)
                });
                Entity::Pack(each.collect())
            }
            TemplateArg::Type(ty) => self.type_argument(scope, ty),
            TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) => self.named_argument(scope, path),
            TemplateArg::Expr(Expr { kind: ExprKind::Expand(_), .. }) => Entity::Unknown,
            TemplateArg::Expr(expr) => {
                self.0.constant_of(expr, scope).map_or(Entity::Unknown, |(value, ty)| Entity::Constant(value, ty))
            }
        }
    }

    fn type_argument(&mut self, scope: &Scope<'p>, written: &'p TypeExpr) -> Entity<'p> {
        match written {
            TypeExpr::Named(path) => self.named_argument(scope, path),
            _ => Entity::Type(self.qualified_type(written, scope)),
        }
    }

    fn named_argument(&mut self, scope: &Scope<'p>, path: &'p Path) -> Entity<'p> {
        match self.nested(|resolver| resolver.lookup_path(scope, path)).flatten() {
            Some(entity @ (Entity::Local(_) | Entity::Global(_) | Entity::Functions(_))) => self
                .0
                .constant_in(entity, path, scope)
                .map_or(Entity::Unknown, |(value, ty)| Entity::Constant(value, ty)),
            Some(entity) => entity,
            // Any other qualified name may be that of a value.
            None if matches!(&path.segments[..], [outer, own] if outer.name == "std" && matches!(own.name.as_str(), "thread" | "jthread")) => {
                Entity::Type(Type::Named(path.last_name()))
            }
            None => bare_name(path).map_or(Entity::Unknown, |name| Entity::Type(Type::Named(name))),
        }
    }

    /// Binds each parameter to its argument, its default, or a stand-in. Returns what they were bound to.
    pub fn bind_template(&mut self, deduction: Deduction<'p>, scope: &mut Scope<'p>) -> Vec<Entity<'p>> {
        let mut bound = Vec::new();
        for (parameter, argument) in deduction.parameters.iter().zip(deduction.arguments) {
            let default = parameter.default.as_ref().filter(|_| parameter.name.is_some() || !deduction.is_of_function);
            let argument = argument.or_else(|| Some(self.template_argument(scope, default?)));
            let name = parameter.name.unwrap_or_default();
            let argument = match (argument, &parameter.ty) {
                (Some(pack @ Entity::Pack(_)), _) => pack,
                (None, _) if parameter.pack && deduction.is_open => Entity::Unknown,
                (None, _) if parameter.pack => Entity::Pack(Rc::new([])),
                (Some(Entity::Constant(value, given)), Some(ty)) => {
                    let ty = self.resolve_type(ty, scope);
                    Entity::Constant(value, if ty.is_unknown() { given } else { ty })
                }
                // What looked like the type of a value is a concept.
                (Some(Entity::Type(given)), Some(_)) if !given.is_unknown() => Entity::Type(given),
                (_, Some(ty)) => {
                    let ty = self.resolve_type(ty, scope);
                    let id = Derived::OpenParameter.of(mix(name_key(&name), scope.instance.key()));
                    let range =
                        if ty == Type::Bool { Range::new(0, 1) } else { Range::of(ty.integer().unwrap_or(SIZE)) };
                    Entity::Constant(Poly::symbol(id, Source::Constant, range).into(), ty)
                }
                (None, None) if parameter.name.is_none() => Entity::Type(Type::Void),
                (None, None) => Entity::Type(Type::Named(name)),
                (Some(Entity::Unknown), None) => Entity::Type(Type::Unknown),
                (Some(argument), None) => argument,
            };
            scope.bind_argument(parameter.name, argument.clone());
            match argument {
                Entity::Pack(pack) => bound.extend(pack.iter().cloned()),
                single => bound.push(single),
            }
        }
        bound
    }

    pub fn instantiate(&mut self, template: &Rc<[Found<'p>]>, arguments: Vec<Entity<'p>>) -> Entity<'p> {
        let Some(first) = template.first().filter(|_| !Limit::Specializations.is_passed(template.len())) else {
            return Entity::Unknown;
        };
        let key = (first.decl as *const _, mix(first.scope.instance.key(), keys(&arguments)));
        if let Some(known) = self.resolved.instances.get(&key) {
            return known.clone();
        }
        // An instance costs no steps, since whether it is made here depends on what earlier entry points have cached.
        if self.0.is_exhausted() || !self.resolved.allowance.admits(first.decl.span.is_built_in()) {
            self.resolved.allowance.has_run_out = true;
            return Entity::Unknown;
        }
        self.resolved.instances.insert(key, Entity::Unknown);
        let made = self.make_instance(template, arguments);
        let is_exhausted = self.0.is_exhausted();
        self.resolved.allowance.has_run_out |= is_exhausted;
        let entity = made.map_or(Entity::Unknown, Entity::Type);
        self.resolved.instances.insert(key, entity.clone());
        entity
    }

    fn make_instance(&mut self, template: &Rc<[Found<'p>]>, mut arguments: Vec<Entity<'p>>) -> Option<Type> {
        let (mut primary, mut specializations) = (None, Vec::new());
        for found in template.iter() {
            match self.parse(found.decl, &found.scope).first()? {
                Declaration::Alias { template: Some(parameters), ty, .. } => {
                    let mut scope = found.scope.clone();
                    self.bind_template(Deduction::new(parameters, &arguments), &mut scope);
                    return Some(self.qualified_type(ty, &scope));
                }
                Declaration::Class(class) if class.specialization.is_some() => {
                    specializations.push((&**class, &found.scope))
                }
                Declaration::Class(class) => primary = Some((&**class, found.scope.clone())),
                _ => return None,
            }
        }
        if let Some((class, scope)) = &mut primary {
            arguments = self.bind_template(Deduction::new(class.template.as_deref()?, &arguments), scope);
        }
        let (class, scope) = self.best_specialization(primary, &specializations, &arguments)?;
        Some(self.class_type(class, &scope, Some(template.clone()), arguments.into()))
    }

    /// The class of a member that is analyzed with no caller, its template parameters left open.
    pub fn open_instance(&mut self, found: &Found<'p>, class: &'p Class) -> Type {
        let mut scope = found.scope.clone();
        let parameters = class.template.as_deref().unwrap_or_default();
        let arguments = self.bind_template(Deduction::open(parameters), &mut scope);
        self.class_type(class, &scope, None, arguments.into())
    }
}

impl Sema<'_> {
    /// Gives an entry point its own allowance. A type that an earlier one could not afford may have left its mark on
    /// any alias, layout or overload since, so all of those are then worked out anew. Returns whether that is so.
    pub fn renew_instances(&mut self) -> bool {
        let has_run_out = std::mem::take(&mut self.resolved.allowance).has_run_out;
        if has_run_out {
            self.resolved.invalidate_conclusions();
        }
        has_run_out
    }
}
