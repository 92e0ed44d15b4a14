//! Code behind macros, C++ standards and architectures.

use cudalint_base::flags::Flags;
use cudalint_project::settings::Settings;

use crate::harness::{Files, check, check_files, check_under, findings};

/// What each finding says of its configuration.
fn conditions(files: &Files) -> Vec<String> {
    let found =
        findings(files, |rule| rule.enabled_by_default && !rule.name.starts_with("unchecked-") && rule.name != "leak");
    found.iter().map(|(_, it)| it.configuration.map(|it| it.to_string()).unwrap_or_default()).collect()
}

/// What the one finding says of its configuration, once the comments have been checked.
#[track_caller]
fn check_condition(source: &str, expected: &str) {
    check(source);
    assert_eq!(conditions(&[("main.cu", source)]), [expected]);
}

fn flags(defines: &[&str], undefines: &[&str]) -> Settings {
    let list = |names: &[&str]| names.iter().map(|it| it.to_string()).collect();
    Settings {
        flags: Flags { defines: list(defines), undefines: list(undefines), ..Flags::default() },
        ..Settings::default()
    }
}

fn frees_twice_between(before: &str, after: &str) -> String {
    format!("{before}\nvoid run(float* p) {{\ncudaFree(p);\ncudaFree(p); // expect: double-free\n}}\n{after}")
}

#[test]
fn a_fault_behind_several_macros_names_them() {
    let nested = frees_twice_between("#ifdef GPU\n#if defined(MPI) && LEVEL > 2", "#endif\n#endif");
    check_condition(&nested, "when `GPU` and `MPI` are defined and `LEVEL` is 3");
    check_condition(&frees_twice_between("#ifdef GPU", "#endif"), "when `GPU` is defined");
}

#[test]
fn a_fault_behind_a_newer_standard_is_found() {
    for test in ["#if __cplusplus >= 202002L", "#ifdef __cpp_lib_span"] {
        check_condition(&frees_twice_between(test, "#endif"), "when the standard is C++20");
    }
}

#[test]
fn the_build_s_standard_and_macros_are_the_default() {
    let source = frees_twice_between("#if __cpp_concepts && MODE == 2", "#endif");
    let cmake = "set(CMAKE_CUDA_STANDARD 20)\nadd_definitions(-DMODE=2)";
    assert_eq!(conditions(&[("main.cu", &source), ("CMakeLists.txt", cmake)]), [""]);
}

#[test]
fn a_header_that_only_a_macro_includes_is_followed() {
    let main = r#"
        #ifdef GPU
        #include "gpu.cuh"
        #endif
        int main() {
        #ifdef GPU
            float* p = make();
            release(p);
            release(p);
        #endif
        }"#;
    let header = "float* make() { float* p; cudaMalloc(&p, 4); return p; }\nvoid release(float* p) { cudaFree(p); }";
    assert_eq!(conditions(&[("main.cu", main), ("gpu.cuh", header)]), ["when `GPU` is defined"]);
}

#[test]
fn macros_that_no_call_needs_together_are_not_combined() {
    check(
        r"
        int main() {
            float* p;
            cudaMalloc(&p, 4);
        #ifdef EARLY
            cudaFree(p);
        #endif
        #ifdef LATE
            cudaFree(p);
        #endif
            return 0;
        }",
    );
}

/// A copy that overruns unless `condition` holds. `mark` is the comment on it.
fn overruns_unless(condition: &str, mark: &str) -> String {
    format!(
        r"
        int main() {{
            int bytes = 16;
        #if {condition}
            bytes = 64;
        #endif
            char* p;
            cudaMalloc(&p, bytes);
            cudaMemset(p, 0, 64); // {mark}
        }}"
    )
}

const ERROR: &str = "expect: copy-out-of-bounds";
const WARNING: &str = "expect: copy-out-of-bounds:warning";
const SILENT: &str = "probe: reached";

#[test]
fn an_error_that_needs_a_macro_undefined_is_a_warning() {
    check_condition(&overruns_unless("defined(WIDE)", WARNING), "while `WIDE` is not defined");
    check_condition(&overruns_unless("A && B > 4", WARNING), "while `A` and `B` are not defined");
    let in_variant = format!("#ifdef GPU\n{}\n#endif", overruns_unless("WIDE", WARNING));
    check_condition(&in_variant, "when `GPU` is defined, while `WIDE` is not defined");
}

#[test]
fn a_macro_known_to_be_undefined_leaves_the_error() {
    let source = overruns_unless("defined(WIDE)", ERROR);
    check_under(flags(&[], &["WIDE"]), &[], &[("main.cu", &source), ("Makefile", "F = -DWIDE")]);
    let flags_by_file = [("/project/main.cu".into(), Flags::default())].into();
    check_under(
        Settings { flags_by_file, ..Settings::default() },
        &[],
        &[("main.cu", &source), ("Makefile", "F = -DWIDE")],
    );
    check(&overruns_unless("defined(_WIN32) || defined(__HIPCC__)", ERROR));
    check(&format!("#undef WIDE\n{source}"));
    check(&format!("#ifdef WIDE\n#error not supported\n#endif\n{source}"));
}

#[test]
fn a_macro_that_a_build_file_may_set_leaves_no_finding() {
    let source = overruns_unless("defined(WIDE)", SILENT);
    for build in [
        ("CMakeLists.txt", "if(WIDE)\nadd_compile_definitions(WIDE)\nendif()"),
        ("Makefile", "ifdef WIDE\nFLAGS += -DWIDE\nendif"),
        ("setup.py", "setup(define_macros=[('WIDE', None)])"),
    ] {
        check_files(&[("src/main.cu", &source), build]);
    }
    check_files(&[("main.cu", &overruns_unless("defined(_WIDE)", SILENT)), ("Makefile", "F = -D_WIDE")]);
    check_files(&[("src/main.cu", &overruns_unless("defined(WIDE)", WARNING)), ("other/Makefile", "F = -DWIDE")]);
}

#[test]
fn a_default_stands_unless_a_build_file_overrides_it() {
    let source = |mark| {
        format!(
            "#ifndef N\n#define N 16\n#endif\nint main() {{ char* p; cudaMalloc(&p, N);\ncudaMemset(p, 0, 64); // {mark}\n}}"
        )
    };
    check(&source(ERROR));
    check_files(&[("main.cu", &source(ERROR)), ("Makefile", "SMALL = -DN=32")]);
    check_files(&[("main.cu", &source(SILENT)), ("Makefile", "LARGE = -DN=64")]);
    check_files(&[("main.cu", &source(SILENT)), ("Makefile", "ANY = -DN=$(N)")]);
}

#[test]
fn a_macro_in_a_callee_s_unit_counts() {
    let main = "int bytes();\nint main() { char* p; cudaMalloc(&p, bytes());\ncudaMemset(p, 0, 64); // expect: copy-out-of-bounds:warning\n}";
    check_files(&[("main.cu", main), ("size.cpp", "int bytes() {\n#ifdef WIDE\nreturn 64;\n#endif\nreturn 16;\n}")]);
}

#[test]
fn unrelated_macros_leave_an_error_as_it_is() {
    let source = r#"
        #ifdef HIP
        #define cudaMalloc hipMalloc
        #define cudaFree hipFree
        #endif
        __global__ void fill(float* p) { p[threadIdx.x] = 0; }
        int main() {
            float* p;
            cudaMalloc(&p, 16);
        #ifdef VERBOSE
            printf("allocated");
        #endif
            fill<<<1, 32>>>(p); // expect: kernel-out-of-bounds
            cudaFree(p);
        #ifndef KEEP
            cudaFree(p); // expect: double-free
        #endif
        }"#;
    check_files(&[("main.cu", source), ("Makefile", "F = -DHIP -DVERBOSE -DKEEP")]);
}

#[test]
fn a_warning_that_a_build_s_macro_takes_away_is_dropped() {
    let source = |mark| {
        format!(
            "void run() {{ float* p;\ncudaMalloc(&p, 4); // {mark}\n#ifdef TIDY\ncudaFree(p);\n#endif\n}}\nint main() {{ run(); run(); }}"
        )
    };
    let leaks = |files: &Files| findings(files, |rule| rule.name == "leak").len();
    assert_eq!(leaks(&[("main.cu", &source(""))]), 1);
    assert_eq!(leaks(&[("main.cu", &source("")), ("Makefile", "F = -DTIDY")]), 0);
}

/// A kernel that overruns where `condition` holds. `host` runs before the launch.
fn overruns_on(condition: &str, host: &str, mark: &str) -> String {
    format!(
        r"
        __global__ void fill(int* out) {{
        #if __CUDA_ARCH__ >= 800
            __syncwarp();
        #endif
        #if {condition}
            out[threadIdx.x + 32] = 1;
        #endif
        }}
        int main() {{
            int *p, major;
            cudaMalloc(&p, 128);
            {host}
            fill<<<1, 32>>>(p); // {mark}
            cudaFree(p);
        }}"
    )
}

const KERNEL_ERROR: &str = "expect: kernel-out-of-bounds";
const KERNEL_WARNING: &str = "expect: kernel-out-of-bounds:warning";

#[test]
fn a_fault_on_some_architectures_is_a_warning() {
    check_condition(&overruns_on("__CUDA_ARCH__ >= 900", "", KERNEL_WARNING), "when `__CUDA_ARCH__` is 900");
    check_condition(&overruns_on("__CUDA_ARCH__ < 750", "", KERNEL_WARNING), "when `__CUDA_ARCH__` is 720");
    check_condition(&overruns_on("__CUDA_ARCH__ >= 1000", "", KERNEL_WARNING), "when `__CUDA_ARCH__` is 1000");
}

#[test]
fn a_fault_on_every_architecture_that_is_built_is_an_error() {
    check(&overruns_on("__CUDA_ARCH__ >= 300", "", KERNEL_ERROR));
    let newer = overruns_on("__CUDA_ARCH__ >= 900", "", KERNEL_ERROR);
    check_under(flags(&["__CUDA_ARCH__=900"], &[]), &[], &[("main.cu", &newer)]);
    check_files(&[("main.cu", &newer), ("CMakeLists.txt", "set(CMAKE_CUDA_ARCHITECTURES 90 100)")]);
    let older = overruns_on("__CUDA_ARCH__ < 750", "", KERNEL_ERROR);
    check_files(&[("main.cu", &older), ("Makefile", "F = -arch=sm_60")]);
}

#[test]
fn a_host_that_asks_for_the_capability_may_avoid_such_a_fault() {
    let asks = "cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0); if (major < 9)";
    check(&overruns_on("__CUDA_ARCH__ >= 900", asks, ""));
    check(&overruns_on("1", asks, KERNEL_WARNING));
}

#[test]
fn a_kernel_is_weighed_with_the_constants_of_the_device_s_pass() {
    check(
        r"
        #ifdef __CUDA_ARCH__
        #define SLOTS 64
        #else
        #define SLOTS 1
        #endif
        __global__ void fill() { __shared__ int tile[SLOTS]; tile[threadIdx.x] = 0; }
        int main() { fill<<<1, 64>>>(); }",
    );
}

#[test]
fn a_launch_bound_goes_with_the_gpu_that_the_host_chose_for() {
    let program = |bound: u32, mark: &str| {
        format!(
            r"
            #if __CUDA_ARCH__ >= 700
            #define BOUND {bound}
            #else
            #define BOUND 64
            #endif
            __global__ void __launch_bounds__(BOUND) step() {{}}
            void run(int device) {{
                int major;
                cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
                if (major >= 7)
                    step<<<1, 256>>>(); // {mark}
                else
                    step<<<1, 64>>>();
            }}"
        )
    };
    check(&program(256, ""));
    check(&program(128, "expect: launch-limit:warning"));
    let host_only = "\n#ifndef __CUDA_ARCH__\nvoid wait() { cudaDeviceSynchronize(); }\n#endif";
    check(&(program(256, "") + host_only));
}

#[test]
fn the_kernels_that_only_another_configuration_launches_are_weighed() {
    check(
        r"
        __global__ void one(float* d) { d[threadIdx.x] = 1; }
        __global__ void two(float* d) { d[threadIdx.x] = 2; }
        void start(float* d, int threads) {
        #ifdef WIDE
            two<<<1, threads>>>(d);
        #else
            one<<<1, threads>>>(d);
        #endif
        }
        int main() {
            float* d; cudaMalloc(&d, 1024);
            start(d, 512); // expect: kernel-out-of-bounds
            cudaFree(d);
        }",
    );
}
