//! Rules about which side can reach a piece of memory.

pub mod copy_direction_mismatch;
pub mod device_heap_in_host_call;
pub mod host_access_to_device_memory;
pub mod host_code_on_device;
pub mod host_memory_in_kernel;
pub mod symbol_misuse;
pub mod uninitialized_read;
pub mod wrong_pointer_kind;

use cudalint_cuda::MemoryKind;
use cudalint_domain::{Birth, Region};
use cudalint_events::Argument;

use crate::report::Report;

/// A `__device__` or `__constant__` variable by its name, as against the address that CUDA gives for it.
fn is_device_variable(region: &Region) -> bool {
    region.kind == Some(MemoryKind::Symbol) && matches!(region.birth, Birth::Global(..))
}

/// The live region that an argument points into, unless that is a device variable, which `symbol-misuse` reports.
fn addressed_region<'a>(argument: &Argument, report: &Report<'a>) -> Option<&'a Region> {
    report.live_target(argument).filter(|region| !is_device_variable(region))
}
