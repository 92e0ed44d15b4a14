//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, ValueEnum};
use clap_complete::Shell;
use cudalint_base::source::is_source;
use cudalint_events::finding::Severity;
use serde::Deserialize;

/// Finds the CUDA calls that will fail or corrupt data, with no build and no toolkit.
#[derive(Clone, Debug, Parser)]
#[command(name = "cudalint", version, args_override_self = true, max_term_width = 120)]
#[command(after_help = "Exit status: 0 nothing at or above --fail-on, 1 findings, 2 the run itself failed.")]
pub struct Args {
    /// Files and folders to lint; `-` reads standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Run only these rules or groups, or `all`
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub select: Option<Vec<String>>,
    /// Run these rules or groups too
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub extend_select: Vec<String>,
    /// Do not run these rules or groups
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub ignore: Vec<String>,
    /// The lowest severity that gives exit status 1 [default: warning]
    #[arg(long, value_name = "LEVEL", help_heading = "Rules")]
    pub fail_on: Option<FailOn>,
    /// Show a rule's page: the fault, an example, its fix, and what the GPU did
    #[arg(long, value_name = "RULE", conflicts_with_all = ["list_rules", "paths"], help_heading = "Rules")]
    pub explain: Option<String>,
    /// List every rule, with its group
    #[arg(long, conflicts_with = "paths", help_heading = "Rules")]
    pub list_rules: bool,

    /// Look for headers in this folder first
    #[arg(short = 'I', value_name = "DIR", help_heading = "Input")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = macro_argument, help_heading = "Input")]
    pub defines: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME", value_parser = macro_argument, help_heading = "Input")]
    pub undefines: Vec<String>,
    /// Take each file's flags from here [default: compile_commands.json at the root or in build/]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub compile_commands: Option<PathBuf>,
    /// Leave out the paths that match, written as in .gitignore
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    pub exclude: Vec<String>,
    /// Apply exclusions to the paths named on the command line too
    #[arg(long, help_heading = "Input")]
    pub force_exclude: bool,
    /// The file that standard input stands for
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub stdin_filename: Option<PathBuf>,
    /// Read this file instead of the project's cudalint.toml
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub config: Option<PathBuf>,
    /// Read no cudalint.toml
    #[arg(long, conflicts_with = "config", help_heading = "Input")]
    pub isolated: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count, help_heading = "Input")]
    pub jobs: Option<NonZeroUsize>,

    /// Neither read nor write the cache
    #[arg(long, help_heading = "Cache")]
    pub no_cache: bool,
    /// Keep the cache here [default: .cudalint_cache at the project's root]
    #[arg(long, value_name = "DIR", help_heading = "Cache")]
    pub cache_dir: Option<PathBuf>,

    /// Report only the findings that are not in this baseline
    #[arg(long, value_name = "FILE", help_heading = "Old findings")]
    pub baseline: Option<PathBuf>,
    /// Record the findings as a baseline instead of reporting them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "fix", "diff"], help_heading = "Old findings")]
    pub write_baseline: Option<PathBuf>,
    /// Report only the findings that this git revision has not
    #[arg(long, value_name = "REV", conflicts_with_all = ["write_baseline", "inspect"], help_heading = "Old findings")]
    pub since: Option<String>,
    /// Make the edits that have one right answer, and report what is left
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Show those edits as a patch, and change nothing
    #[arg(long, help_heading = "Fixes")]
    pub diff: bool,

    /// How findings are written [default: text, or github when GITHUB_ACTIONS=true]
    #[arg(long, help_heading = "Output")]
    pub format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output_file: Option<PathBuf>,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,
    /// Print findings only: no summary, notices or progress
    #[arg(long, short, help_heading = "Output")]
    pub quiet: bool,
    /// Show findings by rule, coverage, the limits met, each place skipped, and time by phase
    #[arg(long, help_heading = "Output")]
    pub stats: bool,

    /// Show what the analyzer knows at a line: pointers, assumptions, entry points and limits
    #[arg(long, value_name = "FILE:LINE", value_parser = file_and_line, help_heading = "Output")]
    #[arg(conflicts_with_all = ["paths", "explain", "list_rules", "fix", "diff", "format", "write_baseline", "stdin_filename"])]
    pub inspect: Option<(PathBuf, NonZeroUsize)>,

    /// Be a language server on standard input and output
    #[arg(long, help_heading = "Editors and shells")]
    #[arg(conflicts_with_all = ["paths", "explain", "list_rules", "fix", "diff", "write_baseline", "since", "stdin_filename", "inspect", "output_file"])]
    pub lsp: bool,
    /// Print a script that completes cudalint's options in this shell
    #[arg(long, value_name = "SHELL", exclusive = true, help_heading = "Editors and shells")]
    pub completions: Option<Shell>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Text,
    Concise,
    Json,
    Github,
    Sarif,
    Gitlab,
    Junit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailOn {
    #[default]
    Warning,
    Error,
    Never,
}

impl FailOn {
    pub fn is_met_by(self, severity: Severity) -> bool {
        match self {
            FailOn::Warning => true,
            FailOn::Error => severity == Severity::Error,
            FailOn::Never => false,
        }
    }
}

impl Args {
    pub fn from_command_line() -> Args {
        let matches = Args::command().get_matches_from(std::env::args_os().map(protect_file_name));
        let mut args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        // Of `-U` and `-D` for one macro, the later counts.
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let is_undone =
            |name: &str, at| places("defines").zip(&args.defines).any(|it| it.0 > at && macro_name(it.1) == name);
        let undefines = places("undefines").zip(&args.undefines).filter(|(at, name)| !is_undone(name, *at));
        args.undefines = undefines.map(|(_, name)| name.clone()).collect();
        args.paths.extend(args.inspect.as_ref().map(|(file, _)| Path::new(".").join(file)));
        args
    }
}

/// pre-commit and the shell's globs pass `-a.cu` with no `--` before it.
fn protect_file_name(argument: OsString) -> OsString {
    let path = Path::new(&argument);
    if argument.as_encoded_bytes().starts_with(b"-") && is_source(path) && path.is_file() {
        Path::new(".").join(path).into()
    } else {
        argument
    }
}

/// The `NAME` of `NAME=VALUE` or `NAME(a)=VALUE`.
pub fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or_default()
}

/// Accepts the argument of `-D` or `-U`.
pub fn macro_argument(text: &str) -> Result<String, String> {
    let name = macro_name(text);
    let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'));
    if is_identifier { Ok(text.to_owned()) } else { Err(format!("`{name}` is not a macro's name")) }
}

/// A column after the line, as reports write it, is left aside.
fn file_and_line(text: &str) -> Result<(PathBuf, NonZeroUsize), &'static str> {
    let split =
        |text: &'_ str| text.rsplit_once(':').and_then(|(file, line)| Some((file.to_owned(), line.parse().ok()?)));
    let (file, line) = split(text).ok_or("must be a file, a colon and a line, counted from 1")?;
    let (file, line) = split(&file).unwrap_or((file, line));
    Ok((file.into(), line))
}

fn thread_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "must be a whole number, at least 1")
}
