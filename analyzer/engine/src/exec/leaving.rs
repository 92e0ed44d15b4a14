//! Statements that may hide a `return`, a `throw` or an exit in a macro or a function that nothing declares.

use cudalint_domain::Claim;
use cudalint_sema::Entity;
use cudalint_syntax::ir::{Expr, ExprKind, Path, Stmt, StmtKind};
use cudalint_syntax::{is_cuda_call, walk};

use super::Executor;
use crate::state::State;

fn last_statement(stmt: &Stmt) -> Option<&Stmt> {
    match &stmt.kind {
        StmtKind::Block(body) => last_statement(body.iter().rfind(|it| !matches!(it.kind, StmtKind::Empty))?),
        _ => Some(stmt),
    }
}

/// What is given a CUDA call is a check, which returns if the call succeeds.
fn has_cuda_call(expr: &Expr) -> bool {
    let mut found = false;
    walk::expression(expr, &mut |inner| {
        found |=
            matches!(&inner.kind, ExprKind::Call(call) if walk::callee_name(&call.callee).is_some_and(is_cuda_call));
    });
    found
}

impl<'p> Executor<'_, 'p> {
    /// After one arm of an `if`. Its last call stands where a program leaves:
    ///
    /// ```text
    /// if (is_bad) { cudaFree(p); fail("bad"); }
    /// ```
    pub(super) fn assume_arm_returns(&mut self, arm: &'p Stmt, states: &mut [State]) {
        if let Some(Stmt { kind: StmtKind::Expr(expr), .. }) = last_statement(arm)
            && let ExprKind::Call(call) = &expr.kind
            && let ExprKind::Name(path) = &call.callee.kind
            && call.launch.is_none()
            && !states.is_empty()
            && !has_cuda_call(expr)
        {
            self.assume_returns(path, expr, states);
        }
    }

    /// After an expression statement. A name alone can only be a macro. In a kernel, so can a call that is given
    /// nothing but variables to read, as in `RETURN_UNLESS_BELOW(i, n);`.
    pub(super) fn assume_statement_returns(&mut self, expr: &'p Expr, states: &mut [State]) {
        match &expr.kind {
            ExprKind::Name(path) => self.assume_returns(path, expr, states),
            ExprKind::Call(call) if self.context.launch.is_some() && !call.args.is_empty() => {
                let is_number = |exec: &Self, argument: &Expr| match walk::name(argument) {
                    Some(name) => {
                        matches!(exec.frame.scope.own(name), Some(Entity::Local(it)) if it.ty.is_arithmetic())
                    }
                    None => matches!(argument.kind, ExprKind::Int(..)),
                };
                if let ExprKind::Name(path) = &call.callee.kind
                    && call.args.iter().all(|it| is_number(self, it))
                {
                    self.assume_returns(path, expr, states);
                }
            }
            _ => {}
        }
    }

    fn assume_returns(&mut self, path: &'p Path, statement: &'p Expr, states: &mut [State]) {
        let name = path.last_name();
        let is_modelled = matches!(&statement.kind, ExprKind::Call(call) if self.models_of(call, path, None, None, statement.span).is_known());
        // Names that begin so are reserved for the compiler.
        let is_library = is_modelled || name.starts_with("__");
        if !is_library && !self.context.is_syntactic && !statement.span.is_built_in() && self.find(path).is_none() {
            states.iter_mut().for_each(|state| self.assume(state, Claim::Returns(true), statement.span));
        }
    }
}
