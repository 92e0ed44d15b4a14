//! Analyzes the units in parallel, and brings their findings together in an order that no thread affects.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cudalint_base::source::{FileId, Skipped, Span};
use cudalint_engine::ProjectFacts;
use cudalint_events::Rules;
use cudalint_events::finding::Finding;
use cudalint_events::sighting::Sighting;
use cudalint_project::cache::{Reads, Subject};
use cudalint_project::{Job, Project};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::configurations::{Analyzed, analyze_configurations, distinct_findings, drop_imagined};
use crate::coverage::{Coverage, coverage};
use crate::fixes::add_fixes;
use crate::recovery::guarded;

/// What a caller that cannot wait wants of a run.
#[derive(Clone, Copy)]
pub struct Urgency<'a> {
    /// Only the units of the named files are analyzed, and not those that call into them.
    pub skips_callers: bool,
    /// Asked before each entry point. Once it holds, the outcome is good only for its cache.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Urgency<'_> {
    pub const NONE: Urgency<'static> = Urgency { skips_callers: false, is_cancelled: &|| false };
}

/// Runs `rules` on the current rayon pool. `progress` hears how many units are done, and of how many.
pub fn lint(
    project: &Project,
    named: &[FileId],
    rules: &dyn Rules,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Outcome {
    lint_with(project, named, rules, progress, Urgency::NONE)
}

pub fn lint_with(
    project: &Project,
    named: &[FileId],
    rules: &dyn Rules,
    progress: &(dyn Fn(usize, usize) + Sync),
    Urgency { skips_callers, is_cancelled }: Urgency,
) -> Outcome {
    // Of a file that uses no CUDA, only the findings in CUDA code that touch it are given.
    let (named, plain): (Vec<FileId>, Vec<FileId>) = named.par_iter().partition(|&&file| project.uses_cuda(file));
    let start = Instant::now();
    let jobs = if skips_callers { project.own_jobs(named.clone()) } else { project.jobs(&named, &plain) };
    let planning = start.elapsed();
    let (done, analyzed_anew, facts) = (AtomicUsize::new(0), AtomicUsize::new(0), ProjectFacts::default());
    let surveyor = |survey| guarded(|| facts.answer(project, survey)).unwrap_or_default();
    let analyze_all = |job: &Job| {
        // The cache has no sightings.
        let (key, is_cached) = ((Subject::Job, job), project.watched.is_empty());
        let known = if is_cancelled() {
            Some(Vec::new())
        } else {
            is_cached.then(|| project.recall(&key, &surveyor)).flatten().map(|it| it.0)
        };
        let all = known.unwrap_or_else(|| {
            analyzed_anew.fetch_add(1, Ordering::Relaxed);
            let (all, reads) =
                Reads::of(|| analyze_configurations(project, job, Tools { rules, facts: &facts, is_cancelled }));
            if is_cached && !is_cancelled() {
                project.keep(&key, &all, &reads);
            }
            all
        });
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        all
    };
    let mut analyzed: Vec<_> = jobs.par_iter().with_max_len(1).flat_map_iter(analyze_all).collect();
    analyzed.sort_by_key(Analyzed::is_variant);
    let named: FxHashSet<_> = named.iter().copied().collect();
    let place = |span: Span| (project.sources.path(span.file), span.start, span.end);
    let mut skipped: Vec<_> = analyzed
        .iter()
        .flat_map(|it| &it.summary.skipped)
        .filter(|it| named.contains(&it.span.file))
        .cloned()
        .collect();
    skipped.sort_by(|a, b| (place(a.span), &a.reason).cmp(&(place(b.span), &b.reason)));
    skipped.dedup();
    let mut phases = vec![("planning", planning), ("analysis", analyzed.iter().map(|it| it.time).sum())];
    let coverage = coverage(&Vec::from_iter(analyzed.iter().map(|it| &it.summary)), &named);
    let sightings = analyzed.iter().flat_map(|it| &it.output.sightings).cloned().collect();
    drop_imagined(&mut analyzed);
    let mut findings = distinct_findings(analyzed);
    let plain: FxHashSet<_> = plain.iter().copied().collect();
    if is_cancelled() {
        findings.clear();
    }
    findings.retain(|(it, ..)| {
        let spans = || it.related.iter().map(|it| it.span).chain([it.span]);
        let touches = |files: &FxHashSet<FileId>| spans().any(|span| files.contains(&span.file));
        touches(&named) || touches(&plain) && spans().any(|span| !span.is_built_in() && project.uses_cuda(span.file))
    });
    let start = Instant::now();
    let mut findings = add_fixes(project, findings);
    phases.push(("proving fixes", start.elapsed()));
    findings.sort_by_key(|finding| (place(finding.span), finding.rule));
    let start = Instant::now();
    facts.keep(project);
    let cache = guarded(|| project.saved_cache(&surveyor)).flatten();
    phases.push(("updating the cache", start.elapsed()));
    let (units, cached_units) = (jobs.len(), jobs.len() - analyzed_anew.into_inner());
    Outcome { findings, coverage, skipped, sightings, phases, units, cached_units, cache }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Those that touch a named file, one for each cause, in order of path and place.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    pub skipped: Vec<Skipped>,
    /// What each path knows at the statements that the project watches.
    pub sightings: Vec<Sighting>,
    /// Time by phase, summed over threads.
    pub phases: Vec<(&'static str, Duration)>,
    pub units: usize,
    /// Those whose results the cache had.
    pub cached_units: usize,
    /// For the next run, if the project has a cache and this run has added to it.
    pub cache: Option<Vec<u8>>,
}

/// The stack that each thread of the rayon pool needs for [`lint`].
pub const STACK_BYTES: usize = 256 << 20;

/// What all the analyses of one run share.
#[derive(Clone, Copy)]
pub(crate) struct Tools<'a> {
    pub rules: &'a dyn Rules,
    pub facts: &'a ProjectFacts,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}
