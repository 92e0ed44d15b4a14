//! Code and layouts that the engine does not follow must prove nothing.

use crate::check;
use crate::harness::check_under;
use cudalint_cuda::MemoryKind;
use cudalint_project::settings::Allocator;
use cudalint_project::settings::Settings;

#[test]
fn an_unknown_term_of_a_size_may_be_negative() {
    check(
        r"
        long change();
        int main() {
            std::vector<int> v{1, -1, 2, -2};
            v.erase(std::remove_if(v.begin(), v.end(), [](int x) { return x < 0; }), v.end());
            int* d;
            cudaMalloc(&d, 8);
            cudaMemcpy(d, v.data(), v.size() * sizeof(int), cudaMemcpyHostToDevice);
            cudaMemset(d, 0, 16 + change());
        }",
    );
}

#[test]
fn the_standard_library_changes_what_it_takes_by_reference() {
    check(
        r#"
        void grow(float*& p, size_t n) { cudaMalloc(&p, n); }
        int main() {
            size_t n = 1024, m = 1024;
            char text[] = "16";
            std::from_chars(text, text + 2, n); // probe: n = ?
            std::popcount(m); // probe: m = 1024
            float *a, *b, *c = nullptr;
            cudaMalloc(&a, 16);
            cudaMalloc(&b, 64);
            cuda::std::swap(a, b); // probe: a = ?
            auto again = std::bind(grow, std::ref(c), 64);
            again();
            cudaFree(c);
            again();
            cudaFree(c); // probe: reached
        }"#,
    );
}

#[test]
fn code_before_main_may_set_a_global() {
    for starter in [
        "__attribute__((constructor)) static void first() { start(); }",
        "REGISTER_STARTUP(start);",
        "struct First { First() { start(); } }; template <class T> struct Holder { static inline First first; };",
    ] {
        check(&format!(
            "static float* space;
            static void start() {{ cudaMalloc(&space, 64); }}
            {starter}
            int main() {{ cudaMemset(space, 0, 64); }}"
        ));
    }
}

#[test]
fn a_layout_that_is_not_followed_has_no_known_size() {
    check(
        r"
        struct Padded { int x; char c; Padded() {} };
        struct Reusing : Padded { char d; };
        struct Full { int x; };
        struct Derived : Full { char d; };
        struct Empty {};
        struct Overlapping { [[no_unique_address]] Empty e; int x; };
        enum __attribute__((packed)) Small { X, Y };
        int main() {
            size_t a = sizeof(Reusing), b = sizeof(Derived), c = sizeof(Overlapping), d = sizeof(Small);
            char* p;
            cudaMalloc(&p, 1);
            cudaMemset(p, 0, d);
            cudaMalloc(&p, 4);
            cudaMemset(p, 0, c);
            cudaMalloc(&p, 8);
            cudaMemset(p, 0, a); // probe: b = 8
        }",
    );
}

#[test]
fn assembly_may_end_a_thread() {
    check(
        r#"
        __global__ void fill(float* a, int n) { if (threadIdx.x >= n) asm volatile("exit;"); a[threadIdx.x] = 0; }
        int main() {
            float* a;
            cudaMalloc(&a, 400);
            fill<<<1, 128>>>(a, 100);
        }"#,
    );
}

#[test]
fn an_undeclared_call_at_the_end_of_a_branch_may_leave() {
    check(
        r#"
        void clear(float* a) { if (!a) REFUSE("null"); cudaMemset(a, 0, 64); }
        void run(int n) {
            float* a;
            cudaMalloc(&a, 64);
            if (n < 0) { cudaFree(a); fail("negative"); }
            cudaFree(a); // expect: double-free:warning
        }
        int main(int argc, char**) { if (argc > 1) clear(nullptr); else run(-1); }"#,
    );
    check(
        r#"
        int main(int argc, char**) {
            float* a;
            cudaMalloc(&a, 64);
            if (is_verbose()) note("allocated");
            if (argc > 1) note("has arguments");
            cudaMemset(a, 0, 65); // expect: copy-out-of-bounds
        }"#,
    );
}

#[test]
fn code_that_runs_with_no_call_in_the_text_may_wait() {
    let program = |between: &str, mark: &str| {
        format!(
            r"
            template <class F> float fetch(F wait, vendor::Stream& stream, vendor::Job* job, float* device) {{
                float* host;
                cudaMallocHost(&host, 4);
                cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost);
                {between}
                return host[0]; // {mark}
            }}"
        )
    };
    for between in [
        "wait();",
        "WAIT_ALL;",
        "vendor::Timer timer(3);",
        "stream << vendor::flush;",
        "delete job;",
        "new vendor::Job(1);",
    ] {
        check(&program(between, ""));
    }
    for between in ["std::string text;", "vendor::real x = 1;", "stream << 1;"] {
        check(&program(between, "expect: host-access-before-sync"));
    }
}

#[test]
fn a_function_or_a_destructor_out_of_sight_may_be_a_barrier() {
    let kernel = |stores: &str, mark: &str| {
        format!(
            r"
            __global__ void turn(float* out) {{
                __shared__ float tile[128];
                float x = out[threadIdx.x];
                {stores}
                out[threadIdx.x] = x + tile[127 - threadIdx.x]; // {mark}
            }}
            void run(float* out) {{ turn<<<1, 128>>>(out); }}"
        )
    };
    check(&kernel("tile[threadIdx.x] = x; BLOCK_SYNC;", ""));
    check(&kernel("tile[threadIdx.x] = x; x = block_sum(x);", ""));
    check(&kernel("{ vendor::SyncOnExit guard; tile[threadIdx.x] = x; }", ""));
    check(&kernel("tile[threadIdx.x] = x; x = erff(__expf(x));", "expect: shared-memory-race"));
}

#[test]
fn a_template_argument_may_check_a_launch() {
    check(
        r"
        __global__ void step() {}
        template <class F> void by_functor(F after) { step<<<1, 1>>>(); after(); }
        template <class C> void by_method(C& context) { step<<<1, 1>>>(); context.after(); }
        template <class C> void by_static() { step<<<1, 1>>>(); C::after(); }
        template <class C> int by_nothing(C& context) {
            step<<<1, 1>>>(); // expect: unchecked-launch
            return context.size();
        }",
    );
}

#[test]
fn a_namesake_of_a_c_function_is_not_that_function() {
    check(
        r"
        struct Buffer { float* data; };
        void free(Buffer* buffer);
        using vendor::memset;
        void run() {
            Buffer buffer;
            cudaMalloc(&buffer.data, 16);
            memset(buffer.data, 0, 16);
            free(&buffer);
        }
        struct Pool : vendor::Allocator {
            void run() {
                float* data;
                cudaMalloc(&data, 16);
                free(data); // expect: mismatched-free:warning
            }
        };",
    );
}

#[test]
fn a_declared_allocator_takes_neither_a_library_s_function_nor_its_own_wrapper() {
    let allocator = |name: &str| Allocator { name: name.into(), kind: MemoryKind::Device, size: Some(0), out: None };
    let source = r"
        struct Arena {
            void* malloc(size_t bytes);
            template <class T> T* malloc(size_t count) { return (T*)malloc(count * sizeof(T)); }
        };
        void run(Arena& arena) {
            void* host = malloc(16); // probe: host = pageable[16]
            float* device = arena.malloc<float>(16); // probe: device = device[64]
            cudaFree(0);
        }
        void with_no_cuda_call(Arena& arena) {
            *(float*)arena.malloc(4) = 1; // expect: host-access-to-device-memory
        }";
    let settings = Settings { allocators: vec![allocator("Arena::malloc")], ..Settings::default() };
    check_under(settings, &[], &[("main.cu", source)]);
}
