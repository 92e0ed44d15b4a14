//! Runs a function as another host thread would: one that the program starts, or the driver's own.

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Site, Value};
use cudalint_sema::Type;

use super::Executor;
use super::call::CallArgument;
use super::callable::Callable;
use super::changes::Part;
use super::operand::Operand;
use super::paths::Run;
use crate::track::{Control, Start};

impl<'p> Executor<'_, 'p> {
    /// Starts a thread if the object that is made from these arguments is a `std::thread`.
    pub(super) fn start_if_thread(&mut self, ty: &Type, given: &[CallArgument<'p>], span: Span) {
        if let Type::Named(name) = ty
            && matches!(name.as_str(), "thread" | "jthread")
        {
            self.start_thread(&self.context.site(*name, span), given);
        }
    }

    /// Runs the first argument on a new thread, with copies of the others.
    pub(crate) fn start_thread(&mut self, site: &Site, given: &[CallArgument<'p>]) {
        if let [callee, given @ ..] = given
            && given.iter().chain([callee]).all(|it| it.list().is_none())
        {
            let callee = self.peek(&callee.operand);
            self.run_elsewhere(
                Start::Thread(site),
                &callee,
                given.iter().map(|it| it.operand.clone()).collect(),
                site.span,
            );
        }
    }

    /// Runs `callee` at a time that is not followed, and leaves the caller's path as it is.
    pub(crate) fn run_elsewhere(&mut self, start: Start, callee: &Value, given: Vec<Operand>, span: Span) {
        let is_followed = !self.is_muted() && !self.context.is_syntactic && self.context.launch.is_none();
        let (Value::Function(id), true, None) = (callee, is_followed, &self.state.failure) else { return };
        let runs = self.callbacks.starts.entry(span).or_default();
        *runs += 1;
        if Limit::RunsOfCallback.is_passed(*runs) {
            return;
        }
        let mut kept = self.steady_captures(*id, Part::EndingAfter(span.end));
        let copy = |operand: Operand| match operand.ty.class() {
            Some(_) => {
                kept.extend(operand.value.region());
                CallArgument::of(operand)
            }
            None => CallArgument::of(Operand::value(self.peek(&operand), operand.ty.decayed(), operand.span)),
        };
        let given = Vec::from_iter(given.into_iter().map(copy));
        let (globals, in_main) = (self.entry.initial_globals.clone(), std::mem::take(&mut self.context.in_main));
        self.run_detached(|exec| {
            exec.invalidate_all_but(&kept);
            exec.on_control(&Control::Starts(start));
            exec.explore(exec.state.clone(), |exec| exec.invoke_any(callee, given.clone(), span));
        });
        (self.entry.initial_globals, self.context.in_main) = (globals, in_main);
    }

    /// As `std::invoke` does: a method takes its object from the first argument.
    fn invoke_any(&mut self, callee: &Value, given: Vec<CallArgument<'p>>, span: Span) -> Run<()> {
        if let Value::Function(id) = callee
            && let Callable::Overloads { found, .. } = &self.unit.callables[*id]
            && let Some((name, class)) = found.first().and_then(|it| Some((it.name, it.scope.class?)))
            && let Some(first) = given.first().map(|it| &it.operand)
            && first.ty.pointee().unwrap_or(&first.ty).class() == Some(class)
        {
            let object = self.object_at(&first.value.address(), class, span);
            if self.call_method(&object, name, given[1..].to_vec(), span)?.is_some() {
                return Ok(());
            }
        }
        let callee = Operand::value(callee.clone(), Type::Function, span);
        self.call_value(callee, given, None, span).map(drop)
    }
}
