//! `diff`, with scripts that stand in for builds.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::json;
use tempfile::TempDir;

/// A script cannot be run while a process that another thread has forked still holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Each finding is a rule, a severity, a line and a column. The message names the build.
fn report(build: &str, findings: &[(&str, &str, u32, u32)]) -> String {
    let findings = findings.iter().map(|(rule, severity, line, column)| {
        json!({"rule": rule, "severity": severity, "path": "a.cu", "line": line, "column": column, "message": build})
    });
    json!({"findings": Vec::from_iter(findings)}).to_string()
}

/// The builds `old` and `new` print the file of their name in the corpus, and note their arguments there.
fn two_builds() -> TempDir {
    let _guard = ONE_AT_A_TIME.lock().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let kept = ("leak", "warning", 1, 1);
    let old = [kept, ("leak", "warning", 2, 1), ("double-free", "error", 5, 1), ("double-free", "error", 5, 9)];
    let new = [("leak", "warning", 1, 4), ("double-free", "warning", 5, 1), old[3], ("launch-limit", "error", 7, 1)];
    for (build, findings) in [("old", old), ("new", new)] {
        let script = folder.path().join(build);
        fs::write(&script, format!("#!/bin/sh\necho \"$@\" > arguments\ncat {build} || exit 2\nexit 1\n")).unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        for (corpus, findings) in [("corpora/differs", &findings[..]), ("corpora/same", &[kept])] {
            fs::create_dir_all(folder.path().join(corpus)).unwrap();
            fs::write(folder.path().join(corpus).join(build), report(build, findings)).unwrap();
        }
    }
    folder
}

/// The exit status, and the lines printed, with single spaces.
fn diff(folder: &Path, arguments: &str) -> (Option<i32>, Vec<String>) {
    let _guard = ONE_AT_A_TIME.lock().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cudalint-verify"));
    let output = command.current_dir(folder).arg("diff").args(arguments.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect())
}

#[test]
fn lists_and_counts_what_is_gone_new_or_of_another_severity() {
    let (status, lines) = diff(two_builds().path(), "old new corpora");
    assert_eq!(status, Some(1));
    let expected = [
        "error -> warning differs/a.cu:5: [double-free] new",
        "new error differs/a.cu:7: [launch-limit] new",
        "gone warning differs/a.cu:2: [leak] old",
        "",
        "rule old errors new errors old warnings new warnings gone new changed",
        "double-free 2 1 0 1 0 0 1",
        "launch-limit 0 1 0 0 0 1 0",
        "leak 0 0 3 2 1 0 0",
        "all 2 2 3 3 1 1 1",
    ];
    assert_eq!(lines[..expected.len()], expected);
}

#[test]
fn runs_the_chosen_corpora_with_the_arguments_given() {
    let folder = two_builds();
    assert_eq!(diff(folder.path(), "old new corpora --only same -- --select all").0, Some(0));
    let arguments = |corpus: &str| fs::read_to_string(folder.path().join(corpus).join("arguments")).ok();
    assert_eq!(arguments("corpora/same").as_deref(), Some("--format json --select all\n"));
    assert_eq!(arguments("corpora/differs"), None);
}

#[test]
fn saved_reports_stand_in_for_builds() {
    let folder = two_builds();
    let first = diff(folder.path(), "old new corpora --save-old before --save-new after");
    assert_eq!(first.0, Some(1));
    ["old", "new"].iter().for_each(|build| fs::remove_file(folder.path().join(build)).unwrap());
    assert_eq!(diff(folder.path(), "before after corpora"), first);
}

#[test]
fn a_build_that_fails_on_one_corpus_is_still_compared_on_the_others() {
    let folder = two_builds();
    fs::remove_file(folder.path().join("corpora/differs/new")).unwrap();
    let (status, lines) = diff(folder.path(), "old new corpora");
    assert_eq!(status, Some(2));
    assert!(lines.contains(&"leak 0 0 1 1 0 0 0".into()), "{lines:?}");
    assert_eq!(lines.last().unwrap(), "cudalint-verify: not compared: differs");
}

#[test]
fn what_is_missing_is_named() {
    let folder = two_builds();
    for (arguments, problem) in
        [("old gone corpora", "gone does not exist"), ("old new corpora --only sane", "no corpus \"sane\"")]
    {
        let (status, lines) = diff(folder.path(), arguments);
        assert!(status == Some(2) && lines[0].contains(problem), "{lines:?}");
    }
}
