//! Rules about how the threads of a block wait for each other.

pub mod divergent_barrier;
pub mod shared_memory_race;
pub mod warp_mask;

use cudalint_domain::Site;
use cudalint_events::Launch;

/// How many of the calls that lead from the kernel to a site are worth showing.
fn calls_in_kernel(site: &Site, launch: &Launch) -> u8 {
    site.stack.depth.saturating_sub(launch.site.stack.depth + 1).min(2) as u8
}
