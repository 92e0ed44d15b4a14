//! How much of the named files the analysis saw.

use cudalint_base::limits::Limit;
use cudalint_base::source::{FileId, Span};
use cudalint_cuda::api::{self, Action};
use cudalint_engine::{LaunchCheck, Summary};
use cudalint_syntax::LAUNCH;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub api_calls: usize,
    /// Those that the rules on memory saw, at full precision.
    pub api_calls_analyzed: usize,
    pub pointer_operands: usize,
    pub pointer_operands_resolved: usize,
    /// In no order.
    pub launches: Vec<(Span, LaunchCheck)>,
    /// The places where a limit cut the analysis, in no order.
    pub cuts: Vec<(Limit, Span)>,
}

pub fn coverage(summaries: &[&Summary], named: &FxHashSet<FileId>) -> Coverage {
    let (summaries, is_named) = (|| summaries.iter(), |span: &Span| named.contains(&span.file));
    let calls: FxHashSet<_> = summaries().flat_map(|it| &it.calls).filter(|(span, _)| is_named(span)).collect();
    let analyzed: FxHashSet<_> = summaries().flat_map(|it| &it.analyzed).collect();
    let mut operands: FxHashMap<_, bool> = FxHashMap::default();
    for (operand, is_known) in summaries().flat_map(|it| &it.operands).filter(|((span, _), _)| is_named(span)) {
        *operands.entry(operand).or_default() |= is_known;
    }
    let is_launch = |name| name == LAUNCH || api::lookup(name).is_some_and(|api| api.action == Action::Launch);
    let mut launches: FxHashMap<_, _> =
        calls.iter().filter(|(_, name)| is_launch(*name)).map(|(span, _)| (*span, LaunchCheck::Unreached)).collect();
    for (span, check) in summaries().flat_map(|it| &it.launches) {
        launches.entry(*span).and_modify(|best| *best = (*check).max(*best));
    }
    let cuts: FxHashSet<_> = summaries().flat_map(|it| &it.cuts).filter(|(_, span)| is_named(span)).copied().collect();
    Coverage {
        api_calls: calls.len(),
        api_calls_analyzed: calls.intersection(&analyzed).count(),
        pointer_operands: operands.len(),
        pointer_operands_resolved: operands.values().filter(|is_known| **is_known).count(),
        launches: launches.into_iter().collect(),
        cuts: cuts.into_iter().collect(),
    }
}
