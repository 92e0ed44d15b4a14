//! Remembers who has touched each byte of shared memory, and finds the accesses that nothing orders.

use std::ops::Range;
use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_domain::RegionId;
use cudalint_events::hazard::{Thread, Touch, WARP};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::trace::{SharedAccess, Trace};

const WORD: i64 = 4;

/// The decisions on the way to an access that the replay could not make.
#[derive(Clone, Default, PartialEq)]
pub(super) struct OpenTests {
    /// The decisions that all threads make alike, as one that guards a barrier.
    pub common: SmallVec<[u64; 2]>,
    /// The decisions that each thread may make for itself.
    pub own: SmallVec<[u64; 2]>,
}

impl OpenTests {
    /// Whether some data would let both accesses happen. Two tests of data might exclude each other, and one
    /// test might pick a single thread, unless each thread has a place of its own to store to.
    fn allow(&self, other: &OpenTests, has_places: bool) -> bool {
        let is_within = |few: &[u64], many: &[u64]| few.iter().all(|id| many.contains(id));
        let covers = |a: &OpenTests, b: &OpenTests| {
            is_within(&b.common, &a.common) && is_within(&b.own, &a.own) && (has_places || b.own.is_empty())
        };
        covers(self, other) || covers(other, self)
    }
}

/// One thread's access.
#[derive(Clone)]
pub(super) struct Visit<'t> {
    pub access: &'t SharedAccess,
    pub thread: Thread,
    pub bytes: Range<i64>,
    /// The other threads would have made this access elsewhere.
    pub is_own_place: bool,
    /// Data chooses its place, and this is one that it may choose.
    pub is_guess: bool,
    /// How often its warp had met before it.
    pub meetings: u32,
    pub open_tests: Rc<OpenTests>,
}

impl Visit<'_> {
    fn overlaps(&self, other: &Visit) -> bool {
        let is_comparable = self.access.unit == other.access.unit || (self.bytes.start, other.bytes.start) == (0, 0);
        is_comparable && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }

    fn is_at(&self, other: &Visit) -> bool {
        self.access.site.span == other.access.site.span
    }

    fn is_by(&self, thread: &Thread) -> bool {
        self.thread.rank == thread.rank
    }

    fn words(&self) -> Range<i64> {
        self.bytes.start / WORD..(self.bytes.end + WORD - 1) / WORD
    }
}

/// The visits to one region between two barriers.
#[derive(Default)]
struct Interval<'t> {
    /// Reads cannot race among themselves, so they wait here until something else comes.
    reads: Vec<Visit<'t>>,
    /// The visits that have been entered, each once.
    visits: Vec<Visit<'t>>,
    /// Positions in `visits`.
    by_word: FxHashMap<i64, SmallVec<[u32; 4]>>,
}

impl<'t> Interval<'t> {
    fn enter(&mut self, visit: Visit<'t>, trusts_warps: bool) -> Option<Visit<'t>> {
        let (mut rival, position) = (None, self.visits.len() as u32);
        self.visits.push(visit);
        let visit = &self.visits[position as usize];
        for word in visit.words() {
            let positions = self.by_word.entry(word).or_default();
            if positions.is_empty() {
                positions.push(position);
                continue;
            }
            let earlier = &positions.iter().map(|at| &self.visits[*at as usize]).collect::<SmallVec<[_; 16]>>();
            let is_idle = |it: &Visit| trusts_warps && (is_idle_lane(it, visit) || is_idle_lane(visit, it));
            let races =
                |it: &&Visit| conflict(it, visit, earlier) && !are_in_step(it, visit, trusts_warps) && !is_idle(it);
            rival = rival.or_else(|| earlier.iter().copied().find(races).cloned());
            // Many threads may read one word. One from each warp tells as much as all.
            let is_like = |it: &&Visit| it.is_at(visit) && it.access.touch == visit.access.touch;
            let is_told = |it: &&Visit| it.thread.warp() == visit.thread.warp() && it.bytes == visit.bytes;
            let is_needed = match visit.access.touch {
                Touch::Write => !earlier.iter().filter(|it| it.is_by(&visit.thread)).any(is_like),
                _ => {
                    earlier.iter().copied().filter(is_like).filter(is_told).count() < 2
                        && !Limit::Visits.is_passed(earlier.len() + 1)
                }
            };
            if is_needed {
                positions.push(position);
            }
        }
        rival
    }
}

pub(super) struct AccessLog<'t> {
    trace: &'t Trace,
    /// By region, the number of barriers before, and whether the threads may be past one more.
    intervals: FxHashMap<(RegionId, u32, bool), Interval<'t>>,
    /// Emptied intervals, whose room is used again.
    spare: Vec<Interval<'t>>,
    /// The words that have been written. They are kept only where a thread may leave before it has filled its place.
    written: FxHashSet<(RegionId, i64)>,
}

impl<'t> AccessLog<'t> {
    pub fn new(trace: &'t Trace) -> AccessLog<'t> {
        AccessLog { trace, intervals: FxHashMap::default(), spare: Vec::new(), written: FxHashSet::default() }
    }

    /// Enters a visit after this many barriers, and returns an earlier one that it races with.
    pub fn enter(&mut self, visit: &Visit<'t>, barriers: u32, is_ahead: bool) -> Option<Visit<'t>> {
        let interval = self
            .intervals
            .entry((visit.access.region, barriers, is_ahead))
            .or_insert_with(|| self.spare.pop().unwrap_or_default());
        if visit.access.touch == Touch::Read && interval.by_word.is_empty() {
            interval.reads.push(visit.clone());
            return None;
        }
        if visit.access.touch != Touch::Read && self.trace.may_diverge {
            self.written.extend(visit.words().map(|word| (visit.access.region, word)));
        }
        for read in std::mem::take(&mut interval.reads) {
            interval.enter(read, self.trace.trusts_warps);
        }
        interval.enter(visit.clone(), self.trace.trusts_warps)
    }

    /// Drops the intervals that no thread can return to, since all have passed this many barriers.
    pub fn drop_before(&mut self, barriers: u32) {
        for (_, mut interval) in self.intervals.extract_if(|(_, before, _), _| *before < barriers) {
            interval.reads.clear();
            interval.visits.clear();
            interval.by_word.clear();
            self.spare.push(interval);
        }
    }

    pub fn is_written(&self, region: RegionId, offset: i64) -> bool {
        self.written.contains(&(region, offset / WORD))
    }
}

fn are_in_step(a: &Visit, b: &Visit, trusts_warps: bool) -> bool {
    a.thread.warp() == b.thread.warp() && (trusts_warps || a.meetings != b.meetings)
}

/// In a warp's sum by halves, the upper lanes read the next warp's cells, and what they make of them is never used.
fn is_idle_lane(reader: &Visit, writer: &Visit) -> bool {
    let distance = writer.thread.rank - reader.thread.rank;
    (reader.access.touch, writer.access.touch) == (Touch::Read, Touch::Write)
        && writer.thread.warp() == reader.thread.warp() + 1
        && (1..WARP).contains(&distance)
        && distance.count_ones() == 1
}

/// Whether two visits race if nothing orders them. `all` are the visits to the word so far.
fn conflict(first: &Visit, second: &Visit, all: &[&Visit]) -> bool {
    let touches = (first.access.touch, second.access.touch);
    let is_harmless = match touches {
        (Touch::Read, Touch::Read | Touch::Atomic) | (Touch::Atomic, Touch::Atomic) => true,
        // Threads that all store to one place by one statement are taken to store the same.
        (Touch::Write, Touch::Write) => first.is_at(second),
        _ => false,
    };
    if is_harmless || (first.is_guess && second.is_guess) || first.is_by(&second.thread) || !first.overlaps(second) {
        return false;
    }
    // A test of data may be there to keep a thread from the place that data chooses.
    if [(first, second), (second, first)].iter().any(|(a, b)| a.is_guess && !b.open_tests.own.is_empty()) {
        return false;
    }
    let has_places = [first, second].iter().any(|it| it.access.touch == Touch::Write && it.is_own_place);
    if !first.open_tests.allow(&second.open_tests, has_places) {
        return false;
    }
    let has = |thread: &Thread, like: &Visit| {
        all.iter().any(|it| it.is_by(thread) && it.is_at(like) && it.access.touch == like.access.touch)
    };
    match touches {
        // A look at a value before updating it atomically is made again and again.
        (Touch::Atomic, Touch::Read) => !all.iter().any(|it| it.is_at(second)),
        (Touch::Write, Touch::Read) => !has(&second.thread, first),
        (Touch::Read, Touch::Write) => !has(&first.thread, second),
        _ => true,
    }
}
