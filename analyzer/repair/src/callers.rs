//! Whether a function runs inside a destructor or a `noexcept` function, going by the names that are called.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_sema::{Outlines, Program, UnitId};
use cudalint_syntax::ir::{ExprKind, Function};
use cudalint_syntax::{Decl, walk};
use rustc_hash::FxHashSet;

use super::Prover;
use super::functions::{self, Defined};
use super::place::Place;

/// Of a function and all that may call it.
#[derive(Clone, Copy, Default)]
pub struct Callers {
    /// Or a function that is given to `atexit`.
    pub has_destructor: bool,
    pub has_noexcept: bool,
    /// Code that is not written for exceptions may call one: a thread's start, a C program, or whatever takes a callback.
    pub may_be_foreign: bool,
}

impl Callers {
    fn add(&mut self, Defined { decl, function, .. }: &Defined) {
        self.has_destructor |= function.name.last_name().starts_with('~');
        self.has_noexcept |=
            decl.has_word("noexcept") || decl.has_word("nothrow") || decl.has_words(&["throw", "(", ")"]);
        // A macro that is out of sight may stand for `noexcept`.
        self.may_be_foreign |= decl.has_words(&["extern", "\"C\""]) || decl.has_name_before_body();
    }
}

impl<'p> Prover<'p> {
    pub(super) fn callers_of(&mut self, place: &Place<'p>) -> Callers {
        let name = place.defined.function.name.last_name();
        if !self.callers.contains_key(&name) {
            let found = self.search_callers(name);
            self.callers.insert(name, found);
        }
        let mut callers = self.callers[&name];
        callers.add(&place.defined);
        // A lambda may be run by any object's destructor, as a deleter is. One that releases something is taken to be.
        let is_lambda = !std::ptr::eq(place.innermost, place.defined.function);
        callers.has_destructor |= is_lambda && place.is_in_clean_up;
        callers.may_be_foreign |= is_lambda;
        callers
    }

    /// Whether `is_it` holds for a function that has this name in it, in the units where it can mean the same. They are opened
    /// one at a time, since a header's function may have callers in thousands.
    pub(super) fn any_function_with(&self, name: Name, mut is_it: impl FnMut(&Defined) -> bool) -> bool {
        let mut seen = FxHashSet::default();
        let mut search = |program: &Program| {
            let mentions = |decl: &Decl| decl.mentions().contains(&name);
            let found = program.declarations(UnitId::OWN).iter().filter(|it| mentions(it.decl));
            // The units share a header's declaration wherever they expand it alike.
            let mut new = found.filter(|it| {
                it.decl.span.file == program.root(UnitId::OWN)
                    || seen.insert((it.decl.span, std::ptr::from_ref(it.decl)))
            });
            new.any(|it| functions::defined_in(program, it.unit, it.decl, &mentions).iter().any(&mut is_it))
        };
        search(&self.program)
            || self.project.mentioners(name, self.root).into_iter().any(|root| {
                let outlines = Outlines::new();
                Program::new(self.project, root, self.program.configuration, &outlines).is_some_and(|it| search(&it))
            })
    }

    fn search_callers(&self, start: Name) -> Callers {
        let (mut callers, mut pending, mut seen) = (Callers::default(), vec![start], FxHashSet::from_iter([start]));
        while let Some(name) = pending.pop().filter(|_| !callers.has_destructor) {
            if name == "main" {
                continue;
            }
            self.any_function_with(name, |user| {
                let Some(body) = functions::body(user.function) else { return false };
                let (mut calls, mut names) = (0, 0);
                walk::statement(body, &mut |expr| match &expr.kind {
                    ExprKind::Call(call) => calls += usize::from(walk::callee_name(&call.callee) == Some(name)),
                    _ => names += usize::from(walk::callee_name(expr) == Some(name)),
                });
                let is_passed = names > calls && !functions::declared_names(user.function).contains(&name);
                let in_lambda = |lambda: &&Function| {
                    let is_inside = |span| functions::body(lambda).is_some_and(|body| body.span.contains(span));
                    user.decl.calls().iter().any(|&(callee, span)| callee == name && is_inside(span))
                };
                callers.may_be_foreign |=
                    is_passed || functions::with_lambdas(user.function)[1..].iter().any(in_lambda);
                callers.has_destructor |= user.decl.has_words(&["atexit", "(", &name]);
                if user.decl.calls().iter().any(|it| it.0 == name) {
                    callers.add(user);
                    pending.extend(Some(user.function.name.last_name()).filter(|&name| seen.insert(name)));
                }
                if seen.len() > Limit::FunctionsOfCheck.value() {
                    callers = Callers { has_destructor: true, has_noexcept: true, may_be_foreign: true };
                }
                callers.has_destructor
            });
        }
        callers
    }
}
