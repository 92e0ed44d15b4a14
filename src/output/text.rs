//! `--format text`: each finding with its source lines, and a summary.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use codespan_reporting::diagnostic::{self, Label, LabelStyle};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use cudalint_events::finding::Severity;

use super::excerpt::Excerpts;
use super::{is_routine, plural, tally};
use crate::coverage::Coverage;
use crate::document::Place;
use crate::escape::{printable, shortened};
use crate::report::{Diagnostic, Report, severity_name};

/// This many unchecked calls in one function fold into one block, which shows the source of the first few.
const FOLD_FROM: usize = 3;
const FOLDED_LINES_SHOWN: usize = 4;
const FOLDED_LINES_LISTED: usize = 20;
const MAX_MESSAGE_CHARACTERS: usize = 500;
/// From this many findings on, the summary counts them by rule and says how to live with them.
const MANY: usize = 6;

pub fn render(report: &Report, color: bool, quiet: bool) -> Result<String> {
    let mut buffer = if color { Buffer::ansi() } else { Buffer::no_color() };
    let config = Config::default();
    let mut groups = fold(&report.diagnostics);
    // A terminal leaves the end in view.
    groups.sort_by_key(|group| (group[0].severity, !is_routine(group[0])));
    for group in &groups {
        let mut block = match group[..] {
            [only] => single(only),
            [first, ..] => folded(first, &group[..]),
            [] => continue,
        };
        block.excerpts.fill_gaps();
        term::emit_to_write_style(&mut buffer, &config, &block.excerpts, &block.diagnostic)?;
    }
    let mut text = String::from_utf8(buffer.into_inner())?;
    if !quiet {
        text += &summary(report);
    }
    Ok(text)
}

/// Each group stands where its first finding would.
fn fold(diagnostics: &[Diagnostic]) -> Vec<Vec<&Diagnostic>> {
    fn key(diagnostic: &Diagnostic) -> Option<impl std::hash::Hash + Eq> {
        let folds = is_routine(diagnostic) && diagnostic.severity == Severity::Warning;
        folds.then_some((&diagnostic.place.document.path, diagnostic.function, diagnostic.rule))
    }
    let mut alike = HashMap::<_, Vec<_>>::new();
    for diagnostic in diagnostics {
        if let Some(key) = key(diagnostic) {
            alike.entry(key).or_default().push(diagnostic);
        }
    }
    let groups = diagnostics.iter().filter_map(|diagnostic| match key(diagnostic).and_then(|key| alike.get(&key)) {
        Some(group) if group.len() >= FOLD_FROM => std::ptr::eq(group[0], diagnostic).then(|| group.clone()),
        _ => Some(vec![diagnostic]),
    });
    groups.collect()
}

struct Block {
    diagnostic: diagnostic::Diagnostic<usize>,
    excerpts: Excerpts,
}

impl Block {
    fn new(finding: &Diagnostic, message: &str) -> Block {
        let diagnostic = match finding.severity {
            Severity::Error => diagnostic::Diagnostic::error(),
            Severity::Warning => diagnostic::Diagnostic::warning(),
        };
        Block {
            diagnostic: diagnostic.with_code(finding.rule).with_message(shown(message)),
            excerpts: Excerpts::default(),
        }
    }

    fn label(&mut self, style: LabelStyle, place: &Place, message: &str) {
        match self.excerpts.mark(place) {
            Some((file, range)) => {
                self.diagnostic.labels.push(Label::new(style, file, range).with_message(shown(message)))
            }
            None if message.is_empty() => self.note(&format!("at {place}")),
            None => self.note(&format!("at {place}: {message}")),
        }
    }

    fn note(&mut self, note: &str) {
        self.diagnostic.notes.push(shown(note));
    }

    fn help(&mut self, finding: &Diagnostic) {
        if let Some(help) = &finding.help {
            self.note(&format!("help: {help}"));
        }
    }
}

fn shown(message: &str) -> String {
    printable(&shortened(message, MAX_MESSAGE_CHARACTERS))
}

fn single(finding: &Diagnostic) -> Block {
    let mut block = Block::new(finding, &finding.message);
    let outcome = finding.predicted.map(|status| format!("returns {status}")).unwrap_or_default();
    block.label(LabelStyle::Primary, &finding.place, &outcome);
    for (place, message) in &finding.related {
        block.label(LabelStyle::Secondary, place, message);
    }
    block.help(finding);
    block
}

fn folded(first: &Diagnostic, group: &[&Diagnostic]) -> Block {
    let within = if first.function.is_empty() { String::new() } else { format!(" in `{}`", first.function) };
    let mut block = Block::new(first, &format!("{} calls{within} are not checked", group.len()));
    let (head, rest) = group.split_at(group.len().min(FOLDED_LINES_SHOWN));
    for finding in head {
        block.label(LabelStyle::Primary, &finding.place, &finding.message);
    }
    if !rest.is_empty() {
        let mut lines: Vec<_> = rest.iter().map(|finding| finding.place.start().line.to_string()).collect();
        lines.dedup();
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        let more = if lines.len() > FOLDED_LINES_LISTED { ", …; --format concise lists them all" } else { "" };
        lines.truncate(FOLDED_LINES_LISTED);
        block.note(&format!("and {} more, on {noun} {}{more}", rest.len(), lines.join(", ")));
    }
    block.help(first);
    block
}

fn summary(report: &Report) -> String {
    let is_long = report.diagnostics.len() >= MANY;
    let mut text = if is_long { by_rule(report) } else { String::new() };
    if report.files > 0 {
        text += &format!("Checked {}: {}", plural(report.files, "file"), tally(report));
        if report.in_baseline > 0 {
            text += &format!(", apart from {} in the baseline", report.in_baseline);
        }
        if report.in_revision > 0 {
            text += &format!(", apart from {} that the revision has too", report.in_revision);
        }
        text += &format!(".{}\n", how_much(&report.coverage));
    }
    let fixable = report.diagnostics.iter().filter(|diagnostic| diagnostic.fix.is_some()).count();
    if fixable > 0 {
        text += &format!("--fix can mend {}; --diff shows how.\n", plural(fixable, "finding"));
    }
    if is_long && report.in_baseline + report.in_revision == 0 {
        text += "To hear only of new findings, record these with --write-baseline FILE, or give --since REV.\n";
    }
    text
}

fn by_rule(report: &Report) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    report.diagnostics.iter().for_each(|it| *counts.entry((it.severity, it.rule)).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&((severity, _), count)| (severity, Reverse(count)));
    let line = |((severity, rule), count)| format!("{count:>6}  {:7}  {rule}\n", severity_name(severity));
    counts.into_iter().map(line).collect::<String>() + "\n"
}

/// Launches where there are any, and otherwise calls.
fn how_much(coverage: &Coverage) -> String {
    let (part, whole, what) = match coverage.launch_count() {
        0 => (coverage.api_calls_analyzed, coverage.api_calls, ["CUDA call analyzed", "CUDA calls analyzed"]),
        launches => (coverage.launches_in_full(), launches, ["launch checked in full", "launches checked in full"]),
    };
    let rest = if part < whole { "; --stats says why not the rest" } else { "" };
    if whole == 0 { String::new() } else { format!(" {part} of {whole} {}{rest}.", what[usize::from(whole > 1)]) }
}
