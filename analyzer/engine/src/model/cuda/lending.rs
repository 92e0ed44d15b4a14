//! Memory that CUDA has from elsewhere and gives an address for: a module's variables, graphics resources, other
//! processes'.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Role;
use cudalint_domain::{Allocation, Allocator, Assumption, Claim, Region, Rest};
use cudalint_sema::{SIZE, Type};

use super::ApiCall;
use crate::exec::Executor;

impl<'p> Executor<'_, 'p> {
    /// The size that the call writes is the memory's extent.
    pub(super) fn lend_memory(&mut self, call: &ApiCall<'p>, kind: MemoryKind) {
        self.hand_to_unknown_call(call);
        let size = call.get(Role::Writes).map(|out| self.read(&out.pointer(), &Type::Int(SIZE)));
        let size = size.filter(|size| size.poly().is_some()).map(|size| self.int(&size));
        let lent = Allocation { size, ..Allocation::new(call.site.clone(), Allocator::Other) };
        let made = self.allocate(kind, lent, Rest::default());
        let region = self.state.region_mut(made.region);
        (region.seen_by_cuda, region.escaped) = (true, true);
        if kind == MemoryKind::Symbol {
            region.assumed = Some(Rc::new(Assumption { claim: Claim::NotManaged, span: call.site.span }));
        }
        self.give_out(call, made.into());
    }
}

/// Whether a region is lent memory. Its owner may change it at any time, and another call may give another address for
/// it.
pub(super) fn is_lent(region: &Region) -> bool {
    region.allocation().is_some_and(|it| it.allocator == Allocator::Other && it.site.api.is_some())
}
