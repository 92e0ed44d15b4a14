//! Runs one entry point: a function with no caller, or an initializer at namespace scope.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Skipped, Span};
use cudalint_domain::{Birth, Claim, Ids, RegionId, Rest, StackFrame, Value};
use cudalint_sema::{Candidate, Entity, Found, INT, Local, Type, UnitId};
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::DeclKind;
use cudalint_syntax::ir::Body;
use rustc_hash::FxHashSet;

use super::binding::Binding;
use super::budget::Budget;
use super::call::Given;
use super::paths::{Run, Stop};
use super::state::State;
use super::statement::{Cleanup, Jump};
use super::{Engine, Frame};
use crate::operand::Operand;

#[derive(Clone)]
pub(super) struct Entry<'p> {
    found: Found<'p>,
    is_root: Option<bool>,
}

impl<'p> Engine<'p> {
    /// Returns the names of the functions that the observer wants to see run alone.
    pub(super) fn run_entry(&mut self, found: &Found<'p>, blind: bool) -> Vec<Span> {
        let suspects = self.run_entry_once(found, blind);
        self.run_trials(|engine| drop(engine.run_entry_once(found, blind)));
        suspects
    }

    fn run_entry_once(&mut self, found: &Found<'p>, blind: bool) -> Vec<Span> {
        if !self.begin_entry(found, blind) {
            return Vec::new();
        }
        let Some(function) = self.resolver().function_in(found).filter(|it| matches!(it.body, Body::Code(_))) else {
            return Vec::new();
        };
        self.statement_span = function.span;
        let is_device_code = function.qualifiers.device || function.qualifiers.global;
        self.stack = Rc::new(StackFrame { is_device_code, ..StackFrame::root(found.name, function.span) });
        let candidate = self.resolver().with_arguments(found, function, &[], &[]);
        let object = found.scope.class.map(|class| Type::Class(class, self.sema.class(class).name));
        let this = object.map(|ty| Operand::place(RegionId(self.fresh()).start(), ty, function.span));
        let mut bound = self.explore(State::default(), |engine| {
            engine.start_program();
            engine.bind_unknown(&candidate)
        });
        let Some((mut state, binding)) = bound.pop() else { return Vec::new() };
        if !blind && self.liveness.is_in_doubt(found) {
            self.assume(&mut state, Claim::Called, function.span);
        }
        self.frame = Frame { is_entry: true, ..self.frame_for(&candidate, binding.scope, this) };
        self.running.push((function, candidate.scope.instance));
        let returned = self.run_body_of(&candidate, vec![state]);
        let ends = self.clean_up(&binding.parameters, returned, function.span);
        self.running.clear();
        if !self.is_hurried() && !self.is_over_budget() {
            self.liveness.note_text(found.decl);
        }
        self.end_entry(found.name, function.span, ends)
    }

    pub(super) fn begin_entry(&mut self, found: &Found<'p>, blind: bool) -> bool {
        self.in_main = found.name == "main" && found.scope.class.is_none();
        self.budget = Budget::new(match () {
            () if self.provenance.is_probing() => Limit::StepsOfPlainCallee,
            () if self.in_main => Limit::StepsOfMain,
            () => Limit::Steps,
        });
        (self.steps, self.parts, self.limit, self.blind) = (0, 0, Limit::AllSteps.steps(), blind);
        (self.state, self.kernels, self.scheduling, self.shortcuts, self.guesses, self.callbacks) = Default::default();
        // Ids decide the order of terms and of searches, so each entry point numbers from the start.
        (self.ids, self.pass, self.asks_pageable_access) = (Ids::default(), 0, false);
        self.liveness.begin_entry(found.name, self.in_main);
        self.initial_globals.clear();
        self.inputs.clear();
        self.undeclared.clear();
        self.exited.clear();
        self.provenance.begin_entry();
        if self.sema.renew_instances() {
            (self.arm_types, self.globals) = Default::default();
        }
        self.entry = Some(Entry { found: found.clone(), is_root: None });
        self.frame = Frame::new(found.scope.clone());
        self.observer.admits_entry(found.name, found.decl.span)
    }

    pub(super) fn end_entry(&mut self, name: Name, span: Span, mut ends: Vec<State>) -> Vec<Span> {
        self.budget.dropped_paths += u64::from(self.frame.jumps.iter().any(|(jump, _)| *jump != Jump::Throw));
        if self.is_over_budget() && self.masked.is_none() {
            let reason = format!("the end of `{name}`: its analysis took more than {} steps", Limit::AllSteps.value());
            self.sema.skipped.push(Skipped { span, reason });
            self.cut(Limit::AllSteps, span);
        }
        if self.is_past_soft_budget() && !self.blind {
            self.cut(self.budget.soft, span);
        }
        ends.append(&mut self.exited);
        if !self.blind {
            self.judge_leaks(&ends);
        }
        self.run_idle_callbacks();
        self.state = State::default();
        self.judge_stored_statuses();
        self.report_remainders();
        self.collect_cuts();
        self.observer.entry_ended()
    }

    /// Parameters that may be anything. Only the count of `main`'s arguments is the user's to choose.
    fn bind_unknown(&mut self, candidate: &Candidate<'p>) -> Run<Binding<'p>> {
        let mut binding = Binding { scope: candidate.scope.clone(), parameters: Vec::new() };
        for (at, parameter) in candidate.function.parameters.iter().enumerate() {
            let (Some(name), region) = (parameter.name, RegionId(self.fresh())) else { continue };
            let ty = match self.resolver().resolve_type(&parameter.ty, &binding.scope) {
                array @ Type::Array(..) => array.decayed(),
                other => other,
            };
            self.make_storage(region, &ty, Birth::Local(name, parameter.span));
            self.state.region_mut(region).rest = Rest::Unknown(0);
            if self.in_main && at == 0 {
                let count = Poly::symbol(self.fresh(), Source::Input, Range::new(1, Range::of(INT).high));
                self.initialize_from(
                    &region.start(),
                    &ty,
                    Given::of(Operand::value(count, Type::Int(INT), parameter.span)),
                )?;
            }
            if ty.class().is_some() {
                self.escape(region);
            } else {
                binding.parameters.push(Cleanup { region, ty: ty.clone() });
            }
            binding.scope.bind(name, Entity::Local(Local::new(region, ty)));
        }
        Ok(binding)
    }

    /// Whether nothing in the project calls the entry point.
    pub(super) fn is_root(&mut self) -> bool {
        let Some(Entry { found, is_root }) = self.entry.clone().filter(|_| !self.callbacks.has_no_caller) else {
            return false;
        };
        let is_root = is_root.unwrap_or_else(|| self.in_main || !self.is_called(&found));
        self.entry = Some(Entry { found, is_root: Some(is_root) });
        is_root
    }

    fn is_called(&mut self, found: &Found<'p>) -> bool {
        let program = &self.sema.program;
        let called: &FxHashSet<Name> = self.called.get_or_insert_with(|| {
            let calls =
                program.declarations(UnitId::OWN).iter().filter(|it| it.kind == DeclKind::Function).map(|it| it.decl);
            let methods = program
                .declarations(UnitId::OWN)
                .iter()
                .filter(|it| it.kind != DeclKind::Function)
                .flat_map(|it| it.decl.calls());
            let by_functions = calls
                .flat_map(|decl| decl.mentions().iter().filter(|name| decl.names.iter().all(|own| own.0 != **name)));
            by_functions.copied().chain(methods.map(|(name, _)| *name)).collect()
        });
        let is_implicit = found.name.starts_with("operator") || found.name.starts_with('~');
        is_implicit
            || called.contains(&found.name)
            || !program.project.mentioners(found.name, program.root(UnitId::OWN)).is_empty()
    }

    pub(super) fn exit(&mut self, code: Option<&Value>) -> Run<Option<Operand>> {
        self.guesses.exits += u64::from(self.state.failure.is_none());
        if self.in_main
            && !self.is_muted()
            && self.launch.is_none()
            && code.is_some_and(|code| code.constant().is_none_or(|code| code == 0))
            && self.state.failure.is_none()
        {
            self.exited.push(std::mem::take(&mut self.state));
        }
        Err(Stop)
    }
}
