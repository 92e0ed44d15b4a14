//! Lists the files under a folder, without those that git ignores.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cudalint_base::source::is_source;
use cudalint_project::is_build_file;
use ignore::gitignore::Gitignore;
use walkdir::{DirEntry, WalkDir};

use super::{config, tracked};
use crate::paths;

/// These hold installed or generated sources, such as the toolkit's own headers.
const FOREIGN_FOLDERS: &[&str] = &["CMakeFiles", "node_modules", "site-packages"];

#[derive(Debug, Default)]
pub struct Listing {
    /// With the build files.
    pub sources: Vec<PathBuf>,
    /// The files that are neither.
    pub others: Vec<PathBuf>,
    /// Folders below the top that have a configuration of their own.
    pub projects: Vec<PathBuf>,
    /// Folders that could not be listed, with the cause.
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Listing {
    /// Adds what is under `top`, and says which folders it entered. Links to folders are not followed.
    pub fn walk(&mut self, top: &Path, mut entered: impl FnMut(&Path)) {
        let mut ignores = inherited_ignores(top);
        let inherited = ignores.len();
        let mut ignored = HashSet::new();
        let mut entries = WalkDir::new(top).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.unreadable.push((error.path().unwrap_or(top).to_owned(), cause));
                    continue;
                }
            };
            ignores.truncate(inherited + entry.depth());
            let path = entry.path();
            let is_folder = entry.depth() == 0 || entry.file_type().is_dir();
            if is_folder && entry.depth() > 0 && is_foreign(entry.file_name()) {
                entries.skip_current_dir();
            } else if entry.depth() > 0 && entry.file_name() != config::FILE_NAME && is_ignored(&ignores, &entry) {
                if is_folder {
                    entries.skip_current_dir();
                }
                ignored.insert(entry.into_path());
            } else if is_folder {
                ignores.push(ignore_file(path));
                entered(path);
            } else {
                self.add(entry.into_path(), top);
            }
        }
        if !ignored.is_empty() && paths::repository(top).is_some() {
            self.add_tracked(top, &ignored);
        }
    }

    fn add(&mut self, file: PathBuf, top: &Path) {
        if file.ends_with(config::FILE_NAME) {
            self.projects.extend(file.parent().filter(|folder| *folder != top).map(Path::to_owned));
        } else if is_source(&file) || is_build_file(&file) {
            self.sources.push(file);
        } else {
            self.others.push(file);
        }
    }

    /// Adds the files that git tracks although they are `ignored`, or lie in a folder that is.
    fn add_tracked(&mut self, top: &Path, ignored: &HashSet<PathBuf>) {
        for file in tracked::files(top) {
            let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != top);
            if file.ancestors().any(|path| ignored.contains(path))
                && !folders.any(|folder| folder.file_name().is_some_and(is_foreign))
                && file.is_file()
            {
                self.add(file, top);
            }
        }
    }
}

/// The ignore files above `top` in its repository, outermost first.
fn inherited_ignores(top: &Path) -> Vec<Option<Gitignore>> {
    let Some(repository) = paths::repository(top) else { return Vec::new() };
    let above = top.ancestors().skip(1).take_while(|folder| folder.starts_with(repository));
    let mut ignores: Vec<_> = above.map(ignore_file).collect();
    ignores.reverse();
    ignores
}

/// Like git, passes over the lines that are no patterns.
fn ignore_file(folder: &Path) -> Option<Gitignore> {
    let file = folder.join(".gitignore");
    file.is_file().then(|| Gitignore::new(file).0)
}

fn is_ignored(ignores: &[Option<Gitignore>], entry: &DirEntry) -> bool {
    let mut answers = ignores.iter().rev().flatten().map(|file| file.matched(entry.path(), entry.file_type().is_dir()));
    answers.find(|answer| !answer.is_none()).is_some_and(|answer| answer.is_ignore())
}

fn is_foreign(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign)
}
