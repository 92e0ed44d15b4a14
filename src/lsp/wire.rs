//! Messages on standard input and output, and the paths in them.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::Serialize;

const LENGTH: &[u8] = b"content-length:";
/// Twice the largest source, for its escapes.
const MAX_BYTES: u64 = 64 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// The next message, or why it is none. `None` at the end of the input.
///
/// The crate's own reader cannot find the next message after a broken one, and allocates whatever a header asks for.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, String>> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        (input.take(MAX_BYTES).read_until(b'\n', &mut line).ok()? > 0).then_some(())?;
        line.make_ascii_lowercase();
        // What is left of a broken message may come before the name.
        if let Some(at) = memchr::memmem::rfind(&line, LENGTH) {
            let number = String::from_utf8_lossy(&line[at + LENGTH.len()..]).trim().parse::<u64>().ok();
            length = Some(number.filter(|it| *it <= MAX_BYTES));
        } else if let Some(length) = length.filter(|_| line.trim_ascii().is_empty()) {
            let Some(length) = length else { return Some(Err("its Content-Length is no number, or too large".into())) };
            let mut body = vec![0; length as usize];
            input.read_exact(&mut body).ok()?;
            return Some(serde_json::from_slice(&body).map_err(|error| error.to_string()));
        }
    }
}

/// When the client has gone, the input ends too.
pub fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify<N: lsp_types::notification::Notification>(parameters: N::Params) {
    send(Notification::new(N::METHOD.to_owned(), parameters));
}

pub fn answer(id: RequestId, result: impl Serialize) {
    send(Response::new_ok(id, result));
}

pub fn refuse(id: RequestId, code: ErrorCode, message: impl Into<String>) {
    send(Response::new_err(id, code as i32, message.into()));
}

/// `None` for anything but a local file.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.as_str().strip_prefix("file:")?;
    let rest = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8().ok()?;
    let path = Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path });
    path.is_absolute().then(|| path.to_owned())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let bytes = Vec::from_iter(bytes.map(|&byte| if std::path::is_separator(byte.into()) { b'/' } else { byte }));
    let root = if bytes.starts_with(b"/") { "" } else { "/" };
    format!("file://{root}{}", percent_encode(&bytes, ESCAPED)).parse().ok()
}
