use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn deep_nesting_is_cut_and_reported() {
    for (open, middle, close) in [
        ("a + ", "a", ""),
        ("a = ", "a", ""),
        ("- ", "a", ""),
        ("f(", "a", ")"),
        ("{", "f();", "}"),
        ("if (a) f(); else ", "f()", ""),
        ("for (int i = 0;;) ", "f()", ""),
        ("[] { ", "f();", "}();"),
        ("({ ", "f();", "});"),
        ("new T(", "a", ")"),
        ("sizeof(int[", "1", "])"),
        ("decltype(", "a", ")()"),
    ] {
        let (shown, skipped) = lowered_body(&format!("{}{middle}{}; last();", open.repeat(1_000), close.repeat(1_000)));
        assert!(shown.ends_with("last();") && shown.len() < 20_000 && !skipped.is_empty(), "{open}");
    }
}

#[test]
fn long_runs_of_anything_end() {
    for unit in [
        "namespace q {",
        "struct S {",
        "V<",
        "a < ",
        "(",
        "[",
        "*",
        "x ",
        "x(y) ",
        "x::",
        "template <",
        "k<<<",
        "else ",
    ] {
        let run = unit.repeat(3_000);
        assert!(lowered(&format!("int first; {run}")).0.starts_with("first: i32"), "{unit}");
        assert!(lowered(&format!("int first; void f() {{ {run} }}")).0.starts_with("first: i32"), "{unit}");
    }
}

const TOKENS: &str = "( ) [ ] { } < > >> <<< >>> , ; : :: ? . -> ... = * & && ~ ++ a T V x 1 \"s\" int void auto const struct \
    enum union class template typename operator typedef using namespace if else for while do switch case default try catch \
    return goto new delete sizeof throw decltype static_cast __attribute__ extern requires friend public";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_tokens_leave_the_code_before_them(
        tokens in prop::collection::vec(prop::sample::select(TOKENS.split(' ').collect::<Vec<_>>()), 0..24),
        context in prop::sample::select(&["", "struct S {", "void g() {", "void g() { a ="][..]),
    ) {
        let (shown, _) = lowered(&format!("void first() {{ f(); }} void second() {{}} {context} {}", tokens.join(" ")));
        prop_assert!(shown.starts_with("first() -> void {f();}"), "{}", shown);
    }
}

#[test]
fn a_type_with_too_many_pointers_is_reported() {
    assert_eq!(lowered_body("int ********p;").1.len(), 0);
    assert_eq!(lowered_body("int *********p;").1.len(), 1);
}
