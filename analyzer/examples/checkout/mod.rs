//! A folder of sources on disk.

use std::io;
use std::path::{Path, PathBuf};

use cudalint_base::source::{Files, is_source};

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

/// The C, C++ and CUDA files under a folder, sorted.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let files = entries.filter_entry(|it| it.file_name() != ".git").flatten().filter(|it| it.file_type().is_file());
    files.map(walkdir::DirEntry::into_path).filter(|path| is_source(path)).collect()
}
