//! The `#if` configurations beside the default: each defines one macro, and uncovers a CUDA call.

use rustc_hash::FxHashSet;

use super::{Configuration, Job, Project};
use crate::Name;
use crate::cuda::api;
use crate::preprocess::file::{Command, LexedFile};
use crate::preprocess::lexer::starts_launch;
use crate::preprocess::{Expansion, TokenKind};
use crate::source::{FileId, FileSet, Skipped, Span};

/// How many macros are tried for one unit. One that the unit defines itself changes nothing, and is dropped again.
const MOST: usize = 32;
/// Fewer are tried where together they would take more tokens than this.
const MOST_WORK: usize = 20_000_000;
/// Of the macros in the conditions round a call, only so many of the innermost count.
const INNERMOST: usize = 16;

/// A CUDA call under an `#if`, with the macros that decide about it.
pub struct Guard {
    call: Span,
    macros: Vec<Name>,
}

fn guards(lexed: &LexedFile) -> Vec<Guard> {
    let mut guards = Vec::new();
    // The words of all open conditions, and where those of each conditional start.
    let (mut macros, mut starts): (Vec<Name>, Vec<usize>) = Default::default();
    for (index, directive) in lexed.directives.iter().enumerate() {
        if directive.command.opens() {
            starts.push(macros.len());
        }
        if directive.command == Command::Endif {
            macros.truncate(starts.pop().unwrap_or_default());
        } else if directive.command.opens() || directive.command.continues() {
            let words = lexed.operands(directive).iter().filter(|it| it.kind() == TokenKind::Word && !it.is("defined"));
            macros.extend(words.map(|word| word.text).filter(|&name| Some(name) != lexed.guard));
        }
        if !macros.is_empty() {
            let text = lexed.text_before(index + 1);
            let is_call = |&at: &usize| {
                text.get(at + 1).is_some_and(|next| next.is("(")) && api::lookup(text[at].text).is_some()
                    || starts_launch(text, at)
            };
            let innermost = &macros[macros.len().saturating_sub(INNERMOST)..];
            let calls = (0..text.len()).filter(is_call);
            guards.extend(calls.map(|at| Guard { call: lexed.span(text[at]), macros: innermost.to_vec() }));
        }
    }
    guards
}

/// Takes out of `hidden` the calls that an expansion has.
fn strike_out(expansion: &Expansion, files: &FileSet, hidden: &mut FxHashSet<Span>) {
    if files.contains(expansion.file) {
        let openings = ["(", "<"].map(Name::from);
        for pair in expansion.tokens.windows(2) {
            if pair[1].text == openings[0] && pair[0].kind == TokenKind::Word || pair[1].text == openings[1] {
                hidden.remove(&pair[0].span);
            }
        }
    }
    for (_, included) in &expansion.includes {
        strike_out(included, files, hidden);
    }
}

/// The calls that a unit's default configuration hides, and the macros worth trying, each with a call that it guards.
struct Hidden {
    files: FileSet,
    calls: FxHashSet<Span>,
    macros: Vec<(Name, Span)>,
    /// How many of them there is room to try.
    room: usize,
}

impl Project {
    /// The same job in each other configuration that uncovers CUDA calls in its own files.
    pub fn variants(&self, job: &Job) -> Vec<Job> {
        let hidden = self.hidden(job.root);
        let uncovers = |&configuration: &Configuration| {
            self.accepted(job.root, configuration).is_some_and(|prepared| {
                let mut left = hidden.calls.clone();
                strike_out(&prepared.preprocessed.expansion, &hidden.files, &mut left);
                left.len() < hidden.calls.len()
            })
        };
        let configurations =
            hidden.macros.iter().take(hidden.room).map(|&(name, _)| Configuration { defined: Some(name) });
        configurations.filter(uncovers).map(|configuration| Job { configuration, ..job.clone() }).collect()
    }

    /// The first call whose macro [`Project::variants`] had no room to try.
    pub fn untried_variants(&self, job: &Job) -> Option<Skipped> {
        let Hidden { macros, room, .. } = self.hidden(job.root);
        let &(_, span) = macros.get(room)?;
        Some(Skipped { span, reason: format!("more than {room} macros hide CUDA calls; choose among them with -D") })
    }

    fn guards(&self, file: FileId) -> &[Guard] {
        let find = || self.preprocessor.lexed(&self.sources, file).map(guards).unwrap_or_default();
        self.guards.get(file).get_or_init(find)
    }

    fn hidden(&self, root: FileId) -> Hidden {
        let prepared = self.prepared(root, Configuration::default());
        let entered = prepared.preprocessed.files.iter().copied();
        let files: FileSet = entered.filter(|&file| !self.guards(file).is_empty()).collect();
        let guards = || files.iter().flat_map(|file| self.guards(file));
        let mut calls: FxHashSet<Span> = guards().map(|guard| guard.call).collect();
        strike_out(&prepared.preprocessed.expansion, &files, &mut calls);
        calls.retain(|call| self.owns(root, call.file));
        let mut seen = FxHashSet::default();
        let mut is_free = |name: Name| seen.insert(name) && !self.preprocessor.is_predefined(&self.sources, root, name);
        let hidden = guards().filter(|guard| calls.contains(&guard.call));
        let named = hidden.flat_map(|guard| guard.macros.iter().map(|&name| (name, guard.call)));
        let macros = named.filter(|&(name, _)| is_free(name)).collect();
        Hidden { files, calls, macros, room: MOST.min(MOST_WORK / (prepared.preprocessed.work + 1)) }
    }
}
