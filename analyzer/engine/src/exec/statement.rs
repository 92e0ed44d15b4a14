//! Runs statements on a set of paths.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::api::{Api, StatusType};
use cudalint_domain::{Claim, RegionId, Site};
use cudalint_events::When;
use cudalint_sema::{Entity, Type};
use cudalint_symbolic::Answer;
use cudalint_syntax::ir::{Assembly, BinaryOp, Call, Expr, ExprKind, Stmt, StmtKind};
use cudalint_syntax::walk;

use super::Executor;
use super::context::Discarded;
use super::paths::Run;
use crate::facts::failing::is_cub_algorithm;
use crate::state::State;
use crate::track::{self, Control, Unseen};

/// How many of the latest paths are kept past [`Limit::Jumps`].
const LATEST_JUMPS: usize = 16;

/// Where a path that has left its statement is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Jump {
    Break,
    Continue,
    Return,
    Throw,
    Goto(Name),
}

/// A variable to destroy at the end of its block.
#[derive(Clone)]
pub(crate) struct Cleanup {
    pub region: RegionId,
    pub ty: Type,
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn run(&mut self, stmt: &'p Stmt, mut states: Vec<State>) -> Vec<State> {
        if self.is_over_budget() || self.is_trial_over() {
            self.budget.dropped_paths += u64::from(!states.is_empty());
            return Vec::new();
        }
        // A failed path ends when its fuel is spent. The first test keeps the other paths shared with their copies.
        states.retain_mut(|state| {
            state.failure.is_none()
                || state.failure.as_mut().is_some_and(|failure| {
                    failure.fuel = failure.fuel.saturating_sub(1);
                    if failure.fuel == 0 {
                        Limit::StatementsAfterFailure.note();
                    }
                    failure.fuel > 0
                })
        });
        if self.context.is_syntactic && states.is_empty() {
            states.push(State::default());
        }
        if !stmt.span.is_built_in() {
            self.collect_cuts();
            self.context.statement_span = stmt.span;
        }
        self.on_control(&Control::Statement { stmt, states: &states });
        self.inspect(stmt, When::Before, &states);
        let (way_in, checkpoint) = (self.way_in(&states), self.checkpoint());
        let mut after =
            match &stmt.kind {
                StmtKind::Label(name) => self.land(Jump::Goto(*name), 0, states),
                StmtKind::Declare(declarations) => {
                    declarations.iter().fold(states, |states, it| self.declaring(|exec| exec.declare(it, states)))
                }
                _ if states.is_empty() => states,
                StmtKind::Empty | StmtKind::Case(_) => states,
                StmtKind::Expr(expr) => {
                    let mut after = self.run_expression(expr, states);
                    self.assume_statement_returns(expr, &mut after);
                    after
                }
                StmtKind::Block(body) => self.in_block(stmt.span, |exec| exec.run_sequence(body, states)),
                StmtKind::If { condition, then, otherwise, constexpr } => {
                    let (yes, no) = self.split(states, |exec| {
                        if *constexpr { exec.test_statically(condition) } else { exec.test(condition) }
                    });
                    let mut after = self.run_if_reached(then, yes);
                    after.extend(match otherwise {
                        Some(otherwise) => self.run_if_reached(otherwise, no),
                        None => no,
                    });
                    self.join(after)
                }
                StmtKind::Loop { .. } | StmtKind::RangeFor { .. } => self.run_loop(stmt, states),
                StmtKind::Switch { value, body } => self.in_block(stmt.span, |exec| exec.switch(value, body, states)),
                StmtKind::Goto(label) => self.jump(Jump::Goto(*label), states),
                StmtKind::Break => self.jump(Jump::Break, states),
                StmtKind::Continue => self.jump(Jump::Continue, states),
                StmtKind::Return(value) => {
                    let mut states = self.on_each(states, |exec| exec.give_result(value.as_ref()));
                    for state in &mut states {
                        std::mem::swap(&mut self.state, state);
                        self.on_control(&Control::Return(stmt.span));
                        std::mem::swap(&mut self.state, state);
                    }
                    self.jump(Jump::Return, states)
                }
                StmtKind::Try { body, handlers } => self.try_block(body, handlers, states),
                StmtKind::Unknown { mentions, assembly } => self.on_each(states, |exec| {
                    exec.unknown_statement(mentions, *assembly);
                    Ok(())
                }),
            };
        self.reconverge(way_in, &mut after);
        self.discharge(checkpoint, &mut after);
        self.inspect(stmt, When::After, &after);
        after
    }

    /// A branch of `if constexpr` that cannot be told may be one that is never compiled.
    fn test_statically(&mut self, condition: &'p Expr) -> Run<bool> {
        let condition = self.condition(condition)?;
        if self.context.is_syntactic
            || self.context.launch.is_some()
            || self.state.facts.decide(&condition) != Answer::Unknown
        {
            return self.branch(&condition);
        }
        self.fork(|exec| {
            let (since, mut arms) = (exec.now(), exec.both_ways(&condition));
            arms.iter_mut().for_each(|(arm, _)| arm.assumptions.update_since(since, |it| it.claim = Claim::Compiled));
            arms
        })
    }

    pub(super) fn run_sequence(&mut self, body: &'p [Stmt], states: Vec<State>) -> Vec<State> {
        let (since, checkpoint) = (self.frame.jumps.len(), self.checkpoint());
        body.iter().fold(states, |states, stmt| {
            self.thin_jumps(since);
            let mut after = self.run(stmt, states);
            // Paths that parted in an earlier statement may have met again, or all but one may have ended.
            self.discharge(checkpoint, &mut after);
            after
        })
    }

    /// Each path that leaves a block costs as much as the block has variables, so their number needs a bound.
    fn thin_jumps(&mut self, since: usize) {
        let middle = since + Limit::Jumps.value()..self.frame.jumps.len().saturating_sub(LATEST_JUMPS);
        if !middle.is_empty() && self.frame.jumps.drain(middle).any(|(_, state)| state.failure.is_none()) {
            self.drop_paths(Limit::Jumps);
        }
    }

    fn run_if_reached(&mut self, arm: &'p Stmt, states: Vec<State>) -> Vec<State> {
        let mut after = if states.is_empty() && !self.context.is_syntactic { states } else { self.run(arm, states) };
        self.assume_arm_returns(arm, &mut after);
        after
    }

    /// The paths on which a test holds, and the others.
    pub(super) fn split(
        &mut self,
        states: Vec<State>,
        mut test: impl FnMut(&mut Self) -> Run<bool>,
    ) -> (Vec<State>, Vec<State>) {
        let (before, mut yes, mut no) = (states.len(), Vec::new(), Vec::new());
        for state in states {
            self.explore_into(state, &mut test, |state, holds| if holds { &mut yes } else { &mut no }.push(state));
        }
        let mut join = |states: Vec<State>| if states.len() > before { self.join(states) } else { states };
        (join(yes), join(no))
    }

    pub(super) fn run_expression(&mut self, expr: &'p Expr, states: Vec<State>) -> Vec<State> {
        let writes_last = match (&expr.kind, walk::written(expr)) {
            (ExprKind::Assign(_, target, value), _) => walk::is_pure(target) && walk::is_pure(value),
            (_, target) => target.is_some_and(walk::is_pure),
        };
        self.on_each_of(writes_last, states, |exec| exec.discard_result(expr))
    }

    /// An expression whose value nobody takes.
    pub(super) fn discard_result(&mut self, expr: &'p Expr) -> Run<()> {
        if let ExprKind::Binary(BinaryOp::Comma, first, second) = &expr.kind {
            self.discard_result(first)?;
            return self.discard_result(second);
        }
        let discarded = match &walk::without_casts(expr).kind {
            ExprKind::Call(call) => Some(Discarded {
                call: &**call,
                span: walk::without_casts(expr).span,
                on_purpose: matches!(expr.kind, ExprKind::Cast(..)),
                failing: None,
            }),
            _ => None,
        };
        if matches!(&expr.kind, ExprKind::Name(path) if self.find(path).is_none()) {
            self.foreign_code_ran();
        }
        let outer = std::mem::replace(&mut self.context.discarded, discarded);
        let result = self.evaluate(expr);
        let failing = std::mem::replace(&mut self.context.discarded, outer).and_then(|it| it.failing);
        result?;
        if let ExprKind::Call(call) = &expr.kind {
            self.drop_status(call, failing, expr.span);
        }
        Ok(())
    }

    /// Tells the trackers that the status of one of the project's functions, or of CUB's, is dropped. CUB clears the
    /// last error as it returns a failure.
    fn drop_status(&mut self, call: &'p Call, own: Option<&'static Api>, span: Span) {
        if self.context.launch.is_none()
            && let Some(api) =
                own.or_else(|| is_cub_algorithm(call).then(|| Api::returning(StatusType::Runtime, false, false)))
            && let Some(name) = walk::callee_name(&call.callee).filter(|_| !span.is_built_in())
        {
            let site = Site { api: Some(api), ..self.context.call_site(name, Some(call), span) };
            self.on_call(&track::Call::Dropped { site: &site, sets_last_error: own.is_some() });
        }
    }

    fn jump(&mut self, jump: Jump, states: Vec<State>) -> Vec<State> {
        self.frame.jumps.extend(states.into_iter().map(|state| (jump, state)));
        Vec::new()
    }

    /// Takes the paths that have made this jump since the frame's list was `since` long.
    pub(super) fn take_jumps(&mut self, jump: Jump, since: usize) -> Vec<State> {
        let since = since.min(self.frame.jumps.len());
        self.frame.jumps.extract_if(since.., |(own, _)| *own == jump).map(|(_, state)| state).collect()
    }

    pub(super) fn land(&mut self, jump: Jump, since: usize, states: Vec<State>) -> Vec<State> {
        let arriving = self.take_jumps(jump, since);
        self.meet(states, arriving)
    }

    fn meet(&mut self, mut states: Vec<State>, arriving: Vec<State>) -> Vec<State> {
        if arriving.is_empty() {
            return states;
        }
        states.extend(arriving);
        self.join(states)
    }

    /// Runs `body` in a scope of its own, and destroys its variables on every path that leaves it.
    pub(super) fn in_block(&mut self, span: Span, body: impl FnOnce(&mut Self) -> Vec<State>) -> Vec<State> {
        let (scope, variables, jumps) = (self.frame.scope.clone(), self.frame.cleanups.len(), self.frame.jumps.len());
        let mut states = body(self);
        let cleanups = self.frame.cleanups.split_off(variables.min(self.frame.cleanups.len()));
        if !cleanups.is_empty() {
            let end = Span { start: span.end.saturating_sub(1).max(span.start), ..span };
            for (jump, state) in self.frame.jumps.split_off(jumps.min(self.frame.jumps.len())) {
                let left = self.clean_up(&cleanups, vec![state], end);
                self.jump(jump, left);
            }
            states = self.clean_up(&cleanups, states, end);
        }
        self.frame.scope = scope;
        states
    }

    pub(crate) fn clean_up(&mut self, cleanups: &[Cleanup], mut states: Vec<State>, span: Span) -> Vec<State> {
        // What `main` holds at its end tells a resource that was kept from one that was lost.
        let keeps = self.frame.is_entry && self.context.in_main && self.frame.loops == 0;
        for Cleanup { region, ty } in cleanups.iter().rev() {
            if self.resolver().needs_destruction(ty) {
                states = self.on_each(states, |exec| match exec.state.region(*region) {
                    Some(_) => exec.destroy(&region.start(), ty, span),
                    None => Ok(()),
                });
            } else if self.may_have_code(ty) && states.iter().any(|it| it.region(*region).is_some_and(|it| it.escaped))
            {
                // Code out of sight has had the object, and may have a destructor for it.
                states = self.on_each(states, |exec| {
                    exec.foreign_code_ran();
                    Ok(())
                });
            }
            for state in states.iter_mut().filter(|_| !keeps) {
                std::mem::swap(&mut self.state, state);
                self.end_variable(*region, span);
                std::mem::swap(&mut self.state, state);
            }
        }
        states
    }

    fn switch(&mut self, value: &'p Expr, body: &'p [Stmt], states: Vec<State>) -> Vec<State> {
        let since = self.frame.jumps.len();
        let mut chosen = Vec::new();
        for state in states {
            chosen.extend(self.explore(state, |exec| exec.evaluate(value).and_then(|it| exec.scalar(it))));
        }
        let default = body.iter().position(|stmt| matches!(stmt.kind, StmtKind::Case(None)));
        let (mut entering, mut skipping) = (vec![Vec::new(); body.len()], Vec::new());
        for (state, value) in chosen {
            let (mut rest, mut tested) = (vec![state], 0);
            for (at, stmt) in body.iter().enumerate() {
                let StmtKind::Case(Some(label)) = &stmt.kind else { continue };
                tested += 1;
                let untested = Limit::CaseLabels.is_passed(tested).then(|| rest.clone());
                let matching;
                (matching, rest) = self.split(rest, |exec| {
                    let label = exec.rvalue(label)?;
                    let equal = exec.binary(BinaryOp::Eq, &value, &label, label.span);
                    let equal = exec.truth(&equal.value);
                    exec.branch(&equal)
                });
                entering[at].extend(matching);
                if let Some(untested) = untested.filter(|_| !rest.is_empty()) {
                    rest = untested;
                }
            }
            match default {
                Some(at) => entering[at].extend(rest),
                None => skipping.extend(rest),
            }
        }
        let mut states = Vec::new();
        for (stmt, arriving) in body.iter().zip(entering) {
            self.thin_jumps(since);
            states = self.meet(states, arriving);
            states = self.run(stmt, states);
        }
        let mut after = self.take_jumps(Jump::Break, since);
        after.extend(states.into_iter().chain(skipping));
        self.join(after)
    }

    fn unknown_statement(&mut self, mentions: &[Name], assembly: Option<Assembly>) {
        let effect = assembly.filter(|_| self.context.launch.is_some()).unwrap_or(Assembly::MayWait);
        let (scope, assembly) = (self.frame.scope.clone(), assembly.is_some());
        for &name in mentions {
            match scope.own(name) {
                Some(Entity::Local(local)) => self.invalidate(RegionId::of(local)),
                _ if !assembly => self.make_stale(Some(&[name])),
                _ => {}
            }
        }
        if !assembly {
            self.frame.this.clone().into_iter().for_each(|this| self.invalidate(this.value.address().region));
        }
        match effect {
            Assembly::MayWait => self.on_call(&track::Call::Unseen(Unseen::Cuda { may_check: true })),
            Assembly::Collective => self
                .on_call(&track::Call::Warp { site: &self.context.site_at(self.context.statement_span), mask: None }),
            Assembly::Plain => {}
        }
    }
}
