//! What a running kernel does with its thread's index: the bounds that it is held to, and where it is widened.

use cudalint_base::limits::Limit;
use cudalint_base::source::Span;
use cudalint_domain::{Int, Pointer, Site, Value};
use cudalint_events::{Event, Guard, Launch};
use cudalint_sema::Type;
use cudalint_symbolic::{Poly, Range, Source};
use cudalint_syntax::ir::BinaryOp;
use rustc_hash::FxHashSet;

use super::{Control, Cx, Flow, MemoryAccess, Operation, Tracker};

/// The bounds that the running kernel holds its index to.
#[derive(Default)]
pub(crate) struct Guards {
    found: Vec<Guard>,
    /// It asks for the grid's size, or compares its index in a loop, so it may cover more than one grid.
    strides: bool,
}

/// The divisions whose remainder one entry point deals with, by the ids of values.
#[derive(Default)]
pub(crate) struct Remainders {
    /// Counts whose remainder is taken, and quotients that are multiplied back.
    computed: FxHashSet<u64>,
    /// Each launch that has guards, with its counts and the sizes of its grid.
    launches: Vec<(Site, Vec<u64>)>,
}

#[derive(Default)]
pub(crate) struct Indices {
    guards: Guards,
    remainders: Remainders,
}

impl Tracker for Indices {
    type Path = ();

    fn access(&mut self, cx: &mut Cx, access: &MemoryAccess) {
        if access.writes && !cx.is_muted {
            self.note_store(cx, access.address, access.size, access.span);
        }
    }

    #[inline]
    fn flow(&mut self, cx: &mut Cx, flow: &Flow) {
        match flow {
            Flow::Widened { value, from, span } => self.note_widening(cx, value, from, *span),
            Flow::BuiltInVariable(name) => self.guards.strides |= cx.is_in_kernel() && *name == "gridDim",
            _ => {}
        }
    }

    fn operator(&mut self, cx: &mut Cx, &Operation { op, operands, values: [a, b], ty, span }: &Operation) {
        if ty.integer().is_some_and(|ty| ty.bits == 64) {
            operands.iter().for_each(|operand| self.note_widening(cx, &operand.value, &operand.ty, operand.span));
        }
        self.note_comparison(cx, op, &a.poly, &b.poly, span);
        self.note_remainder(op, a, b);
    }

    #[inline]
    fn control(&mut self, cx: &mut Cx, control: &Control) {
        if let Control::KernelEnded { launch, is_complete } = control {
            self.report_guards(cx, launch, *is_complete);
        }
    }

    fn end(&mut self, cx: &mut Cx) {
        self.report_remainders(cx);
    }
}

impl Indices {
    /// A program that works out what a division has left over means to deal with it.
    fn note_remainder(&mut self, op: BinaryOp, a: &Int, b: &Int) {
        let divides = |quotient: &Int, by: &Int| quotient.divisor() == Some(&by.poly);
        let value = match op {
            BinaryOp::Rem | BinaryOp::BitAnd if !a.poly.sources().has_index() => a,
            BinaryOp::Mul if divides(a, b) => a,
            BinaryOp::Mul if divides(b, a) => b,
            _ => return,
        };
        self.remainders.computed.insert(value.poly.id());
    }

    fn report_remainders(&mut self, cx: &mut Cx) {
        let Remainders { computed, launches } = std::mem::take(&mut self.remainders);
        for (site, _) in launches.iter().filter(|(_, values)| values.iter().any(|id| computed.contains(id))) {
            cx.emit(&Event::RemainderComputed(site));
        }
    }

    fn note_comparison(&mut self, cx: &mut Cx, op: BinaryOp, a: &Poly, b: &Poly, span: Span) {
        if cx.context.launch.is_none() {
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
            self.guards.strides |= cx.is_in_loop();
            // `i <= n - 1` has the count n, and `i <= n` most likely means the same.
            let count = bound.plus((!is_strict && bound.constant_part() == -1).into());
            self.note_guard(Guard { index: index.clone(), count, span, is_test: true });
        }
    }

    /// The length of a buffer that is written says how far the index should go.
    fn note_store(&mut self, cx: &mut Cx, address: &Pointer, size: &Poly, span: Span) {
        if cx.context.launch.is_some()
            && address.offset.sources().has(Source::Block)
            && let Some(extent) = cx.state.region(address.region).and_then(|region| region.extent.as_ref())
            && let Some((index, count)) = address.offset.exact_div(size).zip(extent.exact_div(size))
        {
            self.guards.strides |= cx.is_in_loop();
            self.note_guard(Guard { index, count, span, is_test: false });
        }
    }

    fn note_guard(&mut self, guard: Guard) {
        let guards = &mut self.guards;
        guards.strides |= Limit::Guards.is_passed(guards.found.len() + 1);
        if !guards.strides && !guards.found.contains(&guard) {
            guards.found.push(guard);
        }
    }

    /// On the host's path again, after a run that got to the kernel's end.
    fn report_guards(&mut self, cx: &mut Cx, launch: &Launch, is_complete: bool) {
        let Guards { mut found, strides } = std::mem::take(&mut self.guards);
        // What a function is given is for its callers to say, and each of them runs the launch again.
        let is_unknown = |guard: &Guard| guard.count.sources().has(Source::Opaque);
        if launch.site.stack.caller.is_none() && found.iter().any(is_unknown) && !cx.is_root() {
            found.clear();
        }
        if is_complete && !strides && !found.is_empty() {
            cx.emit(&Event::Guards(launch, &found));
            let divided = launch.grid.iter().filter(|size| size.divisor().is_some()).map(|size| &size.poly);
            let values = found.iter().map(|guard| &guard.count).chain(divided).map(Poly::id).collect();
            self.remainders.launches.push((launch.site.clone(), values));
        }
    }

    /// A value is about to be used in 64 bits.
    fn note_widening(&mut self, cx: &mut Cx, value: &Value, from: &Type, span: Span) {
        if let Some(launch) = cx.context.launch.as_ref()
            && let Some((ty, value)) = from.integer().filter(|ty| ty.bits == 32).zip(value.poly())
            && value.sources().has_index()
            && value.bounds().high > Range::of(ty).high
            && !cx.is_muted
        {
            let (launch, site) = (launch.clone(), cx.site_at(span));
            cx.emit(&Event::Widen { site: &site, launch: &launch, value, ty });
        }
    }
}

#[cfg(test)]
mod tests {
    use cudalint_events::Event;

    use crate::testing::events;

    fn uses(source: &str) -> Vec<String> {
        events(source, |event| match event {
            Event::Guards(launch, guards) => {
                guards.iter().map(|it| (launch.site.clone(), format!("below {:?}", it.count.as_constant()))).collect()
            }
            Event::RemainderComputed(site) => vec![((*site).clone(), "remainder".to_owned())],
            Event::Widen { site, .. } => vec![((*site).clone(), "widened".to_owned())],
            _ => Vec::new(),
        })
    }

    #[test]
    fn a_guard_is_told_unless_the_kernel_strides() {
        let source = r"
            __global__ void once(int n) { if (blockIdx.x * 32 + threadIdx.x < n) return; }
            __global__ void strides(int n) { for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32) {} }
            void run() {
                once<<<3, 32>>>(100);
                strides<<<3, 32>>>(100);
            }";
        assert_eq!(uses(source), ["4: below Some(100)"]);
    }

    #[test]
    fn a_remainder_is_noted_wherever_the_host_computes_it() {
        let source = r"
            __global__ void once(int n) { if (blockIdx.x * 32 + threadIdx.x < n) return; }
            int run() {
                int n = 100;
                once<<<n / 32, 32>>>(n);
                return n % 32;
            }";
        assert_eq!(uses(source), ["4: below Some(100)", "4: remainder"]);
    }

    #[test]
    fn an_index_that_may_not_fit_32_bits_is_told_where_it_is_widened() {
        let source = r"
            __global__ void fill(char* out) {
                out[blockIdx.x * 4096] = 0;
                out[(size_t)blockIdx.x * 4096] = 0;
            }
            void run(char* out) { fill<<<1 << 21, 1>>>(out); }";
        assert_eq!(uses(source), ["2: widened"]);
    }
}
