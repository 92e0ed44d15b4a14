//! What a rule reports.

use cudalint_analyzer::Name;
use cudalint_analyzer::project::Configuration;
use cudalint_analyzer::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    /// Where the user should edit.
    pub span: Span,
    pub related: Vec<Related>,
    pub help: Option<String>,
    /// The status that the call returns on a GPU.
    pub predicted: Option<&'static str>,
    /// The function that holds `span`.
    pub function: Name,
    /// Where `span` is a caller's, the calls that lead on from it, and last the one that fails.
    pub chain: Vec<Step>,
    /// The macros that must be defined, or undefined, for the fault to exist.
    pub configuration: Option<Configuration>,
    pub fix: Option<Fix>,
    /// Why the usual fix is not made.
    pub no_fix: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub span: Span,
    /// The function that holds it.
    pub function: Name,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Related {
    pub span: Span,
    pub message: String,
}

/// The one right change, which never touches a macro's body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub message: String,
    pub edits: Vec<Edit>,
}

/// Replaces a span, or inserts at an empty one. Line ends in `text` are the file's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}
