//! The cache's folder. It has a file for each build of cudalint, project, settings and choice of rules.
//!
//! Nothing here can fail a run: a file that cannot be read is an empty cache, and one that cannot be written is lost time.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cudalint_project::cache::fingerprint;

use crate::args::Args;
use crate::input::discover::Scope;
use crate::input::disk;

const FOLDER: &str = ".cudalint_cache";
/// Starts the name of every file that is the cache's to delete, be it whole or half written.
const PREFIX: &str = "cudalint-results-";
/// A folder keeps the newest files that fit in both.
const MOST_FILES: usize = 16;
const MOST_BYTES: u64 = 1 << 30;

/// Tells this build from any other, with no need to read it.
fn program() -> io::Result<u64> {
    let path = std::env::current_exe()?;
    let metadata = path.metadata()?;
    let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(fingerprint(&(env!("CARGO_PKG_VERSION"), path.as_os_str(), metadata.len(), time)))
}

pub struct CacheFile {
    folder: PathBuf,
    name: String,
}

impl CacheFile {
    pub fn of(scope: &Scope, args: &Args) -> Option<CacheFile> {
        (!args.no_cache).then_some(())?;
        let options = &scope.options;
        let key =
            fingerprint(&(program().ok()?, scope.root.as_os_str(), &options.rules, options.settings.fingerprint()));
        let folder = args.cache_dir.clone().unwrap_or_else(|| scope.root.join(FOLDER));
        // A checkout may hold a link of that name to anywhere.
        (args.cache_dir.is_some() || !folder.is_symlink())
            .then(|| CacheFile { folder, name: format!("{PREFIX}{key:016x}") })
    }

    pub fn read(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        _ = disk::open(&self.folder.join(&self.name))
            .and_then(|(file, _)| file.take(MOST_BYTES).read_to_end(&mut bytes));
        bytes
    }

    /// Of two runs at once, the later leaves its file. Each file is whole by itself.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // In a folder that has the user's files, this would hide them from git.
        if fs::read_dir(&self.folder)?.next().is_none() {
            _ = fs::write(self.folder.join(".gitignore"), "# Made by cudalint.\n*\n");
        }
        let mut new = tempfile::Builder::new().prefix(PREFIX).make_in(&self.folder, |path| File::create_new(path))?;
        new.write_all(bytes)?;
        new.persist(self.folder.join(&self.name))?;
        prune(&self.folder)
    }
}

fn prune(folder: &Path) -> io::Result<()> {
    let ours = fs::read_dir(folder)?.flatten().filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX));
    let mut files = Vec::from_iter(ours.filter_map(|it| Some((it.path(), it.metadata().ok()?))));
    files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
    let mut bytes = 0;
    for (at, (path, metadata)) in files.iter().enumerate() {
        bytes += metadata.len();
        if at >= MOST_FILES || bytes > MOST_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
