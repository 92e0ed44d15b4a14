//! Who includes whom, going by the `#include` lines alone, and which unit each header is analyzed in.

use std::sync::OnceLock;

use cudalint_base::configuration::Configuration;
use cudalint_base::limits::Limit;
use cudalint_base::source::{self, FileId, FileRole, FileSet, PerFile};
use cudalint_syntax::preprocess::includes::Header;
use memchr::memmem;
use rustc_hash::FxHashMap;

use super::Project;
use super::cache::{Question, Subject};

#[derive(Default)]
pub struct Graph {
    nodes: PerFile<Node>,
    /// Each `#include` of the project, by the last part of the name that it asks for.
    by_file_name: OnceLock<FxHashMap<&'static str, Vec<(FileId, Header)>>>,
    unlisted: OnceLock<Vec<FileId>>,
}

#[derive(Default)]
struct Node {
    headers: OnceLock<Vec<Header>>,
    includes: OnceLock<Vec<FileId>>,
    includers: OnceLock<Vec<FileId>>,
    closure: OnceLock<FileSet>,
    /// What it does include as a root, in the default configuration.
    entered: OnceLock<FileSet>,
    candidates: OnceLock<Vec<FileId>>,
    owner: OnceLock<FileId>,
}

fn headers_in(text: &str) -> Vec<Header> {
    let header = |at: usize| {
        let before = text[..at].trim_end_matches([' ', '\t']).strip_suffix('#')?.trim_end_matches([' ', '\t']);
        let after = text[at + "include".len()..].trim_start_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
        starts_line
            .then(|| Header::parse(&after[..memchr::memchr2(b'\n', b'\r', after.as_bytes()).unwrap_or(after.len())]))?
    };
    memmem::find_iter(text.as_bytes(), "include").filter_map(header).collect()
}

/// The files that can be reached from `starts` by `edges`, `starts` among them.
fn reachable<'a>(starts: &[FileId], edges: impl Fn(FileId) -> &'a [FileId]) -> FileSet {
    let mut seen = FileSet::from_iter(starts.iter().copied());
    let mut done = 0;
    while let Some(&file) = seen.as_slice().get(done) {
        seen.extend(edges(file).iter().copied());
        done += 1;
    }
    seen
}

impl Project {
    pub(super) fn headers(&self, file: FileId) -> &[Header] {
        self.graph.nodes.get(file).headers.get_or_init(|| headers_in(self.text(file)))
    }

    fn includes(&self, file: FileId) -> &[FileId] {
        let find = |&header| self.preprocessor.find(&self.sources, file, header);
        let first = || self.preprocessor.first_headers(&self.sources, file).iter().copied();
        self.graph
            .nodes
            .get(file)
            .includes
            .get_or_init(|| first().chain(self.headers(file).iter().filter_map(find)).collect())
    }

    fn lines_by_file_name(&self) -> &FxHashMap<&'static str, Vec<(FileId, Header)>> {
        self.graph.by_file_name.get_or_init(|| {
            let mut lines: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for &from in &self.files {
                for &header in self.headers(from) {
                    let file_name = header.name.as_str().rsplit('/').next().unwrap_or_default();
                    lines.entry(file_name).or_default().push((from, header));
                }
            }
            lines
        })
    }

    /// The project's files that are included, though their names are not those of sources, such as `fields.def`.
    pub(super) fn unlisted_headers(&self) -> &[FileId] {
        self.graph.unlisted.get_or_init(|| {
            let is_asked_for = |name: &str| self.lines_by_file_name().contains_key(name);
            let others = self.settings.other_files.iter();
            let named = others.filter(|path| path.file_name().and_then(|it| it.to_str()).is_some_and(is_asked_for));
            named.map(|path| self.sources.id(path)).filter(|&file| self.is_included(file)).collect()
        })
    }

    pub(super) fn includers(&self, file: FileId) -> &[FileId] {
        self.graph.nodes.get(file).includers.get_or_init(|| {
            let by_file_name = self.lines_by_file_name();
            let file_name = self.sources.path(file).file_name().unwrap_or_default().to_string_lossy();
            let lines = by_file_name.get(&*file_name).into_iter().flatten();
            let means_file = |from, header| self.preprocessor.find(&self.sources, from, header) == Some(file);
            let path = self.sources.path(file);
            let forced =
                self.settings.flags_by_file.iter().filter(|(_, flags)| flags.first_headers.iter().any(|it| it == path));
            let mut forcing = Vec::from_iter(forced.map(|(source, _)| source));
            forcing.sort();
            let named = lines.filter(|&&(from, header)| means_file(from, header)).map(|&(from, _)| from);
            named.chain(forcing.into_iter().map(|source| self.sources.id(source))).collect()
        })
    }

    /// The file and all that it may include, directly or not.
    pub(super) fn closure(&self, file: FileId) -> &FileSet {
        let files = self.graph.nodes.get(file).closure.get_or_init(|| reachable(&[file], |it| self.includes(it)));
        self.note(|| files.iter().map(Question::Text));
        files
    }

    /// The files and all that may include them, directly or not.
    pub(super) fn with_includers(&self, files: &[FileId]) -> FileSet {
        reachable(files, |it| self.includers(it))
    }

    pub(super) fn is_included(&self, file: FileId) -> bool {
        !self.includers(file).is_empty()
    }

    /// Whether a build would compile this file on its own.
    fn is_compiled(&self, file: FileId) -> bool {
        self.sources.role(file) != FileRole::Header && (!self.is_included(file) || self.summary(file).has_main)
    }

    /// The root of the unit in which this file's functions are entry points. It does not depend on what was named.
    pub fn owner(&self, file: FileId) -> FileId {
        let reaches = |&root: &FileId| self.entered(root).contains(file);
        let choose = || self.candidates(file).iter().copied().find(reaches).unwrap_or(file);
        *self.ask(Question::Owner(file), || self.graph.nodes.get(file).owner.get_or_init(choose))
    }

    /// Like comparing with the owner, but for most roots nothing is preprocessed.
    pub fn owns(&self, root: FileId, file: FileId) -> bool {
        let is_owner = || self.candidates(file).contains(&root) && self.owner(file) == root;
        root == file || self.ask(Question::Owner(file), is_owner)
    }

    /// The owner, unless an `#if` keeps it from the file. It takes no preprocessing.
    pub(super) fn likely_owner(&self, file: FileId) -> FileId {
        self.ask(Question::LikelyOwner(file), || self.candidates(file).first().copied().unwrap_or(file))
    }

    pub(super) fn is_widely_included(&self, file: FileId) -> bool {
        self.candidates(file).len() == Limit::Includers.value()
    }

    /// The roots that may include a file, the best first: CUDA sources, then its namesake, then the nearest.
    fn candidates(&self, file: FileId) -> &[FileId] {
        self.graph.nodes.get(file).candidates.get_or_init(|| {
            if self.is_compiled(file) {
                return Vec::new();
            }
            let path = self.sources.path(file);
            let stem = path.file_stem();
            let rank = |root: FileId| {
                let other = self.sources.path(root);
                (self.sources.role(root), other.file_stem() != stem, source::steps(path, other), other.as_os_str())
            };
            // With no source above it, a header is best read through a header that nothing includes.
            let is_root = |&it: &FileId| it != file && (self.is_compiled(it) || !self.is_included(it));
            let includers = self.with_includers(&[file]);
            let mut roots: Vec<_> = includers.iter().filter(is_root).map(|root| (rank(root), root)).collect();
            if roots.len() > Limit::Includers.value() {
                roots.select_nth_unstable_by_key(Limit::Includers.value(), |it| it.0);
                roots.truncate(Limit::Includers.value());
            }
            roots.sort_unstable_by_key(|it| it.0);
            roots.iter().map(|it| it.1).collect()
        })
    }

    fn entered(&self, root: FileId) -> &FileSet {
        let files = || self.prepared(root, Configuration::default()).preprocessed.files.clone();
        let known = || FileSet::from_iter(self.cached(&(Subject::EnteredFiles, root), files));
        self.graph.nodes.get(root).entered.get_or_init(known)
    }
}
