//! Follows what is computed from unwritten bytes, to tell whether anything looks at it. A benchmark often does not.

use cudalint_base::hash::mix;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, Role};
use cudalint_domain::{Birth, RegionId, Site, Value};
use cudalint_events::contents::ContentsEvent;
use cudalint_events::{Argument, Event};

use super::calls::flat_size;
use crate::model::cuda::ApiCall;
use crate::state::State;
use crate::track::{Call, Cx, Unseen};

/// Where the results of work on unwritten bytes have gone, on all the paths of one entry point.
#[derive(Default)]
pub(super) struct Results {
    /// The work whose results have not left the device, with the buffers that they may have spread to.
    unseen: Vec<(Site, Vec<RegionId>)>,
    /// The work whose results may have left the device, at any time that it ran.
    seen: Vec<Site>,
    /// Stands for the last launch and its arguments. The same again spreads nothing further.
    last_launch: u64,
}

/// The buffers on the device among these regions. `None` if the host, or code out of sight, may see one of them too.
fn private_buffers(cx: &Cx, regions: &[RegionId]) -> Option<Vec<RegionId>> {
    let mut buffers = Vec::new();
    for &id in regions {
        let region = cx.state.region(id)?;
        match (region.kind, &region.birth) {
            (Some(MemoryKind::Device | MemoryKind::Pool), Birth::Allocated(_)) => buffers.push(id),
            (Some(MemoryKind::Pageable | MemoryKind::Local | MemoryKind::Shared), _) => {}
            _ => return None,
        }
    }
    Some(buffers)
}

/// The memory on the device that a library routine is given, unless the routine may give the host a result.
pub(super) fn operands(call: &ApiCall) -> Option<Vec<RegionId>> {
    let all = call.all(Role::DeviceIn).chain(call.all(Role::DeviceOut)).map(|it| it.argument.pointer().region);
    (call.api.asynchronous && call.get(Role::DeviceOut).is_some()).then(|| all.filter(|id| id.is_real()).collect())
}

/// The buffer that a copy or a fill replaces in full, as after a warm-up.
fn overwritten(cx: &Cx, call: &ApiCall) -> Option<RegionId> {
    let (to, size) = (call.get(Role::Dst)?.pointer(), flat_size(call)?);
    (to.offset.is_zero() && cx.state.region(to.region)?.extent == Some(size)).then_some(to.region)
}

impl Results {
    /// This work has depended on unwritten bytes. `None` stands for results that may go anywhere.
    pub fn add(&mut self, cx: &Cx, site: &Site, outputs: Option<&[RegionId]>) {
        match outputs.and_then(|it| private_buffers(cx, it)).filter(|it| !it.is_empty()) {
            Some(buffers) => self.unseen.push((site.clone(), buffers)),
            None => self.seen.push(site.clone()),
        }
    }

    pub fn call(&mut self, cx: &Cx, call: &Call) {
        if let Call::Submitted(launch) = call {
            let key = launch.arguments.iter().map(|it| it.value.key()).fold(launch.site.id().key(), mix);
            if std::mem::replace(&mut self.last_launch, key) == key {
                return;
            }
        }
        let (inputs, outputs) = match call {
            _ if self.unseen.is_empty() => return,
            Call::Submitted(launch) => {
                let is_number = |it: &&Argument| it.element.is_none() && matches!(it.value, Value::Unknown(_));
                let buffers = cx.buffers_of(launch.arguments.iter().filter(|it| !is_number(it)).map(|it| &it.value));
                (buffers.clone(), Some(buffers))
            }
            Call::Api(call)
                if !matches!(call.api.action, Action::Release(_) | Action::Allocate(_) | Action::Launch) =>
            {
                if let Some(id) = overwritten(cx, call) {
                    self.unseen.iter_mut().for_each(|(_, held)| held.retain(|it| *it != id));
                }
                let given = call.arguments.iter().filter(|it| it.parameter.role != Role::Dst);
                (cx.reachable(given.filter_map(|it| it.argument.value.region())), operands(call))
            }
            Call::Reads { argument, .. } => (vec![argument.pointer().region], None),
            Call::LibraryWork { used, .. } => (used.to_vec(), None),
            Call::Unseen(Unseen::Cuda { .. }) if !cx.is_in_kernel() => {
                return self.seen.extend(self.unseen.drain(..).map(|(site, _)| site));
            }
            _ => return,
        };
        let spread = Vec::from_iter(self.unseen.extract_if(.., |(_, held)| held.iter().any(|id| inputs.contains(id))));
        for (site, mut held) in spread {
            let outputs = outputs.as_ref().map(|outputs| {
                held.retain(|id| !outputs.contains(id));
                [&held[..], outputs].concat()
            });
            self.add(cx, &site, outputs.as_deref());
        }
    }

    /// These are all the paths that have reached the end of the entry point.
    pub fn end(&mut self, cx: &mut Cx, ends: &[State]) {
        let is_gone = |end: &State, id: RegionId| {
            end.region(id).is_none_or(|it| !it.escaped && (it.ending().is_some() || cx.context.in_main))
        };
        let is_kept = |held: &[RegionId]| !ends.iter().all(|end| held.iter().all(|id| is_gone(end, *id)));
        self.seen.extend(self.unseen.extract_if(.., |(_, held)| is_kept(held)).map(|(site, _)| site));
        for (site, _) in
            self.unseen.iter().filter(|(site, _)| self.seen.iter().all(|it| it.name_span != site.name_span))
        {
            cx.emit(&Event::Contents(site, ContentsEvent::Discarded));
        }
    }
}
