//! What cudalint says of one program or library.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use cudalint_events::finding::Severity;
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_rules::{RULES, Selection};

use super::source::File;
use crate::report::{self, Finding};

/// The files are a project of their own. With no `binary`, the thread needs [`cudalint_analyzer::STACK_BYTES`] of stack.
pub fn lint(binary: Option<&Path>, files: &[File]) -> Result<Vec<Finding>> {
    let Some(binary) = binary else { return Ok(lint_here(files)) };
    let (folder, mut arguments) = (tempfile::tempdir()?, vec!["--isolated", "--jobs", "1"]);
    for file in files {
        fs::write(folder.path().join(file.name), &file.text)?;
        arguments.push(file.name);
    }
    report::findings(&report::of_build(binary, folder.path(), &arguments)?)
}

fn lint_here(files: &[File]) -> Vec<Finding> {
    let texts = files.iter().map(|file| (Path::new("/generated").join(file.name), file.text.as_bytes().to_vec()));
    let texts = HashMap::<_, _>::from_iter(texts);
    let mut paths = Vec::from_iter(texts.keys().cloned());
    paths.sort();
    let project = Project::new(Box::new(texts), paths.clone(), Settings::default());
    let named = Vec::from_iter(paths.iter().map(|path| project.sources.id(path)));
    let rules: Vec<_> = RULES.iter().copied().filter(|rule| rule.enabled_by_default).collect();
    let findings = cudalint_analyzer::lint(&project, &named, &Selection::of(&rules), &|_, _| {}).findings;
    let convert = |finding: cudalint_events::finding::Finding| {
        let text = project.sources.text(finding.span.file).unwrap_or_default();
        let before = text.get(..finding.span.start as usize).unwrap_or(text);
        Finding {
            rule: finding.rule.into(),
            path: project.sources.path(finding.span.file).file_name().unwrap_or_default().to_string_lossy().into(),
            line: 1 + before.matches('\n').count(),
            column: 1 + before.rsplit('\n').next().map_or(0, str::len),
            severity: if finding.severity == Severity::Error { "error" } else { "warning" }.into(),
            message: finding.message,
        }
    };
    findings.into_iter().map(convert).collect()
}
