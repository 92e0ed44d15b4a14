//! What code does to its surroundings, found once from a blank state: a logger, so that its many calls need not be
//! followed, and an initializer that runs before `main`.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::name_key;
use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Birth, StackFrame};
use cudalint_sema::Candidate;
use cudalint_syntax::ir::{Function, TypeExpr};
use rustc_hash::FxHashMap;

use crate::exec::Executor;
use crate::exec::budget::Budget;
use crate::exec::call::CallArgument;
use crate::exec::frame::Frame;
use crate::exec::operand::Operand;
use crate::state::State;

/// The keys of the names of some globals; `None` for all of them.
pub(crate) type Globals = Option<Vec<u64>>;

/// The globals that a run from a blank state has changed.
pub(crate) fn changed_globals(end: &State) -> Globals {
    let mut globals: Vec<_> = end.stale.entries().into_iter().map(|(key, _)| key).collect();
    end.regions.for_each(&mut |_, region| match region.birth {
        Birth::Global(name, _) if region.escaped || !region.cells.is_empty() => globals.push(name_key(&name)),
        _ => {}
    });
    (end.all_stale == 0).then_some(globals)
}

/// The effects of the variadic `void` functions of one unit. Each is found from the function alone, whoever asks first.
#[derive(Default)]
pub(crate) struct Loggers(FxHashMap<*const Function, Option<Rc<Effects>>>);

/// The effects of a function that, whatever its arguments, returns and makes no CUDA call.
struct Effects {
    globals: Globals,
    /// It calls code out of sight that may use CUDA.
    hides_cuda: bool,
}

impl<'p> Executor<'_, 'p> {
    /// Applies the effects of a logger in place of following it. `None` where the function must be followed.
    pub(crate) fn call_logger(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Option<Operand> {
        let function = candidate.function;
        let is_plain =
            candidate.scope.class.is_none() && function.templates.is_empty() && self.context.launch.is_none();
        if !(function.variadic && matches!(function.result, TypeExpr::Void) && is_plain) || self.is_running(function) {
            return None;
        }
        if !self.unit.loggers.0.contains_key(&std::ptr::from_ref(function)) && self.context.speculations == 0 {
            let effects = self.effects_of(candidate).map(Rc::new);
            self.unit.loggers.0.insert(function, effects);
        }
        let effects = self
            .unit
            .loggers
            .0
            .get(&std::ptr::from_ref(function))
            .filter(|_| self.context.speculations == 0)?
            .clone()?;
        self.call_unseen(Some(function), given, effects.hides_cuda, span);
        self.make_stale_by_key(&effects.globals);
        Some(Operand::void(span))
    }

    /// Runs the function with nothing known.
    fn effects_of(&mut self, candidate: &Candidate<'p>) -> Option<Effects> {
        let frame = std::mem::replace(&mut self.frame, Frame::new(candidate.scope.clone()));
        let outer = (
            std::mem::take(&mut self.context.in_main),
            std::mem::take(&mut self.entry.initial_globals),
            std::mem::take(&mut self.running),
        );
        let own = (
            std::mem::take(&mut self.kernels),
            std::mem::take(&mut self.trackers),
            std::mem::take(&mut self.failures),
            std::mem::take(&mut self.assumed),
        );
        let (budget, mut effects) = (std::mem::replace(&mut self.budget, Budget::new(Limit::Steps)), None);
        self.run_detached(|exec| {
            exec.state = State::default();
            exec.context.stack = Rc::new(StackFrame::root(Name::default(), exec.context.statement_span));
            let checkpoint = exec.checkpoint();
            exec.speculate(&candidate.scope, |exec| {
                let span = candidate.function.span;
                let binding = exec.bind_parameters(candidate, &[], span)?;
                let ends = exec.run_function(candidate, binding, None, span);
                if let [(end, _)] = &ends[..]
                    && end.calls == 0
                    && !exec.has_departures_or_exits(checkpoint)
                {
                    effects = Some(Effects {
                        globals: changed_globals(end),
                        // That tracker sets this flag at each unseen call that may use CUDA.
                        hides_cuda: exec.trackers.attributes.is_incomplete,
                    });
                }
                Ok(())
            });
        });
        (self.context.in_main, self.entry.initial_globals, self.running) = outer;
        (self.kernels, self.trackers, self.failures, self.assumed) = own;
        (self.frame, self.budget) = (frame, budget);
        effects
    }
}
