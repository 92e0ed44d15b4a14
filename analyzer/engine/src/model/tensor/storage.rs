//! The memory behind a tensor. It gets a region when the program first takes a pointer to it.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::Releaser;
use cudalint_domain::{Allocation, Allocator, Assumption, Cause, Claim, Ending, Life, Site, Unwritten, Value};
use cudalint_events::{Event, TensorEvent};
use cudalint_sema::Type;
use cudalint_symbolic::{Condition, Poly};

use crate::exec::Executor;
use crate::exec::operand::Operand;
use crate::track::tensors::Storage;
use crate::track::tensors::table::{CPU, CUDA, Tensor};
use crate::track::{Call, TensorCall};

impl Executor<'_, '_> {
    /// A pointer to a tensor's memory. `bytes` is the size of an element: negative where it is not known, and `None`
    /// for an accessor. `wanted` is the dtype that the call checks, or negative.
    pub(super) fn data_of(
        &mut self,
        handle: &Poly,
        pointer: &Type,
        bytes: Option<&Poly>,
        wanted: &Poly,
        site: Site,
    ) -> Operand {
        let (Tensor { attributes, storage, maker, .. }, facts) =
            (self.table().tensor(handle), self.state.facts.clone());
        let [side, _, dtype, shape, is_dense, _, is_pinned] = &attributes;
        let wanted = wanted.as_constant().filter(|it| *it >= 0);
        if let Some(wanted) = wanted {
            self.check_dtype(dtype, wanted, maker.as_ref(), &site);
        }
        let kind = match [side, is_pinned].map(|it| facts.constant(it)) {
            [Some(CUDA), _] => Some(MemoryKind::Device),
            [Some(CPU), Some(0)] => Some(MemoryKind::Pageable),
            [Some(CPU), Some(1)] => Some(MemoryKind::Pinned),
            _ => None,
        };
        let each = bytes.filter(|it| it.bounds().low > 0 && facts.constant(is_dense) == Some(1));
        let extent = each.map(|each| &self.table().count(shape, &facts) * each);
        if maker.is_some() && extent.as_ref().is_some_and(Poly::is_zero) {
            return Operand::value(Value::ZERO, pointer.clone(), site.span);
        }
        let made = maker.clone().unwrap_or_else(|| site.clone());
        let assumed = maker.is_none().then(|| Rc::new(Assumption { claim: Claim::WholeTensor, span: site.span }));
        let like = Allocation { element: self.element_of(pointer), ..Allocation::new(made, Allocator::Tensor) };
        // The program may have registered the memory since it last took a pointer.
        let kind = match self.state.region(storage) {
            Some(known) if kind == Some(MemoryKind::Pageable) => known.kind,
            _ => kind,
        };
        if self.state.unwritten.tensors.get(storage.0).is_some() && kind.is_none_or(|it| it == MemoryKind::Device) {
            self.state.unwritten.tensors.remove(storage.0);
            self.state.region_mut(storage).unwritten = Some(Unwritten::all_of(&like));
            self.trackers.unwritten.note_made(storage);
        }
        let region = self.state.region_mut(storage);
        if region.is_live() {
            (region.kind, region.extent, region.assumed, region.like) = (kind, extent, assumed, Some(Rc::new(like)));
        }
        let untyped = bytes.filter(|_| pointer.pointee() == Some(&Type::Void)).and(facts.constant(dtype));
        let span = site.span;
        let taken = Storage { tensor: handle.clone(), site, is_by_accessor: bytes.is_none(), untyped };
        self.trackers.tensors.storages.insert(storage, taken);
        Operand::value(storage.start(), pointer.clone(), span)
    }

    /// A typed pointer is refused for any other dtype, so the path goes on only with this one.
    fn check_dtype(&mut self, dtype: &Poly, wanted: i128, maker: Option<&Site>, site: &Site) {
        if let Some(own) = self.state.facts.constant(dtype).filter(|own| *own != wanted) {
            self.emit(&Event::Tensor(site, TensorEvent::WrongDtype { own, wanted, maker }));
        } else {
            self.state.facts.assume(&Condition::equal(dtype, &wanted.into()));
        }
    }

    /// The block goes back to PyTorch's allocator, which keeps it for later work on the same stream.
    pub(super) fn release_storage(&mut self, handle: &Poly, site: &Site) {
        let storage = self.table().tensor(handle).storage;
        if self.state.region(storage).is_some_and(|it| it.is_live()) {
            let region = self.state.region_mut(storage);
            region.life = Life::Ended(Rc::new(Ending { site: site.clone(), cause: Cause::Released(Releaser::Other) }));
            region.assumed = Some(Rc::new(Assumption { claim: Claim::Reused, span: site.span }));
            region.seen_by_cuda = true;
            self.on_call(&Call::Tensor(site, TensorCall::Released(storage)));
        }
    }
}
