//! Finds the parts of one declarator, with its initializer or body.

use cudalint_base::limits::Limit;
use smallvec::SmallVec;

use super::{Base, Declarator, Derivation, FunctionBody, Initializer, Scope, Specifiers, qualify};
use crate::stream::View;
use crate::words::Word;

impl View<'_> {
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
        if self.is(at, "(")
            && nesting < Limit::DeclaratorDepth.value()
            && (self.is_nested_declarator(at) || is_wrapped_name())
        {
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
        for _ in 0..2 * Limit::UnknownWords.value() {
            let qualifiers = &mut found.attributes.qualifiers;
            match self.text(at) {
                "const" => qualifiers.is_const_method = true,
                "&" => qualifiers.is_lvalue_method = true,
                "&&" => qualifiers.is_rvalue_method = true,
                "mutable" => qualifiers.is_mutable = true,
                "requires" => qualifiers.is_constrained = true,
                _ => {}
            }
            at = match self.text(at) {
                "const" | "&" | "&&" | "volatile" | "mutable" | "constexpr" | "__restrict__" | "__restrict" => at + 1,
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

    pub(super) fn initializer(self, specifiers: &Specifiers, found: &mut Declarator, scope: Scope) {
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
            ":" if scope == Scope::Class => {
                found.end = self.item_end(at + 1);
                let own = self.until(found.end);
                let value = own.steps(at).find(|&at| matches!(own.text(at), "=" | "{")).unwrap_or(found.end);
                found.bit_field = Some(at + 1..value);
                match own.text(value) {
                    "=" => found.initializer = Initializer::Equals(value + 1..found.end),
                    "{" => found.initializer = Initializer::Group(value),
                    _ => {}
                }
            }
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
