//! The macros in force at chosen places of a unit, and what they make of text that is not there.

use std::cell::RefCell;
use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::source::{FileId, Sources, Span};

use super::file::{Directive, LexedFile};
use super::macros::{Macro, MacroId};
use super::reader::{Reader, Site};
use super::segment::State;
use super::walk::Walk;
use super::{Preprocessor, Token};

/// Places in one file, and the state each time that a unit comes to one.
#[derive(Default)]
pub(super) struct Watch {
    pub places: Vec<Span>,
    pub seen: Vec<(Span, Rc<RefCell<State>>)>,
}

impl Watch {
    /// The reader is about to read this stretch of text, which has no directive in it.
    pub fn see(&mut self, stretch: Span, state: &State) {
        let mut shared = None;
        for &place in self.places.iter().filter(|place| stretch.contains(**place)) {
            self.seen.push((place, Rc::clone(shared.get_or_insert_with(|| Rc::new(RefCell::new(state.clone()))))));
        }
    }
}

/// One `#define`.
#[derive(Clone, Copy, PartialEq)]
pub struct Definition {
    pub name: Name,
    pub span: Span,
    id: MacroId,
}

#[derive(Clone)]
pub struct Snapshot<'a> {
    preprocessor: &'a Preprocessor,
    sources: &'a Sources,
    state: Rc<RefCell<State>>,
}

impl Preprocessor {
    /// A snapshot for each of the `places`, which lie in one file; `None` unless the unit reads it exactly once.
    pub fn snapshots<'a>(
        &'a self,
        sources: &'a Sources,
        root: FileId,
        configuration: Configuration,
        places: &[Span],
    ) -> Vec<Option<Snapshot<'a>>> {
        let command = self.command(sources, root);
        let mut walk = Walk::new(self, sources, command.search, self.configured(sources, root, configuration));
        walk.watch.places = places.to_vec();
        walk.root(root, &command.first_headers);
        let snapshot = |place: &Span| {
            let mut visits = walk.watch.seen.iter().filter(|(own, _)| own == place);
            let (_, state) = visits.next().filter(|_| visits.next().is_none())?;
            Some(Snapshot { preprocessor: self, sources, state: Rc::clone(state) })
        };
        places.iter().map(snapshot).collect()
    }

    /// What a `#define` says, whether or not any unit obeys it.
    pub fn definition(&self, lexed: &LexedFile, directive: &Directive) -> Option<Definition> {
        let parse = || Macro::parse(lexed, lexed.operands(directive)).map(|it| MacroId(self.macros.push(it) as u32));
        self.definition_of((*directive.defined.get_or_init(parse))?)
    }

    fn definition_of(&self, id: MacroId) -> Option<Definition> {
        self.macros.get(id.0 as usize).map(|it| Definition { name: it.name, span: it.name_span, id })
    }
}

impl Snapshot<'_> {
    /// Equal for the snapshots of places that have no directive between them.
    pub fn key(&self) -> usize {
        Rc::as_ptr(&self.state) as usize
    }

    /// `None` for a name that is no macro, and `Some(None)` for a macro without parentheses.
    pub fn parameters(&self, name: Name) -> Option<Option<usize>> {
        Some(self.preprocessor.macros.get(self.state.borrow().macros.get(name)?.0 as usize)?.parameters)
    }

    /// The project's macros with this many parameters, in no order.
    pub fn macros_with(&self, parameters: usize) -> Vec<Name> {
        let state = self.state.borrow();
        let all = state.macros.ids().filter_map(|id| self.preprocessor.macros.get(id.0 as usize));
        all.filter(|it| it.parameters == Some(parameters) && !it.name_span.is_built_in()).map(|it| it.name).collect()
    }

    /// The tokens that `text` becomes with some macros `redefined`, and the definitions that had a part in it.
    pub fn expand(&self, text: &str, redefined: &[Definition]) -> Option<(Vec<Token>, Vec<Definition>)> {
        let Snapshot { preprocessor, sources, .. } = *self;
        let (lexed, state) = (LexedFile::new(None, text)?, &mut *self.state.borrow_mut());
        let before = Vec::from_iter(redefined.iter().map(|it| (it.name, state.macros.get(it.name))));
        redefined.iter().for_each(|it| state.macros.set(it.name, Some(it.id)));
        let (search, context) = (preprocessor.default_command.search, std::mem::take(&mut state.context));
        let segment =
            Reader::read(Site { preprocessor, sources, search, file: FileId::PRELUDE, lexed: &lexed }, state, 0, true);
        before.into_iter().for_each(|(name, id)| state.macros.set(name, id));
        state.context = context;
        let used = segment.reads.defined.iter().filter_map(|&(_, id)| preprocessor.definition_of(id));
        segment.effects.skipped.is_empty().then(|| (segment.tokens.to_vec(), used.collect()))
    }
}
