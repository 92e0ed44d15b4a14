//! What a loop's text says about it: what it changes, and how it counts.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_syntax::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp};
use cudalint_syntax::walk;

use crate::exec::Executor;

pub(crate) struct Shape<'p> {
    /// Variables that it gives values other than literals.
    pub assigned: Vec<Name>,
    /// Variables whose fields or elements it assigns, or whose address it takes.
    pub changed: Vec<Name>,
    pub(super) counter: Option<Counter<'p>>,
    /// For a loop that does not count: the one variable that decides its passes, and the step that alone changes it.
    pub(super) progression: Option<(&'p Expr, &'p Expr)>,
    pub reaches_cuda: bool,
    /// It can end before its condition fails.
    pub leaves_early: bool,
}

/// The `i`, `<`, `n` and `+= k` of a counting loop.
pub(super) struct Counter<'p> {
    pub variable: &'p Expr,
    pub test: BinaryOp,
    pub bound: &'p Expr,
    pub step: Option<&'p Expr>,
    pub downwards: bool,
    /// The condition tests nothing else.
    pub is_whole: bool,
}

fn counter_of<'p>(condition: &'p Expr, step: &'p Expr) -> Option<Counter<'p>> {
    let tests = walk::operands_of(BinaryOp::And, condition);
    walk::operands_of(BinaryOp::Comma, step).into_iter().find_map(|change| {
        let variable = walk::written(change)?;
        let name = walk::name(variable)?;
        let (step, downwards) = match &change.kind {
            ExprKind::Unary(op, _) => (None, matches!(op, UnaryOp::PreDecrement | UnaryOp::PostDecrement)),
            ExprKind::Assign(Some(op @ (BinaryOp::Add | BinaryOp::Sub)), _, by) => (Some(&**by), *op == BinaryOp::Sub),
            ExprKind::Assign(None, _, sum) => match &sum.kind {
                ExprKind::Binary(BinaryOp::Add, same, by) if walk::name(same) == Some(name) => (Some(&**by), false),
                _ => return None,
            },
            _ => return None,
        };
        tests.iter().find_map(|test| {
            use BinaryOp::{Ge, Gt, Le, Lt, Ne};
            let ExprKind::Binary(op, a, b) = &test.kind else { return None };
            let is_variable = |side: &Expr| walk::name(walk::without_casts(side)) == Some(name);
            let (test, bound) = match (op, is_variable(a), is_variable(b)) {
                (Lt | Le | Gt | Ge | Ne, true, false) => (*op, b),
                (Lt, false, true) => (Gt, a),
                (Le, false, true) => (Ge, a),
                (Gt, false, true) => (Lt, a),
                (Ge, false, true) => (Le, a),
                _ => return None,
            };
            let agrees = if test == Ne { step.is_none() } else { matches!(test, Gt | Ge) == downwards };
            agrees.then_some(Counter { variable, test, bound, step, downwards, is_whole: tests.len() == 1 })
        })
    })
}

/// The last statement of a body that every pass runs to its end: what a `while` has for a step.
fn closing_step(body: &Stmt) -> Option<&Expr> {
    let StmtKind::Block(statements) = &body.kind else { return None };
    let StmtKind::Expr(last) = &statements.last()?.kind else { return None };
    let mut skips = false;
    walk::statements(body, &mut |inner| skips |= matches!(inner.kind, StmtKind::Continue));
    (!skips).then_some(last)
}

fn progression_of<'p>(stmt: &'p Stmt, assigned: &[Name]) -> Option<(&'p Expr, &'p Expr)> {
    let StmtKind::Loop { condition: Some(condition), step, body, .. } = &stmt.kind else { return None };
    let step = step.as_ref().or_else(|| closing_step(body))?;
    let (variable, mut is_closed) = (walk::written(step)?, walk::is_pure(condition));
    let name = walk::name(variable)?;
    for part in [condition, step] {
        walk::expression(part, &mut |expr| {
            is_closed &= walk::name(expr).is_none_or(|it| it == name || !assigned.contains(&it))
        });
    }
    walk::statement(body, &mut |expr| {
        let is_lent =
            matches!(&expr.kind, ExprKind::Unary(UnaryOp::AddressOf, inner) if walk::name(inner) == Some(name));
        is_closed &= !is_lent && (std::ptr::eq(expr, step) || walk::written(expr).and_then(walk::name) != Some(name));
    });
    is_closed.then_some((variable, step))
}

fn root_name(mut expr: &Expr) -> Option<Name> {
    while let ExprKind::Member { object: inner, arrow: false, .. } = &expr.kind {
        expr = inner;
    }
    walk::name(expr)
}

impl<'p> Executor<'_, 'p> {
    pub(super) fn shape(&mut self, stmt: &'p Stmt, body: &'p Stmt) -> Rc<Shape<'p>> {
        if let Some(known) = self.unit.loop_shapes.get(&(stmt as *const Stmt)) {
            return known.clone();
        }
        let (mut assigned, mut changed, mut callees, mut launches) = (Vec::new(), Vec::new(), Vec::new(), false);
        walk::statement(stmt, &mut |expr| match (&expr.kind, walk::written(expr)) {
            (ExprKind::Assign(None, _, value), _)
                if matches!(value.kind, ExprKind::Int(..) | ExprKind::Bool(_) | ExprKind::Null) => {}
            (_, Some(target)) if walk::name(target).is_some() => assigned.extend(walk::name(target)),
            (_, Some(target)) => changed.extend(root_name(target)),
            (ExprKind::Call(call), _) => {
                launches |= call.launch.is_some();
                callees.extend(walk::callee_name(&call.callee));
            }
            _ => {}
        });
        let (mut leaves_early, mut writes_counter) = (false, false);
        walk::statements(body, &mut |inner| {
            leaves_early |= matches!(inner.kind, StmtKind::Break | StmtKind::Return(_) | StmtKind::Goto(_));
        });
        let mut closing = None;
        let counter = match &stmt.kind {
            StmtKind::Loop { condition: Some(condition), step: Some(step), .. } => counter_of(condition, step),
            StmtKind::Loop { condition: Some(condition), test_first: true, .. } if self.context.launch.is_some() => {
                closing = closing_step(body);
                closing.and_then(|step| counter_of(condition, step))
            }
            _ => None,
        };
        if let Some(counter) = &counter {
            let name = walk::name(counter.variable);
            walk::statement(body, &mut |expr| {
                writes_counter |= walk::written(expr).is_some_and(|it| walk::name(it) == name)
                    && !closing.is_some_and(|step| std::ptr::eq(step, expr))
            });
            for part in [counter.bound].into_iter().chain(counter.step) {
                walk::expression(part, &mut |expr| {
                    writes_counter |=
                        walk::written(expr).is_some() || walk::name(expr).is_some_and(|it| assigned.contains(&it));
                });
            }
        }
        let scope = self.frame.scope.clone();
        let reaches_cuda = launches || callees.iter().any(|&name| self.resolver().may_call_cuda(name, &scope));
        let progression = progression_of(stmt, &assigned);
        let shape = Shape {
            assigned,
            changed,
            progression,
            counter: counter.filter(|_| !writes_counter),
            reaches_cuda,
            leaves_early,
        };
        self.unit.loop_shapes.entry(stmt).or_insert(Rc::new(shape)).clone()
    }
}
