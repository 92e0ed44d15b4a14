//! Updates and launches of executable graphs.

use crate::{check, check_with};

#[test]
fn a_graph_in_a_class_moves_to_a_pool() {
    check(
        r"
        template <class T> T* pooled(int n) { T* p; cudaMallocAsync(&p, n * sizeof(T), 0); return p; }
        struct Upload {
            cudaGraph_t graph; cudaGraphExec_t exec; cudaGraphNode_t node; int host[8];
            Upload(int* to) {
                cudaGraphCreate(&graph, 0);
                cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, to, host, sizeof host, cudaMemcpyHostToDevice);
                cudaGraphInstantiate(&exec, graph, 0);
            }
            void aim(int* to) {
                cudaGraphExecMemcpyNodeSetParams1D(exec, node, to, host, sizeof host, cudaMemcpyHostToDevice);
            }
        };
        int main() {
            int* first; cudaMalloc(&first, 64);
            Upload upload(first);
            int* targets[] = {first + 8, pooled<int>(8)};
            for (int* target : targets) upload.aim(target); // expect: graph-update-memory-kind
        }",
    );
}

#[test]
fn the_driver_api_moves_a_copy_out_of_a_pool() {
    check(
        r"
        #define RECORD(graph, from) cuStreamBeginCapture(s, CU_STREAM_CAPTURE_MODE_GLOBAL); \
            cuMemcpyDtoDAsync(to, from, 64, s); cuStreamEndCapture(s, &graph)
        void run(CUstream s) {
            CUdeviceptr to, pooled, plain; CUgraph a, b; CUgraphExec exec; CUgraphExecUpdateResultInfo info;
            cuMemAlloc(&to, 64); cuMemAlloc(&plain, 64); cuMemAllocAsync(&pooled, 64, s);
            RECORD(a, pooled);
            RECORD(b, plain);
            cuGraphInstantiate(&exec, a, 0);
            cuGraphExecUpdate(exec, b, &info); // expect: graph-update-memory-kind
        }",
    );
}

#[test]
fn only_the_default_direction_lets_an_operand_change_sides() {
    check(
        r"
        int main() {
            char *a, *b, host[8]; cudaMalloc(&a, 8); cudaMalloc(&b, 8);
            cudaGraph_t g; cudaGraphExec_t exec; cudaGraphNode_t named, unnamed;
            cudaGraphCreate(&g, 0);
            cudaGraphAddMemcpyNode1D(&named, g, nullptr, 0, a, b, 8, cudaMemcpyDeviceToDevice);
            cudaGraphAddMemcpyNode1D(&unnamed, g, &named, 1, a, b, 8, cudaMemcpyDefault);
            cudaGraphInstantiate(&exec, g, 0);
            cudaGraphExecMemcpyNodeSetParams1D(exec, unnamed, host, b, 8, cudaMemcpyDefault);
            cudaGraphExecMemcpyNodeSetParams1D(exec, named, host, b, 8, cudaMemcpyDeviceToHost); // expect: graph-update-memory-kind
        }",
    );
}

#[test]
fn a_tall_copy_is_found_again_by_its_type() {
    check(
        r"
        template <class Work> cudaGraph_t record(cudaStream_t s, Work work) {
            cudaGraph_t g; cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); work(); cudaStreamEndCapture(s, &g);
            return g;
        }
        int main() {
            char *a, *b; cudaMalloc(&a, 512); cudaMalloc(&b, 512);
            cudaStream_t s; cudaStreamCreate(&s);
            cudaGraph_t g = record(s, [&] {
                cudaMemsetAsync(b, 0, 512, s);
                cudaMemcpy2DAsync(a, 64, b, 64, 32, 8, cudaMemcpyDeviceToDevice, s);
            });
            cudaGraphExec_t exec; cudaGraphInstantiate(&exec, g, 0);
            size_t count = 0; cudaGraphGetNodes(g, nullptr, &count);
            std::vector<cudaGraphNode_t> nodes(count); cudaGraphGetNodes(g, nodes.data(), &count);
            for (size_t i = 0; i < count; i++) {
                cudaGraphNodeType type; cudaGraphNodeGetType(nodes[i], &type);
                if (type != cudaGraphNodeTypeMemcpy) continue;
                cudaMemcpy3DParms copy = {}; cudaGraphMemcpyNodeGetParams(nodes[i], &copy);
                cudaGraphExecMemcpyNodeSetParams(exec, nodes[i], &copy); // expect: graph-update-multidimensional
            }
        }",
    );
}

#[test]
fn a_driver_copy_of_several_rows_is_frozen() {
    check(
        r"
        void run(CUcontext context, CUdeviceptr a, CUdeviceptr b) {
            CUDA_MEMCPY3D copy = {};
            copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
            copy.srcDevice = a; copy.dstDevice = b; copy.srcPitch = copy.dstPitch = 64;
            copy.WidthInBytes = 64; copy.Height = 4; copy.Depth = 1;
            CUgraph g; CUgraphNode node; CUgraphExec exec;
            cuGraphCreate(&g, 0); cuGraphAddMemcpyNode(&node, g, nullptr, 0, &copy, context);
            cuGraphInstantiate(&exec, g, 0);
            copy.WidthInBytes = 32;
            cuGraphExecMemcpyNodeSetParams(exec, node, &copy, context); // expect: graph-update-multidimensional
        }",
    );
}

/// Captures a step again in each pass of a long loop, with one more kernel now and then.
fn recapturing(update: &str) -> String {
    format!(
        r"
        __global__ void stage() {{}}
        struct Stepper {{
            cudaStream_t s; cudaGraphExec_t exec = nullptr;
            void begin() {{ cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); }}
            void finish() {{
                cudaGraph_t g; cudaStreamEndCapture(s, &g);
                cudaGraphExecUpdateResultInfo info;
                if (exec) {{
                    {update}
                }}
                if (!exec) cudaGraphInstantiate(&exec, g, 0);
                cudaGraphLaunch(exec, s);
            }}
        }};
        int main() {{
            Stepper stepper; cudaStreamCreate(&stepper.s);
            for (int step = 1; step < 1000; step++) {{
                stepper.begin();
                stage<<<1, 1, 0, stepper.s>>>();
                if (step % 5 == 0) stage<<<1, 1, 0, stepper.s>>>();
                stepper.finish();
            }}
        }}"
    )
}

#[test]
fn a_long_loop_changes_the_topology() {
    check(&recapturing("cudaGraphExecUpdate(exec, g, &info); // expect: graph-update-topology"));
}

#[test]
fn a_fallback_may_test_the_status_or_the_result() {
    let drop = "{ cudaGetLastError(); cudaGraphExecDestroy(exec); exec = nullptr; }";
    check(&recapturing(&format!("if (cudaGraphExecUpdate(exec, g, &info) != cudaSuccess) {drop}")));
    check(&recapturing(&format!("cudaGraphExecUpdate(exec, g, &info); if (info.result) {drop}")));
}

#[test]
fn a_class_launches_what_it_has_changed_freed_or_not_freed() {
    check(
        r"
        __global__ void scale(float* data, float by) { data[threadIdx.x] *= by; }
        struct Pass {
            cudaStream_t s; cudaGraph_t g; cudaGraphExec_t exec; float* data; float factor = 1;
            void begin() { cudaStreamCreate(&s); cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); }
            void end() { scale<<<1, 8, 0, s>>>(data, factor); cudaStreamEndCapture(s, &g); cudaGraphInstantiate(&exec, g, 0); }
        };
        void stale() {
            Pass p; cudaMalloc(&p.data, 32); p.begin(); p.end();
            for (int i = 0; i < 100; i++) {
                cudaGraphLaunch(p.exec, p.s); // expect: graph-stale-argument
                p.factor *= 2;
            }
        }
        void freed() {
            Pass p; cudaMalloc(&p.data, 32); p.begin(); p.end(); cudaFree(p.data);
            cudaGraphLaunch(p.exec, p.s); // expect: graph-dangling-pointer
        }
        void unfreed() {
            Pass p; p.begin(); cudaMallocAsync(&p.data, 32, p.s); p.end();
            cudaGraphLaunch(p.exec, p.s);
            cudaGraphLaunch(p.exec, p.s); // expect: graph-allocation-not-freed
        }
        void grown() {
            Pass p; cudaMalloc(&p.data, 32); p.begin(); p.end();
            cudaGraphNode_t first, last; size_t count = 1; cudaGraphGetNodes(p.g, &first, &count);
            cudaGraphAddMemcpyNode1D(&last, p.g, &first, 1, p.data, p.data + 4, 16, cudaMemcpyDefault);
            cudaGraphLaunch(p.exec, p.s); // expect: graph-update-not-applied
            cudaGraphExecMemcpyNodeSetParams1D(p.exec, first, p.data, p.data + 4, 16, cudaMemcpyDefault); // expect: graph-update-invalid-node
        }",
    );
}

#[test]
fn a_graphs_allocation_is_live_again_at_each_launch() {
    check_with(
        &["leak"],
        &[(
            "main.cu",
            r"
        int main() {
            cudaStream_t s; cudaStreamCreate(&s);
            char* out; cudaGraph_t make, drop; cudaGraphExec_t maker, dropper; cudaGraphNode_t node;
            cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaMallocAsync(&out, 8, s); cudaStreamEndCapture(s, &make);
            cudaGraphInstantiate(&maker, make, 0);
            for (int i = 0; i < 2; i++) { cudaGraphLaunch(maker, s); cudaMemsetAsync(out, 0, 8, s); cudaFreeAsync(out, s); }
            cudaGraphCreate(&drop, 0); cudaGraphAddMemFreeNode(&node, drop, nullptr, 0, out);
            cudaGraphInstantiate(&dropper, drop, 0);
            for (int i = 0; i < 2; i++) { cudaGraphLaunch(maker, s); cudaGraphLaunch(dropper, s); }
            cudaGraphExecDestroy(maker); cudaGraphExecDestroy(dropper); cudaGraphDestroy(make); cudaGraphDestroy(drop);
            cudaStreamDestroy(s);
        }",
        )],
    );
}

#[test]
fn graph_handles_have_lifetimes() {
    check(
        r"
        void run(cudaGraph_t g, cudaStream_t s) {
            cudaGraph_t clone; cudaGraphExec_t exec;
            cudaGraphClone(&clone, g); // expect: leak
            cudaGraphInstantiate(&exec, clone, 0);
            cudaGraphExecDestroy(exec);
            cudaGraphLaunch(exec, s); // expect: use-after-free
            cudaGraphExecDestroy(exec); // expect: double-free
        }",
    );
}
