//! `--format github`: annotations as workflow commands, and the step's summary.

use std::cmp::Reverse;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use super::{Repository, plural, tally};
use crate::document::Place;
use crate::escape::{printable, shortened};
use crate::report::{Diagnostic, Report, severity_name};

const MAX_MESSAGE_CHARACTERS: usize = 4096;
/// GitHub drops the whole of a larger summary.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

/// GitHub shows only the first ten annotations of each severity.
fn most_severe_first(report: &Report) -> Vec<&Diagnostic> {
    let mut diagnostics = Vec::from_iter(&report.diagnostics);
    diagnostics.sort_by_key(|diagnostic| (Reverse(diagnostic.severity), super::is_routine(diagnostic)));
    diagnostics
}

pub fn annotations(report: &Report, repository: &Repository) -> String {
    most_severe_first(report).into_iter().map(|diagnostic| annotation(diagnostic, repository)).collect()
}

fn annotation(diagnostic: &Diagnostic, repository: &Repository) -> String {
    let (start, end) = (diagnostic.place.start(), diagnostic.place.end());
    let file = escape_property(&path(&diagnostic.place, repository));
    let mut properties =
        format!("title=cudalint ({}),file={file},line={},endLine={}", diagnostic.rule, start.line, end.line);
    if start.line == end.line {
        properties += &format!(",col={},endColumn={}", start.column, end.column);
    }
    // The log shows the message without the properties, so it names its place too.
    let located = |place, message| format!("{}: {message}", location(place, repository));
    let mut lines = vec![located(&diagnostic.place, &diagnostic.message)];
    lines.extend(diagnostic.predicted.map(|status| format!("returns {status}")));
    lines.extend(diagnostic.help.as_ref().map(|help| format!("help: {help}")));
    lines.extend(diagnostic.related.iter().map(|(place, message)| located(place, message)));
    let message = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let message = escape_message(&shortened(&message, MAX_MESSAGE_CHARACTERS));
    format!("::{} {properties}::{message}\n", severity_name(diagnostic.severity))
}

fn path(place: &Place, repository: &Repository) -> String {
    String::from_utf8_lossy(&repository.path_of(&place.document.path)).into_owned()
}

fn location(place: &Place, repository: &Repository) -> String {
    let start = place.start();
    format!("{}:{}:{}", path(place, repository), start.line, start.column)
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    printable(&escape_message(text)).replace(':', "%3A").replace(',', "%2C")
}

pub fn append_summary(file: &Path, report: &Report, repository: &Repository) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(file)?;
    let room = (MAX_SUMMARY_BYTES as u64).saturating_sub(file.metadata()?.len());
    file.write_all(summary(report, repository, room as usize).as_bytes())
}

/// The list is a code block whose lines each start with a severity, so nothing in it can be markup or end it.
pub fn summary(report: &Report, repository: &Repository, room: usize) -> String {
    /// The end of the block, and the count of what was cut.
    const ENDING_BYTES: usize = 100;
    let mut text = format!("\n### cudalint: {}\n", tally(report));
    if text.len() + ENDING_BYTES > room {
        return String::new();
    }
    if report.diagnostics.is_empty() {
        return text;
    }
    text += "\n```text\n";
    let mut left = report.diagnostics.len();
    for Diagnostic { severity, place, message, rule, .. } in most_severe_first(report) {
        let line = format!("{}: {}: {message} [{rule}]", severity_name(*severity), location(place, repository));
        let line = shortened(&printable(&line), MAX_MESSAGE_CHARACTERS) + "\n";
        if text.len() + line.len() + ENDING_BYTES > room {
            break;
        }
        text += &line;
        left -= 1;
    }
    text += "```\n";
    if left > 0 {
        text += &format!("\nThe log has {}.\n", plural(left, "more finding"));
    }
    text
}
