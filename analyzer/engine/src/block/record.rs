//! Writes the trace while a kernel runs.

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Pointer, RegionId, Trail, Value};
use cudalint_events::hazard::Touch;
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Source};
use cudalint_syntax::ir::{Declaration, Function, Stmt, StmtKind};

use super::trace::{Action, Guard, SharedAccess, Step, Trace};
use crate::state::State;
use crate::{Engine, walk};

/// Holds a trace while a kernel runs.
#[derive(Default)]
pub(crate) struct Recorder {
    pub(super) trace: Option<Trace>,
    /// The load that is being made is an atomic operation's.
    pub is_atomic: bool,
}

impl Recorder {
    pub(super) fn start(&mut self, trace: Trace) {
        self.trace = Some(trace);
    }

    pub(super) fn finish(&mut self) -> Option<Trace> {
        self.trace.take().filter(|trace| trace.is_of_interest)
    }
}

pub(super) fn depends_on_thread(conditions: &[Condition]) -> bool {
    conditions.iter().any(|condition| condition.poly().sources().has(Source::Thread))
}

impl Engine<'_> {
    /// The trace, if what happens now belongs in it.
    pub(super) fn trace(&mut self) -> Option<&mut Trace> {
        let is_heard = self.launch.is_some() && !self.is_muted();
        self.recorder.trace.as_mut().filter(|_| is_heard)
    }

    /// Steps in a row share their guard, so that it is evaluated once.
    pub(super) fn guard_of(&self, state: &State) -> Guard {
        let decisions = || state.decisions_since(self.launch.as_ref().map_or(0, |launch| launch.decisions));
        match self.recorder.trace.as_ref().and_then(|trace| trace.steps.last()) {
            Some(last) if last.guard.iter().eq(decisions()) => last.guard.clone(),
            _ => decisions().cloned().collect(),
        }
    }

    pub(super) fn record(&mut self, action: Action) {
        if self.trace().is_none() {
            return;
        }
        let guard = self.guard_of(&self.state);
        let Some(trace) = self.trace() else { return };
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

    pub(crate) fn record_access(&mut self, address: &Pointer, size: &Poly, writes: bool, span: Span) {
        let Some(region) = self.state.region(address.region).filter(|it| it.kind == Some(MemoryKind::Shared)) else {
            return;
        };
        let touch = match writes {
            _ if self.recorder.is_atomic => Touch::Atomic,
            true => Touch::Write,
            false => Touch::Read,
        };
        self.record(Action::Access(Box::new(SharedAccess {
            site: if span.is_built_in() { self.site(self.library_function(), span) } else { self.site_at(span) },
            region: address.region,
            variable: if let Birth::Global(name, _) = region.birth { Some(name) } else { None },
            extent: region.extent.clone(),
            offset: address.offset.clone(),
            size: size.clone(),
            unit: address.offset.find(&|atom| matches!(atom.kind(), AtomKind::Symbol(Source::SizeOf))).map(Atom::id),
            touch,
            value: None,
        })));
    }

    /// After the load that gave this value, or the store that was given it.
    pub(crate) fn record_value(&mut self, region: RegionId, value: &Value) {
        if let Some(Step { action: Action::Access(access), .. }) = self.trace().and_then(|trace| trace.steps.last_mut())
            && access.region == region
        {
            access.value = value.poly().cloned();
        }
    }

    /// Code out of sight runs, and may wait for other threads.
    pub(crate) fn record_unseen(&mut self) {
        self.record(Action::Unseen);
    }

    pub(crate) fn record_claim(&mut self, claim: &Condition) {
        self.record(Action::Claim(claim.clone()));
    }

    pub(crate) fn record_statement(&mut self, stmt: &Stmt, states: &[State]) {
        if self.trace().is_none() {
            return;
        }
        // A name that is a whole statement is a macro from a header out of sight.
        if matches!(&stmt.kind, StmtKind::Expr(expr) if walk::name(expr).is_some_and(|it| self.frame.scope.own(it).is_none()))
        {
            self.record_unseen();
        }
        let Some(trace) = self.trace() else { return };
        match &stmt.kind {
            StmtKind::Declare(declarations) => {
                let is_volatile =
                    |it: &Declaration| matches!(it, Declaration::Variable(it) if it.qualifiers.is_volatile);
                trace.trusts_warps |= declarations.iter().any(is_volatile);
            }
            StmtKind::Expr(_) | StmtKind::If { .. } if trace.has_barrier => {
                for state in states {
                    let guard = self.guard_of(state);
                    let Some(trace) = self.trace() else { return };
                    let is_known = |last: &Step| matches!(last.action, Action::Work) && last.guard == guard;
                    if !trace.steps.last().is_some_and(is_known) {
                        trace.steps.push(Step { guard, action: Action::Work });
                    }
                }
            }
            _ => {}
        }
    }

    /// Types do not keep `volatile`, so a parameter's is looked for in its text.
    pub(crate) fn record_call(&mut self, function: &Function) {
        let sources = &self.sema.program.project.sources;
        if let Some(trace) =
            self.recorder.trace.as_mut().filter(|_| !function.span.is_built_in() && !function.qualifiers.global)
        {
            trace.trusts_warps |= function.parameters.iter().any(|it| sources.snippet(it.span).contains("volatile"));
        }
    }

    /// The decisions of the only path that enters a piece of a kernel, for [`Self::reconverge`].
    pub(crate) fn way_in(&self, states: &[State]) -> Option<(Trail, usize)> {
        let [only] = states else { return None };
        self.launch.is_some().then(|| (only.trail.clone(), self.frame.jumps.len()))
    }

    /// Where all the threads that went in come out together, what they decided inside no longer sets any apart.
    pub(crate) fn reconverge(&self, way_in: Option<(Trail, usize)>, states: &mut [State]) {
        if let (Some((trail, jumps)), [only]) = (way_in, states)
            && jumps == self.frame.jumps.len()
        {
            only.trail = trail;
        }
    }
}
