//! Reads the strings of a `setup.py`. Any of them may be used, and none surely is.

use std::path::Path;

use super::recipe::{HOLE, Recipe, define};

pub fn read(text: &str, folder: &Path) -> Recipe {
    let (mut recipe, mut flags) = (Recipe::default(), String::new());
    let has_macro_list = text.contains("define_macros");
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let parts: Vec<&str> = line.split(['"', '\'']).collect();
        for at in (1..parts.len()).step_by(2) {
            let (before, string) = (parts[at - 1].trim_end(), parts[at]);
            let after = parts.get(at + 1).map_or("", |it| it.trim());
            // `("NAME", None)` or `("NAME", "VALUE")`
            if let Some(value) = after.strip_prefix(',').filter(|_| has_macro_list && before.ends_with('(')) {
                let value = match value.trim_start() {
                    "" => parts.get(at + 2).copied().unwrap_or("$"),
                    other if other.starts_with("None") => "1",
                    _ => "$",
                };
                recipe.macros.extend(define(&format!("{string}={value}")));
            }
            // What follows `{` or `%` is formatted, and what follows `+` is added.
            flags.extend(string.chars().map(|character| if matches!(character, '{' | '%') { HOLE } else { character }));
            flags.extend(after.starts_with('+').then_some(HOLE).into_iter().chain([' ']));
        }
    }
    recipe.read_flags(flags.split_whitespace(), folder);
    recipe
}
