//! `libraries`, as far as it goes with no GPU. It needs a C++ compiler.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

fn run(programs: &[&Path]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cudalint-verify"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).args(["libraries", "--no-gpu"]).args(programs);
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_models_agree_with_every_probe() {
    let (status, report) = run(&[]);
    assert_eq!(status, Some(0), "{report}");
    assert!(report.contains("confirmed  verify/libraries/std.cpp"), "{report}");
    assert!(report.contains("not run    verify/libraries/thrust.cu"), "{report}");
}

#[test]
fn a_wrong_probe_is_refuted_by_both() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("wrong.cpp");
    std::fs::write(&program, "int main() {\n    int *p = new int[2]; // probe: p = pageable[4]\n}\n").unwrap();
    let (status, report) = run(&[&program]);
    assert_eq!(status, Some(1));
    for who in ["cudalint", "the library"] {
        assert!(report.contains(&format!("2: `p` should be pageable[4], and {who} has pageable[8]")), "{report}");
    }
}
