//! Brace lists, deduced types and structured bindings.

use super::check_main;
use crate::check;

#[test]
fn a_list_constructor_comes_first_only_where_it_fits() {
    check_main(
        r"
        struct Row {
            int how;
            Row() : how(0) {}
            Row(std::initializer_list<float*> all) : how(10 + all.size()) {}
            Row(int count) : how(count) {}
            Row(const Row& other) : how(other.how + 100) {}
        };",
        r"
        float x;
        Row none{}, count{4}, two{&x, &x}, null{0}, copy{count};
        int a = none.how, b = count.how, c = two.how, d = null.how, e = copy.how; // probe: a = 0, b = 4, c = 12, d = 11, e = 104",
    );
}

#[test]
fn a_vector_in_braces_is_copied() {
    check_main(
        "",
        r"
        std::vector<float> many(100), copy{many}, moved{std::move(many)}, one{100};
        std::vector<float*> rows{4};
        size_t a = copy.size(), b = moved.size(), c = one.size(), d = rows.size(); // probe: a = 100, b = 100, c = 1, d = 4",
    );
}

#[test]
fn braces_round_a_value_of_unknown_type_may_copy() {
    check_main(
        "struct Size { int width, height; };",
        r"
        std::vector<float> all{load_all()};
        Size size{load_size()};
        size_t count = all.size();
        int height = size.height; // probe: count = ?, height = ?",
    );
}

#[test]
fn a_list_chooses_among_overloads() {
    check_main(
        r"
        struct Point { int x, y; };
        struct Range { int length; Range(int first, int last, int step) : length((last - first) / step) {} };
        int take(Point p) { return p.y; }
        int take(Range r) { return r.length; }
        int count(std::initializer_list<int> all) { return all.size(); }
        int count(Point) { return -1; }
        Range steps() { return {0, 12, 3}; }",
        r"
        int a = take({1, 2}), b = take({0, 10, 2}), c = count({7, 8}), d = steps().length; // probe: a = 2, b = 5, c = 2, d = 4",
    );
}

#[test]
fn a_list_is_evaluated_once() {
    check_main(
        "void keep(std::initializer_list<int>) {}",
        r"
        int n = 0;
        keep({n++, n++}); // probe: n = 2",
    );
}

#[test]
fn inner_braces_may_be_left_out() {
    check_main(
        r"
        struct Cell { int v; Cell(int v) : v(v) {} };
        struct Grid { Cell cells[2]; int count; };",
        r"
        Grid grid{Cell(1), Cell(2), 3};
        int a = grid.cells[1].v, b = grid.count; // probe: a = 2, b = 3",
    );
}

#[test]
fn empty_braces_zero_a_class_with_a_default_constructor() {
    check_main(
        "struct Slot { int n; Slot() = default; Slot(int n) : n(n) {} };",
        r"
        Slot slot{};
        int n = slot.n; // probe: n = 0",
    );
}

#[test]
fn constructors_are_inherited() {
    check_main(
        r"
        struct Base { int n; Base(int a, int b) : n(a * b) {} };
        struct Derived : Base { using Base::Base; int own = 7; };",
        r"
        Derived made{2, 3};
        int a = made.n, b = made.own; // probe: a = 6, b = 7",
    );
}

#[test]
fn a_class_template_deduces_its_arguments() {
    check_main(
        r"
        template <class T> struct Box { T held; Box(T held) : held(held) {} };
        template <class A, class B> struct Two { A a; B b; };
        template <class T> struct Wide { T held; Wide(T held) : held(held) {} };
        Wide(char) -> Wide<long>;",
        r"
        Box box(2.0);
        Box copy{box};
        Two two{'a', short(1)};
        Wide wide('a');
        auto made = Box{short(3)};
        size_t a = sizeof box, b = sizeof copy, c = sizeof two, d = sizeof wide; // probe: a = 8, b = 8, c = 4, d = 8
        int e = made.held + Box(4).held; // probe: e = 7",
    );
}

#[test]
fn an_object_of_unknown_type_is_unknown_throughout() {
    check_main(
        r"
        struct Shard { long serial, length; float* samples; };
        struct Holder { Record record; };
        float* samples_of(Shard* shard) { return shard->samples; }",
        r"
        auto copy = next_shard();
        Holder holder;
        float *a = samples_of(&copy), *b = samples_of(&holder.record); // probe: a = ?, b = ?",
    );
}

#[test]
fn bindings_copy_or_refer() {
    check_main(
        r"
        struct Base { int x, y; };
        struct Point : Base {};",
        r"
        Point point{{1, 2}};
        int pair[2] = {3, 4};
        auto [a, b] = point;
        auto& [c, d] = point;
        auto [e, f] = pair;
        auto& [g, h] = pair;
        a = 10, d = 20, e = 30, h = 40;
        int x = point.x, y = point.y, first = pair[0], second = pair[1]; // probe: x = 1, y = 20, first = 3, second = 40, b = 2, f = 4",
    );
}

#[test]
fn bindings_in_a_loop_copy_or_refer() {
    check_main(
        "struct Point { int x, y; };",
        r"
        Point points[2] = {{1, 2}, {3, 4}};
        for (auto [x, y] : points) x = 0;
        for (auto& [x, y] : points) y += x;
        int a = points[1].x, b = points[1].y; // probe: a = 3, b = 7",
    );
}

#[test]
fn bindings_follow_the_tuple_protocol() {
    check_main(
        r"
        struct Swapped {
            int a, b;
            template <size_t I> int get() const { return I == 0 ? b : a; }
        };
        template <> struct std::tuple_size<Swapped> { static constexpr size_t value = 2; };
        template <size_t I> struct std::tuple_element<I, Swapped> { using type = int; };",
        r"
        auto [first, second] = Swapped{1, 2}; // probe: first = 2, second = 1",
    );
}

#[test]
fn a_copy_runs_the_copy_constructors_of_its_parts() {
    check_main(
        r"
        struct Age { int n = 0; Age() {} Age(const Age& other) : n(other.n + 1) {} };
        struct Record { Age age; };",
        r"
        Record first, second = first;
        int n = second.age.n; // probe: n = 1",
    );
}

#[test]
fn constructors_from_a_base_out_of_sight_leave_the_object_unknown() {
    check_main(
        "struct Derived : Missing { using Missing::Missing; int own; };",
        r"
        Derived made(1, 2);
        int n = made.own; // probe: n = ?",
    );
}

#[test]
fn deep_braces_are_ranked_in_little_time() {
    let declarations = r"
        struct Tree { Tree(int); Tree(std::initializer_list<Tree>); Tree(const Tree&); Tree(std::vector<Tree>); };
        void plant(Tree);";
    let list = format!("{}1{}", "{".repeat(30), "}".repeat(30));
    check_main(declarations, &format!("Tree tree{list};\nplant({list});\nint n = 1; // probe: n = 1"));
}

#[test]
fn a_temporary_lasts_as_long_as_the_reference_bound_to_it() {
    check_main(
        r"
        struct Digit { int& log; int digit; ~Digit() { log = log * 10 + digit; } Digit& self() { return *this; } };
        struct Wide : Digit {};",
        r"
        int a = 0, b = 0, c = 0, d = 0, e = 0;
        { const Digit& kept = Digit{a, 1}; Digit{a, 2}; }
        { auto&& first = Digit{b, 1}; const Digit& second = Wide{{b, 2}}; first.digit = 3; }
        { const int& part = Digit{c, 1}.digit; Digit{c, part + 1}; }
        { Digit& dangling = Digit{d, 1}.self(); Digit{d, 2}; }
        { auto&& [log, digit] = Digit{e, 1}; Digit{e, 2}; }
        cudaFree(0); // probe: a = 21, b = 23, c = 21, d = 12, e = 21",
    );
}

#[test]
fn a_reference_in_braces_is_an_alias() {
    check_main(
        r"
        struct Base { int n; };
        struct Derived : Base {};
        struct Holder { int& target; Holder(int& it) : target{it} {} };",
        r"
        int a = 1, b = 1; Derived d; d.n = 1;
        int& r{a}; Base& base{d}; Holder h(b);
        const long& wide{a};
        r = 2; base.n = 3; h.target = 4;
        int n = d.n; long w = wide; // probe: a = 2, n = 3, b = 4, w = 1",
    );
}

#[test]
fn the_copy_of_a_mutable_lambda_has_its_own_captures() {
    let program = |calls: &str, mark: &str| {
        format!(
            "template <class F> void by_value(F f) {{ f(); }}
            int main() {{
                char* d;
                cudaMalloc(&d, 128);
                auto f = [n = 32]() mutable {{ return n *= 2; }};
                {calls}
                cudaMemset(d, 0, f()); // {mark}
                cudaFree(d);
            }}"
        )
    };
    check(&program("auto g = f; g(); g();", ""));
    check(&program("by_value(f); by_value(f);", ""));
    check(&program("std::function<int()> g; g = f; g(); g();", ""));
    check(&program("auto& g = f; g(); g();", "expect: copy-out-of-bounds"));
    check(
        &program("f(); auto g = f; f = std::move(g); f();", "expect: copy-out-of-bounds")
            .replace("auto f", "std::function<int()> f"),
    );
}
