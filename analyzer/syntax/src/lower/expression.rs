//! Expression nodes to IR.

use tree_sitter::Node;

use super::{Lowering, kind};
use crate::ir::{Element, Expr, ExprKind};
use crate::normalize::{WordRole, unknown};

impl<'t> Lowering<'_, '_, 't> {
    pub(super) fn expression(&mut self, whole: Node<'t>) -> Expr {
        let mut node = whole;
        while let Some(inner) = (kind(node) == "parenthesized_expression").then(|| node.child(1)).flatten() {
            node = inner;
        }
        let mut expr = self.bare_expression(node);
        if node != whole {
            expr.parenthesize();
        }
        expr
    }

    fn bare_expression(&mut self, node: Node<'t>) -> Expr {
        if kind(node) == "number_literal"
            && let WordRole::Operand(operand) = self.take_role(node)
        {
            return operand;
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
        if node.has_error() {
            return None;
        }
        match (kind(node), &self.children(node)[..]) {
            ("binary_expression" | "comma_expression", &[left, sign, right]) => Some(self.infix(left, sign, right)),
            ("conditional_expression", &[left, sign, _, right]) if matches!(self.role(sign), WordRole::Assign(_)) => {
                Some(self.infix(left, sign, right))
            }
            ("pointer_expression", &[sign, operand]) | ("field_expression", &[operand, sign, _]) => {
                self.take_role(sign).unary(self.expression(operand))
            }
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

    fn infix(&mut self, left: Node<'t>, sign: Node<'t>, right: Node<'t>) -> ExprKind {
        self.take_role(sign).infix(self.expression(left), self.expression(right))
    }

    /// The expressions in a bracketed list.
    pub(super) fn arguments(&mut self, list: Node<'t>) -> Vec<Expr> {
        self.children(list).into_iter().filter(Node::is_named).map(|node| self.expression(node)).collect()
    }

    fn call(&mut self, mut callee: Node<'t>, arguments: Node<'t>) -> Option<ExprKind> {
        let WordRole::Call(name) = self.take_role(arguments) else { return None };
        let mut launch = None;
        if kind(callee) == "call_expression"
            && let [kernel, configuration] = self.children(callee)[..]
            && matches!(self.role(configuration), WordRole::Launch)
        {
            (callee, launch) = (kernel, Some(self.arguments(configuration)));
        }
        let callee = match kind(callee) {
            "number_literal" => self.take_role(callee),
            _ => WordRole::Operand(self.expression(callee)),
        };
        callee.call(self.view.token(name), launch, self.arguments(arguments))
    }

    fn list(&mut self, ty: Node<'t>, list: Node<'t>) -> Option<ExprKind> {
        let mut elements = Vec::new();
        for node in self.children(list).into_iter().filter(Node::is_named) {
            let (designator, value) = match *self.role(node) {
                WordRole::Designator(name) => (Some(name), *self.children(node).last()?),
                _ => (None, node),
            };
            elements.push(Element { designator, value: self.expression(value) });
        }
        Some(self.take_role(ty).list(elements, self.span(list)))
    }
}
