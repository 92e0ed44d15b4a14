//! Keeps a panic to the function that caused it.
//!
//! A panic can leave the engine in any state, so the unit is analyzed again from the start, without that entry point.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cudalint_analyzer::Name;
use cudalint_analyzer::engine::{Summary, analyze};
use cudalint_analyzer::event::{Event, Moment, Observer, Visit};
use cudalint_analyzer::limits::Limit;
use cudalint_analyzer::project::{Job, Project};
use cudalint_analyzer::source::{Skipped, Span};

use crate::catalog::Check;
use crate::collector::{Collector, Harvest};

/// Tracks the entry point that is running, and turns away those that have failed.
struct Attempt<'a> {
    collector: Collector<'a>,
    failed: &'a [(Name, Span)],
    only: Option<&'a [Span]>,
    running: Option<(Name, Span)>,
}

impl Observer for Attempt<'_> {
    fn admits_entry(&mut self, name: Name, span: Span) -> bool {
        self.running = Some((name, span)).filter(|entry| {
            !self.failed.contains(entry) && self.only.is_none_or(|only| only.iter().any(|it| span.contains(*it)))
        });
        self.running.is_some()
    }

    fn event(&mut self, event: &Event, moment: &Moment) {
        self.collector.event(event, moment);
    }

    fn visit(&mut self, visit: &Visit, moment: &Moment) {
        self.collector.visit(visit, moment);
    }

    fn mark(&self) -> usize {
        self.collector.mark()
    }

    fn rewind(&mut self, mark: usize) {
        self.collector.rewind(mark);
    }

    fn entry_ended(&mut self) -> Vec<Span> {
        self.running = None;
        self.collector.entry_ended()
    }

    fn next_trial(&mut self) -> Option<Span> {
        self.collector.next_trial()
    }
}

/// Analyzes one unit, or `only` the entry points with these names. What fails is listed among the summary's skipped places.
pub(crate) fn analyze_guarded(
    project: &Project,
    job: &Job,
    default: Option<&Summary>,
    only: Option<&[Span]>,
    checks: &[(&'static str, Check)],
) -> (Harvest, Summary) {
    let mut failed = Vec::new();
    loop {
        let mut attempt =
            Attempt { collector: Collector::new(checks, &project.sources), failed: &failed, only, running: None };
        let result = guarded(|| analyze(project, job, default, &mut attempt));
        let (harvest, running) = (attempt.collector.harvest, attempt.running);
        if let Some(mut summary) = result {
            summary.skipped.extend(failed.iter().map(|(name, span)| failure(&format!("`{name}`"), *span)));
            return (harvest, summary);
        }
        match running.filter(|_| failed.len() < Limit::FailedEntries.value()) {
            Some(entry) => failed.push(entry),
            None => {
                let skipped = vec![failure("this file", Span { file: job.root, start: 0, end: 0 })];
                return (harvest, Summary { skipped, ..Summary::default() });
            }
        }
    }
}

/// `None` if `work` panics.
pub(crate) fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn failure(what: &str, span: Span) -> Skipped {
    Skipped { span, reason: format!("{what}: cudalint failed on it, which is a bug") }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::path::PathBuf;

    use cudalint_analyzer::settings::Settings;

    use super::*;
    use crate::report::Report;
    use crate::{RULES, STACK_BYTES, catalog};

    fn panic_at_allocation(event: &Event, _: &mut Report) {
        assert!(!matches!(event, Event::Allocate { .. }));
    }

    /// The text of each `double-free`, and the reason for each skip, where every allocation panics.
    fn run(source: &str) -> (Vec<String>, Vec<String>) {
        let path = PathBuf::from("/project/main.cu");
        let files = HashMap::from([(path.clone(), source.as_bytes().to_vec())]);
        let project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
        let rules: Vec<_> = RULES.iter().copied().filter(|rule| rule.name == "double-free").collect();
        let mut checks = catalog::checks(&rules);
        checks.push(("faulty", panic_at_allocation));
        let jobs = project.jobs(&[project.sources.id(&path)], &[]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap();
        let (harvest, summary) = pool.install(|| analyze_guarded(&project, &jobs[0], None, None, &checks));
        let mut found: Vec<_> =
            harvest.kept.iter().map(|kept| project.sources.snippet(kept.finding.span).to_owned()).collect();
        found.sort();
        (found, summary.skipped.into_iter().map(|skipped| skipped.reason).collect())
    }

    #[test]
    fn a_panic_costs_one_function_and_not_its_callees() {
        let (found, skipped) = run(r"
            void before(void* a) { cudaFree(a); cudaFree(a); }
            void callee(void* b) { cudaFree(b); cudaFree(b); }
            void faulty(void* p) { callee(p); cudaMalloc(&p, 4); }
            void after(void* c) { cudaFree(c); cudaFree(c); }");
        assert_eq!(found, ["cudaFree(a)", "cudaFree(b)", "cudaFree(c)"]);
        assert_eq!(skipped, ["`faulty`: cudalint failed on it, which is a bug"]);
    }

    #[test]
    fn a_unit_that_keeps_failing_is_given_up() {
        let functions =
            (0..=Limit::FailedEntries.value()).map(|at| format!("void f{at}(void* p) {{ cudaMalloc(&p, 4); }}\n"));
        let (_, skipped) = run(&functions.collect::<String>());
        assert_eq!(skipped, ["this file: cudalint failed on it, which is a bug"]);
    }
}
