//! `differential`: random host programs and libraries, run on the CPU. One that never fails may draw no error.

mod case;
mod grammar;
mod lint;
mod source;
mod summary;
mod tree;
mod truth;
mod writer;

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::case::Case;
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
    /// Shrink and print a program for each kind of false error, up to this many, and likewise for the false warnings of
    /// libraries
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

/// Gives the false finding of one sort that a case has, if any.
type Complaint = fn(&Case) -> Option<&Finding>;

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

    /// The smallest tree that still draws a finding of the same rule and severity, and of which `also` holds.
    fn shrink(&self, case: &Case, old: &Finding, also: impl Fn(&Tree) -> bool) -> Tree {
        let is_alike = |it: &Finding| it.rule == old.rule && it.severity == old.severity;
        case.tree.clone().shrink(|tree| self.lint(tree).is_ok_and(|it| it.iter().any(is_alike)) && also(tree))
    }

    /// One small program for each kind of false finding. One of the same rule, in a program that holds all the
    /// productions of a small one, is taken to be of its kind.
    fn kinds(&self, cases: &[Case], complaint: Complaint) -> Result<Vec<Case>> {
        let mut open = Vec::from_iter(cases.iter().filter_map(|case| Some((case, complaint(case)?))));
        open.sort_by_key(|(case, _)| Reverse(case.tree.size()));
        let mut small = Vec::new();
        while small.len() < self.options.shrink
            && let Some((case, finding)) = open.pop()
        {
            // A smaller tree meets the same contracts, so the steps need only be linted.
            let tree = self.shrink(case, finding, |_| true);
            open.retain(|(other, its)| {
                its.rule != finding.rule || !other.tree.features().is_superset(&tree.features())
            });
            small.push(((case, finding), tree));
        }
        // Where the last step fails, a fault that was out of reach has come into reach, and every step must be run.
        let truths = self.truths(small.iter().map(|(_, tree)| tree))?;
        let never_fails = |tree: &Tree| self.truths([tree].into_iter()).is_ok_and(|it| it[0].never_fails());
        let trees = Vec::from_iter(small.into_iter().zip(truths).map(|(((case, finding), tree), truth)| {
            (case.number, if truth.never_fails() { tree } else { self.shrink(case, finding, never_fails) })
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
            summary::list(&cases, &mut out)?;
            self.show_kinds(&cases, Case::false_error, &mut out)?;
            self.show_kinds(&cases, Case::false_warning, &mut out)?;
            summary::summarize(&cases, self.options.verbose, &mut out)?;
        } else {
            cases.iter().try_for_each(|case| writeln!(out, "{}", case.text(*seed)))?;
        }
        Ok(cases.iter().all(|case| case.false_error().is_none() && case.flaw_of_grammar().is_none()))
    }

    fn show_kinds(&self, cases: &[Case], complaint: Complaint, out: &mut impl Write) -> Result<()> {
        let (seed, folder) = (self.options.seed, self.options.save.as_ref().unwrap_or(&self.options.oracle.cache));
        let mut index = String::new();
        for case in self.kinds(cases, complaint)? {
            writeln!(out, "\n{}", case.text(seed))?;
            let path = case.save(seed, folder).with_context(|| format!("cannot write to {}", folder.display()))?;
            index += &format!("saved {}: {}\n", path.display(), case.features());
        }
        Ok(write!(out, "{index}")?)
    }
}

/// Returns whether every program could be judged, and none draws a false error.
pub fn run(options: &Options) -> Result<bool> {
    let judge = Judge { options, oracle: Oracle::new(&options.oracle)? };
    rayon::ThreadPoolBuilder::new().stack_size(cudalint_analyzer::STACK_BYTES).build()?.install(|| judge.run())
}
