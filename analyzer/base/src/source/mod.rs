//! Files, their decoded text, and places in them.

mod file_set;
mod layout;
mod per_file;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use file_set::FileSet;
pub use layout::{FileRole, SOURCE_EXTENSIONS, is_source, steps};
pub use per_file::PerFile;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::limits::Limit;

/// The analyzer's only access to the outside.
pub trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn is_file(&self, path: &Path) -> bool;
}

impl Files for HashMap<PathBuf, Vec<u8>> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.contains_key(path)
    }
}

/// Ids depend on which thread met a file first, so they have no order: sort by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId(u32);

impl FileId {
    /// The built-in declarations that stand in for system and toolkit headers.
    pub const PRELUDE: FileId = FileId(0);

    /// How many ids are kept for the prelude and for the models of libraries.
    const BUILT_IN: usize = 8;

    pub fn built_in(at: usize) -> FileId {
        assert!(at < FileId::BUILT_IN, "too many built-in files");
        FileId(at as u32)
    }

    pub fn is_built_in(self) -> bool {
        self.index() < FileId::BUILT_IN
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const BUILT_IN: Span = Span { file: FileId::PRELUDE, start: 0, end: 0 };

    pub fn is_built_in(self) -> bool {
        self.file.is_built_in()
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// A place that was not analyzed, and why.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skipped {
    pub span: Span,
    pub reason: String,
}

/// UTF-8, or what a byte-order mark says. A byte that is neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The error says why the bytes are no source text.
pub fn source_text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > Limit::FileSize.value() << 20 {
        return Err(format!("is larger than {} MiB", Limit::FileSize.amount()));
    }
    let text = decode(bytes);
    // Compilers pass over a stray NUL; compressed data has one in 256 bytes, and other data more.
    let nuls = memchr::memchr_iter(0, text.as_bytes()).count();
    if nuls > 4 && nuls > bytes.len() / 1000 {
        return Err("is a binary file, or UTF-16 without a byte-order mark".to_owned());
    }
    Ok(text)
}

/// Whether the byte at `at` may be the last of a character in a legacy encoding. In Shift-JIS, GBK and Big5 that can be a
/// backslash, which then neither splices a line nor escapes a quote.
pub fn follows_undecodable(text: &[u8], at: usize) -> bool {
    let start = text[..at].iter().rposition(u8::is_ascii).map_or(0, |last| last + 1);
    text[start..at].windows(3).any(|character| character == "\u{fffd}".as_bytes())
}

struct Entry {
    path: PathBuf,
    role: FileRole,
    text: OnceLock<Result<String, String>>,
}

/// Every file that a run has met. Each is read at most once, when first needed.
pub struct Sources {
    files: Box<dyn Files>,
    entries: boxcar::Vec<Entry>,
    ids: Mutex<FxHashMap<PathBuf, FileId>>,
}

impl Sources {
    /// `prelude` has the texts of the built-in files.
    pub fn new(files: Box<dyn Files>, prelude: &[&str]) -> Sources {
        let entry = |at: usize| {
            let text = Ok(prelude.get(at).copied().unwrap_or_default().to_owned());
            Entry { path: "<built-in>".into(), role: FileRole::Header, text: OnceLock::from(text) }
        };
        let entries = (0..FileId::BUILT_IN).map(entry).collect();
        Sources { files, entries, ids: Mutex::default() }
    }

    /// The id of an absolute path that has no `.` or `..` in it.
    pub fn id(&self, path: &Path) -> FileId {
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = ids.get(path) {
            return known;
        }
        let entry = Entry { path: path.components().collect(), role: FileRole::of(path), text: OnceLock::new() };
        let id = FileId(self.entries.push(entry) as u32);
        ids.insert(path.to_owned(), id);
        id
    }

    /// The paths of all but the built-in files, in the order of their ids.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        (FileId::BUILT_IN..self.entries.count()).map(|at| &*self.entries[at].path)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.files.is_file(path)
    }

    pub fn role(&self, file: FileId) -> FileRole {
        self.entries[file.index()].role
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.entries[file.index()].path
    }

    /// The file's text, or why it cannot be had.
    pub fn text(&self, file: FileId) -> Result<&str, &str> {
        let entry = &self.entries[file.index()];
        let read = || source_text(&self.files.read(&entry.path).map_err(|error| format!("cannot be read: {error}"))?);
        entry.text.get_or_init(read).as_deref().map_err(String::as_str)
    }

    pub fn snippet(&self, span: Span) -> &str {
        let text = self.text(span.file).ok();
        text.and_then(|text| text.get(span.start as usize..span.end as usize)).unwrap_or_default()
    }
}

/// How macros brought a token to its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Written here, outside any macro use.
    Plain,
    /// Written here, inside an argument of a macro. The span is the macro's name in its `#define`, for the innermost
    /// use that the user wrote round the token.
    Argument(TokenSpan),
    /// From a macro's body, or made by `#` or `##`. The span is its spelling in the `#define`.
    Body(TokenSpan),
}

/// The span of one token, packed so that an expanded token takes 32 bytes. A large project has ten million of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed)]
pub struct TokenSpan {
    file: FileId,
    start: u32,
    length: u16,
}

impl From<Span> for TokenSpan {
    /// Of a longer token, which only a literal can be, just the start is kept.
    fn from(Span { file, start, end }: Span) -> TokenSpan {
        TokenSpan { file, start, length: end.saturating_sub(start).try_into().unwrap_or(0) }
    }
}

impl From<TokenSpan> for Span {
    fn from(TokenSpan { file, start, length }: TokenSpan) -> Span {
        Span { file, start, end: start + u32::from(length) }
    }
}
