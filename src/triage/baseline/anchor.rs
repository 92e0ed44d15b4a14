//! The folder from which a baseline's paths start.

use std::path::{Path, PathBuf};

use super::format::Entry;
use crate::input::roots;
use crate::paths;

pub struct Anchor {
    /// New entries start here.
    own: PathBuf,
    /// Version 1 started at the top of the nearest repository, which a copy without `.git` no longer shows.
    earlier: Vec<PathBuf>,
}

impl Anchor {
    /// `file` is the baseline, `root` the project's, and `named` the paths that the user named in it.
    pub fn new<'a>(file: &Path, root: &'a Path, named: impl Iterator<Item = &'a PathBuf>) -> Anchor {
        let top = paths::repository(root).unwrap_or(root);
        let home = file.ancestors().skip(1).find(|folder| roots::is_marked(folder));
        let (named, folder) = (Vec::from_iter(named), file.parent().unwrap_or(root));
        let own = match home {
            Some(home) if root.starts_with(home) => home,
            // With nothing to mark the project, its root changes with the working directory.
            None if !roots::is_marked(root) && named.iter().all(|path| path.starts_with(folder)) => folder,
            _ if file.starts_with(root) => root,
            _ => top,
        };
        let repositories = named.into_iter().filter_map(|path| paths::repository(path));
        let mut earlier = Vec::from_iter([top].into_iter().chain(repositories).map(Path::to_owned));
        earlier.dedup();
        earlier.extend([own].into_iter().chain(root.ancestors()).map(Path::to_owned));
        Anchor { own: own.to_owned(), earlier }
    }

    /// The absolute path of an entry's file: the first of its readings that exists.
    pub fn resolve(&self, entry: &Entry) -> PathBuf {
        let own = (!entry.is_of_first_version()).then_some(&self.own);
        let mut readings =
            own.into_iter().chain(&self.earlier).map(|top| paths::absolute(top, entry.key.path.as_ref()));
        let first = readings.next().unwrap_or_default();
        if first.exists() { first } else { readings.find(|path| path.exists()).unwrap_or(first) }
    }

    pub fn relative(&self, path: &Path) -> String {
        paths::relative(path, &self.own)
    }
}
