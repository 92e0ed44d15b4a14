//! What a run found, in a form that no longer needs the analyzer.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use cudalint_events::finding::Severity;

use crate::coverage::Coverage;
use crate::document::Place;
use crate::triage::identity::Identity;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    pub related: Vec<(Place, String)>,
    pub help: Option<String>,
    pub predicted: Option<&'static str>,
    pub function: &'static str,
    /// Where `place` is a caller's, the calls that lead on from it to the one that fails, each with its function.
    pub chain: Vec<(Place, &'static str)>,
    pub fix: Option<Fix>,
    /// Why the usual fix is not made.
    pub no_fix: Option<&'static str>,
    pub identity: Identity,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub message: String,
    /// Each place is replaced by its text.
    pub edits: Vec<(Place, String)>,
}

impl Diagnostic {
    pub fn new(rule: &'static str, severity: Severity, place: Place, message: String) -> Diagnostic {
        let (related, identity) = Default::default();
        Diagnostic {
            rule,
            severity,
            message,
            place,
            related,
            help: None,
            predicted: None,
            function: "",
            chain: Vec::new(),
            fix: None,
            no_fix: None,
            identity,
        }
    }

    /// Its own place, and those of its chain.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(self.chain.iter().map(|(place, _)| place))
    }

    /// Path and line order, with every tie broken.
    pub fn order(&self) -> impl Ord + '_ {
        let Place { document, range } = &self.place;
        let failing = self.chain.last().map(|(place, _)| (&place.document.name, place.range.start));
        (&document.name, &document.path, range.start, self.rule, range.end, failing, &self.message)
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

/// A place that was not analyzed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Skip {
    pub path: String,
    pub line: usize,
    pub reason: String,
    #[serde(skip)]
    pub is_whole_file: bool,
}

#[derive(Debug, Default)]
pub struct Report {
    /// In path and line order.
    pub diagnostics: Vec<Diagnostic>,
    /// All the findings, with those that the baseline hides. `None` without a baseline, and not kept by `merge`.
    pub before_baseline: Option<Vec<Diagnostic>>,
    pub files: usize,
    pub lines: usize,
    pub coverage: Coverage,
    pub skipped: BTreeSet<Skip>,
    pub phases: Vec<(&'static str, Duration)>,
    pub units: usize,
    pub cached_units: usize,
    /// How many findings comments hid, how many a baseline did, and how many `--since` did.
    pub suppressed: usize,
    pub in_baseline: usize,
    pub in_revision: usize,
}

impl Report {
    pub fn all_findings(&self) -> &[Diagnostic] {
        self.before_baseline.as_ref().unwrap_or(&self.diagnostics)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// Adds another project's report.
    pub fn merge(&mut self, other: Report) {
        self.diagnostics.extend(other.diagnostics);
        self.diagnostics.sort_by(|a, b| a.order().cmp(&b.order()));
        // A project sees into those nested in it, so both may find the same fault.
        self.diagnostics.dedup_by(|a, b| a.order() == b.order());
        self.files += other.files;
        self.units += other.units;
        self.cached_units += other.cached_units;
        self.lines += other.lines;
        self.coverage.merge(other.coverage);
        self.skipped.extend(other.skipped);
        self.suppressed += other.suppressed;
        self.in_baseline += other.in_baseline;
        self.in_revision += other.in_revision;
        for (phase, time) in other.phases {
            match self.phases.iter_mut().find(|(known, _)| *known == phase) {
                Some((_, total)) => *total += time,
                None => self.phases.push((phase, time)),
            }
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "skipped {}:{}: {}", self.path, self.line, self.reason)
    }
}

#[cfg(test)]
pub mod tests {

    use super::*;

    pub fn warning(rule: &'static str, place: Place) -> Diagnostic {
        Diagnostic { function: "main", ..Diagnostic::new(rule, Severity::Warning, place, "a message".into()) }
    }
}
