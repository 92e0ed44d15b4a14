//! Which check a fix uses, and why it uses none. `$` marks the one statement that is not checked.

use cudalint_cuda::api::StatusType;
use cudalint_project::settings::{FixSettings, Settings};

use crate::harness::{Files, run};

const HEAD: &str = "#include <cassert>\n#include <cstdio>\n#include <cstdlib>\n";
const EXITS: &str = "#define CK(x) do { cudaError_t e = (x); if (e != cudaSuccess) exit(1); } while (0)\n";
const THROWS: &str = "#define CK(x) do { if ((x) != cudaSuccess) throw 1; } while (0)\n";
const RETURNS: &str = "#define CK(x) do { cudaError_t e = (x); if (e != cudaSuccess) return e; } while (0)\n";
const PLAIN: &str = "void f(float* p) { $cudaMemset(p, 0, 4); }";

/// The fix's message, or the reason why there is none.
fn outcome(fix: FixSettings, source: &str, others: &Files) -> String {
    let (source, settings) = (format!("{HEAD}{source}"), Settings { fix, ..Settings::default() });
    let (at, text) = (source.find('$').unwrap() as u32, source.replace('$', ""));
    let linted =
        run(&[&[("main.cu", text.as_str())], others].concat(), settings, |rule| rule.name.starts_with("unchecked-"));
    let finding = linted.outcome.findings.into_iter().find(|it| it.span.start == at).expect(&source);
    finding.fix.map(|fix| fix.message).or(finding.no_fix.map(str::to_owned)).unwrap()
}

#[track_caller]
fn check_all(cases: &[(&str, &str, &str)]) {
    let is_wrong = |&(check, code, expected): &(&str, &str, &str)| {
        let found = outcome(FixSettings::default(), &format!("{check}\n{code}"), &[]);
        (!found.contains(expected)).then(|| format!("{check}\n{code}\n  expected {expected}\n  found {found}\n"))
    };
    let wrong: String = cases.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_check_makes_the_call_once_and_acts_only_on_failure() {
    let used = "void f(float* p) { CK(cudaFree(0)); $cudaMemset(p, 0, 4); }";
    check_all(&[
        (EXITS, PLAIN, "wrap it in `CK`"),
        ("#define CK(x) { auto e = x; assert(e == cudaSuccess); }", PLAIN, "wrap it"),
        (
            "#define CK(x) do { auto e = (x); if (!e) break; puts(cudaGetErrorString(e)); } while (false)",
            PLAIN,
            "wrap it",
        ),
        ("template <class T> void ok(T e, int) { if (e) exit(1); }\n#define CK(x) ok((x), __LINE__)", used, "wrap it"),
        ("inline void CK(cudaError_t e) { if (e != cudaSuccess) abort(); }", used, "wrap it"),
        ("#define CK(x) assert((x) == cudaSuccess)", used, "exactly once"),
        ("#define CK(x) do { if (x) puts(cudaGetErrorString(x)); } while (0)", used, "exactly once"),
        ("#define CK(x) do { if (x) exit(1); cudaDeviceSynchronize(); } while (0)", used, "when the call succeeds"),
        ("#define CK(x) do { puts(#x); if (x) exit(1); } while (0)", used, "when the call succeeds"),
        ("#define CK(x) do { if ((x) == cudaSuccess) abort(); } while (0)", used, "when the call succeeds"),
        ("#define CK(x) (void)(x)", used, "no check"),
        ("#define CK(x) do { if (x) cudaGetLastError(); } while (0)", used, "no check"),
        ("#define UNRELATED(x) do { if (x) exit(1); } while (0)", PLAIN, "no check"),
        (EXITS, "void f(cublasHandle_t h) { $cublasSetStream(h, 0); }", "no check"),
    ]);
}

#[test]
fn a_check_is_safe_in_every_configuration() {
    let (used, either) = ("void f(float* p) { CK(cudaFree(0)); $cudaMemset(p, 0, 4); }", |other: &str| {
        format!("#ifndef FAST\n{EXITS}#else\n{other}\n#endif")
    });
    check_all(&[
        (&either("#define CK(x) (void)(x)"), PLAIN, "wrap it"),
        (&either("#define CK(x)"), used, "exactly once"),
        (&either("#define CK(x) do { x; cudaDeviceSynchronize(); } while (0)"), used, "when the call succeeds"),
        (&format!("#ifndef FAST\n{EXITS}#endif"), PLAIN, "not in scope"),
        (&format!("#ifndef FAST\n{EXITS}#endif"), &format!("#ifndef FAST\n{PLAIN}\n#endif"), "wrap it"),
        (&format!("{EXITS}#ifdef CLEAN\n#undef CK\n#endif"), PLAIN, "no check"),
        (
            "#ifdef SLOW\n#define WAIT cudaDeviceSynchronize()\n#else\n#define WAIT\n#endif\n#define CK(x) do { if (x) exit(1); WAIT; } while (0)",
            used,
            "when the call succeeds",
        ),
        (
            "void CK(cudaError_t e) {\n#ifdef SLOW\n(void)cudaDeviceSynchronize();\n#endif\nif (e) exit(1); }",
            used,
            "when the call succeeds",
        ),
    ]);
}

#[test]
fn a_check_is_in_scope_and_captures_no_name() {
    let streams = "#define CK(x) do { if ((x) != cudaSuccess) std::cerr << 1; } while (0)";
    let logs = "#define CK(x) do { if ((x) != cudaSuccess) LOG(1); } while (0)";
    check_all(&[
        (EXITS, "void f(float* e) { $cudaMemset(e, 0, 4); }", "capture"),
        (EXITS, "#define SIZE e\nvoid f(float* p, int e) { $cudaMemset(p, 0, SIZE); }", "capture"),
        (EXITS, "void f(float* p, int exit) { $cudaMemset(p, 0, 4); }", "capture"),
        (
            EXITS,
            "struct B { int exit; }; struct D : B { void f(float*); }; void D::f(float* p) { $cudaMemset(p, 0, 4); }",
            "capture",
        ),
        (streams, PLAIN, "not in scope"),
        (streams, &format!("#include <iostream>\n{PLAIN}"), "wrap it"),
        (logs, PLAIN, "not in scope"),
        (logs, &format!("void g() {{ LOG(2); }} {PLAIN}"), "wrap it"),
        (logs, &format!("void g(int LOG) {{ LOG++; }} {PLAIN}"), "not in scope"),
        ("", &format!("{PLAIN}\n{EXITS}"), "no check"),
        (logs, &format!("void g() {{ using namespace far; LOG(2); }} {PLAIN}"), "not in scope"),
        (logs, &format!("{PLAIN} using namespace far; void g() {{ LOG(2); }}"), "not in scope"),
        (logs, &format!("namespace a {{ void LOG(int) {{}} }} {PLAIN} using namespace a;"), "not in scope"),
        ("void ok(cudaError_t e) { if (e) exit(1); }", PLAIN, "wrap it in `ok`"),
        (
            "namespace a { void ok(cudaError_t e) { if (e) exit(1); } } void g() { a::ok(cudaFree(0)); }",
            PLAIN,
            "wrap it in `a::ok`",
        ),
    ]);
}

#[test]
fn a_check_is_one_statement() {
    let (block, open) =
        ("#define CK(x) { if ((x) != cudaSuccess) exit(1); }", "#define CK(x) if ((x) != cudaSuccess) exit(1)");
    let branch = "void f(float* p) { if (p) $cudaMemset(p, 0, 4); else abort(); }";
    check_all(&[
        (EXITS, branch, "wrap it"),
        (block, branch, "not one statement"),
        (open, branch, "not one statement"),
        (block, "void f(float* p) { do $cudaMemset(p, 0, 4); while (0); }", "not one statement"),
        (open, "void f(float* p) { if (p) $cudaMemset(p, 0, 4); }", "wrap it"),
        (EXITS, "void f(float* p) { for ($cudaMemset(p, 0, 4);;) break; }", "not a statement"),
        (EXITS, "void f(float* p) { p++, $cudaMemset(p, 0, 4); }", "not a statement"),
    ]);
}

#[test]
fn a_check_leaves_only_where_the_program_may() {
    let (logs, called) = (
        "#define CK(x) do { if ((x) != cudaSuccess) puts(#x); } while (0)",
        format!("{PLAIN} struct S {{ ~S() {{ f(0); }} }};"),
    );
    check_all(&[
        (THROWS, PLAIN, "wrap it"),
        (THROWS, "void f(float* p) noexcept { $cudaMemset(p, 0, 4); }", "would throw"),
        (THROWS, &format!("{PLAIN} void g() noexcept {{ f(0); }}"), "would throw"),
        (THROWS, "void f(float* p) {\n#pragma omp parallel\n{ $cudaMemset(p, 0, 4); } }", "would throw"),
        (EXITS, &called, "clean-up"),
        (logs, &called, "wrap it"),
        ("void note();\n#define CK(x) do { if ((x) != cudaSuccess) note(); } while (0)", &called, "clean-up"),
        (
            "void note();\n#define CK(x) do { if ((x) != cudaSuccess) { note(); puts(#x); } } while (0)",
            &called,
            "wrap it",
        ),
        (EXITS, "void f() { try { g(); } catch (...) { $cudaDeviceSynchronize(); } }", "clean-up"),
        (EXITS, "void f(cudaError_t s) { if (s != cudaSuccess) $cudaDeviceSynchronize(); }", "clean-up"),
        (THROWS, "void f(float* p) { $cudaDeviceSynchronize(); (void)cudaFree(p); }", "clean-up"),
        (RETURNS, PLAIN, "returns from"),
        (RETURNS, "cudaError_t f(float* p) { $cudaMemset(p, 0, 4); return cudaSuccess; }", "wrap it"),
        (RETURNS, "cudaError_t f(float* p) { $cudaMemset(p, 0, 4); return cudaFree(p); }", "before a release"),
        (
            RETURNS,
            "cudaError_t f(float* p, FILE* o) { $cudaMemset(p, 0, 4); fclose(o); return {}; }",
            "before a release",
        ),
        (
            RETURNS,
            "void g(float* p) { delete p; } cudaError_t f(float* p) { $cudaMemset(p, 0, 4); g(p); return {}; }",
            "before a release",
        ),
        (THROWS, "void f(float* p) { $cudaMemset(p, 0, 4); (void)cudaFree(p); }", "before a release"),
        (THROWS, "void f(float* p) { CK(cudaMalloc(&p, 4)); $cudaMemset(p, 0, 4); CK(cudaFree(p)); }", "wrap it"),
        (THROWS, "void f(float* p) { std::thread t([=] { $cudaMemset(p, 0, 4); }); }", "would throw"),
        (THROWS, &format!("{PLAIN} void g() {{ std::thread t([] {{ f(0); }}); }}"), "would throw"),
        (THROWS, &format!("{PLAIN} void g() {{ start(f); }}"), "would throw"),
        (THROWS, &format!("{PLAIN} void g() {{ f(0); }}"), "wrap it"),
        (THROWS, &format!("extern \"C\" {PLAIN}"), "would throw"),
        (THROWS, "void f(float* p) UNSEEN { $cudaMemset(p, 0, 4); }", "would throw"),
        (
            RETURNS,
            "int f(float* p) { CK(cudaFree(0)); if (!p) goto end; $cudaMemset(p, 0, 4); end: return 0; }",
            "clean-up",
        ),
    ]);
}

#[test]
fn a_failure_that_the_program_expects_is_not_made_fatal() {
    let launch = |before: &str| format!("__global__ void k() {{}} void f(float* p) {{ {before} $k<<<1, 1>>>(); }}");
    check_all(&[
        (EXITS, "void f() { $cudaStreamQuery(0); }", "may expect"),
        (EXITS, "void f(float* p) { $cudaMalloc(&p, 4); if (!p) g(); }", "may expect"),
        (EXITS, "void f(void** p) { $cudaMalloc(p, 4); if (*p == nullptr) g(); }", "may expect"),
        (EXITS, "void f(void** p) { $cudaMalloc(p, 4); } void g(void* q) { f(&q); if (!q) h(); }", "may expect"),
        (EXITS, "void f(void*& p) { $cudaMalloc(&p, 4); } void g(void* q) { f(q); if (!q) h(); }", "may expect"),
        (EXITS, "void f(void** p) { $cudaMalloc(p, 4); } void g(void* q) { f(&q); }", "wrap it"),
        (EXITS, "struct B { void* p; B() { $cudaMalloc(&p, 4); } bool ok() { return p != 0; } };", "may expect"),
        (EXITS, "struct B { void* p; B() { $cudaMalloc(&p, 4); } void end() { if (p) g(p); } };", "wrap it"),
        (EXITS, "void* p; void f() { $cudaMalloc(&p, 4); } void g() { if (!p) h(); }", "may expect"),
        (
            EXITS,
            "void f() { cudaDeviceProp d{}; $cudaGetDeviceProperties(&d, 0); if (d.major == 0) puts(0); }",
            "may expect",
        ),
        (
            EXITS,
            &format!("void g(void** p) {{ if (cudaMalloc(p, 4)) *p = malloc(4); }} {}", launch("")),
            "clear the last error first",
        ),
        (EXITS, "int f() { int n = -1; $cudaGetDevice(&n); return n; }", "may expect"),
        (EXITS, "int f() { int n; $cudaGetDevice(&n); return n; }", "wrap it"),
        (EXITS, "void f(float* p) { $cudaMemset(p, 0, 4); } void g() { f(0); cudaGetLastError(); }", "clears"),
        (EXITS, &launch(""), "add `CK(cudaGetLastError());`"),
        (EXITS, &launch("(void)cudaMemset(p, 0, 4);"), "clear the last error first"),
        (EXITS, &launch("if (cudaMemset(p, 0, 4) != cudaSuccess) puts(0);"), "clear the last error first"),
        (EXITS, &launch("cudaDeviceEnablePeerAccess(1, 0); cudaGetLastError();"), "add `CK"),
        (EXITS, "__global__ void k() {} void f() { $k<<<1, 1>>>(); cudaGetLastError(); }", "clears the failure"),
    ]);
}

#[test]
fn the_check_may_come_from_a_header_or_from_the_settings() {
    let header =
        format!("#pragma once\n{EXITS}{}#define AFTER() CK(cudaPeekAtLastError())\n", EXITS.replace("CK", "ALSO"));
    let (others, launch) = ([("inc/check.h", header.as_str())], "__global__ void k() {} void f() { $k<<<1, 1>>>(); }");
    let with = |fix: &FixSettings, code: &str| outcome(fix.clone(), &format!("#include \"check.h\"\n{code}"), &others);
    let named = |name: &str| FixSettings {
        checks: [(StatusType::Runtime, name.to_owned())].into(),
        launch_check: Some("AFTER".into()),
    };
    assert_eq!(with(&FixSettings::default(), PLAIN), "wrap it in `ALSO`");
    assert_eq!(with(&FixSettings::default(), &format!("void g() {{ AFTER(); }} {launch}")), "add `AFTER();`");
    assert_eq!(with(&named("CK"), PLAIN), "wrap it in `CK`");
    assert_eq!(with(&named("CK"), launch), "add `AFTER();`");
    assert!(with(&named("VENDOR"), PLAIN).contains("not in scope"));
    assert_eq!(with(&named("VENDOR"), &format!("void g() {{ VENDOR(cudaFree(0)); }} {PLAIN}")), "wrap it in `VENDOR`");
}

#[test]
fn a_release_that_is_right_on_another_path_is_not_renamed() {
    let source = |calls: &str| {
        format!(
            "void f(bool pins) {{ float* p; if (pins) cudaMallocHost(&p, 4); else cudaMalloc(&p, 4); cudaFree(p); }} int main() {{ {calls} }}"
        )
    };
    let has_fix = |source: &str| {
        let found =
            run(&[("main.cu", source)], Settings::default(), |rule| rule.name == "mismatched-free").outcome.findings;
        found[0].fix.is_some()
    };
    assert!(has_fix("int main() { float* p; cudaMallocHost(&p, 4); cudaFree(p); }"));
    assert!(has_fix("int main() { float* p; cudaMallocHost(&p, 4); p[0] = 1; memset(p, 0, 4); cudaFree(p); }"));
    assert!(!has_fix(&source("f(true); f(false);")));
    assert!(!has_fix(&source("f(true);")));
    let class = |more: &str| {
        format!(
            "struct B {{ float* p; ~B() {{ cudaFree(p); }} void pin() {{ cudaMallocHost(&p, 4); }} {more} }}; int main() {{ B().pin(); }}"
        )
    };
    assert!(has_fix(&class("")));
    assert!(!has_fix(&class("void grow() { cudaMalloc(&p, 4); }")));
    assert!(!has_fix(&class("void adopt(float* q) { p = q; }")));
    assert!(!has_fix(&class("void alias(float* q) { float*& r = p; r = q; }")));
    assert!(!has_fix(&class("void trade(float*& q) { std::swap(p, q); }")));
    assert!(!has_fix(&class("void grow() {\n#ifdef LARGE\ncudaMalloc(&p, 4);\n#endif\n}")));
    assert!(has_fix(&format!("void show(float*);\n{}", class("void print() { show(p); }"))));
}

#[test]
fn a_check_may_rest_on_macros_that_each_compiler_has_in_a_header_of_its_own() {
    let check = "#include <atomic>\n#if defined(__GNUC__)\n#include \"a.h\"\n#elif defined(_MSC_VER)\n#include \"b.h\"\n\
        #else\n#error unknown\n#endif\nint level;\n\
        #define CK(x) do { cudaError_t e = (x); if (e != cudaSuccess && LOAD(level)) puts(#x); } while (0)\n";
    let a = "#define ORDER std::memory_order_acquire\n#define LOAD(x) __atomic_load_n(&x, ORDER)\n";
    let with = |b| outcome(FixSettings::default(), &format!("{check}{PLAIN}"), &[("a.h", a), ("b.h", b)]);
    assert!(with("#define LOAD(x) (x)\n").contains("wrap it"));
    assert!(with("\n").contains("not in scope"));
}

#[test]
fn a_destructor_may_lead_to_a_call_without_naming_its_function() {
    let header = "void f(float*);\n#define FINISH f(0)\nstruct S { ~S(); void close(); };\nstruct Y { Y(); void operator()(); };";
    for (elsewhere, expected) in [
        ("void S::close() { FINISH; }", "wrap it"),
        ("Y::Y() { f(0); } void S::close() { Y y; }", "wrap it"),
        ("S::~S() { FINISH; }", "clean-up"),
        ("S::~S() {\n#ifdef SYNC\nf(0);\n#endif\n}", "clean-up"),
        ("Y::Y() { f(0); } S::~S() { Y y; }", "clean-up"),
        ("void Y::operator()() { f(0); } S::~S() { Y y; y(); }", "clean-up"),
    ] {
        let others = [("s.h", header), ("s.cu", &format!("#include \"s.h\"\n{elsewhere}"))];
        let found = outcome(FixSettings::default(), &format!("#include \"s.h\"\n{EXITS}{PLAIN}"), &others);
        assert!(found.contains(expected), "{elsewhere}: {found}");
    }
}

#[test]
fn what_may_throw_stays_out_of_deleters_and_destructors() {
    let strict = "void fail() {\n#ifdef STRICT\nthrow 1;\n#else\nputs(\"x\");\n#endif\n}\n\
        #define CK(x) do { if ((x) != cudaSuccess) fail(); } while (0)\n";
    let deleter = format!("{PLAIN} struct Delete {{ void operator()(float* p) const {{ f(p); cudaFree(p); }} }};");
    let assignment = format!("{PLAIN} struct A {{ void operator=(float* p) {{ f(p); }} }};");
    check_all(&[
        (strict, "struct A { ~A() { $cudaDeviceSynchronize(); } };", "clean-up"),
        (EXITS, &deleter, "clean-up"),
        (THROWS, &assignment, "no exception may leave"),
        (EXITS, &assignment, "wrap it"),
    ]);
}
