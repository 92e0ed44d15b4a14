//! Splits the tokens of a file or a class into declarations, and says which names each introduces.

use std::ops::Range;
use std::sync::Arc;

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Skipped;

use super::decl::{Inherited, Source};
use super::head::{Base, Head, Initializer, Scope};
use super::stream::{Stream, View};
use super::words::Word;
use super::{Decl, DeclKind, MACRO_USE};
use crate::preprocess::TokenKind;

/// An item of an outline and its tokens. Includes are placed among these later, since they differ between units.
#[derive(Debug)]
pub struct Part {
    pub tokens: Range<usize>,
    pub kind: PartKind,
}

#[derive(Debug)]
pub enum PartKind {
    Namespace {
        name: Option<Name>,
        inline: bool,
        parts: Vec<Part>,
    },
    NamespaceAlias {
        name: Name,
        target: Vec<Name>,
    },
    UsingNamespace(Vec<Name>),
    Decl(Arc<Decl>),
    /// Text that could not be read, and may make sense with an included file in place.
    Unread,
}

pub struct Splitter<'a> {
    pub stream: &'a Arc<Stream>,
    pub scope: Scope,
    /// The name of the class whose members these are.
    pub class: Option<Name>,
    /// Whether a macro out of sight was passed over.
    pub has_macro: bool,
    pub inherited: Inherited,
    pub skipped: Vec<Skipped>,
}

impl<'a> Splitter<'a> {
    pub fn new(stream: &'a Arc<Stream>, scope: Scope, class: Option<Name>, inherited: Inherited) -> Splitter<'a> {
        Splitter { stream, scope, class, has_macro: false, inherited, skipped: Vec::new() }
    }

    pub fn parts(&mut self, view: View, mut at: usize, nesting: usize) -> Vec<Part> {
        let mut parts = Vec::new();
        while at < view.end {
            let start = at;
            let (kind, end) = self.part(view, at, nesting);
            at = end.max(start + 1);
            parts.extend(kind.map(|kind| Part { tokens: start..at, kind }));
        }
        parts
    }

    fn part(&mut self, view: View, at: usize, nesting: usize) -> (Option<PartKind>, usize) {
        let statement_end = || view.find(at, ";").unwrap_or(view.end);
        let next = view.text(at + 1);
        match view.text(at) {
            ";" | "}" => (None, at + 1),
            "public" | "private" | "protected" => (None, view.past(at + 1 + usize::from(view.is_name(at + 1)), ":")),
            "extern" if view.kind(at + 1) == Some(TokenKind::String) && view.is(at + 2, "{") => (None, at + 3),
            "namespace" => self.namespace(view, at + 1, false, nesting),
            "inline" if next == "namespace" => self.namespace(view, at + 2, true, nesting),
            "using" if next == "namespace" => {
                let end = statement_end();
                (Some(PartKind::UsingNamespace(path_names(view, at + 2..end))), end)
            }
            "extern" if next == "template" => (None, statement_end()),
            "template" if next != "<" => (None, statement_end()),
            "static_assert" | "_Static_assert" | "asm" | "__asm__" => (None, statement_end()),
            _ => self.declaration(view, at),
        }
    }

    fn namespace(&mut self, view: View, at: usize, inline: bool, nesting: usize) -> (Option<PartKind>, usize) {
        let open = view.steps(at).find(|&at| matches!(view.text(at), "{" | ";" | "=")).unwrap_or(view.end);
        if let (Some(name), "=") = (view.name(at), view.text(open)) {
            let end = view.find(open, ";").unwrap_or(view.end);
            return (Some(PartKind::NamespaceAlias { name, target: path_names(view, open + 1..end) }), end);
        }
        let mut names: Vec<_> = (view.until(open).steps(at))
            .filter(|&word| word == at || matches!(view.text(word - 1), "::" | "inline" | "]"))
            .filter_map(|word| Some((Some(view.name(word)?), inline || view.is(word - 1, "inline"))))
            .collect();
        let (nesting, end) = (nesting + names.len().max(1), view.after(open));
        if !view.is(open, "{") || nesting > Limit::NestedNamespaces.value() {
            return self.unread(view, at..end, "namespace could not be read");
        }
        let (name, inline) = names.pop().unwrap_or((None, inline));
        let innermost = PartKind::Namespace { name, inline, parts: self.parts(view.inside(open), open + 1, nesting) };
        let wrap = |kind, (name, inline)| PartKind::Namespace {
            name,
            inline,
            parts: vec![Part { tokens: at - 1..end, kind }],
        };
        (Some(names.into_iter().rev().fold(innermost, wrap)), end)
    }

    fn declaration(&mut self, view: View, start: usize) -> (Option<PartKind>, usize) {
        let (templates, at) = view.templates(start).unwrap_or((Vec::new(), start));
        let is_concept = view.is(at, "concept") && !templates.is_empty();
        if view.is(at, "using") || is_concept {
            let end = view.find(at, ";").unwrap_or(view.end);
            let name = match view.until(end).find(at, "=") {
                _ if is_concept => None,
                Some(_) => view.name(at + 1).map(|name| (name, DeclKind::Type)),
                None => view.path(view.past(at + 1, "typename")).map(|it| (view.spelling(it.last()), DeclKind::Using)),
            };
            let decl = |name| Decl { is_template: !templates.is_empty(), ..self.decl(view, start..end, vec![name]) };
            return (name.map(|name| PartKind::Decl(Arc::new(decl(name)))), end);
        }
        let macro_end =
            view.is_name(start).then(|| if view.is(start + 1, "(") { view.after(start + 1) } else { start + 1 });
        match (view.head(start, self.scope), macro_end) {
            (Some(head), _) if !self.starts_with_macro(view, start, &head) => {
                self.has_macro |= head.specifiers.has_macro;
                (self.declared(view, start, &head).map(|it| PartKind::Decl(Arc::new(it))), head.end)
            }
            // A macro out of sight that stands for whole declarations needs no `;`.
            (_, Some(end)) if view.word(end).is_some() || matches!(view.text(end), "" | "~" | "}" | ";") => {
                self.has_macro = true;
                let decl =
                    || PartKind::Decl(Arc::new(self.decl(view, start..end, vec![(MACRO_USE.into(), DeclKind::Using)])));
                ((self.scope == Scope::Namespace && end > start + 3).then(decl), end)
            }
            // Test and benchmark frameworks register things with `MACRO(x).option(y);`.
            (_, Some(end)) if matches!(view.text(end), "." | "->") && view.is(start + 1, "(") => {
                (None, view.find(end, ";").unwrap_or(end))
            }
            _ => {
                let last = view.steps(start).find(|&at| matches!(view.text(at), ";" | "{"));
                self.unread(view, start..last.map_or(view.end, |at| view.after(at)), "declaration could not be read")
            }
        }
    }

    /// Whether `A(x)`, with no type before it, is neither a constructor nor the head of a body, as `TEST(a, b) { }` is.
    fn starts_with_macro(&self, view: View, start: usize, head: &Head) -> bool {
        let end = view.after(start + 1);
        view.is(start + 1, "(")
            && view.name(start).is_some_and(|name| Some(name) != self.class)
            && matches!(head.specifiers.base, Base::Absent)
            // `A(int) -> A<long>;` is a deduction guide.
            && !(view.is(end, "->") && view.name(end + 1) == view.name(start))
            && (!head.has_body() || view.is_name(end) && view.is(end + 1, "("))
    }

    fn unread(&mut self, view: View, tokens: Range<usize>, reason: &str) -> (Option<PartKind>, usize) {
        self.skipped.push(Skipped { span: view.span(tokens.clone()), reason: reason.into() });
        (Some(PartKind::Unread), tokens.end)
    }

    fn decl(&self, view: View, tokens: Range<usize>, names: Vec<(Name, DeclKind)>) -> Decl {
        Decl {
            span: view.span(tokens.clone()),
            names,
            qualifier: Vec::new(),
            is_template: false,
            is_friend: false,
            is_device_code: false,
            is_virtual: false,
            source: Source::new(Arc::clone(self.stream), tokens, self.scope, self.inherited.clone()),
        }
    }

    /// `None` where nothing is introduced, as by a forward declaration.
    fn declared(&self, view: View, start: usize, head: &Head) -> Option<Decl> {
        let specifiers = &head.specifiers;
        if specifiers.is_friend && !head.has_body() {
            return None;
        }
        let mut names = Vec::new();
        let mut path = None;
        if let Base::Defined(definition) = &specifiers.base {
            path = definition.name.as_ref();
            names.extend(path.map(|name| (view.spelling(name.last()), DeclKind::Type)));
            let inside = view.inside(definition.open);
            if !view.is(definition.key, "enum") {
                if path.is_none() && head.declarators.is_empty() {
                    names.extend(self.anonymous_fields(inside, definition.open + 1));
                }
            } else if view.word(definition.key + 1) != Some(Word::ClassKey) {
                let enumerators = inside.items(definition.open + 1).filter_map(|item| view.name(item.start));
                names.extend(enumerators.map(|name| (name, DeclKind::Enumerator)));
            }
        } else if head.declarators.is_empty() {
            return None;
        }
        let mut qualifiers = specifiers.attributes.qualifiers;
        for declarator in &head.declarators {
            let kind = match &declarator.initializer {
                _ if specifiers.is_typedef => DeclKind::Type,
                _ if declarator.parameters().is_none() => DeclKind::Variable,
                Initializer::Body(_) => DeclKind::Function,
                Initializer::Equals(value) if !view.is(value.start, "0") => DeclKind::Function,
                _ => DeclKind::Prototype,
            };
            let name = declarator.name.as_ref().map(|name| (view.spelling(name.last()), kind));
            names.extend(name.filter(|name| kind != DeclKind::Type || names.first() != Some(name)));
            path = declarator.name.as_ref().filter(|name| name.is_qualified()).or(path);
            qualifiers = declarator.attributes.with(specifiers.attributes).qualifiers;
        }
        let scopes = path.map_or(&[][..], |path| &path.segments[..path.segments.len() - 1]);
        Some(Decl {
            qualifier: scopes.iter().map(|segment| view.spelling(segment)).collect(),
            is_template: !head.templates.is_empty(),
            is_friend: specifiers.is_friend,
            is_virtual: qualifiers.is_virtual,
            is_device_code: qualifiers.global || qualifiers.device && !qualifiers.host,
            ..self.decl(view, start..head.end, names)
        })
    }

    /// The fields of an anonymous struct or union, which belong to the scope round it.
    fn anonymous_fields(&self, view: View, start: usize) -> Vec<(Name, DeclKind)> {
        let mut names = Vec::new();
        let mut pending = vec![(view, start)];
        while let Some((view, at)) = pending.pop() {
            let Some(head) = view.head(at, Scope::Class).filter(|_| at < view.end) else { continue };
            pending.push((view, view.past(head.end, ";").max(at + 1)));
            if let (Base::Defined(inner), true) = (&head.specifiers.base, head.declarators.is_empty()) {
                pending.push((view.inside(inner.open), inner.open + 1));
            }
            let fields = head.declarators.iter().filter_map(|declarator| declarator.name.as_ref());
            names.extend(fields.map(|name| (view.spelling(name.last()), DeclKind::Variable)));
        }
        names
    }
}

fn path_names(view: View, tokens: Range<usize>) -> Vec<Name> {
    tokens.filter_map(|at| view.name(at)).collect()
}
