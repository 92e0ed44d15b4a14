//! The API table: what each CUDA function does, and the role of each parameter.

mod convention;
mod row;
mod stored;
mod table;

use cudalint_base::Name;
use serde::{Deserialize, Serialize};

pub use self::convention::is_cuda_type;
pub use self::table::{lookup, rows};
use super::MemoryKind;

#[derive(Debug)]
pub struct Api {
    /// Without a `_v2` or like suffix.
    pub name: Name,
    /// The type of status that it returns.
    pub status: Option<StatusType>,
    pub action: Action,
    /// One list for each overload and each toolkit version that differs. Empty where only the name is known.
    pub signatures: Vec<Vec<Parameter>>,
    /// The work is queued on its stream, and the call may return first.
    pub asynchronous: bool,
    pub capture: Capture,
    pub ordering: Ordering,
    /// It frees or destroys something, so a dropped status is the lesser fault.
    pub cleanup: bool,
    /// A correct program may let it fail: it probes, polls or gives a hint.
    pub tentative: bool,
    /// The direction that its name implies, for copies given no `Direction` argument.
    pub direction: Option<Direction>,
    /// The bytes in each unit of `Count`, such as 4 for `cuMemsetD32`; otherwise 1.
    pub unit: u8,
    pub context: ContextUse,
    /// The only memory that it takes.
    pub takes: Option<Takes>,
    /// Its `Attribute` is one of these, and says how wide a value its `void*` points to.
    pub attributes: Option<Attributes>,
    /// All the blocks of its launch must be resident together.
    pub cooperative: bool,
    /// It has no row: its name follows a library's habits, and a project's own definition should be believed first.
    pub by_convention: bool,
}

impl Api {
    /// The signature that takes this many arguments. It is longer than that where arguments are left to their
    /// defaults, and may be shorter where it ends in [`Role::Variadic`].
    pub fn signature(&self, arguments: usize) -> Option<&[Parameter]> {
        let takes = |parameters: &&Vec<Parameter>| {
            let required = parameters.iter().filter(|p| !p.optional && p.role != Role::Variadic).count();
            let variadic = parameters.last().is_some_and(|p| p.role == Role::Variadic);
            arguments >= required && (variadic || arguments <= parameters.len())
        };
        self.signatures.iter().filter(takes).min_by_key(|parameters| parameters.len()).map(Vec::as_slice)
    }

    /// Whether a call with this many arguments can be this function. Legacy cuBLAS has the same names as today's, with
    /// fewer parameters and no status.
    pub fn accepts(&self, arguments: usize) -> bool {
        self.signatures.is_empty() || self.signature(arguments).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    pub const ALL: [StatusType; 10] = [
        Self::Runtime,
        Self::Driver,
        Self::Cublas,
        Self::Cufft,
        Self::Curand,
        Self::Cusolver,
        Self::Cusparse,
        Self::Cudnn,
        Self::Nccl,
        Self::Nvrtc,
    ];

    /// The name of its enum in the prelude, such as `cudaError`.
    pub fn type_name(self) -> &'static str {
        self.spellings().0
    }

    /// The name that programs write, such as `cudaError_t`.
    pub fn usual_name(self) -> &'static str {
        self.spellings().1
    }

    /// The enumerator for success, which is 0 in every one.
    pub fn success(self) -> &'static str {
        self.spellings().2
    }

    /// Takes the enum's name or the usual one.
    pub fn of_type_name(name: &str) -> Option<StatusType> {
        Self::ALL.into_iter().find(|status| name == status.type_name() || name == status.usual_name())
    }

    /// That of the library whose prefix a function's name has.
    pub fn of_library(function: &str) -> Option<StatusType> {
        let prefixes = ["cuda", "cu", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn", "nccl", "nvrtc"];
        let has = |prefix: &str| function.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
        Self::ALL.into_iter().zip(prefixes).find(|(_, prefix)| has(prefix)).map(|(status, _)| status)
    }

    fn spellings(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Runtime => ("cudaError", "cudaError_t", "cudaSuccess"),
            Self::Driver => ("cudaError_enum", "CUresult", "CUDA_SUCCESS"),
            Self::Cublas => ("cublasStatus_t", "cublasStatus_t", "CUBLAS_STATUS_SUCCESS"),
            Self::Cufft => ("cufftResult_t", "cufftResult", "CUFFT_SUCCESS"),
            Self::Curand => ("curandStatus", "curandStatus_t", "CURAND_STATUS_SUCCESS"),
            Self::Cusolver => ("cusolverStatus_t", "cusolverStatus_t", "CUSOLVER_STATUS_SUCCESS"),
            Self::Cusparse => ("cusparseStatus_t", "cusparseStatus_t", "CUSPARSE_STATUS_SUCCESS"),
            Self::Cudnn => ("cudnnStatus_t", "cudnnStatus_t", "CUDNN_STATUS_SUCCESS"),
            Self::Nccl => ("ncclResult_t", "ncclResult_t", "ncclSuccess"),
            Self::Nvrtc => ("nvrtcResult", "nvrtcResult", "NVRTC_SUCCESS"),
        }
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

/// What a call does with its thread's current device or context, beside what its action says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextUse {
    Usual,
    /// It does not even start CUDA.
    Inert,
    /// It starts CUDA, and makes no context current.
    Passive,
    /// `cuInit`
    Starts,
    Needs,
    /// It tells the program which context is current, if any.
    Asks,
    GetsDevice,
    SetsDevice,
    /// It writes a device's primary context.
    Retains,
    Creates,
    Sets,
    Pushes,
    Pops,
    Destroys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Managed,
    /// From `cudaMalloc`.
    Device,
    Pageable,
    Registered,
    /// Pinned or registered.
    Locked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attributes {
    Pool,
    GraphMemory,
    Pointer,
}

/// What a call may do to the order of work, beside what its action says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    None,
    /// It may come between the work of any two streams.
    Streams,
    /// The host may wait for all work.
    Host,
    /// Its stream may wait for a signal that is not followed, or give one.
    Signals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// Writes to `Out` the address of memory that something else owns, and to any `Writes` its size.
    Lend(MemoryKind),
    /// Writes to `Out` a range of addresses with no memory behind it.
    Reserve,
    /// Lets devices use what is mapped in such a range.
    GrantAccess,
    /// Asks what an address is, which tells whether kernels can reach it.
    QueryPointer,
    /// Sets the one attribute that memory has: that synchronous copies and fills of it are waited for.
    SetPointerAttribute,
    /// Gives the default or the current pool: a device's, or that of a location and a type of allocation.
    GetPool,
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
    /// Records an event after the work of all streams.
    RecordContext,
    /// Makes all later work wait for an event.
    WaitContext,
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
    UploadGraph,
    SetPointerMode,
    /// Ties a library handle to a stream.
    SetStream,
    /// A library routine, or other work that is not modelled, queued on its operands.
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
    /// Points at host memory that receives what the action makes: a pointer, a handle or a `cudaPitchedPtr`; or a
    /// node's parameters or type, or a capture's status, for the actions that ask for those.
    Out,
    OutPitch,
    /// Points at a count that is read and written, as for `cudaGraphGetNodes`.
    OutCount,
    /// What is released, destroyed, registered, aliased or advised on.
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
    /// A size or an offset in bytes, which must be a multiple of the granularity of virtual memory.
    Granules,
    /// An address at which a mapping starts.
    Mapped,
    /// Points at the description of a texture's or a surface's memory.
    Resource,
    /// A `cudaExtent` by value.
    Extent,
    /// Points at a `cudaChannelFormatDesc`.
    Format,
    Direction,
    FillValue,
    /// Also a capture mode or a pointer mode.
    Flags,
    /// The flags of a device or a context.
    ContextFlags,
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
    Pool,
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
