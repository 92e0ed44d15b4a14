//! Writes a tree as C++, once for cudalint and once for the compiler. The two have the same lines.

use std::collections::HashSet;

use fastrand::Rng;

use super::grammar::GRAMMAR;
use super::tree::Tree;
use super::writer::{words, write};

const PROGRAM: &str = "program.cu";

/// In the order in which they are compiled, as one text. Each includes the last header before it.
pub const LIBRARY: [&str; 5] = ["base.h", "library.h", "one.cu", "two.cu", "three.cu"];

/// It is compiled after the library, and not linted. Its name keeps cudalint from reading a saved one.
const DRIVER: &str = "driver.txt";

pub struct File {
    pub name: &'static str,
    pub text: String,
}

pub struct Source {
    pub linted: Vec<File>,
    pub driver: Option<File>,
    /// All the files, one after another.
    pub compiled: String,
}

impl Source {
    pub fn of(tree: &Tree) -> Self {
        let mut files = if tree.is_library() { library(tree) } else { program(tree) };
        let whole = |files: &[File]| String::from_iter(files.iter().map(|file| file.text.as_str()));
        let declarations = declarations(&without(&whole(&files), '«', '»'), tree.seed);
        files[0].text.insert_str(0, &declarations);
        for header in files.iter_mut().filter(|file| file.is_header()) {
            header.text.insert_str(0, "‹#pragma once›\n");
        }
        let compiled = for_compiler(&whole(&files));
        let driver = files.pop_if(|file| file.name == DRIVER).map(|file| file.map(for_compiler));
        Self { linted: files.into_iter().map(|file| file.map(for_cudalint)).collect(), driver, compiled }
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.linted.iter().chain(&self.driver)
    }

    /// The file that holds a line of the compiled text, and its number there.
    pub fn locate(&self, mut line: usize) -> Option<(&'static str, usize)> {
        for file in self.files() {
            let count = file.text.lines().count();
            if (1..=count).contains(&line) {
                return Some((file.name, line));
            }
            line = line.checked_sub(count)?;
        }
        None
    }
}

impl File {
    fn is_header(&self) -> bool {
        self.name.ends_with(".h")
    }

    fn map(self, change: fn(&str) -> String) -> Self {
        Self { text: change(&self.text), ..self }
    }
}

fn program(tree: &Tree) -> Vec<File> {
    vec![File { name: PROGRAM, text: indent(write(tree, PROGRAM)[PROGRAM].iter()) }]
}

/// A file with no lines is left out, except the first, which gets the declarations.
fn library(tree: &Tree) -> Vec<File> {
    let (mut written, mut files) = (write(tree, DRIVER), Vec::<File>::new());
    written.entry(LIBRARY[0].into()).or_default();
    for name in LIBRARY.into_iter().chain([DRIVER]) {
        let Some(lines) = written.remove(name) else { continue };
        let include =
            files.iter().rfind(|file| file.is_header()).map(|header| format!("‹#include \"{}\"›", header.name));
        files.push(File { name, text: indent(include.iter().chain(&lines)) });
    }
    assert!(written.is_empty(), "a library has no such file: {:?}", written.keys());
    files
}

fn for_cudalint(text: &str) -> String {
    without(text, '«', '»').replace(['‹', '›'], "")
}

fn for_compiler(text: &str) -> String {
    without(text, '‹', '›').replace(['«', '»'], "")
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

    fn sources(libraries: bool) -> impl Iterator<Item = Source> {
        (0..200).map(move |number| Source::of(&Tree::grow(1, number, &Selection { libraries, ..Selection::default() })))
    }

    fn linted(source: &Source) -> String {
        source.linted.iter().map(|file| file.text.as_str()).collect()
    }

    #[test]
    fn both_texts_have_the_same_lines_and_cudalint_sees_nothing_of_the_mock() {
        for (source, again) in
            [false, true].into_iter().flat_map(|libraries| sources(libraries).zip(sources(libraries)))
        {
            let (text, lines) = (linted(&source), source.files().map(|file| file.text.lines().count()).sum::<usize>());
            assert_eq!(lines, source.compiled.lines().count());
            assert!(text.is_ascii() && !text.contains("mock") && !text.contains(['$', '@']), "{text}");
            assert_eq!(text, linted(&again));
        }
    }

    #[test]
    fn only_the_driver_of_a_library_has_a_main() {
        for source in sources(true) {
            assert!(!linted(&source).contains("main("));
            let index = source.compiled.lines().position(|line| line.contains("main(")).unwrap();
            let (name, line) = source.locate(index + 1).unwrap();
            let driver = source.driver.unwrap();
            assert!(name == driver.name && driver.text.lines().nth(line - 1).unwrap().contains("main("));
        }
    }
}
