//! What counts as looking at a status.

use crate::{check, check_files, check_with, findings};

fn check_statuses(source: &str) {
    check_with(&["unchecked-status", "unchecked-launch"], &[("main.cu", source)]);
}

#[test]
fn a_macro_checks_only_if_its_expansion_does() {
    check_statuses(
        r"
        #define CHECK(call) call
        #define WHATEVER(call) if (call) abort()
        void run() {
            WHATEVER(cudaSetDevice(0));
            CHECK(cudaDeviceSynchronize()); // expect: unchecked-status
            (void)cudaSetDevice(1);
        }",
    );
}

#[test]
fn a_status_that_is_overwritten_is_unread() {
    check_statuses(
        r"
        int run() {
            cudaError_t status = cudaSetDevice(0); // expect: unchecked-status
            status = cudaDeviceSynchronize();
            return status;
        }",
    );
}

#[test]
fn the_last_error_covers_the_runtime_alone() {
    check_statuses(
        r"
        bool run() {
            cudaSetDevice(0);
            cuInit(0); // expect: unchecked-status
            return cudaGetLastError() == cudaSuccess;
        }",
    );
}

#[test]
fn a_bare_look_at_the_last_error_covers_nothing() {
    check_statuses(
        r"
        __global__ void k() {}
        int main() {
            k<<<1, 1>>>(); // expect: unchecked-launch
            cudaGetLastError();
            return cudaGetLastError();
        }",
    );
}

#[test]
fn a_caller_in_another_file_may_check_a_launch() {
    check_with(
        &["unchecked-launch"],
        &[
            (
                "step.cu",
                "__global__ void k() {}\nvoid step() { k<<<1, 1>>>(); }\nvoid lone() { k<<<1, 1>>>(); } // expect: unchecked-launch",
            ),
            ("main.cu", "void step();\nint main() { step(); return cudaGetLastError(); }"),
        ],
    );
}

#[test]
fn a_check_from_a_missing_header_may_be_one() {
    check_statuses(
        r#"
        __global__ void k() {}
        int main() { k<<<1, 1>>>(); afterLaunch("k failed"); verify(cudaDeviceSynchronize()); }"#,
    );
}

#[test]
fn dead_code_is_still_read() {
    check_statuses(
        r"
        int main() {
            const bool verbose = false;
            if (verbose) cudaDeviceSynchronize(); // expect: unchecked-status
        }",
    );
}

#[test]
fn another_configuration_is_read_and_named() {
    let source = "void run(float* p) {\n#ifdef EXTRA\ncudaMemset(p, 0, 4);\n#endif\n}";
    let found = findings(&[("main.cu", source)], |rule| rule.name == "unchecked-status");
    assert_eq!(found.iter().map(|(_, it)| it.configuration.map(|it| it.as_str())).collect::<Vec<_>>(), [Some("EXTRA")]);
}

#[test]
fn an_expected_failure_must_be_cleared() {
    check(
        r"
        __global__ void k() {}
        int run(bool clears) {
            if (cudaDeviceEnablePeerAccess(1, 0) == cudaErrorPeerAccessAlreadyEnabled) (void)cudaGetLastError();
            if (cudaDeviceEnablePeerAccess(2, 0) == cudaErrorPeerAccessAlreadyEnabled) {} // expect: stale-last-error
            k<<<1, 1>>>();
            return cudaGetLastError();
        }",
    );
}

#[test]
fn a_failure_that_is_only_logged_is_not_stale() {
    check_files(&[(
        "main.cu",
        r#"
        #define LOG(call) if (cudaError_t e = (call)) printf("%d", e)
        __global__ void k() {}
        int main() {
            float *a, *b;
            LOG(cudaMalloc(&a, 4));
            LOG(cudaMalloc(&b, 4));
            k<<<1, 1>>>();
            LOG(cudaGetLastError());
        }"#,
    )]);
}

#[test]
fn an_assertion_that_repeats_a_failed_call_removes_nothing() {
    check(
        r"
        #define TRY(call) if (call != cudaSuccess) assert(call == cudaSuccess)
        void run() { TRY(cudaSetDevice(1)); } // expect: check-repeats-call
    ",
    );
}

#[test]
fn naming_a_failure_needs_no_check_of_its_own() {
    check_statuses(
        "const char* name(CUresult status) { const char* text; cuGetErrorName(status, &text); return text; }",
    );
}

#[test]
fn a_failure_that_is_thrown_is_followed_where_something_catches_it() {
    check(
        r"
        void require(cudaError_t status) { if (status != cudaSuccess) throw status; }
        int main() {
            void* p;
            require(cudaSetDevice(0));
            try { require(cudaMalloc(&p, 1ul << 40)); } catch (...) { require(cudaMalloc(&p, 64)); } // expect: stale-last-error
            require(cudaGetLastError());
            require(cudaFree(p));
        }",
    );
}

#[test]
fn a_method_of_an_unknown_object_may_check_a_launch_whatever_its_name() {
    let program = |method: &str, body: &str, mark: &str| {
        check_with(
            &["unchecked-launch"],
            &[(
                "main.cu",
                &format!(
                    "
            struct Result {{ int {method}() {{ {body} }} int fetch() {{ return cudaGetLastError(); }} }};
            __global__ void work() {{}}
            template <class R> int run(R& result) {{
                work<<<1, 1>>>(); {mark}
                return result.{method}();
            }}"
                ),
            )],
        );
    };
    for method in ["get", "outcome"] {
        program(method, "return fetch();", "");
        program(method, "return 0;", "// expect: unchecked-launch");
    }
}

#[test]
fn a_thrust_algorithm_checks_the_launch_before_it_but_no_other_call() {
    check_statuses(
        r"
        #include <thrust/fill.h>
        __global__ void work(float*) {}
        void run(float* data) {
            cudaMemset(data, 0, 64); // expect: unchecked-status
            work<<<1, 16>>>(data);
            thrust::fill(thrust::device, data, data + 16, 1.0f);
        }",
    );
}
