use cudalint_events::Event;
use cudalint_events::finding::Severity;
use cudalint_symbolic::{Case, Range};

use super::witness::{self, Inputs};
use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "index-overflow",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A kernel computes an index in 32 bits, where it does not fit",
    explanation: "\
`blockIdx`, `blockDim` and `threadIdx` hold 32-bit numbers, and so does their product with an `int`. Storing the
result in a `size_t`, or using it as a subscript, widens it only after it has wrapped.

Widen the first factor, as in `size_t(blockIdx.x) * stride`.

The rule reports only where the program's constants or defaults take a thread past the limit. It is silent on
multipliers that are large enough to be a hash's, which are meant to wrap.",
};

/// An index that leaps this far from one thread to the next is a hash or a seed.
const HASH_STEP: i128 = 1 << 28;

pub fn check(event: &Event, report: &mut Report) {
    let Event::Widen { site, launch, value, ty } = event else { return };
    let most = Range::of(*ty).high;
    let indices = || launch.thread_index.iter().chain(&launch.block_index).filter_map(|index| index.as_atom());
    let is_index = |case: &Case| {
        let leaps = |index| {
            let [first, second] = [0, 1].map(|at| case.value(&value.replace(index, &at.into())));
            first
                .zip(second)
                .is_none_or(|(first, second)| (second - first).abs() >= HASH_STEP && (second - first) % 2 != 0)
        };
        !indices().any(leaps)
    };
    let Some(case) = witness::thread(report, launch, &value.plus(-most), Inputs::Defaults, &is_index) else { return };
    let (who, exact) = (witness::who(launch, &case), case.value(value).unwrap_or_default());
    report
        .warning(site, format!("this index is computed in 32 bits, and would be {exact} in {who}"))
        .launched(launch)
        .based_on(Basis::Witness)
        .caused_by(cudalint_domain::RegionId::NULL, launch.site.id().key())
        .help("cast the first factor to `size_t`, and keep the result in 64 bits");
}
