//! Which bytes an access uses, over all the threads and passes that make it.

use cudalint_base::limits::Limit;
use cudalint_domain::Bytes;
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Facts, Poly};

fn is_index(atom: &Atom) -> bool {
    matches!(atom.kind(), AtomKind::Index { .. })
}

/// The greatest or the least value over all indices, where it grows or falls with each.
fn extreme(facts: &Facts, poly: &Poly, is_high: bool) -> Option<Poly> {
    let mut poly = poly.clone();
    for _ in 0..6 + Limit::NestedIndices.value() {
        let Some(atom) = poly.atoms().find(|it| is_index(it)).cloned() else { break };
        let AtomKind::Index { low, high, .. } = atom.kind() else { break };
        let (slope, rest) = poly.split(&atom.clone().into())?;
        let direction = facts.range(&slope);
        let is_linear = [&slope, &rest].iter().all(|it| it.find(&|inner| *inner == atom).is_none());
        (is_linear && (direction.low >= 0 || direction.high <= 0)).then_some(())?;
        poly = poly.replace(&atom, if (direction.low >= 0) == is_high { high } else { low });
    }
    (!poly.sources().has_index()).then_some(poly)
}

/// The last offset that a test such as `i < n` lets through.
fn last_allowed(guard: &Condition, offset: &Poly, size: &Poly) -> Option<Poly> {
    let Condition::NonNegative(room) = guard else { return None };
    Some(offset + &(room * size)).filter(|last| !last.sources().has_index())
}

/// A range that holds all the bytes that an access may use, in terms of the symbols that are `common` to all threads.
pub(super) fn hull(facts: &Facts, offset: &Poly, size: &Poly, common: impl Fn(&Atom) -> bool) -> Bytes {
    let is_common = |it: &Poly| it.symbols().iter().all(&common);
    let [first, last] = [false, true].map(|is_high| extreme(facts, offset, is_high).filter(is_common));
    let allowed =
        facts.conditions_on_indices(&|_| true).iter().find_map(|it| last_allowed(it, offset, size).filter(is_common));
    let last = match (last, allowed) {
        (Some(last), Some(allowed)) if facts.proves_at_most(&last, &allowed) => Some(last),
        (last, allowed) => allowed.or(last),
    };
    let range = facts.range(offset);
    (first.unwrap_or(range.low.into()), &last.unwrap_or(range.high.into()) + size)
}

/// Some bytes that an access is sure to use: those of the first and of the last index that get to it.
pub(super) fn reached(facts: &Facts, offset: &Poly, size: &Poly) -> Vec<Bytes> {
    let guards = facts.conditions_on_indices(&|_| true);
    let at_corner = |poly: &Poly, is_high: bool| {
        let mut corner = |atom: &Atom| match atom.kind() {
            AtomKind::Index { low, .. } if !is_high => Some(low.clone()),
            AtomKind::Index { high, attained: true, .. } => Some(high.clone()),
            _ => None,
        };
        (0..Limit::NestedIndices.value()).fold(poly.clone(), |poly, _| poly.substitute(&mut corner))
    };
    let passes = |guard: &Condition, is_high: bool| {
        let guard = guard.substitute(&mut |it| is_index(it).then(|| at_corner(&it.clone().into(), is_high)));
        facts.decide(&guard) == Answer::Yes
    };
    let corners = [false, true].into_iter().filter(|is_high| guards.iter().all(|it| passes(it, *is_high)));
    let mut offsets = Vec::from_iter(corners.map(|is_high| at_corner(offset, is_high)));
    let [first, last] = [false, true].map(|is_high| at_corner(offset, is_high));
    // Where the indices cover every element between the two, one of them is the last that a guard lets through.
    let count = offset.atoms().fold(Poly::ONE, |count, atom| match atom.kind() {
        AtomKind::Index { low, high, .. } => &count * &(high - low).plus(1),
        _ => count,
    });
    let mut binding = guards.iter().filter(|it| !passes(it, false) || !passes(it, true));
    if let (Some(only), None, true) = (binding.next(), binding.next(), &(&last - &first) + size == &count * size) {
        let is_between = |it: &Poly| facts.proves_at_most(&first, it) && facts.proves_at_most(it, &last);
        offsets.extend(last_allowed(only, offset, size).filter(is_between));
    }
    offsets.into_iter().filter(|it| !it.sources().has_index()).map(|it| (it.clone(), &it + size)).collect()
}
