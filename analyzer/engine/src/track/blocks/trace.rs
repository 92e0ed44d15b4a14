//! What one run of a kernel did that concerns its neighbours in the block.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_domain::{ChainId, RegionId, Site};
use cudalint_events::hazard::Touch;
use cudalint_symbolic::{Atom, AtomKind, Condition, Op, Poly, Source};

use super::uniform::Uniform;

#[derive(Default)]
pub(super) struct Trace {
    pub steps: Vec<Step>,
    /// The numbers in the objects that the kernel was given.
    pub fields: Vec<Poly>,
    pub uniform: Uniform,
    /// The trace is of a device function with no caller, so any pointer that the function is given may be to shared
    /// memory.
    pub is_of_function: bool,

    /// The latest loads from global memory, each with the id of its offset and its statement.
    pub loads: Vec<(RegionId, u64, Span)>,
    /// The indices of the thread and of the block that have chosen an address there.
    pub used: Vec<Atom>,
    /// The bodies of which the host's version has been read, where the device has another.
    pub host_bodies: Vec<Span>,
    pub has_update: bool,
    pub has_barrier: bool,
    /// A barrier lies behind a test of the thread's index.
    pub may_diverge: bool,
    /// It has something to judge: shared memory, a barrier that may diverge, or a mask with gaps.
    pub is_of_interest: bool,
    /// It uses `volatile`, as code does that counts on a warp to move in step.
    pub trusts_warps: bool,
    /// A thread waits in a loop for an atomic operation's result, as at a lock, which may order anything.
    pub spins: bool,
    pub spins_on_shared: bool,
}

/// A place in the source, by one chain of calls.
pub(super) type Place = (Span, ChainId);

pub(super) fn place_of(site: &Site) -> Place {
    (site.span, site.stack.id)
}

impl Trace {
    /// Whether some offset may be computed from this index, other than through the thread's rank in a block this wide.
    pub fn is_placed_by(&self, index: &Poly, width: &Poly) -> bool {
        let is_index = |atom: &Atom| Some(atom) == index.as_atom();
        let has = |poly: &Poly| match width.as_atom() {
            Some(width) => poly.replace(width, &Poly::ZERO).find(&is_index).is_some(),
            None => poly.find(&is_index).is_some(),
        };
        any_step(&self.steps, |action| match action {
            Action::Access(access) => has(&access.offset),
            Action::Update(update) => has(&update.offset),
            Action::Loop(inner) => inner.carried.iter().any(|it| has(&it.first)),
            _ => false,
        })
    }

    /// Visits what decides where the threads go: offsets, loops, and the tests that tell threads or passes apart.
    pub fn each_placing(&self, visit: &mut impl FnMut(&Poly)) {
        let varies = |it: &&Poly| it.sources().has_index() || it.sources().has(Source::Widened);
        each_step(&self.steps, &mut |step| {
            let mut tests = Vec::from_iter(step.guard.iter());
            match &step.action {
                Action::Access(access) => {
                    [&access.offset, &access.size].into_iter().chain(&access.extent).for_each(&mut *visit)
                }
                Action::Update(update) => visit(&update.offset),
                Action::Loop(inner) => {
                    tests.extend(inner.tests.iter().flatten().chain(inner.ends.iter().flat_map(|it| it.iter())));
                    inner.carried.iter().flat_map(|it| it.next.iter().chain([&it.first])).for_each(&mut *visit);
                }
                Action::Work => return,
                _ => {}
            }
            tests.into_iter().map(Condition::poly).filter(varies).for_each(&mut *visit);
        });
    }

    /// The assertions that all threads come to alike.
    pub fn claims(&self) -> Vec<Condition> {
        let mut claims = Vec::new();
        for step in self.steps.iter().filter(|it| it.guard.iter().all(|test| self.uniform.has(test.poly()))) {
            if let Action::Claim(claim) = &step.action
                && !claims.contains(claim)
            {
                claims.push(claim.clone());
            }
        }
        claims
    }

    /// Whether the code shows that it is meant for more than one warp, or does not say that it is meant for one.
    pub fn may_have_warps(&self) -> bool {
        let is_warp = |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Div | Op::Shr, a, _) if a.sources().has(Source::Thread));
        let mut counts_warps = false;
        self.each_placing(&mut |poly| counts_warps |= poly.find(&is_warp).is_some());
        let is_for_warp = self.trusts_warps || any_step(&self.steps, |it| matches!(it, Action::Warp(_)));
        self.has_barrier || counts_warps || !is_for_warp
    }
}

/// The decisions under which a thread takes a step.
pub(super) type Guard = Rc<[Condition]>;

pub(super) struct Step {
    pub guard: Guard,
    pub action: Action,
}

pub(super) enum Action {
    Access(Box<SharedAccess>),
    /// A store to global memory at an address that its own statement has read.
    Update(Box<Update>),
    Barrier(Site),
    /// A call that the lanes of a warp make together, with its mask if it has one.
    Warp(Option<Box<(Site, Poly)>>),
    /// Code out of sight, which may hold any number of barriers.
    Unseen,
    /// Any statement, which shows that a thread has not exited.
    Work,
    /// An assertion.
    Claim(Condition),
    Loop(Box<Loop>),
}

pub(super) struct SharedAccess {
    pub site: Site,
    pub region: RegionId,
    pub variable: Option<Name>,
    /// It lies behind a parameter, and so is shared only if the threads are given the same pointer.
    pub is_presumed: bool,
    pub extent: Option<Poly>,
    pub offset: Poly,
    pub size: Poly,
    /// The unknown size of a type that the offset is a multiple of.
    pub unit: Option<u64>,
    pub touch: Touch,
    /// The number that is loaded or stored. Anything else is data.
    pub value: Option<Poly>,
}

pub(super) struct Update {
    pub site: Site,
    pub region: RegionId,
    pub offset: Poly,
    /// The terms of the offset that an unknown stride scales. Threads that differ in them may be any distance apart.
    pub strided: Poly,
}

/// One pass that stands for all, with the way from each pass to the next.
pub(super) struct Loop {
    /// All must hold for a pass to start. `None` where that is not known.
    pub tests: Option<Vec<Condition>>,
    pub body: Vec<Step>,
    /// A thread that meets one of these has reached the end of the body.
    pub ends: Vec<Guard>,
    pub carried: Vec<Carried>,
    /// The body holds for the first pass only, as the loop changes something that is not carried.
    pub is_first_only: bool,
}

/// A number that one pass hands to the next.
pub(super) struct Carried {
    pub atom: Atom,
    pub first: Poly,
    pub next: Option<Poly>,
    /// What stands for it after the loop.
    pub last: Option<Atom>,
}

/// Visits the steps, and those in their loops.
pub(super) fn each_step<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
    for step in steps {
        visit(step);
        if let Action::Loop(inner) = &step.action {
            each_step(&inner.body, visit);
        }
    }
}

fn any_step(steps: &[Step], is_it: impl Fn(&Action) -> bool) -> bool {
    let mut found = false;
    each_step(steps, &mut |step| found = found || is_it(&step.action));
    found
}

pub(super) fn has_barrier(steps: &[Step]) -> bool {
    any_step(steps, |action| matches!(action, Action::Barrier(_)))
}

/// Whether threads may wait for each other in these steps.
pub(super) fn may_order(steps: &[Step]) -> bool {
    any_step(steps, |action| matches!(action, Action::Barrier(_) | Action::Unseen | Action::Warp(_)))
}
