//! Paths on which a CUDA call has failed.
//!
//! A status is a symbol. Where the program tests one, the path goes on with success, and a short-lived path is split
//! off on which that one call has failed.

use cudalint_base::hash::mix;
use cudalint_base::limits::Limit;
use cudalint_cuda::api::{Action, StatusType};
use cudalint_domain::{Failure, Life, Pointer, Site};
use cudalint_symbolic::{Atom, Condition, Poly, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Executor;
use super::paths::Run;
use crate::state::State;

/// The value of `cudaErrorNotReady`, which is no failure and never the last error.
const NOT_READY: i128 = 600;

/// The CUDA calls of one entry point that may be made to fail.
#[derive(Default)]
pub(crate) struct Failures {
    /// By the id of the status's symbol.
    calls: FxHashMap<u64, Returned>,
    /// The tests of a status after which the failure has been followed.
    followed: FxHashSet<u64>,
}

struct Returned {
    site: Site,
    made: Option<Pointer>,
    order: u32,
}

pub(crate) fn statuses_in(poly: &Poly) -> Vec<Atom> {
    let mut symbols = poly.symbols();
    symbols.retain(|atom| atom.is_symbol(Source::Status));
    symbols
}

impl Executor<'_, '_> {
    /// The id of a symbol for the status of a call that has just been made. If it fails, `made` is unknown.
    pub(crate) fn new_status(&mut self, site: &Site, made: Option<Pointer>) -> u64 {
        self.state.calls += 1;
        let id = self.fresh();
        self.failures.calls.insert(id, Returned { site: site.clone(), made, order: self.state.calls });
        id
    }

    /// Takes each undecided status in a condition to be success, and returns those statuses.
    pub(crate) fn assume_success(&mut self, condition: &Condition) -> Vec<Atom> {
        let mut open = statuses_in(condition.poly());
        open.retain(|atom| {
            let status = Poly::from(atom.clone());
            self.state.facts.constant(&status).is_none() && self.state.facts.assume(&Condition::Zero(status))
        });
        open
    }

    pub(crate) fn branch_on_status(&mut self, condition: &Condition) -> Run<bool> {
        self.fork(|exec| {
            let before = exec.state.clone();
            let (open, condition_key) = (exec.assume_success(condition), exec.context.statement_span.start.into());
            let settled = condition.substitute(&mut |atom| Some(exec.state.facts.simplify(&atom.clone().into())));
            let mut outcomes: Vec<_> = match settled.as_constant() {
                Some(holds) => vec![(exec.state.clone(), holds)],
                None => exec.both_ways(&settled),
            };
            let newest = open
                .iter()
                .filter_map(|atom| Some((atom, exec.failures.calls.get(&atom.id())?)))
                .max_by_key(|(_, it)| it.order);
            let Some((atom, site)) = newest.map(|(atom, it)| (atom.clone(), it.site.clone())) else { return outcomes };
            let is_update = site
                .api
                .is_some_and(|api| matches!(api.action, Action::UpdateExecutable | Action::SetExecutableNodeParams(_)));
            if let Some(holds) = settled
                .as_constant()
                .filter(|_| before.failure.is_none() && exec.context.speculations == 0 && !exec.is_degraded())
                && (exec.failures.followed.insert(mix(site.id().key(), condition_key)) || is_update)
            {
                let failing = if holds { condition.negated() } else { condition.clone() };
                outcomes.extend(exec.failed(before, &atom, &failing).map(|state| (state, !holds)));
            }
            outcomes
        })
    }

    /// The path on which a call has failed. What it would have made is unknown.
    fn failed(&self, mut state: State, status: &Atom, failing: &Condition) -> Option<State> {
        let Returned { site, made, order } = self.failures.calls.get(&status.id())?;
        let (id, status) = (status.id(), Poly::from(status.clone()));
        (state.facts.assume(&Condition::NonZero(status.clone())) && state.facts.assume(failing)).then_some(())?;
        if let Some(made) = made.as_ref().filter(|made| state.region(made.region).is_some()) {
            let region = state.region_mut(made.region);
            (region.life, region.escaped, region.extent) = (Life::Unknown, true, None);
        }
        let (api, code) = (site.api?, state.facts.constant(&status));
        let is_sticky =
            api.status == Some(StatusType::Runtime) && api.action != Action::GetLastError && code != Some(NOT_READY);
        state.failure = Some(Box::new(Failure {
            site: site.clone(),
            pending: is_sticky,
            handled: code.is_some(),
            calls: *order,
            cleanups: 0,
            is_open: true,
            status: id,
            fuel: Limit::StatementsAfterFailure.value()
                / if Limit::Failures.is_passed(self.failures.followed.len()) { 10 } else { 1 },
        }));
        Some(state)
    }
}
