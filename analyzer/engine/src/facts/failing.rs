//! Which functions beside CUDA's own may return a failure that nothing has handled or reported, judged from their text.
//!
//! ```text
//! cudaError_t clear(void* p) { return cudaMemset(p, 0, 4); }                      // may
//! cudaError_t check(cudaError_t s) { return s; }                                  // only returns what it is given
//! cudaError_t wait() { auto s = cudaDeviceSynchronize(); log(s); return s; }      // reports it
//! ```

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Origin, Span};
use cudalint_cuda::api::{self, Api, StatusType};
use cudalint_sema::{Candidate, Entity, InstanceId, Scope};
use cudalint_syntax::ir::{BinaryOp, Body, Call, Declaration, Expr, ExprKind, Function, Stmt, StmtKind};
use cudalint_syntax::preprocess::file::Command;
use cudalint_syntax::walk;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::exec::Executor;

/// Where a failure may come from, the least grave first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Cleanup,
    /// A call that a correct program may let fail.
    Tentative,
    Other,
}

/// How the functions of one unit may fail, by the function and by how many others lie between it and the dropped call.
#[derive(Default)]
pub(crate) struct Failing(FxHashMap<(*const Function, InstanceId, u32), Option<Cause>>);

/// The function whose text is being read.
struct Reading<'a, 'p> {
    body: &'p Stmt,
    locals: FxHashSet<Name>,
    scope: &'a Scope<'p>,
    depth: u32,
}

/// All the methods of CUB's `Device` classes return a `cudaError_t`.
pub(crate) fn is_cub_algorithm(call: &Call) -> bool {
    matches!(&call.callee.kind, ExprKind::Name(path)
        if matches!(&path.segments[..], [.., outer, class, _] if outer.name == "cub" && class.name.starts_with("Device")))
}

fn api_of(call: &Call) -> Option<&'static Api> {
    api::lookup(walk::callee_name(&call.callee)?).filter(|api| api.status.is_some() && api.accepts(call.args.len()))
}

fn has(expr: &Expr, is_it: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    walk::expression(expr, &mut |inner| found |= is_it(inner));
    found
}

fn mentions(expr: &Expr, variable: Name) -> bool {
    has(expr, |it| walk::name(it) == Some(variable))
}

/// Whether an expression gives a variable's value to a function, a stream, an exception or another variable.
fn passes_on(expr: &Expr, variable: Name) -> bool {
    has(expr, |it| match &it.kind {
        ExprKind::Assign(_, target, value) => walk::name(target) != Some(variable) && mentions(value, variable),
        ExprKind::Call(_) | ExprKind::Binary(BinaryOp::Shl, ..) | ExprKind::Throw(_) | ExprKind::Unknown(_) => {
            mentions(it, variable)
        }
        _ => false,
    })
}

impl<'p> Executor<'_, 'p> {
    /// A stand-in for a row of the API table, if the callee may return a failure that nothing has reported.
    pub(crate) fn silent_failure_of(&mut self, callee: &Candidate<'p>) -> Option<&'static Api> {
        (self.context.launch.is_none() && !callee.function.span.is_built_in()).then_some(())?;
        let status = self.resolver().resolve_type(&callee.declared.result, &callee.scope).status()?;
        let cause = self.failure_of_function(callee.function, &callee.scope, 0)?;
        Some(Api::returning(status, cause == Cause::Cleanup, cause == Cause::Tentative))
    }

    fn failure_of_function(&mut self, function: &'p Function, scope: &Scope<'p>, depth: u32) -> Option<Cause> {
        let Body::Code(body) = &function.body else { return None };
        let key = (std::ptr::from_ref(function), scope.instance, depth);
        if let Some(known) = self.unit.failing.0.get(&key) {
            return *known;
        }
        let cause = self.failure_of_body(&Reading { body, locals: locals_of(body), scope, depth });
        *self.unit.failing.0.entry(key).or_insert(cause)
    }

    fn failure_of_body(&mut self, reading: &Reading<'_, 'p>) -> Option<Cause> {
        let (mut results, mut reported, mut variables) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        walk::statements(reading.body, &mut |stmt| match &stmt.kind {
            StmtKind::Return(Some(value)) => results.push(value),
            // A branch that calls something may report the failure that it is there for, or that it names.
            StmtKind::If { condition, then, otherwise, .. } => {
                let tests_call =
                    has(condition, |it| matches!(&it.kind, ExprKind::Call(call) if api_of(call).is_some()));
                for arm in [then].into_iter().chain(otherwise).filter(|arm| self.may_report(arm)) {
                    walk::statements(arm, &mut |stmt| match &stmt.kind {
                        StmtKind::Return(Some(value))
                            if tests_call || walk::name(value).is_some_and(|it| !reading.locals.contains(&it)) =>
                        {
                            reported.insert(std::ptr::from_ref(value));
                        }
                        _ => {}
                    });
                }
            }
            _ => {}
        });
        results.retain(|it| !reported.contains(&std::ptr::from_ref(*it)));
        // A check macro returns a variable of one name at each of its uses.
        results.retain(|it| walk::name(it).is_none_or(|name| variables.insert(name)));
        results.into_iter().filter_map(|it| self.failure_of(it, reading)).max()
    }

    fn failure_of(&mut self, value: &'p Expr, reading: &Reading<'_, 'p>) -> Option<Cause> {
        match &walk::without_casts(value).kind {
            ExprKind::Call(call) => self.failure_of_call(call, reading),
            ExprKind::Conditional(_, Some(yes), no) => self.failure_of(yes, reading).max(self.failure_of(no, reading)),
            ExprKind::Name(path) if reading.locals.contains(&path.last_name()) => {
                self.failure_of_variable(path.last_name(), reading)
            }
            ExprKind::Name(path) if StatusType::ALL.iter().all(|it| path.last_name() != it.success()) => {
                let named = self.resolver().lookup_path(reading.scope, path)?;
                matches!(named, Entity::Constant(_, ty) if ty.status().is_some()).then_some(Cause::Other)
            }
            _ => None,
        }
    }

    /// Of the project's overloads, each must be able to fail.
    fn failure_of_call(&mut self, call: &'p Call, reading: &Reading<'_, 'p>) -> Option<Cause> {
        let ExprKind::Name(path) = &call.callee.kind else { return None };
        let own = match self.resolver().lookup_path(reading.scope, path) {
            Some(Entity::Functions(found)) if found.iter().all(|it| !it.decl.span.is_built_in()) => found,
            _ if is_cub_algorithm(call) => return Some(Cause::Other),
            _ => {
                let api = api_of(call)?;
                return Some(if api.cleanup {
                    Cause::Cleanup
                } else if api.tentative {
                    Cause::Tentative
                } else {
                    Cause::Other
                });
            }
        };
        let depth = Some(reading.depth + 1).filter(|it| !Limit::DepthOfStatus.is_passed(*it as usize + 1))?;
        let mut causes = Vec::new();
        for found in own.iter().take_while(|_| own.iter().all(|it| !it.decl.is_virtual)) {
            let function = self.resolver().function_in(found)?;
            if matches!(function.body, Body::Code(_)) {
                causes.push(self.failure_of_function(function, &found.scope, depth));
            }
        }
        causes.into_iter().min()?
    }

    /// `None` if anything is done with the variable but to test it and to return it.
    fn failure_of_variable(&mut self, variable: Name, reading: &Reading<'_, 'p>) -> Option<Cause> {
        let (mut sources, mut is_handled) = (Vec::new(), false);
        walk::statements(reading.body, &mut |stmt| match &stmt.kind {
            StmtKind::Expr(expr) => is_handled |= passes_on(expr, variable) && !self.is_only_in_some_builds(expr),
            StmtKind::If { condition, then, otherwise, .. } if mentions(condition, variable) => {
                is_handled |=
                    passes_on(condition, variable) || [then].into_iter().chain(otherwise).any(|it| self.may_report(it));
            }
            StmtKind::Switch { value, .. } => is_handled |= mentions(value, variable),
            StmtKind::Declare(all) => {
                for declaration in all {
                    let Declaration::Variable(declared) = declaration else { continue };
                    let values = walk::initializers(&declared.init);
                    match declared.name == variable {
                        true => sources.extend(values),
                        false => is_handled |= values.iter().any(|it| mentions(it, variable)),
                    }
                }
            }
            _ => {}
        });
        walk::statement(reading.body, &mut |expr| match &expr.kind {
            ExprKind::Assign(None, target, value) if walk::name(target) == Some(variable) => sources.push(value),
            _ => {}
        });
        let calls = sources.into_iter().filter(|_| !is_handled).filter_map(|it| match &walk::without_casts(it).kind {
            ExprKind::Call(call) => self.failure_of_call(call, reading),
            _ => None,
        });
        calls.max()
    }

    /// Whether code throws, writes to a stream, or calls something other than CUDA.
    fn may_report(&self, code: &Stmt) -> bool {
        let reports = |it: &Expr| match &it.kind {
            ExprKind::Call(call) => api_of(call).is_none() && call.launch.is_none(),
            other => matches!(other, ExprKind::Binary(BinaryOp::Shl, ..) | ExprKind::Throw(_) | ExprKind::Unknown(_)),
        };
        let mut found = false;
        walk::statements(code, &mut |stmt| match &stmt.kind {
            StmtKind::Expr(expr) => found |= has(expr, reports) && !self.is_only_in_some_builds(expr),
            other => found |= matches!(other, StmtKind::Unknown { .. }),
        });
        found
    }

    /// Whether an expression makes a call from the body of a macro, which another definition leaves out and does not
    /// replace:
    ///
    /// ```text
    /// #define CHECK(s) report(s)
    /// #define CHECK(s) (s)         // with `NDEBUG`
    /// ```
    fn is_only_in_some_builds(&self, expr: &Expr) -> bool {
        let project = self.unit.sema.program.project;
        has(expr, |it| {
            let ExprKind::Call(call) = &it.kind else { return false };
            let (Origin::Body(spelling), Some(callee)) = (call.origin, walk::callee_name(&call.callee)) else {
                return false;
            };
            let spelling = Span::from(spelling);
            let Some(lexed) = project.lexed(spelling.file) else { return false };
            let definitions = lexed.directives.iter().filter(|it| it.command == Command::Define);
            let words = |directive| Vec::from_iter(lexed.operands(directive).iter().map(|it| it.text));
            let Some(own) = definitions.clone().find(|it| lexed.line_span(it).contains(spelling)).map(words) else {
                return false;
            };
            let is_cut_down = |other: &[Name]| !other.contains(&callee) && other.iter().all(|it| own.contains(it));
            definitions.map(words).any(|other| other.first() == own.first() && is_cut_down(&other))
        })
    }
}

fn locals_of(body: &Stmt) -> FxHashSet<Name> {
    let mut locals = FxHashSet::default();
    walk::statements(body, &mut |stmt| {
        if let StmtKind::Declare(all) = &stmt.kind {
            locals.extend(
                all.iter().filter_map(|it| if let Declaration::Variable(own) = it { Some(own.name) } else { None }),
            );
        }
    });
    locals
}
