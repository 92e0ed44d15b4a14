//! `--write-baseline`: replaces the entries that a run has looked at, and keeps all others.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::format::{self, Entry};
use super::{Anchor, Baseline};
use crate::input::discover::Scope;
use crate::paths;
use crate::report::{Diagnostic, Report};
use crate::triage::identity::Key;

pub struct Update {
    pub text: String,
    /// How many of the old entries it has.
    pub kept: usize,
}

/// Whether the nearest folder that exists above a missing file is empty. That shows a submodule that is not
/// checked out, since git leaves no other folder empty.
fn is_in_empty_folder(missing: &Path) -> bool {
    missing.ancestors().find_map(|above| above.read_dir().ok()).is_some_and(|mut entries| entries.next().is_none())
}

/// `old` is the text of `file`, whose path is absolute.
pub fn update(file: &Path, old: &str, scopes: &[Scope], report: &Report, cwd: &Path) -> Result<Update> {
    let anchors = Vec::from_iter(scopes.iter().map(|scope| Anchor::new(file, &scope.root, scope.given.iter())));
    let unread: HashSet<_> = report.skipped.iter().filter(|skip| skip.is_whole_file).map(|skip| &skip.path).collect();
    let was_linted =
        |scope: &Scope, path: &Path| scope.named.contains(path) && !unread.contains(&paths::relative(path, cwd));
    let is_outdated = |entry: &Entry| {
        scopes.iter().zip(&anchors).any(|(scope, anchor)| {
            let path = anchor.resolve(entry);
            // A baseline outside the project may have the entries of other projects too.
            let is_gone = !path.exists()
                && !is_in_empty_folder(&path)
                && file.starts_with(paths::repository(&scope.root).unwrap_or(&scope.root))
                && scope.given.iter().any(|folder| path.starts_with(folder));
            is_gone || (was_linted(scope, &path) && scope.options.rules.contains(entry.key.rule.as_str()))
        })
    };
    let mut entries = format::salvage(old)?;
    entries.retain(|entry| !is_outdated(entry));
    let kept = entries.len();

    // A finding in another file is reported because it touches a named one, and may have its entry already.
    let is_own = |found: &Diagnostic| scopes.iter().any(|scope| was_linted(scope, &found.place.document.path));
    let (own, mut others): (Vec<_>, Vec<_>) = report.diagnostics.iter().cloned().partition(is_own);
    if let Some(anchor) = anchors.first() {
        Baseline::new(entries.clone(), anchor).remove_known(&mut others);
    }
    for Diagnostic { place, identity, .. } in own.into_iter().chain(others) {
        let path = &place.document.path;
        let at = scopes.iter().rposition(|scope| path.starts_with(&scope.root)).unwrap_or(0);
        let key = Key { path: anchors[at].relative(path), ..identity.key };
        entries.push(Entry { key, context: identity.context, version: None });
    }
    Ok(Update { text: format::render(entries)?, kept })
}
