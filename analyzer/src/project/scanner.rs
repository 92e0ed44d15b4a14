//! Summarizes a file in one pass over its tokens, telling declarations apart by their punctuation.

use super::summary::{Definition, Kind, Summary, distinct};
use super::words::{self, Word};
use crate::Name;
use crate::preprocess::TokenKind;
use crate::preprocess::lexer::{self, Glimpse};

/// Of one declaration, only so many declarators are taken to depend on its words.
const MOST_DECLARATORS: usize = 32;

pub fn summarize(text: &str) -> Summary {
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

/// The declaration being read at namespace scope.
#[derive(Clone, Copy, Default)]
struct Heading<'a> {
    /// Its first word's place in the stream, and the like for the summary's other lists.
    first_word: usize,
    first_definition: usize,
    first_argument: usize,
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
    /// Past a `:`, and inside the braces of one member's initializer.
    in_members: bool,
    in_member: bool,
    is_namespace: bool,
    is_extern: bool,
    is_included: bool,
    is_const: bool,
    /// Its parentheses start with a literal, so they hold an initializer.
    has_literal: bool,
    /// Its parentheses follow its first word, so they hold a macro's arguments.
    in_macro: bool,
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
    /// Braces of namespaces, from the outermost one that has no name.
    unnamed: usize,
}

#[derive(Default)]
struct Scanner<'a> {
    summary: Summary,
    place: Place<'a>,
    conditionals: Vec<Place<'a>>,
    previous: &'a [u8],
    /// `operator` came before `previous`.
    after_operator: bool,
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
                _ => {}
            },
            _ => self.place.heading.has_literal |= self.previous == b"(" && self.place.heading.parentheses == 1,
        }
        // `operator<< <T>` is no launch.
        self.summary.uses_cuda |= self.previous == b"<<" && token.text == b"<" && !self.after_operator;
        self.after_operator = self.previous == b"operator";
        self.previous = token.text;
    }

    fn heading_word(&mut self, text: &'a [u8]) {
        let heading = &mut self.place.heading;
        if heading.in_macro && heading.parentheses == 1 {
            self.summary.macro_arguments.push(Word::of(text));
        }
        if heading.parentheses > 0 || heading.angles > 0 || heading.in_initializer || heading.is_named {
            return;
        }
        match text {
            b"namespace" => heading.is_namespace = true,
            b"extern" => heading.is_extern = true,
            b"static" | b"typedef" | b"using" => heading.is_included = true,
            b"struct" | b"class" | b"union" | b"enum" => heading.after_class_key = true,
            b"const" | b"constexpr" => heading.is_const = true,
            b"final" | b"noexcept" | b"override" => {}
            _ => {
                let is_qualified = matches!(self.previous, b"::" | b"~") && heading.words > 0;
                let qualifier = is_qualified.then_some(heading.last.name);
                let has_type = heading.words > usize::from(heading.in_macro) || is_qualified;
                heading.last = Declarator { name: text, qualifier, has_type };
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
                    heading.in_macro = !heading.last.has_type;
                    (heading.function, heading.has_literal) = (Some(heading.last), false);
                }
                heading.parentheses += 1;
            }
            b")" => heading.parentheses = heading.parentheses.saturating_sub(1),
            b"*" if heading.parentheses == 0 => heading.is_const = false,
            b"{" => self.open_brace(),
            b";" => {
                self.declarator();
                self.end_declaration();
            }
            b"}" => {
                self.place.unnamed = self.place.unnamed.saturating_sub(1);
                self.end_declaration();
            }
            _ if heading.parentheses > 0 => {}
            b"<" if !heading.in_initializer && !heading.is_named => heading.angles += 1,
            b">" | b">>" => heading.angles = heading.angles.saturating_sub(text.len()),
            _ if heading.angles > 0 || heading.is_named => {}
            b":" => (heading.is_named, heading.in_members) = (true, true),
            b"=" | b"[" if !heading.in_initializer && self.previous == heading.last.name => {
                // Whatever came before in parentheses was the use of a macro.
                heading.function = None;
                if heading.is_extern && text == b"=" {
                    (heading.is_extern, heading.is_const) = (false, false);
                }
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
            if heading.has_literal && function.has_type {
                self.define(function, heading.is_included);
            }
        } else if heading.is_extern {
            self.summary.declared.push(Word::of(heading.last.name));
            self.summary.externs.push(name(heading.last.name));
        } else if heading.last.has_type {
            self.define(heading.last, heading.is_included || heading.is_const && heading.last.qualifier.is_none());
        }
    }

    fn open_brace(&mut self) {
        let heading = self.place.heading;
        if heading.is_namespace || heading.is_extern && self.previous.starts_with(b"\"") {
            self.place.unnamed += usize::from(self.place.unnamed > 0 || self.previous == b"namespace");
            return self.end_declaration();
        }
        self.place.braces = 1;
        match (heading.function, heading.class) {
            _ if heading.in_initializer || heading.parentheses > 0 => {}
            // A member's initializer, as in `A::A() : x{1} {}`.
            (Some(_), _) if heading.in_members && !matches!(self.previous, b")" | b"}" | b"...") => {
                self.place.heading.in_member = true;
            }
            (Some(function), class) if class != Some(heading.last.name) || function.name == heading.last.name => {
                if matches!(function.name, b"main" | b"wmain" | b"_tmain" | b"WinMain") && function.qualifier.is_none()
                {
                    self.summary.has_main = true;
                } else if function.has_type {
                    self.define(function, heading.is_included);
                } else {
                    // `TEST(suite, name) {}`: its arguments name nothing that others call.
                    self.summary.macro_arguments.truncate(heading.first_argument);
                }
            }
            (_, Some(class)) => {
                self.place.heading.function = None;
                self.summary.declared.push(Word::of(class));
                self.define(Declarator { name: class, ..Declarator::default() }, true);
            }
            _ => {
                self.declarator();
                self.place.heading.in_initializer = true;
            }
        }
    }

    fn close_brace(&mut self) {
        self.place.braces -= 1;
        let heading = &mut self.place.heading;
        if self.place.braces > 0 || heading.parentheses > 0 || std::mem::take(&mut heading.in_member) {
            return;
        }
        if heading.function.is_some() {
            self.end_declaration();
        } else {
            (heading.after_class_key, heading.is_named) = (false, false);
        }
    }

    fn define(&mut self, declarator: Declarator, is_included: bool) {
        let kind = if is_included || self.place.unnamed > 0 { Kind::Included } else { Kind::External };
        let (name, qualifier) = (name(declarator.name), declarator.qualifier.map(name));
        self.summary.definitions.push(Definition { name, kind, qualifier, words: 0..0 });
    }

    fn end_declaration(&mut self) {
        let (heading, end) = (self.place.heading, self.summary.stream.len());
        for definition in self.summary.definitions[heading.first_definition..].iter_mut().rev().take(MOST_DECLARATORS) {
            if !definition.words.is_empty() {
                break;
            }
            definition.words = heading.first_word..end;
        }
        let (first_definition, first_argument) = (self.summary.definitions.len(), self.summary.macro_arguments.len());
        self.place.heading = Heading { first_word: end, first_definition, first_argument, ..Heading::default() };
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
        summary.macro_arguments = distinct(&summary.macro_arguments);
        summary
    }
}
