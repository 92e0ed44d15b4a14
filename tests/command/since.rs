//! `--since`: only what the work tree has brought.

use std::fs;

use crate::project::{OVERRUN, Project, Run, UNCHECKED, correct};

fn git(project: &Project, arguments: &str) {
    let mut git = project.program("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    let output = git.args(arguments.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

pub fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    ["init -q", "add -A", "commit -qm old"].iter().for_each(|it| git(&project, it));
    project
}

#[test]
fn old_findings_are_left_out_and_git_is_left_alone() {
    let project = committed(&[("a/a.cu", UNCHECKED), ("b/b.cu", &correct())]);
    let index = fs::read(project.path(".git/index")).unwrap();
    let run = project.run("--since HEAD");
    assert!(run.status == 0 && run.stdout.contains("no findings, apart from 1 that the revision has too"), "{run:?}");

    project.write(
        "a/a.cu",
        UNCHECKED.replace("  CHECK(cudaFree", "  int gap = 0;\n  cudaMemset(device, 0, 64);\n  CHECK(cudaFree"),
    );
    project.write("b/b.cu", OVERRUN);
    project.write("c/untracked.cu", UNCHECKED);
    let new = ["a/a.cu:8 unchecked-status", "b/b.cu:6 copy-out-of-bounds", "c/untracked.cu:6 unchecked-status"];
    assert_eq!(project.findings("--since HEAD"), new);
    assert_eq!(project.findings("--since HEAD --no-cache b"), new[1..2]);
    assert_eq!(fs::read(project.path(".git/index")).unwrap(), index);
}

#[test]
fn a_finding_is_followed_through_renames_and_edits() {
    let library = "#include <cuda_runtime.h>\nvoid clear(float* p) {\n  cudaMemset(p, 0, 64);\n  int done = 1;\n}\n";
    let project = committed(&[("a/a.cu", OVERRUN), ("b.cu", library), ("c.cu", &library.replace("clear", "wipe"))]);
    fs::remove_file(project.path("a/a.cu")).unwrap();
    project.write("moved/z.cu", format!("// moved\n{OVERRUN}"));
    project.write("b.cu", library.replace("clear", "reset"));
    project.write("c.cu", library.replace("clear", "wipe").replace("64", "128"));
    assert_eq!(project.findings("").len(), 3);
    assert_eq!(project.findings("--since HEAD"), [""; 0]);
}

#[test]
fn a_change_to_a_header_brings_the_faults_of_its_users() {
    let source = format!("#include \"count.def\"\n{}", OVERRUN.replace("16 *", "COUNT *"));
    let project = committed(&[("a.cu", &source), ("count.def", "#define COUNT 64\n")]);
    project.write("count.def", "#define COUNT 16\n");
    assert_eq!(project.findings("--since HEAD"), ["a.cu:7 copy-out-of-bounds"]);
}

#[test]
fn only_new_findings_are_fixed() {
    let project = committed(&[("a/a.cu", UNCHECKED)]);
    project.write("b/b.cu", UNCHECKED);
    assert_eq!(project.run("--since HEAD --fix").status, 0);
    assert!(project.read("a/a.cu") == UNCHECKED && project.read("b/b.cu").contains("CHECK(cudaMemset"));
}

#[test]
fn a_missing_revision_gets_the_way_out() {
    let project = committed(&[("a.cu", OVERRUN)]);
    project.run("--since mian").assert_refused("git knows no revision `mian`");
    project.run("--since=--output=x").assert_refused("git knows no revision");
    git(&project, "commit -qm new --allow-empty");
    git(&project, &format!("clone -q --depth 1 file://{} shallow", project.path("").display()));
    Run::of(project.command("--since HEAD~1").current_dir(project.path("shallow"))).assert_refused("fetch-depth: 0");
    Project::new(&[("a.cu", OVERRUN)]).run("--since HEAD").assert_refused("needs a git repository");
}

#[test]
fn a_clone_may_lack_the_files_that_are_no_code() {
    let project = committed(&[("a.cu", OVERRUN), ("data.bin", "data")]);
    let id = Run::from(project.program("git").args(["rev-parse", "HEAD:data.bin"]).output().unwrap()).stdout;
    fs::remove_file(project.path(&format!(".git/objects/{}/{}", &id[..2], id[2..].trim()))).unwrap();
    assert_eq!(project.run("--since HEAD").status, 0);
}

#[test]
fn a_fault_that_is_mended_hides_none_in_another_function() {
    let source = |load: &str, save: &str| {
        format!("void load() {{ {load}cudaDeviceSynchronize(); }}\nvoid save() {{ {save} }}\n")
    };
    let project = committed(&[("a.cu", &source("", ""))]);
    project.write("a.cu", source("(void)", "cudaDeviceSynchronize();"));
    assert_eq!(project.findings("--since HEAD"), ["a.cu:2 unchecked-status"]);
}

#[test]
fn one_named_file_tells_a_moved_function_from_a_copied_one() {
    let function = "static void wait() { cudaDeviceSynchronize(); }\n";
    let project = committed(&[("a.cu", function)]);
    project.write("b.cu", function);
    project.write("a.cu", format!("// edited\n{function}"));
    assert_eq!(project.findings("--since HEAD b.cu"), ["b.cu:1 unchecked-status"]);
    project.write("a.cu", "// moved\n");
    assert_eq!(project.findings("--since HEAD b.cu"), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_header_counts_behind_a_link_and_above_the_root() {
    let source = |header: &str| format!("#include \"{header}\"\n{}", OVERRUN.replace("16 *", "COUNT *"));
    let (linked, above) = (source("link.h"), source("../n.h"));
    let project =
        committed(&[("a.cu", &linked), ("sub/b.cu", &above), ("sub/cudalint.toml", ""), ("n.h", "#define COUNT 64\n")]);
    std::os::unix::fs::symlink("n.h", project.path("link.h")).unwrap();
    ["add -A", "commit -qm link"].iter().for_each(|it| git(&project, it));
    project.write("n.h", "#define COUNT 16\n");
    assert_eq!(project.findings("--since HEAD"), ["a.cu:7 copy-out-of-bounds", "sub/b.cu:7 copy-out-of-bounds"]);
}

#[test]
fn a_baseline_does_not_undo_a_rename() {
    let project = committed(&[("src/a.cu", OVERRUN), ("src/cudalint.toml", "")]);
    project.run("--write-baseline old.json");
    git(&project, "mv src lib");
    assert_eq!(project.findings("--since HEAD --baseline old.json"), [""; 0]);
}
