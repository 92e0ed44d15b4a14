//! Implicit conversion sequences: whether an argument converts to a parameter's type, and how well.

use std::cmp::Ordering;

use cudalint_base::hash::mix;
use cudalint_symbolic::Answer;
use cudalint_syntax::ir::{CONVERSION, Qualifiers};

use super::overload::argument_key;
use super::specialization::all;
use super::{Candidate, Choice, Deduction, Entity};
use crate::argument::{ArgumentType, Category, ExprType, ItemType, values_of};
use crate::{ClassId, Resolver, Type};

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    UserDefined,
    Ellipsis,
}

/// The conversions that an argument may still go through. Only one constructor or conversion function may lead to it,
/// so inside one, only the standard conversions are left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversions {
    Any,
    Standard,
}

#[derive(Clone, Copy)]
pub struct Fit {
    /// With an order inside the rank, as by the distance to a base. `None` where a type is unknown.
    rank: Option<(Rank, u8)>,
    /// Orders the references that could be bound, as `T&&` before `const T&`.
    binding: Option<u8>,
    /// The key of the type that is converted to, unless that is unknown.
    target: Option<u64>,
    /// C++ forbids it, but a model that leaves out a `const`, a macro such as `NULL`, or C itself may make it seem to
    /// be needed. It is taken only where nothing else fits.
    pub is_strained: bool,
}

impl Fit {
    const UNKNOWN: Fit = Fit { rank: None, binding: None, target: None, is_strained: false };
    const STRAINED: Fit = Fit { is_strained: true, ..Fit::ranked(Rank::Conversion, 0) };

    const fn ranked(rank: Rank, order: u8) -> Fit {
        Fit { rank: Some((rank, order)), ..Fit::UNKNOWN }
    }

    pub fn identity() -> Fit {
        Fit::ranked(Rank::Exact, 0)
    }

    pub fn ellipsis() -> Fit {
        Fit::ranked(Rank::Ellipsis, 0)
    }

    fn user_defined(answer: Answer) -> Option<Fit> {
        match answer {
            Answer::Yes => Some(Fit::ranked(Rank::UserDefined, 0)),
            Answer::Unknown => Some(Fit::UNKNOWN),
            Answer::No => None,
        }
    }

    /// Of the object that a method with these qualifiers is called on.
    pub fn of_object(method: Qualifiers, object: &ExprType) -> Option<Fit> {
        let is_lvalue = object.category == Category::Place;
        if (method.is_rvalue_method && is_lvalue) || (method.is_lvalue_method && !method.is_const_method && !is_lvalue)
        {
            return None;
        }
        let order = 2 * u8::from(method.is_lvalue_method && !is_lvalue) + u8::from(method.is_const_method);
        let is_strained = object.is_const && !method.is_const_method && !method.is_static;
        Some(Fit { binding: (!method.is_static).then_some(order), is_strained, ..Fit::identity() })
    }

    /// With a reference of type `ty`, if that is one, bound to the operand itself.
    pub fn bound_to(self, ty: &Type, operand: &ExprType) -> Option<Fit> {
        let (is_lvalue, is_const) = (operand.category == Category::Place, ty.target().is_const());
        // An unknown type has no `const`, and a function no category.
        let is_told = !matches!(ty.referent(), Type::Unknown | Type::Function);
        let (order, misses) = match ty {
            Type::RvalueReference(_) if is_lvalue && self.is_known() && is_told => return None,
            Type::RvalueReference(_) => (4 * u8::from(is_lvalue), false),
            Type::Reference(_) => (2 * u8::from(!is_lvalue), !is_lvalue && !is_const),
            _ => return Some(self),
        };
        let is_strained = self.is_strained || (is_told && (misses || (operand.is_const && !is_const)));
        Some(Fit { binding: Some(order + u8::from(is_const)), is_strained, ..self })
    }

    pub fn is_known(&self) -> bool {
        self.rank.is_some()
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.rank, Some((Rank::Exact, _)))
    }

    /// The better is the less. `None` where that cannot be told.
    pub fn compare(&self, other: &Fit) -> Option<Ordering> {
        let by_rank = match self.rank.zip(other.rank) {
            Some((a, b)) => a.cmp(&b),
            None if self.target.is_some() && self.target == other.target => Ordering::Equal,
            None => return None,
        };
        Some(by_rank.then(self.binding.zip(other.binding).map_or(Ordering::Equal, |(a, b)| a.cmp(&b))))
    }

    fn worse(self, other: Fit) -> Fit {
        let rank = self.rank.zip(other.rank).map(|(a, b)| a.max(b));
        Fit { rank, is_strained: self.is_strained || other.is_strained, ..Fit::UNKNOWN }
    }
}

/// Whether `to` is `from` with `const` added at any levels.
fn adds_const(to: &Type, from: &Type) -> bool {
    (to.is_const() || !from.is_const())
        && match (to.unqualified(), from.unqualified()) {
            (Type::Pointer(to), Type::Pointer(from)) => adds_const(to, from),
            (to, from) => to.id() == from.id(),
        }
}

impl<'p> Resolver<'_, 'p> {
    /// `None` where the argument does not convert.
    pub fn fit(&mut self, ty: &Type, given: &ArgumentType, conversions: Conversions) -> Option<Fit> {
        let (wanted, operand) = (ty.referent(), &given.operand);
        let is_direct = given.list().is_none()
            && (operand.ty.is_unknown()
                || *wanted == operand.ty
                || operand.ty.class().zip(wanted.class()).is_some_and(|(own, base)| self.derives(own, base)));
        let fit = match given.list() {
            Some(items) => self.known_list_fit(wanted, given, items)?,
            None if matches!((wanted, &operand.ty), (Type::Array(..), Type::Array(..))) => {
                Fit::user_defined(self.are_same_types(wanted, &operand.ty))
                    .map(|it| if it.is_known() { Fit::identity() } else { it })?
            }
            None => self.value_fit(wanted, given, conversions)?,
        };
        let fit = Fit { target: (!matches!(wanted, Type::Unknown)).then(|| wanted.key()), ..fit };
        if is_direct && (!fit.is_known() || fit.is_exact() || wanted.class().is_some()) || wanted.is_unknown() {
            fit.bound_to(ty, operand)
        } else {
            fit.bound_to(ty, &ExprType::value(Type::Void))
        }
    }

    fn value_fit(&mut self, wanted: &Type, given: &ArgumentType, conversions: Conversions) -> Option<Fit> {
        let own = given.operand.qualified_type().decayed();
        if own.class().is_none() && wanted.class().is_none() {
            return self.standard_fit(wanted, &own, given.is_zero_literal);
        }
        if let Some(distance) = own.class().zip(wanted.class()).and_then(|(own, base)| self.distance_to(own, base)) {
            return Some(Fit::ranked(if distance == 0 { Rank::Exact } else { Rank::Conversion }, distance));
        }
        if self.are_same_types(wanted, &own) == Answer::Unknown
            || own.class().is_some_and(|it| self.has_unknown_base(it))
        {
            return Some(Fit::UNKNOWN);
        }
        if conversions == Conversions::Standard {
            return None;
        }
        let by_constructor = wanted.class().map_or(Answer::No, |class| self.converts_by_constructor(class, given));
        let by_function = match self.conversion_function(&given.operand, Some(wanted), false) {
            Choice::One(candidate) => {
                // Two uses of one conversion function are ranked by what follows it.
                let result = self.resolve_type(&candidate.function.result, &candidate.scope).decayed();
                let after = self.standard_fit(wanted, &result, false).and_then(|fit| fit.rank);
                return Some(Fit::ranked(Rank::UserDefined, after.map_or(0, |(rank, _)| rank as u8)));
            }
            Choice::Undecided => Some(Fit::UNKNOWN),
            Choice::NoneFits => None,
        };
        // A model has only some of its class's constructors.
        let is_model =
            wanted.class().is_some_and(|class| self.class(class).is_built_in() && self.has_constructors(class));
        Fit::user_defined(by_constructor).or(by_function).or(is_model.then_some(Fit::STRAINED))
    }

    pub fn converts_by_constructor(&mut self, class: ClassId, given: &ArgumentType) -> Answer {
        let declared = self.declared_by(class);
        let fits = |resolver: &mut Self| {
            resolver.any_fits(&declared.constructors, std::slice::from_ref(given), Conversions::Standard)
        };
        match self.nested(fits) {
            Some(Answer::No) if self.class(class).inherited_constructors().is_none() => Answer::No,
            Some(Answer::Yes) => Answer::Yes,
            _ => Answer::Unknown,
        }
    }

    /// Between types that are not classes.
    fn standard_fit(&mut self, to: &Type, from: &Type, is_zero_literal: bool) -> Option<Fit> {
        let conversion = Some(Fit::ranked(Rank::Conversion, 0));
        match (to, from) {
            (Type::Unknown, _) | (_, Type::Unknown) => Some(Fit::UNKNOWN),
            _ if to.id() == from.id() => Some(Fit::identity()),
            (Type::Named(_), _) | (_, Type::Named(_)) => Some(Fit::UNKNOWN),
            (Type::Pointer(_) | Type::Function, _) if is_zero_literal || from.is_null_pointer() => conversion,
            (Type::Int(_) | Type::Bool, _) if from.is_null_pointer() => Some(Fit::STRAINED),
            _ if to.is_null_pointer() => None,
            (Type::Pointer(to), Type::Pointer(from)) => self.pointer_fit(to, from),
            (Type::Pointer(_), Type::Function) | (Type::Function, Type::Pointer(_)) => Some(Fit::STRAINED),
            (Type::Bool, Type::Pointer(_) | Type::Function) => Some(Fit::ranked(Rank::Conversion, u8::MAX)),
            (Type::Enum(name, ..), Type::Enum(own, ..)) if name != own => None,
            (Type::Enum(..), _) => from.integer().map(|_| Fit::STRAINED),
            (_, Type::Enum(.., id)) if self.is_scoped(*id) => None,
            (Type::Int(int), Type::Enum(_, underlying, _)) if int == underlying => {
                Some(Fit::ranked(Rank::Promotion, 0))
            }
            (Type::Int(int), _) if from.promoted() == Some(*int) => Some(Fit::ranked(Rank::Promotion, 1)),
            (Type::Float(64), Type::Float(32)) => Some(Fit::ranked(Rank::Promotion, 0)),
            _ => conversion.filter(|_| to.is_arithmetic() && from.is_arithmetic()),
        }
    }

    /// Between pointers to these types.
    fn pointer_fit(&mut self, to: &Type, from: &Type) -> Option<Fit> {
        let (is_strained, added) = (from.is_const() && !to.is_const(), u8::from(to.is_const() && !from.is_const()));
        let (base, own) = (to.unqualified(), from.unqualified());
        let fit = match own.class().zip(base.class()).and_then(|(own, base)| self.distance_to(own, base)) {
            _ if adds_const(to, from) => Fit::ranked(Rank::Exact, 1),
            Some(distance @ 1..) => Fit::ranked(Rank::Conversion, 2 * distance.min(100) + added),
            _ if base == own && base.is_complete() => Fit::STRAINED,
            _ if matches!(base, Type::Void) => Fit::ranked(Rank::Conversion, 250 + added),
            _ if base == own || self.are_same_types(base, own) == Answer::Unknown => Fit::UNKNOWN,
            _ if matches!(own, Type::Void) => Fit::STRAINED,
            _ if base.class().is_some() && own.class().is_some_and(|own| self.has_unknown_base(own)) => Fit::UNKNOWN,
            _ => return None,
        };
        Some(Fit { is_strained: is_strained || fit.is_strained, ..fit })
    }

    /// How a brace list fits a type, from a cache. Each level of braces is tried against several constructors, so
    /// without the cache the time is exponential.
    fn known_list_fit(&mut self, wanted: &Type, given: &ArgumentType, items: &[ItemType]) -> Option<Fit> {
        let key = mix(wanted.key(), argument_key(given));
        if let Some(known) = self.resolved.list_fits.get(&key) {
            return *known;
        }
        let fit = self.nested(|resolver| resolver.list_fit(wanted, items)).unwrap_or(Some(Fit::UNKNOWN));
        self.resolved.list_fits.insert(key, fit);
        fit
    }

    fn list_fit(&mut self, wanted: &Type, items: &[ItemType]) -> Option<Fit> {
        let element = match wanted {
            Type::Array(element, _) => Some((**element).clone()),
            _ => self.list_element_type(wanted),
        };
        if let Some(element) = element {
            let mut each = items.iter().map(|item| self.fit(&element, &item.given, Conversions::Any));
            let worst = each.try_fold(Fit::identity(), |worst, fit| Some(worst.worse(fit?)))?;
            // A conversion to `std::initializer_list` beats any other.
            return Some(Fit { rank: worst.rank.map(|(rank, _)| (Rank::Exact, rank as u8)), ..worst });
        }
        let Some(class) = wanted.class() else {
            return match items {
                _ if wanted.is_unknown() => Some(Fit::UNKNOWN),
                [] => Some(Fit::ranked(Rank::Exact, Rank::Ellipsis as u8)),
                [only] => self.fit(wanted, &only.given, Conversions::Any).map(|fit| match fit.rank {
                    Some((Rank::Exact, _)) => Fit { rank: Some((Rank::Exact, Rank::Ellipsis as u8)), ..fit },
                    _ => fit,
                }),
                _ => None,
            };
        };
        let values = values_of(items);
        if matches!(&values[..], [only] if only.operand.ty == *wanted) {
            return Fit::user_defined(Answer::Yes);
        }
        if !self.has_constructors(class) {
            return Fit::user_defined(self.aggregate_takes(class, items));
        }
        let declared = self.declared_by(class);
        let whole = [ArgumentType::of_list(items.into())];
        let list_constructors = self.list_constructors(class);
        let answers = [
            self.any_fits(&list_constructors, &whole, Conversions::Any),
            self.any_fits(&declared.constructors, &values, Conversions::Any),
        ];
        let may_fit = answers.contains(&Answer::Unknown) || self.class(class).inherited_constructors().is_some();
        match answers.contains(&Answer::Yes) {
            true => Fit::user_defined(Answer::Yes),
            false if may_fit => Some(Fit::UNKNOWN),
            false => self.class(class).is_built_in().then_some(Fit::STRAINED),
        }
    }

    fn aggregate_takes(&mut self, class: ClassId, items: &[ItemType]) -> Answer {
        let layout = self.layout(class);
        let is_flat = layout.bases.is_empty()
            && layout.fields.iter().all(|it| it.ty.is_arithmetic() || matches!(it.ty, Type::Pointer(_)));
        if !is_flat || items.iter().any(|item| item.designator.is_some()) || self.class(class).ir.irregular {
            return if items.is_empty() { Answer::Yes } else { Answer::Unknown };
        }
        all(items.iter().enumerate().map(|(at, item)| {
            match layout.fields.get(at).and_then(|field| self.fit(&field.ty, &item.given, Conversions::Any)) {
                Some(fit) if fit.is_known() && !fit.is_strained => Answer::Yes,
                Some(_) => Answer::Unknown,
                None => Answer::No,
            }
        }))
    }

    /// The conversion function that turns an object into `wanted`, or into any scalar. One that is `explicit` counts
    /// only where `is_direct`, and for its own type.
    pub fn conversion_function(&mut self, object: &ExprType, wanted: Option<&Type>, is_direct: bool) -> Choice<'p> {
        let Some(Entity::Functions(overloads)) = object.ty.class().and_then(|it| self.member(it, CONVERSION.into()))
        else {
            return Choice::NoneFits;
        };
        let mut fitting: Vec<(Candidate, Fit, Fit)> = Vec::new();
        for found in overloads.iter() {
            let Some(function) = self.function_in(found) else { return Choice::Undecided };
            let (mut scope, mut arguments) = (found.scope.clone(), Vec::new());
            if let Some(parameters) = function.templates.last() {
                let mut deduction = Deduction { is_of_function: true, ..Deduction::new(parameters, &[]) };
                self.deduce(&function.result, wanted.unwrap_or(&Type::Unknown), &mut deduction);
                arguments = self.bind_template(deduction, &mut scope);
            }
            let result = self.resolve_type(&function.result, &scope).decayed();
            let converts = match wanted {
                None => (result.class().is_none()).then_some(Fit::identity()),
                Some(wanted) => {
                    let result = ArgumentType::of(ExprType::value(result));
                    self.value_fit(wanted, &result, Conversions::Standard)
                }
            };
            let is_allowed = |fit: &Fit| !function.qualifiers.is_explicit || (is_direct && fit.is_exact());
            if let Some((on, after)) = Fit::of_object(function.qualifiers, object).zip(converts.filter(is_allowed)) {
                let candidate = Candidate { decl: Some(found.decl), function, declared: function, scope, arguments };
                fitting.push((candidate, on, after));
            }
        }
        let is_strained = |(_, on, after): &(Candidate, Fit, Fit)| on.is_strained || after.is_strained;
        if !fitting.iter().all(is_strained) {
            fitting.retain(|it| !is_strained(it));
        }
        let is_better =
            |a: &(Candidate, Fit, Fit), b: &(Candidate, Fit, Fit)| match (a.1.compare(&b.1), a.2.compare(&b.2)) {
                // With no type to convert to, a `const` decides only between two that give the same.
                (Some(Ordering::Less), _) if wanted.is_some() => a.2.is_known(),
                (Some(Ordering::Less), _) => same_kind(&a.0, &b.0),
                (Some(Ordering::Equal), Some(Ordering::Equal)) => a.0.arguments.is_empty() && !b.0.arguments.is_empty(),
                (Some(Ordering::Equal), after) => after == Some(Ordering::Less) || (after.is_none() && a.2.is_exact()),
                _ => false,
            };
        match fitting.iter().find(|a| fitting.iter().all(|b| std::ptr::eq(*a, b) || is_better(a, b))) {
            Some((chosen, ..)) if chosen.has_body() => Choice::One(chosen.clone()),
            Some((chosen, ..)) => Choice::One(self.definition(chosen).unwrap_or_else(|| chosen.clone())),
            None if fitting.is_empty() => Choice::NoneFits,
            None => Choice::Undecided,
        }
    }
}

/// Whether two conversion functions both give pointers, or neither does.
fn same_kind(a: &Candidate, b: &Candidate) -> bool {
    std::mem::discriminant(&a.function.result) == std::mem::discriminant(&b.function.result)
}
