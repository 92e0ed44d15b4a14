//! The bytes of a region that are sure to hold nothing which the program has put there.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_symbolic::{Facts, Poly, Source};

use crate::region::{Allocation, Region};
use crate::site::Site;
use crate::state::PathState;
use crate::value::{Pointer, RegionId};

/// The offset of the first byte, and of the byte after the last.
pub type Bytes = (Poly, Poly);

#[derive(Clone, Debug)]
pub struct Unwritten {
    /// The allocation of the device memory that nothing has written.
    pub allocation: Allocation,
    /// The copy that has brought those bytes here, and where it has put them. `None` in that memory itself.
    pub copy: Option<(Site, Bytes)>,
    /// All that may have been written.
    pub except: Vec<Bytes>,
}

impl Unwritten {
    pub fn all_of(allocation: &Allocation) -> Rc<Unwritten> {
        Rc::new(Unwritten { allocation: allocation.clone(), copy: None, except: Vec::new() })
    }

    /// No byte at all has been written.
    pub fn is_whole(&self) -> bool {
        self.copy.is_none() && self.except.is_empty()
    }

    /// Whether none of these bytes can have been written.
    pub fn holds(&self, (start, stop): &Bytes, facts: &Facts) -> bool {
        let is_inside = |(from, to): &Bytes| facts.proves_at_most(from, start) && facts.proves_at_most(stop, to);
        let is_apart = |(from, to): &Bytes| facts.proves_at_most(to, start) || facts.proves_at_most(stop, from);
        self.copy.as_ref().is_none_or(|(_, within)| is_inside(within)) && self.except.iter().all(is_apart)
    }

    /// Whether one write may have covered all these bytes.
    pub fn is_covered(&self, (start, stop): &Bytes) -> bool {
        self.except.iter().any(|(from, to)| (start - from).bounds().low >= 0 && (to - stop).bounds().low >= 0)
    }

    /// What is unwritten on both of two paths.
    pub(crate) fn on_both(a: &Region, b: &Region) -> Option<Rc<Unwritten>> {
        let (mine, theirs) = a.unwritten.as_ref().zip(b.unwritten.as_ref())?;
        if Rc::ptr_eq(mine, theirs) {
            return Some(mine.clone());
        }
        let [here, there] = [mine, theirs].map(|it| it.copy.as_ref().map(|(_, within)| within));
        let mut both = Unwritten::clone(mine);
        both.except.extend(theirs.except.iter().filter(|it| !mine.is_covered(it)).cloned());
        (here == there && !Limit::WrittenRanges.is_passed(both.except.len())).then(|| Rc::new(both))
    }
}

impl PathState {
    /// `None` where any byte may have been written, as through a pointer that has escaped.
    pub fn unwritten_in(&self, id: RegionId) -> Option<&Rc<Unwritten>> {
        self.region(id).filter(|region| !region.escaped && region.is_live())?.unwritten.as_ref()
    }

    /// Any byte of the region may have been written.
    pub fn take_as_written(&mut self, id: RegionId) {
        if self.unwritten_in(id).is_some() {
            self.region_mut(id).unwritten = None;
        }
    }

    /// These bytes may have been written; `None` is an unknown number of them.
    pub fn note_write(&mut self, address: &Pointer, size: Option<&Poly>) {
        let Some(known) = self.unwritten_in(address.region) else { return };
        // Such a place stands for many.
        let is_fixed = |it: &Poly| !it.sources().has_index() && !it.sources().has(Source::Widened);
        let bytes = size.map(|size| (address.offset.clone(), &address.offset + size));
        let Some(bytes) = bytes.filter(|(start, stop)| is_fixed(start) && is_fixed(stop)) else {
            return self.take_as_written(address.region);
        };
        if !known.is_covered(&bytes) {
            let mut left = Unwritten::clone(known);
            left.except.push(bytes);
            let region = self.region_mut(address.region);
            let is_full = region.extent.clone().is_some_and(|extent| left.is_covered(&(Poly::ZERO, extent)));
            region.unwritten = (!is_full && !Limit::WrittenRanges.is_passed(left.except.len())).then(|| Rc::new(left));
        }
    }

    /// Code that has led from `before` to `after` stands for more than it has shown, and may have written all of each
    /// region of which it has written a part.
    pub fn widen_writes(&mut self, before: &PathState, after: &PathState) {
        for (key, old, _) in before.regions.differences(&after.regions) {
            let now = after.unwritten_in(RegionId(key));
            if old.is_some_and(|old| old.unwritten.as_ref().map(Rc::as_ptr) != now.map(Rc::as_ptr)) {
                self.take_as_written(RegionId(key));
            }
        }
    }
}
