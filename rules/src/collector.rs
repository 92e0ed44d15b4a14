//! Puts one unit's events to the rules, and keeps the drafts that stand.

use cudalint_base::source::{Sources, Span};
use cudalint_domain::{Claim, RegionId};
use cudalint_events::finding::{KeptFinding, Severity, UnitFindings};
use cudalint_events::{Event, EventKind, Judge, Observer, PathView, Rules, Visit};
use rustc_hash::FxHashSet;

use crate::attribution::{Attribution, is_about_values};
use crate::catalog::{Check, Selection};
use crate::draft::{Basis, Draft};
use crate::gate::{Gate, Pending};
use crate::report::Report;
use crate::schedule;
use crate::sighting::sighting;

pub(crate) struct Collector<'a> {
    selection: &'a Selection,
    /// The only rules that run, where an analysis just asks whether their findings are still there.
    only: Option<&'a [&'static str]>,
    sources: &'a Sources,
    pub output: UnitFindings,

    // The fields below are reset for each entry point.
    gate: Gate,
    pending: Vec<Pending>,
    /// The places at which a rule has a draft that rests on the text alone. Other paths would only repeat it.
    textual: FxHashSet<(&'static str, Span)>,
    /// The regions that a copy or a fill has been given. See [`Draft::needs_cuda`].
    given_to_cuda: FxHashSet<RegionId>,
    /// The drafts that stand and are not yet in their place, last first, each with whether it rests on an assumption.
    unplaced: Vec<(Draft, bool)>,
    attribution: Attribution,
}

impl<'a> Collector<'a> {
    pub fn new(selection: &'a Selection, only: Option<&'a [&'static str]>, sources: &'a Sources) -> Collector<'a> {
        let (output, gate, pending, textual, given_to_cuda, unplaced, attribution) = Default::default();
        Collector { selection, only, sources, output, gate, pending, textual, given_to_cuda, unplaced, attribution }
    }

    fn applies(&self, rule: &str) -> bool {
        match self.attribution.is_in_trial() {
            true => self.attribution.awaits_rule(rule),
            false => self.only.is_none_or(|only| only.contains(&rule)),
        }
    }

    /// What these rules make of an event. Nothing of it is kept.
    fn drafts_of<'c>(
        checks: impl Iterator<Item = &'c (&'static str, Check)>,
        event: &Event,
        path: &PathView,
    ) -> Vec<Draft> {
        let (mut drafts, mut retractions, mut cautions) = Default::default();
        for &(rule, check) in checks {
            check(
                event,
                &mut Report { path, rule, drafts: &mut drafts, retractions: &mut retractions, cautions: &mut cautions },
            );
        }
        drafts
    }
}

impl Rules for Selection {
    fn judge<'a>(&'a self, sources: &'a Sources, only: Option<&'a [&'static str]>) -> Box<dyn Judge + 'a> {
        Box::new(Collector::new(self, only, sources))
    }
}

impl Judge for Collector<'_> {
    fn finish(self: Box<Self>) -> UnitFindings {
        self.output
    }
}

impl Observer for Collector<'_> {
    fn event(&mut self, event: &Event, path: &PathView) {
        let checks = self.selection.subscribers(event.kind());
        debug_assert!(
            Collector::drafts_of(self.selection.others(event.kind()).iter(), event, path).is_empty(),
            "a rule reports on {:?}, which the catalog does not list for it",
            event.kind()
        );
        if self.attribution.is_in_trial() {
            let awaited = checks.iter().filter(|it| self.applies(it.0));
            return self.attribution.note(&Collector::drafts_of(awaited, event, path));
        }
        if let Event::Transfer(transfer) = event {
            self.given_to_cuda.extend(transfer.ends().map(|end| end.argument.pointer().region));
        }
        self.gate.note(event, path);
        let mut drafts = Vec::new();
        for &(rule, check) in checks {
            if !self.applies(rule) {
                continue;
            }
            let UnitFindings { retractions, cautions, .. } = &mut self.output;
            check(event, &mut Report { path, rule, drafts: &mut drafts, retractions, cautions });
            if !drafts.is_empty() {
                drafts.retain(|draft| draft.basis != Basis::Text || self.textual.insert((rule, draft.site.name_span)));
                schedule::leave_wrappers(event, &mut drafts);
                for draft in &mut drafts {
                    draft.is_from_kernel =
                        draft.site.stack.is_device_code || matches!(event, Event::Access(it) if it.launch.is_some());
                    (draft.may_move, draft.rests_on_kernels) =
                        (is_about_values(draft, event), event.kind().rests_on_kernels());
                }
                self.pending.extend(self.gate.admit(&mut drafts, event, path));
            }
        }
    }

    fn wants(&self, kind: EventKind) -> bool {
        self.selection.subscribers(kind).iter().any(|it| self.applies(it.0))
    }

    fn awaits(&self, launch: Option<Span>) -> bool {
        !self.attribution.is_in_trial() || self.attribution.awaits(launch)
    }

    fn visit(&mut self, visit: &Visit, path: &PathView) {
        let sighting = sighting(visit, path);
        if !self.attribution.is_in_trial() && !self.output.sightings.contains(&sighting) {
            self.output.sightings.push(sighting);
        }
    }

    fn mark(&self) -> usize {
        self.pending.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.pending
            .extract_if(mark.., |pending| !matches!(pending.draft.basis, Basis::Text | Basis::Failure))
            .for_each(drop);
    }

    fn entry_ended(&mut self) -> Vec<Span> {
        let (gate, mut suspects, mut standing) = (std::mem::take(&mut self.gate), Vec::new(), Vec::new());
        for mut pending in self.pending.drain(..) {
            if pending.draft.needs_cuda.is_some_and(|region| !self.given_to_cuda.contains(&region)) {
                continue;
            }
            let named = gate.should_report(&pending).map(|named| named.into_iter().cloned().collect::<Vec<_>>());
            let is_error = pending.draft.finding.severity == Severity::Error;
            if named.as_ref().is_none_or(|named| is_error && !named.is_empty()) {
                suspects.extend(pending.draft.site.stack.chain().map(|frame| frame.span));
            }
            let Some(mut named) = named else { continue };
            let is_assumed = is_error && !named.is_empty();
            pending.draft.is_inferred |= named.iter().any(|it| it.claim.is_inferred());
            // A warning claims no proof, so it names only what its memory's kind or extent is taken from.
            named.retain(|it| is_error || it.claim.is_inferred() || it.claim == Claim::SoleImplementation);
            pending.draft.rest_on(&named, self.sources);
            standing.push((is_assumed, pending.draft));
        }
        // Of the findings with one cause, the first that is proved says most.
        standing.sort_by_key(|(is_assumed, _)| *is_assumed);
        let mut causes = FxHashSet::default();
        standing.retain(|(_, Draft { finding, cause, .. })| {
            cause.is_none_or(|cause| causes.insert((finding.rule, finding.severity, cause)))
        });
        self.unplaced.extend(standing.into_iter().rev().map(|(is_assumed, draft)| (draft, is_assumed)));
        self.textual.clear();
        self.given_to_cuda.clear();
        suspects
    }

    fn next_trial(&mut self) -> Option<Span> {
        while let Some((mut draft, is_assumed)) = self.unplaced.pop() {
            if let Some(caller) = self.attribution.settle(&mut draft) {
                self.unplaced.push((draft, is_assumed));
                self.attribution.await_faults(self.unplaced.iter().map(|it| &it.0));
                return Some(caller);
            }
            let Draft { finding, site, wanted_fix, is_inferred, rests_on_kernels, is_from_kernel, .. } = draft;
            let entry = site.stack.chain().last().map_or(site.span, |frame| frame.span);
            let is_routine = finding.rule.starts_with("unchecked-");
            self.output.kept.push(KeptFinding {
                is_routine,
                needs_kernels: rests_on_kernels || is_from_kernel,
                finding,
                origin: site.name_span,
                entry,
                wanted_fix,
                is_assumed,
                is_inferred,
            });
        }
        self.attribution = Attribution::default();
        None
    }
}
