//! Turns a rule's wish for a fix into edits, in the manner of the file that it is for.

use cudalint_analyzer::Name;
use cudalint_analyzer::cuda::api::StatusType;
use cudalint_analyzer::event::Site;
use cudalint_analyzer::ir::Origin;
use cudalint_analyzer::source::{Sources, Span};

use crate::checkers::Checkers;
use crate::{Edit, Fix};

#[derive(Clone)]
pub(crate) enum Wanted {
    /// Put this call, which lies in the named function, in the file's own check.
    Wrap(Span, StatusType, Name),
    /// Check the last error after the launch that this span holds, in the named function.
    CheckAfter(Span, Name),
    Replace(Span, String),
}

pub(crate) fn text_round(sources: &Sources, span: Span) -> Option<(&str, &str)> {
    let text = sources.text(span.file).ok()?;
    text.get(..span.start as usize).zip(text.get(span.end as usize..))
}

impl Wanted {
    /// Whether a site's text is the user's to edit, in host code.
    pub fn suits(site: &Site) -> bool {
        site.origin == Origin::Plain && !site.stack.is_device_code
    }

    pub fn fix(&self, checkers: &Checkers, sources: &Sources) -> Option<Fix> {
        let insert = |span: Span, at: u32, text: String| Edit { span: Span { start: at, end: at, ..span }, text };
        match *self {
            Wanted::Replace(span, ref text) => {
                Some(Fix { message: format!("call `{text}` instead"), edits: vec![Edit { span, text: text.clone() }] })
            }
            Wanted::Wrap(span, status, function) => {
                let (checker, (before, after)) =
                    (checkers.at(span, status, function, sources)?, text_round(sources, span)?);
                let rest = after.trim_start().strip_prefix(';').filter(|_| !checker.calls(function))?;
                let line = last_line(before).trim();
                let is_alone = !before.trim_end().ends_with([',', '('])
                    && !line.starts_with("for")
                    && !sources.snippet(span).contains('#');
                (is_alone && !(checker.is_block && !starts_statement(before) && rest.contains("else"))).then_some(())?;
                let edits =
                    vec![insert(span, span.start, format!("{}(", checker.name)), insert(span, span.end, ")".into())];
                Some(Fix { message: format!("wrap it in `{}`", checker.name), edits })
            }
            Wanted::CheckAfter(span, function) => {
                let (checker, (before, after)) =
                    (checkers.at(span, StatusType::Runtime, function, sources)?, text_round(sources, span)?);
                let rest = after.trim_start().strip_prefix(';').filter(|_| starts_statement(before))?;
                let line = last_line(before);
                let (indent, tail) =
                    (&line[..line.len() - line.trim_start().len()], lines(rest).next().unwrap_or_default());
                let is_last_on_line =
                    tail.trim().is_empty() || (tail.trim_start().starts_with("//") && !tail.ends_with('\\'));
                let end = span.end + (after.len() - rest.len() + if is_last_on_line { tail.len() } else { 0 }) as u32;
                let line_end = ["\r\n", "\r"].into_iter().find(|end| before.contains(end)).unwrap_or("\n");
                let gap = if is_last_on_line { format!("{line_end}{indent}") } else { " ".into() };
                let check = format!("{}(cudaGetLastError());", checker.name);
                Some(Fix { message: format!("add `{check}`"), edits: vec![insert(span, end, gap + &check)] })
            }
        }
    }
}

/// Whether what follows this text is a statement of a block, and not the body of an `if` or a loop.
fn starts_statement(before: &str) -> bool {
    let code = lines(before).rev().map(|line| line.split("//").next().unwrap_or_default().trim());
    code.into_iter().find(|line| !line.is_empty()).is_some_and(|line| line.ends_with([';', '{', '}']))
}

/// With any line ends.
pub(crate) fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

pub(crate) fn last_line(text: &str) -> &str {
    text.rsplit(['\n', '\r']).next().unwrap_or_default()
}
