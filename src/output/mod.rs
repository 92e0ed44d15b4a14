//! The formats, and the way out of the process.

mod excerpt;
mod github;
mod gitlab;
mod json;
mod junit;
pub mod notices;
pub mod patch;
mod sarif;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::ColorChoice;
use cudalint_events::finding::Severity;

use crate::args::{Args, Format};
use crate::catalog::Catalog;
use crate::escape::printable;
use crate::paths;
use crate::report::{Diagnostic, Report, severity_name};

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Stdout,
    Stderr,
    File(&'a Path),
}

impl Destination<'_> {
    pub fn of(args: &Args) -> Destination<'_> {
        args.output_file.as_deref().map_or(Destination::Stdout, Destination::File)
    }

    pub fn is_terminal(self) -> bool {
        match self {
            Destination::Stdout => io::stdout().is_terminal(),
            Destination::Stderr => io::stderr().is_terminal(),
            Destination::File(_) => false,
        }
    }

    /// A reader that stops early, such as `head`, is no failure.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        let (written, name) = match self {
            Destination::Stdout => {
                (io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()), "standard output".into())
            }
            Destination::Stderr => (io::stderr().write_all(bytes), "standard error".into()),
            Destination::File(file) => {
                let made = file.parent().map_or(Ok(()), fs::create_dir_all);
                (made.and_then(|()| fs::write(file, bytes)), file.display().to_string())
            }
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other.with_context(|| format!("cannot write to {name}")),
        }
    }
}

pub fn write(
    report: &Report,
    format: Format,
    to: Destination,
    args: &Args,
    catalog: &Catalog,
    cwd: &Path,
) -> Result<()> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let color = match args.color {
        ColorChoice::Auto => {
            to.is_terminal() && variable("NO_COLOR").is_none() && variable("TERM") != Some("dumb".into())
        }
        choice => choice == ColorChoice::Always,
    };
    let workspace = variable("GITHUB_WORKSPACE").and_then(|folder| dunce::canonicalize(folder).ok());
    let repository = Repository { working: paths::repository(cwd), workspace: workspace.as_deref(), cwd };
    let rendered = match format {
        Format::Text => text::render(report, color, args.quiet)?,
        Format::Concise => report.diagnostics.iter().map(|diagnostic| concise(diagnostic) + "\n").collect(),
        Format::Json => json::render(report)?,
        Format::Github => github::annotations(report, &repository),
        Format::Sarif => sarif::render(report, catalog, &repository)?,
        Format::Gitlab => gitlab::render(report, &repository)?,
        Format::Junit => junit::render(report, &repository)?,
    };
    to.write(rendered.as_bytes())?;
    if let Some(overflow) = sarif::overflow(report).filter(|_| format == Format::Sarif && !args.quiet) {
        notices::list(&[overflow], None);
    }
    if let Some(file) = variable("GITHUB_STEP_SUMMARY").filter(|_| format == Format::Github) {
        github::append_summary(Path::new(&file), report, &repository).context("cannot write to GITHUB_STEP_SUMMARY")?;
    }
    Ok(())
}

/// Code hosts want paths from the top of the repository, wherever the command ran.
struct Repository<'a> {
    /// The one that holds the working directory.
    working: Option<&'a Path>,
    /// A checkout without git has only this to mark its top.
    workspace: Option<&'a Path>,
    cwd: &'a Path,
}

impl Repository<'_> {
    fn path_of(&self, file: &Path) -> Vec<u8> {
        let holds = |top: &&Path| file.starts_with(top);
        let top = self.working.filter(holds).or_else(|| paths::repository(file)).or(self.workspace.filter(holds));
        paths::relative_bytes(file, top.unwrap_or(self.cwd))
    }
}

fn concise(diagnostic: &Diagnostic) -> String {
    let Diagnostic { place, rule, message, .. } = diagnostic;
    format!("{place}: {}: {} [{rule}]", severity_name(diagnostic.severity), printable(message))
}

/// With the status that the call returns and the way out, each on a line of its own.
pub fn full_message(diagnostic: &Diagnostic) -> String {
    let mut text = diagnostic.message.clone();
    text.extend(diagnostic.predicted.map(|status| format!("\nreturns {status}")));
    text.extend(diagnostic.help.as_ref().map(|help| format!("\nhelp: {help}")));
    text
}

/// Such as "1 error and 2 warnings".
fn tally(report: &Report) -> String {
    let counts = [Severity::Error, Severity::Warning].map(|severity| (report.count(severity), severity_name(severity)));
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|&(count, name)| plural(count, name)).collect();
    if parts.is_empty() { "no findings".into() } else { parts.join(" and ") }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Old code has unchecked calls by the thousand, and they must not crowd out the rest.
fn is_routine(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule.starts_with("unchecked-")
}
