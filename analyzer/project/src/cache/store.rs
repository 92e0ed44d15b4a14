//! The cache as bytes: a checksum, and then all that one run hands to the next.

use std::ffi::OsString;

use cudalint_base::source::FileId;
use cudalint_syntax::preprocess::includes::Lookup;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::Question;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Store {
    /// A hash of the settings, and of all else that every result rests on.
    pub environment: u64,
    /// In the order of their ids, which the next run gives them again.
    pub paths: Vec<OsString>,
    pub lookups: Vec<(FileId, Vec<Lookup>)>,
    /// Each with its answer.
    pub questions: Vec<(Question, u64)>,
    /// The latest first.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub key: u128,
    /// Places among the questions.
    pub reads: Vec<u32>,
    #[serde(with = "serde_bytes")]
    pub value: Vec<u8>,
}

impl Store {
    /// `None` for anything but what [`Store::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Option<Store> {
        let (checksum, body) = bytes.split_first_chunk()?;
        (u128::from_le_bytes(*checksum) == xxh3_128(body)).then_some(())?;
        postcard::from_bytes(body).ok()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = encode(self);
        [&xxh3_128(&body).to_le_bytes()[..], &body].concat()
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a vector has room for anything")
}
