//! Times each stage before parsing on a folder, on one thread, beside a bare tree-sitter parse of the same files.
//!
//! `cargo run --release -p cudalint-analyzer --example front_end -- FOLDER [FILE]...` treats the files as named, or else the whole folder.

mod checkout;

use std::path::PathBuf;
use std::time::Instant;

use cudalint_base::configuration::Configuration;
use cudalint_base::source::FileId;
use cudalint_project::Project;
use cudalint_project::settings::Settings;

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    println!("{:>8.3} s  {stage}", started.elapsed().as_secs_f64());
    result
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(std::path::absolute).collect::<Result<_, _>>()?;
    let (folder, named) = arguments.split_first().ok_or("usage: front_end FOLDER [FILE]...")?;
    let paths = timed("list the files", || checkout::sources(folder));
    let project = timed("set up", || Project::new(Box::new(checkout::Disk), paths.clone(), Settings::default()));
    let ids = |paths: &[PathBuf]| -> Vec<FileId> { paths.iter().map(|path| project.sources.id(path)).collect() };
    let all = ids(&paths);
    timed("read", || all.iter().for_each(|&file| _ = project.sources.text(file)));
    let mut linted = if named.is_empty() { all.clone() } else { ids(named) };
    timed("find the files that use CUDA", || linted.retain(|&file| project.uses_cuda(file)));
    let jobs = timed("plan the jobs", || project.jobs(&linted, &[]));
    // Looking for variants preprocesses each unit, and outlines none.
    let variants: usize = timed("preprocess", || jobs.iter().map(|job| project.variants(job).jobs.len()).sum());
    timed("outline", || jobs.iter().for_each(|job| _ = project.unit(job.root, Configuration::default())));
    println!("{} files, {} linted, {} jobs, {variants} variants", all.len(), linted.len(), jobs.len());
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|peak| println!("{peak}"));

    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into())?;
    let texts = linted.iter().filter_map(|&file| project.sources.text(file).ok());
    timed("bare parse of the linted files", || texts.for_each(|text| _ = parser.parse(text, None)));
    Ok(())
}
