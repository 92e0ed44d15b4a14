use cudalint_cuda::api::HandleKind;
use cudalint_cuda::facts::MAX_THREADS_PER_BLOCK;
use cudalint_domain::Int;
use cudalint_events::finding::Severity;
use cudalint_events::{Event, Launch};
use cudalint_symbolic::{Atom, AtomKind, Op, Poly};

use super::{WARP, total};
use crate::Rule;
use crate::draft::Basis;
use crate::report::Report;

pub static RULE: Rule = Rule {
    name: "launch-args-swapped",
    severity: Severity::Warning,
    enabled_by_default: true,
    summary: "A launch's parameters are in the wrong order",
    explanation: "\
The order is grid, block, dynamic shared memory, stream. With the first two swapped, the number of threads is the same,
so small tests pass. The launch is refused once the data needs more than 1024 blocks.

Put the number of blocks first.

The rule reports a block size that was computed by dividing by the grid size, and a stream given as the size of shared
memory. It is silent where the block size is a constant number of whole warps, or is known to fit.",
};

pub fn check(event: &Event, report: &mut Report) {
    let Event::Launch(launch) = event else { return };
    if report.path.target(&launch.shared_bytes).is_some_and(|it| it.handle() == Some(HandleKind::Stream)) {
        report
            .warning(&launch.site, "this launch is given a stream as its size of dynamic shared memory")
            .help("put a size of 0 before the stream");
    }
    if is_swapped(launch, report) {
        report
            .warning(&launch.site, "this launch has the number of blocks where the threads of a block belong")
            .based_on(Basis::Text)
            .help("give the number of blocks first, and the threads of a block second");
    }
}

fn is_swapped(launch: &Launch, report: &Report) -> bool {
    let most = i128::from(MAX_THREADS_PER_BLOCK);
    let used = || launch.grid.iter().zip(&launch.block).filter(|(grid, _)| grid.poly != Poly::ONE);
    let is_block_like = |threads: i128| threads % WARP == 0 && threads <= most;
    let (grid, block) = (total(&launch.grid), total(&launch.block));
    used().next().is_some()
        && used().all(|(grid, block)| divisor(block).as_ref() == Some(&grid.poly) && divisor(grid).is_none())
        && grid.as_constant().map_or_else(|| !is_exact_quotient(&block), is_block_like)
        && match block.as_constant() {
            Some(threads) => !is_block_like(threads),
            None => report.facts().range(&block).high > most,
        }
}

fn divisor(size: &Int) -> Option<Poly> {
    size.divisor().cloned().or_else(|| match size.poly.as_atom()?.kind() {
        AtomKind::Op(Op::Div, _, divisor) => Some(divisor.clone()),
        _ => None,
    })
}

/// A division that is not rounded up, as of a table's cells by its rows, which gives each row a block.
fn is_exact_quotient(size: &Poly) -> bool {
    matches!(size.as_atom().map(Atom::kind), Some(AtomKind::Op(Op::Div, cells, _)) if cells.constant_part() == 0)
}
