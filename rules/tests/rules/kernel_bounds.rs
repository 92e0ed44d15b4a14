//! How far a kernel's threads reach.

use cudalint_events::finding::Severity;

use crate::{check, findings};

/// The findings for a kernel's body, launched with enough blocks of 256 threads for `n` floats.
fn overruns(n: &str, body: &str) -> Vec<(Severity, String)> {
    let source = format!(
        "const int REACH = 2;
        __global__ void kernel(float* data, int n, const int* table) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            {body}
        }}
        int count();
        const int* table();
        int main(int argc, char** argv) {{
            const int n = {n};
            float* data;
            cudaMalloc(&data, n * sizeof(float));
            kernel<<<(n + 255) / 256, 256>>>(data, n, table());
        }}"
    );
    let found = findings(&[("main.cu", &source)], |rule| rule.name == "kernel-out-of-bounds");
    let story = |message: &str| message.rsplit(": ").next().unwrap().to_owned();
    found.into_iter().map(|(_, finding)| (finding.severity, story(&finding.message))).collect()
}

#[test]
fn the_witness_passes_every_guard() {
    for (body, story) in [
        ("data[i] = 0;", "thread 255 of block 3 writes element 1023 of 1000"),
        ("if (i <= n) data[i] = 0;", "thread 232 of block 3 writes element 1000 of 1000"),
        ("if (i > 0 && i < n) data[i + REACH] = 0;", "thread 231 of block 3 writes element 1001 of 1000"),
        ("while (i <= n) { data[i] = 0; i += 512; }", "thread 232 of block 1 writes element 1000 of 1000"),
        ("if (i < n) data[i - 1] = 0;", "thread 0 of block 0 writes element -1 of 1000"),
        ("if (threadIdx.x == 240) data[i] = 0;", "thread 240 of block 3 writes element 1008 of 1000"),
        (
            "int v = 0; if (table[0]) { if (table[1]) v = 1; } data[i] = v;",
            "thread 255 of block 3 writes element 1023 of 1000",
        ),
    ] {
        assert_eq!(overruns("1000", body), [(Severity::Error, story.to_owned())], "{body}");
    }
}

#[test]
fn guards_and_unknown_indices_are_silent() {
    for n in ["1000", "atoi(argv[1])", "count()"] {
        for body in [
            "if (i < n) data[i] = 0;",
            "if (i < 1 || i > n - 2) return; data[i - 1] = data[i + 1];",
            "data[min(i, n - 1)] = 0;",
            "data[i % n] = 0;",
            "if (i >= n) i = n - 1; data[i] = 0;",
            "for (; i < n; i += gridDim.x * blockDim.x) data[i] = 0;",
            "while (i < n) { data[i] = 0; i += gridDim.x * blockDim.x; }",
            "if (i * 2 < n) ((float2*)data)[i] = {};",
            "data[table[i]] = 0;",
            "if (i < table[0]) data[i] = 0;",
            "if (table[i]) data[i] = 0;",
            "unsigned at = i + REACH; int back = -REACH; if (i < n) data[at + back] = 0;",
            "for (int j = i; j < n; ++j) data[i] = 0;",
            "if (n > 256) data[(i * 2654435761u) >> 24] = 0;",
            "for (int j = i; j < i + 100; ++j) { if (j >= n) break; data[j] = 0; }",
        ] {
            assert_eq!(overruns(n, body), [], "{n}: {body}");
        }
    }
}

#[test]
fn an_overrun_that_takes_an_input_is_a_warning_that_names_it() {
    let story = "with a size of 1000, thread 255 of block 3 writes element 1023 of 1000";
    for n in ["atoi(argv[1])", "argc > 1 ? atoi(argv[1]) : 1024", "argc == 3 ? atoi(argv[1]) : 1024", "count()"] {
        assert_eq!(overruns(n, "data[i] = 0;"), [(Severity::Warning, story.to_owned())], "{n}");
    }
    assert_eq!(overruns("argc > 1 ? atoi(argv[1]) : 1000", "data[i] = 0;")[0].0, Severity::Error);
    assert_eq!(overruns("atoi(argv[1]) * 256", "data[i] = 0;"), []);
}

#[test]
fn an_input_that_the_host_refuses_is_no_witness() {
    check(
        r"
        __global__ void clear(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
        int main(int, char** argv) {
            const int n = atoi(argv[1]);
            if (n % 256 != 0) return 1;
            float* data;
            cudaMalloc(&data, n * sizeof(float));
            clear<<<(n + 255) / 256, 256>>>(data);
        }",
    );
}

#[test]
fn inputs_may_be_related_in_ways_that_their_user_knows() {
    check(
        r"
        __global__ void pick(float* data, int row) { data[row * blockDim.x + threadIdx.x] = 0; }
        int main(int, char** argv) {
            const int rows = atoi(argv[1]), row = atoi(argv[2]);
            float* data;
            cudaMalloc(&data, rows * 32 * sizeof(float));
            pick<<<1, 32>>>(data, row);
        }",
    );
}

#[test]
fn an_unknown_size_is_free_only_where_the_grid_is_rounded_up_from_it() {
    check(
        r"
        __global__ void clear(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
        void run(int n) {
            float* data;
            cudaMalloc(&data, n * sizeof(float));
            clear<<<8, 256>>>(data);
        }",
    );
}

#[test]
fn rows_and_shared_arrays_have_bounds_too() {
    check(
        r"
        __global__ void rows(float* image, int width) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            if (x < width) image[y * width + x] = 0;
        }
        __global__ void stage() {
            __shared__ float tile[128];
            tile[threadIdx.x] = 0;
        }
        int main() {
            float* image;
            cudaMalloc(&image, 100 * 50 * sizeof(float));
            rows<<<dim3(7, 4), dim3(16, 16)>>>(image, 100); // expect: kernel-out-of-bounds
            stage<<<1, 256>>>(); // expect: kernel-out-of-bounds
        }",
    );
}

#[test]
fn shared_memory_is_too_small_whatever_the_block() {
    check(
        r"
        __global__ void stage() { extern __shared__ double slots[]; slots[threadIdx.x] = 0; }
        __global__ void optional(bool stages) { extern __shared__ double slots[]; if (stages) slots[threadIdx.x] = 0; }
        void run(int threads, bool stages) {
            stage<<<1, threads, threads * sizeof(double)>>>();
            stage<<<1, threads, threads * sizeof(float)>>>(); // expect: shared-memory-size
            stage<<<1, threads>>>(); // expect: shared-memory-size
            optional<<<1, 32>>>(false);
            optional<<<1, 32, stages ? 256 : 0>>>(stages);
        }",
    );
}

#[test]
fn an_index_overflows_only_with_evidence() {
    check(
        r"
        __global__ void narrow(char* out, int stride) {
            out[(int)blockIdx.x * stride] = 0; // expect: index-overflow
        }
        __global__ void wide(char* out, int stride) { out[size_t(blockIdx.x) * stride] = 0; }
        __global__ void unknown(char* out, int stride) { out[blockIdx.x * stride] = 0; }
        __global__ void seeds(size_t* out) { out[threadIdx.x] = threadIdx.x * 2654435761u; }
        void run(char* out, size_t* states, int blocks, int stride) {
            narrow<<<4096, 1>>>(out, 1 << 20);
            wide<<<4096, 1>>>(out, 1 << 20);
            unknown<<<blocks, 1>>>(out, stride);
            seeds<<<1, 64>>>(states);
        }",
    );
}

#[test]
fn a_short_loop_over_floats_is_judged_to_its_last_pass() {
    check(
        r"
        __global__ void blur(const float* in, float* out) {
            float sum = 0;
            for (int k = 0; k < 4; k++) sum += in[threadIdx.x + k];
            for (int k = 0; k < 3; k++) sum += out[threadIdx.x + k];
            int at = 0;
            for (int k = 0; k < 4; k++) at += 22;
            out[at] = sum;
        }
        int main() {
            float *in, *out;
            cudaMalloc(&in, 66 * sizeof(float));
            cudaMalloc(&out, 66 * sizeof(float));
            blur<<<1, 64>>>(in, out); // expect: kernel-out-of-bounds
        }",
    );
}
