//! Analyzes one unit in each of its configurations, and brings the findings of all together.

use std::time::{Duration, Instant};

use cudalint_base::configuration::{ARCHITECTURE, Configuration};
use cudalint_base::source::Span;
use cudalint_engine::Summary;
use cudalint_events::finding::{Caution, Finding, KeptFinding, Severity, UnitFindings, Wanted};
use cudalint_project::cache::Reads;
use cudalint_project::{Job, Project};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::alternatives::Reanalysis;
use crate::recovery::{Focus, analyze_guarded, guarded};
use crate::run::Tools;

/// One unit in one configuration.
#[derive(Serialize, Deserialize)]
pub(crate) struct Analyzed {
    pub job: Job,
    pub output: UnitFindings,
    pub summary: Summary,
    #[serde(skip)]
    pub time: Duration,
}

impl Analyzed {
    /// With the summary of the default configuration, only what this one adds to it is analyzed.
    pub fn new(project: &Project, job: Job, default: Option<&Summary>, tools: Tools) -> Analyzed {
        Analyzed::focused(project, job, default, None, tools)
    }

    pub fn focused(
        project: &Project,
        job: Job,
        default: Option<&Summary>,
        focus: Option<&Focus>,
        tools: Tools,
    ) -> Analyzed {
        let start = Instant::now();
        let (mut output, summary) = analyze_guarded(project, &job, default, focus, tools);
        let retracted: FxHashSet<_> = output.retractions.iter().copied().collect();
        output.kept.retain(|it| !retracted.contains(&(it.finding.rule.into(), it.origin)));
        let configuration = Some(job.configuration).filter(|it| *it != Configuration::default());
        output.kept.iter_mut().for_each(|it| it.finding.configuration = configuration);
        Analyzed { job, output, summary, time: start.elapsed() }
    }

    pub fn is_variant(&self) -> bool {
        self.job.configuration != Configuration::default()
    }

    /// The highest severity of each rule at each place.
    pub fn severities(&self) -> FxHashMap<(&'static str, Span), Severity> {
        let mut severities = FxHashMap::default();
        for KeptFinding { finding, .. } in &self.output.kept {
            let severity = severities.entry((finding.rule, finding.span)).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
        severities
    }
}

/// The job in the default configuration, and then in each that uncovers more CUDA code.
pub(crate) fn analyze_configurations(project: &Project, job: &Job, tools: Tools) -> Vec<Analyzed> {
    // These steps preprocess the unit, so they fail where its analysis has, which has said so.
    let weigh = |analyzed: &mut Analyzed, default: Option<&Summary>| {
        guarded(|| Reanalysis { project, tools, default }.weigh(analyzed));
    };
    let mut default = Analyzed::new(project, job.clone(), None, tools);
    let variants = guarded(|| project.variants(job)).unwrap_or_default();
    default.summary.skipped.extend(variants.untried);
    let mut known = default.severities();
    weigh(&mut default, None);
    // Another architecture changes kernels whose launches the default has reached already.
    let covered = |job: &Job| job.configuration.value(ARCHITECTURE).is_none().then_some(&default.summary);
    let analyze = |job: Job| Reads::of(|| Analyzed::new(project, job.clone(), covered(&job), tools));
    let (mut all, reads): (Vec<_>, Vec<_>) = variants.jobs.into_par_iter().map(analyze).unzip();
    reads.iter().for_each(Reads::replay);
    for variant in &mut all {
        let is_new = |it: &Finding| known.get(&(it.rule, it.span)).is_none_or(|&severity| severity < it.severity);
        variant.output.kept.retain(|it| is_new(&it.finding));
        let covered = covered(&variant.job);
        weigh(variant, covered);
        known.extend(variant.severities());
    }
    all.insert(0, default);
    all.iter_mut().for_each(|it| it.summary.shed());
    all
}

/// Drops the findings of a kernel under an imagined launch, where some unit has analyzed a real launch of it.
pub(crate) fn drop_imagined(analyzed: &mut [Analyzed]) {
    let launched = FxHashSet::from_iter(analyzed.iter().flat_map(|it| &it.summary.launched).copied());
    for Analyzed { output, summary, .. } in analyzed {
        output.kept.retain(|it| !(summary.imagined.contains(&it.entry) && launched.contains(&it.entry)));
    }
}

/// One finding for each rule, place and failing call: the most severe, and of those the first. Each comes with its wish
/// for a fix, and the configuration that it was found in.
pub(crate) fn distinct_findings(analyzed: Vec<Analyzed>) -> Vec<(Finding, Option<Wanted>, Configuration)> {
    let retractions = analyzed
        .iter()
        .flat_map(|it| it.output.retractions.iter().map(|retraction| (it.job.configuration, *retraction)));
    let retracted: FxHashSet<_> = retractions.collect();
    let cautions: FxHashSet<_> = analyzed.iter().flat_map(|it| &it.output.cautions).copied().collect();
    let is_failure_left = cautions.iter().any(|(.., it)| *it == Caution::LeavesFailure);
    let heeded = [Caution::Intended, Caution::FollowsFailure]
        .into_iter()
        .chain(is_failure_left.then_some(Caution::FollowsCaller));
    let (mut findings, mut at): (Vec<(Finding, _, _)>, FxHashMap<_, usize>) = Default::default();
    for Analyzed { job, output, .. } in analyzed {
        for KeptFinding { mut finding, origin, mut wanted_fix, is_assumed, .. } in output.kept {
            if [Configuration::default(), job.configuration]
                .iter()
                .any(|it| retracted.contains(&(*it, (finding.rule.into(), origin))))
            {
                continue;
            }
            let is_proved = !is_assumed && finding.configuration.is_none() && finding.chain.is_empty();
            wanted_fix.take_if(|it| matches!(it, Wanted::Rename { .. }) && !is_proved);
            for caution in heeded.clone().filter(|it| cautions.contains(&(finding.rule.into(), origin, *it))) {
                wanted_fix = wanted_fix.map(|wanted| wanted.with(caution));
            }
            if is_assumed {
                finding.severity = Severity::Warning;
            }
            let failing = finding.chain.last().map(|step| step.span);
            let index = *at.entry((finding.rule, finding.span, finding.part, failing)).or_insert(findings.len());
            match findings.get_mut(index) {
                Some(earlier) if earlier.0.severity >= finding.severity => {}
                Some(earlier) => *earlier = (finding, wanted_fix, job.configuration),
                None => findings.push((finding, wanted_fix, job.configuration)),
            }
        }
    }
    findings
}
