//! C++ as the compiler reads it: types, overloads, initialization and templates.

mod expressions;
mod initialization;
mod names;
mod overloads;
mod types;

/// Checks statements that follow some declarations, as the body of a `main` that uses CUDA.
#[track_caller]
fn check_main(declarations: &str, body: &str) {
    crate::harness::check(&format!("{declarations}\nint main() {{\ncudaFree(0);\n{body}\n}}"));
}
