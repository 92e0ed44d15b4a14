//! The files of a project and how they hang together: who includes, defines and mentions what.
//!
//! Everything is worked out when first asked for, as a pure function of the files, so no answer depends on the order
//! of the questions. No lock is held while waiting for rayon.

mod alternatives;
mod anchor;
mod architectures;
mod branches;
mod build;
pub mod cache;
mod callers;
mod graph;
mod index;
mod jobs;
mod macro_body;
mod mentions;
mod models;
mod programs;
mod scanner;
pub mod settings;
mod sight;
mod solve;
mod summary;
#[cfg(test)]
mod tests;
mod unit_flags;
mod units;
mod users;
mod variants;
mod words;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cudalint_base::configuration::Configuration;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::source::{FileId, Files, PerFile, Skipped, Sources, Span};
use cudalint_syntax::preprocess::Preprocessor;
use cudalint_syntax::{Libraries, Outline, OutlineCache, PRELUDE};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::alternatives::{Alternative, Alternatives};
pub use self::anchor::Anchor;
use self::anchor::LineKeys;
pub use self::architectures::Architecture;
use self::branches::Branch;
use self::build::Builds;
pub use self::build::is_build_file;
use self::cache::{Cache, fingerprint};
use self::callers::Doers;
pub use self::callers::Topic;
use self::graph::Graph;
use self::index::Index;
pub use self::mentions::Mentioner;
use self::models::Models;
pub use self::models::{TORCH_CUDA_HEADERS, TORCH_HEADERS};
use self::programs::Programs;
pub use self::sight::Sight;
use self::unit_flags::UnitFlags;
use self::units::Units;
pub use self::variants::Variants;
use crate::settings::Settings;

pub struct Project {
    pub sources: Sources,
    pub settings: Settings,
    /// The observer is shown what each path knows at the statements that start in these places.
    pub watched: Vec<Span>,
    preprocessor: Preprocessor,
    outlines: OutlineCache,
    /// Sorted by path.
    files: Vec<FileId>,
    /// The deepest folder that holds all the files.
    folder: PathBuf,
    file_keys: PerFile<OnceLock<u64>>,
    line_keys: LineKeys,
    index: Index,
    graph: Graph,
    programs: Programs,
    units: Units,
    builds: Builds,
    unit_flags: PerFile<OnceLock<UnitFlags>>,
    branches: PerFile<OnceLock<Vec<Branch>>>,
    indirect_users: OnceLock<FxHashSet<FileId>>,
    models: Models,
    doers: Doers,
    cache: Option<Cache>,
}

/// A file with everything that it includes.
pub struct Unit {
    pub root: FileId,
    pub outline: Arc<Outline>,
    /// Those whose models it sees.
    pub libraries: Libraries,
    /// From preprocessing and outlining, in all its files.
    pub skipped: Vec<Skipped>,
}

/// One unit to analyze, independently of all others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub root: FileId,
    pub configuration: Configuration,
    /// The files whose functions are entry points here: the root, and the headers for which it is the chosen includer.
    pub owned: Vec<FileId>,
}

impl Project {
    /// `paths` are all the sources and build files under the project's root: absolute, sorted, and not yet read.
    pub fn new(files: Box<dyn Files>, paths: Vec<PathBuf>, settings: Settings) -> Project {
        Project::with_cache(files, paths, settings, None)
    }

    /// `cache` is what [`Project::saved_cache`] gave in a run of the same program with the same rules. Any other bytes make
    /// an empty cache.
    pub fn with_cache(files: Box<dyn Files>, paths: Vec<PathBuf>, settings: Settings, cache: Option<&[u8]>) -> Project {
        let (sources, count) = (Sources::new(files, PRELUDE), paths.len() + settings.other_files.len());
        let (build_files, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_build_file(path));
        let folder = common_folder(&paths);
        let environment = || fingerprint(&(folder.as_os_str(), settings.fingerprint()));
        let cache = cache.map(|bytes| Cache::open(bytes, environment(), &sources, count));
        Project {
            preprocessor: Preprocessor::new(
                &sources,
                &paths,
                &settings.other_files,
                &settings.flags,
                &settings.flags_by_file,
            ),
            outlines: OutlineCache::default(),
            files: paths.iter().map(|path| sources.id(path)).collect(),
            sources,
            settings,
            watched: Vec::new(),
            folder,
            cache,
            file_keys: PerFile::default(),
            line_keys: LineKeys::default(),
            index: Index::default(),
            graph: Graph::default(),
            programs: Programs::default(),
            units: Units::default(),
            builds: Builds::new(build_files),
            unit_flags: PerFile::default(),
            branches: PerFile::default(),
            indirect_users: OnceLock::new(),
            models: Models::default(),
            doers: Doers::default(),
        }
    }

    /// A hash of its path inside the project.
    fn file_key(&self, file: FileId) -> u64 {
        *self.file_keys.get(file).get_or_init(|| {
            let path = self.sources.path(file);
            let parts = path.strip_prefix(&self.folder).unwrap_or(path).iter();
            parts.map(|part| name_key(&part.to_string_lossy())).fold(0, mix)
        })
    }
}

/// The paths are sorted, so what holds the first and the last holds all.
fn common_folder(paths: &[PathBuf]) -> PathBuf {
    let ends = paths.first().zip(paths.last());
    let folder = ends.and_then(|(first, last)| first.ancestors().skip(1).find(|folder| last.starts_with(folder)));
    folder.map(PathBuf::from).unwrap_or_default()
}
