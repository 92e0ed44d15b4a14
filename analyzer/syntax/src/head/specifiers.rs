//! Finds what stands before a declaration's declarators: its type, qualifiers and attributes.

use cudalint_base::limits::Limit;

use super::{Attributes, Base, Definition, Specifiers, qualify};
use crate::preprocess::TokenKind;
use crate::stream::View;
use crate::words::Word;

impl View<'_> {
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
                _ if unknown_words < Limit::UnknownWords.value() && self.starts_path(at) => {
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
    pub(super) fn attribute(self, at: usize, found: &mut Attributes) -> Option<usize> {
        let end = self.attribute_end(at)?;
        for at in at..end {
            match self.text(at) {
                "__launch_bounds__" => found.launch_bounds = Some(at + 1),
                "__cluster_dims__" => found.cluster_dims = Some(at + 1),
                "alignas" | "_Alignas" | "__align__" | "__builtin_align__" | "aligned" | "__aligned__" | "align" => {
                    let amount = self.text(at + 2).parse().ok().filter(|_| self.is(at + 3, ")"));
                    found.align = Some(amount.unwrap_or(0));
                }
                "packed" | "__packed__" | "vector_size" | "__vector_size__" | "no_unique_address" | "mode"
                | "__mode__" => found.packed = true,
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
        for _ in 0..Limit::UnknownWords.value() {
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
}
