//! Follows definitions up to the files that use them, and to the users of those, going by names alone.

use cudalint_base::Name;
use cudalint_base::source::FileId;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use super::summary::{Definition, Kind};
use super::words::Word;

/// A name by which other files can get at something.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Handle {
    name: Name,
    /// What a user must include, or for an external name be linked with.
    file: FileId,
    is_external: bool,
}

impl Project {
    /// The files that call into `named`, however indirectly, or share a class, a field or a global with it.
    pub(super) fn affected_by(&self, named: &[FileId]) -> FxHashSet<FileId> {
        let mut search = Search::new(self);
        let mut siblings = Vec::new();
        for &file in named {
            search.start_from(file);
            for name in self.globals_used_by(file) {
                search.add(Handle { name, file, is_external: true });
            }
            for field in self.summary(file).filled_fields.iter().copied().collect::<FxHashSet<_>>() {
                siblings.extend(self.sharers_of_field(field, file));
            }
            let classes: FxHashSet<_> = self.summary(file).definitions.iter().filter_map(|it| it.qualifier).collect();
            for class in classes {
                let Some(header) = search.class_header(class, file) else { continue };
                let files = self.files_mentioning(class).into_iter();
                siblings
                    .extend(files.filter(|&it| self.summary(it).defines_member_of(class) && self.can_see(it, header)));
            }
        }
        let mut users = search.run(|_| true);
        users.extend(siblings);
        users
    }

    /// The `wanted` files that use what `files` define, or what a wanted file defines with it, and so on.
    pub(super) fn users_of(&self, files: &[FileId], wanted: impl Fn(FileId) -> bool) -> FxHashSet<FileId> {
        let mut search = Search::new(self);
        files.iter().for_each(|&file| search.start_from(file));
        search.run(wanted)
    }

    fn sharers_of_field(&self, field: Name, file: FileId) -> Vec<FileId> {
        let mut files = self.files_mentioning(field);
        let has_field = |&it: &FileId| self.summary(it).has_member(Word::of(field.as_str())) && self.can_see(file, it);
        let headers: Vec<FileId> = files.iter().copied().filter(has_field).collect();
        files.retain(|&it| headers.iter().any(|&header| it != header && self.can_see(it, header)));
        files
    }

    /// The `extern` variables that a file names. What it stores in one is read by that variable's other users.
    fn globals_used_by(&self, file: FileId) -> impl Iterator<Item = Name> {
        let has_externs = move |&it: &FileId| it == file || memmem::find(self.text(it).as_bytes(), b"extern").is_some();
        let names = self.closure(file).iter().filter(has_externs).flat_map(|it| &self.summary(it).externs);
        names.copied().filter(move |name| self.summary(file).mentions(Word::of(name.as_str())))
    }

    /// Whether `file` may use what `other` declares. A header may lean on what its includer has included, but hardly
    /// one that many units share.
    pub(super) fn can_see(&self, file: FileId, other: FileId) -> bool {
        self.closure(file).contains(other)
            || !self.is_widely_included(file) && self.closure(self.likely_owner(file)).contains(other)
    }
}

struct Search<'a> {
    project: &'a Project,
    open: Vec<Handle>,
    seen: FxHashSet<Handle>,
    class_headers: FxHashMap<(Name, FileId), Option<FileId>>,
}

/// The files that mention a name.
struct Mentions {
    /// Those not yet found to use it.
    undecided: Vec<FileId>,
    declarers: Vec<FileId>,
}

impl<'a> Search<'a> {
    fn new(project: &'a Project) -> Search<'a> {
        Search { project, open: Vec::new(), seen: FxHashSet::default(), class_headers: FxHashMap::default() }
    }

    fn add(&mut self, handle: Handle) {
        if self.seen.insert(handle) {
            self.open.push(handle);
        }
    }

    fn start_from(&mut self, file: FileId) {
        for definition in &self.project.summary(file).definitions {
            let handle = self.handle(file, definition);
            // Only its includers can use what a file keeps to itself, and its own definitions are all here already.
            if handle.is_external || handle.file != file || self.project.is_included(file) {
                self.add(handle);
            }
        }
    }

    fn handle(&mut self, file: FileId, definition: &Definition) -> Handle {
        let class = definition.qualifier.and_then(|class| Some((class, self.class_header(class, file)?)));
        match class {
            Some((class, file)) if definition.name == "operator" => Handle { name: class, file, is_external: false },
            Some((_, file)) => Handle { name: definition.name, file, is_external: false },
            None => Handle { name: definition.name, file, is_external: definition.kind == Kind::External },
        }
    }

    /// The file that defines a class for `file`. There is none for a namespace.
    fn class_header(&mut self, class: Name, file: FileId) -> Option<FileId> {
        let project = self.project;
        *self.class_headers.entry((class, file)).or_insert_with(|| {
            let defines = |&it: &FileId| project.summary(it).defines_type(class);
            let visible = || project.files_mentioning(class).into_iter().filter(|&it| project.can_see(file, it));
            Some(file).filter(defines).or_else(|| visible().find(defines))
        })
    }

    fn run(mut self, wanted: impl Fn(FileId) -> bool) -> FxHashSet<FileId> {
        let project = self.project;
        let mut users = FxHashSet::default();
        let mut mentions: FxHashMap<Name, Mentions> = FxHashMap::default();
        let mut dependents: FxHashMap<FileId, FxHashMap<Word, Vec<&Definition>>> = FxHashMap::default();
        while let Some(handle) = self.open.pop() {
            let word = Word::of(handle.name.as_str());
            let Mentions { undecided, declarers } = mentions.entry(handle.name).or_insert_with(|| {
                let mut undecided = project.files_mentioning(handle.name);
                let declarers = undecided.iter().copied().filter(|&it| project.summary(it).declares(word)).collect();
                undecided.retain(|&file| wanted(file));
                Mentions { undecided, declarers }
            });
            let uses = |&mut file: &mut FileId| {
                // A header that happens to be read in a root's unit does not thereby use what the root defines.
                (file == handle.file || project.is_included(handle.file) && project.can_see(file, handle.file))
                    || handle.is_external
                        && declarers.iter().any(|&declarer| project.can_see(file, declarer))
                        && project.share(project.likely_owner(file), project.likely_owner(handle.file), handle.name)
            };
            for file in undecided.extract_if(.., uses) {
                users.insert(file);
                let by_word = dependents.entry(file).or_insert_with(|| project.summary(file).definitions_by_word());
                for definition in by_word.get(&word).into_iter().flatten() {
                    let next = self.handle(file, definition);
                    self.add(next);
                }
            }
        }
        users
    }
}
