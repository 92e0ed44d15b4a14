//! Keeps results from one run to the next.
//!
//! While a result is made, each [`Question`] that it asks of the project is noted. A later run asks those questions again,
//! and takes the result only if every answer is the same. So an edit costs the results that read the edited text, or for
//! which it changes an answer, such as who defines a name.

mod question;
mod reads;
mod save;
mod store;

use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use cudalint_base::source::{FileId, PerFile, Sources};
use cudalint_syntax::preprocess::includes::Lookup;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

pub use self::question::{Question, Survey, Surveyor};
pub use self::reads::{Reads, unrecorded};
use self::store::{Entry, Store, encode};
use crate::Project;

/// Stands for a value in comparisons between runs.
pub fn fingerprint(value: &impl Serialize) -> u64 {
    xxh3_64(&encode(value))
}

/// What a result is of, which its key starts with.
#[derive(Serialize)]
pub enum Subject {
    EnteredFiles,
    Surveys,
    Job,
    Checks,
    Release,
}

struct Asked {
    question: Question,
    /// The answer that the stored entries rest on.
    stored: Option<u64>,
    /// The answer now, and whether those entries may keep resting on it.
    now: OnceLock<(u64, bool)>,
}

#[derive(Default)]
pub(crate) struct Cache {
    environment: u64,
    asked: boxcar::Vec<Asked>,
    numbers: RwLock<FxHashMap<Question, u32>>,
    /// The commonest questions need no lock.
    texts: PerFile<OnceLock<u32>>,
    lookups: FxHashMap<FileId, Vec<Lookup>>,
    stored: Vec<Entry>,
    by_key: FxHashMap<u128, usize>,
    fresh: Mutex<Vec<Entry>>,
}

impl Cache {
    /// `sources` has met no file yet, and gives the stored ones their old ids. `files` counts those of the project.
    pub fn open(bytes: &[u8], environment: u64, sources: &Sources, files: usize) -> Cache {
        // The paths of deleted files keep their ids, until there are too many.
        let is_of_use = |it: &Store| it.environment == environment && it.paths.len() <= 2 * files + 10_000;
        let store = Store::from_bytes(bytes).filter(is_of_use).unwrap_or_default();
        store.paths.iter().for_each(|path| _ = sources.id(path.as_ref()));
        let asked =
            |&(question, answer): &(Question, u64)| Asked { question, stored: Some(answer), now: OnceLock::new() };
        Cache {
            environment,
            asked: store.questions.iter().map(asked).collect(),
            numbers: RwLock::new(store.questions.iter().map(|it| it.0).zip(0..).collect()),
            lookups: store.lookups.into_iter().collect(),
            by_key: store.entries.iter().map(|it| it.key).zip(0..).collect(),
            stored: store.entries,
            ..Cache::default()
        }
    }

    fn number(&self, question: Question) -> u32 {
        let find = || {
            let known = self.numbers.read().unwrap_or_else(PoisonError::into_inner).get(&question).copied();
            known.unwrap_or_else(|| {
                let add = || self.asked.push(Asked { question, stored: None, now: OnceLock::new() }) as u32;
                *self.numbers.write().unwrap_or_else(PoisonError::into_inner).entry(question).or_insert_with(add)
            })
        };
        if let Question::Text(file) = question { *self.texts.get(file).get_or_init(find) } else { find() }
    }

    /// The answer to a question now, and whether the stored entries may keep resting on it. Two threads may both work
    /// it out: neither can wait for the other, since one answer may need others.
    fn answer(&self, number: u32, project: &Project, surveyor: Surveyor) -> (u64, bool) {
        let Asked { question, stored, now } = &self.asked[number as usize];
        now.get().copied().unwrap_or_else(|| {
            let answer = unrecorded(|| question.answer(project, surveyor));
            let finds_the_same = || {
                let Question::Text(file) = *question else { return true };
                let mut lookups = self.lookups.get(&file).into_iter().flatten();
                lookups.all(|it| project.preprocessor.includes.repeats(&project.sources, file, *it))
            };
            let is_same = *stored == Some(answer) && finds_the_same();
            *now.get_or_init(|| (answer, is_same))
        })
    }
}

impl Project {
    /// The running work rests on the answers to these.
    pub fn note<I: IntoIterator<Item = Question>>(&self, questions: impl FnOnce() -> I) {
        if let Some(cache) = &self.cache {
            reads::note(|| questions().into_iter().map(|it| cache.number(it)));
        }
    }

    /// The running work rests on what `answer` gives, and not on how it comes to that.
    pub(crate) fn ask<T>(&self, question: Question, answer: impl FnOnce() -> T) -> T {
        self.note(|| [question]);
        unrecorded(answer)
    }

    /// What an earlier run has kept under this key, if all that it rests on still holds.
    pub fn recall<T: DeserializeOwned>(
        &self,
        key: &(Subject, impl Serialize),
        surveyor: Surveyor,
    ) -> Option<(T, Reads)> {
        let cache = self.cache.as_ref()?;
        let entry = &cache.stored[*cache.by_key.get(&xxh3_128(&encode(key)))?];
        entry.reads.iter().all(|number| cache.answer(*number, self, surveyor).1).then_some(())?;
        Some((postcard::from_bytes(&entry.value).ok()?, Reads(entry.reads.iter().copied().collect())))
    }

    pub fn keep(&self, key: &(Subject, impl Serialize), value: &impl Serialize, reads: &Reads) {
        if let Some(cache) = &self.cache {
            let entry =
                Entry { key: xxh3_128(&encode(key)), reads: reads.0.iter().copied().collect(), value: encode(value) };
            cache.fresh.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        }
    }

    /// The result of `work`, from an earlier run if it can be. The key holds all that `work` is given, and `work` does
    /// not run the engine.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: &(Subject, impl Serialize),
        work: impl FnOnce() -> T,
    ) -> T {
        self.recall(key, &no_surveys).map(|it| it.0).unwrap_or_else(|| {
            let (value, reads) = Reads::of(work);
            self.keep(key, &value, &reads);
            value
        })
    }
}

/// The [`Surveyor`] for work that does not run the engine, and so asks for no survey.
pub fn no_surveys(_: Survey) -> u64 {
    unreachable!("only the engine asks for a survey")
}
