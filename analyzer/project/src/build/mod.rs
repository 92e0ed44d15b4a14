//! What a project's build files say about its macros, its standard and its GPUs. They are read, and never run.

mod cmake;
mod make;
mod python;
mod recipe;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cudalint_base::Name;
use cudalint_base::source::{Sources, is_source};
use rustc_hash::FxHashMap;

use self::recipe::{Define, Recipe};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    CMakeLists,
    Makefile,
    Setup,
    /// A `.cmake` file, or the template of a header.
    CMakePart,
    MakePart,
}

impl Kind {
    fn of(path: &Path) -> Option<Kind> {
        let name = path.file_name()?.to_str()?;
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Some(match (stem, extension) {
            ("CMakeLists", "txt") => Kind::CMakeLists,
            ("Makefile" | "makefile" | "GNUmakefile", "") => Kind::Makefile,
            ("setup", "py") => Kind::Setup,
            (_, "cmake") => Kind::CMakePart,
            (_, "in") if is_source(Path::new(stem)) => Kind::CMakePart,
            (_, "mk") => Kind::MakePart,
            ("Makefile" | "makefile", _) if !is_source(path) => Kind::MakePart,
            _ => return None,
        })
    }

    /// Whether a build can start from it.
    fn is_whole(self) -> bool {
        !matches!(self, Kind::CMakePart | Kind::MakePart)
    }
}

pub fn is_build_file(path: &Path) -> bool {
    Kind::of(path).is_some()
}

struct BuildFile {
    path: PathBuf,
    kind: Kind,
    recipe: OnceLock<Recipe>,
}

impl BuildFile {
    fn recipe(&self, sources: &Sources) -> &Recipe {
        self.recipe.get_or_init(|| {
            let read = |path: &Path| sources.text(sources.id(path)).unwrap_or_default();
            let (text, folder) = (read(&self.path), self.path.parent().unwrap_or(&self.path));
            let mut recipe = match self.kind {
                Kind::CMakeLists | Kind::CMakePart => cmake::read(text, folder),
                Kind::Makefile | Kind::MakePart => make::read(text, folder, &read),
                Kind::Setup => python::read(text, folder),
            };
            recipe.finish();
            recipe
        })
    }
}

/// What holds for a source in every build.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub struct Settled {
    pub macros: Vec<(Name, Name)>,
    pub standard: Option<&'static str>,
    /// Without any, it may be any.
    pub architectures: Vec<u32>,
}

pub struct Builds {
    files: Vec<BuildFile>,
    /// The files that govern each folder and all below it. A part governs what the nearest whole file above it does.
    by_folder: FxHashMap<PathBuf, Vec<usize>>,
    /// The files that name a folder outside their own.
    by_named_folder: OnceLock<FxHashMap<PathBuf, Vec<usize>>>,
}

impl Builds {
    pub fn new(paths: Vec<PathBuf>) -> Builds {
        let file = |path: PathBuf| Some(BuildFile { kind: Kind::of(&path)?, path, recipe: OnceLock::new() });
        let files: Vec<_> = paths.into_iter().filter_map(file).collect();
        let mut by_folder: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
        let mut parts = Vec::new();
        for (index, file) in files.iter().enumerate().filter(|(_, file)| file.kind.is_whole()) {
            by_folder.entry(file.path.parent().unwrap_or(&file.path).to_owned()).or_default().push(index);
        }
        for (index, file) in files.iter().enumerate().filter(|(_, file)| !file.kind.is_whole()) {
            let above = file.path.ancestors().find(|folder| by_folder.contains_key(*folder));
            parts.extend(above.or(file.path.parent()).map(|folder| (folder.to_owned(), index)));
        }
        parts.into_iter().for_each(|(folder, index)| by_folder.entry(folder).or_default().push(index));
        Builds { files, by_folder, by_named_folder: OnceLock::new() }
    }

    /// The files at and above a source's folder, a folder at a time from the nearest.
    fn above(&self, source: &Path) -> impl Iterator<Item = Vec<&BuildFile>> {
        let folders = source.ancestors().filter_map(|folder| self.by_folder.get(folder));
        folders.map(|indices| indices.iter().map(|&index| &self.files[index]).collect())
    }

    pub fn settled(&self, sources: &Sources, source: &Path) -> Settled {
        let mut settled = Settled::default();
        let (mut sure, mut all, mut is_open) = (BTreeMap::new(), Vec::new(), false);
        // A folder inherits from the `CMakeLists.txt` above it, unless it can be built on its own.
        let (mut is_nearest, mut inherits) = (true, true);
        for files in self.above(source) {
            let recipes = || files.iter().map(|file| (file.kind, file.recipe(sources)));
            for (kind, recipe) in recipes() {
                let own = recipe.sure.iter().filter(|_| is_nearest && kind.is_whole());
                let inherited = recipe.inherited.iter().filter(|_| inherits && kind.is_whole());
                sure.extend(own.chain(inherited).map(|&(name, value)| (name.as_str(), (name, value))));
                all.extend(&recipe.macros);
                settled.architectures.extend(&recipe.architectures);
                is_open |= recipe.has_open_architecture;
            }
            settled.standard = settled.standard.or_else(|| recipes().filter_map(|it| it.1.standard).max());
            inherits &= recipes().all(|(kind, it)| !kind.is_whole() || kind == Kind::CMakeLists && !it.is_project);
            is_nearest = false;
        }
        // One that some build gives another value, or takes back, is not sure.
        for &(name, value) in all {
            if sure.get(name.as_str()).is_some_and(|it| it.1 != value) {
                sure.remove(name.as_str());
            }
        }
        settled.macros = sure.into_values().filter_map(|(name, value)| Some((name, value?))).collect();
        settled.architectures.retain(|_| !is_open);
        settled.architectures.sort_unstable_by(|a, b| b.cmp(a));
        settled.architectures.dedup();
        settled
    }

    /// The nearest of a source's build files that a limit has kept from being read in full.
    pub fn cut_file(&self, sources: &Sources, source: &Path) -> Option<&Path> {
        self.above(source).flatten().find(|file| file.recipe(sources).is_cut).map(|file| &*file.path)
    }

    /// The macros that some build may set for a source.
    pub fn possible(&self, sources: &Sources, source: &Path) -> Vec<Define> {
        let by_named_folder = self.by_named_folder.get_or_init(|| {
            let mut table: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
            for (index, file) in self.files.iter().enumerate() {
                file.recipe(sources).named.iter().for_each(|it| table.entry(it.clone()).or_default().push(index));
            }
            table
        });
        let naming = source.ancestors().filter_map(|folder| by_named_folder.get(folder)).flatten();
        let files = self.above(source).flatten().chain(naming.map(|&index| &self.files[index]));
        files.flat_map(|file| file.recipe(sources).macros.iter().copied()).collect()
    }
}
