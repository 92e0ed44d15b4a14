//! `libraries`: puts the probes of the programs in `verify/libraries/` to cudalint, and to the real libraries.

mod analyzed;
mod probe;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use self::probe::{Answers, Probe};
use crate::toolkit::Toolkit;
use crate::torch::{self, Torch};
use crate::{batch, process};

const LIMIT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Options {
    /// The programs: a `.cpp` file is built by the C++ compiler, and a `.cu` file by nvcc [default: all in verify/libraries]
    programs: Vec<PathBuf>,
    /// Ask cudalint alone about the `.cu` programs; needs no GPU and no nvcc
    #[arg(long)]
    no_gpu: bool,
    /// The C++ compiler: GCC or Clang
    #[arg(long, value_name = "PATH", default_value = "c++")]
    compiler: PathBuf,
    /// The CUDA compiler [default: found on PATH or under CUDA_HOME]
    #[arg(long, value_name = "FILE")]
    nvcc: Option<PathBuf>,
    /// One more flag for nvcc, such as those that find rmm
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    nvcc_flag: Vec<String>,
    /// The Python whose PyTorch is used for the programs that include its headers
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
}

/// Returns whether cudalint, and each program that was run, agree with every probe.
pub fn run(options: &Options) -> Result<bool> {
    let programs =
        if options.programs.is_empty() { programs_in("verify/libraries")? } else { options.programs.clone() };
    let mut cuda = None;
    if !options.no_gpu && programs.iter().any(|it| needs_gpu(it)) {
        let (gpu, toolkit) = batch::gpu_and_toolkit(options.nvcc.as_deref()).context("try --no-gpu")?;
        eprintln!("Running on {}, driver {}, CUDA {}", gpu.name, gpu.driver, toolkit.version);
        let needs_torch = |program| fs::read_to_string(program).is_ok_and(|text| torch::is_included_by(&text));
        let torch = if programs.iter().any(needs_torch) { Torch::find(&options.python) } else { None };
        cuda = Some(Cuda { toolkit, architecture: gpu.architecture()?, torch });
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(cudalint_analyzer::STACK_BYTES).build()?;
    let examine = |program: &PathBuf| examine(program, options, cuda.as_ref());
    let verdicts: Vec<_> = pool.install(|| programs.par_iter().map(examine).collect());

    let (mut out, mut agrees) = (io::stdout().lock(), true);
    for (program, verdict) in programs.iter().zip(verdicts) {
        let problems = match verdict {
            Ok(Verdict { probes, lacks, problems }) if problems.is_empty() => {
                let program = program.display();
                match lacks {
                    None => writeln!(out, "confirmed  {program}: {probes} probes")?,
                    Some(need) => writeln!(out, "not run    {program}: {probes} probes; it needs {need}")?,
                }
                continue;
            }
            Ok(verdict) => verdict.problems,
            Err(error) => vec![format!(" {error:#}")],
        };
        agrees = false;
        problems.iter().try_for_each(|problem| writeln!(out, "DISAGREES  {}:{problem}", program.display()))?;
    }
    Ok(agrees)
}

fn programs_in(folder: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {folder}; run from the project's root"))?;
    let mut all = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    all.sort();
    Ok(all)
}

fn needs_gpu(program: &Path) -> bool {
    program.extension().is_some_and(|it| it == "cu")
}

struct Cuda {
    toolkit: Toolkit,
    architecture: String,
    torch: Option<Torch>,
}

struct Verdict {
    probes: usize,
    /// What the program needs in order to run, if it did not.
    lacks: Option<&'static str>,
    problems: Vec<String>,
}

fn examine(program: &Path, options: &Options, cuda: Option<&Cuda>) -> Result<Verdict> {
    let text = fs::read_to_string(program).context("cannot be read")?;
    let probes = probe::all_in(&text)?;
    ensure!(!probes.is_empty(), "has no probe");
    let (answers, mut problems) = analyzed::answers(&text, &probes);
    problems.extend(disagreements(&probes, &answers, "cudalint"));

    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let source = folder.path().join(if needs_gpu(program) { "program.cu" } else { "program.cpp" });
    fs::write(&source, probe::instrumented(&text, &probes))?;
    let needs_torch = torch::is_included_by(&text);
    let built = match cuda {
        _ if !needs_gpu(program) => Ok(compile_for_host(&options.compiler, &source)?),
        None => Err("a GPU"),
        Some(Cuda { torch: None, .. }) if needs_torch => Err("PyTorch"),
        Some(Cuda { toolkit, architecture, torch }) => {
            let torch_flags = torch.as_ref().filter(|_| needs_torch).map(Torch::nvcc_flags).unwrap_or_default();
            let more = torch_flags.iter().chain(&options.nvcc_flag).map(String::as_str);
            let flags = Vec::from_iter(["--extended-lambda", "-lcuda"].into_iter().chain(more));
            Ok(toolkit.compile(&source, architecture, &flags)?)
        }
    };
    if let Ok(built) = &built {
        let mut command = Command::new(built);
        // Each tensor then has an allocation of its own, whose extent the driver knows.
        command.env("PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
        let run = process::run(command, LIMIT)?;
        ensure!(run.succeeded(), "the program {run}");
        // What cudalint does not know may be anything.
        let known = Vec::from_iter(probes.iter().filter(|it| it.value != "?").cloned());
        problems.extend(disagreements(&known, &probe::printed(&run.output), "the library"));
    }
    Ok(Verdict { probes: probes.len(), lacks: built.err(), problems })
}

fn compile_for_host(compiler: &Path, source: &Path) -> Result<PathBuf> {
    let program = source.with_extension(std::env::consts::EXE_EXTENSION);
    let mut command = Command::new(compiler);
    command.args(["-std=c++20", "-w"]).arg(source).arg("-o").arg(&program);
    let run = process::run(command, LIMIT)?;
    ensure!(run.succeeded(), "the compiler {run}");
    Ok(program)
}

fn disagreements(probes: &[Probe], answers: &Answers, who: &str) -> Vec<String> {
    let disagreement = |probe: &Probe| {
        let Probe { line, name, value } = probe;
        match answers.get(&(*line, name.clone())) {
            Some(found) if found.iter().all(|it| probe.allows(it)) => None,
            Some(found) => Some(format!("{line}: `{name}` should be {value}, and {who} has {}", found.join(" or "))),
            None => Some(format!("{line}: {who} does not get to `{name}`")),
        }
    };
    probes.iter().filter_map(disagreement).collect()
}
