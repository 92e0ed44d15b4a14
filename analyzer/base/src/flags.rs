//! What a compiler's command line says about a file.

use std::path::PathBuf;

/// The macro that makes stream 0 the per-thread stream, which is all that nvcc's `--default-stream per-thread` does.
pub const PER_THREAD_MACRO: &str = "CUDA_API_PER_THREAD_DEFAULT_STREAM";

/// The value of `__CUDA_ARCH__` for `sm_80`, `compute_90a`, `86-real` and the like.
pub fn architecture(spelling: &str) -> Option<u32> {
    let number = spelling.rsplit('_').next()?.trim_end_matches(|c: char| c.is_ascii_lowercase() || c == '-');
    number.parse::<u32>().ok().filter(|number| (10..1000).contains(number)).map(|number| number * 10)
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
