//! The branches of a file's conditionals: what is in each, and which tests lead to it.

use cudalint_base::Name;
use cudalint_base::configuration::ARCHITECTURE;
use cudalint_base::source::{FileId, Span};
use cudalint_cuda::api;
use cudalint_syntax::preprocess::TokenKind;
use cudalint_syntax::preprocess::file::{Command, LexedFile};
use cudalint_syntax::preprocess::includes::Header;
use cudalint_syntax::preprocess::lexer::{Raw, starts_launch};

use super::Project;

/// The text from an `#if`, `#elif` or `#else` to the next of its conditional, without the conditionals inside it.
#[derive(Default)]
pub struct Branch {
    directive: usize,
    /// Its directive's line.
    pub span: Option<Span>,
    /// The branch before it in its conditional, which must be refused; or else the one round it, which must be taken.
    after: Option<(usize, bool)>,
    pub depth: usize,
    /// The words of its own condition.
    pub words: Vec<Name>,
    /// The macro of an include guard, or of `#ifndef N` followed by `#define N 16`.
    pub defaults: Option<Name>,
    /// A test that leads to it names `__CUDA_ARCH__`.
    pub tests_architecture: bool,
    /// The names of its CUDA calls, and its launches.
    pub calls: Vec<Span>,
    /// The end of its first statement.
    pub statement: Option<Span>,
    pub defines: Vec<Name>,
    /// It defines a macro that calls its last arguments, as a case of a dispatch on types does.
    pub runs_argument: bool,
    pub includes: Vec<(Header, Span)>,
    pub errors: Vec<Span>,
}

/// A branch of a file, by its index.
pub type BranchId = (FileId, usize);

/// A condition, and whether it must hold.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub file: FileId,
    pub lexed: &'a LexedFile,
    pub directive: usize,
    pub words: &'a [Name],
    pub wanted: bool,
}

fn branches(lexed: &LexedFile, text: &str) -> Vec<Branch> {
    let (mut branches, mut open): (Vec<Branch>, Vec<usize>) = Default::default();
    for (index, directive) in lexed.directives.iter().enumerate() {
        let (command, operands) = (directive.command, lexed.operands(directive));
        if command.opens() || command.continues() {
            let after =
                if command.opens() { open.last().map(|&it| (it, true)) } else { open.pop().map(|it| (it, false)) };
            let words = operands.iter().filter(|it| it.kind() == TokenKind::Word && !it.is("defined"));
            let words: Vec<Name> = words.map(|word| word.text).collect();
            let tests_architecture = words.iter().any(|word| word == ARCHITECTURE)
                || after.is_some_and(|it| branches[it.0].tests_architecture);
            let (span, depth) = (Some(lexed.line_span(directive)), open.len());
            open.push(branches.len());
            branches.push(Branch {
                directive: index,
                span,
                after,
                depth,
                words,
                tests_architecture,
                ..Branch::default()
            });
        } else if command == Command::Endif {
            open.pop();
        }
        let Some(branch) = open.last().map(|&it| &mut branches[it]) else { continue };
        match (command, operands) {
            (Command::Define, [name, ..]) => {
                branch.defines.push(name.text);
                branch.runs_argument |= operands.windows(2).any(|it| it[0].is("__VA_ARGS__") && it[1].is("("));
                if branch.words == [name.text] && tests_for_absence(lexed, branch.directive) {
                    branch.defaults = Some(name.text);
                }
            }
            (Command::Include, [first, ..]) => {
                let span = lexed.line_span(directive);
                let header = text.get(first.start as usize..span.end as usize).and_then(Header::parse);
                branch.includes.extend(header.map(|header| (header, span)));
            }
            (Command::Error, _) => branch.errors.push(lexed.line_span(directive)),
            _ => {}
        }
        let code = lexed.text_before(index + 1);
        branch.calls.extend((0..code.len()).filter(|&at| is_cuda_call(code, at)).map(|at| lexed.span(code[at])));
        branch.statement = branch.statement.or_else(|| code.iter().find(|it| it.is(";")).map(|&it| lexed.span(it)));
    }
    branches
}

fn is_cuda_call(code: &[Raw], at: usize) -> bool {
    code.get(at + 1).is_some_and(|next| next.is("(")) && api::lookup(code[at].text).is_some() || starts_launch(code, at)
}

/// Whether a directive is `#ifndef NAME` or `#if !defined(NAME)`.
fn tests_for_absence(lexed: &LexedFile, directive: usize) -> bool {
    let directive = &lexed.directives[directive];
    directive.command == Command::Ifndef
        || matches!(lexed.operands(directive), [not, defined, ..] if not.is("!") && defined.is("defined"))
}

impl Project {
    pub(super) fn branches(&self, file: FileId) -> &[Branch] {
        self.note_text(file);
        let lexed = || self.preprocessor.lexed(&self.sources, file);
        self.branches.get(file).get_or_init(|| lexed().map(|it| branches(it, self.text(file))).unwrap_or_default())
    }

    /// The places where a file calls CUDA, or takes a tensor's memory for it.
    pub(super) fn uses_of_cuda(&self, file: FileId) -> Vec<Span> {
        let Ok(lexed) = self.preprocessor.lexed(&self.sources, file) else { return Vec::new() };
        let code = &lexed.tokens;
        let uses = (0..code.len()).filter(|&at| code[at].is("data_ptr") || is_cuda_call(code, at));
        uses.map(|at| lexed.span(code[at])).collect()
    }

    /// Every branch of these files.
    pub(super) fn branches_in<'a>(&'a self, files: &'a [FileId]) -> impl Iterator<Item = (BranchId, &'a Branch)> {
        files.iter().flat_map(|&file| self.branches(file).iter().enumerate().map(move |(at, it)| ((file, at), it)))
    }

    /// The innermost that holds a file's directive.
    pub(super) fn branch_round(&self, file: FileId, directive: usize) -> Option<BranchId> {
        let (branches, lexed) = (self.branches(file), self.lexed(file)?);
        let before = &branches[..branches.partition_point(|it| it.directive < directive)];
        Some((file, before.iter().rposition(|it| directive < lexed.directives[it.directive].branch_end)?))
    }

    /// The tests that lead to a branch's condition, and that condition with the outcome that is `wanted`. The
    /// innermost comes first.
    pub(super) fn tests_to(&self, (file, branch): BranchId, wanted: bool) -> impl Iterator<Item = Test<'_>> {
        let (branches, lexed) = (self.branches(file), self.preprocessor.lexed(&self.sources, file).ok());
        let steps = std::iter::successors(Some((branch, wanted)), |&(at, _)| branches[at].after);
        // A guard's macro is defined by the time that these tests are tried, though its branch was taken.
        steps.filter(|&(at, wanted)| !wanted || branches[at].defaults.is_none()).filter_map(move |(at, wanted)| {
            Some(Test { file, lexed: lexed?, directive: branches[at].directive, words: &branches[at].words, wanted })
        })
    }
}
