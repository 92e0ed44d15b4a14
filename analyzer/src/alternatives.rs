//! Weighs findings against the other ways in which their unit may be compiled.
//!
//! The analysis takes a macro that nothing defines to be undefined, and `__CUDA_ARCH__` to have one value. Both are
//! guesses, so a unit with an error is analyzed again under the others. An error that goes away there is no error.

use std::time::Instant;

use cudalint_base::configuration::ARCHITECTURE;
use cudalint_base::source::{Skipped, Span};
use cudalint_engine::{ProjectFacts, Summary};
use cudalint_events::finding::{Finding, KeptFinding, Severity};
use cudalint_project::{Alternative, Architecture, Job, Project};
use rustc_hash::FxHashMap;

use crate::configurations::Analyzed;
use crate::recovery::Focus;
use crate::run::Tools;

/// What it takes to analyze a unit again, in another configuration.
pub(crate) struct Reanalysis<'a> {
    pub project: &'a Project,
    pub tools: Tools<'a>,
    /// What the analysis that is weighed took as covered.
    pub default: Option<&'a Summary>,
}

/// What another analysis says at each place.
type Severities = FxHashMap<(&'static str, Span), Severity>;

fn places(finding: &Finding) -> impl Iterator<Item = Span> {
    finding.related.iter().map(|it| it.span).chain([finding.span]).filter(|span| !span.is_built_in())
}

fn is_error(kept: &KeptFinding) -> bool {
    kept.finding.severity == Severity::Error
}

impl Reanalysis<'_> {
    /// Drops the findings that the build rules out, and makes warnings of the errors that rest on a guess.
    pub fn weigh(&self, analyzed: &mut Analyzed) {
        if analyzed.output.kept.iter().any(|it| !it.is_routine) {
            let start = Instant::now();
            self.weigh_architectures(analyzed);
            self.weigh_macros(analyzed);
            analyzed.time += start.elapsed();
        }
    }

    /// Runs the entry points that found these again. `summary` is of the analysis that found them.
    fn analyze<'k>(&self, summary: &Summary, job: Job, found: impl Iterator<Item = &'k KeptFinding>) -> Analyzed {
        let found = Vec::from_iter(found);

        let focus = Focus {
            entries: found.iter().map(|it| it.entry).collect(),
            rules: found.iter().map(|it| it.finding.rule).collect(),
            needs_kernels: summary.has_storing_launch || found.iter().any(|it| it.needs_kernels),
        };
        let none = ProjectFacts::none();
        let tools =
            if found.iter().any(|it| it.is_inferred) { self.tools } else { Tools { facts: &none, ..self.tools } };
        Analyzed::focused(self.project, job, self.default, Some(&focus), tools)
    }

    fn weigh_macros(&self, Analyzed { job, output, summary, .. }: &mut Analyzed) {
        let findings = output.kept.iter().filter(|it| !it.is_routine).map(|it| &it.finding);
        let places: Vec<_> = findings.flat_map(places).collect();
        if places.is_empty() {
            return;
        }
        let alternatives =
            self.project.alternatives(job, &summary.units, &summary.read, &places, !output.kept.iter().any(is_error));
        for Alternative { job: alternative, added, is_built } in alternatives.list {
            let is_at_stake = |it: &KeptFinding| {
                (is_error(it) || is_built && !it.is_routine)
                    && [it.origin, it.finding.span]
                        .iter()
                        .all(|span| self.project.still_compiles(job, &summary.units, alternative.configuration, *span))
            };
            if !output.kept.iter().any(is_at_stake) {
                continue;
            }
            let other = self.analyze(summary, alternative.clone(), output.kept.iter().filter(|it| is_at_stake(it)));
            let found = other.severities();
            output.kept.retain_mut(|kept| {
                let there = found.get(&(kept.finding.rule, kept.finding.span)).copied();
                // A function that the macro makes refuse all work is as good as compiled out.
                let is_disabled =
                    other.summary.dead_ends.contains(&kept.entry) && !summary.dead_ends.contains(&kept.entry);
                if there >= Some(kept.finding.severity) || is_disabled || !is_at_stake(kept) {
                    return true;
                }
                let undefined = added.assignments().map(|(name, _)| (name, None));
                kept.finding.configuration = Some(kept.finding.configuration.unwrap_or_default().with(undefined));
                kept.finding.severity = Severity::Warning;
                there.is_some() || !is_built
            });
        }
        let reason = "too many other configurations to try on this error; give -D, -U or a compilation database";
        let errors = output.kept.iter().filter(|it| alternatives.is_cut && is_error(it));
        summary.skipped.extend(errors.map(|it| Skipped { span: it.finding.span, reason: reason.to_owned() }));
    }

    fn weigh_architectures(&self, Analyzed { job, output, summary, .. }: &mut Analyzed) {
        let (project, units) = (self.project, &summary.units);
        let is_on_device =
            |finding: &Finding| project.touches_device_code(job, units, &Vec::from_iter(places(finding)));
        // The host may keep a launch from the GPUs on which it would fail.
        let may_dispatch = |finding: &Finding| {
            places(finding).map(|span| span.file).chain([job.root]).any(|file| project.asks_for_capability(file))
        };
        if job.configuration.value(ARCHITECTURE).is_some() {
            // The warnings on device code take the threads of a warp to be independent.
            let is_void = |it: &Finding| Project::runs_in_lockstep(job.configuration) || may_dispatch(it);
            output
                .kept
                .retain(|it| is_error(it) || it.is_routine || !is_void(&it.finding) || !is_on_device(&it.finding));
        }
        // Where the host chooses by the GPU, a warning too may pair its choice with device code for another GPU.
        let is_at_stake = |it: &KeptFinding| {
            (is_error(it) || !it.is_routine && may_dispatch(&it.finding)) && is_on_device(&it.finding)
        };
        if !output.kept.iter().any(is_at_stake) {
            return;
        }
        let analyze = |Architecture { value, is_built, job: other, .. }| {
            (
                value,
                is_built,
                other.map(|other| {
                    self.analyze(summary, other, output.kept.iter().filter(|it| is_at_stake(it))).severities()
                }),
            )
        };
        let architectures = project.architectures(job, units, &summary.read);
        // What the device's pass makes of a launch bound or a tile's size is then out of sight.
        let is_partial = architectures.iter().any(|it| it.is_partial);
        let outcomes: Vec<_> = architectures.into_iter().map(analyze).collect();
        output.kept.retain_mut(|kept| {
            if !is_at_stake(kept) {
                return true;
            } else if is_partial && (kept.is_assumed || !is_error(kept)) && may_dispatch(&kept.finding) {
                return false;
            }
            let finding = &mut kept.finding;
            let there = |found: &Option<Severities>| match found {
                Some(found) => found.get(&(finding.rule, finding.span)).copied(),
                None => Some(finding.severity),
            };
            if outcomes.iter().all(|(_, is_built, found)| !is_built || there(found) >= Some(finding.severity)) {
                return true;
            }
            let failing = outcomes.iter().find(|it| there(&it.2).is_some()).map(|it| it.0.to_string());
            finding.configuration = Some(job.configuration.with([(ARCHITECTURE, failing.as_deref())]));
            finding.severity = Severity::Warning;
            failing.is_some() && !may_dispatch(finding)
        });
    }
}
