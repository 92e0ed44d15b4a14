//! A program's probes, as in `// probe: n = 4, p = device[400]+8`, and the program that prints their real values.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::torch;

const MARKER: &str = "// probe:";

#[derive(Clone)]
pub struct Probe {
    pub line: usize,
    pub name: String,
    pub value: String,
}

/// The values of each variable after each line, in the words of a probe.
pub type Answers = HashMap<(usize, String), Vec<String>>;

impl Probe {
    /// A kind of memory alone allows any extent and offset.
    pub fn allows(&self, found: &str) -> bool {
        found.strip_prefix(&self.value).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    }
}

pub fn all_in(text: &str) -> Result<Vec<Probe>> {
    let mut probes = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        for claim in text.split_once(MARKER).into_iter().flat_map(|(_, claims)| claims.split(',')) {
            let (name, value) =
                claim.split_once('=').with_context(|| format!("line {line} has a probe with no `=`"))?;
            probes.push(Probe { line, name: name.trim().into(), value: value.trim().into() });
        }
    }
    Ok(probes)
}

/// The program, with calls that print the variables in place of each probe.
pub fn instrumented(text: &str, probes: &[Probe]) -> String {
    let heap = if torch::is_included_by(text) { include_str!("probe_torch.h") } else { include_str!("probe_new.h") };
    let mut program = format!("{}{heap}#line 1\n", include_str!("probe.h"));
    for (text, line) in text.lines().zip(1..) {
        program += text.split(MARKER).next().unwrap_or(text);
        for Probe { name, .. } in probes.iter().filter(|it| it.line == line) {
            program += &format!("probe::print({line}, \"{name}\", {name});");
        }
        program.push('\n');
    }
    program
}

pub fn printed(output: &str) -> Answers {
    let mut answers = Answers::new();
    for text in output.lines() {
        if let ["probe", line, name, value] = Vec::from_iter(text.split(' '))[..]
            && let Ok(line) = line.parse()
        {
            answers.entry((line, name.into())).or_default().push(value.into());
        }
    }
    answers
}
