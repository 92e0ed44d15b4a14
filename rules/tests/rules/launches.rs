//! A launch's shape.

use crate::{check, findings};

#[test]
fn each_axis_has_its_limit_and_none_may_be_empty() {
    check(
        r"
        __global__ void idle() {}
        int main() {
            idle<<<dim3(70000, 65535), dim3(4, 4, 64)>>>();
            idle<<<dim3(1, 65536), 32>>>(); // expect: launch-limit
            idle<<<1, dim3(1, 1, 65)>>>(); // expect: launch-limit
            idle<<<100 / 256, 256>>>(); // expect: launch-limit
            cudaLaunchKernel((void*)idle, 1, 1025, nullptr, 0, 0); // expect: launch-limit
        }",
    );
}

#[test]
fn an_input_that_asks_for_no_work_is_no_fault() {
    check(
        r"
        __global__ void idle() {}
        int main(int, char** argv) { idle<<<atoi(argv[1]) > 0 ? 4 : 0, 32>>>(); }",
    );
}

#[test]
fn a_size_that_a_much_called_function_sets_by_reference_is_not_left_empty() {
    check(
        r"
        __global__ void idle() {}
        void plan(int n, int& blocks) {
            blocks = 1;
            for (int i = 0; i < 8; ++i) for (int j = 0; j < 4; ++j) blocks += n;
        }
        int main() {
            for (int n = 0; n < 6; ++n) {
                int blocks = 0;
                plan(n, blocks);
                idle<<<blocks, 32>>>();
            }
        }",
    );
}

#[test]
fn a_wrapper_is_not_blamed_for_its_callers_shape() {
    check(
        r"
        __global__ void idle() {}
        void start(dim3 grid, dim3 block, size_t shared) { idle<<<grid, block, shared>>>(); }
        int main() {
            start(1, 32, 0);
            start(1, 2048, 0); // expect: launch-limit
            start(0, 32, 0); // expect: launch-limit
            start(1, 32, 1 << 16); // expect: launch-limit
        }",
    );
}

#[test]
fn a_refused_launch_predicts_its_status_in_the_api_that_made_it() {
    let source = r"
        __global__ void idle() {}
        void by_chevrons() { idle<<<1, 2048>>>(); }
        void by_driver(CUfunction f) { cuLaunchKernel(f, 1, 1, 1, 64, 32, 1, 0, 0, 0, 0); }";
    let found = findings(&[("main.cu", source)], |rule| rule.name == "launch-limit");
    let predicted: Vec<_> = found.iter().map(|(_, finding)| finding.predicted).collect();
    assert_eq!(predicted, [Some("cudaErrorInvalidValue"), Some("CUDA_ERROR_INVALID_VALUE")]);
}

#[test]
fn launch_bounds_follow_template_arguments() {
    check(
        r"
        template <int Warps> __global__ void __launch_bounds__(Warps * 32) idle() {}
        void run() {
            idle<4><<<1, 128>>>();
            idle<2><<<1, 128>>>(); // expect: launch-limit
        }",
    );
}

#[test]
fn an_opt_in_counts_for_its_own_kernel_and_amount() {
    check(
        r"
        __global__ void asked() {}
        __global__ void other() {}
        int main() {
            cudaFuncSetAttribute(asked, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
            cudaFuncSetAttribute(other, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
            asked<<<1, 32, 65536>>>();
            asked<<<1, 32, 65537>>>(); // expect: launch-limit
            other<<<1, 32, 65536>>>(); // expect: launch-limit
        }",
    );
}

#[test]
fn an_opt_in_may_have_been_made_by_another_entry_point() {
    check(
        r"
        __global__ void stage() {}
        void set_up() { cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536); }
        void run() { stage<<<1, 32, 65536>>>(); }",
    );
}

#[test]
fn static_shared_memory_counts_against_the_limit() {
    check(
        r"
        __global__ void stage(float* out) {
            __shared__ float fixed[4096];
            fixed[threadIdx.x] = 1;
            out[threadIdx.x] = fixed[threadIdx.x];
        }
        void run(float* out) {
            stage<<<1, 32, 32768>>>(out);
            stage<<<1, 32, 32769>>>(out); // expect: launch-limit
        }",
    );
}

#[test]
fn a_size_that_was_held_against_the_device_is_not_refused() {
    check(
        r"
        __global__ void idle() {}
        void run(const cudaDeviceProp& device) {
            const int threads = 2048;
            if (threads > device.maxThreadsPerBlock) return;
            idle<<<1, threads>>>();
        }",
    );
}

#[test]
fn a_block_as_large_as_the_data_needs_a_bound() {
    check(
        r"
        __global__ void fill(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = 0; }
        void unbounded(int* out, int n) {
            fill<<<1, n>>>(out, n); // expect: launch-limit:warning
        }
        void divisible(int* out, int n, int parts) {
            if (n % parts == 0) fill<<<1, n>>>(out, n); // expect: launch-limit:warning
        }
        void bounded(int* out, int n) { if (n <= 512) fill<<<1, n>>>(out, n); }
        void by_device(int* out, int n, int most) { if (n <= most) fill<<<1, n>>>(out, n); }
        void tunable(int* out, int n, int threads) { fill<<<1, threads>>>(out, n); }",
    );
}

#[test]
fn a_block_size_that_was_divided_by_the_grid_is_swapped() {
    check(
        r"
        __global__ void idle() {}
        long parts(long count, long size) { return (count + size - 1) / size; }
        void run(long n, long most) {
            const long threads = std::min(n, most), blocks = parts(n, threads);
            idle<<<blocks, threads>>>();
            idle<<<threads, blocks>>>(); // expect: launch-args-swapped
            idle<<<256, n / 256 + 1>>>(); // expect: launch-args-swapped
            idle<<<parts(n, 512), parts(n, parts(n, 512))>>>();
            idle<<<64, 8192 / 64>>>();
        }",
    );
}

#[test]
fn a_stream_is_no_size() {
    check(
        r"
        __global__ void idle() {}
        void run() {
            cudaStream_t stream;
            cudaStreamCreate(&stream);
            idle<<<1, 32, (size_t)stream>>>(); // expect: launch-args-swapped
        }",
    );
}

#[test]
fn a_grid_is_too_small_only_where_a_remainder_is_left_to_no_thread() {
    check(
        r"
        __global__ void guarded(int* out, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= n) return;
            out[i] = 1;
        }
        __global__ void striding(int* out, int n, int stride) {
            for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) out[i] = 1;
        }
        __global__ void bare(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
        void run(int* out, int n) {
            guarded<<<n / 128, 128>>>(out, n); // expect: grid-too-small
            guarded<<<(n >> 7), 128>>>(out, n); // expect: grid-too-small
            guarded<<<n / 128 + 1, 128>>>(out, n);
            guarded<<<1024 / 128, 128>>>(out, 1024);
            striding<<<n / 128, 128>>>(out, n, 128);
            bare<<<n / 128, 128>>>(out);
        }
        void exact(int* out, int n) { if (n % 64 == 0) guarded<<<n / 64, 64>>>(out, n); }
        void with_tail() {
            int* out;
            cudaMalloc(&out, 1000 * sizeof(int));
            const int full = 1000 / 128;
            bare<<<full, 128>>>(out);
            bare<<<1, 1000 - full * 128>>>(out + full * 128);
        }
        void for_caller(int* out, int n) { guarded<<<n / 16, 16>>>(out, n); }
        void caller(int* out) { for_caller(out, 720); }
        void known() {
            int* out;
            cudaMalloc(&out, 1000 * sizeof(int));
            bare<<<1000 / 128, 128>>>(out); // expect: grid-too-small
        }",
    );
}

#[test]
fn a_bound_that_only_some_architectures_break_is_a_warning() {
    check(
        r"
        #if __CUDA_ARCH__ >= 700
        #define MOST 256
        #else
        #define MOST 64
        #endif
        struct Policy { static constexpr int THREADS = MOST; };
        __global__ void __launch_bounds__(MOST) by_macro() {}
        __global__ void __launch_bounds__(Policy::THREADS) by_constant() {}
        __global__ void __launch_bounds__(64) fixed() {}
        int main() {
            by_macro<<<1, 256>>>(); // expect: launch-limit:warning
            by_constant<<<1, 256>>>(); // expect: launch-limit:warning
            fixed<<<1, 256>>>(); // expect: launch-limit
        }",
    );
}

#[test]
fn a_block_for_each_row_is_not_swapped() {
    check(
        r"
        __global__ void sort_rows(int* cells) {}
        void sort(int* cells, int count, int rows) { sort_rows<<<rows, count / rows>>>(cells); }
        void cover(int* cells, int count, int width) {
            sort_rows<<<width, (count + width - 1) / width>>>(cells); // expect: launch-args-swapped
        }",
    );
}

#[test]
fn a_launch_that_is_reached_only_through_a_template_argument() {
    check(
        r"
        __global__ void nothing() {}
        template <int N> struct Launcher {
            static void run(int threads) { nothing<<<1, threads>>>(); } 
        };
        template <template <int> class Job, int N> struct Steps {
            static void run(int n, int threads) {
                if (n == N) Job<N>::run(threads);
                else Steps<Job, N + 1>::run(n, threads);
            }
        };
        template <template <int> class Job> struct Steps<Job, 64> { static void run(int, int) {} };
        void run(int n) { DISPATCH([&] { Steps<Launcher, 1>::run(n, 2048); }); } // expect: launch-limit:warning
        ",
    );
}

#[test]
fn an_undeclared_check_with_a_message_may_bound_a_block() {
    let program = |check: &str, mark: &str| {
        format!(
            "__global__ void work(int) {{}}
            void run(int ranks) {{
                {check}
                work<<<1, ranks>>>(ranks); // {mark}
            }}"
        )
    };
    check(&program("", "expect: launch-limit:warning"));
    check(&program(r#"REQUIRE(ranks <= 64) << "too many";"#, ""));
}

#[test]
fn a_forgotten_field_of_a_local_struct_is_not_the_caller_s_to_choose() {
    let program = |set_up: &str, mark: &str| {
        format!(
            "struct Job {{ int ranks; int table[8]; }};
            void complete(Job*);
            __global__ void work(int) {{}}
            static void start(const Job& job) {{ work<<<1, job.ranks>>>(job.ranks); }} // {mark}
            void run(int ranks) {{
                Job job{{}};
                job.ranks = ranks;
                {set_up}
                start(job);
            }}"
        )
    };
    check(&program("", "expect: launch-limit:warning"));
    check(&program("if (ranks > 64) return; complete(&job);", ""));
}
