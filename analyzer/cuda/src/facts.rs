//! What the driver accepts. The rules predict from these functions, and `cudalint-verify model` puts the same ones to
//! a live driver.
//!
//! The answers are those of a system where kernels cannot reach pageable memory (no HMM or ATS).

pub mod arguments;
mod capture;
mod graphs;
#[cfg(test)]
mod tests;
pub mod threads;

use Verdict::{Accepted, Refused, Unknown};

pub use self::capture::{CaptureMode, DuringCapture, FillStage, captured_fill, during_capture, end_capture_after};
pub use self::graphs::{
    Change, Update, in_conditional_body, run_updated_copy, update_copy_direction, update_copy_kind, update_copy_shape,
    update_copy_shape_is_unstable, update_fill_kind, update_fill_shape,
};
use super::MemoryKind::{self, *};
use super::api::{Direction, Releaser, StatusType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Accepted,
    Refused(Status),
    /// Not measured, or not the same on every run.
    Unknown,
}

impl Verdict {
    pub fn refusal(self) -> Option<Status> {
        match self {
            Refused(status) => Some(status),
            Accepted | Unknown => None,
        }
    }

    /// The verdict on a call that needs both.
    pub fn and(self, other: Verdict) -> Verdict {
        match (self, other) {
            (Refused(_), _) | (_, Accepted) => self,
            _ => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    InvalidValue,
    InvalidPitchValue,
    InvalidSymbol,
    InvalidResourceHandle,
    NotReady,
    NotSupported,
    /// Returned by the next call that waits for the kernel.
    IllegalAddress,
    GraphExecUpdateFailure,
    StreamCaptureUnsupported,
    StreamCaptureInvalidated,
    StreamCaptureImplicit,
    StreamCaptureUnjoined,
    CapturedEvent,
    InvalidContext,
    NotInitialized,
    NotPermitted,
    Unloading,
    CooperativeLaunchTooLarge,
    InvalidClusterSize,
    AlreadyRegistered,
    NotRegistered,
}

impl Status {
    pub fn runtime_name(self) -> &'static str {
        self.names().0
    }

    pub fn driver_name(self) -> &'static str {
        self.names().1
    }

    /// What a function with this type of status returns. The libraries map failures in their own ways.
    pub fn name(self, api: StatusType) -> Option<&'static str> {
        match api {
            StatusType::Runtime => Some(self.runtime_name()),
            StatusType::Driver => Some(self.driver_name()),
            _ => None,
        }
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::InvalidValue => ("cudaErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"),
            Self::InvalidPitchValue => ("cudaErrorInvalidPitchValue", "CUDA_ERROR_INVALID_VALUE"),
            Self::InvalidSymbol => ("cudaErrorInvalidSymbol", "CUDA_ERROR_NOT_FOUND"),
            Self::InvalidResourceHandle => ("cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE"),
            Self::NotReady => ("cudaErrorNotReady", "CUDA_ERROR_NOT_READY"),
            Self::NotSupported => ("cudaErrorNotSupported", "CUDA_ERROR_NOT_SUPPORTED"),
            Self::IllegalAddress => ("cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"),
            Self::GraphExecUpdateFailure => ("cudaErrorGraphExecUpdateFailure", "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE"),
            Self::StreamCaptureUnsupported => {
                ("cudaErrorStreamCaptureUnsupported", "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED")
            }
            Self::StreamCaptureInvalidated => {
                ("cudaErrorStreamCaptureInvalidated", "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED")
            }
            Self::StreamCaptureImplicit => ("cudaErrorStreamCaptureImplicit", "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT"),
            Self::StreamCaptureUnjoined => ("cudaErrorStreamCaptureUnjoined", "CUDA_ERROR_STREAM_CAPTURE_UNJOINED"),
            Self::CapturedEvent => ("cudaErrorCapturedEvent", "CUDA_ERROR_CAPTURED_EVENT"),
            Self::InvalidContext => ("cudaErrorDeviceUninitialized", "CUDA_ERROR_INVALID_CONTEXT"),
            Self::NotInitialized => ("cudaErrorInitializationError", "CUDA_ERROR_NOT_INITIALIZED"),
            Self::NotPermitted => ("cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED"),
            Self::Unloading => ("cudaErrorCudartUnloading", "CUDA_ERROR_DEINITIALIZED"),
            Self::CooperativeLaunchTooLarge => {
                ("cudaErrorCooperativeLaunchTooLarge", "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE")
            }
            Self::InvalidClusterSize => ("cudaErrorInvalidClusterSize", "CUDA_ERROR_INVALID_CLUSTER_SIZE"),
            Self::AlreadyRegistered => {
                ("cudaErrorHostMemoryAlreadyRegistered", "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED")
            }
            Self::NotRegistered => ("cudaErrorHostMemoryNotRegistered", "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED"),
        }
    }
}

const INVALID: Verdict = Refused(Status::InvalidValue);

/// What a copy's direction calls one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Host,
    Device,
    /// Left to the driver, as by `cudaMemcpyDefault`.
    Either,
}

/// The source's side and the destination's.
pub fn sides(direction: Direction) -> (Side, Side) {
    match direction {
        Direction::HostToHost => (Side::Host, Side::Host),
        Direction::HostToDevice => (Side::Host, Side::Device),
        Direction::DeviceToHost => (Side::Device, Side::Host),
        Direction::DeviceToDevice => (Side::Device, Side::Device),
        Direction::Default => (Side::Either, Side::Either),
    }
}

/// One operand of a runtime copy. The driver judges each alone, so the other need not be known.
pub fn copy_operand(side: Side, kind: MemoryKind) -> Verdict {
    match (kind, side) {
        (DeviceHeap, _) | (Pageable, Side::Device) => INVALID,
        (Array | Shared | Local, _) => Unknown,
        _ => Accepted,
    }
}

pub fn copy(direction: Direction, source: MemoryKind, destination: MemoryKind) -> Verdict {
    let (from, to) = sides(direction);
    copy_operand(from, source).and(copy_operand(to, destination))
}

/// One operand of a copy node that is added by hand. A captured copy is judged as one that runs at once.
pub fn copy_node_operand(side: Side, kind: MemoryKind) -> Verdict {
    if kind == DeviceHeap { Accepted } else { copy_operand(side, kind) }
}

pub fn copy_node(direction: Direction, source: MemoryKind, destination: MemoryKind) -> Verdict {
    let (from, to) = sides(direction);
    copy_node_operand(from, source).and(copy_node_operand(to, destination))
}

/// Device memory on a side called host: the runtime accepts it, and the documentation leaves it undefined.
pub fn copy_operand_is_undefined(side: Side, kind: MemoryKind) -> bool {
    side == Side::Host && matches!(kind, Device | Pool | Symbol)
}

/// One operand of a driver copy whose name or memory type gives its side, such as `cuMemcpyHtoD`.
pub fn typed_copy_operand(side: Side, kind: MemoryKind) -> Verdict {
    if copy_operand_is_undefined(side, kind) { Unknown } else { copy_operand(side, kind) }
}

pub fn typed_copy(direction: Direction, source: MemoryKind, destination: MemoryKind) -> Verdict {
    let (from, to) = sides(direction);
    typed_copy_operand(from, source).and(typed_copy_operand(to, destination))
}

pub fn fill(kind: MemoryKind) -> Verdict {
    match kind {
        Pageable => INVALID,
        Array | Shared | Local => Unknown,
        _ => Accepted,
    }
}

/// A copy or fill past the end of an allocation. `Accepted` means that memory is corrupted with no status.
pub fn overrun(kind: MemoryKind) -> Verdict {
    match kind {
        Pageable => Accepted,
        Pinned | Registered | Device | Pool | Managed | Symbol => INVALID,
        DeviceHeap | Array | Shared | Local => Unknown,
    }
}

/// A 2D copy whose width is above a pitch. `multidimensional`: its height is above 1.
pub fn copy_above_pitch(multidimensional: bool) -> Verdict {
    if multidimensional { Refused(Misuse::WidthAbovePitch.status()) } else { INVALID }
}

/// The same for a fill, which in a capture too is judged at once.
pub fn fill_above_pitch(multidimensional: bool) -> Verdict {
    if multidimensional { INVALID } else { Accepted }
}

/// Releasing, from the host, the start of a live allocation. The host's own releasers do not ask the driver.
pub fn release(releaser: Releaser, kind: MemoryKind) -> Verdict {
    match (releaser, kind) {
        (Releaser::Array, Array) => Accepted,
        (Releaser::Array | Releaser::Libc | Releaser::Delete | Releaser::DeleteArray | Releaser::Other, _) => Unknown,
        (_, Array | Shared | Local) => Unknown,
        (Releaser::Device, Device | Pool | Managed) | (Releaser::Async, Device | Pool) | (Releaser::Host, Pinned) => {
            Accepted
        }
        (Releaser::Async, Managed) => Refused(Status::NotSupported),
        _ => INVALID,
    }
}

/// Whether host code can load and store it. Where it cannot, the process gets a signal and no status.
pub fn host_reaches(kind: MemoryKind) -> Option<bool> {
    match kind {
        Pageable | Pinned | Registered | Managed => Some(true),
        Device | Pool | Symbol | DeviceHeap => Some(false),
        Array | Shared | Local => None,
    }
}

/// A kernel's load or store. `pageable_access` is the device attribute of that name.
pub fn kernel_access(kind: MemoryKind, pageable_access: bool) -> Verdict {
    match kind {
        Pageable if !pageable_access => Refused(Status::IllegalAddress),
        Array => Unknown,
        _ => Accepted,
    }
}

/// Whether a device attribute, of either API, tells a program that kernels can reach pageable memory.
pub fn attribute_tells_of_pageable_access(attribute: i128) -> bool {
    const PAGEABLE_MEMORY_ACCESS: i128 = 88;
    const USES_HOST_PAGE_TABLES: i128 = 100;
    matches!(attribute, PAGEABLE_MEMORY_ACCESS | USES_HOST_PAGE_TABLES)
}

/// The same for a field of `cudaDeviceProp`.
pub fn property_tells_of_pageable_access(field: &str) -> bool {
    matches!(field, "pageableMemoryAccess" | "pageableMemoryAccessUsesHostPageTables")
}

/// What a memory pool hands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PoolKind {
    /// Also the current pool of a device, whichever pools the program sets.
    Device,
    Host,
    Managed,
}

impl PoolKind {
    /// From the values of a type of allocation and of a type of location, which are the same in both APIs.
    pub fn of_values(allocation: i128, location: Option<i128>) -> Option<PoolKind> {
        const PINNED: i128 = 1;
        const MANAGED: i128 = 2;
        const DEVICE: i128 = 1;
        const HOST: i128 = 2;
        const CURRENT_HOST_NUMA: i128 = 4;
        match (allocation, location) {
            (PINNED, Some(DEVICE)) => Some(Self::Device),
            (PINNED, Some(HOST..=CURRENT_HOST_NUMA)) => Some(Self::Host),
            (MANAGED, _) => Some(Self::Managed),
            _ => None,
        }
    }

    /// The kind whose verdicts hold for its memory. The driver releases and updates that of the other two pools
    /// unlike any kind.
    pub fn memory(self) -> Option<MemoryKind> {
        (self == Self::Device).then_some(Pool)
    }

    /// The kind that its memory is like in who reaches it, and in what a copy of it waits for.
    pub fn placement(self) -> MemoryKind {
        match self {
            Self::Device => Pool,
            Self::Host => Pinned,
            Self::Managed => Managed,
        }
    }
}

/// Whether a release that the driver accepts holds the host until all the device's work has finished. That of a null
/// pointer does not, and that of any pool's memory is as [`Pool`].
pub fn release_waits(releaser: Releaser, kind: MemoryKind) -> bool {
    releaser != Releaser::Async && kind != Pool
}

/// The most that a copy from pageable memory is documented to queue without a wait.
pub const MAX_STAGED_BYTES: i128 = 64 * 1024;

/// What the host may have waited for when a copy or a fill returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Nothing,
    /// The work before it on its stream.
    Earlier,
    /// That work, and the transfer too.
    Itself,
}

/// What is known of an operand of a copy or a fill.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub kind: Option<MemoryKind>,
    pub side: Option<Side>,
}

impl Operand {
    fn may_be(self, is_it: fn(MemoryKind) -> bool) -> bool {
        self.kind.map_or(self.side != Some(Side::Device), is_it)
    }
}

/// A fill has no source. `is_small` says that it moves at most [`MAX_STAGED_BYTES`].
pub fn transfer_wait(source: Option<Operand>, destination: Operand, is_asynchronous: bool, is_small: bool) -> Wait {
    let mut operands = source.into_iter().chain([destination]);
    if !is_asynchronous {
        let is_on_device = operands.all(|it| matches!(it.kind, Some(Device | Pool | Symbol | Array)));
        return if is_on_device { Wait::Nothing } else { Wait::Itself };
    }
    let Some(source) = source else { return Wait::Nothing };
    let may_be_on_host = |it: Operand| {
        it.may_be(|kind| matches!(kind, Pageable | Pinned | Registered))
            || (it.kind == Some(Managed) && matches!(it.side, None | Some(Side::Host)))
    };
    if destination.may_be(|kind| kind == Pageable) || operands.all(may_be_on_host) {
        Wait::Itself
    } else if source.may_be(|kind| kind == Pageable) && !is_small {
        Wait::Earlier
    } else {
        Wait::Nothing
    }
}

pub const MAX_THREADS_PER_BLOCK: u64 = 1024;
pub const MAX_BLOCK: [u64; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u64; 3] = [(1 << 31) - 1, 65535, 65535];
/// Static and dynamic together, for a kernel that has not asked for more.
pub const MAX_SHARED_BYTES: u64 = 48 * 1024;
/// Toolkits before CUDA 13 document `cudaErrorInvalidConfiguration`.
pub const REFUSED_LAUNCH: Status = Status::InvalidValue;

/// A launch of a kernel that has not asked for more shared memory. `bound` is its `__launch_bounds__`.
pub fn launch(grid: [u64; 3], block: [u64; 3], shared_bytes: u64, bound: Option<u64>) -> Verdict {
    let within =
        |sizes: [u64; 3], limits: [u64; 3]| sizes.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size));
    let fits = within(grid, MAX_GRID)
        && within(block, MAX_BLOCK)
        && block.iter().product::<u64>() <= bound.unwrap_or(u64::MAX).min(MAX_THREADS_PER_BLOCK)
        && shared_bytes <= MAX_SHARED_BYTES;
    if fits { Accepted } else { Refused(REFUSED_LAUNCH) }
}

/// Faults that are refused whatever else is true of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Misuse {
    /// In a copy of several rows. See [`copy_above_pitch`] and [`fill_above_pitch`].
    WidthAbovePitch,
    /// A `__device__` variable's host-side name as a copy's device operand.
    SymbolAsAddress,
    NotASymbol,
    FreeOfInteriorPointer,
    SecondFree,
    /// Of device, pinned or managed memory whose address has not been allocated again.
    FillAfterFree,
    TimeOfUnrecordedEvent,
    TimeOfUnfinishedEvent,
    TimeOfUntimedEvent,
    /// `cudaGraphExecUpdate` with other nodes or node types.
    UpdateOfTopology,
    /// A node of a clone, or of a graph since destroyed.
    UpdateOfForeignNode,
    UpdateToZeroBytes,
    RelaunchWithLiveAllocation,
    CaptureOfLegacyStream,
    EndOfUnjoinedCapture,
}

impl Misuse {
    pub fn status(self) -> Status {
        match self {
            Self::WidthAbovePitch => Status::InvalidPitchValue,
            Self::NotASymbol => Status::InvalidSymbol,
            Self::TimeOfUnrecordedEvent | Self::TimeOfUntimedEvent => Status::InvalidResourceHandle,
            Self::TimeOfUnfinishedEvent => Status::NotReady,
            Self::UpdateOfTopology => Status::GraphExecUpdateFailure,
            Self::CaptureOfLegacyStream => Status::StreamCaptureUnsupported,
            Self::EndOfUnjoinedCapture => Status::StreamCaptureUnjoined,
            Self::SymbolAsAddress
            | Self::FreeOfInteriorPointer
            | Self::SecondFree
            | Self::FillAfterFree
            | Self::UpdateOfForeignNode
            | Self::UpdateToZeroBytes
            | Self::RelaunchWithLiveAllocation => Status::InvalidValue,
        }
    }
}

/// The flag of a stream that the legacy stream does not order.
pub const NON_BLOCKING: i128 = 1;
