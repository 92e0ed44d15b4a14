//! Faults in how the threads of a block work together, each with threads that meet it.

use std::fmt;

use cudalint_base::Name;
use cudalint_domain::Site;

#[derive(Clone, Debug)]
pub enum Hazard {
    /// Nothing orders two threads' accesses to this byte of a shared variable. The offset is `None` where the size of
    /// its elements is not known.
    Race { first: Party, second: Party, variable: Option<Name>, offset: Option<i64> },
    /// One thread passes a barrier by, and goes on to a statement that another runs after waiting there.
    Skipped { barrier: Site, waits: Thread, skips: Thread, block: [i64; 3] },
    /// The writer never gets to its store or to the barrier, and the reader relies on that store.
    Abandoned { barrier: Site, reader: Party, writer: Party, block: [i64; 3] },
    /// A thread calls a warp function with a mask that lacks its lane.
    Mask { call: Site, mask: u32, thread: Thread },
    /// The mask of this call names a thread that passes it by and waits at the barrier.
    Awaited { call: Site, mask: u32, absent: Thread, barrier: Site },
    /// Two threads read one address of global memory and store to it. Each has its block.
    Update { first: (Party, [i64; 3]), second: (Party, [i64; 3]) },
}

impl Hazard {
    pub fn site(&self) -> &Site {
        match self {
            Hazard::Race { second, .. } => &second.site,
            Hazard::Skipped { barrier, .. } | Hazard::Abandoned { barrier, .. } => barrier,
            Hazard::Mask { call, .. } | Hazard::Awaited { call, .. } => call,
            Hazard::Update { second, .. } => &second.0.site,
        }
    }

    pub fn is_divergence(&self) -> bool {
        matches!(self, Hazard::Skipped { .. } | Hazard::Abandoned { .. })
    }
}

/// One thread's access to shared memory, or to global memory in a [`Hazard::Update`].
#[derive(Clone, Debug)]
pub struct Party {
    pub site: Site,
    pub thread: Thread,
    pub touch: Touch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    Atomic,
}

pub const WARP: i64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub index: [i64; 3],
    /// Its place in the block, with `x` counting fastest.
    pub rank: i64,
    /// How many axes the block has.
    pub axes: usize,
}

impl Thread {
    pub fn warp(self) -> i64 {
        self.rank / WARP
    }

    pub fn lane(self) -> i64 {
        self.rank % WARP
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.axes, self.index) {
            (1, [x, ..]) => write!(out, "thread {x}"),
            (2, [x, y, _]) => write!(out, "thread ({x}, {y})"),
            (_, [x, y, z]) => write!(out, "thread ({x}, {y}, {z})"),
        }
    }
}
