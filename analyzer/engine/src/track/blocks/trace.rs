//! What one run of a kernel did that concerns its neighbours in the block.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_domain::{RegionId, Site};
use cudalint_events::hazard::Touch;
use cudalint_symbolic::{Atom, Condition, Poly};

#[derive(Default)]
pub(super) struct Trace {
    pub steps: Vec<Step>,
    /// The numbers in the objects that the kernel was given.
    pub fields: Vec<Poly>,

    pub has_barrier: bool,
    /// A barrier lies behind a test of the thread's index.
    pub may_diverge: bool,
    /// It has something to judge: shared memory, a barrier that may diverge, or a mask with gaps.
    pub is_of_interest: bool,
    /// It uses `volatile`, as code does that counts on a warp to move in step.
    pub trusts_warps: bool,
}

impl Trace {
    /// Whether some offset may be computed from this index.
    pub fn is_placed_by(&self, index: &Poly) -> bool {
        let has = |poly: &Poly| poly.find(&|atom| Some(atom) == index.as_atom()).is_some();
        any_step(&self.steps, |action| match action {
            Action::Access(access) => has(&access.offset),
            Action::Loop(inner) => inner.carried.iter().any(|it| has(&it.first)),
            _ => false,
        })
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
    Barrier(Site),
    /// A call that the lanes of a warp make together, with its mask if that may have gaps.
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
    pub extent: Option<Poly>,
    pub offset: Poly,
    pub size: Poly,
    /// The unknown size of a type that the offset is a multiple of.
    pub unit: Option<u64>,
    pub touch: Touch,
    /// The number that is loaded or stored. Anything else is data.
    pub value: Option<Poly>,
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
