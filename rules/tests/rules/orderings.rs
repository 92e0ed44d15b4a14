//! Kinds of pool, what calls wait for, and the orderings that CUDA documents.

use crate::check;

/// A program with two non-blocking streams `s` and `t`, an event `e`, device memory `d` and pinned memory `h`.
#[track_caller]
fn check_main(body: &str) {
    check(&format!(
        "__global__ void set(int* p) {{ *p = 1; }}
        int main(int argc, char** argv) {{
            int *d, *h; cudaMalloc(&d, 256); cudaMallocHost(&h, 256);
            cudaStream_t s, t;
            cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking); cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking);
            cudaEvent_t e; cudaEventCreate(&e);
            cudaGraph_t g; cudaGraphExec_t x; cudaGraphNode_t node;
            {body}
            return 0; // probe: reached
        }}"
    ));
}

/// Whether a call lets the host read what a kernel was writing.
#[track_caller]
fn check_wait(waits: bool, setup: &str, call: &str) {
    let mark = if waits { "" } else { "// expect: host-access-before-sync" };
    check_main(&format!("{setup}; set<<<1, 1, 0, s>>>(h); {call};\n int result = *h; {mark}"));
}

/// Whether what lies between two fills, on `s` and on `t`, orders them.
#[track_caller]
fn check_order(orders: bool, setup: &str, between: &str) {
    let mark = if orders { "" } else { "// expect: stream-race" };
    check_main(&format!("{setup}; cudaMemsetAsync(d, 1, 256, s); {between};\n cudaMemsetAsync(d, 2, 256, t); {mark}"));
}

/// Makes `x` of what a capture of `s` is given.
fn captured(work: &str) -> String {
    format!(
        "cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); {work};
        cudaStreamEndCapture(s, &g); cudaGraphInstantiate(&x, g, 0);"
    )
}

/// Makes `p` from a new pool.
fn from_pool(allocation: &str, location: &str) -> String {
    format!(
        "cudaMemPoolProps props = {{}};
        props.allocType = cudaMemAllocationType{allocation}; props.location.type = cudaMemLocationType{location};
        cudaMemPool_t pool; cudaMemPoolCreate(&pool, &props);
        int* p; cudaMallocFromPoolAsync(&p, 64, pool, s); cudaStreamSynchronize(s);"
    )
}

const HOST_POOLS: [(&str, &str); 4] =
    [("Pinned", "Host"), ("Pinned", "HostNuma"), ("Managed", "None"), ("Managed", "Device")];

#[test]
fn the_host_reaches_the_memory_of_every_pool_but_a_devices() {
    check_main(&format!("{}\n *p = 1; // expect: host-access-to-device-memory", from_pool("Pinned", "Device")));
    for (allocation, location) in HOST_POOLS {
        check_main(&format!(
            "{} *p = 1;
            set<<<1, 1, 0, s>>>(p);
            int result = *p; // expect: host-access-before-sync
            cudaFreeAsync(p, s);",
            from_pool(allocation, location)
        ));
    }
}

#[test]
fn an_unknown_pool_may_be_the_hosts() {
    check(
        r"
        void run(cudaMemPool_t pool, CUmemoryPool other, cudaStream_t s) {
            int *p, *q, *own;
            cudaMallocAsync(&p, 64, pool, s); cuMemAllocFromPoolAsync((CUdeviceptr*)&q, 64, other, s);
            cudaDeviceSetMemPool(0, pool);
            cudaMallocAsync(&own, 64, s); // probe: own = pool[64]
            cudaStreamSynchronize(s);
            *p = *q;
        }",
    );
}

#[test]
fn a_default_pool_is_of_its_location() {
    check_main(
        "cudaMemPool_t pool; int* p;
        cudaDeviceGetDefaultMemPool(&pool, 0); cudaMallocAsync(&p, 64, pool, s); // probe: p = pool[64]
        cudaMemLocation place = {cudaMemLocationTypeDevice, 0};
        cudaMemGetMemPool(&pool, &place, cudaMemAllocationTypePinned);
        cudaMallocAsync(&p, 32, pool, s); // probe: p = pool[32]
        place.type = cudaMemLocationTypeHost;
        cudaMemGetDefaultMemPool(&pool, &place, cudaMemAllocationTypePinned);
        cudaMallocAsync(&p, 64, pool, s); cudaStreamSynchronize(s);
        *p = 1;",
    );
}

#[test]
fn an_allocation_node_is_of_its_pools_properties() {
    for (allocation, mark) in [("Pinned", "// expect: host-access-to-device-memory"), ("Managed", "")] {
        check_main(&format!(
            "cudaMemAllocNodeParams params = {{}}; params.bytesize = 64;
            params.poolProps.allocType = cudaMemAllocationType{allocation};
            params.poolProps.location.type = cudaMemLocationTypeDevice;
            cudaGraphCreate(&g, 0); cudaGraphAddMemAllocNode(&node, g, nullptr, 0, &params);
            cudaGraphInstantiate(&x, g, 0); cudaGraphLaunch(x, s); cudaStreamSynchronize(s);
            *(int*)params.dptr = 1; {mark}"
        ));
    }
}

#[test]
fn a_release_waits_unless_it_is_of_a_pool_or_of_nothing() {
    check_wait(true, "", "cudaFree(d)");
    check_wait(true, "void* p; cudaMallocManaged(&p, 4)", "cuMemFree((CUdeviceptr)p)");
    check_wait(true, "void* p; cudaMallocHost(&p, 4)", "cudaFreeHost(p)");
    check_wait(true, "void* p = unseen()", "cudaFree(p)");
    check_wait(false, "", "cudaFree(0); cudaFreeHost(nullptr); cudaFreeAsync(d, t)");
    check_wait(false, "void* p; cudaMallocAsync(&p, 4, t)", "cudaFree(p)");
    check_wait(false, &from_pool("Pinned", "Host"), "cuMemFree((CUdeviceptr)p)");
}

#[test]
fn a_call_that_unmaps_memory_waits() {
    check_wait(true, "void* p = malloc(64); cudaHostRegister(p, 64, 0)", "cudaHostUnregister(p)");
    check_wait(true, "cublasHandle_t blas; cublasCreate(&blas)", "cublasDestroy(blas)");
    check_wait(true, "", "cudaDeviceSetLimit(cudaLimitStackSize, 4096)");
    check_wait(false, "", "cudaStreamDestroy(t)");
}

#[test]
fn an_asynchronous_copy_may_wait_for_the_hosts_memory() {
    let setup =
        "void *pageable = malloc(1 << 24), *large, *other; cudaMalloc(&large, 1 << 24); cudaMallocHost(&other, 8)";
    check_wait(true, setup, "cudaMemcpyAsync(large, pageable, 1 << 24, cudaMemcpyDefault, s)");
    check_wait(false, setup, "cudaMemcpyAsync(large, pageable, 64, cudaMemcpyDefault, s)");
    check_wait(true, setup, "cudaMemcpyAsync(other, h + 8, 8, cudaMemcpyDefault, s)");
    check_wait(false, setup, "cudaMemcpyAsync(other, d, 8, cudaMemcpyDefault, s)");
}

#[test]
fn memory_may_be_set_to_finish_its_synchronous_fills() {
    let attribute = |on: u8, of: &str| {
        format!("unsigned on = {on}; cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr){of});")
    };
    for (waits, setup) in [
        (true, attribute(1, "d")),
        (false, attribute(0, "d")),
        (false, attribute(1, "h")),
        (true, "cudaSetDeviceFlags(cudaDeviceSyncMemops);".into()),
        (true, "cuCtxSetFlags(atoi(argv[1]));".into()),
        (false, "cudaSetDeviceFlags(cudaDeviceMapHost | cudaDeviceScheduleSpin);".into()),
    ] {
        let mark = if waits { "" } else { "// expect: stream-race" };
        check_main(&format!("{setup} cudaMemset(d, 1, 256);\n cudaMemsetAsync(d, 2, 256, s); {mark}"));
    }
}

#[test]
fn only_the_launches_of_one_executable_graph_are_ordered() {
    let graph = captured("cudaMemsetAsync(d, 1, 256, s)");
    check_main(&format!("{graph} cudaGraphLaunch(x, s); cudaGraphLaunch(x, t);"));
    check_main(&format!(
        "{graph} cudaGraphExec_t y; cudaGraphInstantiate(&y, g, 0); cudaGraphLaunch(x, s);
        cudaGraphLaunch(y, t); // expect: stream-race"
    ));
    check_order(true, &captured("set<<<1, 1, 0, s>>>(h)"), "cudaGraphLaunch(x, s); cudaGraphUpload(x, t)");
}

#[test]
fn a_graphs_event_follows_only_the_nodes_before_it() {
    let (fill, record) = ("cudaMemsetAsync(d, 1, 256, s);", "cudaEventRecordWithFlags(e, s, cudaEventRecordExternal);");
    let after = "cudaGraphLaunch(x, s); cudaStreamWaitEvent(t, e); cudaMemsetAsync(d, 2, 256, t);";
    check_main(&format!("{}\n {after}", captured(&format!("{fill} {record}"))));
    check_main(&format!("{}\n {after} // expect: stream-race", captured(&format!("{record} {fill}"))));
    check_wait(true, &captured(record), "cudaGraphLaunch(x, s); cudaEventSynchronize(e)");
}

#[test]
fn event_nodes_order_streams_however_they_are_added() {
    let graph = |add: &str| format!("cudaGraphCreate(&g, 0); {add}; cudaGraphInstantiate(&x, g, 0)");
    let tagged = "cudaGraphNodeParams p = {}; p.type = cudaGraphNodeTypeEventRecord; p.eventRecord.event = e;
        cudaGraphAddNode(&node, g, nullptr, 0, &p)";
    let child =
        "cudaGraph_t inner; cudaGraphCreate(&inner, 0); cudaGraphAddEventRecordNode(&node, inner, nullptr, 0, e);
        cudaGraphAddChildGraphNode(&node, g, nullptr, 0, inner)";
    check_order(true, &graph(tagged), "cudaGraphLaunch(x, s); cudaStreamWaitEvent(t, e)");
    for add in ["cudaGraphAddEventRecordNode(&node, g, nullptr, 0, e)", child] {
        check_order(true, &graph(add), "cudaGraphLaunch(x, s); cudaStreamWaitEvent(t, e)");
        check_order(false, &graph(add), "cudaStreamWaitEvent(t, e); cudaGraphLaunch(x, s)");
    }
    let waits = [graph("cudaGraphAddEventWaitNode(&node, g, nullptr, 0, e)"), captured("cudaStreamWaitEvent(s, e, 1)")];
    for setup in &waits {
        check_order(true, setup, "cudaEventRecord(e, s); cudaGraphLaunch(x, t)");
        check_order(false, setup, "cudaGraphLaunch(x, t)");
    }
    check_order(true, "x = unseen()", "cudaGraphLaunch(x, s); cudaStreamWaitEvent(t, e)");
}

#[test]
fn a_context_records_and_waits_for_all_its_streams() {
    let setup = "CUcontext c; cuCtxGetCurrent(&c)";
    check_order(true, setup, "cudaEventRecord(e, s); cuCtxWaitEvent(c, e)");
    check_order(false, setup, "cudaEventRecord(e, t); cuCtxWaitEvent(c, e)");
    check_order(true, setup, "cuCtxRecordEvent(c, e); cudaStreamWaitEvent(t, e)");
    check_order(false, setup, "cuCtxRecordEvent(c, e)");
}

#[test]
fn work_behind_a_signal_may_follow_what_comes_later() {
    for gate in [
        "cuStreamWaitValue32(s, (CUdeviceptr)flag, 1, 0)",
        "cudaWaitExternalSemaphoresAsync(nullptr, nullptr, 1, s)",
        "cudaLaunchHostFunc(s, unseen, nullptr)",
        "cuStreamWaitValue32(t, (CUdeviceptr)flag, 1, 0); cudaEventRecord(e, t); cudaStreamWaitEvent(s, e)",
    ] {
        check_main(&format!(
            "int* flag; cudaMallocHost(&flag, 4); {gate};
            cudaMemcpyAsync(d, h, 4, cudaMemcpyHostToDevice, s);
            *h = 7;
            cudaMemsetAsync(d, 0, 256, 0);
            *flag = 1;
            cudaStreamSynchronize(s);
            cudaMemcpyAsync(d, h, 4, cudaMemcpyHostToDevice, s); cudaDeviceSynchronize();
            cudaMemcpyAsync(d, h, 4, cudaMemcpyHostToDevice, s);
            *h = 8; // expect: host-access-before-sync"
        ));
    }
}

#[test]
fn streams_race_only_behind_the_same_signals() {
    let gate = "cuStreamWaitValue32(s, (CUdeviceptr)h, 1, 0);";
    check_order(true, gate, "");
    check_order(true, &format!("{gate} void* p; cudaMalloc(&p, 4)"), "");
    check_order(true, "", "cuStreamWaitValue32(t, (CUdeviceptr)h, 1, 0)");
    check_order(false, &format!("{gate} cudaEventRecord(e, s); cudaStreamWaitEvent(t, e)"), "");
}

#[test]
fn a_launchs_attributes_may_record_an_event() {
    let launch = |count: u8| {
        format!(
            "cudaLaunchAttribute attribute; attribute.val.launchCompletionEvent.event = e;
            cudaLaunchConfig_t config = {{1, 1, 0, s, &attribute, {count}}};
            cudaLaunchKernelEx(&config, set, h); cudaStreamWaitEvent(t, e)"
        )
    };
    check_order(true, "", &launch(1));
    check_order(false, "", &launch(0));
}

#[test]
fn work_on_a_stream_that_may_be_capturing_may_not_run() {
    check_main(
        "cudaStream_t any = (cudaStream_t)atol(argv[1]);
        cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        set<<<1, 1, 0, any>>>(h);
        *h = 2;
        cudaStreamEndCapture(s, &g);",
    );
}

#[test]
fn another_devices_legacy_stream_is_free_during_a_capture() {
    for (device, mark) in [("1", ""), ("0", "// expect: capture-illegal-call")] {
        check_main(&format!(
            "cudaStreamCreate(&s); cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
            cudaSetDevice({device});
            cudaMemset(d, 0, 4); {mark}
            cudaStreamEndCapture(s, &g);"
        ));
    }
}

#[test]
fn the_source_may_choose_the_per_thread_default_stream() {
    check(
        r"
        #define CUDA_API_PER_THREAD_DEFAULT_STREAM
        void record(int* d, cudaGraph_t* g) {
            cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
            cudaMemsetAsync(d, 0, 4);
            cudaStreamEndCapture(0, g);
        }",
    );
}

#[test]
fn a_launch_touches_what_its_own_objects_and_data_say() {
    check(
        r"
        struct Part { int from; };
        __global__ void by_object(int* p, Part part) { p[part.from + threadIdx.x] = 1; }
        __global__ void by_data(int* p, const int* from) { p[*from] = 1; }
        void run(int* places) {
            int *a, *b; cudaMalloc(&a, 256); cudaMalloc(&b, 256);
            cudaStream_t s[2]; for (auto& one : s) cudaStreamCreate(&one);
            for (int i = 0; i < 2; i++) by_object<<<1, 32, 0, s[i]>>>(a, Part{32 * i});
            for (int i = 0; i < 2; i++) by_data<<<1, 1, 0, s[i]>>>(b, places + i);
            cudaDeviceSynchronize();
            for (int i = 0; i < 2; i++) by_object<<<1, 32, 0, s[i]>>>(a, Part{0}); // expect: stream-race
        }",
    );
}

#[test]
fn a_program_may_ask_whether_kernels_reach_pageable_memory() {
    for (question, mark) in [
        ("cudaDeviceGetAttribute(&yes, cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0)", ""),
        ("cudaDeviceProp a; cudaGetDeviceProperties(&a, 0); yes = a.pageableMemoryAccessUsesHostPageTables", ""),
        ("cuDeviceGetAttribute(&yes, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0)", ""),
        ("cudaPointerAttributes a; cudaPointerGetAttributes(&a, p); yes = a.devicePointer != nullptr", ""),
        ("cudaDeviceGetAttribute(&yes, cudaDevAttrConcurrentManagedAccess, 0)", "// expect: host-memory-in-kernel"),
    ] {
        check_main(&format!("int yes, *p = (int*)malloc(4); {question};\n set<<<1, 1>>>(p); {mark}"));
    }
}

#[test]
fn a_channel_descriptor_has_its_types_channels() {
    for (made, fields) in [
        ("cudaCreateChannelDesc<float4>()", "a = 32, b = 32, c = 32, f = 2"),
        ("cudaCreateChannelDesc<uchar2>()", "a = 8, b = 8, c = 0, f = 1"),
        ("cudaCreateChannelDesc<short>()", "a = 16, b = 0, c = 0, f = 0"),
        ("cudaCreateChannelDesc<char>()", "a = 8, b = 0, f = 0"),
        ("cudaCreateChannelDesc<signed char>()", "a = 8, b = 0, f = 0"),
        ("cudaCreateChannelDesc<unsigned>()", "a = 32, b = 0, f = 1"),
        ("cudaCreateChannelDescHalf2()", "a = 16, b = 16, c = 0, f = 2"),
        ("cudaCreateChannelDesc<cudaChannelFormatKindNV12>()", "a = ?, f = ?"),
    ] {
        check_main(&format!(
            "auto desc = {made};\n int a = desc.x, b = desc.y, c = desc.w, f = desc.f; // probe: {fields}"
        ));
    }
}
