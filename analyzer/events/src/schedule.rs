//! What the engine tells the rules about queued work: on streams, in captures and in graphs.

use std::rc::Rc;

use cudalint_base::Name;
use cudalint_base::source::Span;
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::NodeKind;
use cudalint_cuda::facts::{CaptureMode, DuringCapture, FillStage, Update};
use cudalint_domain::{Pointer, RegionId, Site, Value};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

use crate::Transfer;

/// One piece of work, whether it runs at once or is a node of a graph.
#[derive(Clone, Debug)]
pub struct Task {
    pub site: Site,
    pub kind: NodeKind,
    /// Of a copy or a fill.
    pub transfer: Option<Transfer>,
    /// The kinds that the transfer's ends had at the time: the source's, then the destination's.
    pub memory: [Option<MemoryKind>; 2],
    /// What it is known to read and write.
    pub touches: Vec<Touch>,
    /// All the memory that it is given.
    pub holds: Vec<RegionId>,
    /// Where the program has written each pointer that it gives to a kernel, a copy or a fill.
    pub pointers: Vec<(RegionId, Span)>,
    /// Tasks with the same parameters have the same digest.
    pub digest: u64,
    pub sources: Vec<Watched>,
    pub links: Vec<Link>,
}

/// A way in which a task orders work, beside its place on a stream or in a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// It starts after an event, or after the last launch of an executable graph. `None` may be any.
    Waits(Option<RegionId>),
    /// It is what the event, or the next launch, waits for.
    Records(Option<RegionId>),
    /// It may wait for the host or for another stream by means that are not followed, or tell them to go on.
    Signals,
}

impl Link {
    /// Those of a graph whose nodes are not all known.
    pub const UNKNOWN: [Link; 2] = [Link::Waits(None), Link::Records(None)];
}

impl Task {
    /// A task of which only the kind is known.
    pub fn new(site: &Site, kind: NodeKind) -> Task {
        let (touches, holds, pointers, sources) = Default::default();
        let links = match kind {
            NodeKind::WaitEvent => vec![Link::Waits(None)],
            NodeKind::RecordEvent => vec![Link::Records(None)],
            NodeKind::Child => Link::UNKNOWN.into(),
            NodeKind::Host | NodeKind::Other => vec![Link::Signals],
            _ => Vec::new(),
        };
        Task {
            site: site.clone(),
            kind,
            transfer: None,
            memory: [None; 2],
            touches,
            holds,
            pointers,
            digest: 0,
            sources,
            links,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    pub region: RegionId,
    /// Offsets in the region, of the first byte and of the byte after the last. `None` is some part of it.
    pub range: Option<(Poly, Poly)>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    Atomic,
}

/// Two uses of the same bytes, with nothing to order them.
#[derive(Debug)]
pub struct Conflict {
    pub earlier: Rc<Task>,
    pub region: RegionId,
    /// The earlier use's, then the later one's.
    pub modes: [Mode; 2],
}

/// Something that the path has established at a call or an access.
#[derive(Debug)]
pub enum Observation {
    /// A node of an executable graph gets new parameters.
    NodeUpdated { how: Update, old: Rc<Task>, new: Rc<Task> },
    /// An executable graph is launched with a copy node that has had other operands at its instantiation.
    UpdatedCopyRuns { old: Rc<Task>, new: Rc<Task> },
    /// A graph is instantiated with this node in the body of a conditional node, which may not hold it.
    InConditionalBody(Rc<Task>),
    /// An executable graph is updated from a graph of another shape. Each list has the nodes that the other lacks.
    TopologyChanged { instantiated: Site, removed: Vec<Rc<Task>>, added: Vec<Rc<Task>> },
    /// An update names a node that the executable graph does not have.
    ForeignNode { why: Foreign, node: Site, instantiated: Site },
    /// The program answers a refusal of this update by instantiating again.
    Fallback(Site),
    /// The driver comes to judge a fill that was captured.
    FillJudged(Rc<Task>, FillStage),
    /// An executable graph is launched without this change to its graph.
    NotApplied { change: Site, instantiated: Site },
    /// A graph is launched with a node that holds this region, whose life has ended.
    Dangling(Rc<Task>, RegionId),
    /// A graph is launched again after a change to the variable that a node's argument came from.
    StaleArgument { task: Rc<Task>, argument: Span, variable: Option<Name> },
    /// A graph is launched while what it allocated the last time is still live.
    AllocationLive(Rc<Task>),
    /// A call is made while a capture is open.
    CallInCapture(CallInCapture),
    /// This work ran at once, beside a capture.
    Escaped { task: Rc<Task>, begun: Site, on_legacy_stream: bool },
    /// A capture ends while this work, on a forked stream, is not joined to it.
    Unjoined { task: Rc<Task>, begun: Site },
    /// The path carries on with the capture open. `left` is where it left the function that would have ended it.
    NotEnded { begun: Site, left: Option<Span> },
    /// The host uses memory that queued work uses.
    HostConflict(Conflict),
    /// `later` runs on another stream, or on another branch of a graph.
    Race { conflict: Conflict, later: Rc<Task>, in_graph: bool },
    /// The time is asked of an event that cannot give it.
    Untimeable { event: RegionId, argument: Span, why: Untimeable },
}

#[derive(Debug)]
pub enum Foreign {
    OtherGraph,
    /// Its graph is a clone of the executable graph's, or the other way round.
    Clone,
    Destroyed(Site),
    AddedLater,
}

#[derive(Debug)]
pub struct CallInCapture {
    pub begun: Site,
    /// `None` where the capture is begun on the legacy stream, by this very call.
    pub call: Option<DuringCapture>,
    pub mode: CaptureMode,
    pub non_blocking: bool,
    /// The driver was asked about a call like this one, in a capture that nothing had yet spoiled.
    pub is_measured: bool,
}

#[derive(Debug)]
pub enum Untimeable {
    TimingDisabled,
    Unrecorded,
    /// It waits for this work.
    Unfinished(Rc<Task>),
}

/// A place that an argument came from, with what it held then.
#[derive(Clone, Debug)]
pub struct Watched {
    pub place: Pointer,
    pub ty: Type,
    pub value: Value,
    pub argument: Span,
}
