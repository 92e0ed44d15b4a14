//! Deduces a template's arguments from the types that its parameters' patterns are matched with.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_syntax::ir::{Expr, ExprKind, Parameter, Path, TemplateArg, TemplateParameter, TypeExpr};

use super::Entity;
use crate::argument::{ArgumentType, Category};
use crate::constant::Constant;
use crate::{ClassId, Resolver, SIZE, Type};

/// The arguments found so far for a template's parameters.
pub struct Deduction<'p> {
    pub parameters: &'p [TemplateParameter],
    pub arguments: Vec<Option<Entity<'p>>>,
    /// So many were written.
    pub explicit: usize,
    /// Pairs that were deduced for one parameter, and so must be the same.
    pub repeats: Vec<(Entity<'p>, Entity<'p>)>,
    /// Counts the deductions made.
    pub count: usize,
    /// There is no use to deduce from, so a pack may have any length.
    pub is_open: bool,
    /// Of a function, where an unnamed parameter's default only switches overloads on and off.
    pub is_of_function: bool,
}

impl<'p> Deduction<'p> {
    pub fn new(parameters: &'p [TemplateParameter], explicit: &[Entity<'p>]) -> Deduction<'p> {
        let argument = |(at, parameter): (usize, &TemplateParameter)| match explicit.get(at..) {
            _ if parameters[..at].iter().any(|earlier| earlier.pack) => None,
            Some(rest @ [_, ..]) if parameter.pack => Some(Entity::Pack(rest.into())),
            _ => explicit.get(at).cloned(),
        };
        let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
        let explicit = arguments.iter().flatten().count();
        let (repeats, count, is_open, is_of_function) = Default::default();
        Deduction { parameters, arguments, explicit, repeats, count, is_open, is_of_function }
    }

    pub fn open(parameters: &'p [TemplateParameter]) -> Deduction<'p> {
        Deduction { is_open: true, ..Deduction::new(parameters, &[]) }
    }

    /// Some parameter has neither an argument nor a default.
    pub fn is_partial(&self) -> bool {
        self.arguments.iter().zip(self.parameters).any(|(it, own)| it.is_none() && !own.pack && own.default.is_none())
    }

    fn position(&self, path: &Path) -> Option<usize> {
        let name = bare_name(path)?;
        self.parameters.iter().position(|parameter| parameter.name == Some(name))
    }

    fn set(&mut self, at: usize, argument: Entity<'p>) {
        self.count += 1;
        match &mut self.arguments[at] {
            _ if at < self.explicit => {}
            Some(Entity::Pack(earlier)) => *earlier = earlier.iter().cloned().chain([argument]).collect(),
            slot @ None if self.parameters[at].pack => *slot = Some(Entity::Pack(Rc::new([argument]))),
            slot @ None => *slot = Some(argument),
            Some(earlier) => {
                self.repeats.push((earlier.clone(), argument.clone()));
                if matches!(earlier, Entity::Type(Type::Unknown)) {
                    *earlier = argument;
                }
            }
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

pub fn bare_name(path: &Path) -> Option<Name> {
    match &path.segments[..] {
        [only] if only.args.is_none() => Some(only.name),
        _ => None,
    }
}

pub fn is_pack(ty: &TypeExpr) -> bool {
    matches!(ty, TypeExpr::Expand(_))
}

/// Without `...`, a reference and `const`.
pub fn stripped(ty: &TypeExpr) -> &TypeExpr {
    match ty {
        TypeExpr::Const(inner)
        | TypeExpr::Reference(inner)
        | TypeExpr::RvalueReference(inner)
        | TypeExpr::Expand(inner) => stripped(inner),
        other => other,
    }
}

impl<'p> Resolver<'_, 'p> {
    /// From the arguments of a call.
    pub fn deduce_call(&mut self, parameters: &'p [Parameter], given: &[ArgumentType], deduction: &mut Deduction<'p>) {
        let pack = parameters.last().filter(|last| is_pack(&last.ty));
        for (parameter, given) in parameters.iter().chain(pack.into_iter().cycle()).zip(given) {
            self.deduce_argument(&parameter.ty, given, deduction);
        }
    }

    pub fn deduce_argument(&mut self, pattern: &'p TypeExpr, given: &ArgumentType, deduction: &mut Deduction<'p>) {
        if let Some(items) = given.list() {
            let element = match stripped(pattern) {
                TypeExpr::Named(path) if path.last_name() == "initializer_list" => {
                    match path.segments.last().and_then(|last| last.args.as_deref()) {
                        Some([TemplateArg::Type(element)]) => element,
                        _ => return,
                    }
                }
                TypeExpr::Array(element, bound) => {
                    let length = Entity::Constant(Constant::number(items.len() as i128), Type::Int(SIZE));
                    bound.iter().for_each(|bound| deduction.set_value(bound, length.clone()));
                    element
                }
                _ => return,
            };
            return items.iter().for_each(|item| self.deduce_argument(element, &item.given, deduction));
        }
        let own = given.operand.qualified_type();
        match pattern {
            TypeExpr::Expand(inner) => self.deduce_argument(inner, given, deduction),
            TypeExpr::RvalueReference(inner) if given.operand.category == Category::Place => match &**inner {
                TypeExpr::Named(path) if deduction.position(path).is_some() => {
                    self.deduce(inner, &own.reference(), deduction)
                }
                _ => self.deduce(inner, &own, deduction),
            },
            TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => self.deduce(inner, &own, deduction),
            _ => self.deduce(pattern, &own.decayed(), deduction),
        }
    }

    /// What does not match is passed over. The caller compares the substituted pattern with the type.
    pub fn deduce(&mut self, pattern: &'p TypeExpr, actual: &Type, deduction: &mut Deduction<'p>) {
        match (pattern, actual.unqualified()) {
            (TypeExpr::Const(inner), plain) => self.deduce(inner, plain, deduction),
            (TypeExpr::Expand(inner), _) => self.deduce(inner, actual, deduction),
            (TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner), _) => {
                self.deduce(inner, actual.target(), deduction)
            }
            (TypeExpr::Array(inner, bound), Type::Array(element, length)) => {
                if let Some((bound, length)) = bound.as_ref().zip(length.as_deref()) {
                    deduction.set_value(bound, Entity::Constant(length.clone().into(), Type::Int(SIZE)));
                }
                self.deduce(inner, &(**element).clone().const_if(actual.is_const()), deduction);
            }
            (TypeExpr::Pointer(inner) | TypeExpr::Array(inner, _), Type::Pointer(element))
                if !actual.is_null_pointer() =>
            {
                self.deduce(inner, element, deduction)
            }
            (TypeExpr::Named(path), _) => match (deduction.position(path), path.segments.last(), actual.class()) {
                (Some(at), ..) => deduction.set(at, Entity::Type(actual.clone())),
                (None, Some(last), Some(class)) => {
                    if let Some(patterns) = &last.args
                        && let Some(class) = self.ancestor_named(class, last.name)
                    {
                        self.deduce_all(patterns, &self.class(class).arguments.clone(), deduction);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// The class itself, or its nearest base of this name.
    pub fn ancestor_named(&mut self, class: ClassId, name: Name) -> Option<ClassId> {
        if self.class(class).name == name {
            return Some(class);
        }
        self.bases(class).iter().find_map(|base| self.ancestor_named(base.class()?, name))
    }

    pub fn deduce_all(&mut self, patterns: &'p [TemplateArg], actuals: &[Entity<'p>], deduction: &mut Deduction<'p>) {
        for (pattern, actual) in repeating_pack(patterns).zip(actuals) {
            self.deduce_entity(pattern, actual, deduction);
        }
    }

    pub fn deduce_entity(&mut self, pattern: &'p TemplateArg, actual: &Entity<'p>, deduction: &mut Deduction<'p>) {
        match (pattern, actual) {
            (TemplateArg::Type(pattern), Entity::Type(actual)) => self.deduce(pattern, actual, deduction),
            (TemplateArg::Type(pattern), _) => {
                if let TypeExpr::Named(path) = stripped(pattern)
                    && let Some(at) = deduction.position(path)
                {
                    deduction.set(at, actual.clone());
                }
            }
            (TemplateArg::Expr(pattern), _) => deduction.set_value(pattern, actual.clone()),
        }
    }
}

/// The patterns, with a pack at their end repeated for ever.
pub fn repeating_pack(patterns: &[TemplateArg]) -> impl Iterator<Item = &TemplateArg> {
    let pack = patterns.last().filter(|last| matches!(last, TemplateArg::Type(TypeExpr::Expand(_))));
    patterns.iter().chain(pack.into_iter().cycle())
}
