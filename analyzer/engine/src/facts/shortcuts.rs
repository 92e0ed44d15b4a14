//! Learns which functions only check a status, so that their later calls in the entry point need not be followed.
//!
//! ```text
//! void check(cudaError_t status, int line) { if (status != cudaSuccess) exit(1); }
//! ```

use cudalint_base::source::Span;
use cudalint_domain::{Birth, Cell, Pointer, Region, RegionId, Value};
use cudalint_sema::{Candidate, InstanceId, Type};
use cudalint_symbolic::{Condition, Source};
use cudalint_syntax::ir::Function;
use rustc_hash::FxHashMap;

use crate::exec::Executor;
use crate::exec::call::CallArgument;
use crate::exec::operand::Operand;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Shortcuts {
    /// Functions that only test a status, by which parameter holds it and whether they return it.
    checkers: FxHashMap<(*const Function, InstanceId), (usize, bool)>,
}

fn key(candidate: &Candidate) -> (*const Function, InstanceId) {
    (candidate.function, candidate.scope.instance)
}

fn pointers(region: &Region) -> impl Iterator<Item = &Cell> {
    region.cells.iter().filter(|cell| matches!(cell.value, Value::Pointer(_) | Value::Function(_)))
}

/// The cells whose numbers differ, provided that no pointer and no resource does.
fn changed_numbers(before: &State, after: &State) -> Option<Vec<Pointer>> {
    let mut changed = Vec::new();
    for (id, old, new) in before.regions.differences(&after.regions) {
        let is_same = match (old, new) {
            (Some(old), Some(new)) => {
                old.is_live() == new.is_live() && old.kind == new.kind && pointers(old).eq(pointers(new))
            }
            (None, Some(new)) => {
                !new.is_live()
                    || new.allocation().is_none()
                        && pointers(new).all(|cell| {
                            cell.value
                                .region()
                                .is_none_or(|it| before.region(it).is_some() || after.region(it).is_none())
                        })
            }
            (_, None) => true,
        };
        is_same.then_some(())?;
        let Some(new) = new.filter(|new| old.is_some() || matches!(new.birth, Birth::Global(..))) else { continue };
        let differs =
            |cell: &&Cell, other: Option<&Region>| other.is_some_and(|other| other.cell(&cell.offset) != Some(cell));
        let cells = new
            .cells
            .iter()
            .filter(|cell| differs(cell, old))
            .chain(old.into_iter().flat_map(|old| &old.cells).filter(|cell| differs(cell, Some(new))));
        changed.extend(cells.map(|cell| Pointer { region: RegionId(id), offset: cell.offset.clone() }));
    }
    Some(changed)
}

impl<'p> Executor<'_, 'p> {
    /// The position of the one status among arguments that otherwise only say where the call was.
    fn lone_status(&self, given: &[CallArgument<'p>]) -> Option<usize> {
        let is_open = |given: &CallArgument| {
            let status =
                given.operand.value.poly().filter(|it| it.as_atom().is_some() && it.sources().has(Source::Status));
            status.is_some_and(|status| self.state.facts.constant(status).is_none())
        };
        let is_label = |CallArgument { operand, .. }: &CallArgument| {
            matches!(operand.ty, Type::Array(..))
                || operand.ty.is_unknown()
                || (operand.ty != Type::Bool && operand.value.constant().is_some())
        };
        let at = given.iter().position(is_open)?;
        given.iter().enumerate().all(|(other, given)| other == at || is_label(given)).then_some(at)
    }

    /// A call of a function that is known to end the program unless a status is success.
    pub(crate) fn call_checker(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[CallArgument<'p>],
        span: Span,
    ) -> Option<Operand> {
        let &(at, returns_it) = self.shortcuts.checkers.get(&key(candidate))?;
        let status = given.get(at).filter(|_| self.lone_status(given) == Some(at))?.operand.clone();
        self.on_escape(&status.value);
        self.assume_success(&Condition::truth(status.value.poly()?));
        Some(if returns_it { Operand { span, ..status } } else { Operand::void(span) })
    }

    /// Learns from a run that nothing has left by an exception. `before` still holds the parameters.
    pub(crate) fn note_run(
        &mut self,
        candidate: &Candidate<'p>,
        given: &[CallArgument<'p>],
        before: &State,
        outcomes: &[(State, Operand)],
    ) {
        let [(after, result)] = outcomes else { return };
        if self.context.speculations > 0
            || self.context.launch.is_some()
            || after.failure.is_some()
            || candidate.scope.class.is_some()
        {
            return;
        }
        self.state = before.clone();
        let Some(at) = self.lone_status(given).filter(|_| after.calls == before.calls) else { return };
        let status = &given[at].operand.value;
        if status.poly().is_some_and(|status| after.facts.constant(status) == Some(0))
            && (result.ty == Type::Void || result.value == *status)
            && changed_numbers(before, after).is_some_and(|changed| changed.is_empty())
        {
            self.shortcuts.checkers.insert(key(candidate), (at, result.ty != Type::Void));
        }
    }
}
