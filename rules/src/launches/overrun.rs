//! Whether an access in a kernel leaves its buffer, and how to say so.

use cudalint_analyzer::event::{Access, Launch};
use cudalint_analyzer::source::Span;
use cudalint_analyzer::symbolic::{Answer, Atom, AtomKind, Case, Op, Poly, Source};

use super::witness::{self, Inputs};
use crate::Severity;
use crate::report::Report;

/// A larger buffer than this is no likely result of an input.
const MAX_LIKELY_BYTES: i128 = 1 << 33;

pub(super) struct Overrun {
    /// "thread 3 of block 1 writes element 1000 of 1000"
    pub story: String,
    /// The inputs that it takes. With none, every run that gets here has the fault.
    pub inputs: Vec<(Span, i128)>,
    pub is_before_start: bool,
}

impl Overrun {
    pub fn severity(&self) -> Severity {
        if self.inputs.is_empty() { Severity::Error } else { Severity::Warning }
    }
}

pub(super) fn find(access: &Access, launch: &Launch, extent: &Poly, report: &Report) -> Option<Overrun> {
    let offset = &access.pointer.offset;
    if offset.sources().has(Source::Widened) || offset.find(&is_loaded).is_some() {
        return None;
    }
    let verb = if access.writes { "writes" } else { "reads" };
    let past_end = &(offset + &access.size) - extent;
    let can_pass_end = report.facts().range(&past_end).high > 0;
    let before_start = (report.facts().range(offset).low < 0).then(|| -offset);
    if !can_pass_end && before_start.is_none() {
        return None;
    }
    let counts = rounded_counts(launch, extent);
    for excess in can_pass_end.then_some(&past_end).into_iter().chain(&before_start) {
        // An input that indexes a buffer of fixed size, or one that is not spread over threads, has a range that its
        // user is meant to know.
        let is_spread = offset.sources().has(Source::Thread) || offset.sources().has(Source::Block);
        let accepts = |case: &Case| {
            let has_inputs = |poly| !case.inputs_in(&[poly]).is_empty();
            let bytes = case.value(extent);
            bytes.is_some_and(|bytes| bytes >= 0)
                && (!has_inputs(excess) || (is_spread && has_inputs(extent) && bytes < Some(MAX_LIKELY_BYTES)))
        };
        let Some(case) = witness::thread(report, launch, excess, Inputs::Any(&counts), &accepts) else { continue };
        let [offset, size, extent] = [offset, &access.size, extent].map(|poly| case.value(poly).unwrap_or(0));
        let place = match size > 0 && offset % size == 0 && extent % size == 0 {
            true => format!("element {} of {}", offset / size, extent / size),
            false => format!("{size} bytes at offset {offset} of {extent}"),
        };
        let inputs = witness::inputs(report, &case, excess);
        let numbers: Vec<_> = inputs.iter().map(|(_, value)| value.to_string()).collect();
        let story = format!("{} {verb} {place}", witness::who(launch, &case));
        let story = match &numbers[..] {
            [] => story,
            [only] => format!("with a size of {only}, {story}"),
            _ => format!("with sizes of {}, {story}", numbers.join(", ")),
        };
        return Some(Overrun { story, inputs, is_before_start: offset < 0 });
    }
    (can_pass_end && past_end.sources().has(Source::Opaque) && last_thread_overruns(access, launch, extent, report))
        .then(|| Overrun {
            story: format!("the last thread {verb} too far, whatever the sizes"),
            inputs: Vec::new(),
            is_before_start: false,
        })
}

/// The unknown numbers in a buffer's size, if the grid is divided from those alone. A program that rounds a count up to
/// whole blocks expects it to be any number.
fn rounded_counts(launch: &Launch, extent: &Poly) -> Vec<Atom> {
    let is_unknown = |atom: &Atom| matches!(atom.kind(), AtomKind::Symbol(Source::Opaque));
    let counts: Vec<_> = extent.atoms().filter(|atom| is_unknown(atom)).cloned().collect();
    let is_rounded = |atom: &Atom| match atom.kind() {
        AtomKind::Op(Op::Div, count, _) => count.constant_part() != 0 && count.find(&is_unknown).is_some(),
        _ => false,
    };
    let shape = witness::shape(launch);
    let (grid, block) = shape.split_at(3);
    let is_free = grid.iter().any(|size| size.find(&is_rounded).is_some())
        && block.iter().all(|size| size.find(&|atom| counts.contains(atom)).is_none());
    if is_free { counts } else { Vec::new() }
}

/// A value too large to follow, or one that has wrapped.
fn is_loaded(atom: &Atom) -> bool {
    matches!(atom.kind(), AtomKind::Symbol(_)) && atom.sources().has_index()
}

/// A proof for sizes that are not known, as in a library.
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
    let mut decisions = report.moment.state.decisions_since(launch.decisions);
    decisions.all(|it| it.poly().sources().has_index() && facts.decide(&it.substitute(&mut last)) == Answer::Yes)
        && facts.with_sizes(&witness::shape(launch)).proves_less(extent, &reached)
}
