//! `confirm`: compiles and runs fixtures with their twins, and merges the verdicts into the record.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cudalint_fixtures::{Behaviour, Evidence, Fixture, Machine, Record};
use rayon::prelude::*;

use crate::process::{self, Run};
use crate::toolkit::Toolkit;
use crate::{batch, judge, record_file};

#[derive(clap::Args)]
pub struct Options {
    /// Run only the fixtures of these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    rule: Vec<String>,
    /// Run only the fixtures that are stale or unconfirmed
    #[arg(long)]
    stale: bool,
    /// The record to merge into; a new file starts from the committed record
    #[arg(long, value_name = "FILE", default_value = "fixtures/evidence.tsv")]
    record: PathBuf,
    /// The compiler [default: found on PATH or under CUDA_HOME]
    #[arg(long, value_name = "FILE")]
    nvcc: Option<PathBuf>,
    /// Fixtures to work on at once [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit of each run
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
}

enum Verdict {
    Confirmed,
    /// The twin ran clean, so the machine works, and the fixture did something other than it claims.
    Refuted(Run),
    /// Nothing was learnt about the claim, so its row stays as it is.
    Undecided(anyhow::Error),
}

/// Returns whether every chosen fixture was confirmed.
pub fn run(options: &Options) -> Result<bool> {
    let mut record =
        if options.record.exists() { record_file::read(&options.record)? } else { Record::committed().clone() };
    let chosen = choose(cudalint_fixtures::all(), options, &record)?;
    let (gpu, toolkit) = batch::gpu_and_toolkit(options.nvcc.as_deref()).context("nothing was confirmed")?;
    // A record that cannot be written should cost no GPU time.
    record_file::write(&options.record, &record).context("run from the project's root, or use --record")?;

    let machine = Machine { gpu: gpu.name.clone(), driver: gpu.driver.clone(), toolkit: toolkit.version.clone() };
    eprintln!("Running {} fixtures and their twins on {machine}", chosen.len());
    if gpu.reaches_pageable_memory()? {
        eprintln!("Kernels can reach pageable memory here (HMM or ATS), so faults that rest on it will not show");
    }
    let bench = Bench { toolkit, architecture: gpu.architecture()?, limit: Duration::from_secs(options.time_limit) };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, NonZeroUsize::get)).build()?;
    let verdicts: Vec<_> = pool.install(|| {
        let verdict = |fixture| bench.examine(fixture).unwrap_or_else(Verdict::Undecided);
        chosen.par_iter().with_max_len(1).map(|&fixture| (fixture, verdict(fixture))).collect()
    });

    merge(&mut record, &verdicts, &machine);
    record.keep_only(cudalint_fixtures::all());
    record_file::write(&options.record, &record)?;
    report(&verdicts)
}

fn choose<'a>(fixtures: &'a [Fixture], options: &Options, record: &Record) -> Result<Vec<&'a Fixture>> {
    for rule in &options.rule {
        ensure!(fixtures.iter().any(|fixture| fixture.rule == rule), "no fixture belongs to a rule named {rule:?}");
    }
    let named = |fixture: &&Fixture| options.rule.is_empty() || options.rule.iter().any(|rule| rule == fixture.rule);
    let due = |fixture: &&Fixture| match fixture.evidence_in(record) {
        Evidence::NotRun(_) => false,
        Evidence::Confirmed(_) => !options.stale,
        Evidence::Stale(_) | Evidence::Unconfirmed => true,
    };
    Ok(fixtures.iter().filter(named).filter(due).collect())
}

struct Bench {
    toolkit: Toolkit,
    architecture: String,
    limit: Duration,
}

impl Bench {
    fn examine(&self, fixture: &Fixture) -> Result<Verdict> {
        let claim = fixture.claim().map_err(anyhow::Error::msg)?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let execute = |file: &str, text: &str| {
            let source = folder.path().join(file);
            fs::write(&source, text)?;
            let program = self.toolkit.compile(&source, &self.architecture, &fixture.nvcc_flags())?;
            self.execute(&program, claim.behaviour, folder.path())
        };

        let twin = execute(&format!("{}.fixed.cu", fixture.name), fixture.twin).context("the twin")?;
        ensure!(twin.succeeded(), "the twin {twin}");
        let file = format!("{}.cu", fixture.name);
        let run = execute(&file, fixture.source)?;
        Ok(if judge::bears_out(claim, &file, &run) { Verdict::Confirmed } else { Verdict::Refuted(run) })
    }

    fn execute(&self, program: &Path, behaviour: Behaviour, folder: &Path) -> Result<Run> {
        let mut command = match behaviour {
            Behaviour::Reports(tool, _) => self.toolkit.sanitized(tool.name(), program)?,
            _ => Command::new(program),
        };
        // Core dumps land in the folder and go with it. Blocking launches would hide every fault of ordering.
        command.current_dir(folder).env_remove("CUDA_LAUNCH_BLOCKING");
        process::run(command, self.limit)
    }
}

fn merge(record: &mut Record, verdicts: &[(&Fixture, Verdict)], machine: &Machine) {
    for (fixture, verdict) in verdicts {
        match verdict {
            Verdict::Confirmed => record.confirm(fixture, machine),
            Verdict::Refuted(_) => record.withdraw(fixture),
            Verdict::Undecided(_) => {}
        }
    }
}

fn report(verdicts: &[(&Fixture, Verdict)]) -> Result<bool> {
    let mut out = io::stdout().lock();
    for (fixture, verdict) in verdicts {
        let (id, claim) = (fixture.id(), fixture.claim().map(|claim| claim.to_string()).unwrap_or_default());
        match verdict {
            Verdict::Confirmed => writeln!(out, "confirmed  {id}: {claim}")?,
            Verdict::Refuted(run) => writeln!(out, "REFUTED    {id}: it claims that {claim}, but it {run}")?,
            Verdict::Undecided(error) => writeln!(out, "UNDECIDED  {id}: {error:#}")?,
        }
    }
    let confirmed = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Confirmed)).count();
    writeln!(out, "{confirmed} of {} fixtures confirmed", verdicts.len())?;
    Ok(confirmed == verdicts.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Ending;

    const A: Fixture = Fixture { rule: "r", name: "a", source: "f(); // expect: r // gpu: returns X", twin: "" };
    const B: Fixture = Fixture { name: "b", ..A };
    const C: Fixture = Fixture { rule: "s", name: "c", source: "f(); // expect: s // gpu: wrong result", twin: "" };
    const UNSAFE: Fixture = Fixture { name: "d", source: "f(); // expect: r // gpu: not run: it may hang", ..A };

    fn machine(gpu: &str) -> Machine {
        Machine { gpu: gpu.into(), driver: "1".into(), toolkit: "2".into() }
    }

    #[test]
    fn chooses_by_rule_and_staleness_and_never_an_unsafe_fixture() {
        let mut record = Record::default();
        record.confirm(&A, &machine("old"));
        let names = |rule: &[&str], stale| -> Vec<_> {
            let rule = rule.iter().map(ToString::to_string).collect();
            let options = Options { rule, stale, record: PathBuf::new(), nvcc: None, jobs: None, time_limit: 1 };
            choose(&[A, B, C, UNSAFE], &options, &record).unwrap().iter().map(|fixture| fixture.name).collect()
        };
        assert_eq!(names(&[], false), ["a", "b", "c"]);
        assert_eq!(names(&[], true), ["b", "c"]);
        assert_eq!(names(&["r"], false), ["a", "b"]);
    }

    #[test]
    fn only_a_refutation_withdraws_a_row() {
        let (old, new) = (machine("old"), machine("new"));
        let mut record = Record::default();
        for fixture in [A, B, C] {
            record.confirm(&fixture, &old);
        }
        let clean = Run { ending: Ending::Exited(0), output: String::new() };
        let verdicts = [
            (&A, Verdict::Confirmed),
            (&B, Verdict::Refuted(clean)),
            (&C, Verdict::Undecided(anyhow::anyhow!("no tool"))),
        ];
        merge(&mut record, &verdicts, &new);
        assert_eq!(
            [A, B, C].map(|fixture| fixture.evidence_in(&record)),
            [Evidence::Confirmed(&new), Evidence::Unconfirmed, Evidence::Confirmed(&old)]
        );
    }
}
