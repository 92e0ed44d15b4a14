//! Bytes as people save them to UTF-8, and back.

use crate::limits::Limit;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A file as UTF-8, without its byte-order mark and with its line ends as they were.
#[derive(Debug)]
pub struct Text {
    pub text: String,
    pub encoding: &'static Encoding,
    pub has_bom: bool,
}

impl Text {
    /// The error says why the bytes are no source text.
    pub fn decode(bytes: Vec<u8>) -> Result<Text, String> {
        if bytes.len() > Limit::FileSize.value() << 20 {
            return Err(format!("is larger than {} MiB", Limit::FileSize.amount()));
        }
        let marked = Encoding::for_bom(&bytes).or_else(|| Some((unmarked_utf16(&bytes)?, 0)));
        if let Some((encoding, mark)) = marked {
            let text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
            return refuse_binary(text.as_bytes()).map(|()| Text { text, encoding, has_bom: mark > 0 });
        }
        refuse_binary(&bytes)?;
        Ok(match String::from_utf8(bytes) {
            Ok(text) => Text { text, encoding: UTF_8, has_bom: false },
            Err(error) => legacy(error.as_bytes()),
        })
    }

    /// `text` as this file would store it. `None` if its encoding lacks a character, or if decoding lost a byte.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        if self.has_bom && text.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let marked = if self.has_bom { format!("\u{feff}{text}") } else { text.to_owned() };
        if self.encoding == UTF_16LE {
            return Some(marked.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Some(marked.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, lossy) = self.encoding.encode(&marked);
        (!lossy).then(|| bytes.into_owned())
    }
}

/// Compilers pass over a stray NUL; compressed data has one in 256 bytes, and other data more.
fn refuse_binary(bytes: &[u8]) -> Result<(), String> {
    let nuls = memchr::memchr_iter(0, bytes).count();
    if nuls > 4 && nuls > bytes.len() / 1000 { Err("is a binary file".to_owned()) } else { Ok(()) }
}

/// Source text starts with ASCII, so every other byte of UTF-16 is zero there.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match *bytes {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// The guess matters: the second byte of a GBK or Shift-JIS character can be a backslash, which would splice lines.
fn legacy(bytes: &[u8]) -> Text {
    let mut detector = chardetng::EncodingDetector::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()).take(200) {
        detector.feed(&line[..line.len().min(4096)], false);
    }
    let decode = |encoding: &'static Encoding| Text {
        text: encoding.decode_without_bom_handling(bytes).0.into_owned(),
        encoding,
        has_bom: false,
    };
    let guess = decode(detector.guess(None, false));
    // Windows-1252 gives every byte a character of its own.
    if guess.encode(&guess.text).as_deref() == Some(bytes) { guess } else { decode(WINDOWS_1252) }
}
