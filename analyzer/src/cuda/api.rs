//! The API table: what each CUDA function does, and the role of each parameter.

use super::MemoryKind;
use crate::Name;

#[derive(Debug)]
pub struct Api {
    pub name: Name,
    /// The type of status that it returns.
    pub status: Option<StatusType>,
    pub action: Action,
    /// One list for each overload and each toolkit version that differs. Empty where only the name is known.
    pub signatures: Vec<Vec<Parameter>>,
    /// The work is queued on its stream, and the call may return first.
    pub asynchronous: bool,
    pub capture: Capture,
    /// It frees or destroys something, so a dropped status is the lesser fault.
    pub cleanup: bool,
    /// The direction that its name implies, for copies with no `Direction` parameter.
    pub direction: Option<Direction>,
    /// The bytes in each unit of `Count`, such as 4 for `cuMemsetD32`; otherwise 1.
    pub unit: u8,
}

impl Api {
    /// The signature that takes this many arguments.
    pub fn signature(&self, _arguments: usize) -> Option<&[Parameter]> {
        todo!()
    }
}

/// Also finds `_v2`, `_ptsz` and `_ptds` spellings, and functions of the libraries that have no row of their own.
pub fn lookup(_name: Name) -> Option<&'static Api> {
    todo!()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StatusType {
    Runtime,
    Driver,
    Cublas,
    Cufft,
    Curand,
    Cusolver,
    Cusparse,
    Cudnn,
    Nccl,
    Nvrtc,
}

impl StatusType {
    /// The name of its enum in the prelude, such as `cudaError`.
    pub fn type_name(self) -> &'static str {
        todo!()
    }

    pub fn of_type_name(_name: &str) -> Option<StatusType> {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    HostToHost,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    Default,
}

/// Whether a call is allowed while a stream is capturing. Work on a stream is judged by that stream instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Allowed,
    /// Refused unless the capture's mode is relaxed.
    Unsafe,
    Forbidden,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HandleKind {
    Stream,
    Event,
    Graph,
    Executable,
    Node,
    /// A library handle, a texture, a pool, a module.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    Kernel,
    Copy,
    Fill,
    Host,
    Child,
    Empty,
    RecordEvent,
    WaitEvent,
    Allocate,
    Free,
    /// Told by a field of its parameter struct, as for `cudaGraphAddNode`.
    Tagged,
    Other,
}

/// A family of functions that release memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Releaser {
    /// `cudaFree`, `cuMemFree`
    Device,
    /// `cudaFreeAsync`, `cuMemFreeAsync`
    Async,
    /// `cudaFreeHost`, `cuMemFreeHost`
    Host,
    /// `cudaFreeArray`, `cuArrayDestroy`
    Array,
    Libc,
    Delete,
    DeleteArray,
    /// One that takes whatever it is given, for all that is known.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Does only what its parameters' roles say.
    Other,
    Allocate(MemoryKind),
    Release(Releaser),
    Register,
    Unregister,
    /// Writes to `Out` an address for `Target`, as `cudaHostGetDevicePointer` does.
    Alias,
    SymbolAddress,
    Copy,
    Fill,
    Launch,
    SetFunctionAttribute,
    Create(HandleKind),
    Destroy(HandleKind),
    GetLastError,
    PeekLastError,
    ResetDevice,
    /// Makes another device or context current.
    SwitchDevice,
    SynchronizeDevice,
    SynchronizeStream,
    SynchronizeEvent,
    QueryStream,
    QueryEvent,
    RecordEvent,
    WaitEvent,
    ElapsedTime,
    /// Queues a host function on a stream.
    HostCallback,
    BeginCapture,
    EndCapture,
    QueryCapture,
    /// Changes what this thread may do during a capture.
    ExchangeCaptureMode,
    AddNode(NodeKind),
    GetNodeParams(NodeKind),
    SetNodeParams(NodeKind),
    SetExecutableNodeParams(NodeKind),
    GetNodes,
    GetRootNodes,
    GetNodeType,
    FindInClone,
    AddEdges,
    RemoveEdges,
    CloneGraph,
    /// Changes a graph, or a capture's frontier, in a way that is not modelled.
    EditGraph,
    Instantiate,
    UpdateExecutable,
    LaunchGraph,
    SetPointerMode,
    /// Ties a library handle to a stream.
    SetStream,
    /// A library routine that queues work on its operands.
    Compute,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub role: Role,
    /// Null is accepted.
    pub nullable: bool,
    /// Has a default argument in C++.
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A value that does not matter here.
    Value,
    /// A pointer that the call may keep or do anything with.
    Opaque,
    /// Points at host memory that the call reads.
    Reads,
    /// Points at host memory that receives an unknown result.
    Writes,
    /// Points at host memory that receives what the action makes: a pointer, a handle or a `cudaPitchedPtr`.
    Out,
    OutPitch,
    /// Points at a count that is read and written, as for `cudaGraphGetNodes`.
    OutCount,
    /// What is released, destroyed, registered or aliased.
    Target,
    Dst,
    Src,
    DstSymbol,
    SrcSymbol,
    DstArray,
    SrcArray,
    /// A `cudaPitchedPtr` by value.
    DstPitched,
    /// In bytes.
    DstOffset,
    SrcOffset,
    DstRow,
    SrcRow,
    DstPitch,
    SrcPitch,
    /// A size, or a row's width, in bytes.
    Bytes,
    /// A size, or a row's width, in elements.
    Count,
    Height,
    /// A `cudaExtent` by value.
    Extent,
    /// Points at a `cudaChannelFormatDesc`.
    Format,
    Direction,
    FillValue,
    Flags,
    /// Points at a parameter struct from the prelude, which is read by its type.
    Params,
    /// Memory that the device reads, and so must be able to reach.
    DeviceIn,
    /// Memory that the device writes, and may read.
    DeviceOut,
    /// A cuBLAS scalar or result, on the side that the pointer mode says.
    Scalar,
    Stream,
    /// The event acted on, or the start of an interval.
    Event,
    EndEvent,
    Graph,
    /// A child graph.
    OtherGraph,
    Executable,
    Node,
    /// A library handle.
    Handle,
    /// Points at the nodes depended on.
    Dependencies,
    /// Points at the nodes that depend on them, pair by pair.
    Dependents,
    DependencyCount,
    Kernel,
    /// A `dim3`, or its three numbers in three parameters of this role.
    Grid,
    Block,
    SharedBytes,
    /// Points at pointers to a kernel's arguments.
    Arguments,
    /// The kernel's arguments themselves: this and all that follow.
    Variadic,
    /// An attribute's id, and its value.
    Attribute,
    AttributeValue,
}
