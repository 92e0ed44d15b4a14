//! What the driver accepts while a stream is capturing, and when it judges a captured fill.

use super::Verdict::{Accepted, Refused, Unknown};
use super::{INVALID, Status, Update, Verdict};
use crate::api::Capture;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

impl CaptureMode {
    /// From the enumerator's value, which is the same in both APIs.
    pub fn of_value(value: i128) -> Option<CaptureMode> {
        [Self::Global, Self::ThreadLocal, Self::Relaxed].get(usize::try_from(value).ok()?).copied()
    }
}

/// A call made by the thread that began a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DuringCapture {
    /// A call that is judged by its row in the API table.
    Call(Capture),
    /// A launch, copy or fill on the legacy stream, with or without `Async`.
    WorkOnLegacyStream,
    /// The same on the capturing stream, or on any other.
    WorkOnStream,
    /// A synchronize or a query of the capturing stream.
    WaitForCapturingStream,
    /// A synchronize on an event recorded in the capture.
    WaitForCapturedEvent,
    /// `cudaFreeAsync`, on the capturing stream, of memory from `cudaMalloc`.
    FreeAsyncOfDeviceMemory,
}

/// `non_blocking` is the capturing stream's flag.
pub fn during_capture(call: DuringCapture, mode: CaptureMode, non_blocking: bool) -> Verdict {
    use DuringCapture::*;
    match call {
        Call(Capture::Unknown) => Unknown,
        Call(Capture::Allowed) | WorkOnStream => Accepted,
        Call(Capture::Unsafe) if mode == CaptureMode::Relaxed => Accepted,
        Call(Capture::Unsafe | Capture::Forbidden) | WaitForCapturingStream => {
            Refused(Status::StreamCaptureUnsupported)
        }
        WorkOnLegacyStream if non_blocking => Accepted,
        WorkOnLegacyStream => Refused(Status::StreamCaptureImplicit),
        WaitForCapturedEvent => Refused(Status::CapturedEvent),
        FreeAsyncOfDeviceMemory => INVALID,
    }
}

/// `cudaStreamEndCapture`, after a call in the capture had this verdict.
pub fn end_capture_after(call: Verdict) -> Verdict {
    match call {
        Refused(Status::StreamCaptureUnsupported | Status::StreamCaptureImplicit | Status::CapturedEvent) => {
            Refused(Status::StreamCaptureInvalidated)
        }
        Accepted | INVALID => Accepted,
        _ => Unknown,
    }
}

/// The calls that a captured fill passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FillStage {
    /// The fill call itself.
    Capture,
    Instantiation,
    /// `cudaGraphExecUpdate` from its graph.
    Update,
}

/// A captured fill's destination is not judged until its graph is used. `at_once` is from [`super::fill`] or
/// [`super::overrun`].
/// A fill node that is added by hand is judged at once.
pub fn captured_fill(stage: FillStage, at_once: Verdict) -> Verdict {
    match (stage, at_once) {
        (FillStage::Capture, _) => Accepted,
        (FillStage::Update, Refused(_)) => Update::Whole.refused(),
        _ => at_once,
    }
}
