//! The preprocessor's behaviour, from text to tokens.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cudalint_base::source::Origin;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::PRELUDE;

struct Setup {
    sources: Sources,
    preprocessor: Preprocessor,
}

impl Setup {
    fn new(files: &[(&str, &str)]) -> Setup {
        Setup::with(files, &Flags::default())
    }

    fn with(files: &[(&str, &str)], flags: &Flags) -> Setup {
        let files: HashMap<PathBuf, Vec<u8>> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        let mut paths: Vec<PathBuf> = files.keys().cloned().collect();
        paths.sort();
        let sources = Sources::new(Box::new(files), PRELUDE);
        Setup { preprocessor: Preprocessor::new(&sources, &paths, &[], flags, &HashMap::new()), sources }
    }

    fn run(&self, path: &str) -> Preprocessed {
        self.preprocessor.run(&self.sources, self.sources.id(Path::new(path)))
    }

    fn text(&self, path: &str) -> String {
        let tokens = self.run(path).expansion.flatten();
        tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(Setup::new(&[("/a.cu", source)]).text("/a.cu"), expected);
}

#[track_caller]
fn check_skips(source: &str, reason: &str) {
    let setup = Setup::new(&[("/a.cu", &format!("{source}\nlast"))]);
    let skipped = setup.run("/a.cu").skipped;
    assert!(skipped.iter().any(|it| it.reason.contains(reason)), "{skipped:?}");
    assert!(setup.text("/a.cu").ends_with("last"));
}

#[test]
fn stringizing_escapes_inside_literals_alone() {
    check("#define S(x) #x\nS(a \\n \"\\n\") S(\\)", r#""a \n \"\\n\"" """#);
}

#[test]
fn a_common_header_wins_over_another_programs_copy() {
    let setup = Setup::new(&[
        ("/common/timer.cpp", ""),
        ("/common/timer.h", "common"),
        ("/samples/one/main.cu", "#include <timer.h>"),
        ("/samples/two/main.cu", "int main() {}"),
        ("/samples/two/timer.h", "private"),
    ]);
    assert_eq!(setup.text("/samples/one/main.cu"), "common");
}

#[test]
fn literals_and_operators() {
    check("1'000'000 1e+5f .5 0x1p-3 u8\"a\\\"\" L'\\'' 3_km", "1'000'000 1e+5f .5 0x1p-3 u8\"a\\\"\" L'\\'' 3_km");
    check("k<<<a,b>>>(p->*q, x<<=1, a...)", "k << < a , b >> > ( p ->* q , x <<= 1 , a ... )");
    check("R\"x(a)\" // \\\n#if)x\" b", "R\"x(a)\" // \\\n#if)x\" b");
    check("\"%\"PRIu64", "\"%\" \"lu\"");
}

#[test]
fn splices_and_comments() {
    check("ab\\\ncd +\\ \r\n+ \"x\\\ny\" // c \\\n hidden\n/*/ */ e;\\\n}", "abcd ++ \"xy\" e ; }");
    check("#define A 1 /* \n */ + \\\t\n 2\rA", "1 + 2");
    check("#if 0\nit's prose\n#endif\na /* b /* c", "a");
}

#[test]
fn long_lists_of_literals_keep_only_their_length() {
    check(&format!("t = {{{}}};", "-1.5f, /* c */\n".repeat(300)), "t = { __cudalint_list_300 } ;");
    check("t = {1, 2};", "t = { 1 , 2 } ;");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    check("#define a b a\n#define b a\na", "a a");
    check("#define id(x) x\n#define n id(n + 1)\nid(n)", "n + 1");
    check("#define p(x) x + q\n#define q(x) p(x)\np(1)(2)", "1 + 2 + q");
    check("#define f(x) x\nf f(f)(1)", "f f ( 1 )");
}

#[test]
fn stringizing_and_pasting() {
    check("#define S(x) #x\n#define X(x) S(x)\n#define N 4\nS( a  +N \"\\n\") X(N)", r#""a +N \"\\n\"" "4""#);
    check("#define C(a,b,c) [a##b##c]\nC(x,,1) C(,,) C(,<,=) C(+,-,)", "[ x1 ] [ ] [ <= ] [ + - ]");
    check("#define C(a,b) a##b\n#define D(a,b) C(a,b)\n\nD(v,__LINE__) D(c,__COUNTER__) __COUNTER__", "v4 c0 1");
}

#[test]
fn variadic_macros() {
    check("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a, b, c)", "p ( a ) p ( a , b , c )");
    check("#define E\n#define P(...) p(0 __VA_OPT__(,) __VA_ARGS__)\nP() P(E) P(1)", "p ( 0 ) p ( 0 ) p ( 0 , 1 )");
    check("#define P(rest...) [rest]\nP((a, b), c)", "[ ( a , b ) , c ]");
}

#[test]
fn a_use_that_does_not_fit_is_left_alone() {
    check("#define F(a) a\n#define N 1\nF(N, 2) F(3", "F ( 1 , 2 ) F ( 3");
}

#[test]
fn conditionals() {
    check("#if -1 > 0u && !defined X && (1 ? 2 : 1/0) == 2 && 'a' == 0x61\na\n#else\nb\n#endif", "a");
    check("#if 0\n#if 1\na\n#else\nb\n#endif\n#elif X(1, 2)\nc\n#elif 1\nd\n#elif 1\ne\n#endif\n#endif\nf", "d f");
    check("#define F(a) [a]\nF(\n#ifdef X\n1\n#else\n2\n#endif\n)", "[ 2 ]");
    check("#if __has_include(<vector>) && !__has_include(\"gone.h\")\na\n#endif", "a");
}

#[test]
fn pragmas() {
    check("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
    check(
        "_Pragma(\"pack(push, 1)\") struct A; enum class E;\n#pragma pack(pop)\nstruct B;",
        "struct __cudalint_packed A ; enum class E ; struct B ;",
    );
}

#[test]
fn cuda_arch_holds_in_device_code_only() {
    let body = "(int a) {\n#ifdef __CUDA_ARCH__\nD\n#endif\n}";
    check(&format!("#define __global__\n__global__ k{body} h{body}"), "__global__ k ( int a ) { D } h ( int a ) { }");
    check(&format!("__device__ __host__ f{body}"), "__device__ __host__ f ( int a ) { }");
    check(&format!("__device__ int x; f{body}"), "__device__ int x ; f ( int a ) { }");
}

#[test]
fn braces_in_a_constructors_initializers_are_not_its_body() {
    let body = "{\n#ifdef __CUDA_ARCH__\nD\n#endif\n}";
    for list in ["x { 1 }", "x ( 1 ) , y { { 2 } , 3 }", "B < 1 , ( 2 ) > { } , y ( T { } )"] {
        let source = format!("__device__ S ( ) : {list} {body} h ( ) {body}");
        check(&source, &format!("__device__ S ( ) : {list} {{ D }} h ( ) {{ }}"));
    }
    check(&format!("__device__ int x = a ? b : c; h() {body}"), "__device__ int x = a ? b : c ; h ( ) { }");
}

#[test]
fn only_cuda_units_are_compiled_by_nvcc() {
    let setup = Setup::new(&[("/a.cu", "__CUDACC__"), ("/b.cpp", "__CUDACC__")]);
    assert_eq!([setup.text("/a.cu"), setup.text("/b.cpp")], ["1", "__CUDACC__"]);
}

#[test]
fn tokens_know_where_the_user_sees_them() {
    let source = "#define IMPL(x) body x\n#define CHECK(x) IMPL(x)\n#define ID(x) x\nplain CHECK(a ID(b))";
    let setup = Setup::new(&[("/a.cu", source)]);
    let snippet = |span| setup.sources.snippet(span);
    let describe = |token: &Token| match token.origin {
        Origin::Plain => snippet(token.span).to_owned(),
        Origin::Argument(name) => format!("{} in {}", snippet(token.span), snippet(name.into())),
        Origin::Body(spelling) => format!("{} from {}", snippet(spelling.into()), snippet(token.span)),
    };
    let described: Vec<String> = setup.run("/a.cu").expansion.tokens.iter().map(describe).collect();
    assert_eq!(described, ["plain", "body from CHECK(a ID(b))", "a in CHECK", "b in ID"]);
}

#[test]
fn guards_once_and_computed_includes() {
    let setup = Setup::new(&[
        (
            "/a.cu",
            "#include \"g.h\"\n#define H <o.h>\n#include H\n#include \"o.h\"\n#include \"g.h\"\n#include \"no.h\"",
        ),
        ("/g.h", "#ifndef G\n#define G\ng\n#endif"),
        ("/o.h", "#pragma once\n#include \"g.h\"\no"),
    ]);
    assert_eq!(setup.text("/a.cu"), "g o");
}

#[test]
fn includes_are_found_beside_then_on_the_path_then_nearest() {
    let files = [
        ("/p/one/a.cu", "#include \"x.h\"\n#include <y.h>\n#include \"lib/z.h\"\n#include \"tie.h\""),
        ("/p/one/x.h", "beside"),
        ("/p/one/y.h", "near"),
        ("/inc/x.h", "path"),
        ("/inc/y.h", "path"),
        ("/p/include/lib/z.h", "nearest"),
        ("/far/lib/z.h", "far"),
        ("/p/two/tie.h", "two"),
        ("/p/three/tie.h", "three"),
    ];
    let flags = Flags { include_dirs: vec!["/inc".into()], ..Flags::default() };
    assert_eq!(Setup::with(&files, &flags).text("/p/one/a.cu"), "beside path nearest");
}

#[test]
fn copies_of_installed_headers_are_not_read() {
    let setup = Setup::new(&[
        ("/a.cu", "#include <math.h>\n#include \"cuda_runtime.h\"\n#include <thrust/sort.h>\n#include <vector>\nend"),
        ("/shim/math.h", "no"),
        ("/shim/vector", "no"),
        ("/shim/cuda_runtime.h", "no"),
        ("/vendor/thrust/sort.h", "no"),
    ]);
    assert_eq!(setup.text("/a.cu"), "end");
}

#[test]
fn flags_define_and_undefine() {
    let defines = ["A", "B=2", "F(x)=x+1", "C"].map(String::from).into();
    let flags = Flags { defines, undefines: vec!["C".into()], ..Flags::default() };
    let setup = Setup::with(&[("/a.cu", "A F(B) C")], &flags);
    assert_eq!(setup.text("/a.cu"), "1 2 + 1 C");
}

#[test]
fn a_header_is_shared_whatever_came_before_it() {
    let setup = Setup::new(&[
        ("/a.cu", "#include \"h.h\""),
        ("/b.cu", "#define OTHER\n#include \"base.h\"\n#include \"h.h\""),
        ("/c.cu", "#define T int\n#include \"h.h\""),
        ("/h.h", "#include \"base.h\"\nT x;"),
        ("/base.h", "#pragma once\nbase"),
    ]);
    let header = |path| Arc::clone(&setup.run(path).expansion.includes[1].1);
    assert!(Arc::ptr_eq(&header("/a.cu"), &header("/b.cu")));
    assert_eq!(setup.text("/c.cu"), "base int x ;");
}

#[test]
fn absurd_input_is_skipped_with_the_reason() {
    let doubling: String = (0..60).map(|i| format!("#define M{} M{i} M{i}\n", i + 1)).collect();
    check_skips(&format!("{doubling}M60"), "above 1,000,000 tokens");
    check_skips(&format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300)), "nested");
    check_skips(&format!("#if {}\n#endif", "(".repeat(100_000)), "cannot be evaluated");
    check_skips("#include \"a.cu\"\n#include \"a.cu\"", "includes nested");
    let parameters = Vec::from_iter((0..5_000).map(|i| format!("p{i}"))).join(",");
    check_skips(&format!("#define F({parameters}) 1"), "more than 4,096 parameters");
}

fn header_text() -> impl Strategy<Value = String> {
    let lines = [
        "A B F(A) C",
        "#define A B",
        "#define A 1",
        "#define B __COUNTER__",
        "#define F(x) x##x C",
        "#undef A",
        "#ifdef A\n#define C 2\n#else\nc\n#endif",
        "#if A\n#include \"h2.h\"\n#endif",
        "#include \"h2.h\"",
        "#pragma once",
        "#pragma pack(1)",
        "#pragma push_macro(\"A\")",
        "#pragma pop_macro(\"A\")",
        "struct __device__ f() {",
        "__CUDA_ARCH__ }",
    ];
    prop::collection::vec(prop::sample::select(lines.to_vec()), 0..7).prop_map(|lines| lines.join("\n") + "\n")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn sharing_changes_nothing(texts in prop::array::uniform4(header_text())) {
        let [a, b] = [&texts[0], &texts[1]].map(|text| format!("{text}#include \"h1.h\"\nA B C"));
        let leaf = texts[3].replace("#include", "//");
        let files = [("/a.cu", a.as_str()), ("/b.cu", &b), ("/h1.h", &texts[2]), ("/h2.h", &leaf)];
        let shared = Setup::new(&files);
        shared.run("/a.cu");
        prop_assert_eq!(shared.text("/b.cu"), Setup::new(&files).text("/b.cu"));
    }

    #[test]
    fn any_text_gives_tokens_inside_the_file(
        source in r#"(#define |#if |#else|#endif|#include |F|G|\(|\)|,|##|#|\.\.\.|__VA_OPT__|__VA_ARGS__|defined|R"|"|'|\\|\n|\r| |/\*|//|\{|\}|1|é|<|>){0,60}"#
    ) {
        let setup = Setup::new(&[("/a.cu", &source)]);
        for token in setup.run("/a.cu").expansion.flatten() {
            prop_assert!(!setup.sources.snippet(token.span).is_empty());
        }
    }

    #[test]
    fn conditions_agree_with_arithmetic(a in -50i64..50, b in -50i64..50, c in 1i64..9) {
        let value = a - b * c + ((a % c) << 2) + i64::from(a < b || b == c);
        check(&format!("#if {a} - {b} * {c} + ({a} % {c} << 2) + ({a} < {b} || {b} == {c}) == {value}\ny\n#endif"), "y");
    }
}
