//! `status`: says from the record alone how each rule stands.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use cudalint_fixtures::{Evidence, Fixture, Record};

use crate::record_file;

#[derive(clap::Args)]
pub struct Options {
    /// Read this record instead of the committed one
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// A rule stands where the last of its fixtures does, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    NotRun,
    Confirmed,
    Stale,
    Unconfirmed,
}

impl Standing {
    fn word(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Confirmed => "confirmed",
            Self::Stale => "stale",
            Self::Unconfirmed => "unconfirmed",
        }
    }
}

/// Returns whether every rule is confirmed, apart from those whose fixtures are never run.
pub fn run(options: &Options) -> Result<bool> {
    let named = options.record.as_deref().map(record_file::read).transpose()?;
    let rules: Vec<_> = cudalint_rules::RULES.iter().map(|rule| rule.name).collect();
    let record = named.as_ref().unwrap_or(Record::committed());
    Ok(list(&rules, cudalint_fixtures::all(), record, &mut io::stdout().lock())?)
}

fn list(rules: &[&str], fixtures: &[Fixture], record: &Record, out: &mut impl Write) -> io::Result<bool> {
    let width = rules.iter().map(|rule| rule.len()).max().unwrap_or(0);
    let mut standings = Vec::new();
    for &rule in rules {
        let each: Vec<_> = fixtures.iter().filter(|fixture| fixture.rule == rule).map(|f| assess(f, record)).collect();
        let standing = each.iter().map(|(standing, _)| *standing).max().unwrap_or(Standing::Unconfirmed);
        let details: BTreeSet<_> = each.iter().filter(|(s, _)| *s == standing).map(|(_, why)| why.as_str()).collect();
        let details = if each.is_empty() { "no fixture".into() } else { Vec::from_iter(details).join("; ") };
        writeln!(out, "{rule:width$}  {:11}  {details}", standing.word())?;
        standings.push(standing);
    }
    let totals = [Standing::Confirmed, Standing::Stale, Standing::Unconfirmed, Standing::NotRun]
        .map(|kind| format!("{} {}", standings.iter().filter(|standing| **standing == kind).count(), kind.word()));
    writeln!(out, "{}", totals.join(", "))?;
    Ok(standings.iter().all(|standing| *standing <= Standing::Confirmed))
}

fn assess(fixture: &Fixture, record: &Record) -> (Standing, String) {
    match fixture.evidence_in(record) {
        Evidence::NotRun(reason) => (Standing::NotRun, reason.into()),
        Evidence::Confirmed(machine) => (Standing::Confirmed, machine.to_string()),
        Evidence::Stale(_) => (Standing::Stale, format!("{} has changed", fixture.name)),
        Evidence::Unconfirmed => (Standing::Unconfirmed, format!("{} has no record", fixture.name)),
    }
}

#[cfg(test)]
mod tests {
    use cudalint_fixtures::Machine;

    use super::*;

    const A: Fixture = Fixture { rule: "r", name: "a", source: "f(); // expect: r // gpu: returns X", twin: "" };
    const UNSAFE: Fixture = Fixture { name: "u", source: "f(); // expect: r // gpu: not run: it may hang", ..A };

    /// The rule's line and the verdict, where only `A` has run.
    fn status(fixtures: &[Fixture]) -> (String, bool) {
        let mut record = Record::default();
        record.confirm(&A, &Machine { gpu: "G".into(), driver: "1".into(), toolkit: "2".into() });
        let mut out = Vec::new();
        let passed = list(&["r"], fixtures, &record, &mut out).unwrap();
        (String::from_utf8(out).unwrap().lines().next().unwrap().to_owned(), passed)
    }

    #[test]
    fn passes_when_all_that_is_safe_is_confirmed() {
        assert_eq!(status(&[A, UNSAFE]), ("r  confirmed    G (driver 1, CUDA 2)".into(), true));
        assert_eq!(status(&[UNSAFE]), ("r  not run      it may hang".into(), true));
    }

    #[test]
    fn one_doubtful_fixture_fails_its_rule() {
        assert_eq!(status(&[Fixture { twin: "g();", ..A }]), ("r  stale        a has changed".into(), false));
        assert_eq!(status(&[A, Fixture { name: "b", ..A }]), ("r  unconfirmed  b has no record".into(), false));
        assert_eq!(status(&[]), ("r  unconfirmed  no fixture".into(), false));
    }
}
