//! Runs an entry point again as if one function passed other values to its callees.
//!
//! A fault that is still there owes nothing to that function, so it belongs further down the chain of calls:
//!
//! ```text
//! Buffer b(10); b.upload(twenty);   // gone with other values: the caller's fault
//! Buffer b(10); b.clear();          // there for any size: the class's own
//! ```

use cudalint_base::limits;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Value};
use cudalint_events::Launch;
use cudalint_sema::{Candidate, Scope, Type};
use cudalint_symbolic::{AtomKind, Poly, Range, Source};
use cudalint_syntax::ir::Function;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::unit::UnitAnalysis;

impl<'p> UnitAnalysis<'p> {
    /// Runs an entry point, and then the trials that the observer asks for, which count for nothing else. `run` is
    /// given the function that is masked. Returns what its first run does.
    pub(super) fn run_with_trials(
        &mut self,
        run: impl Fn(&mut Executor<'_, 'p>, Option<Span>) -> Vec<Span>,
    ) -> Vec<Span> {
        self.storing_launches.clear();
        let suspects = run(&mut Executor::new(self), None);
        self.coverage.summary.has_storing_launch |= !self.storing_launches.is_empty();
        while let Some(caller) = self.observer.next_trial() {
            let kept = (std::mem::take(&mut self.coverage), std::mem::take(&mut self.liveness));
            run(&mut Executor::new(self), Some(caller));
            (self.coverage, self.liveness) = kept;
        }
        self.coverage.summary.cuts.extend(limits::take_notes().map(|limit| (limit, self.last_place)));
        suspects
    }
}

impl<'p> Executor<'_, 'p> {
    /// A trial ends when it has shown all its faults again. A speculation goes on, since its result may be cached.
    pub(crate) fn is_trial_over(&self) -> bool {
        self.entry.masked.is_some() && self.context.speculations == 0 && !self.unit.observer.awaits(None)
    }

    /// A run that is made again needs only the kernels that hold its faults, or that leave something behind which those
    /// may rest on.
    pub(crate) fn is_beside_faults(&self, launch: &Launch) -> bool {
        !self.unit.observer.awaits(Some(launch.site.span)) && !self.unit.storing_launches.contains(&launch.site.span)
    }

    fn is_masked(&self) -> bool {
        self.entry.masked == Some(self.context.stack.span) && self.context.launch.is_none()
    }

    /// What a parameter of this type is given in a trial. Objects that hold the program's resources stay as they are,
    /// and so does what may be anything already.
    pub(crate) fn mask_argument(
        &mut self,
        callee: &Function,
        parameter: &Type,
        given: CallArgument<'p>,
    ) -> CallArgument<'p> {
        if !self.is_masked() || callee.span.is_built_in() {
            return given;
        }
        let (ty, span) = (parameter.referent().unqualified().clone(), given.operand.span);
        let is_output = matches!(parameter, Type::Reference(_)) && !parameter.target().is_const();
        let value = self.peek(&given.operand);
        let is_open = |poly: &Poly| {
            poly.sources().has(Source::Status)
                || poly.as_atom().is_some_and(|it| matches!(it.kind(), AtomKind::Symbol(_)))
        };
        let is_masked = match &ty {
            Type::Class(class, _) if self.unit.sema.class(*class).is_built_in() => true,
            _ if is_output => false,
            Type::Class(..) => {
                self.state.region(value.address().region).is_some_and(|it| it.pointees().next().is_none())
            }
            Type::Pointer(target) => {
                let is_own_class = target.class().is_some_and(|class| !self.unit.sema.class(class).is_built_in());
                !matches!(value, Value::Unknown(_)) && target.pointee().is_none() && !is_own_class
            }
            _ => ty.integer().is_some() && !value.poly().is_some_and(is_open),
        };
        match ty.integer() {
            _ if !is_masked => given,
            Some(int) => CallArgument::of(Operand::value(
                self.any_input(if ty == Type::Bool { Range::new(0, 1) } else { Range::of(int) }),
                ty,
                span,
            )),
            None => CallArgument::of(self.unknown(ty, span)),
        }
    }

    /// The callee's scope, with the same done to the numbers among its template arguments and its class's.
    pub(crate) fn mask_template_arguments(&mut self, callee: &Candidate<'p>) -> Scope<'p> {
        let mut scope = callee.scope.clone();
        if self.is_masked() && scope.is_dependent && callee.decl.is_some_and(|decl| !decl.span.is_built_in()) {
            scope.replace_constants(|ty| match ty {
                Type::Int(int) => Some(self.opaque(Range::of(*int)).into()),
                _ => None,
            });
        }
        scope
    }

    /// The same for a launch's grid or block.
    pub(crate) fn mask_shape(&mut self, shape: [Int; 3]) -> [Int; 3] {
        let is_masked = self.is_masked();
        shape.map(
            |axis| if is_masked && axis.poly != Poly::ONE { self.opaque(Range::new(1, 1024)).into() } else { axis },
        )
    }

    fn any_input(&mut self, range: Range) -> Poly {
        Poly::symbol(self.fresh(), Source::Input, range)
    }
}
