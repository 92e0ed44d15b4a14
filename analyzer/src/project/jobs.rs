//! Which files are worth linting, and which of them a change to some files can affect.

use std::collections::VecDeque;

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::{Definition, Kind};
use super::words::Word;
use super::{Configuration, Job, Project};
use crate::Name;
use crate::source::{FileId, FileSet, Role};

/// With more files named than this, the whole index is worth building.
const MANY: usize = 32;

/// A name by which other files can get at something in `file`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Handle {
    file: FileId,
    name: Name,
    is_external: bool,
}

impl Handle {
    /// A method is got at through its class. A qualifier may also be a namespace, so the name itself counts too.
    fn all(file: FileId, definition: &Definition) -> impl Iterator<Item = Handle> {
        let is_external = definition.kind == Kind::External;
        definition.qualifier.into_iter().chain([definition.name]).map(move |name| Handle { file, name, is_external })
    }
}

impl Project {
    /// Whether a file is worth linting: it is a CUDA source, or a C or C++ file that uses CUDA, be it through others.
    pub fn uses_cuda(&self, file: FileId) -> bool {
        self.has_cuda(file) || self.indirect_users().contains(&file)
    }

    /// The jobs of a whole run, in the default configuration, that can give a finding which touches one of `named`.
    /// They are sorted by path, and each owns only those of its headers that matter to `named`.
    pub fn jobs(&self, named: &[FileId]) -> Vec<Job> {
        self.files.par_iter().for_each(|&file| _ = self.headers(file));
        let mut files: FxHashSet<FileId> = named.iter().copied().collect();
        let named_set: FileSet = named.iter().copied().collect();
        let is_named = |file| named_set.contains(file);
        let is_whole_run =
            named.len() > MANY && self.files.par_iter().all(|&file| is_named(file) || !self.uses_cuda(file));
        if !is_whole_run {
            let mut affected = self.with_includers(named);
            let handles = named.iter().flat_map(|&file| self.handles(file).chain(self.globals_used_by(file)));
            affected.extend(self.users(handles.collect(), |_| true));
            files.extend(affected.iter().filter(|&file| !is_named(file) && self.uses_cuda(file)));
        }
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|&file| self.sources.path(file).as_os_str());
        let owners: Vec<FileId> = files.par_iter().map(|&file| self.owner(file)).collect();
        let mut jobs: FxHashMap<FileId, Job> = FxHashMap::default();
        for (file, root) in files.into_iter().zip(owners) {
            let job = || Job { root, configuration: Configuration::default(), owned: vec![root] };
            jobs.entry(root).or_insert_with(job).owned.extend((file != root).then_some(file));
        }
        let mut jobs = Vec::from_iter(jobs.into_values());
        jobs.sort_by_key(|job| self.sources.path(job.root).as_os_str());
        jobs
    }

    fn has_cuda(&self, file: FileId) -> bool {
        let extension = self.sources.path(file).extension().unwrap_or_default();
        self.sources.role(file) == Role::CudaSource
            || extension.eq_ignore_ascii_case("cuh")
            || self.summary(file).uses_cuda
    }

    /// The files that have no CUDA of their own, and use what a file with CUDA defines.
    fn indirect_users(&self) -> &FxHashSet<FileId> {
        self.table();
        self.indirect_users.get_or_init(|| {
            let direct: FxHashSet<FileId> = self.files.iter().copied().filter(|&file| self.has_cuda(file)).collect();
            self.users(direct.iter().flat_map(|&file| self.handles(file)).collect(), |file| !direct.contains(&file))
        })
    }

    fn handles(&self, file: FileId) -> impl Iterator<Item = Handle> {
        self.summary(file).definitions.iter().flat_map(move |definition| Handle::all(file, definition))
    }

    /// What a file stores in another unit's global is read by that global's other users.
    fn globals_used_by(&self, file: FileId) -> impl Iterator<Item = Handle> {
        let has_externs = |&header: &FileId| memmem::find(self.text(header).as_bytes(), b"\nextern ").is_some();
        let headers = self.closure(file).iter().filter(has_externs).chain([file]);
        let names: Vec<Name> = headers.flat_map(|header| self.summary(header).externs.iter().copied()).collect();
        let used = names.into_iter().filter(move |name| self.summary(file).mentions(Word::of(name.as_str())));
        used.map(move |name| Handle { file, name, is_external: true })
    }

    /// The `wanted` files that use one of `handles`, or a definition in a wanted file that does, and so on.
    fn users(&self, handles: FxHashSet<Handle>, wanted: impl Fn(FileId) -> bool) -> FxHashSet<FileId> {
        let mut open: VecDeque<Handle> = handles.iter().copied().collect();
        let (mut seen, mut users) = (handles, FxHashSet::default());
        let mut candidates: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
        let mut dependents: FxHashMap<FileId, FxHashMap<Word, Vec<&Definition>>> = FxHashMap::default();
        while let Some(handle) = open.pop_front() {
            let Handle { file: home, name, is_external } = handle;
            // Nothing can see what a unit keeps to itself, unless it includes project files that do.
            if !is_external
                && self.sources.role(home) != Role::Header
                && self.closure(home).as_slice().len() == 1
                && self.likely_owner(home) == home
            {
                continue;
            }
            let files = candidates
                .entry(name)
                .or_insert_with(|| self.files_mentioning(name).into_iter().filter(|&file| wanted(file)).collect());
            // A file that has been found to use a name need not be asked about that name again.
            for file in files.extract_if(.., |&mut file| self.sees(file, handle)) {
                users.insert(file);
                let by_word = dependents.entry(file).or_insert_with(|| self.summary(file).definitions_by_word());
                let definitions = by_word.get(&Word::of(name.as_str())).into_iter().flatten();
                open.extend(definitions.flat_map(|it| Handle::all(file, it)).filter(|&next| seen.insert(next)));
            }
        }
        users
    }

    fn sees(&self, file: FileId, handle: Handle) -> bool {
        if file == handle.file || self.closure(file).contains(handle.file) {
            return true;
        }
        let unit = self.likely_owner(file);
        self.closure(unit).contains(handle.file)
            || handle.is_external && self.share(unit, self.likely_owner(handle.file), handle.name)
    }
}
