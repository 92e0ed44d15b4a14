//! Finds work on the default stream in a function that is given a stream, or that has one for the same buffers.

use std::cell::OnceCell;
use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, Role};
use cudalint_cuda::facts::{NON_BLOCKING, Operand, Wait, transfer_wait};
use cudalint_domain::{Int, RegionId, Shared, Site, Value};
use cudalint_events::{Event, Ignored};
use cudalint_symbolic::{Answer, Condition, Range};

use super::{Call, Cx, PathFact, Tracker, Unseen};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct LentStreams {
    /// The unit makes streams that do not wait for the default one.
    has_non_blocking: OnceCell<bool>,
}

/// The work that one path has queued since it last waited.
#[derive(Clone, Debug, Default)]
pub(crate) struct SinceWait {
    /// Something may have waited since work last went to a stream that is not the default.
    has_waited: bool,
    /// Such work has been queued since the last wait.
    is_busy: bool,
    /// The work that has been reported since the last wait.
    reported: Vec<Site>,
    /// All the work since then, on the default stream and on streams from out of sight.
    queued: Vec<Rc<Work>>,
}

#[derive(Debug)]
struct Work {
    site: Site,
    is_on_default: bool,
    buffers: Vec<RegionId>,
}

impl PathFact for SinceWait {
    fn join(&mut self, other: &Self) {
        self.has_waited |= other.has_waited;
        self.is_busy &= other.is_busy;
        self.queued.retain(|own| other.queued.iter().any(|it| Rc::ptr_eq(it, own)));
        let more =
            Vec::from_iter(other.reported.iter().filter(|it| self.reported.iter().all(|own| own.id() != it.id())));
        self.reported.extend(more.into_iter().cloned());
    }
}

impl Tracker for LentStreams {
    type Path = Shared<SinceWait>;

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            _ if cx.is_in_kernel() => {}
            Call::Submitted(launch) => {
                self.compare(cx, &launch.site, &launch.stream.value, launch.arguments.iter().map(|it| &it.value));
                queue(cx, &launch.site, &launch.stream.value);
            }
            Call::LibraryWork { site, stream, .. } => queue(cx, site, stream),
            Call::Api(call) => self.before_call(cx, call),
            Call::Unseen(Unseen::Cuda { .. }) => {
                cx.state.lent_streams.has_waited = true;
                cx.state.lent_streams.queued.clear();
            }
            _ => {}
        }
    }
}

impl LentStreams {
    fn before_call(&self, cx: &mut Cx, call: &ApiCall) {
        let stream = call.or_zero(Role::Stream).value;
        match call.api.action {
            Action::Copy if !call.api.asynchronous && !cx.state.lent_streams.is_busy => await_default(cx, call),
            // A copy that the host waits for is in order, unless the stream has yet to write its source.
            Action::Copy if !call.api.asynchronous && !ends_on_host(cx, call) => {}
            Action::Copy | Action::Fill => {
                self.compare(
                    cx,
                    &call.site,
                    &stream,
                    [Role::Dst, Role::Src].into_iter().filter_map(|role| Some(&call.get(role)?.value)),
                );
                queue(cx, &call.site, &stream);
            }
            Action::SynchronizeDevice | Action::SynchronizeStream | Action::SynchronizeEvent | Action::WaitEvent => {
                let covers_default = call.api.action != Action::SynchronizeStream || stream == Value::ZERO;
                if covers_default {
                    retract_reported(cx);
                }
                *cx.state.lent_streams = SinceWait { has_waited: true, ..SinceWait::default() };
            }
            _ => {}
        }
    }

    /// Reports work that shares a buffer with earlier work, where one is on the default stream and the other on a
    /// stream from out of sight. The tracker of streams does that for the streams that it has seen made.
    fn compare<'v>(&self, cx: &mut Cx, site: &Site, stream: &Value, operands: impl Iterator<Item = &'v Value>) {
        let is_on_default = *stream == Value::ZERO;
        let is_foreign = matches!(stream, Value::Unknown(_)) && may_not_wait_for_default(cx, stream);
        if !is_on_default && !is_foreign {
            return;
        }
        let work = Rc::new(Work { site: site.clone(), is_on_default, buffers: cx.buffers_of(operands) });
        for earlier in cx.state.lent_streams.queued.clone().iter().filter(|it| it.is_on_default != is_on_default) {
            let (default, other) = if is_on_default { (&work, earlier) } else { (earlier, &work) };
            let has_both = other.site.stack.chain().any(|frame| frame.id == default.site.stack.id);
            if has_both
                && default.buffers.iter().any(|it| other.buffers.contains(it))
                && *self.has_non_blocking.get_or_init(|| cx.mentions("cudaStreamNonBlocking"))
            {
                cx.emit(&Event::IgnoredStream(&default.site, Ignored::SameBuffer(&other.site)));
            }
        }
        let queued = &mut cx.state.lent_streams.queued;
        if Limit::Queued.is_passed(queued.len() + 1) {
            queued.remove(0);
        }
        queued.push(work);
    }
}

fn kind_of(cx: &Cx, call: &ApiCall, role: Role) -> Option<MemoryKind> {
    cx.state.region(call.or_zero(role).pointer().region).and_then(|it| it.kind)
}

fn ends_on_host(cx: &Cx, call: &ApiCall) -> bool {
    matches!(kind_of(cx, call, Role::Dst), Some(MemoryKind::Pageable | MemoryKind::Pinned))
}

/// A copy that the host waits for ends the default stream's earlier work. In a loop, more may come after the last copy.
fn await_default(cx: &mut Cx, copy: &ApiCall) {
    let operand = |role| Operand { kind: kind_of(cx, copy, role), side: None };
    if transfer_wait(Some(operand(Role::Src)), operand(Role::Dst), false, false) != Wait::Nothing && !cx.is_in_loop() {
        retract_reported(cx);
    }
}

fn retract_reported(cx: &mut Cx) {
    for site in std::mem::take(&mut cx.state.lent_streams.reported) {
        cx.emit(&Event::IgnoredStream(&site, Ignored::Awaited));
    }
}

fn queue(cx: &mut Cx, site: &Site, stream: &Value) {
    if *stream != Value::ZERO {
        (cx.state.lent_streams.is_busy, cx.state.lent_streams.has_waited) = (true, false);
    } else if !cx.state.lent_streams.has_waited
        && let [(name, span, lent)] = &cx.stream_parameters()[..]
        && may_not_wait_for_default(cx, lent)
    {
        cx.emit(&Event::IgnoredStream(site, Ignored::Parameter(*name, *span)));
        cx.state.lent_streams.reported.push(site.clone());
    }
}

/// A stream that was made without flags is ordered with the default stream.
fn may_not_wait_for_default(cx: &Cx, stream: &Value) -> bool {
    let made = cx.state.region(stream.address().region).filter(|it| it.handle() == Some(HandleKind::Stream));
    let flags = made.and_then(|it| cx.state.facts.constant(it.allocation()?.flags.as_ref()?));
    let is_null = Condition::Zero(Int::opaque(stream.address().region.0, Range::ALL).poly);
    stream.poly().is_none()
        && flags.is_none_or(|it| it & NON_BLOCKING != 0)
        && cx.state.facts.decide(&is_null) != Answer::Yes
}
