//! Replays one access to shared memory: where each thread goes, what it races with, and whether it reads a place that
//! nothing has filled.

use cudalint_base::limits::Limit;
use cudalint_events::hazard::{Hazard, Party, Touch};
use cudalint_symbolic::{Atom, AtomKind, Poly, Source};

use super::{ActiveThreads, Impossible, Reach, Replay};
use crate::track::blocks::lanes::{Numbers, Set, members};
use crate::track::blocks::races::Visit;
use crate::track::blocks::trace::{SharedAccess, place_of};

impl<'t> Replay<'t, '_> {
    pub(super) fn access(&mut self, access: &'t SharedAccess, active: &ActiveThreads) -> Result<(), Impossible> {
        let turned_away = if access.touch == Touch::Write { active.bypassing } else { 0 };
        if active.threads | turned_away == 0 {
            return Ok(());
        }
        let offsets = self.values.of(&access.offset);
        let size = Limit::ReplayedBytes.cap(self.values.one_of(&access.size).unwrap_or(1).max(1) as usize) as i64;
        let extent = access.extent.as_ref().and_then(|extent| self.values.one_of(extent)).unwrap_or(1 << 20);
        if access.touch != Touch::Read && active.threads & (active.opaque | !offsets.known) != 0 {
            self.with_unplaced_store.insert(access.region);
        }
        self.follow_contents(access, &offsets, active);
        if access.is_presumed && access.touch == Touch::Write && offsets.known & active.threads != 0 {
            let is_placed = access.offset.sources().has_index() && offsets.are_distinct(active.threads & offsets.known);
            let varies = members(self.world.everyone() & offsets.known).any(|at| offsets.get(at) != offsets.get(0));
            if varies || active.threads.count_ones() > 1 {
                *self.is_divided.entry(access.region).or_insert(true) &= is_placed;
            }
        }
        let guess = if offsets.known == 0 { self.guess(access, active) } else { None };
        let offsets = guess.unwrap_or(offsets);
        let sources = access.offset.sources();
        let may_stray = sources.has(Source::Opaque) || (active.is_later_pass && sources.has(Source::Counter));
        let threads = active.threads
            & !active.opaque
            & offsets.known
            & if may_stray && guess.is_none() { !active.unbounded } else { Set::MAX };
        if threads != 0 {
            let reach = self.reached.entry(place_of(&access.site)).or_insert(Reach {
                first: self.steps,
                last: 0,
                pass: self.passes,
                is_repeated: false,
                threads,
            });
            reach.is_repeated = reach.pass != self.passes;
            (reach.last, reach.threads) = (self.steps, reach.threads | threads);
        }
        let is_own_place = guess.is_none() && !active.open_tests.own.is_empty() && offsets.are_distinct(active.threads);
        for at in members(turned_away & offsets.known) {
            self.unwritten.insert((access.region, offsets.values[at]), (at, &access.site));
        }
        for at in members(threads) {
            let (offset, is_certain) = (offsets.values[at], active.certain >> at & 1 == 1);
            if !(0..extent).contains(&offset) {
                // A load that strays is often harmless, as its value is not used.
                if is_certain && access.touch != Touch::Read && guess.is_none() {
                    return Err(Impossible);
                }
                continue;
            }
            let visit = Visit {
                access,
                thread: self.world.threads[at],
                bytes: offset..offset + size,
                is_own_place,
                is_guess: guess.is_some(),
                meetings: self.meetings[at],
                open_tests: active.open_tests.clone(),
            };
            let is_ahead = self.ahead >> at & 1 == 1 && self.world.everyone() & !self.ahead != 0;
            if let Some(rival) = self.log.enter(&visit, self.barriers[at], is_ahead) {
                self.race(&rival, &visit);
            }
            if is_certain && guess.is_none() && active.is_proved && access.touch == Touch::Read {
                self.read_from_absent(&visit);
            }
        }
        Ok(())
    }

    /// Where the last thread goes if data alone chooses its place, as in a histogram, and that data is 0.
    fn guess(&mut self, access: &SharedAccess, active: &ActiveThreads) -> Option<Numbers> {
        let sources = access.offset.sources();
        let is_loaded = |it: &Atom| self.values.of_atom(it).known != 0 || self.trace.uniform.is_data(it.id());
        let is_data = access.touch == Touch::Atomic
            || (!sources.has(Source::Thread) && access.offset.symbols().iter().all(is_loaded));
        let last = members(active.threads & !active.opaque & !self.contents.fixed_in(&access.offset)).last()?;
        (is_data && !sources.has(Source::Widened) && !self.trace.is_of_function).then_some(())?;
        let mut zero = |atom: &Atom| {
            let is_open = matches!(atom.kind(), AtomKind::Symbol(_)) && self.values.of_atom(atom).known == 0;
            is_open.then_some(Poly::ZERO)
        };
        let offset = access.offset.substitute(&mut zero);
        let offsets = self.values.of(&offset);
        Some(Numbers { known: offsets.known & 1 << last, ..offsets })
    }

    fn follow_contents(&mut self, access: &SharedAccess, offsets: &Numbers, active: &ActiveThreads) {
        match (access.touch, &access.value) {
            (Touch::Read, None) => {}
            (Touch::Read, Some(value)) => self.contents.load(access.region, offsets, active.threads, value),
            // Where data decides whether a store is made, it decides what the place holds.
            (Touch::Write, Some(value)) if active.open_tests.own.is_empty() => {
                let own = self.values.of(value).known | self.contents.fixed_in(value);
                self.contents.store(access.region, offsets, active.threads, own & !active.opaque);
            }
            _ => self.contents.store(access.region, offsets, active.threads, 0),
        }
    }

    /// One missing barrier makes many races, so the first is taken to be mended.
    fn race(&mut self, first: &Visit<'t>, second: &Visit<'t>) {
        let region = second.access.region;
        let is_beside = |other: &SharedAccess| {
            let distance = (&other.offset - &second.access.offset).sources();
            other.region == region
                && !distance.has_index()
                && !distance.has(Source::Opaque)
                && !distance.has(Source::Widened)
        };
        let is_step = is_beside(first.access);
        if self.is_new(&second.access.site) && !(is_step && self.raced.iter().any(|it| is_beside(it))) {
            self.raced.extend(is_step.then_some(second.access));
            let party = |visit: &Visit| Party {
                site: visit.access.site.clone(),
                thread: visit.thread,
                touch: visit.access.touch,
            };
            let (variable, offset) = (second.access.variable, first.bytes.start.max(second.bytes.start));
            let offset = ((offset == 0 || second.access.unit.is_none()) && !first.is_guess && !second.is_guess)
                .then_some(offset);
            let race = Hazard::Race { first: party(first), second: party(second), variable, offset };
            if second.access.is_presumed {
                return self.presumed.push((region, race));
            }
            self.hazards.push(race);
        }
        if self.skipped.is_none() && !second.access.is_presumed {
            self.order_everything();
        }
    }

    /// Whether a read after a barrier is of a place that a thread left before filling.
    fn read_from_absent(&mut self, read: &Visit) {
        let (region, offset) = (read.access.region, read.bytes.start);
        let Some((skipped, &(writer, store))) = self.skipped.zip(self.unwritten.get(&(region, offset))) else { return };
        if !self.may_have_written((region, offset)) && skipped.absent >> writer & 1 == 1 && !self.is_over() {
            self.unset = Some((region, offset));
            self.hazards.push(Hazard::Abandoned {
                barrier: skipped.site.clone(),
                reader: Party { site: read.access.site.clone(), thread: read.thread, touch: Touch::Read },
                writer: Party { site: store.clone(), thread: self.world.threads[writer], touch: Touch::Write },
                block: self.world.block,
            });
        }
    }
}
