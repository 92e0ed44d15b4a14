//! Decides which findings the user hears of, and how loudly.

pub mod baseline;
pub mod identity;
mod outline;
mod scan;
pub mod since;
pub mod suppress;

use std::path::Path;
use std::sync::Arc;

use crate::catalog::Catalog;
use crate::document::Document;
use crate::input::options::Options;
use crate::report::Report;

/// `commented` are the linted files that may hold ignore comments. Identities name paths relative to `anchor`.
pub fn triage(report: &mut Report, commented: &[Arc<Document>], options: &Options, catalog: &Catalog, anchor: &Path) {
    // A comment may be there for a finding in the part that was skipped.
    let is_whole = |document: &&Arc<Document>| !report.skipped.iter().any(|skip| skip.path == document.name);
    let audited: Vec<_> = commented.iter().filter(is_whole).cloned().collect();
    let diagnostics = &mut report.diagnostics;

    report.suppressed = suppress::apply(diagnostics, &audited, catalog, |rule, file| options.reports(rule, file));
    for diagnostic in diagnostics.iter_mut() {
        diagnostic.severity = options.severities.get(diagnostic.rule).copied().unwrap_or(diagnostic.severity);
    }
    diagnostics.sort_by(|a, b| a.order().cmp(&b.order()));
    identity::assign(diagnostics, anchor);
    report.before_baseline = options.baseline.as_ref().map(|_| diagnostics.clone());
    report.in_baseline = options.baseline.as_ref().map_or(0, |baseline| baseline.remove_known(diagnostics));
}

#[cfg(test)]
mod tests {
    use cudalint_events::finding::Severity;

    use super::*;
    use crate::catalog::tests::catalog;
    use crate::document::tests::{document, place};
    use crate::input::options::tests::options;
    use crate::report::Skip;
    use crate::report::tests::warning;

    #[test]
    fn severities_ignores_by_path_and_skipped_files() {
        let options = options("[severity]\nleak = 'error'\n[per-file-ignores]\n'tests' = ['leak']", "").unwrap();
        let files = ["src/a.cu", "tests/b.cu", "src/skipped.cu"]
            .map(|name| document(name, "lost();\nfine(); // cudalint: ignore[leak]"));
        let mut report = Report {
            diagnostics: files[..2].iter().map(|file| warning("leak", place(file, "lost()"))).collect(),
            skipped: [Skip { path: "src/skipped.cu".into(), line: 1, reason: "too deep".into(), is_whole_file: false }]
                .into(),
            ..Report::default()
        };

        triage(&mut report, &files, &options, &catalog(), Path::new("/project"));

        let found: Vec<_> = report.diagnostics.iter().map(|d| (&*d.place.document.name, d.rule, d.severity)).collect();
        assert_eq!(
            found,
            [("src/a.cu", "leak", Severity::Error), ("src/a.cu", "unused-suppression", Severity::Warning)]
        );
    }
}
