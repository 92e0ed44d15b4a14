//! Reads a makefile's variables and recipes, without deciding any `ifeq`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use cudalint_base::limits::Limit;
use cudalint_syntax::preprocess::includes::normalize;
use rustc_hash::{FxHashMap, FxHashSet};

use super::recipe::{Define, HOLE, Recipe};

#[derive(Default)]
struct Variable {
    /// The text that it has in every build.
    always: String,
    /// The text that it has in some.
    sometimes: String,
}

struct Reader<'a> {
    folder: &'a Path,
    read: &'a dyn Fn(&Path) -> &'a str,
    included: FxHashSet<PathBuf>,
    variables: FxHashMap<String, Variable>,
    /// Every value and command, and whether it is a command that compiles.
    lines: Vec<(String, bool)>,
    /// How many conditionals are open.
    depth: usize,
    expanded: usize,
    is_cut: Cell<bool>,
}

pub fn read<'a>(text: &str, folder: &'a Path, read: &'a dyn Fn(&Path) -> &'a str) -> Recipe {
    let (included, variables, lines) = Default::default();
    let mut reader =
        Reader { folder, read, included, variables, lines, depth: 0, expanded: 0, is_cut: Cell::new(false) };
    reader.read_file(text, 0);
    let (mut recipe, mut sure) = (Recipe::default(), None::<Vec<Define>>);
    for (line, compiles) in std::mem::take(&mut reader.lines) {
        let text = reader.expand(&line, false);
        let defines = recipe.read_flags(text.split_whitespace(), folder);
        // A macro is sure if every command that compiles has it.
        if compiles {
            let always = Recipe::default().read_flags(reader.expand(&line, true).split_whitespace(), folder);
            let always = FxHashSet::from_iter(always);
            sure.get_or_insert(defines).retain(|define| always.contains(define));
        }
    }
    Recipe { sure: sure.unwrap_or_default(), is_cut: reader.is_cut.get(), ..recipe }
}

impl Reader<'_> {
    fn read_file(&mut self, text: &str, nesting: usize) {
        for line in text.replace("\\\r\n", " ").replace("\\\n", " ").lines() {
            let (is_indented, line) = (line.starts_with('\t'), line.split('#').next().unwrap_or_default().trim());
            let line = line.trim_start_matches("override ").trim_start_matches("export ");
            let (keyword, rest) = line.split_once([' ', '\t', '(']).unwrap_or((line, ""));
            match keyword {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "define" => self.depth += 1,
                "endif" | "endef" => self.depth = self.depth.saturating_sub(1),
                "else" => {}
                "include" | "-include" | "sinclude" => {
                    for name in self.expand(rest, false).split_whitespace().filter(|it| !it.contains(HOLE)) {
                        let path = normalize(&self.folder.join(name));
                        if nesting >= Limit::MakeDepth.value() {
                            self.is_cut.set(true);
                        } else if self.included.insert(path.clone()) {
                            self.read_file((self.read)(&path), nesting + 1);
                        }
                    }
                }
                _ => self.read_line(line, is_indented),
            }
        }
    }

    fn read_line(&mut self, line: &str, is_indented: bool) {
        let (left, value) = line.split_once('=').unwrap_or_default();
        let (target, name) = left.trim_end_matches([':', '+', '?', '!']).rsplit_once(':').unwrap_or(("", left));
        let name = name.trim_end_matches([':', '+', '?', '!']).trim();
        if name.is_empty() || name.contains(char::is_whitespace) || is_indented && self.depth == 0 {
            let is_input = |word: &str| {
                matches!(word, "-c" | "-dc" | "$<" | "$^") || word.ends_with(".cu") || word.ends_with(".cpp")
            };
            let has_output = line.split_whitespace().any(|word| matches!(word, "-o" | "-c" | "-dc"));
            let compiles = is_indented && (has_output || line.contains("nvcc"));
            // A command that only links names no source.
            let links =
                !line.split_whitespace().any(is_input) && (line.contains(".o") || line.to_lowercase().contains("obj"));
            return self.lines.push((line.to_owned(), compiles && !links));
        }
        self.lines.push((value.to_owned(), false));
        // `X := $(X) more` adds to `X`.
        let own = [format!("$({name})"), format!("${{{name}}}")];
        let adds = left.ends_with('+') || own.iter().any(|it| value.contains(it));
        let value = if left.ends_with('!') { HOLE.into() } else { value.replace(&own[0], "").replace(&own[1], "") };
        let is_sure = self.depth == 0 && target.is_empty() && !left.ends_with('?');
        let variable = self.variables.entry(name.to_owned()).or_default();
        if !adds {
            let replaced = std::mem::take(&mut variable.always);
            variable.sometimes =
                if is_sure { String::new() } else { std::mem::take(&mut variable.sometimes) + &replaced };
        }
        let text = if is_sure { &mut variable.always } else { &mut variable.sometimes };
        text.extend([" ", value.trim()]);
    }

    /// The text with its variables replaced: by what they have in every build, or else by all that they may have.
    fn expand(&mut self, text: &str, only_sure: bool) -> String {
        let (mut output, mut expanded) = (String::new(), self.expanded);
        self.expand_into(text, only_sure, 0, &mut expanded, &mut output);
        self.expanded = expanded;
        output
    }

    fn expand_into(&self, mut text: &str, only_sure: bool, nesting: usize, expanded: &mut usize, output: &mut String) {
        while let Some((before, after)) = text.split_once('$') {
            output.push_str(before);
            let Some(inside) = after.strip_prefix(['(', '{']) else {
                output.push(HOLE);
                text = after;
                continue;
            };
            let mut depth = 1_usize;
            let closes = |character: char| {
                depth =
                    depth + usize::from(matches!(character, '(' | '{')) - usize::from(matches!(character, ')' | '}'));
                depth == 0
            };
            let (name, rest) = inside.split_once(closes).unwrap_or((inside, ""));
            text = rest;
            // Inside a word, a value that may differ is a hole. As words of its own, it lists what there may be.
            let stands_alone = output.is_empty() || output.ends_with(char::is_whitespace);
            let variable = self.variables.get(name).filter(|it| it.sometimes.is_empty() || stands_alone);
            *expanded += name.len() + variable.map_or(0, |it| it.always.len() + it.sometimes.len());
            match variable {
                _ if nesting == Limit::MakeDepth.value() || *expanded > Limit::BuildBytes.value() => {
                    self.is_cut.set(true);
                    output.push(HOLE);
                }
                Some(variable) => {
                    self.expand_into(variable.always.trim_start(), only_sure, nesting + 1, expanded, output);
                    let sometimes = if only_sure { "" } else { &variable.sometimes };
                    self.expand_into(sometimes, only_sure, nesting + 1, expanded, output);
                }
                // The arguments of a function, such as `$(if $(FAST),-DFAST)`, may be part of its result.
                None if !only_sure && name.contains(' ') => {
                    output.extend([HOLE, ' ']);
                    self.expand_into(&name.replace(',', " "), only_sure, nesting + 1, expanded, output);
                    output.extend([' ', HOLE]);
                }
                None => output.push(HOLE),
            }
        }
        output.push_str(text);
    }
}
