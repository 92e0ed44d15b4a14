//! Matches brackets, and makes the best of those that have no partner.

use cudalint_base::limits::Limit;

use super::words::{Word, classify};
use crate::preprocess::{Token, TokenKind};

/// For a bracket, the index of its partner; for any other token, its own.
///
/// A function's `{` that is never closed ends with the last token before the next function. Any other runs to the end.
/// A function that ends before its statements do goes on to the `}` that is left over.
pub fn partners(tokens: &[Token]) -> Vec<u32> {
    match pair(tokens, false) {
        (partners, true) => partners,
        _ => pair(tokens, true).0,
    }
}

/// Also says whether every `{` was closed.
fn pair(tokens: &[Token], repair: bool) -> (Vec<u32>, bool) {
    let mut partners: Vec<u32> = (0..tokens.len() as u32).collect();
    let mut open: Vec<(u8, usize)> = Vec::new();
    // The `{` of the last function outside all brackets.
    let mut function = None;
    let is_code = |&mut (byte, at): &mut (u8, usize)| {
        byte == b'{' && at > 0 && matches!(tokens[at - 1].text.as_str(), ")" | "const" | "else" | "do" | ";")
    };
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Punct) {
        let opener = match *token.text.as_bytes() {
            [byte @ (b'(' | b'[' | b'{')] => {
                if let Some(last) = (repair && byte == b'{').then(|| before_function(tokens, &partners, at)).flatten() {
                    while let Some((_, from)) = open.pop_if(is_code) {
                        partners[from] = last as u32;
                    }
                }
                open.push((byte, at));
                continue;
            }
            [b')'] => b'(',
            [b']'] => b'[',
            [b'}'] => b'{',
            _ => continue,
        };
        // Braces are trusted over the other brackets.
        while opener == b'{' && open.pop_if(|top| top.0 != b'{').is_some() {}
        if let Some((_, from)) = open.pop_if(|top| top.0 == opener) {
            (partners[from], partners[at]) = (at as u32, from as u32);
            if opener == b'{' && open.is_empty() && function_name(tokens, &partners, from).is_some() {
                function = Some(from);
            }
        } else if let Some(from) = function.take_if(|_| opener == b'{') {
            let early = partners[from] as usize;
            if tokens[early..at].iter().any(|it| matches!(it.text.as_str(), "return" | "if" | "else" | "for" | "while"))
            {
                (partners[from], partners[at], partners[early]) = (at as u32, from as u32, early as u32);
                function = Some(from);
            }
        }
    }
    open.retain(|top| top.0 == b'{');
    for &(_, from) in &open {
        partners[from] = tokens.len() as u32;
    }
    (partners, open.is_empty())
}

fn word(token: &Token) -> Option<Word> {
    (token.kind == TokenKind::Word).then(|| classify(&token.text))
}

/// The name in `name(..) {`.
fn function_name(tokens: &[Token], partners: &[u32], brace: usize) -> Option<usize> {
    let close = brace.checked_sub(1).filter(|&close| tokens[close].text == ")")?;
    (partners[close] as usize).checked_sub(1).filter(|&name| word(&tokens[name]) == Some(Word::Name))
}

/// The `;` or `}` before `type name(..) {`.
fn before_function(tokens: &[Token], partners: &[u32], brace: usize) -> Option<usize> {
    let name = function_name(tokens, partners, brace)?;
    let ends = |&at: &usize| {
        matches!(tokens[at].text.as_str(), ";" | "}" | "{" | "=") || word(&tokens[at]) == Some(Word::Statement)
    };
    let last = (0..name).rev().take(Limit::FunctionHead.value()).find(ends)?;
    (last + 1 < name && matches!(tokens[last].text.as_str(), ";" | "}")).then_some(last)
}
