//! What cudalint says of one program.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cudalint_events::finding::Severity;
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_rules::{RULES, Selection};

use crate::report::{self, Finding};

const FILE: &str = "program.cu";

/// Each program is a project of its own. With no `binary`, the thread needs [`cudalint_analyzer::STACK_BYTES`] of stack.
pub fn lint(binary: Option<&Path>, text: &str) -> Result<Vec<Finding>> {
    let Some(binary) = binary else { return Ok(lint_here(text)) };
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(FILE), text)?;
    report::findings(&report::of_build(binary, folder.path(), &["--isolated", "--jobs", "1", FILE])?)
}

fn lint_here(text: &str) -> Vec<Finding> {
    let path = PathBuf::from("/generated").join(FILE);
    let files = HashMap::from([(path.clone(), text.as_bytes().to_vec())]);
    let project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
    let rules: Vec<_> = RULES.iter().copied().filter(|rule| rule.enabled_by_default).collect();
    let findings =
        cudalint_analyzer::lint(&project, &[project.sources.id(&path)], &Selection::of(&rules), &|_, _| {}).findings;
    let convert = |finding: cudalint_events::finding::Finding| {
        let before = text.get(..finding.span.start as usize).unwrap_or(text);
        Finding {
            rule: finding.rule.into(),
            path: FILE.into(),
            line: 1 + before.matches('\n').count(),
            column: 1 + before.rsplit('\n').next().map_or(0, str::len),
            severity: if finding.severity == Severity::Error { "error" } else { "warning" }.into(),
            message: finding.message,
        }
    };
    findings.into_iter().map(convert).collect()
}
