//! Any bytes decode or are refused, and their tokens lie in the text, in order.

#![no_main]

use cudalint_base::source::source_text;
use cudalint_syntax::preprocess::lexer::{lex, skim};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(text) = source_text(input) else { return };
    assert!(skim(&text).all(|token| !token.text.is_empty()));
    let Some(lexed) = lex(&text) else { return };
    assert!(lexed.tokens.iter().all(|token| text.get(token.start as usize..token.end() as usize).is_some()));
    assert!(lexed.tokens.is_sorted_by(|a, b| a.end() <= b.start));
    assert!(lexed.directives.iter().all(|line| lexed.tokens[line.clone()][0].text.starts_with('#')));
});
