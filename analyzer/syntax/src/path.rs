//! Finds the extent of a qualified name among tokens.

use std::ops::Range;

use cudalint_base::Name;
use cudalint_base::limits::Limit;

use super::stream::View;
use super::words::Word;

impl View<'_> {
    pub fn starts_path(self, at: usize) -> bool {
        let at = self.past(at, "::");
        self.is_name(at) || self.is(at, "operator")
    }

    /// The name that starts at `start`. `arguments` finds the end of the template arguments after an identifier.
    pub fn path_with(self, start: usize, mut arguments: impl FnMut(usize) -> Option<usize>) -> Option<PathShape> {
        let mut shape = PathShape { start, end: start, segments: smallvec::SmallVec::new() };
        let mut at = self.past(start, "::");
        loop {
            let is_template = self.is(at, "template");
            let first = at + usize::from(is_template);
            let name_end = match self.text(first) {
                "operator" => self.operator_end(first + 1),
                "~" if self.is_name(first + 1) => first + 2,
                _ if self.is_name(first) => first + 1,
                _ => break,
            };
            let close = match self.is(name_end, "<") {
                true if is_template => self.angle_close(name_end),
                true => arguments(name_end),
                false => None,
            };
            shape.segments.push(SegmentShape { name: first..name_end, close });
            shape.end = close.map_or(name_end, |close| close + 1);
            if !self.is(shape.end, "::") {
                break;
            }
            at = shape.end + 1;
        }
        (!shape.segments.is_empty()).then_some(shape)
    }

    /// The name at `start`, where a `<` cannot compare.
    pub fn path(self, start: usize) -> Option<PathShape> {
        self.path_with(start, |open| self.angle_close(open))
    }

    fn operator_end(self, at: usize) -> usize {
        match self.text(at) {
            "(" | "[" => at + 2,
            "new" | "delete" if self.is(at + 1, "[") => at + 3,
            "new" | "delete" => at + 1,
            text if text.starts_with('"') => at + 1 + usize::from(self.is_name(at + 1)),
            text if text == "::" || self.is_wordlike(at) => {
                let is_parameters = |&at: &usize| self.is(at, "(") && self.word(at - 1) != Some(Word::TypeOf);
                self.steps(at).take(Limit::AngleTokens.value()).find(is_parameters).unwrap_or(at + 1)
            }
            _ => at + 1,
        }
    }

    /// A segment's name as [`crate::ir::Path`] spells it.
    pub fn spelling(self, segment: &SegmentShape) -> Name {
        let Range { start, end } = segment.name;
        if let Some(name) = self.name(start) {
            return name;
        }
        let rest = || (start + 1..end).map(|at| self.text(at)).collect::<String>();
        match self.text(start + 1) {
            _ if self.is(start, "~") => format!("~{}", rest()).as_str().into(),
            "new" | "delete" => format!("operator {}", rest()).as_str().into(),
            _ if self.is_conversion(segment) => crate::ir::CONVERSION.into(),
            _ => format!("operator{}", rest()).as_str().into(),
        }
    }

    pub fn is_conversion(self, segment: &SegmentShape) -> bool {
        let next = segment.name.start + 1;
        self.is(next - 1, "operator")
            && (self.is(next, "::") || self.word(next).is_some_and(|it| !matches!(it, Word::Other | Word::Operator)))
    }
}

/// Where the parts of a name lie.
#[derive(Clone, Debug)]
pub struct PathShape {
    pub start: usize,
    pub end: usize,
    /// Never empty.
    pub segments: smallvec::SmallVec<[SegmentShape; 2]>,
}

#[derive(Clone, Debug)]
pub struct SegmentShape {
    pub name: Range<usize>,
    /// The end of the template arguments that follow the name.
    pub close: Option<usize>,
}

impl PathShape {
    pub fn last(&self) -> &SegmentShape {
        &self.segments[self.segments.len() - 1]
    }

    pub fn is_qualified(&self) -> bool {
        self.last().name.start != self.start
    }
}
