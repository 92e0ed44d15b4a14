//! What the driver accepts of updates to an executable graph, and of the body of a conditional node.

use super::Verdict::{Accepted, Refused, Unknown};
use super::{INVALID, Side, Status, Verdict};
use crate::MemoryKind::{self, *};
use crate::api::NodeKind;

/// How an executable graph is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    /// `cudaGraphExec*NodeSetParams*`
    Node,
    /// `cudaGraphExecUpdate`
    Whole,
}

impl Update {
    pub(super) fn refused(self) -> Verdict {
        match self {
            Self::Node => INVALID,
            Self::Whole => Refused(Status::GraphExecUpdateFailure),
        }
    }
}

/// Either operand of a copy node moves from the kind that it was instantiated with.
pub fn update_copy_kind(update: Update, old: MemoryKind, new: MemoryKind) -> Verdict {
    if [old, new].iter().any(|kind| matches!(kind, DeviceHeap | Array | Shared | Local)) {
        Unknown
    } else if (old == Pool) != (new == Pool) {
        update.refused()
    } else {
        Accepted
    }
}

/// The wait for a graph whose copy node was instantiated with the `old` source and destination, and has been updated to the
/// `new` ones. The driver accepts the update, and keeps the way of copying that it chose for memory that the device reaches.
pub fn run_updated_copy(old: [MemoryKind; 2], new: [MemoryKind; 2]) -> Verdict {
    let is_measured =
        |kind: &MemoryKind| matches!(kind, Pageable | Pinned | Registered | Device | Pool | Managed | Symbol);
    let is_on_device = old.contains(&Managed) || old.iter().all(|kind| matches!(kind, Device | Pool | Symbol));
    match () {
        () if !old.iter().chain(&new).all(is_measured) => Unknown,
        () if is_on_device && new.contains(&Pageable) && !old.contains(&Pageable) => Refused(Status::IllegalAddress),
        () => Accepted,
    }
}

/// Instantiating a graph with this node in the body of a conditional node. `operands` are those of a copy.
pub fn in_conditional_body(node: NodeKind, operands: [Option<MemoryKind>; 2]) -> Verdict {
    match node {
        NodeKind::Allocate | NodeKind::Free | NodeKind::Host | NodeKind::RecordEvent | NodeKind::WaitEvent => INVALID,
        NodeKind::Copy if operands.contains(&Some(Pageable)) => INVALID,
        NodeKind::Kernel | NodeKind::Empty => Accepted,
        _ => Unknown,
    }
}

/// A copy node gets another `cudaMemcpyKind`. Only `cudaMemcpyDefault` lets an operand move between host and device.
pub fn update_copy_direction(update: Update, old: (Side, Side), new: (Side, Side)) -> Verdict {
    if old == new { Accepted } else { update.refused() }
}

/// A fill node's destination moves. Pool memory is nothing special here.
pub fn update_fill_kind(old: MemoryKind, new: MemoryKind) -> Verdict {
    let measured = |kind| matches!(kind, Pinned | Registered | Device | Pool | Managed | Symbol);
    if measured(old) && measured(new) { Accepted } else { Unknown }
}

/// What an update does to a copy or fill node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Nothing,
    Pointer,
    /// Its width or height.
    Shape,
}

/// `multidimensional`: the node was instantiated with a height or a depth above 1.
pub fn update_copy_shape(update: Update, multidimensional: bool, change: Change) -> Verdict {
    match (multidimensional, update, change) {
        (false, ..) => Accepted,
        (true, Update::Whole, Change::Nothing) => Unknown,
        (true, ..) => update.refused(),
    }
}

/// The cells of [`update_copy_shape`] in which a driver has given both answers, so that neither contradicts it.
pub fn update_copy_shape_is_unstable(multidimensional: bool, change: Change) -> bool {
    multidimensional && change == Change::Nothing
}

pub fn update_fill_shape(update: Update, multidimensional: bool, change: Change) -> Verdict {
    if multidimensional && change == Change::Shape { update.refused() } else { Accepted }
}
