//! What a place can rely on however the project is configured, going by the directives of its file and of its headers.

use cudalint_base::Name;
use cudalint_base::configuration::Configuration;
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, FileRole, FileSet, Span};
use cudalint_syntax::preprocess::file::{Command, Directive, LexedFile};
use cudalint_syntax::preprocess::includes::Header;
use cudalint_syntax::preprocess::snapshot::{Definition, Snapshot};
use cudalint_syntax::preprocess::trial::Trial;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;

/// The macros by which a header asks whether the toolkit's came before it.
const TOOLKIT_GUARDS: [&str; 4] =
    ["__CUDA_RUNTIME_H__", "__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__", "__cuda_cuda_h__"];

/// What is compiled before a place in every configuration that compiles the place.
#[derive(Default)]
pub struct Sight {
    pub macros: FxHashSet<Name>,
    /// The system's and the toolkit's, by name.
    pub installed: FxHashSet<Name>,
    /// The stretches of text between directives. Those of the place's own file go on to its next `#include`.
    stretches: Vec<Span>,
    headers: Vec<FileId>,
}

impl Sight {
    pub fn has_text_at(&self, span: Span) -> bool {
        self.stretches.iter().any(|it| it.contains(Span { end: span.start, ..span }))
    }

    fn add(&mut self, other: Sight) {
        self.macros.extend(other.macros);
        self.installed.extend(other.installed);
        self.stretches.extend(other.stretches);
        self.headers.extend(other.headers);
    }

    /// What two branches both give, and so holds whichever is taken.
    fn either(mut self, other: Sight) -> Sight {
        self.macros.retain(|name| other.macros.contains(name));
        self.installed.retain(|name| other.installed.contains(name));
        self.headers.retain(|file| other.headers.contains(file));
        Sight { stretches: Vec::new(), ..self }
    }
}

/// A condition's words. One that only asks whether a macro is defined becomes `["?", name]`, or `["!", name]` if it is
/// negated, however it is spelled.
fn condition(lexed: &LexedFile, directive: &Directive) -> Vec<&'static str> {
    let words = Vec::from_iter(lexed.operands(directive).iter().map(|it| it.text.as_str()));
    match (directive.command, &words[..]) {
        (Command::Ifdef | Command::Elifdef, &[name]) | (_, &["defined", name] | &["defined", "(", name, ")"]) => {
            vec!["?", name]
        }
        (Command::Ifndef | Command::Elifndef, &[name])
        | (_, &["!", "defined", name] | &["!", "defined", "(", name, ")"]) => vec!["!", name],
        _ => words,
    }
}

struct Scan<'a> {
    project: &'a Project,
    place: Span,
    /// The conditions that hold wherever the place is compiled.
    given: Vec<Vec<&'static str>>,
    /// It reads a header for a branch of another scan.
    is_nested: bool,
}

impl Scan<'_> {
    /// What the directives from `at` to `end` give.
    fn directives(&self, file: FileId, lexed: &LexedFile, mut at: usize, end: usize, depth: usize) -> Sight {
        let (mut sight, all) = (Sight::default(), &lexed.directives);
        while depth < Limit::IncludeDepth.value() {
            if let [first, .., last] = lexed.text_before(at) {
                sight.stretches.push(Span { file, start: first.start, end: last.end() });
            }
            let Some(directive) = all.get(at).filter(|_| at < end) else { break };
            let (operands, line) = (lexed.operands(directive), lexed.line_span(directive));
            let is_later = file == self.place.file && line.start > self.place.start;
            match (directive.command, operands) {
                (Command::Include, _) if is_later => break,
                (Command::Include, [first, ..]) => {
                    let header = Header::parse(&first.text);
                    match header.and_then(|it| self.project.preprocessor.find(&self.project.sources, file, it)) {
                        Some(found) => sight.headers.push(found),
                        None => sight.installed.extend(header.map(|it| it.name)),
                    }
                }
                (Command::Define, [name, ..]) if !is_later => _ = sight.macros.insert(name.text),
                (command, _) if command.opens() => {
                    let continues = |at: &usize| all.get(*at).is_some_and(|it| it.command != Command::Endif);
                    let branches = Vec::from_iter(std::iter::successors(Some(at), |&at| {
                        Some(all[at].branch_end).filter(continues)
                    }));
                    sight.add(self.conditional(file, lexed, &branches, depth + 1));
                    at = branches.last().map_or(at, |&last| all[last].branch_end);
                }
                _ => {}
            }
            at += 1;
        }
        sight
    }

    fn conditional(&self, file: FileId, lexed: &LexedFile, branches: &[usize], depth: usize) -> Sight {
        let all = &lexed.directives;
        let inside = |&at: &usize| self.directives(file, lexed, at + 1, all[at].branch_end, depth);
        let is_sure = |at: &&usize| {
            file == self.place.file && holds_place(lexed, **at, self.place)
                || **at == branches[0] && self.is_taken(lexed, **at)
        };
        match branches.iter().find(is_sure) {
            Some(taken) => inside(taken),
            None if branches.last().is_some_and(|&last| all[last].command == Command::Else) => {
                // No configuration that compiles takes a branch which begins with `#error`.
                let compiled =
                    branches.iter().filter(|&&at| all.get(at + 1).is_none_or(|it| it.command != Command::Error));
                compiled.map(|at| self.with_macros_of_headers(inside(at))).reduce(Sight::either).unwrap_or_default()
            }
            None => Sight::default(),
        }
    }

    /// Two branches may define the same macros in different headers, as for two compilers.
    fn with_macros_of_headers(&self, mut sight: Sight) -> Sight {
        let scan = Scan { given: self.given.clone(), is_nested: true, ..*self };
        for &file in sight.headers.iter().filter(|_| !self.is_nested) {
            if let Some(lexed) = self.project.lexed(file) {
                sight.macros.extend(scan.directives(file, lexed, 0, lexed.directives.len(), 0).macros);
            }
        }
        sight
    }

    /// An include guard counts as taken, and so does a default: `#ifndef CHECK` with `#define CHECK` next.
    fn is_taken(&self, lexed: &LexedFile, at: usize) -> bool {
        let (role, path) = (self.project.sources.role(self.place.file), self.project.sources.path(self.place.file));
        let defines = |name: &str| {
            let inside = &lexed.directives[at + 1..lexed.directives[at].branch_end];
            inside
                .iter()
                .any(|it| it.command == Command::Define && lexed.operands(it).first().is_some_and(|it| it.is(name)))
        };
        match condition(lexed, &lexed.directives[at])[..] {
            ["1"] => true,
            ["!", name] if defines(name) => true,
            ["?", "__CUDACC__" | "__NVCC__"] if role == FileRole::CudaSource => true,
            ["?", "__cplusplus"] if path.extension().is_none_or(|it| it != "c" && it != "h") => true,
            ["?", name] if TOOLKIT_GUARDS.contains(&name) => true,
            ref other => self.given.iter().any(|it| it == other),
        }
    }
}

fn holds_place(lexed: &LexedFile, branch: usize, place: Span) -> bool {
    let start = |at: usize| lexed.directives.get(at).map_or(u32::MAX, |it| lexed.line_span(it).start);
    (start(branch)..start(lexed.directives[branch].branch_end)).contains(&place.start)
}

impl Project {
    pub fn lexed(&self, file: FileId) -> Option<&LexedFile> {
        self.note_text(file);
        self.preprocessor.lexed(&self.sources, file).ok()
    }

    pub fn sight(&self, place: Span) -> Sight {
        let Some(own) = self.lexed(place.file) else { return Sight::default() };
        let around =
            own.directives.iter().enumerate().filter(|(at, it)| it.command.opens() && holds_place(own, *at, place));
        let scan =
            Scan { project: self, place, given: around.map(|(_, it)| condition(own, it)).collect(), is_nested: false };
        let (mut sight, mut seen) = (Sight::default(), FileSet::default());
        sight.headers.extend(self.preprocessor.first_headers(&self.sources, place.file).iter().chain([&place.file]));
        while let Some(file) = sight.headers.pop() {
            if let Some(lexed) = self.lexed(file).filter(|_| seen.insert(file)) {
                sight.add(scan.directives(file, lexed, 0, lexed.directives.len(), 0));
            }
        }
        sight
    }

    /// Whether the flags or the build keep the unit from a directive, as `-U HIP` does from those under `#ifdef HIP`.
    /// `trial` has the unit's macros, of which its own text may set those that are `own`.
    fn is_ruled_out(
        &self,
        root: FileId,
        (file, directive): (FileId, usize),
        trial: &mut Trial,
        own: &FxHashSet<Name>,
    ) -> bool {
        let fixed = &self.unit_flags(root).fixed;
        let is_settled =
            |names: &[Name]| !names.is_empty() && names.iter().all(|it| fixed.contains(it) && !own.contains(it));
        let mut tests = self.branch_round(file, directive).into_iter().flat_map(|branch| self.tests_to(branch, true));
        tests.any(|test| {
            is_settled(test.words) && {
                let verdict = trial.test(test.file, test.lexed, test.directive);
                is_settled(&verdict.macros) && verdict.holds != test.wanted
            }
        })
    }

    /// Every `#define` that the unit may have, in any branch that its flags allow, by the macro's name. `None`
    /// stands for an `#undef` that no `#define` follows at once.
    pub fn definitions(&self, root: FileId) -> FxHashMap<Name, Vec<(Span, Option<Definition>)>> {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        let files = Vec::from_iter(self.closure(root).iter().filter_map(|file| Some((file, self.lexed(file)?))));
        let own = FxHashSet::from_iter(files.iter().flat_map(|(_, lexed)| {
            let changes = lexed.directives.iter().filter(|it| matches!(it.command, Command::Define | Command::Undef));
            changes.filter_map(|it| Some(lexed.operands(it).first()?.text))
        }));
        let unit = self.prepared(root, Configuration::default());
        let mut trial = Trial::new(&self.preprocessor, &self.sources, &unit.preprocessed, false);
        for (file, lexed) in files {
            let name = |directive: &Directive| lexed.operands(directive).first().map(|name| name.text);
            for (at, directive) in lexed.directives.iter().enumerate() {
                let is_redefined = || {
                    let next = lexed.directives[at + 1..].iter().find(|it| it.command != Command::Endif);
                    next.is_some_and(|next| next.command == Command::Define && name(next) == name(directive))
                };
                let definition = match directive.command {
                    Command::Define => self.preprocessor.definition(lexed, directive),
                    Command::Undef if !is_redefined() => None,
                    _ => continue,
                };
                if self.is_ruled_out(root, (file, at), &mut trial, &own) {
                    continue;
                }
                all.entry(name(directive).unwrap_or_default())
                    .or_default()
                    .push((lexed.line_span(directive), definition));
            }
        }
        all
    }

    /// The file and the headers that it may include.
    pub fn files_round(&self, file: FileId) -> &[FileId] {
        self.closure(file).as_slice()
    }

    /// The macros at each of these places of one file, in the unit of `root`.
    pub fn snapshots(&self, root: FileId, configuration: Configuration, places: &[Span]) -> Vec<Option<Snapshot<'_>>> {
        self.preprocessor.snapshots(&self.sources, root, self.completed(root, configuration), places)
    }
}
