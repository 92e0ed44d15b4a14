//! The GitHub Action's shell steps, with the variables that a runner sets.

use std::fs;
use std::path::Path;

use crate::project::{BINARY, OVERRUN, Project, Run, UNCHECKED};

fn step(project: &Project, script: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = project.program("bash");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(".github/action").join(script));
    command.env("GITHUB_ACTIONS", "true").env("RUNNER_TEMP", project.path(".runner"));
    command.envs(variables.iter().copied()).output().unwrap().into()
}

fn lint(project: &Project, paths: &str, options: &str, sarif_file: &str) -> Run {
    let installed = project.path(".runner/cudalint/bin/cudalint");
    if !installed.exists() {
        fs::create_dir_all(installed.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(BINARY, installed).unwrap();
    }
    let inputs = [("INPUT_PATHS", paths), ("INPUT_OPTIONS", options), ("INPUT_SARIF_FILE", sarif_file)];
    step(project, "lint.sh", &inputs)
}

#[test]
fn findings_fail_the_step_and_still_give_sarif() {
    let project = Project::new(&[("my src/a.cu", OVERRUN), ("b.cu", UNCHECKED), ("c.cu", OVERRUN)]);
    let run = lint(&project, "'my src'\nb.cu", "--ignore unchecked-status", "out/found.sarif");
    assert!(run.status == 1 && run.stdout.lines().count() == 1, "{run:?}");
    assert!(run.stdout.starts_with("::error title=cudalint (copy-out-of-bounds),file=my src/a.cu,"), "{run:?}");
    let log: serde_json::Value = serde_json::from_str(&project.read("out/found.sarif")).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20src/a.cu");
}

#[test]
fn the_since_input_leaves_out_old_findings() {
    let project = crate::since::committed(&[("a.cu", OVERRUN)]);
    assert_eq!(lint(&project, "", "", "").status, 1);
    let inputs = [("INPUT_PATHS", ""), ("INPUT_OPTIONS", ""), ("INPUT_SARIF_FILE", ""), ("INPUT_SINCE", "HEAD")];
    assert_eq!(step(&project, "lint.sh", &inputs).status, 0);
}

#[test]
fn inputs_are_words_and_never_shell_code() {
    let project = Project::new(&[]);
    assert_eq!(lint(&project, "", "", "").status, 0);
    lint(&project, "'$(touch made)' --fix", "", "").assert_refused("cannot read --fix");
    assert!(!project.path("made").exists());
    let run = lint(&project, "it's", "", "");
    assert!(run.status == 2 && run.stdout.contains("the input 'paths' has a quote that is not closed"), "{run:?}");
}

#[test]
fn the_cache_key_follows_the_sources() {
    let names = ["Cargo.toml", "Cargo.lock", "src/a", "analyzer/a", "rules/a", "fixtures/a", "docs/a"];
    let project = Project::new(&names.map(|name| (name, "")));
    let variables =
        [("GITHUB_ACTION_PATH", "."), ("GITHUB_OUTPUT", "output"), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")];
    let key_after_changing = |name| {
        project.write(name, "changed");
        project.write("output", "");
        assert_eq!(step(&project, "key.sh", &variables).status, 0);
        project.read("output")
    };
    let first = key_after_changing("src/a");
    assert!(first.starts_with("key=cudalint-Linux-X64-"), "{first}");
    assert_eq!(key_after_changing("docs/a"), first);
    assert_ne!(key_after_changing("rules/a"), first);
}
