//! `differential`: random host programs, run on the CPU for every input. One that never fails may draw no error.

mod grammar;
mod lint;
mod source;
mod tree;
mod truth;
mod writer;

use std::cmp::Reverse;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::source::Source;
use self::tree::{Selection, Tree};
use self::truth::{Oracle, Truth};
use crate::report::Finding;

#[derive(clap::Args)]
pub struct Options {
    /// The same seed always gives the same programs
    #[arg(long, value_name = "S")]
    seed: u32,
    /// How many programs to write
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// Judge only these programs, and print them whole
    #[arg(long, value_name = "NUMBER", value_delimiter = ',', conflicts_with_all = ["count", "shrink", "save"])]
    show: Vec<u32>,
    /// Judge this build of cudalint, in place of the analyzer that this command was built with
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Shrink and print a program for each kind of false error, up to this many
    #[arg(long, value_name = "N", default_value_t = 10)]
    shrink: usize,
    /// Save those in this folder [default: the cache's folder]
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Also list the programs behind the lesser figures
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    oracle: truth::Options,
}

/// A program, what it does, and what cudalint says of it.
struct Case {
    number: u32,
    tree: Tree,
    truth: Truth,
    findings: Vec<Finding>,
}

impl Case {
    fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_error())
    }

    fn false_error(&self) -> Option<&Finding> {
        self.errors().next().filter(|_| self.truth.never_fails())
    }

    fn fails(&self) -> bool {
        !self.truth.failures.is_empty() && self.truth.trouble.is_none()
    }

    /// A program with no fault that fails all the same shows that some production breaks its contract.
    fn flaw_of_grammar(&self) -> Option<&str> {
        self.truth.trouble.as_deref().or((self.fails() && !self.tree.has_fault()).then_some("fails with no fault"))
    }

    /// The comments come last, so that the text can be linted with its lines as they are.
    fn text(&self, seed: u32) -> String {
        let mut text = Source::of(&self.tree).linted;
        text += &format!("// seed {seed}, program {}: {}\n", self.number, features(&self.tree));
        text.extend(self.truth.never_fails().then_some("// never fails\n"));
        text.extend(self.truth.trouble.iter().map(|trouble| format!("// not judged: {trouble}\n")));
        text.extend(self.truth.failures.iter().map(|(line, fault)| format!("// line {line} fails: {fault}\n")));
        text.extend(self.findings.iter().map(|finding| format!("// {}\n", describe(finding))));
        text
    }
}

struct Judge<'a> {
    options: &'a Options,
    oracle: Oracle<'a>,
}

impl Judge<'_> {
    fn lint(&self, tree: &Tree) -> Result<Vec<Finding>> {
        lint::lint(self.options.binary.as_deref(), &Source::of(tree).linted)
    }

    fn truths<'t>(&self, trees: impl Iterator<Item = &'t Tree>) -> Result<Vec<Truth>> {
        let programs = Vec::from_iter(trees.map(|tree| Source::of(tree).compiled));
        self.oracle.truths(&Vec::from_iter(programs.iter().map(String::as_str)))
    }

    fn cases(&self, trees: Vec<(u32, Tree)>, truths: Vec<Truth>) -> Result<Vec<Case>> {
        let case = |((number, tree), truth)| {
            let findings = self.lint(&tree).with_context(|| format!("program {number}"))?;
            Ok(Case { number, tree, truth, findings })
        };
        trees.into_par_iter().zip(truths).map(case).collect()
    }

    /// The smallest tree that still draws an error of the same rule, and of which `also` holds.
    fn shrink(&self, case: &Case, also: impl Fn(&Tree) -> bool) -> Tree {
        let is_alike = |it: &Finding| it.is_error() && case.false_error().is_some_and(|old| old.rule == it.rule);
        case.tree.clone().shrink(|tree| self.lint(tree).is_ok_and(|it| it.iter().any(is_alike)) && also(tree))
    }

    /// One small program for each kind of false error. A program that holds all the productions of a small one is
    /// taken to be of its kind.
    fn kinds(&self, cases: &[Case]) -> Result<Vec<Case>> {
        let mut open = Vec::from_iter(cases.iter().filter(|case| case.false_error().is_some()));
        open.sort_by_key(|case| Reverse(case.tree.size()));
        let mut small = Vec::new();
        while small.len() < self.options.shrink
            && let Some(case) = open.pop()
        {
            // A smaller tree meets the same contracts, so the steps need only be linted.
            let tree = self.shrink(case, |_| true);
            open.retain(|other| !other.tree.features().is_superset(&tree.features()));
            small.push((case, tree));
        }
        // Where the last step fails, a fault that was out of reach has come into reach, and every step must be run.
        let truths = self.truths(small.iter().map(|(_, tree)| tree))?;
        let never_fails = |tree: &Tree| self.truths([tree].into_iter()).is_ok_and(|it| it[0].never_fails());
        let trees = Vec::from_iter(small.into_iter().zip(truths).map(|((case, tree), truth)| {
            (case.number, if truth.never_fails() { tree } else { self.shrink(case, never_fails) })
        }));
        let truths = self.truths(trees.iter().map(|(_, tree)| tree))?;
        self.cases(trees, truths)
    }

    fn run(&self) -> Result<bool> {
        let (Options { seed, count, show, selection, .. }, mut out) = (self.options, io::stdout());
        let numbers = if show.is_empty() { Vec::from_iter(0..*count) } else { show.clone() };
        let trees: Vec<_> = numbers.into_par_iter().map(|it| (it, Tree::grow(*seed, it, selection))).collect();
        let start = Instant::now();
        let truths = self.truths(trees.iter().map(|(_, tree)| tree))?;
        eprintln!("Compiled and run in {:.1} s", start.elapsed().as_secs_f64());
        let start = Instant::now();
        let cases = self.cases(trees, truths)?;
        eprintln!("Linted in {:.1} s", start.elapsed().as_secs_f64());

        if show.is_empty() {
            list(&cases, &mut out)?;
            self.show_kinds(&cases, &mut out)?;
            summarize(&cases, self.options.verbose, &mut out)?;
        } else {
            cases.iter().try_for_each(|case| writeln!(out, "{}", case.text(*seed)))?;
        }
        Ok(cases.iter().all(|case| case.false_error().is_none() && case.flaw_of_grammar().is_none()))
    }

    fn show_kinds(&self, cases: &[Case], out: &mut impl Write) -> Result<()> {
        let (seed, folder) = (self.options.seed, self.options.save.as_ref().unwrap_or(&self.options.oracle.cache));
        let mut index = String::new();
        for case in self.kinds(cases)? {
            let (text, path) = (case.text(seed), folder.join(format!("seed{seed}-{}.cu", case.number)));
            writeln!(out, "\n{text}")?;
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {}", path.display()))?;
            index += &format!("saved {}: {}\n", path.display(), features(&case.tree));
        }
        Ok(write!(out, "{index}")?)
    }
}

/// Returns whether every program could be judged, and none draws a false error.
pub fn run(options: &Options) -> Result<bool> {
    let judge = Judge { options, oracle: Oracle::new(&options.oracle)? };
    rayon::ThreadPoolBuilder::new().stack_size(cudalint_analyzer::STACK_BYTES).build()?.install(|| judge.run())
}

fn features(tree: &Tree) -> String {
    Vec::from_iter(tree.features()).join(" ")
}

fn describe(Finding { line, severity, rule, message, .. }: &Finding) -> String {
    format!("line {line}: {severity}[{rule}]: {message}")
}

fn list(cases: &[Case], out: &mut impl Write) -> io::Result<()> {
    for case in cases {
        if let Some(error) = case.false_error() {
            writeln!(out, "program {}: FALSE ERROR at {}", case.number, describe(error))?;
        } else if let Some(flaw) = case.flaw_of_grammar() {
            writeln!(out, "program {}: FLAW OF THE GRAMMAR: {flaw}", case.number)?;
        }
    }
    Ok(())
}

fn summarize(cases: &[Case], lists_programs: bool, out: &mut impl Write) -> io::Result<()> {
    let correct = Vec::from_iter(cases.iter().filter(|case| case.truth.never_fails()));
    let failing = Vec::from_iter(cases.iter().filter(|case| case.fails()));
    let (all, not_judged) = (cases.len(), cases.len() - correct.len() - failing.len());
    writeln!(out, "{all} programs: {} never fail, {} fail, {not_judged} not judged", correct.len(), failing.len())?;
    let mut figure = |among: &[&Case], words: &str, holds: fn(&Case) -> bool| {
        let numbers = Vec::from_iter(among.iter().filter(|case| holds(case)).map(|case| case.number.to_string()));
        let percent = 100.0 * numbers.len() as f64 / among.len().max(1) as f64;
        let listed = if lists_programs { format!(": {}", numbers.join(",")) } else { String::new() };
        writeln!(out, "{:7} ({percent:5.1}%) {words}{listed}", numbers.len())
    };
    figure(&correct, "never fail and draw a false error", |case| case.false_error().is_some())?;
    figure(&correct, "of these, only at calls that no run reaches", |case| {
        case.false_error().is_some() && case.errors().all(|error| !case.truth.reached.contains(&error.line))
    })?;
    figure(&correct, "never fail and draw a warning", |case| case.findings.iter().any(|it| !it.is_error()))?;
    figure(&failing, "fail and draw an error", |case| case.errors().next().is_some())?;
    figure(&failing, "of these, one at a line where no run fails first", |case| {
        case.errors().any(|error| case.truth.failures.iter().all(|(line, _)| *line != error.line))
    })?;
    figure(&failing, "fail and draw no error", |case| case.errors().next().is_none())
}
