//! What one file mentions, declares and defines, from a single pass over its text with no macro expanded.
//!
//! Every branch of an `#if` counts. The result only says where to look: the outline of a unit has the last word.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{self, Word};
use crate::Name;
use crate::preprocess::TokenKind;
use crate::preprocess::lexer::{self, Glimpse};

#[derive(Default)]
pub struct Summary {
    pub uses_cuda: bool,
    pub has_main: bool,
    pub definitions: Vec<Definition>,
    /// The names in `extern` declarations of variables.
    pub externs: Vec<Name>,
    /// Sorted, like `declared`.
    pub words: Vec<Word>,
    /// The names of prototypes, classes, their members and `extern` variables.
    declared: Vec<Word>,
    /// Every word outside directives, in order, and then those of each macro.
    stream: Vec<Word>,
}

pub struct Definition {
    pub name: Name,
    pub kind: Kind,
    /// `B` in `void a::B::f() {}`.
    pub qualifier: Option<Name>,
    words: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function or a variable that other units can name.
    External,
    /// A type, a macro, or anything `static`: only those who include it can name it.
    Included,
}

impl Summary {
    pub fn new(text: &str) -> Summary {
        let mut scanner = Scanner::default();
        let mut tokens = lexer::skim(text).peekable();
        let mut line = Vec::new();
        while let Some(token) = tokens.next() {
            if token.starts_line && token.text == b"#" {
                line.clear();
                line.extend(std::iter::from_fn(|| tokens.next_if(|next| !next.starts_line)));
                scanner.directive(&line);
            } else {
                scanner.token(token);
            }
        }
        scanner.finish()
    }

    pub fn mentions(&self, word: Word) -> bool {
        self.words.binary_search(&word).is_ok()
    }

    pub fn declares(&self, word: Word) -> bool {
        self.declared.binary_search(&word).is_ok()
    }

    /// Whether it defines this name for other units.
    pub fn exports(&self, name: Name) -> bool {
        self.definitions.iter().any(|it| it.name == name && it.kind == Kind::External)
    }

    /// For each word, the definitions that mention it.
    pub fn definitions_by_word(&self) -> FxHashMap<Word, Vec<&Definition>> {
        let mut by_word: FxHashMap<Word, Vec<&Definition>> = FxHashMap::default();
        for definition in &self.definitions {
            for word in distinct(&self.stream[definition.words.clone()]) {
                by_word.entry(word).or_default().push(definition);
            }
        }
        by_word
    }
}

/// The declaration being read at namespace scope.
#[derive(Clone, Copy, Default)]
struct Heading<'a> {
    /// Its first word's place in the stream, and its first definition's in the list.
    first_word: usize,
    first_definition: usize,
    words: usize,
    parentheses: usize,
    angles: usize,
    last: Declarator<'a>,
    /// The last name that a parameter list followed.
    function: Option<Declarator<'a>>,
    class: Option<&'a [u8]>,
    after_class_key: bool,
    /// Past the `:` of a base list or of member initializers, or past `operator`.
    is_named: bool,
    in_initializer: bool,
    is_namespace: bool,
    is_extern: bool,
    is_included: bool,
}

#[derive(Clone, Copy, Default)]
struct Declarator<'a> {
    name: &'a [u8],
    qualifier: Option<&'a [u8]>,
    /// Without a type before it, `NAME(...)` is the use of a macro or a constructor.
    has_type: bool,
}

/// Where the scanner stands, which each branch of an `#if` starts from afresh.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    heading: Heading<'a>,
    /// Braces of bodies and initializers, not of namespaces.
    braces: usize,
}

#[derive(Default)]
struct Scanner<'a> {
    summary: Summary,
    place: Place<'a>,
    conditionals: Vec<Place<'a>>,
    previous: &'a [u8],
    macros: Vec<(Name, Vec<Word>)>,
}

fn name(text: &[u8]) -> Name {
    str::from_utf8(text).unwrap_or_default().into()
}

impl<'a> Scanner<'a> {
    fn directive(&mut self, line: &[Glimpse<'a>]) {
        let Some((command, operands)) = line.split_first() else { return };
        match command.text {
            b"if" | b"ifdef" | b"ifndef" => self.conditionals.push(self.place),
            b"else" | b"elif" => {
                // Branches that each open a brace must not add up.
                if let Some(&before) = self.conditionals.last().filter(|before| before.braces != self.place.braces) {
                    self.place = before;
                }
            }
            b"endif" => _ = self.conditionals.pop(),
            b"define" => {
                let Some((defined, body)) = operands.split_first() else { return };
                self.summary.uses_cuda |= body.iter().any(|token| words::is_cuda(token.text))
                    || body.windows(2).any(|pair| pair[0].text == b"<<" && pair[1].text == b"<");
                let words = body.iter().filter(|token| token.kind == TokenKind::Word).map(|it| Word::of(it.text));
                self.macros.push((name(defined.text), words.collect()));
            }
            _ => {}
        }
    }

    #[inline]
    fn token(&mut self, token: Glimpse<'a>) {
        match token.kind {
            TokenKind::Word => {
                let word = Word::of(token.text);
                self.summary.stream.push(word);
                self.summary.uses_cuda = self.summary.uses_cuda || words::is_cuda(token.text);
                let heading = &self.place.heading;
                if self.place.braces == 0 {
                    self.heading_word(token.text);
                } else if self.place.braces == 1 && heading.function.is_none() && heading.class.is_some() {
                    self.summary.declared.push(word);
                }
            }
            TokenKind::Punct if self.place.braces == 0 => self.heading_punctuation(token.text),
            TokenKind::Punct => match token.text {
                b"{" => self.place.braces += 1,
                b"}" => self.close_brace(),
                b"<" => self.summary.uses_cuda |= self.previous == b"<<",
                _ => {}
            },
            _ => {}
        }
        self.previous = token.text;
    }

    fn heading_word(&mut self, text: &'a [u8]) {
        let heading = &mut self.place.heading;
        if heading.parentheses > 0 || heading.angles > 0 || heading.in_initializer || heading.is_named {
            return;
        }
        match text {
            b"namespace" => heading.is_namespace = true,
            b"extern" => heading.is_extern = true,
            b"static" | b"typedef" | b"using" => heading.is_included = true,
            b"struct" | b"class" | b"union" | b"enum" => heading.after_class_key = true,
            b"const" | b"final" | b"noexcept" | b"override" => {}
            _ => {
                let is_qualified = matches!(self.previous, b"::" | b"~") && heading.words > 0;
                let qualifier = is_qualified.then_some(heading.last.name);
                heading.last = Declarator { name: text, qualifier, has_type: heading.words > 0 };
                if heading.after_class_key {
                    heading.class = Some(text);
                }
                if text == b"operator" {
                    (heading.function, heading.is_named) = (Some(heading.last), true);
                }
            }
        }
        heading.words += 1;
    }

    fn heading_punctuation(&mut self, text: &[u8]) {
        let heading = &mut self.place.heading;
        match text {
            b"(" => {
                let is_attribute = matches!(self.previous, [b'_', b'_', ..] | b"alignas" | b"decltype" | b"throw");
                let follows_name = self.previous == heading.last.name || self.previous == b">";
                if heading.parentheses + heading.angles == 0
                    && follows_name
                    && !(is_attribute || heading.is_named || heading.in_initializer)
                {
                    heading.function = Some(heading.last);
                }
                heading.parentheses += 1;
            }
            b")" => heading.parentheses = heading.parentheses.saturating_sub(1),
            b"{" => self.open_brace(),
            b";" => {
                self.declarator();
                self.end_declaration();
            }
            b"}" => self.end_declaration(),
            _ if heading.parentheses > 0 => {}
            b"<" if !heading.in_initializer && !heading.is_named => heading.angles += 1,
            b">" | b">>" => heading.angles = heading.angles.saturating_sub(text.len()),
            _ if heading.angles > 0 || heading.is_named => {}
            b":" => heading.is_named = true,
            b"=" | b"[" if !heading.in_initializer && self.previous == heading.last.name => {
                // Whatever came before in parentheses was the use of a macro.
                heading.function = None;
                heading.is_extern &= text == b"[";
                self.declarator();
                self.place.heading.in_initializer = true;
            }
            b"," => {
                self.declarator();
                (self.place.heading.in_initializer, self.place.heading.function) = (false, None);
            }
            _ => {}
        }
    }

    /// Takes note of a declarator that has no body.
    fn declarator(&mut self) {
        let heading = self.place.heading;
        if heading.in_initializer || heading.is_namespace || heading.class == Some(heading.last.name) {
            return;
        }
        if let Some(function) = heading.function {
            self.summary.declared.push(Word::of(function.name));
        } else if heading.is_extern {
            self.summary.declared.push(Word::of(heading.last.name));
            self.summary.externs.push(name(heading.last.name));
        } else if heading.last.has_type {
            self.define(heading.last, if heading.is_included { Kind::Included } else { Kind::External });
        }
    }

    fn open_brace(&mut self) {
        let heading = self.place.heading;
        if heading.is_namespace || heading.is_extern && self.previous.starts_with(b"\"") {
            return self.end_declaration();
        }
        self.place.braces = 1;
        match (heading.function, heading.class) {
            _ if heading.in_initializer || heading.parentheses > 0 => {}
            (Some(function), class) if class != Some(heading.last.name) || function.name == heading.last.name => {
                if matches!(function.name, b"main" | b"wmain" | b"_tmain" | b"WinMain") && function.qualifier.is_none()
                {
                    self.summary.has_main = true;
                } else if function.has_type {
                    self.define(function, if heading.is_included { Kind::Included } else { Kind::External });
                }
            }
            (_, Some(class)) => {
                self.place.heading.function = None;
                self.summary.declared.push(Word::of(class));
                self.define(Declarator { name: class, ..Declarator::default() }, Kind::Included);
            }
            _ => self.declarator(),
        }
    }

    fn close_brace(&mut self) {
        self.place.braces -= 1;
        let heading = &mut self.place.heading;
        if self.place.braces > 0 || heading.parentheses > 0 {
            return;
        }
        if heading.function.is_some() {
            self.end_declaration();
        } else {
            (heading.after_class_key, heading.is_named) = (false, false);
        }
    }

    fn define(&mut self, declarator: Declarator, kind: Kind) {
        let (name, qualifier) = (name(declarator.name), declarator.qualifier.map(name));
        self.summary.definitions.push(Definition { name, kind, qualifier, words: 0..0 });
    }

    fn end_declaration(&mut self) {
        let (heading, end) = (self.place.heading, self.summary.stream.len());
        for definition in self.summary.definitions[heading.first_definition..].iter_mut().rev() {
            if !definition.words.is_empty() {
                break;
            }
            definition.words = heading.first_word..end;
        }
        let first_definition = self.summary.definitions.len();
        self.place.heading = Heading { first_word: end, first_definition, ..Heading::default() };
    }

    fn finish(mut self) -> Summary {
        self.end_declaration();
        let mut summary = self.summary;
        for (name, body) in self.macros {
            let words = summary.stream.len()..summary.stream.len() + body.len();
            summary.stream.extend(body);
            summary.definitions.push(Definition { name, kind: Kind::Included, qualifier: None, words });
        }
        summary.stream.shrink_to_fit();
        summary.words = distinct(&summary.stream);
        summary.declared = distinct(&summary.declared);
        summary
    }
}

fn distinct(words: &[Word]) -> Vec<Word> {
    let mut distinct = Vec::from_iter(words.iter().copied().collect::<FxHashSet<Word>>());
    distinct.sort_unstable();
    distinct
}
