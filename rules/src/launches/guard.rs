//! A test such as `i < n` that lets a thread through which leaves its buffer, for sizes that are not known.

use cudalint_events::{Access, Launch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Op, Poly};

use super::witness;
use crate::report::Report;

/// Whether the highest thread that a test lets through is past the end. `Some(true)` where the grid is sure to have that
/// thread, and `Some(false)` where it has whenever it is rounded up.
pub(super) fn admits_overrun(access: &Access, launch: &Launch, extent: &Poly, report: &Report) -> Option<bool> {
    let (facts, shape) = (report.facts(), witness::shape(launch));
    let [grid, block] = [shape[0], shape[3]].map(|size| facts.simplify(size));
    let (thread, before) = (launch.thread_index[0].as_atom()?, &launch.block_index[0] * &block);
    let decisions = Vec::from_iter(report.path.decisions_since(launch.decisions));
    let highest = decisions.iter().find_map(|decision| {
        let Condition::NonNegative(room) = decision else { return None };
        Some(&(room + &before) + &launch.thread_index[0]).filter(|it| !it.sources().has_index())
    })?;

    let mut at_highest = |atom: &Atom| (atom == thread).then(|| &highest - &before);
    let reached = (&access.pointer.offset + &access.size).substitute(&mut at_highest);
    let is_known = |atom: &Atom| [extent, &grid].iter().any(|it| it.symbols().contains(atom));
    if !reached.symbols().iter().all(is_known) || reached.sources().has_index() {
        return None;
    }
    let sizes = facts.with_sizes(&[extent, &grid]).given(&Condition::NonNegative(highest.clone()))?;
    let passes = |it: &&Condition| {
        it.poly().sources().has_index() && sizes.decide(&it.substitute(&mut at_highest)) == Answer::Yes
    };
    (decisions.iter().all(passes) && sizes.proves_less(extent, &reached)).then_some(())?;

    let threads = &grid * &block;
    if sizes.proves_less(&highest, &threads) {
        return Some(true);
    }
    let is_rounded = |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Div, _, by) if *by == block);
    let counts = Vec::from_iter(highest.symbols().into_iter().map(Poly::from));
    let may_be_odd = report.path.decisions_since(0).all(|it| {
        it.poly()
            .find(&|atom| matches!(atom.kind(), AtomKind::Op(Op::Rem | Op::And, of, _) if counts.contains(of)))
            .is_none()
    });
    (grid.find(&is_rounded).is_some() && may_be_odd && sizes.proves_at_most(&highest, &threads)).then_some(false)
}
