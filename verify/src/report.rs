//! Runs a build of cudalint, and reads its JSON report.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// The order of the fields is the order in which findings are listed.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub rule: String,
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub severity: String,
    pub message: String,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}

/// The JSON that `binary` prints when it is run in `folder`.
pub fn of_build(binary: &Path, folder: &Path, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<String> {
    // A relative path would be looked for from `folder`.
    let mut command = Command::new(std::path::absolute(binary)?);
    command.current_dir(folder).args(["--format", "json"]).args(arguments).stdin(Stdio::null());
    let output = command.output().with_context(|| format!("cannot run {}", binary.display()))?;
    ensure!(
        matches!(output.status.code(), Some(0 | 1)),
        "{} failed ({}): {}",
        binary.display(),
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn findings(json: &str) -> Result<Vec<Finding>> {
    #[derive(Deserialize)]
    struct Report {
        findings: Vec<Finding>,
    }
    Ok(serde_json::from_str::<Report>(json).context("this is no report of cudalint")?.findings)
}
