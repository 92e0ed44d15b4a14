//! Asks git which files it tracks, since `.gitignore` does not apply to those.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// git, for the repository that holds `folder`.
pub fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // A repository's configuration can name a program as its monitor. A hook's variables are for the top folder alone.
    git.args(["-c", "core.fsmonitor=false"]).env("GIT_OPTIONAL_LOCKS", "0");
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    git.current_dir(folder).stdin(Stdio::null());
    git
}

/// The tracked files under `folder`, in submodules too. The list is empty where git is missing or fails.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let Ok(output) = git(folder).args(["ls-files", "-z", "--cached", "--recurse-submodules"]).output() else {
        return Vec::new();
    };
    let listing = String::from_utf8_lossy(&output.stdout);
    listing.split_terminator('\0').map(|name| folder.join(name)).collect()
}
