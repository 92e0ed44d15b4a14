//! The baseline's text. Every version that was released must still be read.
//!
//! Version 2 adds one key: an entry that was written in version 1 says so, since it hides more.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::triage::identity::Key;

const VERSION: u64 = 2;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    pub context: [String; 2],
    /// The version in which the entry was written, if that is older than the current one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
}

impl Entry {
    /// Version 1 had one finding at the failing call for all its callers, and guessed at legacy encodings.
    pub fn is_of_first_version(&self) -> bool {
        self.version == Some(1)
    }
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

fn check_version(version: u64) -> Result<()> {
    ensure!(
        (1..=VERSION).contains(&version),
        "it has version {version}, and this cudalint reads up to version {VERSION}"
    );
    Ok(())
}

fn dated(mut entries: Vec<Entry>, version: u64) -> Vec<Entry> {
    entries.iter_mut().for_each(|entry| entry.version = entry.version.or((version < VERSION).then_some(version)));
    entries
}

pub fn parse(text: &str) -> Result<Vec<Entry>> {
    #[derive(Deserialize)]
    struct Body {
        baseline: Vec<Entry>,
    }
    ensure!(!text.lines().any(|line| line.starts_with("<<<<<<<")), "it holds an unresolved merge conflict");
    let Header { version } = serde_json::from_str(text).context("it is damaged")?;
    check_version(version)?;
    let body: Body = serde_json::from_str(text).context("it is damaged, or not made by --write-baseline")?;
    Ok(dated(body.baseline, version))
}

/// Every entry that can still be read in a file that may be damaged, as by a merge conflict.
pub fn salvage(text: &str) -> Result<Vec<Entry>> {
    if let Ok(Header { version }) = serde_json::from_str(text) {
        check_version(version)?;
    }
    Ok(parse(text).unwrap_or_else(|_| {
        let entry = |(at, _)| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok();
        let head: String = text.split("\"baseline\"").next().unwrap_or_default().split_whitespace().collect();
        dated(
            text.match_indices('{').filter_map(entry).collect(),
            if head.contains("\"version\":1,") { 1 } else { VERSION },
        )
    }))
}

/// Whether a file is empty or a baseline, even a damaged one.
pub fn may_replace(text: &str) -> bool {
    text.trim().is_empty() || text.contains("\"baseline\":")
}

/// Sorted, with one finding a line and no line numbers, so that it changes only with the findings.
pub fn render(mut entries: Vec<Entry>) -> Result<String> {
    entries.sort();
    let lines = entries.iter().map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)));
    let lines = lines.collect::<Result<Vec<_>>>()?.join(",");
    Ok(format!("{{\n  \"version\": {VERSION},\n  \"baseline\": [{lines}\n  ]\n}}\n"))
}
