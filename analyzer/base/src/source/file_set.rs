//! A set of files that is cheap to ask, for the walks over includes.

use super::FileId;

#[derive(Default)]
pub struct FileSet {
    bits: Vec<u64>,
    files: Vec<FileId>,
}

impl FileSet {
    pub fn contains(&self, file: FileId) -> bool {
        self.bits.get(file.index() / 64).is_some_and(|bits| bits >> (file.index() % 64) & 1 == 1)
    }

    /// Whether the file is new.
    #[inline]
    pub fn insert(&mut self, file: FileId) -> bool {
        let is_new = !self.contains(file);
        if is_new {
            self.bits.resize(self.bits.len().max(file.index() / 64 + 1), 0);
            self.bits[file.index() / 64] |= 1 << (file.index() % 64);
            self.files.push(file);
        }
        is_new
    }

    /// In the order of insertion.
    pub fn as_slice(&self) -> &[FileId] {
        &self.files
    }

    pub fn iter(&self) -> impl Iterator<Item = FileId> {
        self.files.iter().copied()
    }
}

impl Extend<FileId> for FileSet {
    fn extend<I: IntoIterator<Item = FileId>>(&mut self, files: I) {
        files.into_iter().for_each(|file| _ = self.insert(file));
    }
}

impl FromIterator<FileId> for FileSet {
    fn from_iter<I: IntoIterator<Item = FileId>>(files: I) -> FileSet {
        let mut set = FileSet::default();
        set.extend(files);
        set
    }
}
