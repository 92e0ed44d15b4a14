//! `--diff`: the fixes as a patch that `git apply` and `patch -p1` take.

use std::io;

use cudalint_base::source::decode;
use encoding_rs::{Encoding, UTF_8};
use similar::TextDiff;

use crate::escape::printable;
use crate::fix::Change;

/// A terminal gets escaped text. Anything else gets each file's own bytes, or the patch would not apply.
pub fn render(changes: &[Change], for_terminal: bool, on_github: bool) -> io::Result<Vec<u8>> {
    let mut patch = Vec::new();
    for Change { name, original, bytes, .. } in changes {
        patch.extend(format!("--- {}\n+++ {}\n", label("a", name), label("b", name)).bytes());
        // No patch tool reads UTF-16.
        if for_terminal || Encoding::for_bom(original).is_some_and(|(encoding, _)| encoding != UTF_8) {
            let hunks = TextDiff::from_lines(decode(original), decode(bytes)).unified_diff().to_string();
            patch.extend(hunks.lines().flat_map(|line| (printable(line) + "\n").into_bytes()));
        } else {
            TextDiff::from_lines(&original[..], &bytes[..]).unified_diff().to_writer(&mut patch)?;
        }
    }
    Ok(if on_github && !patch.is_empty() { without_workflow_commands(patch) } else { patch })
}

/// Quoted as git does it, where the name needs that.
fn label(side: &str, name: &str) -> String {
    if printable(name) == name && !name.contains(['"', '\\', '\t']) {
        return format!("{side}/{name}{}", if name.contains(' ') { "\t" } else { "" });
    }
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\' | b'#') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{side}/{}\"", name.bytes().map(escape).collect::<String>())
}

/// A source line may start with `::`. The runner is told to obey nothing in between; patch tools skip both lines.
fn without_workflow_commands(patch: Vec<u8>) -> Vec<u8> {
    let lower_case = patch.to_ascii_lowercase();
    let mut token = "end-of-patch".to_owned();
    while memchr::memmem::find(&lower_case, token.as_bytes()).is_some() {
        token = token.repeat(2);
    }
    [format!("::stop-commands::{token}\n").into_bytes(), patch, format!("::{token}::\n").into_bytes()].concat()
}
