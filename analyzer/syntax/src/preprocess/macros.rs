//! What a `#define` says.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;

use super::TokenKind;
use super::file::LexedFile;
use super::lexer::Raw;

/// An index into the preprocessor's list of macros. Like a file's id, it has no order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MacroId(pub u32);

#[derive(Debug)]
pub struct Macro {
    pub name: Name,
    pub name_span: Span,
    /// `None` for a macro without parentheses. The variadic parameter counts as one.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Part>,
    pub built_in: Option<BuiltIn>,
}

/// A macro whose value depends on where it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    File,
    Line,
    Counter,
    Pragma,
    HasInclude,
    /// Has its body in device code, and is undefined elsewhere.
    CudaArch,
}

#[derive(Debug)]
pub struct Part {
    pub kind: PartKind,
    pub span: Span,
    pub spaced: bool,
    /// Follows `#`.
    pub stringized: bool,
    /// Follows `##`.
    pub pasted: bool,
}

#[derive(Debug)]
pub enum PartKind {
    Token(TokenKind, Name),
    Parameter(usize),
    /// `__VA_OPT__(...)`
    Optional(Vec<Part>),
}

impl Macro {
    /// `line` is what follows `#define`.
    pub fn parse(file: &LexedFile, line: &[Raw]) -> Option<Macro> {
        let (&name, mut body) = line.split_first().filter(|(name, _)| name.kind() == TokenKind::Word)?;
        let mut signature = Signature::default();
        let has_parameters = body.first().is_some_and(|open| open.is("(") && !open.spaced());
        if has_parameters {
            let close = body.iter().position(|token| token.is(")"))?;
            signature = Signature::parse(&body[1..close])?;
            body = &body[close + 1..];
        }
        let name_span = file.span(name);
        Some(Macro {
            name: name.text,
            name_span,
            parameters: has_parameters.then_some(signature.names.len()),
            variadic: signature.variadic,
            body: signature.parts(file, body, signature.variadic),
            built_in: name_span.is_built_in().then(|| BuiltIn::named(&name.text)).flatten(),
        })
    }
}

impl BuiltIn {
    fn named(name: &str) -> Option<BuiltIn> {
        Some(match name {
            "__FILE__" => BuiltIn::File,
            "__LINE__" => BuiltIn::Line,
            "__COUNTER__" => BuiltIn::Counter,
            "_Pragma" => BuiltIn::Pragma,
            "__has_include" | "__has_include_next" => BuiltIn::HasInclude,
            "__CUDA_ARCH__" => BuiltIn::CudaArch,
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Signature {
    names: Vec<Name>,
    variadic: bool,
}

impl Signature {
    fn parse(list: &[Raw]) -> Option<Signature> {
        let mut signature = Signature::default();
        for parameter in list.split(|token| token.is(",")).filter(|_| !list.is_empty()) {
            signature.variadic = parameter.last()?.is("...");
            signature.names.push(match parameter {
                [_] if signature.variadic => Name::from("__VA_ARGS__"),
                [name, ..] if name.kind() == TokenKind::Word => name.text,
                _ => return None,
            });
        }
        (signature.names.len() <= Limit::MacroParameters.value()).then_some(signature)
    }

    fn parts(&self, file: &LexedFile, mut body: &[Raw], allows_optional: bool) -> Vec<Part> {
        let parameter = |token: &Raw| self.names.iter().position(|&name| name == token.text);
        let is_optional = |token: &Raw| allows_optional && token.is("__VA_OPT__");
        let mut parts = Vec::with_capacity(body.len());
        let mut pasted = false;
        while let Some(&first) = body.split_off_first() {
            if first.is("##") && !parts.is_empty() {
                pasted = true;
                continue;
            }
            let stringized = first.is("#") && body.first().is_some_and(|it| parameter(it).is_some() || is_optional(it));
            let token = if stringized { body.split_off_first().copied().unwrap_or(first) } else { first };
            let kind = if let Some(index) = parameter(&token) {
                PartKind::Parameter(index)
            } else if is_optional(&token) {
                PartKind::Optional(self.parts(file, split_off_group(&mut body), false))
            } else {
                PartKind::Token(token.kind(), token.text)
            };
            let span = Span { end: file.span(token).end, ..file.span(first) };
            parts.push(Part { kind, span, spaced: first.spaced(), stringized, pasted });
            pasted = false;
        }
        parts
    }
}

/// Takes a parenthesized group off the front, and returns its inside.
fn split_off_group<'a>(tokens: &mut &'a [Raw]) -> &'a [Raw] {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth <= 0
    });
    let (group, rest) = tokens.split_at(close.map_or(tokens.len(), |close| close + 1));
    *tokens = rest;
    group.get(1..group.len().saturating_sub(1)).unwrap_or_default()
}
