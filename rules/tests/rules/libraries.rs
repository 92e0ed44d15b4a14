//! Code with no `main`: what members, parameters and results hold, from all the code that sets them.

use crate::{check, check_files};

const BUFFER: &str = r"
    enum class Place { device, managed };
    template <class T> class Buffer {
    public:
        void resize(size_t count, Place place = Place::device) {
            count_ = count;
            if (place == Place::device) cudaMalloc(&data_, count * sizeof(T));
            else cudaMallocManaged(&data_, count * sizeof(T));
        }
        T* data() const { return data_; }
        size_t size() const { return count_; }
    private:
        T* data_ = nullptr;
        size_t count_ = 0;
    };
    struct Grid {
        void set_up(int cells);
        void step();
        int cells;
        Buffer<float> values, totals;
    };
    void clear(Buffer<float>& buffer);";

/// The methods are in files of their own, so that no path runs both.
#[track_caller]
fn check_grid(set_up: &str, others: &str) {
    let set_up = format!("#include \"grid.h\"\nvoid Grid::set_up(int count) {{\n{set_up}\n}}");
    check_files(&[("grid.h", BUFFER), ("set_up.cu", &set_up), ("step.cu", &format!("#include \"grid.h\"\n{others}"))]);
}

#[test]
fn each_member_has_the_kind_that_its_own_writers_give_it() {
    check_grid(
        "values.resize(count); totals.resize(4, Place::managed);",
        r"void Grid::step() {
            cudaDeviceSynchronize();
            totals.data()[0] = 1;
            values.data()[0] = 1; // expect: host-access-to-device-memory:warning
        }",
    );
}

#[test]
fn writers_that_disagree_say_nothing() {
    let step = "void Grid::step() { cudaDeviceSynchronize(); values.data()[0] = 1; }";
    check_grid("values.resize(count, count > 4 ? Place::device : Place::managed);", step);
    check_grid(
        "values.resize(count);",
        &format!("{step} void share(Grid& it) {{ it.values.resize(1, Place::managed); }}"),
    );
}

#[test]
fn an_extent_follows_the_fields_that_every_writer_keeps_in_step() {
    let step = |mark: &str, more: &str| {
        format!(
            "void Grid::step() {{
                cudaMemset(values.data(), 0, cells * sizeof(float));
                cudaMemset(values.data(), 0, (cells + 1) * sizeof(float)); // {mark}
            }}
            {more}"
        )
    };
    let set_up = "cells = count; values.resize(count);";
    check_grid(set_up, &step("expect: copy-out-of-bounds:warning", ""));
    check_grid("cells = count; values.resize(count + 1);", &step("", ""));
    check_grid(set_up, &step("", "void shrink(Grid& grid) { grid.cells -= 1; }"));
}

#[test]
fn a_count_that_the_method_has_just_set_is_not_the_buffer_s() {
    check(
        r"
        struct Ring {
            void grow(size_t count) {
                size_t old = count_;
                count_ = count;
                float* wider;
                cudaMalloc(&wider, count_ * sizeof(float));
                cudaMemcpy(wider, data_, old * sizeof(float), cudaMemcpyDeviceToDevice);
                cudaFree(data_);
                data_ = wider;
            }
            void clear() {
                cudaMemset(data_, 0, 2 * count_ * sizeof(float)); // expect: copy-out-of-bounds:warning
            }
            float* data_;
            size_t count_;
        };",
    );
}

#[test]
fn a_parameter_holds_what_all_its_callers_give() {
    let clear = |mark: &str| {
        format!(
            "struct Stage {{ virtual void run(Buffer<float>& buffer) = 0; }};
            struct Idle : Stage {{ void run(Buffer<float>&) override {{}} }};
            struct Clear : Stage {{ void run(Buffer<float>& buffer) override {{
                cudaDeviceSynchronize();
                memset(buffer.data(), 0, 4); // {mark}
            }} }};
            void first(Stage& stage, Grid& grid) {{ stage.run(grid.values); }}
            void second(Stage& stage, Grid& grid) {{ stage.run(grid.totals); }}"
        )
    };
    check_grid("values.resize(count); totals.resize(4);", &clear("expect: host-access-to-device-memory:warning"));
    check_grid("values.resize(count); totals.resize(4, Place::managed);", &clear(""));
}

#[test]
fn a_result_is_what_all_the_overriders_return() {
    let program = |second: &str, mark: &str| {
        format!(
            "struct Source {{ virtual float* next() = 0; }};
            struct A : Source {{ float* next() override {{ float* p; cudaMalloc(&p, 4); return p; }} }};
            struct B : Source {{ float* next() override {{ float* p; {second}(&p, 4); return p; }} }};
            void drain(Source& source) {{
                cudaFreeHost(source.next()); // {mark}
            }}"
        )
    };
    check(&program("cudaMalloc", "expect: mismatched-free:warning"));
    check(&program("cudaMallocHost", ""));
}

#[test]
fn a_second_release_of_a_member_is_still_an_error() {
    check(
        r"
        struct Cache {
            void fill() { cudaMalloc(&data, 4); }
            void drop() {
                cudaFree(data);
                cudaFree(data); // expect: double-free
            }
            void* data;
        };",
    );
}

#[test]
fn a_container_that_was_made_out_of_sight_has_its_kind_and_its_size() {
    check(
        r"
        void upload(const std::vector<float>& host, thrust::device_vector<float>& device, rmm::device_uvector<int>& ids) {
            float* to = thrust::raw_pointer_cast(device.data());
            cudaMemcpy(to, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);
            cudaMemcpy(to, host.data(), 4, cudaMemcpyDeviceToDevice); // expect: copy-direction-mismatch:warning
            cudaMemset(ids.data(), 0, (ids.size() + 1) * sizeof(int)); // expect: copy-out-of-bounds:warning
        }",
    );
}

#[test]
fn a_vector_that_outgrows_its_block_moves() {
    let program = |make: &str, raw: &str, resize: &str, mark: &str| {
        format!(
            "void run(cudaStream_t stream) {{
                {make};
                int* raw = {raw};
                {resize};
                cudaMemsetAsync(raw, 0, 4, stream); // {mark}
            }}"
        )
    };
    let thrust = |resize, mark| program("thrust::device_vector<int> all(64)", "all.data().get()", resize, mark);
    check(&thrust("all.resize(65)", "expect: use-after-free"));
    check(&thrust("all.resize(2); all.resize(64)", ""));
    let rmm = |resize, mark| program("rmm::device_uvector<int> all(64, stream)", "all.data()", resize, mark);
    check(&rmm("all.resize(65, stream)", "expect: use-after-free:warning"));
    check(&rmm("all.resize(64, stream)", ""));
}

#[test]
fn a_destructor_that_releases_some_members_must_release_all() {
    let program = |more: &str, mark: &str| {
        format!(
            "struct Solver {{
                Solver() {{
                    cudaMalloc(&guess, 4);
                    cudaMalloc(&flag, 4); // {mark}
                    void* lost;
                    cudaMalloc(&lost, 4); // expect: leak
                }}
                ~Solver() {{ cudaFree(guess); }}
                {more}
                void *guess, *flag;
            }};"
        )
    };
    check(&program("", "expect: leak"));
    check(&program("void close() { cudaFree(flag); }", ""));
    check(&program("void* take() { return flag; }", ""));
    check(&program("void close(Pool& pool) { pool.put(flag); }", ""));
}

#[test]
fn the_one_implementation_of_an_interface_is_followed() {
    let program = |other: &str, mark: &str| {
        format!(
            "struct Arena {{ virtual void* take(size_t bytes) = 0; }};
            struct Plain : Arena {{ void* take(size_t bytes) override {{ void* p; cudaMalloc(&p, bytes); return p; }} }};
            {other}
            void run(Arena& arena) {{
                cudaMemset(arena.take(16), 0, 64); // {mark}
                cudaMemset(0, 0, 4); // expect: unallocated-pointer
            }}"
        )
    };
    check(&program("", "expect: copy-out-of-bounds:warning"));
    check(&program(
        "struct Padded : Plain { void* take(size_t bytes) override { return Plain::take(4 * bytes); } };",
        "",
    ));
}

#[test]
fn a_guard_is_weighed_against_an_extent_that_is_not_known() {
    let program = |guard: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out, int count) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if ({guard}) out[i] = 0;
            }}
            void Grid::step() {{ fill<<<(cells - 1) / 128 + 1, 128>>>(values.data(), cells); }} // {mark}"
        )
    };
    let set_up = "cells = count; values.resize(count);";
    check_grid(set_up, &program("i < count", ""));
    check_grid(set_up, &program("i <= count", "expect: kernel-out-of-bounds:warning"));
    check_grid("cells = count; values.resize(count + 1);", &program("i <= count", ""));
    check_grid(
        "cells = count; values.resize(count / 2);",
        &program("i < count", "expect: kernel-out-of-bounds:warning"),
    );
}

#[test]
fn buffers_that_a_loop_makes_alike_keep_their_extent() {
    let program = |size: &str, mark: &str| {
        format!(
            "void run(const std::vector<int>& cards, size_t bytes) {{
                std::vector<void*> all;
                for (int card : cards) {{
                    void* made;
                    cudaMalloc(&made, {size});
                    all.push_back(made);
                }}
                for (size_t at = 0; at < cards.size(); ++at)
                    cudaMemset(all[at], 0, bytes + 1); // {mark}
            }}"
        )
    };
    check(&program("bytes", "expect: copy-out-of-bounds:warning"));
    check(&program("bytes + card", ""));
}

#[test]
fn one_object_of_plain_data_says_nothing_about_another() {
    check(
        r"
        struct Matrix { float* data; };
        Matrix to_device(const Matrix& host) {
            Matrix device;
            cudaMalloc(&device.data, 32);
            cudaMemcpy(device.data, host.data, 32, cudaMemcpyHostToDevice);
            return device;
        }
        struct Model {
            Model(float* weights) : host{weights} { cudaMalloc(&device.data, 32); }
            float first();
            Matrix host, device;
        };
        float Model::first() {
            cudaDeviceSynchronize();
            float sum = host.data[0];
            return sum + device.data[0]; // expect: host-access-to-device-memory:warning
        }",
    );
}

#[test]
fn a_list_in_braces_sets_a_field_without_naming_it() {
    let program = |more: &str, mark: &str| {
        format!(
            "struct Block {{ void* data; }};
            void make(Block* block) {{ block->data = malloc(4); }}
            {more}
            void drop(Block* block) {{ cudaFreeHost(block->data); }} // {mark}"
        )
    };
    check(&program("", "expect: mismatched-free:warning"));
    check(&program("Block* wrap(void* pinned) { return new Block{pinned}; }", ""));
}

#[test]
fn a_member_may_be_set_through_its_address() {
    let program = |more: &str, mark: &str| {
        format!(
            "class Pair {{
                float *a, *b;
            public:
                Pair() {{ cudaMalloc(&a, 32); cudaMalloc(&b, 32); }}
                {more}
                void clear() {{ cudaMemset(a, 0, 64); }} // {mark}
            }};"
        )
    };
    check(&program("float* const& first() { return a; }", "expect: copy-out-of-bounds:warning"));
    check(&program("float*& first() { return a; }", ""));
    check(&program("float** first() { return &a; }", ""));
    check(&program("void grow(bool left) { float*& it = left ? a : b; cudaFree(it); cudaMalloc(&it, 64); }", ""));
}

#[test]
fn host_memory_may_be_registered_anywhere_in_the_program() {
    let program = |more: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out) {{ out[0] = 1; }}
            {more}
            void run(std::vector<float>& all) {{ fill<<<1, 1>>>(all.data()); }} // {mark}"
        )
    };
    check(&program("", "expect: host-memory-in-kernel:warning"));
    check(&program("void pin(std::vector<float>& all) { cudaHostRegister(all.data(), 4, 0); }", ""));
}
