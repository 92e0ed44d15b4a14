//! Expands a tree's productions to lines of C++.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::rc::Rc;

use fastrand::Rng;

use super::grammar::{GRAMMAR, Hole, Line, Piece, Text};
use super::tree::Tree;

/// One production as it is being written.
#[derive(Clone)]
struct Scope<'t> {
    tree: &'t Tree,
    names: HashMap<&'static str, String>,
    /// The block that the production was given.
    block: Option<Rc<Block<'t>>>,
}

/// Lines that are written away from their production, with its scope.
struct Block<'t> {
    lines: &'static [Line],
    scope: Scope<'t>,
}

#[derive(Default)]
struct Writer<'t> {
    /// The finished lines of each file. What `code` needs at namespace scope is finished first, and so goes before it.
    files: HashMap<String, Vec<String>>,
    /// The file that `code` is for.
    file: String,
    code: Vec<String>,
    exported: HashMap<&'static str, String>,
    hooks: HashMap<String, Vec<Rc<Block<'t>>>>,
    /// Every local name so far, in the order of their declarations.
    locals: Vec<String>,
    name_count: usize,
}

/// The lines of each file, with the root's own in `file`. They still hold the marks of what is for cudalint alone, or
/// for the compiler alone.
pub fn write(tree: &Tree, file: &str) -> HashMap<String, Vec<String>> {
    let mut writer = Writer::default();
    writer.in_file(file.into(), &tree.production.lines, &mut Scope { tree, names: HashMap::new(), block: None });
    writer.files
}

impl<'t> Block<'t> {
    fn new(lines: &'static [Line], scope: &Scope<'t>) -> Rc<Self> {
        Rc::new(Self { lines, scope: scope.clone() })
    }
}

impl<'t> Writer<'t> {
    /// Returns the result, if there is one.
    fn lines(&mut self, lines: &'static [Line], scope: &mut Scope<'t>) -> String {
        let mut result = String::new();
        for line in lines {
            match line {
                Line::Code(text) => {
                    let line = self.text(text, scope);
                    self.code.extend(Some(line).filter(|line| !line.is_empty()));
                }
                Line::Top(text) => {
                    let line = self.text(text, scope);
                    self.top().push(line);
                }
                Line::Let { name, text, is_exported } => {
                    let value = self.text(text, scope);
                    if *is_exported { &mut self.exported } else { &mut scope.names }.insert(name, value);
                }
                Line::Result(text) => result = self.text(text, scope),
                Line::Block => self.block(scope.block.as_ref().expect("the symbol is given a block")),
                Line::WithBlock(hole, block) => drop(self.hole(hole, Some(block), scope)),
                Line::Function { by_value, lines } => self.function(*by_value, lines, scope),
                Line::InFile { name, lines } => {
                    let file = name.as_ref().map(|name| self.text(name, scope)).unwrap_or_else(|| self.file.clone());
                    self.in_file(file, lines, scope);
                }
                Line::ToHook { name, lines } => {
                    let name = self.text(name, scope);
                    self.hooks.entry(name).or_default().push(Block::new(lines, scope));
                }
                Line::RunHook(name) => {
                    let name = self.text(name, scope);
                    self.hooks.get(&name).cloned().iter().flatten().for_each(|block| self.block(block));
                }
                Line::Scope(lines) => {
                    let outer = (self.exported.clone(), self.hooks.clone());
                    self.lines(lines, scope);
                    (self.exported, self.hooks) = outer;
                }
            }
        }
        result
    }

    fn top(&mut self) -> &mut Vec<String> {
        self.files.entry(self.file.clone()).or_default()
    }

    fn block(&mut self, block: &Block<'t>) {
        self.lines(block.lines, &mut block.scope.clone());
    }

    fn in_file(&mut self, file: String, lines: &'static [Line], scope: &mut Scope<'t>) {
        let (outer_file, outer_code) = (mem::replace(&mut self.file, file), mem::take(&mut self.code));
        self.lines(lines, scope);
        let code = mem::replace(&mut self.code, outer_code);
        self.top().extend(code);
        self.file = outer_file;
    }

    fn text(&mut self, text: &'static Text, scope: &mut Scope<'t>) -> String {
        let mut written = String::new();
        for (index, piece) in text.iter().enumerate() {
            let value = match piece {
                Piece::Literal(literal) => {
                    written += literal;
                    continue;
                }
                Piece::Choice(number, alternatives) => {
                    let chosen = Rng::with_seed(scope.tree.seed.wrapping_add(*number)).usize(..alternatives.len());
                    written += &self.text(&alternatives[chosen], scope);
                    continue;
                }
                Piece::Local(name) => self.name(name, true, scope),
                Piece::Global(name) => self.name(name, false, scope),
                Piece::Hole(hole) => self.hole(hole, None, scope),
            };
            let after = if let Some(Piece::Literal(after)) = text.get(index + 1) { after } else { "" };
            written += &if needs_parentheses(&written, &value, after) { format!("({value})") } else { value };
        }
        written
    }

    fn name(&mut self, name: &'static str, is_local: bool, scope: &mut Scope<'t>) -> String {
        if let Some(value) = scope.names.get(name).or(self.exported.get(name)) {
            return value.clone();
        }
        let fresh = self.fresh(name);
        self.locals.extend(is_local.then(|| fresh.clone()));
        scope.names.insert(name, fresh.clone());
        fresh
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.name_count += 1;
        format!("{stem}_{}", self.name_count)
    }

    fn hole(&mut self, hole: &'static Hole, block: Option<&'static [Line]>, scope: &mut Scope<'t>) -> String {
        let tree = &scope.tree.children[hole.index];
        let parameters = &GRAMMAR.symbols[tree.production.symbol].parameters;
        assert_eq!(
            parameters.len(),
            hole.arguments.len(),
            "{} in {}",
            tree.production.symbol,
            scope.tree.production.name
        );
        let arguments = hole.arguments.iter().map(|argument| self.text(argument, scope));
        let names = parameters.iter().copied().zip(arguments).collect();
        self.lines(
            &tree.production.lines,
            &mut Scope { tree, names, block: block.map(|lines| Block::new(lines, scope)) },
        )
    }

    /// A variable of any but the simplest types is taken by a template parameter.
    fn function(&mut self, by_value: bool, lines: &'static [Line], scope: &mut Scope<'t>) {
        let (start, outer_locals) = (self.code.len(), self.locals.len());
        self.lines(lines, scope);
        let (body, name) = (self.code.split_off(start), self.fresh("helper"));
        let mentioned: HashSet<_> = body.iter().flat_map(|line| words(line)).collect();
        let mut arguments = Vec::from_iter(self.locals[..outer_locals].iter().map(String::as_str));
        arguments.retain(|local| mentioned.contains(local));
        let (mut types, mut parameters) = (Vec::new(), Vec::new());
        for argument in &arguments {
            let is_declared_as =
                |ty: &&str| self.code.iter().any(|line| line.starts_with(&format!("{ty} {argument} =")));
            parameters.push(match ["int", "float*"].into_iter().find(is_declared_as) {
                Some(ty) => format!("{ty}{} {argument}", if by_value { "" } else { "&" }),
                None => {
                    types.push(format!("class T{}", types.len()));
                    format!("T{}& {argument}", types.len() - 1)
                }
            });
        }
        let head = if types.is_empty() { "static".into() } else { format!("template <{}>", types.join(", ")) };
        self.code.push(format!("{name}({});", arguments.join(", ")));
        self.top().push(format!("{head} void {name}({}) {{", parameters.join(", ")));
        self.top().extend(body.into_iter().chain(["}".into()]));
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// Whether `value` is an expression that could come apart between these two texts. The grammar puts spaces round
/// every binary operator, and none before the `*` of a type.
fn needs_parentheses(before: &str, value: &str, after: &str) -> bool {
    let is_opened = before.is_empty() || ["(", "[", "{", ", ", " = ", "return "].iter().any(|it| before.ends_with(it));
    if is_opened && (after.is_empty() || after.starts_with([')', ']', '}', ',', ';'])) {
        return false;
    }
    let mut depth = 0;
    let has_operator = value.as_bytes().windows(2).any(|pair| {
        depth += i32::from(b"([{".contains(&pair[0])) - i32::from(b")]}".contains(&pair[0]));
        depth == 0 && pair[0] == b' ' && !pair[1].is_ascii_alphanumeric()
    });
    has_operator || value.starts_with(['*', '&', '!', '-', '('])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_kept_whole() {
        assert!(needs_parentheses("2 * ", "a + b", ";") && needs_parentheses("", "*p", "[0]"));
        assert!(!needs_parentheses("f(", "a + b", ")") && !needs_parentheses("2 * ", "f(a + b)", ";"));
        assert!(!needs_parentheses("", "unsigned char", " x;"));
    }
}
