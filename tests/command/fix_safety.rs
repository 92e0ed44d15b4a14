//! Combines kinds of check with kinds of place. What `--fix` makes of each program must compile against the mock
//! runtime and do what the program did, with and without `NDEBUG`.

use crate::project::{Project, Run};

const SEED: u64 = 13;
const PROGRAMS: usize = 400;

/// Each defines `CK`. Some are safe everywhere, some in places, and some nowhere.
const CHECKS: &[&str] = &[
    "#define CK(x) do { if ((x) != cudaSuccess) exit(1); } while (0)",
    "#define CK(x) do { cudaError_t status = (x); if (status) { puts(#x); abort(); } } while (0)",
    "#define CK(x) { auto e = x; if (e != cudaSuccess) { printf(\"%d\", __LINE__); assert(0); } }",
    "#define CK(x) if ((x) != cudaSuccess) exit(1)",
    "#define CK(x) if ((x) == cudaSuccess) {} else exit(1)",
    "#define CK(x) if ((x) != cudaSuccess) { exit(1); };",
    "#define CK(x) ((x) == cudaSuccess ? (void)0 : abort())",
    "#define CK(...) ({ cudaError_t status = (__VA_ARGS__); if (status) abort(); })",
    "#define CK(x) do { if ((x) != cudaSuccess) puts(\"failed\"); } while (0)",
    "#define CK(x) do { if ((x) != cudaSuccess) throw 1; } while (0)",
    "#define CK(x) do { cudaError_t e = (x); if (e != cudaSuccess) return e; } while (0)",
    "#define CK(x) do { if ((x) != cudaSuccess) return 1; } while (0)",
    "#define CK(x) do { if ((x) != cudaSuccess) exit(rank); } while (0)",
    "#define CK(x) if ((x) != cudaSuccess) break",
    "#define CK(x) cudaError_t e = (x); if (e != cudaSuccess) exit(1);",
    "#define CK(x) assert((x) == cudaSuccess)",
    "#define CK(x) do { if ((x) != cudaSuccess) abort(); x; } while (0)",
    "#define CK(x) do { puts(\"checking\"); if ((x) != cudaSuccess) abort(); } while (0)",
    "#define CK(x) do { if ((x) == cudaSuccess) puts(\"should have failed\"); } while (0)",
    "static int count;\n#define CK(x) do { printf(\"%d\", count++); if ((x) != cudaSuccess) abort(); } while (0)",
    "#ifdef NDEBUG\n#define CK(x) ((void)0)\n#else\n#define CK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n#endif",
    "#ifdef NDEBUG\n#define CK(x) (void)(x)\n#else\n#define CK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n#endif",
    "#ifndef NDEBUG\n#define CK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n#else\n#define CK(x) { x; }\n#endif",
    "#ifdef NDEBUG\n#define NOTE() puts(\"fast\")\n#else\n#define NOTE()\n#endif\n#define CK(x) do { if ((x) != cudaSuccess) abort(); NOTE(); } while (0)",
    "template <class T> void require(T e, const char* text) { if (e) { puts(text); exit(1); } }\n#define CK(x) require((x), #x)",
    "static void fail() { throw 1; }\n#define CK(x) do { if ((x) != cudaSuccess) fail(); } while (0)",
    "static cudaError_t CK(cudaError_t e) { if (e != cudaSuccess) abort(); return e; }",
    "static void CK(cudaError_t e) {\n#ifdef NDEBUG\nputs(\"fast\");\n#endif\nif (e != cudaSuccess) abort(); }",
];

/// Makes `CK` the file's usual check. It suits every kind.
const USE: &str = "int uses(float* p, int rank) { for (;;) { { CK(cudaMemset(p, 0, 4)); } break; } return 0; }";

/// Each defines `run(p, flag)`, with a statement at each `@`.
const PLACES: &[&str] = &[
    "void run(float* p, bool flag) {\n  @\n  @ // again\n}",
    "void run(float* p, bool flag) { if (flag) @ else puts(\"else\"); }",
    "void run(float* p, bool flag) { if (flag) puts(\"then\"); else @ puts(\"after\"); }",
    "void run(float* p, bool flag) { if (flag) for (int i = 0; i < 2; i++) @ else puts(\"else\"); }",
    "void run(float* p, bool flag) { if (flag) if (!flag) @ else puts(\"inner\"); else puts(\"outer\"); }",
    "void run(float* p, bool flag) { do @ while (0); }",
    "void run(float* p, bool flag) { switch (flag) { case 0: @ case 1: @ break; } }",
    "void run(float* p, bool flag) { if (flag)\n#ifdef NDEBUG\n puts(\"fast\");\n#else\n @\n#endif\n else puts(\"else\"); }",
    "void run(float* p, bool flag) { if (flag) goto end; @ end: @ }",
    "void run(float* p, bool flag) noexcept { @ }",
    "struct S { float* p; ~S() { @ } }; void run(float* p, bool flag) { S s{p}; }",
    "struct S { float* p; S(float* p) : p(p) { @ } }; void run(float* p, bool flag) { S s(p); }",
    "struct S { int exit, abort, require; void go(float* p) { @ } }; void run(float* p, bool flag) { S().go(p); }",
    "void run(float* p, bool flag) { auto work = [&] { @ }; work(); }",
    "void run(float* p, bool flag) { int puts = 1, fail = 2; @ }",
    "void run(float* status, bool flag) { float* e = status;\n#define p (flag ? status : e)\n @\n#undef p\n}",
    "void run(float* p, bool flag) { try { @ throw 1; } catch (int) { @ } }",
    "cudaError_t work(float* p) { @ return cudaSuccess; } void run(float* p, bool flag) { work(p); }",
    "const char* work(float* p) { @ return \"done\"; } void run(float* p, bool flag) { puts(work(p)); }",
    "template <class T> void work(T* p) { @ } void run(float* p, bool flag) { work(p); }",
    "void run(float* p, bool flag) { for (int i = 0; i < 2; i++) { @ printf(\"%d\", i); } }",
];

const LAUNCH: &str = "k<<<1, 1>>>(p);";
const STATEMENTS: [&str; 4] = [
    "if ((void)cudaMemset(p, 0, 4), !p) std::abort(); else k<<<1, 1>>>(p);",
    "cudaMemset(p, next(), 4);",
    "cudaMemcpy(p,\n    p + 1, 4, cudaMemcpyDeviceToDevice);",
    LAUNCH,
];

const INCLUDES: &str = "#include <cassert>\n#include <cstdio>\n#include <cstdlib>\nint next();\n";

/// Prints each call of the mock, and each argument that is evaluated.
const DRIVER: &str = r#"
void mock::reach(int) { printf("call "); }
void mock::fail(int, const char* fault) { puts(fault); abort(); }
int next() { static int count; printf("next "); return count++; }
"#;

fn program(random: &mut fastrand::Rng) -> String {
    let (check, place) = (*random.choice(CHECKS).unwrap(), *random.choice(PLACES).unwrap());
    let mut parts = place.split('@');
    let mut code = parts.next().unwrap().to_owned();
    parts.for_each(|part| code += &format!("{}{part}", random.choice(STATEMENTS).unwrap()));
    match random.u8(..8) {
        0 => format!("{code}\n{check}\n{USE}\n"),
        1..3 => format!("{check}\n{code}\n"),
        _ => format!("{check}\n{USE}\n{code}\n"),
    }
}

/// What all the programs print, a line or more for each.
fn behaviour(project: &Project, programs: &[String], flag: &str) -> String {
    let mut unit = format!("#include <algorithm>\n#include <cstring>\n{INCLUDES}");
    unit += include_str!("../../verify/src/differential/mock/runtime.h");
    unit += include_str!("../../verify/src/differential/mock/runtime.cpp");
    let mut calls = String::new();
    for (at, program) in programs.iter().enumerate() {
        let program = program.replace(LAUNCH, "mock::launch(1, 1, p, 1);");
        unit += &format!("namespace n{at} {{\n#line 1 \"{at}.cu\"\n{program}}}\n#undef CK\n#undef NOTE\n");
        calls += &format!("printf(\"\\nprogram {at}: \"); n{at}::run(p, false); n{at}::run(p, true);\n");
    }
    project.write("unit.txt", format!("{unit}{DRIVER}int main() {{ float* p; cudaMalloc(&p, 16);\n{calls}}}\n"));
    let flags = [
        "-std=c++17",
        "-Werror=return-type",
        "-Werror=init-self",
        "-Werror=uninitialized",
        flag,
        "-xc++",
        "unit.txt",
        "-o",
        "unit",
    ];
    let compiled = Run::from(project.program("c++").args(flags).output().unwrap());
    let errors =
        Vec::from_iter(compiled.stderr.lines().filter(|line| line.contains("error") || line.contains("terminate")));
    assert!(compiled.status == 0 && errors.is_empty(), "{errors:#?}");
    let run = Run::from(project.program(project.path("unit")).output().unwrap());
    assert_eq!(run.status, 0);
    run.stdout
}

#[test]
fn a_fixed_program_compiles_and_does_what_it_did() {
    let mut random =
        fastrand::Rng::with_seed(std::env::var("CUDALINT_SEED").map_or(SEED, |seed| seed.parse().unwrap()));
    let before = Vec::from_iter((0..PROGRAMS).map(|_| program(&mut random)));
    let (project, head) = (Project::new(&[]), format!("{INCLUDES}static __global__ void k(float*) {{}}\n"));
    for (at, program) in before.iter().enumerate() {
        project.write(&format!("{at}/a.cu"), format!("{head}{program}int main() {{ run(device(), flag()); }}\n"));
    }

    let run = project.run("--fix --select unchecked-status,unchecked-launch --fail-on never");

    assert_eq!(run.status, 0, "{run:?}");
    let read = |at| project.read(&format!("{at}/a.cu"))[head.len()..].split("int main()").next().unwrap().to_owned();
    let after = Vec::from_iter((0..PROGRAMS).map(read));
    let changed = before.iter().zip(&after).filter(|(before, after)| before != after).count();
    assert!(changed > PROGRAMS / 4, "only {changed} programs were fixed");
    for flag in ["-UNDEBUG", "-DNDEBUG"] {
        let [old, new] = [&before, &after].map(|programs| behaviour(&project, programs, flag));
        for ((old, new), program) in old.split("program ").zip(new.split("program ")).skip(1).zip(&after) {
            assert_eq!(old, new, "with {flag}:\n{program}");
        }
    }
}
