//! Finds an event that a loop records on one stream after another, and that is waited for only afterwards.
//!
//! The wait is then for the last stream alone. The tracker of streams sees that where it knows the streams and their
//! work; this one needs neither.

use cudalint_cuda::api::{Action, Ordering, Role};
use cudalint_domain::{RegionId, Shared, Site};
use cudalint_events::Event;

use super::{Call, Cx, PathFact, Tracker};
use crate::model::cuda::ApiCall;

#[derive(Default)]
pub(crate) struct EventRecords;

#[derive(Clone, Debug)]
struct Record {
    event: RegionId,
    stream: RegionId,
    site: Site,
    /// The same call has recorded it on another stream before, and nothing has waited since.
    hides_earlier: bool,
    /// Something may have waited since, on some path.
    is_awaited: bool,
}

/// The last record of each event.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastRecords(Vec<Record>);

impl PathFact for LastRecords {
    /// Keeps a record that hides an earlier one on either path, since a loop that may make several passes is taken to
    /// make them.
    fn join(&mut self, other: &Self) {
        for theirs in &other.0 {
            match self.0.iter_mut().find(|it| it.event == theirs.event) {
                Some(mine) => {
                    let is_awaited = mine.is_awaited || theirs.is_awaited;
                    *mine = Record { is_awaited, ..if theirs.hides_earlier { theirs } else { &*mine }.clone() };
                }
                None => self.0.push(theirs.clone()),
            }
        }
    }
}

impl Tracker for EventRecords {
    type Path = Shared<LastRecords>;

    #[inline]
    fn call(&mut self, cx: &mut Cx, call: &Call) {
        let may_wait = match call {
            Call::Api(call) if call.api.action == Action::RecordEvent => return record(cx, call),
            _ if cx.state.event_records.0.iter().all(|it| it.is_awaited) || cx.is_in_kernel() => false,
            Call::Api(call) => {
                judge(cx, call);
                !only_queues(call)
            }
            other => matches!(other, Call::Unseen(_) | Call::CheckedLaunch),
        };
        if may_wait {
            cx.state.event_records.0.iter_mut().for_each(|it| it.is_awaited = true);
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
    let earlier = cx.state.event_records.0.extract_if(.., |it| it.event == event).last().filter(|it| !it.is_awaited);
    let is_same_call = |it: &Record| it.site.id() == site.id() && it.site.stack.id == site.stack.id;
    let hides_earlier = earlier.is_some_and(|it| is_same_call(&it) && (it.stream != stream || it.hides_earlier));
    if stream.is_real() && event.is_real() {
        cx.state.event_records.0.push(Record { event, stream, site, hides_earlier, is_awaited: false });
    }
}

fn judge(cx: &mut Cx, call: &ApiCall) {
    // The legacy stream may wait for all the others anyway.
    let waits = match call.api.action {
        Action::WaitEvent => call.or_zero(Role::Stream).value.constant().is_none(),
        other => other == Action::SynchronizeEvent,
    };
    let event = call.or_zero(Role::Event).pointer().region;
    let is_hiding = |it: &&Record| it.event == event && it.hides_earlier && !it.is_awaited;
    if let Some(last) = cx.state.event_records.0.iter().find(is_hiding).filter(|_| waits).cloned() {
        cx.emit(&Event::WaitsForLastRecord { wait: &call.site, record: &last.site });
    }
}
