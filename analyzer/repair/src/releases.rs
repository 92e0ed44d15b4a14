//! What a function has left to release, and whether a release has one right spelling.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_cuda::api::{self, Action};
use cudalint_sema::UnitId;
use cudalint_syntax::ir::{
    Call, Declaration, Expr, ExprKind, Function, Init, Stmt, StmtKind, TypeExpr, UnaryOp, Variable,
};
use cudalint_syntax::{DeclKind, walk};
use rustc_hash::FxHashSet;

use super::functions::Defined;
use super::outputs::{is_null, last_name, outputs};
use super::place::{self, Place, api_of};
use super::{Prover, functions, standard};

/// The release functions of C, POSIX and the standard mutexes.
const STANDARD: [&str; 8] =
    ["free", "fclose", "close", "munmap", "dlclose", "pthread_mutex_unlock", "unlock", "unlock_shared"];

fn is_release(name: Name) -> bool {
    STANDARD.contains(&&*name) || api::lookup(name).is_some_and(|api| api.cleanup || api.action == Action::EndCapture)
}

/// The places of the releases in a statement.
pub fn releases(stmt: &Stmt) -> Vec<Span> {
    let mut found = Vec::new();
    walk::statement(stmt, &mut |expr| match &expr.kind {
        ExprKind::Call(call) if walk::callee_name(&call.callee).is_some_and(is_release) => found.push(expr.span),
        ExprKind::Delete { .. } => found.push(expr.span),
        _ => {}
    });
    found
}

impl<'p> Prover<'p> {
    /// Whether the function releases something after the place, itself or through the functions that it names.
    pub(super) fn has_later_release(&mut self, place: &Place<'p>) -> bool {
        let Some(body) = functions::body(place.innermost) else { return false };
        let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
        walk::statement(body, &mut |expr| match &expr.kind {
            ExprKind::Call(call) if expr.span.start > place.semicolon.start => {
                pending.extend(walk::callee_name(&call.callee).map(|name| (UnitId::OWN, name)));
            }
            _ => {}
        });
        while let Some((unit, name)) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            let mut bodies = self.program.named_with_definitions(unit, name);
            bodies.retain(|it| it.kind == DeclKind::Function && !it.decl.is_device_code);
            if is_release(name)
                || bodies.iter().any(|it| it.decl.has_word("delete"))
                || Limit::FunctionsOfCheck.is_passed(seen.len())
            {
                return true;
            }
            pending.extend(bodies.iter().flat_map(|it| it.decl.calls().iter().map(|&(name, _)| (it.unit, name))));
        }
        releases(body).iter().any(|it| it.start > place.semicolon.start)
    }

    /// Whether one CUDA function gives the variable that this call releases every value but null, on every path.
    pub(super) fn has_one_allocator(&mut self, release: Span) -> bool {
        let Some(own) = place::enclosing_function(&self.program, release) else { return false };
        let mut operand = None;
        functions::body(own.function).into_iter().for_each(|body| {
            walk::statement(body, &mut |expr| match &expr.kind {
                ExprKind::Call(call) if expr.span == release => operand = call.args.first(),
                _ => {}
            })
        });
        let Some((name, depth)) = operand.and_then(variable) else { return false };
        let is_local = functions::declared_names(own.function).contains(&name);
        let mut allocators = Vec::new();
        let mut assigns = |Defined { function, .. }: &Defined| {
            let Some(body) = functions::body(function) else { return false };
            let mut is_assigned = false;
            let is_set = |init: &Init| match init {
                Init::Braces(Expr { kind: ExprKind::List(all), .. }) => !all.iter().all(|it| is_null(&it.value)),
                _ => !walk::initializers(init).iter().all(is_null),
            };
            is_assigned |= function.initializers.iter().any(|it| it.target.last_name() == name && is_set(&it.init));
            is_assigned |= function.parameters.iter().any(|it| is_local && it.name == Some(name));
            walk::statements(body, &mut |stmt| {
                let StmtKind::Declare(all) = &stmt.kind else { return };
                let is_alias = |it: &Variable| {
                    let mut names_it = false;
                    for init in walk::initializers(&it.init) {
                        walk::expression(init, &mut |expr| names_it |= holds(expr, name, depth));
                    }
                    names_it && matches!(it.ty, TypeExpr::Reference(_) | TypeExpr::RvalueReference(_))
                };
                is_assigned |= all.iter().any(
                    |it| matches!(it, Declaration::Variable(it) if it.name == name && is_set(&it.init) || is_alias(it)),
                );
            });
            walk::statement(body, &mut |expr| match &expr.kind {
                ExprKind::Assign(_, target, value) => is_assigned |= holds(target, name, depth) && !is_null(value),
                ExprKind::Call(call) if self.may_bind(call, |it| holds(it, name, depth)) => is_assigned = true,
                ExprKind::Call(call) => allocators.extend(allocator_of(call, name)),
                _ => {}
            });
            is_assigned
        };
        let is_assigned = match is_local {
            true => assigns(&own),
            false => self.visit_functions_with(name, assigns).is_none_or(|hidden| !hidden.is_empty()),
        };
        allocators.dedup();
        !is_assigned && matches!(allocators[..], [Action::Allocate(_)])
    }

    /// Whether a call may take an argument that `is_it` by reference, as `std::swap(p, q)` does.
    fn may_bind(&self, call: &Call, is_it: impl Fn(&Expr) -> bool) -> bool {
        let callee = walk::callee_name(&call.callee).unwrap_or_default();
        if call.launch.is_some() || api_of(call).is_some() || standard::is_known(&callee) {
            return false;
        }
        let declared = [UnitId::OWN, UnitId::PRELUDE].into_iter().flat_map(|unit| self.program.named(unit, callee));
        let parsed = declared.flat_map(|it| functions::parse(&self.program, it.unit, it.decl));
        let overloads =
            Vec::from_iter(parsed.filter_map(|it| if let Declaration::Function(it) = it { Some(it) } else { None }));
        let is_copied = |at: usize, function: &Function| {
            function.parameters.get(at).is_none_or(|it| match &it.ty {
                TypeExpr::Reference(referent) => matches!(**referent, TypeExpr::Const(_)),
                other => !matches!(other, TypeExpr::RvalueReference(_) | TypeExpr::Expand(_)),
            })
        };
        // A bare name that nothing declares is one of C's functions, such as `memset`.
        let is_unknown = overloads.is_empty() && walk::name(&call.callee).is_none();
        let mut places =
            call.args.iter().enumerate().filter(|(_, it)| !matches!(it.kind, ExprKind::Cast(..)) && is_it(it));
        places.any(|(at, _)| is_unknown || !overloads.iter().all(|function| is_copied(at, function)))
    }
}

/// The last name in `a.b[i][j]`, and the number of indices after it.
fn variable(expr: &Expr) -> Option<(Name, usize)> {
    match &walk::without_casts(expr).kind {
        ExprKind::Index(array, _) => variable(array).map(|(name, depth)| (name, depth + 1)),
        _ => Some((last_name(expr)?, 0)),
    }
}

/// Whether a place is or holds the variable. `p[0]` is only what `p` points to.
fn holds(place: &Expr, name: Name, depth: usize) -> bool {
    variable(place).is_some_and(|own| own.0 == name && own.1 <= depth)
}

/// What a call does, if it may write a variable of this name. One that is not CUDA's may do anything.
fn allocator_of(call: &Call, name: Name) -> Option<Action> {
    match api_of(call) {
        Some(api) => {
            outputs(call, api).any(|it| it.is_resource && last_name(it.variable) == Some(name)).then_some(api.action)
        }
        None => call.args.iter().any(|it| takes_address(it, name)).then_some(Action::Other),
    }
}

fn takes_address(argument: &Expr, name: Name) -> bool {
    matches!(&walk::without_casts(argument).kind, ExprKind::Unary(UnaryOp::AddressOf, it) if last_name(it) == Some(name))
}
