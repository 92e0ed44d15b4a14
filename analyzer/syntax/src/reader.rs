//! The state of parsing one declaration: the names in scope, the limits, and what had to be skipped.

use std::ops::Range;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Skipped, Span};
use rustc_hash::FxHashMap;

use super::Meaning;
use super::decl::Inherited;
use super::path::PathShape;
use super::stream::{Stream, View};

/// How often a token may be read on average: once for each level, and again for each declarator that shares its type.
const READINGS: usize = 2 * Limit::NestedTypes.value();

pub struct Reader<'a> {
    pub stream: &'a Arc<Stream>,
    outside: &'a dyn Fn(Name) -> Meaning,
    answers: Vec<(Name, Meaning)>,
    /// What is declared inside, and the answers from outside.
    known: FxHashMap<Name, Meaning>,
    /// Each name declared inside, with what it hides.
    declared: Vec<(Name, Option<Meaning>)>,
    nesting: usize,
    classes: usize,
    /// Tokens that may still be read.
    fuel: usize,
    /// The height of the tallest tree lowered for the fragment at hand.
    pub height: usize,
    skipped: Vec<Skipped>,
}

impl<'a> Reader<'a> {
    pub fn new(
        stream: &'a Arc<Stream>,
        tokens: usize,
        inherited: &Inherited,
        outside: &'a dyn Fn(Name) -> Meaning,
    ) -> Reader<'a> {
        let (answers, known, declared, skipped) = Default::default();
        let classes = inherited.classes;
        let fuel = READINGS * tokens.max(1_000);
        let mut reader =
            Reader { stream, outside, answers, known, declared, nesting: 0, classes, fuel, height: 0, skipped };
        for &(name, meaning) in inherited.meanings.as_deref().unwrap_or_default() {
            reader.declare(name, meaning);
        }
        reader
    }

    /// The answers that the result rests on, and what was skipped.
    pub fn finish(self) -> (Vec<(Name, Meaning)>, Vec<Skipped>) {
        (self.answers, self.skipped)
    }

    pub fn meaning(&mut self, name: Name) -> Meaning {
        *self.known.entry(name).or_insert_with(|| {
            let answer = (self.outside)(name);
            self.answers.push((name, answer));
            answer
        })
    }

    /// Scopes are not searched: a qualified name is taken for a type if its last identifier is one here.
    pub fn path_meaning(&mut self, view: View, path: &PathShape) -> Meaning {
        match view.name(path.last().name.start).map_or(Meaning::Value, |name| self.meaning(name)) {
            Meaning::Value if path.is_qualified() => Meaning::Unknown,
            meaning => meaning,
        }
    }

    pub fn is_local(&self, name: Name) -> bool {
        self.declared.iter().rev().take(Limit::LocalNames.value()).any(|declared| declared.0 == name)
    }

    pub fn declare(&mut self, name: Name, meaning: Meaning) {
        self.declared.push((name, self.known.insert(name, meaning)));
    }

    /// A mark for [`Reader::leave_scope`].
    pub fn enter_scope(&self) -> usize {
        self.declared.len()
    }

    pub fn leave_scope(&mut self, mark: usize) {
        for (name, hidden) in self.declared.drain(mark.min(self.declared.len())..).rev() {
            match hidden {
                Some(meaning) => self.known.insert(name, meaning),
                None => self.known.remove(&name),
            };
        }
    }

    /// What the members of a class defined here see of the innermost declarations round it; `None` if it lies too deep.
    pub fn inherited(&self) -> Option<Inherited> {
        let nearest = &self.declared[self.declared.len().saturating_sub(Limit::LocalNames.value())..];
        let meanings = nearest.iter().filter_map(|&(name, _)| Some((name, *self.known.get(&name)?)));
        let meanings = (!nearest.is_empty()).then(|| meanings.collect());
        (self.classes < Limit::NestedTypes.value()).then_some(Inherited { meanings, classes: self.classes + 1 })
    }

    /// Runs `read` one level further in, unless that is too deep.
    pub fn nested<T>(&mut self, view: View, start: usize, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.fuel = self.fuel.saturating_sub(view.end.saturating_sub(start));
        if self.nesting >= Limit::NestedTypes.value() || self.fuel == 0 {
            self.skip(view, start..view.end, "nested too deeply");
            return None;
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        Some(result)
    }

    pub fn skip(&mut self, view: View, tokens: Range<usize>, reason: &str) {
        self.add_skipped([Skipped { span: view.span(tokens), reason: reason.into() }]);
    }

    pub fn has_just_skipped(&self, span: Span) -> bool {
        self.skipped.last().is_some_and(|last| last.span == span)
    }

    pub fn add_skipped(&mut self, skipped: impl IntoIterator<Item = Skipped>) {
        for skipped in skipped {
            if self.skipped.last() != Some(&skipped) {
                self.skipped.push(skipped);
            }
        }
    }
}
