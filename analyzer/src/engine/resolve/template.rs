//! Template arguments: reading, deducing and binding them, and choosing among a class's specializations.

use std::rc::Rc;

use super::scope::keys;
use super::{Entity, Found, Scope};
use crate::Name;
use crate::engine::Engine;
use crate::engine::value::Value;
use crate::ir::{Class, Declaration, Expr, ExprKind, Path, TemplateArg, TemplateParameter, TypeExpr};
use crate::program::{SIZE, Type};
use crate::source::Span;
use crate::symbolic::{Poly, Range, Source};
use crate::trie::{mix, name_key};

/// A template with more is not worth the parsing; its instances are unknown.
const MAX_SPECIALIZATIONS: usize = 16;
/// Of the project's own class and alias templates, in one unit. Further ones are unknown types.
const MAX_INSTANCES: u32 = 250;

/// The arguments found so far for a template's parameters.
pub(crate) struct Deduction<'p> {
    parameters: &'p [TemplateParameter],
    arguments: Vec<Option<Entity<'p>>>,
}

impl<'p> Deduction<'p> {
    pub fn new(parameters: &'p [TemplateParameter], explicit: &[Entity<'p>]) -> Deduction<'p> {
        let argument = |(at, parameter): (usize, &TemplateParameter)| match explicit.get(at..) {
            Some(rest @ [_, ..]) if parameter.pack => Some(Entity::Pack(rest.into())),
            _ => explicit.get(at).cloned(),
        };
        Deduction { parameters, arguments: parameters.iter().enumerate().map(argument).collect() }
    }

    fn position(&self, path: &Path) -> Option<usize> {
        let name = bare_name(path)?;
        self.parameters.iter().position(|parameter| parameter.name == Some(name))
    }

    fn set(&mut self, at: usize, argument: Entity<'p>) {
        match &mut self.arguments[at] {
            Some(Entity::Pack(earlier)) => *earlier = earlier.iter().cloned().chain([argument]).collect(),
            slot @ None if self.parameters[at].pack => *slot = Some(Entity::Pack(Rc::new([argument]))),
            slot @ (None | Some(Entity::Type(Type::Unknown))) => *slot = Some(argument),
            Some(_) => {}
        }
    }

    fn set_value(&mut self, pattern: &Expr, argument: Entity<'p>) {
        if let ExprKind::Name(path) = &pattern.kind
            && let Some(at) = self.position(path)
        {
            self.set(at, argument);
        }
    }
}

fn bare_name(path: &Path) -> Option<Name> {
    match &path.segments[..] {
        [only] if only.args.is_none() => Some(only.name),
        _ => None,
    }
}

impl<'p> Engine<'p> {
    pub(crate) fn template_arguments(&mut self, scope: &Scope<'p>, written: &'p [TemplateArg]) -> Vec<Entity<'p>> {
        let mut arguments = Vec::new();
        for argument in written {
            match self.template_argument(scope, argument) {
                Entity::Pack(pack) => arguments.extend(pack.iter().cloned()),
                single => arguments.push(single),
            }
        }
        arguments
    }

    fn template_argument(&mut self, scope: &Scope<'p>, written: &'p TemplateArg) -> Entity<'p> {
        let path = match written {
            TemplateArg::Type(TypeExpr::Named(path)) | TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) => {
                path
            }
            TemplateArg::Type(TypeExpr::Expand(inner)) => match &**inner {
                TypeExpr::Named(path) => path,
                _ => return Entity::Unknown,
            },
            TemplateArg::Type(ty) => return Entity::Type(self.resolve_type(ty, scope)),
            TemplateArg::Expr(expr) => {
                return self.constant(expr, scope).map_or(Entity::Unknown, |it| Entity::Constant(it.value, it.ty));
            }
        };
        match self.nested(|engine| engine.lookup_path(scope, path)).flatten() {
            Some(entity @ (Entity::Local(_) | Entity::Global(_) | Entity::Functions(_))) => {
                let value = self.aside(scope, |engine| {
                    let named = engine.entity_operand(entity.clone(), path, Span::BUILT_IN)?;
                    engine.load(named)
                });
                value.map_or(Entity::Unknown, |(_, it)| Entity::Constant(it.value, it.ty))
            }
            Some(entity) => entity,
            None => bare_name(path).map_or(Entity::Unknown, |name| Entity::Type(Type::Named(name))),
        }
    }

    /// Binds each parameter to its argument, its default, or a stand-in. Returns what they were bound to.
    pub(crate) fn bind_template(&mut self, deduction: Deduction<'p>, scope: &mut Scope<'p>) -> Vec<Entity<'p>> {
        let mut bound = Vec::new();
        for (parameter, argument) in deduction.parameters.iter().zip(deduction.arguments) {
            // An unnamed parameter's default only switches overloads on and off.
            let default = parameter.default.as_ref().filter(|_| parameter.name.is_some());
            let argument = argument.or_else(|| Some(self.template_argument(scope, default?)));
            let name = parameter.name.unwrap_or_default();
            let argument = match (argument, &parameter.ty) {
                (Some(pack @ Entity::Pack(_)), _) => pack,
                (None, _) if parameter.pack => Entity::Pack(Rc::new([])),
                (Some(Entity::Constant(value, given)), Some(ty)) => {
                    let ty = self.resolve_type(ty, scope);
                    Entity::Constant(value, if ty.is_unknown() { given } else { ty })
                }
                (_, Some(ty)) => {
                    let ty = self.resolve_type(ty, scope);
                    let id = mix(mix(name_key(&name), scope.key), 5);
                    let range =
                        if ty == Type::Bool { Range::new(0, 1) } else { Range::of(ty.integer().unwrap_or(SIZE)) };
                    Entity::Constant(Poly::symbol(id, Source::Opaque, range).into(), ty)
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

    pub(crate) fn deduce(&mut self, pattern: &'p TypeExpr, actual: &Type, deduction: &mut Deduction<'p>) {
        match (pattern, actual) {
            (
                TypeExpr::Const(inner)
                | TypeExpr::Reference(inner)
                | TypeExpr::RvalueReference(inner)
                | TypeExpr::Expand(inner),
                _,
            ) => self.deduce(inner, actual, deduction),
            (TypeExpr::Array(inner, Some(bound)), Type::Array(element, Some(length))) => {
                deduction.set_value(bound, Entity::Constant(Value::from((**length).clone()), Type::Int(SIZE)));
                self.deduce(inner, element, deduction);
            }
            (
                TypeExpr::Pointer(inner) | TypeExpr::Array(inner, _),
                Type::Pointer(element) | Type::Array(element, _),
            ) => self.deduce(inner, element, deduction),
            (TypeExpr::Named(path), _) => match (deduction.position(path), path.segments.last(), actual.class()) {
                (Some(at), ..) => deduction.set(at, Entity::Type(actual.clone())),
                (None, Some(last), Some(class)) => {
                    let Some(patterns) = &last.args else { return };
                    if self.class(class).name == last.name {
                        self.deduce_all(patterns, &self.class(class).arguments.clone(), deduction);
                    } else if let Some(base) = self.bases(class).first() {
                        self.deduce(pattern, base, deduction);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn deduce_all(&mut self, patterns: &'p [TemplateArg], actuals: &[Entity<'p>], deduction: &mut Deduction<'p>) {
        let pack = patterns.last().filter(|last| matches!(last, TemplateArg::Type(TypeExpr::Expand(_))));
        for (pattern, actual) in patterns.iter().chain(pack.into_iter().cycle()).zip(actuals) {
            match (pattern, actual) {
                (TemplateArg::Type(pattern), Entity::Type(actual)) => self.deduce(pattern, actual, deduction),
                (TemplateArg::Type(TypeExpr::Named(path)), _) => {
                    deduction.position(path).into_iter().for_each(|at| deduction.set(at, actual.clone()))
                }
                (TemplateArg::Expr(pattern), _) => deduction.set_value(pattern, actual.clone()),
                _ => {}
            }
        }
    }

    pub(crate) fn instantiate(&mut self, template: &Rc<[Found<'p>]>, arguments: Vec<Entity<'p>>) -> Entity<'p> {
        let Some(first) = template.first().filter(|_| template.len() <= MAX_SPECIALIZATIONS) else {
            return Entity::Unknown;
        };
        let key = (first.decl as *const _, mix(first.scope.key, keys(&arguments)));
        if let Some(known) = self.resolved.instances.get(&key) {
            return known.clone();
        }
        if !first.decl.span.is_built_in() {
            self.resolved.instantiated += 1;
            if self.resolved.instantiated > MAX_INSTANCES {
                return Entity::Unknown;
            }
        }
        self.steps += 20;
        self.resolved.instances.insert(key, Entity::Unknown);
        let made = if self.is_over_budget() { None } else { self.make_instance(template, arguments) };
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
                    return Some(self.resolve_type(ty, &scope));
                }
                Declaration::Class(class) if class.specialization.is_some() => specializations.push((&**class, found)),
                Declaration::Class(class) => primary = Some((&**class, found.scope.clone())),
                _ => return None,
            }
        }
        if let Some((class, scope)) = &mut primary {
            arguments = self.bind_template(Deduction::new(class.template.as_deref()?, &arguments), scope);
        }
        let mut matching = Vec::new();
        for (class, found) in specializations {
            matching.extend(self.specialized(class, &found.scope, &arguments)?.map(|scope| (class, scope)));
        }
        let freedom = |class: &Class| class.template.as_ref().map_or(0, Vec::len);
        matching.sort_by_key(|(class, _)| freedom(class));
        let (class, scope) = match &matching[..] {
            [] => primary?,
            [(best, _), (next, _), ..] if freedom(best) == freedom(next) => return None,
            [best, ..] => best.clone(),
        };
        Some(self.class_type(class, &scope, Some(template.clone()), arguments.into()))
    }

    /// The specialization's scope if it takes these arguments; the outer `None` where that cannot be told.
    fn specialized(
        &mut self,
        class: &'p Class,
        scope: &Scope<'p>,
        arguments: &[Entity<'p>],
    ) -> Option<Option<Scope<'p>>> {
        let patterns = class.specialization.as_deref()?;
        let mut deduction = Deduction::new(class.template.as_deref().unwrap_or_default(), &[]);
        self.deduce_all(patterns, arguments, &mut deduction);
        let all_known = arguments.iter().all(Entity::is_known);
        if all_known && deduction.arguments.iter().zip(deduction.parameters).any(|(it, own)| it.is_none() && !own.pack)
        {
            return Some(None);
        }
        let mut scope = scope.clone();
        self.bind_template(deduction, &mut scope);
        let mut undecided = false;
        for (wanted, given) in self.template_arguments(&scope, patterns).iter().zip(arguments) {
            match (wanted.key() == given.key(), wanted.is_known() && given.is_known()) {
                (true, _) => {}
                (false, true) => return Some(None),
                (false, false) => undecided = true,
            }
        }
        (!undecided).then_some(Some(scope))
    }

    /// The class of a member that is analyzed with no caller, its template parameters left open.
    pub(crate) fn open_instance(&mut self, found: &Found<'p>, class: &'p Class) -> Type {
        let mut scope = found.scope.clone();
        let parameters = class.template.as_deref().unwrap_or_default();
        let arguments = self.bind_template(Deduction::new(parameters, &[]), &mut scope);
        self.class_type(class, &scope, None, arguments.into())
    }
}
