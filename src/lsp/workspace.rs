//! What the threads of the server share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lsp_types::Uri;

use super::lines::Encoding;
use super::wire;
use crate::args::Args;
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::input::discover::{Discovery, Scope, discover_buffers};
use crate::input::disk::Disk;
use crate::input::roots;
use crate::paths;
use crate::report::Diagnostic;

#[derive(Clone)]
pub struct Buffer {
    /// As the client spells it.
    pub uri: Uri,
    pub version: i32,
    pub text: Arc<str>,
    /// The findings that were published for this very text.
    pub findings: Arc<[Diagnostic]>,
}

impl Buffer {
    /// The text that the analyzer's offsets count in, which has no byte-order mark.
    pub fn source(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }
}

pub type Buffers = BTreeMap<PathBuf, Buffer>;

pub struct Workspace {
    pub args: Args,
    pub catalog: Catalog,
    /// Stands for the working directory.
    pub folder: PathBuf,
    pub encoding: Encoding,
    buffers: Mutex<Buffers>,
    /// By the root of each project with an open file.
    caches: Mutex<BTreeMap<PathBuf, Cache>>,
    /// Counts the changes, each of which makes the work before it stale.
    changes: AtomicU64,
}

impl Workspace {
    pub fn new(args: &Args, folder: PathBuf, encoding: Encoding) -> Workspace {
        let (buffers, caches, changes) = Default::default();
        // To open a file is not to ask for it by name.
        let args = Args { force_exclude: true, ..args.clone() };
        Workspace { args, catalog: Catalog::built_in(), folder, encoding, buffers, caches, changes }
    }

    pub fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        // A new buffer stands for a CUDA source. It gets a folder, since the workspace's may be the whole file system.
        if let Some(name) = uri.as_str().strip_prefix("untitled:") {
            return Some(self.folder.join("untitled").join(name.replace(['/', ':'], "_") + ".cu"));
        }
        // A folder that is reached through a link has one name for all the files in it.
        let path = wire::path_of(uri)?;
        let resolved = path.parent().and_then(|folder| dunce::canonicalize(folder).ok()).zip(path.file_name());
        let resolved = resolved.map(|(folder, name)| folder.join(name)).filter(|it| it.starts_with(&self.folder));
        Some(resolved.unwrap_or_else(|| paths::absolute(&self.folder, &path)))
    }

    pub fn buffers(&self) -> MutexGuard<'_, Buffers> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change(&self, edit: impl FnOnce(&mut Buffers)) {
        let mut buffers = self.buffers();
        edit(&mut buffers);
        self.changes.fetch_add(1, Ordering::Relaxed);
    }

    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    /// The buffers, and the count of changes that led to them.
    pub fn snapshot(&self) -> (Buffers, u64) {
        let buffers = self.buffers();
        (buffers.clone(), self.changes())
    }

    /// Reads the configuration and lists the files afresh, so that no change on the disk is missed.
    pub fn discover(&self, buffers: &Buffers) -> Result<Discovery> {
        let overlay = buffers.iter().map(|(path, buffer)| (path.clone(), Arc::clone(&buffer.text).into())).collect();
        discover_buffers(Disk { overlay, ..Disk::default() }, &self.args, &self.catalog, &self.folder)
    }

    fn caches(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Cache>> {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cache(&self, scope: &Scope) -> Cache {
        let known = self.caches().get(&scope.root).filter(|it| it.is_for(scope)).cloned();
        // To look at a file in some other folder, such as the toolkit's, leaves nothing there.
        let is_stray = self.args.cache_dir.is_none() && scope.root != self.folder && !roots::is_marked(&scope.root);
        known.unwrap_or_else(|| {
            Cache::open(scope, &Args { no_cache: self.args.no_cache || is_stray, ..self.args.clone() })
        })
    }

    pub fn keep_cache(&self, root: &Path, cache: Cache) {
        self.caches().insert(root.to_owned(), cache);
    }

    /// Writes the caches of all other projects to the disk, and lets them go.
    pub fn close_all_but(&self, scopes: &[Scope]) {
        self.caches().retain(|root, cache| {
            scopes.iter().any(|it| it.root == *root) || {
                cache.save();
                false
            }
        });
    }
}
