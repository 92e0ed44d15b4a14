//! Finds the 32-bit products that a kernel's offsets are made of, and the least sizes with which they overflow.

use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::facts::{MAX_BLOCK, MAX_GRID};
use cudalint_domain::{Int, Product, RegionId};
use cudalint_events::{Event, Launch, WideIndex};
use cudalint_symbolic::{Atom, AtomKind, Growth, Poly, Range, Source};
use cudalint_syntax::ir::BinaryOp;
use rustc_hash::FxHashSet;

use super::{Control, Cx, Flow, Operation, Tracker};

/// No larger extent is tried.
const LARGEST_SIZE: i128 = 1 << 24;
/// A test against so large a number states the range that the program supports.
const STATED_RANGE: i128 = 1 << 30;

/// The products in the running kernel.
#[derive(Default)]
pub(crate) struct Products {
    found: Vec<WideIndex>,
    judged: FxHashSet<(Span, bool)>,
    /// The ids of the products that it computes in 64 bits.
    wide: FxHashSet<u64>,
    /// The ids of the numbers that it has read from global memory.
    loaded: FxHashSet<u64>,
}

impl Tracker for Products {
    type Path = ();

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match *flow {
            _ if !cx.is_in_kernel() => {}
            Flow::Loaded { address, value }
                if address.offset.as_constant().is_none() && is_global(cx, address.region) =>
            {
                self.loaded.insert(value.poly().and_then(Poly::as_atom).map_or(value.key(), Atom::id));
            }
            Flow::Indexed { region, index, span } if !cx.is_muted && is_global(cx, region) => {
                self.judge(cx, index, span)
            }
            _ => {}
        }
    }

    fn operator(&mut self, cx: &mut Cx, &Operation { op, values: [a, b], ty, .. }: &Operation) {
        if op == BinaryOp::Mul && cx.is_in_kernel() && ty.integer().is_some_and(|it| it.bits == 64) {
            let is_exact = a.products().is_empty() && b.products().is_empty();
            self.wide.extend(is_exact.then(|| (&a.poly * &b.poly).id()));
        }
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        if let Control::KernelEnded { launch, .. } = control {
            let Products { found, wide, .. } = std::mem::take(self);
            let is_stated = cx.state.decisions_since(0).any(|it| it.poly().constant_part().abs() >= STATED_RANGE);
            for index in found.into_iter().filter(|_| !is_stated) {
                let is_wide_beside = wide.contains(&index.product.value.id());
                cx.emit(&Event::WideIndex(&WideIndex { is_wide_beside, ..index }, launch));
            }
        }
    }
}

fn is_global(cx: &Cx, region: RegionId) -> bool {
    !matches!(cx.state.region(region).and_then(|it| it.kind), Some(MemoryKind::Local | MemoryKind::Shared))
}

impl Products {
    fn judge(&mut self, cx: &Cx, index: &Int, span: Span) {
        let Some(launch) = &cx.context.launch else { return };
        let degree = |product: &Product| product.value.monomials().map(|it| it.1.len()).max();
        let highest = index.products().iter().filter_map(degree).max();
        for product in index.products() {
            if self.judged.insert((product.site.span, product.widening.is_some())) {
                self.found.extend(self.measure(cx, launch, degree(product) == highest, product.clone(), span));
            }
        }
    }

    fn measure(&self, cx: &Cx, launch: &Launch, is_highest: bool, product: Product, span: Span) -> Option<WideIndex> {
        let (limit, facts) = (Range::of(product.ty?).high, &cx.state.facts);
        // With no launch, nothing says that the grid has more threads than the kernel's own count.
        if launch.is_imagined()
            && product.widening.is_none()
            && product.value == &launch.block_index[0] * &launch.block[0].poly
        {
            return None;
        }
        let sides = launch.block.iter().zip(MAX_BLOCK).chain(launch.grid.iter().zip(MAX_GRID).skip(1));
        let caps = Vec::from_iter(sides.map(|(side, most)| (&side.poly, i128::from(most))));
        let growth = Growth { facts, caps: &caps, widest: limit };
        let (size, value) = growth
            .least_size(&product.value, limit, LARGEST_SIZE)
            .filter(|_| facts.range(&product.value).high > limit)?;
        let grows = |atom: &&Atom| {
            growth.at(&(*atom).clone().into(), 1 << 15).is_some_and(|it| it > 1024) || atom.sources().has(Source::Block)
        };
        let is_index = |atom: &Atom| {
            let is_it = |it: &Atom| matches!(it.kind(), AtomKind::Index { .. }) || self.loaded.contains(&it.id());
            Poly::from(atom.clone()).find(&is_it).is_some()
        };
        let terms = product
            .value
            .monomials()
            .map(|(_, factors)| (factors.iter().filter(grows).count(), factors.iter().filter(grows).any(is_index)));
        let (factors, has_index) = terms.max()?;
        Some(WideIndex {
            product,
            used: cx.site_at(span).span,
            size,
            value,
            factors,
            has_index,
            is_highest,
            is_wide_beside: false,
        })
    }
}
