//! Summarizes a file in one pass over its tokens, telling declarations apart by their punctuation.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_syntax::preprocess::TokenKind;
use cudalint_syntax::preprocess::lexer::{self, Glimpse};

use super::macro_body::MacroBody;
use super::summary::{Definition, Kind, Summary, distinct};
use super::words::{self, Word};

pub const MAINS: [&str; 4] = ["main", "wmain", "_tmain", "WinMain"];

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

/// The declaration being read in a namespace or a class.
#[derive(Clone, Copy, Default)]
struct Heading<'a> {
    /// Where its part of each of the summary's lists starts.
    first_word: usize,
    first_definition: usize,
    first_argument: usize,
    words: usize,
    parentheses: usize,
    angles: usize,
    last: Declarator<'a>,
    /// The last name that a parameter list followed.
    function: Option<Declarator<'a>>,
    /// The last name after `struct` or the like.
    class: Option<&'a [u8]>,
    after_class_key: bool,
    after_operator: bool,
    /// In a base list or in a constructor's initializers.
    after_colon: bool,
    in_member_initializer: bool,
    in_initializer: bool,
    /// Its parentheses follow its first word, so they hold a macro's arguments.
    in_macro: bool,
    /// Its parentheses start with a literal, so they hold an initializer.
    has_literal: bool,
    is_namespace: bool,
    is_enum: bool,
    is_extern: bool,
    is_const: bool,
    is_internal: bool,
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
    /// Braces of bodies and initializers, not of namespaces and classes.
    braces: usize,
    class: Option<&'a [u8]>,
    in_unnamed_namespace: bool,
    /// The index of the place round this namespace or class.
    outer: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Statement {
    #[default]
    Plain,
    HasCuda,
    /// In an argument of a CUDA call, after `&`.
    InAddress,
}

#[derive(Default)]
struct Scanner<'a> {
    statement: Statement,
    summary: Summary,
    place: Place<'a>,
    outer_places: Vec<Place<'a>>,
    conditionals: Vec<Place<'a>>,
    previous: &'a [u8],
    before_previous: &'a [u8],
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
                let depth = |place: &Place| (place.outer, place.braces, place.heading.parentheses);
                if let Some(&before) = self.conditionals.last().filter(|before| depth(before) != depth(&self.place)) {
                    self.place = before;
                }
            }
            b"endif" => _ = self.conditionals.pop(),
            b"define" => {
                let Some((defined, body)) = operands.split_first() else { return };
                self.summary.uses_cuda |= body.iter().any(|token| words::is_cuda(token.text))
                    || body.windows(2).any(|pair| pair[0].text == b"<<" && pair[1].text == b"<");
                let (name, body) = (name(defined.text), MacroBody::new(defined, body));
                self.summary.pasted.extend(body.pasted().map(|it| (name, it)));
                self.macros.push((name, body.words()));
            }
            _ => {}
        }
    }

    #[inline]
    fn token(&mut self, token: Glimpse<'a>) {
        let in_heading = self.place.braces == 0;
        match (token.kind, token.text) {
            (TokenKind::Word, text) => {
                self.summary.stream.push(Word::of(text));
                if words::is_cuda(text) {
                    self.summary.uses_cuda = true;
                    self.statement = Statement::HasCuda;
                }
                if in_heading {
                    self.word(text);
                }
            }
            // `operator<< <T>` is no launch.
            (_, b"<") if self.previous == b"<<" && self.before_previous != b"operator" => self.summary.uses_cuda = true,
            (TokenKind::Punct, text) if in_heading => self.punctuation(text),
            (_, b"{") => self.place.braces += 1,
            (_, b"}") => self.close_body(),
            _ if in_heading => {
                self.place.heading.has_literal |= self.previous == b"(" && self.place.heading.parentheses == 1;
            }
            _ => {}
        }
        if self.statement != Statement::Plain {
            self.follow_output(token.text);
        }
        // Whatever its braces seem to say: macros can unbalance them, and much hangs on this.
        if token.text == b"(" && matches!(self.before_previous, b"int" | b"void" | b"auto" | b"WINAPI" | b"APIENTRY") {
            self.summary.has_main |= is_main(self.previous);
        }
        (self.before_previous, self.previous) = (self.previous, token.text);
    }

    /// Finds `field` in `cudaMalloc(&object->field, size)`.
    fn follow_output(&mut self, text: &[u8]) {
        match (self.statement, text) {
            (_, b";" | b"{") => self.statement = Statement::Plain,
            (_, b"&") => self.statement = Statement::InAddress,
            (Statement::InAddress, b"," | b")") if matches!(self.before_previous, b"." | b"->") => {
                self.summary.filled_fields.push(name(self.previous));
                self.statement = Statement::HasCuda;
            }
            (Statement::InAddress, b",") => self.statement = Statement::HasCuda,
            _ => {}
        }
    }

    fn word(&mut self, text: &'a [u8]) {
        let heading = &mut self.place.heading;
        if heading.in_macro && heading.parentheses == 1 && self.place.class.is_none() {
            self.summary.macro_arguments.push(Word::of(text));
        }
        let is_past_name = heading.in_initializer || heading.after_colon || heading.after_operator;
        if heading.parentheses > 0 || heading.angles > 0 || is_past_name {
            return;
        }
        match text {
            b"namespace" => heading.is_namespace = true,
            b"extern" => heading.is_extern = true,
            b"static" | b"typedef" | b"using" => heading.is_internal = true,
            b"struct" | b"class" | b"union" => heading.after_class_key = true,
            b"enum" => (heading.after_class_key, heading.is_enum) = (true, true),
            b"const" | b"constexpr" => heading.is_const = true,
            b"final" | b"noexcept" | b"override" => {}
            _ => {
                let is_qualified = matches!(self.previous, b"::" | b"~") && self.place.class.is_none();
                let qualifier = (is_qualified && heading.words > 0).then_some(heading.last.name);
                let has_type = heading.words > usize::from(heading.in_macro) || is_qualified;
                heading.last = Declarator { name: text, qualifier, has_type };
                if heading.after_class_key {
                    heading.class = Some(text);
                }
                if text == b"operator" {
                    (heading.function, heading.after_operator) = (Some(heading.last), true);
                }
            }
        }
        heading.words += 1;
    }

    fn punctuation(&mut self, text: &[u8]) {
        let heading = &mut self.place.heading;
        let is_past_name = heading.in_initializer || heading.after_colon || heading.after_operator;
        match text {
            b"(" => {
                let is_attribute =
                    matches!(self.previous, b"alignas" | b"decltype" | b"throw" | [b'_', b'_', .., b'_', b'_']);
                let follows_name = self.previous == heading.last.name || self.previous == b">";
                if heading.parentheses + heading.angles == 0 && follows_name && !is_attribute && !is_past_name {
                    heading.in_macro = !heading.last.has_type;
                    (heading.function, heading.has_literal) = (Some(heading.last), false);
                }
                heading.parentheses += 1;
            }
            b")" => heading.parentheses = heading.parentheses.saturating_sub(1),
            b"{" => self.open_brace(),
            b"}" => self.close_scope(),
            b";" => {
                self.declarator();
                self.end_declaration();
            }
            _ if heading.parentheses > 0 => {}
            b"<" if !heading.after_colon && !heading.after_operator => heading.angles += 1,
            b">" | b">>" => heading.angles = heading.angles.saturating_sub(text.len()),
            _ if heading.angles > 0 || heading.after_colon || heading.after_operator => {}
            b":" if matches!(self.previous, b"public" | b"protected" | b"private") => self.end_declaration(),
            b":" if !heading.in_initializer => heading.after_colon = true,
            b"*" => heading.is_const = false,
            b"=" | b"[" if !heading.in_initializer && self.previous == heading.last.name && heading.words > 0 => {
                // Whatever came before in parentheses was the use of a macro.
                heading.function = None;
                if heading.is_extern && text == b"=" {
                    (heading.is_extern, heading.is_const) = (false, false);
                }
                self.start_initializer();
            }
            b"," => {
                self.declarator();
                (self.place.heading.in_initializer, self.place.heading.function) = (false, None);
            }
            _ => {}
        }
    }

    fn start_initializer(&mut self) {
        self.declarator();
        self.place.heading.in_initializer = true;
    }

    /// Takes note of a declarator that has no body.
    fn declarator(&mut self) {
        let heading = self.place.heading;
        if heading.in_initializer || heading.is_namespace || heading.class == Some(heading.last.name) {
            return;
        }
        let declarator = heading.function.unwrap_or(heading.last);
        if let Some(class) = self.place.class {
            self.summary.members.push(Word::of(declarator.name));
            // To make or destroy an object is to do so with its fields.
            if heading.function.is_none() {
                self.push(class, Kind::Type, None);
            }
        } else if !declarator.has_type {
            // The use of a macro.
        } else if heading.function.is_some() && !heading.has_literal {
            self.summary.declared.extend((!heading.is_internal).then(|| Word::of(declarator.name)));
        } else if heading.is_extern {
            self.summary.declared.push(Word::of(declarator.name));
            self.summary.externs.push(name(declarator.name));
        } else {
            self.define(declarator, heading.is_internal || heading.is_const && declarator.qualifier.is_none());
        }
    }

    fn open_brace(&mut self) {
        let heading = self.place.heading;
        if heading.is_namespace || heading.is_extern && self.previous.starts_with(b"\"") {
            self.end_declaration();
            return self.open_scope(None);
        }
        let is_class = heading.after_class_key
            && heading
                .function
                .is_none_or(|it| heading.class.is_some_and(|class| class != it.name) && heading.in_macro);
        match heading.function {
            _ if heading.in_initializer || heading.parentheses > 0 => {}
            _ if is_class => {
                let class = heading.class.or(self.place.class).unwrap_or_default();
                self.push(class, Kind::Type, None);
                self.end_declaration();
                // What follows the closing brace goes on with this declaration.
                let Heading { is_internal, is_const, is_extern, .. } = heading;
                let last = Declarator { name: class, ..Declarator::default() };
                self.place.heading = Heading {
                    words: 2,
                    last,
                    class: Some(class),
                    is_internal,
                    is_const,
                    is_extern,
                    ..self.place.heading
                };
                if !heading.is_enum {
                    return self.open_scope(Some(class));
                }
            }
            Some(_) if heading.after_colon && !matches!(self.previous, b")" | b"}" | b"...") => {
                self.place.heading.in_member_initializer = true;
            }
            Some(function) if self.place.class.is_some() => {
                self.summary.members.push(Word::of(function.name));
                self.push(function.name, Kind::Included, self.place.class);
            }
            Some(function) if is_main(function.name) && function.qualifier.is_none() => self.summary.has_main = true,
            Some(function) if function.has_type => self.define(function, heading.is_internal),
            // `TEST(suite, name) {}`: its arguments name nothing that others call.
            Some(_) => self.summary.macro_arguments.truncate(heading.first_argument),
            None => self.start_initializer(),
        }
        self.place.braces = 1;
    }

    fn close_body(&mut self) {
        self.place.braces -= 1;
        let heading = &mut self.place.heading;
        let is_inside = self.place.braces > 0 || heading.parentheses > 0;
        if !is_inside && !std::mem::take(&mut heading.in_member_initializer) && heading.function.is_some() {
            self.end_declaration();
        }
    }

    fn open_scope(&mut self, class: Option<&'a [u8]>) {
        self.outer_places.push(self.place);
        self.place.in_unnamed_namespace |= self.previous == b"namespace";
        (self.place.class, self.place.outer) = (class, Some(self.outer_places.len() - 1));
        self.end_declaration();
    }

    fn close_scope(&mut self) {
        self.end_declaration();
        if let Some(outer) = self.place.outer {
            let Heading { first_word, first_definition, first_argument, .. } = self.place.heading;
            self.place = self.outer_places[outer];
            self.place.heading = Heading { first_word, first_definition, first_argument, ..self.place.heading };
        }
    }

    fn define(&mut self, declarator: Declarator, is_internal: bool) {
        let kind = if is_internal || self.place.in_unnamed_namespace { Kind::Included } else { Kind::External };
        self.push(declarator.name, kind, declarator.qualifier);
    }

    fn push(&mut self, defined: &[u8], kind: Kind, qualifier: Option<&[u8]>) {
        let definition = Definition { name: name(defined), kind, qualifier: qualifier.map(name), words: 0..0 };
        self.summary.definitions.push(definition);
    }

    fn end_declaration(&mut self) {
        let (heading, summary) = (self.place.heading, &mut self.summary);
        let first_word = summary.stream.len();
        let definitions =
            summary.definitions[heading.first_definition..].iter_mut().rev().take(Limit::Declarators.value());
        for definition in definitions.take_while(|it| it.words.is_empty()) {
            definition.words = heading.first_word..first_word;
        }
        let (first_definition, first_argument) = (summary.definitions.len(), summary.macro_arguments.len());
        self.place.heading = Heading { first_word, first_definition, first_argument, ..Heading::default() };
    }

    fn finish(mut self) -> Summary {
        self.end_declaration();
        let mut summary = self.summary;
        for (name, body) in self.macros {
            let words = summary.stream.len()..summary.stream.len() + body.len();
            summary.stream.extend(body);
            summary.definitions.push(Definition { name, kind: Kind::Macro, qualifier: None, words });
        }
        summary.stream.shrink_to_fit();
        summary.definitions.shrink_to_fit();
        summary.words = distinct(&summary.stream);
        for list in [&mut summary.declared, &mut summary.members, &mut summary.macro_arguments] {
            *list = distinct(list);
        }
        summary
    }
}

fn is_main(word: &[u8]) -> bool {
    MAINS.iter().any(|main| main.as_bytes() == word)
}
