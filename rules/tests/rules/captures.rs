//! What may happen while a stream is capturing.

use crate::check;

/// A capture that an object holds open for as long as it lives.
const GUARD: &str = r"
    __global__ void fill(int* data) { data[threadIdx.x] = 1; }
    struct Capture {
        cudaStream_t s; cudaGraph_t* graph;
        Capture(cudaStream_t s, cudaGraph_t* graph, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
            : s(s), graph(graph) { cudaStreamBeginCapture(s, mode); }
        ~Capture() { cudaStreamEndCapture(s, graph); }
    };";

#[test]
fn a_guard_forbids_allocation_while_it_lives_unless_relaxed() {
    check(&format!(
        r"{GUARD}
        void run(cudaStream_t s, int** out) {{
            cudaGraph_t g;
            {{ Capture relaxed(s, &g, cudaStreamCaptureModeRelaxed); cudaMalloc(out, 4); }}
            {{ Capture strict(s, &g); cudaMalloc(out + 1, 4); }} // expect: capture-illegal-call
            cudaMalloc(out + 2, 4);
        }}"
    ));
}

#[test]
fn a_wait_may_ask_first() {
    check(&format!(
        r"{GUARD}
        void settle(cudaStream_t s) {{
            cudaStreamCaptureStatus status; cudaStreamIsCapturing(s, &status);
            if (status == cudaStreamCaptureStatusNone) cudaStreamSynchronize(s);
        }}
        int main() {{ cudaStream_t s; cudaStreamCreate(&s); cudaGraph_t g; Capture capture(s, &g); settle(s); }}"
    ));
}

#[test]
fn unseen_code_may_end_a_capture() {
    check(
        r"
        void finish(cudaStream_t s);
        int main() {
            cudaStream_t s; cudaStreamCreate(&s);
            cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); finish(s); cudaDeviceSynchronize();
        }",
    );
}

#[test]
fn a_stream_that_was_never_forked_escapes() {
    check(&format!(
        r"{GUARD}
        int main() {{
            int *a, *b; cudaMalloc(&a, 32); cudaMalloc(&b, 32);
            cudaStream_t s, side; cudaStreamCreate(&s); cudaStreamCreate(&side);
            cudaGraph_t g; Capture capture(s, &g);
            cudaMemsetAsync(a, 0, 32, side); // expect: capture-escaped-work
            cudaMemsetAsync(b, 0, 32, side);
            fill<<<1, 8, 0, s>>>(a);
        }}"
    ));
}

#[test]
fn every_forked_stream_must_lead_back() {
    check(
        r"
        __global__ void stage() {}
        struct Lanes {
            cudaStream_t s[3]; cudaEvent_t e;
            Lanes() { for (auto& one : s) cudaStreamCreate(&one); cudaEventCreate(&e); }
            void chain(int from, int to) { cudaEventRecord(e, s[from]); cudaStreamWaitEvent(s[to], e); }
            void fan() {
                cudaStreamBeginCapture(s[0], cudaStreamCaptureModeGlobal);
                for (int i = 1; i < 3; i++) { chain(0, i); stage<<<1, 1, 0, s[i]>>>(); }
            }
        };
        void joined(cudaGraph_t* g) { Lanes l; l.fan(); l.chain(2, 1); l.chain(1, 0); cudaStreamEndCapture(l.s[0], g); }
        void loose(cudaGraph_t* g) {
            Lanes l; l.fan(); l.chain(1, 0);
            cudaStreamEndCapture(l.s[0], g); // expect: capture-unjoined
        }",
    );
}

#[test]
fn an_early_return_leaves_a_capture_open_and_a_begin_helper_does_not() {
    check(
        r"
        int begin(cudaStream_t s) { cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); return 0; }
        bool record(cudaStream_t s, int n, cudaGraph_t* g) {
            cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); // expect: capture-not-ended
            if (n == 0) return false;
            cudaStreamEndCapture(s, g);
            return true;
        }",
    );
}

#[test]
fn a_captured_fill_is_refused_at_instantiation() {
    check(&format!(
        r"{GUARD}
        int main() {{
            int* a; cudaMalloc(&a, 32); cudaStream_t s; cudaStreamCreate(&s); cudaGraph_t g; cudaGraphExec_t exec;
            {{ Capture capture(s, &g); cudaMemsetAsync(a, 0, 64, s); }}
            cudaGraphInstantiate(&exec, g, 0); // expect: copy-out-of-bounds
        }}"
    ));
}

#[test]
fn a_returned_guard_may_end_the_capture() {
    check(
        r"
        struct Guard {
            std::function<void()> action;
            Guard(std::function<void()> given) : action(given) {}
            ~Guard() { action(); }
        };
        Guard capture(cudaStream_t stream, cudaGraph_t* graph) {
            cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
            return Guard{[stream, graph]() { cudaStreamEndCapture(stream, graph); }};
        }",
    );
}
