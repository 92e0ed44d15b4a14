//! Finds statements and `#if` blocks among scanned pieces, to tell what a comment stands beside.

use super::scan::{Kind, Piece};

/// Follows where the latest statement began, so that a comment on any line of a long call covers the call.
#[derive(Default)]
pub struct Statement {
    pub start: usize,
    is_open: bool,
    pub last_piece_end: usize,
    /// Each open bracket, with the start of the statement that holds it.
    brackets: Vec<(char, usize)>,
}

impl Statement {
    pub fn advance(&mut self, piece: Piece, text: &str) {
        self.last_piece_end = piece.range().end;
        if !self.is_open {
            self.start = piece.range().start;
        }
        if piece.kind == Kind::Directive {
            return;
        }
        let in_parentheses = |brackets: &[(char, usize)]| matches!(brackets.last(), Some(('(', _)));
        self.is_open = true;
        match &text[piece.range()] {
            "(" => self.brackets.push(('(', self.start)),
            "{" => {
                self.brackets.push(('{', self.start));
                self.is_open = false;
            }
            ")" => self.start = self.brackets.pop().map_or(self.start, |(_, start)| start),
            "}" => {
                self.brackets.pop();
                self.is_open = false;
            }
            ";" => self.is_open = in_parentheses(&self.brackets),
            _ => {}
        }
    }
}

/// A statement ends at a semicolon or with its block, unless `else` follows.
pub fn next_statement_end(pieces: &[Piece], text: &str) -> usize {
    let mut code = pieces.iter().filter(|piece| piece.kind == Kind::Code).map(|piece| piece.range()).peekable();
    let mut depth = 0;
    while let Some(range) = code.next() {
        let word = &text[range.clone()];
        depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
        let goes_on = code.peek().is_some_and(|next| &text[next.clone()] == "else");
        if depth < 0 || (depth == 0 && matches!(word, ";" | "}") && !goes_on) {
            return range.end;
        }
    }
    text.len()
}

/// Follows which `#if` blocks are open.
#[derive(Default)]
pub struct Conditionals {
    /// For each, whether it is an include guard.
    open: Vec<bool>,
}

impl Conditionals {
    /// Steps over the first of `pieces`. The others are look-ahead.
    pub fn advance(&mut self, pieces: &[Piece], text: &str) {
        let starts_line = |piece: &Piece| {
            let before = text[..piece.range().start].trim_end_matches([' ', '\t']);
            before.is_empty() || before.ends_with(['\n', '\r'])
        };
        if !pieces.first().is_some_and(|first| &text[first.range()] == "#" && starts_line(first)) {
            return;
        }
        let code = pieces.iter().skip(1).filter(|piece| piece.kind != Kind::Comment);
        match code.map(|piece| &text[piece.range()]).take(5).collect::<Vec<_>>()[..] {
            ["ifndef", tested, "#", "define", defined] => self.open.push(tested == defined),
            ["if" | "ifdef" | "ifndef", ..] => self.open.push(false),
            ["endif", ..] => _ = self.open.pop(),
            _ => {}
        }
    }

    /// Whether any `#if` block is open, other than an include guard.
    pub fn is_inside(&self) -> bool {
        self.open.contains(&false)
    }
}
