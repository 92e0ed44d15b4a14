//! Finds an event that a loop records on one stream after another, and that is waited for only afterwards.
//!
//! The wait is then for the last stream alone. The tracker of streams sees that where it knows the streams and their work;
//! this one needs neither.

use cudalint_cuda::api::{Action, Ordering, Role};
use cudalint_domain::{RegionId, Shared, Site};
use cudalint_events::Event;

use super::{Call, Cx, PathFact, Tracker};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct Records;

#[derive(Clone, Debug)]
struct Record {
    event: RegionId,
    stream: RegionId,
    site: Site,
    /// The same call has recorded it on another stream before, and nothing has waited since.
    hides_earlier: bool,
}

/// The last record of each event since anything has waited.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unawaited(Vec<Record>);

impl PathFact for Unawaited {
    /// A loop that may make several passes is taken to.
    fn join(&mut self, other: &Self) {
        for theirs in &other.0 {
            match self.0.iter_mut().find(|it| it.event == theirs.event) {
                Some(mine) if theirs.hides_earlier => *mine = theirs.clone(),
                Some(_) => {}
                None => self.0.push(theirs.clone()),
            }
        }
    }
}

impl Tracker for Records {
    type Path = Shared<Unawaited>;

    #[inline]
    fn call(&mut self, cx: &mut Cx, call: &Call) {
        let may_wait = match call {
            Call::Api(call) if call.api.action == Action::RecordEvent => return record(cx, call),
            _ if cx.state.records.0.is_empty() || cx.is_in_kernel() => false,
            Call::Api(call) => {
                judge(cx, call);
                !only_queues(call)
            }
            other => matches!(other, Call::Unseen(_) | Call::CheckedLaunch),
        };
        if may_wait {
            cx.state.records.0.clear();
        }
    }
}

fn only_queues(call: &ApiCall) -> bool {
    match call.api.action {
        Action::GetLastError | Action::PeekLastError | Action::SwitchDevice | Action::SetStream | Action::Launch => {
            true
        }
        Action::WaitEvent => false,
        _ => call.api.asynchronous && call.api.ordering == Ordering::None,
    }
}

fn record(cx: &mut Cx, call: &ApiCall) {
    let [event, stream] = [Role::Event, Role::Stream].map(|role| call.or_zero(role));
    let (event, stream, site) = (event.pointer().region, stream.pointer().region, call.site.clone());
    let earlier = cx.state.records.0.extract_if(.., |it| it.event == event).last();
    let is_same_call = |it: &Record| it.site.id() == site.id() && it.site.stack.id == site.stack.id;
    let hides_earlier = earlier.is_some_and(|it| is_same_call(&it) && (it.stream != stream || it.hides_earlier));
    if stream.is_real() && event.is_real() {
        cx.state.records.0.push(Record { event, stream, site, hides_earlier });
    }
}

fn judge(cx: &mut Cx, call: &ApiCall) {
    // The legacy stream may wait for all the others anyway.
    let waits = match call.api.action {
        Action::WaitEvent => call.or_zero(Role::Stream).value.constant().is_none(),
        other => other == Action::SynchronizeEvent,
    };
    let event = call.or_zero(Role::Event).pointer().region;
    if let Some(last) = cx.state.records.0.iter().find(|it| waits && it.event == event && it.hides_earlier).cloned() {
        cx.emit(&Event::WaitsForLastRecord { wait: &call.site, record: &last.site });
    }
}
