//! What the engine tells the rules.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::integer::IntType;
use cudalint_base::source::Span;
use cudalint_cuda::api::{HandleKind, Releaser, Role, StatusType};
use cudalint_cuda::facts::Side;
use cudalint_domain::{ChainId, Element, FunctionId, Int, Pointer, Region, Site, SiteId, Value};
use cudalint_symbolic::{Atom, Poly};

use crate::arguments::ArgumentEvent;
use crate::contents::ContentsEvent;
use crate::hazard::Hazard;
use crate::kernel::{Footprint, WideIndex};
use crate::library::LibraryEvent;
use crate::schedule::Observation;
use crate::tensor::TensorEvent;
use crate::threads::ThreadEvent;

#[derive(Debug)]
pub enum Event<'a> {
    /// Before a region is made.
    Allocate {
        site: &'a Site,
        size: &'a Argument,
        element: Option<&'a Element>,
    },
    /// Before memory is released, on the host or in a kernel.
    Release {
        site: &'a Site,
        releaser: Releaser,
        target: &'a Argument,
    },
    /// Before a handle is destroyed.
    Destroy {
        site: &'a Site,
        kind: HandleKind,
        target: &'a Argument,
    },
    /// A pointer or handle given to a call that does not end it, or to a kernel.
    Use(&'a Use<'a>),
    /// A library's algorithm uses `size` bytes, from where this argument points.
    Range {
        site: &'a Site,
        argument: &'a Argument,
        position: usize,
        size: &'a Poly,
        writes: bool,
    },
    Transfer(&'a Transfer),
    Access(&'a Access),
    /// One path dereferences a pointer on the host and in this launch, and it may be to this device memory.
    BothSides {
        host: &'a Site,
        launch: &'a Site,
        region: &'a Region,
    },
    Launch(&'a Launch),
    /// After a kernel has run.
    Hazard(&'a Hazard, &'a Launch),
    /// After a kernel in which no thread strides: all the counts that its indices are meant to reach.
    Guards(&'a Launch, &'a [Guard]),
    /// Before this launch or after it, the program works out what its grid leaves of one of those counts.
    RemainderComputed(&'a Site),
    /// A kernel uses in 64 bits an index that it has computed in a narrower type.
    Widen {
        site: &'a Site,
        launch: &'a Launch,
        value: &'a Poly,
        ty: IntType,
    },
    /// After a kernel has run.
    WideIndex(&'a WideIndex, &'a Launch),
    /// After a kernel has run, for each of `all` its accesses. `loaded` are the symbols that it has read from memory.
    Footprint {
        access: &'a Footprint,
        launch: &'a Launch,
        all: &'a [Footprint],
        loaded: &'a [Atom],
    },
    /// A kernel computes with what it has read here from a variable that nothing has set.
    UnsetLocal {
        site: &'a Site,
        name: Name,
        declared: Span,
    },
    /// A shuffle within segments of this many lanes.
    Shuffle {
        site: &'a Site,
        width: i128,
    },
    /// A library routine is told how many elements its operands have.
    Count {
        site: &'a Site,
        count: &'a Argument,
        operands: &'a [&'a Argument],
    },
    /// A typed pointer is advanced by a number that a `sizeof` went into.
    Advance {
        site: &'a Site,
        pointer: &'a Argument,
        by: &'a Int,
    },
    /// A call reads fields of a parameter struct that were never set.
    UnsetFields {
        site: &'a Site,
        parameters: &'a Argument,
        fields: &'a [Name],
    },
    Status(&'a Site, StatusEvent<'a>),
    /// A loop has recorded an event on one stream after another, and nothing has waited for it in between.
    WaitsForLastRecord {
        wait: &'a Site,
        record: &'a Site,
    },
    Tensor(&'a Site, TensorEvent<'a>),
    Thread(&'a Site, ThreadEvent<'a>),
    Argument(&'a Site, ArgumentEvent<'a>),
    Library(&'a Site, LibraryEvent<'a>),
    Contents(&'a Site, ContentsEvent<'a>),
    /// This work goes to the default stream.
    IgnoredStream(&'a Site, Ignored<'a>),
    /// All that a call or a host access shows about streams, captures and graphs.
    Schedule {
        site: &'a Site,
        /// How many wrappers have only passed the call's arguments on.
        hops: u8,
        observations: &'a [Observation],
    },
    /// An entry point has ended with a resource that was not released.
    Leak {
        region: &'a Region,
        how: Leak,
    },
}

#[derive(Debug)]
pub enum StatusEvent<'a> {
    /// The call is a statement of its own.
    Dropped,
    /// Stored in a variable that is never read.
    Unread,
    /// A launch, on a path from a root of the call graph.
    Launched,
    /// Takes back the three above for this site, on all paths: something looks at the last error afterwards.
    Covered,
    /// The program clears the last error after this call or launch, and does not look at it.
    Cleared,
    /// The program may come to this launch with an earlier failure as the last error.
    FollowsFailure,
    /// Code out of sight has run before this launch, and may have called any other entry point.
    FollowsCaller,
    /// The site is an entry point, which may return with a failure as the last error.
    LeavesFailure,
    /// The call is made only while assertions are on.
    InAssertion(&'a Site),
    /// A macro evaluates the call again, after it has failed.
    Repeated,
    /// The site is a comparison.
    Compared(StatusType, StatusType),
    /// This call reads, as the last error, a failure that the program has already handled.
    Stale(&'a Site),
}

/// What shows that a function has another stream.
#[derive(Debug)]
pub enum Ignored<'a> {
    Parameter(Name, Span),
    /// This work of the function uses one of the same buffers there.
    SameBuffer(&'a Site),
    /// Takes back the finding: the host has since waited for the work.
    Awaited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leak {
    /// On every normal path, no pointer to it is left.
    Lost,
    /// Still held when the program ends, though others of its sort are released.
    Forgotten,
    /// Still held when the program ends.
    HeldAtExit,
    /// A member holds it, and neither this function, which releases others, nor any other code releases it.
    ByOwner(Span),
    /// Lost on some paths only.
    OnSomePaths,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Value,
    pub span: Span,
    /// Through how many small wrappers it has been passed down.
    pub hops: u8,
    pub element: Option<Element>,
    /// It is written as `0` or `nullptr`, with or without a cast.
    pub is_null_literal: bool,
}

impl Argument {
    /// One that the program has not written as an argument, or of which no more is known.
    pub fn new(value: Value, span: Span) -> Argument {
        Argument { value, span, hops: 0, element: None, is_null_literal: false }
    }

    pub fn int(&self) -> Option<&Int> {
        match &self.value {
            Value::Int(int) => Some(int),
            _ => None,
        }
    }

    pub fn pointer(&self) -> Pointer {
        self.value.address()
    }
}

#[derive(Debug)]
pub struct Use<'a> {
    pub site: &'a Site,
    pub argument: &'a Argument,
    pub position: usize,
    /// [`Role::Variadic`] for a kernel's argument, and [`Role::Opaque`] where the role is not known.
    pub role: Role,
    /// The call cannot do without it.
    pub required: bool,
    /// For [`Role::Scalar`], the side that the handle's pointer mode names.
    pub side: Option<Side>,
}

/// A copy or a fill, of any shape and by any API.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub site: Site,
    pub destination: End,
    /// `None` for a fill.
    pub source: Option<End>,
    /// A fill's value.
    pub value: Option<Argument>,
    /// The size or width as written, which counts units of `unit` bytes.
    pub amount: Argument,
    pub unit: Poly,
    /// In bytes.
    pub width: Poly,
    pub height: Poly,
    pub depth: Poly,
    /// The sides come from a function's name or from memory types, not from a `cudaMemcpyKind`.
    pub typed: bool,
    /// It becomes a node of a capture, and does not run now.
    pub is_captured: bool,
}

impl Transfer {
    pub fn ends(&self) -> impl Iterator<Item = &End> {
        self.source.iter().chain([&self.destination])
    }
}

#[derive(Clone, Debug)]
pub struct End {
    pub argument: Argument,
    pub is_destination: bool,
    pub form: Form,
    pub side: Option<Side>,
    /// Where the transfer starts: bytes, rows and layers.
    pub start: [Poly; 3],
    pub pitch: Option<Poly>,
    /// The rows in a layer.
    pub rows: Option<Poly>,
}

impl End {
    /// The offset in its region of the first byte, and of the byte after the last. Not for arrays.
    pub fn range(&self, transfer: &Transfer) -> Option<(Poly, Poly)> {
        let at = |x: &Poly, y: &Poly, z: &Poly| {
            let rows = if z.is_zero() { y.clone() } else { y + &(z * self.rows.as_ref()?) };
            let bytes = if rows.is_zero() { x.clone() } else { x + &(&rows * self.pitch.as_ref()?) };
            Some(&self.argument.pointer().offset + &bytes)
        };
        let [x, y, z] = &self.start;
        let last = |start: &Poly, count: &Poly| (start + count).plus(-1);
        at(x, y, z).zip(at(&(x + &transfer.width), &last(y, &transfer.height), &last(z, &transfer.depth)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Linear,
    /// The argument is the address of whatever was named as the symbol.
    Symbol,
    Array,
}

/// A load or a store, by the program's own code or by a library function on its behalf.
#[derive(Clone, Debug)]
pub struct Access {
    pub site: Site,
    pub pointer: Pointer,
    /// In bytes.
    pub size: Poly,
    /// What its type asks of the address, or 1.
    pub alignment: u64,
    pub writes: bool,
    /// The launch whose kernel makes it; `None` on the host.
    pub launch: Option<Rc<Launch>>,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub site: Site,
    pub kernel: Option<FunctionId>,
    pub grid: [Int; 3],
    pub block: [Int; 3],
    /// Of the grid and of the block, as for [`Argument::hops`].
    pub hops: [u8; 2],
    pub shared_bytes: Argument,
    pub stream: Argument,
    /// An object's value is its address.
    pub arguments: Vec<Argument>,
    /// The names of the kernel's parameters, if it is in sight.
    pub parameters: Vec<Option<Name>>,
    /// The kernel may reach pageable memory: the settings say so, or the program has asked the device.
    pub pageable_access: bool,
    /// How many decisions the path had made before it.
    pub decisions: u32,
    pub bound: Option<Bound>,
    pub grouping: Grouping,
    /// The unknown numbers in its shape that no caller and no class in sight can have bounded.
    pub unbounded: Vec<Atom>,
    /// The most dynamic shared memory that the kernel may have, where the launch may ask for more than that.
    pub shared_limit: Option<u64>,
    /// The thread that the kernel runs as: its index in its block, and its block's in the grid.
    pub thread_index: [Poly; 3],
    pub block_index: [Poly; 3],
}

impl Launch {
    /// It stands for any launch of a kernel, or any call of a device function, that is out of sight.
    pub fn is_imagined(&self) -> bool {
        self.site.span.is_built_in()
    }
}

/// Which of a launch's blocks must run together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grouping {
    pub is_cooperative: bool,
    pub cluster: Option<[u64; 3]>,
    /// The program may have allowed the kernel a cluster that is not portable.
    pub may_be_large: bool,
}

/// A kernel's `__launch_bounds__`.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub threads: u64,
    pub span: Span,
}

/// An index that depends on the block, and a count that it stays below.
#[derive(Debug, PartialEq)]
pub struct Guard {
    pub index: Poly,
    pub count: Poly,
    pub span: Span,
    /// The kernel compares the two. Otherwise, the count is the length of a buffer that it writes.
    pub is_test: bool,
}

/// What tells apart the events at one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Aspect {
    Lifetime,
    Transfer,
    Access { writes: bool },
    Launch,
    AfterKernel,
    Index,
    Count,
    UnsetFields,
    Status,
    Schedule,
    Stream,
    Tensor(u8),
    Thread(u8),
    Argument(u8),
    Library(u8),
    Contents(u8),
    Use { position: usize },
    Range { position: usize },
}

impl Event<'_> {
    /// Tells apart the events of one pass through a function. A leak has no site.
    pub(crate) fn identity(&self) -> Option<(SiteId, ChainId, Aspect)> {
        let (site, aspect) = match self {
            Event::Allocate { site, .. } | Event::Release { site, .. } | Event::Destroy { site, .. } => {
                (*site, Aspect::Lifetime)
            }
            Event::Transfer(transfer) => (&transfer.site, Aspect::Transfer),
            Event::Access(access) => (&access.site, Aspect::Access { writes: access.writes }),
            Event::BothSides { host, .. } => (*host, Aspect::AfterKernel),
            Event::Launch(launch) => (&launch.site, Aspect::Launch),
            Event::WideIndex(index, _) => (&index.product.site, Aspect::AfterKernel),
            Event::Footprint { access, .. } => (&access.site, Aspect::Index),
            Event::Guards(launch, _) => (&launch.site, Aspect::AfterKernel),
            Event::Hazard(hazard, _) => (hazard.site(), Aspect::AfterKernel),
            Event::Widen { site, .. } | Event::RemainderComputed(site) => (*site, Aspect::Index),
            Event::Count { site, .. } | Event::Shuffle { site, .. } | Event::Advance { site, .. } => {
                (*site, Aspect::Count)
            }
            Event::UnsetFields { site, .. } | Event::UnsetLocal { site, .. } => (*site, Aspect::UnsetFields),
            Event::WaitsForLastRecord { wait, .. } => (*wait, Aspect::Lifetime),
            Event::Tensor(site, event) => (*site, Aspect::Tensor(event.kind())),
            Event::Thread(site, event) => (*site, Aspect::Thread(event.kind())),
            Event::Argument(site, event) => (*site, Aspect::Argument(event.kind())),
            Event::Library(site, event) => (*site, Aspect::Library(event.kind())),
            Event::Contents(site, event) => (*site, Aspect::Contents(event.kind())),
            Event::IgnoredStream(site, _) => (*site, Aspect::Stream),
            Event::Status(site, _) => (*site, Aspect::Status),
            Event::Schedule { site, .. } => (*site, Aspect::Schedule),
            Event::Use(used) => (used.site, Aspect::Use { position: used.position }),
            Event::Range { site, position, .. } => (*site, Aspect::Range { position: *position }),
            Event::Leak { .. } => return None,
        };
        Some((site.id(), site.stack.id, aspect))
    }
}
