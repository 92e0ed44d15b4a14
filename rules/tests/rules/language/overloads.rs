//! Which function a call means.

use super::check_main;

#[test]
fn conversions_are_ranked() {
    check_main(
        r"
        struct A {}; struct B : A {}; struct C : B {};
        int f(int) { return 1; }
        int f(long) { return 2; }
        int f(long long) { return 3; }
        int f(double) { return 4; }
        int g(bool) { return 1; }
        int g(void*) { return 2; }
        int g(A*) { return 3; }
        int g(B*) { return 4; }",
        r"
        C object;
        float x;
        int a = f('a'), b = f(1L), c = f(1LL), d = f(1.f); // probe: a = 1, b = 2, c = 3, d = 4
        int e = g(&object), h = g(&x), i = g((const float*)&x); // probe: e = 4, h = 2, i = 1",
    );
}

#[test]
fn an_argument_of_unknown_type_decides_nothing() {
    check_main(
        r"
        int f(int, int) { return 1; }
        int f(float*, long) { return 2; }
        int g(int, int) { return 1; }
        int g(int, double) { return 2; }",
        r"
        int a = f(lookup(), 1), b = g(lookup(), 1.0); // probe: a = ?, b = 2",
    );
}

#[test]
fn const_chooses_a_method() {
    check_main(
        r"
        struct Side {
            int which() { return 1; }
            int which() const { return 2; }
            int inner() const { return which(); }
        };
        struct Outer { Side plain; mutable Side free; };
        int by_reference(const Side& side) { return side.which(); }",
        r"
        Side side;
        const Side* pointer = &side;
        const Outer outer{};
        const auto copy = side;
        int a = side.which(), b = by_reference(side), c = pointer->which(), d = side.inner(); // probe: a = 1, b = 2, c = 2, d = 2
        int e = outer.plain.which(), f = outer.free.which(), g = copy.which(); // probe: e = 2, f = 1, g = 2
        const Side sides[1] = {};
        int j = 0;
        for (auto& each : sides) j = each.which();
        int k = j; // probe: k = 2
        int h = [=]() mutable { return side.which(); }(), i = [=]() { return side.which(); }(); // probe: h = 1, i = 2",
    );
}

#[test]
fn references_bind_by_category() {
    check_main(
        r"
        struct S { int own() & { return 1; } int own() && { return 2; } };
        int f(S&) { return 1; }
        int f(const S&) { return 2; }
        int f(S&&) { return 3; }
        template <class T> int pass(T&& value) { return f(std::forward<T>(value)); }
        template <class... Ts> int pass_all(Ts&&... values) { return f(std::forward<Ts>(values)...); }",
        r"
        S s;
        const S fixed{};
        int a = pass(s), b = pass(fixed), c = pass(S()), d = pass(std::move(s)); // probe: a = 1, b = 2, c = 3, d = 3
        int e = pass_all(s), g = pass_all(std::move(s)), h = f(std::move(fixed)); // probe: e = 1, g = 3, h = 2
        int i = s.own(), j = S().own(); // probe: i = 1, j = 2",
    );
}

#[test]
fn the_more_specialized_template_wins() {
    check_main(
        r"
        template <class T> int f(T) { return 1; }
        template <class T> int f(T*) { return 2; }
        template <class T> int f(const T*) { return 3; }
        template <> int f(long) { return 4; }
        int f(char) { return 5; }
        template <class T, class... Ts> int g(T, Ts...) { return 1; }
        template <class T> int g(T) { return 2; }",
        r"
        int x = 0;
        int a = f(x), b = f(&x), c = f((const int*)&x), d = f(1L), e = f('a'); // probe: a = 1, b = 2, c = 3, d = 4, e = 5
        int h = g(1), i = g(1, 2); // probe: h = 2, i = 1",
    );
}

#[test]
fn enable_if_is_evaluated() {
    check_main(
        r"
        template <class T> std::enable_if_t<sizeof(T) == 4, int> f(T) { return 1; }
        template <class T> std::enable_if_t<sizeof(T) != 4, int> f(T) { return 2; }
        template <class T, std::enable_if_t<sizeof(T) == 1, int> = 0> int g(T) { return 1; }
        int g(double) { return 2; }",
        r"
        int a = f(1), b = f(1.0), c = g('a'), d = g(1); // probe: a = 1, b = 2, c = 1, d = 2",
    );
}

#[test]
fn constraints_are_read_and_decide_nothing() {
    check_main(
        r"
        template <class T> concept Small = sizeof(T) < 4;
        template <std::floating_point T> int size() { T* p = nullptr; return sizeof *p; }
        int twice(std::integral auto n) { return 2 * n; }
        template <class T> requires Small<T> int f(T) { return 1; }
        int f(double) { return 2; }
        template <Small T> int g(T) { return 1; }
        template <class T> int g(T) { return 2; }
        template <class T> int h(T t) { int n = 0; bool has = requires { n = 5; t.size(); }; return n; }",
        r"
        int a = size<double>(), b = twice(4), c = f(1), d = g(1), e = h(1); // probe: a = 8, b = 8, c = ?, d = ?, e = 0",
    );
}

#[test]
fn a_conversion_function_is_chosen_by_its_target() {
    check_main(
        r"
        struct Meters { int n; };
        struct Any {
            operator bool() const { return true; }
            operator long() const { return 5; }
            operator Meters() const { return {7}; }
        };
        struct Flag { explicit operator bool() const { return false; } operator int() const { return 3; } };",
        r"
        Any any;
        Meters meters = any;
        long a = any;
        bool b = any;
        int c = meters.n, d = Flag() + 1, e = Flag() ? 1 : 2; // probe: a = 5, b = 1, c = 7, d = 4, e = 2",
    );
}

#[test]
fn postfix_and_prefix_operators_differ() {
    check_main(
        r"
        struct Counter {
            int n;
            int operator++() { return n += 1; }
            int operator++(int) { return n += 10; }
        };",
        r"
        Counter counter{0};
        int a = counter++, b = ++counter; // probe: a = 10, b = 11",
    );
}

#[test]
fn a_built_in_overload_may_be_the_better() {
    check_main(
        "inline char min(char a, char b) { return 7; }",
        r"
        int a = min('a', 'b'), b = min(300, 400); // probe: a = 7, b = 300",
    );
}

#[test]
fn a_pointer_that_does_not_convert_fits_nothing() {
    check_main(
        "int f(long*) { return 1; }",
        r"
        int x, n = f(&x); // probe: n = ?",
    );
}

#[test]
fn an_enum_has_its_own_operators() {
    check_main(
        r"
        enum Side { Left = 1, Right = 4 };
        Side operator!(Side side) { return side == Left ? Right : Left; }
        int operator+(Side, Side) { return 9; }",
        r"
        int a = !Left, b = Left + Right, c = Left + 1; // probe: a = 4, b = 9, c = 2",
    );
}

#[test]
fn a_method_stays_virtual_without_the_keyword() {
    check_main(
        r"
        struct A { virtual int f() { return 1; } };
        struct B : A { int f() { return 2; } };
        struct C : B { int f() { return 3; } };
        struct D : C { int f() { return 4; } };",
        r"
        D object;
        C& base = object;
        C sliced = object;
        int a = base.f(), b = sliced.f(); // probe: a = 4, b = 3",
    );
}
