//! Which files mention a name. A few questions are answered by searching the text, and many by a table.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, PerFile};
use cudalint_syntax::preprocess::file::LexedFile;
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cache::Question;
use super::summary::Summary;
use super::words::{self, Word};
use super::{Project, scanner};

/// Building the table costs about as much as this many searches. Both give the same answers.
const SEARCHES: usize = 24;

type Table = FxHashMap<Word, SmallVec<[FileId; 4]>>;

#[derive(Default)]
pub struct Index {
    summaries: PerFile<OnceLock<Box<Summary>>>,
    searches: AtomicUsize,
    /// The next file to summarize for the table.
    next: AtomicUsize,
    table: OnceLock<Table>,
    pasters: OnceLock<Vec<FileId>>,
}

impl Project {
    pub(super) fn text(&self, file: FileId) -> &str {
        self.note_text(file);
        self.sources.text(file).unwrap_or_default()
    }

    /// Whatever hands out something that it has made of a file calls this.
    pub(super) fn note_text(&self, file: FileId) {
        self.note(|| [Question::Text(file)]);
    }

    pub(super) fn summary(&self, file: FileId) -> &Summary {
        self.note_text(file);
        self.index.summaries.get(file).get_or_init(|| Box::new(scanner::summarize(self.text(file))))
    }

    /// The project's files that have this word outside comments and strings, sorted by path.
    pub(super) fn files_mentioning(&self, name: Name) -> Vec<FileId> {
        let word = Word::of(name.as_str());
        if self.index.table.get().is_some() || self.index.searches.fetch_add(1, Ordering::Relaxed) >= SEARCHES {
            return self.table().get(&word).map_or_else(Vec::new, |files| files.to_vec());
        }
        let finder = Finder::new(name.as_str());
        let mentions = |&file: &FileId| words::occurs(&finder, self.text(file)) && self.summary(file).mentions(word);
        self.files.iter().copied().filter(mentions).collect()
    }

    /// The files with a macro that pastes a name together.
    pub(super) fn pasters(&self) -> &[FileId] {
        self.index.pasters.get_or_init(|| {
            let finder = Finder::new("##");
            let pastes = |&file: &FileId| {
                finder.find(self.text(file).as_bytes()).is_some() && !self.summary(file).pasted.is_empty()
            };
            self.files.iter().chain(self.unlisted_headers()).copied().filter(pastes).collect()
        })
    }

    /// Whether a class in this file has a field or a method of this name.
    pub fn has_member(&self, file: FileId, name: Name) -> bool {
        self.summary(file).has_member(Word::of(name.as_str()))
    }

    /// Whether a source, or a header that it includes, has this word outside comments and strings, be it in an `#if`.
    pub fn unit_mentions(&self, root: FileId, name: &str) -> bool {
        let finder = Finder::new(name);
        let has_token = |lexed: &LexedFile| lexed.tokens.iter().any(|token| token.is(name));
        let mentions = |file: FileId| {
            words::occurs(&finder, self.text(file)) && self.preprocessor.lexed(&self.sources, file).is_ok_and(has_token)
        };
        self.prepared(root, Configuration::default()).preprocessed.files.iter().copied().any(mentions)
    }

    /// Threads that need the table at the same time share the reading, rather than wait for one of them.
    pub(super) fn table(&self) -> &Table {
        if let Some(table) = self.index.table.get() {
            return table;
        }
        while let Some(&file) = self.files.get(self.index.next.fetch_add(1, Ordering::Relaxed)) {
            self.summary(file);
        }
        self.index.table.get_or_init(|| {
            let mut table = Table::default();
            for &file in &self.files {
                for &word in &self.summary(file).words {
                    table.entry(word).or_default().push(file);
                }
            }
            table
        })
    }
}
