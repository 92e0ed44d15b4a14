//! The probes themselves: they show what the engine holds, and fail where it holds something else.

use crate::check;

#[test]
fn numbers_kinds_and_extents() {
    check(
        r"
        int unseen();
        struct Pair { float* first; int count; };
        void run(int* given) {
            int n = 100, bit = unseen() & 1, any = unseen(); // probe: n = 100, bit = 0..1, any = ?, given = ?
            float *p, *none = nullptr; // probe: p = unset, none = null
            cudaMalloc(&p, n * sizeof(float)); // probe: p = device[400]
            Pair pair{p + 2, 7};
            n = pair.count + !pair.first; // probe: pair.first = device[400]+8, n = 7
            cudaFree(p); // probe: p = freed
            if (n > 7)
                n = 0; // probe: unreached
            return; // probe: reached
        }",
    );
}

#[test]
#[should_panic = "`n` at main.cu:1"]
fn a_wrong_value_fails() {
    check("void run() { cudaFree(0); int n = 1; } // probe: n = 2");
}

#[test]
#[should_panic = "at main.cu:2"]
fn silence_does_not_count_on_a_path_that_has_ended() {
    check("void run(void* p) { exit(1);\n cudaFree(p); cudaFree(p); }");
}
