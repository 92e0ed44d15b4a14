//! Turns edited text back into bytes, the way its file was saved.

use std::io;

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::document::Document;

pub fn with_mark(text: &str, like: &Document) -> String {
    if like.has_bom { format!("\u{feff}{text}") } else { text.to_owned() }
}

pub fn encode(text: &str, like: &Document) -> io::Result<Vec<u8>> {
    let text = with_mark(text, like);
    // encoding_rs reads UTF-16 but does not write it.
    if like.encoding == UTF_16LE {
        return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    }
    if like.encoding == UTF_16BE {
        return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    match like.encoding.encode(&text) {
        (bytes, _, false) => Ok(bytes.into_owned()),
        _ => Err(io::Error::other(format!("the new text cannot be written as {}", like.encoding.name()))),
    }
}
