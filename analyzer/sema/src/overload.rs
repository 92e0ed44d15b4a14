//! Chooses the function that a call means.
//!
//! The program is taken to compile. So the only function that may fit is the one called, and a deleted one never is.

use std::cmp::Ordering;

use cudalint_base::hash::{mix, name_key};
use cudalint_base::limits::Limit;
use cudalint_symbolic::Answer;
use cudalint_syntax::Decl;
use cudalint_syntax::ir::{Body, Declaration, Function, TemplateArg, TypeExpr};
use smallvec::SmallVec;

use super::conversion::{Conversions, Fit};
use super::deduction::{bare_name, is_pack, stripped};
use super::scope::keys;
use super::specialization::all;
use super::{Deduction, Entity, Found, Scope};
use crate::argument::{ArgumentType, ExprType};
use crate::{ClassId, Resolver, Type};

/// A function with its template parameters bound.
#[derive(Clone)]
pub struct Candidate<'p> {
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

    fn is_built_in(&self) -> bool {
        self.function.span.is_built_in()
    }
}

#[derive(Clone)]
pub enum Choice<'p> {
    One(Candidate<'p>),
    NoneFits,
    /// What is known of the types does not tell which.
    Undecided,
}

impl<'p> Choice<'p> {
    pub fn one(self) -> Option<Candidate<'p>> {
        if let Choice::One(candidate) = self { Some(candidate) } else { None }
    }
}

/// All that chooses among overloads.
#[derive(Clone, Copy, Default)]
pub struct Request<'a, 'p> {
    pub given: &'a [ArgumentType],
    /// The template arguments that are written.
    pub explicit: &'a [Entity<'p>],
    /// What a method is called on.
    pub object: Option<&'a ExprType>,
    /// There are other things to try, so a conversion that C++ forbids is not taken as a last resort.
    pub is_strict: bool,
}

impl<'a, 'p> Request<'a, 'p> {
    pub fn of(given: &'a [ArgumentType]) -> Request<'a, 'p> {
        Request { given, ..Request::default() }
    }

    pub fn strict(self) -> Request<'a, 'p> {
        Request { is_strict: true, ..self }
    }

    fn key(&self) -> u64 {
        let start = mix(keys(self.explicit), self.object.map_or(0, operand_key) ^ u64::from(self.is_strict));
        self.given.iter().map(argument_key).fold(start, mix)
    }
}

fn operand_key(operand: &ExprType) -> u64 {
    mix(operand.ty.key(), 2 * operand.category as u64 + u64::from(operand.is_const))
}

/// Arguments that convert alike have equal keys.
pub fn argument_key(given: &ArgumentType) -> u64 {
    match given.list() {
        Some(items) => {
            items.iter().map(|item| mix(argument_key(&item.given), item.designator.is_some().into())).fold(2, mix)
        }
        None => operand_key(&given.operand) ^ u64::from(given.is_zero_literal),
    }
}

/// A function that may take the arguments.
pub struct Viable<'p> {
    pub candidate: Candidate<'p>,
    /// Of the object, if there is one, and of each argument.
    pub fits: SmallVec<[Fit; 4]>,
    /// A hash of its parameters and qualifiers, which is the same for a prototype and its definition.
    signature: u64,
    /// No condition that cannot be evaluated may switch it off.
    pub is_enabled: bool,
    /// It has a default for each parameter that is left over. A definition may leave those to its prototype.
    is_satisfied: bool,
}

impl Viable<'_> {
    pub fn is_strained(&self) -> bool {
        self.fits.iter().any(|fit| fit.is_strained)
    }
}

pub fn is_specialization(function: &Function) -> bool {
    function.templates.last().is_some_and(Vec::is_empty)
}

/// `auto`, or a template parameter of the function, with any reference and `const`.
fn is_generic(function: &Function, ty: &TypeExpr) -> bool {
    match stripped(ty) {
        TypeExpr::Auto => true,
        TypeExpr::Named(path) => bare_name(path).is_some_and(|name| {
            function.templates.last().is_some_and(|own| own.iter().any(|it| it.name == Some(name)))
        }),
        _ => false,
    }
}

fn is_template(function: &Function) -> bool {
    !function.templates.is_empty() || function.parameters.iter().any(|it| matches!(stripped(&it.ty), TypeExpr::Auto))
}

/// Tells apart the patterns that give one type, as `T` and `T*` may.
fn shape(ty: &TypeExpr) -> u64 {
    match ty {
        TypeExpr::Const(inner) | TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => shape(inner),
        TypeExpr::Pointer(inner) | TypeExpr::Array(inner, _) => {
            mix(shape(inner), 1 + u64::from(matches!(**inner, TypeExpr::Const(_))))
        }
        TypeExpr::Expand(inner) => mix(shape(inner), 3),
        TypeExpr::Named(path) => match path.segments.last().and_then(|last| last.args.as_ref()) {
            Some(arguments) => (arguments.iter())
                .map(|it| if let TemplateArg::Type(ty) = it { shape(ty) } else { 4 })
                .fold(name_key(&path.last_name()), mix),
            None => 0,
        },
        _ => 5,
    }
}

impl<'p> Resolver<'_, 'p> {
    pub fn function_in(&mut self, found: &Found<'p>) -> Option<&'p Function> {
        self.parse(found.decl, &found.scope).iter().find_map(|declaration| match declaration {
            Declaration::Function(function) if function.name.segments.last()?.name == found.name => Some(&**function),
            _ => None,
        })
    }

    pub fn select(&mut self, overloads: &[Found<'p>], request: Request<'_, 'p>) -> Choice<'p> {
        let overload =
            |it: &Found| mix(std::ptr::from_ref(it.decl) as u64, mix(it.scope.instance.key(), it.scope.unit.key()));
        let key = overloads.iter().map(overload).fold(request.key(), mix);
        if let Some(known) = self.resolved.selections.get(&key) {
            return known.clone();
        }
        let choice = self.best_of(overloads, request).unwrap_or(Choice::Undecided);
        // Inside a type or a constant, some names may still be on their way to a meaning.
        if self.resolved.nesting == 0 && !self.0.is_speculating() {
            self.resolved.selections.insert(key, choice.clone());
        }
        choice
    }

    /// The overload that is better than all the others. `None` where that cannot be told.
    fn best_of(&mut self, overloads: &[Found<'p>], request: Request<'_, 'p>) -> Option<Choice<'p>> {
        let viable = self.viable_among(overloads, request, Conversions::Any)?;
        let mut contenders: Vec<_> = viable.iter().filter(|it| it.is_satisfied).collect();
        if contenders.iter().any(|it| !it.is_strained()) {
            contenders.retain(|it| !it.is_strained());
        }
        if contenders.is_empty() {
            return Some(Choice::NoneFits);
        }
        // Of a function's declarations, the last has the most default arguments.
        let best = contenders.iter().rev().find(|it| {
            contenders.iter().all(|other| match other.signature == it.signature {
                true => other.candidate.is_built_in() || !it.candidate.is_built_in(),
                false => self.is_better(it, other, request.given.len()),
            })
        })?;
        let is_it =
            |it: &&Viable| it.signature == best.signature && it.candidate.is_built_in() == best.candidate.is_built_in();
        let mut bodies = viable.iter().filter(is_it).map(|it| &it.candidate).filter(|it| it.has_body());
        let declared = best.candidate.function;
        let general = match bodies.next() {
            // They differ in what is not kept, such as a constraint, `volatile` or a type that is out of sight.
            Some(first) if bodies.any(|other| other.function.span != first.function.span) => return None,
            Some(first) => Candidate { declared, ..first.clone() },
            None => best.candidate.clone(),
        };
        let chosen = self.specialization_of(general, overloads)?;
        Some(Choice::One(if chosen.has_body() { chosen } else { self.definition(&chosen).unwrap_or(chosen) }))
    }

    /// The overloads that may take the arguments. `None` where some of them cannot be read.
    pub fn viable_among(
        &mut self,
        overloads: &[Found<'p>],
        request: Request<'_, 'p>,
        conversions: Conversions,
    ) -> Option<Vec<Viable<'p>>> {
        let mut viable = Vec::new();
        for found in (!Limit::Overloads.is_passed(overloads.len())).then_some(overloads)? {
            let function = self.function_in(found)?;
            let is_open = function.variadic || function.parameters.iter().any(|parameter| is_pack(&parameter.ty));
            let is_out = (request.given.len() > function.parameters.len() && !is_open)
                || matches!(function.body, Body::Deleted)
                || is_specialization(function)
                || (function.qualifiers.is_explicit && conversions == Conversions::Standard)
                || function.templates.last().map_or(!request.explicit.is_empty(), |own| {
                    own.len() < request.explicit.len() && !own.iter().any(|it| it.pack)
                });
            if !is_out && let Some(mut one) = self.viable(found, function, request, conversions) {
                let is_enabled = if overloads.len() > 1 { self.is_enabled(&one.candidate) } else { Answer::Yes };
                one.is_enabled = is_enabled == Answer::Yes;
                viable.extend(
                    Some(one).filter(|it| is_enabled != Answer::No && !(request.is_strict && it.is_strained())),
                );
            }
        }
        Some(viable)
    }

    /// Whether any of them takes the arguments.
    pub fn any_fits(&mut self, overloads: &[Found<'p>], given: &[ArgumentType], conversions: Conversions) -> Answer {
        let Some(mut viable) = self.viable_among(overloads, Request::of(given).strict(), conversions) else {
            return Answer::Unknown;
        };
        viable.retain(|it| it.is_satisfied);
        match viable.iter().any(|it| it.is_enabled && it.fits.iter().all(Fit::is_known)) {
            true => Answer::Yes,
            false if viable.is_empty() => Answer::No,
            false => Answer::Unknown,
        }
    }

    pub fn surely_takes(&mut self, overloads: &[Found<'p>], given: &[ArgumentType]) -> bool {
        self.any_fits(overloads, given, Conversions::Any) == Answer::Yes
    }

    pub fn may_take(&mut self, overloads: &[Found<'p>], given: &[ArgumentType]) -> bool {
        self.any_fits(overloads, given, Conversions::Any) != Answer::No
    }

    fn viable(
        &mut self,
        found: &Found<'p>,
        function: &'p Function,
        request: Request<'_, 'p>,
        conversions: Conversions,
    ) -> Option<Viable<'p>> {
        let (mut scope, mut arguments, mut is_partial, mut conflicts) = (found.scope.clone(), Vec::new(), false, false);
        if let Some(parameters) = function.templates.last() {
            let mut deduction = Deduction { is_of_function: true, ..Deduction::new(parameters, request.explicit) };
            self.deduce_call(&function.parameters, request.given, &mut deduction);
            is_partial = deduction.is_partial();
            conflicts = deduction.repeats.iter().any(|(a, b)| self.are_same(a, b) == Answer::No);
            arguments = self.bind_template(deduction, &mut scope);
        }
        let candidate = Candidate { decl: Some(found.decl), function, declared: function, scope, arguments };
        let mut fits = SmallVec::new();
        if let Some(object) = request.object {
            fits.push(Fit::of_object(function.qualifiers, object)?);
        }
        let written = function.parameters.iter().map(|it| &it.ty);
        let pack = function.parameters.last().map(|last| &last.ty).filter(|last| is_pack(last));
        let types = self.parameter_types(&candidate, request.given);
        for ((written, ty), given) in written.chain(pack.into_iter().cycle()).zip(&types).zip(request.given) {
            let (own, is_generic) = (&given.operand.ty, is_generic(function, written));
            // A model of the library must not be taken for an overload that it leaves out.
            let is_model = candidate.is_built_in() && candidate.scope.class.is_none();
            if (is_model && matches!(ty, Type::Pointer(_)) && own.is_unknown())
                || (is_partial && self.fails_deduction(written, ty, given, is_generic))
            {
                return None;
            }
            let mut fit = match is_generic && given.list().is_none() && ty.referent() == own {
                true => Fit::identity().bound_to(ty, &given.operand)?,
                false => self.fit(ty, given, conversions)?,
            };
            // Some types that the library's functions return are only near to the true ones.
            fit.is_strained |= conflicts;
            fits.push(fit);
        }
        if types.len() < request.given.len() && !function.variadic {
            return None;
        }
        fits.extend((types.len()..request.given.len()).map(|_| Fit::ellipsis()));
        let has_default = |at: usize| function.parameters.get(at).is_some_and(|it| it.default.is_some());
        let is_satisfied = (request.given.len()..types.len()).all(has_default);
        Some(Viable { signature: self.signature(&candidate), candidate, fits, is_enabled: true, is_satisfied })
    }

    /// Whether a template parameter that is left without an argument is so because this argument has another form.
    fn fails_deduction(&mut self, written: &'p TypeExpr, ty: &Type, given: &ArgumentType, is_generic: bool) -> bool {
        if given.list().is_some() {
            return is_generic && ty.referent().is_unknown();
        }
        let (own, wanted) = (&given.operand.ty, ty.referent());
        match (stripped(written), wanted, own.class()) {
            (TypeExpr::Pointer(_), ..) if !wanted.is_complete() => {
                own.is_null_pointer() || !(own.is_unknown() || own.pointee().is_some() || *own == Type::Function)
            }
            (TypeExpr::Named(_), Type::Class(class, name), own_class) if !own.is_unknown() => {
                let is_open = self.class(*class).arguments.iter().any(|it| match it {
                    Entity::Constant(value, _) => value.constant().is_none(),
                    Entity::Type(ty) => !ty.is_complete(),
                    _ => false,
                });
                is_open
                    && own_class
                        .is_none_or(|own| self.ancestor_named(own, *name).is_none() && !self.has_unknown_base(own))
            }
            _ => false,
        }
    }

    /// With packs expanded, `auto` deduced, and arrays taken as pointers.
    pub fn parameter_types(&mut self, candidate: &Candidate<'p>, given: &[ArgumentType]) -> Vec<Type> {
        let mut types = Vec::with_capacity(candidate.function.parameters.len());
        for parameter in &candidate.function.parameters {
            let rest = given.get(types.len()..).unwrap_or_default();
            match &parameter.ty {
                TypeExpr::Expand(pattern) => types.extend(self.pack_types(pattern, &candidate.scope, rest)),
                written => types.push(self.parameter_type(written, &candidate.scope, rest.first()).split_const().0),
            }
        }
        types
    }

    pub fn signature(&mut self, candidate: &Candidate<'p>) -> u64 {
        let (function, own) = (candidate.function, candidate.function.qualifiers);
        let flags = [own.is_const_method, own.is_lvalue_method, own.is_rvalue_method, function.variadic];
        // Outside its class, a member of a class template has a template head too.
        let is_own_template = !candidate.arguments.is_empty();
        let start = flags.into_iter().fold(u64::from(is_own_template), |all, it| 2 * all + u64::from(it));
        let class = candidate.scope.class.filter(|_| candidate.decl.is_some_and(|decl| !decl.is_friend));
        function.parameters.iter().fold(mix(start, class.map_or(0, ClassId::key)), |key, parameter| {
            let ty = self.parameter_type(&parameter.ty, &candidate.scope, None);
            mix(mix(key, ty.unqualified().key()), if is_own_template { shape(&parameter.ty) } else { 0 })
        })
    }

    /// Whether `a` is sure to be called rather than `b`.
    fn is_better(&mut self, a: &Viable<'p>, b: &Viable<'p>, count: usize) -> bool {
        let (mut wins_somewhere, mut may_tie) = (false, true);
        for (x, y) in a.fits.iter().zip(&b.fits) {
            match x.compare(y) {
                Some(Ordering::Less) => wins_somewhere = true,
                Some(Ordering::Equal) => {}
                // Nothing is better than an exact match.
                None if x.is_exact() => may_tie = false,
                None | Some(Ordering::Greater) => return false,
            }
        }
        if !a.is_enabled || wins_somewhere {
            return a.is_enabled;
        }
        let (a, b) = (&a.candidate, &b.candidate);
        match (is_template(a.function), is_template(b.function)) {
            (false, true) => true,
            (true, false) => false,
            _ if a.is_built_in() != b.is_built_in() => b.is_built_in(),
            // A method hides the one that a `using` brings from a base.
            (false, false) => {
                let classes = a.scope.class.zip(b.scope.class);
                !may_tie || classes.is_some_and(|(own, base)| own != base && self.derives(own, base))
            }
            (true, true) => match (self.takes_all_of(b, a, count), self.takes_all_of(a, b, count)) {
                (true, false) => true,
                (false, true) => false,
                _ => !may_tie,
            },
        }
    }

    /// Whether one template takes whatever another does for its first `count` arguments.
    fn takes_all_of(&mut self, wide: &Candidate<'p>, narrow: &Candidate<'p>, count: usize) -> bool {
        let own = |it: &Candidate<'p>| it.function.templates.last().map_or(&[][..], |own| own);
        let has_pack = |it: &Candidate| it.function.parameters.iter().any(|it| is_pack(&it.ty));
        let (mut open, mut scope) = (narrow.scope.clone(), wide.scope.clone());
        self.bind_template(Deduction { is_of_function: true, ..Deduction::open(own(narrow)) }, &mut open);
        let mut deduction = Deduction { is_of_function: true, ..Deduction::new(own(wide), &[]) };
        let mut pairs = Vec::new();
        for (pattern, actual) in wide.function.parameters.iter().zip(&narrow.function.parameters).take(count) {
            if is_pack(&pattern.ty) {
                return true;
            } else if is_pack(&actual.ty) {
                return false;
            }
            let (pattern, actual) = (stripped(&pattern.ty), self.resolve_type(stripped(&actual.ty), &open));
            self.deduce(pattern, &actual, &mut deduction);
            pairs.extend(Some((pattern, actual)).filter(|_| !matches!(pattern, TypeExpr::Auto)));
        }
        self.bind_template(deduction, &mut scope);
        pairs.iter().all(|(pattern, actual)| self.resolve_type(pattern, &scope).key() == actual.key())
            && (has_pack(wide) || !has_pack(narrow))
    }

    /// The explicit specialization for a template's arguments, or else the template. `None` where that cannot be told.
    fn specialization_of(&mut self, general: Candidate<'p>, overloads: &[Found<'p>]) -> Option<Candidate<'p>> {
        let mut chosen: Option<Candidate> = None;
        for found in overloads.iter().filter(|it| it.decl.is_template && !general.function.templates.is_empty()) {
            let function = self.function_in(found)?;
            if !is_specialization(function) || function.parameters.len() != general.function.parameters.len() {
                continue;
            }
            let special = self.with_arguments(found, function, &[], &[]);
            let mut answers: Vec<_> =
                special.arguments.iter().zip(&general.arguments).map(|(a, b)| self.are_same(a, b)).collect();
            let types = |it: &'p Function| it.parameters.iter().map(|it| &it.ty).chain([&it.result]);
            for (a, b) in types(function).zip(types(general.function)) {
                let a = self.parameter_type(a, &special.scope, None);
                let b = self.parameter_type(b, &general.scope, None);
                let is_told = special.arguments.len() < general.arguments.len() && a.key() != b.key();
                answers.push(match self.are_same_types(a.unqualified(), b.unqualified()) {
                    Answer::Unknown if !is_told => Answer::Yes,
                    known => known,
                });
            }
            match all(answers) {
                Answer::No => {}
                Answer::Unknown => return None,
                Answer::Yes if chosen.as_ref().is_some_and(Candidate::has_body) => {}
                Answer::Yes => {
                    chosen =
                        Some(Candidate { declared: general.declared, arguments: general.arguments.clone(), ..special })
                }
            }
        }
        chosen.or(Some(general))
    }

    /// A function with what is known of its template's arguments. With no call to deduce from, the others stay open.
    pub fn with_arguments(
        &mut self,
        found: &Found<'p>,
        function: &'p Function,
        explicit: &[Entity<'p>],
        given: &[ArgumentType],
    ) -> Candidate<'p> {
        let (mut scope, mut arguments) = (found.scope.clone(), Vec::new());
        if is_specialization(function) {
            let written = function.name.segments.last().and_then(|last| last.args.as_deref());
            arguments = self.template_arguments(&scope, written.unwrap_or_default());
        } else if let Some(parameters) = function.templates.last() {
            let is_open = given.is_empty();
            let mut deduction = Deduction { is_open, is_of_function: true, ..Deduction::new(parameters, explicit) };
            self.deduce_call(&function.parameters, given, &mut deduction);
            arguments = self.bind_template(deduction, &mut scope);
        }
        Candidate { decl: Some(found.decl), function, declared: function, scope, arguments }
    }

    /// Whether each argument has its parameter's type.
    pub fn takes_exactly(&mut self, candidate: &Candidate<'p>, given: &[ArgumentType]) -> bool {
        let types = self.parameter_types(candidate, given);
        types.iter().zip(given).all(|(ty, given)| {
            self.fit(ty, given, Conversions::Any).is_some_and(|fit| fit.is_exact() || !fit.is_known())
        })
    }
}
