//! Makes edits of a file's text in its bytes, so that all else stays as it was saved, whatever its encoding.

use std::ops::Range;

use cudalint_base::source::decode;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// A range of the decoded text, and what replaces it.
pub type Replacement = (Range<usize>, String);

/// `replacements` are in order, and do not overlap.
pub fn splice(bytes: &[u8], replacements: &[Replacement]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut characters = lengths(bytes, encoding, mark).into_iter();
    let (mut decoded, mut saved) = (0, mark);
    let mut advance_to = |offset: usize| {
        while decoded < offset
            && let Some((in_text, in_file)) = characters.next()
        {
            (decoded, saved) = (decoded + usize::from(in_text), saved + usize::from(in_file));
        }
        saved.min(bytes.len())
    };
    let (mut result, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for (range, text) in replacements {
        result.extend(&bytes[done..advance_to(range.start)]);
        if encoding == UTF_8 {
            result.extend(text.bytes());
        } else {
            result.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            }));
        }
        done = advance_to(range.end);
    }
    result.extend(&bytes[done..]);
    result
}

/// The length of each character, in the decoded text and in the file.
fn lengths(bytes: &[u8], encoding: &Encoding, mark: usize) -> Vec<(u8, u8)> {
    if encoding != UTF_8 {
        return decode(bytes).chars().map(|it| (it.len_utf8() as u8, 2 * it.len_utf16() as u8)).collect();
    }
    let mut lengths = Vec::new();
    for chunk in bytes[mark..].utf8_chunks() {
        lengths.extend(chunk.valid().chars().map(|it| (it.len_utf8() as u8, it.len_utf8() as u8)));
        lengths.push((char::REPLACEMENT_CHARACTER.len_utf8() as u8, chunk.invalid().len() as u8));
        lengths.pop_if(|(_, in_file)| *in_file == 0);
    }
    lengths
}
