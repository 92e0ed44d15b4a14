//! The cache's folder. It has a file for each build of cudalint, project, settings and choice of rules.
//!
//! Nothing here can fail a run: a file that cannot be read is an empty cache, and one that cannot be written is lost time.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use cudalint_project::cache::fingerprint;

use crate::args::Args;
use crate::input::discover::Scope;
use crate::input::disk;
use crate::panics;

const FOLDER: &str = ".cudalint_cache";
/// Starts the name of every file that is the cache's to delete, be it whole or half written.
const PREFIX: &str = "cudalint-results-";
/// A folder keeps the newest files that fit in both.
const MAX_FILES: usize = 16;
const MAX_BYTES: u64 = 1 << 30;

/// Tells this build from any other, with no need to read it.
fn program() -> io::Result<u64> {
    let path = std::env::current_exe()?;
    let metadata = path.metadata()?;
    let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(fingerprint(&(env!("CARGO_PKG_VERSION"), path.as_os_str(), metadata.len(), time)))
}

/// What the runs of one project hand to each other.
#[derive(Clone)]
pub struct Cache {
    key: u64,
    /// `None` where nothing is read from the disk or written to it.
    folder: Option<PathBuf>,
    /// `None` where nothing is kept in memory either.
    bytes: Option<Arc<Vec<u8>>>,
    is_changed: bool,
}

fn key(Scope { root, options, .. }: &Scope) -> u64 {
    fingerprint(&(root.as_os_str(), &options.rules, options.settings.fingerprint(), program().ok()))
}

impl Cache {
    pub fn open(scope: &Scope, args: &Args) -> Cache {
        // A checkout may hold a link of that name to anywhere.
        let usual = Some(scope.root.join(FOLDER)).filter(|folder| !folder.is_symlink());
        let folder = args.cache_dir.clone().or(usual).filter(|_| !args.no_cache && program().is_ok());
        let mut cache = Cache { key: key(scope), folder, bytes: None, is_changed: false };
        if cache.folder.is_some() || args.lsp || args.since.is_some() {
            let mut bytes = Vec::new();
            if let Some(Ok((file, _))) = cache.folder.as_ref().map(|folder| disk::open(&folder.join(cache.name()))) {
                _ = file.take(MAX_BYTES).read_to_end(&mut bytes);
            }
            cache.bytes = Some(bytes.into());
        }
        cache
    }

    fn name(&self) -> String {
        format!("{PREFIX}{:016x}", self.key)
    }

    pub fn is_for(&self, scope: &Scope) -> bool {
        self.key == key(scope)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref().map(Vec::as_slice)
    }

    pub fn replace(&mut self, bytes: Vec<u8>) {
        (self.bytes, self.is_changed) = (Some(bytes.into()), true);
    }

    /// Of two runs at once, the later leaves its file. Each file is whole by itself.
    pub fn save(&mut self) {
        // A run that took its results from one that has failed would not say so.
        if std::mem::take(&mut self.is_changed)
            && panics::describe().is_empty()
            && let Some(bytes) = &self.bytes
        {
            self.write(&self.name(), bytes);
            _ = self.folder.as_deref().map(prune);
        }
    }

    /// Puts a file into the folder, and gives its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        fs::create_dir_all(folder).ok()?;
        // In a folder that has the user's files, this would hide them from git.
        if fs::read_dir(folder).ok()?.next().is_none() {
            _ = fs::write(folder.join(".gitignore"), "# Made by cudalint.\n*\n");
        }
        let mut new = tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| File::create_new(path)).ok()?;
        new.write_all(bytes).ok()?;
        new.persist(folder.join(name)).ok()?;
        std::path::absolute(folder.join(name)).ok()
    }
}

fn prune(folder: &Path) -> io::Result<()> {
    let ours = fs::read_dir(folder)?.flatten().filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX));
    let mut files = Vec::from_iter(ours.filter_map(|it| Some((it.path(), it.metadata().ok()?))));
    files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
    let mut bytes = 0;
    for (at, (path, metadata)) in files.iter().enumerate() {
        bytes += metadata.len();
        if at >= MAX_FILES || bytes > MAX_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
