//! Rules about a launch's shape, and about how far its threads reach.

pub mod empty_launch;
pub mod grid_too_small;
mod grouping;
pub mod inconsistent_guard;
pub mod index_overflow;
pub mod kernel_out_of_bounds;
pub mod large_size;
mod last_access;
pub mod launch_args_swapped;
pub mod launch_limit;
pub mod misaligned_access;
mod overrun;
mod round_sizes;
pub mod shared_memory_size;
pub mod uninitialized_local;
mod witness;

use cudalint_domain::Int;
use cudalint_symbolic::{AtomKind, Condition, Op, Poly};

const WARP: i128 = 32;

/// The blocks of a grid, or the threads of a block.
fn total(sizes: &[Int; 3]) -> Poly {
    sizes.iter().fold(Poly::ONE, |product, axis| &product * &axis.poly)
}

/// The count that a number of blocks is rounded up from, and the share of each block.
/// For `(n + 127) / 128`, those are `n` and 128.
fn rounded_up(blocks: &Poly) -> Option<(Poly, Poly)> {
    // `n / 128 + (n % 128 > 0)`
    let with_remainder = blocks.atoms().find_map(|atom| {
        let AtomKind::Op(Op::Div, count, share) = atom.kind() else { return None };
        let rest = Poly::apply(Op::Rem, count, share);
        let tests = [Condition::less(&Poly::ZERO, &rest), Condition::truth(&rest)];
        tests
            .iter()
            .any(|test| *blocks == &Poly::from(atom.clone()) + &test.value())
            .then(|| (count.clone(), share.clone()))
    });
    if with_remainder.is_some() {
        return with_remainder;
    }
    let whole = blocks.constant_part();
    let quotient = blocks.plus(-whole);
    let AtomKind::Op(Op::Div, dividend, share) = quotient.as_atom()?.kind() else { return None };
    let count = (dividend + &share.times(whole - 1)).plus(1);
    // What is rounded down, as in `n / 128`, gives a count that is less by nearly a share.
    let is_plain = share.as_constant().map_or_else(
        || share.symbols().iter().all(|it| !count.symbols().contains(it)),
        |share| count.constant_part() > 1 - share,
    );
    is_plain.then(|| (count, share.clone()))
}
