//! Finds where a database's sources are, when it was made in another checkout or on another machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::words::has_drive;

/// Only so many sources are looked for. Others would tell the same.
const SAMPLE: usize = 200;

/// `path` as seen from `directory`, with `/` between its parts and no `.` or `..`, going by the text alone.
pub fn joined(directory: &str, path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\']) || has_drive(path);
    let whole = if is_absolute { path.to_owned() } else { format!("{directory}/{path}") };
    let whole = if has_drive(&whole) { whole[..1].to_uppercase() + &whole[1..].replace('\\', "/") } else { whole };
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in whole.split('/').enumerate() {
        match part {
            "" | "." if at > 0 => {}
            ".." if parts.len() > 1 => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// A folder of the other machine, and the one that stands for it here.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relocation {
    there: String,
    here: PathBuf,
}

impl Relocation {
    /// The one that finds the most `sources` under one of the `tops`. `None` if there is none, or no best one.
    pub fn find(sources: &[String], tops: &[&Path]) -> Option<Relocation> {
        let mut votes = BTreeMap::<Relocation, usize>::new();
        for source in sources.iter().step_by(sources.len().div_ceil(SAMPLE).max(1)) {
            let splits = source.match_indices('/').map(|(at, _)| (&source[..at], &source[at + 1..]));
            let mut places = splits.flat_map(|(there, below)| tops.iter().map(move |top| (there, below, top)));
            if let Some((there, _, top)) = places.find(|(_, below, top)| top.join(below).is_file()) {
                *votes.entry(Relocation { there: there.to_owned(), here: top.to_path_buf() }).or_default() += 1;
            }
        }
        let most = *votes.values().max()?;
        let mut best = votes.into_iter().filter(|(_, count)| *count == most).map(|(relocation, _)| relocation);
        best.next().filter(|_| best.next().is_none())
    }

    /// `path` is as [`joined`] gives it.
    pub fn apply(&self, path: &str) -> Option<PathBuf> {
        let below = path.strip_prefix(&self.there).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(self.here.join(below.trim_start_matches('/')))
    }
}
