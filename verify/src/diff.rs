//! `diff`: the findings in which two builds differ, on a folder of corpora.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::report::{self, Finding};

#[derive(clap::Args)]
pub struct Options {
    /// A build of cudalint, or a folder of saved reports, each named CORPUS.json
    old: PathBuf,
    /// The same, for the other side
    new: PathBuf,
    /// A folder with one subfolder for each corpus
    corpora: PathBuf,
    /// Compare only these corpora
    #[arg(long, value_name = "CORPUS", value_delimiter = ',')]
    only: Vec<String>,
    /// Save the old build's reports in this folder
    #[arg(long, value_name = "DIR")]
    save_old: Option<PathBuf>,
    /// Save the new build's reports in this folder
    #[arg(long, value_name = "DIR")]
    save_new: Option<PathBuf>,
    /// More arguments for both builds
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

/// What one side says of one corpus.
struct Linted {
    findings: Vec<Finding>,
    /// Unknown for a report that was saved by other means.
    seconds: Option<f64>,
}

enum Change<'a> {
    Gone(&'a Finding),
    New(&'a Finding),
    Severity { old: &'a Finding, new: &'a Finding },
}

/// For each rule, a number under each of [`COLUMNS`].
type Counts = BTreeMap<String, [usize; COLUMNS.len()]>;

const COLUMNS: [&str; 7] = ["old errors", "new errors", "old warnings", "new warnings", "gone", "new", "changed"];

/// Returns whether the two sides have the same findings.
pub fn run(options: &Options) -> Result<bool> {
    let corpora = corpora(options)?;
    for side in [&options.old, &options.new] {
        ensure!(side.exists(), "{} does not exist", side.display());
    }
    let mut out = io::stdout().lock();
    let (mut counts, mut times, mut same, mut failed) = (Counts::new(), Vec::new(), true, Vec::new());
    for corpus in &corpora {
        let old = lint(&options.old, options.save_old.as_deref(), corpus, options);
        let new = lint(&options.new, options.save_new.as_deref(), corpus, options);
        // A build that fails on one corpus must not cost the hours spent on the others.
        let (old, new) = match (old, new) {
            (Ok(old), Ok(new)) => (old, new),
            (Err(error), _) | (_, Err(error)) => {
                eprintln!("{corpus}: {error:#}");
                failed.push(corpus.as_str());
                continue;
            }
        };
        let changes = changes(&old.findings, &new.findings);
        changes.iter().try_for_each(|change| list(corpus, change, &mut out))?;
        count(&old.findings, &new.findings, &changes, &mut counts);
        same &= changes.is_empty();
        times.push((corpus.as_str(), [old.seconds, new.seconds]));
    }
    write_counts(&counts, &mut out)?;
    write_times(&times, &mut out)?;
    ensure!(failed.is_empty(), "not compared: {}", failed.join(", "));
    Ok(same)
}

fn corpora(options: &Options) -> Result<Vec<String>> {
    let folder = options.corpora.display();
    let mut names = Vec::new();
    for entry in fs::read_dir(&options.corpora).with_context(|| format!("cannot read {folder}"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() && !name.starts_with('.') {
            names.push(name);
        }
    }
    for wanted in &options.only {
        ensure!(names.contains(wanted), "{folder} has no corpus {wanted:?}");
    }
    names.retain(|name| options.only.is_empty() || options.only.contains(name));
    ensure!(!names.is_empty(), "{folder} has no subfolder");
    names.sort();
    Ok(names)
}

fn lint(side: &Path, save: Option<&Path>, corpus: &str, options: &Options) -> Result<Linted> {
    let file = |folder: &Path, extension| folder.join(format!("{corpus}.{extension}"));
    let (json, seconds) = if side.is_dir() {
        let path = file(side, "json");
        let json = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        (json, fs::read_to_string(file(side, "seconds")).ok().and_then(|text| text.trim().parse().ok()))
    } else {
        let start = Instant::now();
        let json = report::of_build(side, &options.corpora.join(corpus), &options.arguments)?;
        (json, Some(start.elapsed().as_secs_f64()))
    };
    let findings = report::findings(&json).with_context(|| side.display().to_string())?;
    if let Some(folder) = save {
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(file(folder, "json"), json))
            .and_then(|()| fs::write(file(folder, "seconds"), seconds.map(|it| format!("{it}\n")).unwrap_or_default()))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    Ok(Linted { findings, seconds })
}

/// A finding is known by its rule and line, so that a new wording or column is no change.
fn changes<'a>(old: &'a [Finding], new: &'a [Finding]) -> Vec<Change<'a>> {
    let mut places: BTreeMap<_, [Vec<&Finding>; 2]> = BTreeMap::new();
    for (side, findings) in [old, new].into_iter().enumerate() {
        for finding in findings {
            places.entry((&finding.rule, &finding.path, finding.line)).or_default()[side].push(finding);
        }
    }
    let mut changes = Vec::new();
    for [mut old, mut new] in places.into_values() {
        for by_column in [true, false] {
            old.retain(|old| {
                let is_same = |new: &&Finding| new.severity == old.severity && (!by_column || new.column == old.column);
                new.iter().position(is_same).map(|index| new.remove(index)).is_none()
            });
        }
        changes.extend(old.iter().zip(&new).map(|(old, new)| Change::Severity { old, new }));
        changes.extend(old.iter().skip(new.len()).map(|old| Change::Gone(old)));
        changes.extend(new.iter().skip(old.len()).map(|new| Change::New(new)));
    }
    changes
}

fn list(corpus: &str, change: &Change, out: &mut impl Write) -> io::Result<()> {
    let (what, Finding { rule, path, line, message, .. }) = match change {
        Change::Gone(old) => (format!("gone {}", old.severity), old),
        Change::New(new) => (format!("new {}", new.severity), new),
        Change::Severity { old, new } => (format!("{} -> {}", old.severity, new.severity), new),
    };
    writeln!(out, "{what:16}  {corpus}/{path}:{line}: [{rule}] {message}")
}

fn count(old: &[Finding], new: &[Finding], changes: &[Change], counts: &mut Counts) {
    let old = old.iter().map(|it| (it, if it.is_error() { 0 } else { 2 }));
    let new = new.iter().map(|it| (it, if it.is_error() { 1 } else { 3 }));
    let changes = changes.iter().map(|change| match *change {
        Change::Gone(old) => (old, 4),
        Change::New(new) => (new, 5),
        Change::Severity { new, .. } => (new, 6),
    });
    for (finding, column) in old.chain(new).chain(changes) {
        counts.entry(finding.rule.clone()).or_default()[column] += 1;
    }
}

fn write_counts(counts: &Counts, out: &mut impl Write) -> io::Result<()> {
    let total = std::array::from_fn(|column| counts.values().map(|row| row[column]).sum());
    writeln!(out, "\n{:30}  {}", "rule", COLUMNS.join("  "))?;
    for (rule, row) in counts.iter().map(|(rule, row)| (rule.as_str(), row)).chain([("all", &total)]) {
        let cells = row.iter().zip(COLUMNS).map(|(count, title)| format!("{count:0$}", title.len()));
        writeln!(out, "{rule:30}  {}", Vec::from_iter(cells).join("  "))?;
    }
    Ok(())
}

fn write_times(times: &[(&str, [Option<f64>; 2])], out: &mut impl Write) -> io::Result<()> {
    let total = [0, 1].map(|side| times.iter().map(|(_, seconds)| seconds[side]).sum());
    writeln!(out, "\n{:30}  old seconds  new seconds", "corpus")?;
    for (corpus, seconds) in times.iter().chain([&("all", total)]) {
        let [old, new] = seconds.map(|seconds| seconds.map_or("-".into(), |it| format!("{it:.1}")));
        writeln!(out, "{corpus:30}  {old:>11}  {new:>11}")?;
    }
    Ok(())
}
