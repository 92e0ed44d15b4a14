//! A project's files as a git revision has them. It reads only git's objects: never the index, and no filter is run.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use cudalint_base::source::is_source;
use cudalint_project::is_build_file;

use super::discover::Scope;
use super::disk::Disk;
use super::tracked::git;
use crate::paths;

struct Blob {
    id: String,
    is_link: bool,
}

/// `disk` with the revision laid over the project's files. Submodules and what git ignores stay as they are.
pub fn disk_at(revision: &str, scope: &Scope, disk: &Disk) -> Result<Disk> {
    // A project may include headers from above its root.
    let top = paths::repository(&scope.root).unwrap_or(&scope.root);
    let (blobs, submodules) = list(&resolve(revision, top)?, top)?;
    let mut old = disk.clone();
    let listed = scope.sources.iter().chain(&scope.options.settings.other_files);
    let is_new = |path: &&PathBuf| !blobs.contains_key(*path) && !submodules.iter().any(|it| path.starts_with(it));
    old.removed = listed.filter(is_new).cloned().collect();
    old.overlay.retain(|path, _| !old.removed.contains(path));

    let is_readable = |it: &(&PathBuf, &Blob)| !it.1.is_link;
    let (mut due, mut others): (Vec<_>, Vec<_>) =
        blobs.iter().filter(is_readable).partition(|it| is_source(it.0) || is_build_file(it.0));
    // Of the files that are neither, only those matter that something includes.
    while !due.is_empty() {
        let texts = read(&due, top).with_context(|| format!("--since: cannot read `{revision}`; fetch it in full"))?;
        let included = HashSet::<_>::from_iter(texts.iter().flat_map(|text| included_names(text)));
        let next = others
            .extract_if(.., |it| it.0.file_name().is_some_and(|name| included.contains(name.as_encoded_bytes())))
            .collect();
        for ((path, _), text) in std::mem::replace(&mut due, next).into_iter().zip(&texts) {
            old.overlay.insert(path.clone(), Arc::clone(text));
            old.restored.extend((!path.is_file() && !disk.overlay.contains_key(path)).then(|| path.clone()));
        }
    }
    Ok(old)
}

/// What may be the name of a file, on the lines that say `include`.
fn included_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = memchr::memmem::find_iter(text, "include")
        .filter_map(|at| text[at..].split(|it| matches!(it, b'\n' | b'\r')).next());
    lines.flat_map(|line| line.split(|it| b"\"<>/\\ \t".contains(it)))
}

fn read(blobs: &[(&PathBuf, &Blob)], folder: &Path) -> Result<Vec<Arc<[u8]>>> {
    let mut ids = tempfile::tempfile()?;
    ids.write_all(blobs.iter().map(|(_, blob)| format!("{}\n", blob.id)).collect::<String>().as_bytes())?;
    ids.rewind()?;
    let output = git(folder).args(["cat-file", "--batch"]).stdin(ids).output()?;
    let mut rest = &output.stdout[..];
    let next = |(path, _): &(&PathBuf, &Blob)| {
        let mut heading = String::new();
        rest.read_line(&mut heading)?;
        let size = heading.split_once(" blob ").and_then(|(_, size)| size.trim().parse::<usize>().ok());
        let text = size.and_then(|size| rest.get(..size)).with_context(|| format!("git lacks {}", path.display()))?;
        rest = rest.get(text.len() + 1..).unwrap_or_default();
        Ok(text.into())
    };
    blobs.iter().map(next).collect()
}

fn ask(folder: &Path, arguments: &[&str]) -> Result<Result<String, String>> {
    let output = git(folder).args(arguments).output().context("--since needs git, which cannot be started")?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

/// The commit's id.
fn resolve(revision: &str, folder: &Path) -> Result<String> {
    let is_shallow = match ask(folder, &["rev-parse", "--is-shallow-repository"])? {
        Ok(answer) => answer.trim() == "true",
        Err(cause) => bail!(
            "--since needs a git repository at {}: {}",
            folder.display(),
            cause.lines().next().unwrap_or_default()
        ),
    };
    match ask(folder, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])? {
        Ok(id) => Ok(id.trim().to_owned()),
        Err(_) if is_shallow => bail!(
            "--since: this shallow clone has no revision `{revision}`; run `git fetch --unshallow`, or give \
             actions/checkout `fetch-depth: 0`"
        ),
        Err(_) => bail!("--since: git knows no revision `{revision}`; check its name, or get it with `git fetch`"),
    }
}

/// The files of a commit under `folder`, and its submodules there. A partial clone lacks most blobs, so none is touched.
fn list(commit: &str, folder: &Path) -> Result<(BTreeMap<PathBuf, Blob>, Vec<PathBuf>)> {
    let listing = ask(folder, &["ls-tree", "-r", "-z", commit])?.map_err(anyhow::Error::msg)?;
    let (mut blobs, mut submodules) = (BTreeMap::new(), Vec::new());
    for (fields, name) in listing.split_terminator('\0').filter_map(|entry| entry.split_once('\t')) {
        match Vec::from_iter(fields.split_whitespace())[..] {
            [mode, "blob", id] => {
                blobs.insert(folder.join(name), Blob { id: id.to_owned(), is_link: mode == "120000" });
            }
            _ => submodules.push(folder.join(name)),
        }
    }
    Ok((blobs, submodules))
}
