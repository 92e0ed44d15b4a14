//! What a field, a global or a parameter holds when no path shows it: the kind of memory and the extent that all the
//! code which sets it agrees on.
//!
//! 1. [`names`] and [`tables`] say which variable each unknown pointer was read from.
//! 2. [`survey`] runs the functions that name a variable from a blank state, and reports nothing. [`watch`] keeps what
//!    each does to variables, as [`records`]. A function is surveyed once in a run, when a question first leads to it.
//! 3. [`search`] gathers the records of a variable. From them, [`solve`] finds all that a pointer may hold, and
//!    [`counts`] which numbers are copies of each other.
//! 4. [`apply`] gives the answer to a pointer when it is used. Code out of sight may set the variable too, so the
//!    answer is an assumption.
//!
//! The same records say what a class does wrong as a whole ([`owners`]), and whether a call may look at the last error
//! ([`checks`]).

mod apply;
mod checks;
mod counts;
mod formula;
mod functions;
pub(crate) mod names;
mod owners;
mod records;
mod search;
pub(crate) mod solve;
pub(crate) mod survey;
mod tables;
mod watch;

use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::FileId;
use cudalint_project::Project;
use cudalint_project::cache::{Question, Reads, Survey, fingerprint, unrecorded};
use rustc_hash::FxHashMap;

use self::functions::Functions;
use self::records::{Records, VariableId};

/// The roots of some units, and what the search for them has read.
type Users = (Vec<FileId>, Reads);

/// What all the units of one run share. Each entry depends on its key alone, and not on who asks first.
#[derive(Default)]
pub struct ProjectFacts {
    /// Nothing is inferred.
    is_off: bool,
    units: Cache<(FileId, Configuration), Functions>,
    users: Cache<(Name, Option<Name>, FileId), Users>,
    configurations: Cache<(FileId, Configuration), Configuration>,
}

impl ProjectFacts {
    /// For a run that only checks findings which rest on no inference.
    pub fn none() -> ProjectFacts {
        ProjectFacts { is_off: true, ..ProjectFacts::default() }
    }

    /// Hands the surveys of this run to the project's cache.
    pub fn keep(&self, project: &Project) {
        self.units.values().iter().for_each(|functions| functions.keep(project));
    }

    /// Stands for all that [`ProjectFacts::surveyed`] says of a variable. An edit that leaves it as it is costs nothing
    /// in the units that have asked.
    pub fn answer(&self, project: &Project, survey: Survey) -> u64 {
        let mut said = Vec::new();
        self.surveyed(project, survey, |records| {
            said.push(fingerprint(&(
                records.of(VariableId(survey.variable)),
                records.is_unfinished,
                records.has_unknown_release,
            )));
            if Some(said.len()) == survey.count { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        fingerprint(&said)
    }

    /// Shows `read` the records of each function that has something to say on the question, until it breaks off.
    fn surveyed(&self, project: &Project, survey: Survey, mut read: impl FnMut(&Records) -> ControlFlow<()>) {
        let (mut shown, mut count) = (0, None);
        unrecorded(|| {
            self.functions(project, survey.root, survey.configuration).read(
                project,
                self,
                survey.name,
                survey.in_callee,
                |it| {
                    if !it.is_unfinished && !it.has_unknown_release && it.of(VariableId(survey.variable)).is_empty() {
                        return ControlFlow::Continue(());
                    }
                    shown += 1;
                    read(it).map_break(|()| count = Some(shown))
                },
            )
        });
        project.note(|| [Question::Survey(Survey { count, ..survey })]);
    }

    /// One entry serves all the configurations that a unit cannot tell apart.
    fn functions(&self, project: &Project, root: FileId, configuration: Configuration) -> Arc<Functions> {
        let own = *self.configurations.get((root, configuration), || project.host_configuration(root, configuration));
        self.units.get((root, own), || Functions::new(project, self, root, own))
    }

    /// The units that may use a name which this file declares, with its own first. With a class, only its members
    /// count.
    fn units_with(&self, project: &Project, name: Name, class: Option<Name>, file: FileId) -> Vec<FileId> {
        let search = || {
            let home = project.owner(file);
            let others = class.map_or_else(
                || project.possible_mentioners(name, file),
                |it| project.definers_of_members(it, name, file),
            );
            [home].into_iter().chain(others.into_iter().filter(|unit| *unit != home)).collect()
        };
        let (units, reads) = &*self.users.get((name, class, file), || Reads::of(search));
        reads.replay();
        units.clone()
    }
}

/// A thread that wants a value which another is making waits for it.
struct Cache<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    fn values(&self) -> Vec<Arc<V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().filter_map(|slot| slot.get().cloned()).collect()
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let slot = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        Arc::clone(slot.get_or_init(|| Arc::new(make())))
    }
}
