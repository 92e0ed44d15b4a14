//! What is written where, and the exit status.

use serde_json::json;

use crate::project::{OVERRUN, Project, Run, UNCHECKED, correct};

#[test]
fn the_exit_status_follows_fail_on() {
    let project = Project::new(&[("error.cu", OVERRUN), ("warning.cu", UNCHECKED), ("clean.cu", &correct())]);
    for (option, expected) in [("", [1, 1, 0]), ("--fail-on error", [1, 0, 0]), ("--fail-on never", [0, 0, 0])] {
        let statuses =
            ["error.cu", "warning.cu", "clean.cu"].map(|file| project.run(&format!("{option} {file}")).status);
        assert_eq!(statuses, expected, "{option}");
    }
}

#[test]
fn text_shows_the_source_and_has_colour_only_on_request() {
    let project = Project::new(&[("a.cu", OVERRUN)]);
    let run = project.run("");
    for part in ["error[copy-out-of-bounds]", "a.cu:6:9", "CHECK(cudaMalloc(&device", "Checked 1 file: 1 error."] {
        assert!(run.stdout.contains(part), "{part}: {run:?}");
    }
    assert!(run.stderr.is_empty() && !run.stdout.contains('\x1b'), "{run:?}");
    assert!(project.run("--color always").stdout.contains('\x1b'));
    assert!(!project.run("--quiet").stdout.contains("Checked"));
}

#[test]
fn json_points_at_the_call_inside_the_check_macro() {
    let report = Project::new(&[("src/a.cu", OVERRUN)]).run("--format json ./src").json();
    let found = &report["findings"][0];
    assert_eq!(
        json!([found["path"], found["line"], found["column"], found["severity"], found["predicted"]]),
        json!(["src/a.cu", 6, 9, "error", "cudaErrorInvalidValue"])
    );
    assert!(found["related"].as_array().unwrap().iter().any(|related| related["line"] == 5), "{found}");
    let summary = &report["summary"];
    assert_eq!(
        json!([
            summary["files"],
            summary["lines"],
            summary["api_calls"],
            summary["api_calls_analyzed"],
            summary["skipped"]
        ]),
        json!([1, 8, 3, 3, []])
    );
}

#[test]
fn output_is_in_path_order_whatever_the_threads() {
    let project = Project::new(&[("c.cu", OVERRUN), ("b/z.cu", UNCHECKED), ("a.cu", UNCHECKED)]);
    let one = project.run("--format json --jobs 1 c.cu b a.cu");
    assert_eq!(one.findings(), ["a.cu:6 unchecked-status", "b/z.cu:6 unchecked-status", "c.cu:6 copy-out-of-bounds"]);
    assert_eq!(one.stdout, project.run("--format json --jobs 4").stdout);
}

#[test]
fn on_github_annotations_name_paths_from_the_repository() {
    let project = Project::new(&[("src/a.cu", UNCHECKED), ("src/b.cu", OVERRUN)]);
    let mut command = project.command("");
    command.current_dir(project.path("src")).env("GITHUB_ACTIONS", "true");
    let run = Run::of(command.env("GITHUB_STEP_SUMMARY", project.path("summary.md")));
    let lines: Vec<_> = run.stdout.lines().collect();
    assert!(lines[0].starts_with("::error title=cudalint (copy-out-of-bounds),file=src/b.cu,line=6,"), "{run:?}");
    assert!(lines[1].starts_with("::warning title=cudalint (unchecked-status),file=src/a.cu,line=6,"), "{run:?}");
    assert!(project.read("summary.md").contains("1 error and 1 warning"));
}

#[test]
fn findings_go_to_the_output_file_and_statistics_to_standard_error() {
    let project = Project::new(&[("a.cu", OVERRUN)]);
    let run = project.run("--format concise --output-file out/found.txt --stats");
    assert!(run.status == 1 && run.stdout.is_empty() && run.stderr.contains("3 of 3 (100.0%)"), "{run:?}");
    let line = project.read("out/found.txt");
    assert!(line.starts_with("a.cu:6:9: error: ") && line.ends_with(" [copy-out-of-bounds]\n"), "{line}");
}

#[test]
fn every_listed_rule_is_explained() {
    let project = Project::new(&[]);
    let list = project.run("--list-rules").stdout;
    let names: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.contains(&"unchecked-status"), "{list}");
    for name in names {
        assert!(project.run(&format!("--explain {name}")).stdout.starts_with(&format!("# {name}\n")));
    }
}

#[test]
fn completions_know_the_options_rules_and_groups() {
    let run = Project::new(&[]).run("--completions bash");
    assert!(["--since", "copy-out-of-bounds", " torch "].iter().all(|it| run.stdout.contains(it)), "{run:?}");
}
