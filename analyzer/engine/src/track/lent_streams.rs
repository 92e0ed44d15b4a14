//! Finds work on the default stream in a function that its caller has given a stream.

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, Role};
use cudalint_cuda::facts::NON_BLOCKING;
use cudalint_domain::{Int, Site, Value};
use cudalint_events::Event;
use cudalint_symbolic::{Answer, Condition, Range};

use super::{Call, Cx, PathFact, Tracker, Unseen};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct LentStreams;

#[derive(Clone, Debug, Default)]
pub(crate) struct Order {
    /// Something may have waited since work last went to a stream that is not the default.
    has_waited: bool,
    /// Such work has been queued since the last wait.
    is_busy: bool,
    /// The work that has been reported since the last wait.
    reported: Vec<Site>,
}

impl PathFact for Order {
    fn join(&mut self, other: &Self) {
        self.has_waited |= other.has_waited;
        self.is_busy &= other.is_busy;
        let more =
            Vec::from_iter(other.reported.iter().filter(|it| self.reported.iter().all(|own| own.id() != it.id())));
        self.reported.extend(more.into_iter().cloned());
    }
}

impl Tracker for LentStreams {
    type Path = Order;

    fn call(&mut self, cx: &mut Cx, call: &Call) {
        match call {
            _ if cx.is_in_kernel() => {}
            Call::Submitted(launch) => queue(cx, &launch.site, &launch.stream.value),
            Call::LibraryWork { site, stream } => queue(cx, site, stream),
            Call::Api(call) => before_call(cx, call),
            Call::Unseen(Unseen::Cuda { .. }) => cx.state.lent_streams.has_waited = true,
            _ => {}
        }
    }
}

fn before_call(cx: &mut Cx, call: &ApiCall) {
    let stream = call.or_zero(Role::Stream).value;
    match call.api.action {
        // A copy that the host waits for is in order, unless the stream has yet to write its source.
        Action::Copy if !call.api.asynchronous && !(cx.state.lent_streams.is_busy && ends_on_host(cx, call)) => {}
        Action::Copy | Action::Fill => queue(cx, &call.site, &stream),
        Action::SynchronizeDevice | Action::SynchronizeStream | Action::SynchronizeEvent | Action::WaitEvent => {
            let covers_default = call.api.action != Action::SynchronizeStream || stream == Value::ZERO;
            let Order { reported, .. } = std::mem::take(&mut cx.state.lent_streams);
            cx.state.lent_streams.has_waited = true;
            for site in reported.iter().filter(|_| covers_default) {
                cx.emit(&Event::IgnoredStream { site, stream: None });
            }
        }
        _ => {}
    }
}

fn ends_on_host(cx: &Cx, call: &ApiCall) -> bool {
    let kind = cx.state.region(call.or_zero(Role::Dst).pointer().region).and_then(|it| it.kind);
    matches!(kind, Some(MemoryKind::Pageable | MemoryKind::Pinned))
}

fn queue(cx: &mut Cx, site: &Site, stream: &Value) {
    if *stream != Value::ZERO {
        (cx.state.lent_streams.is_busy, cx.state.lent_streams.has_waited) = (true, false);
    } else if !cx.state.lent_streams.has_waited
        && let [(name, span, lent)] = &cx.stream_parameters()[..]
        && may_not_wait_for_default(cx, lent)
    {
        cx.emit(&Event::IgnoredStream { site, stream: Some((*name, *span)) });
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
