//! Finds the file that an `#include` means: beside the includer, on the search path, or anywhere in the project.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::{self, FileId, FileRole, PerFile, Sources};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{installed, lexer};

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// A list of `-I` folders, by its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SearchId(u64);

/// A header that a file has asked for, and what it got.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lookup {
    search: SearchId,
    header: Header,
    found: Option<FileId>,
}

/// Folders up, words that the folders' names share, whether it is private, and folders down. Likelier sorts first.
type Rank = (usize, Reverse<usize>, bool, usize);

/// An `#include` in any file of one folder.
type Request = (SearchId, Name, Header);

#[derive(Default)]
pub struct Includes {
    search_paths: FxHashMap<SearchId, Vec<PathBuf>>,
    by_file_name: FxHashMap<OsString, Vec<PathBuf>>,
    /// Folders that hold source files, whose headers are likely to be private to them.
    source_folders: FxHashMap<PathBuf, SourceFolder>,
    /// Each file's folder and name.
    folders: PerFile<OnceLock<Option<(Name, Name)>>>,
    found: RwLock<FxHashMap<Request, Option<FileId>>>,
    lookups: PerFile<Mutex<FxHashSet<Lookup>>>,
}

#[derive(Default)]
struct SourceFolder {
    sources: Vec<PathBuf>,
    has_main: OnceLock<bool>,
}

impl Includes {
    pub fn new(paths: &[PathBuf], other_files: &[PathBuf]) -> Includes {
        let mut includes = Includes::default();
        for path in paths.iter().chain(other_files) {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { continue };
            includes.by_file_name.entry(name.to_owned()).or_default().push(path.clone());
            if FileRole::of(path) != FileRole::Header {
                includes.source_folders.entry(folder.to_owned()).or_default().sources.push(path.clone());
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
        let id = SearchId(folders.iter().map(|it| name_key(&it.to_string_lossy())).fold(0, mix));
        self.search_paths.insert(id, folders);
        id
    }

    /// All that a file has asked for so far.
    pub fn lookups(&self, from: FileId) -> Vec<Lookup> {
        self.lookups.get(from).lock().unwrap_or_else(PoisonError::into_inner).iter().copied().collect()
    }

    /// Whether a lookup of an earlier run finds the same now.
    pub fn repeats(&self, sources: &Sources, from: FileId, Lookup { search, header, found }: Lookup) -> bool {
        self.search_paths.contains_key(&search) && self.find(sources, search, from, header) == found
    }

    pub fn find(&self, sources: &Sources, search: SearchId, from: FileId, header: Header) -> Option<FileId> {
        let found = self.find_for_folder(sources, search, from, header);
        self.lookups.get(from).lock().unwrap_or_else(PoisonError::into_inner).insert(Lookup { search, header, found });
        found
    }

    fn find_for_folder(&self, sources: &Sources, search: SearchId, from: FileId, header: Header) -> Option<FileId> {
        let path = sources.path(from);
        let search_now = || self.search(sources, search, path, header).map(|path| sources.id(&path));
        // The files of a folder get the same answer, except that none is sent to itself.
        let folder = self.folders.get(from).get_or_init(|| {
            let folder = path.parent().and_then(Path::to_str).map(Name::from);
            folder.zip(path.file_name().and_then(|name| name.to_str()).map(Name::from))
        });
        let Some((folder, _)) = folder.filter(|(_, own_name)| !header.name.ends_with(own_name.as_str())) else {
            return search_now();
        };
        let key = (search, folder, header);
        if let Some(&found) = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return found;
        }
        let found = search_now();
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
        let mut folders = self.search_paths.get(&search).map_or(&[][..], Vec::as_slice);
        if header.next {
            folders = &folders[folders.iter().position(|folder| from.starts_with(folder))? + 1..];
        }
        folders.iter().find_map(|folder| inside(folder)).or_else(|| {
            if header.next || name.is_absolute() || header.is_installed() && header.angled {
                return None;
            }
            // A generated header that git ignores is not among the project's paths, but may lie under a folder above.
            let listed = self.nearest(sources, from, name, header.is_installed());
            let above = || from.ancestors().skip(1).take_while(|it| self.holds_sources(it)).find_map(inside);
            listed.or_else(|| above().filter(|path| path != from))
        })
    }

    fn holds_sources(&self, folder: &Path) -> bool {
        self.source_folders.contains_key(folder)
    }

    fn holds_program(&self, sources: &Sources, folder: &Path) -> bool {
        let has_main = |path: &PathBuf| {
            let text = sources.text(sources.id(path)).unwrap_or_default();
            let words = || lexer::skim(text).map(|token| token.text);
            text.contains("main") && words().zip(words().skip(1)).any(|pair| matches!(pair, (b"main", b"(")))
        };
        self.source_folders.get(folder).is_some_and(|it| *it.has_main.get_or_init(|| it.sources.iter().any(has_main)))
    }

    /// The project's file whose path ends in `name`. Different files that are equally likely count as none.
    fn nearest(&self, sources: &Sources, from: &Path, name: &Path, is_installed: bool) -> Option<PathBuf> {
        let tail: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let candidates = self.by_file_name.get(tail.file_name()?)?.iter();
        let ends_alike =
            |path: &Path| path.as_os_str().as_encoded_bytes().ends_with(tail.as_os_str().as_encoded_bytes());
        let mut ranked: Vec<(Rank, &PathBuf)> = candidates
            .filter(|&path| ends_alike(path) && path.ends_with(&tail) && path != from)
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
        // A copy that another program keeps for itself yields to one in a common folder farther up.
        let is_foreign = |&((_, stem, is_private, _), path): &(Rank, &PathBuf)| {
            is_private && stem == Reverse(0) && path.parent().is_some_and(|it| self.holds_program(sources, it))
        };
        if ranked.len() > 1
            && is_foreign(&ranked[0])
            && let Some(common) = ranked.iter().position(|it| matches!(it.0, (.., 0 | 1)) && !is_foreign(it))
        {
            ranked.drain(..common);
        }
        let &(best, path) = ranked.first()?;
        let text = |path: &Path| sources.text(sources.id(path)).ok();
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

pub fn normalize(path: &Path) -> PathBuf {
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
