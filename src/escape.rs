//! Keeps the user's text from acting on whatever shows it.

/// Control codes, and the marks that break or reorder a line.
fn is_active(letter: char) -> bool {
    (letter.is_control() && letter != '\t') || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// GitHub's runner obeys this older form of command anywhere in a line.
const WORKFLOW_COMMAND: &str = "##[";

/// Text that stays on one line of a terminal or a log, and does nothing there.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_active(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown.replace(WORKFLOW_COMMAND, r"##\[")
}

/// A path that is also safe at the start of a line, where `::` begins a workflow command.
pub fn printable_path(path: &str) -> String {
    let prefix = if path.trim_start().starts_with("::") { "./" } else { "" };
    format!("{prefix}{}", printable(path))
}

/// The same JSON value, with escapes for the characters that JSON allows raw and a terminal acts on.
pub fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for letter in json.chars() {
        if letter != '\n' && is_active(letter) {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown.replace(WORKFLOW_COMMAND, r"##\u005b")
}

/// At most `limit` characters, the last of which is `…` where some were cut.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_become_text() {
        assert_eq!(printable("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }

    #[test]
    fn no_workflow_command_survives() {
        assert_eq!(printable_path(" ::error::##[group].cu"), r"./ ::error::##\[group].cu");
    }

    #[test]
    fn json_keeps_its_value() {
        let text = "\x1b\x7f\u{9b}\u{202e}##[x]\n";
        let json = printable_json(&serde_json::to_string(text).unwrap());
        assert!(json.bytes().all(|byte| byte.is_ascii_graphic()) && !json.contains("##["), "{json}");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
