//! What the passes of a loop have changed, and the values that stand for all that further passes may give.

use std::rc::Rc;

use cudalint_cuda::MemoryKind;
use cudalint_sema::LONG;
use cudalint_symbolic::{Poly, Range, Source};
use rustc_hash::FxHashMap;

use crate::ids::Ids;
use crate::region::{Allocator, Birth, Cell, Region};
use crate::state::PathState;
use crate::value::{Int, Notes, Pointer, RegionId, Unit, Value};

/// What two buffers must share for one to stand in for the other: their kind, their allocator, and whether their life
/// has ended.
pub fn sort(region: &Region) -> (Option<MemoryKind>, Option<Allocator>, bool) {
    (region.kind, region.allocator(), region.ending().is_some())
}

pub fn are_alike(regions: [Option<&Region>; 2]) -> bool {
    matches!(regions, [Some(a), Some(b)] if sort(a) == sort(b) && a.extent == b.extent)
}

/// A path that leaves early rests on what a whole pass, from `start` to `end`, has assumed about values.
pub fn inherit_assumptions(start: &PathState, end: &PathState, state: &mut PathState) {
    state.assumptions.inherit(end.assumptions.iter());
    for (id, _, after) in start.regions.differences(&end.regions) {
        let Some(after) = after.filter(|it| it.assumed.is_some() || it.contents_assumed.is_some()) else { continue };
        if state.region(RegionId(id)).is_some() {
            let region = state.region_mut(RegionId(id));
            region.assumed = region.assumed.take().or_else(|| after.assumed.clone());
            region.contents_assumed = region.contents_assumed.take().or_else(|| after.contents_assumed.clone());
        }
    }
}

/// Any number at all, in place of one that a loop changes.
pub fn any_number(int: &Int, id: u64) -> Int {
    let notes = int.notes.as_ref().map(|_| Rc::new(Notes { unit: Unit::Mixed, products: Vec::new(), ..int.notes() }));
    Int { poly: Poly::symbol(id, Source::Widened, Range::of(LONG)), notes }
}

/// Any place in the region that a pointer points into.
pub fn anywhere_in(pointer: &Pointer, ids: &mut Ids) -> Value {
    Pointer { region: pointer.region, offset: Poly::symbol(ids.fresh(), Source::Widened, Range::of(LONG)) }.into()
}

/// The cells of `after` whose values are not those of `before`, each with the earlier one. The `counter` is left out.
///
/// `globals` has what each global holds on a path that has not touched it.
pub fn changes(
    before: &PathState,
    after: &PathState,
    counter: Option<RegionId>,
    globals: &FxHashMap<RegionId, Region>,
) -> Vec<(RegionId, Value, Cell)> {
    let (mut changes, foreign) = (Vec::new(), Region::default());
    for (key, old, new) in before.regions.differences(&after.regions) {
        let id = RegionId(key);
        let Some(new) = new.filter(|_| Some(id) != counter) else { continue };
        let untouched = globals.get(&id).unwrap_or(&foreign);
        let Some(old) = old.or(matches!(new.birth, Birth::Foreign | Birth::Global(..)).then_some(untouched)) else {
            continue;
        };
        let (mut in_old, mut in_new) = (0, 0);
        let cells = new.cells.iter().filter(|cell| old.next_cell(&cell.offset, &mut in_old) != Some(cell));
        let cells = cells.map(|cell| (id, old.read(id, &cell.offset, cell.size), cell.clone()));
        changes.extend(cells.filter(|(_, earlier, cell)| *earlier != cell.value));
        // A value that was there and has been wiped out.
        let wiped = old.cells.iter().filter(|cell| new.next_cell(&cell.offset, &mut in_new).is_none());
        let wiped = wiped.map(|cell| {
            (id, cell.value.clone(), Cell { value: new.read(id, &cell.offset, cell.size), ..cell.clone() })
        });
        changes.extend(wiped.filter(|(_, earlier, cell)| *earlier != cell.value));
    }
    changes
}
