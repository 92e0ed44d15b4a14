//! The macros and functions that may be a file's check, the likeliest first.

use std::cmp::Reverse;

use cudalint_base::Name;
use cudalint_base::source::{FileId, Span};
use cudalint_cuda::api::{self, StatusType};
use cudalint_events::finding::Request;
use cudalint_project::{Project, TORCH_CUDA_HEADERS};
use cudalint_sema::UnitId;
use cudalint_syntax::ir::{Function, TypeExpr};
use cudalint_syntax::preprocess::TokenKind;
use cudalint_syntax::preprocess::lexer::Raw;
use cudalint_syntax::preprocess::snapshot::Snapshot;
use cudalint_syntax::{Decl, DeclKind};
use rustc_hash::FxHashMap;

use super::place::Place;
use super::{Prover, Repair, functions};

/// Stands for the call in a candidate's text.
pub const CALL: &str = "__cudalint_call";

pub const TORCH_LAUNCH_CHECK: &str = "C10_CUDA_KERNEL_LAUNCH_CHECK";

pub struct Candidate {
    pub name: Name,
    /// A statement without its semicolon: `CHECK(__cudalint_call())`, or a check that reads the last error by itself.
    pub text: String,
    /// The settings name it, or the project uses it for this type of status.
    pub is_known: bool,
    pub is_configured: bool,
}

impl Candidate {
    fn round_call(name: &str, is_known: bool) -> Candidate {
        Candidate { name: name.into(), text: format!("{name}({CALL}())"), is_known, is_configured: false }
    }

    pub fn takes_call(&self) -> bool {
        self.text.contains(CALL)
    }

    pub fn repair(&self, request: &Request, place: &Place, clears_first: bool) -> Repair {
        match request.api {
            Some(_) => Repair::Wrap(self.name.to_string()),
            None => {
                let statement = self.text.replace(CALL, "cudaGetLastError") + ";";
                Repair::Follow { statement, semicolon: place.semicolon, is_in_block: place.is_in_block, clears_first }
            }
        }
    }
}

/// Where names are used, outside directives.
pub struct Uses {
    /// How often each is put round a call of each type: in the file, and in its headers.
    round_calls: FxHashMap<(Name, StatusType), [usize; 2]>,
    /// The names that start a statement with a parenthesis or a semicolon after them, in the file.
    statements: FxHashMap<Name, Vec<Span>>,
}

impl Uses {
    pub fn new(project: &Project, file: FileId) -> Uses {
        let mut uses = Uses { round_calls: FxHashMap::default(), statements: FxHashMap::default() };
        for (own, lexed) in project.files_round(file).iter().filter_map(|&it| Some((it, project.lexed(it)?))) {
            for text in (0..=lexed.directives.len()).map(|at| lexed.text_before(at)) {
                for (at, &word) in text.iter().enumerate().filter(|(_, it)| it.kind() == TokenKind::Word) {
                    let is_in_statement =
                        |before: &Raw| !matches!(before.text.as_str(), ";" | "{" | "}" | ")" | ":" | "else");
                    if text[..at].last().is_some_and(is_in_statement) {
                        continue;
                    }
                    let is_qualifier = |pair: &&[Raw]| pair[0].is("::") && pair[1].kind() == TokenKind::Word;
                    let last = at + 2 * text[at + 1..].chunks_exact(2).take_while(is_qualifier).count();
                    let name = || Name::from(&String::from_iter(text[at..=last].iter().map(|it| it.text.as_str())));
                    if let [open, callee, ..] = text[last + 1..]
                        && open.is("(")
                        && !matches!(word.text.as_str(), "if" | "while" | "switch" | "return" | "assert")
                        && let Some(status) = api::lookup(callee.text).and_then(|api| api.status)
                    {
                        uses.round_calls.entry((name(), status)).or_default()[usize::from(own != file)] += 1;
                    }
                    if own == file && text.get(last + 1).is_some_and(|next| next.is("(") || next.is(";")) {
                        uses.statements.entry(name()).or_default().push(lexed.span(word));
                    }
                }
            }
        }
        uses
    }

    /// Whether the file puts this name round a call that returns this type.
    pub fn has_round(&self, name: Name, status: StatusType) -> bool {
        self.round_calls.get(&(name, status)).is_some_and(|[own, _]| *own > 0)
    }

    pub fn places_of(&self, name: Name) -> impl Iterator<Item = Span> {
        self.statements.get(&name).into_iter().flatten().copied()
    }
}

/// `check` in `util::check`.
pub fn last_segment(name: &str) -> Name {
    name.rsplit("::").next().unwrap_or(name).into()
}

impl Prover<'_> {
    /// The functions that take a status of this type and nothing else, and return nothing.
    fn functions_of_status(&self, status: StatusType) -> Vec<Name> {
        let takes_it = |decl: &Decl| decl.mentions().iter().any(|it| StatusType::of_type_name(it) == Some(status));
        let free =
            self.program.declarations(UnitId::OWN).iter().filter(|it| it.kind == DeclKind::Function && !it.is_member);
        let defined = free.flat_map(|it| functions::defined_in(&self.program, UnitId::OWN, it.decl, &takes_it));
        let is_check = |function: &&Function| match (&function.result, &function.parameters[..]) {
            (TypeExpr::Void, [only]) => functions::status_type(&only.ty) == Some(status),
            _ => false,
        };
        defined.map(|it| it.function).filter(is_check).map(|it| it.name.last_name()).collect()
    }

    pub(super) fn candidates(&self, request: &Request, snapshot: &Snapshot) -> Vec<Candidate> {
        let (settings, status) = (&self.project.settings.fix, request.status());
        let alone = |name: Name, text: String| Candidate { name, text, is_known: true, is_configured: false };
        if let Some(written) = settings.launch_check.as_ref().filter(|_| request.api.is_none()) {
            let name = Name::from(written.split('(').next().unwrap_or_default().trim());
            let is_whole = written.contains('(') || snapshot.parameters(name) == Some(None);
            let text = if is_whole { written.clone() } else { format!("{name}()") };
            return vec![Candidate { is_configured: true, ..alone(name, text) }];
        }
        if let Some(name) = settings.checks.get(&status) {
            return vec![Candidate { is_configured: true, ..Candidate::round_call(name, true) }];
        }
        let counts = |name: Name| self.uses.round_calls.get(&(name, status)).copied().unwrap_or_default();
        let used = self.uses.round_calls.keys().filter(|(_, own)| *own == status).map(|(name, _)| *name);
        let is_declared = |name: &Name| !self.program.named(UnitId::OWN, last_segment(name)).is_empty();
        let functions = used.filter(is_declared).chain(self.functions_of_status(status));
        let mut names = Vec::from_iter(snapshot.macros_with(1).into_iter().chain(functions));
        names.sort_by_key(|&name| (Reverse(counts(name)), name.as_str()));
        names.dedup();
        let mut candidates = Vec::new();
        if request.api.is_none() {
            // The file's own way to check a launch comes first.
            let mut own = Vec::from_iter(
                self.uses.statements.iter().map(|(name, places)| (Reverse(places.len()), name.as_str())),
            );
            own.sort();
            candidates.extend(own.into_iter().filter_map(|(_, name)| {
                let text = match snapshot.parameters(name.into())? {
                    Some(0) => format!("{name}()"),
                    Some(_) => return None,
                    None => name.to_owned(),
                };
                Some(Candidate { is_known: false, ..alone(name.into(), text) })
            }));
        }
        candidates.extend(names.into_iter().map(|name| Candidate::round_call(&name, counts(name) != [0, 0])));
        if request.api.is_none() && self.project.includes_any(request.span.file, &TORCH_CUDA_HEADERS) {
            candidates.push(alone(TORCH_LAUNCH_CHECK.into(), format!("{TORCH_LAUNCH_CHECK}()")));
        }
        candidates
    }
}
