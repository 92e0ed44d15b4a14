//! Which project a path belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use super::config;

pub fn is_marked(folder: &Path) -> bool {
    folder.join(config::FILE_NAME).exists() || folder.join(".git").exists()
}

/// A submodule is part of the project round it, unless the work is done inside it or it has a configuration.
fn is_part_of_outer(folder: &Path, cwd: &Path) -> bool {
    let link = Some(folder.join(".git")).filter(|link| link.is_file()).and_then(|link| fs::read_to_string(link).ok());
    link.is_some_and(|link| link.contains("/modules/") && !link.contains("/worktrees/"))
        && !cwd.starts_with(folder)
        && !folder.join(config::FILE_NAME).exists()
        && folder.ancestors().skip(1).any(is_marked)
}

pub fn root_of(folder: &Path, cwd: &Path) -> PathBuf {
    let marked = folder.ancestors().find(|above| is_marked(above) && !is_part_of_outer(above, cwd));
    // Containers start in `/`, which holds every path and is no project.
    let holds_it = folder.starts_with(cwd) && cwd.parent().is_some();
    marked.unwrap_or(if holds_it { cwd } else { folder }).to_owned()
}
