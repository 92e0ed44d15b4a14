//! What the analyzer knows of the variable under the cursor.

use std::collections::BTreeSet;
use std::path::Path;

use cudalint_analyzer::Urgency;
use cudalint_base::source::Span;
use cudalint_events::When;
use cudalint_events::sighting::{Content, Sighting};
use cudalint_rules::Selection;
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::lines::Lines;
use super::workspace::Workspace;
use crate::contents;
use crate::escape::printable;
use crate::locate::Locator;

/// How far past a parameter's name the first statement of its function is looked for.
const BYTES_TO_BODY: usize = 2_000;
/// More paths that disagree are only counted.
const MAX_ANSWERS: usize = 4;

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `None` where nothing is known.
pub fn hover(
    workspace: &Workspace,
    path: &Path,
    position: Position,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<Hover> {
    let (buffers, _) = workspace.snapshot();
    let text = buffers.get(path)?.source();
    let lines = Lines::new(text, workspace.encoding);
    let at = lines.offset(position);
    let word =
        text[..at].trim_end_matches(is_in_word).len()..text.len() - text[at..].trim_start_matches(is_in_word).len();
    text[word.clone()].starts_with(|first: char| !first.is_ascii_digit()).then_some(())?;
    // The name of a function that is called.
    (!text[word.end..].starts_with(['(', '<'])).then_some(())?;

    let found = workspace.discover(&buffers).ok()?;
    let scope = found.scopes.iter().find(|scope| scope.named.contains(path))?;
    let mut project = scope.project(&found.disk, workspace.cache(scope).bytes());
    let file = project.sources.id(path);
    let line_start = text[..word.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let place = Span { file, start: word.start as u32, end: word.end as u32 };
    project.watched = vec![Span { start: line_start as u32, end: (word.end + BYTES_TO_BODY) as u32, ..place }];
    // The callers are asked only where the file's own unit knows nothing.
    let answers = [true, false].into_iter().find_map(|skips_callers| {
        let urgency = Urgency { skips_callers, is_cancelled };
        let outcome = cudalint_analyzer::lint_with(&project, &[file], &Selection::of(&[]), &|_, _| {}, urgency);
        let held = held_at(&outcome.sightings, place, &text[..word.end])?;
        let mut locator = Locator::new(&project.sources, &workspace.folder);
        let answers = BTreeSet::from_iter(held.iter().map(|it| contents::describe(it, &project.sources, &mut locator)));
        let is_worth_more = skips_callers
            && answers.iter().all(Option::is_none)
            && !held.iter().any(|it| matches!(it, Content::Number(_)));
        (!is_worth_more).then_some(answers)
    })?;
    answers.iter().any(Option::is_some).then_some(())?;
    let value = list(&Vec::from_iter(answers.iter().rev().map(|it| it.as_deref().unwrap_or("unknown"))));
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value }),
        range: Some(lines.range(&word)),
    })
}

/// What the longest variable that `text` ends with holds on each path, at the statement round `place` or the next one.
fn held_at<'a>(sightings: &'a [Sighting], place: Span, text: &str) -> Option<Vec<&'a Content>> {
    let content = |sighting: &'a Sighting| {
        let is_it = |name: &str| {
            text.strip_suffix(name)
                .is_some_and(|rest| !rest.ends_with(|it| is_in_word(it) || it == '.') && !rest.ends_with("->"))
        };
        sighting.variables.iter().filter(|it| is_it(&it.0)).max_by_key(|it| it.0.len()).map(|it| &it.1)
    };
    let rank = |it: &Sighting| {
        let Span { start, end, .. } = it.statement;
        (!it.statement.contains(place), start.abs_diff(place.start), end, !it.is_exact)
    };
    let near = Vec::from_iter(sightings.iter().filter(|it| it.statement.end >= place.end));
    let best = near.iter().map(|it| rank(it)).min()?;
    let held = |when| {
        Vec::from_iter(near.iter().filter(|it| rank(it) == best && it.when == when).filter_map(|it| content(it)))
    };
    // A declaration or an allocation is what gives the variable its value, and a use is what has it inferred.
    let (before, after) = (held(When::Before), held(When::After));
    let has_memory =
        |all: &[&Content]| all.iter().any(|it| matches!(it, Content::Memory(memory) if memory.ended.is_none()));
    let is_set_here = before.is_empty() || has_memory(&after);
    // That `float* p;` has not set `p` is no news.
    let is_only_declared = before.is_empty() && after.iter().all(|it| matches!(it, Content::Unset));
    Some(if is_set_here && !best.0 { after } else { before }).filter(|it| !it.is_empty() && !is_only_declared)
}

fn list(answers: &[&str]) -> String {
    if let [only] = answers {
        return printable(only);
    }
    let more = answers.len().checked_sub(MAX_ANSWERS + 1).map(|more| format!("\nand {} more", more + 1));
    let items = answers.iter().take(MAX_ANSWERS).map(|it| format!("\n- {}", printable(it)));
    ["By the path that leads here:".to_owned()].into_iter().chain(items).chain(more).collect()
}
