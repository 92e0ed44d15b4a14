//! Tells the functions that a whole program is sure to call from those that it only has a call to.
//!
//! A function that is run with no caller is taken to be called. Where the program around it is in sight, that needs
//! proof:
//!
//! ```text
//! int main() { if (undecided()) broken(); }
//! ```

use cudalint_base::Name;
use cudalint_sema::Found;
use cudalint_syntax::Decl;
use rustc_hash::FxHashSet;

use crate::exec::Executor;

#[derive(Default)]
pub(crate) struct Liveness {
    /// The names that are called in the text of the functions that `main` leads to.
    written: FxHashSet<Name>,
    /// The functions whose call some path has got to without assuming the way.
    made: FxHashSet<*const Decl>,
    /// `main` leads to the entry point.
    is_in_program: bool,
}

impl Liveness {
    pub fn begin_entry(&mut self, name: Name, is_main: bool) {
        self.is_in_program = is_main || self.written.contains(&name);
    }

    pub fn is_in_doubt(&self, found: &Found) -> bool {
        self.written.contains(&found.name) && !self.made.contains(&std::ptr::from_ref(found.decl))
    }

    pub fn note_text(&mut self, decl: &Decl) {
        if self.is_in_program {
            self.written.extend(decl.calls().iter().map(|(name, _)| *name));
        }
    }
}

impl Executor<'_, '_> {
    pub(crate) fn note_made_call(&mut self, callee: &Decl) {
        let is_sure = !self.context.is_syntactic && self.state.assumptions.iter().all(|it| it.claim.is_about_values());
        if is_sure && self.context.launch.is_none() && !self.is_muted() {
            self.unit.liveness.made.insert(callee);
        }
    }
}
