//! `--format gitlab`: GitLab's code quality report.

use anyhow::Result;
use cudalint_events::finding::Severity;
use serde_json::{Value, json};

use super::{Repository, is_routine};
use crate::escape::printable_json;
use crate::report::{Diagnostic, Report};

pub fn render(report: &Report, repository: &Repository) -> Result<String> {
    let issues = Value::from_iter(report.diagnostics.iter().map(|diagnostic| issue(diagnostic, repository)));
    Ok(printable_json(&serde_json::to_string_pretty(&issues)?) + "\n")
}

fn issue(diagnostic: &Diagnostic, repository: &Repository) -> Value {
    let severity = match diagnostic.severity {
        Severity::Error => "critical",
        Severity::Warning if is_routine(diagnostic) => "minor",
        Severity::Warning => "major",
    };
    let place = &diagnostic.place;
    json!({
        "check_name": diagnostic.rule,
        "description": diagnostic.message,
        "fingerprint": diagnostic.identity.fingerprint,
        "severity": severity,
        "location": {
            "path": String::from_utf8_lossy(&repository.path_of(&place.document.path)),
            "lines": {"begin": place.start().line, "end": place.end().line},
        },
    })
}
