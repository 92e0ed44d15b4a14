use super::*;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_all(cases, lowered);
}

#[test]
fn functions() {
    check(&[
        (
            "__global__ void __launch_bounds__(n * 2, 1) k(const float *__restrict__ p, int q[]) {}",
            "global bounds (n Mul 2) k(p: f32 const*, q: i32[]) -> void {}",
        ),
        ("int f(void), g(const char *, ...);", "f() -> i32 absent, g(: i8 const*, ...) -> i32 absent"),
        (
            "void f(T x = {}, std::map<int, T> y = V<a, b>());",
            "f(x: T = {}, y: std::map<i32, T> = V<a, b>()) -> void absent",
        ),
        ("[[noreturn]] static auto f() noexcept -> T * {}", "static no_return f() -> T* {}"),
        (
            "template <class U, int N = 2, typename... R> void f(U (&p)[N], R &&...r) { (U)-N; }",
            "<U, N: i32 = 2, R...> f(p: U[N]&, r: R&&...) -> void {((Minus N) as U);}",
        ),
        ("template <> void f<int>(void (*)(int)) = delete;", "<> f<i32>(: function*) -> void deleted"),
        (
            "template <class U, class = V<U>> S<U>::S() : x(1), B<U>{2} {}",
            "<U,  = V<U>> S<U>::S() -> void x(1) B<U>{2} {}",
        ),
        ("template <template <class> class W, V<T> * = nullptr> void f();", "<W, : V<T>* = null> f() -> void absent"),
        (
            "bool operator<(T, T); void *operator new[](T);",
            "operator<(: T, : T) -> bool absent; operator new[](: T) -> void* absent",
        ),
        ("void f() try { g(); } catch (...) {}", "f() -> void {try {g();} catch () {}}"),
    ]);
}

#[test]
fn variables_and_aliases() {
    check(&[
        (
            "__constant__ float table[n * 2] = {1, 2}, *const p;",
            "constant table: f32[(n Mul 2)]{1, 2}, constant p: f32* const",
        ),
        ("dim3 x(1, n); dim3 y(n); dim3 z(T);", "x: dim3(1, n); y: dim3(n); z(: T) -> dim3 absent"),
        ("int S::count = 1;", "count: i32 = 1"),
        (
            "typedef void (*F)(int), G(int); typedef T (*H)(T);",
            "type F = function*, type G = function; type H = function*",
        ),
        ("typedef float Wide __attribute__((vector_size(16)));", "type Wide = unknown"),
        (
            "template <class U> using P = typename V<U>::type *; using std::min;",
            "<U> type P = V<U>::type*; using std::min",
        ),
        ("__typeof__(a) x; decltype(f()) y; long double z;", "x: decltype(a); y: decltype(f()); z: f128"),
        ("extern template class V<int>; template void f<int>(); struct Later; int x;", "x: i32"),
    ]);
    let table = format!("int t[] = {{{}}};", "1, ".repeat(300));
    check(&[(&table, "t: i32[]longlist(300)")]);
}

#[test]
fn classes_and_enums() {
    check(&[
        (
            "typedef struct S { int x : 3, y = 2; } A, *P;",
            "class S() {x: i32 bits, y: i32 = 2}, type A = class S, type P = class S*",
        ),
        (
            "class S final : public A, B<int, T> { public: S() = default; ~S() override; operator T *() const {} };",
            "class S(A, B<i32, T>) {S() -> void default; virtual ~S() -> void absent; const_method operator T() -> T* {}}",
        ),
        (
            "template <class U> struct V<U *> { int f() { return (U)-1; } };",
            "<U> class V<U*>() {f() -> i32 {return ((Minus 1) as U);}}",
        ),
        ("struct __align__(8) S { union { int x; }; friend class F; };", "align8 class S() {union () {x: i32}}"),
        ("struct S { char x; } __attribute__((packed));", "irregular class S() {x: i8}"),
        ("#pragma pack(1)\nstruct S { char x; };", "irregular class S() {x: i8}"),
        ("struct S : virtual A {};", "irregular class S(A) {}"),
        ("enum class E : unsigned char { x = 1 << 2, y, };", "scoped enum E: u8 {x = (1 Shl 2), y}"),
    ]);
}

#[test]
fn macros_out_of_sight() {
    check(&[
        ("API void f() {} API T *CALL g();", "f() -> void {}; g() -> T* absent"),
        ("API(x) static int CALL f() NOTHROW {}", "static f() -> i32 {}"),
        ("class API S { int x; };", "class S() {x: i32}"),
        ("BEGIN namespace q { int x; } END", "x: i32"),
        ("REGISTER(a, \"b\") REGISTER(c); int x;", "x: i32"),
        ("BENCH(f)->Range(1, 2); int x;", "x: i32"),
        ("TEST(S, 64x64) { f(); }", "TEST(: S, : unknown) -> void {f();}"),
        ("SETUP(S) TEST(S, A) {}", "TEST(: S, : A) -> void {}"),
        // The macro may stand for fields.
        ("struct S { FIELDS(x) void f(); };", "irregular class S() {f() -> void absent}"),
        ("struct S { FIELDS(x); int y; };", "irregular class S() {y: i32}"),
    ]);
}

#[test]
fn the_prelude_is_read_in_full() {
    let setup = Setup::new(&[]);
    let prelude = OutlineCache::default().outline(setup.preprocessor.prelude(&setup.sources));
    let models = crate::Libraries::ALL.files().map(|file| setup.preprocessor.model(&setup.sources, file));
    let all = Vec::from_iter(models.map(|it| OutlineCache::default().outline(&it)).chain([prelude]));
    let decls = Vec::from_iter(all.iter().flat_map(|it| decls(&it.items)));
    let skipped =
        all.iter().flat_map(|it| &it.skipped).chain(decls.iter().flat_map(|decl| &decl.parse(&meaning).skipped));
    assert_eq!(skipped.map(|it| setup.sources.snippet(it.span)).collect::<Vec<_>>(), [""; 0]);
    assert!(decls.iter().any(|decl| decl.names.contains(&("dim3".into(), DeclKind::Type))));
}
