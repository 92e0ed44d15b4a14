//! Lints the open files after each change, and publishes their findings.
//!
//! The edited file's own unit comes first, which is quick. The full run then adds what its callers show, and what the edit
//! does to the other open files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use cudalint_analyzer::Urgency;
use cudalint_events::finding::Severity;
use lsp_types::notification::{PublishDiagnostics, ShowMessage};
use lsp_types::{
    CodeDescription, DiagnosticRelatedInformation, DiagnosticSeverity, Location, MessageType, NumberOrString,
    PublishDiagnosticsParams, ShowMessageParams, Uri,
};

use super::lines::Lines;
use super::wire;
use super::workspace::{Buffers, Workspace};
use crate::cache::Cache;
use crate::catalog::UNUSED_SUPPRESSION;
use crate::document::Place;
use crate::input::discover::Scope;
use crate::input::disk::Disk;
use crate::output::full_message;
use crate::report::Diagnostic;
use crate::run::Linter;
use crate::{explain, panics};

/// How the last full run differed from the quick one before it. The next quick one is corrected by that, so that these
/// findings do not flicker as the user types.
#[derive(Default)]
struct Correction {
    added: Vec<Diagnostic>,
    /// The fingerprints of the findings that only the quick run had.
    withdrawn: BTreeSet<String>,
}

impl Correction {
    fn new(quick: &[Diagnostic], full: &[Diagnostic]) -> Correction {
        let (before, after) = (fingerprints(quick), fingerprints(full));
        let added = full.iter().filter(|it| !before.contains(&it.identity.fingerprint)).cloned().collect();
        Correction { added, withdrawn: &before - &after }
    }

    fn apply(&self, quick: &[Diagnostic], text: &str) -> Vec<Diagnostic> {
        let (found, mut all) = (fingerprints(quick), quick.to_vec());
        all.retain(|it| !self.withdrawn.contains(&it.identity.fingerprint));
        let has_stayed =
            |Place { document, range }: &Place| text.get(range.clone()) == Some(&document.text[range.clone()]);
        let added = self.added.iter().filter(|it| has_stayed(&it.place) && !found.contains(&it.identity.fingerprint));
        all.extend(added.map(|it| Diagnostic { fix: None, ..it.clone() }));
        all
    }
}

fn fingerprints(findings: &[Diagnostic]) -> BTreeSet<String> {
    findings.iter().map(|it| it.identity.fingerprint.clone()).collect()
}

pub struct Publisher<'a> {
    workspace: &'a Workspace,
    corrections: BTreeMap<PathBuf, Correction>,
    /// Each rule's page, which is written when a finding first links to it.
    pages: HashMap<&'static str, Option<Uri>>,
    /// What the user has been told since the configuration was last in order.
    said: BTreeSet<String>,
}

impl<'a> Publisher<'a> {
    pub fn new(workspace: &'a Workspace) -> Publisher<'a> {
        Publisher { workspace, corrections: BTreeMap::new(), pages: HashMap::new(), said: BTreeSet::new() }
    }

    pub fn update(&mut self, edited: Option<&Path>) {
        let (buffers, changes) = self.workspace.snapshot();
        self.corrections.retain(|path, _| buffers.contains_key(path));
        let found = match self.workspace.discover(&buffers) {
            Ok(found) => found,
            Err(error) => {
                // The old findings would stay behind as the text moves on.
                buffers.keys().for_each(|path| self.send(path, Vec::new(), Vec::new(), changes));
                return self.say(MessageType::ERROR, format!("{error:#}"));
            }
        };
        self.workspace.close_all_but(&found.scopes);
        let notices = BTreeSet::from_iter(
            found.scopes.iter().flat_map(|it| it.options.notices.clone()).chain(panics::describe()),
        );
        self.said.retain(|it| notices.contains(it));
        notices.into_iter().for_each(|it| self.say(MessageType::WARNING, it));
        let mut scopes = Vec::from_iter(&found.scopes);
        scopes.sort_by_key(|scope| !edited.is_some_and(|path| scope.named.contains(path)));
        for scope in scopes {
            let mut cache = self.workspace.cache(scope);
            self.update_project(scope, &found.disk, edited, (&buffers, changes), &mut cache);
            self.workspace.keep_cache(&scope.root, cache);
        }
    }

    fn update_project(
        &mut self,
        scope: &Scope,
        disk: &Disk,
        edited: Option<&Path>,
        (buffers, changes): (&Buffers, u64),
        cache: &mut Cache,
    ) -> Option<()> {
        let workspace = self.workspace;
        let is_cancelled = || workspace.changes() != changes;
        let lint = |named: &BTreeSet<PathBuf>, skips_callers, cache: &mut Cache| {
            let (catalog, cwd, urgency) =
                (&workspace.catalog, &*workspace.folder, Urgency { skips_callers, is_cancelled: &is_cancelled });
            let linter = Linter { catalog, cwd, progress: &|_, _| {}, urgency, is_last: false };
            let report = (!is_cancelled()).then(|| linter.lint(scope, disk, named, cache))?;
            (!is_cancelled()).then_some(report.diagnostics)
        };
        let of = |all: &[Diagnostic], path: &Path| {
            Vec::from_iter(all.iter().filter(|it| it.place.document.path == path).cloned())
        };
        let mut quick = None;
        if let Some((path, buffer)) =
            edited.filter(|it| scope.named.contains(*it)).and_then(|it| buffers.get_key_value(it))
        {
            let mut found = of(&lint(&BTreeSet::from([path.clone()]), true, cache)?, path);
            // A comment may be there for a finding that takes a caller.
            found.retain(|it| it.rule != UNUSED_SUPPRESSION.name);
            let corrected = self.corrections.entry(path.clone()).or_default().apply(&found, buffer.source());
            self.publish(path, corrected, (buffers, changes), cache);
            quick = Some((path, found));
        }
        let all = lint(&scope.named, false, cache)?;
        if let Some((path, quick)) = quick {
            self.corrections.insert(path.clone(), Correction::new(&quick, &of(&all, path)));
        }
        // An excluded file is given and not named, and has no findings.
        scope.given.iter().for_each(|path| self.publish(path, of(&all, path), (buffers, changes), cache));
        Some(())
    }

    fn publish(&mut self, path: &Path, findings: Vec<Diagnostic>, (buffers, changes): (&Buffers, u64), cache: &Cache) {
        let Some(buffer) = buffers.get(path) else { return };
        let lines = Lines::new(buffer.source(), self.workspace.encoding);
        let diagnostics = findings.iter().map(|it| self.diagnostic(it, &lines, buffers, cache)).collect();
        self.send(path, findings, diagnostics, changes);
    }

    fn send(&self, path: &Path, findings: Vec<Diagnostic>, diagnostics: Vec<lsp_types::Diagnostic>, changes: u64) {
        // Under the lock, so that nothing is published for a file that has been closed or edited.
        let mut open = self.workspace.buffers();
        if let Some(open) = open.get_mut(path).filter(|_| self.workspace.changes() == changes) {
            open.findings = findings.into();
            let parameters =
                PublishDiagnosticsParams { uri: open.uri.clone(), diagnostics, version: Some(open.version) };
            wire::notify::<PublishDiagnostics>(parameters);
        }
    }

    fn diagnostic(
        &mut self,
        found: &Diagnostic,
        lines: &Lines,
        buffers: &Buffers,
        cache: &Cache,
    ) -> lsp_types::Diagnostic {
        let workspace = self.workspace;
        let related = found.related.iter().filter_map(|(Place { document, range }, message)| {
            let uri = buffers.get(&document.path).map(|it| it.uri.clone()).or_else(|| wire::uri_of(&document.path))?;
            let range = Lines::new(&document.text, workspace.encoding).range(range);
            Some(DiagnosticRelatedInformation { location: Location { uri, range }, message: message.clone() })
        });
        let page = self.pages.entry(found.rule).or_insert_with(|| {
            let page = explain::page(workspace.catalog.get(found.rule)?);
            wire::uri_of(&cache.write(&format!("cudalint-rule-{}.md", found.rule), page.as_bytes())?)
        });
        lsp_types::Diagnostic {
            range: lines.range(&found.place.range),
            severity: Some(if found.severity == Severity::Error {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            code: Some(NumberOrString::String(found.rule.to_owned())),
            code_description: page.clone().map(|href| CodeDescription { href }),
            source: Some("cudalint".to_owned()),
            message: full_message(found),
            related_information: Some(related.collect()),
            ..Default::default()
        }
    }

    fn say(&mut self, typ: MessageType, message: String) {
        if self.said.insert(message.clone()) {
            wire::notify::<ShowMessage>(ShowMessageParams { typ, message: format!("cudalint: {message}") });
        }
    }
}
