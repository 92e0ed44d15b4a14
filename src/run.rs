//! Lints one project once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use cudalint_analyzer::Urgency;
use cudalint_base::source::{FileId, Files, Skipped, Span, is_source};

use cudalint_rules::{RULES, Selection};
use rayon::prelude::*;

use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::coverage::Coverage;
use crate::document::count_lines;
use crate::input::discover::Scope;
use crate::input::disk::Disk;
use crate::locate::Locator;
use crate::paths;
use crate::report::{Diagnostic, Report};
use crate::triage::{since, suppress, triage};

pub struct Linter<'a> {
    pub catalog: &'a Catalog,
    pub cwd: &'a Path,
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    pub urgency: Urgency<'a>,
    /// The process ends after this one analysis, and the system frees memory much faster than destructors do.
    pub is_last: bool,
}

impl Linter<'_> {
    /// The findings of an earlier revision that the named files may have now: their own, and those that have left the other
    /// files. The cache keeps the results of the work tree.
    pub fn lint_revision(&self, scope: &Scope, now: &Disk, then: &Disk, cache: &Cache) -> Vec<Diagnostic> {
        let is_changed =
            |path: &&PathBuf| then.overlay.get(*path).is_some_and(|old| now.read(path).is_ok_and(|new| new != **old));
        let others = BTreeSet::from_iter(
            scope.sources.iter().filter(|it| is_source(it) && !scope.named.contains(*it)).filter(is_changed).cloned(),
        );
        let kept = scope.named.iter().filter(|path| !then.removed.contains(*path));
        let named = kept.chain(&others).chain(then.restored.iter().filter(|path| is_source(path))).cloned().collect();
        let (old, beside) =
            (self.lint(scope, then, &named, &mut cache.clone()), self.lint(scope, now, &others, &mut cache.clone()));
        let touches_named = |it: &Diagnostic| {
            it.places().chain(it.related.iter().map(|it| &it.0)).any(|it| scope.named.contains(&it.document.path))
        };
        let beside = Vec::from_iter(beside.all_findings().iter().filter(|it| !touches_named(it)).cloned());
        since::pair(&beside, old.all_findings()).1.into_iter().cloned().collect()
    }

    /// Gives the findings that touch `named`, which are some or all of the scope's named files.
    pub fn lint(&self, scope: &Scope, disk: &Disk, named: &BTreeSet<PathBuf>, cache: &mut Cache) -> Report {
        let mut report = Report { skipped: scope.skipped.iter().cloned().collect(), ..Report::default() };
        if named.is_empty() {
            return report;
        }
        let started = Instant::now();
        let project = scope.project(disk, cache.bytes());
        let sources = &project.sources;
        let named: Vec<FileId> = named.iter().map(|path| sources.id(path)).collect();
        let readable: Vec<_> = named.par_iter().copied().filter(|&file| sources.text(file).is_ok()).collect();
        let linted: Vec<_> = readable.par_iter().copied().filter(|&file| project.uses_cuda(file)).collect();
        report.phases.push(("find files", scope.search_time + started.elapsed()));

        let rules: Vec<_> = RULES.iter().copied().filter(|rule| scope.options.rules.contains(rule.name)).collect();
        let outcome =
            cudalint_analyzer::lint_with(&project, &readable, &Selection::of(&rules), self.progress, self.urgency);
        report.phases.extend(outcome.phases);
        (report.units, report.cached_units) = (outcome.units, outcome.cached_units);
        outcome.cache.into_iter().for_each(|bytes| cache.replace(bytes));

        let started = Instant::now();
        let mut locator = Locator::new(sources, self.cwd);
        report.coverage = Coverage::new(&outcome.coverage, &mut locator);
        let unreadable = named.iter().filter_map(|&file| {
            Some(Skipped { span: Span { file, start: 0, end: 0 }, reason: sources.text(file).err()?.to_owned() })
        });
        report.skipped.extend(unreadable.chain(outcome.skipped).map(|skipped| locator.skip(skipped)));
        report.diagnostics = outcome.findings.into_iter().map(|finding| locator.diagnostic(finding)).collect();
        let mut commented = Vec::new();
        for (file, source) in linted.iter().filter_map(|&file| Some((file, sources.text(file).ok()?))) {
            report.files += 1;
            report.lines += count_lines(source);
            if suppress::may_have_comments(source) {
                commented.push(locator.document(file).clone());
            }
        }
        let anchor = paths::repository(&scope.root).unwrap_or(&scope.root);
        triage(&mut report, &commented, &scope.options, self.catalog, anchor);
        report.phases.push(("triage", started.elapsed()));

        if self.is_last {
            std::mem::forget(project);
        }
        report
    }
}
