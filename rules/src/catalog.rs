//! Every rule, by family, with the kinds of event that it is shown.

use cudalint_events::{Event, EventKind};

use crate::Rule;
use crate::report::Report;

pub(crate) type Check = fn(&Event, &mut Report);

macro_rules! catalog {
    ($($family:ident::$rule:ident: $($kind:ident)+,)*) => {
        pub static RULES: &[&Rule] = &[$(&crate::$family::$rule::RULE),*];
        /// The family of each rule in [`RULES`], which users know as its group.
pub static GROUPS: &[&str] = &[$(stringify!($family)),*];
        static CHECKS: &[(Check, &[EventKind])] = &[$((crate::$family::$rule::check, &[$(EventKind::$kind),+])),*];
    };
}

catalog! {
    statuses::unchecked_status: Status,
    statuses::unchecked_cleanup: Status,
    statuses::unchecked_launch: Status,
    statuses::call_in_assert: Status,
    statuses::check_repeats_call: Status,
    statuses::status_type_mismatch: Status,
    statuses::stale_last_error: Status,

    sizes::copy_out_of_bounds: Range Transfer Schedule,
    sizes::access_out_of_bounds: Access,
    sizes::size_unit_mismatch: Allocate Transfer Count Advance,
    sizes::sizeof_mismatch: Allocate Transfer,
    sizes::pitch_mismatch: Transfer Argument,
    sizes::size_overflow: Allocate Transfer,
    sizes::memset_value_truncated: Transfer,
    sizes::uninitialized_params: UnsetFields,
    sizes::argument_type_mismatch: Argument,
    sizes::mapping_granularity: Argument,

    kinds::copy_direction_mismatch: Transfer,
    kinds::host_access_to_device_memory: Use Access BothSides,
    kinds::host_memory_in_kernel: Access,
    kinds::device_heap_in_host_call: Release Transfer,
    kinds::symbol_misuse: Use Transfer,
    kinds::wrong_pointer_kind: Use Transfer Argument Schedule,
    kinds::host_code_on_device: Contents,
    kinds::uninitialized_read: Contents,

    lifetimes::mismatched_free: Release,
    lifetimes::double_free: Release Destroy,
    lifetimes::use_after_free: Release Destroy Use Transfer Access Tensor,
    lifetimes::unallocated_pointer: Release Destroy Use Transfer Access,
    lifetimes::leak: Leak,
    lifetimes::leak_on_exit: Leak,

    graphs::graph_update_memory_kind: Schedule,
    graphs::graph_update_multidimensional: Schedule,
    graphs::graph_update_topology: Schedule,
    graphs::graph_update_invalid_node: Schedule,
    graphs::graph_update_not_applied: Schedule,
    graphs::graph_dangling_pointer: Schedule,
    graphs::graph_stale_argument: Schedule,
    graphs::graph_allocation_not_freed: Schedule,
    graphs::capture_illegal_call: Schedule,
    graphs::capture_escaped_work: Schedule,
    graphs::capture_unjoined: Schedule,
    graphs::capture_not_ended: Schedule,

    streams::host_access_before_sync: Schedule,
    streams::stream_race: WaitsForLastRecord Schedule,
    streams::event_timing: Schedule,
    streams::stream_ignored: IgnoredStream,

    threads::wrong_device: Thread,
    threads::no_current_context: Thread,
    threads::call_in_callback: Thread,
    threads::call_after_main: Thread,
    threads::call_after_fork: Thread,

    libraries::library_argument: Library,

    torch::torch_device_guard: Tensor,
    torch::torch_current_stream: Tensor,
    torch::torch_strides: Tensor,
    torch::torch_dtype: Tensor,

    launches::launch_limit: Launch,
    launches::launch_args_swapped: Launch,
    launches::grid_too_small: Guards RemainderComputed,
    launches::shared_memory_size: Access,
    launches::kernel_out_of_bounds: Access,
    launches::inconsistent_guard: Footprint,
    launches::misaligned_access: Access,
    launches::uninitialized_local: UnsetLocal,
    launches::index_overflow: Widen WideIndex,
    launches::empty_launch: Tensor,
    launches::large_size: Allocate Launch WideIndex Tensor,

    barriers::divergent_barrier: Hazard,
    barriers::shared_memory_race: Hazard,
    barriers::global_memory_race: Hazard,
    barriers::warp_mask: Hazard Shuffle,
}

/// The rules that a run uses.
pub struct Selection {
    /// For each kind of event, the checks that subscribe to it, and those that do not. Debug builds assert that the
    /// second group finds nothing in it.
    checks: Vec<(Checks, Checks)>,
}

type Checks = Vec<(&'static str, Check)>;

impl Selection {
    pub fn of(chosen: &[&'static Rule]) -> Selection {
        let of_kind = |kind: &EventKind| {
            let all = RULES.iter().zip(CHECKS).filter(|(rule, _)| chosen.iter().any(|it| it.name == rule.name));
            let (wanted, others): (Vec<_>, Vec<_>) = all.partition(|(_, (_, kinds))| kinds.contains(kind));
            [wanted, others].map(|all| all.into_iter().map(|(rule, (check, _))| (rule.name, *check)).collect()).into()
        };
        Selection { checks: EventKind::ALL.iter().map(of_kind).collect() }
    }

    pub(crate) fn subscribers(&self, kind: EventKind) -> &[(&'static str, Check)] {
        &self.checks[kind as usize].0
    }

    pub(crate) fn others(&self, kind: EventKind) -> &[(&'static str, Check)] {
        &self.checks[kind as usize].1
    }
}
