//! Shows the observer what a path knows at the statements that are watched, for `--inspect` and for tests.

use cudalint_base::source::Span;
use cudalint_domain::{Birth, RegionId, Value};
use cudalint_events::{Visit, When};
use cudalint_sema::{Entity, Type};
use cudalint_syntax::ir::{Expr, ExprKind, Stmt, StmtKind};
use cudalint_syntax::walk;

use super::Executor;
use crate::state::State;

/// `a`, `a.b`, `a->b` or `a[1]`.
fn is_access_path(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index(..)) && walk::is_pure(expr)
}

fn is_simple(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Return(_))
}

impl<'p> Executor<'_, 'p> {
    #[inline]
    pub(super) fn inspect(&mut self, stmt: &'p Stmt, when: When, states: &[State]) {
        if !self.unit.sema.program.project.watched.is_empty() {
            self.show_if_watched(stmt, when, states);
        }
    }

    fn show_if_watched(&mut self, stmt: &'p Stmt, when: When, states: &[State]) {
        // A simple statement is on each of its lines, and any other on its first.
        let span = if is_simple(stmt) { stmt.span } else { Span { end: stmt.span.start + 1, ..stmt.span } };
        if !self
            .unit
            .sema
            .program
            .project
            .watched
            .iter()
            .any(|it| it.file == span.file && it.start < span.end && span.start < it.end)
            || matches!(stmt.kind, StmtKind::Block(_))
            || self.is_muted()
        {
            return;
        }
        if self.is_past_soft_budget() {
            self.cut(self.budget.soft, self.context.stack.chain().last().map_or(stmt.span, |entry| entry.span));
        }
        let (outer, steps) = (self.state.clone(), self.budget.steps);
        for state in states {
            self.state = state.clone();
            let variables = self.variables_at(stmt);
            let visit =
                Visit { site: self.context.site_at(stmt.span), when, variables, cuts: self.budget.cuts.clone() };
            self.tracking().1.tell(|observer, view| observer.visit(&visit, view));
        }
        (self.state, self.budget.steps) = (outer, steps);
    }

    /// The local variables in scope, and the other variables and members that a simple statement names.
    fn variables_at(&mut self, stmt: &'p Stmt) -> Vec<(String, Type, Value)> {
        let (scope, mut variables) = (self.frame.scope.clone(), Vec::new());
        for entity in scope.entities() {
            let Entity::Local(local) = entity else { continue };
            let Some(Birth::Local(name, span) | Birth::Global(name, span)) =
                self.state.region(RegionId::of(local)).map(|region| region.birth.clone())
            else {
                continue;
            };
            let place =
                self.speculate(&scope, |exec| Ok(exec.variable_at(RegionId::of(local).start(), &local.ty, span)));
            variables.extend(place.map(|(_, place)| (name.to_string(), place)));
        }
        let mut named = Vec::new();
        if is_simple(stmt) {
            walk::statement(stmt, &mut |expr| named.extend(Some(expr).filter(|expr| is_access_path(expr))));
        }
        for expr in named.into_iter().filter(|expr| expr.span != stmt.span) {
            let text = self.unit.sema.program.project.sources.snippet(expr.span).to_owned();
            let place = self.speculate(&scope, |exec| exec.evaluate(expr)).map(|(_, place)| place);
            variables.extend(place.filter(|it| it.is_place() && !it.ty.is_unknown()).map(|place| (text, place)));
        }
        variables.sort_by(|a, b| a.0.cmp(&b.0));
        variables.dedup_by(|a, b| a.0 == b.0);
        variables.into_iter().map(|(name, place)| (name, place.ty.clone(), self.peek(&place))).collect()
    }
}
