//! What the analyzer knows about CUDA: the API table, and what the driver accepts.

pub mod api;
pub mod facts;

/// Declarations that stand in for system and toolkit headers.
pub const PRELUDE: &str = concat!(
    include_str!("../../prelude/std/types.h"),
    include_str!("../../prelude/std/traits.h"),
    include_str!("../../prelude/std/exception.h"),
    include_str!("../../prelude/std/utility.h"),
    include_str!("../../prelude/std/tuple.h"),
    include_str!("../../prelude/std/containers.h"),
    include_str!("../../prelude/std/memory.h"),
    include_str!("../../prelude/std/algorithm.h"),
    include_str!("../../prelude/cuda_status.h"),
    include_str!("../../prelude/cuda_vector.h"),
    include_str!("../../prelude/cuda_runtime.h"),
    include_str!("../../prelude/cuda_driver.h"),
    include_str!("../../prelude/cuda_libraries.h"),
    include_str!("../../prelude/cooperative_groups.h"),
    include_str!("../../prelude/cub_block.h"),
    include_str!("../../prelude/thrust.h"),
);

/// Where memory lives, as the driver tells it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    /// Ordinary host memory: the heap, the stack and globals.
    Pageable,
    Pinned,
    Registered,
    Device,
    /// From a stream-ordered allocator.
    Pool,
    Managed,
    /// A `__device__` or `__constant__` variable.
    Symbol,
    /// From `malloc` or `new` in a kernel.
    DeviceHeap,
    /// A CUDA array, which has a handle and no address.
    Array,
    /// A block's `__shared__` memory.
    Shared,
    /// A thread's own variables.
    Local,
}
