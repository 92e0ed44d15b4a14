//! A table with a slot for every file, which threads read without a lock.

use std::sync::OnceLock;

use super::FileId;

/// Each bucket is twice as large as the one before, so the table grows and no slot moves.
pub struct PerFile<T>([OnceLock<Box<[T]>>; 33]);

impl<T> Default for PerFile<T> {
    fn default() -> PerFile<T> {
        PerFile(std::array::from_fn(|_| OnceLock::new()))
    }
}

impl<T: Default> PerFile<T> {
    pub fn get(&self, file: FileId) -> &T {
        let number = file.index() + 1;
        let bucket = number.ilog2() as usize;
        &self.0[bucket].get_or_init(|| (0..1usize << bucket).map(|_| T::default()).collect())[number - (1 << bucket)]
    }
}
