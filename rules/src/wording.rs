//! The words that several rules use for the same things.

use cudalint_base::source::{Sources, Span};
use cudalint_cuda::MemoryKind;
use cudalint_cuda::api::{HandleKind, NodeKind, StatusType};
use cudalint_domain::{Allocator, Assumption, Birth, Cause, Claim, Ending, Region, Site};
use cudalint_events::schedule::Task;
use cudalint_events::{Argument, End};
use cudalint_sema::Type;
use cudalint_symbolic::Poly;

pub(crate) fn memory(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Pageable => "pageable host memory",
        MemoryKind::Pinned => "pinned host memory",
        MemoryKind::Registered => "registered host memory",
        MemoryKind::Device => "device memory",
        MemoryKind::Pool => "pool memory",
        MemoryKind::Managed => "managed memory",
        MemoryKind::Symbol => "a device variable's memory",
        MemoryKind::DeviceHeap => "device-heap memory",
        MemoryKind::Array => "a CUDA array",
        MemoryKind::Shared => "shared memory",
        MemoryKind::Local => "a thread's own memory",
    }
}

pub(crate) fn noun(region: &Region) -> &'static str {
    match (region.handle(), region.kind) {
        (Some(HandleKind::Stream), _) => "a stream",
        (Some(HandleKind::Event), _) => "an event",
        (Some(HandleKind::Graph), _) => "a graph",
        (Some(HandleKind::Executable), _) => "an executable graph",
        (Some(HandleKind::Node), _) => "a node",
        (Some(HandleKind::Other), _) => "a handle",
        (None, Some(kind)) => memory(kind),
        (None, None) => "memory",
    }
}

pub(crate) fn ending(ending: &Ending) -> &'static str {
    match ending.cause {
        Cause::Released(_) => "released here",
        Cause::Destroyed => "destroyed here",
        Cause::DeviceReset => "ended by this reset",
        Cause::OutOfScope => "goes out of scope here",
    }
}

pub(crate) fn role(end: &End) -> &'static str {
    if end.is_destination { "the destination" } else { "the source" }
}

pub(crate) fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

pub(crate) fn bytes(size: &Poly) -> Option<String> {
    size.as_constant().map(|size| if size == 1 { "1 byte".into() } else { format!("{size} bytes") })
}

/// ": it needs 32 bytes, and the buffer has 8", or nothing where either number is not a constant.
pub(crate) fn shortfall(reached: &Poly, extent: &Poly) -> String {
    let figures = bytes(reached).zip(extent.as_constant());
    figures.map(|(reached, extent)| format!(": it needs {reached}, and the buffer has {extent}")).unwrap_or_default()
}

/// The size of a type as C++, or in words where its name has been lost.
pub(crate) fn size_of(ty: &Type) -> String {
    match ty.unqualified() {
        Type::Array(..) | Type::Function | Type::Unknown => "the size of one element".into(),
        Type::Float(bits) if ![32, 64].contains(bits) => "the size of one element".into(),
        _ => format!("`sizeof({ty})`"),
    }
}

pub(crate) const DROP_AMPERSAND: &str = "pass the pointer, not its address";

/// Whether an argument is `&p`, where `p` is a local pointer. `region` is what it points to.
pub(crate) fn is_address_of_pointer(argument: &Argument, region: &Region) -> bool {
    let element = argument.element.as_ref().filter(|it| it.ty.pointee().is_some());
    matches!(region.birth, Birth::Local(..)) && element.is_some_and(|it| region.extent.as_ref() == Some(&it.size))
}

/// What releases a region, in the API that made it.
pub(crate) fn releaser(region: &Region) -> Option<&'static str> {
    let allocation = region.allocation()?;
    let is_driver = allocation.site.api.is_some_and(|api| api.status == Some(StatusType::Driver));
    let (runtime, driver) = match (allocation.allocator, region.kind) {
        (Allocator::Libc, _) => return Some("free"),
        (Allocator::New, _) => return Some("delete"),
        (Allocator::NewArray, _) => return Some("delete[]"),
        (Allocator::Cuda, Some(MemoryKind::Pinned)) => ("cudaFreeHost", "cuMemFreeHost"),
        (Allocator::Cuda, Some(MemoryKind::Array)) => ("cudaFreeArray", "cuArrayDestroy"),
        (Allocator::Cuda, Some(_)) => ("cudaFree", "cuMemFree"),
        (Allocator::Handle(HandleKind::Stream), _) => ("cudaStreamDestroy", "cuStreamDestroy"),
        (Allocator::Handle(HandleKind::Event), _) => ("cudaEventDestroy", "cuEventDestroy"),
        (Allocator::Handle(HandleKind::Graph), _) => ("cudaGraphDestroy", "cuGraphDestroy"),
        (Allocator::Handle(HandleKind::Executable), _) => ("cudaGraphExecDestroy", "cuGraphExecDestroy"),
        _ => return None,
    };
    Some(if is_driver { driver } else { runtime })
}

pub(crate) fn task(task: &Task) -> &'static str {
    match task.kind {
        NodeKind::Kernel => "kernel",
        NodeKind::Copy => "copy",
        NodeKind::Fill => "fill",
        NodeKind::Host => "host function",
        NodeKind::Child => "graph",
        NodeKind::Allocate => "stream-ordered allocation",
        NodeKind::Free => "stream-ordered release",
        NodeKind::RecordEvent => "record of an event",
        NodeKind::WaitEvent => "wait for an event",
        NodeKind::Empty | NodeKind::Tagged | NodeKind::Other => "node of another type",
    }
}

/// A call by its function's name, and a launch by its kernel's.
pub(crate) fn subject(site: &Site) -> String {
    if site.name.is_empty() { "this launch".into() } else { format!("`{}`", site.name) }
}

/// How to move this work from the default stream to another.
pub(crate) fn move_to_stream(site: &Site, stream: &str) -> String {
    match site.api.filter(|api| !api.asynchronous) {
        Some(_) => format!("use its `Async` form, on {stream}"),
        None => format!("give it {stream}"),
    }
}

/// The user's own text on one line and in backquotes, unless it is long.
pub(crate) fn quote(span: Span, sources: &Sources) -> Option<String> {
    const LONGEST: usize = 48;
    let text = sources.snippet(span).split_whitespace().collect::<Vec<_>>().join(" ");
    (!span.is_built_in() && !text.is_empty() && text.len() <= LONGEST).then(|| format!("`{text}`"))
}

/// "`p[i]`, which is device memory", or with no quote just "device memory".
pub(crate) fn which_is(quote: Option<String>, predicate: &str) -> String {
    quote.map_or_else(|| predicate.to_owned(), |quote| format!("{quote}, which is {predicate}"))
}

/// What follows "assuming that".
pub fn assumption(assumption: &Assumption, sources: &Sources) -> String {
    match &assumption.claim {
        Claim::Branch(branch) => match branch.holds.zip(quote(assumption.span, sources)) {
            Some((holds, test)) => return format!("{test} is {holds}"),
            None => "the branch is taken",
        },
        Claim::LoopRuns => "the loop runs this far",
        Claim::LaterPass => "the loop's earlier passes lead here",
        Claim::Compiled => "the branch is compiled",
        Claim::NamesAgree => "the two names have one value",
        Claim::CallFailed => "the call has failed",
        Claim::EveryBranch => "every branch is taken",
        Claim::Allocated => "the allocation is made",
        Claim::LikeItsWriters => "no code out of sight gives the variable other memory",
        Claim::LikeOtherObjects => "the object is made like the others of its class",
        Claim::FromWriter => "the pointer is from this allocation",
        Claim::AsConstructed => "the object is destroyed as this constructor leaves it",
        Claim::WholeTensor => "the tensor's storage holds nothing else",
        Claim::OnGpu => "the tensor is on the GPU",
        Claim::Reads => "an undeclared function reads what it is given",
        Claim::Reused => "the allocator gives its block to other work",
        Claim::AsMade => "the container has its usual memory, with no spare room",
        Claim::NotManaged => "the module's variable is not `__managed__`",
        Claim::SoleImplementation => "the method has no other implementation",
        Claim::LikeOtherEntries => "the table's entries are alike",
        Claim::ByValue => {
            let variable = quote(assumption.span, sources).unwrap_or_else(|| "its argument".to_owned());
            return format!("an undeclared call does not change {variable}");
        }
        Claim::Returns(_) => "the undeclared call returns",
        Claim::Throws(true) => "the `try` block throws",
        Claim::Throws(false) => "the `try` block does not throw",
        Claim::NotInherited => "no base class has a method of this name",
        Claim::Constant => "the undeclared name is a constant",
        Claim::Called => "the code is ever called",
        Claim::SameOrder => "the loop leaves its buffers in this order",
    }
    .to_owned()
}
