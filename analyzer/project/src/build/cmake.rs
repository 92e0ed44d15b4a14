//! Reads CMake's commands in order, without deciding any `if`.

use std::path::Path;

use cudalint_base::limits::Limit;
use rustc_hash::FxHashMap;

use super::recipe::{Define, HOLE, Recipe, define};

/// A command's name in lower case, and its arguments as written.
type Command<'a> = (String, Vec<&'a str>);

#[derive(Default)]
struct Reader {
    recipe: Recipe,
    /// The words of each variable, and whether it has just those in every build.
    variables: FxHashMap<String, (String, bool)>,
    expanded: usize,
    /// How many `if`, `foreach`, `function` and the like are open.
    depth: usize,
    /// A `return` may have been obeyed.
    may_have_returned: bool,
    targets: Vec<String>,
    /// What is always set for each target.
    by_target: Vec<(String, Define)>,
}

pub fn read(text: &str, folder: &Path) -> Recipe {
    let mut reader = Reader::default();
    for name in ["CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"] {
        reader.variables.insert(name.to_owned(), (".".to_owned(), true));
    }
    reader.recipe.macros.extend(text.lines().filter_map(template_macro));
    let mut rest = text;
    while let Some((name, arguments)) = next_command(&mut rest) {
        reader.obey(&name, &arguments, folder);
    }
    let Reader { mut recipe, variables, targets, by_target, .. } = reader;
    if let [only] = &targets[..] {
        recipe.sure.extend(by_target.iter().filter(|it| it.0 == *only).map(|it| it.1));
    }
    for name in ["CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS"] {
        if let Some((flags, true)) = variables.get(name) {
            let defines = recipe.read_flags(flags.split_whitespace(), folder);
            recipe.inherited.extend(defines);
        }
    }
    recipe
}

/// The macro that a line of a header's template may define.
fn template_macro(line: &str) -> Option<Define> {
    let mut words = line.trim_start().strip_prefix('#')?.split_whitespace();
    let (directive, name, value) = (words.next()?, define(words.next()?)?.0, words.next());
    match (directive, value) {
        ("cmakedefine" | "cmakedefine01", None) => Some((name, Some("1".into()))),
        ("cmakedefine", Some(value)) => define(&format!("{name}={value}")),
        ("define", Some(value)) if value.contains(['@', '$']) => Some((name, None)),
        _ => None,
    }
}

impl Reader {
    fn obey(&mut self, name: &str, arguments: &[&str], folder: &Path) {
        let (mut text, mut is_sure) = (String::new(), self.depth == 0 && !self.may_have_returned);
        for argument in arguments {
            // A generator expression, such as `$<$<CONFIG:Debug>:CHECKS>`, holds in some builds only.
            is_sure &= self.expand(argument, &mut text) & !argument.contains("$<");
            text.push(' ');
        }
        let text = without_conditions(&text);
        let words: Vec<&str> = text.split([' ', '\t', '\r', '\n', ';']).filter(|word| !word.is_empty()).collect();
        let first = words.first().copied().unwrap_or_default();
        match name {
            "if" | "foreach" | "while" | "function" | "macro" => return self.depth += 1,
            "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" => {
                return self.depth = self.depth.saturating_sub(1);
            }
            "message" | "elseif" | "else" => return,
            "return" => self.may_have_returned = true,
            "project" => self.recipe.is_project = true,
            "option" | "unset" => _ = self.variables.remove(first),
            "add_executable" | "add_library" | "cuda_add_executable" | "cuda_add_library" => {
                self.targets.push(first.to_owned());
            }
            "set" | "list" | "string" => self.assign(name, &words, is_sure),
            _ => {}
        }
        let mut defines = self.recipe.read_flags(words.iter().copied(), folder);
        let bare = match name {
            "add_compile_definitions" => &words[..],
            "target_compile_definitions" => words.get(1..).unwrap_or_default(),
            _ => words.iter().position(|&it| it == "COMPILE_DEFINITIONS").map_or(&[][..], |at| &words[at + 1..]),
        };
        let is_scope = |word: &&&str| matches!(**word, "PRIVATE" | "PUBLIC" | "INTERFACE");
        defines.extend(bare.iter().filter(|word| !is_scope(word)).filter_map(|word| define(word)));
        self.recipe.macros.extend(&defines);
        self.read_properties(&words);
        match name {
            "add_definitions" | "add_compile_definitions" | "add_compile_options" if is_sure => {
                self.recipe.inherited.extend(defines);
            }
            "target_compile_definitions" | "target_compile_options" if is_sure && !words.contains(&"INTERFACE") => {
                self.by_target.extend(defines.into_iter().map(|define| (first.to_owned(), define)));
            }
            "remove_definitions" => self.recipe.macros.extend(defines.iter().map(|it| (it.0, None))),
            _ => {}
        }
    }

    /// Takes note of the variables and properties that name a standard or architectures.
    fn read_properties(&mut self, words: &[&str]) {
        for (at, word) in words.iter().enumerate() {
            let is_value = |it: &&&str| !it.starts_with(|c: char| c.is_ascii_uppercase()) || **it == "OFF";
            let values = words[at + 1..].iter().take_while(is_value);
            match word.trim_start_matches("CMAKE_") {
                "CXX_STANDARD" | "CUDA_STANDARD" => values.take(1).for_each(|it| self.recipe.read_standard(it)),
                "CUDA_ARCHITECTURES" => values.for_each(|it| self.recipe.read_architecture(it)),
                other => {
                    let year = other.strip_prefix("cxx_std_").or_else(|| other.strip_prefix("cuda_std_"));
                    year.into_iter().for_each(|year| self.recipe.read_standard(year));
                }
            }
        }
    }

    fn assign(&mut self, command: &str, words: &[&str], is_sure: bool) {
        match (command, words) {
            ("set", [name, values @ ..]) if is_sure && !values.contains(&"CACHE") => {
                self.variables.insert((*name).to_owned(), (values.join(" "), true));
            }
            // The build may have either value, and the user may set what is in the cache.
            ("set", [name, values @ ..]) => {
                let values = values.split(|&it| it == "CACHE").next().unwrap_or_default().join(" ");
                let variable = self.variables.entry((*name).to_owned()).or_default();
                if values.len() >= variable.0.len() && values.contains(&variable.0) {
                    variable.0.clear();
                }
                if !variable.0.is_empty() {
                    variable.0.push(' ');
                }
                variable.0.push_str(&values);
                variable.1 = false;
            }
            (_, ["APPEND" | "PREPEND", name, values @ ..]) => {
                let variable = self.variables.entry((*name).to_owned()).or_insert((String::new(), true));
                variable.0.extend(values.iter().flat_map(|value| [" ", value]));
                variable.1 &= is_sure;
            }
            (_, ["REMOVE_ITEM" | "FILTER", name, ..] | ["REPLACE" | "REGEX", .., name, _]) => {
                self.variables.entry((*name).to_owned()).or_default().1 = false;
            }
            _ => {}
        }
    }

    /// Appends an argument with its variables replaced, and says whether it is the same in every build.
    fn expand(&mut self, argument: &str, text: &mut String) -> bool {
        let (mut rest, mut is_sure) = (argument, true);
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}').unwrap_or((after, ""));
            text.push_str(before);
            // Inside a word, a value that may differ is a hole. As words of its own, it lists what there may be.
            let stands_alone = text.is_empty() || text.ends_with([' ', ';', ':']);
            let has_room = self.expanded < Limit::BuildBytes.value();
            self.recipe.is_cut |= !has_room;
            match self.variables.get(name).filter(|it| (it.1 || stands_alone) && has_room) {
                Some((value, is_always)) => {
                    self.expanded += value.len();
                    text.push_str(value);
                    is_sure &= is_always;
                }
                None => text.push(HOLE),
            }
            rest = after;
        }
        text.push_str(rest);
        is_sure
    }
}

/// Leaves of `$<$<CONFIG:Debug>:CHECKS>` what it may come to.
fn without_conditions(text: &str) -> String {
    // For each open expression, whether its condition or its operator has ended.
    let (mut kept, mut open, mut hidden) = (String::new(), Vec::new(), 0);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, open.last_mut()) {
            ('$', _) if characters.next_if_eq(&'<').is_some() => {
                open.push(false);
                hidden += 1;
            }
            (':', Some(ended @ false)) => (*ended, hidden) = (true, hidden - 1),
            ('>', Some(_)) => hidden -= usize::from(open.pop() == Some(false)),
            _ if hidden == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

/// Takes the next `name(arguments)` off the text.
fn next_command<'a>(text: &mut &'a str) -> Option<Command<'a>> {
    let mut name = "";
    loop {
        match next_token(text)? {
            "(" => break,
            word => name = word,
        }
    }
    let (mut arguments, mut depth) = (Vec::new(), 1_usize);
    while depth > 0 {
        match next_token(text)? {
            "(" => depth += 1,
            ")" => depth -= 1,
            word => arguments.push(word.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(word)),
        }
    }
    Some((name.to_ascii_lowercase(), arguments))
}

/// Takes a parenthesis or a word off the text. A word runs on through quotes.
fn next_token<'a>(text: &mut &'a str) -> Option<&'a str> {
    *text = text.trim_start();
    while let Some(comment) = text.strip_prefix('#') {
        let signs = comment.strip_prefix('[').map(|it| it.split_at(it.len() - it.trim_start_matches('=').len()));
        let end = signs.filter(|it| it.1.starts_with('[')).map_or("\n".to_owned(), |it| format!("]{}]", it.0));
        *text = comment.split_once(&end)?.1.trim_start();
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    let ends_word = |character: char| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = character == '\\' && !was_escaped;
        is_quoted ^= character == '"' && !was_escaped;
        !is_quoted && !was_escaped && (character.is_whitespace() || matches!(character, '(' | ')'))
    };
    let length = text.find(ends_word).unwrap_or(text.len()).max(1);
    let (token, rest) = text.split_at_checked(length)?;
    *text = rest;
    Some(token)
}
