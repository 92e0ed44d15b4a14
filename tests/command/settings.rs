//! Options and `cudalint.toml` reach the analysis.

use crate::project::{OVERRUN, Project, UNCHECKED};

const FOUND: [&str; 1] = ["a.cu:7 copy-out-of-bounds"];
const NONE: [&str; 0] = [];

/// Overruns where `COUNT` is below 64.
fn sized(first_line: &str) -> String {
    format!("{first_line}\n{}", OVERRUN.replace("16 *", "COUNT *"))
}

#[test]
fn rules_are_chosen_in_the_file_and_on_the_command_line() {
    let files = [("a.cu", OVERRUN), ("b.cu", UNCHECKED), ("cudalint.toml", "ignore = ['unchecked-status']")];
    let project = Project::new(&files);
    assert_eq!(project.findings(""), ["a.cu:6 copy-out-of-bounds"]);
    assert_eq!(project.findings("--select unchecked-status"), ["b.cu:6 unchecked-status"]);
    assert_eq!(project.findings("--isolated --ignore copy-out-of-bounds"), ["b.cu:6 unchecked-status"]);
}

#[test]
fn macros_and_include_folders_decide_sizes() {
    let project = Project::new(&[
        ("a.cu", &sized("#include \"count.h\"")),
        ("large/count.h", "#define COUNT 64"),
        ("small/count.h", "#define COUNT 16"),
    ]);
    assert_eq!(project.findings("-I small"), FOUND);
    assert_eq!(project.findings("-I large"), NONE);

    project.write("a.cu", sized(""));
    assert_eq!(project.findings("-DCOUNT=16"), FOUND);
    assert_eq!(project.findings("-DCOUNT=64"), NONE);
}

#[test]
fn a_compilation_database_is_found_in_the_build_folder() {
    let database = r#"[{"directory": ".", "file": "../a.cu", "command": "nvcc -DCOUNT=16 -c ../a.cu"}]"#;
    let project = Project::new(&[("a.cu", &sized("")), ("build/compile_commands.json", database)]);
    assert_eq!(project.findings(""), FOUND);
    assert_eq!(project.findings("-DCOUNT=64"), NONE);
}

#[test]
fn a_declared_allocator_gives_its_size() {
    let source = "void clear() {\n  (void)cudaMemset(arena_take(16), 0, 64);\n}\n";
    let project = Project::new(&[("a.cu", source)]);
    assert_eq!(project.findings("--select copy-out-of-bounds"), NONE);
    project.write("cudalint.toml", "[[allocators]]\nname = 'arena_take'\nkind = 'device'\nsize = 0");
    assert_eq!(project.findings("--select copy-out-of-bounds"), ["a.cu:2 copy-out-of-bounds"]);
}

/// The samples stand for files that users have: add others beside them, but never change them.
#[test]
fn the_first_released_configuration_and_baseline_still_work() {
    let old = "int main() {\n  cudaMemset(a, 0, n);\n  first(a, n);\n  cudaMemset(a, 0, n);\n  second(a, n);\n}\n";
    let project = Project::new(&[
        ("cudalint.toml", include_str!("../samples/config-v1.toml")),
        ("baseline-v1.json", include_str!("../samples/baseline-v1.json")),
        ("out/compile_commands.json", "[]"),
        ("src/a.cu", old),
        ("src/new.cu", UNCHECKED),
        ("tests/b.cu", UNCHECKED),
        ("third_party/c.cu", OVERRUN),
    ]);
    let run = project.run("");
    assert!(run.status == 1 && run.stdout.starts_with("src/new.cu:6:3: error: "), "{run:?}");
    assert_eq!(run.stdout.lines().count(), 1, "{run:?}");
}

#[test]
fn the_later_of_two_flags_for_one_macro_counts() {
    let project = Project::new(&[("a.cu", "#ifdef LOOSE\nvoid wait() { cudaDeviceSynchronize(); }\n#endif\n")]);
    assert_eq!(project.findings("-U LOOSE -D LOOSE=1").len(), 1);
    assert_eq!(project.findings("-D LOOSE=1 -U LOOSE").len(), 0);
}
