//! Rules about how many bytes a call or an access takes.

pub mod access_out_of_bounds;
pub mod argument_type_mismatch;
pub mod copy_out_of_bounds;
pub mod mapping_granularity;
pub mod memset_value_truncated;
pub mod pitch_mismatch;
pub mod size_overflow;
pub mod size_unit_mismatch;
pub mod sizeof_mismatch;
pub mod uninitialized_params;

use cudalint_domain::{Element, Region, Unit};
use cudalint_events::Argument;
use cudalint_symbolic::{Atom, AtomKind, Facts, Op, Poly, Source};

use crate::report::Report;

/// The values of `reached` and `extent` in some run along this path in which the first is the greater. `sizes` are
/// taken to be positive.
pub(crate) fn exceeds(facts: &Facts, reached: &Poly, extent: &Poly, sizes: &[&Poly]) -> Option<[Poly; 2]> {
    if let Some(excess) = (reached - extent).as_constant() {
        return (excess > 0).then(|| [reached, extent].map(|size| facts.simplify(size)));
    }
    let positive: Vec<_> = sizes.iter().copied().chain([extent]).collect();
    facts.witness([reached, extent], &|facts, [reached, extent]| {
        // An empty buffer shows that a size which is not known may be 0 too.
        if extent.is_zero() && reached.sources().has_unknown() {
            return false;
        }
        let positive: Vec<_> = positive.iter().map(|size| facts.simplify(size)).collect();
        let taken = facts.with_sizes(&positive.iter().collect::<Vec<_>>());
        // Ranges allow more than any input gives.
        taken.proves_less(extent, reached) && taken.has_model([])
    })
}

/// The numbers that decide whether a buffer is kept or allocated anew, as in `if (size < n) resize(n)`, and that its use
/// does not depend on. Such a test expects them to be 0 at the first use.
pub(crate) fn former_sizes(extent: &Poly, used: &[&Poly]) -> Vec<Atom> {
    let is_unused =
        |symbol: &Atom| symbol.sources().has(Source::Opaque) && used.iter().all(|it| !it.symbols().contains(symbol));
    let is_kept = |arm: &Poly| arm.symbols().iter().any(is_unused);
    let tested = extent.atoms().flat_map(|atom| match atom.kind() {
        AtomKind::Choice(test, yes, no) if is_kept(yes) != is_kept(no) => test.poly().symbols().into_iter().collect(),
        _ => Vec::new(),
    });
    tested.filter(|it| is_unused(it) && it.bounds().high > 1).collect()
}

/// The path has divided one of the numbers in a size and tested the outcome, or has given the size to a check out of sight.
fn has_tested_remainder(size: &Poly, report: &Report) -> bool {
    let own = size.symbols();
    let divides = |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Rem | Op::And | Op::Div, whole, _) if whole == size || whole.symbols().iter().any(|it| own.contains(it)));
    report.facts().is_restricted(size) || report.path.decisions_since(0).any(|it| it.poly().find(&divides).is_some())
}

/// What a buffer holds: by the pointer's type, by the type that it was allocated as, or by the `sizeof` in its size.
fn element(argument: &Argument, region: &Region) -> Option<Element> {
    argument.element.clone().or_else(|| {
        let allocation = region.allocation()?;
        allocation.element.clone().or_else(|| match allocation.size.as_ref()?.unit() {
            Unit::Bytes(scale) => Some(Element { ty: scale.ty.clone(), size: scale.size.clone() }),
            _ => None,
        })
    })
}
