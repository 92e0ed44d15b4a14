//! Writes the trace while a kernel runs.

use cudalint_base::configuration::ARCHITECTURE;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Pointer, RegionId, Value};
use cudalint_events::hazard::Touch;
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Source};
use cudalint_syntax::ir::{Body, Declaration, Function, Stmt, StmtKind};
use cudalint_syntax::walk;

use super::Blocks;
use super::trace::{Action, Guard, SharedAccess, Step, Trace, Update};
use crate::state::State;
use crate::track::Cx;

pub(super) fn depends_on_thread(conditions: &[Condition]) -> bool {
    conditions.iter().any(|condition| condition.poly().sources().has(Source::Thread))
}

/// A test of an unknown constant may choose the version of the code that suits the launch.
fn is_static(test: &Condition) -> bool {
    !test.poly().sources().has_index() && test.poly().find(&|it| it.is_symbol(Source::Constant)).is_some()
}

fn note_indices(offset: &Poly, used: &mut Vec<Atom>) {
    for atom in offset.symbols() {
        match atom.kind() {
            AtomKind::Index { source: Source::Counter, low, .. } => note_indices(low, used),
            AtomKind::Index { .. } if !used.contains(&atom) => used.push(atom),
            _ => {}
        }
    }
}

fn strided_terms(offset: &Poly) -> Poly {
    offset.terms_where(|_, factors| factors.iter().any(|it| it.is_symbol(Source::Opaque)))
}

impl Blocks {
    /// The trace, if what happens now belongs in it.
    pub(super) fn trace(&mut self, cx: &Cx) -> Option<&mut Trace> {
        let is_heard = cx.context.launch.is_some() && !cx.is_muted;
        self.trace.as_mut().filter(|_| is_heard)
    }

    /// Steps in a row share their guard, so that it is evaluated once.
    pub(super) fn guard_of(&self, cx: &Cx, state: &State) -> Guard {
        let decisions = state.decisions_since(cx.context.launch.as_ref().map_or(0, |launch| launch.decisions));
        let decisions = Vec::from_iter(decisions.flat_map(Condition::conjuncts));
        match self.trace.as_ref().and_then(|trace| trace.steps.last()) {
            Some(last) if *last.guard == decisions => last.guard.clone(),
            _ => decisions.into(),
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
            Action::Access(_) => trace.is_of_interest = true,
            Action::Update(_) => (trace.is_of_interest, trace.has_update) = (true, true),
            Action::Warp(Some(ref call)) => {
                let has_gaps = call.1.as_constant().is_none_or(|bits| bits as u32 != u32::MAX);
                trace.is_of_interest |= has_gaps || depends_on_thread(&guard);
            }
            _ => {}
        }
        trace.steps.push(Step { guard, action });
    }

    pub(super) fn record_access(&mut self, cx: &Cx, address: &Pointer, size: &Poly, writes: bool, span: Span) {
        let is_poll = self.is_in_test && cx.context.is_atomic;
        let (region, Some(trace)) = (cx.state.region(address.region), self.trace(cx)) else { return };
        trace.spins |= is_poll;
        let Some(region) = region else { return };
        trace.spins_on_shared |= is_poll && region.kind == Some(MemoryKind::Shared);
        let is_presumed = trace.is_of_function && region.kind.is_none() && matches!(region.birth, Birth::Foreign);
        if region.kind != Some(MemoryKind::Shared) && !is_presumed {
            if region.kind != Some(MemoryKind::Local) {
                self.record_global(cx, address, writes, span);
            }
            return;
        }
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
                is_presumed,
                // What the host asks for may be too little only for the numbers that it is tried with.
                extent: region
                    .extent
                    .clone()
                    .filter(|it| address.region != RegionId::dynamic_shared() || it.sources().is_free()),
                offset: address.offset.clone(),
                size: size.clone(),
                unit: address.offset.find(&|atom| atom.is_symbol(Source::SizeOf)).map(Atom::id),
                touch,
                value: None,
            })),
        );
    }

    fn record_global(&mut self, cx: &Cx, address: &Pointer, writes: bool, span: Span) {
        let Some(trace) = self.trace(cx).filter(|_| !cx.context.is_atomic) else { return };
        note_indices(&address.offset, &mut trace.used);
        let place = (address.region, address.offset.id(), cx.context.statement_span);
        let mut tests = cx.state.decisions_since(cx.context.launch.as_ref().map_or(0, |launch| launch.decisions));
        if !writes {
            trace.loads.insert(0, place);
            trace.loads.truncate(Limit::RecentLoads.cap(trace.loads.len()));
        } else if trace.loads.contains(&place)
            && trace.uniform.has_address(&address.region.start())
            && !trace.uniform.is_loaded(address.region.0)
            && trace.uniform.is_free_of_data(&address.offset, true)
            && !trace.host_bodies.iter().any(|it| it.contains(span))
            && tests.all(|it| trace.uniform.is_free_of_data(it.poly(), false) && !is_static(it))
        {
            let (offset, strided) = (address.offset.clone(), strided_terms(&address.offset));
            let update = Update { site: cx.site_at(span), region: address.region, offset, strided };
            self.record(cx, Action::Update(Box::new(update)));
        }
    }

    /// After the load that gave this value, or the store that was given it.
    pub(super) fn record_value(&mut self, cx: &Cx, region: RegionId, value: &Value) {
        let Some(steps) = self.trace(cx).map(|trace| &mut trace.steps) else { return };
        match steps.last_mut().map(|it| &mut it.action) {
            Some(Action::Access(access)) if access.region == region => access.value = value.poly().cloned(),
            // Threads that store one number do no harm to each other.
            Some(Action::Update(update))
                if update.region == region && matches!(value, Value::Float(_)) | value.constant().is_some() =>
            {
                drop(steps.pop())
            }
            _ => {}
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

    pub(super) fn record_call(&mut self, cx: &Cx, function: &Function) {
        if let (Some(trace), Body::Code(body), true) = (&mut self.trace, &function.body, function.qualifiers.host) {
            trace.host_bodies.extend(cx.text(body.span).contains(ARCHITECTURE).then_some(body.span));
        }
        if let Some(trace) = self.trace.as_mut().filter(|_| !function.span.is_built_in() && !function.qualifiers.global)
        {
            trace.trusts_warps |= function.parameters.iter().any(|it| it.is_volatile);
        }
    }
}
