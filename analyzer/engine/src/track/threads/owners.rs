//! The device of each stream, event, handle and allocation, and the uses that need two of them to agree.

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, Role, StatusType};
use cudalint_domain::{RegionId, Site, Value};
use cudalint_events::threads::{Owned, Owner, Pair, ThreadEvent};
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Answer, Condition};

use super::{current, current_owner, written};
use crate::model::cuda::ApiCall;
use crate::track::Cx;

/// A program that has one of these may let a device reach another's memory.
const PEER_ACCESS: [&str; 4] =
    ["cudaDeviceEnablePeerAccess", "cuCtxEnablePeerAccess", "ncclCommInitAll", "cublasXtDeviceSelect"];

/// Whether the call is of a library whose handles belong to one device, as those of cuBLAS do.
fn has_device_handle(call: &ApiCall) -> bool {
    !matches!(call.api.status, Some(StatusType::Runtime | StatusType::Driver | StatusType::Nccl | StatusType::Nvrtc))
}

pub(super) fn note_made(cx: &mut Cx, call: &ApiCall) {
    let is_owned = match call.api.action {
        Action::Allocate(kind) => kind == MemoryKind::Device,
        // One that is made in a green context is given that context first.
        Action::Create(HandleKind::Stream) => call.arguments.get(1).is_none_or(|it| it.parameter.role != Role::Value),
        Action::Create(kind) => kind == HandleKind::Event || has_device_handle(call),
        _ => false,
    };
    if is_owned && let Some(made) = written(cx.state, call, 8).and_then(|it| it.region()) {
        let owned = Owned { span: call.site.span, ..current_owner(cx) };
        cx.state.threads.owners.insert(made.0, owned);
    }
}

fn owner_of(cx: &Cx, value: &Value) -> Option<Owned> {
    cx.state.threads.owners.get(value.region()?.0).cloned()
}

fn are_apart(cx: &Cx, own: &Owned, other: &Owned, counts_contexts: bool) -> bool {
    match (&own.owner, &other.owner) {
        (Owner::Device(a), Owner::Device(b)) => cx.state.facts.decide(&Condition::equal(a, b)) == Answer::No,
        (Owner::Unknown(seen), Owner::Context(_, made)) | (Owner::Context(_, made), Owner::Unknown(seen)) => {
            counts_contexts && seen < made
        }
        (Owner::Unknown(_), _) | (_, Owner::Unknown(_)) => false,
        (a, b) => counts_contexts && a != b,
    }
}

/// Two contexts may be of one device, which is enough for all but events.
fn judge(cx: &mut Cx, site: &Site, pair: Pair, own: Option<Owned>, other: Option<Owned>) {
    let counts_contexts = matches!(pair, Pair::EventAndStream | Pair::Events);
    if let Some((own, other)) = own.zip(other).filter(|(own, other)| are_apart(cx, own, other, counts_contexts)) {
        cx.emit(&Event::Thread(site, ThreadEvent::Apart { pair, own: &own, other: &other }));
    }
}

pub(super) fn judge_call(cx: &mut Cx, call: &ApiCall) {
    let of = |role| owner_of(cx, &call.get(role)?.value);
    let (pair, own, other) = match call.api.action {
        Action::RecordEvent if super::is_default_stream(call) => {
            (Pair::EventAndStream, of(Role::Event), current(cx).owner())
        }
        Action::RecordEvent => (Pair::EventAndStream, of(Role::Event), of(Role::Stream)),
        Action::ElapsedTime => (Pair::Events, of(Role::Event), of(Role::EndEvent)),
        Action::Compute if has_device_handle(call) => (Pair::Handle, of(Role::Handle), current(cx).owner()),
        _ => return,
    };
    judge(cx, &call.site, pair, own, other);
}

/// A kernel that is running, and the first memory of another device that it has used.
pub(super) struct Kernel {
    device: Owned,
    foreign: Option<RegionId>,
}

pub(super) fn judge_launch(cx: &mut Cx, launch: &Launch) -> Option<Kernel> {
    let (device, stream) = (current(cx).owner()?, owner_of(cx, &launch.stream.value));
    // The driver launches in the stream's own context.
    if launch.site.api.is_some_and(|api| api.status == Some(StatusType::Driver)) {
        return None;
    }
    let is_refused = stream.as_ref().is_some_and(|it| are_apart(cx, it, &device, false));
    judge(cx, &launch.site, Pair::StreamOfLaunch, stream, Some(device.clone()));
    (!is_refused).then_some(Kernel { device, foreign: None })
}

impl Kernel {
    pub fn note(&mut self, cx: &Cx, region: RegionId) {
        let is_foreign =
            || cx.state.threads.owners.get(region.0).is_some_and(|it| are_apart(cx, it, &self.device, false));
        if self.foreign.is_none() && cx.is_in_kernel() && !cx.is_muted && is_foreign() {
            self.foreign = Some(region);
        }
    }

    pub fn judge(self, cx: &mut Cx, launch: &Launch) {
        if let Some(region) = self.foreign.filter(|_| !PEER_ACCESS.iter().any(|it| cx.program_mentions(it))) {
            let own = cx.state.threads.owners.get(region.0).cloned();
            judge(cx, &launch.site, Pair::MemoryOfKernel(region), own, Some(self.device));
        }
    }
}
