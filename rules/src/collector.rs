//! Puts one unit's events to the rules, and keeps the drafts that stand.

use cudalint_analyzer::engine::RegionId;
use cudalint_analyzer::event::{Event, Moment, Observer, StatusEvent, Visit};
use cudalint_analyzer::source::{Sources, Span};
use rustc_hash::FxHashSet;

use crate::Severity;
use crate::catalog::Check;
use crate::checkers::Checker;
use crate::draft::{Basis, Draft};
use crate::fixes::Wanted;
use crate::gate::{Case, Gate};
use crate::report::Report;
use crate::sighting::Sighting;
use crate::{Finding, schedule};

/// A finding, with what the run needs to finish it.
pub(crate) struct Kept {
    pub finding: Finding,
    /// The name of the call that it is about.
    pub origin: Span,
    /// The name of the entry point that found it.
    pub entry: Span,
    pub wanted_fix: Option<Wanted>,
    /// It rests on an assumption, and so ends as a warning. Until then it is weighed as the error that it would be.
    pub is_assumed: bool,
}

#[derive(Default)]
pub(crate) struct Harvest {
    pub kept: Vec<Kept>,
    pub retractions: Vec<(&'static str, Span)>,
    pub checkers: Vec<Checker>,
    pub sightings: Vec<Sighting>,
}

pub(crate) struct Collector<'a> {
    checks: &'a [(&'static str, Check)],
    sources: &'a Sources,
    pub harvest: Harvest,
    checked: FxHashSet<Span>,

    // Of the entry point that is running.
    gate: Gate,
    cases: Vec<Case>,
    textual: FxHashSet<(&'static str, Span)>,
    given_to_cuda: FxHashSet<RegionId>,
}

impl<'a> Collector<'a> {
    pub fn new(checks: &'a [(&'static str, Check)], sources: &'a Sources) -> Collector<'a> {
        let (harvest, checked, gate, cases, textual, given_to_cuda) = Default::default();
        Collector { checks, sources, harvest, checked, gate, cases, textual, given_to_cuda }
    }
}

impl Observer for Collector<'_> {
    fn event(&mut self, event: &Event, moment: &Moment) {
        match event {
            Event::Status(site, StatusEvent::Checked) if self.checked.insert(site.name_span) => {
                self.harvest.checkers.extend(Checker::round(site, self.sources));
            }
            Event::Transfer(transfer) => {
                self.given_to_cuda.extend(transfer.ends().map(|end| end.argument.pointer().region))
            }
            _ => {}
        }
        self.gate.note(event, moment);
        let mut drafts = Vec::new();
        for &(rule, check) in self.checks {
            check(event, &mut Report { moment, rule, drafts: &mut drafts, retractions: &mut self.harvest.retractions });
            if !drafts.is_empty() {
                drafts.retain(|draft| draft.basis != Basis::Text || self.textual.insert((rule, draft.site.name_span)));
                schedule::leave_wrappers(event, &mut drafts);
                self.cases.extend(self.gate.admit(&mut drafts, event, moment));
            }
        }
    }

    fn visit(&mut self, visit: &Visit, moment: &Moment) {
        let sighting = Sighting::new(visit, moment);
        if !self.harvest.sightings.contains(&sighting) {
            self.harvest.sightings.push(sighting);
        }
    }

    fn mark(&self) -> usize {
        self.cases.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.cases.extract_if(mark.., |case| !matches!(case.draft.basis, Basis::Text | Basis::Failure)).for_each(drop);
    }

    fn entry_ended(&mut self) -> Vec<Span> {
        let (gate, mut suspects, mut standing) = (std::mem::take(&mut self.gate), Vec::new(), Vec::new());
        for mut case in self.cases.drain(..) {
            if case.draft.needs_cuda.is_some_and(|region| !self.given_to_cuda.contains(&region)) {
                continue;
            }
            let named = gate.should_report(&case).map(|named| named.into_iter().cloned().collect::<Vec<_>>());
            let is_error = case.draft.finding.severity == Severity::Error;
            if named.as_ref().is_none_or(|named| is_error && !named.is_empty()) {
                suspects.extend(case.draft.site.stack.chain().map(|frame| frame.span));
            }
            let Some(named) = named else { continue };
            if is_error {
                case.draft.rest_on(&named, self.sources);
            }
            standing.push((is_error && !named.is_empty(), case.draft));
        }
        // Of the findings with one cause, the first that is proved says most.
        standing.sort_by_key(|(is_assumed, _)| *is_assumed);
        let mut causes = FxHashSet::default();
        for (is_assumed, Draft { finding, site, cause, wanted_fix, .. }) in standing {
            if cause.is_none_or(|cause| causes.insert((finding.rule, finding.severity, cause))) {
                let entry = site.stack.chain().last().map_or(site.span, |frame| frame.span);
                self.harvest.kept.push(Kept { finding, origin: site.name_span, entry, wanted_fix, is_assumed });
            }
        }
        self.textual.clear();
        self.given_to_cuda.clear();
        suspects
    }
}
