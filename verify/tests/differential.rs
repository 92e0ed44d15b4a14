//! `differential`, from seed to report. It needs a C++ compiler.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit status and all that was printed.
fn differential(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cudalint-verify"));
    command.current_dir(folder).args([
        "differential",
        "--cache",
        concat!(env!("CARGO_TARGET_TMPDIR"), "/differential"),
    ]);
    let output = command.args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// The number at the start of the line that holds `words`.
fn figure(report: &str, words: &str) -> usize {
    let line = report.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("{report}"));
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// Writes `build`, a stand-in for cudalint that has a finding wherever a file mentions managed memory.
fn install_build(folder: &Path, severity: &str) {
    let finding =
        format!(r#"{{"rule":"r", "severity":"{severity}", "path":"p", "line":1, "column":1, "message":"managed"}}"#);
    let script = format!(
        "#!/bin/sh\nif grep -q cudaMallocManaged *; then found='{finding}'; fi\n\
         echo \"{{\\\"findings\\\": [$found]}}\"\n"
    );
    fs::write(folder.join("text"), script).unwrap();
    // Another process writes the script, which could not be run while a fork of this one held it open.
    assert!(Command::new("install").current_dir(folder).args(["text", "build"]).status().unwrap().success());
}

#[test]
fn no_program_that_never_fails_draws_an_error() {
    let (status, report) = differential(tempfile::tempdir().unwrap().path(), "--seed 1 --count 400 --shrink 2");
    assert_eq!(status, Some(0), "{report}");
    // Silence would pass too.
    assert!(figure(&report, "fail and draw an error") > figure(&report, "fail and draw no error"), "{report}");
}

#[test]
fn a_build_that_distrusts_managed_memory_is_caught_with_a_small_program() {
    let folder = tempfile::tempdir().unwrap();
    install_build(folder.path(), "error");
    let (status, report) = differential(folder.path(), "--seed 1 --count 400 --binary build --shrink 3 --save small");
    assert_eq!(status, Some(1), "{report}");
    assert!(report.contains(" 0 not judged") && !report.contains("FLAW OF THE GRAMMAR"), "{report}");
    let failing = figure(&report, "fail and draw an error") + figure(&report, "fail and draw no error");
    assert!((40..200).contains(&failing), "{report}");
    assert_eq!(figure(&report, "draw a false error"), report.matches("FALSE ERROR").count());
    let saved = Vec::from_iter(fs::read_dir(folder.path().join("small")).unwrap());
    let [Ok(file)] = &saved[..] else { panic!("{report}") };
    let text = fs::read_to_string(file.path()).unwrap();
    assert!(text.contains(": managed\n// never fails\n") && report.contains(&text), "{report}");
}

#[test]
fn no_library_that_never_fails_draws_an_error() {
    let (status, report) =
        differential(tempfile::tempdir().unwrap().path(), "--libraries --seed 1 --count 300 --shrink 0");
    assert_eq!(status, Some(0), "{report}");
    // Silence would pass too.
    let caught = figure(&report, "fail and draw an error") + figure(&report, "draw a warning of a fault");
    assert!(caught >= 20, "{report}");
}

#[test]
fn a_false_warning_is_saved_as_a_small_library_with_its_driver() {
    let folder = tempfile::tempdir().unwrap();
    install_build(folder.path(), "warning");
    let arguments = "--libraries --seed 1 --count 60 --binary build --shrink 1 --save small";
    let (status, report) = differential(folder.path(), arguments);
    assert_eq!(status, Some(0), "{report}");
    assert_eq!(figure(&report, "draw a false warning"), report.matches("false warning at").count());
    let saved = Vec::from_iter(fs::read_dir(folder.path().join("small")).unwrap());
    let [Ok(library)] = &saved[..] else { panic!("{report}") };
    let read = |name| fs::read_to_string(library.path().join(name)).unwrap();
    assert!(read("notes.txt").contains(": managed-member\n// never fails\n"), "{report}");
    assert!(read("driver.txt").contains("int main(") && report.contains(&read("library.h")), "{report}");
}

#[test]
fn a_missing_compiler_or_production_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, problem) in [("--compiler gone", "cannot run gone"), ("--without magic", "no such production")] {
        let (status, report) = differential(folder.path(), &format!("--seed 1 --count 1 {arguments}"));
        assert!(status == Some(2) && report.contains(problem), "{report}");
    }
}
