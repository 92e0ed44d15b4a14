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
use crate::torch::{self, Torch};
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
    /// The Python whose PyTorch is used for the fixtures that include its headers
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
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
    /// It includes PyTorch's headers, and there is no PyTorch. Its row stays too, and this is no failure.
    LacksTorch,
}

/// Returns whether every chosen fixture that this machine can build was confirmed.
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
    let needs_torch = chosen.iter().any(|fixture| torch::is_included_by(fixture.source));
    let torch = if needs_torch { Torch::find(&options.python) } else { None };
    let limit = Duration::from_secs(options.time_limit);
    let bench = Bench { toolkit, torch, architecture: gpu.architecture()?, limit };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, NonZeroUsize::get)).build()?;
    let verdicts: Vec<_> = pool.install(|| {
        let verdict = |fixture| bench.examine(fixture).unwrap_or_else(Verdict::Undecided);
        chosen.par_iter().with_max_len(1).map(|&fixture| (fixture, verdict(fixture))).collect()
    });

    merge(&mut record, &verdicts, &machine);
    record.keep_only(cudalint_fixtures::all());
    record_file::write(&options.record, &record)?;
    Ok(report(&verdicts, &mut io::stdout().lock())?)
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
    torch: Option<Torch>,
    architecture: String,
    limit: Duration,
}

impl Bench {
    fn examine(&self, fixture: &Fixture) -> Result<Verdict> {
        let claim = fixture.claim().map_err(anyhow::Error::msg)?;
        let torch_flags = match &self.torch {
            _ if !torch::is_included_by(fixture.source) => Vec::new(),
            Some(torch) => torch.nvcc_flags(),
            None => return Ok(Verdict::LacksTorch),
        };
        let flags = Vec::from_iter(torch_flags.iter().map(String::as_str).chain(fixture.nvcc_flags()));
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let build = |file: &str, text: &str| {
            let source = folder.path().join(file);
            fs::write(&source, text)?;
            self.toolkit.compile(&source, &self.architecture, &flags)
        };
        let execute = |program: PathBuf| self.execute(&program, claim.behaviour, folder.path());

        let (file, twin_file) = (format!("{}.cu", fixture.name), format!("{}.fixed.cu", fixture.name));
        let (faulty, twin) = rayon::join(|| build(&file, fixture.source), || build(&twin_file, fixture.twin));
        let twin = twin.and_then(execute).context("the twin")?;
        ensure!(twin.succeeded(), "the twin {twin}");
        let run = faulty.and_then(execute)?;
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
            Verdict::Undecided(_) | Verdict::LacksTorch => {}
        }
    }
}

fn report(verdicts: &[(&Fixture, Verdict)], out: &mut impl Write) -> io::Result<bool> {
    for (fixture, verdict) in verdicts {
        let (id, claim) = (fixture.id(), fixture.claim().map(|claim| claim.to_string()).unwrap_or_default());
        match verdict {
            Verdict::Confirmed => writeln!(out, "confirmed  {id}: {claim}")?,
            Verdict::Refuted(run) => writeln!(out, "REFUTED    {id}: it claims that {claim}, but it {run}")?,
            Verdict::Undecided(error) => writeln!(out, "UNDECIDED  {id}: {error:#}")?,
            Verdict::LacksTorch => writeln!(out, "not run    {id}: it needs PyTorch")?,
        }
    }
    let confirmed = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Confirmed)).count();
    let left_out = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::LacksTorch)).count();
    let tried = verdicts.len() - left_out;
    let rest = if left_out == 0 { String::new() } else { format!("; {left_out} not run, as there is no PyTorch") };
    writeln!(out, "{confirmed} of {tried} fixtures confirmed{rest}")?;
    Ok(confirmed == tried)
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
            let (record_file, python) = (PathBuf::new(), PathBuf::new());
            let options = Options { rule, stale, record: record_file, nvcc: None, python, jobs: None, time_limit: 1 };
            choose(&[A, B, C, UNSAFE], &options, &record).unwrap().iter().map(|fixture| fixture.name).collect()
        };
        assert_eq!(names(&[], false), ["a", "b", "c"]);
        assert_eq!(names(&[], true), ["b", "c"]);
        assert_eq!(names(&["r"], false), ["a", "b"]);
    }

    #[test]
    fn a_lack_of_pytorch_neither_confirms_nor_fails() {
        let verdicts = [(&A, Verdict::Confirmed), (&B, Verdict::LacksTorch)];
        let (mut record, mut out) = (Record::default(), Vec::new());
        merge(&mut record, &verdicts, &machine("new"));
        assert_eq!(B.evidence_in(&record), Evidence::Unconfirmed);
        assert!(report(&verdicts, &mut out).unwrap());
        let end = "not run    r/b: it needs PyTorch\n1 of 1 fixtures confirmed; 1 not run, as there is no PyTorch\n";
        assert!(String::from_utf8(out).unwrap().ends_with(end));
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
