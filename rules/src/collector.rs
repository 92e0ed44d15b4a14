//! Puts one unit's events to the rules, and keeps the drafts that stand.

use cudalint_analyzer::engine::RegionId;
use cudalint_analyzer::event::{Event, Moment, Observer, StatusEvent, Visit};
use cudalint_analyzer::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::Check;
use crate::checkers::Checker;
use crate::draft::Draft;
use crate::fixes::Wanted;
use crate::report::Report;
use crate::sighting::Sighting;
use crate::{Finding, schedule};

/// A finding, with what the run needs to finish it.
pub(crate) struct Kept {
    pub finding: Finding,
    /// The name of the call that it is about.
    pub origin: Span,
    pub wanted_fix: Option<Wanted>,
}

#[derive(Default)]
pub(crate) struct Harvest {
    pub kept: Vec<Kept>,
    pub retractions: Vec<(&'static str, Span)>,
    pub checkers: Vec<Checker>,
    pub sightings: Vec<Sighting>,
}

/// A guess's fork, and whether the event is a release.
type BranchKey = (u64, bool);
/// With the side taken.
type Branch = (BranchKey, u64);

pub(crate) struct Collector<'a> {
    checks: &'a [(&'static str, Check)],
    pub harvest: Harvest,
    checked: FxHashSet<Span>,
    // Of the entry point that is running.
    /// Each with its visit if the path was doubtful, and its branch if that was a guess.
    drafts: Vec<(Draft, Option<u64>, Option<Branch>)>,
    /// The sides of each guess on which a region is used, or released.
    branches: FxHashMap<(BranchKey, RegionId), FxHashSet<u64>>,
    textual: FxHashSet<(&'static str, Span)>,
    visits: FxHashMap<u64, u32>,
    votes: FxHashMap<(u64, &'static str), u32>,
    given_to_cuda: FxHashSet<RegionId>,
}

impl<'a> Collector<'a> {
    pub fn new(checks: &'a [(&'static str, Check)]) -> Collector<'a> {
        Collector {
            checks,
            harvest: Harvest::default(),
            checked: FxHashSet::default(),
            drafts: Vec::new(),
            branches: FxHashMap::default(),
            textual: FxHashSet::default(),
            visits: FxHashMap::default(),
            votes: FxHashMap::default(),
            given_to_cuda: FxHashSet::default(),
        }
    }
}

impl Collector<'_> {
    fn note_branch(&mut self, event: &Event, moment: &Moment) -> Option<Branch> {
        let guess = moment.guess?;
        let (region, releases) = match event {
            Event::Use(used) => (used.argument.pointer().region, false),
            Event::Access(access) if access.launch.is_none() => (access.pointer.region, false),
            Event::Release { target, .. } => (target.pointer().region, true),
            Event::Transfer(transfer) => {
                for end in transfer.ends() {
                    self.branches
                        .entry(((guess.fork, false), end.argument.pointer().region))
                        .or_default()
                        .insert(guess.side);
                }
                return Some(((guess.fork, false), guess.side));
            }
            _ => return Some(((guess.fork, false), guess.side)),
        };
        self.branches.entry(((guess.fork, releases), region)).or_default().insert(guess.side);
        Some(((guess.fork, releases), guess.side))
    }
}

impl Observer for Collector<'_> {
    fn event(&mut self, event: &Event, moment: &Moment) {
        match event {
            Event::Status(site, StatusEvent::Checked) if self.checked.insert(site.name_span) => {
                self.harvest.checkers.extend(Checker::round(site, &moment.project.sources));
            }
            Event::Transfer(transfer) => {
                self.given_to_cuda.extend(transfer.ends().map(|end| end.argument.pointer().region))
            }
            _ => {}
        }
        let branch = self.note_branch(event, moment);
        let visit = moment.visit;
        if let Some(visit) = visit {
            *self.visits.entry(visit).or_default() += 1;
        }
        let mut drafts = Vec::new();
        for &(rule, check) in self.checks {
            check(event, &mut Report { moment, rule, drafts: &mut drafts, retractions: &mut self.harvest.retractions });
            if drafts.is_empty() {
                continue;
            }
            schedule::leave_wrappers(event, &mut drafts);
            if let Some(visit) = visit {
                *self.votes.entry((visit, rule)).or_default() += 1;
            }
            for draft in drafts.drain(..).filter(|draft| draft.holds_on(moment.footing)) {
                if !draft.is_textual {
                    self.drafts.push((draft, visit, branch));
                } else if self.textual.insert((rule, draft.site.name_span)) {
                    self.drafts.push((draft, None, None));
                }
            }
        }
    }

    fn visit(&mut self, visit: &Visit, moment: &Moment) {
        let sighting = Sighting::new(visit, moment);
        if !self.harvest.sightings.contains(&sighting) {
            self.harvest.sightings.push(sighting);
        }
    }

    fn entry_ended(&mut self) {
        let mut causes = FxHashSet::default();
        for (draft, visit, branch) in self.drafts.drain(..) {
            let rule = draft.finding.rule;
            // Where a guess has chosen the kind of memory, a place that only one of the paths reaches is that kind's own.
            let quorum = if draft.dispatches_on.is_some() { 2 } else { 1 };
            let is_agreed = |visit| {
                self.visits.get(&visit).is_some_and(|all| *all >= quorum && self.votes.get(&(visit, rule)) == Some(all))
            };
            if visit.is_none_or(is_agreed)
                && !branch.zip(draft.dispatches_on).is_some_and(|((key, side), region)| {
                    self.branches.get(&(key, region)).is_some_and(|sides| sides.iter().any(|other| *other != side))
                })
                && draft.needs_cuda.is_none_or(|region| self.given_to_cuda.contains(&region))
                && draft.cause.is_none_or(|cause| causes.insert((rule, draft.finding.severity, cause)))
            {
                let origin = draft.site.name_span;
                self.harvest.kept.push(Kept { finding: draft.finding, origin, wanted_fix: draft.wanted_fix });
            }
        }
        self.branches.clear();
        self.textual.clear();
        self.visits.clear();
        self.votes.clear();
        self.given_to_cuda.clear();
    }
}
