//! Writes the trace while a kernel runs.

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Pointer, RegionId, Value};
use cudalint_events::hazard::Touch;
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Source};
use cudalint_syntax::ir::{Declaration, Function, Stmt, StmtKind};
use cudalint_syntax::walk;

use super::Blocks;
use super::trace::{Action, Guard, SharedAccess, Step, Trace};
use crate::state::State;
use crate::track::Cx;

pub(crate) fn depends_on_thread(conditions: &[Condition]) -> bool {
    conditions.iter().any(|condition| condition.poly().sources().has(Source::Thread))
}

impl Blocks {
    /// The trace, if what happens now belongs in it.
    pub(super) fn trace(&mut self, cx: &Cx) -> Option<&mut Trace> {
        let is_heard = cx.context.launch.is_some() && !cx.is_muted;
        self.trace.as_mut().filter(|_| is_heard)
    }

    /// Steps in a row share their guard, so that it is evaluated once.
    pub(super) fn guard_of(&self, cx: &Cx, state: &State) -> Guard {
        let decisions = || state.decisions_since(cx.context.launch.as_ref().map_or(0, |launch| launch.decisions));
        match self.trace.as_ref().and_then(|trace| trace.steps.last()) {
            Some(last) if last.guard.iter().eq(decisions()) => last.guard.clone(),
            _ => decisions().cloned().collect(),
        }
    }

    pub(super) fn record(&mut self, cx: &Cx, action: Action) {
        if self.trace(cx).is_none() {
            return;
        }
        let guard = self.guard_of(cx, cx.state);
        let Some(trace) = self.trace(cx) else { return };
        match action {
            Action::Barrier(_) => {
                trace.has_barrier = true;
                trace.may_diverge |= depends_on_thread(&guard);
                trace.is_of_interest |= trace.may_diverge;
            }
            Action::Access(_) | Action::Warp(Some(_)) => trace.is_of_interest = true,
            _ => {}
        }
        trace.steps.push(Step { guard, action });
    }

    pub(super) fn record_access(&mut self, cx: &Cx, address: &Pointer, size: &Poly, writes: bool, span: Span) {
        let Some(region) = cx.state.region(address.region).filter(|it| it.kind == Some(MemoryKind::Shared)) else {
            return;
        };
        let touch = match writes {
            _ if cx.context.is_atomic => Touch::Atomic,
            true => Touch::Write,
            false => Touch::Read,
        };
        self.record(
            cx,
            Action::Access(Box::new(SharedAccess {
                site: if span.is_built_in() {
                    cx.context.site(cx.context.library_function(), span)
                } else {
                    cx.site_at(span)
                },
                region: address.region,
                variable: if let Birth::Global(name, _) = region.birth { Some(name) } else { None },
                extent: region.extent.clone(),
                offset: address.offset.clone(),
                size: size.clone(),
                unit: address
                    .offset
                    .find(&|atom| matches!(atom.kind(), AtomKind::Symbol(Source::SizeOf)))
                    .map(Atom::id),
                touch,
                value: None,
            })),
        );
    }

    /// After the load that gave this value, or the store that was given it.
    pub(super) fn record_value(&mut self, cx: &Cx, region: RegionId, value: &Value) {
        if let Some(Step { action: Action::Access(access), .. }) =
            self.trace(cx).and_then(|trace| trace.steps.last_mut())
            && access.region == region
        {
            access.value = value.poly().cloned();
        }
    }

    pub(super) fn record_statement(&mut self, cx: &Cx, stmt: &Stmt, states: &[State]) {
        if self.trace(cx).is_none() {
            return;
        }
        // A name that is a whole statement is a macro from a header out of sight.
        if matches!(&stmt.kind, StmtKind::Expr(expr) if walk::name(expr).is_some_and(|it| !cx.declares(it))) {
            self.record(cx, Action::Unseen);
        }
        let Some(trace) = self.trace(cx) else { return };
        match &stmt.kind {
            StmtKind::Declare(declarations) => {
                let is_volatile =
                    |it: &Declaration| matches!(it, Declaration::Variable(it) if it.qualifiers.is_volatile);
                trace.trusts_warps |= declarations.iter().any(is_volatile);
            }
            StmtKind::Expr(_) | StmtKind::If { .. } if trace.has_barrier => {
                for state in states {
                    let guard = self.guard_of(cx, state);
                    let Some(trace) = self.trace(cx) else { return };
                    let is_known = |last: &Step| matches!(last.action, Action::Work) && last.guard == guard;
                    if !trace.steps.last().is_some_and(is_known) {
                        trace.steps.push(Step { guard, action: Action::Work });
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn record_call(&mut self, function: &Function) {
        if let Some(trace) = self.trace.as_mut().filter(|_| !function.span.is_built_in() && !function.qualifiers.global)
        {
            trace.trusts_warps |= function.parameters.iter().any(|it| it.is_volatile);
        }
    }
}
