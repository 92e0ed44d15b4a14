//! What the engine tells the rules.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::hash::{mix, name_key};
use cudalint_base::integer::IntType;
use cudalint_base::limits::Limit;
use cudalint_base::source::{Origin, Sources, Span};
use cudalint_cuda::api::{Api, HandleKind, Releaser, Role, StatusType};
use cudalint_cuda::facts::Side;
use cudalint_project::Project;
use cudalint_symbolic::{Answer, Atom, Condition, Facts, Poly};
use rustc_hash::FxHashMap;

use crate::assumption::{Assumption, Claim};
use crate::engine::{FunctionId, Int, Pointer, Region, RegionId, State, Value};
use crate::finding::Harvest;
use crate::hazard::Hazard;
use crate::program::Type;
use crate::schedule::Observation;

pub trait Observer {
    /// Whether to run the function of this name and place as an entry point.
    fn admits_entry(&mut self, _name: Name, _span: Span) -> bool {
        true
    }
    fn event(&mut self, event: &Event, moment: &Moment);
    /// A path is at a statement that the project watches.
    fn visit(&mut self, _visit: &Visit, _moment: &Moment) {}
    /// How much it has made of the running entry point's events so far.
    fn mark(&self) -> usize {
        0
    }
    /// The values in the events since `mark` have turned out wrong, and that code will be run again.
    fn rewind(&mut self, _mark: usize) {}
    /// All the paths of an entry point have been followed. Region ids mean nothing beyond this. Returns the names of the
    /// functions that are worth running again with no caller.
    fn entry_ended(&mut self) -> Vec<Span>;
    /// Asks for the entry point that has ended to be run again, as if the function of this name passed any values at all to
    /// its callees.
    fn next_trial(&mut self) -> Option<Span> {
        None
    }
}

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
    Transfer(&'a Transfer),
    Access(&'a Access),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leak {
    /// On every normal path, no pointer to it is left.
    Lost,
    /// Still held when the program ends, though others of its sort are released.
    Forgotten,
    /// Still held when the program ends.
    HeldAtExit,
    /// Lost on some paths only.
    OnSomePaths,
}

/// A call or an expression, and the calls that led to it. It is never in the prelude, if any caller is outside it.
#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    /// Of the function called; empty for an expression.
    pub name: Name,
    pub name_span: Span,
    pub origin: Origin,
    pub api: Option<&'static Api>,
    pub stack: Stack,
}

impl Site {
    /// Tells apart the places in one function, whoever calls it.
    pub fn key(&self) -> u64 {
        let place = mix(u64::from(self.name_span.start) << 32 | u64::from(self.span.end), name_key(&self.name));
        mix(place, name_key(&self.stack.function))
    }

    /// Also tells apart the chains of calls that lead to one place.
    pub fn key_with_callers(&self) -> u64 {
        mix(self.key(), self.stack.key)
    }
}

pub type Stack = Rc<StackFrame>;

#[derive(Debug)]
pub struct StackFrame {
    pub function: Name,
    /// Of the name in its definition.
    pub span: Span,
    /// The call, and the frame that made it.
    pub caller: Option<(Span, Stack)>,
    /// Tells apart the chains of calls.
    pub key: u64,
    pub depth: u32,
    /// The function may be compiled for the device.
    pub is_device_code: bool,
}

impl StackFrame {
    pub(crate) fn root(function: Name, span: Span) -> StackFrame {
        StackFrame { function, span, caller: None, key: 0, depth: 0, is_device_code: false }
    }

    /// The depth of the innermost call that both are in. Two calls from one place, as of two destructors, are not one.
    pub fn depth_in_common(&self, other: &StackFrame) -> u32 {
        self.chain().find(|mine| other.chain().any(|theirs| std::ptr::eq(theirs, *mine))).map_or(0, |frame| frame.depth)
    }

    /// This frame and those of its callers.
    pub fn chain(&self) -> impl Iterator<Item = &StackFrame> {
        std::iter::successors(Some(self), |frame| frame.caller.as_ref().map(|(_, caller)| &**caller))
    }
}

/// What a pointer points to, before any cast to `void*`.
#[derive(Clone, Debug)]
pub struct Element {
    pub ty: Type,
    pub size: Poly,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Value,
    pub span: Span,
    /// Through how many small wrappers it has been passed down.
    pub hops: u8,
    pub element: Option<Element>,
}

impl Argument {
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
    /// The kernel may reach pageable memory: the settings say so, or the program has asked the device.
    pub pageable_access: bool,
    /// How many decisions the path had made before it.
    pub decisions: u32,
    pub bound: Option<Bound>,
    /// The unknown numbers in its shape that no caller and no class in sight can have bounded.
    pub unbounded: Vec<Atom>,
    /// The most dynamic shared memory that the kernel may have, where the launch may ask for more than that.
    pub shared_limit: Option<u64>,
    /// The thread that the kernel runs as: its index in its block, and its block's in the grid.
    pub thread_index: [Poly; 3],
    pub block_index: [Poly; 3],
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

/// What a path holds at a statement.
pub struct Visit {
    pub site: Site,
    pub when: When,
    /// By name. The value of an array or an object is its address.
    pub variables: Vec<(String, Type, Value)>,
    /// The limits that the entry point has met so far, oldest first.
    pub cuts: Vec<(Limit, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Before,
    After,
}

/// The path at the time of an event.
pub struct Moment<'a> {
    pub state: &'a State,
    pub project: &'a Project,
    /// What the whole path rests on, beside the assumptions that it has made on its way.
    pub(crate) premise: Option<Assumption>,
    /// Tells apart the passes of the open loops.
    pub(crate) pass: u64,
    /// Where the program reads each of its inputs, by the symbol's id.
    pub inputs: &'a FxHashMap<u64, Span>,
}

impl Moment<'_> {
    /// Oldest first.
    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.premise.iter().chain(self.state.assumptions.iter())
    }

    /// What the region's kind, extent and life rest on.
    pub fn assumptions_about(&self, region: &Region) -> impl Iterator<Item = Assumption> {
        let is_open = |it: &&Rc<Condition>| !self.facts().is_free(it.poly()) && self.facts().decide(it) != Answer::Yes;
        let made = region.presence.as_ref().filter(is_open).and(region.allocation());
        let made = made.map(|it| Assumption { claim: Claim::Allocated, span: it.site.span });
        region.assumed.as_deref().cloned().into_iter().chain(made)
    }

    /// The same for all the paths that have this event in the same call and the same pass of each loop.
    pub fn meeting_point(&self, event: &Event) -> u64 {
        mix(event.key(), self.pass)
    }

    pub fn facts(&self) -> &Facts {
        &self.state.facts
    }

    /// The region, unless the path has never made it.
    pub fn region(&self, id: RegionId) -> Option<&Region> {
        self.state.region(id).filter(|region| self.state.is_present(region) != Answer::No)
    }

    pub fn target(&self, argument: &Argument) -> Option<&Region> {
        self.region(argument.pointer().region)
    }
}

impl Event<'_> {
    /// Tells apart the events of one pass through a function.
    pub(crate) fn key(&self) -> u64 {
        let (site, detail) = match self {
            Event::Allocate { site, .. } | Event::Release { site, .. } | Event::Destroy { site, .. } => (*site, 0),
            Event::Transfer(transfer) => (&transfer.site, 1),
            Event::Access(access) => (&access.site, 2 + usize::from(access.writes)),
            Event::Launch(launch) => (&launch.site, 4),
            Event::Guards(launch, _) => (&launch.site, 40),
            Event::Widen { site, .. } | Event::RemainderComputed(site) => (*site, 41),
            Event::Count { site, .. } | Event::Advance { site, .. } => (*site, 5),
            Event::UnsetFields { site, .. } => (*site, 6),
            Event::Status(site, _) => (*site, 7),
            Event::Hazard(hazard, _) => (hazard.site(), 40),
            Event::Schedule { site, .. } => (*site, 30),
            Event::Leak { .. } => return 0,
            Event::Use(used) => (used.site, 100 + used.position),
        };
        mix(site.key_with_callers(), detail as u64)
    }
}

/// What the analyzer needs of the rules.
pub trait Rules: Sync {
    /// A new judge, for one unit.
    fn judge<'a>(&'a self, sources: &'a Sources) -> Box<dyn Judge + 'a>;
}

/// Makes findings of one unit's events.
pub trait Judge: Observer {
    fn finish(self: Box<Self>) -> Harvest;
}
