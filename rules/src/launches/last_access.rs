//! Finds an overrun by the last thread that passes a kernel's test of its index, where the sizes are not known:
//!
//! ```text
//! if (i <= n) data[i] = 0;  // thread `n` passes, and `data` has `n` elements
//! ```

use cudalint_events::{Access, Launch};
use cudalint_symbolic::{Answer, Atom, AtomKind, Condition, Facts, Op, Poly};

use super::{rounded_up, witness};
use crate::report::Report;

/// An access by the highest thread that the kernel's tests let through.
pub(super) struct LastAccess<'a> {
    /// That thread's index in the grid.
    highest: Poly,
    /// The offset of the byte after the access.
    reached: Poly,
    grid: Poly,
    block: Poly,
    /// The path's facts, with the extent and the grid taken to be positive.
    sizes: Facts,
    /// The kernel also tests a flag or data on the way, which may say how large a buffer is.
    is_conditional: bool,
    report: &'a Report<'a>,
}

impl<'a> LastAccess<'a> {
    pub fn of(access: &Access, launch: &Launch, extent: Option<&Poly>, report: &'a Report) -> Option<LastAccess<'a>> {
        let (facts, shape) = (report.facts(), witness::shape(launch));
        let [grid, block] = [shape[0], shape[3]].map(|size| facts.simplify(size));
        let thread = launch.thread_index[0].as_atom().filter(|_| grid.as_constant().is_none() || extent.is_some())?;
        access.pointer.offset.find(&|atom| atom == thread)?;
        let before = &launch.block_index[0] * &block;
        let decisions = Vec::from_iter(report.path.decisions_since(launch.decisions));
        let highest = decisions.iter().find_map(|decision| {
            let Condition::NonNegative(room) = decision else { return None };
            Some(&(room + &before) + &launch.thread_index[0]).filter(|it| !it.sources().has_index())
        })?;

        let mut at_highest = |atom: &Atom| (atom == thread).then(|| &highest - &before);
        let reached = (&access.pointer.offset + &access.size).substitute(&mut at_highest);
        let sizes = facts.with_sizes(&Vec::from_iter(extent.into_iter().chain([&grid])));
        let sizes = sizes.given(&Condition::NonNegative(highest.clone()))?;
        let (on_index, others): (Vec<_>, Vec<_>) =
            decisions.into_iter().partition(|it| it.poly().sources().has_index());
        let counts = highest.symbols();
        let is_apart = |it: &&Condition| it.poly().symbols().iter().all(|symbol| !counts.contains(symbol));
        let passes = |it: &&Condition| sizes.decide(&it.substitute(&mut at_highest)) == Answer::Yes;
        let (is_reached, is_conditional) =
            (on_index.iter().all(passes) && others.iter().all(is_apart), !others.is_empty());
        is_reached.then_some(LastAccess { highest, reached, grid, block, sizes, is_conditional, report })
    }

    /// `None` unless the access is past the end. `Some(true)` where the grid is sure to have this thread, and
    /// `Some(false)` where it has it only for a count that is no multiple of the block.
    pub fn overruns(&self, extent: &Poly) -> Option<bool> {
        let is_known = |atom: &Atom| [extent, &self.grid].iter().any(|it| it.symbols().contains(atom));
        let is_comparable = self.reached.symbols().iter().all(is_known) && !self.reached.sources().has_index();
        (is_comparable && !self.is_conditional && self.sizes.proves_less(extent, &self.reached)).then_some(())?;
        let threads = &self.grid * &self.block;
        if self.sizes.proves_less(&self.highest, &threads) {
            return Some(true);
        }
        let is_rounded = |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Div, _, by) if *by == self.block);
        let may_have_it = self.grid.find(&is_rounded).is_some() && self.sizes.proves_at_most(&self.highest, &threads);
        (may_have_it && self.may_be_odd()).then_some(false)
    }

    /// Whether this thread lies beyond the count that the grid is rounded up from. It then exists only for some counts,
    /// so the test or the grid is wrong whatever the extent of the buffer is:
    ///
    /// ```text
    /// scale<<<(n + 255) / 256, 256>>>(data, n);  // with `if (i <= n)` in the kernel
    /// ```
    pub fn is_by_spare_thread(&self, extent: Option<&Poly>) -> bool {
        let is_spare = |(count, per_block): (Poly, Poly)| {
            per_block == self.block && (&self.highest - &count).as_constant().is_some_and(|beyond| beyond >= 0)
        };
        rounded_up(&self.grid).is_some_and(is_spare)
            && self.may_be_odd()
            && !extent.is_some_and(|extent| self.sizes.proves_at_most(&self.reached, extent))
    }

    /// The path has not tested whether the count is a multiple of anything.
    fn may_be_odd(&self) -> bool {
        let counts = Vec::from_iter(self.highest.symbols().into_iter().map(Poly::from));
        let is_remainder =
            |atom: &Atom| matches!(atom.kind(), AtomKind::Op(Op::Rem | Op::And, of, _) if counts.contains(of));
        self.report.path.decisions_since(0).all(|it| it.poly().find(&is_remainder).is_none())
    }
}
