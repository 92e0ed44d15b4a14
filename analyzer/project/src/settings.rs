//! What the user can tell the analyzer about a project.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use cudalint_base::flags::Flags;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::StatusType;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Flags for every file.
    pub flags: Flags,
    /// Flags from a compilation database, by absolute path. `flags` apply after them.
    pub flags_by_file: HashMap<PathBuf, Flags>,
    /// The files of the project that are neither sources nor build files. An `#include` may still mean one.
    pub other_files: Vec<PathBuf>,
    /// Kernels can reach pageable memory (HMM, ATS).
    pub pageable_access: bool,
    /// Stream 0 is the per-thread stream.
    pub per_thread_default_stream: bool,
    pub allocators: Vec<Allocator>,
    pub releasers: Vec<Releaser>,
    /// Functions, or macros out of sight, that look at the last error or at a status given to them.
    pub status_checkers: Vec<String>,
    pub fix: FixSettings,
}

impl Settings {
    /// A hash of the settings that hold for all files. The cache weighs the others file by file.
    pub fn fingerprint(&self) -> u64 {
        let common = Settings { flags_by_file: HashMap::new(), other_files: Vec::new(), ..self.clone() };
        crate::cache::fingerprint(&format!("{common:?}"))
    }

    /// Whether this is the last name of one of the allocators or the releasers.
    pub fn manages_memory(&self, name: &str) -> bool {
        let mut all = self.allocators.iter().map(|it| &it.name).chain(self.releasers.iter().map(|it| &it.name));
        all.any(|it| it.rsplit("::").next() == Some(name))
    }
}

/// The checks that fixes must use.
#[derive(Clone, Debug, Default)]
pub struct FixSettings {
    /// The name of a macro or a function.
    pub checks: BTreeMap<StatusType, String>,
    /// The same, with its arguments if it has any.
    pub launch_check: Option<String>,
}

/// A function out of sight that allocates. Parameters count from 0.
#[derive(Clone, Debug)]
pub struct Allocator {
    pub name: String,
    pub kind: MemoryKind,
    /// The parameter that holds the size in bytes.
    pub size: Option<usize>,
    /// The parameter that receives the pointer; without one, the pointer is returned.
    pub out: Option<usize>,
}

/// A function out of sight that releases the memory in parameter `pointer`, counted from 0.
#[derive(Clone, Debug)]
pub struct Releaser {
    pub name: String,
    pub pointer: usize,
}
