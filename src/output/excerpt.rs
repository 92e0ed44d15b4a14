//! The few source lines that one block of text shows, made safe to print and cut to a readable width.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use codespan_reporting::files::{Error, Files};

use crate::document::{Document, Place};
use crate::escape::{printable, printable_path};

const MAX_LINE_BYTES: usize = 240;
/// How much of a longer line is kept before the place.
const LEAD_BYTES: usize = 40;
const CUT: &str = "…";

#[derive(Default)]
pub struct Excerpts {
    files: Vec<Excerpt>,
}

struct Excerpt {
    document: Arc<Document>,
    /// The shown lines in the order they were added, each with a line feed.
    text: String,
    /// By line number.
    lines: BTreeMap<usize, Line>,
    /// The true column of each offset in `text` at which a mark starts.
    columns: BTreeMap<usize, usize>,
}

struct Line {
    /// The part of the document that is shown.
    window: Range<usize>,
    /// Where the line stands in the excerpt, and where the window starts in it.
    shown: Range<usize>,
    origin: usize,
}

impl Excerpts {
    /// The file and range that stand for the first line of a place, unless that part of its line is cut away.
    pub fn mark(&mut self, place: &Place) -> Option<(usize, Range<usize>)> {
        let document = &place.document;
        let file = self.files.iter().position(|file| file.document.path == document.path).unwrap_or_else(|| {
            let (text, lines, columns) = Default::default();
            self.files.push(Excerpt { document: Arc::clone(document), text, lines, columns });
            self.files.len() - 1
        });
        let excerpt = &mut self.files[file];
        let start = place.start();
        let Line { window, origin, .. } = excerpt.line(start.line, place.range.start);
        let offset = |at: usize| Some(origin + printable(document.text.get(window.start..at)?).len());
        if place.range.start > window.end {
            return None;
        }
        let range = offset(place.range.start)?..offset(place.range.end.min(window.end))?;
        excerpt.columns.insert(range.start, start.column);
        Some((file, range))
    }

    /// Adds each line that stands alone between two marked ones, since the renderer shows those too.
    pub fn fill_gaps(&mut self) {
        for excerpt in &mut self.files {
            let gaps: Vec<_> =
                excerpt.lines.keys().filter(|line| excerpt.lines.contains_key(&(*line + 2))).copied().collect();
            for before in gaps {
                excerpt.line(before + 1, 0);
            }
        }
    }

    fn file(&self, file: usize) -> Result<&Excerpt, Error> {
        self.files.get(file).ok_or(Error::FileMissing)
    }
}

impl Excerpt {
    /// Adds the line if it is new. A long one is cut round the offset `focus`.
    fn line(&mut self, number: usize, focus: usize) -> &Line {
        let Excerpt { document, text, lines, .. } = self;
        lines.entry(number).or_insert_with(|| {
            let whole = document.line_range(number);
            let start = match whole.len() {
                0..=MAX_LINE_BYTES => whole.start,
                _ => document.boundary(focus.saturating_sub(LEAD_BYTES).clamp(whole.start, whole.end)),
            };
            let window = start..document.boundary(start + MAX_LINE_BYTES).min(whole.end);
            let line_start = text.len();
            *text += if window.start > whole.start { CUT } else { "" };
            let origin = text.len();
            *text += &printable(&document.text[window.clone()]);
            *text += if window.end < whole.end { CUT } else { "" };
            *text += "\n";
            Line { window, shown: line_start..text.len(), origin }
        })
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<String, Error> {
        Ok(printable_path(&self.file(file)?.document.name))
    }

    fn source(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.file(file)?.text)
    }

    fn line_index(&'a self, file: usize, offset: usize) -> Result<usize, Error> {
        let excerpt = self.file(file)?;
        let found = excerpt.lines.iter().find(|(_, line)| line.shown.contains(&offset));
        found.map(|(number, _)| number - 1).ok_or(Error::IndexTooLarge { given: offset, max: excerpt.text.len() })
    }

    fn line_range(&'a self, file: usize, index: usize) -> Result<Range<usize>, Error> {
        let line = self.file(file)?.lines.get(&(index + 1));
        line.map(|line| line.shown.clone()).ok_or(Error::LineTooLarge { given: index, max: 0 })
    }

    fn column_number(&'a self, file: usize, _line: usize, offset: usize) -> Result<usize, Error> {
        Ok(self.file(file)?.columns.get(&offset).copied().unwrap_or(1))
    }
}
