//! The absolute and relative forms of paths.

use std::path::{Component, Path, PathBuf};

/// `path` as seen from `base`, with no `.` or `..` left in it.
///
/// Below `base` it keeps the user's spelling. Elsewhere links to folders are resolved, so that a path which reaches
/// the working directory through a link is known to be inside it.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if result.is_symlink() {
                    result = dunce::canonicalize(&result).unwrap_or(result);
                }
                result.pop();
            }
            other => result.push(other),
        }
    }
    if result.starts_with(base) {
        return result;
    }
    let resolved = match (result.parent(), result.file_name()) {
        (Some(folder), Some(name)) if !result.is_dir() => dunce::canonicalize(folder).map(|folder| folder.join(name)),
        _ => dunce::canonicalize(&result),
    };
    resolved.unwrap_or(result)
}

/// The bytes of `path` relative to `base`, with `/` between its parts.
pub fn relative_bytes(path: &Path, base: &Path) -> Vec<u8> {
    let relative = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    let bytes = relative.as_os_str().as_encoded_bytes().iter();
    let bytes: Vec<u8> = bytes.map(|&byte| if std::path::is_separator(byte.into()) { b'/' } else { byte }).collect();
    if bytes.is_empty() { b".".into() } else { bytes }
}

pub fn relative(path: &Path, base: &Path) -> String {
    String::from_utf8_lossy(&relative_bytes(path, base)).into_owned()
}

/// The top of the git repository that holds `path`.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

#[cfg(all(test, unix))]
mod tests {
    use cudalint_base::source::SOURCE_EXTENSIONS;

    use super::*;

    #[test]
    fn dots_are_resolved_as_the_system_does() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(base.join("deep/er")).unwrap();
        std::os::unix::fs::symlink("deep/er", base.join("link")).unwrap();
        let resolve = |path: &str| relative(&absolute(&base, Path::new(path)), &base);
        assert_eq!(resolve("./deep/../a.cu"), "a.cu");
        assert_eq!(resolve("link/a.cu"), "link/a.cu");
        assert_eq!(resolve("link/../a.cu"), "deep/a.cu");
        assert_eq!(resolve("."), ".");
    }

    #[test]
    fn the_hook_passes_every_kind_of_source() {
        let pattern = format!(r"(?i)\.({})$", SOURCE_EXTENSIONS.join("|").replace('+', r"\+"));
        assert!(include_str!("../.pre-commit-hooks.yaml").contains(&pattern), "{pattern}");
    }
}
