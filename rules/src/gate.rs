//! Decides what may be reported. Nothing else looks at the engine's assumptions.
//!
//! An error needs a path and operands with no assumption. A fault that rests on one is a warning that names it, or is not
//! reported where there is a sign that the assumption is what keeps the program right.

use std::rc::Rc;

use cudalint_base::source::Span;
use cudalint_cuda::api::Role;
use cudalint_cuda::facts::host_reaches;
use cudalint_domain::{Assumption, Birth, Branch, Cause, Claim, ForkId, Region, RegionId, Site};
use cudalint_events::{Event, MeetingPoint, PathView, Use};
use cudalint_symbolic::Condition;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::draft::{Basis, Draft};

/// The outcomes of tests that a path has assumed, by [`Branch::fork`].
type Sides = Vec<(ForkId, bool)>;

/// A place where a path uses or releases a region. It may be listed once as seen, and again as faulty.
struct Handling {
    sides: Rc<Sides>,
    place: Span,
    is_faulty: bool,
}

/// A fault on one of several rival paths.
struct RivalFault {
    sides: Sides,
    /// Some input leads along the path.
    is_possible: bool,
    /// It rests on the outcomes of tests alone.
    is_plain: bool,
}

/// A draft that waits for its entry point to end, with all that it rests on.
pub(crate) struct Pending {
    pub draft: Draft,
    assumptions: Vec<Assumption>,
    /// Where the path has rivals, the point at which their faults are compared.
    meeting_point: Option<MeetingPoint>,
    /// The event is a release or a destroy, and not a use.
    releases: bool,
    /// The tests of flags that the path has passed.
    modes: Vec<Condition>,
}

impl Pending {
    /// Whether the pointer was released in a branch, with no other test between there and this use. Then the branch is
    /// either never taken or wrong:
    ///
    /// ```text
    /// if (done) cudaFree(p);
    /// cudaMemset(p, 0, n);
    /// ```
    fn follows_release_in_branch(&self) -> bool {
        let is_released = |region: &Region| {
            region.ending().is_some_and(|it| matches!(it.cause, Cause::Released(_) | Cause::Destroyed))
        };
        matches!(&self.assumptions[..], [only] if only.branch().is_some_and(|it| it.is_last && it.holds.is_some()))
            && matches!(self.draft.basis, Basis::Pointer(_))
            && self.draft.regions.iter().any(is_released)
    }
}

/// What the paths of one entry point have shown, against which its drafts are weighed when it ends.
#[derive(Default)]
pub(crate) struct Gate {
    /// How many rival paths have come to each point.
    arrivals: FxHashMap<MeetingPoint, usize>,
    /// The paths among them on which a rule has found a fault.
    faults: FxHashMap<(MeetingPoint, &'static str), Vec<RivalFault>>,
    /// The places that handle each region. The flag tells releases from uses.
    handled: FxHashMap<(RegionId, bool), Vec<Handling>>,
    /// The sides of the latest handling. The next mostly has the same, and then shares the list.
    last_sides: Rc<Sides>,
    /// The places that some path has reached with no null pointer.
    served: FxHashSet<Span>,
    /// The device memory that one side of a test gives to a kernel.
    launched: FxHashSet<((ForkId, bool), RegionId)>,
    /// By an outcome of a flag's test, and a region of inferred kind: the places that use it, and whether any is faulty.
    used_in_mode: FxHashMap<(u64, RegionId), FxHashMap<Span, bool>>,
}

/// The regions that an event uses or releases.
fn regions<'e>(event: &'e Event) -> impl Iterator<Item = (&'e Site, RegionId)> {
    let (one, transfer) = match event {
        Event::Use(used) => (Some((used.site, used.argument.pointer().region)), None),
        Event::Access(access) if access.launch.is_none() => (Some((&access.site, access.pointer.region)), None),
        Event::Release { site, target, .. } | Event::Destroy { site, target, .. } => {
            (Some((*site, target.pointer().region)), None)
        }
        Event::Transfer(transfer) => (None, Some(*transfer)),
        _ => (None, None),
    };
    one.into_iter()
        .chain(transfer.into_iter().flat_map(|it| it.ends().map(|end| (&it.site, end.argument.pointer().region))))
}

/// The live device memory that is a kernel's argument.
fn launched_memory(event: &Event, path: &PathView) -> Option<RegionId> {
    let Event::Use(Use { role: Role::Variadic, argument, .. }) = event else { return None };
    let region = path.target(argument).filter(|it| it.is_live())?;
    (host_reaches(region.kind?) == Some(false)).then(|| argument.pointer().region)
}

fn releases(event: &Event) -> bool {
    matches!(event, Event::Release { .. } | Event::Destroy { .. })
}

fn sides<'a>(assumptions: impl Iterator<Item = &'a Assumption>) -> impl Iterator<Item = (ForkId, bool)> {
    assumptions.filter_map(Assumption::branch).map(|branch| (branch.fork, branch.side))
}

fn modes(path: &PathView) -> Vec<Condition> {
    path.decisions_since(0).filter(|it| it.tests_flag()).cloned().collect()
}

fn has_inferred_kind(region: &Region) -> bool {
    region.assumed.as_ref().is_some_and(|it| it.claim.is_inferred() || it.claim == Claim::SoleImplementation)
}

/// Whether one of these paths is taken, whichever way their tests go.
fn is_exhaustive(paths: &[Sides]) -> bool {
    let Some(&(fork, _)) = paths.iter().flatten().next().filter(|_| !paths.iter().any(Vec::is_empty)) else {
        return !paths.is_empty();
    };
    [true, false].into_iter().all(|side| {
        let left = paths.iter().filter(|path| !path.contains(&(fork, !side)));
        is_exhaustive(&left.map(|path| path.iter().copied().filter(|it| it.0 != fork).collect()).collect::<Vec<_>>())
    })
}

/// Whether the values on a path with this assumption may never occur together in a real run.
pub(crate) fn hides_values(claim: &Claim) -> bool {
    matches!(
        claim,
        Claim::CallFailed
            | Claim::Returns(false)
            | Claim::LaterPass
            | Claim::Compiled
            | Claim::NamesAgree
            | Claim::EveryBranch
    )
}

impl Gate {
    /// Notes an event, whether or not a rule finds fault with it.
    pub fn note(&mut self, event: &Event, path: &PathView) {
        if path.has_rival() {
            *self.arrivals.entry(path.meeting_point(event)).or_default() += 1;
        }
        if regions(event).all(|(_, region)| region != RegionId::NULL) {
            self.served.extend(regions(event).map(|(site, _)| site.name_span));
        }
        for (site, region) in regions(event).filter(|it| path.region(it.1).is_some_and(has_inferred_kind)) {
            for mode in modes(path) {
                self.used_in_mode.entry((mode.id(), region)).or_default().entry(site.name_span).or_default();
            }
        }
        if let Some(region) = launched_memory(event, path) {
            self.launched.extend(sides(path.assumptions()).map(|side| (side, region)));
        }
        for (site, region) in regions(event) {
            self.note_handling(event, path, region, site.name_span, false);
        }
    }

    fn note_handling(&mut self, event: &Event, path: &PathView, region: RegionId, place: Span, is_faulty: bool) {
        if !sides(path.assumptions()).eq(self.last_sides.iter().copied()) {
            self.last_sides = Rc::new(sides(path.assumptions()).collect());
        }
        if !self.last_sides.is_empty() {
            let handling = Handling { sides: self.last_sides.clone(), place, is_faulty };
            self.handled.entry((region, releases(event))).or_default().push(handling);
        }
    }

    /// Takes in one rule's drafts for an event.
    pub fn admit(&mut self, drafts: &mut Vec<Draft>, event: &Event, path: &PathView) -> Vec<Pending> {
        let has_rival = path.has_rival();
        let meeting_point = has_rival.then(|| path.meeting_point(event));
        let is_possible =
            drafts.iter().any(|it| it.basis != Basis::Text) && path.facts().has_model(path.decisions_since(0));
        if let Some((point, first)) = meeting_point.zip(drafts.first()) {
            let contested = path.assumptions().filter(|it| it.branch().is_some_and(|it| it.has_rival));
            let is_plain = path.assumptions().all(|it| it.branch().is_some())
                && first.regions.iter().all(|region| path.assumptions_about(region).next().is_none());
            let fault = RivalFault { sides: sides(contested).collect(), is_possible, is_plain };
            self.faults.entry((point, first.finding.rule)).or_default().push(fault);
        }
        drafts.retain(|draft| draft.basis == Basis::Text || is_possible);
        let pending = |draft: Draft| {
            let mut assumptions: Vec<_> = path.assumptions().cloned().collect();
            if let Basis::Pointer(region) = draft.basis {
                self.note_handling(event, path, region, draft.site.name_span, true);
            }
            let modes = if draft.regions.iter().any(has_inferred_kind) { modes(path) } else { Vec::new() };
            if let Some(region) = draft.basis.pointer() {
                for mode in &modes {
                    self.used_in_mode.entry((mode.id(), region)).or_default().insert(draft.site.name_span, true);
                }
            }
            assumptions.extend(draft.regions.iter().flat_map(|region| path.assumptions_about(region)));
            Pending { draft, assumptions, meeting_point, releases: releases(event), modes }
        };
        drafts.drain(..).map(pending).collect()
    }

    /// At the end of the entry point. Returns the assumptions that the finding must name, or `None` for silence.
    pub fn should_report<'c>(&self, pending: &'c Pending) -> Option<Vec<&'c Assumption>> {
        let basis = pending.draft.basis;
        if basis == Basis::Text {
            return Some(Vec::new());
        }
        // Rival paths may not all be possible, so a fault counts only if all that get here have it.
        let mut is_common = false;
        if let Some(point) = pending.meeting_point {
            let faulty = self.faults.get(&(point, pending.draft.finding.rule))?;
            let is_everywhere = self.arrivals.get(&point) == Some(&faulty.len());
            (is_everywhere || pending.follows_release_in_branch()).then_some(())?;
            // A rival's fault that is not proved cannot prove this one.
            let is_plain = pending.assumptions.iter().all(|it| it.branch().is_some());
            let proofs = faulty.iter().filter(|it| it.is_possible && (it.is_plain || !is_plain));
            is_common = is_everywhere && is_exhaustive(&Vec::from_iter(proofs.map(|it| it.sides.clone())));
        }
        (!self.is_for_other_memory(pending)).then_some(())?;
        let compiled = pending.assumptions.iter().filter(|it| it.claim == Claim::Compiled).count();
        // Whichever arms go together, a variable's own address is of one kind.
        let is_of_variable = matches!(basis, Basis::Pointer(_))
            && matches!(&pending.draft.regions[..], [only] if matches!(only.birth, Birth::Local(..)) && only.is_live());
        let mut named = Vec::new();
        for assumption in &pending.assumptions {
            match (&assumption.claim, basis) {
                (Claim::CallFailed, Basis::Failure) => {}
                (Claim::LaterPass, Basis::Witness) => named.push(assumption),
                (Claim::Compiled, _) if compiled == 1 && is_of_variable && pending.meeting_point.is_none() => {
                    named.push(assumption)
                }
                (claim, _) if hides_values(claim) => return None,
                (Claim::Branch(branch), _) if branch.has_rival && is_common => {}
                (Claim::Branch(branch), Basis::Witness) if branch.in_kernel => {}
                (Claim::Branch(branch), _) if self.may_protect(branch, pending) => return None,
                (Claim::Returns(_), Basis::Pointer(RegionId::NULL)) => return None,
                _ => named.push(assumption),
            }
        }
        Some(named)
    }

    /// Whether the code is meant for another kind of memory than the inferred one. That is so where every use under
    /// this outcome of a flag is faulty, and some use under the other is not:
    ///
    /// ```text
    /// if (on_gpu) cudaMemset(p, 0, n);
    /// else memset(p, 0, n);  // `p` is inferred to be device memory
    /// ```
    fn is_for_other_memory(&self, pending: &Pending) -> bool {
        let is_suited = |mode: &Condition| {
            let places = pending.draft.basis.pointer().and_then(|region| self.used_in_mode.get(&(mode.id(), region)));
            places.is_some_and(|it| it.values().any(|is_faulty| !is_faulty))
        };
        pending.modes.iter().any(|mode| !is_suited(mode) && is_suited(&mode.negated()))
    }

    /// Whether a null pointer here may mean "not in use". It cannot where an earlier pass of a loop has had a real one
    /// at the same place.
    fn may_mean_unused(&self, pending: &Pending) -> bool {
        let is_later_pass = pending.assumptions.iter().any(|it| it.claim == Claim::LoopRuns);
        !(is_later_pass && self.served.contains(&pending.draft.site.name_span))
    }

    /// Whether a test may be there to keep this pointer from this use.
    fn may_protect(&self, branch: &Branch, pending: &Pending) -> bool {
        let Basis::Pointer(region) = pending.draft.basis else { return branch.in_kernel };
        let is_sound_on_other_side = || {
            let all = self.handled.get(&(region, pending.releases)).into_iter().flatten();
            let (faulty, seen): (Vec<_>, Vec<_>) =
                all.filter(|it| it.sides.contains(&(branch.fork, !branch.side))).partition(|it| it.is_faulty);
            let faulty = FxHashSet::from_iter(faulty.iter().map(|it| it.place));
            seen.iter().any(|it| it.place != pending.draft.site.name_span && !faulty.contains(&it.place))
        };
        // A side that gives device memory to a kernel is not there for other memory.
        let is_meant = self.launched.contains(&((branch.fork, branch.side), region))
            && pending.draft.regions.iter().all(Region::is_live);
        // A kernel's flags say which of its arguments are in use.
        branch.in_kernel
            || (region == RegionId::NULL && self.may_mean_unused(pending))
            || branch.asks_about.as_ref().is_some_and(|asked| asked.contains(&region))
            || (!is_meant && is_sound_on_other_side())
    }
}
