//! What a `#define` brings to the places of its use, as far as its own text shows.

use cudalint_base::Name;
use cudalint_syntax::preprocess::TokenKind;
use cudalint_syntax::preprocess::lexer::Glimpse;

use super::words::Word;

/// The fixed ends of a name that `##` makes. Those of `d_##field` are `d_` and nothing.
#[derive(Clone, Copy)]
pub struct Pasted {
    prefix: Name,
    suffix: Name,
}

impl Pasted {
    pub fn may_be(self, name: Name) -> bool {
        name.strip_prefix(self.prefix.as_str()).is_some_and(|rest| rest.ends_with(self.suffix.as_str()))
    }
}

pub struct MacroBody<'a> {
    parameters: &'a [Glimpse<'a>],
    tokens: &'a [Glimpse<'a>],
}

impl<'a> MacroBody<'a> {
    /// `rest` is all that follows the macro's name.
    pub fn new(name: &Glimpse, rest: &'a [Glimpse<'a>]) -> MacroBody<'a> {
        let opens_list = |it: &Glimpse| it.text == b"(" && it.text.as_ptr() == name.text.as_ptr_range().end;
        let close = rest.first().is_some_and(opens_list).then(|| rest.iter().position(|it| it.text == b")"));
        let (parameters, tokens) = rest.split_at(close.flatten().unwrap_or(0));
        MacroBody { parameters, tokens }
    }

    fn is_own_word(&self, token: &Glimpse) -> bool {
        token.kind == TokenKind::Word && self.parameters.iter().all(|it| it.text != token.text)
    }

    /// All but its parameters.
    pub fn words(&self) -> Vec<Word> {
        self.tokens.iter().filter(|it| self.is_own_word(it)).map(|it| Word::of(it.text)).collect()
    }

    /// The names with no fixed end are left out, since they may be any.
    pub fn pasted(&self) -> impl Iterator<Item = Pasted> {
        let fixed = |token: Option<&Glimpse>| {
            let word = token.filter(|it| self.is_own_word(it)).and_then(|it| str::from_utf8(it.text).ok());
            Name::from(word.unwrap_or_default())
        };
        let chains = self.tokens.chunk_by(|a, b| a.text == b"##" || b.text == b"##").filter(|it| it.len() > 1);
        let ends = chains.map(move |chain| Pasted { prefix: fixed(chain.first()), suffix: fixed(chain.last()) });
        ends.filter(|it| !it.prefix.is_empty() || !it.suffix.is_empty())
    }
}
