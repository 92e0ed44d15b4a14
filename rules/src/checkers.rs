//! Finds the macros and functions by which a file checks its statuses.

use cudalint_analyzer::Name;
use cudalint_analyzer::cuda::api::StatusType;
use cudalint_analyzer::event::Site;
use cudalint_analyzer::ir::Origin;
use cudalint_analyzer::source::{FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::fixes::{last_line, lines, text_round};

/// A macro or a function that a file puts round a call, as a statement, to check its status.
#[derive(Clone)]
pub(crate) struct Checker {
    pub name: String,
    status: StatusType,
    file: FileId,
    /// Where in the file it can be used from.
    usable_from: u32,
    /// Its expansion cannot stand before an `else`.
    pub is_block: bool,
    /// The macro's parameters and body; empty for a function.
    body: String,
    /// It returns, and so suits only the function that is seen to use it.
    only_in: Option<Name>,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A macro's parameters and body.
fn definition(sources: &Sources, name: Span) -> Option<String> {
    let mut body = String::new();
    for line in lines(text_round(sources, name)?.1) {
        body.push_str(line.trim_end().trim_end_matches('\\'));
        body.push(' ');
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    Some(body)
}

/// It neither jumps within its function nor assigns a variable of its caller's.
fn is_self_contained(body: &str) -> bool {
    let words: Vec<_> = body.split(|c| !is_word(c)).collect();
    let declares = |name: &str| {
        body.match_indices(name).any(|(at, _)| {
            body[..at].ends_with(' ')
                && body[..at].trim_end().ends_with(is_word)
                && !body[at + name.len()..].starts_with(is_word)
        })
    };
    let mut assigned = body
        .match_indices('=')
        .filter(|(at, _)| !body[at + 1..].starts_with('='))
        .filter_map(|(at, _)| body[..at].trim_end().rsplit(|c| !is_word(c)).next().filter(|name| !name.is_empty()));
    !words.iter().any(|word| matches!(*word, "goto" | "continue" | "break" | "this")) && assigned.all(declares)
}

impl Checker {
    pub fn round(site: &Site, sources: &Sources) -> Option<Checker> {
        let (before, after) = text_round(sources, site.span)?;
        let head = before.trim_end().strip_suffix('(')?.trim_end();
        let outside = head.trim_end_matches(is_word);
        let name = &head[outside.len()..];
        let is_statement = last_line(outside).trim().is_empty() || outside.trim_end().ends_with([';', '{', '}']);
        (is_statement && !name.is_empty() && after.trim_start().strip_prefix(')')?.trim_start().starts_with(';'))
            .then_some(())?;
        let (usable_from, is_block, body) = match site.origin {
            Origin::Plain if !matches!(name, "return" | "while") => (site.span.start, false, String::new()),
            Origin::Argument(defined) if !defined.is_built_in() && sources.snippet(defined) == name => {
                let body = definition(sources, defined).filter(|body| is_self_contained(body))?;
                let is_block = body.trim_end().ends_with(['}', ';']);
                (if defined.file == site.span.file { defined.end } else { 0 }, is_block, body)
            }
            _ => return None,
        };
        let only_in = body.split(|c| !is_word(c)).any(|word| word == "return").then_some(site.stack.function);
        let usable_from = if only_in.is_some() { site.span.start } else { usable_from };
        Some(Checker {
            name: name.to_owned(),
            status: site.api?.status?,
            file: site.span.file,
            usable_from,
            is_block,
            body,
            only_in,
        })
    }

    /// Whether it calls this function, in which its use would recurse.
    pub fn calls(&self, function: Name) -> bool {
        !function.is_empty()
            && self.body.split(|c| !is_word(c)).chain([self.name.as_str()]).any(|word| function == word)
    }
}

/// The checker that each file uses most, for each type of status.
pub(crate) struct Checkers(FxHashMap<(FileId, StatusType, Option<Name>), Checker>);

impl Checkers {
    pub fn new<'a>(uses: impl Iterator<Item = &'a Checker>) -> Checkers {
        let mut counted: FxHashMap<_, (usize, Checker)> = FxHashMap::default();
        for used in uses {
            let (count, checker) =
                counted.entry((used.file, used.status, used.only_in, &used.name)).or_insert((0, used.clone()));
            (*count, checker.usable_from) = (*count + 1, checker.usable_from.min(used.usable_from));
        }
        let mut ranked: Vec<_> = counted.into_values().collect();
        ranked.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
        Checkers(
            ranked.into_iter().map(|(_, checker)| ((checker.file, checker.status, checker.only_in), checker)).collect(),
        )
    }

    pub fn at(&self, span: Span, status: StatusType, function: Name, sources: &Sources) -> Option<&Checker> {
        let usable = |only_in| self.0.get(&(span.file, status, only_in)).filter(|it| it.usable_from <= span.start);
        // Overloads and lambdas share a name, and need not share a return type.
        let is_near =
            |it: &&Checker| stays_in_function(sources.snippet(Span { start: it.usable_from, end: span.start, ..span }));
        usable(Some(function)).filter(is_near).or_else(|| usable(None))
    }
}

/// Whether this code neither closes the block in which it starts nor opens a lambda.
fn stays_in_function(code: &str) -> bool {
    let step = |depth: u32, c| if c == '}' { depth.checked_sub(1) } else { Some(depth + u32::from(c == '{')) };
    code.chars().try_fold(0, step).is_some()
        && !code.split(']').skip(1).any(|rest| rest.trim_start().starts_with(['(', '{']))
}
