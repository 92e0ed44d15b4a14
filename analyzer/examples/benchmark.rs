//! Measures cudalint on a folder, beside cppcheck and a bare tree-sitter parse. Each runs as a process of its own.
//!
//! `cargo build --release && cargo run --release -p cudalint-analyzer --example benchmark -- FOLDER`

mod checkout;

use std::io::{Read, Seek};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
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
    /// Edit this many .cu files, one by one, to measure runs with a cache and runs on one named file
    #[arg(long, value_name = "N", default_value = "9")]
    edits: usize,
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
    let mut medians: Vec<_> = tools.into_iter().map(|((name, _), costs)| (name, median(costs))).collect();
    if args.edits > 0 {
        medians.extend(with_cache(&args, &files)?);
    }
    let bytes: u64 = files.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    println!("{}: {} files, {:.1} MiB, median of {}\n", args.folder.display(), files.len(), mib(bytes), args.runs);
    print_table(&medians);
    Ok(())
}

fn cudalint(args: &Args) -> Result<Command> {
    let built = std::env::current_exe()?.with_file_name(format!("../cudalint{}", std::env::consts::EXE_SUFFIX));
    let mut command = Command::new(args.cudalint.clone().unwrap_or(built));
    command.args(["--isolated", "--format=text", "--fail-on=never", &format!("--jobs={}", args.jobs)]);
    Ok(command)
}

/// Runs with a cache. An edit puts a function before the first line of a .cu file. All is done in a copy of the folder.
fn with_cache(args: &Args, files: &[PathBuf]) -> Result<Vec<(&'static str, Cost)>> {
    let copy = tempfile::tempdir()?;
    let copied = |path: &Path| Ok::<_, anyhow::Error>(copy.path().join(path.strip_prefix(&args.folder)?));
    std::fs::create_dir(copy.path().join(".git"))?;
    for entry in walkdir::WalkDir::new(&args.folder)
        .into_iter()
        .filter_entry(|it| it.file_name() != ".git" && it.file_name() != ".cudalint_cache")
    {
        match entry? {
            entry if entry.file_type().is_dir() => std::fs::create_dir_all(copied(entry.path())?)?,
            entry if entry.file_type().is_file() => _ = std::fs::copy(entry.path(), copied(entry.path())?)?,
            _ => {}
        }
    }
    let run = |path: &Path, options: &[&str]| measure(cudalint(args)?.args(options).arg(path));
    let (cold, warm) = (run(copy.path(), &[])?, run(copy.path(), &[])?);
    let sources = Vec::from_iter(files.iter().filter(|path| FileRole::of(path) == FileRole::CudaSource));
    let count = args.edits.min(sources.len());
    ensure!(count > 0, "found no .cu file to edit");
    let (mut edited, mut named) = (Vec::new(), Vec::new());
    for at in 0..count {
        let file = copied(sources[(2 * at + 1) * sources.len() / (2 * count)])?;
        std::fs::write(
            &file,
            [&b"static int added_by_an_edit() { return 1; }\n"[..], &std::fs::read(&file)?].concat(),
        )?;
        edited.push(run(copy.path(), &[])?);
        named.push(run(&file, &["--no-cache"])?);
    }
    let worst = edited.iter().copied().max_by_key(|cost| cost.cpu).unwrap_or(cold);
    Ok(vec![
        ("cold cache", cold),
        ("warm cache", warm),
        ("after an edit", median(edited)),
        ("worst edit", worst),
        ("one named file", median(named)),
    ])
}

/// cudalint comes first.
fn commands(args: &Args, files: &[PathBuf]) -> Result<Vec<(&'static str, Command)>> {
    let own = std::env::current_exe()?;
    let mut cudalint = cudalint(args)?;
    cudalint.arg("--no-cache").args(if args.cu_only { files } else { std::slice::from_ref(&args.folder) });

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
    println!("{:16}{:>11}{:>11}{:>14}{:>18}", "", "CPU", "wall", "peak memory", "CPU / cudalint's");
    for (name, cost) in rows {
        let (cpu, wall, ratio) =
            (cost.cpu.as_secs_f64(), cost.wall.as_secs_f64(), cost.cpu.div_duration_f64(rows[0].1.cpu));
        println!("{name:16}{cpu:>9.3} s{wall:>9.3} s{:>10.0} MiB{ratio:>18.2}", mib(cost.peak_bytes));
    }
}
