//! Whether a program that drops a call's status tells its failure from what the call leaves in a variable:
//!
//! ```text
//! cudaMalloc(&p, n); if (!p) ...
//! int count = 0; cudaDeviceGetAttribute(&count, ...); return count;
//! ```

use cudalint_base::Name;
use cudalint_base::source::Sources;
use cudalint_cuda::api::{Api, Role};
use cudalint_syntax::ir::{BinaryOp, Call, Declaration, Expr, ExprKind, Init, Stmt, StmtKind, UnaryOp};
use cudalint_syntax::walk;

use super::Prover;
use super::functions::{self, Defined};
use super::place::Place;

/// What a call writes through one of its arguments.
#[derive(Clone, Copy)]
pub struct Output<'p> {
    /// `p` in `&p`, and in a bare `p` that points to the output.
    pub variable: &'p Expr,
    is_indirect: bool,
    /// A pointer or a handle that the call makes.
    pub is_resource: bool,
}

pub fn outputs<'p>(call: &'p Call, api: &'static Api) -> impl Iterator<Item = Output<'p>> {
    let signature = api.signature(call.args.len()).unwrap_or_default();
    call.args.iter().enumerate().filter_map(move |(at, argument)| match signature.get(at).map(|it| it.role) {
        Some(Role::Out) => Some(Output::through(argument, true)),
        Some(Role::Writes | Role::OutCount) | None => Some(Output::through(argument, false)),
        Some(_) => None,
    })
}

/// The variable or field that an expression ends in: `p` in `this->p[i]`.
pub fn last_name(expr: &Expr) -> Option<Name> {
    match &walk::without_casts(expr).kind {
        ExprKind::Index(array, _) => last_name(array),
        ExprKind::Name(path) | ExprKind::Member { member: path, .. } => Some(path.last_name()),
        _ => None,
    }
}

pub fn is_null(expr: &Expr) -> bool {
    matches!(walk::without_casts(expr).kind, ExprKind::Null | ExprKind::Int(0, _))
}

/// What an expression compares with null so as to act where it is. `if (p) release(p);` does not.
fn tested_for_null(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Not, tested) => Some(tested),
        ExprKind::Binary(BinaryOp::Eq, a, b) => is_null(b).then_some(&**a).or(is_null(a).then_some(b)),
        _ => None,
    }
}

/// Whether the code tests a variable or field of this name for null, or returns whether it is.
fn asks_for_null(body: &Stmt, name: Name) -> bool {
    let mut found = false;
    walk::statement(body, &mut |expr| found |= tested_for_null(expr).and_then(last_name) == Some(name));
    walk::statements(body, &mut |stmt| {
        if let StmtKind::Return(Some(Expr { kind: ExprKind::Binary(BinaryOp::Ne, a, b), .. })) = &stmt.kind {
            found |= [(a, b), (b, a)].iter().any(|(tested, null)| is_null(null) && last_name(tested) == Some(name));
        }
    });
    found
}

impl<'p> Output<'p> {
    fn through(argument: &'p Expr, is_resource: bool) -> Output<'p> {
        match walk::without_casts(argument) {
            Expr { kind: ExprKind::Unary(UnaryOp::AddressOf, variable), .. } => {
                Output { variable, is_indirect: false, is_resource }
            }
            variable => Output { variable, is_indirect: true, is_resource },
        }
    }

    /// The output itself, or a field of it.
    fn is_read_by(&self, expr: &Expr, sources: &Sources) -> bool {
        let is_variable = |expr: &Expr| sources.snippet(expr.span) == sources.snippet(self.variable.span);
        let expr = walk::without_casts(expr);
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Deref, object) | ExprKind::Member { object, arrow: true, .. }
                if self.is_indirect && is_variable(object) =>
            {
                true
            }
            _ if !self.is_indirect && is_variable(expr) => true,
            ExprKind::Member { object, arrow: false, .. } => self.is_read_by(object, sources),
            _ => false,
        }
    }

    /// Whether `body`, which makes the call, tells a failure from what the output holds afterwards.
    pub fn is_tested_in(&self, body: &Stmt, sources: &Sources) -> bool {
        let start = self.variable.span.start;
        let is_later = |expr: &Expr| expr.span.start > start && self.is_read_by(expr, sources);
        let (mut is_preset, mut is_tested, mut is_returned) = (false, false, false);
        walk::statements(body, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(all) if !self.is_indirect => {
                is_preset |= all.iter().any(|it| {
                    matches!(it, Declaration::Variable(it)
                        if Some(it.name) == walk::name(self.variable) && !matches!(it.init, Init::None))
                });
            }
            StmtKind::If { condition, .. } | StmtKind::Loop { condition: Some(condition), .. } => {
                is_tested |= is_later(condition)
            }
            StmtKind::Return(Some(value)) => is_returned |= is_later(value),
            _ => {}
        });
        walk::statement(body, &mut |expr| match &expr.kind {
            ExprKind::Assign(None, target, _) => {
                is_preset |= expr.span.start < start && self.is_read_by(target, sources)
            }
            ExprKind::Unary(UnaryOp::Not, tested) | ExprKind::Conditional(tested, ..) => is_tested |= is_later(tested),
            ExprKind::Binary(op, a, b) => {
                use BinaryOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
                is_tested |= matches!(op, Eq | Ne | Lt | Le | Gt | Ge | And | Or) && (is_later(a) || is_later(b));
            }
            _ => {}
        });
        is_tested && self.is_resource || is_preset && (is_tested || is_returned)
    }
}

impl<'p> Prover<'p> {
    /// The call may fail in a correct program, or the program makes up for a failure.
    pub(super) fn expects_failure(&mut self, place: &Place<'p>, api: &'static Api) -> bool {
        let (body, sources) = (functions::body(place.innermost), &self.project.sources);
        // A function with no row may allocate through any of its arguments.
        let mut given = place.call.args.iter().filter_map(|it| last_name(Output::through(it, true).variable));
        api.tentative
            || api.name.is_empty() && body.is_some_and(|body| given.any(|name| asks_for_null(body, name)))
            || outputs(place.call, api).any(|output| {
                body.is_some_and(|body| output.is_tested_in(body, sources))
                    || output.is_resource && self.is_tested_elsewhere(output, &place.defined)
            })
    }

    /// Whether the output is tested by a caller that has passed the variable in, or, for a field or a global, by
    /// any other function.
    fn is_tested_elsewhere(&mut self, output: Output<'p>, Defined { function, .. }: &Defined<'p>) -> bool {
        let (own, sources) = (walk::name(output.variable), &self.project.sources);
        if let Some(at) = function.parameters.iter().position(|it| own.is_some() && it.name == own) {
            let name = function.name.last_name();
            return self.any_function_with(name, |caller| {
                let Some(body) = functions::body(caller.function) else { return false };
                let mut found = false;
                walk::statement(body, &mut |expr| {
                    let ExprKind::Call(call) = &expr.kind else { return };
                    let Some(argument) = call.args.get(at).filter(|_| walk::callee_name(&call.callee) == Some(name))
                    else {
                        return;
                    };
                    let passed = Output { variable: argument, ..output };
                    found |= if output.is_indirect { Output::through(argument, true) } else { passed }
                        .is_tested_in(body, sources);
                });
                found
            });
        }
        let is_local = own.is_some_and(|own| functions::declared_names(function).contains(&own));
        last_name(output.variable).filter(|_| !is_local).is_some_and(|name| {
            self.any_function_with(name, |other| {
                other.function.span != function.span
                    && !functions::declared_names(other.function).contains(&name)
                    && functions::body(other.function).is_some_and(|body| asks_for_null(body, name))
            })
        })
    }
}
