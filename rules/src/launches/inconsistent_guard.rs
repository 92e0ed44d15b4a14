use cudalint_cuda::MemoryKind;
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Footprint, Launch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Op, Poly, Source};

use crate::Rule;
use crate::draft::Draft;
use crate::kernel_calls::wrappers_round;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "inconsistent-guard",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "An access has no test of its index, though the kernel has threads past the count",
    explanation: "\
A grid or a loop that is rounded up takes some threads past the count. The rule needs no buffer's size to see where they get
through:

- the kernel tests an index before one access, and uses that index elsewhere with no test;
- the grid is rounded up from a count that the kernel is given, and nothing tests the index;
- a vector access tests only its first element, against a length that is read from memory.

Put the test round every access. For a vector, test its last element, and handle the rest one by one.

The rule is silent where the buffer's size is known to leave room, where any other test looks at the index, and where the
program works out the remainder of the count.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Footprint { access, launch, all, loaded } = event else { return };
    if let Some((sibling, count)) = tested_sibling(access, all)
        .or_else(|| tested_index(access, all, report))
        .filter(|it| has_spare(access, &it.1) || stores_past_load(access, it.0, launch))
    {
        if !has_room(access, &count) && !is_multiple(&count, access, report) {
            let what = report.quote(access.site.span, &access.site, "this access");
            let draft =
                report.warning(&access.site, format!("{what} lacks the test of its index that another access has"));
            draft.related(sibling.site.span, "this one is made only below the count");
            draft.callers_in_kernel(&sibling.site, launch);
            finish(draft, access, launch).help("test the index here too");
        }
    } else if let Some(lanes) = vector_past_length(access, loaded) {
        let message = format!("this access takes {lanes} elements, and only the first is tested against the length");
        finish(report.warning(&access.site, message), access, launch)
            .help("test the last element, and handle the rest of the length one by one");
    } else if is_never_tested(access, all, launch, report) {
        let what = report.quote(access.site.span, &access.site, "this access");
        let message = format!("{what} has no test of its index against the count that the grid is rounded up from");
        finish(report.warning(&access.site, message), access, launch)
            .caused_by_text(launch.site.span)
            .help("return at once in the threads whose index is not below the count");
    }
}

fn finish<'d>(draft: &'d mut Draft, access: &Footprint, launch: &Launch) -> &'d mut Draft {
    let calls = wrappers_round(&access.site, launch);
    let outermost = access.site.stack.chain().filter_map(|it| it.caller.as_ref()).take(calls.into()).last();
    draft
        .up(calls)
        .related(launch.site.span, "in this launch")
        .caused_by_text(outermost.map_or(access.site.span, |it| it.0))
}

/// The terms with an index in them, and the others.
fn split(poly: &Poly) -> (Poly, Poly) {
    let indexed = poly.terms_where(|_, factors| factors.iter().any(|it| it.sources().has_index()));
    (indexed.clone(), poly - &indexed)
}

/// The index and the count of a test `index < count`, where the count is known only at run time.
fn bound(test: &Condition) -> Option<(Poly, Poly)> {
    let Condition::NonNegative(room) = test else { return None };
    let (index, rest) = split(room);
    let is_bound =
        index.sources().has(Source::Thread) && index.monomials().all(|it| it.0 < 0) && rest.as_constant().is_none();
    is_bound.then(|| (-&index, rest.plus(1)))
}

/// Names each counter by its bounds, so that two loops over one range have the same counter.
fn canonical(poly: &Poly) -> Poly {
    poly.substitute(&mut |atom| match atom.kind() {
        AtomKind::Index { source: Source::Counter, low, high, .. } => {
            let serial = canonical(low).id() ^ canonical(high).id().rotate_left(1);
            Some(Atom::index(serial, Source::Counter, low.clone(), high.clone(), true).into())
        }
        _ => None,
    })
}

/// Whether the offset goes by a loop whose bounds have the thread's index. The loop's condition is then its test:
///
/// ```text
/// for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = 0;
/// ```
fn is_in_own_loop(access: &Footprint) -> bool {
    let is_own = |atom: &Atom| match atom.kind() {
        AtomKind::Index { source: Source::Counter, low, high, .. } => (low + high).sources().has(Source::Thread),
        _ => false,
    };
    access.offset.find(&is_own).is_some()
}

/// For an access with no test, another to the same place that has one, and the count that it is kept below. An access
/// that is made only past the count shows that the buffer is padded, and then there is none.
///
/// ```text
/// float x = i < n ? data[i] : 0;  // the sibling
/// data[i] = 2 * x;
/// ```
fn tested_sibling<'a>(access: &Footprint, all: &'a [Footprint]) -> Option<(&'a Footprint, Poly)> {
    let is_tested = is_in_own_loop(access) || access.tests.iter().any(|it| it.poly().sources().has_index());
    let place = (!is_tested).then(|| canonical(&access.offset))?;
    let siblings = Vec::from_iter(all.iter().filter(|it| it.region == access.region && canonical(&it.offset) == place));
    // A test that this access alone has may hide one of the index, as in floating point.
    siblings.iter().filter(|it| access.tests.iter().all(|own| it.tests.contains(own))).find_map(|sibling| {
        let (test, (_, count)) = sibling
            .tests
            .iter()
            .find_map(|it| Some((it, bound(it)?)).filter(|it| is_part(&it.1.0, &sibling.offset)))?;
        let is_padded = siblings.iter().any(|it| it.tests.contains(&test.negated()));
        (!is_padded).then_some((*sibling, count))
    })
}

/// As [`tested_sibling`], where the tested access may be to another buffer. The offset must be that very index, and the
/// extent unknown:
///
/// ```text
/// float x = i < n ? in[i] : 0;
/// out[i] = x;
/// ```
fn tested_index<'a>(access: &Footprint, all: &'a [Footprint], report: &Report) -> Option<(&'a Footprint, Poly)> {
    let is_global = report.region(access.region).is_some_and(|it| it.kind != Some(MemoryKind::Shared));
    (access.tests.is_empty() && access.extent.is_none() && is_global && !access.offset.sources().has(Source::Counter))
        .then_some(())?;
    let own = split(&access.offset).0;
    let tested = all.iter().find_map(|sibling| {
        let mut bounds = sibling.tests.iter().filter_map(|it| Some((it, bound(it)?)));
        Some((sibling, bounds.find(|(_, (index, _))| index * &access.size == own)?))
    });
    let (sibling, (test, (_, count))) = tested?;
    (!all.iter().any(|it| it.tests.contains(&test.negated()))).then_some((sibling, count))
}

/// Whether an offset grows with an index, by every term of it.
fn is_part(index: &Poly, offset: &Poly) -> bool {
    index.monomials().all(|(_, own)| offset.monomials().any(|(_, factors)| own.iter().all(|it| factors.contains(it))))
}

/// The counts that the grid or a loop in this offset is rounded up from, each with the share of one block or pass.
fn rounded_counts(offset: &Poly) -> impl Iterator<Item = (Poly, Poly)> {
    offset.symbols().into_iter().filter_map(|atom| match atom.kind() {
        AtomKind::Index { source: Source::Block | Source::Counter, low, high, .. } if low.is_zero() => {
            super::rounded_up(&high.plus(1))
        }
        _ => None,
    })
}

/// Whether some thread's index passes the count.
fn has_spare(access: &Footprint, count: &Poly) -> bool {
    rounded_counts(&access.offset).any(|it| it.0 == *count)
}

/// Whether a kernel with no launch in sight stores, with no test, to a place that it loads only below a count. The test
/// of the load shows that the place may lie outside the buffer.
fn stores_past_load(access: &Footprint, sibling: &Footprint, launch: &Launch) -> bool {
    let sources = access.offset.sources();
    let is_same = sibling.region == access.region && sources.has(Source::Block) && !sources.has(Source::Counter);
    launch.is_imagined() && is_same && access.writes && !sibling.writes
}

/// Whether the buffer is taken to be padded: its extent does not depend on the count, or is rounded up as far as the
/// index is.
fn has_room(access: &Footprint, count: &Poly) -> bool {
    let is_rounded = |atom: &Atom| match atom.kind() {
        AtomKind::Op(Op::Div | Op::Rem, _, by) if is_finer(by, access) => false,
        AtomKind::Op(Op::Div | Op::Rem | Op::And | Op::Shr, a, _) => shares_symbol(a, count),
        _ => false,
    };
    access.extent.as_ref().is_some_and(|extent| !shares_symbol(extent, count) || extent.find(&is_rounded).is_some())
}

fn shares_symbol(a: &Poly, b: &Poly) -> bool {
    let others = b.symbols();
    a.symbols().iter().any(|it| others.contains(it))
}

/// Whether a rounding to this many is finer than that of the grid or the loop.
fn is_finer(by: &Poly, access: &Footprint) -> bool {
    by.as_constant().is_some_and(|by| rounded_counts(&access.offset).any(|it| it.1.as_constant() > Some(by)))
}

/// Whether the count may be known to fill whole blocks: it has a constant factor, or the host has tested a remainder of
/// it, or has given it to a check that cannot be read.
fn is_multiple(count: &Poly, access: &Footprint, report: &Report) -> bool {
    let is_remainder = |atom: &Atom| match atom.kind() {
        AtomKind::Op(Op::Rem, _, by) if is_finer(by, access) => false,
        kind => matches!(kind, AtomKind::Op(Op::Rem | Op::And, a, _) if shares_symbol(a, count)),
    };
    let is_zero = |it: &Condition| report.facts().decide(&Condition::Zero(it.poly().clone())) != Answer::No;
    report.facts().is_restricted(count)
        || report.facts().conditions_on(&is_remainder).iter().any(is_zero)
        || count.content() > 1
}

/// Whether the count is, on some path, a number as it is loaded or a difference of such:
///
/// ```text
/// int length = starts[row + 1] - starts[row];
/// ```
fn is_from_memory(count: &Poly, loaded: &[Atom]) -> bool {
    match count.as_atom().map(Atom::kind) {
        Some(AtomKind::Choice(_, yes, no)) => is_from_memory(yes, loaded) || is_from_memory(no, loaded),
        _ => count.content() == 1 && count.constant_part() == 0 && count.atoms().all(|it| loaded.contains(it)),
    }
}

/// The number of elements in a vector access, if only its first is tested against a length that is read from memory:
///
/// ```text
/// if (4 * i < lengths[row]) sum(reinterpret_cast<float4*>(data)[i]);
/// ```
fn vector_past_length(access: &Footprint, loaded: &[Atom]) -> Option<i128> {
    let (size, (indexed, _)) = (access.size.as_constant()?, split(&access.offset));

    // `for (i = first; i < length; i += step)` counts its passes up to `(length - 1 - first) / step`.
    let of_loops = access.offset.symbols().into_iter().filter_map(|atom| {
        let AtomKind::Index { source: Source::Counter, high, .. } = atom.kind() else { return None };
        let AtomKind::Op(Op::Div, room, step) = high.as_atom()?.kind() else { return None };
        bound(&Condition::NonNegative(room - &(step * &Poly::from(atom.clone()))))
    });
    let mut bounds = access.tests.iter().filter_map(bound).chain(of_loops).filter(|it| is_part(&it.0, &indexed));
    let (index, count) = bounds.next().filter(|it| is_from_memory(&it.1, loaded) && bounds.next().is_none())?;
    let is_other = |it: &Condition| {
        bound(it).is_none()
            && shares_symbol(it.poly(), &count)
            && it.poly().find(&|it| matches!(it.kind(), AtomKind::Op(..))).is_some()
    };
    let lanes = index.content();
    let is_whole = (1..=size / 2)
        .any(|element| lanes * element == size && !(&indexed - &index.times(element)).sources().has(Source::Thread));
    (is_whole && !access.tests.iter().any(is_other)).then_some(lanes)
}

/// The kernel is given the count that its grid is rounded up from, which its users may choose, and nothing tests that axis.
fn is_never_tested(access: &Footprint, all: &[Footprint], launch: &Launch, report: &Report) -> bool {
    let is_given = |count: &Poly| launch.arguments.iter().any(|it| it.value.poly() == Some(count));
    let is_open = |it: &Atom| launch.unbounded.contains(it) || it.is_symbol(Source::Input);
    let is_untested = |axis: &Atom| {
        let may_test = |test: &Condition| bound(test).is_none() || test.poly().symbols().contains(axis);
        !all.iter().any(|it| it.tests.iter().any(may_test))
    };
    let is_clamped = access.offset.find(&|it| matches!(it.kind(), AtomKind::Op(..) | AtomKind::Choice(..))).is_some();
    access.extent.is_none()
        && !is_clamped
        && !access.offset.sources().has(Source::Counter)
        && access.offset.symbols().into_iter().filter(is_untested).any(|axis| {
            rounded_counts(&axis.into()).any(|(count, _)| {
                let is_chosen = count.as_constant().is_none() && count.symbols().iter().all(is_open);
                is_chosen && is_given(&count) && !is_multiple(&count, access, report)
            })
        })
}
