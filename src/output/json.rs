//! `--format json`. Keys are public: add, but never rename or remove.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use crate::coverage::{Line, describe};
use crate::escape::printable_json;
use crate::report::{Diagnostic, Report, Skip, severity_name};

#[derive(Serialize)]
struct Root<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: &'a str,
    message: &'a str,
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    related: Vec<Related<'a>>,
    help: Option<&'a str>,
    predicted: Option<&'a str>,
    fingerprint: &'a str,
}

#[derive(Serialize)]
struct Related<'a> {
    path: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
}

#[derive(Serialize)]
struct Summary<'a> {
    files: usize,
    lines: usize,
    api_calls: usize,
    api_calls_analyzed: usize,
    pointer_operands: usize,
    pointer_operands_resolved: usize,
    launches: usize,
    launches_checked: usize,
    /// The places of the other launches, by the reason.
    launches_not_checked: BTreeMap<&'static str, &'a [Line]>,
    /// The places where each limit cut the analysis.
    limits: BTreeMap<&'static str, &'a BTreeSet<Line>>,
    skipped: &'a BTreeSet<Skip>,
}

pub fn render(report: &Report) -> Result<String> {
    let summary = Summary {
        files: report.files,
        lines: report.lines,
        api_calls: report.coverage.api_calls,
        api_calls_analyzed: report.coverage.api_calls_analyzed,
        pointer_operands: report.coverage.pointer_operands,
        pointer_operands_resolved: report.coverage.pointer_operands_resolved,
        launches: report.coverage.launch_count(),
        launches_checked: report.coverage.launches_in_full(),
        launches_not_checked: report
            .coverage
            .shortfalls()
            .map(|(check, lines)| (describe(check).0, &lines[..]))
            .collect(),
        limits: report.coverage.cuts.iter().map(|(limit, lines)| (limit.row().name, lines)).collect(),
        skipped: &report.skipped,
    };
    let root = Root { version: 1, findings: report.diagnostics.iter().map(finding).collect(), summary };
    Ok(printable_json(&serde_json::to_string_pretty(&root)?) + "\n")
}

fn finding(diagnostic: &Diagnostic) -> Finding<'_> {
    let (start, end) = (diagnostic.place.start(), diagnostic.place.end());
    let related = diagnostic.related.iter().map(|(place, message)| {
        let start = place.start();
        Related { path: &place.document.name, line: start.line, column: start.column, message }
    });
    Finding {
        rule: diagnostic.rule,
        severity: severity_name(diagnostic.severity),
        message: &diagnostic.message,
        path: &diagnostic.place.document.name,
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
        related: related.collect(),
        help: diagnostic.help.as_deref(),
        predicted: diagnostic.predicted,
        fingerprint: &diagnostic.identity.fingerprint,
    }
}
