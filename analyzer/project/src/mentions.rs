//! Who may use a name, going by the words under every branch of an `#if` and in the bodies of macros.

use cudalint_base::Name;
use cudalint_base::source::{FileId, FileSet};
use rustc_hash::FxHashSet;

use super::Project;
use super::summary::Kind;
use super::words::Word;

#[derive(Default)]
pub struct Mentions {
    /// The other units of the program that have the name, or a macro that leads to it.
    pub units: Vec<FileId>,
    /// The functions that have either, in these units or in the asker's.
    pub functions: Vec<Mentioner>,
}

pub struct Mentioner {
    /// That of its class for a constructor or a destructor, and `operator` for any operator.
    pub name: Name,
    pub is_constructor_or_destructor: bool,
}

impl Project {
    /// The files that have this name, and those that get it from a macro or from an unlisted header.
    pub(super) fn files_naming(&self, name: Name) -> FileSet {
        let (mut direct, word) = (self.files_mentioning(name), Word::of(name.as_str()));
        let unlisted = Vec::from_iter(self.unlisted_headers().iter().filter(|&&it| self.summary(it).mentions(word)));
        let includers = unlisted.iter().flat_map(|&&it| self.includers(it)).copied();
        direct.extend(unlisted.iter().copied());
        direct.iter().copied().chain(includers).chain(self.macro_users(name, &direct).iter()).collect()
    }

    /// The files that use a macro which leads to this name. `direct` have the name itself.
    pub(super) fn macro_users(&self, name: Name, direct: &[FileId]) -> FileSet {
        self.users_of_macros(direct.iter().flat_map(|&home| self.macros_in(home, name)).collect())
    }

    /// Those of [`Project::files_naming`], and the files that use a macro which may paste this name together.
    pub(super) fn files_perhaps_naming(&self, name: Name) -> FileSet {
        let pasting = |&home: &FileId| {
            self.summary(home).pasted.iter().filter(move |it| it.1.may_be(name)).map(move |it| (it.0, home))
        };
        let mut files = self.files_naming(name);
        files.extend(self.users_of_macros(self.pasters().iter().flat_map(pasting).collect()).iter());
        files
    }

    fn macros_in(&self, home: FileId, name: Name) -> impl Iterator<Item = (Name, FileId)> {
        self.summary(home).macros_with(Word::of(name.as_str())).map(move |it| (it, home))
    }

    /// The files that use one of these macros, be it through others. Each comes with the file that defines it.
    fn users_of_macros(&self, mut pending: Vec<(Name, FileId)>) -> FileSet {
        let (mut seen, mut users) = (FxHashSet::default(), FileSet::default());
        while let Some((name, home)) = pending.pop() {
            if seen.insert((name, home)) {
                for file in self.files_mentioning(name).into_iter().filter(|&it| self.can_see(it, home)) {
                    users.insert(file);
                    pending.extend(self.macros_in(file, name));
                }
            }
        }
        users
    }

    pub fn mentions(&self, name: Name, from: FileId) -> Mentions {
        let (mut mentions, mut names, mut next) = (Mentions::default(), vec![name], 0);
        while let Some(&name) = names.get(next) {
            next += 1;
            let (units, word) = (self.mentioners(name, from), Word::of(name.as_str()));
            let files = FileSet::from_iter(units.iter().chain([&from]).flat_map(|root| self.closure(*root).iter()));
            for summary in files.iter().map(|file| self.summary(file)).filter(|it| it.mentions(word)) {
                let others = summary.definitions.iter().filter(|it| it.name != name);
                for user in others.filter(|it| summary.stream[it.words.clone()].contains(&word)) {
                    match user.kind {
                        Kind::Macro if !names.contains(&user.name) => names.push(user.name),
                        Kind::Macro | Kind::Type => {}
                        Kind::External | Kind::Included => mentions.functions.push(Mentioner {
                            name: user.name,
                            is_constructor_or_destructor: user.qualifier == Some(user.name),
                        }),
                    }
                }
            }
            mentions.units.extend(Vec::from_iter(units.into_iter().filter(|it| !mentions.units.contains(it))));
        }
        mentions
    }
}
