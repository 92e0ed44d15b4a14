//! Long functions, in which a fault is still found after the engine has begun to drop what it knows.

use super::check;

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
            cudaFree(p); // expect: double-free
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
                case 300: cudaMemset(p, 0, 8); break; // expect: copy-out-of-bounds
                {more}
            }}
            cudaFree(p);
        }}",
        more = repeated(30, "case 1000 + @: break;"),
    ));
}
