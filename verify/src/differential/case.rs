//! A program or a library, what it does, and what cudalint says of it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::source::{LIBRARY, Source};
use super::tree::Tree;
use super::truth::Truth;
use crate::report::Finding;

pub struct Case {
    pub number: u32,
    pub tree: Tree,
    pub truth: Truth,
    pub findings: Vec<Finding>,
}

impl Case {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_error())
    }

    /// The warnings that claim a fault. A status that is not checked is none to the mock.
    pub fn warnings_of_faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_error() && !finding.rule.starts_with("unchecked-"))
    }

    pub fn false_error(&self) -> Option<&Finding> {
        self.errors().next().filter(|_| self.truth.never_fails())
    }

    /// Only a library has one, since most of its findings are warnings. A fault that the driver does not bring out may
    /// deserve its warning.
    pub fn false_warning(&self) -> Option<&Finding> {
        self.warnings_of_faults().next().filter(|_| self.tree.is_library() && self.is_correct())
    }

    pub fn is_correct(&self) -> bool {
        self.truth.never_fails() && self.tree.fault().is_none()
    }

    pub fn fails(&self) -> bool {
        !self.truth.failures.is_empty() && self.truth.trouble.is_none()
    }

    /// A program with no fault that fails all the same shows that some production breaks its contract.
    pub fn flaw_of_grammar(&self) -> Option<&str> {
        let has_no_cause = self.fails() && self.tree.fault().is_none();
        self.truth.trouble.as_deref().or(has_no_cause.then_some("fails with no fault"))
    }

    /// Whether a finding is on one of these lines of the compiled text.
    pub fn is_on(&self, finding: &Finding, lines: impl IntoIterator<Item = usize>) -> bool {
        let source = Source::of(&self.tree);
        lines.into_iter().any(|line| source.locate(line) == Some((&finding.path, finding.line)))
    }

    pub fn name(&self) -> String {
        format!("{} {}", if self.tree.is_library() { "library" } else { "program" }, self.number)
    }

    pub fn features(&self) -> String {
        Vec::from_iter(self.tree.features()).join(" ")
    }

    pub fn describe(&self, Finding { path, line, severity, rule, message, .. }: &Finding) -> String {
        format!("{}: {severity}[{rule}]: {message}", self.place(path, *line))
    }

    fn place(&self, path: &str, line: usize) -> String {
        if self.tree.is_library() { format!("{path}:{line}") } else { format!("line {line}") }
    }

    fn notes(&self, seed: u32, source: &Source) -> String {
        let mut text = format!("// seed {seed}, {}: {}\n", self.name(), self.features());
        text.extend(self.truth.never_fails().then_some("// never fails\n"));
        text.extend(self.truth.trouble.iter().map(|trouble| format!("// not judged: {trouble}\n")));
        for (line, fault) in &self.truth.failures {
            let (path, line) = source.locate(*line).unwrap_or(("the mock", *line));
            text += &format!("// {} fails: {fault}\n", self.place(path, line));
        }
        text.extend(self.findings.iter().map(|finding| format!("// {}\n", self.describe(finding))));
        text
    }

    /// The notes come last, so that a program's text can be linted with its lines as they are.
    pub fn text(&self, seed: u32) -> String {
        let (source, mut text) = (Source::of(&self.tree), String::new());
        for file in source.files() {
            text.extend(self.tree.is_library().then(|| format!("// ---- {}\n", file.name)));
            text += &file.text;
        }
        text + &self.notes(seed, &source)
    }

    /// A program is saved as a file, and a library as a folder. Either can be linted as it is.
    pub fn save(&self, seed: u32, folder: &Path) -> io::Result<PathBuf> {
        let path = folder.join(format!("seed{seed}-{}", self.number));
        if !self.tree.is_library() {
            let path = path.with_extension("cu");
            fs::create_dir_all(folder)?;
            return fs::write(&path, self.text(seed)).map(|()| path);
        }
        // A file that is left from an earlier run would be linted as a part of this library.
        LIBRARY.iter().map(|name| path.join(name)).filter(|old| old.exists()).try_for_each(fs::remove_file)?;
        fs::create_dir_all(&path)?;
        let source = Source::of(&self.tree);
        source.files().try_for_each(|file| fs::write(path.join(file.name), &file.text))?;
        fs::write(path.join("notes.txt"), self.notes(seed, &source)).map(|()| path)
    }
}
