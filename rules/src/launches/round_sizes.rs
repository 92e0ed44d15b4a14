//! Shows an overrun of a buffer whose counts are not known, by giving them all one round number.
//!
//! A project may have rules for its counts that cannot be seen, such as `rows <= columns` or `n % 256 == 0`. Equal,
//! round counts meet any such rule. It may also keep a count very small, or very large as a pitch is, so nothing is
//! reported if the buffer is enough for either extreme.

use cudalint_events::Launch;
use cudalint_symbolic::{Atom, AtomKind, Case, Op, Poly, Source};

use super::witness::{self, Inputs};
use crate::report::Report;
use crate::sizes::former_sizes;

/// A count that every usual size of block divides.
const ROUND: i128 = 1024;
const ODD: i128 = ROUND + 1;
const EXTREMES: [i128; 2] = [2, 1 << 20];

/// A case in which `past_end` is positive. It must pass `is_likely`, unless it is that of the first thread of the
/// launch.
pub(super) fn overrun<'a>(
    report: &Report<'a>,
    launch: &Launch,
    [offset, extent, past_end]: [&Poly; 3],
    is_likely: &dyn Fn(&Case) -> bool,
) -> Option<Case<'a>> {
    let shape = witness::shape(launch);
    let empty = former_sizes(extent, &[&[offset][..], &shape].concat());
    let mut counts = unknown_counts(&[extent]);
    if counts.is_empty() || shape[..3].iter().any(|blocks| blocks.find(&is_odd_share).is_some()) {
        return None;
    }
    let search = |counts: &[Atom], empty: &[Atom], offset: &Poly, accepts: &dyn Fn(&Case) -> bool| {
        let with = |size: i128, excess: &Poly, accepts: &dyn Fn(&Case) -> bool| {
            witness::thread(report, launch, excess, Inputs::Equal { size, counts, empty }, accepts)
        };
        let is_shown = |size: i128, excess: &Poly| with(size, excess, &|_| true).is_some();
        let case = with(ROUND, past_end, &|case| accepts(case) && has_same_counts(case, offset, extent))?;
        // A little too far may show only that the count is never round, as where it is always odd.
        let is_sure =
            is_far(&case, offset, extent) || (case.inputs_in(&[extent]).len() == 1 && is_shown(ODD, past_end));
        let fits = |size: i128| !is_shown(size, past_end) && is_shown(size, &Poly::ONE);
        (is_sure && !EXTREMES.into_iter().any(fits)).then_some(case)
    };
    if let Some(case) = search(&counts, &[], offset, is_likely) {
        return Some(case);
    }
    counts.retain(|it| !empty.contains(it));
    if !empty.is_empty()
        && let Some(case) = search(&counts, &empty, offset, is_likely)
    {
        return Some(case);
    }
    // The first thread is in every launch, so its overrun owes nothing to the launch's own counts.
    let of_first = offset.substitute(&mut |atom| {
        matches!(atom.kind(), AtomKind::Index { source: Source::Thread | Source::Block, .. }).then_some(Poly::ZERO)
    });
    of_first.as_constant().is_none().then_some(())?;
    let indices = launch.thread_index.iter().chain(&launch.block_index);
    let is_first = |case: &Case| indices.clone().all(|index| case.value(index) == Some(0));
    counts = unknown_counts(&[&[extent][..], &shape].concat());
    counts.retain(|it| !empty.contains(it));
    search(&counts, &empty, &of_first, &is_first)
}

fn unknown_counts(polys: &[&Poly]) -> Vec<Atom> {
    let mut counts = Vec::new();
    for symbol in polys.iter().flat_map(|it| it.symbols()) {
        if symbol.sources().has(Source::Opaque) && !counts.contains(&symbol) {
            counts.push(symbol);
        }
    }
    counts
}

/// A division that leaves a remainder of a round count.
fn is_odd_share(atom: &Atom) -> bool {
    matches!(atom.kind(), AtomKind::Op(Op::Div, _, by) if by.as_constant().is_none_or(|it| it.count_ones() != 1))
}

/// Whether the offset and the extent depend on the very same counts, and each has at least the round size.
fn has_same_counts(case: &Case, offset: &Poly, extent: &Poly) -> bool {
    let (reaching, counts) = (case.inputs_in(&[offset]), case.inputs_in(&[extent]));
    case.value(extent).is_some_and(|bytes| bytes > 0)
        && !counts.is_empty()
        && reaching.len() == counts.len()
        && counts.iter().all(|count| count.1 >= ROUND && reaching.contains(count))
}

/// Whether the offset is past the end by a quarter of the buffer or more.
fn is_far(case: &Case, offset: &Poly, extent: &Poly) -> bool {
    case.value(offset).zip(case.value(extent)).is_some_and(|(at, end)| 4 * at >= 5 * end)
}
