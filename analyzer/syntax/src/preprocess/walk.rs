//! Walks one unit from include to include, and builds its expansions out of shared segments.

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, FileSet, Skipped, Sources, Span};
use rustc_hash::FxHashSet;

use super::file::LexedFile;
use super::includes::SearchId;
use super::reader::{Reader, Site};
use super::segment::{Include, Segment, State};
use super::snapshot::Watch;
use super::table::MacroTable;
use super::{CachedFile, Expansion, Preprocessor, Token};

/// How many tokens of headers are kept for other configurations than the default. A macro that names the library's
/// namespace changes every header, and a finding is weighed under dozens. This bounds memory, and changes no result.
const EXTRA_TOKENS: usize = 1_000_000;

type Includes = Vec<(usize, Arc<Expansion>)>;

/// A root file, preprocessed with all that it includes.
pub struct Preprocessed {
    pub expansion: Arc<Expansion>,
    /// Every file that was entered, the root first.
    pub files: Vec<FileId>,
    /// Those that were passed over, since something else had defined their guards.
    pub guarded: Vec<FileId>,
    /// The `#error` lines that were reached.
    pub errors: Vec<Span>,
    /// From all its files.
    pub skipped: Vec<Skipped>,
    /// The tokens read or made.
    pub work: usize,
    /// The tokens that no other unit shares.
    pub own_tokens: usize,
    /// As they stand after the last line.
    pub(super) macros: MacroTable,
}

/// What one visit to a file gave.
#[derive(Default)]
struct Visit {
    pieces: Vec<Arc<[Token]>>,
    length: usize,
    includes: Includes,
    skipped: Vec<Skipped>,
    /// One of its pieces is not kept.
    has_own_piece: bool,
}

impl Visit {
    /// All that it is made of stays for the whole run.
    fn is_kept(&self) -> bool {
        !self.has_own_piece && self.includes.iter().all(|(_, included)| included.is_kept)
    }

    fn into_expansion<'e>(self, file: FileId, mut earlier: impl Iterator<Item = &'e Arc<Expansion>>) -> Arc<Expansion> {
        let tokens = match self.pieces.as_slice() {
            [only] => Arc::clone(only),
            several => several.concat().into(),
        };
        let is_kept = self.is_kept();
        let Visit { includes, skipped, .. } = self;
        let tokens = earlier.find(|twin| twin.tokens == tokens).map_or(tokens.clone(), |twin| Arc::clone(&twin.tokens));
        Arc::new(Expansion { file, tokens, includes, skipped, is_kept })
    }

    /// Equal for equal results, where its pieces and included expansions are themselves kept.
    fn identity(&self) -> (Vec<usize>, Vec<Skipped>) {
        let pieces = self.pieces.iter().map(|piece| piece.as_ptr() as usize);
        let includes = self.includes.iter().flat_map(|(at, included)| [*at, Arc::as_ptr(included) as usize]);
        (pieces.chain([0]).chain(includes).collect(), self.skipped.clone())
    }
}

pub struct Walk<'a> {
    preprocessor: &'a Preprocessor,
    sources: &'a Sources,
    search: SearchId,
    pub state: State,
    pub(super) watch: Watch,
    pub(super) is_default: bool,
    stack: Vec<FileId>,
    once: FxHashSet<FileId>,
    entered: Vec<FileId>,
    guarded: FileSet,
    errors: Vec<Span>,
    skipped: Vec<Skipped>,
    work: usize,
    own_tokens: usize,
    /// Once recursion has gone too deep, a file that includes itself twice would take for ever to unwind.
    refuses_recursion: bool,
}

impl<'a> Walk<'a> {
    pub fn new(preprocessor: &'a Preprocessor, sources: &'a Sources, search: SearchId, state: State) -> Walk<'a> {
        Walk {
            preprocessor,
            sources,
            search,
            state,
            watch: Watch::default(),
            is_default: true,
            stack: Vec::new(),
            once: FxHashSet::default(),
            entered: Vec::new(),
            guarded: FileSet::default(),
            errors: Vec::new(),
            skipped: Vec::new(),
            work: 0,
            own_tokens: 0,
            refuses_recursion: false,
        }
    }

    /// Obeys directives that no file holds.
    pub fn obey(&mut self, text: &str) {
        if let Some(lexed) = LexedFile::new(None, text) {
            let Walk { preprocessor, sources, search, .. } = *self;
            let site = Site { preprocessor, sources, search, file: FileId::PRELUDE, lexed: &lexed };
            Reader::read(site, &mut self.state, 0, false);
        }
    }

    pub fn root(&mut self, file: FileId, first_headers: &[FileId]) -> Preprocessed {
        let visit = self.visit(file, first_headers);
        let entered = FileSet::from_iter(self.entered.iter().copied());
        Preprocessed {
            own_tokens: self.own_tokens + visit.length,
            expansion: visit.into_expansion(file, [].iter()),
            guarded: self.guarded.iter().filter(|file| !entered.contains(*file)).collect(),
            files: std::mem::take(&mut self.entered),
            errors: std::mem::take(&mut self.errors),
            skipped: std::mem::take(&mut self.skipped),
            work: self.work,
            macros: self.state.macros.clone(),
        }
    }

    fn skip(&mut self, visit: &mut Visit, span: Span, reason: &str) {
        let skipped = Skipped { span, reason: reason.to_owned() };
        self.skipped.push(skipped.clone());
        visit.skipped.push(skipped);
    }

    fn visit(&mut self, file: FileId, first_headers: &[FileId]) -> Visit {
        let mut visit = Visit::default();
        self.entered.push(file);
        match self.preprocessor.cached(self.sources, file) {
            Ok(cached) => {
                self.stack.push(file);
                first_headers
                    .iter()
                    .for_each(|&header| self.include(header, Span { file, start: 0, end: 0 }, &mut visit));
                let mut start = Some(0);
                while let Some(directive) = start {
                    start = self.segment(file, cached, directive, &mut visit);
                }
                self.stack.pop();
                if let Some(start) = cached.lexed.unclosed.map(|start| start as u32) {
                    let reason = "the rest of the file: this comment or raw string is never closed";
                    self.skip(&mut visit, Span { file, start, end: start + 1 }, reason);
                }
            }
            Err(reason) => self.skip(&mut visit, Span { file, start: 0, end: 0 }, reason),
        }
        visit
    }

    /// Adds the segment that starts before `directive` and the file that it includes. Says where the next one starts.
    fn segment(&mut self, file: FileId, cached: &'a CachedFile, directive: usize, visit: &mut Visit) -> Option<usize> {
        let Walk { preprocessor, sources, search, .. } = *self;
        let site = Site { preprocessor, sources, search, file, lexed: &cached.lexed };
        let recordings = cached.recordings.get(directive)?;
        let unshared;
        let is_watched = self.watch.places.first().is_some_and(|place| place.file == file);
        let segment = if self.stack.len() == 1 || is_watched {
            unshared =
                Reader::new(site, &mut self.state, directive, false).finish(is_watched.then_some(&mut self.watch));
            &unshared
        } else if let Some(known) = recordings.iter().find(|it| it.holds_in(&self.state, |it| site.has_include(it))) {
            known.replay(&mut self.state);
            known
        } else {
            let fresh = Reader::read(site, &mut self.state, directive, true);
            let take_room = || {
                self.is_default
                    || preprocessor.extra_tokens.fetch_add(fresh.tokens.len(), Ordering::Relaxed) < EXTRA_TOKENS
            };
            let kept = match cached.share(&fresh.tokens, take_room) {
                Some(tokens) => recordings.keep(Segment { tokens, ..fresh }).map_err(|refused| refused.0),
                None => {
                    visit.has_own_piece = true;
                    Err(fresh)
                }
            };
            match kept {
                Ok(kept) => kept,
                Err(refused) => {
                    unshared = refused;
                    &unshared
                }
            }
        };
        let effects = &segment.effects;
        if effects.once {
            self.once.insert(file);
        }
        self.work += effects.work;
        self.errors.extend(&effects.errors);
        for skipped in &effects.skipped {
            self.skip(visit, skipped.span, &skipped.reason);
        }
        if !segment.tokens.is_empty() {
            visit.length += segment.tokens.len();
            visit.pieces.push(Arc::clone(&segment.tokens));
        }
        let include = segment.include.as_ref()?;
        if self.work > Limit::UnitTokens.value() || self.entered.len() > Limit::Includes.value() {
            let (tokens, includes) = (Limit::UnitTokens.amount(), Limit::Includes.amount());
            let reason = format!("the unit is above {tokens} tokens or {includes} includes from here on");
            self.skip(visit, include.span, &reason);
            return None;
        }
        if let Some(header) = self.find(file, include) {
            self.include(header, include.span, visit);
        }
        Some(include.directive + 1)
    }

    fn find(&self, from: FileId, include: &Include) -> Option<FileId> {
        let search = || self.preprocessor.includes.find(self.sources, self.search, from, include.header);
        match *include.found.get_or_init(|| (self.search, search())) {
            (searched, found) if searched == self.search => found,
            _ => search(),
        }
    }

    fn include(&mut self, file: FileId, line: Span, outer: &mut Visit) {
        if self.once.contains(&file) {
            return;
        }
        let cached = self.preprocessor.cached(self.sources, file).ok();
        let guard = cached.and_then(|cached| cached.lexed.guard);
        if guard.is_some_and(|guard| self.state.macros.get(guard).is_some())
            || self.refuses_recursion && self.stack.contains(&file)
        {
            self.guarded.insert(file);
            return;
        }
        if self.stack.len() >= Limit::IncludeDepth.value() {
            self.refuses_recursion = true;
            let reason = format!("includes nested more than {} deep", Limit::IncludeDepth.amount());
            return self.skip(outer, line, &reason);
        }
        let mut inner = self.visit(file, &[]);
        // Which of a header's includes add anything depends on the unit. Those before its first token and after its
        // last move out to the includer, which gives the same tokens and leaves the header the same in all units.
        let trailing = inner.includes.split_off(inner.includes.partition_point(|(at, _)| *at < inner.length));
        let leading = inner.includes.partition_point(|(at, _)| *at == 0);
        let at = outer.length;
        outer.includes.extend(inner.includes.drain(..leading).map(|(_, included)| (at, included)));
        if inner.length > 0 && !inner.is_kept() {
            self.own_tokens += inner.length;
            outer.includes.push((at, inner.into_expansion(file, [].iter())));
        } else if let Some(cached) = cached.filter(|_| inner.length > 0) {
            let mut expansions = cached.expansions.lock().unwrap_or_else(PoisonError::into_inner);
            let identity = inner.identity();
            let shared = expansions.get(&identity).cloned().unwrap_or_else(|| {
                let fresh = inner.into_expansion(file, expansions.values());
                expansions.insert(identity, Arc::clone(&fresh));
                fresh
            });
            outer.includes.push((at, shared));
        }
        outer.includes.extend(trailing.into_iter().map(|(_, included)| (at, included)));
    }
}
