//! Operands that reach the parser as one piece: names, literals, `new`, lambdas and the like.

use super::expression::operator;
use super::{WordRole, simple_path, unknown};
use crate::head::{Base, Declarator, Derivation, FunctionBody, Initializer, qualify};
use crate::ir::{Capture, CaptureMode, ExprKind, Function, Init, Lambda, New, TypeExpr};
use crate::path::PathShape;
use crate::preprocess::TokenKind;
use crate::preprocess::lexer::LONG_LIST;
use crate::reader::Reader;
use crate::stream::View;
use crate::words::Word;
use crate::{Meaning, literal};

/// Where a name stands in an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Member,
    /// Among arguments or elements.
    InList,
    Elsewhere,
}

impl View<'_> {
    pub(super) fn is_statement_expression(self, open: usize) -> bool {
        self.is(open + 1, "{") && self.after(open + 1) == self.partner(open)
    }

    /// Whether the parentheses at `open` cast, whatever the names in them mean, as in `(A)(B)x` and `(A *)&x`.
    pub(super) fn starts_cast(self, open: usize) -> bool {
        let next = self.after(open);
        let is_keywords = || (open + 1..next - 1).all(|at| matches!(self.word(at), Some(Word::Builtin | Word::Cv)));
        self.is_wordlike(next) || next > open + 2 && (self.is(next - 2, "*") || is_keywords())
    }

    /// The `...` of a fold expression in the parentheses at `open`.
    pub(super) fn fold_dots(self, open: usize) -> Option<usize> {
        let is_infix = |at| matches!(operator(self.text(at)), Some((_, WordRole::Binary(_))));
        let is_fold = |&at: &usize| {
            self.is(at, "...")
                && if at == open + 1 { is_infix(at + 1) } else { is_infix(at - 1) && !self.is(at + 1, ">") }
        };
        self.inside(open).steps(open + 1).find(is_fold)
    }

    /// Whether the braces at `open` hold expressions, with at most simple designators.
    pub(super) fn is_plain_list(self, open: usize) -> bool {
        let is_odd = |at: usize| match self.text(at) {
            ";" => true,
            "[" | "." if !matches!(self.text(at - 1), "{" | ",") => false,
            "[" => self.is(self.after(at), "="),
            "." => !matches!(self.text(at + 2), "=" | "{"),
            _ => self.word(at) == Some(Word::Statement),
        };
        !self.text(open + 1).starts_with(LONG_LIST) && !self.inside(open).steps(open + 1).any(is_odd)
    }

    /// Whether the name at `at` is a macro out of sight among string literals.
    pub(super) fn joins_strings(self, at: usize) -> bool {
        self.is_name(at) && self.kind(at + 1) == Some(TokenKind::String)
    }
}

impl Reader<'_> {
    /// The name at `start` in an expression, where a `<` may compare.
    pub(super) fn value_path(&mut self, view: View, start: usize, place: Place) -> Option<PathShape> {
        view.path_with(start, |open| {
            let close = view.angle_close(open)?;
            let is_likely = view.likely_angle_close(open).is_some();
            let is_bare = place != Place::Member && open == start + 1;
            let is_template = match view.name(start).filter(|_| is_bare).map(|name| self.meaning(name)) {
                Some(Meaning::Template | Meaning::Type) => is_likely || !view.is_wordlike(close + 1),
                Some(Meaning::Value) if view.name(start).is_some_and(|name| self.is_local(name)) => false,
                // A function can have templates among its overloads, so `f(a < b, c > (d))` is left to tell.
                Some(Meaning::Value) if is_likely && matches!(view.text(close + 1), "(" | "*" | "&" | "+" | "-") => {
                    let first = view.name(open + 1).map(|name| self.meaning(name));
                    let has_type = view.word(open + 1) == Some(Word::Builtin) || first == Some(Meaning::Type);
                    let may_be_two = place == Place::InList && view.until(close).find(open, ",").is_some();
                    view.is(close + 1, "(") && (has_type || !may_be_two)
                }
                _ => is_likely,
            };
            is_template.then_some(close)
        })
    }

    /// The operand at `at`, and the place after it.
    pub(super) fn operand(&mut self, view: View, at: usize) -> Option<(ExprKind, usize)> {
        let text = view.text(at);
        let opaque = || ExprKind::Unknown(Vec::new());
        let kind = match (view.kind(at)?, text) {
            (TokenKind::Number, _) => literal::number(text).unwrap_or_else(opaque),
            (TokenKind::Char, _) => literal::character(text).unwrap_or_else(opaque),
            (TokenKind::String, _) => return Some(string(view, at)),
            _ if view.is_name(at) => return Some(string(view, at)),
            (_, "true" | "false") => ExprKind::Bool(text == "true"),
            (_, "nullptr" | "__null") => ExprKind::Null,
            (_, "this") => ExprKind::This,
            (_, "sizeof") => return Some((ExprKind::SizeOfPack(view.name(at + 3)?), view.after(at + 2))),
            (_, "alignof" | "_Alignof" | "__alignof" | "__alignof__" | "typeid" | "noexcept") => {
                return Some((opaque(), view.after(at + 1)));
            }
            (_, "throw") => {
                let end = view.item_end(at + 1);
                let colon = view.until(end).find(at, ":").filter(|_| view.until(end).find(at, "?").is_none());
                let end = colon.unwrap_or(end);
                let thrown = (end > at + 1).then(|| Box::new(self.expression(view.until(end), at + 1)));
                return Some((ExprKind::Throw(thrown), end));
            }
            (_, "new") => return self.new_expression(view, at + 1),
            (_, "[") => return self.lambda(view, at),
            (_, "(") if view.is_statement_expression(at) => {
                return Some((ExprKind::Block(Box::new(self.body(view.inside(at), at + 1))), view.after(at)));
            }
            (_, "(") => return Some((self.fold(view.inside(at), at + 1, view.fold_dots(at)?)?, view.after(at))),
            (_, "{") => return Some((self.odd_list(view, at), view.after(at))),
            _ => return None,
        };
        Some((kind, at + 1))
    }

    fn odd_list(&mut self, view: View, open: usize) -> ExprKind {
        if let Some(length) = view.text(open + 1).strip_prefix(LONG_LIST).and_then(|it| it.parse().ok()) {
            return ExprKind::LongList(length);
        }
        let (inside, whole) = (view.inside(open), view.until(view.after(open)));
        // Statements given to a macro out of sight.
        if inside.steps(open + 1).any(|at| view.is(at, ";") || view.word(at) == Some(Word::Statement)) {
            return ExprKind::Block(Box::new(self.body(whole, open)));
        }
        let values = inside.items(open + 1).map(|item| {
            let view = inside.until(item.end);
            self.expression(view, view.find(item.start, "=").map_or(item.start, |equals| equals + 1))
        });
        ExprKind::Unknown(values.collect())
    }

    fn fold(&mut self, view: View, start: usize, dots: usize) -> Option<ExprKind> {
        let sign = if dots == start { dots + 1 } else { dots - 1 };
        let (_, WordRole::Binary(Some(op))) = operator(view.text(sign))? else { return None };
        let left = (dots > start).then(|| Box::new(self.expression(view.until(dots - 1), start)));
        let right = (dots + 2 < view.end).then(|| Box::new(self.expression(view, dots + 2)));
        let (pattern, init, is_right) = match (left, right) {
            // Which side has the pack is not known here, but a side with no name has none.
            (Some(left), Some(right)) if view.names(dots + 2..view.end).is_empty() => (left, Some(right), true),
            (Some(left), Some(right)) if view.names(start..dots).is_empty() => (right, Some(left), false),
            (Some(_), Some(_)) => return Some(unknown(view, start..view.end).kind),
            (left, right) => (left.or(right)?, None, dots > start),
        };
        Some(ExprKind::Fold { op, pattern, init, is_right })
    }

    fn new_expression(&mut self, view: View, mut at: usize) -> Option<(ExprKind, usize)> {
        let mut placement = Vec::new();
        let starts_type = |at| view.is_wordlike(at) || view.is(at, "::");
        if view.is(at, "(") && starts_type(view.after(at)) {
            if let Init::Args(arguments) = self.init(view, &Initializer::Group(at)) {
                placement = arguments;
            }
            at = view.after(at);
        }
        let mut ty = if view.is(at, "(") {
            let open = at;
            at = view.after(open);
            self.type_id(view.inside(open), open + 1)
        } else {
            let specifiers = view.specifiers(at, false);
            if matches!(specifiers.base, Base::Absent) {
                return None;
            }
            let ty = self.leading_type(view, at);
            at = (specifiers.end..).find(|&at| !matches!(view.text(at), "*" | "const"))?;
            ty
        };
        let mut lengths: Vec<_> = view.steps(at).take_while(|&at| view.is(at, "[")).collect();
        at = lengths.last().map_or(at, |&open| view.after(open));
        let count = (!lengths.is_empty()).then(|| lengths.remove(0)).map(|it| self.expression(view.inside(it), it + 1));
        let derivations: Vec<_> = lengths.into_iter().rev().map(Derivation::Array).collect();
        ty = self.derive(view, at - 1, ty, &derivations);
        let (ty, count) = match (ty, count) {
            (TypeExpr::Array(element, Some(length)), None) => (*element, Some(*length)),
            other => other,
        };
        let mut init = Init::None;
        if matches!(view.text(at), "(" | "{") {
            (init, at) = (self.init(view, &Initializer::Group(at)), view.after(at));
        }
        Some((ExprKind::New(Box::new(New { placement, ty, count, init })), at))
    }

    /// The lambda that starts at `open`. A bare block is one that captures all by reference.
    pub(super) fn lambda(&mut self, view: View, open: usize) -> Option<(ExprKind, usize)> {
        let is_bare = view.is(open, "{");
        let mut declarator = Declarator { start: open, ..Declarator::default() };
        let mut angles = None;
        let mut at = if is_bare { open } else { view.after(open) };
        while !view.is(at, "{") {
            at = match view.text(at) {
                "<" => angles.insert((at, view.angle_close(at)?)).1 + 1,
                "(" => {
                    declarator.derivations.push(Derivation::Function(at));
                    view.function_suffix(view.after(at), &mut declarator)
                }
                text if matches!(view.word(at), Some(Word::Specifier | Word::Name)) => {
                    qualify(text, &mut declarator.attributes);
                    at + 1
                }
                _ => Some(view.function_suffix(at, &mut declarator)).filter(|&next| next > at)?,
            };
        }
        declarator.end = view.after(at);
        declarator.initializer = Initializer::Body(FunctionBody { initializers: at..at, code: at..declarator.end });
        let scope = self.enter_scope();
        let (default, captures) = if is_bare {
            (Some(CaptureMode::Reference), Vec::new())
        } else {
            self.captures(view.inside(open), open + 1)
        };
        let templates = angles.map(|angles| self.template_parameters(view, angles)).into_iter().collect();
        let (name, attributes) = (simple_path("operator()".into()), declarator.attributes);
        let function = self.function(view, name, open..view.after(open), TypeExpr::Auto, &declarator, attributes);
        self.leave_scope(scope);
        let lambda = Lambda { default, captures, function: Function { templates, ..function } };
        Some((ExprKind::Lambda(Box::new(lambda)), declarator.end))
    }

    fn captures(&mut self, view: View, start: usize) -> (Option<CaptureMode>, Vec<Capture>) {
        let (mut default, mut captures) = (None, Vec::new());
        for item in view.items(start) {
            let view = view.until(item.end);
            let first = view.text(item.start);
            let mode = if matches!(first, "&" | "this") { CaptureMode::Reference } else { CaptureMode::Value };
            let Some(at) = item.clone().find(|&at| view.word(at).is_some()) else {
                default = Some(mode);
                continue;
            };
            let init =
                (at + 1 < view.end && !view.is(at + 1, "...")).then(|| self.expression(view, view.past(at + 1, "=")));
            let name = view.text(at).into();
            self.declare(name, Meaning::Value);
            captures.push(Capture { name, mode, init });
        }
        (default, captures)
    }
}

/// Adjacent string literals, among which may stand macros that are out of sight.
fn string(view: View, start: usize) -> (ExprKind, usize) {
    let (mut length, mut at) = (Some(1u32), start);
    while view.kind(at) == Some(TokenKind::String) || view.is_name(at) {
        length = length.and_then(|length| length.checked_add(literal::string_length(view.text(at))?));
        at = if view.is_name(at) && view.is(at + 1, "(") { view.after(at + 1) } else { at + 1 };
    }
    (ExprKind::String { length }, at)
}
