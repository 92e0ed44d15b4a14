//! Runs a trace for a sample of threads, side by side.

mod accesses;

use std::rc::Rc;

use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use cudalint_domain::{RegionId, Site};
use cudalint_events::hazard::{Hazard, Touch};
use cudalint_symbolic::{Condition, Poly, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Contents;
use super::lanes::{Numbers, Set, Values, WIDTH, members};
use super::races::{AccessLog, OpenTests};
use super::trace::{Action, Loop, Place, SharedAccess, Step, Trace, Update, each_step, has_barrier, may_order};
use super::updates::Made;
use super::world::World;

/// The threads that get to a step.
#[derive(Clone)]
struct ActiveThreads {
    /// The threads that may get here.
    threads: Set,
    /// The threads that get here whatever the data is.
    certain: Set,
    /// The threads behind a test that no choice of data is known to pass, such as one of a number that the kernel
    /// itself has stored. Their accesses are not judged.
    ///
    /// ```text
    /// if (lane == 0) tags[at] = -1;
    /// __syncthreads();
    /// if (tags[at] >= key) tile[0] = 1;
    /// ```
    opaque: Set,
    /// The threads that would get here, but for a decision that also keeps them from a barrier.
    bypassing: Set,
    open_tests: Rc<OpenTests>,
    /// The threads in a loop with no barrier and an unknown bound, which may end before it walks into a neighbour's
    /// part.
    unbounded: Set,
    /// Such a loop is past its first pass.
    is_later_pass: bool,
    /// No hidden value of the host's has chosen among the threads.
    is_proved: bool,
}

impl ActiveThreads {
    /// The threads that get here if the tests which all threads make alike allow it.
    fn on_some_launch(&self) -> Set {
        if self.open_tests.own.is_empty() { self.threads & !self.opaque } else { self.certain }
    }
}

/// A barrier that some threads have passed by.
#[derive(Clone, Copy)]
struct Skipped<'t> {
    site: &'t Site,
    waiting: Set,
    absent: Set,
}

/// The scenario cannot be what the program runs with.
struct Impossible;

/// Lanes that a warp function's mask names, and that have passed the call by.
struct Awaited<'t> {
    call: &'t Site,
    mask: u32,
    absent: Set,
}

/// When an access was first and last made, in steps, and by which threads.
pub(super) struct Reach {
    pub first: u32,
    pub last: u32,
    /// How many passes of loops had begun by the first time, and whether more had by the last.
    pass: u32,
    pub is_repeated: bool,
    pub threads: Set,
}

pub(super) struct Replay<'t, 'w> {
    trace: &'t Trace,
    world: &'w World,
    values: Values,
    /// The decisions that guard a barrier, by the ids of their polynomials.
    uniform: FxHashSet<u64>,
    /// The decisions in `uniform` that test the thread's index.
    exits: FxHashSet<u64>,
    /// For each decision, whether it rests on a guess, and whether all threads make it alike.
    natures: FxHashMap<u64, (bool, bool)>,
    /// For each thread, the barriers that it has passed, and the times that it has met its warp.
    barriers: [u32; WIDTH],
    meetings: [u32; WIDTH],
    /// The threads that have run unseen code in a branch of their own. Another branch may yet come to the same named
    /// barrier.
    ahead: Set,
    log: AccessLog<'t>,
    contents: Contents,
    skipped: Option<Skipped<'t>>,
    /// The places that threads would have written, had they not been turned away.
    unwritten: FxHashMap<(RegionId, i64), (usize, &'t Site)>,
    /// Regions with a store whose place is not known.
    with_unplaced_store: FxHashSet<RegionId>,
    awaited: Option<Awaited<'t>>,
    /// The accesses with a race since the last barrier, if they move together as the steps of a reduction do.
    raced: Vec<&'t SharedAccess>,
    /// The races behind parameters, and whether each such region gives every thread a place of its own.
    presumed: Vec<(RegionId, Hazard)>,
    is_divided: FxHashMap<RegionId, bool>,
    steps: u32,
    passes: u32,
    /// The accesses that some thread has made at a known place.
    pub reached: FxHashMap<Place, Reach>,
    pub updates: Vec<Made<'t>>,
    pub hazards: Vec<Hazard>,
    /// The place that a [`Hazard::Abandoned`] is about.
    pub unset: Option<(RegionId, i64)>,
}

fn decision_id(condition: &Condition) -> u64 {
    mix(condition.poly().id(), matches!(condition, Condition::Zero(_)).into())
}

impl<'t, 'w> Replay<'t, 'w> {
    /// `None` where the kernel cannot run in this world.
    pub fn run(trace: &'t Trace, world: &'w World) -> Option<Replay<'t, 'w>> {
        let (mut uniform, mut exits) = (FxHashSet::default(), FxHashSet::default());
        each_step(&trace.steps, &mut |step| match &step.action {
            Action::Barrier(_) => {
                uniform.extend(step.guard.iter().map(decision_id));
                exits.extend(step.guard.iter().filter(|it| it.poly().sources().has(Source::Thread)).map(decision_id));
            }
            Action::Loop(inner) if has_barrier(&inner.body) => {
                let ends = inner.ends.iter().flat_map(|end| end.iter());
                uniform.extend(inner.tests.iter().flatten().chain(ends).map(decision_id));
            }
            _ => {}
        });
        let mut replay = Replay {
            trace,
            world,
            awaited: None,
            raced: Vec::new(),
            presumed: Vec::new(),
            is_divided: FxHashMap::default(),
            updates: Vec::new(),
            reached: FxHashMap::default(),
            values: world.values.clone(),
            uniform,
            exits,
            natures: FxHashMap::default(),
            barriers: [0; WIDTH],
            meetings: [0; WIDTH],
            ahead: 0,
            log: AccessLog::new(trace),
            contents: Contents::new(trace),
            skipped: None,
            unwritten: FxHashMap::default(),
            with_unplaced_store: FxHashSet::default(),
            steps: 0,
            passes: 0,
            hazards: Vec::new(),
            unset: None,
        };
        let all = world.everyone();
        let active = ActiveThreads {
            threads: all,
            certain: all,
            opaque: 0,
            bypassing: 0,
            unbounded: 0,
            is_later_pass: false,
            open_tests: Rc::default(),
            is_proved: true,
        };
        replay.sequence(&trace.steps, &active).ok()?;
        let is_shared = |it: &(RegionId, Hazard)| replay.is_divided.get(&it.0) == Some(&true);
        replay.hazards.extend(std::mem::take(&mut replay.presumed).into_iter().filter(is_shared).map(|it| it.1));
        Some(replay)
    }

    pub fn may_have_written(&self, (region, offset): (RegionId, i64)) -> bool {
        self.log.is_written(region, offset) || self.with_unplaced_store.contains(&region)
    }

    fn is_over(&self) -> bool {
        Limit::StepsOfReplay.is_passed(self.steps as usize) || self.hazards.last().is_some_and(Hazard::is_divergence)
    }

    /// Those of the active threads for which the conditions may hold.
    fn narrow(&mut self, active: &ActiveThreads, conditions: &[Condition]) -> ActiveThreads {
        let mut active = active.clone();
        for condition in conditions {
            let (truth, sources) = (self.values.truth(condition), condition.poly().sources());
            let unsure = active.threads & !(truth.yes | truth.no);
            let id = decision_id(condition);
            let (is_guessed, is_uniform) = *self.natures.entry(id).or_insert_with(|| {
                (
                    self.world.hides(condition.poly()),
                    self.uniform.contains(&id) || self.trace.uniform.has(condition.poly()),
                )
            });
            let is_hidden = is_guessed || (sources.has(Source::Block) && !self.world.is_grid_certain);
            // With no launch, a test that all threads make alike only says which launches have the hazard.
            let picks_launch = self.world.is_imagined() && !sources.has_index() && !sources.has(Source::Widened);
            active.is_proved &= !is_hidden || picks_launch || (truth.yes | truth.no) == 0;
            match self.exits.contains(&id) {
                true => active.bypassing |= active.certain & truth.no,
                false => active.bypassing &= truth.yes,
            }
            active.threads &= !truth.no;
            active.certain &= truth.yes;
            match unsure {
                0 => {}
                _ if active.open_tests.common.contains(&id) || active.open_tests.own.contains(&id) => {}
                _ if is_uniform => Rc::make_mut(&mut active.open_tests).common.push(id),
                _ if sources.has(Source::Thread) && (sources.has(Source::Widened) || self.trace.is_of_function) => {
                    active.opaque |= unsure
                }
                _ => {
                    active.opaque |= unsure & self.contents.fixed_in(condition.poly());
                    Rc::make_mut(&mut active.open_tests).own.push(id);
                }
            }
        }
        active
    }

    fn sequence(&mut self, steps: &'t [Step], outer: &ActiveThreads) -> Result<(), Impossible> {
        let (mut guard, mut active): (&[Condition], _) = (&[], outer.clone());
        for step in steps {
            if self.is_over() {
                break;
            }
            self.steps += 1;
            if matches!(step.action, Action::Work) && self.skipped.is_none() {
                continue;
            }
            if !std::ptr::eq(guard, &*step.guard) {
                (guard, active) = (&step.guard, self.narrow(outer, &step.guard));
            }
            if active.threads & self.ahead != 0 && active.threads & !self.ahead != 0 {
                self.ahead = 0;
            }
            match &step.action {
                Action::Access(access) => self.access(access, &active)?,
                _ if active.threads == 0 => {}
                Action::Update(update) => self.update(update, &active),
                Action::Barrier(site) => self.barrier(site, &active),
                Action::Warp(masked) => self.warp_call(masked.as_deref(), &active),
                Action::Unseen => {
                    self.order_everything();
                    self.ahead = active.threads;
                }
                Action::Work => self.meet(&active),
                Action::Claim(claim) if self.values.truth(claim).no & active.on_some_launch() != 0 => {
                    return Err(Impossible);
                }
                Action::Claim(_) => {}
                Action::Loop(inner) => {
                    self.repeat(inner, active.clone())?;
                    (guard, active) = (&[], outer.clone());
                }
            }
        }
        Ok(())
    }

    fn repeat(&mut self, plan: &'t Loop, mut active: ActiveThreads) -> Result<(), Impossible> {
        let first: Vec<_> = plan.carried.iter().map(|it| self.values.of(&it.first)).collect();
        plan.carried.iter().zip(first).for_each(|(it, first)| self.values.bind(&it.atom, first));
        let (has_barrier, may_order, began) = (has_barrier(&plan.body), may_order(&plan.body), self.steps);
        let most = if has_barrier { Limit::ReplayedBarrierPasses } else { Limit::ReplayedPasses };
        let entered = active.certain;
        let mut unsure = 0;
        for pass in 0.. {
            match &plan.tests {
                Some(tests) => active = self.narrow(&active, tests),
                None => (active.certain, active.opaque) = (0, Set::MAX),
            }
            unsure |= active.threads & !active.certain;
            if !may_order {
                let truths = plan.tests.iter().flatten().map(|it| self.values.truth(it));
                let unbounded = truths.fold(0, |all, it| all | !(it.yes | it.no));
                active.unbounded |= unbounded;
                active.is_later_pass |= pass > 0 && unbounded & active.threads != 0;
            }
            let left = (Limit::StepsOfReplay.value() as u32).saturating_sub(began);
            let is_costly = self.steps - began > left / if has_barrier { 4 } else { 16 };
            let most =
                if is_costly || active.certain == 0 && entered != 0 { Limit::ReplayedCostlyPasses } else { most };
            if active.threads | (if has_barrier { 0 } else { active.bypassing }) == 0
                || (pass > 0 && plan.is_first_only)
                || most.is_passed(pass + 1)
                || self.is_over()
            {
                break;
            }
            self.passes += 1;
            self.sequence(&plan.body, &active)?;
            active = self.at_end(plan, &active);
            self.advance(plan, active.threads | active.bypassing);
        }
        if active.threads != 0 && !has_barrier {
            each_step(&plan.body, &mut |step| {
                if let Action::Access(access) = &step.action {
                    self.with_unplaced_store.extend((access.touch != Touch::Read).then_some(access.region));
                }
            });
        }
        // The passes that are left out may hold what orders the last one seen with what follows.
        if active.threads != 0 && may_order && (active.certain != 0 || plan.is_first_only) {
            self.order_everything();
        }
        for carried in &plan.carried {
            let mut last = self.values.of_atom(&carried.atom);
            last.known &= if plan.ends.iter().all(|end| end.is_empty()) { !(active.threads | unsure) } else { 0 };
            carried.last.iter().for_each(|atom| self.values.bind(atom, last));
        }
        Ok(())
    }

    /// The threads that go round again.
    fn at_end(&mut self, plan: &Loop, active: &ActiveThreads) -> ActiveThreads {
        match &plan.ends[..] {
            [] => ActiveThreads { threads: 0, certain: 0, bypassing: 0, ..active.clone() },
            [only] => self.narrow(active, only),
            several => {
                let parts: Vec<_> = several.iter().map(|end| self.narrow(active, end)).collect();
                let (threads, certain) = parts.iter().fold((0, 0), |all, it| (all.0 | it.threads, all.1 | it.certain));
                let is_proved = parts.iter().all(|it| it.is_proved);
                ActiveThreads {
                    threads,
                    certain,
                    opaque: threads & !certain,
                    bypassing: 0,
                    is_proved,
                    ..active.clone()
                }
            }
        }
    }

    fn advance(&mut self, plan: &Loop, threads: Set) {
        let mut next_of = |next: &Option<Poly>| next.as_ref().map_or(Numbers::UNKNOWN, |next| self.values.of(next));
        let next: Vec<_> = plan.carried.iter().map(|it| next_of(&it.next)).collect();
        for (carried, next) in plan.carried.iter().zip(next) {
            let next = next.or_else(threads, &self.values.of_atom(&carried.atom));
            self.values.bind(&carried.atom, next);
        }
    }

    /// Nothing that came before can race with what follows, and no barrier is known to be missed.
    fn order_everything(&mut self) {
        self.barriers = [self.barriers.iter().max().map_or(0, |most| most + 1); WIDTH];
        (self.skipped, self.awaited, self.ahead) = (None, None, 0);
        self.log.drop_before(self.barriers[0]);
    }

    fn barrier(&mut self, site: &'t Site, active: &ActiveThreads) {
        if let Some(Awaited { call, mask, absent }) =
            self.awaited.take().filter(|it| active.is_proved && self.is_new(it.call))
        {
            let absent = members(absent & active.certain).next().map(|at| self.world.threads[at]);
            self.hazards.extend(absent.map(|absent| Hazard::Awaited {
                call: call.clone(),
                mask,
                absent,
                barrier: site.clone(),
            }));
        }
        self.raced.clear();
        let absent = self.world.everyone() & !active.threads;
        if active.certain != active.threads
            || (absent != 0 && !(active.is_proved && absent & self.world.existing() != 0))
        {
            return self.order_everything();
        }
        self.meet(active);
        members(active.threads).for_each(|thread| self.barriers[thread] += 1);
        let most = self.barriers.iter().max().copied().unwrap_or_default();
        if members(self.world.everyone()).all(|thread| self.barriers[thread] == most) {
            self.skipped = None;
            self.log.drop_before(most);
        } else if self
            .skipped
            .is_none_or(|earlier| earlier.absent & absent != absent && earlier.absent & active.threads == 0)
        {
            let earlier = self.skipped.map_or(0, |earlier| earlier.absent);
            self.skipped = Some(Skipped { site, waiting: active.threads, absent: absent | earlier });
        }
    }

    /// Threads that run one statement must have passed as many barriers as each other.
    fn meet(&mut self, active: &ActiveThreads) {
        let Some(Skipped { site, waiting, absent }) = self.skipped.filter(|_| !self.is_over()) else { return };
        let Some(waits) = members(active.certain & waiting).next() else { return };
        let skips = members(active.certain & absent).find(|other| self.barriers[*other] < self.barriers[waits]);
        if let Some(skips) = skips {
            let (waits, skips) = (self.world.threads[waits], self.world.threads[skips]);
            self.hazards.push(Hazard::Skipped { barrier: site.clone(), waits, skips, block: self.world.block });
        }
    }

    fn warp_call(&mut self, masked: Option<&'t (Site, Poly)>, active: &ActiveThreads) {
        let threads = &self.world.threads;
        let warps = members(active.threads).fold(0u64, |warps, at| warps | 1 << threads[at].warp());
        for (meetings, thread) in self.meetings.iter_mut().zip(threads) {
            *meetings += (warps >> thread.warp() & 1) as u32;
        }
        // Lanes in two branches may meet at two calls with one mask.
        let has_met = self.awaited.take_if(|it| it.absent & active.threads != 0).is_some();
        let Some((site, mask)) = masked.filter(|(_, mask)| active.is_proved && !self.world.hides(mask)) else { return };
        let masks = self.values.of(mask);
        // Any lanes may be the ones that call a function.
        let exists = if self.trace.is_of_function { 0 } else { self.world.existing() };
        let left_out =
            members(active.certain & masks.known & exists).find(|at| masks.values[*at] >> threads[*at].lane() & 1 == 0);
        if let Some(at) = left_out.filter(|_| self.is_new(site)) {
            self.hazards.push(Hazard::Mask { call: site.clone(), mask: masks.values[at] as u32, thread: threads[at] });
        }
        for caller in members(active.certain & masks.known).filter(|_| !has_met && self.trace.has_barrier) {
            let is_named = |at: &usize| {
                threads[*at].warp() == threads[caller].warp() && masks.values[caller] >> threads[*at].lane() & 1 == 1
            };
            let absent =
                members(self.world.everyone() & !active.threads).filter(is_named).fold(0, |set, at| set | 1 << at);
            if absent != 0 {
                self.awaited.get_or_insert(Awaited { call: site, mask: masks.values[caller] as u32, absent });
            }
        }
    }

    fn update(&mut self, update: &'t Update, active: &ActiveThreads) {
        let (offsets, strided, world) = (self.values.of(&update.offset), self.values.of(&update.strided), self.world);
        let threads =
            if active.open_tests.own.is_empty() { active.threads & !active.opaque & offsets.known } else { 0 };
        self.updates.extend(members(threads).map(|at| Made {
            update,
            offset: (offsets.values[at], strided.values[at]),
            thread: world.threads[at],
            block: world.block,
            barriers: self.barriers[at],
            meetings: self.meetings[at],
        }));
    }

    fn is_new(&self, site: &Site) -> bool {
        self.hazards.iter().all(|hazard| hazard.site().span != site.span || hazard.site().stack.id != site.stack.id)
    }
}
