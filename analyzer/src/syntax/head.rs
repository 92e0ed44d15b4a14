//! Finds the parts of a declaration among its tokens: specifiers, declarators, initializers and body.
//!
//! Nothing is built and no name is looked up, so the outline can afford it for every declaration.

use std::ops::Range;

use smallvec::SmallVec;

use super::stream::{PathShape, View};
use super::words::Word;
use crate::ir::Qualifiers;
use crate::preprocess::TokenKind;

/// Parentheses nested in one declarator.
const DECLARATOR_NESTING: usize = 6;
/// Words that may be macros out of sight, in one run of specifiers.
const UNKNOWN_WORDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespace,
    Class,
    Block,
}

#[derive(Clone, Debug, Default)]
pub enum Base {
    /// As for a constructor.
    #[default]
    Absent,
    /// The built-in words in this range.
    Builtin(Range<usize>),
    Named(PathShape),
    /// By the `(` of the operand.
    TypeOf(usize),
    Defined(Definition),
    Unknown,
}

/// A class or an enum with its body.
#[derive(Clone, Debug)]
pub struct Definition {
    pub key: usize,
    pub name: Option<PathShape>,
    /// The `:` before the bases or the underlying type.
    pub colon: Option<usize>,
    pub open: usize,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub qualifiers: Qualifiers,
    pub align: Option<u32>,
    pub packed: bool,
    /// The `(` of `__launch_bounds__`.
    pub launch_bounds: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    pub base: Base,
    pub is_const: bool,
    pub is_typedef: bool,
    pub is_friend: bool,
    /// Has a reserved word, and so is no expression.
    pub is_certain: bool,
    /// Has a word that must be a macro out of sight.
    pub has_macro: bool,
    pub attributes: Attributes,
    pub end: usize,
}

/// One step from the base type towards the declared type. Groups are given by their opening bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Pointer,
    MemberPointer,
    Const,
    Reference,
    RvalueReference,
    Array(usize),
    Function(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Declarator {
    pub start: usize,
    pub name: Option<PathShape>,
    /// The `[` of a structured binding.
    pub bindings: Option<usize>,
    pub derivations: SmallVec<[Derivation; 2]>,
    pub is_pack: bool,
    pub attributes: Attributes,
    pub trailing_result: Option<usize>,
    pub bit_field: bool,
    pub initializer: Initializer,
    pub end: usize,
}

impl Declarator {
    /// The `(` of the parameters, if it declares a function.
    pub fn parameters(&self) -> Option<usize> {
        match self.derivations.last()? {
            Derivation::Function(open) => Some(*open),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Initializer {
    #[default]
    None,
    Equals(Range<usize>),
    /// By its `(` or `{`.
    Group(usize),
    Body(FunctionBody),
}

#[derive(Clone, Debug)]
pub struct FunctionBody {
    /// What follows the `:` of a constructor.
    pub initializers: Range<usize>,
    /// From `{` or `try`.
    pub code: Range<usize>,
}

#[derive(Debug)]
pub struct Head {
    /// The `<` and `>` of each `template <..>`.
    pub templates: Vec<(usize, usize)>,
    pub specifiers: Specifiers,
    pub declarators: SmallVec<[Declarator; 1]>,
    /// Before the closing `;`, if there is one.
    pub end: usize,
}

impl Head {
    pub fn has_body(&self) -> bool {
        self.declarators.last().is_some_and(|last| matches!(last.initializer, Initializer::Body(_)))
    }
}

impl View<'_> {
    /// Each `template <..>` from `at`, and the place after them.
    pub fn templates(self, mut at: usize) -> Option<(Vec<(usize, usize)>, usize)> {
        let mut templates = Vec::new();
        while self.is(at, "template") && self.is(at + 1, "<") {
            let close = self.angle_close(at + 1)?;
            templates.push((at + 1, close));
            at = self.requires_end(close + 1);
        }
        Some((templates, at))
    }

    fn requires_end(self, mut at: usize) -> usize {
        while matches!(self.text(at), "requires" | "&&" | "||") {
            at = self.past(at + 1, "!");
            if self.is(at, "requires") {
                at += 1;
                at = self.after(if self.is(at, "(") { self.after(at) } else { at });
            } else {
                at = self.path(at).map_or(self.after(at), |path| path.end);
            }
        }
        at
    }

    pub fn head(self, start: usize, scope: Scope) -> Option<Head> {
        let (templates, at) = self.templates(start)?;
        let specifiers = self.specifiers(at, true);
        let mut at = specifiers.end;
        let mut declarators = SmallVec::new();
        if matches!(specifiers.base, Base::Defined(_)) && self.word(at).is_some_and(|word| word != Word::Name) {
            return Some(Head { templates, specifiers, declarators, end: at });
        }
        while !matches!(self.text(at), ";" | "") {
            let mut declarator = self.declarator(at, 0);
            let is_padding = scope == Scope::Class && self.is(declarator.end, ":");
            if declarator.name.is_none() && declarator.bindings.is_none() && !is_padding {
                return None;
            }
            self.initializer(&specifiers, &mut declarator, scope);
            if matches!(specifiers.base, Base::Absent) && declarator.parameters().is_none() {
                return None;
            }
            at = declarator.end;
            let is_last = matches!(declarator.initializer, Initializer::Body(_)) || !self.is(at, ",");
            declarators.push(declarator);
            if is_last {
                break;
            }
            at += 1;
        }
        let head = Head { templates, specifiers, declarators, end: at.min(self.end) };
        (head.has_body() || matches!(self.text(at), ";" | "")).then_some(head)
    }

    /// `named` says that a declarator with a name may follow.
    pub fn specifiers(self, mut at: usize, named: bool) -> Specifiers {
        let mut found = Specifiers::default();
        let mut unknown_words = 0;
        loop {
            if let Some(end) = self.attribute(at, &mut found.attributes) {
                at = end;
                continue;
            }
            let word = self.word(at);
            match word {
                // The `;` after a class is missing.
                Some(Word::Builtin | Word::ClassKey) if matches!(found.base, Base::Defined(_)) => break,
                Some(Word::Builtin) => {
                    found.has_macro |= matches!(found.base, Base::Named(_));
                    let start = if let Base::Builtin(words) = &found.base { words.start } else { at };
                    at += 1;
                    found.base = Base::Builtin(start..at);
                }
                Some(Word::Cv | Word::Specifier) => at = self.specifier(at, &mut found),

                Some(Word::ClassKey) => (found.base, at) = self.class_specifier(at),
                Some(Word::TypeOf) if self.is(at + 1, "(") => {
                    (found.base, at) = (Base::TypeOf(at + 1), self.after(at + 1));
                    if let Some(member) = self.is(at, "::").then(|| self.path(at)).flatten() {
                        (found.base, at) = (Base::Unknown, member.end);
                    }
                }
                _ if self.is(at, "__extension__") => at += 1,
                _ if unknown_words < UNKNOWN_WORDS && self.starts_path(at) => {
                    let Some(end) = self.named_specifier(at, named, &mut found) else { break };
                    (at, unknown_words) = (end, unknown_words + 1);
                    continue;
                }
                _ => break,
            }
            found.is_certain = true;
        }
        Specifiers { end: at, ..found }
    }

    fn specifier(self, at: usize, found: &mut Specifiers) -> usize {
        match self.text(at) {
            "const" | "__const" => found.is_const = true,
            "typedef" => found.is_typedef = true,
            "friend" => found.is_friend = true,
            "extern" if self.kind(at + 1) == Some(TokenKind::String) => {
                found.attributes.qualifiers.is_extern = true;
                return at + 2;
            }
            "explicit" if self.is(at + 1, "(") => return self.after(at + 1),
            text => qualify(text, &mut found.attributes),
        }
        at + 1
    }

    /// Takes a name that is the type, or a macro out of sight. `None` if it starts the declarator.
    fn named_specifier(self, at: usize, named: bool, found: &mut Specifiers) -> Option<usize> {
        let has_base = !matches!(found.base, Base::Absent);
        if has_base && !named {
            return None;
        }
        let path = self.path(at)?;
        let end = path.end;
        if !self.is_name(path.last().name.start) || self.is(end, "::") {
            return None;
        }
        if named && self.is(end, "(") && !self.is_nested_declarator(end) {
            let next = self.after(end);
            let is_macro = !path.is_qualified() && self.continues_specifiers(next, has_base);
            found.has_macro |= is_macro;
            return is_macro.then_some(next);
        }
        if has_base {
            let goes_on = matches!(self.text(end), "*" | "&" | "&&" | "operator")
                || self.word(end).is_some_and(|it| !matches!(it, Word::Attribute | Word::Statement | Word::Operator));
            if !goes_on {
                return None;
            }
        }
        // Of two names the first is mostly an export macro, unless it looks like nothing but a type.
        let is_settled = match &found.base {
            Base::Absent => false,
            Base::Named(first) => first.end > first.start + 1,
            _ => true,
        };
        found.has_macro |= has_base;
        if !is_settled {
            found.base = Base::Named(path);
        }
        Some(end)
    }

    /// Whether what follows `name(..)` shows that it was a macro rather than a function.
    fn continues_specifiers(self, at: usize, has_base: bool) -> bool {
        match self.word(at) {
            Some(Word::Builtin | Word::ClassKey | Word::Specifier) => !has_base,
            Some(Word::Name) if !matches!(self.text(at), "override" | "final" | "requires") => {
                !has_base && !matches!(self.text(at + 1), "{" | ";" | ":" | "=" | "(")
            }
            Some(Word::Cv) => !has_base && self.word(at + 1) == Some(Word::Builtin),
            _ => false,
        }
    }

    /// Takes an attribute into `found`, and gives the place after it.
    fn attribute(self, at: usize, found: &mut Attributes) -> Option<usize> {
        let end = self.attribute_end(at)?;
        for at in at..end {
            match self.text(at) {
                "__launch_bounds__" => found.launch_bounds = Some(at + 1),
                "alignas" | "_Alignas" | "__align__" | "__builtin_align__" | "aligned" | "__aligned__" | "align" => {
                    let amount = self.text(at + 2).parse().ok().filter(|_| self.is(at + 3, ")"));
                    found.align = Some(amount.unwrap_or(0));
                }
                "packed" | "__packed__" | "vector_size" | "__vector_size__" => found.packed = true,
                "noreturn" | "__noreturn__" => found.qualifiers.no_return = true,
                _ => {}
            }
        }
        Some(end)
    }

    fn class_specifier(self, key: usize) -> (Base, usize) {
        let mut attributes = Attributes::default();
        let mut at = key + 1;
        let (mut first, mut name) = (None, None);
        for _ in 0..UNKNOWN_WORDS {
            if let Some(end) = self.attribute(at, &mut attributes) {
                at = end;
            } else if matches!(self.word(at), Some(Word::ClassKey | Word::Specifier)) && name.is_none() {
                qualify(self.text(at), &mut attributes);
                at += 1;
            } else if self.is(at, "final") && name.is_some() {
                at += 1;
            } else if let Some(path) = self.path(at) {
                at = path.end;
                if first.is_none() && self.is(at, "(") && self.is_name(self.after(at)) {
                    // A macro out of sight in this place mostly sets the alignment.
                    (at, attributes.align) = (self.after(at), Some(0));
                    continue;
                }
                first.get_or_insert_with(|| path.clone());
                name = Some(path);
            } else {
                break;
            }
        }
        let colon = self.is(at, ":").then_some(at);
        let open = self.steps(at).find(|&at| colon.is_none() || matches!(self.text(at), "{" | ";"));
        let second_name = name.as_ref().zip(first.as_ref()).is_some_and(|(name, first)| name.start != first.start);
        // `struct S s{1, 2};` makes a variable, and `class EXPORTED S { int a; };` a class.
        let is_body =
            |&open: &usize| self.is(open, "{") && (!second_name || colon.is_some() || self.holds_members(open));
        match (open.filter(is_body), first) {
            (Some(open), _) => {
                let mut end = self.after(open);
                while let Some(next) = self.attribute(end, &mut attributes) {
                    end = next;
                }
                (Base::Defined(Definition { key, name, colon, open, attributes }), end)
            }
            (None, Some(first)) => {
                let is_opaque_enum = colon.is_some() && !second_name && self.is(key, "enum");
                let end = open.filter(|_| is_opaque_enum).unwrap_or(first.end);
                (Base::Named(first), end)
            }
            (None, None) => (Base::Unknown, at),
        }
    }

    fn holds_members(self, open: usize) -> bool {
        let inside = self.inside(open);
        inside.steps(open + 1).any(|at| matches!(self.text(at), ";" | ":") || self.word(at) == Some(Word::Builtin))
    }

    /// Whether the `(` at `open` wraps a declarator, as in `(*callback)(int)`, rather than parameters or arguments.
    pub fn is_nested_declarator(self, open: usize) -> bool {
        let mut at = open + 1;
        // A calling convention.
        at += usize::from(self.word(at).is_some_and(|it| matches!(it, Word::Name | Word::Cv)) && self.is(at + 1, "*"));
        let has_suffix = matches!(self.text(self.after(open)), "(" | "[");
        if matches!(self.text(at), "*" | "&" | "&&") {
            return has_suffix || at == open + 1 && self.is(at + 1, ")");
        }
        has_suffix && self.path(at).is_some_and(|path| self.is(path.end, "::") && self.is(path.end + 1, "*"))
    }

    /// The declarator at `start`, which may have no name, or be empty.
    pub fn declarator(self, start: usize, nesting: usize) -> Declarator {
        let mut found = Declarator { start, ..Declarator::default() };
        let mut at = self.declarator_prefix(start, &mut found);
        let mut inner = SmallVec::new();
        let is_wrapped_name = || self.is_name(at + 1) && self.is(at + 2, ")") && self.is(at + 3, "(");
        if self.is(at, "(") && nesting < DECLARATOR_NESTING && (self.is_nested_declarator(at) || is_wrapped_name()) {
            let convention = usize::from(self.is_name(at + 1) && self.is(at + 2, "*"));
            let nested = self.inside(at).declarator(at + 1 + convention, nesting + 1);
            if nested.end != self.partner(at) {
                return Declarator { end: at, ..found };
            }
            (found.name, found.is_pack, inner, at) = (nested.name, nested.is_pack, nested.derivations, self.after(at));
        } else if self.is(at, "[") && self.is_name(at + 1) && self.is_binding(at) {
            (found.bindings, at) = (Some(at), self.after(at));
        } else if let Some(name) = self.path(at) {
            at = name.end;
            found.name = Some(name);
        }
        let prefixes = found.derivations.len();
        found.end = self.declarator_suffix(at, &mut found);
        found.derivations[prefixes..].reverse();
        found.derivations.extend(inner);
        found
    }

    fn is_binding(self, open: usize) -> bool {
        let before = open.wrapping_sub(1);
        let before = if matches!(self.text(before), "&" | "&&") { before.wrapping_sub(1) } else { before };
        matches!(self.text(before), "auto" | "const")
    }

    fn declarator_prefix(self, mut at: usize, found: &mut Declarator) -> usize {
        loop {
            match self.text(at) {
                "*" => found.derivations.push(Derivation::Pointer),
                "&" => found.derivations.push(Derivation::Reference),
                "&&" => found.derivations.push(Derivation::RvalueReference),
                "const" => found.derivations.push(Derivation::Const),
                "..." => found.is_pack = true,
                text if matches!(self.word(at), Some(Word::Cv | Word::Specifier)) => {
                    qualify(text, &mut found.attributes);
                }
                // `restrict`, or a macro out of sight.
                "restrict" if at + 1 == self.end && !found.derivations.is_empty() => {}
                _ if self.is_name(at)
                    && matches!(self.word(at + 1), Some(Word::Name | Word::Cv))
                    && !found.derivations.is_empty() => {}
                _ => {
                    if let Some(end) = self.attribute(at, &mut found.attributes) {
                        at = end;
                        continue;
                    }
                    let class = matches!(self.text(at + 1), "::" | "<").then(|| self.path(at)).flatten();
                    match class.filter(|class| self.is(class.end, "::") && self.is(class.end + 1, "*")) {
                        Some(class) => at = class.end + 1,
                        None => return at,
                    }
                    found.derivations.push(Derivation::MemberPointer);
                }
            }
            at += 1;
        }
    }

    fn declarator_suffix(self, mut at: usize, found: &mut Declarator) -> usize {
        loop {
            if let Some(end) = self.attribute(at, &mut found.attributes) {
                at = end;
                continue;
            }
            match self.text(at) {
                "[" if self.partner(at) > at => found.derivations.push(Derivation::Array(at)),
                "(" if self.partner(at) > at && found.parameters().is_none() => {
                    found.derivations.push(Derivation::Function(at));
                    at = self.function_suffix(self.after(at), found);
                    continue;
                }
                "asm" | "__asm" | "__asm__" => at += 1,
                _ => return at,
            }
            at = self.after(at);
        }
    }

    /// Takes what follows the parameters of a function or a lambda.
    pub fn function_suffix(self, mut at: usize, found: &mut Declarator) -> usize {
        for _ in 0..2 * UNKNOWN_WORDS {
            at = match self.text(at) {
                "const" => {
                    found.attributes.qualifiers.is_const_method = true;
                    at + 1
                }
                "&" | "&&" | "volatile" | "mutable" | "constexpr" | "__restrict__" | "__restrict" => at + 1,
                "requires" => self.requires_end(at),
                "->" => {
                    found.trailing_result = Some(at + 1);
                    let mut result = Declarator::default();
                    self.declarator_prefix(self.specifiers(at + 1, false).end, &mut result)
                }
                text if self.is_name(at) || matches!(text, "noexcept" | "throw") => {
                    if self.is(at + 1, "(") {
                        self.after(at + 1)
                    } else {
                        at + 1
                    }
                }
                _ => match self.attribute(at, &mut found.attributes) {
                    Some(end) => end,
                    None => break,
                },
            };
        }
        at
    }

    fn initializer(self, specifiers: &Specifiers, found: &mut Declarator, scope: Scope) {
        let at = found.end;
        if let Some(open) = found.parameters() {
            if matches!(self.text(at), "{" | ":" | "try") {
                if let Some(body) = self.function_body(at) {
                    found.end = body.code.end;
                    found.initializer = Initializer::Body(body);
                }
                return;
            }
            if !specifiers.is_typedef && self.holds_arguments(open, specifiers, found, scope) {
                found.derivations.pop();
                found.initializer = Initializer::Group(open);
                return;
            }
        }
        match self.text(at) {
            "=" => {
                found.end = self.item_end(at + 1);
                found.initializer = Initializer::Equals(at + 1..found.end);
            }
            "{" | "(" => (found.initializer, found.end) = (Initializer::Group(at), self.after(at)),
            ":" if scope == Scope::Class => (found.bit_field, found.end) = (true, self.item_end(at + 1)),
            _ => {}
        }
    }

    /// Whether `T x(..)` makes a variable.
    fn holds_arguments(self, open: usize, specifiers: &Specifiers, found: &Declarator, scope: Scope) -> bool {
        let inside = self.inside(open);
        let first = open + 1;
        let is_void = matches!(&specifiers.base, Base::Builtin(words) if self.is(words.start, "void"))
            && found.derivations.len() == 1;
        if scope == Scope::Class || matches!(inside.text(first), "" | "...") || is_void {
            return false;
        }
        if matches!(specifiers.base, Base::Absent) || specifiers.attributes.qualifiers.is_extern {
            return false;
        }
        if scope == Scope::Namespace {
            return inside.items(first).any(|item| inside.until(item.end).is_plain_value(item.start));
        }
        let parameter = inside.specifiers(first, false);
        let is_cast = matches!(inside.text(parameter.end), "(" | "{") && !inside.is_nested_declarator(parameter.end);
        let is_named = !matches!(parameter.base, Base::Absent) && inside.is_name(parameter.end);
        !(parameter.is_certain && !is_cast || is_named)
    }

    /// Whether the text cannot be a parameter.
    fn is_plain_value(self, at: usize) -> bool {
        let after_name = self.path(at).map_or(at, |path| path.end);
        self.is_literal(at)
            || matches!(self.text(at), "-" | "&" | "*" | "(" | "{" | "!" | "~" | "true" | "false" | "nullptr" | "new")
            || self.is(at, "sizeof")
            || matches!(self.text(after_name), "." | "->" | "+" | "-" | "/" | "<<")
            || matches!(self.text(after_name), "*" | "(") && self.is_literal(after_name + 1)
    }

    fn function_body(self, start: usize) -> Option<FunctionBody> {
        let is_try = self.is(start, "try");
        let mut at = start + usize::from(is_try);
        let mut initializers = at..at;
        if self.is(at, ":") {
            let ends_initializer = |at: usize| matches!(self.text(at - 1), ")" | "}" | "...");
            let open = self.steps(at).find(|&at| self.is(at, ";") || self.is(at, "{") && ends_initializer(at))?;
            (initializers, at) = (at + 1..open, open);
        }
        if !self.is(at, "{") {
            return None;
        }
        let mut end = self.after(at);
        while is_try && self.is(end, "catch") {
            end = self.after(self.after(end + 1));
        }
        let code = if is_try && initializers.is_empty() { start..end } else { at..end };
        Some(FunctionBody { initializers, code: code.start..code.end.min(self.end) })
    }
}

pub fn qualify(word: &str, found: &mut Attributes) {
    let qualifiers = &mut found.qualifiers;
    *match word {
        "static" => &mut qualifiers.is_static,
        "extern" => &mut qualifiers.is_extern,
        "constexpr" | "consteval" => &mut qualifiers.is_constexpr,
        "virtual" => &mut qualifiers.is_virtual,
        "volatile" | "__volatile__" => &mut qualifiers.is_volatile,
        "_Noreturn" => &mut qualifiers.no_return,
        "__host__" => &mut qualifiers.host,
        "__device__" => &mut qualifiers.device,
        "__global__" => &mut qualifiers.global,
        "__shared__" => &mut qualifiers.shared,
        "__constant__" => &mut qualifiers.constant,
        "__managed__" => &mut qualifiers.managed,
        "__cudalint_packed" => &mut found.packed,
        _ => return,
    } = true;
}

impl Attributes {
    /// What holds for a declarator that has these, under the `shared` ones of its declaration.
    pub fn with(self, shared: Attributes) -> Attributes {
        let (a, b) = (self.qualifiers, shared.qualifiers);
        Attributes {
            qualifiers: Qualifiers {
                is_static: a.is_static | b.is_static,
                is_extern: a.is_extern | b.is_extern,
                is_constexpr: a.is_constexpr | b.is_constexpr,
                is_virtual: a.is_virtual | b.is_virtual,
                is_const_method: a.is_const_method,
                is_volatile: a.is_volatile | b.is_volatile,
                no_return: a.no_return | b.no_return,
                host: a.host | b.host,
                device: a.device | b.device,
                global: a.global | b.global,
                shared: a.shared | b.shared,
                constant: a.constant | b.constant,
                managed: a.managed | b.managed,
            },
            align: self.align.or(shared.align),
            packed: self.packed | shared.packed,
            launch_bounds: self.launch_bounds.or(shared.launch_bounds),
        }
    }
}
