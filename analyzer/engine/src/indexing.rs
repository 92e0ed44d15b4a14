//! What a running kernel does with its thread's index: the bounds that it is held to, and where it is widened.

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Pointer, Site, Value};
use cudalint_events::{Event, Guard, Launch};
use cudalint_sema::Type;
use cudalint_symbolic::{Atom, AtomKind, Poly, Range, Source};
use cudalint_syntax::ir::BinaryOp;
use rustc_hash::FxHashSet;

use super::Engine;
use crate::operand::Operand;

/// Of the kernel that is running.
#[derive(Default)]
pub(super) struct Guards {
    found: Vec<Guard>,
    /// It asks for the grid's size, or compares its index in a loop, so it may cover more than one grid.
    pub strides: bool,
}

/// Of one entry point, by the ids of values.
#[derive(Default)]
pub(super) struct Remainders {
    /// Counts whose remainder is taken, and quotients that are multiplied back.
    computed: FxHashSet<u64>,
    /// Each launch that has guards, with its counts and the sizes of its grid.
    launches: Vec<(Site, Vec<u64>)>,
}

impl Engine<'_> {
    /// The unknown numbers in a launch's shape that whoever uses the project may choose.
    pub(super) fn unbounded_in<'a>(&mut self, sizes: impl Iterator<Item = &'a Int>) -> Vec<Atom> {
        let mut unknown: Vec<_> = sizes.flat_map(|size| size.poly.symbols()).collect();
        unknown.retain(|atom| {
            matches!(atom.kind(), AtomKind::Symbol(Source::Opaque))
                && !self.provenance.is_kept_by_project(atom.id())
                && !self.state.facts.is_restricted(&atom.clone().into())
        });
        if unknown.is_empty() || self.is_root() { unknown } else { Vec::new() }
    }

    /// A program that works out what a division has left over means to deal with it.
    pub(super) fn note_remainder(&mut self, op: BinaryOp, a: &Int, b: &Int) {
        let divides = |quotient: &Int, by: &Int| quotient.divisor() == Some(&by.poly);
        let value = match op {
            BinaryOp::Rem | BinaryOp::BitAnd if !a.poly.sources().has_index() => a,
            BinaryOp::Mul if divides(a, b) => a,
            BinaryOp::Mul if divides(b, a) => b,
            _ => return,
        };
        self.kernels.remainders.computed.insert(value.poly.id());
    }

    pub(super) fn report_remainders(&mut self) {
        let Remainders { computed, launches } = std::mem::take(&mut self.kernels.remainders);
        for (site, _) in launches.iter().filter(|(_, values)| values.iter().any(|id| computed.contains(id))) {
            self.emit(&Event::RemainderComputed(site));
        }
    }

    pub(super) fn note_comparison(&mut self, op: BinaryOp, a: &Poly, b: &Poly, span: Span) {
        if self.launch.is_none() {
            return;
        }
        let (index, bound, is_strict) = match (op, b.sources().has_index()) {
            (BinaryOp::Lt | BinaryOp::Ge, false) => (a, b, true),
            (BinaryOp::Le | BinaryOp::Gt, false) => (a, b, false),
            (BinaryOp::Gt | BinaryOp::Le, true) => (b, a, true),
            (BinaryOp::Ge | BinaryOp::Lt, true) => (b, a, false),
            _ => return,
        };
        if index.sources().has(Source::Block) && !bound.sources().has_index() {
            self.kernels.guards.strides |= self.frame.loops > 0;
            // `i <= n - 1` has the count n, and `i <= n` most likely means the same.
            let count = bound.plus((!is_strict && bound.constant_part() == -1).into());
            self.note_guard(Guard { index: index.clone(), count, span, is_test: true });
        }
    }

    /// The length of a buffer that is written says how far the index should go.
    pub(super) fn note_store(&mut self, address: &Pointer, size: &Poly, span: Span) {
        if self.launch.is_some()
            && address.offset.sources().has(Source::Block)
            && let Some(extent) = self.state.region(address.region).and_then(|region| region.extent.as_ref())
            && let Some((index, count)) = address.offset.exact_div(size).zip(extent.exact_div(size))
        {
            self.kernels.guards.strides |= self.frame.loops > 0;
            self.note_guard(Guard { index, count, span, is_test: false });
        }
    }

    fn note_guard(&mut self, guard: Guard) {
        let guards = &mut self.kernels.guards;
        guards.strides |= Limit::Guards.is_passed(guards.found.len() + 1);
        if !guards.strides && !guards.found.contains(&guard) {
            guards.found.push(guard);
        }
    }

    /// On the host's path again, after a run that got to the kernel's end.
    pub(super) fn report_guards(&mut self, launch: &Launch, is_complete: bool) {
        let Guards { mut found, strides } = std::mem::take(&mut self.kernels.guards);
        // What a function is given is for its callers to say, and each of them runs the launch again.
        let is_unknown = |guard: &Guard| guard.count.sources().has(Source::Opaque);
        if launch.site.stack.caller.is_none() && found.iter().any(is_unknown) && !self.is_root() {
            found.clear();
        }
        if is_complete && !strides && !found.is_empty() {
            self.emit(&Event::Guards(launch, &found));
            let divided = launch.grid.iter().filter(|size| size.divisor().is_some()).map(|size| &size.poly);
            let values = found.iter().map(|guard| &guard.count).chain(divided).map(Poly::id).collect();
            self.kernels.remainders.launches.push((launch.site.clone(), values));
        }
    }

    /// A value is about to be used in 64 bits.
    pub(super) fn note_widening(&mut self, value: &Value, from: &Type, span: Span) {
        if let Some(launch) = self.launch.as_ref()
            && let Some((ty, value)) = from.integer().filter(|ty| ty.bits == 32).zip(value.poly())
            && value.sources().has_index()
            && value.bounds().high > Range::of(ty).high
            && !self.is_muted()
        {
            let (launch, site) = (launch.clone(), self.site_at(span));
            self.emit(&Event::Widen { site: &site, launch: &launch, value, ty });
        }
    }

    pub(super) fn note_operands_widened(&mut self, operands: [&Operand; 2], to: &Type) {
        if to.integer().is_some_and(|ty| ty.bits == 64) {
            operands.iter().for_each(|operand| self.note_widening(&operand.value, &operand.ty, operand.span));
        }
    }
}
