//! Living with old findings: ignore comments and baselines.

use crate::project::{OVERRUN, Project, Run, UNCHECKED, correct};

#[test]
fn a_comment_hides_a_finding_until_the_fault_is_mended() {
    let commented =
        |source: &str| source.replace("Device));", "Device));  // cudalint: ignore[copy-out-of-bounds] known");
    let project = Project::new(&[("a.cu", &commented(OVERRUN)), ("b.cu", &commented(&correct()))]);
    assert_eq!(project.findings(""), ["b.cu:6 unused-suppression"]);
    assert_eq!(project.run("--ignore copy-out-of-bounds").status, 0);
}

#[test]
fn a_baseline_hides_old_findings_and_reports_new_ones() {
    let project = Project::new(&[("src/a.cu", UNCHECKED), ("src/b.cu", OVERRUN)]);
    let written = project.run("--write-baseline old.json");
    assert_eq!((written.status, written.stderr.as_str()), (0, "Recorded 2 findings in old.json.\n"));

    project.write("src/b.cu", format!("// moved\n\n{}", OVERRUN.replace("device, host", "device,\n      host")));
    assert_eq!(project.run("--baseline old.json").status, 0);
    let from_below = Run::of(project.command("--baseline ../old.json b.cu").current_dir(project.path("src")));
    assert_eq!(from_below.status, 0, "{from_below:?}");

    project.write(
        "src/a.cu",
        UNCHECKED.replace("  CHECK(cudaFree", "  int gap = 0;\n  cudaMemset(device, 0, 64);\n  CHECK(cudaFree"),
    );
    assert_eq!(project.findings("--baseline old.json"), ["src/a.cu:8 unchecked-status"]);
}

#[test]
fn a_configured_baseline_can_be_written_before_it_exists() {
    let project = Project::new(&[("cudalint.toml", "baseline = 'old.json'"), ("a.cu", UNCHECKED)]);
    assert_eq!(project.run("--write-baseline old.json").status, 0);
    assert!(project.run("").stdout.contains("no findings, apart from 1 in the baseline"));
}

const BUFFER: &str = include_str!("../samples/callers-v1/buffer.cuh");
const CALLERS: &str = include_str!("../samples/callers-v1/old.cu");
const NEW_CALLER: &str = "#include \"buffer.cuh\"\nvoid third() {\n  Buffer(10).upload(std::vector<float>(40));\n}\n";

#[test]
fn a_new_faulty_caller_of_an_old_class_is_reported_in_its_own_file() {
    let project =
        Project::new(&[("cudalint.toml", "baseline = 'old.json'"), ("buffer.cuh", BUFFER), ("old.cu", CALLERS)]);
    assert_eq!(project.run("--write-baseline old.json").status, 0);
    project.write("new.cu", NEW_CALLER);
    for named in ["", "--force-exclude new.cu", "buffer.cuh"] {
        assert_eq!(project.findings(named), ["new.cu:3 copy-out-of-bounds"]);
    }
}

/// The samples stand for files that users have: the first release wrote `baseline.json` for the sources beside it.
#[test]
fn a_baseline_of_the_first_release_hides_what_it_hid() {
    let project = Project::new(&[("buffer.cuh", BUFFER), ("old.cu", CALLERS), ("other/a.cu", "")]);
    project.write("latin1.cu", include_bytes!("../samples/callers-v1/latin1.cu"));
    project.write("old.json", include_str!("../samples/callers-v1/baseline.json"));
    assert_eq!(project.findings("--select copy-out-of-bounds").len(), 2);
    for arguments in
        ["--write-baseline old.json other", "--write-baseline old.json buffer.cuh", "--write-baseline old.json"]
    {
        assert_eq!(project.findings("--baseline old.json"), [""; 0]);
        assert_eq!(project.run(arguments).status, 0);
    }
    project.write("new.cu", NEW_CALLER);
    assert_eq!(project.findings("--baseline old.json"), ["new.cu:3 copy-out-of-bounds"]);
}

#[test]
fn a_comment_works_at_the_caller_or_at_the_failing_call() {
    let ignored =
        |text: &str, end: &str| text.replacen(end, &format!("{end} // cudalint: ignore[copy-out-of-bounds]"), 1);
    let rules = "--select copy-out-of-bounds,unused-suppression";
    let project = Project::new(&[("buffer.cuh", BUFFER), ("old.cu", &ignored(CALLERS, "b.upload(h);"))]);
    assert_eq!(project.findings(rules), ["old.cu:10 copy-out-of-bounds"]);
    let project = Project::new(&[("buffer.cuh", &ignored(BUFFER, "Device);")), ("old.cu", CALLERS)]);
    for named in ["", "old.cu", "buffer.cuh"] {
        assert_eq!(project.findings(&format!("{rules} {named}")), [""; 0]);
    }
}

#[test]
fn writing_a_baseline_keeps_the_entries_that_the_run_did_not_look_at() {
    let files = [
        ("cudalint.toml", "baseline = 'old.json'"),
        ("a/a.cu", UNCHECKED),
        ("a/gone.cu", OVERRUN),
        ("b/b.cu", OVERRUN),
    ];
    let project = Project::new(&files);
    project.run("--write-baseline old.json");
    let whole = project.read("old.json");
    let from_below = |arguments| Run::of(project.command(arguments).current_dir(project.path("a")));
    project.run("--write-baseline old.json a");
    project.run("--write-baseline old.json --select leak");
    project.run("--write-baseline old.json --exclude b");
    from_below("--write-baseline ../old.json");
    assert_eq!(project.read("old.json"), whole);

    project.write("old.json", whole.replace("[\n", "[\n<<<<<<< HEAD\n=======\n>>>>>>> other\n"));
    std::fs::remove_file(project.path("a/gone.cu")).unwrap();
    let run = project.run("--write-baseline old.json a");
    assert_eq!(run.stderr, "Recorded 1 finding in old.json, and kept 1 of other paths or rules.\n");
    assert_eq!((project.run("").status, project.read("old.json").contains("gone.cu")), (0, false));
}

#[test]
fn a_baseline_holds_for_a_named_submodule_and_in_a_copy_without_git() {
    let config = "baseline = 'old.json'";
    let project =
        Project::new(&[("cudalint.toml", config), ("sub/a.cu", OVERRUN), ("sub/.git", "gitdir: ../.git/modules/sub")]);
    project.run("--write-baseline old.json");
    assert_eq!([project.run("sub").status, project.run("sub/a.cu").status], [0, 0]);

    let project = Project::new(&[("gpu/cudalint.toml", config), ("gpu/a.cu", OVERRUN)]);
    project.run("--write-baseline gpu/old.json gpu");
    std::fs::remove_dir(project.path(".git")).unwrap();
    std::fs::rename(project.path("gpu"), project.path("copy")).unwrap();
    assert_eq!(project.run("copy").status, 0);
}

#[test]
fn a_baseline_holds_from_any_folder_where_nothing_marks_the_project() {
    let project = Project::new(&[("gpu/src/a.cu", OVERRUN)]);
    std::fs::remove_dir(project.path(".git")).unwrap();
    let status = |folder: &str, arguments: &str| {
        project.command(arguments).current_dir(project.path(folder)).output().unwrap().status.code()
    };
    status("gpu/src", "--write-baseline ../old.json");
    assert_eq!([status("gpu", "--baseline old.json"), status("", "--baseline gpu/old.json gpu")], [Some(0); 2]);
}

#[test]
fn writing_a_baseline_keeps_the_entries_of_a_submodule_that_is_not_checked_out() {
    let project = Project::new(&[("a.cu", OVERRUN), ("sub/b.cu", OVERRUN)]);
    project.run("--write-baseline old.json");
    std::fs::remove_file(project.path("sub/b.cu")).unwrap();
    project.run("--write-baseline old.json");
    assert!(project.read("old.json").contains("sub/b.cu"));
}
