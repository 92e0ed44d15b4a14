//! Rules about a launch's shape, and about how far its threads reach.

pub mod grid_too_small;
mod guard;
pub mod index_overflow;
pub mod kernel_out_of_bounds;
pub mod launch_args_swapped;
pub mod launch_limit;
mod overrun;
pub mod shared_memory_size;
mod witness;

use cudalint_domain::Int;
use cudalint_symbolic::Poly;

/// The blocks of a grid, or the threads of a block.
fn total(sizes: &[Int; 3]) -> Poly {
    sizes.iter().fold(Poly::ONE, |product, axis| &product * &axis.poly)
}
