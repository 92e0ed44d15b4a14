//! Identifiers as the index sees them: hashed, and told apart by whether they belong to CUDA.

use std::hash::Hasher;

use cudalint_cuda::api;
use cudalint_syntax::preprocess::lexer::is_word_byte;
use memchr::memmem::Finder;
use rustc_hash::FxHasher;

/// The hash of an identifier. It is wide enough to stand for the identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word(u64);

impl Word {
    #[inline]
    pub fn of(text: impl AsRef<[u8]>) -> Word {
        let mut hasher = FxHasher::default();
        hasher.write(text.as_ref());
        Word(hasher.finish())
    }
}

/// Whether the finder's text stands in `text` as a whole word, be it in a comment.
pub fn occurs(finder: &Finder, text: &str) -> bool {
    let bytes = text.as_bytes();
    let ends_word = |at: usize| bytes.get(at).is_none_or(|&byte| !byte.is_ascii() || !is_word_byte(byte));
    finder.find_iter(bytes).any(|at| ends_word(at.wrapping_sub(1)) && ends_word(at + finder.needle().len()))
}

/// Whether an identifier is a CUDA qualifier, function, type or namespace.
#[inline]
pub fn is_cuda(word: &[u8]) -> bool {
    match word {
        b"__global__" | b"__device__" | b"__constant__" | b"__managed__" | b"__shared__" | b"thrust" => true,
        b"CUresult" | b"CUdeviceptr" | b"CUstream" => true,
        [b'c', b'u', b'd', b'a', b'A'..=b'Z', .., b'_', b't'] => true,
        [b'c', b'u', ..] | [b'n', b'c', b'c', b'l', ..] | [b'n', b'v', b'r', b't', b'c', ..] => {
            word.iter().any(u8::is_ascii_uppercase)
                && str::from_utf8(word).is_ok_and(|name| api::lookup(name.into()).is_some())
        }
        _ => false,
    }
}
