//! Keeps a panic to the function that caused it.
//!
//! A panic can leave the engine in any state, so the unit is analyzed again from the start, without that entry point.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Skipped, Span};
use cudalint_engine::{Summary, analyze};
use cudalint_events::finding::UnitFindings;
use cudalint_events::{Event, EventKind, Judge, Observer, PathView, Visit};
use cudalint_project::{Job, Project};

use crate::run::Tools;

/// What an analysis is narrowed to, if it only asks whether some findings are still there.
pub(crate) struct Focus {
    /// Where the entry points of those findings are named.
    pub entries: Vec<Span>,
    pub rules: Vec<&'static str>,
    pub needs_kernels: bool,
}

/// Tracks the entry point that is running, and turns away those that have failed.
struct Attempt<'a> {
    judge: Box<dyn Judge + 'a>,
    failed: &'a [(Name, Span)],
    focus: Option<&'a Focus>,
    running: Option<(Name, Span)>,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Observer for Attempt<'_> {
    fn admits_entry(&mut self, name: Name, span: Span) -> bool {
        self.running = Some((name, span)).filter(|entry| {
            !(self.is_cancelled)()
                && !self.failed.contains(entry)
                && self.focus.is_none_or(|focus| focus.entries.iter().any(|it| span.contains(*it)))
        });
        self.running.is_some()
    }

    fn event(&mut self, event: &Event, path: &PathView) {
        self.judge.event(event, path);
    }

    fn wants(&self, kind: EventKind) -> bool {
        self.judge.wants(kind)
    }

    fn awaits(&self, launch: Option<Span>) -> bool {
        self.judge.awaits(launch) && (launch.is_none() || self.focus.is_none_or(|it| it.needs_kernels))
    }

    fn visit(&mut self, visit: &Visit, path: &PathView) {
        self.judge.visit(visit, path);
    }

    fn mark(&self) -> usize {
        self.judge.mark()
    }

    fn rewind(&mut self, mark: usize) {
        self.judge.rewind(mark);
    }

    fn entry_ended(&mut self) -> Vec<Span> {
        self.running = None;
        self.judge.entry_ended()
    }

    fn next_trial(&mut self) -> Option<Span> {
        self.judge.next_trial()
    }
}

/// Analyzes one unit. What fails is listed among the summary's skipped places.
pub(crate) fn analyze_guarded(
    project: &Project,
    job: &Job,
    default: Option<&Summary>,
    focus: Option<&Focus>,
    tools: Tools,
) -> (UnitFindings, Summary) {
    let mut failed = Vec::new();
    loop {
        let (result, running, output) = {
            let mut attempt = Attempt {
                judge: tools.rules.judge(&project.sources, focus.map(|it| &it.rules[..])),
                failed: &failed,
                focus,
                running: None,
                is_cancelled: tools.is_cancelled,
            };
            (
                guarded(|| analyze(project, tools.facts, job, default, &mut attempt)),
                attempt.running,
                attempt.judge.finish(),
            )
        };
        if let Some(mut summary) = result {
            summary.skipped.extend(failed.iter().map(|(name, span)| failure(&format!("`{name}`"), *span)));
            return (output, summary);
        }
        match running.filter(|_| failed.len() < Limit::FailedEntries.value()) {
            Some(entry) => failed.push(entry),
            None => {
                let skipped = vec![failure("this file", Span { file: job.root, start: 0, end: 0 })];
                return (output, Summary { skipped, ..Summary::default() });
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

    use cudalint_base::source::Sources;
    use cudalint_events::Rules;
    use cudalint_project::settings::Settings;

    use super::*;
    use crate::STACK_BYTES;

    /// Panics at every allocation, and keeps the place of every release among its retractions.
    #[derive(Default)]
    struct Faulty(UnitFindings);

    impl Observer for Faulty {
        fn event(&mut self, event: &Event, _: &PathView) {
            assert!(!matches!(event, Event::Allocate { .. }));
            if let Event::Release { site, .. } = event {
                self.0.retractions.push((Name::default(), site.span));
            }
        }

        fn entry_ended(&mut self) -> Vec<Span> {
            Vec::new()
        }
    }

    impl Judge for Faulty {
        fn finish(self: Box<Self>) -> UnitFindings {
            self.0
        }
    }

    struct FaultyRules;

    impl Rules for FaultyRules {
        fn judge<'a>(&'a self, _: &'a Sources, _: Option<&'a [&'static str]>) -> Box<dyn Judge + 'a> {
            Box::new(Faulty::default())
        }
    }

    /// The text of each release that is analyzed, and the reason for each skip.
    fn run(source: &str) -> (Vec<String>, Vec<String>) {
        let path = PathBuf::from("/project/main.cu");
        let files = HashMap::from([(path.clone(), source.as_bytes().to_vec())]);
        let project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
        let jobs = project.jobs(&[project.sources.id(&path)], &[]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap();
        let (output, summary) = pool.install(|| {
            analyze_guarded(
                &project,
                &jobs[0],
                None,
                None,
                Tools { rules: &FaultyRules, facts: &Default::default(), is_cancelled: &|| false },
            )
        });
        let mut found = Vec::from_iter(output.retractions.iter().map(|it| project.sources.snippet(it.1).to_owned()));
        found.sort();
        (found, summary.skipped.into_iter().map(|skipped| skipped.reason).collect())
    }

    #[test]
    fn a_panic_costs_one_function_and_not_its_callees() {
        let (found, skipped) = run(r"
            void before(void* a) { cudaFree(a); }
            void callee(void* b) { cudaFree(b); }
            void faulty(void* p) { callee(p); cudaMalloc(&p, 4); }
            void after(void* c) { cudaFree(c); }");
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
