//! The models of the standard library, Thrust, CUB and rmm.

mod algorithms;
mod cub;
mod dangling;
mod functions;
mod holders;
mod lent;
mod policies;
mod rmm;
mod slots;
mod strings;
mod thrust;
mod vector;

use crate::harness::check;

#[test]
fn standard_exceptions_have_their_bases() {
    check(
        r#"
        int kind(const std::logic_error &) { return 1; }
        int kind(const std::runtime_error &) { return 2; }
        struct Failure : std::overflow_error { int code; Failure(int code) : std::overflow_error("no"), code(code) {} };
        int main() {
            cudaFree(0);
            Failure failure(7);
            int a = kind(std::out_of_range("no")), b = kind(failure), c = failure.code; // probe: a = 1, b = 2, c = 7
        }"#,
    );
}
