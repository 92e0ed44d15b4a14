//! Long functions, in which a fault is still found after the engine has begun to drop what it knows.

use cudalint_base::limits::Limit;

use super::check;
use super::harness::run;

fn repeated(count: usize, line: &str) -> String {
    (0..count).map(|at| line.replace('@', &at.to_string()) + "\n").collect()
}

#[test]
fn the_caller_goes_on_after_many_early_returns() {
    let returns = repeated(600, "if (n == 2 * @) { cudaFree(p); return; }");
    check(&format!(
        "void release(void* p, int n) {{ {returns} cudaFree(p); }}
        void run(int n) {{
            void* p; cudaMalloc(&p, 4);
            release(p, n);
            cudaFree(p); // expect: double-free:warning
        }}"
    ));
}

#[test]
fn every_case_of_a_long_switch_is_run() {
    let cases = repeated(300, "case @: cudaMemset(p, @ % 2, 4); break;");
    check(&format!(
        "void run(int n) {{
            void* p; cudaMalloc(&p, 4);
            switch (n) {{
                {cases}
                case 300: cudaMemset(p, 0, 8); break; // expect: copy-out-of-bounds:warning
                {more}
            }}
            cudaFree(p);
        }}",
        more = repeated(30, "case 1000 + @: break;"),
    ));
}

#[test]
fn labels_that_share_their_code() {
    let labels = repeated(1_000, "case @:");
    check(&format!(
        "void run(int n) {{
            void* p; cudaMalloc(&p, 4);
            switch (n) {{
                {labels} cudaMemset(p, 0, 8); // expect: copy-out-of-bounds:warning
            }}
            cudaFree(p);
        }}"
    ));
}

#[test]
fn a_generated_table_of_rows() {
    let rows = repeated(100_000, "{@, -1},");
    check(&format!(
        "struct Row {{ int key, value; }};
        const Row table[] = {{ {rows} }};
        void run() {{
            void* p; cudaMalloc(&p, table[0].key);
            cudaFree(p);
            cudaFree(p); // expect: double-free
        }}"
    ));
}

#[test]
fn classes_that_seem_to_hold_themselves() {
    check(
        r"
        template <class T> struct List : Unseen { List<typename T::next> rest; };
        struct Single : Unseen { UNSEEN_STATIC Single instance; int count = 1; ~Single() {} };
        struct Inner;
        struct Outer { Inner inner; int count = 1; };
        struct Inner : Outer {};
        void run() {
            List<unseen::list> list; Single single; Single copy = single; Outer outer{};
            void* p; cudaMalloc(&p, 4);
            cudaFree(p);
            cudaFree(p); // expect: double-free
        }",
    );
}

#[test]
fn a_cut_is_counted_at_its_statement() {
    let overloads = repeated(100, "struct Tag@ {}; void take(Tag@) {}");
    for (limit, before, statement) in [
        (Limit::ObjectsInArray, "struct Item { int n; Item() : n(1) {} };", "Item items[9];".to_owned()),
        (Limit::ListElements, "", format!("int sizes[] = {{ {} }};", "n, ".repeat(65))),
        (Limit::Overloads, &overloads, "take(Tag0());".to_owned()),
    ] {
        let source = format!("{before} void run(int n) {{ void* p; cudaMalloc(&p, 4); {statement} cudaFree(p); }}");
        let linted = run(&[("main.cu", &source)], Default::default(), |_| true);
        let cuts = linted.outcome.coverage.cuts.iter().filter(|it| it.0 == limit);
        assert_eq!(Vec::from_iter(cuts.map(|it| linted.project.sources.snippet(it.1))), [&statement]);
    }
}

#[test]
fn a_makefile_that_nests_too_deeply_draws_a_notice() {
    for (depth, notices) in [(4, 0), (20, 1)] {
        let variables: String = (0..depth).map(|at| format!("V{at} = $(V{})\n", at + 1)).collect();
        let makefile = format!("{variables}all:\n\tnvcc $(V0) -o main main.cu\n");
        let files = [("Makefile", makefile.as_str()), ("main.cu", "int main() { cudaFree(0); }")];
        let skipped = run(&files, Default::default(), |_| true).outcome.skipped;
        assert_eq!(skipped.iter().filter(|it| it.reason.contains("`Makefile`")).count(), notices);
    }
}

const BUFFER: &str =
    "template <int N> struct Buffer { void* p; Buffer() { cudaMalloc(&p, 4); } ~Buffer() { cudaFree(p); } };";

#[test]
fn each_function_has_its_own_instances() {
    let functions =
        repeated(300, "void run@() { Buffer<@> buffer; cudaMemset(buffer.p, 0, 8); } // expect: copy-out-of-bounds");
    check(&format!("{BUFFER}\n{functions}"));
}

#[test]
fn what_one_function_could_not_instantiate_is_known_to_the_next() {
    let greedy =
        format!("void greedy() {{ {} Holder held; Alias other; cudaFree(0); }}", repeated(260, "Tag<@> tag@;"));
    let modest = "void modest() {
        Holder held; Alias other;
        cudaMemset(held.buffer.p, 0, 8); // expect: copy-out-of-bounds
        cudaMemset(other.p, 0, 8); // expect: copy-out-of-bounds
    }";
    let types = "template <int N> struct Tag {}; struct Holder { Buffer<1> buffer; }; using Alias = Buffer<2>;";
    check(&format!("{BUFFER} {types}\n{greedy}\n{modest}"));
    check(&format!("{BUFFER} {types}\n{modest}\n{greedy}"));
}

#[test]
fn a_thin_wrapper_is_followed_after_the_budget_is_spent() {
    let busy = "total = total * 3 + next();\n".repeat(2000);
    check(&format!(
        "__global__ void nothing() {{}}
        void launch(int blocks) {{ nothing<<<blocks, 32>>>(); }}
        void run(int total) {{
            cudaFree(0);
            {busy}
            launch(0); // expect: launch-limit
        }}"
    ));
}
