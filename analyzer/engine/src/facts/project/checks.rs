//! Whether a call that is not followed may look at the last error, in any of the functions that it can reach.

use cudalint_sema::{Candidate, Type};
use rustc_hash::FxHashSet;

use super::records::{Record, Slot, Variable};
use super::search::Search;
use crate::exec::Executor;
use crate::exec::call::CallArgument;

impl Search<'_, '_> {
    /// `Some` if no function that a call may reach looks at the last error. `function` is the [`Variable`] of their
    /// result, which also stands for the overriders of a method.
    fn never_checks(&mut self, function: Variable) -> Option<()> {
        let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([function.id]));
        while let Some(next) = pending.pop() {
            let records = self.records(next, |it| *it == Record::Runs { checks: true })?;
            records.contains(&Record::Runs { checks: false }).then_some(())?;
            for record in records {
                if let Record::Calls(callee) = record {
                    pending.extend(seen.insert(callee.id).then_some(callee));
                }
            }
        }
        Some(())
    }
}

impl<'p> Executor<'_, 'p> {
    /// Whether a call that is not followed may look at the last error. In a survey the answer is left to the callees'
    /// own records.
    pub(crate) fn may_check(&mut self, callees: &[Candidate<'p>], given: &[CallArgument<'p>]) -> bool {
        let may_run_code = |it: &CallArgument| it.operand.ty.is_unknown() || it.operand.ty == Type::Function;
        if callees.is_empty()
            || self.context.launch.is_some()
            || self.context.is_syntactic
            || given.iter().any(may_run_code)
        {
            return true;
        }
        let callees = Vec::from_iter(callees.iter().map(|it| self.result(it)));
        if let Some(survey) = &mut self.unit.survey {
            survey.function.skipped.extend(callees);
            return false;
        }
        // With nothing that awaits a check, the answer does not matter.
        !self.state.statuses.is_awaited()
            || callees.into_iter().any(|callee| {
                let mut search = Search::new(self.unit.facts, &self.unit.sema.program);
                self.unit.invariants.may_check.get(Slot::of(callee), || search.never_checks(callee).is_none())
            })
    }

    /// At the end of a survey's entry point.
    pub(crate) fn record_checks(&mut self, entry: &Candidate<'p>) {
        let Some(skipped) = self.unit.survey.as_mut().map(|it| std::mem::take(&mut it.function.skipped)) else {
            return;
        };
        let function = self.result(entry);
        self.record(function, Record::Runs { checks: self.trackers.statuses.may_have_checked });
        skipped.into_iter().for_each(|callee| self.record(function, Record::Calls(callee)));
    }
}
