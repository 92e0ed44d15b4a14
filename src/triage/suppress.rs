//! Ignore comments: what each covers, and which of them hide nothing.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::outline::{Conditionals, Statement, next_statement_end};
use super::scan::{Kind, scan};
use crate::catalog::{Catalog, UNUSED_SUPPRESSION};
use crate::document::{Document, Place};
use crate::report::Diagnostic;

const OWN_MARK: &str = "cudalint:";
const SHARED_MARK: &str = "NOLINT";

/// One rule named in one comment.
struct Suppression {
    /// Empty where the comment names none.
    rule: String,
    place: Place,
    /// It hides the findings that start here.
    covers: Range<usize>,
    used: bool,
    /// It stands under an `#if`, so its code may not have been analyzed.
    is_conditional: bool,
}

#[derive(Clone, Copy)]
enum Reach {
    /// The comment's own line, or the next statement where it stands alone.
    Here,
    Next,
    File,
}

pub fn may_have_comments(text: &str) -> bool {
    [OWN_MARK, SHARED_MARK].iter().any(|mark| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some())
}

/// Removes the findings that are not reported in their file or that comments hide, and counts the latter.
/// Adds a finding for each comment in `audited` that hides nothing.
pub fn apply(
    diagnostics: &mut Vec<Diagnostic>,
    audited: &[Arc<Document>],
    catalog: &Catalog,
    is_reported: impl Fn(&str, &Path) -> bool,
) -> usize {
    let mut by_file = BTreeMap::new();
    for document in diagnostics.iter().flat_map(Diagnostic::places).map(|place| &place.document).chain(audited) {
        by_file.entry(document.path.clone()).or_insert_with(|| suppressions(document, catalog));
    }
    let mut hidden = 0;
    let mut keep = |by_file: &mut BTreeMap<_, Vec<Suppression>>, diagnostic: &Diagnostic| {
        if !is_reported(diagnostic.rule, &diagnostic.place.document.path) {
            return false;
        }
        let mut kept = true;
        for Place { document, range } in diagnostic.places() {
            for suppression in by_file.get_mut(&document.path).into_iter().flatten() {
                if suppression.rule == diagnostic.rule && suppression.covers.contains(&range.start) {
                    (suppression.used, kept) = (true, false);
                }
            }
        }
        hidden += usize::from(!kept);
        kept
    };
    diagnostics.retain(|diagnostic| keep(&mut by_file, diagnostic));

    let candidates = audited.iter().filter_map(|document| by_file.get(&document.path)).flatten();
    let mut unused: Vec<_> = candidates.filter_map(|candidate| complaint(candidate, catalog, &is_reported)).collect();
    unused.retain(|diagnostic| keep(&mut by_file, diagnostic));
    diagnostics.extend(unused);
    hidden
}

fn complaint(suppression: &Suppression, catalog: &Catalog, ran: impl Fn(&str, &Path) -> bool) -> Option<Diagnostic> {
    let Suppression { rule, place, used, is_conditional, .. } = suppression;
    let (message, help) = match catalog.find(rule) {
        _ if rule.is_empty() => {
            ("this comment names no rule".into(), "write `cudalint: ignore[RULE]` or `cudalint: ignore-file[RULE]`")
        }
        Err(unknown) => (unknown, "`cudalint --list-rules` shows every name"),
        Ok(_) if *used || *is_conditional || rule == UNUSED_SUPPRESSION.name || !ran(rule, &place.document.path) => {
            return None;
        }
        Ok(_) => (format!("this comment hides no `{rule}` finding"), "remove it, or move it to the finding's own line"),
    };
    let diagnostic = Diagnostic::new(UNUSED_SUPPRESSION.name, UNUSED_SUPPRESSION.severity, place.clone(), message);
    Some(Diagnostic { help: Some(help.into()), ..diagnostic })
}

fn suppressions(document: &Arc<Document>, catalog: &Catalog) -> Vec<Suppression> {
    let text = &document.text;
    let pieces = if may_have_comments(text) { scan(text) } else { Vec::new() };
    let mut found = Vec::new();
    let mut statement = Statement::default();
    let mut conditionals = Conditionals::default();
    let mut next_end = None;
    for (index, piece) in pieces.iter().enumerate() {
        let range = piece.range();
        if piece.kind != Kind::Comment {
            statement.advance(*piece, text);
            next_end = None;
            conditionals.advance(&pieces[index..], text);
            continue;
        }
        for (reach, rule) in directives(&text[range.clone()], catalog) {
            let line = document.line_range(document.line_of(range.start));
            let covers = match reach {
                Reach::File => 0..text.len(),
                Reach::Here if statement.last_piece_end > line.start => line.start.min(statement.start)..line.end,
                Reach::Here | Reach::Next => {
                    range.start..*next_end.get_or_insert_with(|| next_statement_end(&pieces[index..], text))
                }
            };
            found.push(Suppression {
                rule: rule.into(),
                place: Place::new(document, range.clone()),
                covers,
                used: false,
                is_conditional: conditionals.is_inside(),
            });
        }
    }
    found
}

fn directives<'a>(comment: &'a str, catalog: &Catalog) -> Vec<(Reach, &'a str)> {
    let list =
        |rest: &'a str, open, close| Some(rest.strip_prefix(open)?.split_once(close)?.0.split(',').map(str::trim));
    let mut found = Vec::new();
    for rest in comment.split(OWN_MARK).skip(1).filter_map(|rest| rest.trim_start().strip_prefix("ignore")) {
        let (reach, rest) = rest.strip_prefix("-file").map_or((Reach::Here, rest), |rest| (Reach::File, rest));
        match list(rest.trim_start(), '[', ']') {
            Some(rules) => found.extend(rules.map(|rule| (reach, rule))),
            // Prose such as "cudalint: ignored on purpose" is no attempt at a directive.
            None if rest.starts_with(char::is_alphabetic) => {}
            None => found.push((reach, "")),
        }
    }
    for rest in comment.split(SHARED_MARK).skip(1) {
        let (reach, rest) = rest.strip_prefix("NEXTLINE").map_or((Reach::Here, rest), |rest| (Reach::Next, rest));
        let ours = list(rest, '(', ')').into_iter().flatten().filter(|rule| catalog.get(rule).is_some());
        found.extend(ours.map(|rule| (reach, rule)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::tests::catalog;
    use crate::document::tests::{document, places};
    use crate::report::tests::warning;

    /// Each `hidden(` and `shown(` is a leak. Checks that they live up to their names, and gives the complaints.
    #[track_caller]
    fn check(text: &str) -> Vec<String> {
        let file = document("a.cu", text);
        let leaks = [places(&file, "hidden("), places(&file, "shown(")].concat();
        let mut diagnostics: Vec<_> = leaks.into_iter().map(|place| warning("leak", place)).collect();
        apply(&mut diagnostics, std::slice::from_ref(&file), &catalog(), |rule, _| rule != "unchecked-cleanup");
        let (leaks, unused): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(|found| found.rule == "leak");
        let left: Vec<_> = leaks.iter().map(|leak| leak.place.start()).collect();
        assert_eq!(left, places(&file, "shown(").iter().map(Place::start).collect::<Vec<_>>());
        unused.iter().map(|found| format!("{}: {}", found.place.start().line, found.message)).collect()
    }

    #[test]
    fn a_trailing_comment_covers_its_line_and_the_call_that_ends_there() {
        let unused = check(
            "shown();
             hidden(); hidden(); // cudalint: ignore[leak] with a reason
             shown();
             hidden(a, {1, 2},
                    b); /* NOLINT(bugprone-x, leak) */
             run([&] {
                 shown();
                 hidden(); // NOLINT(leak)
             });
             shown(); // NOLINT",
        );
        assert!(unused.is_empty(), "{unused:?}");
    }

    #[test]
    fn a_comment_alone_covers_the_next_statement() {
        let unused = check(
            "// cudalint: ignore[leak]
             // and more words

             CHECK(
                 hidden()); shown();
             // cudalint: ignore[leak]
             #pragma unroll
             for (;;) if (a) { hidden(); } else hidden();
             shown(); // NOLINTNEXTLINE(leak)
             hidden();
             shown();",
        );
        assert!(unused.is_empty(), "{unused:?}");
    }

    #[test]
    fn a_file_comment_covers_everything_and_a_string_nothing() {
        assert!(check("hidden();\n// cudalint: ignore-file[leak]\nhidden();").is_empty());
        assert!(check("shown(\"// cudalint: ignore[leak]\");").is_empty());
    }

    #[test]
    fn a_comment_under_a_condition_may_be_for_another_configuration() {
        let unused = check(
            "#ifndef GUARD
             #define GUARD
             #if OLD // why
             #  ifdef NESTED
             #  endif
             fine(); // cudalint: ignore[leak]
             fine(); // cudalint: ignore[leek]
             #endif
             #define QUOTE(if) #if
             fine(); // cudalint: ignore[leak]
             #endif",
        );
        assert_eq!(
            unused,
            ["7: unknown rule `leek`; the nearest is `leak`", "10: this comment hides no `leak` finding"]
        );
    }

    #[test]
    fn comments_that_hide_nothing_are_reported() {
        let unused = check(
            "hidden(); // cudalint: ignore[leak, unchecked-status]
             shown(); // cudalint: ignore[leek]
             shown(); // cudalint: ignore
             { fine();
               // cudalint: ignore[leak]
             } shown();
             fine(); // cudalint: ignore[unchecked-cleanup] did not run
             fine(); // cudalint: ignore[leak, unused-suppression]
             fine(); // NOLINT(readability-x) cudalint: ignores this",
        );
        let expected = [
            "1: this comment hides no `unchecked-status` finding",
            "2: unknown rule `leek`; the nearest is `leak`",
            "3: this comment names no rule",
            "5: this comment hides no `leak` finding",
        ];
        assert_eq!(unused, expected);
    }
}
