//! Finds a pointer of unknown kind that one path dereferences both on the host and in a kernel.
//!
//! Only managed and pinned memory allow that. So it is a fault where the project gives the pointer's variable device
//! memory, and nothing of those kinds.

use cudalint_base::hash::mix;
use cudalint_domain::{RegionId, Shared, Site};
use cudalint_events::Event;
use cudalint_symbolic::Condition;

use super::{Control, Cx, Flow, PathFact, Tracker};

#[derive(Default)]
pub(crate) struct Sides {
    /// What the running kernel has dereferenced, whatever its flags are.
    by_kernel: Vec<RegionId>,
}

/// The first use of each pointer on each side, on all the paths that have joined this one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uses {
    on_host: Vec<Use>,
    in_kernel: Vec<Use>,
}

#[derive(Clone, Debug)]
struct Use {
    pointer: RegionId,
    site: Site,
    /// A hash of the tests of flags that lead to the use. A test that guards only one side may say what the memory is:
    ///
    /// ```text
    /// if (on_gpu) work<<<1, 1>>>(data);
    /// if (!on_gpu) data[0] = 1;
    /// ```
    modes: u64,
}

impl Use {
    fn new(cx: &Cx, pointer: RegionId, site: Site) -> Use {
        Use {
            pointer,
            site,
            modes: cx.state.decisions_since(0).filter(|it| it.tests_flag()).map(Condition::id).fold(0, mix),
        }
    }
}

fn use_of(uses: &[Use], pointer: RegionId) -> Option<&Use> {
    uses.iter().find(|it| it.pointer == pointer)
}

impl PathFact for Uses {
    fn join(&mut self, other: &Self) {
        self.on_host.retain(|it| use_of(&other.on_host, it.pointer).is_some());
        self.in_kernel.retain(|it| use_of(&other.in_kernel, it.pointer).is_some());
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
        } else if use_of(&cx.state.sides.on_host, region).is_none() {
            let first = Use::new(cx, region, cx.context.site(by, span));
            cx.state.sides.on_host.push(first);
            judge(cx, region);
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        let Control::KernelEnded { launch, .. } = control else { return };
        for region in std::mem::take(&mut self.by_kernel) {
            if use_of(&cx.state.sides.in_kernel, region).is_none() && !launch.pageable_access {
                let first = Use::new(cx, region, launch.site.clone());
                cx.state.sides.in_kernel.push(first);
                judge(cx, region);
            }
        }
    }
}

fn judge(cx: &mut Cx, id: RegionId) {
    let uses = use_of(&cx.state.sides.on_host, id).cloned().zip(use_of(&cx.state.sides.in_kernel, id).cloned());
    if let Some((host, launch)) = uses.filter(|(a, b)| a.modes == b.modes && !cx.is_muted)
        && let Some(region) = cx.device_memory_behind(id)
    {
        cx.emit(&Event::BothSides { host: &host.site, launch: &launch.site, region: &region });
    }
}
