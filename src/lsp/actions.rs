//! The quick fixes for the findings in a range, and the comments that would hide them.

use std::collections::HashMap;

use lsp_types::{CodeAction, CodeActionDisabled, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use super::lines::{Encoding, Lines};
use super::workspace::Buffer;
use crate::catalog::UNUSED_SUPPRESSION;
use crate::report::Diagnostic;

/// An editor's cursor is seldom on the very call, so all findings on the range's lines count. A client that
/// `shows_disabled` actions is told why a finding has no fix.
pub fn actions(buffer: &Buffer, range: Range, encoding: Encoding, shows_disabled: bool) -> Vec<CodeAction> {
    let text = buffer.source();
    let lines = Lines::new(text, encoding);
    let is_near = |it: &&Diagnostic| {
        let own = lines.range(&it.place.range);
        own.start.line <= range.end.line && range.start.line <= own.end.line
    };
    let action = |title: String, edits: Vec<TextEdit>, is_preferred: bool| CodeAction {
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(WorkspaceEdit::new(HashMap::from([(buffer.uri.clone(), edits)]))),
        is_preferred: Some(is_preferred),
        ..CodeAction::default()
    };
    let (mut fixes, mut comments) = (Vec::new(), Vec::new());
    for found in buffer.findings.iter().filter(is_near) {
        let is_own = |path: &_| *path == found.place.document.path;
        if let Some(fix) = found.fix.as_ref().filter(|fix| fix.edits.iter().all(|it| is_own(&it.0.document.path))) {
            let edits = fix.edits.iter().map(|(place, text)| TextEdit::new(lines.range(&place.range), text.clone()));
            fixes.push(action(format!("cudalint: {}", fix.message), edits.collect(), true));
        }
        fixes.extend(found.no_fix.filter(|_| shows_disabled).map(|reason| CodeAction {
            edit: None,
            disabled: Some(CodeActionDisabled { reason: reason.to_owned() }),
            ..action(format!("cudalint: fix this {}", found.rule), Vec::new(), false)
        }));
        if found.rule != UNUSED_SUPPRESSION.name {
            let (at, comment) = ignore_comment(text, found);
            let edit = TextEdit::new(lines.range(&(at..at)), comment);
            comments.push(action(format!("cudalint: ignore this {}", found.rule), vec![edit], false));
        }
    }
    comments.dedup();
    [fixes, comments].concat()
}

/// Where the comment goes, and its text. It has a line of its own if the finding's statement starts that line.
fn ignore_comment(text: &str, found: &Diagnostic) -> (usize, String) {
    let (before, after) = text.split_at(found.place.range.start);
    let start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let (line, directive) = (&before[start..], format!("cudalint: ignore[{}]", found.rule));
    let is_continued = before[..start].trim_end_matches(['\n', '\r']).ends_with('\\');
    if is_continued || line.contains([';', '{', '}', '#', '/', ':']) {
        return (before.len(), format!("/* {directive} */ "));
    }
    let indent = &line[..line.len() - line.trim_start().len()];
    let end = if after.contains("\r\n") || before.contains("\r\n") { "\r\n" } else { "\n" };
    (start, format!("{indent}// {directive}{end}"))
}
