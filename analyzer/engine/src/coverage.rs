//! How much of a unit the analysis saw, and what cut it short.

use cudalint_base::Name;
use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, Skipped, Span};
use cudalint_domain::Site;
use cudalint_events::{Argument, Launch};
use cudalint_syntax::Decl;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::exec::Executor;
use crate::unit::UnitAnalysis;

/// What the analysis of one job has covered. The skipped fields serve only the job's other configurations, so the cache
/// leaves them out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The CUDA calls and launches in the job's own files, by the span of their name.
    pub calls: Vec<(Span, Name)>,
    /// The calls that some path got to, in any file, if only for the rules on statuses.
    #[serde(skip)]
    pub reached: FxHashSet<(Span, Name)>,
    /// The calls that the rules on memory saw, at full precision.
    pub analyzed: FxHashSet<(Span, Name)>,
    /// The best check that each launch had, by the span of its name.
    pub launches: FxHashMap<Span, LaunchCheck>,
    /// Whether the memory behind each pointer operand, by call and position, was known on some path.
    pub operands: FxHashMap<(Span, usize), bool>,
    /// The names of the kernels and device functions that a launch in sight has gone through.
    pub launched: FxHashSet<Span>,
    /// The names of the kernels and device functions that were run under an imagined launch.
    pub imagined: FxHashSet<Span>,
    pub cuts: FxHashSet<(Limit, Span)>,
    pub skipped: Vec<Skipped>,
    /// A kernel has stored a pointer or a function, which a finding on the host may rest on.
    #[serde(skip)]
    pub has_storing_launch: bool,
    /// The entry points that no path gets through.
    #[serde(skip)]
    pub dead_ends: Vec<Span>,
    /// The roots of the units that were opened, in the order of opening.
    #[serde(skip)]
    pub units: Vec<FileId>,
    /// The declarations that were parsed, in no order. No other code can have had a part in a finding.
    #[serde(skip)]
    pub read: Vec<Span>,
}

impl Summary {
    /// Drops what the cache leaves out, which is most of it.
    pub fn shed(&mut self) {
        (self.reached, self.dead_ends, self.units, self.read) = Default::default();
    }
}

/// How far a launch was checked, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LaunchCheck {
    Unreached,
    KernelUnknown,
    KernelCut,
    ExtentUnknown,
    Full,
}

#[derive(Default)]
pub(super) struct Coverage {
    pub summary: Summary,
    /// The functions that some path has gone through at full precision.
    pub visited: FxHashSet<*const Decl>,
}

pub(super) fn canonical(name: Name) -> Name {
    cudalint_cuda::api::lookup(name).map_or(name, |api| api.name)
}

impl Executor<'_, '_> {
    /// The rules on memory see the path as it is.
    fn is_in_full_view(&self) -> bool {
        !self.is_muted() && !self.is_degraded() && self.state.failure.is_none()
    }

    /// A CUDA call is reached, which also lifts the small budget of a function that had shown no sign of one.
    pub(super) fn note_call(&mut self, site: &Site, name: Name) {
        if self.context.launch.is_none() {
            self.budget.limit = self.budget.limit.max(Limit::AllSteps.steps());
        }
        if !self.is_muted() {
            self.unit.coverage.summary.reached.insert((site.name_span, name));
        }
        if self.is_in_full_view() {
            self.unit.coverage.summary.analyzed.insert((site.name_span, name));
        }
    }

    pub(super) fn note_launch(&mut self, launch: &Launch, check: LaunchCheck) {
        if launch.is_imagined() {
            return;
        }
        let best = self.unit.coverage.summary.launches.entry(launch.site.name_span).or_insert(check);
        *best = check.max(*best);
    }

    pub(super) fn note_operand(&mut self, site: &Site, position: usize, argument: &Argument, is_memory: bool) {
        if is_memory && !self.is_muted() {
            let region = argument.pointer().region;
            let is_known = !region.is_real()
                || self.state.region(region).is_some_and(|it| it.kind.is_some() || it.handle().is_some());
            *self.unit.coverage.summary.operands.entry((site.name_span, position)).or_default() |= is_known;
        }
    }
}

impl UnitAnalysis<'_> {
    pub(super) fn has_visited(&self, decl: &Decl) -> bool {
        self.coverage.visited.contains(&std::ptr::from_ref(decl))
    }

    pub(super) fn has_unreached(&self, decl: &Decl) -> bool {
        let reached = &self.coverage.summary.reached;
        decl.cuda_calls().iter().any(|&(name, span)| !reached.contains(&(span, canonical(name))))
    }
}
