//! Which units are linked into one program, judged with no build: by where the `main`s are and by shared headers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudalint_base::Name;
use cudalint_base::configuration::{ARCHITECTURE, Configuration};
use cudalint_base::source::{self, FileId, PerFile};
use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use super::cache::Question;
use super::scanner::MAINS;
use super::summary::Summary;
use super::words::{self, Word};

#[derive(Default)]
pub struct Programs {
    homes: PerFile<OnceLock<Home>>,
    mains: OnceLock<Mains>,
    exporters: Mutex<FxHashMap<Name, Arc<[FileId]>>>,
}

#[derive(Default)]
struct Mains {
    roots: FxHashSet<FileId>,
    /// Every folder with a `main` at or below it.
    folders: FxHashMap<PathBuf, Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    here: usize,
    below: usize,
}

/// The nearest folder round a unit that has a `main` at or below it. A library's home holds its users' homes.
#[derive(Default)]
struct Home {
    folder: PathBuf,
    mains: Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    None,
    /// One may take from the other a definition that its own program lacks.
    Borrowed,
    Same,
}

impl Project {
    /// The other units that may define a function or a global of this name, in groups of equal distance from `from`,
    /// nearest first. For a method, `name` is its last identifier. Units that belong to another program are left out.
    pub fn definers(&self, name: Name, from: FileId) -> Vec<Vec<FileId>> {
        self.ask(Question::Definers(name, from), || self.search_definers(name, from))
    }

    fn search_definers(&self, name: Name, from: FileId) -> Vec<Vec<FileId>> {
        let name = Name::from(name.trim_start_matches('~'));
        let name = if is_operator(&name) { Name::from("operator") } else { name };
        let exporters = self.exporters(name);
        if exporters.is_empty() {
            return Vec::new();
        }
        let from = self.owner(from);
        let others = exporters.iter().filter(|&&unit| unit != from);
        let mut linked: Vec<_> = others.map(|&unit| (unit, self.link(from, unit, name))).collect();
        let at_home = exporters.contains(&from) || linked.iter().any(|it| it.1 == Link::Same);
        linked.retain(|it| it.1 == if at_home { Link::Same } else { Link::Borrowed });
        let distance = |it: &(FileId, Link)| source::steps(self.folder(from), self.folder(it.0));
        linked.sort_by_cached_key(distance);
        linked.chunk_by(|a, b| distance(a) == distance(b)).map(|group| group.iter().map(|it| it.0).collect()).collect()
    }

    /// The other units of the same program as `from` whose own files mention this name, be it through a macro. They are
    /// sorted by path.
    pub fn mentioners(&self, name: Name, from: FileId) -> Vec<FileId> {
        self.ask(Question::Mentioners(name, from), || self.sharers(name, from, self.files_naming(name).iter()))
    }

    /// The [`Project::mentioners`], and the units in which `##` may make the name. It is for a caller that opens them.
    pub fn possible_mentioners(&self, name: Name, from: FileId) -> Vec<FileId> {
        let search = || self.sharers(name, from, self.files_perhaps_naming(name).iter());
        self.ask(Question::PossibleMentioners(name, from), search)
    }

    /// The units whose own files define members of a class of the file `from`, sorted by path. Those in which a macro
    /// may define one count only if they name `member`.
    pub fn definers_of_members(&self, class: Name, member: Name, from: FileId) -> Vec<FileId> {
        let search = || {
            let mut files = self.files_mentioning(class);
            let mut by_macro = Vec::from_iter(self.macro_users(class, &files).iter());
            by_macro.extend(files.iter().filter(|&&file| self.summary(file).gives_to_macro(class)));
            files.retain(|&file| self.summary(file).defines_member_of(class));
            if !by_macro.is_empty() {
                let naming = self.files_perhaps_naming(member);
                files.extend(by_macro.into_iter().filter(|&file| naming.contains(file)));
            }
            self.units_of(files.into_iter().filter(|&file| self.closure(self.likely_owner(file)).contains(from)))
        };
        self.ask(Question::DefinersOfMembers(class, member, from), search)
    }

    /// The other units of the same program as `from` that have a class with a member of this name, sorted by path.
    pub fn declarers_of_member(&self, name: Name, from: FileId) -> Vec<FileId> {
        let search = || {
            self.sharers(name, from, self.files_mentioning(name).into_iter().filter(|&it| self.has_member(it, name)))
        };
        self.ask(Question::DeclarersOfMember(name, from), search)
    }

    fn sharers(&self, name: Name, from: FileId, files: impl Iterator<Item = FileId>) -> Vec<FileId> {
        let (from, mut units) = (self.owner(from), self.units_of(files));
        units.retain(|&unit| unit != from && self.share(from, unit, name));
        units
    }

    /// A configuration without the macros that neither the unit nor its headers name, and without `__CUDA_ARCH__`.
    pub fn host_configuration(&self, root: FileId, configuration: Configuration) -> Configuration {
        let is_named = |name: &str| {
            let finder = Finder::new(name);
            self.closure(root).iter().any(|file| words::occurs(&finder, self.text(file)))
        };
        Configuration::default()
            .with(configuration.assignments().filter(|(name, _)| *name != ARCHITECTURE && is_named(name)))
    }

    /// Whether the name can mean the same thing in two units.
    pub(super) fn share(&self, a: FileId, b: FileId, name: Name) -> bool {
        match self.link(a, b, name) {
            Link::None => false,
            Link::Same => true,
            Link::Borrowed => {
                let exporters = self.exporters(name);
                let lacks = |unit| exporters.iter().all(|&other| self.link(unit, other, name) != Link::Same);
                exporters.contains(&a) && lacks(b) || exporters.contains(&b) && lacks(a)
            }
        }
    }

    fn units_of(&self, files: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
        let mut units: Vec<FileId> = files.into_iter().map(|file| self.owner(file)).collect();
        units.sort_by_key(|&unit| self.sources.path(unit).as_os_str());
        units.dedup();
        units
    }

    /// The units of all programs that define this name for others, sorted by path.
    fn exporters(&self, name: Name) -> Arc<[FileId]> {
        let known = || self.programs.exporters.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(units) = known().get(&name) {
            return Arc::clone(units);
        }
        let files = self.files_mentioning(name).into_iter().filter(|&file| self.summary(file).exports(name));
        let units: Arc<[FileId]> = self.units_of(files).into();
        known().insert(name, Arc::clone(&units));
        units
    }

    fn link(&self, a: FileId, b: FileId, name: Name) -> Link {
        if a == b {
            return Link::Same;
        }
        let mains = self.mains();
        if mains.roots.contains(&a) && mains.roots.contains(&b) {
            return Link::None;
        }
        let (home_a, home_b) = (self.home(a), self.home(b));
        let (up, down) = source::steps(&home_a.folder, &home_b.folder);
        let nested = up == 0 || down == 0;
        let outer = if up == 0 { home_a.mains } else { home_b.mains };
        let is_beside = source::steps(self.sources.path(a), self.sources.path(b)) == (1, 1);
        if is_beside || up + down == 0 && outer.here > 0 || nested && outer.below <= 1 {
            return Link::Same;
        }
        let word = Word::of(name.as_str());
        // Members' names are too common to tie two programs together, unless one defines this very method.
        let defines_method = |header: &Summary, unit| {
            let mut definitions = self.summary(unit).definitions.iter();
            definitions.any(|it| it.name == name && it.qualifier.is_some_and(|class| header.defines_type(class)))
        };
        let declares = |header: &Summary| {
            header.declares(word)
                || header.has_member(word) && (nested || defines_method(header, a) || defines_method(header, b))
        };
        let declares_by_hand = |user, definer| {
            let (user, definer) = (self.summary(user), self.summary(definer));
            user.declares(word) && !user.exports(name) && definer.exports(name) && name != "operator"
        };
        let (of_a, of_b) = (self.closure(a), self.closure(b));
        if of_a.iter().any(|file| of_b.contains(file) && declares(self.summary(file))) {
            if nested { Link::Same } else { Link::Borrowed }
        } else if nested && (declares_by_hand(a, b) || declares_by_hand(b, a)) {
            Link::Borrowed
        } else {
            Link::None
        }
    }

    fn folder(&self, file: FileId) -> &Path {
        self.sources.path(file).parent().unwrap_or(Path::new(""))
    }

    fn home(&self, unit: FileId) -> &Home {
        self.programs.homes.get(unit).get_or_init(|| {
            let found = self.folder(unit).ancestors().find_map(|folder| self.mains().folders.get_key_value(folder));
            found.map_or_else(Home::default, |(folder, &mains)| Home { folder: folder.clone(), mains })
        })
    }

    fn mains(&self) -> &Mains {
        self.programs.mains.get_or_init(|| {
            let files = MAINS.into_iter().flat_map(|it| self.files_mentioning(it.into()));
            let roots = files.filter(|&file| self.summary(file).has_main).map(|file| self.owner(file)).collect();
            let mut mains = Mains { roots, folders: FxHashMap::default() };
            for &root in &mains.roots {
                for (height, folder) in self.folder(root).ancestors().enumerate() {
                    let count = mains.folders.entry(folder.to_owned()).or_default();
                    count.here += usize::from(height == 0);
                    count.below += 1;
                }
            }
            mains
        })
    }
}

fn is_operator(name: &str) -> bool {
    name.strip_prefix("operator").is_some_and(|rest| rest.starts_with(|c: char| !c.is_alphanumeric() && c != '_'))
}
