//! Lints one project once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use cudalint_base::source::{FileId, Skipped, Span};
use cudalint_project::Project;
use cudalint_rules::{RULES, Selection};
use rayon::prelude::*;

use crate::args::Args;
use crate::cache::CacheFile;
use crate::catalog::Catalog;
use crate::coverage::Coverage;
use crate::document::count_lines;
use crate::input::discover::Scope;
use crate::input::disk::Disk;
use crate::locate::Locator;
use crate::report::Report;
use crate::triage::{suppress, triage};
use crate::{panics, paths};

pub struct Linter<'a> {
    pub args: &'a Args,
    pub catalog: &'a Catalog,
    pub cwd: &'a Path,
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    /// The process ends after this one analysis, and the system frees memory much faster than destructors do.
    pub is_last: bool,
}

impl Linter<'_> {
    /// Gives the findings that touch `named`, which are some or all of the scope's named files.
    pub fn lint(&self, scope: &Scope, disk: &Disk, named: &BTreeSet<PathBuf>) -> Report {
        let mut report = Report { skipped: scope.skipped.iter().cloned().collect(), ..Report::default() };
        if named.is_empty() {
            return report;
        }
        let started = Instant::now();
        let cache = CacheFile::of(scope, self.args);
        let (files, settings) = (Box::new(disk.clone()), scope.options.settings.clone());
        let project =
            Project::with_cache(files, scope.sources.clone(), settings, cache.as_ref().map(CacheFile::read).as_deref());
        let sources = &project.sources;
        let named: Vec<FileId> = named.iter().map(|path| sources.id(path)).collect();
        let readable: Vec<_> = named.par_iter().copied().filter(|&file| sources.text(file).is_ok()).collect();
        let linted: Vec<_> = readable.par_iter().copied().filter(|&file| project.uses_cuda(file)).collect();
        report.phases.push(("find files", scope.search_time + started.elapsed()));

        let rules: Vec<_> = RULES.iter().copied().filter(|rule| scope.options.rules.contains(rule.name)).collect();
        let outcome = cudalint_analyzer::lint(&project, &readable, &Selection::of(&rules), self.progress);
        report.phases.extend(outcome.phases);
        (report.units, report.cached_units) = (outcome.units, outcome.cached_units);
        // A run that took its results from one that failed would not say so.
        if let Some((cache, bytes)) = cache.zip(outcome.cache).filter(|_| panics::describe().is_empty()) {
            _ = cache.write(&bytes);
        }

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
