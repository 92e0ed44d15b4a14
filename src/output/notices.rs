//! What goes to standard error: failures, notices and `--stats`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Duration;

use super::plural;
use crate::coverage::{Line, describe};
use crate::escape::printable;
use crate::report::{Report, Skip};

/// More would bury the findings.
const MAX_SKIPS_SHOWN: usize = 3;

/// When standard error cannot be written, there is nowhere left to say so.
pub fn say(line: &str) {
    let _ = io::stderr().write_all((printable(line) + "\n").as_bytes());
}

pub fn error(message: &str) {
    say(&format!("error: {message}"));
}

pub fn list(notices: &[String], skipped: Option<&BTreeSet<Skip>>) {
    let skips = skipped.map(summarize).unwrap_or_default();
    for notice in notices.iter().collect::<BTreeSet<_>>().into_iter().chain(&skips) {
        say(&format!("note: {notice}"));
    }
}

/// Why findings of the kinds that `--fix` mends are left.
pub fn unfixed(report: &Report) -> impl Iterator<Item = String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for found in &report.diagnostics {
        found.no_fix.into_iter().for_each(|reason| by_reason.entry(reason).or_default().push(&found.place));
    }
    by_reason.into_iter().map(|(reason, places)| {
        let more = if places.len() > 1 { format!(" and {} more", places.len() - 1) } else { String::new() };
        format!("not fixed, since {reason}: {}{more}", places[0])
    })
}

/// The first place in each of the first few files, and a count of the rest.
fn summarize(skipped: &BTreeSet<Skip>) -> Vec<String> {
    let mut firsts = Vec::from_iter(skipped);
    firsts.dedup_by_key(|skip| &skip.path);
    let mut lines: Vec<_> = firsts.into_iter().take(MAX_SKIPS_SHOWN).map(Skip::to_string).collect();
    if skipped.len() > lines.len() {
        lines.push(format!("skipped {}; --stats lists them", plural(skipped.len() - lines.len(), "more place")));
    }
    lines
}

/// The first place. JSON has them all.
fn examples<'a>(mut places: impl Iterator<Item = &'a Line>) -> String {
    let first = places.next().map(Line::to_string).unwrap_or_default();
    format!("  {first}{}", if places.next().is_some() { ", ..." } else { "" })
}

pub fn stats(report: &Report, elapsed: Duration) {
    statistics(report, elapsed).iter().for_each(|line| say(line));
}

pub(super) fn statistics(report: &Report, elapsed: Duration) -> Vec<String> {
    let row = |label: &str, value: String| format!("  {label:34}{value:>8}");
    let count = |label: &str, count: usize| row(label, count.to_string());
    let share = |label: &str, part: usize, whole: usize| match whole {
        0 => count(label, part),
        _ => format!("{} of {whole} ({:.1}%)", count(label, part), 100.0 * part as f64 / whole as f64),
    };
    let time = |label: &str, time: Duration| row(label, format!("{:.3}", time.as_secs_f64())) + " s";

    let mut by_rule = BTreeMap::<_, usize>::new();
    for diagnostic in &report.diagnostics {
        *by_rule.entry(diagnostic.rule).or_default() += 1;
    }
    let mut by_rule = Vec::from_iter(by_rule);
    by_rule.sort_by_key(|&(_, count)| Reverse(count));

    let coverage = &report.coverage;
    let mut lines = vec!["Findings".to_owned()];
    lines.extend(by_rule.into_iter().map(|(rule, found)| count(rule, found)));
    lines.extend([
        count("hidden by comments", report.suppressed),
        count("hidden by the baseline", report.in_baseline),
        "Coverage".into(),
        count("files", report.files),
        count("lines", report.lines),
        share("API calls analyzed", coverage.api_calls_analyzed, coverage.api_calls),
        share("pointer operands resolved", coverage.pointer_operands_resolved, coverage.pointer_operands),
        share("launches checked in full", coverage.launches_in_full(), coverage.launch_count()),
    ]);
    for (check, places) in coverage.shortfalls() {
        lines.push(count(&format!("  {}", describe(check).1), places.len()) + &examples(places.iter()));
    }
    lines.push(count("places cut by a limit", coverage.cuts.values().map(BTreeSet::len).sum()));
    for (limit, places) in &coverage.cuts {
        lines.push(count(&format!("  {}", limit.row().name), places.len()) + &examples(places.iter()));
    }
    lines.push(count("places skipped", report.skipped.len()));
    lines.extend(report.skipped.iter().map(|skip| format!("    {}", skip)));
    lines.push("Time (the analysis's phases are summed over threads)".into());
    lines.extend(report.phases.iter().map(|&(phase, spent)| time(phase, spent)));
    lines.push(time("wall clock", elapsed));
    lines.push(share("sources taken from the cache", report.cached_units, report.units));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_skips_take_a_few_lines() {
        let skip = |index: usize| Skip {
            path: format!("{}.cu", index % 5),
            line: index + 1,
            reason: "too deep".into(),
            is_whole_file: false,
        };
        let expected = [
            "skipped 0.cu:1: too deep",
            "skipped 1.cu:2: too deep",
            "skipped 2.cu:3: too deep",
            "skipped 47 more places; --stats lists them",
        ];
        assert_eq!(summarize(&(0..50).map(skip).collect()), expected);
    }
}
