//! Barriers, races in shared memory and warp masks.

use super::check;

/// A kernel with this body, launched in this shape. `n` is a run-time input, and `hidden` is out of sight.
#[track_caller]
fn check_kernel(shape: &str, body: &str) {
    check_after("", shape, body);
}

#[track_caller]
fn check_after(definitions: &str, shape: &str, body: &str) {
    check(&format!(
        "{definitions}
        __global__ void kernel(int* data, int n, int hidden) {{
            __shared__ int s[512];
            const int t = threadIdx.x;
            {body}
        }}
        void run(int* data, int hidden) {{
            int n = atoi(getenv(\"N\"));
            kernel<<<{shape}>>>(data, n, hidden);
        }}"
    ));
}

#[test]
fn a_thread_may_use_its_own_place() {
    check_kernel("1, 128", "s[t] = data[t]; s[t] += 1; s[t + 128] = s[t]; data[t] = s[t + 128];");
}

#[test]
fn a_reduction_over_a_block_of_any_size_needs_its_barrier() {
    let reduce = |barrier: &str, mark: &str| {
        let body = format!(
            "s[t] = data[t];
            __syncthreads();
            for (int half = blockDim.x / 2; half > 0; half >>= 1) {{
                if (t < half) s[t] += s[t + half]; {mark}
                {barrier}
            }}"
        );
        check_kernel("1, min(n, 256)", &body);
    };
    reduce("__syncthreads();", "");
    reduce("", "// expect: shared-memory-race");
}

#[test]
fn a_long_loop_races_with_its_own_next_pass() {
    check_kernel(
        "1, 128",
        "for (int at = 0; at < n; at += 128) {
            s[t] = data[at + t]; // expect: shared-memory-race
            __syncthreads();
            for (int k = 0; k < 128; k++) data[t] += s[k];
        }",
    );
}

#[test]
fn two_buffers_in_turn_need_one_barrier() {
    check_kernel(
        "1, 128",
        "int side = 0;
        for (int at = 0; at < n; at++) {
            s[side * 128 + t] = data[at + t];
            __syncthreads();
            data[t] += s[side * 128 + 127 - t];
            side = 1 - side;
        }",
    );
}

#[test]
fn a_barrier_behind_a_flag_orders_later_passes() {
    check_kernel(
        "1, 128",
        "bool first = true;
        for (int at = 0; at < n; at++) {
            if (!first) __syncthreads();
            first = false;
            s[t] = data[at];
            __syncthreads();
            data[t] += s[127 - t];
        }",
    );
}

#[test]
fn a_barrier_in_the_test_of_a_loop_also_follows_the_last_pass() {
    check_kernel(
        "1, 128",
        "int more = 1;
        while (__syncthreads_or(more)) {
            s[t] = data[t];
            __syncthreads();
            more = s[127 - t];
        }
        s[t] = 0;",
    );
}

#[test]
fn a_constant_is_known_in_a_kernel() {
    check_after(
        "constexpr int last = 63;",
        "1, 64",
        "s[t] = data[t];
        data[t] = s[last - t]; // expect: shared-memory-race",
    );
}

#[test]
fn a_loop_that_some_threads_skip_decides_nothing_after_it() {
    check_kernel(
        "1, 128",
        "for (int i = t; i < 1; i += blockDim.x) data[i] = 0;
        if (t < 1) s[0] += 1;",
    );
}

#[test]
fn lanes_of_one_warp_are_ordered_by_a_warp_barrier() {
    check_kernel("1, 128", "s[t] = data[t]; __syncwarp(); data[t] = s[t ^ 1];");
    check_kernel("1, 128", "s[t] = data[t];\n data[t] = s[t ^ 1]; // expect: shared-memory-race");
    check_kernel("1, 128", "s[t] = data[t]; __syncwarp();\n data[t] = s[t ^ 32]; // expect: shared-memory-race");
}

#[test]
fn volatile_code_is_trusted_within_a_warp() {
    let finish = "__device__ void finish(volatile int* s, int t) { s[t] += s[t + 2]; s[t] += s[t + 1]; }";
    check_after(finish, "1, 64", "s[t] = data[t]; __syncthreads(); if (t < 32) finish(s, t);");
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    check_kernel("1, 128", "if (t == 0) s[0] = 0; __syncthreads(); if (data[t] > s[0]) atomicMax(s, data[t]);");
    check_kernel("1, 128", "if (t == 0) s[0] = 0;\n atomicAdd(s, data[t]); // expect: shared-memory-race");
    check_kernel("1, 128", "atomicAdd(s, data[t]);\n if (t == 0) atomicAdd(data, s[0]); // expect: shared-memory-race");
}

#[test]
fn threads_may_all_store_one_value_but_not_all_add() {
    check_kernel("1, 128", "s[0] = n; data[t] = s[0];");
    check_kernel("1, 128", "s[0] += data[t]; // expect: shared-memory-race");
}

#[test]
fn a_test_of_data_may_pick_a_single_thread() {
    check_kernel("1, 128", "if (data[t] == n) s[0] += 1;");
    check_kernel("1, 128", "if (data[t] > 0) { int left = s[t + 1];\n s[t] = left; } // expect: shared-memory-race");
}

#[test]
fn code_out_of_sight_may_be_a_barrier_but_arithmetic_is_not() {
    check_kernel("1, 128", r#"s[t] = 1; asm volatile("bar.sync 0;"); data[t] = s[127 - t];"#);
    check_kernel("1, 128", "s[t] = 1; WAIT; data[t] = s[127 - t];");
    check_kernel("1, 128", "s[t] = 1; wait_for_all(); data[t] = s[127 - t];");
    check_kernel("1, 128", "s[t] = 1; float x = erfcf(n);\n data[t] = x * s[127 - t]; // expect: shared-memory-race");
}

#[test]
fn cooperative_groups_are_known() {
    let with = |wait: &str, mark: &str| {
        let body = format!(
            "cg::thread_block block = cg::this_thread_block();
            auto tile = cg::tiled_partition<32>(block);
            s[block.thread_rank()] = data[t];
            {wait};
            data[t] = s[tile.thread_rank()]; {mark}"
        );
        check_after("namespace cg = cooperative_groups;", "1, 128", &body);
    };
    with("block.sync()", "");
    with("cg::sync(block)", "");
    with("tile.sync()", "// expect: shared-memory-race");
}

#[test]
fn the_storage_of_a_collective_is_free_only_after_a_barrier() {
    let twice = |between: &str, mark: &str| {
        let body = format!(
            "typedef cub::BlockReduce<int, 128> Reduce;
            __shared__ typename Reduce::TempStorage storage;
            int sum = Reduce(storage).Sum(data[t]);
            {between}
            data[t] = Reduce(storage).Sum(sum); {mark}"
        );
        check_kernel("1, 128", &body);
    };
    twice("__syncthreads();", "");
    twice("", "// expect: shared-memory-race");
}

#[test]
fn a_barrier_may_depend_on_the_block_and_on_data() {
    check_kernel("n, 128", "if (blockIdx.x % 2) __syncthreads(); if (data[blockIdx.x]) __syncthreads(); data[t] = 0;");
}

#[test]
fn a_guard_that_every_thread_passes_is_no_divergence() {
    let body = "int i = blockIdx.x * 128 + t;\n if (i < n) __syncthreads(); MARK\n s[t] = 0;";
    check_kernel("n, 128", &body.replace("MARK", "").replace("< n", "< n * 128"));
    check_kernel("(n + 127) / 128, 128", &body.replace("MARK", "// expect: divergent-barrier"));
    check_kernel("(hidden + 127) / 128, 128", &body.replace("MARK", "").replace("< n", "< hidden"));
}

#[test]
fn threads_that_leave_a_loop_early_miss_its_barrier() {
    check_kernel(
        "1, 128",
        "for (int i = t; i < 200; i += 128) {
            s[t] = data[i];
            __syncthreads(); // expect: divergent-barrier
        }
        data[t] = 0;",
    );
}

#[test]
fn both_arms_may_have_a_barrier() {
    check_kernel("1, 128", "if (t < 64) { s[t] = 1; __syncthreads(); } else __syncthreads(); data[t] = s[t % 64];");
}

#[test]
fn an_early_return_matters_only_if_the_others_depend_on_it() {
    let leave = "if (blockIdx.x * 128 + t >= n) return;";
    check_kernel("(n + 127) / 128, 128", &format!("{leave} if (t == 0) s[0] = n; __syncthreads(); data[t] = s[0];"));
    check_kernel(
        "(n + 127) / 128, 128",
        &format!(
            "{leave}
            for (int k = t; k < 256; k += blockDim.x) s[k] = data[k];
            __syncthreads(); // expect: divergent-barrier
            data[t] = s[255];"
        ),
    );
}

#[test]
fn a_place_that_a_spare_thread_would_overrun_is_filled_by_its_owner() {
    check_kernel(
        "1, dim3(8, 64)",
        "if (threadIdx.y >= 50) return;
        s[t * 50 + threadIdx.y] = n;
        __syncthreads();
        if (threadIdx.y == 0) for (int k = 0; k < 50; k++) data[t] += s[t * 50 + k];",
    );
}

#[test]
fn a_block_of_unknown_shape_has_only_the_axes_that_the_kernel_uses() {
    check_after("dim3 shape();", "1, shape()", "s[t] = data[t]; s[t] += 1; data[t] = s[t];");
    check_after("dim3 shape();", "1, shape()", "s[t] = n;\n data[t] = s[t + 1]; // expect: shared-memory-race");
}

#[test]
fn elements_of_an_unknown_type_race_too() {
    check_kernel("1, 64", "__shared__ real r[64]; r[t] = n;\n data[t] = r[63 - t]; // expect: shared-memory-race");
    check_kernel("1, 64", "((wide*)s)[t] = n; data[t] = s[2 * t];");
}

#[test]
fn a_mask_needs_only_the_lanes_that_call() {
    check_kernel("1, 128", "if (t % 32 < 16) data[t] = __shfl_xor_sync(0xffff, n, 1);");
    check_kernel("1, 16", "data[t] = __shfl_xor_sync(0xffff, n, 1);");
    check_kernel("1, min(hidden, 64)", "data[t] = __shfl_xor_sync(0xffff, n, 1);");
    check_kernel("1, 128", "if (data[t]) __syncwarp(1); __syncwarp(__activemask()); __syncwarp(0xffu << (t & 24));");
    check_kernel("1, 128", "data[t] = __ballot_sync((1u << t % 32) - 1, n); // expect: warp-mask");
}

#[test]
fn the_idle_lanes_of_a_warps_sum_may_read_the_next_warp() {
    check(
        r"
        template <int FIRST> __global__ void sums(const float* in, float* out) {
            __shared__ volatile float s[128 + 32];
            int t = threadIdx.x;
            float sum = s[t] = in[t];
            if (FIRST == 32) sum += s[t + 32]; // expect: shared-memory-race
            if (FIRST == 16) s[t] = sum = sum + s[t + 16];
            if (FIRST == 16) s[t] = sum = sum + s[t + 1];
            if (t % 32 == 0) out[t / 32] = sum;
        }
        void run(const float* in, float* out) { sums<16><<<1, 128>>>(in, out); sums<32><<<1, 128>>>(in, out); }",
    );
}

#[test]
fn a_sentinel_may_keep_threads_apart() {
    check(
        r"
        __global__ void scan(const int* keys, float* out) {
            __shared__ volatile int rows[48 * 4];
            __shared__ volatile float values[128];
            int t = threadIdx.x, at = 16 * (t / 32 + 1) + t;
            rows[at - 16] = -1;
            int row = rows[at] = keys[t];
            values[t] = 1;
            if (row == rows[at - 3]) out[t] = values[t - 3];
        }
        void run(const int* keys, float* out) { scan<<<1, 128>>>(keys, out); }",
    );
}

#[test]
fn rows_of_an_unknown_type_do_not_overlap() {
    check(
        r"
        template <class T> __global__ void carry(int* out) {
            __shared__ T rows[3][128 + 1];
            if (threadIdx.x == 0) rows[0][128] = 1;
            else for (int k = 0; k < 2; k++) out[threadIdx.x] += rows[k][threadIdx.x];
        }
        void run(int* out) { carry<decltype(unseen())><<<1, 128>>>(out); }",
    );
}

#[test]
fn no_test_of_a_sentinel_is_free_to_pass() {
    for test in ["s[at - 1] >= key", "s[at - 1] + 1", "s[at - 1] / 2 == 3", "(s[at - 1] & 256) == 0"] {
        let body = format!(
            "__shared__ int sums[64];
            const int at = t / 32 * 33 + t % 32 + 1, key = data[t] & 255;
            if (t % 32 == 0) s[at - 1] = -1;
            s[at] = key;
            __syncthreads();
            sums[t] = t;
            __syncwarp();
            if ({test}) data[t] = sums[t - 1];"
        );
        check_kernel("1, 64", &body);
    }
}

#[test]
fn a_test_of_shared_data_is_free_to_pass() {
    for test in ["s[t + 32] > s[t]", "s[t + 32] == s[t]"] {
        let body = format!(
            "__shared__ int best[256];
            s[t] = data[t];
            __syncthreads();
            best[t] = t;
            if ({test}) data[t] = best[t + 32]; // expect: shared-memory-race"
        );
        check_kernel("1, 128", &body);
    }
}

#[test]
fn only_the_keyword_volatile_makes_a_warp_count_as_in_step() {
    let program = |parameter: &str, mark: &str| {
        check(&format!(
            "
            __device__ void add({parameter}, int t) {{
                nonvolatile[t] = t;
                nonvolatile[t + 32] = nonvolatile[31 - t]; {mark}
            }}
            __global__ void sum() {{ __shared__ int s[64]; add(s, threadIdx.x); }}
            void run() {{ sum<<<1, 32>>>(); }}"
        ));
    };
    program("volatile int* nonvolatile", "");
    program("int* nonvolatile", "// expect: shared-memory-race");
}

#[test]
fn an_undeclared_function_may_wait_whatever_its_name() {
    for name in ["make_tile", "texture_stage", "__stage"] {
        check(&format!(
            "
            __global__ void flip(int* out) {{
                __shared__ int s[64];
                s[threadIdx.x] = 1;
                {name}(out);
                out[threadIdx.x] = s[63 - threadIdx.x];
            }}
            void run(int* out) {{ flip<<<1, 64>>>(out); }}"
        ));
    }
}
