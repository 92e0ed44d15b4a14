//! The room in a container's block, and the move to a larger block that leaves old pointers dangling.

use cudalint_cuda::MemoryKind;
use cudalint_domain::{Allocation, Allocator, Pointer, Region, RegionId, Site};
use cudalint_symbolic::{Condition, Poly};

use crate::exec::Executor;
use crate::exec::operand::Operand;

impl Executor<'_, '_> {
    /// A new block with the same elements, where the old one is sure to have no room for `size` bytes. The caller
    /// releases the old one.
    ///
    /// A first block has just the room that is asked for, if it `is_sized`, as by `resize`.
    pub(super) fn grow(&mut self, block: &Operand, size: Poly, is_sized: bool, site: Site) -> Option<Pointer> {
        let (old, element) = (block.value.address(), block.ty.pointee().cloned().unwrap_or_default());
        let region = self.state.region(old.region).filter(|it| it.extent.is_some())?;
        let room = region.capacity.clone()?;
        if room.is_zero() && is_sized {
            self.state.region_mut(old.region).capacity = Some(size.clone());
        }
        // An object with constructors of its own may point into itself, so its bytes do not stand for it.
        if room.is_zero() || !self.is_certain(&Condition::less(&room, &size)) || !self.is_plain(&element) {
            return None;
        }
        let region = self.state.region(old.region)?.clone();
        let element = self.element_of(&block.ty);
        let allocation = Allocation { size: Some(size.into()), element, ..Allocation::new(site, Allocator::Container) };
        let made = self.allocate(MemoryKind::Pageable, allocation, region.rest);
        let Region { kind, cells, assumed, contents_assumed, .. } = region;
        let new = self.state.region_mut(made.region);
        new.kind = kind.map(|kind| if kind == MemoryKind::Registered { MemoryKind::Pageable } else { kind });
        (new.cells, new.assumed, new.contents_assumed) = (cells, assumed, contents_assumed);
        Some(made)
    }

    /// Sets a block's extent. One that is unknown stays so, since the block may have more room than its elements take.
    pub(super) fn resize_block(&mut self, block: RegionId, extent: Option<Poly>) {
        if self.state.region(block).is_some() {
            let capacity = self.state.region(block).and_then(|it| it.capacity.as_ref());
            let fits = capacity
                .zip(extent.as_ref())
                .is_some_and(|(room, extent)| self.is_certain(&Condition::at_most(extent, room)));
            let region = self.state.region_mut(block);
            region.capacity.take_if(|_| !fits);
            region.extent = region.extent.take().and(extent);
        }
    }
}
