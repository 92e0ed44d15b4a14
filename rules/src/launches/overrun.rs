//! Whether an access in a kernel leaves its buffer, and how to say so.

use cudalint_base::source::Span;
use cudalint_events::finding::Severity;
use cudalint_events::{Access, Launch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Case, Op, Poly, Source};

use super::last_access::LastAccess;
use super::round_sizes;
use super::witness::{self, Inputs};
use crate::report::Report;
use crate::wording;

/// No user is likely to give an input that makes a buffer this large.
const MAX_LIKELY_BYTES: i128 = 1 << 33;
/// The bytes of a `float4`, the widest usual load.
const WIDEST_VECTOR: i128 = 16;

pub(super) struct Overrun {
    /// "thread 3 of block 1 writes element 1000 of 1000"
    pub story: String,
    /// The inputs that it takes. With none, every run that gets here has the fault.
    pub inputs: Vec<(Span, i128)>,
    pub is_before_start: bool,
    /// The fault needs a size that is no multiple of the block's, and nothing shows that such a size occurs.
    pub needs_spare_threads: bool,
}

impl Overrun {
    pub fn severity(&self) -> Severity {
        if self.inputs.is_empty() && !self.needs_spare_threads { Severity::Error } else { Severity::Warning }
    }
}

pub(super) fn find(access: &Access, launch: &Launch, extent: &Poly, report: &Report) -> Option<Overrun> {
    let (offset, extent) = (&report.facts().simplify(&access.pointer.offset), &report.facts().simplify(extent));
    if offset.sources().has(Source::Widened) || offset.find(&is_untracked_index).is_some() {
        return None;
    }
    let past_end = &(offset + &access.size) - extent;
    let can_pass_end = report.facts().range(&past_end).high > 0;
    let before_start = (report.facts().range(offset).low < 0).then(|| -offset);
    let counts = rounded_counts(launch, extent);
    let is_likely = |case: &Case| is_likely(case, launch, offset, extent);
    let shown = |excess: &Poly| {
        let case = witness::thread(report, launch, excess, Inputs::Any(&counts), &is_likely)?;
        Some(in_case(&case, access, launch, [offset, extent, excess], report))
    };
    let mut excesses = can_pass_end.then_some(&past_end).into_iter().chain(&before_start);
    if let Some(overrun) = excesses.find_map(shown) {
        return Some(overrun);
    }
    (can_pass_end && past_end.sources().has(Source::Opaque)).then_some(())?;
    for_all_sizes(access, launch, extent, report).or_else(|| {
        let case = round_sizes::overrun(report, launch, [offset, extent, &past_end], &is_likely)?;
        Some(in_case(&case, access, launch, [offset, extent, &past_end], report))
    })
}

fn in_case(
    case: &Case,
    access: &Access,
    launch: &Launch,
    [offset, extent, excess]: [&Poly; 3],
    report: &Report,
) -> Overrun {
    let [offset, size, extent] = [offset, &access.size, extent].map(|poly| case.value(poly).unwrap_or(0));
    let element =
        report.region(access.pointer.region).and_then(|it| case.value(&it.allocation()?.element.as_ref()?.size));
    let inputs = witness::inputs(report, case, excess);
    let numbers: Vec<_> = inputs.iter().map(|(_, value)| value.to_string()).collect();
    let story = format!(
        "{} {} {}",
        witness::who(launch, case),
        wording::verb(access.writes),
        place(offset, size, extent, element)
    );
    let story = match &numbers[..] {
        [] => story,
        [only] => format!("with a size of {only}, {story}"),
        _ => format!("with sizes of {}, {story}", numbers.join(", ")),
    };
    Overrun { story, inputs, is_before_start: offset < 0, needs_spare_threads: false }
}

/// A proof for sizes that are not known, as in a library.
fn for_all_sizes(access: &Access, launch: &Launch, extent: &Poly, report: &Report) -> Option<Overrun> {
    let (who, needs_spare_threads) = match last_thread_overruns(access, launch, extent, report) {
        true => ("the last thread", false),
        false => (
            "the last thread that passes the test",
            !LastAccess::of(access, launch, Some(extent), report)?.overruns(extent)?,
        ),
    };
    let when = if needs_spare_threads { "unless the size is a multiple of the block's" } else { "whatever the sizes" };
    let story = format!("{who} {} too far, {when}", wording::verb(access.writes));
    Some(Overrun { story, inputs: Vec::new(), is_before_start: false, needs_spare_threads })
}

/// "element 8 of 8" where the access lies within one element, as a field does. Otherwise "4 bytes at offset 30 of 32".
fn place(offset: i128, size: i128, extent: i128, element: Option<i128>) -> String {
    let unit = element.unwrap_or(size).max(size).max(1);
    if offset.rem_euclid(unit) + size <= unit && extent % unit == 0 {
        format!("element {} of {}", offset.div_euclid(unit), extent / unit)
    } else {
        format!("{size} bytes at offset {offset} of {extent}")
    }
}

/// Whether a case is one that the program is meant to handle. Its user must keep to a buffer of fixed size, and to the
/// relations among inputs, so an input counts only if the buffer grows with it, or if it is a block's size.
fn is_likely(case: &Case, launch: &Launch, offset: &Poly, extent: &Poly) -> bool {
    let Some(bytes) = case.value(extent).filter(|bytes| *bytes > 0 || extent.is_zero()) else { return false };
    let (in_offset, in_extent) = (case.inputs_in(&[offset]), case.inputs_in(&[extent]));
    if in_extent.is_empty() {
        return in_offset.is_empty();
    }
    let in_block = case.inputs_in(&witness::shape(launch)[3..]);
    // A vector that only straddles the end of an odd count shows a rule about alignment, and no missing guard.
    let straddles = case.value(offset).is_some_and(|at| (bytes - WIDEST_VECTOR..bytes + WIDEST_VECTOR).contains(&at));
    let is_odd = in_extent.iter().any(|(_, value)| value % 2 != 0);
    !(is_odd && straddles)
        && (offset.sources().has(Source::Thread) || offset.sources().has(Source::Block))
        && bytes < MAX_LIKELY_BYTES
        && in_offset.iter().all(|input| in_extent.contains(input) || in_block.contains(input))
}

/// The unknown numbers in a buffer's size, if the grid is divided from those alone. A program that rounds a count up to
/// whole blocks expects it to be any number.
fn rounded_counts(launch: &Launch, extent: &Poly) -> Vec<Atom> {
    let is_unknown = |atom: &Atom| launch.unbounded.contains(atom);
    let counts: Vec<_> = extent.atoms().filter(|atom| is_unknown(atom)).cloned().collect();
    let is_rounded = |atom: &Atom| match atom.kind() {
        AtomKind::Op(Op::Div, count, _) => count.constant_part() != 0 && count.find(&is_unknown).is_some(),
        AtomKind::Op(Op::Rem, count, _) => count.find(&is_unknown).is_some(),
        _ => false,
    };
    let shape = witness::shape(launch);
    let (grid, block) = shape.split_at(3);
    let is_free = grid.iter().any(|size| {
        size.find(&is_rounded).is_some() || (size.constant_part() == 1 && size.find(&is_unknown).is_some())
    }) && block.iter().all(|size| size.find(&|atom| counts.contains(atom)).is_none());
    if is_free { counts } else { Vec::new() }
}

/// Whether an atom stands for a value that depends on an index, and that was too large to follow or has wrapped.
fn is_untracked_index(atom: &Atom) -> bool {
    matches!(atom.kind(), AtomKind::Symbol(_)) && atom.sources().has_index()
}

fn last_thread_overruns(access: &Access, launch: &Launch, extent: &Poly, report: &Report) -> bool {
    let mut last = |atom: &Atom| match atom.kind() {
        AtomKind::Index { source: Source::Thread | Source::Block, high, .. } => Some(high.clone()),
        _ => None,
    };
    let reached = (&access.pointer.offset + &access.size).substitute(&mut last);
    let is_known =
        |atom: &Atom| [extent].iter().chain(&witness::shape(launch)).any(|it| it.find(&|it| it == atom).is_some());
    if reached.sources().has_index() || !reached.atoms().all(is_known) {
        return false;
    }
    let facts = report.facts();
    let mut decisions = report.path.decisions_since(launch.decisions);
    decisions.all(|it| it.poly().sources().has_index() && facts.decide(&it.substitute(&mut last)) == Answer::Yes)
        && facts.with_sizes(&witness::shape(launch)).proves_less(extent, &reached)
}
