//! What the fuzz targets share: an input as a small project, and the checks on what comes of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use cudalint_analyzer::STACK_BYTES;
use cudalint_base::source::{Sources, Span};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A form feed in the input starts the next of these, so that includes and links between units can arise.
const PATHS: [&str; 3] = ["/project/main.cu", "/project/a.h", "/project/b.cpp"];

/// The input's files, and their paths in order.
pub fn files(input: &[u8]) -> (HashMap<PathBuf, Vec<u8>>, Vec<PathBuf>) {
    let parts = input.splitn(PATHS.len(), |&byte| byte == b'\x0c').map(<[u8]>::to_vec);
    let contents: HashMap<_, _> = PATHS.iter().map(PathBuf::from).zip(parts).collect();
    let paths = PATHS.iter().take(contents.len()).map(PathBuf::from).collect();
    (contents, paths)
}

/// Runs `work` on a thread with the stack that the command gives it.
pub fn on_pool(work: impl FnOnce() + Send) {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().expect("a thread should start")
    });
    POOL.install(work);
}

/// A span must lie in its file, and cut no character.
#[track_caller]
pub fn check_span(sources: &Sources, span: Span) {
    let text = sources.text(span.file).unwrap_or_default();
    assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?} is no part of its file");
}
