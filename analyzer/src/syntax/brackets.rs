//! Matches brackets, and makes the best of those that have no partner.

use super::words::{Word, classify};
use crate::preprocess::{Token, TokenKind};

/// Tokens looked at to tell whether a `{` starts a function.
const HEAD_TOKENS: usize = 500;

/// For a bracket, the index of its partner; for any other token, its own.
///
/// A function's `{` that is never closed ends with the last token before the next function. Any other runs to the end.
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
        }
    }
    open.retain(|top| top.0 == b'{');
    for &(_, from) in &open {
        partners[from] = tokens.len() as u32;
    }
    (partners, open.is_empty())
}

/// The `;` or `}` before `type name(..) {`, if that is what ends with the `{` at `brace`.
fn before_function(tokens: &[Token], partners: &[u32], brace: usize) -> Option<usize> {
    let close = brace.checked_sub(1).filter(|&close| tokens[close].text == ")")?;
    let name = (partners[close] as usize).checked_sub(1)?;
    let word = |at: usize| (tokens[at].kind == TokenKind::Word).then(|| classify(&tokens[at].text));
    let ends =
        |&at: &usize| matches!(tokens[at].text.as_str(), ";" | "}" | "{" | "=") || word(at) == Some(Word::Statement);
    let last = (0..name).rev().take(HEAD_TOKENS).find(ends)?;
    (word(name) == Some(Word::Name) && last + 1 < name && matches!(tokens[last].text.as_str(), ";" | "}"))
        .then_some(last)
}
