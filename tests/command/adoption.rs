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
