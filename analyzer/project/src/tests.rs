//! How files hang together, on small projects.

use std::collections::HashMap;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rayon::prelude::*;

use super::summary::Kind;
use super::*;

const FREES: &str = "void release(float* p) { cudaFree(p); }";
const CALLS: &str = "void release(float*); int main() { release(0); }";

fn project(files: &[(&str, &str)]) -> Project {
    let files: HashMap<PathBuf, Vec<u8>> =
        files.iter().map(|&(path, text)| (Path::new("/").join(path), text.into())).collect();
    let mut paths: Vec<PathBuf> = files.keys().cloned().collect();
    paths.sort();
    let other_files = paths.extract_if(.., |it| it.extension().is_some_and(|it| it == "def")).collect();
    Project::new(Box::new(files), paths, Settings { other_files, ..Settings::default() })
}

impl Project {
    fn file(&self, path: &str) -> FileId {
        self.sources.id(&Path::new("/").join(path))
    }

    fn list(&self, files: &[FileId]) -> String {
        files.iter().map(|&file| &self.sources.path(file).to_str().unwrap()[1..]).collect::<Vec<_>>().join(" ")
    }

    fn jobs_for(&self, named: &str) -> Vec<String> {
        self.jobs(&[self.file(named)], &[]).iter().map(|job| self.list(&job.owned)).collect()
    }

    fn definers_of(&self, name: &str, from: &str) -> Vec<String> {
        self.definers(name.into(), self.file(from)).iter().map(|group| self.list(group)).collect()
    }

    fn mentioners_of(&self, name: &str, from: &str) -> String {
        self.list(&self.mentioners(name.into(), self.file(from)))
    }

    fn users_of_cuda(&self) -> String {
        self.list(&Vec::from_iter(self.files.iter().copied().filter(|&file| self.uses_cuda(file))))
    }
}

#[track_caller]
fn check_exports(source: &str, expected: &str) {
    let definitions = scanner::summarize(source).definitions;
    let external = definitions.iter().filter(|it| it.kind == Kind::External);
    assert_eq!(external.map(|it| it.name.as_str()).collect::<Vec<_>>().join(" "), expected);
}

#[track_caller]
fn check_variants(source: &str, expected: &str) {
    let project = project(&[("a.cu", source)]);
    let variants = project.variants(&project.jobs(&project.files, &[])[0]).jobs;
    let names: Vec<_> = variants.iter().map(|job| job.configuration.as_str().replace('\n', "+")).collect();
    assert_eq!(names.join(" "), expected);
}

#[test]
fn functions_are_found_in_every_spelling() {
    check_exports("void a(); static void b() {} void c(int x = 1) { d(); }", "c");
    check_exports("namespace n { extern \"C\" { int a() {} } } extern \"C\" void b() {}", "a b");
    check_exports("template <class T, int N = (1 > 2)> V<T> A<T, N>::get() const noexcept {}", "get");
    check_exports("A::A() : x(1), y{2}, z(3) { } A::~A() { } void b() {}", "A A b");
    check_exports("__global__ void __launch_bounds__(256) a(int* p) {} API(x) int b() {}", "a b");
    check_exports("struct S* a() {} auto b() -> std::vector<int> {} A& A::operator=(A&&) {}", "a b operator");
    check_exports("struct __align__(8) A : B<int> { public: int x; void f() {} struct { int y; }; }; void a() {}", "a");
    check_exports("TEST(suite, name) { } void a() {} int main() {}", "a");
    check_exports("namespace { void a() {} namespace n { int b; } } int c;", "c");
    check_exports("#if A\nvoid a() {\n#else\nvoid b() {\n#endif\n} void c() {}", "a b c");
    check_exports("#if A\nvoid a(int)\n#else\nvoid a(long)\n#endif\n{} void b() {}", "a b");
}

#[test]
fn globals_are_found_in_every_spelling() {
    check_exports("float *a, *b = f(1, 2), c[4] = {1, 2}; extern int d; extern const int e = 1;", "a b c e");
    check_exports("struct S { int x; } a; struct T; typedef int U; using V = int; enum E : int { X };", "a");
    check_exports("std::map<int, int> a{}; namespace n = m; using namespace std; int A::b = 0;", "a b");
    check_exports("using A = typename B<C, D::E>::F; auto a = G<H, I>::j;", "a");
    check_exports("Buffer a(1024); void (*b)(int); const int c = 4;", "a");
}

#[test]
fn cuda_is_told_from_code_not_from_comments() {
    let project = project(&[
        ("api.c", FREES),
        ("comment.cpp", "// cudaFree(p)\nconst char* s = \"cudaFree\"; int cudaLike;"),
        ("launch.cpp", "void f() { k<<<1, 1>>>(); }"),
        ("macro.h", "#define DROP(p) cudaFree(p)"),
        ("operator.cpp", "struct S { friend void operator<< <>(S, S); };"),
        ("plain.cuh", ""),
    ]);
    assert_eq!(project.users_of_cuda(), "api.c launch.cpp macro.h plain.cuh");
}

#[test]
fn callers_of_cuda_code_use_cuda() {
    let project = project(&[
        ("gpu.cu", FREES),
        ("layer.cpp", "void release(float*); void tidy() { release(0); } int sum() { return 1; }"),
        ("main.cpp", "void tidy(); int main() { tidy(); }"),
        ("other.cpp", "int sum(); int twice() { return 2 * sum(); }"),
    ]);
    assert_eq!(project.users_of_cuda(), "gpu.cu layer.cpp main.cpp");
}

#[test]
fn a_header_has_one_owner_that_does_include_it() {
    let project = project(&[
        ("a.cpp", "#include \"h.cuh\""),
        ("a.cu", "#if 0\n#include \"h.cuh\"\n#endif"),
        ("b.cu", "#include \"h.cuh\""),
        ("c.cu", "#include \"h.cuh\""),
        ("h.cuh", FREES),
        ("lone.cuh", ""),
    ]);
    let jobs: Vec<_> = project.jobs(&project.files, &[]).iter().map(|job| project.list(&job.owned)).collect();
    assert_eq!(jobs, ["a.cpp", "a.cu", "b.cu h.cuh", "c.cu", "lone.cuh"]);
    assert_eq!(project.jobs_for("h.cuh"), ["a.cu", "b.cu h.cuh", "c.cu"]);
}

#[test]
fn an_included_source_is_a_header_unless_it_has_main() {
    let project = project(&[
        ("kernels.cu", FREES),
        ("test.cu", "#define TESTING\n#include \"train.cu\"\nint main() {}"),
        ("train.cu", "#include \"kernels.cu\"\n#ifndef TESTING\nint main() {}\n#endif"),
    ]);
    assert_eq!(project.jobs_for("train.cu"), ["test.cu", "train.cu"]);
    assert_eq!(project.jobs_for("kernels.cu"), ["test.cu kernels.cu", "train.cu"]);
}

#[test]
fn headers_that_include_each_other_stand_alone() {
    let project = project(&[("a.cuh", "#pragma once\n#include \"b.cuh\""), ("b.cuh", "#include \"a.cuh\"")]);
    assert_eq!(project.jobs_for("a.cuh"), ["a.cuh", "b.cuh"]);
}

#[test]
fn a_changed_file_brings_in_its_callers_and_no_others() {
    let project = project(&[
        ("gpu.cu", FREES),
        ("layer.cu", "void release(float*); void tidy() { release(0); }"),
        ("main.cpp", "void tidy(); int main() { tidy(); }"),
        ("unrelated.cu", "void other() { cudaFree(0); }"),
    ]);
    assert_eq!(project.jobs_for("gpu.cu"), ["gpu.cu", "layer.cu", "main.cpp"]);
    assert_eq!(project.jobs_for("unrelated.cu"), ["unrelated.cu"]);
}

#[test]
fn a_changed_file_brings_in_the_users_of_its_class_and_globals() {
    let project = project(&[
        ("all.h", "struct Image { Image(); void show(); float* p; };\nextern float* table;"),
        ("fill.cu", "#include \"all.h\"\nvoid fill() { cudaMalloc(&table, 4); }"),
        ("make.cu", "#include \"all.h\"\nImage::Image() { cudaMalloc(&p, 4); }"),
        ("read.cu", "#include \"all.h\"\nfloat* table; float read() { return *table; }"),
        ("show.cu", "#include \"all.h\"\nvoid Image::show() { *p = 0; }"),
    ]);
    assert_eq!(project.jobs_for("make.cu"), ["fill.cu all.h", "make.cu", "show.cu"]);
    assert_eq!(project.jobs_for("fill.cu"), ["fill.cu all.h", "read.cu"]);
}

#[test]
fn a_changed_method_brings_in_its_callers_and_not_all_users_of_its_class() {
    let project = project(&[
        ("a.h", "namespace n { class A { public: void drop(); void tidy() { drop(); } int size() { return 1; } }; }"),
        ("drop.cu", "#include \"a.h\"\nvoid n::A::drop() { cudaFree(0); }\nvoid n::other() {}"),
        ("size.cu", "#include \"a.h\"\nint f(n::A a) { return a.size(); }"),
        ("stranger.cu", "struct B { void drop(); }; void g(B b) { b.drop(); }"),
        ("tidy.cu", "#include \"a.h\"\nvoid h(n::A a) { a.tidy(); }"),
    ]);
    assert_eq!(project.jobs_for("drop.cu"), ["drop.cu a.h", "tidy.cu"]);
}

#[test]
fn a_changed_allocation_brings_in_the_readers_of_its_field() {
    let project = project(&[
        ("count.cu", "#include \"grid.h\"\nint count(Grid g) { return g.size; }"),
        ("grid.h", "struct Grid { float* cells; int size; };"),
        ("make.cu", "#include \"grid.h\"\nvoid make(Grid* g) { cudaMalloc((void**)&(g->cells), g->size); }"),
        ("read.cu", "#include \"grid.h\"\nfloat first(Grid g) { return g.cells[0]; }"),
    ]);
    assert_eq!(project.jobs_for("make.cu"), ["make.cu", "read.cu"]);
}

#[test]
fn programs_that_share_names_stay_apart() {
    let shares = "#include \"../common/api.h\"\n";
    let (calls, frees) = (format!("{shares}{CALLS}"), format!("{shares}{FREES}"));
    let project = project(&[
        ("common/api.h", "void release(float*);"),
        ("one/main.cu", &calls),
        ("one/src/gpu.cu", &frees),
        ("two/main.cu", &calls),
        ("two/gpu.cu", &frees),
        ("unfinished/main.cu", CALLS),
        ("whole/main.cu", "void release(float*) {} int main() {}"),
    ]);
    assert_eq!(project.definers_of("release", "one/main.cu"), ["one/src/gpu.cu"]);
    assert_eq!(project.definers_of("release", "two/main.cu"), ["two/gpu.cu"]);
    assert_eq!(project.definers_of("release", "unfinished/main.cu"), [""; 0]);
    assert_eq!(project.mentioners_of("release", "two/gpu.cu"), "two/main.cu");
    assert_eq!(project.jobs_for("two/gpu.cu"), ["two/gpu.cu", "two/main.cu"]);
}

#[test]
fn a_library_serves_the_programs_that_declare_it() {
    let calls = "#include <lib.h>\nint main() { release(0); }";
    let project = project(&[
        ("apps/by-hand/main.cu", CALLS),
        ("apps/header/main.cu", calls),
        ("apps/own/main.cu", "void release(int) {} int main() { release(0); }"),
        ("include/lib.h", "void release(float*);"),
        ("src/lib.cu", &format!("#include <lib.h>\n{FREES}")),
    ]);
    assert_eq!(project.definers_of("release", "apps/header/main.cu"), ["src/lib.cu"]);
    assert_eq!(project.definers_of("release", "apps/by-hand/main.cu"), ["src/lib.cu"]);
    assert_eq!(project.mentioners_of("release", "src/lib.cu"), "apps/by-hand/main.cu apps/header/main.cu");
}

#[test]
fn a_library_with_a_main_beside_it_still_serves_others() {
    let project = project(&[
        ("app/main.cu", "#include \"../lib/lib.h\"\nint main() { release(0); }"),
        ("lib/lib.cu", &format!("#include \"lib.h\"\n{FREES}")),
        ("lib/lib.h", "void release(float*);"),
        ("lib/test.cu", CALLS),
    ]);
    assert_eq!(project.definers_of("release", "app/main.cu"), ["lib/lib.cu"]);
    assert_eq!(project.mentioners_of("release", "lib/lib.cu"), "app/main.cu lib/test.cu");
}

#[test]
fn a_macro_brings_its_words_to_its_users_but_not_its_parameters() {
    let project = project(&[
        ("a.cu", "#include \"m.h\""),
        ("alias.cu", "#include \"m.h\"\nint f() { return ALIAS; }"),
        (
            "m.h",
            "#define INNER(x) x = total\n#define OUTER INNER(1)\n#define ALIAS (total)\n#define TWICE(total) 2 * total",
        ),
        ("outer.cu", "#include \"m.h\"\nvoid f() { OUTER; }"),
        ("own.cu", "#define OUTER 1\nint f() { return OUTER; }"),
        ("twice.cu", "#include \"m.h\"\nint f() { return TWICE(1); }"),
    ]);
    assert_eq!(project.mentioners_of("total", "a.cu"), "alias.cu outer.cu");
}

#[test]
fn a_name_may_be_pasted_or_come_from_a_file_of_any_name() {
    let project = project(&[
        ("a.cu", "#include \"m.h\""),
        ("fields.def", "X(d_total)"),
        ("list.cu", "void f() {\n#include \"fields.def\"\n}"),
        ("m.h", "#define ON_DEVICE(x) d_ ## x\n#define ON_HOST(x) h_##x\n#define JOIN(a, b) a##_##b"),
        ("other.cu", "#include \"m.h\"\nint f() { return ON_HOST(total) + JOIN(x, y); }"),
        ("pasted.cu", "#include \"m.h\"\nint f() { return ON_DEVICE(total); }"),
    ]);
    assert_eq!(project.mentioners_of("d_total", "a.cu"), "list.cu");
    assert_eq!(project.list(&project.possible_mentioners("d_total".into(), project.file("a.cu"))), "list.cu pasted.cu");
}

#[test]
fn definers_come_in_groups_of_equal_distance() {
    let project = project(&[("a/x.cu", FREES), ("b/x.cu", FREES), ("main.cu", CALLS), ("near.cu", FREES)]);
    assert_eq!(project.definers_of("release", "main.cu"), ["near.cu", "a/x.cu b/x.cu"]);
}

#[test]
fn a_function_that_a_macro_defines_is_found() {
    let project = project(&[
        ("gpu.cu", "#define DEFINE(name) void name(float* p) { cudaFree(p); }\nDEFINE(release)\nvoid other() {}"),
        ("main.cu", CALLS),
    ]);
    assert_eq!(project.definers_of("release", "main.cu"), ["gpu.cu"]);
}

#[test]
fn searching_and_the_table_agree() {
    let project = project(&[("a.cu", "int n;"), ("b.cu", "// n\nint nn;"), ("c.cu", "#define M n"), ("d.cu", "n")]);
    let searched = project.files_mentioning("n".into());
    project.table();
    assert_eq!(project.list(&searched), "a.cu c.cu d.cu");
    assert_eq!(project.files_mentioning("n".into()), searched);
}

#[test]
fn a_variant_uncovers_a_cuda_call() {
    check_variants("#ifdef A\ncudaFree(p);\n#elif B\nk<<<1, 1>>>();\n#endif\n#if C\nf();\n#endif", "A B");
    check_variants("#ifndef A\nf();\n#else\ncudaFree(p);\n#endif", "A");
    check_variants("#ifndef A\ncudaFree(p);\n#endif", "");
    check_variants("#if defined(A) && defined(B)\ncudaFree(p);\n#endif", "A+B");
    check_variants("#define A 0\n#if A\ncudaFree(p);\n#endif", "");
    check_variants("#if CUDART_VERSION < 9000\ncudaFree(p);\n#endif", "");
}

#[test]
fn a_variant_solves_the_conditions_round_a_call() {
    let check =
        |before: &str, after: &str, expected| check_variants(&format!("{before}\ncudaFree(p);\n{after}"), expected);
    check("#ifdef A\n#ifdef B\n#if C", "#endif\n#endif\n#endif", "A+B+C");
    check("#if LEVEL > 1", "#endif", "LEVEL=2");
    check("#if defined(MODE) && MODE == 0", "#endif", "MODE=0");
    check("#define FAST 3\n#if MODE == 1\n#elif MODE == FAST", "#endif", "MODE=3");
    check("#ifndef MODE\n#define MODE 1\n#endif\n#if MODE == 4", "#endif", "MODE=4");
    check("#ifndef A\n#elif !defined(B)\n#else", "#endif", "A+B");
    check("#if defined(A) || defined(B)", "#endif", "A");
    check("#ifdef A\n#ifndef A", "#endif\n#endif", "");
    check("#if 0\n#ifdef A", "#endif\n#endif", "");
    check("#if __cplusplus >= 202002L && defined(A)", "#endif", "A+__cplusplus=202002L");
    check("#ifdef __cpp_concepts", "#endif", "__cplusplus=202002L");
    check("#ifndef __cpp_if_constexpr", "#endif", "__cplusplus=201402L");
    check("__global__ void k() {\n#if __CUDA_ARCH__ >= 1000", "#endif\n}", "__CUDA_ARCH__=1000");
}

#[test]
fn a_variant_reaches_a_call_through_the_macros_that_others_define() {
    let level = "#ifdef A\n#define LEVEL 2\n#else\n#define LEVEL 1\n#endif";
    check_variants(&format!("{level}\n#if LEVEL > 1 && defined(B)\ncudaFree(p);\n#endif"), "A+B");
    let choice = "#if !defined(A) && !defined(B)\n#define A\n#endif";
    check_variants(&format!("{choice}\n#ifdef A\n#elif defined(B)\ncudaFree(p);\n#endif"), "B");
    let needs = "#if defined(A) && !defined(B)\n#error A needs B\n#endif";
    check_variants(&format!("{needs}\n#ifdef A\ncudaFree(p);\n#endif"), "A+B");
}

#[test]
fn a_call_that_one_variant_uncovers_needs_no_other() {
    check_variants("#ifdef A\ncudaFree(p);\n#endif\n#if B || A\ncudaFree(q);\n#endif", "A");
    check_variants("#ifdef A\n#ifdef B\ncudaFree(p);\n#endif\ncudaFree(q);\n#endif", "A A+B");
}

#[test]
fn conditions_that_take_too_long_to_solve_are_reported() {
    let any = Vec::from_iter((0..40).map(|n| format!("defined(M{n})"))).join(" || ");
    let project = project(&[("a.cu", &format!("#if ({any}) && 0\ncudaFree(p);\n#endif"))]);
    let variants = project.variants(&project.jobs(&project.files, &[])[0]);
    assert!(variants.jobs.is_empty() && variants.untried.is_some());
}

#[test]
fn an_alternative_changes_code_that_the_analysis_has_read() {
    let header = "#ifdef UNUSED\nint other() { return 1; }\n#endif\n#ifdef WIDE\n#define N 8\n#else\n#define N 4\n#endif\n\
        const int n = N;\nint size() { return n; }\nint idle() {\n#ifdef IDLE\nreturn 1;\n#endif\n}";
    let main = "#include \"a.h\"\n#if false\nint x;\n#endif\nint main() { cudaMalloc(&p, size()); }";
    let project = project(&[("a.cu", main), ("a.h", header)]);
    let (start, end) = (header.find("const int").unwrap() as u32, header.find("int idle").unwrap() as u32);
    let read = [cudalint_base::source::Span { file: project.file("a.h"), start, end }];
    let alternatives = project.alternatives(&project.jobs(&[project.file("a.cu")], &[])[0], &[], &read, &[], false);
    assert_eq!(Vec::from_iter(alternatives.list.iter().map(|it| it.added.as_str())), ["WIDE"]);
}

#[test]
fn a_variant_that_reaches_a_new_error_is_dropped() {
    check_variants("#ifdef A\n#error not yet\ncudaFree(p);\n#endif", "");
    check_variants("#error always\n#ifdef A\ncudaFree(p);\n#endif", "A");
}

#[test]
fn too_many_variants_are_reported() {
    let source: String = (0..40).map(|n| format!("#ifdef M{n}\ncudaFree(p);\n#endif\n")).collect();
    let project = project(&[("a.cu", &source)]);
    let job = &project.jobs(&project.files, &[])[0];
    assert_eq!(project.variants(job).jobs.len(), 32);
    assert!(project.variants(job).untried.unwrap().reason.contains("more than 32"));
}

#[test]
fn answers_do_not_depend_on_threads() {
    let files: Vec<(String, String)> = (0..40)
        .flat_map(|n| {
            let shared = "#include <all.cuh>\n";
            [
                (format!("p{n}/main.cpp"), format!("{shared}{CALLS}")),
                (format!("p{n}/gpu.cu"), format!("{shared}{FREES}")),
            ]
        })
        .chain([("include/all.cuh".into(), "void release(float*);".into())])
        .collect();
    let answers = |threads| {
        let project = project(&Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), text.as_str()))));
        let describe = |job: &Job| {
            let definers = project.definers("release".into(), job.root).concat();
            [&job.owned, &definers, &project.mentioners("release".into(), job.root)].map(|files| project.list(files))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| project.jobs(&project.files, &[]).par_iter().map(describe).collect::<Vec<_>>())
    };
    assert_eq!(answers(1)[1], ["p0/main.cpp", "p0/gpu.cu", "p0/gpu.cu"]);
    assert_eq!(answers(1), answers(4));
}

#[test]
fn a_unit_is_kept_for_its_next_use() {
    let project = project(&[("a.cu", FREES)]);
    let unit = || project.unit(project.file("a.cu"), Configuration::default()).unwrap();
    assert!(Arc::ptr_eq(&unit(), &unit()));
}

fn soup() -> impl Strategy<Value = String> {
    const PIECES: &str = "{ } ( ) < > >> ; , = [ : :: ~ a b main struct namespace extern operator static \"C\" cudaFree \
        \n#if\ta\n \n#else\n \n#endif\n \n#define\ta \n#include\t\"b.h\"\n \n#include\t\"a.cu\"\n \" /* é \\\n";
    let pieces = prop::sample::select(PIECES.split(' ').collect::<Vec<_>>());
    prop::collection::vec(pieces, 0..60).prop_map(|pieces| pieces.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_named_file_is_owned_once(a in soup(), b in soup(), c in soup()) {
        let project = project(&[("a.cu", &a), ("b.h", &b), ("c.cpp", &c)]);
        for &file in &project.files {
            let jobs = project.jobs(&[file], &[]);
            prop_assert_eq!(jobs.iter().filter(|job| job.owned.contains(&file)).count(), 1);
        }
    }
}

#[test]
fn an_anchor_outlives_edits_of_other_lines() {
    let anchor_of_last = |text: &str| {
        let (project, start) = (project(&[("a.cu", text)]), text.rfind("f()").unwrap() as u32);
        project.anchor(Span { file: project.file("a.cu"), start, end: start + 3 })
    };
    let first = anchor_of_last("{\n  f();\n  f();\n}");
    assert_eq!(first, anchor_of_last("int g();\n{\n  f();\n  g();\n  f();\n}\n"));
    assert_ne!(first, anchor_of_last("{\n  f();\n}"));
}

#[test]
fn an_anchor_leads_back_to_its_span() {
    let text = "\n\nf();\r\nf();\r\n\rf(); é\n\n";
    let project = project(&[("a.cu", text)]);
    for start in 0..=text.len() as u32 {
        let span = Span { file: project.file("a.cu"), start, end: text.len() as u32 };
        assert_eq!(project.locate(project.anchor(span)), span);
    }
}
