//! What an entry point may spend. Nothing here outlives the entry point, so its findings owe nothing to its neighbours.

use cudalint_base::limits::{self, Limit};
use cudalint_base::source::Span;
use cudalint_syntax::Decl;
use cudalint_syntax::ir::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Executor;

/// A run with fewer steps does not count towards [`Limit::StepsOfCallee`].
const LARGE_RUN: u64 = 600;

pub(crate) struct Budget {
    pub steps: u64,
    /// How many objects have had their bases and fields visited.
    pub parts: u64,
    /// The step at which the running code is given up.
    pub limit: u64,
    /// Past this, the analysis is degraded.
    pub soft: Limit,
    /// How often a limit has ended paths. What holds on all the others may then not hold on all.
    pub dropped_paths: u64,
    /// The steps of all the kernels, which do not draw on the host's.
    pub kernel_steps: u64,
    /// The limits that have been met. They are kept only where statements are watched.
    pub cuts: Vec<(Limit, Span)>,
    /// Functions that have passed [`Limit::StepsOfPlainCallee`].
    pub too_costly: FxHashSet<*const Function>,
    /// The large runs of each function, and their steps.
    costs: FxHashMap<*const Function, (u32, u64)>,
}

impl Budget {
    pub fn new(soft: Limit) -> Budget {
        Budget {
            steps: 0,
            parts: 0,
            limit: Limit::AllSteps.steps(),
            soft,
            dropped_paths: 0,
            kernel_steps: 0,
            cuts: Vec::new(),
            too_costly: Default::default(),
            costs: Default::default(),
        }
    }

    pub fn note_cost(&mut self, function: &Function, steps: u64) {
        if steps > LARGE_RUN {
            let (runs, total) = self.costs.entry(function).or_default();
            (*runs, *total) = (*runs + 1, *total + steps);
        }
    }
}

impl Executor<'_, '_> {
    /// The analysis is degraded: paths join at once, and loops are not unrolled.
    pub(crate) fn is_degraded(&self) -> bool {
        self.context.is_syntactic || self.is_surveying() || self.is_past_soft_budget()
    }

    pub(crate) fn is_past_soft_budget(&self) -> bool {
        self.context.launch.is_none() && self.budget.steps > self.soft_budget()
    }

    fn soft_budget(&self) -> u64 {
        self.budget.soft.steps()
    }

    pub(crate) fn is_over_budget(&self) -> bool {
        self.budget.steps > self.budget.limit
    }

    /// The limit that keeps a call of this function from being followed, for the steps that have been taken.
    pub(super) fn spent_for(&self, function: &Function, decl: Option<&Decl>) -> Option<Limit> {
        // An accessor or a thin wrapper costs little, and says nothing without its caller's values.
        let is_wrapper = decl.is_some_and(|it| match it.cuda_calls().is_empty() {
            true => {
                it.token_count() <= Limit::SizeOfAccessor.value()
                    && it.calls().iter().all(|(name, _)| *name == function.name.last_name())
            }
            false => it.token_count() <= Limit::SizeOfWrapper.value(),
        });
        let is_host = self.context.launch.is_none() && !function.span.is_built_in();
        let has_had_its_share = |&(runs, total): &(u32, u64)| runs >= 3 && total > Limit::StepsOfCallee.steps();
        if self.budget.too_costly.contains(&std::ptr::from_ref(function)) {
            Some(Limit::StepsOfPlainCallee)
        } else if is_host && !is_wrapper && self.budget.steps > self.soft_budget() * 3 / 2 {
            Some(self.budget.soft)
        } else {
            let cost = self.budget.costs.get(&std::ptr::from_ref(function));
            (is_host && self.budget.steps > self.soft_budget() / 2 && cost.is_some_and(has_had_its_share))
                .then_some(Limit::StepsOfCallee)
        }
    }

    /// Notes for the coverage summary that a limit has cut the analysis short here.
    pub(crate) fn cut(&mut self, limit: Limit, span: Span) {
        if !self.is_surveying() {
            let span = self.context.site_at(span).span;
            self.unit.coverage.summary.cuts.insert((limit, span));
            if !self.unit.sema.program.project.watched.is_empty() && !self.budget.cuts.contains(&(limit, span)) {
                self.budget.cuts.push((limit, span));
            }
        }
    }

    pub(super) fn drop_paths(&mut self, limit: Limit) {
        self.budget.dropped_paths += 1;
        limit.note();
    }

    /// Puts the limits that have been met down to the statement that is running.
    pub(crate) fn collect_cuts(&mut self) {
        for limit in limits::take_notes() {
            self.cut(limit, self.context.statement_span);
        }
    }
}
