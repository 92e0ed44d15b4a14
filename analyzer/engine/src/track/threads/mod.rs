//! The host thread that a path runs on: its current device or context, and whether it may call CUDA at all.

mod current;
mod owners;

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_base::trie::Trie;
use cudalint_cuda::api::{Action, ContextUse, Role, StatusType};
use cudalint_cuda::facts::threads as facts;
use cudalint_domain::{RegionId, Shared, Site, Value};
use cudalint_events::Event;
use cudalint_events::threads::{Owned, Owner, ThreadEvent, Unbound};
use cudalint_symbolic::{Poly, Source};

use self::current::Current;
use self::owners::Kernel;
use super::{Call, Control, Cx, Flow, MemoryAccess, PathFact, Start, TensorCall, Tracker, Unseen};
use crate::model::cuda::ApiCall;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Threads {
    /// The running kernel, if some memory may be of another device than its own.
    kernel: Option<Kernel>,
    /// Some path has chosen a device.
    has_switched: bool,
    /// Some path has run code that is not followed, which may have enabled peer access.
    has_met_unseen: bool,
    /// The first call that has been made to fail after `main`.
    pub refused: Option<Site>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    current: Current,
    /// When `current` was last known: the clock of stale globals, and how many loops were in a pass that stands for
    /// many.
    since: (u64, u32),
    /// The device or the context that each handle, allocation or context belongs to, by its region.
    owners: Trie<Owned>,
    /// A call that has started CUDA.
    started: Option<Rc<Site>>,
    /// The last `fork` since then, and its result.
    fork: Option<Rc<(Site, Poly)>>,
    /// The call that has queued the running host function.
    callback: Option<Rc<Site>>,
    /// A call after `main` has failed.
    pub is_refused: bool,
}

impl PathFact for Thread {
    fn join(&mut self, other: &Thread) {
        if !self.current.is_like(&other.current) {
            self.current = Current::default();
        }
        self.since = (self.since.0.min(other.since.0), self.since.1.min(other.since.1));
        for (id, mine, theirs) in self.owners.clone().differences(&other.owners) {
            match (mine, theirs) {
                (None, Some(only)) => self.owners.insert(id, only.clone()),
                (Some(mine), Some(theirs)) if mine.owner != theirs.owner => self.owners.remove(id),
                _ => {}
            }
        }
        // With one of the two started, the thread's state is not that of a new program either.
        if self.started.is_some() != other.started.is_some() {
            self.started = None;
            self.current.invalidate_bottom();
        }
        self.fork = self.fork.take().filter(|own| other.fork.as_ref().is_some_and(|it| it.1 == own.1));
        self.is_refused |= other.is_refused;
    }
}

/// The current context is like a global that any code out of sight may change, and that a loop's earlier passes may
/// have.
fn current(cx: &Cx) -> Current {
    let (clock, later_passes) = cx.state.threads.since;
    let is_known = cx.clock_of_foreign_code() <= clock && cx.context.loops.later_passes <= later_passes;
    if is_known { cx.state.threads.current.clone() } else { Current::default() }
}

fn change(cx: &mut Cx, change: impl FnOnce(&mut Current)) {
    let (mut current, since) = (current(cx), (cx.state.clock, cx.context.loops.later_passes));
    change(&mut current);
    let thread = &mut *cx.state.threads;
    (thread.current, thread.since) = (current, since);
}

fn invalidate_current(cx: &mut Cx) {
    if !cx.state.threads.current.is_like(&Current::default()) {
        cx.state.threads.current = Current::default();
    }
}

pub(crate) fn current_device(cx: &Cx) -> Option<Poly> {
    match current(cx).owner()?.owner {
        Owner::Device(number) => Some(number),
        _ => None,
    }
}

fn current_owner(cx: &Cx) -> Owned {
    current(cx).owner().unwrap_or(Owned { owner: Owner::Unknown(cx.state.calls), span: Span::BUILT_IN })
}

/// The handle or the number that a call has written through its first argument.
fn written(state: &State, call: &ApiCall, size: u32) -> Option<Value> {
    let place = call.arguments.first()?.argument.pointer();
    Some(state.region(place.region)?.read(place.region, &place.offset, size))
}

fn is_default_stream(call: &ApiCall) -> bool {
    call.get(Role::Stream).is_none_or(|it| it.value.constant().is_some())
}

impl Threads {
    /// Before a call or a launch.
    fn judge_time(&mut self, cx: &mut Cx, site: &Site, has_stream: bool) {
        if let Some(queued) = cx.state.threads.callback.clone() {
            cx.emit(&Event::Thread(site, ThreadEvent::InCallback(&queued)));
        }
        if let Some((fork, started)) = cx.state.threads.fork.clone().zip(cx.state.threads.started.clone())
            && cx.state.facts.range(&fork.1).high == 0
            && site.api.is_none_or(|api| facts::after_fork(api).refusal().is_some())
        {
            cx.emit(&Event::Thread(site, ThreadEvent::AfterFork { fork: &fork.0, started: &started, has_stream }));
            cx.state.threads.fork = None;
        }
    }

    fn judge_context(&mut self, cx: &mut Cx, call: &ApiCall) {
        let current = current(cx);
        let Some(why) = current.why_unbound() else { return };
        let is_new = matches!(why, Unbound::Program);
        let has_started = cx.state.threads.started.as_ref().map(|_| true).or(is_new.then_some(false));
        let has_stream =
            !is_default_stream(call) || call.api.action == Action::Launch && call.get(Role::Params).is_some();
        if facts::without_context(call.api, has_stream, has_started != Some(false)).refusal().is_some() {
            cx.emit(&Event::Thread(&call.site, ThreadEvent::NoContext { why, has_started, has_stream }));
            invalidate_current(cx);
        }
    }

    /// The runtime and the libraries make a context current where there is none.
    fn note_use(&mut self, cx: &mut Cx, site: &Site) {
        let (status, usage) = site.api.map_or((None, ContextUse::Usual), |api| (api.status, api.context));
        let is_driver = status == Some(StatusType::Driver);
        let is_runtime = matches!(status, None | Some(StatusType::Runtime));
        if (is_runtime && usage != ContextUse::Inert || usage == ContextUse::Starts)
            && cx.state.threads.started.is_none()
        {
            cx.state.threads.started = Some(Rc::new(site.clone()));
        }
        if !is_driver && usage == ContextUse::Usual && current(cx).why_unbound().is_some() {
            change(cx, |it| it.push(it.owner()));
        }
    }

    fn follow(&mut self, cx: &mut Cx, call: &ApiCall) {
        let (site, first) = (&call.site, call.arguments.first().map(|it| &it.argument.value));
        let owned = |owner| Owned { owner, span: site.span };
        let device = |value: &Value| value.poly().map(|number| owned(Owner::Device(number.clone())));
        let out = || written(cx.state, call, 8).map(|it| it.address().region).filter(|it| it.is_real());
        let given = || Some(owned(cx.state.threads.owners.get(first?.address().region.0)?.owner.clone()));
        let mut named: Option<(RegionId, Owned)> = None;
        match call.api.context {
            ContextUse::SetsDevice => change(cx, |it| it.set(first.and_then(device))),
            ContextUse::Sets if first == Some(&Value::ZERO) => change(cx, |it| it.pop(site)),
            ContextUse::Sets | ContextUse::Pushes => {
                let (top, pushes) = (given(), call.api.context == ContextUse::Pushes);
                change(cx, |it| if pushes { it.push(top) } else { it.set(top) });
            }
            ContextUse::Creates => {
                named = out().map(|id| (id, owned(Owner::Context(id, cx.state.calls))));
                change(cx, |it| it.push(named.clone().map(|it| it.1)));
            }
            ContextUse::Retains => named = out().zip(call.get(Role::Value).and_then(|it| device(&it.value))),
            ContextUse::Pops => {
                named = out().map(|id| (id, current_owner(cx)));
                change(cx, |it| it.pop(site));
            }
            ContextUse::Destroys => match given().zip(current(cx).owner()) {
                Some((ended, top)) if ended.owner == top.owner => change(cx, |it| it.pop(site)),
                _ => invalidate_current(cx),
            },
            ContextUse::Asks => {
                named = out().filter(|_| !call.api.tentative).map(|id| (id, current_owner(cx)));
                // The program may see to it that there is one.
                if current(cx).why_unbound().is_some() {
                    named = None;
                    invalidate_current(cx);
                }
            }
            _ if call.api.action == Action::SwitchDevice => invalidate_current(cx),
            _ if call.api.by_convention || call.api.signatures.is_empty() => change(cx, Current::invalidate_bottom),
            _ => {}
        }
        self.has_switched |= call.api.action == Action::SwitchDevice;
        if let Some((id, owned)) = named {
            cx.state.threads.owners.insert(id.0, owned);
        }
    }
}

impl Tracker for Threads {
    type Path = Shared<Thread>;

    #[inline]
    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        self.kernel.iter_mut().for_each(|kernel| kernel.note(cx, access.address.region));
    }

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match *call {
            _ if cx.is_in_kernel() => {}
            Call::Launch(site) => {
                self.judge_time(cx, site, false);
                self.note_use(cx, site);
            }
            Call::Api(call) => {
                self.judge_time(cx, &call.site, !is_default_stream(call));
                self.judge_context(cx, call);
                self.note_use(cx, &call.site);
                if self.has_switched {
                    owners::judge_call(cx, call);
                }
            }
            Call::Returned { call, .. } => {
                self.follow(cx, call);
                owners::note_made(cx, call);
            }
            Call::Submitted(launch) if self.has_switched => {
                self.kernel = owners::judge_launch(cx, launch).filter(|_| !self.has_met_unseen)
            }
            Call::Fork(site, result) => {
                cx.state.threads.fork =
                    cx.state.threads.started.as_ref().map(|_| Rc::new((site.clone(), result.clone())))
            }
            Call::LibraryWork { .. } | Call::CheckedLaunch => change(cx, Current::invalidate_bottom),
            Call::Unseen(ref code) => {
                self.has_met_unseen |= !matches!(code, Unseen::Meanwhile);
                if matches!(code, Unseen::Meanwhile) {
                    cx.state.threads.callback = None;
                }
                invalidate_current(cx);
            }
            Call::Tensor(_, TensorCall::Guard { .. }) => invalidate_current(cx),
            _ => {}
        }
    }

    /// Code out of sight that is given a status is a check, and leaves the context as it is.
    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::HandedOver { value: Value::Int(int), .. } = flow
            && int.poly.sources().has(Source::Status)
            && cx.state.clock == cx.state.threads.since.0 + 1
        {
            cx.state.threads.since.0 += 1;
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        match control {
            Control::Starts(Start::Program) => change(cx, |it| *it = Current::unbound(Unbound::Program)),
            Control::Starts(Start::Thread(site)) => {
                change(cx, |it| *it = Current::unbound(Unbound::Thread((*site).clone())))
            }
            Control::Starts(Start::Callback(site)) => cx.state.threads.callback = Some(Rc::new((*site).clone())),
            Control::KernelEnded { launch, .. } => self.kernel.take().into_iter().for_each(|it| it.judge(cx, launch)),
            _ => {}
        }
    }
}
