//! A generated program as a list of steps, and its text.

use std::collections::BTreeSet;

use super::dress::{Call, Dress};
use crate::batch;

const INCLUDES: &str = "#include <cstdio>\n#include <cstdlib>\n#include <memory>\n#include <vector>\n\
                        #include <cuda.h>\n#include <cuda_runtime.h>\n";

/// A call with what it needs round it. Every name that a step declares ends in `_` and its id.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub id: u32,
    /// Lines at file scope.
    pub definitions: Vec<String>,
    pub before: Vec<String>,
    pub call: Option<Call>,
    pub dress: Dress,
    pub after: Vec<String>,
    /// A step that it needs without naming it, such as the start of its capture.
    pub follows: Option<u32>,
}

/// A step's lines, by where they go.
#[derive(Default)]
pub struct Lines {
    /// A helper that other steps may call too.
    pub shared: Option<String>,
    pub definitions: Vec<String>,
    pub statements: Vec<String>,
}

impl Step {
    fn lines(&self) -> Lines {
        let call = self.call.as_ref().map(|call| self.dress.apply(call, self.id)).unwrap_or_default();
        Lines {
            shared: call.shared,
            definitions: [&self.definitions[..], &call.definitions].concat(),
            statements: [&self.before[..], &call.statements, &self.after].concat(),
        }
    }

    /// The ids of the steps that it cannot do without.
    pub fn needs(&self) -> BTreeSet<u32> {
        let lines = self.lines();
        let text = lines.definitions.iter().chain(&lines.statements);
        let names = text.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        let named = names.filter_map(|name| name.rsplit_once('_')?.1.parse().ok());
        named.chain(self.follows).filter(|id| *id != self.id).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub title: String,
    /// In the order in which they run.
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Source {
    pub text: String,
    owners: Vec<Option<usize>>,
}

impl Source {
    /// The position in the program of the one step that a line, counted from 1, belongs to.
    pub fn step_at(&self, line: usize) -> Option<usize> {
        *self.owners.get(line.checked_sub(1)?)?
    }

    fn add(&mut self, owner: Option<usize>, indent: &str, text: &str) {
        for line in text.lines() {
            self.text.extend([indent, line, "\n"]);
            self.owners.push(owner);
        }
    }
}

impl Program {
    pub fn source(&self) -> Source {
        let steps: Vec<_> = self.steps.iter().map(Step::lines).collect();
        let mut source = Source::default();
        source.add(None, "", &format!("// {}\n{INCLUDES}\n{}\n", self.title, batch::CHECK));
        let mut helpers = BTreeSet::new();
        for (position, lines) in steps.iter().enumerate() {
            lines.definitions.iter().for_each(|text| source.add(Some(position), "", text));
            if let Some(helper) = lines.shared.as_ref().filter(|helper| helpers.insert(*helper)) {
                source.add(None, "", helper);
            }
        }
        source.add(None, "", "\nint main() {\n  CHECK(cudaSetDevice(0));");
        for (position, lines) in steps.iter().enumerate() {
            lines.statements.iter().for_each(|text| source.add(Some(position), "  ", text));
        }
        source.add(None, "", "  return 0;\n}");
        source
    }
}
