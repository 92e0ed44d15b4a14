//! Questions about the shape of code, which need no values.

use cudalint_base::Name;

use crate::ir::{BinaryOp, Body, Declaration, Expr, ExprKind, Init, Stmt, StmtKind, UnaryOp};

/// Visits an expression and those inside it, the bodies of lambdas too. It leaves out the operand of
/// `sizeof`, and expressions inside types.
pub fn expression<'p>(expr: &'p Expr, visit: &mut dyn FnMut(&'p Expr)) {
    visit(expr);
    let mut each = |children: &mut dyn Iterator<Item = &'p Expr>| children.for_each(|child| expression(child, visit));
    match &expr.kind {
        ExprKind::Unary(_, a)
        | ExprKind::Member { object: a, .. }
        | ExprKind::Cast(_, a)
        | ExprKind::Delete { operand: a, .. }
        | ExprKind::Throw(Some(a))
        | ExprKind::Expand(a) => expression(a, visit),
        ExprKind::Binary(_, a, b) | ExprKind::Assign(_, a, b) | ExprKind::Index(a, b) => {
            each(&mut [&**a, b].into_iter())
        }
        ExprKind::Conditional(a, b, c) => each(&mut [&**a].into_iter().chain(b.as_deref()).chain([&**c])),
        ExprKind::Call(call) => {
            each(&mut [&call.callee].into_iter().chain(&call.args).chain(call.launch.iter().flatten()))
        }
        ExprKind::Construct(_, init) => each(&mut initializers(init).iter()),
        ExprKind::List(elements) => each(&mut elements.iter().map(|element| &element.value)),
        ExprKind::New(new) => each(&mut new.placement.iter().chain(&new.count).chain(initializers(&new.init))),
        ExprKind::Fold { pattern, init, .. } => each(&mut [&**pattern].into_iter().chain(init.as_deref())),
        ExprKind::Unknown(operands) => each(&mut operands.iter()),
        ExprKind::Block(body) => statement(body, visit),
        ExprKind::Lambda(lambda) => {
            each(&mut lambda.captures.iter().flat_map(|it| &it.init));
            if let Body::Code(body) = &lambda.function.body {
                statement(body, visit);
            }
        }
        _ => {}
    }
}

pub fn initializers(init: &Init) -> &[Expr] {
    match init {
        Init::None => &[],
        Init::Copy(expr) | Init::Braces(expr) => std::slice::from_ref(expr),
        Init::Args(arguments) => arguments,
    }
}

/// Visits a statement and all the statements inside it.
pub fn statements<'p>(stmt: &'p Stmt, visit: &mut dyn FnMut(&'p Stmt)) {
    visit(stmt);
    match &stmt.kind {
        StmtKind::Block(body) | StmtKind::Switch { body, .. } => body.iter().for_each(|inner| statements(inner, visit)),
        StmtKind::If { then, otherwise, .. } => {
            [then].into_iter().chain(otherwise).for_each(|inner| statements(inner, visit))
        }
        StmtKind::Loop { body, .. } | StmtKind::RangeFor { body, .. } => statements(body, visit),
        StmtKind::Try { body, handlers } => {
            [&**body].into_iter().chain(handlers.iter().map(|it| &it.body)).for_each(|inner| statements(inner, visit))
        }
        _ => {}
    }
}

/// Visits every expression in a statement.
pub fn statement<'p>(stmt: &'p Stmt, visit: &mut dyn FnMut(&'p Expr)) {
    statements(stmt, &mut |inner| match &inner.kind {
        StmtKind::Expr(expr)
        | StmtKind::If { condition: expr, .. }
        | StmtKind::RangeFor { range: expr, .. }
        | StmtKind::Switch { value: expr, .. }
        | StmtKind::Return(Some(expr)) => expression(expr, visit),
        StmtKind::Loop { condition, step, .. } => condition.iter().chain(step).for_each(|expr| expression(expr, visit)),
        StmtKind::Declare(declarations) => {
            for declaration in declarations {
                match declaration {
                    Declaration::Variable(variable) => {
                        initializers(&variable.init).iter().for_each(|expr| expression(expr, visit))
                    }
                    Declaration::Bindings { value, .. } => expression(value, visit),
                    _ => {}
                }
            }
        }
        _ => {}
    });
}

/// Whether it has no visible effect: no call, assignment, `new`, `delete`, `throw`, block or unknown part.
pub fn is_pure(expr: &Expr) -> bool {
    use ExprKind::{Block, Call, Delete, New, Throw, Unknown};
    let has_effect = |it: &Expr| {
        written(it).is_some() || matches!(it.kind, Call(_) | New(_) | Delete { .. } | Throw(_) | Block(_) | Unknown(_))
    };
    let mut pure = !has_effect(expr);
    if pure {
        expression(expr, &mut |inner| pure &= !has_effect(inner));
    }
    pure
}

pub fn assigns_nothing(expr: &Expr) -> bool {
    let mut assigns = false;
    expression(expr, &mut |inner| assigns |= written(inner).is_some());
    !assigns
}

/// What an assignment, an increment or a decrement writes.
pub fn written(expr: &Expr) -> Option<&Expr> {
    use UnaryOp::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
    match &expr.kind {
        ExprKind::Assign(_, target, _)
        | ExprKind::Unary(PreIncrement | PreDecrement | PostIncrement | PostDecrement, target) => Some(target),
        _ => None,
    }
}

/// An identifier alone.
pub fn name(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::Name(path) if path.segments.len() == 1 => Some(path.segments[0].name),
        _ => None,
    }
}

/// The last identifier of what a call calls.
pub fn callee_name(callee: &Expr) -> Option<Name> {
    match &callee.kind {
        ExprKind::Name(path) | ExprKind::Member { member: path, .. } => path.segments.last().map(|last| last.name),
        _ => None,
    }
}

pub fn without_casts(mut expr: &Expr) -> &Expr {
    while let ExprKind::Cast(_, inner) = &expr.kind {
        expr = inner;
    }
    expr
}

/// The operands of a chain of one operator, such as `a && b && c`.
pub fn operands_of(op: BinaryOp, expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Binary(own, a, b) if *own == op => [operands_of(op, a), operands_of(op, b)].concat(),
        _ => vec![expr],
    }
}
