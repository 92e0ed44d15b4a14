//! Follows each call's status to whatever looks at it.
//!
//! A status is a symbol. Where the program tests one, the path goes on with success, and a short-lived path is split
//! off on which that one call has failed.

use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use cudalint_base::source::Origin;
use cudalint_cuda::api::{Action, Role, StatusType};
use cudalint_domain::{Birth, Failure, Life, Pointer, Site, Value};
use cudalint_events::{Event, StatusEvent};
use cudalint_symbolic::{Atom, AtomKind, Condition, Poly, Range, Source};
use cudalint_syntax::ir::{Call, ExprKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ApiCall;
use crate::call::Given;
use crate::operand::Operand;
use crate::paths::Run;
use crate::state::State;
use crate::{Engine, walk};

/// The value of `cudaErrorNotReady`, which is no failure and never the last error.
const NOT_READY: i128 = 600;

/// The statuses of one entry point.
#[derive(Default)]
pub(crate) struct Statuses {
    /// By the id of the status's symbol.
    calls: FxHashMap<u64, Returned>,
    /// The calls whose status went into a variable.
    stored: Vec<Site>,
    /// By [`Site::key`].
    read: FxHashSet<u64>,
    /// The calls whose failure has been followed, by [`Site::key`].
    failures: FxHashSet<u64>,
    /// What callbacks have left unchecked, at a time that is not followed.
    left_by_callbacks: Vec<Site>,
    /// Since the last error was last read, the program has carried on after a failure, or ignored one on purpose.
    may_hold_error: bool,
    /// Some status was read that could not be told.
    read_any: bool,
    /// The program chooses a device by a number that is not a constant zero.
    pub switches_device: bool,
}

struct Returned {
    site: Site,
    call: Option<*const Call>,
    made: Option<Pointer>,
    order: u32,
}

fn statuses_in(poly: &Poly) -> Vec<Atom> {
    let mut symbols = poly.symbols();
    symbols.retain(|atom| matches!(atom.kind(), AtomKind::Symbol(Source::Status)));
    symbols
}

impl<'p> Engine<'p> {
    fn emit_status(&mut self, site: &Site, event: StatusEvent) {
        self.emit(&Event::Status(site, event));
    }

    pub(super) fn before_call(&mut self, call: &ApiCall<'p>, written: Option<&'p Call>) {
        let site = &call.site;
        // A check macro that asserts on its argument again has already made the call.
        let is_repeat = self.state.failure.as_ref().is_some_and(|failure| failure.site.name_span == site.name_span);
        if let Some(assertion) = self.assertion.clone().filter(|_| !is_repeat) {
            self.emit_status(site, StatusEvent::InAssertion(&assertion));
        }
        if call.api.action == Action::SwitchDevice {
            self.statuses.switches_device |= call.get(Role::Value).is_none_or(|device| device.value != Value::ZERO);
        }
        let Some(failure) = self.state.failure.clone() else {
            if matches!(call.api.action, Action::GetLastError | Action::PeekLastError) {
                self.read_last_error(call, written);
            }
            return;
        };
        let is_same_text = failure.site.name_span == site.name_span
            && failure.site.name == site.name
            && failure.site.stack.key == site.stack.key;
        let is_copy =
            self.statuses.calls.get(&failure.status).is_some_and(|it| it.call != written.map(std::ptr::from_ref));
        if is_same_text && is_copy && matches!(site.origin, Origin::Argument(_)) && failure.calls == self.state.calls {
            self.emit_status(site, StatusEvent::Repeated);
        }
        let action = failure.site.api.map(|api| api.action);
        let is_another_way = matches!(
            (action, call.api.action),
            (Some(Action::Allocate(_) | Action::Register), Action::Allocate(_))
                | (Some(Action::SwitchDevice), Action::SwitchDevice)
                | (Some(Action::UpdateExecutable | Action::SetExecutableNodeParams(_)), Action::Instantiate)
        ) && !is_same_text
            && self.state.calls == failure.calls + failure.cleanups
            && failure.is_open;
        let reads = matches!(call.api.action, Action::GetLastError | Action::PeekLastError);
        self.statuses.may_hold_error |= failure.pending && !reads && !call.api.cleanup && !is_same_text;
        if reads
            && failure.handled
            && failure.pending
            && self.discarding(written).is_none()
            && self.state.calls > failure.calls
        {
            self.emit_status(site, StatusEvent::Stale(&failure.site));
        }
        if let Some(failure) = &mut self.state.failure {
            failure.handled |= is_another_way;
            failure.cleanups += u32::from(call.api.cleanup);
            failure.pending &= !reads;
        }
    }

    fn read_last_error(&mut self, call: &ApiCall<'p>, written: Option<&'p Call>) {
        self.statuses.may_hold_error &= call.api.action != Action::GetLastError;
        if self.discarding(written).is_none() {
            self.cover_unchecked();
        } else if call.api.action == Action::GetLastError {
            std::mem::take(&mut self.state.unchecked)
                .for_each(&mut |_, site| self.emit_status(site, StatusEvent::Cleared));
        }
    }

    /// Failed paths have met paths on which all went well. One that no result tells from those has not cleared its error.
    pub(crate) fn note_failures_carried_on(&mut self, failed: &[State], sound: &[State]) {
        let carries_on = |state: &State| {
            state.failure.as_ref().is_some_and(|it| it.pending) && sound.iter().any(|it| it.result == state.result)
        };
        self.statuses.may_hold_error |= failed.iter().any(carries_on);
    }

    /// A check after this launch would also see an earlier failure.
    pub(super) fn note_stale_error(&mut self, launch: &Site) {
        if self.statuses.may_hold_error || self.state.failure.as_ref().is_some_and(|failure| failure.pending) {
            self.emit_status(launch, StatusEvent::FollowsFailure);
        } else if !self.in_main {
            self.emit_status(launch, StatusEvent::FollowsCaller);
        }
    }

    /// Something may have looked at the last error.
    pub(crate) fn cover_unchecked(&mut self) {
        std::mem::take(&mut self.state.unchecked).for_each(&mut |_, site| self.emit_status(site, StatusEvent::Covered));
        if !self.is_muted() {
            let left = std::mem::take(&mut self.statuses.left_by_callbacks);
            left.iter().for_each(|site| self.emit_status(site, StatusEvent::Covered));
        }
    }

    /// Whatever the path has launched or queued is for other code to check and to wait for.
    pub(crate) fn forget_earlier_calls(&mut self) {
        self.state.unchecked = Default::default();
        self.lose_track_of_work(true);
    }

    /// A callback has ended on this path, so any later look at the last error may be its check.
    pub(crate) fn await_any_check(&mut self, end: &State) {
        end.unchecked.for_each(&mut |_, site| self.statuses.left_by_callbacks.push(site.clone()));
    }

    pub(super) fn await_check(&mut self, site: &Site) {
        if site.api.is_none_or(|api| api.status == Some(StatusType::Runtime)) {
            self.state.unchecked.insert(site.key(), site.clone());
        }
    }

    pub(super) fn status_of(
        &mut self,
        call: &ApiCall<'p>,
        written: Option<&'p Call>,
        made: Option<Pointer>,
    ) -> Operand {
        let site = &call.site;
        self.state.calls += 1;
        let is_last_error = matches!(call.api.action, Action::GetLastError | Action::PeekLastError);
        if self.discarding(written).is_some_and(|discarded| !discarded.on_purpose) && !is_last_error {
            self.emit_status(site, StatusEvent::Dropped);
            self.await_check(site);
        }
        let is_ignored = self.discarding(written).is_some_and(|it| it.on_purpose || call.api.tentative);
        let is_poll = matches!(call.api.action, Action::QueryStream | Action::QueryEvent);
        self.statuses.may_hold_error |=
            is_ignored && !is_last_error && !is_poll && call.api.status == Some(StatusType::Runtime);
        let id = self.fresh();
        let returned =
            Returned { site: site.clone(), call: written.map(std::ptr::from_ref), made, order: self.state.calls };
        self.statuses.calls.insert(id, returned);
        let ty = call.api.status.map(|status| self.resolver().built_in_type(status.type_name())).unwrap_or_default();
        Operand::value(Poly::symbol(id, Source::Status, Range::new(0, 1 << 16)), ty, site.span)
    }

    pub(crate) fn note_status_stored(&mut self, given: &Given<'p>, place: &Operand) {
        let Some(atom) =
            given.operand.value.poly().and_then(Poly::as_atom).filter(|it| it.sources().has(Source::Status))
        else {
            return;
        };
        let Some(ExprKind::Call(call)) = given.expr.map(|expr| &walk::without_casts(expr).kind) else { return };
        let is_local = self
            .state
            .region(place.value.address().region)
            .is_some_and(|it| matches!(it.birth, Birth::Local(..)) && !it.escaped);
        let own = self.statuses.calls.get(&atom.id()).filter(|it| it.call == Some(&raw const **call));
        if let Some(site) =
            own.map(|it| it.site.clone()).filter(|_| is_local && !self.is_muted() && self.state.failure.is_none())
        {
            self.await_check(&site);
            self.statuses.stored.push(site);
        }
    }

    pub(crate) fn note_statuses_read(&mut self, value: &Value) {
        let Some(poly) = value.poly().filter(|poly| poly.sources().has(Source::Status)) else { return };
        let is_blurred =
            |atom: &Atom| matches!(atom.kind(), AtomKind::Symbol(Source::Opaque)) && atom.sources().has(Source::Status);
        self.statuses.read_any |= poly.find(&is_blurred).is_some();
        for atom in statuses_in(poly) {
            self.statuses.read.extend(self.statuses.calls.get(&atom.id()).map(|it| it.site.key()));
        }
    }

    /// At the end of an entry point.
    pub(crate) fn judge_stored_statuses(&mut self) {
        let statuses = std::mem::take(&mut self.statuses);
        if statuses.may_hold_error && !self.in_main {
            self.emit_status(&self.site_at(self.stack.span), StatusEvent::LeavesFailure);
        }
        let is_conclusive = self.budget.dropped_paths == 0 && !self.blind && !statuses.read_any;
        for site in &statuses.stored {
            if statuses.read.contains(&site.key()) {
                self.emit_status(site, StatusEvent::Covered);
            } else if is_conclusive {
                self.emit_status(site, StatusEvent::Unread);
            }
        }
    }

    /// Takes the statuses in a condition to be success, unless they are known not to be. Returns those.
    pub(crate) fn assume_success(&mut self, condition: &Condition) -> Vec<Atom> {
        let mut open = statuses_in(condition.poly());
        open.retain(|atom| {
            let status = Poly::from(atom.clone());
            self.state.facts.constant(&status).is_none() && self.state.facts.assume(&Condition::Zero(status))
        });
        open
    }

    pub(crate) fn branch_on_status(&mut self, condition: &Condition) -> Run<bool> {
        self.fork(|engine| {
            let before = engine.state.clone();
            let (open, condition_key) = (engine.assume_success(condition), engine.statement_span.start.into());
            let settled = condition.substitute(&mut |atom| Some(engine.state.facts.simplify(&atom.clone().into())));
            let mut outcomes: Vec<_> = match settled.as_constant() {
                Some(holds) => vec![(engine.state.clone(), holds)],
                None => engine.both_ways(&settled),
            };
            let newest = open
                .iter()
                .filter_map(|atom| Some((atom, engine.statuses.calls.get(&atom.id())?)))
                .max_by_key(|(_, it)| it.order);
            let Some((atom, site)) = newest.map(|(atom, it)| (atom.clone(), it.site.clone())) else { return outcomes };
            let is_update = site
                .api
                .is_some_and(|api| matches!(api.action, Action::UpdateExecutable | Action::SetExecutableNodeParams(_)));
            if let Some(holds) =
                settled.as_constant().filter(|_| before.failure.is_none() && engine.asides == 0 && !engine.is_hurried())
                && (engine.statuses.failures.insert(mix(site.key(), condition_key)) || is_update)
            {
                let failing = if holds { condition.negated() } else { condition.clone() };
                outcomes.extend(engine.failed(before, &atom, &failing).map(|state| (state, !holds)));
            }
            outcomes
        })
    }

    /// The path on which a call has failed. What it would have made is unknown.
    fn failed(&self, mut state: State, status: &Atom, failing: &Condition) -> Option<State> {
        let Returned { site, made, order, .. } = self.statuses.calls.get(&status.id())?;
        let (id, status) = (status.id(), Poly::from(status.clone()));
        (state.facts.assume(&Condition::NonZero(status.clone())) && state.facts.assume(failing)).then_some(())?;
        if let Some(made) = made.as_ref().filter(|made| state.region(made.region).is_some()) {
            let region = state.region_mut(made.region);
            (region.life, region.escaped, region.extent) = (Life::Unknown, true, None);
        }
        let (api, code) = (site.api?, state.facts.constant(&status));
        let is_sticky =
            api.status == Some(StatusType::Runtime) && api.action != Action::GetLastError && code != Some(NOT_READY);
        state.failure = Some(Box::new(Failure {
            site: site.clone(),
            pending: is_sticky,
            handled: code.is_some(),
            calls: *order,
            cleanups: 0,
            is_open: true,
            status: id,
            fuel: Limit::StatementsAfterFailure.value()
                / if Limit::Failures.is_passed(self.statuses.failures.len()) { 10 } else { 1 },
        }));
        Some(state)
    }
}
