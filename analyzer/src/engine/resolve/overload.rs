//! Chooses the function that a call means, and finds its body.

use super::scope::keys;
use super::template::Deduction;
use super::{Entity, Found, Scope};
use crate::engine::Engine;
use crate::engine::value::{Category, Operand, Value};
use crate::ir::{Body, CONVERSION, Declaration, Function, TypeExpr};
use crate::program::{ClassId, Declared, Type, UnitId};
use crate::syntax::{Decl, DeclKind};
use crate::trie::mix;

/// An overload set with more is not worth the parsing.
const MAX_OVERLOADS: usize = 48;

/// A function with its template parameters bound.
#[derive(Clone)]
pub(crate) struct Candidate<'p> {
    /// `None` for a lambda.
    pub decl: Option<&'p Decl>,
    pub function: &'p Function,
    /// The declaration that the caller sees, which has the default arguments and qualifiers.
    pub declared: &'p Function,
    pub scope: Scope<'p>,
    /// Of the function's own template.
    pub arguments: Vec<Entity<'p>>,
}

impl Candidate<'_> {
    pub fn has_body(&self) -> bool {
        !matches!(self.function.body, Body::Absent)
    }
}

const EXACT: u32 = 8;
const CONVERTED: u32 = 5;
const POSSIBLE: u32 = 3;

fn is_pack(ty: &TypeExpr) -> bool {
    matches!(ty, TypeExpr::Expand(_))
}

fn is_specialization(function: &Function) -> bool {
    function.templates.last().is_some_and(Vec::is_empty)
}

impl<'p> Engine<'p> {
    pub(crate) fn function_in(&mut self, found: &Found<'p>) -> Option<&'p Function> {
        self.parse(found.decl, &found.scope).iter().find_map(|declaration| match declaration {
            Declaration::Function(function) if function.name.segments.last()?.name == found.name => Some(&**function),
            _ => None,
        })
    }

    /// `None` where none fits, or where the argument types that are known do not tell which.
    pub(crate) fn select(
        &mut self,
        overloads: &[Found<'p>],
        explicit: &[Entity<'p>],
        operands: &[Operand],
    ) -> Option<Candidate<'p>> {
        let argument = |it: &Operand| mix(it.ty.key(), 2 * it.category as u64 + u64::from(it.value == Value::ZERO));
        let overload = |it: &Found| mix(std::ptr::from_ref(it.decl) as u64, mix(it.scope.key, it.scope.unit.key()));
        let key = operands.iter().map(argument).chain(overloads.iter().map(overload)).fold(keys(explicit), mix);
        if let Some(known) = self.resolved.selections.get(&key) {
            return known.clone();
        }
        let selected = self.best_of(overloads, explicit, operands);
        // Inside a type or a constant, some names may still be on their way to a meaning.
        if self.resolved.nesting == 0 && self.asides == 0 {
            self.resolved.selections.insert(key, selected.clone());
        }
        selected
    }

    fn best_of(
        &mut self,
        overloads: &[Found<'p>],
        explicit: &[Entity<'p>],
        operands: &[Operand],
    ) -> Option<Candidate<'p>> {
        let mut viable: Vec<(u32, u64, Candidate<'p>)> = Vec::new();
        for found in overloads.iter().filter(|_| overloads.len() <= MAX_OVERLOADS) {
            let Some(function) = self.function_in(found) else { continue };
            let count = function.parameters.len();
            let is_open = function.variadic || function.parameters.iter().any(|parameter| is_pack(&parameter.ty));
            if operands.len() > count && !is_open {
                continue;
            }
            let candidate = self.with_arguments(found, function, explicit, operands);
            if is_specialization(function) && !explicit.is_empty() {
                let wanted = &candidate.arguments[..candidate.arguments.len().min(explicit.len())];
                if !explicit.iter().all(Entity::is_known) {
                    return None;
                } else if keys(wanted) != keys(&explicit[..wanted.len()]) {
                    continue;
                }
            }
            if let Some((score, signature)) = self.score(&candidate, operands) {
                viable.push((score, signature, candidate));
            }
        }
        // A definition may leave out the default arguments that its prototype gives.
        let is_satisfied = |function: &Function| {
            function.parameters.iter().skip(operands.len()).all(|rest| rest.default.is_some() || is_pack(&rest.ty))
        };
        let &(best, signature, ref declared) =
            viable.iter().rev().filter(|it| is_satisfied(it.2.function)).max_by_key(|it| it.0)?;
        if viable.iter().any(|it| it.0 == best && it.1 != signature && is_satisfied(it.2.function)) {
            return None;
        }
        let mut bodies = viable.iter().filter(|it| it.0 == best && it.1 == signature && it.2.has_body());
        match (bodies.next(), bodies.next()) {
            // Templates that differ only in conditions which are not evaluated.
            (Some(first), Some(second))
                if first.2.function.qualifiers == second.2.function.qualifiers
                    && !first.2.function.templates.is_empty() =>
            {
                None
            }
            (Some(first), _) => Some(Candidate { declared: declared.function, ..first.2.clone() }),
            (None, _) => Some(self.definition(declared).unwrap_or_else(|| declared.clone())),
        }
    }

    pub(crate) fn with_arguments(
        &mut self,
        found: &Found<'p>,
        function: &'p Function,
        explicit: &[Entity<'p>],
        operands: &[Operand],
    ) -> Candidate<'p> {
        let (mut scope, mut arguments) = (found.scope.clone(), Vec::new());
        if is_specialization(function) {
            let written = function.name.segments.last().and_then(|last| last.args.as_deref());
            arguments = self.template_arguments(&scope, written.unwrap_or_default());
        } else if let Some(parameters) = function.templates.last() {
            let mut deduction = Deduction::new(parameters, explicit);
            let pack = function.parameters.last().filter(|last| is_pack(&last.ty));
            for (parameter, operand) in function.parameters.iter().chain(pack.into_iter().cycle()).zip(operands) {
                let by_reference = matches!(parameter.ty, TypeExpr::Reference(_) | TypeExpr::RvalueReference(_));
                let actual = if by_reference { operand.ty.clone() } else { operand.ty.decayed() };
                self.deduce(&parameter.ty, &actual, &mut deduction);
            }
            arguments = self.bind_template(deduction, &mut scope);
        }
        Candidate { decl: Some(found.decl), function, declared: function, scope, arguments }
    }

    /// How well the arguments fit, and a key of the parameters' types.
    fn score(&mut self, candidate: &Candidate<'p>, operands: &[Operand]) -> Option<(u32, u64)> {
        let function = candidate.function;
        let (mut score, mut signature) = (0, 0);
        for (at, parameter) in function.parameters.iter().enumerate() {
            if is_pack(&parameter.ty) {
                score += EXACT * operands.len().saturating_sub(at) as u32;
                break;
            }
            let ty = self.resolve_type(&parameter.ty, &candidate.scope);
            let key = if ty.is_reference() { ty.key() } else { ty.decayed().key() };
            signature = mix(signature, key);
            let Some(operand) = operands.get(at) else { continue };
            // A model of the library must not be taken for an overload that it leaves out.
            if function.span.is_built_in()
                && matches!(ty, Type::Pointer(_))
                && operand.ty.is_unknown()
                && candidate.scope.class.is_none()
            {
                return None;
            }
            let is_forwarding = !function.templates.is_empty() && operand.ty.key() == ty.referent().key();
            score += match (&ty, operand.category) {
                (Type::RvalueReference(_), Category::Place) if !is_forwarding && operand.ty.is_complete() => {
                    return None;
                }
                (Type::RvalueReference(_), Category::Place) => self.fit(&ty, operand)? - 1,
                (Type::RvalueReference(_), _) => self.fit(&ty, operand)? + 1,
                _ => self.fit(&ty, operand)?,
            };
        }
        let is_exact = score >= EXACT * operands.len() as u32;
        let rank = match function.templates.last() {
            None => 3,
            Some(parameters) if parameters.is_empty() => 2 * u32::from(is_exact || !candidate.arguments.is_empty()),
            Some(_) => 1,
        };
        let shape = |ty: &TypeExpr| matches!(ty, TypeExpr::Pointer(_)) as u32;
        let specific: u32 = if rank == 1 { function.parameters.iter().map(|it| shape(&it.ty)).sum() } else { 0 };
        Some((score * 64 + rank * 16 + specific.min(15), signature))
    }

    fn fit(&mut self, parameter: &Type, operand: &Operand) -> Option<u32> {
        let (wanted, given) = (parameter.decayed(), operand.ty.decayed());
        Some(match (&wanted, &given) {
            (_, Type::Unknown) | (Type::Unknown, _) => POSSIBLE,
            _ if wanted == given => EXACT,
            (Type::Class(wanted, _), Type::Class(given, _)) if self.derives(*given, *wanted) => CONVERTED,
            (Type::Class(class, name), _) if self.class(*class).members_named(*name).next().is_some() => 1,
            (_, Type::Class(class, _)) if self.member(*class, CONVERSION.into()).is_some() => 1,
            (Type::Named(_), _) | (_, Type::Named(_)) => POSSIBLE,
            (Type::Pointer(_) | Type::Function, Type::Int(_)) if operand.value == Value::ZERO => POSSIBLE,
            (Type::Pointer(_) | Type::Function, Type::Pointer(_)) if operand.value == Value::ZERO => CONVERTED,
            (Type::Pointer(to), Type::Pointer(from)) => match (to.class(), from.class()) {
                _ if **to == Type::Void || **from == Type::Void => CONVERTED - 1,
                (Some(to), Some(from)) if self.derives(from, to) => CONVERTED,
                // What is known of a type can be wrong, so this is unlikely and not impossible.
                _ if to.is_complete() && from.is_complete() => 1,
                _ => POSSIBLE,
            },
            (Type::Bool, Type::Pointer(_)) | (Type::Pointer(_), Type::Function) => 2,
            (Type::Int(_), Type::Int(_) | Type::Enum(..) | Type::Bool) | (Type::Float(_), Type::Float(_)) => {
                CONVERTED + 1
            }
            (Type::Enum(..), _) if given.is_arithmetic() => 1,
            _ if wanted.is_arithmetic() && given.is_arithmetic() => CONVERTED,
            _ => return None,
        })
    }

    /// The body that goes with a prototype: in the unit that sees it, or else in the nearest that has only one.
    pub(crate) fn definition(&mut self, prototype: &Candidate<'p>) -> Option<Candidate<'p>> {
        let key = (prototype.decl? as *const Decl, prototype.scope.key);
        if let Some(known) = self.resolved.definitions.get(&key) {
            return known.clone();
        }
        let name = prototype.function.name.segments.last()?.name;
        let near = self.program.named(self.frame.scope.unit, name).to_vec();
        let own = self.program.named(UnitId::OWN, name).to_vec();
        let mut found = [near, own].iter().find_map(|group| self.definition_among(prototype, group));
        if found.is_none() && !prototype.function.span.is_built_in() {
            let groups = self.program.defined_elsewhere(name, prototype.scope.unit);
            found = groups.iter().find_map(|group| self.definition_among(prototype, group));
        }
        self.resolved.definitions.insert(key, found.clone().flatten());
        found.flatten()
    }

    /// The inner `None` is a tie.
    fn definition_among(&mut self, prototype: &Candidate<'p>, group: &[Declared<'p>]) -> Option<Option<Candidate<'p>>> {
        let class = prototype.scope.class;
        let mut matching = Vec::new();
        for declared in group.iter().filter(|declared| declared.kind == DeclKind::Function) {
            let belongs = match class {
                Some(class) => declared.is_member && declared.decl.qualifier.last() == Some(&self.class(class).name),
                None => !declared.is_member,
            };
            if belongs && declared.namespace == prototype.scope.namespace {
                matching.extend(self.as_definition_of(prototype, declared, class));
            }
        }
        if matching.len() > 1 {
            let wanted = self.score(prototype, &[]).map(|(_, signature)| signature);
            let is_const = prototype.function.qualifiers.is_const_method;
            matching.retain(|it| {
                it.function.qualifiers.is_const_method == is_const && self.score(it, &[]).map(|it| it.1) == wanted
            });
            if matching.iter().any(|it| is_specialization(it.function)) {
                matching.retain(|it| is_specialization(it.function));
            }
            return Some(matching.pop().filter(|_| matching.is_empty()));
        }
        matching.pop().map(Some)
    }

    fn as_definition_of(
        &mut self,
        prototype: &Candidate<'p>,
        declared: &Declared<'p>,
        class: Option<ClassId>,
    ) -> Option<Candidate<'p>> {
        let outer = class.map(|class| self.class(class).scope.clone());
        let mut scope = outer.unwrap_or_else(|| Scope::of_namespace(declared.unit, declared.namespace));
        scope.unit = declared.unit;
        let function = self.function_in(&Found { decl: declared.decl, name: declared.name, scope: scope.clone() })?;
        if function.parameters.len() != prototype.function.parameters.len()
            || (class.is_none() && function.qualifiers.is_static && declared.unit != prototype.scope.unit)
        {
            return None;
        }
        let of_class = class.map(|class| self.class(class).arguments.clone()).filter(|it| !it.is_empty());
        let of_function = (!prototype.function.templates.is_empty()).then(|| prototype.arguments.clone().into());
        let lists: Vec<_> = of_class.into_iter().chain(of_function).collect();
        if is_specialization(function) {
            let written = function.name.segments.iter().rev().find_map(|segment| segment.args.as_deref())?;
            (keys(&self.template_arguments(&scope, written)) == keys(lists.last()?)).then_some(())?;
        } else if function.templates.len() != lists.len() {
            return None;
        }
        for (parameters, arguments) in function.templates.iter().zip(&lists) {
            self.bind_template(Deduction::new(parameters, arguments), &mut scope);
        }
        let arguments = prototype.arguments.clone();
        Some(Candidate { decl: Some(declared.decl), function, declared: prototype.function, scope, arguments })
    }
}
