//! Code and layouts that the engine does not follow must prove nothing.

use crate::check;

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
