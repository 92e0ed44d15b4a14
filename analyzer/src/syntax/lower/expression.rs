//! Expression nodes to IR.

use tree_sitter::Node;

use super::{Lowering, kind};
use crate::ir::{Call, Element, Expr, ExprKind, Init};
use crate::syntax::normalize::{Role, unknown};

impl<'t> Lowering<'_, '_, 't> {
    pub(super) fn expression(&mut self, mut node: Node<'t>) -> Expr {
        while let Some(inner) = (kind(node) == "parenthesized_expression").then(|| node.child(1)).flatten() {
            node = inner;
        }
        match self.descend(node, 1, |lowering| lowering.expression_kind(node)) {
            Some(kind) => Expr { kind, span: self.span(node) },
            None => unknown(self.view, self.tokens(node)),
        }
    }

    fn boxed(&mut self, node: Node<'t>) -> Box<Expr> {
        Box::new(self.expression(node))
    }

    fn expression_kind(&mut self, node: Node<'t>) -> Option<ExprKind> {
        let kind = kind(node);
        if matches!(kind, "number_literal" | "identifier") {
            let Role::Operand(operand) = self.take_role(node) else { return None };
            return Some(operand);
        }
        if node.has_error() {
            return None;
        }
        match (kind, &self.children(node)[..]) {
            ("binary_expression" | "comma_expression" | "assignment_expression", &[left, sign, right]) => {
                self.infix(left, sign, right)
            }
            ("pointer_expression", &[sign, operand]) => self.unary(sign, operand),
            ("field_expression", &[object, dot, _]) => self.unary(dot, object),
            ("call_expression", &[callee, arguments]) => self.call(callee, arguments),
            ("subscript_expression", &[base, indices]) => {
                let (base, mut indices) = (self.expression(base), self.arguments(indices));
                Some(match indices.pop() {
                    Some(index) if indices.is_empty() => ExprKind::Index(Box::new(base), Box::new(index)),
                    last => ExprKind::Unknown([base].into_iter().chain(indices).chain(last).collect()),
                })
            }
            ("conditional_expression", &[condition, _, ref middle @ .., _, otherwise]) => {
                let condition = self.boxed(condition);
                Some(ExprKind::Conditional(condition, middle.first().map(|&it| self.boxed(it)), self.boxed(otherwise)))
            }
            ("compound_literal_expression", &[ty, list]) => self.list(ty, list),
            ("parameter_pack_expansion", &[pattern, _]) => Some(ExprKind::Expand(self.boxed(pattern))),
            _ => None,
        }
    }

    fn infix(&mut self, left: Node<'t>, sign: Node<'t>, right: Node<'t>) -> Option<ExprKind> {
        let (left, right) = (self.boxed(left), self.boxed(right));
        Some(match self.take_role(sign) {
            Role::Binary(Some(op)) => ExprKind::Binary(op, left, right),
            Role::Assign(op) => ExprKind::Assign(op, left, right),
            _ => ExprKind::Unknown(vec![*left, *right]),
        })
    }

    fn unary(&mut self, sign: Node<'t>, operand: Node<'t>) -> Option<ExprKind> {
        let operand = self.boxed(operand);
        Some(match self.take_role(sign) {
            Role::Unary(op) => ExprKind::Unary(op, operand),
            Role::Cast(ty) => ExprKind::Cast(ty, operand),
            Role::SizeOf => ExprKind::SizeOfExpr(operand),
            Role::Delete { array } => ExprKind::Delete { array, operand },
            Role::Member { arrow, member } => ExprKind::Member { object: operand, arrow, member },
            _ => return None,
        })
    }

    /// The expressions in a bracketed list.
    pub(super) fn arguments(&mut self, list: Node<'t>) -> Vec<Expr> {
        self.children(list).into_iter().filter(Node::is_named).map(|node| self.expression(node)).collect()
    }

    fn call(&mut self, mut callee: Node<'t>, arguments: Node<'t>) -> Option<ExprKind> {
        if kind(callee) == "number_literal" && !matches!(self.role(callee), Role::Operand(_)) {
            let mut operands = self.arguments(arguments);
            return Some(match self.take_role(callee) {
                Role::Conversion(ty) if operands.len() == 1 => ExprKind::Cast(ty, Box::new(operands.pop()?)),
                Role::Conversion(ty) => ExprKind::Construct(ty, Box::new(Init::Args(operands))),
                _ => ExprKind::Unknown(operands),
            });
        }
        let Role::Call(name) = self.take_role(arguments) else { return None };
        let mut launch = None;
        if kind(callee) == "call_expression"
            && let [kernel, configuration] = self.children(callee)[..]
            && matches!(self.role(configuration), Role::Launch)
        {
            (callee, launch) = (kernel, Some(self.arguments(configuration)));
        }
        let name = self.view.token(name)?;
        let (callee, args) = (self.expression(callee), self.arguments(arguments));
        Some(ExprKind::Call(Box::new(Call { callee, args, launch, name_span: name.span, origin: name.origin })))
    }

    fn list(&mut self, ty: Node<'t>, list: Node<'t>) -> Option<ExprKind> {
        let mut elements = Vec::new();
        for node in self.children(list).into_iter().filter(Node::is_named) {
            let (designator, value) = match *self.role(node) {
                Role::Designator(name) => (Some(name), *self.children(node).last()?),
                _ => (None, node),
            };
            elements.push(Element { designator, value: self.expression(value) });
        }
        let kind = ExprKind::List(elements);
        Some(match self.take_role(ty) {
            Role::Construct(ty) => {
                ExprKind::Construct(ty, Box::new(Init::Braces(Expr { kind, span: self.span(list) })))
            }
            _ => kind,
        })
    }
}
