//! Which files are linted, and files as people save them.

use crate::project::{OVERRUN, Project, Run, UNCHECKED};

const ALLOCATOR: &str = "\
#include \"make.h\"
float* make(int n) {
  float* buffer = nullptr;
  (void)cudaMalloc(&buffer, n);
  return buffer;
}
";

const CALLER: &str = "\
#include \"make.h\"
int main() {
  float* buffer = make(100);
  (void)cudaMemset(buffer, 0, 100 * sizeof(float));
  (void)cudaFree(buffer);
}
";

#[test]
fn finding_nothing_to_lint_is_a_notice() {
    let project = Project::new(&[("notes.txt", OVERRUN)]);
    let run = project.run("");
    assert_eq!((run.status, run.stderr.as_str()), (0, "note: found no CUDA sources to lint\n"));
    assert_eq!(project.run("--quiet").stderr, "");
}

#[test]
fn a_folder_gives_its_cuda_sources_without_what_git_ignores() {
    let project = Project::new(&[
        (".gitignore", "build/"),
        ("A.CU", OVERRUN),
        ("build/made.cu", OVERRUN),
        ("host.cpp", UNCHECKED),
        ("plain.cpp", "int one() { return 1; }"),
    ]);
    let run = project.run("--format json");
    assert_eq!(run.findings(), ["A.CU:6 copy-out-of-bounds", "host.cpp:6 unchecked-status"]);
    assert_eq!(run.json()["summary"]["files"], 2);
}

#[test]
fn either_file_of_a_fault_reports_it() {
    let project = Project::new(&[
        ("app/main.cu", CALLER),
        ("include/make.h", "float* make(int n);"),
        ("lib/make.cu", ALLOCATOR),
        ("other/a.cu", UNCHECKED),
    ]);
    for named in ["app/main.cu", "lib/make.cu"] {
        assert_eq!(
            project.findings(&format!("--select copy-out-of-bounds,unchecked-status {named}")),
            ["app/main.cu:4 copy-out-of-bounds"]
        );
    }
}

#[test]
fn the_hook_passes_over_excluded_and_plain_files() {
    let project = Project::new(&[
        ("cudalint.toml", "exclude = ['vendor']"),
        ("vendor/v.cu", OVERRUN),
        ("plain.cpp", "int one() { return 1; }"),
        ("-a.cu", UNCHECKED),
    ]);
    assert_eq!(project.findings("--force-exclude vendor/v.cu plain.cpp -a.cu"), ["-a.cu:6 unchecked-status"]);
    assert_eq!(project.findings("vendor/v.cu"), ["vendor/v.cu:6 copy-out-of-bounds"]);
}

#[test]
fn standard_input_stands_for_a_file_of_the_project() {
    let project = Project::new(&[("src/make.h", ALLOCATOR), ("src/a.cu", UNCHECKED)]);
    let piped = |arguments, source| Run::of(project.command(arguments).write_stdin(source)).findings();
    assert_eq!(piped("--format json -", OVERRUN), ["stdin.cu:6 copy-out-of-bounds"]);
    assert_eq!(
        piped("--format json --select copy-out-of-bounds --stdin-filename src/a.cu -", CALLER),
        ["src/a.cu:4 copy-out-of-bounds"]
    );
}

#[test]
fn every_encoding_gives_the_same_line_and_column() {
    let text = OVERRUN.replace("  CHECK(cudaMemcpy", "\t/* é */ CHECK(cudaMemcpy").replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let saved: [Vec<u8>; 5] = [
        text.clone().into(),
        marked.clone().into(),
        text.chars().map(|letter| letter as u8).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let project = Project::new(&[]);
    for bytes in saved {
        project.write("my köde, v2/50% a.cu", bytes);
        let run = project.run("--format concise");
        assert!(run.stdout.starts_with("my köde, v2/50% a.cu:6:16: error: "), "{run:?}");
    }
}

#[cfg(unix)]
#[test]
fn what_is_no_source_text_is_skipped_aloud() {
    let project = Project::new(&[("a.cu", OVERRUN)]);
    project.write("binary.cu", [0; 4096]);
    std::os::unix::fs::symlink(".", project.path("loop")).unwrap();
    std::os::unix::fs::symlink("self.cu", project.path("self.cu")).unwrap();
    assert!(project.program("mkfifo").arg("pipe.cu").status().unwrap().success());

    let run = project.run("--format json");

    assert_eq!((run.status, run.findings()), (1, vec!["a.cu:6 copy-out-of-bounds".to_owned()]));
    for name in ["binary.cu", "pipe.cu", "self.cu"] {
        assert!(run.stderr.contains(&format!("note: skipped {name}:1: ")), "{run:?}");
    }
    project.run("pipe.cu").assert_refused("not a regular file");
}

#[test]
fn a_header_without_cuda_gives_the_findings_that_touch_it() {
    let header = "inline float* make_row() { return new float[16]; }\n";
    let source = "#include \"row.h\"\nint main() {\n  return cudaFree(make_row());\n}\n";
    let project = Project::new(&[("a.cu", source), ("row.h", header)]);
    for named in [".", "row.h"] {
        assert_eq!(project.findings(named), ["a.cu:3 mismatched-free"]);
        assert_eq!(project.run(named).stderr, "");
    }
}

#[test]
fn code_that_is_lost_to_a_typing_error_is_skipped_aloud() {
    for (text, reason) in [
        ("/* to do\nvoid f() {}", "never closed"),
        ("auto text = R\"(to do\nvoid f() {}", "never closed"),
        ("#if 0\nvoid f() {}", "no `#endif`"),
        ("int 3 x { cudaFree(p); }", "could not be"),
    ] {
        let run = Project::new(&[("a.cu", &format!("{OVERRUN}{text}"))]).run("--format json");
        assert_eq!(run.findings(), ["a.cu:6 copy-out-of-bounds"]);
        assert!(run.stderr.contains("note: skipped a.cu:9: ") && run.stderr.contains(reason), "{run:?}");
    }
    let run = Project::new(&[("a.cu", &format!("{OVERRUN}// /*\n/**/ /* / */"))]).run("--format json");
    assert_eq!(run.stderr, "");
}

#[test]
fn an_empty_selection_is_pointed_out() {
    assert!(Project::new(&[("a.cu", OVERRUN)]).run("--select=").stderr.contains("no rule is selected"));
}

#[test]
fn a_backslash_that_ends_a_legacy_character_splices_and_escapes_nothing() {
    let project = Project::new(&[]);
    let (head, tail) = OVERRUN.split_at(OVERRUN.find("  CHECK(cudaMemcpy").unwrap() - 1);
    for ending in [&b" // \x95\x5c"[..], b" // \x93\xfa\x96\xc3\x95\x5c", b" puts(\"\x95\x5c\");"] {
        project.write("a.cu", [head.as_bytes(), ending, tail.as_bytes()].concat());
        assert_eq!(project.findings(""), ["a.cu:6 copy-out-of-bounds"]);
    }
}

#[test]
fn utf_16_without_its_mark_is_named_as_a_cause() {
    let project = Project::new(&[]);
    project.write("a.cu", Vec::from_iter(OVERRUN.encode_utf16().flat_map(u16::to_le_bytes)));
    assert!(project.run("").stderr.contains("a.cu:1: is a binary file, or UTF-16 without a byte-order mark"));
}

#[test]
fn a_tracked_file_is_linted_although_git_would_ignore_it() {
    let ignored = ["kept.gen.cu", "lost.gen.cu", "out/kept.cu", "out/lost.cu"].map(|name| (name, OVERRUN));
    let project = Project::new(&ignored);
    project.write(".gitignore", "*.gen.cu\nout/");
    for arguments in [&["init", "--quiet"][..], &["add", "--force", "kept.gen.cu", "out/kept.cu"]] {
        assert!(project.program("git").args(arguments).status().unwrap().success());
    }
    assert_eq!(project.findings(""), ["kept.gen.cu:6 copy-out-of-bounds", "out/kept.cu:6 copy-out-of-bounds"]);
}

#[test]
fn a_header_is_found_whatever_its_extension() {
    for name in ["sizes.def", "sizes.cuinc", "sizes"] {
        let source = OVERRUN.replace("<cuda_runtime.h>", &format!("\"{name}\"")).replace("16 *", "COUNT *");
        let project = Project::new(&[("src/a.cu", &source), (&format!("include/{name}"), "#define COUNT 16")]);
        assert_eq!(project.findings(""), ["src/a.cu:6 copy-out-of-bounds"]);
    }
}

#[test]
fn a_database_gives_first_headers_and_the_default_stream() {
    let capture = "int main() { return cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal); }";
    let project = Project::new(&[("a.cu", &OVERRUN.replace("16 *", "COUNT *")), ("b.cu", capture)]);
    project.write("count.h", "#define COUNT 16");
    assert_eq!(project.findings("--ignore capture-not-ended"), ["b.cu:1 capture-illegal-call"]);
    for flag in ["--default-stream per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"] {
        let entry =
            |file, flags| serde_json::json!({"directory": ".", "file": file, "command": format!("nvcc {flags}")});
        let database = serde_json::json!([entry("a.cu", "-include count.h"), entry("b.cu", flag)]);
        project.write("compile_commands.json", database.to_string());
        assert_eq!(project.findings("--ignore capture-not-ended"), ["a.cu:6 copy-out-of-bounds"]);
    }
}
