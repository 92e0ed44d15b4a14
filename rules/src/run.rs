//! Analyzes the units in parallel, and brings their findings together in an order that no thread affects.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cudalint_analyzer::Name;
use cudalint_analyzer::engine::Summary;
use cudalint_analyzer::project::{Job, Project};
use cudalint_analyzer::source::{FileId, Span};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::{self, Check};
use crate::checkers::Checkers;
use crate::collector::{Harvest, Kept};
use crate::coverage::coverage;
use crate::recovery::{analyze_guarded, guarded};
use crate::{Finding, Outcome, Rule};

/// One unit in one configuration.
struct Analyzed {
    configuration: Option<Name>,
    harvest: Harvest,
    summary: Summary,
    time: Duration,
}

/// Runs `rules` on the current rayon pool. `progress` hears how many units are done, and of how many.
pub fn lint(
    project: &Project,
    named: &[FileId],
    rules: &[&'static Rule],
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Outcome {
    // Of a file that uses no CUDA, only the findings in CUDA code that touch it are given.
    let (named, plain): (Vec<FileId>, Vec<FileId>) = named.par_iter().partition(|&&file| project.uses_cuda(file));
    let (checks, start) = (catalog::checks(rules), Instant::now());
    let jobs = project.jobs(&named, &plain);
    let planning = start.elapsed();
    let done = AtomicUsize::new(0);
    let analyze_all = |job: &Job| {
        let mut default = analyze_job(project, job, None, &checks);
        // These preprocess the unit, so they fail where its analysis has.
        let (variants, untried) =
            guarded(|| (project.variants(job), project.untried_variants(job))).unwrap_or_default();
        default.summary.skipped.extend(untried);
        let analyze_variant = |variant| analyze_job(project, &variant, Some(&default.summary), &checks);
        let mut all: Vec<_> = variants.into_par_iter().map(analyze_variant).collect();
        all.push(default);
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        all
    };
    let mut analyzed: Vec<_> = jobs.par_iter().with_max_len(1).flat_map_iter(analyze_all).collect();
    analyzed.sort_by_key(|it| it.configuration.is_some());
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
    let phases = vec![("planning", planning), ("analysis", analyzed.iter().map(|it| it.time).sum())];
    let coverage = coverage(&Vec::from_iter(analyzed.iter().map(|it| &it.summary)), &named);
    let sightings = analyzed.iter().flat_map(|it| &it.harvest.sightings).cloned().collect();
    let mut findings = distinct_findings(project, analyzed);
    let plain: FxHashSet<_> = plain.iter().copied().collect();
    findings.retain(|it| {
        let spans = || it.related.iter().map(|it| it.span).chain([it.span]);
        let touches = |files: &FxHashSet<FileId>| spans().any(|span| files.contains(&span.file));
        touches(&named) || touches(&plain) && spans().any(|span| !span.is_built_in() && project.uses_cuda(span.file))
    });
    findings.sort_by_key(|finding| (place(finding.span), finding.rule));
    Outcome { findings, coverage, skipped, sightings, phases }
}

fn analyze_job(project: &Project, job: &Job, default: Option<&Summary>, checks: &[(&'static str, Check)]) -> Analyzed {
    let start = Instant::now();
    let (harvest, summary) = analyze_guarded(project, job, default, checks);
    Analyzed { configuration: job.configuration.defined, harvest, summary, time: start.elapsed() }
}

/// One for each rule and place: the most severe, and of those the first.
fn distinct_findings(project: &Project, analyzed: Vec<Analyzed>) -> Vec<Finding> {
    let retractions =
        analyzed.iter().flat_map(|it| it.harvest.retractions.iter().map(|retraction| (it.configuration, *retraction)));
    let retracted: FxHashSet<_> = retractions.collect();
    let checkers =
        Checkers::new(analyzed.iter().filter(|it| it.configuration.is_none()).flat_map(|it| &it.harvest.checkers));
    let (mut findings, mut at): (Vec<Finding>, FxHashMap<_, usize>) = Default::default();
    for Analyzed { configuration, harvest, .. } in analyzed {
        for Kept { mut finding, origin, wanted_fix } in harvest.kept {
            if [None, configuration].iter().any(|it| retracted.contains(&(*it, (finding.rule, origin)))) {
                continue;
            }
            let index = *at.entry((finding.rule, finding.span)).or_insert(findings.len());
            if findings.get(index).is_some_and(|earlier| earlier.severity >= finding.severity) {
                continue;
            }
            finding.configuration = configuration;
            finding.fix = wanted_fix.and_then(|wanted| wanted.fix(&checkers, &project.sources));
            match findings.get_mut(index) {
                Some(earlier) => *earlier = finding,
                None => findings.push(finding),
            }
        }
    }
    findings
}
