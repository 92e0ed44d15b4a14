//! Follows a call into a function's body, with the caller's values.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::facts::host_reaches;
use cudalint_domain::{Birth, Region, RegionId, StackFrame, Value};
use cudalint_sema::{Candidate, Category, Entity, Scope, Type, deduced};
use cudalint_symbolic::Source;
use cudalint_syntax::ir::{Body, Expr, Function, StmtKind, TypeExpr};
use cudalint_syntax::{Libraries, walk};

use super::Executor;
use super::binding::Binding;
use super::call::CallArgument;
use super::context::Discarded;
use super::frame::Frame;
use super::operand::Operand;
use super::paths::{Run, Stop};
use super::statement::{Cleanup, Jump};
use crate::state::State;
use crate::track::Control;

/// A function of at most this many tokens is a wrapper, whose faults belong to its callers.
const WRAPPER_TOKENS: usize = 260;

/// Whether a result is a pointer to anything but text.
fn may_return_buffer(result: &TypeExpr) -> bool {
    let is_text = |ty: &TypeExpr| matches!(ty, TypeExpr::Int(int) if int.bits == 8 && int.signed);
    matches!(result, TypeExpr::Pointer(inner) if !is_text(inner) && !matches!(&**inner, TypeExpr::Const(inner) if is_text(inner)))
}

pub(super) fn is_wrapper(candidate: &Candidate) -> bool {
    candidate.decl.is_some_and(|decl| decl.token_count() <= WRAPPER_TOKENS) && !candidate.function.qualifiers.global
}

impl<'p> Executor<'_, 'p> {
    pub(crate) fn is_running(&self, function: &Function) -> bool {
        self.running.iter().any(|(own, _)| std::ptr::eq(*own, function))
    }

    pub(super) fn invoke(
        &mut self,
        candidate: &Candidate<'p>,
        this: Option<Operand>,
        given: Vec<CallArgument<'p>>,
        span: Span,
    ) -> Run<Operand> {
        let this =
            this.filter(|_| !candidate.declared.qualifiers.is_static).map(|this| self.as_owner_of(candidate, this));
        candidate.decl.into_iter().for_each(|decl| self.note_made_call(decl));
        self.watch_call(candidate, this.as_ref(), &given, span);
        if let Some(discarded) = self.context.discarded.filter(|it| it.span == span && !it.on_purpose) {
            self.context.discarded = Some(Discarded { failing: self.silent_failure_of(candidate), ..discarded });
        }
        let is_cuda = candidate.decl.is_none_or(|decl| {
            decl.span.is_built_in() || self.unit.sema.program.reach(decl, candidate.scope.unit).cuda
        }) || self.has_cuda_argument(candidate);
        if !self.is_worth_following(candidate, this.is_some(), &given, is_cuda) {
            let result = self.skip(candidate, this.as_ref(), &given, span);
            return self.returning(candidate, result);
        }
        self.note_given_to_cuda(&given, false, true);
        // What has been learnt changes between replays, so the choice of a shortcut is logged too.
        let is_given_status =
            given.iter().any(|it| it.operand.value.poly().is_some_and(|it| it.sources().has(Source::Status)));
        if is_given_status {
            let taken = self.choose(|exec| {
                let result = exec.call_checker(candidate, &given, span);
                vec![(
                    std::mem::take(&mut exec.state),
                    result.unwrap_or(Operand::value(Value::Unset, Type::Unknown, span)),
                )]
            })?;
            if taken.value != Value::Unset {
                return Ok(taken);
            }
        }
        let binding = self.bind_parameters(candidate, &given, span)?;
        let result = self.choose(|exec| {
            let parameters = binding.parameters.clone();
            let result = match exec.call_logger(candidate, &given, span) {
                Some(result) => result,
                None => match exec.follow(candidate, binding, this.clone(), &given, is_cuda, span) {
                    Ok(outcomes) => return outcomes,
                    Err(limit) => {
                        exec.cut(limit, span);
                        exec.skip(candidate, this.as_ref(), &given, span)
                    }
                },
            };
            parameters.iter().for_each(|parameter| exec.state.regions.remove(parameter.region.0));
            vec![(std::mem::take(&mut exec.state), result)]
        })?;
        if result.category == Category::Temporary {
            self.temporaries.push(Cleanup { region: result.value.address().region, ty: result.ty.clone() });
        }
        self.returning(candidate, result)
    }

    /// Ends the program. A path from `main` whose exit code may be 0 is kept as one of the ends of the entry point.
    pub(crate) fn exit(&mut self, code: Option<&Value>) -> Run<Option<Operand>> {
        self.assumed.exits += u64::from(self.state.failure.is_none());
        if self.context.in_main
            && !self.is_muted()
            && self.context.launch.is_none()
            && code.is_some_and(|code| code.constant().is_none_or(|code| code == 0))
            && self.state.failure.is_none()
        {
            self.exited.push(std::mem::take(&mut self.state));
        }
        Err(Stop)
    }

    fn returning(&mut self, candidate: &Candidate<'p>, result: Operand) -> Run<Operand> {
        if candidate.declared.qualifiers.no_return { self.exit(None).map(|_| result) } else { Ok(result) }
    }

    /// A template that shows no sign of CUDA itself may reach it through a template argument, or one of its class's.
    fn has_cuda_argument(&mut self, candidate: &Candidate<'p>) -> bool {
        if self.context.launch.is_some() || !candidate.scope.is_dependent {
            return false;
        }
        let of_class = candidate.scope.class.map(|class| self.unit.sema.class(class).arguments.clone());
        let mut arguments = candidate.arguments.iter().chain(of_class.iter().flat_map(|it| it.iter()));
        arguments.any(|argument| {
            let name = match argument {
                Entity::Template(found) | Entity::Functions(found) => found.first().map(|it| it.name),
                Entity::Type(ty) => ty.class().map(|class| self.unit.sema.class(class).name),
                _ => None,
            };
            name.is_some_and(|name| self.unit.sema.program.name_has_cuda_call(name, candidate.scope.unit))
        })
    }

    fn is_worth_following(
        &mut self,
        candidate: &Candidate<'p>,
        is_method: bool,
        given: &[CallArgument<'p>],
        is_cuda: bool,
    ) -> bool {
        let Body::Code(body) = &candidate.function.body else { return false };
        let (tokens, small) = (candidate.decl.map_or(0, |decl| decl.token_count()), Limit::SizeOfPlainCallee.value());
        if candidate.function.span.is_built_in() || self.context.launch.is_some() {
            return true;
        }
        if self.context.is_syntactic
            || candidate.function.qualifiers.global
            || (self.is_surveying() && !self.is_worth_surveying(candidate, is_method, tokens))
        {
            return false;
        }
        if is_cuda || self.is_given(given, |region| region.kind.and_then(host_reaches) == Some(false)) {
            return true;
        }
        let mut has_loop = false;
        if tokens <= small && !is_method && !may_return_buffer(&candidate.function.result) {
            walk::statements(body, &mut |stmt| {
                has_loop |= matches!(stmt.kind, StmtKind::Loop { test_first: true, .. })
            });
        }
        // A loop over what is not known gives nothing that is.
        let is_constant = |exec: &mut Self, it: &CallArgument| {
            exec.peek(&it.operand).constant().is_some() && it.operand.ty.is_arithmetic()
        };
        !Limit::SizeOfPlainCallee.is_passed(if is_method { tokens / 3 } else { tokens })
            && (!has_loop
                || self.is_given(given, |region| region.extent.is_some())
                || given.iter().all(|it| is_constant(self, it) || it.operand.ty.class().is_some()))
    }

    /// Each function is surveyed by itself, so a survey follows only what a caller's values may matter to.
    fn is_worth_surveying(&mut self, callee: &Candidate<'p>, is_method: bool, tokens: usize) -> bool {
        let has_cuda_call =
            callee.decl.is_none_or(|decl| self.unit.sema.program.reach(decl, callee.scope.unit).is_certain);
        let is_on_part = is_method && callee.scope.class != self.entry.class();
        match has_cuda_call {
            true => tokens <= Limit::SizeOfPlainCallee.value() * if is_on_part { 3 } else { 1 },
            false => tokens <= Limit::SizeOfAccessor.value(),
        }
    }

    /// Runs the callee, and returns its paths with their results. Where the call is too deep or too costly, it returns
    /// the limit, and the path stays as it was.
    fn follow(
        &mut self,
        candidate: &Candidate<'p>,
        binding: Binding<'p>,
        this: Option<Operand>,
        given: &[CallArgument<'p>],
        is_cuda: bool,
        span: Span,
    ) -> Result<Vec<(State, Operand)>, Limit> {
        let key = (candidate.function as *const Function, candidate.scope.instance);
        let repeats = self.running.iter().filter(|(own, _)| *own == key.0).count();
        if repeats >= if self.running.contains(&key) { 2 } else { Limit::Recursion.value() } {
            return Err(Limit::Recursion);
        } else if self.context.stack.depth as usize >= Limit::CallDepth.value() {
            return Err(Limit::CallDepth);
        } else if let Some(limit) = self.spent_for(candidate.function, candidate.decl) {
            return Err(limit);
        }
        let (before, steps, limit, jumps) =
            (self.state.clone(), self.budget.steps, self.budget.limit, self.frame.jumps.len());
        let (uncaught, dropped, exits) =
            (self.context.exceptions.uncaught, self.budget.dropped_paths, self.assumed.exits);
        let is_plain = !is_cuda && self.context.launch.is_none();
        let own_limit = if is_plain { limit.min(steps + Limit::StepsOfPlainCallee.steps()) } else { limit };
        self.budget.limit = own_limit;
        let outcomes = self.run_function(candidate, binding, this, span);
        let gave_up = self.is_over_budget() && own_limit < limit;
        self.budget.limit = self.budget.limit.max(limit);
        if gave_up {
            self.budget.too_costly.insert(key.0);
            self.frame.jumps.truncate(jumps);
            (self.state, self.budget.dropped_paths, self.assumed.exits) = (before, dropped, exits);
            return Err(Limit::StepsOfPlainCallee);
        }
        // A tensor's method is one operation to the program, however many steps its model takes.
        let runs_callback = given.iter().any(|it| it.operand.ty == Type::Function);
        if Libraries::are_everywhere(candidate.function.span.file) && !runs_callback {
            self.budget.steps = steps;
        }
        self.budget.note_cost(candidate.function, self.budget.steps.saturating_sub(steps));
        if self.frame.jumps.len() == jumps && self.context.exceptions.uncaught == uncaught {
            self.note_run(candidate, given, &before, &outcomes);
        }
        Ok(outcomes)
    }

    /// Whether an argument points to such a region.
    fn is_given(&mut self, given: &[CallArgument<'p>], is_it: impl Fn(&Region) -> bool) -> bool {
        given
            .iter()
            .filter(|given| given.operand.ty.pointee().is_some())
            .any(|given| self.peek(&given.operand).region().and_then(|id| self.state.region(id)).is_some_and(&is_it))
    }

    /// The part of an object whose class has the method.
    fn as_owner_of(&mut self, candidate: &Candidate<'p>, this: Operand) -> Operand {
        let Some(owner) = candidate.scope.class.filter(|_| candidate.decl.is_some()) else { return this };
        let ty = Type::Class(owner, self.unit.sema.class(owner).name);
        let value = self.convert_address(this.value.clone(), &this.ty, &ty);
        Operand { value, ty, category: Category::Place, ..this }
    }

    /// Runs the body from the engine's state. Paths that throw join the caller's jumps.
    pub(crate) fn run_function(
        &mut self,
        candidate: &Candidate<'p>,
        binding: Binding<'p>,
        this: Option<Operand>,
        span: Span,
    ) -> Vec<(State, Operand)> {
        let function = candidate.function;
        let name = function.name.last_name();
        let shown = if candidate.decl.is_some() { name } else { self.context.stack.function };
        let id = self.context.stack.id_of_call(name, span);
        let is_device_code = function.qualifiers.device || self.context.launch.is_some();
        let stack = StackFrame {
            function: shown,
            span: function.span,
            caller: Some((span, self.context.stack.clone())),
            id,
            depth: self.context.stack.depth + 1,
            is_device_code,
            is_wrapper: is_wrapper(candidate),
        };
        let outer_stack = std::mem::replace(&mut self.context.stack, Rc::new(stack));
        let frame = Frame { is_wrapper: is_wrapper(candidate), ..self.frame_for(candidate, binding.scope, this) };
        let outer = (
            std::mem::replace(&mut self.frame, frame),
            self.context.discarded.take(),
            std::mem::take(&mut self.context.is_syntactic),
        );
        self.running.push((function, candidate.scope.instance));
        let (is_sound, statement) = (self.state.failure.is_none(), self.context.statement_span);
        // A destructor runs while its caller's result is on its way.
        let pending = std::mem::take(&mut self.state.result);
        self.on_control(&Control::Enter(function));
        let start = vec![std::mem::take(&mut self.state)];
        let way_in = self.way_in(&start);
        let returned = self.run_body_of(candidate, start);
        let returned = self.clean_up(&binding.parameters, returned, function.span);
        let mut returned = self.join(returned);
        self.reconverge(way_in, &mut returned);
        let thrown = self.take_jumps(Jump::Throw, 0);
        let thrown = self.clean_up(&binding.parameters, thrown, function.span);
        self.budget.dropped_paths += u64::from(self.frame.jumps.iter().any(|(_, state)| state.failure.is_none()));
        self.running.pop();
        if is_sound && !self.is_muted() && !self.is_degraded() && !self.is_over_budget() {
            self.unit.coverage.visited.extend(candidate.decl.map(std::ptr::from_ref));
            let is_launched = self.context.launch.as_ref().is_some_and(|it| !it.is_imagined());
            self.unit.coverage.summary.launched.extend(is_launched.then_some(function.span));
            self.callbacks.note_run(function);
            candidate.decl.into_iter().for_each(|decl| self.unit.liveness.note_text(decl));
        }
        self.collect_cuts();
        self.context.statement_span = statement;
        let frame = std::mem::replace(&mut self.frame, outer.0);
        (self.context.stack, self.context.discarded, self.context.is_syntactic) = (outer_stack, outer.1, outer.2);
        thrown.into_iter().for_each(|state| self.unwind(state));
        let ty = frame.result.unwrap_or(Type::Void);
        let outcome = |mut state: State| {
            let value = match std::mem::replace(&mut state.result, pending.clone()) {
                Value::Unset if ty.is_reference() || ty.class().is_some() => Value::Unknown(frame.result_region.0),
                value => value,
            };
            let category = match &ty {
                Type::Class(..) => Category::Temporary,
                Type::Reference(_) => Category::Place,
                Type::RvalueReference(_) => Category::Expiring,
                _ => Category::Value,
            };
            (state, Operand { value, ty: ty.referent().clone(), is_const: ty.target().is_const(), category, span })
        };
        returned.into_iter().map(outcome).collect()
    }

    pub(crate) fn frame_for(
        &mut self,
        candidate: &Candidate<'p>,
        scope: Scope<'p>,
        this: Option<Operand>,
    ) -> Frame<'p> {
        let written = &candidate.function.result;
        let is_deduced = deduced(written, &Type::Unknown).is_some() || matches!(written, TypeExpr::Decltype(_));
        let result = (!is_deduced).then(|| self.resolver().resolve_type(written, &scope));
        let is_const =
            |this: &Operand| candidate.decl.map_or(this.is_const, |_| candidate.function.qualifiers.is_const_method);
        Frame {
            this: this.map(|this| Operand { is_const: is_const(&this), ..this }),
            result,
            written_result: Some(written),
            result_region: RegionId(self.fresh()),
            ..Frame::new(scope)
        }
    }

    /// Runs a body, with a constructor's initializers before it and the destruction of a destructor's members after it.
    /// Returns the paths that return.
    pub(crate) fn run_body_of(&mut self, candidate: &Candidate<'p>, mut states: Vec<State>) -> Vec<State> {
        let function = candidate.function;
        let name = function.name.last_name();
        let this = self.frame.this.clone().filter(|_| candidate.decl.is_some());
        let owner = this.as_ref().and_then(|this| Some((this.value.address(), this.ty.class()?)));
        let made = owner.clone().filter(|(_, class)| self.unit.sema.class(*class).name == name);
        if let Some((address, class)) = &made {
            states = self.on_each(states, |exec| {
                exec.initialize_members(address, *class, &function.initializers, function.span)
            });
        }
        let half_made = self.frame.jumps.len();
        if let Body::Code(body) = &function.body {
            self.frame.body = Some(body);
            states = self.run(body, states);
        }
        if let Some((address, class)) = &made {
            self.unwind_constructor(address, *class, half_made, function.span);
        }
        self.on_control(&Control::Leave(candidate.decl));
        states.extend(self.take_jumps(Jump::Return, 0));
        match owner.filter(|_| name.starts_with('~')) {
            Some((address, class)) => self.on_each(states, |exec| exec.destroy_members(&address, class, function.span)),
            None => states,
        }
    }

    pub(super) fn give_result(&mut self, expr: Option<&'p Expr>) -> Run<()> {
        let Some(expr) = expr else { return Ok(()) };
        let mut given = self.evaluate_argument(expr)?;
        let own = given.operand.ty.clone();
        let inferred = self.deduced_result(expr, &given.operand);
        let ty = self.frame.result.get_or_insert(inferred).clone();
        let value = match &ty {
            Type::Void => Value::Unset,
            Type::Reference(referent) | Type::RvalueReference(referent) => self.referent(given, referent)?.value,
            Type::Class(..) => {
                let region = given.operand.value.address().region;
                if walk::name(expr).is_some() && own == ty && self.frame.cleanups.iter().any(|own| own.region == region)
                {
                    given.operand.category = Category::Temporary;
                }
                let result = self.frame.result_region;
                self.make_storage(result, &ty, Birth::Unnamed);
                self.initialize_from(&result.start(), &ty, given)?;
                result.start().into()
            }
            _ => self.convert(given, &ty)?.value,
        };
        self.state.result = value;
        Ok(())
    }
}
