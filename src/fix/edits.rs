//! One round of edits: takes the fixes that do not collide, and splices them into the text.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::saved::Replacement;
use crate::document::{Document, Place};
use crate::report::{Diagnostic, Fix};

pub struct Edited {
    pub document: Arc<Document>,
    /// In order.
    pub replacements: Vec<Replacement>,
    /// How many fixes were made, and how many there were to make.
    pub fixes: usize,
    pub offered: usize,
}

/// A fix is taken whole or not at all. One that touches an earlier fix waits for the next round.
pub fn apply(diagnostics: &[Diagnostic], is_editable: impl Fn(&Path) -> bool) -> Vec<Edited> {
    let mut by_file = BTreeMap::<&Path, Vec<&Fix>>::new();
    for fix in diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref()) {
        let Some(path) = fix.edits.first().map(|(place, _)| place.document.path.as_path()) else { continue };
        // Files are saved one by one, so a fix across two could end up half made.
        if is_editable(path) && fix.edits.iter().all(|(place, _)| place.document.path == path) {
            by_file.entry(path).or_default().push(fix);
        }
    }
    by_file.into_values().filter_map(|offered| splice(&offered)).collect()
}

/// `None` where a fix's own edits overlap.
fn splice(offered: &[&Fix]) -> Option<Edited> {
    let touches = |a: &Place, b: &Place| a.range.start <= b.range.end && b.range.start <= a.range.end;
    let (mut edits, mut fixes) = (Vec::<&(Place, String)>::new(), 0);
    for fix in offered {
        if !fix.edits.iter().any(|(new, _)| edits.iter().any(|(old, _)| touches(old, new))) {
            edits.extend(&fix.edits);
            fixes += 1;
        }
    }
    edits.sort_by_key(|(place, _)| (place.range.start, place.range.end));
    let document = Arc::clone(&edits.first()?.0.document);
    edits.is_sorted_by(|(a, _), (b, _)| a.range.end <= b.range.start).then_some(())?;
    let replace = |(place, text): &(Place, String)| {
        (place.range.clone(), text.replace("\r\n", "\n").replace('\n', line_end_at(place)))
    };
    Some(Edited { document, replacements: edits.into_iter().map(replace).collect(), fixes, offered: offered.len() })
}

/// That of the place's own line, or of the line before where it has none.
fn line_end_at(place: &Place) -> &'static str {
    let document = &place.document;
    let line = document.line_of(place.range.start);
    let ends = [line, line - 1].map(|line| &document.text[document.line_range(line).end..]);
    let known = ends.iter().find_map(|rest| ["\r\n", "\n", "\r"].into_iter().find(|end| rest.starts_with(end)));
    known.unwrap_or("\n")
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::document::tests::document;
    use crate::report::tests::warning;

    #[test]
    fn a_colliding_fix_is_left_out_whole() {
        let file = document("a.cu", "f(); g(); h();");
        let wrap = |call: Range<usize>| {
            let at = |offset| Place::new(&file, offset..offset);
            let edits = vec![(at(call.start), "C(".into()), (at(call.end), ")".into())];
            Diagnostic { fix: Some(Fix { message: String::new(), edits }), ..warning("leak", at(call.start)) }
        };
        let diagnostics = [wrap(0..3), wrap(0..8), wrap(10..13), wrap(10..13)];

        let edited = apply(&diagnostics, |_| true);

        let text = crate::fix::saved::splice(file.text.as_bytes(), &edited[0].replacements);
        assert_eq!((&text[..], edited[0].fixes), (&b"C(f()); g(); C(h());"[..], 2));
        assert!(apply(&diagnostics, |_| false).is_empty());
    }
}
