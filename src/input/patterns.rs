//! Path patterns, written as in `.gitignore`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Debug)]
pub struct Patterns {
    /// They are relative to the first of these that holds the path.
    bases: [PathBuf; 2],
    matcher: Gitignore,
}

impl Patterns {
    /// `base` is the folder in which they were written; `root` serves for a project outside it.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>, base: &Path, root: &Path) -> Result<Patterns, String> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let below = pattern.strip_prefix("./").or_else(|| Path::new(pattern).strip_prefix(base).ok()?.to_str());
            let line = below.map_or_else(|| pattern.to_owned(), |below| format!("/{below}"));
            builder.add_line(None, &line).map_err(|error| error.to_string())?;
        }
        let matcher = builder.build().map_err(|error| error.to_string())?;
        Ok(Patterns { bases: [base.to_owned(), root.to_owned()], matcher })
    }

    /// Whether the file matches, or a folder above it does. `spared` and the folders above it are not tried.
    pub fn matches(&self, file: &Path, spared: Option<&Path>) -> bool {
        let Some(base) = self.bases.iter().find(|base| !self.matcher.is_empty() && file.starts_with(base)) else {
            return false;
        };
        file.ancestors()
            .take_while(|path| path != base && Some(*path) != spared)
            .filter_map(|path| Some(self.matcher.matched(path.strip_prefix(base).ok()?, path != file)))
            .find(|answer| !answer.is_none())
            .is_some_and(|answer| answer.is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, file: &str) -> bool {
        let patterns = Patterns::new(pattern.split(' '), Path::new("/p"), Path::new("/other")).unwrap();
        patterns.matches(Path::new(file), None)
    }

    #[test]
    fn patterns_read_as_in_gitignore() {
        assert!(matches("vendor", "/p/src/vendor/x/a.cu"));
        assert!(matches("vendor/", "/other/vendor/a.cu"));
        assert!(matches("*_test.cu", "/p/src/a_test.cu"));
        assert!(matches("./src/gen", "/p/src/gen/a.cu"));
        assert!(matches("/p/src", "/p/src/a.cu"));
        assert!(!matches("src/gen", "/p/lib/src/gen/a.cu"));
        assert!(!matches("p", "/p/a.cu"));
        assert!(!matches("vendor !ours.cu", "/p/vendor/ours.cu"));
    }
}
