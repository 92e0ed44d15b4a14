//! What a result can depend on. Each question has an answer that a hash stands for, and can be asked again in a later run.

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::FileId;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint;
use crate::{Anchor, Project, Topic};

/// Most are named after the method of [`Project`] that answers them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// A file's contents and its own flags. The headers that it finds and misses are checked along with it.
    Text(FileId),
    /// Where an anchor is, and the text there.
    Place(Anchor),
    /// What the build files say of a source.
    Build(FileId),
    Owner(FileId),
    LikelyOwner(FileId),
    Definers(Name, FileId),
    DefinersOfMembers(Name, Name, FileId),
    Mentioners(Name, FileId),
    PossibleMentioners(Name, FileId),
    DeclarersOfMember(Name, FileId),
    CallersMay(Name, Topic),
    IsBound(Name),
    Survey(Survey),
}

/// What the functions of a unit that name a variable do to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Survey {
    pub root: FileId,
    pub configuration: Configuration,
    pub name: Name,
    /// Only the functions of that name count.
    pub in_callee: bool,
    pub variable: u64,
    /// Only so many functions count, from the first, of those that do anything to it.
    pub count: Option<usize>,
}

/// Answers the one kind of question that takes the engine.
pub type Surveyor<'a> = &'a dyn Fn(Survey) -> u64;

impl Question {
    pub(super) fn answer(self, project: &Project, surveyor: Surveyor) -> u64 {
        let sources = &project.sources;
        match self {
            Question::Text(file) => {
                let text = sources.text(file).map(|text| xxh3_64(text.as_bytes()));
                fingerprint(&(text, format!("{:?}", project.settings.flags_by_file.get(sources.path(file)))))
            }
            Question::Place(anchor) => fingerprint(&project.search_anchor(anchor).map(|it| (it, sources.snippet(it)))),
            Question::Build(root) => {
                let (builds, path) = (&project.builds, sources.path(root));
                let cut = builds.cut_file(sources, path).map(|it| it.as_os_str());
                fingerprint(&(builds.settled(sources, path), builds.possible(sources, path), cut))
            }
            Question::Owner(file) => fingerprint(&project.owner(file)),
            Question::LikelyOwner(file) => fingerprint(&project.likely_owner(file)),
            Question::Definers(name, from) => fingerprint(&project.definers(name, from)),
            Question::DefinersOfMembers(class, member, from) => {
                fingerprint(&project.definers_of_members(class, member, from))
            }
            Question::Mentioners(name, from) => fingerprint(&project.mentioners(name, from)),
            Question::PossibleMentioners(name, from) => fingerprint(&project.possible_mentioners(name, from)),
            Question::DeclarersOfMember(name, from) => fingerprint(&project.declarers_of_member(name, from)),
            Question::CallersMay(name, topic) => project.callers_may(name, topic).into(),
            Question::IsBound(name) => project.is_bound(name).into(),
            Question::Survey(survey) => surveyor(survey),
        }
    }
}
