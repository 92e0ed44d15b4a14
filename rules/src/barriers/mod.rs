//! Rules about how the threads of a block wait for each other.

pub mod divergent_barrier;
pub mod global_memory_race;
pub mod shared_memory_race;
pub mod warp_mask;
