//! One invocation from start to end: what was asked for, in which order, and the exit status.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cudalint_analyzer::{STACK_BYTES, Urgency};
use cudalint_base::source::{Files, is_source};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::args::{Args, Format};
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::fix::{self, Change};
use crate::input::discover::{Discovery, discover};
use crate::input::disk::Disk;
use crate::input::revision;
use crate::output::{self, Destination, notices, plural};
use crate::report::Report;
use crate::run::Linter;
use crate::triage::{baseline, since};
use crate::{atomic, completions, explain, inspect, lsp, panics, paths, progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    Findings = 1,
    Failed = 2,
}

/// The sum of all projects.
#[derive(Default)]
struct Results {
    report: Report,
    /// Some finding is at or above its project's `fail-on`.
    fails: bool,
    changes: Vec<Change>,
    notices: Vec<String>,
    failures: Vec<String>,
}

pub fn execute(args: &Args) -> Result<Status> {
    for (option, file) in outputs(args) {
        // Leaving out the option's value makes it take the first source instead.
        ensure!(!is_source(file), "{option} will not write to {}, which is a source file", file.display());
    }
    if let Some(file) = &args.write_baseline {
        let is_other = Disk::default().read_text(file).is_ok_and(|text| !baseline::format::may_replace(&text));
        ensure!(!is_other, "--write-baseline will not replace {}, which is not a baseline", file.display());
    }
    let catalog = Catalog::built_in();
    let page = match (&args.explain, args.completions) {
        (Some(name), _) => explain::page(catalog.find(name).map_err(anyhow::Error::msg)?).into_bytes(),
        (_, Some(shell)) => completions::script(shell, &catalog),
        _ if args.list_rules => explain::list(&catalog).into_bytes(),
        _ if args.lsp => return lsp::serve(args),
        _ => return lint(args, &catalog),
    };
    Destination::of(args).write(&page)?;
    Ok(Status::Clean)
}

/// The files that options name for writing.
fn outputs(args: &Args) -> impl Iterator<Item = (&'static str, &Path)> {
    let named = [("--output-file", &args.output_file), ("--write-baseline", &args.write_baseline)];
    named.into_iter().filter_map(|(option, file)| Some((option, file.as_deref()?)))
}

fn spare_inputs(args: &Args, disk: &Disk) -> Result<()> {
    for (option, file) in outputs(args) {
        ensure!(!disk.has_input(file), "{option} will not write to {}, which this run reads", file.display());
    }
    Ok(())
}

fn lint(args: &Args, catalog: &Catalog) -> Result<Status> {
    let started = Instant::now();
    let cwd = std::env::current_dir().context("cannot find the working directory")?;
    let found = discover(args, catalog, &cwd)?;
    found.failures.iter().for_each(|failure| notices::error(failure));
    if found.scopes.is_empty() {
        return Ok(Status::Failed);
    }
    spare_inputs(args, &found.disk)?;
    let pool = thread_pool(args.jobs)?;
    if let Some((file, line)) = &args.inspect {
        let page = pool.install(|| inspect::page(&found, &paths::absolute(&cwd, file), line.get(), &cwd))?;
        spare_inputs(args, &found.disk)?;
        Destination::of(args).write(page.as_bytes())?;
        return Ok(Status::Clean);
    }
    let is_last = found.scopes.len() == 1 && !args.fix && !args.diff && args.since.is_none();
    let old_disk = |scope| args.since.as_ref().map(|it| revision::disk_at(it, scope, &found.disk)).transpose();
    let old_disks = found.scopes.iter().map(old_disk).collect::<Result<Vec<_>>>()?;
    let mut results = progress::show(!args.quiet && io::stderr().is_terminal(), |progress| {
        pool.install(|| {
            analyze(args, &found, &old_disks, &Linter { catalog, cwd: &cwd, progress, urgency: Urgency::NONE, is_last })
        })
    });

    let conclusion = deliver(args, &found, &results, catalog, &cwd);
    if results.report.files == 0 && results.report.diagnostics.is_empty() && results.report.skipped.is_empty() {
        results.notices.push("found no CUDA sources to lint".into());
    }
    if found.scopes.iter().all(|scope| scope.options.rules.is_empty()) {
        results.notices.push("no rule is selected, so nothing can be found".into());
    }
    if args.fix || args.diff {
        results.notices.extend(notices::unfixed(&results.report));
    }
    results.notices.extend(panics::describe());
    if args.stats {
        notices::stats(&results.report, started.elapsed());
    }
    if !args.quiet {
        notices::list(&results.notices, (!args.stats).then_some(&results.report.skipped));
    }
    results.failures.iter().for_each(|failure| notices::error(failure));
    if let Some(conclusion) = conclusion?.filter(|_| !args.quiet) {
        notices::say(&conclusion);
    }

    let fails = if args.diff { !results.changes.is_empty() } else { results.fails && args.write_baseline.is_none() };
    Ok(match (found.failures.is_empty() && results.failures.is_empty(), fails) {
        (false, _) => Status::Failed,
        (true, true) => Status::Findings,
        (true, false) => Status::Clean,
    })
}

/// Each thread reserves a large stack, so under a memory limit fewer threads may be all there is room for.
pub fn thread_pool(jobs: Option<NonZeroUsize>) -> Result<ThreadPool> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut threads = jobs.map_or(cores, |jobs| jobs.get().min(cores * 4));
    loop {
        match ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build() {
            Err(_) if threads > 1 => threads /= 2,
            built => return built.context("cannot start a thread"),
        }
    }
}

fn analyze(args: &Args, found: &Discovery, old_disks: &[Option<Disk>], linter: &Linter) -> Results {
    let mut results = Results::default();
    for (scope, old_disk) in found.scopes.iter().zip(old_disks) {
        results.notices.extend(scope.options.notices.iter().cloned());
        let (mut cache, mut old) = (Cache::open(scope, args), None);
        let mut lint = |disk: &Disk, named: &BTreeSet<PathBuf>| {
            let mut report = linter.lint(scope, disk, named, &mut cache);
            cache.save();
            if let Some(old_disk) = old_disk.as_ref().filter(|_| !report.diagnostics.is_empty()) {
                let old = old.get_or_insert_with(|| linter.lint_revision(scope, &found.disk, old_disk, &cache));
                since::remove_old(&mut report, old);
            }
            report
        };
        let report = if args.fix || args.diff {
            let save = !args.diff && found.stdin.is_none();
            let fixed = fix::fix(&found.disk, &scope.named, save, lint);
            results.changes.extend(fixed.changes);
            results.notices.extend(fixed.refusals);
            results.failures.extend(fixed.failures);
            fixed.report
        } else {
            lint(&found.disk, &scope.named)
        };
        results.fails |= report.diagnostics.iter().any(|found| scope.options.fail_on.is_met_by(found.severity));
        results.report.merge(report);
    }
    results
}

/// Writes the baseline, the patch or the findings, and gives a last line for standard error.
fn deliver(args: &Args, found: &Discovery, results: &Results, catalog: &Catalog, cwd: &Path) -> Result<Option<String>> {
    let Results { report, changes, .. } = results;
    // Only now are all the headers known.
    spare_inputs(args, &found.disk)?;
    if let Some(file) = &args.write_baseline {
        return write_baseline(file, found, report, cwd).map(Some);
    }

    let on_github = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    let configured = found.scopes.iter().find_map(|scope| scope.options.format);
    let format = args.format.or(configured).unwrap_or(if on_github { Format::Github } else { Format::Text });
    let fixes = changes.iter().map(|change| change.fixes).sum();
    let fixed = format!("{} in {}", plural(fixes, "finding"), plural(changes.len(), "file"));
    let mut destination = Destination::of(args);
    if args.diff {
        destination.write(&output::patch::render(
            changes,
            destination.is_terminal(),
            on_github && args.output_file.is_none(),
        )?)?;
        return Ok(Some(format!("Would fix {fixed}.")));
    }
    if let Some(path) = found.stdin.as_ref().filter(|_| args.fix) {
        let source = changes.first().map_or_else(|| found.disk.read(path), |change| Ok(change.bytes.to_vec()))?;
        Destination::Stdout.write(&source)?;
        destination = args.output_file.as_deref().map_or(Destination::Stderr, Destination::File);
    }
    output::write(report, format, destination, args, catalog, cwd)?;
    Ok(args.fix.then(|| format!("Fixed {fixed}.")))
}

fn write_baseline(file: &Path, found: &Discovery, report: &Report, cwd: &Path) -> Result<String> {
    let name = file.display();
    ensure!(found.failures.is_empty(), "{name} is left as it was, since a path could not be read");
    let old = match Disk::default().read_text(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => read,
    };
    let update = old
        .map_err(Into::into)
        .and_then(|old| baseline::update(&paths::absolute(cwd, file), &old, &found.scopes, report, cwd));
    let update = update.with_context(|| format!("{name} is left as it was"))?;
    atomic::write(file, update.text.as_bytes()).with_context(|| format!("cannot write {name}"))?;
    let kept =
        if update.kept == 0 { String::new() } else { format!(", and kept {} of other paths or rules", update.kept) };
    Ok(format!("Recorded {} in {name}{kept}.", plural(report.diagnostics.len(), "finding")))
}
