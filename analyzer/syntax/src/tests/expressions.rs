use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn lowered_expression(source: &str) -> (String, Vec<String>) {
    let (shown, skipped) = lowered_body(&format!("{source};"));
    (shown.trim_end_matches(';').to_owned(), skipped)
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_all(cases, lowered_expression);
}

#[test]
fn parentheses_round_a_value_do_not_cast() {
    check(&[
        ("(a) + b * c", "(a Add (b Mul c))"),
        ("(outside) - b * c", "(outside Sub (b Mul c))"),
        ("(a[2]) * b + (f(c)) - 1", "(((a[2] Mul b) Add f(c)) Sub 1)"),
        ("(a) & b", "(a BitAnd b)"),
        ("(FLAG) & b", "(FLAG BitAnd b)"),
        ("(f)(a)", "f(a)"),
        ("(x * (b + 1)) - c", "((x Mul (b Add 1)) Sub c)"),
        ("V<int(n), x * (2)>()", "V<(n as i32), (x Mul 2)>()"),
        ("(a)++ + (b)[1]", "((PostIncrement a) Add b[1])"),
        ("(float(a)) * b", "((a as f32) Mul b)"),
        ("(a * b) + (a & b) * c", "((a Mul b) Add ((a BitAnd b) Mul c))"),
    ]);
}

#[test]
fn parentheses_round_a_type_cast() {
    check(&[
        ("(T)(a)", "(a as T)"),
        ("(Outside)(Other)a + (Outside)(int)-b", "(((a as Other) as Outside) Add (((Minus b) as i32) as Outside))"),
        ("(float *restrict)a", "(a as f32*)"),
        ("(T)-1", "((Minus 1) as T)"),
        ("(T)++*a", "((PreIncrement (Deref a)) as T)"),
        ("(T) &a", "((AddressOf a) as T)"),
        ("(T)*a * b", "(((Deref a) as T) Mul b)"),
        ("(Outside)a + (Outside)&b", "((a as Outside) Add ((AddressOf b) as Outside))"),
        ("(Outside **)&a", "((AddressOf a) as Outside**)"),
        ("(const unsigned long long *)a++", "((PostIncrement a) as u64 const*)"),
        ("(float (*)[4])a", "(a as f32[4]*)"),
        ("(void (*)(int))a", "(a as function*)"),
        ("(T){1, 2}", "make T{1, 2}"),
        ("*(T *)a = 1", "((Deref (a as T*)) = 1)"),
        ("static_cast<V<V<int>>>(a) + dynamic_cast<T *>(b)", "((a as V<V<i32>>) Add unknown(b))"),
        ("a = unsigned(b) + int() + T(c)", "(a = (((b as u32) Add make i32()) Add T(c)))"),
    ]);
}

#[test]
fn a_local_name_hides_a_type() {
    check(&[
        ("{ int T; (T)-1; } (T)-1", "{T: i32; (T Sub 1);} ((Minus 1) as T)"),
        ("typedef int a; (a)-1", "type a = i32; ((Minus 1) as a)"),
    ]);
}

#[test]
fn sizes() {
    check(&[
        ("sizeof(T) * n", "(sizeof<T> Mul n)"),
        ("sizeof(Outside) * n", "(sizeof(Outside) Mul n)"),
        ("sizeof(Outside *) - 1", "(sizeof<Outside*> Sub 1)"),
        ("sizeof(a[0]) + sizeof(T[3])", "(sizeof(a[0]) Add sizeof<T[3]>)"),
        ("sizeof *a * n", "(sizeof((Deref a)) Mul n)"),
        ("sizeof(a)[0]", "sizeof(a[0])"),
        ("sizeof(struct S) + sizeof...(a)", "(sizeof<S> Add sizeof...(a))"),
    ]);
}

#[test]
fn comparisons_and_templates() {
    check(&[
        ("i < n && j > (k)", "((i Lt n) And (j Gt k))"),
        ("x < n && j > (k)", "((x Lt n) And (j Gt k))"),
        ("a.x < n || a.y > (k)", "((a.x Lt n) Or (a.y Gt k))"),
        ("f(a < b, c > (d))", "f((a Lt b), (c Gt d))"),
        ("f(x < b, c > d)", "f((x Lt b), (c Gt d))"),
        ("f(x < n >> (k))", "f((x Lt (n Shr k)))"),
        ("V<a && b>(c)", "V<(a And b)>(c)"),
        ("std::get<0>(a)", "std::get<0>(a)"),
        ("f<a, b>(c) + g(h<true, 1>)", "(f<a, b>(c) Add g(h<true, 1>))"),
        ("Outside<a && b>()", "Outside<(a And b)>()"),
        ("int x; x < a > (b)", "x: i32; ((x Lt a) Gt b)"),
        ("f<T, 2>(a)", "f<T, 2>(a)"),
        ("a.template as<T *>()->b", "a.as<T*>()->b"),
        ("a = V<V<T>>::value * V<n * 2, sizeof(T)>{}", "(a = (V<V<T>>::value Mul make V<(n Mul 2), sizeof<T>>{}))"),
    ]);
}

#[test]
fn launches() {
    check(&[
        ("k<<<a, b>>>(c)", "k<<<a, b>>>(c)"),
        ("k << <a, b >> > (c)", "k<<<a, b>>>(c)"),
        (
            "ns::k<T, V<T>><<<(n + 1) >> 2, dim3(1, 2), 0, s>>>()",
            "ns::k<T, V<T>><<<((n Add 1) Shr 2), dim3(1, 2), 0, s>>>()",
        ),
        ("k<<<1, V<T>>>>(a)", "k<<<1, V<T>>>>(a)"),
        ("k<<<{1, 2}, n < 9 ? n : 9>>>(a)", "k<<<{1, 2}, ((n Lt 9) ? n : 9)>>>(a)"),
        ("(*f)<<<1, 1>>>(a), k[i]<<<1, 1>>>()", "((Deref f)<<<1, 1>>>(a) Comma k[i]<<<1, 1>>>())"),
    ]);
}

#[test]
fn what_the_grammar_rejects() {
    check(&[
        ("a = new float *[n]", "(a = new() f32* times n)"),
        ("a = new (b) T[n][4]()", "(a = new(b) T[4] times n())"),
        ("(a = b, c)", "((a = b) Comma c)"),
        ("va_arg(a, Outside *)", "va_arg(a, unknown())"),
        ("V<Outside[]>(a)", "V<Outside[]>(a)"),
        ("f({{}})", "f({{}})"),
        ("f(typename P::S{})", "f(make P::S{})"),
        ("typeid(double).name()", "unknown().name()"),
        ("(__typeof__(a))b", "(b as decltype(a))"),
        ("va_arg(a, const char *)", "va_arg(a, unknown())"),
        ("(a->*b)(c)", "unknown(a, b)(c)"),
        ("a.operator()(b), a.~T()", "(a.operator()(b) Comma a.~T())"),
    ]);
}

#[test]
fn literals() {
    check(&[
        (
            "f(010, 0x80000000, 2147483648, 1u, 1'000ull, 0b11, 1L)",
            "f(8, 2147483648u32, 2147483648i64, 1u32, 1000u64, 3, 1i64)",
        ),
        ("f(1.5f, 1e3, 0xe, 3_km)", "f(1.5f32, 1000f64, 14, unknown())"),
        (r"f('a', '\n', '\x41', true, nullptr)", "f(97i8, 10i8, 65i8, true, null)"),
        (r#"f("a\n" "\101é", R"x(a\n)x", L"a", "a" OUTSIDE "b")"#, "f(string6, string4, string, string)"),
    ]);
}

#[test]
fn other_forms() {
    check(&[
        ("a = {.x = 1, .y{2}, 3,}", "(a = {.x = 1, .y = {2}, 3})"),
        ("a = {[2] = b}", "(a = unknown(b))"),
        ("a ?: b", "(a ?  : b)"),
        ("a ? throw b : c", "(a ? (throw b) : c)"),
        ("delete[] a, ::delete b", "((delete[] a) Comma (delete b))"),
        ("f(g(a)..., &b...)", "f(g(a)..., (AddressOf b)...)"),
        ("(f(a), ...), (0 + ... + a)", "(fold(Comma, f(a)) Comma fold(Add, a, 0))"),
        ("a = ({ f(); b; })", "(a = ({f(); b;}))"),
        ("not a and b", "((Not a) And b)"),
        (
            "[=, &a, p = b] __device__ (int i) mutable -> T { return i; }(1)",
            "[Value &a, p = b] mutable device operator()(i: i32) -> T {return i;}(1)",
        ),
    ]);
}

/// An expression with as few parentheses as C++ allows, how tightly that binds, and its IR.
#[derive(Clone, Debug)]
struct Sample {
    text: String,
    binding: u8,
    shown: String,
}

impl Sample {
    fn at(&self, binding: u8) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }
}

const ASSIGN: u8 = 2;
const PREFIX: u8 = 13;
const POSTFIX: u8 = 14;

#[rustfmt::skip]
const INFIXES: &[(&str, &str, u8)] = &[
    (",", "Comma", 1), ("=", "=", ASSIGN), ("+=", "Add=", ASSIGN), ("||", "Or", 3), ("&&", "And", 4), ("|", "BitOr", 5),
    ("^", "BitXor", 6), ("&", "BitAnd", 7), ("==", "Eq", 8), ("!=", "Ne", 8), ("<", "Lt", 9), (">", "Gt", 9),
    ("<=", "Le", 9), (">=", "Ge", 9), ("<<", "Shl", 10), (">>", "Shr", 10), ("+", "Add", 11), ("-", "Sub", 11),
    ("*", "Mul", 12), ("/", "Div", 12), ("%", "Rem", 12),
];

/// Text, IR, the binding of the result, and the bindings that `$0`, `$1` and `$2` need.
const FORMS: &[(&str, &str, u8, [u8; 3])] = &[
    ("($0)", "$0", POSTFIX, [0; 3]),
    ("- $0", "(Minus $0)", PREFIX, [PREFIX; 3]),
    ("! $0", "(Not $0)", PREFIX, [PREFIX; 3]),
    ("* $0", "(Deref $0)", PREFIX, [PREFIX; 3]),
    ("& $0", "(AddressOf $0)", PREFIX, [PREFIX; 3]),
    ("++ $0", "(PreIncrement $0)", PREFIX, [PREFIX; 3]),
    ("(T) $0", "($0 as T)", PREFIX, [PREFIX; 3]),
    ("(T *) $0", "($0 as T*)", PREFIX, [PREFIX; 3]),
    ("static_cast<int>($0)", "($0 as i32)", POSTFIX, [0; 3]),
    ("sizeof($0)", "sizeof($0)", PREFIX, [0; 3]),
    ("$0 --", "(PostDecrement $0)", POSTFIX, [POSTFIX; 3]),
    ("$0 ->m", "$0->m", POSTFIX, [POSTFIX; 3]),
    ("$0[$1]", "$0[$1]", POSTFIX, [POSTFIX, ASSIGN, 0]),
    ("$0($1, $2)", "$0($1, $2)", POSTFIX, [POSTFIX, ASSIGN, ASSIGN]),
    ("V<T>($0)", "V<T>($0)", POSTFIX, [ASSIGN; 3]),
    ("$0 ? $1 : $2", "($0 ? $1 : $2)", ASSIGN, [ASSIGN + 1, 0, ASSIGN]),
];

fn samples() -> impl Strategy<Value = Sample> {
    let leaf = "[a-d1-3]".prop_map(|text| Sample { shown: text.clone(), text, binding: POSTFIX });
    leaf.prop_recursive(5, 40, 3, |inner| {
        let infix = (prop::sample::select(INFIXES), inner.clone(), inner.clone()).prop_map(|(op, left, right)| {
            let (text, shown, binding) = op;
            let (on_left, on_right) = match binding {
                // The grammar groups commas from the right, which means the same.
                1 => (ASSIGN, 1),
                ASSIGN => (PREFIX, ASSIGN),
                _ => (binding, binding + 1),
            };
            let text = format!("{} {text} {}", left.at(on_left), right.at(on_right));
            Sample { text, binding, shown: format!("({} {shown} {})", left.shown, right.shown) }
        });
        let form = (prop::sample::select(FORMS), [inner.clone(), inner.clone(), inner]).prop_map(|(form, parts)| {
            let mut sample = Sample { text: form.0.into(), shown: form.1.into(), binding: form.2 };
            for (index, part) in parts.iter().enumerate() {
                sample.text = sample.text.replace(&format!("${index}"), &part.at(form.3[index]));
                sample.shown = sample.shown.replace(&format!("${index}"), &part.shown);
            }
            sample
        });
        prop_oneof![infix, form]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn an_expression_keeps_its_structure(sample in samples()) {
        // Whether a member is a template cannot be known from names alone.
        prop_assume!(!sample.text.contains("->m < "));
        let expected = format!("a: T, b: T, c: T, d: T; return {};", sample.shown);
        prop_assert_eq!(lowered_body(&format!("T a, b, c, d; return {};", sample.text)), (expected, vec![]));
    }
}

#[test]
fn the_initializer_of_a_capture_may_have_an_effect() {
    let is_pure = |capture: &str| {
        let setup = Setup::new(&[("/a.cu", &format!("auto x = [{capture}] {{}};"))]);
        let decls = decls(&setup.outline("/a.cu").items);
        let [ir::Declaration::Variable(variable)] = &decls[0].parse(&meaning).declarations[..] else { panic!() };
        walk::is_pure(&walk::initializers(&variable.init)[0])
    };
    assert_eq!(["y = a", "y = a++", "y = f()"].map(is_pure), [true, false, false]);
}
