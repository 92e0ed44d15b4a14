//! Launches whose counts and extents are not known, and are related through the variables that hold them.

use crate::{check, check_files};

const HEADER: &str = r"
    class Buffer {
    public:
        void resize(size_t count) { count_ = count; cudaMalloc(&data_, count * sizeof(float)); }
        float* data() const { return data_; }
    private:
        float* data_ = nullptr;
        size_t count_ = 0;
    };
    struct Mesh { void read(); int cells; };
    struct Solver { void set(int count); void prepare(const Mesh& mesh); void step(); int last; Buffer flux; float* raw; };
    static __global__ void fill(float* out, int count) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count) out[i] = 0;
    }";

const OVERRUN: &str = "expect: kernel-out-of-bounds:warning";

/// The two are in files of their own, so that no path runs both.
#[track_caller]
fn check_solver(set_up: &str, step: &str) {
    let [set_up, step] = [set_up, step].map(|text| format!("#include \"solver.h\"\n{text}"));
    check_files(&[("solver.h", HEADER), ("set_up.cu", &set_up), ("step.cu", &step)]);
}

fn step(buffer: &str, mark: &str) -> String {
    format!("void Solver::step() {{ fill<<<(last - 1) / 128 + 1, 128>>>({buffer}, last); }} // {mark}")
}

#[test]
fn one_method_may_set_a_count_and_another_allocate() {
    let set_up = |size: &str, more: &str| {
        format!(
            "void Solver::set(int count) {{ last = count; }}
            void Solver::prepare(const Mesh&) {{ flux.resize({size}); cudaMalloc(&raw, ({size}) * sizeof(float)); }}
            {more}"
        )
    };
    for buffer in ["flux.data()", "raw"] {
        check_solver(&set_up("last / 2", ""), &step(buffer, OVERRUN));
        check_solver(&set_up("last", ""), &step(buffer, ""));
        check_solver(&set_up("last / 2", "void coarsen(Solver& it) { it.last /= 2; }"), &step(buffer, ""));
    }
}

#[test]
fn a_count_that_is_replaced_after_the_allocation_says_nothing() {
    check_solver(
        "void Solver::prepare(const Mesh& mesh) { last = 2 * mesh.cells; flux.resize(last); last = mesh.cells; }",
        "void Solver::step() { cudaMemset(flux.data(), 0, 2 * last * sizeof(float)); }",
    );
}

#[test]
fn two_objects_are_related_through_a_variable_that_the_program_has_once() {
    let set_up = |others: &str| {
        format!(
            "void Solver::prepare(const Mesh& mesh) {{ flux.resize(mesh.cells); }}
            extern Mesh whole, part;
            void start(Solver& solver) {{ solver.prepare(whole); {others} }}"
        )
    };
    let clear = |mark: &str| {
        format!(
            "Mesh whole, part;
            void clear(Solver& solver) {{ cudaMemset(solver.flux.data(), 0, 3 * whole.cells * sizeof(float)); }} // {mark}"
        )
    };
    check_solver(&set_up(""), &clear("expect: copy-out-of-bounds:warning"));
    check_solver(&set_up("solver.prepare(part);"), &clear(""));
}

#[test]
fn two_objects_of_one_class_have_counts_of_their_own() {
    check_solver(
        "void Solver::set(int count) { last = count; flux.resize(count); }",
        "void restrict(Solver* levels, int at) {
            cudaMemset(levels[at].flux.data(), 0, 2 * levels[at + 1].last * sizeof(float));
        }",
    );
}

#[test]
fn a_kernel_sees_the_host_s_values_in_a_struct() {
    let program = |size: &str, mark: &str| {
        format!(
            "struct Shape {{ int cells; }};
            __global__ void fill(float* out, Shape shape) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < shape.cells) out[i] = 0;
            }}
            struct Grid {{
                Shape shape;
                float* data;
                void make() {{ cudaMalloc(&data, {size} * sizeof(float)); }}
                void step() {{ fill<<<(shape.cells + 127) / 128, 128>>>(data, shape); }} // {mark}
            }};"
        )
    };
    check(&program("shape.cells", ""));
    check(&program("(shape.cells / 2)", OVERRUN));
}

#[test]
fn a_loop_in_a_kernel_is_tried_with_a_round_size() {
    let program = |size: &str, body: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int rows, int columns) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < rows) for (int j = 0; j < columns; j++) {body};
            }}
            struct Table {{
                int rows, columns;
                float* data;
                void make() {{ cudaMalloc(&data, {size} * sizeof(float)); }}
                void step() {{ fill<<<(rows + 127) / 128, 128>>>(data, rows, columns); }} // {mark}
            }};"
        )
    };
    check(&program("(rows * columns / 2)", "out[i * columns + j] = 0", OVERRUN));
    check(&program("(rows * columns)", "out[i * columns + j] = 0", ""));
    // The class may keep its count odd.
    check(&program("(rows * columns)", "if (j % 2) out[i * columns + j + 1] = 0", ""));
}

#[test]
fn a_test_may_not_let_through_a_thread_that_the_grid_is_not_for() {
    let program = |guard: &str, grid: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                {guard}
            }}
            void run(float* out, int count) {{ fill<<<{grid}, 128>>>(out, count); }} // {mark}"
        )
    };
    check(&program("if (i <= count) out[i] = 0;", "(count + 127) / 128", "expect: kernel-out-of-bounds:warning"));
    check(&program(
        "if (i > count) return; out[i] = 0;",
        "(count - 1) / 128 + 1",
        "expect: kernel-out-of-bounds:warning",
    ));
    check(&program("if (i < count) out[i] = 0;", "(count + 127) / 128", ""));
    check(&program("if (i <= count) out[i] = 0;", "count / 128 + 1", ""));
    check(&program("if (i + 1 <= count) out[i] = 0;", "(count + 127) / 128", ""));
}

#[test]
fn a_block_may_not_be_the_count_that_its_grid_is_rounded_up_from() {
    let program = |grid: &str, mark: &str| {
        format!(
            "__global__ void work() {{}}
            struct Bias {{ void step() {{ work<<<{grid}, atoms>>>(); }} int atoms; }}; // {mark}"
        )
    };
    check(&program("(atoms - 1) / 128 + 1", "expect: launch-limit:warning"));
    check(&program("(atoms + 7) / 8", ""));
}

#[test]
fn a_draw_uses_its_generator_s_state() {
    check(
        r"
        __global__ void seed(curandState* states) { curand_init(1, threadIdx.x, 0, &states[threadIdx.x]); }
        void run() {
            curandState* states;
            cudaMalloc(&states, 16 * sizeof(curandState));
            seed<<<1, 16>>>(states);
            seed<<<1, 32>>>(states); // expect: kernel-out-of-bounds
        }",
    );
}

#[test]
fn a_ring_buffer_needs_room_for_its_last_slot() {
    let program = |size: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count) out[i] = 0;
            }}
            struct History {{
                int atoms, slots;
                float* data;
                void make() {{ cudaMalloc(&data, {size} * sizeof(float)); }}
                void add(int step) {{ fill<<<(atoms + 127) / 128, 128>>>(data + step % slots * atoms, atoms); }} // {mark}
            }};"
        )
    };
    check(&program("(atoms * slots / 2)", OVERRUN));
    check(&program("(atoms * slots)", ""));
}

#[test]
fn an_inferred_extent_may_be_larger_than_an_int() {
    check(
        r"
        struct Base { size_t bytes; void set(size_t wanted) { bytes = wanted; } };
        struct Test : Base {
            void* data;
            void make() { cudaMalloc(&data, bytes); }
            void run() { cudaMemset(data, 0, 3ull << 30); }
        };",
    );
}

#[test]
fn a_buffer_that_grows_on_demand_is_judged_at_its_first_use() {
    let program = |test: &str, size: &str, [launch, copy]: [&str; 2]| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count) out[i] = 0;
            }}
            struct Buffer {{
                size_t size = 0, bytes = 0;
                float* data = nullptr;
                void resize(size_t n) {{ cudaFree(data); size = n; bytes = n * 4; cudaMalloc(&data, bytes); }}
            }};
            struct Stage {{
                Buffer scratch, input;
                void clear(int n) {{
                    if (scratch.{test}) scratch.resize({size});
                    fill<<<(n + 127) / 128, 128>>>(scratch.data, n); // {launch}
                }}
                void load(const float* from, int n) {{
                    if (input.{test}) input.resize({size});
                    cudaMemcpy(input.data, from, n * sizeof(float), cudaMemcpyHostToDevice); // {copy}
                }}
            }};"
        )
    };
    for test in ["size < n", "size == 0"] {
        check(&program(test, "n / 2", [OVERRUN, "expect: copy-out-of-bounds:warning"]));
        check(&program(test, "n", ["", ""]));
        check(&program(test, "2 * n", ["", ""]));
    }
}

#[test]
fn a_table_that_each_thread_goes_through_needs_all_its_rows() {
    let program = |size: &str, mark: &str| {
        format!(
            "__global__ void weigh(float* out, int count, const float* weights, int rows) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count)
                    for (int row = 0; row < rows; row++) out[i] += weights[row];
            }}
            struct Filter {{
                int rows;
                float* weights;
                void make() {{ cudaMalloc(&weights, {size} * sizeof(float)); }}
                void run(float* out, int n) {{ weigh<<<(n + 127) / 128, 128>>>(out, n, weights, rows); }} // {mark}
            }};"
        )
    };
    check(&program("(rows / 2)", OVERRUN));
    check(&program("(rows - 1)", OVERRUN));
    // Right if the rows are always odd, or few.
    check(&program("((rows - 1) / 2 * 2 + 1)", ""));
    check(&program("(rows / 2 + 64)", ""));
    check(&program("rows", ""));
}

#[test]
fn a_pitch_is_as_large_as_its_rows_need() {
    let program = |rows: u32, mark: &str| {
        format!(
            "__global__ void fill(char* image, size_t pitch) {{ ((float4*)(image + blockIdx.x * pitch))[threadIdx.x].x = 0; }}
            struct Field {{
                char* image;
                size_t pitch;
                void make() {{ cudaMallocPitch((void**)&image, &pitch, 512 * sizeof(float4), {rows}); }}
                void clear() {{ fill<<<64, 512>>>(image, pitch); }} // {mark}
            }};"
        )
    };
    check(&program(32, OVERRUN));
    check(&program(64, ""));
}

#[test]
fn a_flag_does_not_keep_a_spare_thread_out() {
    let program = |test: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count, bool wide) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i {test} count) {{ if (wide) out[i] = 0; }}
            }}
            void run(float* out, int n, bool wide) {{ fill<<<(n + 127) / 128, 128>>>(out, n, wide); }} // {mark}"
        )
    };
    check(&program("<=", OVERRUN));
    check(&program("<", ""));
}

#[test]
fn a_count_may_be_in_a_pointer_s_offset_alone() {
    let program = |size: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count) out[i] = 0;
            }}
            struct History {{
                int atoms, slots;
                float* data;
                void set(int count) {{ slots = count; }}
                void make() {{ cudaMalloc(&data, {size} * sizeof(float)); }}
                void add(int step) {{ fill<<<(atoms + 127) / 128, 128>>>(data + step % slots * atoms, atoms); }} // {mark}
            }};"
        )
    };
    check(&program("(atoms * slots / 2)", OVERRUN));
    check(&program("(atoms * slots)", ""));
}

#[test]
fn a_grid_may_be_rounded_up_by_its_remainder() {
    let program = |test: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i {test} count) out[i] = 0;
            }}
            void run(float* out, int n) {{ fill<<<n / 128 + (n % 128 > 0), 128>>>(out, n); }} // {mark}"
        )
    };
    check(&program("<=", OVERRUN));
    check(&program("<", ""));
}
