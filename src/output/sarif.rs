//! `--format sarif`: SARIF 2.1.0, for code-scanning services and editors.

use std::cmp::Reverse;

use anyhow::Result;
use cudalint_rules::Rule;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{Repository, full_message, is_routine};
use crate::catalog::Catalog;
use crate::document::Place;
use crate::escape::{printable_json, shortened};
use crate::explain;
use crate::report::{Diagnostic, Fix, Report, severity_name};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub's limit.
const MAX_DESCRIPTION_CHARACTERS: usize = 1024;
/// GitHub refuses a log with more.
const MAX_RESULTS: usize = 25_000;
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report, catalog: &Catalog, repository: &Repository) -> Result<String> {
    let results = Vec::from_iter(most_severe(report).map(|diagnostic| result(diagnostic, catalog, repository)));
    let skips = report.skipped.iter().map(|skip| json!({"level": "note", "message": message(&skip.to_string())}));
    let notifications =
        overflow(report).map(|text| json!({"level": "warning", "message": message(&text)})).into_iter().chain(skips);
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "cudalint",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(catalog.rules.iter().map(|rule| descriptor(rule))),
            }},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": Value::from_iter(notifications)}],
            "columnKind": "unicodeCodePoints",
        }],
    });
    // Moved in afterwards, since `json!` would copy them all.
    log["runs"][0]["results"] = results.into();
    Ok(printable_json(&serde_json::to_string_pretty(&log)?) + "\n")
}

/// What to say if the log leaves findings out.
pub fn overflow(report: &Report) -> Option<String> {
    let count = report.diagnostics.len();
    (count > MAX_RESULTS).then(|| {
        format!("SARIF has the {MAX_RESULTS} most severe of {count} findings, since GitHub refuses a log with more")
    })
}

/// In the report's order.
fn most_severe(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    let mut kept = Vec::from_iter(report.diagnostics.iter().enumerate());
    kept.sort_by_key(|(_, diagnostic)| (Reverse(diagnostic.severity), is_routine(diagnostic)));
    kept.truncate(MAX_RESULTS);
    kept.sort_by_key(|(at, _)| *at);
    kept.into_iter().map(|(_, diagnostic)| diagnostic)
}

fn descriptor(rule: &Rule) -> Value {
    let fault = rule.explanation.trim().split("\n\n").next().unwrap_or_default();
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": shortened(&fault.replace('\n', " "), MAX_DESCRIPTION_CHARACTERS)},
        "help": {"text": rule.explanation.trim(), "markdown": explain::page(rule)},
        "defaultConfiguration": {"enabled": rule.enabled_by_default, "level": severity_name(rule.severity)},
    })
}

fn result(diagnostic: &Diagnostic, catalog: &Catalog, repository: &Repository) -> Value {
    let physical = |place: &Place| json!({"artifactLocation": artifact(place, repository), "region": region(place)});

    let related = diagnostic.related.iter().enumerate().map(
        |(index, (place, text))| json!({"id": index + 1, "physicalLocation": physical(place), "message": message(text)}),
    );
    let mut result = json!({
        "ruleId": diagnostic.rule,
        "ruleIndex": catalog.rules.iter().position(|rule| rule.name == diagnostic.rule).map_or(-1, |index| index as i64),
        "level": severity_name(diagnostic.severity),
        "message": message(&full_message(diagnostic)),
        "locations": [{"physicalLocation": physical(&diagnostic.place)}],
        "relatedLocations": Value::from_iter(related),
        "partialFingerprints": {"cudalint/v1": diagnostic.identity.fingerprint},
    });
    if let Some(fix) = diagnostic.fix.as_ref().filter(|fix| !fix.edits.is_empty()) {
        result["fixes"] = json!([{"description": message(&fix.message), "artifactChanges": changes(fix, repository)}]);
    }
    result
}

fn changes(fix: &Fix, repository: &Repository) -> Value {
    let by_file = fix.edits.chunk_by(|(a, _), (b, _)| a.document.path == b.document.path);
    Value::from_iter(by_file.map(|edits| {
        let replacements = edits
            .iter()
            .map(|(place, text)| json!({"deletedRegion": region(place), "insertedContent": {"text": text}}));
        json!({"artifactLocation": artifact(&edits[0].0, repository), "replacements": Value::from_iter(replacements)})
    }))
}

/// In a SARIF message, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn artifact(place: &Place, repository: &Repository) -> Value {
    let uri = percent_encode(&repository.path_of(&place.document.path), ESCAPED_IN_URI).to_string();
    json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
}

fn region(place: &Place) -> Value {
    let (start, end) = (place.start(), place.end());
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}
