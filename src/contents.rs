//! What a variable holds, in words, for `--inspect` and for hovers.

use cudalint_base::source::Sources;
use cudalint_events::sighting::{Content, Memory, Number};

use crate::escape::shortened;
use crate::locate::Locator;

const MAX_SIZE_CHARACTERS: usize = 80;

/// `None` where nothing is known.
pub fn describe(content: &Content, sources: &Sources, locator: &mut Locator) -> Option<String> {
    match content {
        Content::Unknown | Content::Number(Number::Symbolic) => None,
        Content::Unset => Some("never set".to_owned()),
        Content::Null => Some("null".to_owned()),
        Content::Number(value) => number(*value),
        Content::Memory(it) => Some(memory(it, sources, locator)),
    }
}

fn number(number: Number) -> Option<String> {
    match number {
        Number::Exactly(value) => Some(value.to_string()),
        Number::Between(low, high) => Some(format!("{low} to {high}")),
        Number::Symbolic => Some("a run-time number of".to_owned()),
        Number::Unknown => None,
    }
}

fn memory(memory: &Memory, sources: &Sources, locator: &mut Locator) -> String {
    let mut parts = vec![memory.noun.to_owned()];
    if memory.kind.is_some() {
        let written = memory.size_span.filter(|it| !it.is_built_in() && !matches!(memory.extent, Number::Exactly(_)));
        let written = written.map(|span| Vec::from_iter(sources.snippet(span).split_whitespace()).join(" "));
        let extent =
            written.map(|text| format!("`{}`", shortened(&text, MAX_SIZE_CHARACTERS))).or(number(memory.extent));
        parts.push(extent.map_or("extent unknown".to_owned(), |extent| format!("{extent} bytes")));
    }
    if memory.offset != Number::Exactly(0) {
        parts.push(
            number(memory.offset).map_or("at an unknown offset".to_owned(), |offset| format!("{offset} bytes in")),
        );
    }
    let origin = memory.origin.filter(|(name, span)| !name.is_empty() && !span.is_built_in());
    parts.extend(origin.map(|(name, span)| format!("from `{name}` at {}", locator.line(span))));
    parts.extend(memory.ended.map(|span| format!("ended at {}", locator.line(span))));
    parts.join(", ")
}
