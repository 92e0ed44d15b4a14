//! Measures cudalint on a folder, beside cppcheck and a bare tree-sitter parse. Each runs as a process of its own.
//!
//! `cargo build --release && cargo run --release -p cudalint-analyzer --example benchmark -- FOLDER`

mod checkout;

use std::io::{Read, Seek};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use cudalint_base::source::{FileRole, Files};
use wait4::Wait4;

/// Measures the CPU time, wall time and peak memory of cudalint, cppcheck and a bare tree-sitter parse.
#[derive(Parser)]
struct Args {
    folder: PathBuf,
    /// Give each tool the .cu files alone
    #[arg(long)]
    cu_only: bool,
    /// Leave cppcheck out
    #[arg(long)]
    no_cppcheck: bool,
    /// Run each tool this often, and show the run with the median CPU time
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// cudalint's threads; the others have one
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// [default: the one that was built with this example's profile]
    #[arg(long, value_name = "PROGRAM")]
    cudalint: Option<PathBuf>,
    #[arg(long, value_name = "PROGRAM", default_value = "cppcheck")]
    cppcheck: PathBuf,
    /// Be the bare parse
    #[arg(long, hide = true)]
    parse: bool,
}

#[derive(Clone, Copy)]
struct Cost {
    cpu: Duration,
    wall: Duration,
    peak_bytes: u64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut files = checkout::sources(&args.folder);
    files.retain(|path| !args.cu_only || path.extension().is_some_and(|extension| extension == "cu"));
    ensure!(!files.is_empty(), "found no sources in {}", args.folder.display());
    if args.parse {
        return parse(&files);
    }
    ensure!(!cfg!(debug_assertions), "build with --release, or the bare parse is not optimized");

    let mut tools: Vec<_> = commands(&args, &files)?.into_iter().map(|tool| (tool, Vec::new())).collect();
    // Taking turns spreads a change in the machine's load over all the tools.
    for _ in 0..args.runs.get() {
        for ((name, command), costs) in &mut tools {
            costs.push(measure(command).with_context(|| format!("cannot measure {name}"))?);
        }
    }
    let medians: Vec<_> = tools.into_iter().map(|((name, _), costs)| (name, median(costs))).collect();
    let bytes: u64 = files.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    println!("{}: {} files, {:.1} MiB, median of {}\n", args.folder.display(), files.len(), mib(bytes), args.runs);
    print_table(&medians);
    Ok(())
}

/// cudalint comes first.
fn commands(args: &Args, files: &[PathBuf]) -> Result<Vec<(&'static str, Command)>> {
    let own = std::env::current_exe()?;
    let built = || own.with_file_name(format!("../cudalint{}", std::env::consts::EXE_SUFFIX));
    let mut cudalint = Command::new(args.cudalint.clone().unwrap_or_else(built));
    cudalint.args(["--isolated", "--format=text", "--fail-on=never", &format!("--jobs={}", args.jobs)]);
    cudalint.args(if args.cu_only { files } else { std::slice::from_ref(&args.folder) });

    let mut bare = Command::new(&own);
    bare.arg("--parse").args(args.cu_only.then_some("--cu-only")).arg(&args.folder);

    let mut commands = vec![("cudalint", cudalint), ("bare parse", bare)];
    if !args.no_cppcheck {
        let mut cppcheck = Command::new(&args.cppcheck);
        cppcheck.args(["--language=c++", "--max-configs=1", "--quiet"]);
        cppcheck.args(files.iter().filter(|path| FileRole::of(path) != FileRole::Header));
        commands.push(("cppcheck", cppcheck));
    }
    Ok(commands)
}

fn parse(files: &[PathBuf]) -> Result<()> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into())?;
    for path in files {
        let text = checkout::Disk.read(path).with_context(|| format!("cannot read {}", path.display()))?;
        parser.parse(text, None).with_context(|| format!("cannot parse {}", path.display()))?;
    }
    Ok(())
}

fn measure(command: &mut Command) -> Result<Cost> {
    let mut errors = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone()?);
    let started = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let ended = child.wait4()?;
    let wall = started.elapsed();
    if !ended.status.success() {
        let mut said = Vec::new();
        errors.rewind()?;
        errors.read_to_end(&mut said)?;
        bail!("{}: {}", ended.status, String::from_utf8_lossy(&said).lines().last().unwrap_or_default());
    }
    Ok(Cost { cpu: ended.rusage.utime + ended.rusage.stime, wall, peak_bytes: ended.rusage.maxrss })
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by_key(|cost| cost.cpu);
    costs[costs.len() / 2]
}

fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

fn print_table(rows: &[(&str, Cost)]) {
    println!("{:12}{:>11}{:>11}{:>14}{:>18}", "", "CPU", "wall", "peak memory", "CPU / cudalint's");
    for (name, cost) in rows {
        let (cpu, wall, ratio) =
            (cost.cpu.as_secs_f64(), cost.wall.as_secs_f64(), cost.cpu.div_duration_f64(rows[0].1.cpu));
        println!("{name:12}{cpu:>9.3} s{wall:>9.3} s{:>10.0} MiB{ratio:>18.2}", mib(cost.peak_bytes));
    }
}
