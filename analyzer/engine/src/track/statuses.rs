//! Follows each call's status, and the runtime's last error, to whatever looks at them.

use cudalint_base::source::Origin;
use cudalint_base::trie::Trie;
use cudalint_cuda::api::{Action, StatusType};
use cudalint_domain::{Birth, Site, SiteId, Value};
use cudalint_events::{Event, StatusEvent};
use cudalint_project::Topic;
use cudalint_sema::Type;
use cudalint_symbolic::{Atom, Poly, Source};
use cudalint_syntax::ir::{self, ExprKind};
use cudalint_syntax::walk;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Call, Control, Cx, Flow, Operation, PathFact, Tracker, Unseen};
use crate::exec::call::CallArgument;
use crate::exec::failure::statuses_in;
use crate::exec::operand::Operand;
use crate::model::cuda::ApiCall;
use crate::state::State;

/// The statuses of one entry point.
#[derive(Default)]
pub(crate) struct Statuses {
    /// By the id of the status's symbol.
    calls: FxHashMap<u64, Returned>,
    /// The calls whose status went into a variable.
    stored: Vec<Site>,
    read: FxHashSet<SiteId>,
    /// What callbacks have left unchecked, at a time that is not followed.
    left_by_callbacks: Vec<Site>,
    /// Since the last error was last read, the program has carried on after a failure, or ignored one on purpose.
    may_hold_error: bool,
    /// Some status was read that could not be told.
    read_any: bool,
    /// Something on some path may have looked at the last error.
    pub may_have_checked: bool,
}

struct Returned {
    site: Site,
    call: Option<*const ir::Call>,
}

/// The launches and dropped statuses on a path since the last error was last read, by [`Site::id`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Unchecked(Trie<Site>);

impl Unchecked {
    pub fn is_awaited(&self) -> bool {
        !self.0.entries().is_empty()
    }
}

impl PathFact for Unchecked {
    fn join(&mut self, other: &Unchecked) {
        self.0.absorb(&other.0);
    }
}

impl Tracker for Statuses {
    type Path = Unchecked;

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::Assigned { source, place } = flow {
            self.note_status_stored(cx, source, place);
        }
    }

    #[inline]
    fn operator(&mut self, cx: &mut Cx, Operation { operands: [a, b], span, .. }: &Operation) {
        if let (Type::Enum(..), Type::Enum(..)) = (&a.ty, &b.ty)
            && a.ty != b.ty
            && let Some((left, right)) = a.ty.status().zip(b.ty.status()).filter(|(left, right)| left != right)
        {
            emit(cx, &cx.context.site_at(*span), StatusEvent::Compared(left, right));
        }
    }

    #[inline]
    fn escape(&mut self, value: &Value) {
        if let Some(poly) = value.poly().filter(|poly| poly.sources().has(Source::Status)) {
            self.note_read(poly);
        }
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            Call::Api(call) => self.before_call(cx, call),
            Call::Returned { call, status } => self.after_call(cx, call, *status),
            Call::Dropped { site, sets_last_error } => {
                emit(cx, site, StatusEvent::Dropped);
                if *sets_last_error {
                    await_check(cx, site);
                }
            }
            Call::Launch(site) => {
                let is_last = |cx: &Cx| cx.is_root() || (cx.is_op() && !cx.callers_may(Topic::CheckLaunch));
                if cx.state.failure.is_none() && !cx.is_muted && is_last(cx) {
                    emit(cx, site, StatusEvent::Launched);
                }
                self.note_stale_error(cx, site);
                await_check(cx, site);
            }
            Call::Unseen(Unseen::Cuda { may_check: true }) if !cx.is_in_kernel() => self.cover_unchecked(cx),
            Call::CheckedLaunch if !cx.is_in_kernel() => cover_launches(cx),
            // Whatever the path has launched is for other code to check.
            Call::Unseen(Unseen::Meanwhile) => cx.state.statuses = Unchecked::default(),
            _ => {}
        }
    }

    #[inline]
    fn control(&mut self, _: &mut Cx, control: &Control) {
        match control {
            // A failed path that no result tells from a sound one has not cleared its error.
            Control::Met { failed, sound } => {
                let is_pending = |state: &&State| state.failure.as_ref().is_some_and(|it| it.pending);
                let mut pending = failed.iter().filter(is_pending);
                self.may_hold_error |= pending.any(|state| sound.iter().any(|it| it.result == state.result));
            }
            // Any later look at the last error may be the callback's check.
            Control::Ended { ends, is_callback: true } => {
                for end in *ends {
                    end.statuses.0.for_each(&mut |_, site| self.left_by_callbacks.push(site.clone()));
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Cx) {
        self.judge_stored_statuses(cx);
    }
}

fn emit(cx: &mut Cx, site: &Site, event: StatusEvent) {
    cx.emit(&Event::Status(site, event));
}

/// The last error is the only place where a launch's failure shows. A call that drops its status is still unchecked,
/// since a library would report its failure as one of its own.
fn cover_launches(cx: &mut Cx) {
    let awaited = cx.state.statuses.0.clone();
    for (key, site) in awaited.entries().into_iter().filter(|(_, site)| site.api.is_none()) {
        cx.state.statuses.0.remove(key);
        emit(cx, site, StatusEvent::Covered);
    }
}

fn await_check(cx: &mut Cx, site: &Site) {
    if site.api.is_none_or(|api| api.status == Some(StatusType::Runtime)) {
        cx.state.statuses.0.insert(site.id().key(), site.clone());
    }
}

impl Statuses {
    fn after_call(&mut self, cx: &mut Cx, call: &ApiCall, status: u64) {
        let (site, discarded) = (&call.site, cx.context.discarding(call.written));
        let is_last_error = call.reads_last_error();
        if discarded.is_some_and(|discarded| !discarded.on_purpose) && !is_last_error {
            emit(cx, site, StatusEvent::Dropped);
            await_check(cx, site);
        }
        let is_ignored = discarded.is_some_and(|it| it.on_purpose || call.api.tentative);
        let is_poll = matches!(call.api.action, Action::QueryStream | Action::QueryEvent);
        self.may_hold_error |= is_ignored && !is_last_error && !is_poll && call.api.status == Some(StatusType::Runtime);
        self.calls.insert(status, Returned { site: site.clone(), call: call.written.map(std::ptr::from_ref) });
    }

    fn before_call(&mut self, cx: &mut Cx, call: &ApiCall) {
        let (site, written) = (&call.site, call.written);
        // A check macro that asserts on its argument again has already made the call.
        let is_repeat = cx.state.failure.as_ref().is_some_and(|failure| failure.site.name_span == site.name_span);
        if let Some(assertion) = cx.context.assertion.clone().filter(|_| !is_repeat) {
            emit(cx, site, StatusEvent::InAssertion(&assertion));
        }
        let Some(failure) = cx.state.failure.clone() else {
            if call.reads_last_error() {
                self.read_last_error(cx, call);
            }
            return;
        };
        let is_same_text = failure.site.name_span == site.name_span
            && failure.site.name == site.name
            && failure.site.stack.id == site.stack.id;
        let is_copy = self.calls.get(&failure.status).is_some_and(|it| it.call != written.map(std::ptr::from_ref));
        if is_same_text && is_copy && matches!(site.origin, Origin::Argument(_)) && failure.calls == cx.state.calls {
            emit(cx, site, StatusEvent::Repeated);
        }
        let action = failure.site.api.map(|api| api.action);
        let is_another_way = matches!(
            (action, call.api.action),
            (Some(Action::Allocate(_) | Action::Register), Action::Allocate(_))
                | (Some(Action::SwitchDevice), Action::SwitchDevice)
                | (Some(Action::UpdateExecutable | Action::SetExecutableNodeParams(_)), Action::Instantiate)
        ) && !is_same_text
            && cx.state.calls == failure.calls + failure.cleanups
            && failure.is_open;
        let reads = call.reads_last_error();
        self.may_hold_error |= failure.pending && !reads && !call.api.cleanup && !is_same_text;
        if reads
            && failure.handled
            && failure.pending
            && cx.context.discarding(written).is_none()
            && cx.state.calls > failure.calls
        {
            emit(cx, site, StatusEvent::Stale(&failure.site));
        }
        if let Some(failure) = &mut cx.state.failure {
            failure.handled |= is_another_way;
            failure.cleanups += u32::from(call.api.cleanup);
            failure.pending &= !reads;
        }
    }

    fn read_last_error(&mut self, cx: &mut Cx, call: &ApiCall) {
        self.may_hold_error &= call.api.action != Action::GetLastError;
        if cx.context.discarding(call.written).is_none() {
            self.cover_unchecked(cx);
        } else if call.api.action == Action::GetLastError {
            std::mem::take(&mut cx.state.statuses.0).for_each(&mut |_, site| emit(cx, site, StatusEvent::Cleared));
        }
    }

    /// A check after this launch would also see an earlier failure.
    fn note_stale_error(&mut self, cx: &mut Cx, launch: &Site) {
        if self.may_hold_error || cx.state.failure.as_ref().is_some_and(|failure| failure.pending) {
            emit(cx, launch, StatusEvent::FollowsFailure);
        } else if !cx.context.in_main {
            emit(cx, launch, StatusEvent::FollowsCaller);
        }
    }

    /// Something may have looked at the last error.
    fn cover_unchecked(&mut self, cx: &mut Cx) {
        self.may_have_checked |= cx.state.failure.is_none();
        std::mem::take(&mut cx.state.statuses.0).for_each(&mut |_, site| emit(cx, site, StatusEvent::Covered));
        if !cx.is_muted {
            let left = std::mem::take(&mut self.left_by_callbacks);
            left.iter().for_each(|site| emit(cx, site, StatusEvent::Covered));
        }
    }

    fn note_status_stored(&mut self, cx: &mut Cx, given: &CallArgument, place: &Operand) {
        let Some(atom) =
            given.operand.value.poly().and_then(Poly::as_atom).filter(|it| it.sources().has(Source::Status))
        else {
            return;
        };
        let Some(ExprKind::Call(call)) = given.expr.map(|expr| &walk::without_casts(expr).kind) else { return };
        let is_local = cx
            .state
            .region(place.value.address().region)
            .is_some_and(|it| matches!(it.birth, Birth::Local(..)) && !it.escaped);
        let own = self.calls.get(&atom.id()).filter(|it| it.call == Some(&raw const **call));
        if let Some(site) =
            own.map(|it| it.site.clone()).filter(|_| is_local && !cx.is_muted && cx.state.failure.is_none())
        {
            await_check(cx, &site);
            self.stored.push(site);
        }
    }

    fn note_read(&mut self, poly: &Poly) {
        let is_opaque = |atom: &Atom| atom.is_symbol(Source::Opaque) && atom.sources().has(Source::Status);
        self.read_any |= poly.find(&is_opaque).is_some();
        for atom in statuses_in(poly) {
            self.read.extend(self.calls.get(&atom.id()).map(|it| it.site.id()));
        }
    }

    /// At the end of an entry point.
    fn judge_stored_statuses(&mut self, cx: &mut Cx) {
        let statuses = std::mem::take(self);
        if statuses.may_hold_error && !cx.context.in_main {
            emit(cx, &cx.context.site_at(cx.context.stack.span), StatusEvent::LeavesFailure);
        }
        let is_conclusive = !cx.has_dropped_paths && !cx.context.is_syntactic && !statuses.read_any;
        for site in &statuses.stored {
            if statuses.read.contains(&site.id()) {
                emit(cx, site, StatusEvent::Covered);
            } else if is_conclusive {
                emit(cx, site, StatusEvent::Unread);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cudalint_events::{Event, StatusEvent};

    use crate::testing::{events, variant};

    fn statuses(source: &str) -> Vec<String> {
        events(source, |event| match event {
            Event::Status(_, StatusEvent::FollowsCaller) => Vec::new(),
            Event::Status(site, status) => vec![((*site).clone(), variant(status))],
            _ => Vec::new(),
        })
    }

    #[test]
    fn a_look_at_the_last_error_covers_what_came_before() {
        let source = r"
            __global__ void work() {}
            int run(void* p) {
                cudaFree(p);
                work<<<1, 1>>>();
                return cudaGetLastError();
            }";
        assert_eq!(sorted(source), ["3: Covered", "3: Dropped", "4: Covered", "4: Launched"]);
    }

    fn sorted(source: &str) -> Vec<String> {
        let mut all = statuses(source);
        all.sort();
        all
    }

    #[test]
    fn a_stored_status_counts_only_where_it_is_read() {
        let source = r"
            int run(void* p, void* q) {
                cudaError_t first = cudaFree(p);
                cudaError_t second = cudaFree(q);
                return second;
            }";
        assert_eq!(statuses(source), ["2: Unread", "3: Covered"]);
    }

    #[test]
    fn a_launch_on_either_of_two_joined_paths_awaits_its_check() {
        let source = r"
            __global__ void work() {}
            int run(bool wanted) {
                if (wanted) work<<<1, 1>>>();
                return cudaGetLastError();
            }";
        assert_eq!(statuses(source), ["3: Launched", "3: Covered"]);
    }
}
