//! Finds a struct that goes to CUDA code with a pointer to a tensor that has died.
//!
//! The pointer itself becomes unknown where the branch that made the tensor joins the others, so this keeps its place.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_domain::{Birth, Pointer, Region, RegionId, Site};
use cudalint_events::{Event, TensorEvent};

use crate::track::Cx;

/// The fields that hold such a pointer on any of the paths that have joined this one.
#[derive(Clone, Debug, Default)]
pub(super) struct Dangling(Vec<Rc<Field>>);

#[derive(Debug)]
struct Field {
    address: Pointer,
    storage: Region,
    release: Site,
}

impl Dangling {
    pub fn join(&mut self, other: &Dangling) {
        let more = Vec::from_iter(other.0.iter().filter(|it| !self.is_at(&it.address)).cloned());
        self.0.extend(more);
    }

    pub fn is_at(&self, address: &Pointer) -> bool {
        self.0.iter().any(|it| it.address == *address)
    }

    pub fn remove(&mut self, address: &Pointer) {
        self.0.retain(|it| it.address != *address);
    }
}

pub(super) fn note_release(cx: &mut Cx, id: RegionId, release: &Site) {
    let Some(storage) = cx.state.region(id).cloned() else { return };
    let mut fields = Vec::new();
    cx.state.regions.for_each(&mut |holder, region| {
        let is_struct = matches!(region.birth, Birth::Local(..) | Birth::Foreign) && region.extent != Some(8.into());
        for cell in region.cells.iter().filter(|cell| is_struct && cell.value.region() == Some(id)) {
            let address = Pointer { region: RegionId(holder), offset: cell.offset.clone() };
            fields.push(Rc::new(Field { address, storage: storage.clone(), release: release.clone() }));
        }
    });
    cx.state.tensors.dangling.0.extend(fields);
}

/// An object goes to CUDA code. Where the callee `is_followed` and the path still has the pointer, the callee itself
/// shows what is done with it.
pub(super) fn judge(cx: &mut Cx, object: RegionId, span: Span, is_followed: bool) {
    let is_invalidated = |it: &Field| {
        let held = cx.state.region(object).and_then(|region| region.cell(&it.address.offset));
        held.is_none_or(|cell| cell.value.region().is_none())
    };
    let field = cx
        .state
        .tensors
        .dangling
        .0
        .iter()
        .find(|it| it.address.region == object && (!is_followed || is_invalidated(it)))
        .cloned();
    if let Some(field) = field.filter(|_| cx.state.failure.is_none()) {
        cx.emit(&Event::Tensor(
            &cx.site_at(span),
            TensorEvent::Dangling { storage: &field.storage, release: &field.release },
        ));
        cx.state.tensors.dangling.0.retain(|it| it.address.region != object);
    }
}
