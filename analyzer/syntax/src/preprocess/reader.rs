//! Reads one segment of a file: obeys its directives, and records which macros the result depends on.

use std::cell::Cell;
use std::sync::OnceLock;

use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, Origin, Skipped, Sources, Span};
use cudalint_base::{Name, address};
use rustc_hash::FxHashSet;

use super::expand::{Expander, Piece};
use super::file::{Command, Directive, LexedFile};
use super::includes::{Header, SearchId};
use super::lexer::{self, Raw};
use super::macros::{BuiltIn, Macro, MacroId};
use super::segment::{Effects, Include, Reads, Segment, State};
use super::snapshot::Watch;
use super::{Preprocessor, Token, TokenKind, condition};

/// Portable code defines these away for other compilers, and the analysis needs them.
const QUALIFIERS: [&str; 9] = [
    "__global__",
    "__device__",
    "__host__",
    "__shared__",
    "__constant__",
    "__managed__",
    "__launch_bounds__",
    "__cluster_dims__",
    "__grid_constant__",
];

/// The capacity, in tokens, that `OUTPUT` may keep between segments.
const KEPT_OUTPUT: usize = 1 << 18;

thread_local! {
    /// Reused, since growing a fresh list for each segment costs more than filling it.
    static OUTPUT: Cell<Vec<Token>> = const { Cell::new(Vec::new()) };
}

/// The file being read, and where its includes are looked for.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub preprocessor: &'a Preprocessor,
    pub sources: &'a Sources,
    pub search: SearchId,
    pub file: FileId,
    pub lexed: &'a LexedFile,
}

impl Site<'_> {
    pub fn has_include(self, header: Header) -> bool {
        header.is_installed() || self.preprocessor.includes.find(self.sources, self.search, self.file, header).is_some()
    }
}

pub struct Reader<'a> {
    pub site: Site<'a>,
    pub state: &'a mut State,
    /// What is left of the text before `directive`.
    pub text: &'a [Raw],
    directive: usize,
    /// The names already read or written here. `None` if nobody else will use the segment.
    seen: Option<FxHashSet<usize>>,
    pub reads: Reads,
    pub effects: Effects,
    include: Option<Include>,
    pub expander: Expander,
}

impl<'a> Reader<'a> {
    pub fn new(site: Site<'a>, state: &'a mut State, directive: usize, record: bool) -> Reader<'a> {
        let reads = Reads { context: state.context.clone(), ..Reads::default() };
        Reader {
            site,
            state,
            text: site.lexed.text_before(directive),
            directive,
            seen: record.then(FxHashSet::default),
            reads,
            effects: Effects::default(),
            include: None,
            expander: Expander::default(),
        }
    }

    /// Reads from the text before `directive` up to the next `#include`, and leaves its effects in `state`.
    pub fn read(site: Site<'a>, state: &'a mut State, directive: usize, record: bool) -> Segment {
        Reader::new(site, state, directive, record).finish(None)
    }

    pub(super) fn finish(self, mut watch: Option<&mut Watch>) -> Segment {
        let (mut reader, mut output) = (self, OUTPUT.take());
        loop {
            if let (Some(watch), [first, .., last]) = (&mut watch, reader.text) {
                watch.see(Span { end: last.end(), ..reader.site.lexed.span(*first) }, reader.state);
            }
            while let Some(&raw) = reader.text.split_off_first() {
                let piece = reader.piece(raw);
                if raw.kind() == TokenKind::Word && reader.lookup(raw.text).is_some() {
                    reader.expand_use(piece, &mut output);
                } else {
                    reader.state.context.emit(piece.token, &mut output);
                }
            }
            if !reader.obey_next() || reader.include.is_some() {
                break;
            }
        }
        let Reader { mut reads, mut effects, include, state, expander, .. } = reader;
        reads.undefined.shrink_to_fit();
        effects.context = state.context.clone();
        effects.work = expander.work() + output.len();
        let tokens = output.as_slice().into();
        output.clear();
        output.shrink_to(KEPT_OUTPUT);
        OUTPUT.set(output);
        Segment { reads, effects, tokens, include }
    }

    #[inline]
    fn piece(&self, raw: Raw) -> Piece {
        let token = Token { kind: raw.kind(), text: raw.text, span: self.site.lexed.span(raw), origin: Origin::Plain };
        Piece { token, spaced: raw.spaced(), painted: false }
    }

    /// The next token of a macro's arguments, which may have directives among them.
    pub fn next_in_file(&mut self) -> Option<Piece> {
        while self.text.is_empty() {
            if !self.obey_next() {
                return None;
            }
            if let Some(include) = self.include.take() {
                self.skip(include.span, "#include inside a macro's arguments");
            }
        }
        self.text.split_off_first().map(|&raw| self.piece(raw))
    }

    pub fn skip(&mut self, span: Span, reason: &str) {
        self.effects.skipped.push(Skipped { span, reason: reason.to_owned() });
    }

    #[inline]
    fn definition(&mut self, name: Name) -> Option<MacroId> {
        let found = self.state.macros.get(name);
        if self.seen.as_mut().is_some_and(|seen| seen.insert(address(name))) {
            match found {
                Some(id) => self.reads.defined.push((name, id)),
                None => self.reads.undefined.push(name),
            }
        }
        found
    }

    #[inline]
    pub fn lookup(&mut self, name: Name) -> Option<&'a Macro> {
        let found = self.site.preprocessor.macros.get(self.definition(name)?.0 as usize)?;
        (found.built_in != Some(BuiltIn::CudaArch) || self.state.context.in_device_code()).then_some(found)
    }

    fn define(&mut self, name: Name, definition: Option<MacroId>) {
        self.state.macros.set(name, definition);
        if let Some(seen) = &mut self.seen {
            seen.insert(address(name));
            self.effects.macros.push((name, definition));
        }
    }

    /// Obeys the next directive and moves to the text after it. False at the end of the file.
    fn obey_next(&mut self) -> bool {
        let Site { lexed, preprocessor, .. } = self.site;
        let Some(directive) = lexed.directives.get(self.directive) else { return false };
        let operands = lexed.operands(directive);
        let name = operands.first().map(|name| name.text);
        match directive.command {
            Command::If | Command::Ifdef | Command::Ifndef => self.leave_branches(Reader::is_taken),
            Command::Elif | Command::Elifdef | Command::Elifndef | Command::Else => self.leave_branches(|_, _| false),
            Command::Define if name.is_some_and(|name| QUALIFIERS.contains(&name.as_str())) => {}
            Command::Define => {
                let parse = || Macro::parse(lexed, operands).map(|it| MacroId(preprocessor.macros.push(it) as u32));
                if let (Some(name), Some(id)) = (name, *directive.defined.get_or_init(parse)) {
                    self.define(name, Some(id));
                } else if operands.iter().filter(|it| it.is(",")).count() >= Limit::MacroParameters.value() {
                    let reason = format!("a macro with more than {} parameters", Limit::MacroParameters.amount());
                    self.skip(lexed.line_span(directive), &reason);
                }
            }
            Command::Undef => name.into_iter().for_each(|name| self.define(name, None)),
            Command::Include | Command::IncludeNext => self.include = self.include(directive),
            Command::Pragma => self.pragma(operands),
            Command::Error => self.effects.errors.push(lexed.line_span(directive)),
            Command::Endif | Command::Other => {}
        }
        self.directive += 1;
        self.text = lexed.text_before(self.directive);
        true
    }

    /// Moves along the branches of a conditional, to the first that `is_taken` or else to the `#endif`.
    fn leave_branches(&mut self, is_taken: impl Fn(&mut Self, &Directive) -> bool) {
        while let Some(branch) = self.site.lexed.directives.get(self.directive) {
            if branch.command == Command::Endif || is_taken(self, branch) {
                break;
            }
            self.directive = branch.branch_end;
            if self.directive == self.site.lexed.directives.len() {
                self.skip(self.site.lexed.line_span(branch), "the rest of the file: this branch has no `#endif`");
            }
        }
    }

    fn is_taken(&mut self, branch: &Directive) -> bool {
        self.evaluate(branch).0.unwrap_or_else(|| {
            self.skip(self.site.lexed.line_span(branch), "this condition cannot be evaluated");
            false
        })
    }

    /// Whether a branch's condition holds, if that can be told, and the expression that it expands to.
    pub fn evaluate(&mut self, branch: &Directive) -> (Option<bool>, Vec<Piece>) {
        let name = self.site.lexed.operands(branch).first().map(|name| name.text);
        let holds = match branch.command {
            Command::Ifdef | Command::Elifdef => name.is_some_and(|name| self.lookup(name).is_some()),
            Command::Ifndef | Command::Elifndef => name.is_some_and(|name| self.lookup(name).is_none()),
            Command::Else => true,
            _ => {
                let expanded = self.expanded_operands(branch);
                return (condition::holds(&expanded), expanded);
            }
        };
        (Some(holds), Vec::new())
    }

    fn expanded_operands(&mut self, directive: &Directive) -> Vec<Piece> {
        let lexed = self.site.lexed;
        let pieces: Vec<Piece> = lexed.operands(directive).iter().map(|&raw| self.piece(raw)).collect();
        self.expand_directive(&pieces, lexed.line_span(directive))
    }

    fn include(&mut self, directive: &Directive) -> Option<Include> {
        let mut header = Header::parse(&super::substitute::spell(&self.expanded_operands(directive)))?;
        header.next = directive.command == Command::IncludeNext;
        let span = self.site.lexed.line_span(directive);
        Some(Include { header, span, directive: self.directive, found: OnceLock::new() })
    }

    /// Obeys the string literal of a `_Pragma`.
    pub fn pragma_operator(&mut self, literal: &str) {
        let text = literal.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or_default();
        self.pragma(&lexer::lex(&text.replace("\\\"", "\"")).unwrap_or_default().tokens);
    }

    fn pragma(&mut self, line: &[Raw]) {
        let Some((command, rest)) = line.split_first() else { return };
        let operands = rest.iter().filter(|token| token.kind() != TokenKind::Punct).map(|token| token.text);
        let macro_name = || operands.clone().next().map(|quoted| Name::from(quoted.trim_matches('"')));
        match command.text.as_str() {
            "once" => self.effects.once = true,
            "pack" => self.state.context.pack(&operands.collect::<Vec<_>>()),
            "acc" | "omp" => {
                let words: Vec<_> = operands.take(2).map(|word| word.as_str()).collect();
                self.state.context.offloads |= match (command.text.as_str(), &words[..]) {
                    ("omp", ["target", "data" | "enter" | "exit" | "update"]) => false,
                    ("omp", ["target", ..]) | ("acc", ["parallel" | "kernels" | "serial", ..]) => true,
                    _ => false,
                };
            }
            "push_macro" => {
                let saved = macro_name().map(|name| (name, self.definition(name)));
                self.state.context.pushed_macros.extend(saved);
            }
            "pop_macro" => {
                let (name, pushed) = (macro_name(), &mut self.state.context.pushed_macros);
                if let Some(index) = pushed.iter().rposition(|saved| Some(saved.0) == name) {
                    let (name, definition) = pushed.remove(index);
                    self.define(name, definition);
                }
            }
            _ => {}
        }
    }
}
