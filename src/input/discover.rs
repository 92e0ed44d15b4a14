//! Sorts the named paths into projects, and finds the files of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use cudalint_base::source::is_source;
use cudalint_project::settings::Settings;
use cudalint_project::{Project, is_build_file};

use super::config;
use super::disk::{self, Disk};
use super::options::Options;
use super::roots::root_of;
use super::walk::Listing;
use crate::args::Args;
use crate::catalog::Catalog;
use crate::paths;
use crate::report::Skip;

/// One project's share of a run.
pub struct Scope {
    pub root: PathBuf,
    pub options: Options,
    /// Every source and build file of the project, sorted. Excluded ones are here too, as headers and callees.
    pub sources: Vec<PathBuf>,
    /// Those that the user asked about.
    pub named: BTreeSet<PathBuf>,
    /// The files and folders that led to them.
    pub given: Vec<PathBuf>,
    pub skipped: Vec<Skip>,
    pub search_time: Duration,
}

impl Scope {
    /// The project as `disk` has it.
    pub fn project(&self, disk: &Disk, cache: Option<&[u8]>) -> Project {
        let listed = |now: &[PathBuf], are_sources: bool| {
            let restored = disk.restored.iter().filter(|path| (is_source(path) || is_build_file(path)) == are_sources);
            let mut all =
                Vec::from_iter(now.iter().filter(|path| !disk.removed.contains(*path)).chain(restored).cloned());
            if !disk.restored.is_empty() {
                all.sort();
            }
            all
        };
        let settings = &self.options.settings;
        let settings = Settings { other_files: listed(&settings.other_files, false), ..settings.clone() };
        Project::with_cache(Box::new(disk.clone()), listed(&self.sources, true), settings, cache)
    }
}

#[derive(Default)]
pub struct Discovery {
    pub scopes: Vec<Scope>,
    pub disk: Disk,
    /// The file that standard input stands for.
    pub stdin: Option<PathBuf>,
    /// A message for each named path that cannot be read.
    pub failures: Vec<String>,
}

#[derive(Default)]
struct Named {
    files: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

impl Named {
    fn paths(&self) -> Vec<PathBuf> {
        self.folders.iter().chain(&self.files).cloned().collect()
    }
}

pub fn discover(args: &Args, catalog: &Catalog, cwd: &Path) -> Result<Discovery> {
    let mut found = Discovery::default();
    let mut projects = BTreeMap::<PathBuf, Named>::new();
    let is_stdin = |path: &&PathBuf| path.as_os_str() == "-";
    let mut given: Vec<&Path> = args.paths.iter().filter(|path| !is_stdin(path)).map(PathBuf::as_path).collect();

    if args.stdin_filename.is_some() || given.len() < args.paths.len() {
        ensure!(given.is_empty(), "standard input cannot be linted together with other paths");
        let path = paths::absolute(cwd, args.stdin_filename.as_deref().unwrap_or(Path::new("stdin.cu")));
        ensure!(!path.is_dir(), "--stdin-filename names a folder");
        let bytes = disk::read_source(io::stdin().lock(), 0).context("cannot read standard input")?;
        found.disk.overlay.insert(path.clone(), bytes.into());
        // Standard input may be a file.
        found.disk.note_inputs([PathBuf::from("/dev/stdin")]);
        projects.entry(root_of(path.parent().unwrap_or(cwd), cwd)).or_default().files.insert(path.clone());
        found.stdin = Some(path);
    } else if given.is_empty() {
        given.push(Path::new("."));
    }

    for name in given {
        let path = paths::absolute(cwd, name);
        let is_folder = path.is_dir();
        let opened = if is_folder { fs::read_dir(&path).map(drop) } else { disk::open(&path).map(drop) };
        if let Err(error) = opened {
            found.failures.push(format!("cannot read {}: {error}", name.display()));
        } else if is_folder {
            projects.entry(root_of(&path, cwd)).or_default().folders.insert(path);
        } else {
            projects.entry(root_of(path.parent().unwrap_or(cwd), cwd)).or_default().files.insert(path);
        }
    }

    search_all(found, projects, args, catalog, cwd)
}

/// The projects of the files that `disk` lays over the real ones, which need not exist.
pub fn discover_buffers(disk: Disk, args: &Args, catalog: &Catalog, cwd: &Path) -> Result<Discovery> {
    let mut projects = BTreeMap::<PathBuf, Named>::new();
    for path in disk.overlay.keys() {
        projects.entry(root_of(path.parent().unwrap_or(cwd), cwd)).or_default().files.insert(path.clone());
    }
    search_all(Discovery { disk, ..Discovery::default() }, projects, args, catalog, cwd)
}

fn search_all(
    mut found: Discovery,
    mut projects: BTreeMap<PathBuf, Named>,
    args: &Args,
    catalog: &Catalog,
    cwd: &Path,
) -> Result<Discovery> {
    // A project sorts before those nested in it, so each is complete when its turn comes.
    while let Some((root, named)) = projects.pop_first() {
        let options = Options::load(args, catalog, cwd, &root, &named.paths(), &found.disk)?;
        let (scope, nested) = search(root, options, named, cwd);
        let ignore_files = scope.options.settings.other_files.iter().filter(|file| file.ends_with(".gitignore"));
        found.disk.note_inputs(scope.sources.iter().chain(ignore_files).cloned());
        found.scopes.push(scope);
        for folder in nested {
            projects.entry(folder.clone()).or_default().folders.insert(folder);
        }
    }
    Ok(found)
}

/// Also gives the projects nested in the named folders, which are linted under their own configurations.
fn search(root: PathBuf, mut options: Options, named: Named, cwd: &Path) -> (Scope, Vec<PathBuf>) {
    let started = Instant::now();
    let mut listing = Listing::default();
    let mut unvisited = named.folders.clone();
    unvisited.insert(root.clone());
    // A named folder is searched even where the search from the root passes it by.
    while let Some(top) = unvisited.pop_first() {
        listing.walk(&top, |folder| _ = unvisited.remove(folder));
    }

    listing.others.retain(|file| !named.files.contains(file));
    listing.others.sort();
    listing.others.dedup();
    options.settings.other_files = listing.others;

    let is_wanted = |path: &Path| {
        let nearest = path.ancestors().find(|above| named.files.contains(*above) || named.folders.contains(*above));
        nearest.is_some_and(|nearest| !options.excludes(path, nearest))
    };
    let nested: BTreeSet<_> =
        listing.projects.into_iter().filter(|folder| is_wanted(&folder.join(config::FILE_NAME))).collect();
    let is_ours = |path: &Path| is_wanted(path) && !path.ancestors().any(|above| nested.contains(above));

    let mut sources = listing.sources;
    sources.extend(named.files.iter().cloned());
    sources.sort();
    sources.dedup();
    let given = named.paths();
    let named = sources.iter().filter(|path| !is_build_file(path) && is_ours(path)).cloned().collect();
    let unreadable = listing.unreadable.into_iter().filter(|(folder, _)| is_ours(&folder.join("*")));
    let skipped = unreadable
        .map(|(path, cause)| Skip {
            path: paths::relative(&path, cwd),
            line: 1,
            reason: format!("cannot be read: {cause}"),
            is_whole_file: true,
        })
        .collect();
    (
        Scope { root, options, sources, named, given, skipped, search_time: started.elapsed() },
        nested.into_iter().collect(),
    )
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::catalog::tests::catalog;

    /// Makes the files (`name` or `name=text`), and gives each project as `root: named | other sources`.
    fn scopes(files: &[&str], arguments: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let cwd = dunce::canonicalize(folder.path()).unwrap();
        for file in files {
            let (name, text) = file.split_once('=').unwrap_or((file, ""));
            fs::create_dir_all(cwd.join(name).parent().unwrap()).unwrap();
            fs::write(cwd.join(name), text).unwrap();
        }
        let args = Args::parse_from(["cudalint"].into_iter().chain(arguments.split_whitespace()));
        let describe = |scope: &Scope| {
            let list = |named| {
                let sources = scope.sources.iter().filter(|path| scope.named.contains(*path) == named);
                sources.map(|path| format!(" {}", paths::relative(path, &cwd))).collect::<String>()
            };
            format!("{}:{} |{}", paths::relative(&scope.root, &cwd), list(true), list(false))
        };
        discover(&args, &catalog(), &cwd).unwrap().scopes.iter().map(describe).collect()
    }

    #[test]
    fn folders_are_searched_in_any_letter_case_without_what_git_ignores() {
        let files = [
            ".gitignore=build/\n*.gen.cu",
            ".venv/cuda.h",
            "A.CU",
            "build/b.cu",
            "notes.txt",
            "src/.gitignore=!kept.gen.cu",
            "src/kept.gen.cu",
            "src/lost.gen.cu",
            "tools/kept.gen.cu",
        ];
        assert_eq!(scopes(&files, ""), [".: A.CU src/kept.gen.cu |"]);
        assert_eq!(scopes(&files, "build src/lost.gen.cu"), [".: build/b.cu src/lost.gen.cu | A.CU src/kept.gen.cu"]);
    }

    #[test]
    fn a_named_file_sees_its_whole_project_and_no_other() {
        let files = ["a/.git=", "a/include/w.h", "a/src/k.cu", "b/cudalint.toml", "b/k.cu"];
        assert_eq!(scopes(&files, "a/src/k.cu b"), ["a: a/src/k.cu | a/include/w.h", "b: b/k.cu |"]);
    }

    #[test]
    fn build_files_are_read_but_not_linted() {
        assert_eq!(scopes(&["Makefile", "a.cu", "cmake/gpu.cmake"], ""), [".: a.cu | Makefile cmake/gpu.cmake"]);
    }

    #[test]
    fn exclusions_spare_named_paths_unless_forced() {
        let files = ["cudalint.toml=exclude = ['vendor']", "a.cu", "vendor/v.cu"];
        assert_eq!(scopes(&files, ""), [".: a.cu | vendor/v.cu"]);
        assert_eq!(scopes(&files, "--isolated --exclude a.*"), [".: vendor/v.cu | a.cu"]);
        assert_eq!(scopes(&files, "vendor"), [".: vendor/v.cu | a.cu"]);
        assert_eq!(scopes(&files, "vendor/v.cu"), [".: vendor/v.cu | a.cu"]);
        assert_eq!(scopes(&files, "--force-exclude vendor/v.cu a.cu"), [".: a.cu | vendor/v.cu"]);
    }

    #[test]
    fn a_nested_configuration_starts_a_project() {
        let files = ["a.cu", "sub/cudalint.toml", "sub/b.cu"];
        assert_eq!(scopes(&files, ""), [".: a.cu | sub/b.cu", "sub: sub/b.cu |"]);
        assert_eq!(scopes(&files, "--exclude sub"), [".: a.cu | sub/b.cu"]);
    }
}
