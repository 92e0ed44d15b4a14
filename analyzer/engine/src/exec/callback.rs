//! Code that runs at a time which is not followed: a lambda that goes out of sight, or that no path calls.
//!
//! It is an entry point of its own, which keeps from its surroundings what cannot change in the meantime.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{
    Birth, Captures, Claim, FunctionId, Ids, Life, Region, RegionId, Rest, Stack, StackFrame, Value,
};
use cudalint_sema::InstanceId;
use cudalint_syntax::ir::{Body, Declaration, Expr, ExprKind, Function, Lambda, Stmt, StmtKind, TemplateArg, TypeExpr};
use cudalint_syntax::walk;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Executor;
use super::callable::Callable;
use super::changes::Part;
use super::frame::Frame;
use super::paths::Stop;
use crate::state::State;
use crate::track::{self, Control, Unseen};

/// The lambdas that one entry point has made, and the callbacks that it has run.
#[derive(Default)]
pub(crate) struct Callbacks<'p> {
    /// The body of the function that made each closure.
    makers: FxHashMap<FunctionId, &'p Stmt>,
    /// The first closure of each lambda, with the path that made it.
    made: Vec<(&'p Lambda, Callable<'p>, FunctionId, State, Stack)>,
    /// How often each function has been run.
    runs: FxHashMap<*const Function, usize>,
    /// How often each call has started a thread or queued a host function.
    pub(super) starts: FxHashMap<Span, usize>,
    /// How many detached runs there have been. Each draws its ids from a series of its own.
    serial: u64,
}

impl Callbacks<'_> {
    pub fn note_run(&mut self, function: &Function) {
        self.runs.entry(function).or_default();
    }
}

/// The names that a callee is given as template arguments.
fn template_arguments(callee: &Expr) -> impl Iterator<Item = Name> {
    let segments = match &callee.kind {
        ExprKind::Name(path) | ExprKind::Member { member: path, .. } => &path.segments[..],
        _ => &[],
    };
    segments.iter().flat_map(|segment| segment.args.iter().flatten()).filter_map(|argument| match argument {
        TemplateArg::Type(TypeExpr::Named(path)) | TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) => {
            Some(path.last_name())
        }
        _ => None,
    })
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn may_lead_to_cuda(&mut self, code: &'p Stmt) -> bool {
        let (scope, mut leads) = (self.frame.scope.clone(), false);
        walk::statement(code, &mut |expr| {
            if let ExprKind::Call(call) = &expr.kind {
                leads = leads
                    || call.launch.is_some()
                    || walk::callee_name(&call.callee).is_some_and(|name| self.resolver().may_call_cuda(name, &scope))
                    || template_arguments(&call.callee)
                        .any(|name| self.unit.sema.program.name_has_cuda_call(name, scope.unit));
            }
        });
        walk::statements(code, &mut |stmt| {
            let StmtKind::Declare(declarations) = &stmt.kind else { return };
            for declaration in declarations {
                let Declaration::Variable(variable) = declaration else { continue };
                let ty = if let TypeExpr::Const(inner) = &variable.ty { inner } else { &variable.ty };
                leads = leads
                    || matches!(ty, TypeExpr::Named(path) if self.resolver().may_call_cuda(path.last_name(), &scope));
            }
        });
        leads
    }

    pub(super) fn note_closure(&mut self, lambda: &'p Lambda, value: &Value) {
        let Value::Function(id) = *value else { return };
        self.callbacks.makers.extend(self.frame.body.map(|body| (id, body)));
        if self.context.is_syntactic {
            self.lend_function(id);
        } else if self.may_run_apart(lambda) && self.callbacks.made.iter().all(|it| !std::ptr::eq(it.0, lambda)) {
            let callable = self.unit.callables[id].clone();
            self.callbacks.made.push((lambda, callable, id, self.state.clone(), self.context.stack.clone()));
        }
    }

    fn may_run_apart(&self, lambda: &Lambda) -> bool {
        !lambda.function.qualifiers.device
            && !lambda.function.span.is_built_in()
            && self.context.launch.is_none()
            && self.state.failure.is_none()
            && !self.is_running(&lambda.function)
            && !self.is_repeating()
    }

    /// Runs the lambdas that the entry point has made, and that nothing has called.
    pub(crate) fn run_idle_callbacks(&mut self) {
        self.context.has_no_caller = true;
        for next in 0.. {
            let Some((lambda, callable, id, mut state, stack)) = self.callbacks.made.get(next).cloned() else { break };
            if !self.callbacks.runs.contains_key(&std::ptr::from_ref(&lambda.function)) {
                self.assume(&mut state, Claim::Called, lambda.function.span);
                (self.unit.callables[id], self.state, self.context.stack) = (callable, state, stack);
                self.lend_function(id);
            }
        }
        self.context.has_no_caller = false;
    }

    /// A function is given to unseen code, which may call it at any time.
    pub(super) fn lend_function(&mut self, id: FunctionId) {
        self.run_apart(id, false);
    }

    /// Runs a closure as an entry point of its own. One that `is_bound` for Python takes its parameters as an op's
    /// inputs.
    pub(crate) fn run_apart(&mut self, id: FunctionId, is_bound: bool) {
        let callable = self.unit.callables[id].clone();
        let Callable::Closure { lambda, .. } = callable else { return };
        let (function, Body::Code(body)) = (&lambda.function, &lambda.function.body) else { return };
        let Some((candidate, this)) = self.resolve_callable(&callable, &[]) else { return };
        if !self.may_run_apart(lambda) {
            return;
        }
        let runs = self.callbacks.runs.entry(function).or_default();
        *runs += 1;
        if Limit::RunsOfCallback.is_passed(*runs) {
            return;
        }
        let (kept, in_main) = (self.steady_captures(id, Part::EndingAfter(body.span.end)), self.context.in_main);
        let (globals, frame) = (self.entry.initial_globals.clone(), Frame::new(candidate.scope.clone()));
        let frame = std::mem::replace(&mut self.frame, frame);
        self.context.in_main = false;
        self.run_detached(|exec| {
            let held = exec.reachable(exec.unit.callables.captured_by(id));
            if !held.iter().any(|id| exec.state.region(*id).is_some_and(Region::matters))
                && !exec.may_lead_to_cuda(body)
            {
                return;
            }
            exec.invalidate_all_but(&kept);
            if is_bound {
                let module = exec.context.stack.chain().last().map(|it| it.function).unwrap_or_default();
                exec.context.stack = Rc::new(StackFrame::root(module, function.span));
                exec.state.tensors = Default::default();
            }
            let start = exec.state.clone();
            exec.explore(start, |exec| {
                let binding = match is_bound {
                    true => exec.bind_unknown(&candidate)?,
                    false => exec.bind_parameters(&candidate, &[], function.span)?,
                };
                exec.frame = Frame { is_entry: true, ..exec.frame_for(&candidate, binding.scope, this.clone()) };
                exec.running.push((function, InstanceId::PLAIN));
                let start = std::mem::take(&mut exec.state);
                let ends = exec.run_body_of(&candidate, vec![start]);
                exec.running.pop();
                exec.on_control(&Control::Ended { ends: &ends, is_callback: true });
                Err::<(), _>(Stop)
            });
        });
        (self.frame, self.context.in_main, self.entry.initial_globals) = (frame, in_main, globals);
    }

    /// A closure's own copies, and the variables that it refers to and that neither it nor this part of its maker
    /// changes.
    pub(super) fn steady_captures(&mut self, id: FunctionId, part: Part) -> Vec<RegionId> {
        let Callable::Closure { captured, this, .. } = &self.unit.callables[id] else { return Vec::new() };
        let changed = self.callbacks.makers.get(&id).map(|maker| self.unit.changes.by(maker, part));
        let mut steady = Vec::new();
        for &capture in captured.iter().filter(|id| this.as_ref().is_none_or(|this| this.value.region() != Some(**id)))
        {
            let Some(region) = self.state.region(capture) else { continue };
            let is_it = |id: &RegionId| {
                matches!((&region.birth, self.state.region(*id).map(|it| &it.birth)),
                    (Birth::Local(name, _), Some(Birth::Local(own, _))) if name == own)
            };
            steady.push(capture);
            steady.extend(
                region
                    .pointees()
                    .filter(is_it)
                    .filter(|id| changed.as_ref().is_some_and(|it| self.is_unchanged(*id, it))),
            );
        }
        steady
    }

    /// A variable that nothing out of sight can reach, and that is not among the `changed`.
    pub(super) fn is_unchanged(&self, id: RegionId, changed: &FxHashSet<Name>) -> bool {
        let region = self.state.region(id).filter(|region| !region.escaped);
        matches!(region.map(|it| &it.birth), Some(Birth::Local(name, _)) if !changed.contains(name))
    }

    /// Anything may have happened since: only the contents of the `kept` regions, and the kinds and extents of
    /// allocations, are still known.
    pub(super) fn invalidate_all_but(&mut self, kept: &[RegionId]) {
        let (before, epoch) = (self.state.regions.clone(), self.fresh());
        before.for_each(&mut |key, old| {
            let is_plain_global = matches!(old.birth, Birth::Global(..)) && old.kind.is_none();
            if !kept.contains(&RegionId(key)) && !is_plain_global {
                let region = self.state.region_mut(RegionId(key));
                region.cells.retain(|cell| matches!(cell.value, Value::Class(_)));
                (region.escaped, region.rest) = (true, Rest::Unknown(epoch));
                if region.is_live() && region.allocation().is_some() {
                    region.life = Life::Unknown;
                }
            }
        });
        self.make_stale(None);
        self.on_call(&track::Call::Unseen(Unseen::Meanwhile));
    }

    /// Runs code for its events alone, on a budget of its own. The path that is being followed, and the ids that it
    /// will draw, stay as they are.
    pub(crate) fn run_detached(&mut self, run: impl FnOnce(&mut Self)) {
        self.callbacks.serial += 1;
        let ids = std::mem::replace(&mut self.ids, Ids::series(self.callbacks.serial));
        let path = (
            self.state.clone(),
            self.context.statement_span,
            self.assumed.tested.clone(),
            Rc::clone(&self.context.stack),
        );
        let counts = (
            std::mem::take(&mut self.budget.steps),
            std::mem::take(&mut self.budget.dropped_paths),
            self.assumed.exits,
        );
        let limit = std::mem::replace(&mut self.budget.limit, Limit::AllSteps.steps());
        let (jumps, exited, pass, uncaught) =
            (self.frame.jumps.len(), self.exited.len(), self.context.loops.pass, self.context.exceptions.uncaught);
        let open = (
            std::mem::take(&mut self.context.exceptions.open_tries),
            self.context.discarded.take(),
            self.context.assertion.take(),
        );
        let is_out_of_sight = std::mem::take(&mut self.context.is_out_of_sight);
        run(self);
        self.collect_cuts();
        self.frame.jumps.truncate(jumps);
        self.exited.truncate(exited);
        self.context.is_out_of_sight = is_out_of_sight;
        (self.context.exceptions.open_tries, self.context.discarded, self.context.assertion) = open;
        (self.budget.steps, self.budget.dropped_paths, self.assumed.exits) = counts;
        (self.state, self.context.statement_span, self.assumed.tested, self.context.stack) = path;
        (self.ids, self.budget.limit, self.context.loops.pass, self.context.exceptions.uncaught) =
            (ids, limit, pass, uncaught);
    }
}
