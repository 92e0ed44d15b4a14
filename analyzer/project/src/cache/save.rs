//! Chooses what the next run gets: this run's results, and the earlier ones that nothing has been seen to outdate.

use std::sync::PoisonError;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::store::{Entry, Store};
use super::{Cache, Question, Survey};
use crate::Project;

/// The most bytes of entries in one cache. The oldest go first.
const CAPACITY: usize = 256 << 20;

impl Project {
    /// The bytes for the next run's [`Project::with_cache`]. `None` where this run has nothing to add.
    pub fn saved_cache(&self, surveyor: &(dyn Fn(Survey) -> u64 + Sync)) -> Option<Vec<u8>> {
        let cache = self.cache.as_ref()?;
        let mut entries = self.answered_entries(cache, surveyor);
        if entries.is_empty() {
            return None;
        }
        // This is how the results for a deleted file go, which nothing asks for.
        let is_text = |at: &u32| matches!(cache.asked[*at as usize].question, Question::Text(_));
        (0..cache.asked.count() as u32)
            .into_par_iter()
            .filter(is_text)
            .for_each(|at| _ = cache.answer(at, self, surveyor));
        let is_current =
            |it: &&Entry| it.reads.iter().all(|at| cache.asked[*at as usize].now.get().is_none_or(|it| it.1));
        entries.extend(cache.stored.iter().filter(is_current).cloned());
        let (mut keys, mut bytes) = (FxHashSet::default(), 0);
        entries.retain(|it| {
            keys.insert(it.key) && {
                bytes += it.value.len() + size_of_val(&it.reads[..]);
                bytes <= CAPACITY
            }
        });
        Some(self.store(cache, entries).to_bytes())
    }

    /// This run's entries, once each of their questions has its answer. Answering may add entries.
    fn answered_entries(&self, cache: &Cache, surveyor: &(dyn Fn(Survey) -> u64 + Sync)) -> Vec<Entry> {
        let mut all = Vec::new();
        loop {
            let fresh = std::mem::take(&mut *cache.fresh.lock().unwrap_or_else(PoisonError::into_inner));
            if fresh.is_empty() {
                return all;
            }
            fresh.par_iter().for_each(|it| it.reads.iter().for_each(|at| _ = cache.answer(*at, self, surveyor)));
            all.extend(fresh);
        }
    }

    /// With only the questions that these entries have asked.
    fn store(&self, cache: &Cache, mut entries: Vec<Entry>) -> Store {
        let mut used = Vec::from_iter(FxHashSet::from_iter(entries.iter().flat_map(|it| &it.reads).copied()));
        // A run asks them in this order, and stops at the first that has changed. Surveys cost the most.
        used.sort_by_key(|at| (matches!(cache.asked[*at as usize].question, Question::Survey(_)), *at));
        let places: FxHashMap<u32, u32> = used.iter().copied().zip(0..).collect();
        for entry in &mut entries {
            entry.reads.iter_mut().for_each(|at| *at = places[at]);
            entry.reads.sort_unstable();
        }
        let asked = used.iter().map(|at| &cache.asked[*at as usize]);
        let questions = Vec::from_iter(
            asked.map(|it| (it.question, it.now.get().map_or(it.stored, |it| Some(it.0)).unwrap_or_default())),
        );
        let lookups = questions.iter().filter_map(|(question, _)| match *question {
            Question::Text(file) => Some((file, self.preprocessor.includes.lookups(file))),
            _ => None,
        });
        Store {
            environment: cache.environment,
            paths: self.sources.paths().map(|it| it.as_os_str().to_owned()).collect(),
            lookups: lookups.collect(),
            questions,
            entries,
        }
    }
}
