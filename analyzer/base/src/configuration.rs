//! The macros that are assigned beside a unit's flags.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::standard;
use crate::Name;

/// The macro whose value tells the C++ standard.
pub const STANDARD: &str = "__cplusplus";
/// The macro whose value tells the GPU that device code is compiled for.
pub const ARCHITECTURE: &str = "__CUDA_ARCH__";

/// A macro and its value. Without a value, the macro is left as it is by default.
pub type Assignment = (&'static str, Option<&'static str>);

/// A set of assignments for all files. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Configuration {
    /// Sorted lines: `NAME` for the value 1, `NAME=VALUE`, or `!NAME`.
    lines: Name,
    /// `__CUDA_ARCH__` is defined outside device code too, as in the compiler's pass for the device.
    pub is_device_pass: bool,
}

impl Configuration {
    pub fn as_str(self) -> &'static str {
        self.lines.as_str()
    }

    /// Sorted by name.
    pub fn assignments(self) -> impl Iterator<Item = Assignment> {
        self.as_str().lines().map(|line| match (line.strip_prefix('!'), line.split_once('=')) {
            (Some(name), _) => (name, None),
            (None, Some((name, value))) => (name, Some(value)),
            (None, None) => (line, Some("1")),
        })
    }

    pub fn value(self, name: &str) -> Option<&'static str> {
        self.assignments().find(|it| it.0 == name)?.1
    }

    /// With these assignments too. Of two for the same macro, the later counts.
    pub fn with<'a>(self, more: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Configuration {
        let mut all: BTreeMap<&str, Option<&str>> = self.assignments().collect();
        all.extend(more);
        let lines = all.into_iter().map(|assignment| match assignment {
            (name, None) => format!("!{name}"),
            (name, Some("1")) => name.to_owned(),
            (name, Some(value)) => format!("{name}={}", value.replace(['\n', '\r'], " ")),
        });
        Configuration { lines: Vec::from_iter(lines).join("\n").as_str().into(), ..self }
    }
}

/// "when `A` and `B` are defined and `MODE` is 3, while `C` is not defined"
impl fmt::Display for Configuration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let state = |wanted: Option<&str>, word: &str| {
            let names = self.assignments().filter(|it| it.1 == wanted).map(|it| format!("`{}`", it.0));
            let names = Vec::from_iter(names);
            let verb = if names.len() == 1 { "is" } else { "are" };
            Some(format!("{} {verb} {word}", list(&names)?))
        };
        let valued = self.assignments().filter_map(|(name, value)| {
            let value = value.filter(|&it| it != "1")?;
            Some(match standard::year(value).filter(|_| name == STANDARD) {
                Some(year) => format!("the standard is C++{year}"),
                None => format!("`{name}` is {value}"),
            })
        });
        let set = Vec::from_iter(state(Some("1"), "defined").into_iter().chain(valued));
        let when = list(&set).map(|it| format!("when {it}"));
        let unset = state(None, "not defined").map(|it| format!("while {it}"));
        formatter.write_str(&Vec::from_iter(when.into_iter().chain(unset)).join(", "))
    }
}

fn list(items: &[String]) -> Option<String> {
    let (last, others) = items.split_last()?;
    Some(if others.is_empty() { last.clone() } else { format!("{} and {last}", others.join(", ")) })
}
