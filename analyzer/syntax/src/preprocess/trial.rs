//! Evaluates single conditions, with macros of the caller's choice laid over those at the end of a unit.

use cudalint_base::Name;
use cudalint_base::configuration::{ARCHITECTURE, STANDARD};
use cudalint_base::source::{FileId, Sources};

use super::context::Context;
use super::file::LexedFile;
use super::reader::{Reader, Site};
use super::segment::State;
use super::{Preprocessed, Preprocessor, TokenKind, condition};

/// What a condition came to.
pub struct Verdict {
    pub holds: bool,
    /// The macros that it consulted, be it through others. The undefined come first.
    pub macros: Vec<Name>,
    /// The integers in it once it is expanded.
    pub numbers: Vec<i64>,
    /// The tokens read or made.
    pub work: usize,
}

pub struct Trial<'a> {
    preprocessor: &'a Preprocessor,
    sources: &'a Sources,
    root: FileId,
    state: State,
}

impl<'a> Trial<'a> {
    pub fn new(preprocessor: &'a Preprocessor, sources: &'a Sources, unit: &Preprocessed, on_device: bool) -> Self {
        let context = if on_device { Context::of_device_code() } else { Context::default() };
        let state = State { macros: unit.macros.clone(), context, counter: 0 };
        Trial { preprocessor, sources, root: unit.expansion.file, state }
    }

    pub fn is_defined(&self, name: Name) -> bool {
        self.state.macros.get(name).is_some()
    }

    /// Runs `work` with one more macro assigned.
    pub fn supposing<T>(&mut self, name: Name, value: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let changes = self.preprocessor.changes(self.sources, &name, value, false);
        let before: Vec<_> = changes.iter().map(|&(name, _)| (name, self.state.macros.get(name))).collect();
        changes.iter().for_each(|&(name, definition)| self.state.macros.set(name, definition));
        let result = work(self);
        before.into_iter().for_each(|(name, definition)| self.state.macros.set(name, definition));
        result
    }

    /// Evaluates the `#if` or the like that is this directive of `file`, whose tokens are `lexed`.
    pub fn test(&mut self, file: FileId, lexed: &LexedFile, directive: usize) -> Verdict {
        let Trial { preprocessor, sources, root, .. } = *self;
        let site = Site { preprocessor, sources, search: preprocessor.command(sources, root).search, file, lexed };
        let mut reader = Reader::new(site, &mut self.state, directive, true);
        let (holds, pieces) = lexed.directives.get(directive).map(|it| reader.evaluate(it)).unwrap_or_default();
        let numbers = pieces.iter().filter(|it| it.token.kind == TokenKind::Number);
        let mut macros = reader.reads.undefined;
        macros.extend(reader.reads.defined.iter().map(|it| it.0));
        // A feature comes and goes with the standard, and the architecture is defined in device code alone.
        macros.iter_mut().filter(|it| super::standard::is_feature(it)).for_each(|it| *it = STANDARD.into());
        macros.retain(|name| name != ARCHITECTURE || reader.state.context.in_device_code());
        Verdict {
            holds: holds.unwrap_or(false),
            macros,
            numbers: numbers.filter_map(|it| condition::number(&it.token.text)).collect(),
            work: reader.expander.work() + pieces.len() + 1,
        }
    }
}
