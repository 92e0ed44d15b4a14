//! Which bytes a kernel or the host uses, and whether two uses meet.

use std::rc::Rc;

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_domain::{Pointer, RegionId};
use cudalint_events::Launch;
use cudalint_events::schedule::{Conflict, Mode, Observation, Task, Touch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Poly, Source};
use rustc_hash::FxHashMap;

use crate::state::State;
use crate::track::Cx;

/// A kernel is run once for all the launches that are alike, so what it touches is kept by the launch's key.
#[derive(Default)]
pub(crate) struct KernelAccesses {
    /// What the running kernel has touched so far.
    current: Vec<Touch>,
    /// The numbers in the objects that it was given.
    fields: Vec<Poly>,
    /// It polls the host's memory, so the two keep their own order.
    talks_to_host: bool,
    /// The accesses that it has already made.
    seen: Vec<(Pointer, Mode)>,
    known: FxHashMap<u64, KnownAccesses>,
}

struct KnownAccesses {
    /// Each touch with its region's place among those that the launch reaches. Ranges count from the argument.
    touches: Vec<(usize, Touch)>,
    /// The numbers in the objects that the kernel was given, which a launch's key leaves out.
    fields: Vec<Poly>,
    talks_to_host: bool,
}

fn is_shared_with_host(kind: Option<MemoryKind>) -> bool {
    matches!(kind, Some(MemoryKind::Pinned | MemoryKind::Registered | MemoryKind::Managed))
}

/// Where in a region a launch's argument points, if just one does.
fn argument_offset(launch: &Launch, region: RegionId) -> Option<Poly> {
    let mut arguments = launch.arguments.iter().filter(|it| it.value.region() == Some(region));
    arguments.next().filter(|_| arguments.next().is_none()).map(|only| only.pointer().offset)
}

fn shifted(touch: &Touch, region: RegionId, by: Option<Poly>) -> Touch {
    let range = touch.range.as_ref().zip(by).map(|((start, stop), by)| (start + &by, stop + &by));
    Touch { region, range, mode: touch.mode }
}

impl KernelAccesses {
    /// A load or a store, in a kernel or on the host.
    pub(super) fn note_access(&mut self, cx: &mut Cx, address: &Pointer, size: &Poly, writes: bool, span: Span) {
        let Some(region) = cx.state.region(address.region) else { return };
        let kind = region.kind.or_else(|| cx.state.placement(address.region));
        let mode = match writes {
            _ if cx.context.is_atomic => Mode::Atomic,
            true => Mode::Write,
            false => Mode::Read,
        };
        let is_polled = cx.context.loops.polling > 0
            && mode != Mode::Write
            && is_shared_with_host(kind)
            && ![Source::Thread, Source::Widened, Source::Counter].iter().any(|it| address.offset.sources().has(*it));
        if cx.context.launch.is_some() {
            self.talks_to_host |= is_polled;
            let is_global = !matches!(kind, Some(MemoryKind::Local | MemoryKind::Shared | MemoryKind::Pageable));
            if !cx.is_muted && (is_shared_with_host(kind) || (is_global && cx.state.streams.is_concurrent)) {
                self.note_kernel_access(cx, address, size, mode);
            }
        } else if is_polled {
            cx.state.streams.pending.finish_all();
        } else if is_shared_with_host(kind) && !cx.is_muted {
            judge_host_access(cx, address, size, mode, span);
        }
    }

    fn note_kernel_access(&mut self, cx: &mut Cx, address: &Pointer, size: &Poly, mode: Mode) {
        let access = (address.clone(), mode);
        if self.seen.contains(&access) || Limit::Touches.is_passed(self.seen.len() + 1) {
            return;
        }
        self.seen.push(access);
        let touch = Touch { region: address.region, range: spread(cx, &address.offset, size), mode };
        self.current.push(touch);
    }

    pub fn begin(&mut self, state: &State, reached: &[RegionId]) {
        self.fields = state.numbers_copied(reached);
        self.current.clear();
        self.seen.clear();
        self.talks_to_host = false;
    }

    /// What the kernel that has just run touched, or what it touched when a launch with this key last ran, and
    /// whether it polls the host's memory.
    pub fn end(&mut self, key: u64, launch: &Launch, reached: &[RegionId]) -> (Vec<Touch>, bool) {
        let fields = std::mem::take(&mut self.fields);
        let (touches, talks_to_host) = (std::mem::take(&mut self.current), self.talks_to_host);
        if touches.is_empty() && !talks_to_host {
            let Some(known) = self.known.get(&key) else { return (touches, false) };
            let alike = known.touches.iter().filter(|_| known.fields == fields);
            let placed = alike.filter_map(|(at, touch)| Some((touch, *reached.get(*at)?)));
            let touches = placed.map(|(touch, region)| shifted(touch, region, argument_offset(launch, region)));
            return (touches.collect(), known.talks_to_host);
        }
        let shape = launch.grid.iter().chain(&launch.block).map(|axis| &axis.poly);
        let arguments = launch.arguments.iter().filter_map(|it| it.value.poly());
        let given: Vec<_> = shape.chain(arguments).chain(&fields).collect();
        // A number that the kernel has loaded may be another at the next launch.
        let is_loaded = |atom: &Atom| {
            matches!(atom.kind(), AtomKind::Symbol(Source::Opaque | Source::Widened))
                && given.iter().all(|poly| poly.find(&|own| own == atom).is_none())
        };
        let relative = touches.iter().filter_map(|touch| {
            let back = argument_offset(launch, touch.region).map(|offset| offset.times(-1));
            let mut relative = shifted(touch, touch.region, back);
            relative.range.take_if(|(start, stop)| start.find(&is_loaded).or(stop.find(&is_loaded)).is_some());
            Some((reached.iter().position(|id| *id == touch.region)?, relative))
        });
        let relative = relative.collect();
        self.known.insert(key, KnownAccesses { touches: relative, fields, talks_to_host });
        (touches, talks_to_host)
    }
}

fn judge_host_access(cx: &mut Cx, address: &Pointer, size: &Poly, mode: Mode, span: Span) {
    let uses_it = |task: &&Rc<Task>| task.touches.iter().any(|touch| touch.region == address.region);
    let running = cx.state.streams.pending.queued().iter().filter(|it| it.gates.is_empty());
    let users: Vec<_> = running.map(|it| &it.task).filter(uses_it).collect();
    if users.is_empty() && !cx.state.assumptions.has_rival() {
        return;
    }
    let touch = [Touch { region: address.region, range: spread(cx, &address.offset, size), mode }];
    let conflict = users.iter().rev().find_map(|task| cx.state.conflict(task, &touch));
    cx.emit_observations(&cx.context.site_at(span), 0, conflict.map(Observation::HostConflict).as_slice());
}

/// Bytes that an access is sure to use, over all the threads and passes that make it.
fn spread(cx: &Cx, offset: &Poly, size: &Poly) -> Option<(Poly, Poly)> {
    let facts = &cx.state.facts;
    let is_given = |atom: &Atom| {
        let mut arguments = cx.context.launch.iter().flat_map(|launch| &launch.arguments);
        arguments.any(|it| it.value.poly().unwrap_or(&it.pointer().offset).find(&|own| own == atom).is_some())
    };
    let varies = |atom: &Atom| matches!(atom.kind(), AtomKind::Index { .. }) && !is_given(atom);
    let at_bound = |poly: &Poly, is_high: bool| {
        let mut bound = |atom: &Atom| match atom.kind() {
            AtomKind::Index { low, high, .. } if varies(atom) => Some(if is_high { high } else { low }.clone()),
            _ => None,
        };
        let poly = (0..Limit::NestedIndices.value()).fold(poly.clone(), |poly, _| poly.substitute(&mut bound));
        if poly.find(&varies).is_some() {
            Limit::NestedIndices.note();
        }
        poly
    };
    let guards = facts.conditions_on_indices(&varies);
    let first = at_bound(offset, false);
    // What grows by this much from one index to the next.
    let grows_by = |poly: &Poly, is_it: &dyn Fn(Poly) -> bool| {
        let mut indices = poly.atoms().filter(|atom| varies(atom));
        indices.any(|atom| is_it(&poly.replace(atom, &Poly::ONE) - &poly.replace(atom, &Poly::ZERO)))
    };
    // The first index is taken to be below any upper bound, since sizes are positive.
    let is_made_first = guards.iter().all(|guard| {
        match facts.decide(&guard.substitute(&mut |it| varies(it).then(|| at_bound(&it.clone().into(), false)))) {
            Answer::Unknown if matches!(guard, Condition::NonNegative(_)) => {
                grows_by(guard.poly(), &|step| step.bounds().high < 0)
            }
            answer => answer != Answer::No,
        }
    });
    if !is_made_first {
        return None;
    }
    let (is_dense, highest) = (grows_by(offset, &|step| step == *size), at_bound(offset, true));
    let guarded_last = guards.iter().find_map(|guard| {
        let Condition::NonNegative(room) = guard else { return None };
        Some(offset + &(room * size)).filter(|last| last.find(&varies).is_none())
    });
    let is_one_row = offset.atoms().filter(|atom| varies(atom) && !atom.sources().has(Source::Block)).count() == 1;
    let last = match guarded_last {
        // A launch may cover only a part of what its guard allows.
        Some(last) if is_dense && !facts.proves_at_most(&last, &highest) => {
            facts.proves_at_most(&highest, &last).then_some(highest)
        }
        Some(last) => Some(last),
        None => (guards.is_empty() && is_one_row).then_some(highest),
    };
    let stop = &last.filter(|_| is_dense).unwrap_or_else(|| first.clone()) + size;
    Some((first, stop))
}

impl State {
    /// The first of the touches that cannot run beside the task.
    pub(crate) fn conflict(&self, earlier: &Rc<Task>, touches: &[Touch]) -> Option<Conflict> {
        let pairs = touches.iter().flat_map(|later| earlier.touches.iter().map(move |first| (first, later)));
        let mut opposed = pairs.filter(|(a, b)| a.region == b.region && (a.mode != b.mode || a.mode == Mode::Write));
        let (first, later) = opposed.find(|(a, b)| self.overlap(a, b))?;
        Some(Conflict { earlier: earlier.clone(), region: first.region, modes: [first.mode, later.mode] })
    }

    fn overlap(&self, a: &Touch, b: &Touch) -> bool {
        let extent = self.region(a.region).and_then(|region| region.extent.as_ref());
        let is_whole = |touch: &Touch| touch.range.as_ref().is_some_and(|it| it.0.is_zero() && Some(&it.1) == extent);
        if is_whole(a) || is_whole(b) {
            return true;
        }
        let Some(((a_start, a_stop), (b_start, b_stop))) = a.range.as_ref().zip(b.range.as_ref()) else { return false };
        let facts = self.facts.with_sizes(&[&(a_stop - a_start), &(b_stop - b_start)]);
        facts.proves_less(a_start, b_stop) && facts.proves_less(b_start, a_stop)
    }
}
