use cudalint_domain::{RegionId, Widening};
use cudalint_events::finding::{Severity, Wanted};
use cudalint_events::{Event, Launch, WideIndex};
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

The rule reports where the program's constants or defaults take a thread past the limit. With sizes that are known only at
run time, it reports a product in an offset where the code shows that 64 bits were meant:

| The product is | And has |
|---|---|
| converted to 64 bits afterwards | three factors, or an index and an extent |
| added to a 64-bit number, or multiplied by one | three factors |
| also computed in 64 bits in the same kernel | an index and an extent |

`--fix` widens such a product where its own statement converts it. `large-size` reports the other products. The rule is silent
on those that a check bounds, and on multipliers that are large enough to be a hash's, which are meant to wrap.",
};

/// An index that leaps this far from one thread to the next is a hash or a seed.
const HASH_STEP: i128 = 1 << 28;

/// Two extents of this size overflow even an unsigned product.
const PLAUSIBLE_SIZE: i128 = (1 << 16) + 1;

pub fn check(event: &Event, report: &mut Report) {
    if let Event::WideIndex(index, launch) = event {
        return check_widening(index, launch, report);
    }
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
        .caused_by(RegionId::NULL, launch.site.id().key())
        .help("cast the first factor to `size_t`, and keep the result in 64 bits");
}

/// What shows that an index was meant to have 64 bits, in the words of the message.
pub(super) fn sign_of_width(index: &WideIndex) -> Option<&'static str> {
    let WideIndex { factors, has_index, is_highest, .. } = *index;
    match index.product.widening.map(|it| it.0) {
        _ if index.size > PLAUSIBLE_SIZE || factors < 2 => None,
        Some(Widening::Converted) if (is_highest && has_index) || factors > 2 => Some("is widened only afterwards"),
        Some(Widening::Combined) if factors > 2 => Some("then meets a 64-bit number"),
        _ => (index.is_wide_beside && has_index).then_some("in 64 bits elsewhere in this kernel"),
    }
}

fn check_widening(index: &WideIndex, launch: &Launch, report: &mut Report) {
    let (Some(sign), product) = (sign_of_width(index), &index.product) else { return };
    let what = report.quote(product.site.span, &product.site, "this product");
    let draft = report
        .warning(
            &product.site,
            format!("{what} is computed in 32 bits, and {sign}: it overflows with extents of {}", index.size),
        )
        .related(index.used, "used in an offset here")
        .related(launch.site.span, "in this launch")
        .caused_by_text(product.site.span)
        .help("widen the first factor, and keep the result in 64 bits");
    if let Some((_, statement)) = product.widening.filter(|it| !it.1.contains(product.site.span)) {
        draft.related(statement, "widened here");
    }
    // An unsigned difference may be meant to wrap back.
    let is_signed = product.ty.is_some_and(|it| it.signed);
    if product.widening.is_some() && product.is_fresh && (is_signed || product.value.monomials().all(|it| it.0 > 0)) {
        draft.fix(Wanted::Widen { product: product.site.span, is_signed });
    }
}
