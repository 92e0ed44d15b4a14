//! Arithmetic, folds and labels.

use super::check_main;

#[test]
fn the_arms_of_a_conditional_have_one_type() {
    check_main(
        "",
        r"
        bool yes = true;
        long a = yes ? -1 : 1u, b = 2 * ((yes ? 1 : 2.0) / 2); // probe: a = 4294967295, b = 1",
    );
}

#[test]
fn floats_round() {
    check_main(
        "",
        r"
        long a = (float)16777217, b = 16777217.f, c = 16777217 + 0.f; // probe: a = 16777216, b = 16777216, c = 16777216",
    );
}

#[test]
fn folds_group_and_stop() {
    check_main(
        r"
        template <class... Ts> int left(Ts... n) { return (... - n); }
        template <class... Ts> int right(Ts... n) { return (n - ...); }
        template <class... Ts> int all(int& seen, Ts... n) { return ((++seen, n > 0) && ...); }
        template <class... Ts> struct List { static int bytes() { return sizeof...(Ts) * 100 + (sizeof(Ts) + ... + 0); } };",
        r"
        int seen = 0, a = left(9, 3, 1), b = right(9, 3, 1), c = all(seen, 1, 0, 1); // probe: a = 5, b = 7, c = 0, seen = 2
        int d = all(seen), e = List<char, int>::bytes(); // probe: d = 1, e = 205",
    );
}

#[test]
fn a_division_by_zero_ends_the_path() {
    check_main(
        "",
        r"
        int none = 0, n = 4 / none;
        n = 1; // probe: unreached",
    );
}

#[test]
fn a_value_that_is_known_to_wrap_is_not_exact() {
    check_main(
        "",
        r"
        unsigned n = count();
        if (n > 3) return 0;
        long wrapped = n - 4;
        int is_negative = wrapped < 0; // probe: is_negative = 0",
    );
}

#[test]
fn a_range_of_labels_may_be_taken() {
    check_main(
        "",
        r"
        int taken = 0;
        switch (2) { case 1 ... 3: taken = 1; }
        int n = taken; // probe: n = 0..1",
    );
}

#[test]
fn undeclared_names_may_be_equal() {
    check_main(
        "",
        r"
        int a = FIRST == SECOND, b = FIRST == FIRST; // probe: a = 0..1, b = 1
        float* buffer;
        if (rank == ROOT) cudaMalloc(&buffer, 4);
        cudaMemset(buffer, 0, 4);",
    );
}

#[test]
fn a_conditional_with_no_middle_evaluates_its_test_once() {
    check_main(
        "",
        r"
        int n = 1, zero = 0;
        int a = n++ ?: 9, b = zero++ ?: 9; // probe: a = 1, n = 2, b = 9, zero = 1",
    );
}

#[test]
fn an_input_made_unsigned_is_not_negative() {
    check_main(
        "",
        r#"
        int a = (unsigned)atoi(getenv("A")) % 4; // probe: a = 0..3
        int b = atoi(getenv("B")), c = atoi(getenv("C"));
        if (b > 7u) return 0;
        int d = (c - 5u) % 3; // probe: b = 0..7, d = 0..2
        if (2 < c - 5u || c - 5u > 2) return 0;
        if (c == 4) cudaFree(0); else return 0;
        cudaFree(0); // probe: unreached"#,
    );
}

#[test]
fn a_rounded_quotient_is_not_computed_with() {
    check_main(
        "",
        r#"
        int n = atoi(getenv("N"));
        if (n < 1 || n > 98) return 0;
        int a = n / 49.f * 49, b = ceil(n / 49.f), c = n / 4.f * 4; // probe: a = ?, b = 1..2, c = 1..98"#,
    );
}

#[test]
fn a_case_inside_another_statement_is_entered() {
    check_main(
        r"
        int in_block(int k) {
            int n = 0;
            switch (k) { case 0: { n += 1; case 1: int k = 10; n += k; } default: n += k; }
            return n;
        }
        int in_loop(int k) {
            int n = 0;
            switch (k) { case 0: do { n += 1; case 1: n += 2; } while (n < 6); }
            return n;
        }",
        r"
        int a = in_block(0), b = in_block(1), c = in_block(2); // probe: a = 11, b = 11, c = 2
        int d = in_loop(0), e = in_loop(1), f = in_loop(2); // probe: d = 6, e = ?, f = 0",
    );
}
