//! The format of `cudalint.toml`. Keys are public: add, but never rename or remove.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::StatusType;
use cudalint_events::finding::Severity;
use cudalint_project::settings::{self, FixSettings};
use serde::Deserialize;
use toml::Spanned;

use crate::args::{FailOn, Format, macro_argument};

pub const FILE_NAME: &str = "cudalint.toml";

/// A string that is checked later, with its place for the message.
pub type Item = Spanned<String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Keys {
    pub select: Option<Vec<Item>>,
    pub extend_select: Vec<Item>,
    pub ignore: Vec<Item>,
    pub fail_on: Option<FailOn>,
    pub format: Option<Format>,
    pub exclude: Vec<Item>,
    pub force_exclude: bool,
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<Item>,
    pub undefines: Vec<Item>,
    pub compile_commands: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub severity: BTreeMap<Item, Level>,
    pub per_file_ignores: BTreeMap<Item, Vec<Item>>,
    pub pageable_access: bool,
    pub default_stream: DefaultStream,
    pub allocators: Vec<Allocator>,
    pub releasers: Vec<Releaser>,
    pub status_checkers: Vec<String>,
    pub fix: Fix,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Fix {
    check: Option<Spanned<Checks>>,
    launch_check: Option<Item>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a macro's name, or a table from types of status to names")]
enum Checks {
    OfRuntime(String),
    ByType(BTreeMap<String, String>),
}

fn check_name(name: &str) -> Result<String, String> {
    let is_name = name.split("::").all(|part| !part.contains(['=', '(']) && macro_argument(part).is_ok());
    if is_name { Ok(name.to_owned()) } else { Err(format!("`{name}` is not the name of a macro or a function")) }
}

/// A name, or a call on one line.
fn launch_check(text: &str) -> Result<String, String> {
    let text = text.trim().trim_end_matches(';');
    match text.split_once('(') {
        Some((name, arguments)) if arguments.ends_with(')') && !arguments.contains(char::is_control) => {
            check_name(name).map(|_| text.to_owned())
        }
        _ => check_name(text),
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Warning,
    Error,
}

impl From<Level> for Severity {
    fn from(level: Level) -> Severity {
        match level {
            Level::Warning => Severity::Warning,
            Level::Error => Severity::Error,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DefaultStream {
    #[default]
    Legacy,
    PerThread,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allocator {
    name: String,
    kind: Kind,
    size: Option<usize>,
    out: Option<usize>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Device,
    Managed,
    Pageable,
    Pinned,
    Pool,
}

impl From<&Allocator> for settings::Allocator {
    fn from(allocator: &Allocator) -> settings::Allocator {
        let kind = match allocator.kind {
            Kind::Device => MemoryKind::Device,
            Kind::Managed => MemoryKind::Managed,
            Kind::Pageable => MemoryKind::Pageable,
            Kind::Pinned => MemoryKind::Pinned,
            Kind::Pool => MemoryKind::Pool,
        };
        settings::Allocator { name: allocator.name.clone(), kind, size: allocator.size, out: allocator.out }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Releaser {
    name: String,
    #[serde(default)]
    pointer: usize,
}

impl From<&Releaser> for settings::Releaser {
    fn from(releaser: &Releaser) -> settings::Releaser {
        settings::Releaser { name: releaser.name.clone(), pointer: releaser.pointer }
    }
}

#[derive(Debug, Default)]
pub struct Config {
    pub keys: Keys,
    /// Paths and patterns in the file are relative to this.
    pub folder: PathBuf,
    name: String,
    text: String,
}

impl Config {
    pub fn parse(name: String, folder: PathBuf, text: String) -> Result<Config> {
        let config = Config { keys: Keys::default(), folder, name, text };
        match toml::from_str(&config.text) {
            Ok(keys) => Ok(Config { keys, ..config }),
            Err(error) => Err(config.refuse(error.span().unwrap_or_default(), error.message())),
        }
    }

    /// Converts an item, or refuses it with its line.
    pub fn check<T>(&self, item: &Item, convert: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        convert(item.get_ref()).map_err(|message| self.refuse(item.span(), &message))
    }

    pub fn check_all<T>(&self, items: &[Item], convert: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>> {
        items.iter().map(|item| self.check(item, &convert)).collect()
    }

    pub fn fix_settings(&self) -> Result<FixSettings> {
        let Fix { check, launch_check: written } = &self.keys.fix;
        let mut settings = FixSettings {
            launch_check: written.as_ref().map(|it| self.check(it, launch_check)).transpose()?,
            ..FixSettings::default()
        };
        let Some(check) = check else { return Ok(settings) };
        let pairs = match check.get_ref() {
            Checks::OfRuntime(name) => vec![(StatusType::Runtime.usual_name(), name)],
            Checks::ByType(names) => names.iter().map(|(status, name)| (status.as_str(), name)).collect(),
        };
        for (status, name) in pairs {
            let unknown =
                || format!("`{status}` is none of {}", StatusType::ALL.map(StatusType::usual_name).join(", "));
            let pair =
                StatusType::of_type_name(status).ok_or_else(unknown).and_then(|status| Ok((status, check_name(name)?)));
            settings.checks.extend([pair.map_err(|message| self.refuse(check.span(), &message))?]);
        }
        Ok(settings)
    }

    fn refuse(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        anyhow!("{}:{line}: {}", self.name, message.trim_end().replace('\n', "; "))
    }
}
