//! Reads a record, of fixtures or of answers, from disk, and replaces it in one step.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};

pub fn read<Record: FromStr<Err = String>>(path: &Path) -> Result<Record> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    text.parse().map_err(|problem| anyhow!("{} is no record: {problem}", path.display()))
}

pub fn write(path: &Path, record: &impl ToString) -> Result<()> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    fs::write(&draft, record.to_string())
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}
