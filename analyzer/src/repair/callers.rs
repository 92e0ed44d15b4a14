//! Whether a function runs inside a destructor or a `noexcept` function, going by the names that are called.

use rustc_hash::FxHashSet;

use super::Prover;
use super::functions::{self, Defined};
use super::place::Place;
use crate::Name;
use crate::limits::Limit;
use crate::program::UnitId;
use crate::syntax::Decl;

/// Of a function and all that may call it.
#[derive(Clone, Copy, Default)]
pub struct Callers {
    /// Or a function that is given to `atexit`.
    pub has_destructor: bool,
    pub has_noexcept: bool,
}

impl Callers {
    fn add(&mut self, Defined { decl, function, .. }: &Defined) {
        self.has_destructor |= function.name.last_name().starts_with('~');
        self.has_noexcept |= decl.has_word("noexcept") || decl.has_words(&["throw", "(", ")"]);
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
        callers.has_destructor |= !std::ptr::eq(place.innermost, place.defined.function) && place.is_in_clean_up;
        callers
    }

    fn search_callers(&mut self, start: Name) -> Callers {
        let (mut callers, mut pending, mut seen) = (Callers::default(), vec![start], FxHashSet::from_iter([start]));
        while let Some(name) = pending.pop().filter(|_| !callers.has_destructor) {
            if name == "main" {
                continue;
            }
            if seen.len() > Limit::FunctionsOfCheck.value() {
                return Callers { has_destructor: true, has_noexcept: true };
            }
            let others = self.project.mentioners(name, self.root);
            let units =
                Vec::from_iter(others.into_iter().filter_map(|root| self.program.open(root)).chain([UnitId::OWN]));
            let registers = |decl: &Decl| decl.has_words(&["atexit", "(", &name]);
            let calls = |decl: &Decl| {
                decl.mentions().contains(&name) && (decl.calls().iter().any(|it| it.0 == name) || registers(decl))
            };
            for declared in units.into_iter().flat_map(|unit| self.program.declarations(unit)) {
                for caller in functions::defined_in(&self.program, declared.unit, declared.decl, &calls) {
                    callers.add(&caller);
                    callers.has_destructor |= registers(caller.decl);
                    pending.extend(Some(caller.function.name.last_name()).filter(|&name| seen.insert(name)));
                }
            }
        }
        callers
    }
}
