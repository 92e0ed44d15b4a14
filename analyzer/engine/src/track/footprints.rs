//! Keeps a kernel's accesses with the tests that lead to each, for the rules to compare.

use cudalint_base::limits::Limit;
use cudalint_cuda::MemoryKind;
use cudalint_domain::RegionId;
use cudalint_events::{Event, EventKind, Footprint};
use cudalint_symbolic::{Atom, Condition, Poly, Source};

use super::{Control, Cx, Flow, MemoryAccess, Tracker};

/// The accesses of the running kernel, and the numbers that it has loaded.
#[derive(Default)]
pub(crate) struct Footprints {
    all: Vec<Footprint>,
    loaded: Vec<Atom>,
}

fn is_own(cx: &Cx, region: RegionId) -> bool {
    cx.state.region(region).is_some_and(|it| it.kind == Some(MemoryKind::Local))
}

impl Tracker for Footprints {
    type Path = ();

    fn access(&mut self, cx: &mut Cx, &MemoryAccess { address, size, span, writes }: &MemoryAccess) {
        let Some(launch) = cx.context.launch.as_ref().filter(|_| !cx.is_muted && !is_own(cx, address.region)) else {
            return;
        };
        if address.offset.sources().has_index()
            && cx.is_wanted(EventKind::Footprint)
            && !Limit::Footprints.is_passed(self.all.len() + 1)
        {
            self.all.push(Footprint {
                site: cx.site_at(span),
                region: address.region,
                offset: address.offset.clone(),
                size: size.clone(),
                writes,
                extent: cx.state.region(address.region).and_then(|it| it.extent.clone()),
                tests: cx.state.decisions_since(launch.decisions).flat_map(Condition::conjuncts).collect(),
            });
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        if let Flow::Loaded { address, value } = flow
            && cx.is_in_kernel()
            && !is_own(cx, address.region)
            && cx.state.region(address.region).is_some_and(|it| it.kind.is_some() || it.extent.is_none())
        {
            let symbol = value.poly().and_then(Poly::as_atom);
            self.loaded.extend(symbol.filter(|it| it.is_symbol(Source::Opaque)).cloned());
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        if let Control::KernelEnded { launch, .. } = control {
            let Footprints { all, loaded } = std::mem::take(self);
            for access in all.iter().filter(|it| it.offset.sources().has(Source::Thread)) {
                cx.emit(&Event::Footprint { access, launch, all: &all, loaded: &loaded });
            }
        }
    }
}
