//! The analyzer's view of files: the disk, with standard input, buffers, pending fixes or a revision laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cudalint_base::limits::Limit;
use cudalint_base::source::{Files, decode};

#[derive(Clone, Debug, Default)]
pub struct Disk {
    pub overlay: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The files that an earlier revision lacks, and those that only it has. The overlay holds the latter.
    pub removed: BTreeSet<PathBuf>,
    pub restored: BTreeSet<PathBuf>,
    /// All that the run has read or depends on, shared with every clone.
    pub inputs: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Disk {
    /// Reads a configuration file, a baseline, a compilation database or a response file.
    pub fn read_text(&self, path: &Path) -> io::Result<String> {
        self.note_inputs([path.to_owned()]);
        let mut bytes = Vec::new();
        open(path)?.0.read_to_end(&mut bytes)?;
        Ok(decode(&bytes))
    }

    pub fn note_inputs(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner).extend(paths);
    }

    /// Whether a file is among the inputs, under any name.
    pub fn has_input(&self, file: &Path) -> bool {
        let size = |path: &Path| fs::metadata(path).ok().filter(|it| it.is_file()).map(|it| it.len());
        let Some(own) = size(file) else { return false };
        let is_it = |input: &PathBuf| size(input) == Some(own) && same_file::is_same_file(input, file).unwrap_or(true);
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner).iter().any(is_it)
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let through_links = || self.overlay.get(&(!self.overlay.is_empty()).then(|| dunce::canonicalize(path).ok())??);
        if let Some(bytes) = self.overlay.get(path).or_else(through_links) {
            return Ok(bytes.to_vec());
        }
        if self.removed.contains(path) {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.note_inputs([path.to_owned()]);
        let (file, size) = open(path)?;
        read_source(file, size)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.overlay.contains_key(path) || !self.removed.contains(path) && path.is_file()
    }
}

/// A regular file, with its size. Opening a FIFO would wait for a writer, and a device may never end.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        Err(io::Error::other("it is a folder"))
    } else if metadata.is_file() {
        Ok((File::open(path)?, metadata.len()))
    } else {
        Err(io::Error::other("it is a pipe, socket or device, not a regular file"))
    }
}

/// Reads to the end, unless that is too far. `size` is what is known beforehand, or 0.
pub fn read_source(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let limit = (Limit::FileSize.value() as u64) << 20;
    if size <= limit {
        let mut bytes = Vec::with_capacity(size as usize);
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than {} MiB", Limit::FileSize.amount())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_file_and_an_endless_stream_are_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(33 << 20).unwrap();
        assert_eq!(Disk::default().read(file.path()).unwrap_err().to_string(), "it is larger than 32 MiB");
        assert_eq!(read_source(io::repeat(b' '), 0).unwrap_err().to_string(), "it is larger than 32 MiB");
    }
}
