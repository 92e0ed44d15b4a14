//! What a class does with its members as a whole, and where its objects lie.

use crate::{check, check_files};

#[test]
fn a_field_that_no_code_releases_is_lost_if_a_function_releases_two_others() {
    let program = |more: &str, mark: &str| {
        format!(
            "struct Model {{ void *weights, *inputs, *loss; }};
            void make(Model* model) {{
                cudaMalloc(&model->weights, 4);
                cudaMalloc(&model->inputs, 4);
                cudaMalloc(&model->loss, 4); // {mark}
                void* lost;
                cudaMalloc(&lost, 4); // expect: leak
            }}
            void drop(Model* model) {{ cudaFree(model->weights); {more} }}"
        )
    };
    check(&program("cudaFree(model->inputs);", "expect: leak"));
    check(&program("", ""));
    check(&program("cudaFree(model->inputs); void** all[] = {&model->loss, 0}; release(all);", ""));
    check(&program("cudaFree(model->inputs); } void* const& take(Model* model) { return model->loss;", ""));
}

#[test]
fn a_destructor_may_not_release_what_a_constructor_leaves_unset() {
    let program = |constructor: &str, release: &str, mark: &str| {
        format!(
            "struct Stage {{
                void* data;
                bool is_started = false;
                void start() {{ cudaMalloc(&data, 4); is_started = true; }}
                ~Stage() {{ {release} cudaFree(data); }} // {mark}
                {constructor}
            }};"
        )
    };
    let mark = "expect: unallocated-pointer:warning";
    check(&program("Stage() {}", "", mark));
    check(&program("Stage() {}", "if (data)", mark));
    check(&program("Stage() {}", "if (is_started)", ""));
    check(&program("Stage() : data(nullptr) {}", "", ""));
    check(&program("Stage() { start(); }", "", ""));
    check(&program("protected: Stage() {}", "", ""));
}

#[test]
fn an_array_member_lies_where_the_objects_of_its_class_do() {
    let program = |make: &str, mark: &str| {
        format!(
            "__global__ void weigh(float* out, const float* weights) {{ out[0] = weights[0]; }}
            struct Filter {{ Filter() {{}} void run(float* out); float weights[4]; }};
            void Filter::run(float* out) {{ weigh<<<1, 1>>>(out, weights); }} // {mark}
            {make}"
        )
    };
    let on_heap = "Filter* make() { return new Filter; }";
    let managed = "Filter* share() { void* at; cudaMallocManaged(&at, sizeof(Filter)); return new (at) Filter; }";
    check(&program(on_heap, "expect: host-memory-in-kernel:warning"));
    check(&program(&format!("{on_heap} {managed}"), ""));
    check(&program("", ""));
}

#[test]
fn a_pointer_that_may_be_device_memory_cannot_serve_both_sides() {
    let program = |other: &str, guard: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out) {{ out[0] = 1; }}
            struct Field {{
                float* data;
                bool is_shared;
                void make() {{ cudaMalloc(&data, 4); }}
                void adopt() {{ {other}; }}
                void run() {{
                    {guard} data[0] = 0; // {mark}
                    fill<<<1, 1>>>(data);
                }}
            }};"
        )
    };
    check(&program("data = borrow()", "", "expect: host-access-to-device-memory:warning"));
    check(&program("data = borrow()", "if (is_shared)", ""));
    check(&program("cudaMallocManaged(&data, 4)", "", ""));
}

#[test]
fn a_flag_may_keep_inferred_memory_from_code_for_another_kind() {
    let program = |more: &str, mark: &str| {
        format!(
            "__global__ void fill(float* out) {{ out[0] = 1; }}
            struct Block {{
                float* data;
                void make() {{ cudaMalloc(&data, 4); }}
                virtual bool is_on_device() const = 0;
                void clear() {{
                    if (is_on_device()) {{
                        cudaMemset(data, 0, 4);
                    }} else {{
                        data[0] = 0; // {mark}
                        {more}
                    }}
                }}
            }};"
        )
    };
    check(&program("", ""));
    check(&program("fill<<<1, 1>>>(data);", "expect: host-access-to-device-memory:warning"));
}

#[test]
fn a_smart_pointer_holds_what_it_is_given() {
    let program = |allocate: &str, mark: &str| {
        format!(
            "struct Free {{ void operator()(float* it) const {{ cudaFree(it); }} }};
            struct Field {{
                std::unique_ptr<float, Free> data;
                void make() {{ float* made; {allocate}(&made, 4); data.reset(made); }}
                float first() {{ cudaDeviceSynchronize(); return *data; }} // {mark}
            }};"
        )
    };
    check(&program("cudaMalloc", "expect: host-access-to-device-memory:warning"));
    check(&program("cudaMallocManaged", ""));
}

#[test]
fn the_entries_of_a_table_hold_what_any_of_them_is_given() {
    let program = |table: &str, more: &str, mark: &str| {
        format!(
            "struct Shards {{
                {table};
                void make(int count) {{ for (int at = 0; at < count; at++) cudaMalloc(&parts[at], 4); }}
                {more}
                float first(int at) {{ cudaDeviceSynchronize(); return parts[at][0]; }} // {mark}
            }};"
        )
    };
    for table in ["float* parts[8]", "float** parts", "std::vector<float*> parts"] {
        check(&program(table, "", "expect: host-access-to-device-memory:warning"));
        check(&program(table, "void share() { cudaMallocManaged(&parts[1], 4); }", ""));
    }
}

#[test]
fn a_container_that_is_a_member_has_the_memory_of_its_resource() {
    let program = |resource: &str, mark: &str| {
        format!(
            "struct Counts {{
                rmm::mr::managed_memory_resource managed;
                rmm::device_uvector<int> all;
                Counts(rmm::cuda_stream_view stream) : all(4, stream{resource}) {{}}
                int first() {{ cudaDeviceSynchronize(); return all.data()[0]; }} // {mark}
            }};"
        )
    };
    check(&program("", "expect: host-access-to-device-memory:warning"));
    check(&program(", &managed", ""));
}

#[test]
fn a_field_that_undeclared_code_may_set_is_not_inferred() {
    check(
        r"
        struct Pair { float *first, *second; };
        void clear(float* device) {
            static float spare[4];
            Pair pair = {spare, spare};
            auto member = &Pair::second;
            pair.*member = device;
            cudaMemset(pair.second, 0, 4);
        }",
    );
}

#[test]
fn a_call_covers_a_status_only_if_an_overrider_looks_at_the_last_error() {
    let program = |body: &str, mark: &str| {
        format!(
            "struct Pool {{ virtual void grow() = 0; }};
            struct Idle : Pool {{ void grow() override {{}} }};
            struct Eager : Pool {{ void grow() override {{ if ({body}) abort(); }} }};
            void clear(Pool& pool, void* data) {{
                cudaMemset(data, 0, 4); // {mark}
                pool.grow();
                cudaMemset(data, 1, 4); // expect: unchecked-status
            }}"
        )
    };
    check(&program("cudaDeviceSynchronize()", "expect: unchecked-status"));
    check(&program("cudaGetLastError()", ""));
}

#[test]
fn one_event_cannot_stand_for_all_the_streams_of_a_loop() {
    let program = |event: &str, inside: &str, mark: &str| {
        format!(
            "struct Pipe {{
                std::vector<cudaStream_t> streams;
                std::vector<cudaEvent_t> events;
                cudaEvent_t done;
                void join(cudaStream_t last) {{
                    for (size_t at = 0; at < streams.size(); at++) {{
                        cudaEventRecord({event}, streams[at]);
                        {inside}
                    }}
                    cudaStreamWaitEvent(last, done); // {mark}
                }}
            }};"
        )
    };
    check(&program("done", "", "expect: stream-race"));
    check(&program("done", "cudaStreamWaitEvent(last, done);", ""));
    check(&program("events[at]", "", ""));
    check(&program(
        "done",
        "} for (size_t at = 1; at < streams.size(); at++) { cudaStreamSynchronize(streams[at - 1]);",
        "",
    ));
}

#[test]
fn nor_for_streams_that_the_function_has_made() {
    check(
        r"
        void join(int count, cudaEvent_t done, cudaStream_t last) {
            std::vector<cudaStream_t> streams(count);
            for (int at = 0; at < count; at++) cudaStreamCreateWithFlags(&streams[at], cudaStreamNonBlocking);
            for (int at = 0; at < count; at++) cudaEventRecord(done, streams[at]);
            cudaStreamWaitEvent(last, done); // expect: stream-race
            for (int at = 0; at < count; at++) cudaStreamDestroy(streams[at]);
        }",
    );
}

#[test]
fn a_release_that_no_path_comes_to_may_be_of_any_member_that_its_function_names() {
    check(
        r"
        struct Model { void *weights, *inputs, *loss; };
        void make(Model* model) {
            cudaMalloc(&model->loss, 4);
            void* lost;
            cudaMalloc(&lost, 4); // expect: leak
        }
        void drop(Model* model) {
            cudaFree(model->weights);
            cudaFree(model->inputs);
            if (sizeof(long) == 4) cudaFree(model->loss);
        }",
    );
}

#[test]
fn a_release_in_a_lambda_counts() {
    check(
        r"
        struct Cache {
            void *keys, *values;
            std::function<void()> close;
            Cache() {
                cudaMalloc(&keys, 4);
                cudaMalloc(&values, 4);
                close = [this] { cudaFree(values); };
                void* lost;
                cudaMalloc(&lost, 4); // expect: leak
            }
            ~Cache() { cudaFree(keys); }
        };",
    );
}

#[test]
fn an_object_that_either_arm_makes_keeps_its_buffer() {
    check(
        r"
        struct Block { void* data; };
        Block* make(int n) { Block* block = new Block; cudaMalloc(&block->data, n); return block; }
        void run(bool large) {
            Block* block;
            if (large) block = make(1024); else block = make(16);
            cudaFree(block->data);
            cudaFree(block->data); // expect: double-free
            delete block;
        }",
    );
}

#[test]
fn a_release_that_makes_room_for_a_new_buffer_is_no_clean_up() {
    let program = |between: &str, clean_up: &str, mark: &str| {
        format!(
            "struct Pair {{
                float *keys = nullptr, *values = nullptr;
                void reserve(int n) {{
                    cudaFree(keys);
                    if (values) cudaFree(values);
                    {between}
                    cudaMalloc(&keys, n * sizeof(float));
                    cudaMalloc(&values, n * sizeof(float)); // {mark}
                }}
                {clean_up}
            }};"
        )
    };
    check(&program("", "~Pair() { cudaFree(keys); }", "expect: leak"));
    check(&program("", "~Pair() { cudaFree(keys); cudaFree(values); }", ""));
    check(&program("", "", ""));
    check(&program("keys = values = nullptr; if (n == 0) return;", "~Pair() { cudaFree(keys); }", ""));
}

#[test]
fn a_release_through_an_undeclared_type_may_be_of_any_member_of_that_name() {
    check(
        r"
        struct Model { void *weights, *inputs, *loss; };
        void make(Model* model) {
            cudaMalloc(&model->loss, 4);
            void* lost;
            cudaMalloc(&lost, 4); // expect: leak
        }
        void drop(Model* model) { cudaFree(model->weights); cudaFree(model->inputs); }
        void finish(ModelHandle model) { cudaFree(model->loss); }",
    );
}

#[test]
fn a_kernel_s_flag_may_leave_an_argument_unused_but_its_data_does_not() {
    let program = |test: &str, mark: &str| {
        format!(
            "__global__ void label(int* out, const int* groups, bool has_groups) {{
                if ({test}) out[threadIdx.x] = groups[threadIdx.x];
            }}
            void run(int* out, bool has_groups) {{
                std::vector<int> groups(32);
                label<<<1, 32>>>(out, groups.data(), has_groups); // {mark}
            }}"
        )
    };
    check(&program("out[threadIdx.x] > 2", "expect: host-memory-in-kernel:warning"));
    check(&program("has_groups", ""));
}

#[test]
fn a_member_that_may_be_registered_is_still_on_the_host() {
    let program = |direction: &str, mark: &str| {
        format!(
            "__global__ void sum(const float* cells) {{ float first = cells[0]; }}
            struct Table {{
                std::vector<float> cells;
                void pin() {{ cudaHostRegister(cells.data(), cells.size() * 4, 0); }}
                void read() {{ sum<<<1, 1>>>(cells.data()); }}
                void send(float* to) {{ cudaMemcpy(to, cells.data(), cells.size() * 4, {direction}); }} // {mark}
            }};"
        )
    };
    check(&program("cudaMemcpyDeviceToHost", "expect: copy-direction-mismatch:warning"));
    check(&program("cudaMemcpyHostToDevice", ""));
}

#[test]
fn a_function_out_of_sight_is_taken_to_read_an_element() {
    check(
        r"
        __global__ void rate(float* out, const float* scores) { out[0] = metrics::loss(scores[0]); }
        void run(float* out) {
            float scores[4] = {};
            rate<<<1, 1>>>(out, scores); // expect: host-memory-in-kernel:warning
        }",
    );
}

#[test]
fn what_the_destructor_of_a_local_guard_does_counts_for_the_members() {
    check(
        r"
        struct Free { float* p; ~Free() { cudaFree(p); } };
        class Pair {
            float *a, *b;
          public:
            Pair() { cudaMalloc(&a, 64); cudaMalloc(&b, 64); }
            ~Pair() { cudaFree(a); Free later{b}; }
        };
        struct Set { int& count; int value; ~Set() { count = value; } };
        struct Halves {
            float* p; int n;
            void init(int k) { n = 2 * k; cudaMalloc(&p, n * 4); Set last{n, k}; }
            void clear() { cudaMemset(p, 0, 8 * n); }
        };",
    );
}

#[test]
fn a_size_comes_through_a_helper_that_asks_the_device() {
    check(
        r"
        size_t bytes(int k) { cudaDeviceSynchronize(); return k * sizeof(float); }
        struct Buffer {
            float* p; int n;
            void init(int k) { n = k; cudaMalloc(&p, bytes(n)); }
            void clear() { cudaMemset(p, 0, 2 * n * sizeof(float)); } // expect: copy-out-of-bounds:warning
        };",
    );
}

#[test]
fn a_source_that_sets_a_member_through_a_macro_is_one_of_its_writers() {
    for access in ["private", "public"] {
        let header = format!(
            "class Pool {{ public: void set_up(); void grow(); void clear(); {access}: float* block; }};
            #define ENLARGE cudaFree(block); cudaMalloc(&block, 512)
            #define DEFINE_GROW(Class) void Class::grow() {{ ENLARGE; }}
            #define METHOD(name) void Pool::name()"
        );
        for (grow, mark) in [
            ("DEFINE_GROW(Pool)", ""),
            ("METHOD(grow) { ENLARGE; }", ""),
            ("void Pool::grow() { ENLARGE; }", ""),
            ("", "expect: copy-out-of-bounds:warning"),
        ] {
            check_files(&[
                ("pool.h", &header),
                ("a.cu", "#include \"pool.h\"\nvoid Pool::set_up() { cudaMalloc(&block, 256); }"),
                (
                    "b.cu",
                    &format!("#include \"pool.h\"\nvoid Pool::clear() {{ cudaMemset(block, 0, 512); }} // {mark}"),
                ),
                ("c.cu", &format!("#include \"pool.h\"\n{grow}")),
            ]);
        }
    }
}
