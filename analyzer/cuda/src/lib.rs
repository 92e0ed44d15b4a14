//! What the analyzer knows about CUDA: the API table, and what the driver accepts.

use serde::{Deserialize, Serialize};

pub mod api;
pub mod facts;
pub mod shapes;

/// Where memory lives, as the driver tells it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
