//! One block of memory, or one handle: its kind, extent, lifetime and contents.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{Action, HandleKind, Releaser};
use cudalint_sema::Type;
use cudalint_symbolic::{Condition, Poly};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::value::{Int, RegionId, Value};
use crate::{Assumption, Site, Unwritten};

/// The default is a region of which nothing is known.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub kind: Option<MemoryKind>,
    /// Its kind is not known, but is pageable or pinned.
    pub is_on_host: bool,
    /// In bytes.
    pub extent: Option<Poly>,
    /// For a container's block that has not grown since it was made: the bytes that it has room for.
    pub capacity: Option<Poly>,
    pub birth: Birth,
    /// For a region that was made out of sight: an allocation that it is taken to be like. Pointers to it may be null.
    pub like: Option<Rc<Allocation>>,
    pub life: Life,
    /// Where this does not hold, the region was never made, and pointers to it are null or unset.
    pub presence: Option<Rc<Condition>>,
    /// What its kind, extent or life rests on.
    pub assumed: Option<Rc<Assumption>>,
    /// What the numbers in it rest on. A path that reads one takes this on.
    pub contents_assumed: Option<Rc<Assumption>>,
    /// Code or data out of sight may hold a pointer to it.
    pub escaped: bool,
    /// A CUDA call or a kernel has been given it.
    pub seen_by_cuda: bool,
    /// Where a pointer to it was last overwritten.
    pub overwritten: Option<Span>,
    pub cells: SmallVec<[Cell; 1]>,
    pub rest: Rest,
    /// Ask [`crate::PathState::unwritten_in`], since this means nothing once the region has escaped.
    pub unwritten: Option<Rc<Unwritten>>,
}

#[derive(Clone, Debug, Default)]
pub enum Birth {
    /// Made out of sight.
    #[default]
    Foreign,
    Local(Name, Span),
    Global(Name, Span),
    /// A temporary or a literal.
    Unnamed,
    Allocated(Rc<Allocation>),
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub site: Site,
    /// How many callers up the pointer was asked for, through out-parameters of wrappers.
    pub hops: u8,
    /// The variable or field that the allocator has stored the pointer in.
    pub receiver: Option<Name>,
    pub allocator: Allocator,
    /// As the program computed it, in bytes.
    pub size: Option<Int>,
    /// Where that size is written.
    pub size_span: Option<Span>,
    pub element: Option<Element>,
    pub shape: Option<Shape>,
    pub flags: Option<Poly>,
}

impl Allocation {
    pub fn new(site: Site, allocator: Allocator) -> Allocation {
        let (receiver, size, size_span, element, shape, flags) = Default::default();
        Allocation { site, hops: 0, receiver, allocator, size, size_span, element, shape, flags }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Allocator {
    Cuda,
    Handle(HandleKind),
    Libc,
    New,
    NewArray,
    /// A container, which releases it.
    Container,
    /// A tensor library, which releases it with its last tensor.
    Tensor,
    /// One that takes no known releaser: a user's allocator, or an address that CUDA lends.
    Other,
}

/// Of pitched memory and of arrays.
#[derive(Clone, Debug)]
pub struct Shape {
    /// In bytes.
    pub width: Poly,
    pub height: Poly,
    pub depth: Poly,
    /// `None` for an array.
    pub pitch: Option<Poly>,
    /// The bytes in each element of an array.
    pub element: Poly,
}

#[derive(Clone, Debug, Default)]
pub enum Life {
    #[default]
    Live,
    Ended(Rc<Ending>),
    Unknown,
}

#[derive(Debug)]
pub struct Ending {
    pub site: Site,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Released(Releaser),
    Destroyed,
    DeviceReset,
    OutOfScope,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub offset: Poly,
    pub size: u32,
    pub value: Value,
}

/// What the bytes outside every cell hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Unset,
    Zero,
    /// Reads at one offset agree for as long as this number stays.
    Unknown(u64),
}

impl Default for Rest {
    fn default() -> Rest {
        Rest::Unknown(0)
    }
}

impl Cell {
    /// `size` is `None` for a range with no known end.
    pub fn may_overlap(&self, offset: &Poly, size: Option<i128>) -> bool {
        let own = i128::from(self.size);
        if let Some((mine, theirs)) = self.offset.as_constant().zip(offset.as_constant()) {
            return mine + own > theirs && size.is_none_or(|size| mine < theirs + size);
        }
        let distance = &self.offset - offset;
        let bounds = distance.bounds();
        if bounds.high <= -own || size.is_some_and(|size| bounds.low >= size) {
            return false;
        }
        // Different fields of the elements of one array never meet.
        let stride = distance.plus(-distance.constant_part()).content();
        size.is_none_or(|size| {
            let within = distance.constant_part().rem_euclid(stride.max(1));
            stride == 0 || within < size || within + own > stride
        })
    }
}

impl Region {
    pub fn new(kind: MemoryKind, extent: Option<Poly>, birth: Birth, rest: Rest) -> Region {
        Region { kind: Some(kind), extent, birth, rest, ..Region::default() }
    }

    pub fn allocation(&self) -> Option<&Allocation> {
        match &self.birth {
            Birth::Allocated(allocation) => Some(allocation),
            _ => self.like.as_deref(),
        }
    }

    /// Drops all that rests on [`Region::like`].
    pub fn invalidate_likeness(&mut self) {
        if self.like.take().is_some() {
            (self.kind, self.is_on_host, self.extent, self.assumed) = (None, false, None, None);
        }
    }

    pub fn allocator(&self) -> Option<Allocator> {
        self.allocation().map(|allocation| allocation.allocator)
    }

    /// CUDA has allocated it in sight, so its start has the alignment that CUDA guarantees.
    pub fn is_seen_cuda_allocation(&self) -> bool {
        self.allocator() == Some(Allocator::Cuda) && self.like.is_none()
    }

    pub fn is_of_tensor(&self) -> bool {
        self.allocator() == Some(Allocator::Tensor)
    }

    /// A range of virtual addresses.
    pub fn is_reservation(&self) -> bool {
        self.like.is_none()
            && self.allocation().and_then(|it| it.site.api).is_some_and(|api| api.action == Action::Reserve)
    }

    pub fn handle(&self) -> Option<HandleKind> {
        match self.allocator()? {
            Allocator::Handle(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn shape(&self) -> Option<&Shape> {
        self.allocation()?.shape.as_ref()
    }

    pub fn ending(&self) -> Option<&Ending> {
        match &self.life {
            Life::Ended(ending) => Some(ending),
            _ => None,
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.life, Life::Live)
    }

    /// The program must give it back to CUDA.
    pub fn is_resource(&self) -> bool {
        matches!(self.allocator(), Some(Allocator::Cuda | Allocator::Handle(_)))
    }

    /// Paths that disagree about it are worth keeping apart.
    pub fn matters(&self) -> bool {
        let is_plain = matches!(self.kind, None | Some(MemoryKind::Pageable | MemoryKind::Local | MemoryKind::Shared));
        self.is_resource() || !is_plain
    }

    /// A kernel that was not followed may have constructed its objects anew, and stored addresses of its own functions.
    pub fn invalidate_host_code(&mut self) {
        for cell in self.cells.iter_mut().filter(|_| self.kind != Some(MemoryKind::Pageable)) {
            match &mut cell.value {
                Value::Class(ty) => ty.is_from_host = false,
                Value::Function(_) if self.kind.is_some() => {
                    cell.value = Value::Unknown(mix(cell.value.key(), cell.offset.id()))
                }
                _ => {}
            }
        }
    }

    /// The regions that it points to.
    pub fn pointees(&self) -> impl Iterator<Item = RegionId> {
        self.cells.iter().filter_map(|cell| cell.value.region())
    }

    #[inline]
    pub fn cell(&self, offset: &Poly) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.offset == *offset)
    }

    /// The same as [`Region::cell`], for a walk through the cells of another version of this region. Both have most of
    /// them in one order, so the search starts after the last that was found.
    pub fn next_cell(&self, offset: &Poly, last: &mut usize) -> Option<&Cell> {
        let at = (*last..self.cells.len()).chain(0..*last).find(|at| self.cells[*at].offset == *offset)?;
        *last = at + 1;
        self.cells.get(at)
    }

    /// The value of `size` bytes at an offset. `id` is that of this region.
    pub fn read(&self, id: RegionId, offset: &Poly, size: u32) -> Value {
        let unknown = |epoch| Value::Unknown(mix(mix(id.0, epoch), mix(offset.id(), size.into())));
        if let Some(cell) = self.cell(offset).filter(|cell| cell.size == size) {
            return cell.value.clone();
        }
        let overlapping = self.cells.iter().filter(|cell| cell.may_overlap(offset, Some(size.into())));
        match (overlapping.map(|cell| cell.value.key()).reduce(mix), self.rest) {
            (Some(key), _) => unknown(key),
            (None, Rest::Unknown(epoch)) => unknown(epoch),
            (None, Rest::Zero) => Value::ZERO,
            (None, Rest::Unset) => Value::Unset,
        }
    }

    /// Stores a value. Returns the regions whose pointers were in cells that it overwrites in part or pushes out, and
    /// so may survive here unseen.
    pub fn write(&mut self, offset: &Poly, size: u32, value: Value, epoch: u64) -> Vec<RegionId> {
        let mut lost = Vec::new();
        if let [only] = &mut self.cells[..]
            && only.offset == *offset
            && only.size == size
        {
            only.value = value;
            return lost;
        }
        let mut is_partial = false;
        self.cells.retain(|cell| {
            let overlaps = cell.may_overlap(offset, Some(size.into()));
            if overlaps && (cell.offset != *offset || cell.size > size) {
                is_partial = true;
                lost.extend(cell.value.region());
            }
            !overlaps
        });
        if Limit::Cells.is_passed(self.cells.len() + 1) {
            let oldest = self.cells.iter().position(|cell| cell.value.region().is_none()).unwrap_or(0);
            lost.extend(self.cells.remove(oldest).value.region());
            is_partial = true;
        }
        if is_partial {
            self.rest = Rest::Unknown(epoch);
        }
        self.cells.push(Cell { offset: offset.clone(), size, value });
        lost
    }

    /// Makes a range unknown, and returns the cells that were there.
    pub fn clear(&mut self, offset: &Poly, size: Option<i128>, epoch: u64) -> Vec<Cell> {
        let (removed, kept): (Vec<_>, Vec<_>) = self.cells.drain(..).partition(|cell| cell.may_overlap(offset, size));
        self.cells = kept.into();
        self.rest = Rest::Unknown(epoch);
        removed
    }
}

/// What a pointer points to, before any cast to `void*`.
#[derive(Clone, Debug)]
pub struct Element {
    pub ty: Type,
    pub size: Poly,
}
