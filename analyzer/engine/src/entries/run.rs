//! Runs one entry point: a function with no caller, or an initializer at namespace scope.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Skipped, Span};
use cudalint_domain::{Birth, Claim, RegionId, Rest, StackFrame};
use cudalint_events::Input;
use cudalint_sema::{Candidate, Entity, Found, INT, Local, Type};
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::Body;

use super::entry::Entry;
use crate::exec::Executor;
use crate::exec::binding::Binding;
use crate::exec::budget::Budget;
use crate::exec::call::CallArgument;
use crate::exec::frame::Frame;
use crate::exec::operand::Operand;
use crate::exec::paths::Run;
use crate::exec::statement::{Cleanup, Jump};
use crate::state::State;
use crate::track::Control;

impl<'p> Executor<'_, 'p> {
    /// Runs a function as an entry point. Returns the names of the functions that the observer wants to see run alone.
    pub(crate) fn run_entry(&mut self, found: &Found<'p>, is_syntactic: bool, masked: Option<Span>) -> Vec<Span> {
        self.context.is_syntactic = is_syntactic;
        if !self.begin_entry(found, masked) {
            return Vec::new();
        }
        let Some(function) = self.resolver().function_in(found).filter(|it| matches!(it.body, Body::Code(_))) else {
            return Vec::new();
        };
        self.context.statement_span = function.span;
        let is_device_code = function.qualifiers.device || function.qualifiers.global;
        self.context.stack = Rc::new(StackFrame { is_device_code, ..StackFrame::root(found.name, function.span) });
        let candidate = self.resolver().with_arguments(found, function, &[], &[]);
        let object = found.scope.class.map(|class| Type::Class(class, self.unit.sema.class(class).name));
        let this = object.map(|ty| Operand::place(RegionId(self.fresh()).start(), ty, function.span));
        this.iter().for_each(|this| self.name_this(&candidate, this.value.address()));
        let mut bound = self.explore(State::default(), |exec| {
            exec.start_program();
            exec.bind_unknown(&candidate)
        });
        let Some((mut state, binding)) = bound.pop() else { return Vec::new() };
        if !is_syntactic && self.unit.liveness.is_in_doubt(found) {
            self.assume(&mut state, Claim::Called, function.span);
        }
        self.frame = Frame { is_entry: true, ..self.frame_for(&candidate, binding.scope, this) };
        self.running.push((function, candidate.scope.instance));
        let returned = self.run_body_of(&candidate, vec![state]);
        let ends = self.clean_up(&binding.parameters, returned, function.span);
        self.running.clear();
        self.watch_return(&candidate, &ends);
        self.record_checks(&candidate);
        if !self.is_degraded() && !self.is_over_budget() {
            self.unit.liveness.note_text(found.decl);
        }
        self.end_entry(found.name, function.span, ends)
    }

    /// Returns false where the observer turns the entry point away.
    pub(super) fn begin_entry(&mut self, found: &Found<'p>, masked: Option<Span>) -> bool {
        self.context.in_main = found.name == "main" && found.scope.class.is_none();
        self.budget =
            Budget::new(if self.is_surveying() || self.context.in_main { Limit::StepsOfMain } else { Limit::Steps });
        self.unit.liveness.begin_entry(found.name, self.context.in_main);
        if self.unit.sema.renew_instances() {
            (self.unit.arm_types, self.unit.globals) = Default::default();
        }
        (self.entry, self.frame) = (Entry::new(found, masked), Frame::new(found.scope.clone()));
        self.unit.observer.admits_entry(found.name, found.decl.span)
    }

    pub(super) fn end_entry(&mut self, name: Name, span: Span, mut ends: Vec<State>) -> Vec<Span> {
        self.budget.dropped_paths += u64::from(self.frame.jumps.iter().any(|(jump, _)| *jump != Jump::Throw));
        if self.is_over_budget() && self.entry.masked.is_none() {
            let reason = format!("the end of `{name}`: its analysis took more than {} steps", Limit::AllSteps.value());
            self.unit.sema.skipped.push(Skipped { span, reason });
            self.cut(Limit::AllSteps, span);
        }
        if self.is_past_soft_budget() && !self.context.is_syntactic {
            self.cut(self.budget.soft, span);
        }
        ends.append(&mut self.exited);
        self.unit.coverage.summary.dead_ends.extend((ends.is_empty() && !self.context.is_syntactic).then_some(span));
        self.on_control(&Control::Ended { ends: &ends, is_callback: false });
        self.destroy_statics(&ends);
        self.run_idle_callbacks();
        self.judge_members();
        self.state = State::default();
        self.on_end();
        self.collect_cuts();
        self.unit.last_place = self.context.site_at(self.context.statement_span).span;
        self.unit.observer.entry_ended()
    }

    /// Parameters that may be anything. Only the count of `main`'s arguments is the user's to choose.
    pub(crate) fn bind_unknown(&mut self, candidate: &Candidate<'p>) -> Run<Binding<'p>> {
        let mut binding = Binding { scope: candidate.scope.clone(), parameters: Vec::new() };
        for (at, parameter) in candidate.function.parameters.iter().enumerate() {
            let (Some(name), region) = (parameter.name, RegionId(self.fresh())) else { continue };
            let ty = match self.resolver().resolve_type(&parameter.ty, &binding.scope) {
                array @ Type::Array(..) => array.decayed(),
                other => other,
            };
            self.make_storage(region, &ty, Birth::Local(name, parameter.span));
            self.state.region_mut(region).rest = Rest::Unknown(0);
            if self.context.in_main && at == 0 {
                let count = Poly::symbol(self.fresh(), Source::Input, Range::new(1, Range::of(INT).high));
                self.initialize_from(
                    &region.start(),
                    &ty,
                    CallArgument::of(Operand::value(count, Type::Int(INT), parameter.span)),
                )?;
            }
            self.name_parameter(candidate, at, region.start(), &ty);
            let start = if ty.is_reference() { self.read(&region.start(), &ty).address() } else { region.start() };
            let body = if let Body::Code(body) = &candidate.function.body { body.span } else { parameter.span };
            self.note_input(&Operand::place(start, ty.referent().clone(), parameter.span), Input { name, body });
            if ty.class().is_some() {
                self.escape(region);
            } else {
                binding.parameters.push(Cleanup { region, ty: ty.clone() });
            }
            binding.scope.bind(name, Entity::Local(Local { is_parameter: true, ..Local::new(region, ty) }));
        }
        Ok(binding)
    }
}
