//! Writes an expression. Operands and operators must take turns, so most bad text never reaches the parser.

use smallvec::SmallVec;

use super::operand::Place;
use super::{Fragment, WordRole};
use crate::Meaning;
use crate::ir::{BinaryOp, Expr, ExprKind, TypeExpr, UnaryOp};
use crate::reader::Reader;
use crate::stream::View;
use crate::types::TypeShape;
use crate::words::Word;

/// A bracket that is open.
struct Group {
    /// The first token that closes it. The `>>>` of a launch has several.
    close: usize,
    /// The place after the closing tokens.
    resume: usize,
    text: &'static str,
    /// The index of its piece.
    piece: usize,
    is_list: bool,
    callee: usize,
    questions: usize,
}

struct Writer<'a, 'r, 'v> {
    reader: &'a mut Reader<'r>,
    out: &'a mut Fragment,
    whole: View<'v>,
    /// The index of the first piece.
    first: usize,
    groups: SmallVec<[Group; 8]>,
    /// Whether an operand has just ended.
    has_operand: bool,
    /// The token that would name the callee if a call came next.
    callee: usize,
    /// Each `?` in the innermost group that waits for its `:`.
    questions: usize,
}

impl Reader<'_> {
    /// Writes what fills the view from `start`. On failure, part of it may have been written.
    pub(super) fn write_expression(&mut self, view: View, start: usize, out: &mut Fragment) -> Option<()> {
        Writer::new(self, view, start, out).run(start)
    }

    /// Writes what stands in the parentheses or braces at `open`, as a list.
    pub(super) fn write_list(&mut self, view: View, open: usize, out: &mut Fragment) -> Option<()> {
        let view = view.until(view.after(open));
        if view.is(open, "{") {
            return self.write_expression(view, open, out);
        }
        let mut writer = Writer::new(self, view, open, out);
        let start = writer.open("int{", open, WordRole::Plain)?;
        writer.run(start)
    }
}

impl<'a, 'r, 'v> Writer<'a, 'r, 'v> {
    fn new(reader: &'a mut Reader<'r>, whole: View<'v>, start: usize, out: &'a mut Fragment) -> Self {
        Writer {
            reader,
            first: out.mark(),
            out,
            whole,
            groups: SmallVec::new(),
            has_operand: false,
            callee: start,
            questions: 0,
        }
    }

    fn run(&mut self, mut at: usize) -> Option<()> {
        loop {
            let view = self.groups.last().map_or(self.whole, |group| self.whole.until(group.close));
            at = if at < view.end {
                if self.has_operand { self.operator(view, at)? } else { self.operand(view, at)? }
            } else if let Some(group) = self.groups.pop() {
                self.close(group)?
            } else {
                return (self.has_operand && self.questions == 0).then(|| self.out.join_infix(view, self.first));
            };
        }
    }

    fn open(&mut self, text: &'static str, at: usize, role: WordRole) -> Option<usize> {
        let close = self.whole.partner(at);
        if close <= at || close >= self.whole.end {
            return None;
        }
        self.out.push(text, at..at + 1, role);
        self.enter(text, close, close + 1);
        Some(at + 1)
    }

    fn enter(&mut self, opener: &str, close: usize, resume: usize) {
        let text = match opener {
            "(" => ")",
            "[" => "]",
            _ => "}",
        };
        let is_call = std::mem::take(&mut self.has_operand);
        let questions = std::mem::take(&mut self.questions);
        let is_list = text == "}" || text == ")" && is_call;
        self.groups.push(Group {
            close,
            resume,
            text,
            piece: self.out.mark() - 1,
            is_list,
            callee: self.callee,
            questions,
        });
    }

    fn close(&mut self, group: Group) -> Option<usize> {
        let may_end = match self.whole.text(group.close - 1) {
            "(" | "{" => group.is_list,
            "," => group.text == "}",
            _ => false,
        };
        if self.questions > 0 || !self.has_operand && !may_end {
            return None;
        }
        self.end_item(group.piece, group.is_list);
        self.out.push(group.text, group.close..group.resume, WordRole::Plain);
        self.out.join_group(self.whole, group.piece);
        (self.has_operand, self.questions) = (true, group.questions);
        if group.is_list || group.text == "]" {
            self.callee = group.callee;
        }
        Some(group.resume)
    }

    /// Joins the last item in the group that piece `open` starts, if it has one operator.
    fn end_item(&mut self, open: usize, is_list: bool) {
        self.out.join_tighter(self.whole, open + 1, &WordRole::Plain);
        let first = self.out.mark().saturating_sub(3).max(open + 1);
        let is_comma = |at: usize| self.out.pieces.get(at).is_some_and(|piece| piece.text == ",");
        if self.questions == 0 && (first == open + 1 || is_list && is_comma(first - 1)) && !is_comma(first + 1) {
            self.out.join_infix(self.whole, first);
        }
    }

    fn prefix(&mut self, at: usize, end: usize, role: WordRole) -> Option<usize> {
        self.out.push("*", at..end, role);
        Some(end)
    }

    fn finished(&mut self, view: View, at: usize, end: usize, kind: ExprKind) -> Option<usize> {
        self.stand_in(at, end, WordRole::Operand(Expr { kind, span: view.span(at..end) }))
    }

    fn stand_in(&mut self, at: usize, end: usize, role: WordRole) -> Option<usize> {
        self.out.push("1", at..end, role);
        self.has_operand = true;
        Some(end)
    }

    fn operand(&mut self, view: View, at: usize) -> Option<usize> {
        if view.is_name(at) {
            return self.name(view, at);
        }
        let unary = match view.text(at) {
            "+" => UnaryOp::Plus,
            "-" => UnaryOp::Minus,
            "!" | "not" => UnaryOp::Not,
            "~" | "compl" => UnaryOp::Complement,
            "*" => UnaryOp::Deref,
            "&" => UnaryOp::AddressOf,
            "++" => UnaryOp::PreIncrement,
            "--" => UnaryOp::PreDecrement,
            _ => return self.primary(view, at),
        };
        self.prefix(at, at + 1, WordRole::Unary(unary))
    }

    fn primary(&mut self, view: View, at: usize) -> Option<usize> {
        let starts_element =
            || self.groups.last().is_some_and(|group| group.text == "}") && matches!(view.text(at - 1), "{" | ",");
        match view.text(at) {
            "__extension__" => return Some(at + 1),
            "::" if matches!(view.text(at + 1), "new" | "delete") => return Some(at + 1),
            "::" | "operator" => return self.name(view, at),
            "(" if !view.is_statement_expression(at) && view.fold_dots(at).is_none() => {
                return self.parentheses(view, at);
            }
            "{" if view.is_plain_list(at) => return self.open("int{", at, WordRole::Plain),
            "." if starts_element() && matches!(view.text(at + 2), "=" | "{") => {
                self.out.push(".x=", at..at + 2, WordRole::Designator(view.name(at + 1)?));
                return Some(view.past(at + 2, "="));
            }
            "delete" => {
                let array = view.is(at + 1, "[") && view.is(at + 2, "]");
                return self.prefix(at, at + if array { 3 } else { 1 }, WordRole::Delete { array });
            }
            "sizeof" if !view.is(at + 1, "...") => return self.size_of(view, at),
            "static_cast" | "const_cast" | "reinterpret_cast" | "dynamic_cast" => return self.named_cast(view, at),
            _ if matches!(
                view.word(at),
                Some(Word::Builtin | Word::Cv | Word::Specifier | Word::ClassKey | Word::TypeOf)
            ) =>
            {
                return self.typed(view, at);
            }
            _ => {}
        }
        let (kind, end) = self.reader.operand(view, at)?;
        self.callee = at;
        self.finished(view, at, end, kind)
    }

    fn name(&mut self, view: View, at: usize) -> Option<usize> {
        if view.joins_strings(at) {
            let (kind, end) = self.reader.operand(view, at)?;
            return self.finished(view, at, end, kind);
        }
        if view.is(at, "requires") {
            let open = if view.is(at + 1, "(") { view.after(at + 1) } else { at + 1 };
            if view.is(open, "{") {
                return self.finished(view, at, view.after(open), ExprKind::Unknown(Vec::new()));
            }
        }
        let in_list = self.groups.last().is_some_and(|group| group.is_list);
        let shape = self.reader.value_path(view, at, if in_list { Place::InList } else { Place::Elsewhere })?;
        let stars = (shape.end..).take_while(|&at| view.is(at, "*")).count();
        // A type given to a macro such as `va_arg`.
        if stars > 0 && matches!(view.text(shape.end + stars), "" | ",") && in_list {
            return self.finished(view, at, shape.end + stars, ExprKind::Unknown(Vec::new()));
        }
        let path = self.reader.path(view, &shape);
        if view.is(shape.end, "{") {
            return self.construct(view, at, shape.end, TypeExpr::Named(path));
        }
        self.callee = shape.last().name.start;
        self.finished(view, at, shape.end, ExprKind::Name(path))
    }

    fn construct(&mut self, view: View, at: usize, open: usize, ty: TypeExpr) -> Option<usize> {
        if !view.is_plain_list(open) {
            let init = crate::ir::Init::Braces(self.reader.list(view, open));
            return self.finished(view, at, view.after(open), ExprKind::Construct(ty.into(), init.into()));
        }
        let next = self.open("int{", open, WordRole::Construct(Box::new(ty)))?;
        self.out.pieces.last_mut()?.tokens.start = at;
        Some(next)
    }

    /// An operand that starts with a type's keyword.
    fn typed(&mut self, view: View, at: usize) -> Option<usize> {
        let specifiers = view.specifiers(at, false);
        let end = specifiers.end;
        let ty = self.reader.base_type(view, &specifiers);
        match (view.text(end), ty) {
            ("{", ty) => self.construct(view, at, end, ty),
            ("(", TypeExpr::Named(path)) => self.finished(view, at, end, ExprKind::Name(path)),
            ("(", ty) => self.stand_in(at, end, WordRole::Conversion(Box::new(ty))),
            // `decltype(x)::value`, or a type given to a macro such as `va_arg`.
            _ if view.word(at) == Some(Word::TypeOf) || self.groups.last().is_some_and(|group| group.is_list) => {
                let is_argument = view.word(at) != Some(Word::TypeOf);
                let end = if is_argument { view.item_end(end) } else { end };
                self.finished(view, at, end, super::unknown(view, at..end).kind)
            }
            _ => None,
        }
    }

    fn named_cast(&mut self, view: View, at: usize) -> Option<usize> {
        let close = view.is(at + 1, "<").then(|| view.angle_close(at + 1))??;
        let ty = view.angle_items(at + 1, close).pop()?;
        let role = match view.text(at) {
            "dynamic_cast" => WordRole::Plain,
            _ => WordRole::Conversion(Box::new(self.reader.type_id(view.until(ty.end), ty.start))),
        };
        let open = Some(close + 1).filter(|&open| view.is(open, "("))?;
        match role {
            // Any other cast to a constant reference may make a temporary. This one is `*(const T*)&x`.
            WordRole::Conversion(ty) if view.is(at, "reinterpret_cast") && is_constant_reference(&ty) => {
                let TypeExpr::Reference(referent) = *ty else { return None };
                let operand = self.reader.expression(view.inside(open), open + 1);
                let span = operand.span;
                let made = |kind| Box::new(Expr { kind, span });
                let address = made(ExprKind::Unary(UnaryOp::AddressOf, Box::new(operand)));
                let pointer = made(ExprKind::Cast(Box::new(TypeExpr::Pointer(referent)), address));
                self.finished(view, at, view.after(open), ExprKind::Unary(UnaryOp::Deref, pointer))
            }
            // Written as a call, a comma operator would part arguments.
            WordRole::Conversion(ty) if view.inside(open).find(open + 1, ",").is_some() => {
                let operand = Box::new(self.reader.expression(view.inside(open), open + 1));
                self.finished(view, at, view.after(open), ExprKind::Cast(ty, operand))
            }
            role => self.stand_in(at, open, role),
        }
    }

    fn size_of(&mut self, view: View, at: usize) -> Option<usize> {
        let open = at + 1;
        if !view.is(open, "(") {
            return self.prefix(at, open, WordRole::SizeOf);
        }
        let inside = view.inside(open);
        if let Some(shape) = self.reader.certain_type(inside, open + 1) {
            let kind = ExprKind::SizeOfType(Box::new(self.reader.shaped_type(inside, &shape)));
            return self.finished(view, at, view.after(open), kind);
        }
        self.prefix(at, open, WordRole::SizeOf);
        self.open("(", open, WordRole::Plain)
    }

    fn parentheses(&mut self, view: View, open: usize) -> Option<usize> {
        let (inside, next) = (view.inside(open), view.after(open));
        let may_cast = view.is_wordlike(next)
            || matches!(view.text(next), "(" | "{" | "[" | "+" | "-" | "*" | "&" | "!" | "~" | "++" | "--" | "::");
        let shape = may_cast.then(|| TypeShape::filling(inside, open + 1)).flatten();
        let Some(shape) = shape.filter(|shape| self.is_cast(view, shape, next)) else {
            return self.open("(", open, WordRole::Plain);
        };
        let ty = self.reader.shaped_type(inside, &shape);
        if view.is(next, "{") {
            return self.construct(view, open, next, ty);
        }
        self.prefix(open, next, WordRole::Cast(Box::new(ty)))
    }

    fn is_cast(&mut self, view: View, shape: &TypeShape, next: usize) -> bool {
        if shape.is_call() {
            return false;
        }
        let Some(name) = shape.doubtful_name() else { return true };
        let starts_operand = |at| view.is_wordlike(at) || view.is(at, "(");
        match view.text(next) {
            "{" | "!" | "~" | "::" => true,
            _ if view.is_wordlike(next) => true,
            _ if !shape.declarator.derivations.is_empty() => false,
            "++" | "--" if starts_operand(next + 1) => true,
            "[" => false,
            "(" if view.starts_cast(next) => true,
            text => match self.reader.path_meaning(view, name) {
                Meaning::Type => true,
                Meaning::Template => name.last().close.is_some() && text != "(",
                Meaning::Value => false,
                // Read as `a & b`, an address would be taken unseen. People write that operator with a blank after it.
                Meaning::Unknown => text == "&" && view.span(next..next + 1).end == view.span(next + 1..next + 2).start,
            },
        }
    }

    fn operator(&mut self, view: View, at: usize) -> Option<usize> {
        match view.text(at) {
            "(" => return self.open("(", at, WordRole::Call(self.callee)),
            "[" => return self.open("[", at, WordRole::Plain),
            "." | "->" => {
                let shape = self.reader.value_path(view, at + 1, Place::Member)?;
                let member = self.reader.path(view, &shape);
                self.out.push(".x", at..shape.end, WordRole::Member { arrow: view.is(at, "->"), member });
                self.out.join_postfix(view);
                self.callee = shape.last().name.start;
                return Some(shape.end);
            }
            // The grammar reads `-a++` as `(-a)++`, but binds a member tightly.
            text @ ("++" | "--") => {
                let op = if text == "++" { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
                self.out.push(".x", at..at + 1, WordRole::Unary(op));
                self.out.join_postfix(view);
            }
            "..." => self.out.plain("...", at),
            "<<" if view.is_launch(at) => {
                let (close, arguments) = view.launch_close(at)?;
                self.callee = view.kernel_name(at);
                self.out.push("(", at..at + 2, WordRole::Launch);
                self.enter("(", close, arguments);
                return Some(at + 2);
            }
            "?" if view.is(at + 1, ":") => {
                self.out.plain("?:", at);
                self.has_operand = false;
                return Some(at + 2);
            }
            text => {
                let (text, role) = operator(text)?;
                match self.groups.last() {
                    Some(group) if group.is_list && text == "," => self.end_item(group.piece, true),
                    group => self.out.join_tighter(view, group.map_or(self.first, |group| group.piece + 1), &role),
                }
                match text {
                    "?" => self.questions += 1,
                    ":" => self.questions = self.questions.checked_sub(1)?,
                    _ => {}
                }
                self.out.push(text, at..at + 1, role);
                self.has_operand = false;
            }
        }
        Some(at + 1)
    }
}

/// An infix operator's text for the parser, and its meaning.
pub fn operator(text: &'static str) -> Option<(&'static str, WordRole)> {
    let binary = |text, op| Some((text, WordRole::Binary(Some(op))));
    let assign = |op| Some(("?:", WordRole::Assign(op)));
    match text {
        "+" => binary(text, BinaryOp::Add),
        "-" => binary(text, BinaryOp::Sub),
        "*" => binary(text, BinaryOp::Mul),
        "/" => binary(text, BinaryOp::Div),
        "%" => binary(text, BinaryOp::Rem),
        "<<" => binary(text, BinaryOp::Shl),
        ">>" => binary(text, BinaryOp::Shr),
        "&" | "bitand" => binary("&", BinaryOp::BitAnd),
        "|" | "bitor" => binary("|", BinaryOp::BitOr),
        "^" | "xor" => binary("^", BinaryOp::BitXor),
        "<" => binary("<=", BinaryOp::Lt),
        "<=" => binary(text, BinaryOp::Le),
        ">" => binary(text, BinaryOp::Gt),
        ">=" => binary(text, BinaryOp::Ge),
        "==" => binary(text, BinaryOp::Eq),
        "!=" | "not_eq" => binary("!=", BinaryOp::Ne),
        "&&" | "and" => binary("&&", BinaryOp::And),
        "||" | "or" => binary("||", BinaryOp::Or),
        "," => binary(text, BinaryOp::Comma),
        "<=>" => Some(("<=", WordRole::Binary(None))),
        ".*" | "->*" => Some(("*", WordRole::Binary(None))),
        "?" | ":" => Some((text, WordRole::Plain)),
        "=" => assign(None),
        "+=" => assign(Some(BinaryOp::Add)),
        "-=" => assign(Some(BinaryOp::Sub)),
        "*=" => assign(Some(BinaryOp::Mul)),
        "/=" => assign(Some(BinaryOp::Div)),
        "%=" => assign(Some(BinaryOp::Rem)),
        "<<=" => assign(Some(BinaryOp::Shl)),
        ">>=" => assign(Some(BinaryOp::Shr)),
        "&=" | "and_eq" => assign(Some(BinaryOp::BitAnd)),
        "|=" | "or_eq" => assign(Some(BinaryOp::BitOr)),
        "^=" | "xor_eq" => assign(Some(BinaryOp::BitXor)),
        _ => None,
    }
}

fn is_constant_reference(ty: &TypeExpr) -> bool {
    matches!(ty, TypeExpr::Reference(referent) if matches!(**referent, TypeExpr::Const(_)))
}
