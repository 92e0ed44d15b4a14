//! Which files are worth linting, and which of them a change to some files can affect.

use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, FileRole, FileSet};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Job, Project};

/// With more files named than this, the whole index is worth building.
const MANY: usize = 32;

impl Project {
    /// Whether a file is worth linting: it is a CUDA source, or a C or C++ file that uses CUDA, be it through others.
    pub fn uses_cuda(&self, file: FileId) -> bool {
        self.has_cuda(file) || self.indirect_users().contains(&file)
    }

    /// The jobs of a whole run, in the default configuration, that can give a finding which touches one of `named`.
    /// They are sorted by path, and each owns only those of its headers that matter to `named`.
    /// The `plain` files are named too, but use no CUDA and so have no jobs of their own.
    pub fn jobs(&self, named: &[FileId], plain: &[FileId]) -> Vec<Job> {
        self.files.par_iter().for_each(|&file| _ = self.headers(file));
        let mut files: FxHashSet<FileId> = named.iter().copied().collect();
        let named_set: FileSet = named.iter().copied().collect();
        let is_named = |file| named_set.contains(file);
        let is_whole_run =
            named.len() > MANY && self.files.par_iter().all(|&file| is_named(file) || !self.uses_cuda(file));
        if !is_whole_run {
            let changed = [named, plain].concat();
            let mut affected = self.with_includers(&changed);
            affected.extend(self.affected_by(&changed));
            files.extend(affected.iter().filter(|&file| !is_named(file) && self.uses_cuda(file)));
        }
        self.own_jobs(Vec::from_iter(files))
    }

    /// The jobs in which the functions of these files are entry points, sorted by path.
    pub fn own_jobs(&self, mut files: Vec<FileId>) -> Vec<Job> {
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

    pub(super) fn has_cuda(&self, file: FileId) -> bool {
        let extension = self.sources.path(file).extension().unwrap_or_default();
        self.sources.role(file) == FileRole::CudaSource
            || extension.eq_ignore_ascii_case("cuh")
            || self.summary(file).uses_cuda
    }

    /// The files that have no CUDA of their own, and use what a file with CUDA defines.
    fn indirect_users(&self) -> &FxHashSet<FileId> {
        self.table();
        self.indirect_users.get_or_init(|| {
            let direct: Vec<FileId> = self.files.iter().copied().filter(|&file| self.has_cuda(file)).collect();
            self.users_of(&direct, |file| !self.has_cuda(file))
        })
    }
}
