//! Splits command lines, response files and nvcc's lists into words.

/// Whose rules a command line follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Posix,
    Windows,
}

/// `C:\src` or `C:/src`, on whichever system it is read.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

impl Shell {
    /// That of the machine on which the command was recorded.
    pub fn of(directory: &str, command: &str) -> Shell {
        let program = command.split_whitespace().next().unwrap_or_default().trim_matches('"');
        let is_windows = has_drive(directory) || has_drive(program) || program.to_lowercase().ends_with(".exe");
        if is_windows { Shell::Windows } else { Shell::Posix }
    }

    pub fn split(self, line: &str) -> Vec<String> {
        let line = line.replace('\r', " ");
        // On Windows a backslash parts folders and escapes only a quote, and an apostrophe is a letter.
        let line = match self {
            Shell::Windows => line.replace('\\', "/").replace("/\"", "\\\"").replace('\'', "\\'"),
            Shell::Posix => line,
        };
        shlex::Shlex::new(&line).collect()
    }
}

/// nvcc parts a list at each comma that is neither escaped nor in quotes.
pub fn list(value: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        is_quoted ^= character == '"';
        match character {
            '\\' if characters.next_if_eq(&',').is_some() => item.push(','),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            other => item.push(other),
        }
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}
