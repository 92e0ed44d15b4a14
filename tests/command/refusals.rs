//! Runs that fail with status 2 and a message that names the cause.

use crate::project::{OVERRUN, Project, Run};

#[test]
fn bad_options_are_refused() {
    let project = Project::new(&[]);
    project.run("--frmat json").assert_refused("--format");
    project.run("--jobs 0").assert_refused("--jobs");
    project.run("-D =1").assert_refused("is not a macro's name");
    project.run("--exclude a[").assert_refused("--exclude: error parsing glob");
    project.run("--ignore unused-supression").assert_refused("the nearest is `unused-suppression`");
    project.run("--explain unused-supression").assert_refused("the nearest is `unused-suppression`");
    project.run("- a.cu").assert_refused("standard input cannot be linted together with other paths");
}

#[test]
fn missing_files_are_refused_by_name() {
    let project = Project::new(&[]);
    project.run("gone.cu").assert_refused("cannot read gone.cu");
    project.run("--config gone.toml").assert_refused("cannot read gone.toml");
    project.run("--baseline gone.json").assert_refused("cannot use the baseline gone.json");
    project.run("--compile-commands gone.json").assert_refused("cannot use gone.json");
}

#[test]
fn a_missing_path_costs_only_itself() {
    let run = Project::new(&[("a.cu", OVERRUN)]).run("--format json gone.cu a.cu");
    run.assert_refused("cannot read gone.cu");
    assert_eq!(run.findings(), ["a.cu:6 copy-out-of-bounds"]);
}

#[test]
fn a_bad_configuration_is_refused_with_its_line() {
    let project = Project::new(&[("cudalint.toml", "fail-on = 'error'\nexclud = []\n")]);
    project.run("").assert_refused("cudalint.toml:2: unknown field `exclud`");
    assert_eq!(project.run("--isolated").status, 0);
}

#[test]
fn a_damaged_baseline_is_refused_and_can_be_written_again() {
    let project = Project::new(&[("old.json", "{\"version\": 1, \"baseline\": [\n<<<<<<< HEAD\n")]);
    project.run("--baseline old.json").assert_refused("it holds an unresolved merge conflict");
    assert_eq!(project.run("--write-baseline old.json").status, 0);
    assert_eq!(project.run("--baseline old.json").status, 0);
}

#[test]
fn an_option_that_lacks_its_value_overwrites_nothing() {
    let project = Project::new(&[("a.cu", OVERRUN), ("package.json", "{}")]);
    project.run("--output-file a.cu").assert_refused("which is a source file");
    project.run("--write-baseline a.cu").assert_refused("which is a source file");
    project.run("--write-baseline package.json").assert_refused("which is not a baseline");
    assert_eq!([project.read("a.cu"), project.read("package.json")], [OVERRUN, "{}"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    Project::new(&[]).run("--format json --output-file /dev/full").assert_refused("cannot write to /dev/full");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::new(&[]);
    let run = Run::from(project.program(crate::project::BINARY).arg("--list-rules").stdout(writer).output().unwrap());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[test]
fn no_file_that_the_run_reads_is_overwritten() {
    let source = format!("#include \"sizes.def\"\n{OVERRUN}");
    let files = [
        ("a.cu", source.as_str()),
        ("k.hip", OVERRUN),
        ("tables/sizes.def", ""),
        ("cudalint.toml", "baseline = 'old.json'"),
        ("old.json", r#"{"version": 1, "baseline": []}"#),
        ("compile_commands.json", r#"[{"directory": ".", "file": "a.cu", "command": "nvcc @flags.rsp"}]"#),
        ("flags.rsp", ""),
        ("Makefile", ""),
        (".gitignore", ""),
    ];
    let project = Project::new(&files);
    for (name, text) in &files[1..] {
        project.run(&format!("--output-file {name} . k.hip")).assert_refused("which this run reads");
        if text.is_empty() {
            project.run(&format!("--write-baseline {name}")).assert_refused("which this run reads");
        }
        assert_eq!(project.read(name), *text);
    }
    std::fs::hard_link(project.path("a.cu"), project.path("report.txt")).unwrap();
    project.run("--output-file report.txt").assert_refused("which this run reads");
    for _ in 0..2 {
        assert_eq!(project.run("--output-file found.txt").status, 1);
    }
}
