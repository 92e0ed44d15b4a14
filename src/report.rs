//! What a run found, in a form that no longer needs the analyzer.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cudalint_analyzer::source::{FileId, Skipped, Sources, Span, Text};
use cudalint_rules::{Coverage, Finding, Severity};

use crate::document::{Document, Place};
use crate::paths;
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
    pub fix: Option<Fix>,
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
            fix: None,
            identity,
        }
    }

    /// Path and line order, with every tie broken.
    pub fn order(&self) -> impl Ord + '_ {
        let Place { document, range } = &self.place;
        (&document.name, &document.path, range.start, self.rule, range.end, &self.message)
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
}

#[derive(Debug, Default)]
pub struct Report {
    /// In path and line order.
    pub diagnostics: Vec<Diagnostic>,
    pub files: usize,
    pub lines: usize,
    pub coverage: Coverage,
    pub skipped: BTreeSet<Skip>,
    pub phases: Vec<(&'static str, Duration)>,
    /// How many findings comments hid, and how many a baseline did.
    pub suppressed: usize,
    pub in_baseline: usize,
}

impl Report {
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
        self.lines += other.lines;
        self.coverage.api_calls += other.coverage.api_calls;
        self.coverage.api_calls_analyzed += other.coverage.api_calls_analyzed;
        self.coverage.pointer_operands += other.coverage.pointer_operands;
        self.coverage.pointer_operands_resolved += other.coverage.pointer_operands_resolved;
        self.skipped.extend(other.skipped);
        self.suppressed += other.suppressed;
        self.in_baseline += other.in_baseline;
        for (phase, time) in other.phases {
            match self.phases.iter_mut().find(|(known, _)| *known == phase) {
                Some((_, total)) => *total += time,
                None => self.phases.push((phase, time)),
            }
        }
    }
}

/// Turns the analyzer's spans into places, making each file's document once.
pub struct Locator<'a> {
    sources: &'a Sources,
    cwd: &'a Path,
    documents: HashMap<FileId, Arc<Document>>,
}

impl<'a> Locator<'a> {
    pub fn new(sources: &'a Sources, cwd: &'a Path) -> Locator<'a> {
        Locator { sources, cwd, documents: HashMap::new() }
    }

    pub fn document(&mut self, file: FileId) -> &Arc<Document> {
        self.documents.entry(file).or_insert_with(|| {
            let path = self.sources.path(file);
            let name = if path.is_absolute() { paths::relative(path, self.cwd) } else { path.display().to_string() };
            let unreadable = Text { text: String::new(), encoding: encoding_rs::UTF_8, has_bom: false };
            Arc::new(Document::new(path.to_owned(), name, self.sources.text(file).unwrap_or(&unreadable)))
        })
    }

    fn place(&mut self, span: Span) -> Place {
        Place::new(self.document(span.file), span.start as usize..span.end as usize)
    }

    pub fn skip(&mut self, skipped: Skipped) -> Skip {
        let place = self.place(skipped.span);
        Skip { path: place.document.name.clone(), line: place.start().line, reason: skipped.reason }
    }

    pub fn diagnostic(&mut self, finding: Finding) -> Diagnostic {
        let message = match finding.configuration {
            Some(name) => format!("{} (when `{name}` is defined)", finding.message),
            None => finding.message,
        };
        let related = finding.related.into_iter().filter(|related| !related.span.is_built_in());
        Diagnostic {
            related: related.map(|related| (self.place(related.span), related.message)).collect(),
            help: finding.help,
            predicted: finding.predicted,
            function: finding.function.as_str(),
            fix: finding.fix.map(|fix| Fix {
                message: fix.message,
                edits: fix.edits.into_iter().map(|edit| (self.place(edit.span), edit.text)).collect(),
            }),
            ..Diagnostic::new(finding.rule, finding.severity, self.place(finding.span), message)
        }
    }
}

#[cfg(test)]
pub mod tests {
    use cudalint_rules::Related;

    use super::*;

    pub fn warning(rule: &'static str, place: Place) -> Diagnostic {
        Diagnostic { function: "main", ..Diagnostic::new(rule, Severity::Warning, place, "a message".into()) }
    }

    #[test]
    fn a_finding_names_its_configuration_and_no_built_in_place() {
        let path = Path::new("/project/src/a.cu");
        let sources = Sources::new(Box::new(HashMap::from([(path.to_owned(), b"int a;\nint b;".to_vec())])));
        let diagnostic = Locator::new(&sources, Path::new("/project")).diagnostic(Finding {
            rule: "leak",
            severity: Severity::Warning,
            message: "`b` is lost".into(),
            span: Span { file: sources.id(path), start: 11, end: 12 },
            related: vec![Related { span: Span::BUILT_IN, message: "declared here".into() }],
            help: None,
            predicted: None,
            function: "main".into(),
            configuration: Some("USE_POOL".into()),
            fix: None,
        });
        assert_eq!(diagnostic.message, "`b` is lost (when `USE_POOL` is defined)");
        assert_eq!(diagnostic.place.to_string(), "src/a.cu:2:5");
        assert!(diagnostic.related.is_empty());
    }
}
