//! Writes a tree as C++, once for cudalint and once for the compiler. A line has the same number in both.

use std::collections::HashSet;

use fastrand::Rng;

use super::grammar::GRAMMAR;
use super::tree::Tree;
use super::writer::{words, write};

pub struct Source {
    pub linted: String,
    pub compiled: String,
}

impl Source {
    pub fn of(tree: &Tree) -> Self {
        let body = indent(write(tree, "program.cu")["program.cu"].iter());
        let text = declarations(&without(&body, '«', '»'), tree.seed) + &body;
        Self {
            linted: without(&text, '«', '»').replace(['‹', '›'], ""),
            compiled: without(&text, '‹', '›').replace(['«', '»'], ""),
        }
    }
}

fn indent<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in lines {
        text += &format!("{}{line}\n", "  ".repeat(depth - usize::from(line.starts_with('}'))));
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    text
}

/// The declarations that `body` needs. The compiler has them all from the mock's header.
fn declarations(body: &str, seed: u64) -> String {
    let (mut mentioned, mut random) = (HashSet::<_>::from_iter(words(body)), Rng::with_seed(seed));
    let mut lines = Vec::new();
    for declaration in GRAMMAR.declarations.iter().rev() {
        let is_hidden = declaration.is_unseen && random.bool();
        let line = format!("‹{}›\n", declaration.text);
        if mentioned.contains(declaration.name) && !is_hidden && !lines.contains(&line) {
            mentioned.extend(words(declaration.text));
            lines.push(line);
        }
    }
    lines.into_iter().rev().collect()
}

/// Drops each stretch from `open` to `close`.
fn without(text: &str, open: char, close: char) -> String {
    text.split([open, close]).step_by(2).collect()
}

#[cfg(test)]
mod tests {
    use super::super::tree::Selection;
    use super::*;

    #[test]
    fn both_texts_have_the_same_lines_and_cudalint_sees_nothing_of_the_mock() {
        for number in 0..200 {
            let source = || Source::of(&Tree::grow(1, number, &Selection::default()));
            let Source { linted, compiled } = source();
            assert_eq!(linted.lines().count(), compiled.lines().count());
            assert!(linted.is_ascii() && !linted.contains("mock") && !linted.contains(['$', '@']), "{linted}");
            assert_eq!(linted, source().linted);
        }
    }
}
