//! Finds the file that an `#include` means: beside the includer, on the search path, or anywhere in the project.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::installed;
use crate::Name;
use crate::source::{self, FileId, Role, Sources};

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    pub name: Name,
    pub angled: bool,
    /// From `#include_next`.
    pub next: bool,
}

impl Header {
    /// From text that starts with `"name"` or `<name>`.
    pub fn parse(text: &str) -> Option<Header> {
        let angled = text.starts_with('<');
        let (name, _) = text.strip_prefix(['<', '"'])?.split_once(if angled { '>' } else { '"' })?;
        Some(Header { name: name.trim().replace('\\', "/").as_str().into(), angled, next: false })
    }

    pub fn is_installed(self) -> bool {
        installed::is_installed(&self.name)
    }
}

/// One of the project's distinct lists of `-I` folders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SearchId(usize);

#[derive(Default)]
pub struct Includes {
    search_paths: Vec<Vec<PathBuf>>,
    by_file_name: FxHashMap<OsString, Vec<PathBuf>>,
    /// Folders that hold source files, whose headers are likely to be private to them.
    source_folders: FxHashSet<PathBuf>,
    found: RwLock<FxHashMap<(SearchId, FileId, Header), Option<FileId>>>,
}

impl Includes {
    pub fn new(paths: &[PathBuf]) -> Includes {
        let mut includes = Includes::default();
        for path in paths {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { continue };
            includes.by_file_name.entry(name.to_owned()).or_default().push(path.clone());
            if Role::of(path) != Role::Header && !includes.source_folders.contains(folder) {
                includes.source_folders.insert(folder.to_owned());
            }
        }
        includes
    }

    pub fn add_search_path(&mut self, mut folders: Vec<PathBuf>, sources: &Sources) -> SearchId {
        let is_installed = |folder: &PathBuf| {
            (sources.is_file(&folder.join("cuda_runtime_api.h")) && sources.is_file(&folder.join("driver_types.h")))
                || sources.is_file(&folder.join("stdio.h")) && sources.is_file(&folder.join("unistd.h"))
        };
        folders.retain(|folder| !is_installed(folder));
        SearchId(self.search_paths.iter().position(|known| *known == folders).unwrap_or_else(|| {
            self.search_paths.push(folders);
            self.search_paths.len() - 1
        }))
    }

    pub fn find(&self, sources: &Sources, search: SearchId, from: FileId, header: Header) -> Option<FileId> {
        let key = (search, from, header);
        if let Some(&found) = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return found;
        }
        let found = self.search(sources, search, sources.path(from), header).map(|path| sources.id(&path));
        self.found.write().unwrap_or_else(PoisonError::into_inner).insert(key, found);
        found
    }

    fn search(&self, sources: &Sources, search: SearchId, from: &Path, header: Header) -> Option<PathBuf> {
        let name = Path::new(header.name.as_str());
        let inside = |folder: &Path| Some(normalize(&folder.join(name))).filter(|path| sources.is_file(path));
        if !header.angled
            && !header.next
            && let Some(beside) = from.parent().and_then(inside)
        {
            return Some(beside);
        }
        if installed::is_toolkit(&header.name) {
            return None;
        }
        let mut folders = self.search_paths.get(search.0).map_or(&[][..], Vec::as_slice);
        if header.next {
            folders = &folders[folders.iter().position(|folder| from.starts_with(folder))? + 1..];
        }
        folders.iter().find_map(|folder| inside(folder)).or_else(|| {
            if header.next || name.is_absolute() || header.is_installed() && header.angled {
                return None;
            }
            // Files such as `table.inc` are not among the project's paths, but lie under a folder above.
            let listed = self.nearest(sources, from, name, header.is_installed());
            let above = || from.ancestors().skip(1).take_while(|it| self.holds_sources(it)).find_map(inside);
            listed.or_else(|| above().filter(|path| path != from))
        })
    }

    fn holds_sources(&self, folder: &Path) -> bool {
        self.source_folders.contains(folder)
    }

    /// The project's file whose path ends in `name`. Different files that are equally likely count as none.
    fn nearest(&self, sources: &Sources, from: &Path, name: &Path, is_installed: bool) -> Option<PathBuf> {
        let tail: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let candidates = self.by_file_name.get(tail.file_name()?)?.iter();
        let mut ranked: Vec<_> = candidates
            .filter(|&path| path.ends_with(&tail) && path != from)
            .filter_map(|path| {
                // The folder that the build would name with `-I`.
                let base = path.ancestors().nth(tail.components().count())?;
                let (up, down) = source::steps(from.parent()?, base);
                let is_private = down > 0 && self.holds_sources(base);
                // `"math.h"` is the project's own only if it is close by.
                let is_shim = is_installed && (down > 1 || is_private);
                (!is_shim).then_some(((up, Reverse(shared_stem(from, path, up)), is_private, down), path))
            })
            .collect();
        ranked.sort();
        let &(best, path) = ranked.first()?;
        let text = |path: &Path| sources.text(sources.id(path)).ok().map(|file| &file.text);
        let mut rivals = ranked.iter().skip(1).take_while(|(rank, _)| *rank == best);
        rivals.all(|(_, rival)| text(rival) == text(path)).then(|| path.clone())
    }
}

/// How many leading words the first folders in which two paths differ have in common, as `fft-cuda` and `fft-omp` do.
fn shared_stem(from: &Path, to: &Path, up: usize) -> usize {
    let depth = from.components().count().saturating_sub(up + 1);
    let folder = |path: &Path| path.iter().nth(depth).unwrap_or_default().to_string_lossy().into_owned();
    let (from, to) = (folder(from), folder(to));
    from.split(['-', '_']).zip(to.split(['-', '_'])).take_while(|(a, b)| a == b).count()
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}
