//! The code that runs before `main`, and the globals that it may change.

use std::rc::Rc;

use cudalint_base::hash::name_key;
use cudalint_base::source::Span;
use cudalint_domain::{Birth, RegionId, Rest, StackFrame};
use cudalint_sema::{Declared, Found, Scope, UnitId};
use cudalint_syntax::ir::{Declaration, Variable};
use cudalint_syntax::{Decl, DeclKind, MACRO_USE, walk};

use crate::exec::Executor;
use crate::facts::effects::{Globals, changed_globals};
use crate::state::State;
use crate::track::{Control, Start};
use crate::unit::UnitAnalysis;

impl<'p> UnitAnalysis<'p> {
    /// Runs the initializers that are `wanted` as entry points, and returns the names of the functions that the
    /// observer wants to see run alone.
    pub(super) fn start_up(
        &mut self,
        own: &[Declared<'p>],
        wanted: &mut dyn FnMut(&mut UnitAnalysis<'p>, &'p Decl, UnitId) -> bool,
    ) -> Vec<Span> {
        let mut suspects = Vec::new();
        for (found, variable) in Executor::new(self).dynamic_initializers(own) {
            if wanted(self, found.decl, found.scope.unit) {
                suspects.extend(self.run_with_trials(|exec, masked| exec.run_initializer(&found, variable, masked)));
            } else {
                let changed = self.globals_of(found.decl);
                self.note_initializer(&found, changed);
            }
        }
        if !self.sema.program.named(UnitId::OWN, "main".into()).is_empty() {
            for decl in own.iter().flat_map(|it| Executor::new(self).unfollowed_starters(it)).collect::<Vec<_>>() {
                let changed = self.globals_of(decl);
                self.changed_before_main.push(changed);
            }
        }
        suspects
    }

    /// The globals that code which is not run may change, judged from its text.
    fn globals_of(&mut self, decl: &'p Decl) -> Globals {
        let reach = self.sema.program.reach(decl, UnitId::OWN);
        self.may_start_early |= reach.cuda || reach.globals.is_none();
        reach.globals.as_ref().map(|all| all.iter().map(|it| name_key(it)).collect())
    }

    fn note_initializer(&mut self, found: &Found<'p>, mut changed: Globals) {
        changed.iter_mut().for_each(|keys| keys.retain(|key| *key != name_key(&found.name)));
        self.changed_before_main.push(changed);
    }
}

impl<'p> Executor<'_, 'p> {
    /// What may run before `main` and is no entry point for that: a macro out of sight, a function with the attribute
    /// `constructor`, and the initializers of static members that a template or the class itself defines.
    fn unfollowed_starters(&mut self, declared: &Declared<'p>) -> Vec<&'p Decl> {
        let decl = declared.decl;
        let is_mutable = |decl: &Decl| !decl.has_word("constexpr");
        match declared.kind {
            DeclKind::Type if decl.has_word("inline") && decl.has_word("static") => {
                let scope = Scope::of_namespace(declared.unit, declared.namespace);
                let Some(Declaration::Class(class)) = self.resolver().parse(decl, &scope).first() else {
                    return Vec::new();
                };
                let members = class.members.iter().map(|it| &**it);
                let is_variable = |it: &Decl| it.names.iter().any(|(_, kind)| *kind == DeclKind::Variable);
                members.filter(|it| is_variable(it) && it.has_word("inline") && is_mutable(it)).collect()
            }
            DeclKind::Variable if decl.is_template && is_mutable(decl) => vec![decl],
            DeclKind::Function | DeclKind::Prototype
                if decl.mentions().iter().any(|it| matches!(it.as_str(), "constructor" | "__constructor__")) =>
            {
                vec![decl]
            }
            _ if declared.name == MACRO_USE => vec![decl],
            _ => Vec::new(),
        }
    }

    /// The variables whose initializers run code before `main` does.
    fn dynamic_initializers(&mut self, own: &[Declared<'p>]) -> Vec<(Found<'p>, &'p Variable)> {
        let mut all = Vec::new();
        for declared in own.iter().filter(|it| !it.decl.is_device_code && !it.decl.is_template) {
            let scope = Scope::of_namespace(declared.unit, declared.namespace);
            let mut mentions = declared.decl.mentions().iter();
            let is_code = |it: &Declared| it.kind != DeclKind::Variable && it.kind != DeclKind::Enumerator;
            if declared.decl.calls().is_empty()
                && !mentions.any(|it| self.unit.sema.program.named(scope.unit, *it).iter().any(is_code))
            {
                continue;
            }
            for &(name, _) in declared.decl.names.iter().filter(|(_, kind)| *kind == DeclKind::Variable) {
                let found = Found { decl: declared.decl, name, scope: scope.clone() };
                let is_defined = |it: &&Variable| !it.qualifiers.is_extern && !it.qualifiers.is_constexpr;
                let Some(variable) = self.resolver().variable_in(&found).filter(is_defined) else { continue };
                let class = self.resolver().resolve_type(&variable.ty, &scope).innermost().class();
                if class.is_some_and(|class| self.unit.sema.has_constructors(class))
                    || !walk::initializers(&variable.init).iter().all(walk::is_pure)
                {
                    all.push((found, variable));
                }
            }
        }
        all
    }

    fn run_initializer(&mut self, found: &Found<'p>, variable: &'p Variable, masked: Option<Span>) -> Vec<Span> {
        if !self.begin_entry(found, masked) {
            if masked.is_none() {
                self.unit.may_start_early = true;
                self.unit.note_initializer(found, None);
            }
            return Vec::new();
        }
        self.context.statement_span = variable.span;
        self.context.stack = Rc::new(StackFrame::root(found.name, variable.span));
        let (ty, region) = (self.variable_type(variable, &found.scope), RegionId(self.fresh()));
        let ends = self.on_each(vec![State::default()], |exec| {
            exec.make_storage(region, &ty, Birth::Global(variable.name, variable.span));
            exec.state.region_mut(region).rest = Rest::Zero;
            exec.initialize(&region.start(), &ty, &variable.init, variable.span)
        });
        ends.iter()
            .filter(|_| masked.is_none())
            .for_each(|end| self.unit.note_initializer(found, changed_globals(end)));
        self.unit.may_start_early |= masked.is_none() && ends.iter().any(|end| (end.calls, end.clock) != (0, 0));
        self.end_entry(found.name, variable.span, ends)
    }

    /// `main` finds the globals as their initializers left them, and those may have changed others.
    pub(super) fn start_program(&mut self) {
        if self.context.in_main {
            self.unit.changed_before_main.clone().iter().for_each(|changed| self.make_stale_by_key(changed));
            if !self.unit.may_start_early {
                self.on_control(&Control::Starts(Start::Program));
            }
        }
    }
}
