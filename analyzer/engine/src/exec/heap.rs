//! Allocation and release, by whichever allocator.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{
    Allocation, Allocator, Birth, Cause, Element, Ending, Int, Life, Pointer, Region, RegionId, Rest, Site, Unwritten,
};
use cudalint_events::{Argument, Event};
use cudalint_symbolic::Answer;

use super::Executor;

impl Executor<'_, '_> {
    pub(crate) fn allocate(&mut self, kind: MemoryKind, allocation: Allocation, rest: Rest) -> Pointer {
        let id = RegionId(self.fresh());
        let extent = allocation.size.as_ref().map(|size| size.poly.clone());
        let is_blank = allocation.allocator == Allocator::Cuda && matches!(kind, MemoryKind::Device | MemoryKind::Pool);
        let unwritten = is_blank.then(|| Unwritten::all_of(&allocation));
        let region = Region::new(kind, extent, Birth::Allocated(Rc::new(allocation)), rest);
        self.state.regions.insert(id.0, Region { unwritten, ..region });
        id.start()
    }

    /// Allocates as `malloc` or `new` does, on the host or in a kernel.
    pub(crate) fn allocate_on_heap(
        &mut self,
        allocator: Allocator,
        size: Int,
        element: Option<Element>,
        rest: Rest,
        site: Site,
    ) -> Pointer {
        let kind = if self.context.launch.is_some() { MemoryKind::DeviceHeap } else { MemoryKind::Pageable };
        self.allocate(kind, Allocation { size: Some(size), element, ..Allocation::new(site, allocator) }, rest)
    }

    pub(crate) fn release(&mut self, site: &Site, releaser: Releaser, target: &Argument) {
        self.apply_before_release(target.pointer().region);
        self.emit(&Event::Release { site, releaser, target });
        self.end_life(target, site, Cause::Released(releaser));
    }

    pub(crate) fn end_life(&mut self, target: &Argument, site: &Site, cause: Cause) {
        self.watch_release(&target.value, site);
        if let Some((state, target)) = self.as_constructed(site, target) {
            let own = std::mem::replace(&mut self.state, state);
            self.emit(&Event::Release { site, releaser: Releaser::Other, target: &target });
            self.state = own;
        }
        let pointer = target.pointer();
        let is_there = self.truth(&target.value);
        if !pointer.region.is_real() || self.state.facts.decide(&is_there) == Answer::No {
            return;
        }
        let region = self.state.region_mut(pointer.region);
        region.invalidate_likeness();
        match region.birth {
            _ if region.ending().is_some() => {}
            Birth::Local(..) | Birth::Global(..) | Birth::Unnamed => {}
            // This may be another block than the one that the region's start is in.
            _ if !pointer.offset.is_zero() => region.life = Life::Unknown,
            _ => {
                region.life = Life::Ended(Rc::new(Ending { site: site.clone(), cause }));
                region.cells.clear();
                region.rest = Rest::Unknown(1);
            }
        }
    }
}
