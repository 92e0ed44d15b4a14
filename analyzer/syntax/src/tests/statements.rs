use super::*;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_all(cases, lowered_body);
}

#[test]
fn parentheses_in_a_block_make_a_variable() {
    check(&[
        ("dim3 grid(a, b), block(outside);", "grid: dim3(a, b), block: dim3(outside);"),
        ("std::vector<int> v(n);", "v: std::vector<i32>(n);"),
        ("dim3 grid(int(a) * b, (n));", "grid: dim3(((a as i32) Mul b), n);"),
        ("std::vector<T> v(x * y);", "v: std::vector<T>((x Mul y));"),
    ]);
}

#[test]
fn declarations_and_expressions() {
    check(&[
        ("T v(*p), w(&q);", "v: T((Deref p)), w: T((AddressOf q));"),
        (
            "int later(int size); void other(Outside);",
            "later(size: i32) -> i32 absent; other(: Outside) -> void absent;",
        ),
        ("Outside *p, q = 1; a * b;", "p: Outside*, q: Outside = 1; (a Mul b);"),
        ("ready && f(a); f(a); f(*a);", "(ready And f(a)); f(a); f((Deref a));"),
        ("float (*p)[4] = a, *q[2][3] = {};", "p: f32[4]* = a, q: f32*[3][2]{};"),
        ("f(*a)[0] = 1;", "(f((Deref a))[0] = 1);"),
        ("extern __shared__ __align__(16) char s[];", "extern shared align16 s: i8[];"),
        ("auto x = V<a, b>(c), y = a < b;", "x: auto = V<a, b>(c), y: auto = (a Lt b);"),
        ("auto x = []<class U, int N>() {}, y = 1;", "x: auto = [] <U, N: i32> operator()() -> auto {}, y: auto = 1;"),
        ("const auto &[x, y] = f();", "[x, y] = f();"),
        ("struct S { int w; } s{1};", "class S() {w: i32}, s: class S{1};"),
        ("struct stat s{};", "s: stat{};"),
        ("using U = T *; using namespace std;", "type U = T*; using namespace std;"),
        ("T{1}.f(); int(a) + 1; void(f());", "make T{1}.f(); ((a as i32) Add 1); (f() as void);"),
    ]);
}

#[test]
fn control_flow() {
    check(&[
        ("if (a) if (b) f(); else g();", "if a [if b [f();] else g();]"),
        ("if constexpr (a & b) ; else return;", "if constexpr (a BitAnd b) [;] else return;"),
        ("if (x * y) f(); if (x && y) g();", "if (x Mul y) [f();] if (x And y) [g();]"),
        ("if (T *p = f()) g();", "{p: T* = f(); if p [g();]}"),
        ("if (int x = 1; x) g();", "{x: i32 = 1; if x [g();]}"),
        (
            "for (int i = 0, j; i < n; ++i, j--) continue;",
            "{i: i32 = 0, j: i32; loop ((i Lt n); ((PreIncrement i) Comma (PostDecrement j))) continue;}",
        ),
        ("for (;;) break;", "loop (; ) break;"),
        ("for (const T &x : {a, b}) f(x);", "for x: T const& in {a, b} f(x);"),
        ("for (auto [x, y] : a) f();", "for <element>: auto& in a {[x, y] = <element>; f();}"),
        ("while (T x = f()) g();", "loop (; ) {x: T = f(); if (Not x) [break;] g();}"),
        ("do { f(); } while (0);", "do loop (0; ) {f();}"),
        (
            "switch (a) { case T::x: case 2: f(); break; default: g(); }",
            "switch a {case T::x: case 2: f(); break; case: g();}",
        ),
        ("if (a) switch (0) case 0: default: f(); else g();", "if a [f();] else g();"),
        ("goto done; done: return {};", "goto done; done: return {};"),
        ("try { f(); } catch (T &e) { throw; } catch (...) {}", "try {f();} catch (e: T&) {(throw);} catch () {}"),
        ("asm volatile(\"\" : \"=r\"(a) :: \"memory\");", "asm[a]"),
    ]);
}

#[test]
fn macros_out_of_sight() {
    check(&[
        ("UNROLL for (;;) f();", "loop (; ) f();"),
        ("TRACE(a) f(); TRACE(b) int x;", "TRACE(a); f(); TRACE(b); x: i32;"),
        ("EACH(a, b) { f(); }", "if EACH(a, b) [{f();}]"),
        ("EXPECT(a) << b;", "(EXPECT(a) Shl b);"),
        ("THROWS({ f(); }, a);", "THROWS(({f();}), a);"),
    ]);
}

#[test]
fn a_bad_statement_costs_only_itself() {
    for (source, shown, skipped) in [
        ("f(); a + @ b; g();", "f(); unknown[a, b] g();", "a + @ b"),
        ("if (a) { f(b; g(); } h();", "if a [{unknown[f, b] g();}] h();", "f(b"),
        ("if (a b c) f(); else g();", "if unknown(a, b, c) [f();] else g();", "a b c"),
        ("int x = a ? b, y = f(); g();", "x: i32 = unknown(a, b), y: i32 = f(); g();", "a ? b"),
        ("a = b + return c;", "unknown[a, b] return c;", "a = b +"),
        ("f(a); } if (b) g();", "f(a); unknown[f, a] if b [g();]", "}"),
        ("if (a) f(); h(); else g();", "if a [f();] h(); unknown[] g();", "else"),
        ("f(); else g(); h();", "f(); unknown[] g(); h();", "else"),
    ] {
        assert_eq!(lowered_body(source), (shown.into(), vec![skipped.into()]), "{source}");
    }
}
