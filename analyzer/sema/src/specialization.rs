//! Chooses among a class template's specializations, and compares template arguments.

use cudalint_symbolic::Answer;
use cudalint_syntax::ir::{Class, TemplateArg};

use super::deduction::repeating_pack;
use super::scope::keys;
use super::{Deduction, Entity, Scope};
use crate::{Resolver, Sema, Type};

/// A class with its template parameters bound.
type Bound<'p> = (&'p Class, Scope<'p>);

pub fn all(answers: impl IntoIterator<Item = Answer>) -> Answer {
    let mut result = Answer::Yes;
    for answer in answers {
        match answer {
            Answer::No => return Answer::No,
            Answer::Unknown => result = Answer::Unknown,
            Answer::Yes => {}
        }
    }
    result
}

impl<'p> Sema<'p> {
    pub fn are_same(&self, a: &Entity<'p>, b: &Entity<'p>) -> Answer {
        match (a, b) {
            (Entity::Type(a), Entity::Type(b)) => self.are_same_types(a, b),
            (Entity::Constant(a, _), Entity::Constant(b, _)) if a == b => Answer::Yes,
            (Entity::Constant(a, _), Entity::Constant(b, _)) if a.constant().and(b.constant()).is_some() => Answer::No,
            (Entity::Template(a), Entity::Template(b)) if std::ptr::eq(a[0].decl, b[0].decl) => Answer::Yes,
            _ => Answer::Unknown,
        }
    }

    pub fn are_same_types(&self, a: &Type, b: &Type) -> Answer {
        match (a, b) {
            (Type::Named(a), Type::Named(b)) if a == b => Answer::Yes,
            (Type::Named(_) | Type::Unknown, _) | (_, Type::Named(_) | Type::Unknown) => Answer::Unknown,
            (Type::Function, Type::Function) => Answer::Unknown,
            (Type::Const(a), Type::Const(b))
            | (Type::Pointer(a), Type::Pointer(b))
            | (Type::Reference(a), Type::Reference(b))
            | (Type::RvalueReference(a), Type::RvalueReference(b)) => self.are_same_types(a, b),
            (Type::Array(a, m), Type::Array(b, n)) => {
                let is_symbolic = [m, n].iter().any(|it| it.as_ref().is_some_and(|it| it.as_constant().is_none()));
                let may_agree = m != n && is_symbolic && m.is_some() && n.is_some();
                all([self.are_same_types(a, b), if may_agree { Answer::Unknown } else { Answer::from(m == n) }])
            }
            (Type::Class(a, _), Type::Class(b, _)) if a != b => {
                let (a, b) = (self.class(*a), self.class(*b));
                let is_one_template = a.name == b.name && a.scope.namespace == b.scope.namespace;
                let each = a.arguments.iter().zip(b.arguments.iter()).map(|(a, b)| self.are_same(a, b));
                if is_one_template && all(each) == Answer::Unknown { Answer::Unknown } else { Answer::No }
            }
            _ => Answer::from(a.key() == b.key()),
        }
    }
}

impl<'p> Resolver<'_, 'p> {
    /// The primary template where no specialization matches; `None` where that cannot be told.
    pub fn best_specialization(
        &mut self,
        primary: Option<Bound<'p>>,
        specializations: &[(&'p Class, &Scope<'p>)],
        arguments: &[Entity<'p>],
    ) -> Option<Bound<'p>> {
        let (mut matching, mut possible) = (Vec::new(), Vec::new());
        for &(class, outer) in specializations {
            let (scope, wanted, takes) = self.specialize(class, outer, primary.as_ref(), arguments)?;
            let has_open_pack = arguments.iter().any(|it| matches!(it, Entity::Unknown));
            match takes {
                Answer::No => {}
                // A declaration that is not a definition may give default arguments.
                _ if wanted > arguments.len() && primary.is_none() && !has_open_pack => possible.push((class, scope)),
                _ if wanted != arguments.len() && !has_open_pack => {}
                Answer::Yes if wanted == arguments.len() => matching.push((class, outer, scope)),
                _ => return None,
            }
        }
        if matching.is_empty() {
            return primary.or(possible.pop().filter(|_| possible.is_empty()));
        }
        let best = matching.iter().find(|(class, outer, _)| {
            matching.iter().filter(|other| !std::ptr::eq(other.0, *class)).all(|(other, around, _)| {
                self.covers((other, around), (class, outer)) && !self.covers((class, outer), (other, around))
            })
        });
        best.map(|(class, _, scope)| (*class, scope.clone()))
    }

    /// The specialization's scope, how many arguments it wants, and whether it takes as many of these.
    fn specialize(
        &mut self,
        class: &'p Class,
        outer: &Scope<'p>,
        primary: Option<&Bound<'p>>,
        arguments: &[Entity<'p>],
    ) -> Option<(Scope<'p>, usize, Answer)> {
        let (patterns, parameters) = (class.specialization.as_deref()?, class.template.as_deref().unwrap_or_default());
        let mut deduction = Deduction::new(parameters, &[]);
        let mut deduces = Vec::new();
        for (pattern, argument) in repeating_pack(patterns).zip(arguments) {
            let before = deduction.count;
            self.deduce_entity(pattern, argument, &mut deduction);
            deduces.push(deduction.count > before);
        }
        let mut answers: Vec<_> = deduction.repeats.iter().map(|(a, b)| self.are_same(a, b)).collect();
        let mut scope = outer.clone();
        self.bind_template(deduction, &mut scope);
        let mut wanted = self.template_arguments(&scope, patterns);
        if let Some((primary, scope)) = primary.filter(|_| wanted.len() < arguments.len()) {
            wanted = self.bind_template(Deduction::new(primary.template.as_deref()?, &wanted), &mut scope.clone());
        }
        for (at, (wanted, given)) in wanted.iter().zip(arguments).enumerate() {
            let is_copied = deduces.get(at) == Some(&true) && wanted.key() == given.key();
            answers.push(if is_copied { Answer::Yes } else { self.are_same(wanted, given) });
        }
        if !answers.contains(&Answer::No) {
            answers.push(if class.is_constrained {
                Answer::Unknown
            } else {
                self.parameters_allow(parameters, &scope)
            });
            for pattern in patterns {
                if let TemplateArg::Type(pattern) = pattern {
                    answers.extend(self.switch_in(pattern, &scope));
                }
            }
        }
        Some((scope, wanted.len(), all(answers)))
    }

    /// Whether one specialization takes all the arguments that another does.
    fn covers(&mut self, (wide, outer): (&'p Class, &Scope<'p>), narrow: (&'p Class, &Scope<'p>)) -> bool {
        let mut scope = narrow.1.clone();
        self.bind_template(Deduction::open(narrow.0.template.as_deref().unwrap_or_default()), &mut scope);
        let arguments = self.template_arguments(&scope, narrow.0.specialization.as_deref().unwrap_or_default());
        let patterns = wide.specialization.as_deref().unwrap_or_default();
        let mut deduction = Deduction::new(wide.template.as_deref().unwrap_or_default(), &[]);
        self.deduce_all(patterns, &arguments, &mut deduction);
        let (is_partial, mut scope) = (deduction.is_partial(), outer.clone());
        self.bind_template(deduction, &mut scope);
        !is_partial && keys(&self.template_arguments(&scope, patterns)) == keys(&arguments)
    }
}
