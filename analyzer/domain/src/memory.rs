//! Changes to what a path's regions hold, and to who may reach them.

use cudalint_base::hash::{mix, name_key};
use cudalint_cuda::MemoryKind;
use cudalint_symbolic::Poly;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::ids::Ids;
use crate::region::{Allocator, Birth, Cell, Rest};
use crate::state::PathState;
use crate::value::{FunctionId, Pointer, RegionId, Value};

/// A longer range that is zeroed in part of a region becomes unknown.
const MAX_ZEROED_WORDS: i128 = 64;

/// A closure holds on to regions that no cell points to.
pub trait Captures {
    fn captured_by(&self, function: FunctionId) -> Vec<RegionId>;
}

impl PathState {
    /// The region that a value points into, also where the pointer is unknown and the path has stored through it.
    pub fn pointee(&self, value: &Value) -> Option<RegionId> {
        match value {
            Value::Unknown(id) => self.region(RegionId(*id)).map(|_| RegionId(*id)),
            other => other.region(),
        }
    }

    /// A member of an object whose type is unknown has a region of its own.
    pub fn unknown_member(&self, object: &Pointer, name: &str) -> Pointer {
        let epoch = match self.region(object.region).map(|region| region.rest) {
            Some(Rest::Unknown(epoch)) => epoch,
            _ => 0,
        };
        RegionId(mix(mix(object.region.0, epoch), mix(object.offset.id(), name_key(name)))).start()
    }

    /// What a region points to, and what the closures in it have captured.
    pub fn held_by(&self, id: RegionId, captures: &impl Captures) -> impl Iterator<Item = RegionId> {
        let values = self.region(id).into_iter().flat_map(|region| &region.cells).map(|cell| &cell.value);
        values.flat_map(|value| {
            let captured = if let Value::Function(id) = value { captures.captured_by(*id) } else { Vec::new() };
            value.region().into_iter().chain(captured)
        })
    }

    /// The region and all that it points to, directly or not.
    pub fn reachable(&self, roots: impl IntoIterator<Item = RegionId>, captures: &impl Captures) -> Vec<RegionId> {
        let mut found: Vec<_> = roots.into_iter().filter(|root| root.is_real()).collect();
        if matches!(found[..], [only] if self.held_by(only, captures).next().is_none()) {
            return found;
        }
        let mut seen = FxHashSet::default();
        found.retain(|root| seen.insert(*root));
        for next in 0.. {
            let Some(&id) = found.get(next) else { break };
            found.extend(self.held_by(id, captures).filter(|id| seen.insert(*id)));
        }
        found
    }

    /// The numbers in the objects that a kernel is given, among the regions that it can get at.
    pub fn numbers_copied(&self, reached: &[RegionId]) -> Vec<Poly> {
        let copies = reached.iter().filter_map(|id| self.region(*id));
        let copies = copies.filter(|it| matches!(it.kind, Some(MemoryKind::Local | MemoryKind::Pageable)));
        copies.flat_map(|it| &it.cells).filter_map(|cell| cell.value.poly().cloned()).collect()
    }

    /// Something out of sight may keep a pointer to the region, and so to all that it points to.
    pub fn escape(&mut self, region: RegionId) {
        let mut pending: SmallVec<[RegionId; 8]> = smallvec![region];
        while let Some(id) = pending.pop() {
            if self.region(id).is_some_and(|region| !region.escaped) {
                let region = self.region_mut(id);
                region.escaped = true;
                if region.rest == Rest::Unset {
                    region.rest = Rest::Unknown(1);
                }
                pending.extend(region.pointees());
            }
        }
    }

    /// Something out of sight may have changed the region, and all that it points to. Returns the numbers that were there.
    pub fn invalidate(&mut self, region: RegionId, captures: &impl Captures, ids: &mut Ids) -> Vec<Value> {
        let mut lost = Vec::new();
        for (at, id) in self.reachable([region], captures).into_iter().enumerate() {
            let epoch = ids.fresh();
            let region = self.region_mut(id);
            // Whoever has the container may resize it.
            if at > 0 && region.allocator() == Some(Allocator::Container) {
                region.extent = None;
            }
            (region.escaped, region.rest) = (true, Rest::Unknown(epoch));
            region.invalidate_host_code();
            for cell in std::mem::take(&mut region.cells) {
                match cell.value {
                    Value::Class(_) => self.region_mut(id).cells.push(cell),
                    number @ Value::Int(_) => lost.push(number),
                    _ => {}
                }
            }
        }
        lost
    }

    /// Makes a range's contents unknown; `None` is the rest of the region. Returns the numbers that were there.
    pub fn invalidate_range(&mut self, address: &Pointer, size: Option<&Poly>, ids: &mut Ids) -> Vec<Value> {
        if self.region(address.region).is_some() {
            self.note_write(address, size);
            let size = size.and_then(|size| self.facts.constant(size));
            let cells = self.region_mut(address.region).clear(&address.offset, size, ids.fresh());
            return self.escape_from(&cells);
        } else if address.region.is_real() {
            self.region_mut(address.region).rest = Rest::Unknown(ids.fresh());
        }
        Vec::new()
    }

    /// What these cells held may survive unseen, so their pointers escape. Returns their numbers.
    fn escape_from(&mut self, cells: &[Cell]) -> Vec<Value> {
        cells.iter().filter_map(|cell| cell.value.region()).for_each(|region| self.escape(region));
        cells.iter().filter(|cell| cell.value.poly().is_some()).map(|cell| cell.value.clone()).collect()
    }

    /// Stores a scalar. Returns whether it stays in a local variable that nothing else can read.
    pub fn store(&mut self, address: &Pointer, size: u32, value: &Value, ids: &mut Ids) -> bool {
        let region = self.region_mut(address.region);
        let is_private =
            !region.escaped && !matches!(region.birth, Birth::Foreign) && address.offset.as_constant().is_some();
        let is_local = matches!(region.birth, Birth::Local(..));
        let is_for_kernels = !matches!(region.kind, None | Some(MemoryKind::Pageable | MemoryKind::Local));
        let lost = region.write(&address.offset, size, value.clone(), ids.fresh());
        lost.into_iter().chain(value.region().filter(|_| !is_private)).for_each(|region| self.escape(region));
        // A kernel may find the pointer there without being given it.
        if let Some(target) = value.region().filter(|_| is_for_kernels) {
            self.take_as_written(target);
        }
        is_private && is_local
    }

    pub fn zero(&mut self, address: &Pointer, size: &Poly, ids: &mut Ids) {
        self.note_write(address, Some(size));
        let Some(region) = self.region(address.region) else { return };
        if address.offset.is_zero() && region.extent.as_ref() == Some(size) {
            let region = self.region_mut(address.region);
            (region.cells, region.rest) = (Default::default(), Rest::Zero);
            return;
        }
        let (rest, size) = (region.rest, size.as_constant());
        let epoch = ids.fresh();
        let region = self.region_mut(address.region);
        region.clear(&address.offset, size, epoch);
        if rest == Rest::Zero && size.is_some() {
            region.rest = rest;
        } else if let Some(words) =
            size.filter(|size| size % 8 == 0).map(|size| size / 8).filter(|it| *it <= MAX_ZEROED_WORDS)
        {
            region.cells.extend((0..words).map(|word| Cell {
                offset: address.offset.plus(word * 8),
                size: 8,
                value: Value::ZERO,
            }));
        }
    }

    /// Clears the target of a copy. Returns the source's cells, which the caller stores, and the numbers that are lost.
    pub fn begin_copy(&mut self, to: &Pointer, from: &Pointer, size: &Poly, ids: &mut Ids) -> (Vec<Cell>, Vec<Value>) {
        let source = self.region(from.region).cloned().unwrap_or_default();
        let is_inside = |cell: &Cell| {
            let start = &cell.offset - &from.offset;
            start.bounds().low >= 0
                && size.as_constant().is_none_or(|size| start.bounds().high + i128::from(cell.size) <= size)
                && (size.as_constant().is_some() || source.extent.as_ref() == Some(size))
        };
        let touched = source.cells.iter().filter(|cell| cell.may_overlap(&from.offset, size.as_constant()));
        let (inside, astride): (Vec<_>, Vec<_>) = touched.cloned().partition(is_inside);
        let mut lost = self.escape_from(&astride);
        self.note_write(to, Some(size));
        let epoch = ids.fresh();
        let target = self.region_mut(to.region);
        let (before, is_whole) = (target.rest, to.offset.is_zero() && target.extent.as_ref() == Some(size));
        let cleared = target.clear(&to.offset, size.as_constant(), epoch);
        if astride.is_empty() && !matches!(source.rest, Rest::Unknown(_)) && (is_whole || before == source.rest) {
            target.rest = source.rest;
        } else if size.as_constant() == Some(inside.iter().map(|cell| i128::from(cell.size)).sum())
            && to.offset.as_constant().is_some()
        {
            target.rest = before;
        }
        if size.as_constant().is_none() {
            lost.extend(self.escape_from(&cleared));
        }
        (inside, lost)
    }
}
