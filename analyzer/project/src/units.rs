//! Preprocesses and outlines units, and keeps the most recently used.
//!
//! What headers come to is mostly shared between units and kept for the whole run. Only a unit's own part is dropped.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, Skipped};
use cudalint_syntax::preprocess::{Preprocessed, lexer};
use cudalint_syntax::{Item, Outline};
use rustc_hash::FxHashMap;

use super::cache::Question;
use super::{Project, Unit, words};

/// How many of the units' own tokens are kept. With its share of parsed declarations, a token takes over 100 bytes.
const KEPT_TOKENS: usize = 600_000;
/// About how many tokens take the room of a unit's table of macros.
const MACROS_WEIGHT: usize = 200;

type Key = (FileId, Configuration);

pub struct Prepared {
    pub preprocessed: Preprocessed,
    unit: OnceLock<Arc<Unit>>,
}

impl Prepared {
    fn weight(&self) -> usize {
        self.preprocessed.own_tokens + self.preprocessed.files.len() + MACROS_WEIGHT
    }
}

#[derive(Default)]
pub struct Units(Mutex<Recent>);

#[derive(Default)]
struct Recent {
    entries: FxHashMap<Key, (u64, Arc<Prepared>)>,
    by_last_use: BTreeMap<u64, Key>,
    clock: u64,
    weight: usize,
}

impl Recent {
    fn get(&mut self, key: Key) -> Option<Arc<Prepared>> {
        let (last_use, prepared) = self.entries.get_mut(&key)?;
        self.clock += 1;
        self.by_last_use.remove(&std::mem::replace(last_use, self.clock));
        self.by_last_use.insert(self.clock, key);
        Some(Arc::clone(prepared))
    }

    /// Gives back what no longer fits, to be dropped outside the lock.
    fn insert(&mut self, key: Key, prepared: &Arc<Prepared>) -> Vec<Arc<Prepared>> {
        let mut evicted = Vec::new();
        self.weight += prepared.weight();
        while self.weight > KEPT_TOKENS
            && let Some((_, oldest)) = self.by_last_use.pop_first()
            && let Some((_, old)) = self.entries.remove(&oldest)
        {
            self.weight -= old.weight();
            evicted.push(old);
        }
        self.clock += 1;
        self.by_last_use.insert(self.clock, key);
        self.entries.insert(key, (self.clock, Arc::clone(prepared)));
        evicted
    }
}

impl Project {
    /// `None` where a configuration other than the default reaches an `#error` that the default does not.
    pub fn unit(&self, root: FileId, configuration: Configuration) -> Option<Arc<Unit>> {
        let prepared = self.accepted(root, configuration)?;
        let Preprocessed { expansion, skipped, files, .. } = &prepared.preprocessed;
        let unit = || {
            let (outline, mut skipped) = (self.outlines.outline(expansion), skipped.clone());
            self.collect_unread(&outline, &mut skipped);
            skipped.extend(self.unread_flags(root));
            Arc::new(Unit { root, outline, libraries: self.libraries_named_in(files), skipped })
        };
        Some(Arc::clone(prepared.unit.get_or_init(unit)))
    }

    /// The text at namespace scope that is no declaration. Most of it is a macro out of sight, and has no CUDA in it.
    fn collect_unread(&self, outline: &Outline, unread: &mut Vec<Skipped>) {
        let has_cuda = |it: &&Skipped| lexer::skim(self.sources.snippet(it.span)).any(|word| words::is_cuda(word.text));
        unread.extend(outline.skipped.iter().filter(has_cuda).cloned());
        let mut pending = vec![&outline.items];
        while let Some(items) = pending.pop() {
            for item in items {
                match item {
                    Item::Include(included) => self.collect_unread(included, unread),
                    Item::Namespace { items, .. } => pending.push(items),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn accepted(&self, root: FileId, configuration: Configuration) -> Option<Arc<Prepared>> {
        let prepared = self.prepared(root, configuration);
        let errors = &prepared.preprocessed.errors;
        let is_accepted = errors.is_empty() || {
            let default = self.prepared(root, Configuration::default());
            errors.iter().all(|error| default.preprocessed.errors.contains(error))
        };
        is_accepted.then_some(prepared)
    }

    /// A configuration with the macros that the build surely sets added to it.
    pub(super) fn completed(&self, root: FileId, configuration: Configuration) -> Configuration {
        let mut complete = self.unit_flags(root).macros.with(configuration.assignments());
        complete.is_device_pass = configuration.is_device_pass;
        complete
    }

    pub(super) fn prepared(&self, root: FileId, configuration: Configuration) -> Arc<Prepared> {
        let prepared = self.recent_or_new(root, configuration);
        let Preprocessed { files, guarded, .. } = &prepared.preprocessed;
        self.note(|| files.iter().chain(guarded).copied().map(Question::Text).chain([Question::Build(root)]));
        prepared
    }

    fn recent_or_new(&self, root: FileId, configuration: Configuration) -> Arc<Prepared> {
        let key = (root, configuration);
        let recent = || self.units.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = recent().get(key) {
            return known;
        }
        let (complete, is_default) = (self.completed(root, configuration), configuration == Configuration::default());
        let preprocessed = self.preprocessor.run_in(&self.sources, root, complete, is_default);
        let fresh = Arc::new(Prepared { preprocessed, unit: OnceLock::new() });
        let mut recent = recent();
        if let Some(faster) = recent.get(key) {
            return faster;
        }
        let evicted = recent.insert(key, &fresh);
        drop((recent, evicted));
        fresh
    }
}
