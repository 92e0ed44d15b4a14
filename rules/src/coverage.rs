//! How much of the named files the analysis saw.

use cudalint_analyzer::engine::Summary;
use cudalint_analyzer::source::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Coverage;

pub fn coverage(summaries: &[&Summary], named: &FxHashSet<FileId>) -> Coverage {
    let summaries = || summaries.iter();
    let calls: FxHashSet<_> =
        summaries().flat_map(|it| &it.calls).filter(|(span, _)| named.contains(&span.file)).collect();
    let reached: FxHashSet<_> = summaries().flat_map(|it| &it.reached).collect();
    let mut operands: FxHashMap<_, bool> = FxHashMap::default();
    for (operand, is_known) in
        summaries().flat_map(|it| &it.operands).filter(|((span, _), _)| named.contains(&span.file))
    {
        *operands.entry(operand).or_default() |= is_known;
    }
    Coverage {
        api_calls: calls.len(),
        api_calls_analyzed: calls.intersection(&reached).count(),
        pointer_operands: operands.len(),
        pointer_operands_resolved: operands.values().filter(|is_known| **is_known).count(),
    }
}
