//! A finding belongs to the place where the bad values meet.

use crate::{check, findings};

const BUFFER: &str = r"
    class Buffer {
     public:
        explicit Buffer(size_t n) : n(n) { cudaMalloc(&p, n * sizeof(float)); }
        void upload(const std::vector<float>& h) { send(h.data(), h.size()); }
        void release() { cudaFree(p); }
     private:
        void send(const float* from, size_t count) { cudaMemcpy(p, from, count * sizeof(float), cudaMemcpyHostToDevice); }
        float* p;
        size_t n;
    };";

#[test]
fn each_faulty_caller_of_a_method_is_reported() {
    check(&format!(
        "{BUFFER}
        void fits() {{ Buffer b(20); b.upload(std::vector<float>(20)); }}
        void first() {{ Buffer b(10); b.upload(std::vector<float>(20)); }} // expect: copy-out-of-bounds
        void relay(int count) {{ Buffer b(10); b.upload(std::vector<float>(count)); }}
        void second() {{ relay(30); }} // expect: copy-out-of-bounds
        void twice() {{ Buffer b(10); b.release(); b.release(); }} // expect: double-free"
    ));
}

#[test]
fn the_finding_has_the_chain_down_to_the_failing_call() {
    let source = format!("{BUFFER} void run() {{ Buffer b(10); std::vector<float> h(20); b.upload(h); }}");
    let [(_, finding)] = &findings(&[("main.cu", &source)], |rule| rule.name == "copy-out-of-bounds")[..] else {
        panic!()
    };
    assert_eq!(Vec::from_iter(finding.chain.iter().map(|step| step.function.as_str())), ["upload", "send"]);
    assert!(finding.chain.iter().all(|step| finding.related.iter().any(|related| related.span == step.span)));
}

#[test]
fn a_fault_that_every_caller_has_stays_in_the_callee() {
    check(
        r"
        struct Row {
            Row(int n) : n(n) { cudaMalloc(&p, n); }
            void clear(int value) { cudaMemset(p, value, n + 1); } // expect: copy-out-of-bounds
            char* p;
            int n;
        };
        void own(int n) { char* p; cudaMalloc(&p, n); cudaMemset(p, 0, 2 * n); } // expect: copy-out-of-bounds
        char* shared;
        void start() { cudaMalloc(&shared, 4); }
        void step(int value) { cudaMemset(shared, value, 8); } // expect: copy-out-of-bounds
        void first() { Row(10).clear(0); own(3); }
        int main() { Row(20).clear(1); own(5); start(); step(1); }",
    );
}

#[test]
fn a_value_that_an_object_keeps_is_its_maker_s() {
    check(
        r"
        __global__ void k() {}
        struct Runner {
            Runner(int threads) : threads(threads) {}
            void run() { k<<<1, threads>>>(); }
            int threads;
        };
        int main() {
            Runner wide(2048);
            wide.run(); // expect: launch-limit
        }",
    );
}

#[test]
fn each_faulty_launch_is_reported_and_a_kernel_s_own_fault_once() {
    check(
        r"
        __global__ void fill(float* a) { a[threadIdx.x] = 0; }
        __global__ void stage() { __shared__ float tile[64]; tile[threadIdx.x] = 0; }
        __global__ void own(float* a) { float t[4]; t[4] = a[0]; } // expect: kernel-out-of-bounds
        int main() {
            float* a;
            cudaMalloc(&a, 400);
            fill<<<1, 100>>>(a);
            fill<<<1, 128>>>(a); // expect: kernel-out-of-bounds
            fill<<<1, 256>>>(a); // expect: kernel-out-of-bounds
            stage<<<1, 64>>>();
            stage<<<1, 128>>>(); // expect: kernel-out-of-bounds
            own<<<1, 1>>>(a);
            own<<<1, 2>>>(a);
        }",
    );
}

#[test]
fn each_faulty_launch_through_one_wrapper_is_reported() {
    check(
        r"
        __global__ void fill(float* a) { a[threadIdx.x] = 0; }
        void run(float* a, int n) { fill<<<1, n>>>(a); }
        int main() {
            float* a;
            cudaMalloc(&a, 40);
            run(a, 20); // expect: kernel-out-of-bounds
            run(a, 500); // expect: kernel-out-of-bounds
        }",
    );
}

#[test]
fn a_template_argument_is_the_caller_s() {
    check(
        r"
        __global__ void k() {}
        template <int N> void go() { k<<<1, N>>>(); }
        template <int N> struct Runner { void go() { k<<<1, N>>>(); } };
        template <int N> void own() { k<<<N, 2048>>>(); } // expect: launch-limit
        void first() { go<2048>(); } // expect: launch-limit
        void second() { Runner<4096>().go(); } // expect: launch-limit
        void third() { own<1>(); own<2>(); }",
    );
}

#[test]
fn two_owners_that_end_together_are_their_scope_s_fault() {
    check(
        r"
        struct Owner { float* p; Owner() { cudaMalloc(&p, 4); } ~Owner() { cudaFree(p); } };
        void first() { Owner a; Owner b = a; } // expect: double-free
        void second() { Owner a; Owner b = a; } // expect: double-free",
    );
}
