//! Whether a function runs inside a destructor or a `noexcept` function, going by the names that are called.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_project::Mentioner;
use cudalint_sema::{Outlines, Program, UnitId};
use cudalint_syntax::ir::{ExprKind, Function};
use cudalint_syntax::{Decl, walk};
use rustc_hash::FxHashSet;

use super::Prover;
use super::functions::{self, Defined};
use super::place::Place;
use super::releases::releases;

/// What is known of a function and of all that may call it.
#[derive(Clone, Copy, Default)]
pub struct Callers {
    /// One of them is a destructor, or a function that is given to `atexit`.
    pub has_destructor: bool,
    pub has_noexcept: bool,
    /// Code that is not written for exceptions may call one of them: a thread's start, a C program, or whatever
    /// takes a callback.
    pub may_be_foreign: bool,
}

impl Callers {
    fn add(&mut self, Defined { decl, function, .. }: &Defined) {
        self.has_destructor |= function.name.last_name().starts_with('~');
        self.has_noexcept |=
            decl.has_word("noexcept") || decl.has_word("nothrow") || decl.has_words(&["throw", "(", ")"]);
        // An operator runs where no name shows it, as a deleter does in the destructor of a smart pointer.
        if first_word(function.name.last_name()) == "operator" {
            self.has_noexcept = true;
            self.has_destructor |= functions::body(function).is_some_and(|body| !releases(body).is_empty());
        }
        // A macro that is out of sight may stand for `noexcept`.
        self.may_be_foreign |= decl.has_words(&["extern", "\"C\""]) || decl.has_name_before_body();
    }

    /// Notes whether a function hands another over, or calls it from a lambda.
    fn add_uses(&mut self, user: &Defined, name: Name, is_class: bool) {
        let Some(body) = functions::body(user.function) else { return };
        let (mut calls, mut names) = (0, 0);
        walk::statement(body, &mut |expr| match &expr.kind {
            ExprKind::Call(call) => calls += usize::from(walk::callee_name(&call.callee) == Some(name)),
            _ => names += usize::from(walk::callee_name(expr) == Some(name)),
        });
        let is_passed = !is_class && names > calls && !functions::declared_names(user.function).contains(&name);
        let in_lambda = |lambda: &&Function| {
            let is_inside = |span| functions::body(lambda).is_some_and(|body| body.span.contains(span));
            user.decl.calls().iter().any(|&(callee, span)| callee == name && is_inside(span))
        };
        self.may_be_foreign |= is_passed || functions::with_lambdas(user.function)[1..].iter().any(in_lambda);
        self.has_destructor |= user.decl.has_words(&["atexit", "(", &name]);
    }
}

/// The name by which code gets to a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Callee {
    name: Name,
    /// A constructor or an operator runs with no call that names it, so any code that names its class may run it.
    is_class: bool,
}

impl Callee {
    fn of(defined: &Defined) -> Callee {
        let name = defined.function.name.last_name();
        let class = defined.owner().filter(|class| *class == name || first_word(name) == "operator");
        Callee { name: class.unwrap_or(name), is_class: class.is_some() }
    }
}

impl<'p> Prover<'p> {
    pub(super) fn callers_of(&mut self, place: &Place<'p>) -> Callers {
        let callee = Callee::of(&place.defined);
        if !self.callers.contains_key(&callee) {
            let found = self.search_callers(callee);
            self.callers.insert(callee, found);
        }
        let mut callers = self.callers[&callee];
        callers.add(&place.defined);
        // A lambda may be run by any object's destructor, as a deleter is. One that releases something is taken to be.
        let is_lambda = !std::ptr::eq(place.innermost, place.defined.function);
        callers.has_destructor |= is_lambda && place.is_in_clean_up;
        callers.may_be_foreign |= is_lambda;
        callers
    }

    /// Whether `is_it` holds for a function that has this name in it, in the units where it can mean the same.
    pub(super) fn any_function_with(&self, name: Name, is_it: impl FnMut(&Defined) -> bool) -> bool {
        self.visit_functions_with(name, is_it).is_none()
    }

    /// Stops with `None` at the first that `ends` the search. Otherwise it returns those that have the name only under
    /// another configuration, and so were not visited.
    pub(super) fn visit_functions_with(
        &self,
        name: Name,
        mut ends: impl FnMut(&Defined) -> bool,
    ) -> Option<Vec<Mentioner>> {
        let (mut seen, mut visited) = (FxHashSet::default(), FxHashSet::default());
        let mut search = |program: &Program| {
            let mentions = |decl: &Decl| decl.mentions().contains(&name);
            let found = program.declarations(UnitId::OWN).iter().filter(|it| mentions(it.decl));
            // The units share a header's declaration wherever they expand it alike.
            let new = found.filter(|it| {
                it.decl.span.file == program.root(UnitId::OWN)
                    || seen.insert((it.decl.span, std::ptr::from_ref(it.decl)))
            });
            new.flat_map(|it| functions::defined_in(program, it.unit, it.decl, &mentions)).any(|defined| {
                visited.insert(first_word(defined.function.name.last_name()));
                ends(&defined)
            })
        };
        (!search(&self.program)).then_some(())?;
        let mut mentions = self.project.mentions(name, self.root);
        // One at a time, since a header's function may have callers in thousands.
        for &root in &mentions.units {
            let outlines = Outlines::new();
            let program = Program::new(self.project, root, self.program.configuration, &outlines);
            program.is_none_or(|it| !search(&it)).then_some(())?;
        }
        mentions.functions.retain(|it| !visited.contains(it.name.as_str()));
        Some(mentions.functions)
    }

    fn search_callers(&self, start: Callee) -> Callers {
        let (mut callers, mut pending, mut seen) = (Callers::default(), vec![start], FxHashSet::from_iter([start]));
        while let Some(Callee { name, is_class }) = pending.pop().filter(|_| !callers.has_destructor) {
            if name == "main" || name == "operator" {
                continue;
            }
            let hidden = self.visit_functions_with(name, |user| {
                // Its own members name it in their headings.
                if is_class && user.owner() == Some(name) {
                    return false;
                }
                callers.add_uses(user, name, is_class);
                if is_class || user.decl.calls().iter().any(|it| it.0 == name) {
                    callers.add(user);
                    pending.extend(Some(Callee::of(user)).filter(|&callee| seen.insert(callee)));
                }
                callers.has_destructor || seen.len() > Limit::FunctionsOfCheck.value()
            });
            for Mentioner { name, is_constructor_or_destructor } in hidden.into_iter().flatten() {
                callers.has_destructor |= is_constructor_or_destructor;
                callers.has_noexcept = true;
                pending.extend(Some(Callee { name, is_class: false }).filter(|&callee| seen.insert(callee)));
            }
            if seen.len() > Limit::FunctionsOfCheck.value() {
                return Callers { has_destructor: true, has_noexcept: true, may_be_foreign: true };
            }
        }
        callers
    }
}

/// `Buffer` of `~Buffer`, and `operator` of `operator()`.
fn first_word(name: Name) -> &'static str {
    name.as_str().split(|it: char| !it.is_alphanumeric() && it != '_').find(|it| !it.is_empty()).unwrap_or_default()
}
