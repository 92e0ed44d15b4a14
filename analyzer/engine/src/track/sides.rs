//! Finds a pointer of unknown kind that one path dereferences both on the host and in a kernel.
//!
//! Only managed and pinned memory allow that. So it is a fault where the project gives the pointer's variable device
//! memory, and nothing of those kinds.

use cudalint_domain::{RegionId, Shared, Site};
use cudalint_events::Event;

use super::{Control, Cx, Flow, PathFact, Tracker};

#[derive(Default)]
pub(crate) struct Sides {
    /// What the running kernel has dereferenced, whatever its flags are.
    by_kernel: Vec<RegionId>,
}

/// The first use of each pointer on each side, on all the paths that have joined this one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uses {
    on_host: Vec<(RegionId, Site)>,
    in_kernel: Vec<(RegionId, Site)>,
}

fn site_of(uses: &[(RegionId, Site)], id: RegionId) -> Option<&Site> {
    uses.iter().find(|it| it.0 == id).map(|it| &it.1)
}

impl PathFact for Uses {
    fn join(&mut self, other: &Self) {
        self.on_host.retain(|it| site_of(&other.on_host, it.0).is_some());
        self.in_kernel.retain(|it| site_of(&other.in_kernel, it.0).is_some());
    }
}

impl Tracker for Sides {
    type Path = Shared<Uses>;

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        let Flow::DereferencedUnknown { region, by, span } = *flow else { return };
        if let Some(launch) = &cx.context.launch {
            let is_sure = || cx.state.decisions_since(launch.decisions).all(|it| it.poly().sources().has_index());
            self.by_kernel.extend((!self.by_kernel.contains(&region) && is_sure()).then_some(region));
        } else if site_of(&cx.state.sides.on_host, region).is_none() {
            cx.state.sides.on_host.push((region, cx.context.site(by, span)));
            judge(cx, region);
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        let Control::KernelEnded { launch, .. } = control else { return };
        for region in std::mem::take(&mut self.by_kernel) {
            if site_of(&cx.state.sides.in_kernel, region).is_none() && !launch.pageable_access {
                cx.state.sides.in_kernel.push((region, launch.site.clone()));
                judge(cx, region);
            }
        }
    }
}

fn judge(cx: &mut Cx, id: RegionId) {
    let uses = site_of(&cx.state.sides.on_host, id).cloned().zip(site_of(&cx.state.sides.in_kernel, id).cloned());
    if let Some((host, launch)) = uses.filter(|_| !cx.is_muted)
        && let Some(region) = cx.device_memory_behind(id)
    {
        cx.emit(&Event::BothSides { host: &host, launch: &launch, region: &region });
    }
}
