//! The grammar of the programs, and the reader of its notation.
//!
//! A symbol has a contract, which each of its productions meets in its own way: `number(n, decoy)` is an `int` that
//! equals `n`, and `once { ... }` runs its block once. So productions nest freely, and a program is correct unless it
//! holds a `fault`. A decoy is what an analyzer may get in place of the right value.
//!
//! | Line | Meaning |
//! |---|---|
//! | `symbol NAME(A, B)` | starts a symbol, which stays plain until it is grown. An `eager` one is chosen at once |
//! | `rule NAME *WEIGHT` | starts a production. A symbol's first is its plain one. A `fault` breaks the contract |
//! | `seen NAME: C++` | a line for every program that mentions `NAME` |
//! | `unseen NAME: C++` | a declaration of something in `mock/library.h`, which half of those programs lack |
//!
//! A production is C++, indented, with these additions:
//!
//! | Notation | Meaning |
//! |---|---|
//! | `$name` | a parameter or a `let`; otherwise a fresh local name |
//! | `%name` | a fresh name at namespace scope |
//! | `${a\|b}` | one of these |
//! | `@symbol(a, b)` | the symbol's result. Its statements go before this line |
//! | `@symbol {` ... `}` | gives the symbol a block, which it places with `@block` |
//! | `function {` ... `}` | moves the block to a function, which takes its variables by reference, or `by value` |
//! | `let name = text` | names a text. An `export` is also seen by all later productions |
//! | `^ C++` | a line at namespace scope |
//! | `=> text` | the result: an expression with no effect, which keeps its value |
//! | `‹text›`, `«text»` | text for cudalint alone, and for the compiler alone |
//!
//! A library has several files, and each member of a class adds to several of its functions:
//!
//! | Notation | Meaning |
//! |---|---|
//! | `in FILE {` ... `}` | writes the block to that file, at namespace scope. `^ {` writes it to the current file |
//! | `to HOOK {` ... `}` | adds the block to a hook. It keeps its names, but reads each `export` when it is written |
//! | `run HOOK` | writes all the blocks that the hook has by now |
//! | `scope {` ... `}` | drops, at its end, what the block has exported or added to hooks |

use std::collections::HashMap;
use std::sync::LazyLock;

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::read(&[
        include_str!("declarations.txt"),
        include_str!("program.txt"),
        include_str!("lives.txt"),
        include_str!("uses.txt"),
        include_str!("carry.txt"),
        include_str!("numbers.txt"),
        include_str!("conditions.txt"),
        include_str!("control.txt"),
        include_str!("library/library.txt"),
        include_str!("library/classes.txt"),
        include_str!("library/sizes.txt"),
        include_str!("library/members.txt"),
        include_str!("library/containers.txt"),
        include_str!("library/methods.txt"),
        include_str!("library/work.txt"),
        include_str!("library/interfaces.txt"),
        include_str!("library/functions.txt"),
        include_str!("library/objects.txt"),
    ])
});

type Str = &'static str;

#[derive(Default)]
pub struct Grammar {
    pub symbols: HashMap<Str, Symbol>,
    pub declarations: Vec<Declaration>,
}

pub struct Declaration {
    pub name: Str,
    pub text: Str,
    pub is_unseen: bool,
}

pub struct Symbol {
    pub parameters: Vec<Str>,
    pub is_eager: bool,
    pub productions: Vec<Production>,
}

pub struct Production {
    pub symbol: Str,
    pub name: Str,
    pub weight: u32,
    pub is_fault: bool,
    pub lines: Vec<Line>,
    /// The symbol of each hole.
    pub holes: Vec<Str>,
}

pub enum Line {
    Code(Text),
    Top(Text),
    Let { name: Str, text: Text, is_exported: bool },
    Result(Text),
    Block,
    WithBlock(Hole, Vec<Line>),
    Function { by_value: bool, lines: Vec<Line> },
    InFile { name: Option<Text>, lines: Vec<Line> },
    ToHook { name: Text, lines: Vec<Line> },
    RunHook(Text),
    Scope(Vec<Line>),
}

pub type Text = Vec<Piece>;

pub enum Piece {
    Literal(Str),
    Local(Str),
    Global(Str),
    /// The number tells the choices of a production apart.
    Choice(u64, Vec<Text>),
    Hole(Hole),
}

pub struct Hole {
    /// Its place in [`Production::holes`].
    pub index: usize,
    pub arguments: Vec<Text>,
}

impl Grammar {
    /// The files are part of the crate, so a mistake in one panics.
    fn read(files: &[Str]) -> Self {
        let mut grammar = Self::default();
        let lines = files.iter().flat_map(|file| file.lines());
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        let mut symbol = "";
        while let Some(line) = lines.next() {
            match line.split_once(' ').unwrap_or_default() {
                (word @ ("seen" | "unseen"), rest) => {
                    let (name, text) = rest.split_once(": ").expect(line);
                    grammar.declarations.push(Declaration { name, text, is_unseen: word == "unseen" });
                }
                (word @ ("symbol" | "eager"), rest) => {
                    let mut names = rest.split(['(', ',', ' ', ')']).filter(|name| !name.is_empty());
                    symbol = names.next().expect(line);
                    let new = Symbol { parameters: names.collect(), is_eager: word == "eager", productions: vec![] };
                    assert!(grammar.symbols.insert(symbol, new).is_none(), "{line}: defined twice");
                }
                (word @ ("rule" | "fault"), rest) => {
                    let (name, weight) = rest.split_once(" *").unwrap_or((rest, "1"));
                    let body = Vec::from_iter(std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' '))));
                    let mut reader = Reader::default();
                    let (lines, weight) = (reader.lines(&body), weight.parse().expect(line));
                    let new =
                        Production { symbol, name, weight, is_fault: word == "fault", lines, holes: reader.holes };
                    grammar.symbols.get_mut(symbol).expect(line).productions.push(new);
                }
                _ => panic!("not in the grammar's notation: {line}"),
            }
        }
        grammar
    }

    pub fn productions(&self) -> impl Iterator<Item = &Production> {
        self.symbols.values().flat_map(|symbol| &symbol.productions)
    }
}

/// Reads one production.
#[derive(Default)]
struct Reader {
    holes: Vec<Str>,
    choices: u64,
}

impl Reader {
    fn lines(&mut self, mut rest: &[Str]) -> Vec<Line> {
        let mut lines = Vec::new();
        while let [whole, after @ ..] = rest {
            rest = after;
            let line = whole.trim_start();
            let head = line.strip_suffix(" {").filter(|head| opens_block(head));
            lines.push(if let Some(head) = head {
                let closing = format!("{}}}", &whole[..whole.len() - line.len()]);
                let end = rest.iter().position(|line| *line == closing).expect(line);
                let block = self.lines(&rest[..end]);
                rest = &rest[end + 1..];
                self.block(head, block)
            } else {
                self.line(line)
            });
        }
        lines
    }

    fn block(&mut self, head: Str, lines: Vec<Line>) -> Line {
        match head.split_once(' ').unwrap_or((head, "")) {
            ("function", rest) => Line::Function { by_value: rest == "by value", lines },
            ("in", name) => Line::InFile { name: Some(self.text(name)), lines },
            ("^", _) => Line::InFile { name: None, lines },
            ("to", name) => Line::ToHook { name: self.text(name), lines },
            ("scope", _) => Line::Scope(lines),
            _ => Line::WithBlock(self.hole(&head[1..]).0, lines),
        }
    }

    fn line(&mut self, line: Str) -> Line {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("@block", _) => Line::Block,
            ("^", rest) => Line::Top(self.text(rest.trim_start())),
            ("run", name) => Line::RunHook(self.text(name)),
            ("=>", rest) => Line::Result(self.text(rest)),
            (word @ ("let" | "export"), rest) => {
                let (name, text) = rest.split_once(" = ").expect(line);
                Line::Let { name, text: self.text(text), is_exported: word == "export" }
            }
            _ => Line::Code(self.text(line)),
        }
    }

    fn text(&mut self, mut rest: Str) -> Text {
        let mut text = Vec::new();
        while let Some(at) = rest.find(['$', '%', '@']) {
            text.push(Piece::Literal(&rest[..at]));
            let (sign, after) = rest[at..].split_at(1);
            let (name, after_name) = split_name(after, "_");
            let piece;
            (piece, rest) = match sign {
                "$" if after.starts_with('{') => {
                    let (alternatives, after) = split_group(after, '|');
                    let alternatives = alternatives.into_iter().map(|it| self.text(it)).collect();
                    self.choices += 1;
                    (Piece::Choice(self.choices, alternatives), after)
                }
                _ if name.is_empty() => (Piece::Literal(sign), after),
                "$" => (Piece::Local(name), after_name),
                "%" => (Piece::Global(name), after_name),
                _ => {
                    let (hole, after) = self.hole(after);
                    (Piece::Hole(hole), after)
                }
            };
            text.push(piece);
        }
        text.push(Piece::Literal(rest));
        text
    }

    /// Also returns what follows the hole.
    fn hole(&mut self, text: Str) -> (Hole, Str) {
        let (symbol, rest) = split_name(text, "-");
        let (arguments, rest) = if rest.starts_with('(') { split_group(rest, ',') } else { (vec![], rest) };
        let arguments = arguments.into_iter().map(|argument| self.text(argument.trim())).collect();
        self.holes.push(symbol);
        (Hole { index: self.holes.len() - 1, arguments }, rest)
    }
}

/// Whether a line that is `head` and a brace is notation, and not C++.
fn opens_block(head: &str) -> bool {
    ["^", "scope"].contains(&head) || ["@", "function", "in ", "to "].iter().any(|start| head.starts_with(start))
}

fn split_name(text: Str, joiners: &str) -> (Str, Str) {
    text.split_at(text.find(|letter: char| !letter.is_alphabetic() && !joiners.contains(letter)).unwrap_or(text.len()))
}

/// The parts between the bracket that `text` starts with and its mate, and what follows the mate.
fn split_group(text: Str, separator: char) -> (Vec<Str>, Str) {
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, letter) in text.char_indices() {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        if depth == 0 || (depth == 1 && letter == separator) {
            parts.push(&text[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            return (parts, &text[start..]);
        }
    }
    panic!("a bracket is not closed: {text}")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_symbol_is_defined_and_used_and_starts_with_no_fault() {
        let used: HashSet<_> =
            GRAMMAR.productions().flat_map(|it| it.holes.iter().copied()).chain(["program", "library"]).collect();
        assert_eq!(used, GRAMMAR.symbols.keys().copied().collect());
        assert!(GRAMMAR.symbols.values().all(|symbol| !symbol.productions[0].is_fault));
    }
}
