//! What the user can tell the analyzer about a project.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::cuda::MemoryKind;
use crate::cuda::api::StatusType;

/// The macro that makes stream 0 the per-thread stream, which is all that nvcc's `--default-stream per-thread` does.
pub const PER_THREAD_MACRO: &str = "CUDA_API_PER_THREAD_DEFAULT_STREAM";

/// The value of `__CUDA_ARCH__` for `sm_80`, `compute_90a`, `86-real` and the like.
pub fn architecture(spelling: &str) -> Option<u32> {
    let number = spelling.rsplit('_').next()?.trim_end_matches(|c: char| c.is_ascii_lowercase() || c == '-');
    number.parse::<u32>().ok().filter(|number| (10..1000).contains(number)).map(|number| number * 10)
}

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

/// The checks that fixes must use.
#[derive(Clone, Debug, Default)]
pub struct FixSettings {
    /// The name of a macro or a function.
    pub checks: HashMap<StatusType, String>,
    /// The same, with its arguments if it has any.
    pub launch_check: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// Absolute folders, as from `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// Absolute paths of the headers that come before the first line, as from `-include`.
    pub first_headers: Vec<PathBuf>,
    /// `NAME`, `NAME=VALUE` or `NAME(a)=VALUE`, as from `-D`.
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    /// The value of `__cplusplus`, as from `-std`.
    pub standard: Option<&'static str>,
    /// The values of `__CUDA_ARCH__`, as from `-arch` and `-gencode`. Without any, it may be any.
    pub architectures: Vec<u32>,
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
