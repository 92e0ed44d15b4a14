use super::*;
use crate::api::Capture;

#[test]
fn a_wrong_direction_is_refused_only_for_pageable_memory_called_device() {
    assert_eq!(copy(Direction::DeviceToHost, Pageable, Device), INVALID);
    assert_eq!(copy(Direction::HostToDevice, Device, Pageable), INVALID);
    assert_eq!(copy(Direction::DeviceToHost, Pinned, Device), Accepted);
    assert_eq!(copy(Direction::HostToHost, Device, Pool), Accepted);
    assert_eq!(typed_copy(Direction::HostToDevice, Device, Pool), Unknown);
    assert_eq!(copy(Direction::Default, DeviceHeap, Array), INVALID);
    assert_eq!(copy(Direction::Default, Array, DeviceHeap), INVALID);
}

#[test]
fn releasers_take_their_own_kinds() {
    assert_eq!(release(Releaser::Device, Pool), Accepted);
    assert_eq!(release(Releaser::Async, Device), Accepted);
    assert_eq!(release(Releaser::Async, Managed), Refused(Status::NotSupported));
    assert_eq!(release(Releaser::Device, Pinned), INVALID);
    assert_eq!(release(Releaser::Host, Registered), INVALID);
    assert_eq!(release(Releaser::Libc, Device), Unknown);
}

#[test]
fn both_properties_tell_of_pageable_access() {
    let fields = ["pageableMemoryAccess", "pageableMemoryAccessUsesHostPageTables", "managedMemory"];
    assert_eq!(fields.map(property_tells_of_pageable_access), [true, true, false]);
}

#[test]
fn the_driver_does_not_know_pageable_memory() {
    assert_eq!((overrun(Pageable), overrun(Registered)), (Accepted, INVALID));
    assert_eq!((fill(Pageable), fill(DeviceHeap)), (INVALID, Accepted));
    assert_eq!(kernel_access(Pageable, false), Refused(Status::IllegalAddress));
    assert_eq!(kernel_access(Pageable, true), Accepted);
    assert_eq!((host_reaches(Managed), host_reaches(Symbol)), (Some(true), Some(false)));
}

#[test]
fn a_copy_node_cannot_cross_into_or_out_of_a_pool() {
    assert_eq!(update_copy_kind(Update::Node, Device, Pool), INVALID);
    assert_eq!(update_copy_kind(Update::Whole, Pool, Pinned), Refused(Status::GraphExecUpdateFailure));
    assert_eq!(update_copy_kind(Update::Node, Pool, Pool), Accepted);
    assert_eq!(update_copy_kind(Update::Node, Pageable, Device), Accepted);
    assert_eq!(update_fill_kind(Device, Pool), Accepted);
}

#[test]
fn a_tall_copy_is_frozen_and_a_tall_fill_may_move() {
    assert_eq!(update_copy_shape(Update::Node, false, Change::Shape), Accepted);
    assert_eq!(update_copy_shape(Update::Node, true, Change::Nothing), INVALID);
    assert_eq!(update_copy_shape(Update::Whole, true, Change::Nothing), Unknown);
    assert_eq!(update_fill_shape(Update::Whole, true, Change::Pointer), Accepted);
    assert_eq!(update_fill_shape(Update::Whole, true, Change::Shape), Refused(Status::GraphExecUpdateFailure));
}

#[test]
fn the_mode_excuses_unsafe_calls_and_the_flag_excuses_the_legacy_stream() {
    use CaptureMode::{Global, Relaxed};
    use DuringCapture::*;
    let unsupported = Refused(Status::StreamCaptureUnsupported);
    assert_eq!(during_capture(Call(Capture::Unsafe), Global, true), unsupported);
    assert_eq!(during_capture(Call(Capture::Unsafe), Relaxed, false), Accepted);
    assert_eq!(during_capture(Call(Capture::Forbidden), Relaxed, true), unsupported);
    assert_eq!(during_capture(WorkOnLegacyStream, Relaxed, false), Refused(Status::StreamCaptureImplicit));
    assert_eq!(during_capture(WorkOnLegacyStream, Global, true), Accepted);
    assert_eq!(end_capture_after(unsupported), Refused(Status::StreamCaptureInvalidated));
    assert_eq!(end_capture_after(during_capture(FreeAsyncOfDeviceMemory, Global, false)), Accepted);
}

#[test]
fn a_captured_fill_is_refused_only_when_its_graph_is_used() {
    let stages = [FillStage::Capture, FillStage::Instantiation, FillStage::Update];
    let verdicts = stages.map(|stage| captured_fill(stage, overrun(Device)));
    assert_eq!(verdicts, [Accepted, INVALID, Refused(Status::GraphExecUpdateFailure)]);
    assert_eq!(stages.map(|stage| captured_fill(stage, fill(Device))), [Accepted; 3]);
}

#[test]
fn launch_limits_are_exact() {
    const ONE: [u64; 3] = [1; 3];
    assert_eq!(launch([65536, 1, 1], [32, 32, 1], 48 * 1024, None), Accepted);
    for (grid, block, shared_bytes, bound) in [
        (ONE, [33, 32, 1], 0, None),
        (ONE, [1, 1, 65], 0, None),
        (ONE, [u64::MAX; 3], 0, None),
        ([0, 1, 1], ONE, 0, None),
        ([1, 65536, 1], ONE, 0, None),
        (ONE, ONE, 48 * 1024 + 1, None),
        (ONE, [256, 1, 1], 0, Some(128)),
    ] {
        assert_eq!(launch(grid, block, shared_bytes, bound), INVALID, "{grid:?} {block:?}");
    }
}
