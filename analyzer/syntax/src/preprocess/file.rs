//! A lexed file with its directives sorted out, so that a branch not taken is jumped over without being read.

use std::ops::Range;
use std::sync::OnceLock;

use cudalint_base::Name;
use cudalint_base::source::{FileId, Span};

use super::lexer::{self, Raw};
use super::macros::MacroId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Elifdef,
    Elifndef,
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Pragma,
    Error,
    Other,
}

impl Command {
    fn named(word: &str) -> Command {
        match word {
            "if" => Command::If,
            "ifdef" => Command::Ifdef,
            "ifndef" => Command::Ifndef,
            "elif" => Command::Elif,
            "elifdef" => Command::Elifdef,
            "elifndef" => Command::Elifndef,
            "else" => Command::Else,
            "endif" => Command::Endif,
            "define" => Command::Define,
            "undef" => Command::Undef,
            "include" => Command::Include,
            "include_next" => Command::IncludeNext,
            "pragma" => Command::Pragma,
            "error" => Command::Error,
            _ => Command::Other,
        }
    }

    pub fn opens(self) -> bool {
        matches!(self, Command::If | Command::Ifdef | Command::Ifndef)
    }

    pub fn continues(self) -> bool {
        matches!(self, Command::Elif | Command::Elifdef | Command::Elifndef | Command::Else)
    }
}

#[derive(Debug)]
pub struct Directive {
    pub command: Command,
    /// From the `#` to the end of the line.
    pub tokens: Range<usize>,
    /// For a branch, the directive that ends it; past the last directive if none does.
    pub branch_end: usize,
    /// For a `#define`, its macro, which is parsed once and so has one identity in all units.
    pub defined: OnceLock<Option<MacroId>>,
}

#[derive(Debug)]
pub struct LexedFile {
    /// `None` for text that no file holds: the predefined macros and `-D`.
    file: Option<FileId>,
    pub tokens: Vec<Raw>,
    pub directives: Vec<Directive>,
    /// The start of a comment or a raw string that takes the rest of the text.
    pub unclosed: Option<usize>,
    /// A macro whose definition leaves nothing of the file.
    pub guard: Option<Name>,
    line_ends: OnceLock<Vec<usize>>,
}

impl LexedFile {
    /// `None` if the text has too many tokens.
    pub fn new(file: Option<FileId>, text: &str) -> Option<LexedFile> {
        let lexer::Lexed { tokens, directives: lines, unclosed } = lexer::lex(text)?;
        let count = lines.len();
        let mut directives: Vec<Directive> = Vec::with_capacity(count);
        let mut open: Vec<usize> = Vec::new();
        for (index, line) in lines.into_iter().enumerate() {
            let word = tokens.get(line.start + 1..line.end).and_then(<[Raw]>::first);
            let mut command = word.map_or(Command::Other, |word| Command::named(&word.text));
            if command.continues() || command == Command::Endif {
                match open.pop() {
                    Some(branch) => directives[branch].branch_end = index,
                    None => command = Command::Other,
                }
            }
            if command.opens() || command.continues() {
                open.push(index);
            }
            directives.push(Directive { command, tokens: line, branch_end: count, defined: OnceLock::new() });
        }
        let mut lexed = LexedFile { file, tokens, directives, unclosed, guard: None, line_ends: OnceLock::new() };
        lexed.guard = lexed.find_guard();
        Some(lexed)
    }

    fn find_guard(&self) -> Option<Name> {
        let first = self.directives.first().filter(|first| first.command == Command::Ifndef)?;
        let last = self.directives.get(first.branch_end).filter(|last| last.command == Command::Endif)?;
        let name = self.operands(first).first()?;
        (first.tokens.start == 0 && last.tokens.end == self.tokens.len()).then_some(name.text)
    }

    /// What follows the directive's name.
    pub fn operands(&self, directive: &Directive) -> &[Raw] {
        self.tokens.get(directive.tokens.start + 2..directive.tokens.end).unwrap_or_default()
    }

    /// The tokens between a directive and the one before it. The index past the last directive gives the file's tail.
    pub fn text_before(&self, directive: usize) -> &[Raw] {
        let end_of = |index: usize| self.directives.get(index).map_or(self.tokens.len(), |it| it.tokens.end);
        let start = directive.checked_sub(1).map_or(0, end_of);
        let end = self.directives.get(directive).map_or(self.tokens.len(), |it| it.tokens.start);
        self.tokens.get(start..end).unwrap_or_default()
    }

    pub fn span(&self, token: Raw) -> Span {
        self.file.map_or(Span::BUILT_IN, |file| Span { file, start: token.start, end: token.end() })
    }

    pub fn line_span(&self, directive: &Directive) -> Span {
        match self.tokens.get(directive.tokens.clone()) {
            Some([first, .., last]) => Span { end: self.span(*last).end, ..self.span(*first) },
            _ => Span::BUILT_IN,
        }
    }

    /// The line, counted from 1, of an offset in `text`, which is this file's text.
    pub fn line(&self, text: &str, offset: u32) -> usize {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', text.as_bytes()).collect());
        ends.partition_point(|&end| end < offset as usize) + 1
    }
}
