//! What a path says about a file: its role in a build, and how far it is from another.

use std::path::Path;

/// Keep `.pre-commit-hooks.yaml` in step; a test compares them.
pub const SOURCE_EXTENSIONS: &[&str] =
    &["cu", "cuh", "c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "h++", "inl", "inc", "ipp", "tpp", "tcc"];

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| SOURCE_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// What a file is to a build. The roles sort by how much of a CUDA header such a file gets to see, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRole {
    CudaSource,
    /// A C or C++ source.
    HostSource,
    /// Any other file.
    Header,
}

impl FileRole {
    pub fn of(path: &Path) -> FileRole {
        let has = |wanted: &&str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if has(&"cu") {
            FileRole::CudaSource
        } else if ["c", "cc", "cp", "cpp", "cxx", "c++"].iter().any(has) {
            FileRole::HostSource
        } else {
            FileRole::Header
        }
    }
}

/// How many folders up, and then down, lead from one folder to another. Nearer sorts first.
///
/// Both are absolute, with no `.` or `..`, which allows comparing bytes, many times faster than components.
pub fn steps(from: &Path, to: &Path) -> (usize, usize) {
    let is_separator = |byte: &u8| std::path::is_separator(char::from(*byte));
    let [from, to] = [from, to].map(|path| match path.as_os_str().as_encoded_bytes() {
        [rest @ .., last] if is_separator(last) => rest,
        whole => whole,
    });
    let mut shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    if !(from.get(shared).is_none_or(is_separator) && to.get(shared).is_none_or(is_separator)) {
        shared = from[..shared].iter().rposition(is_separator).unwrap_or(0);
    }
    let parts = |path: &[u8]| path[shared..].iter().filter(|byte| is_separator(byte)).count();
    (parts(from), parts(to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_count_whole_folders() {
        for (from, to, expected) in [
            ("/a/b", "/a/b", (0, 0)),
            ("/a/b", "/a/bc/d", (1, 2)),
            ("/a/b/c", "/a", (2, 0)),
            ("/", "/a/b", (0, 2)),
            ("/ab", "/ac", (1, 1)),
        ] {
            assert_eq!(steps(Path::new(from), Path::new(to)), expected, "{from} {to}");
        }
    }
}
