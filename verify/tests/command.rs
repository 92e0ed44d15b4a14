//! The command's behaviour on any machine, with or without a GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit status and all that was printed. The GPU, if there is one, is hidden.
fn verify(folder: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cudalint-verify"));
    let output = command.current_dir(folder).args(arguments).env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn with_no_gpu_and_no_nvcc_it_says_both_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for subcommand in [&[][..], &["confirm"]] {
        let (status, text) = verify(folder.path(), &[subcommand, &["--record", "r.tsv", "--nvcc", "gone"]].concat());
        assert_eq!(status, Some(2));
        assert!(["nothing was confirmed", "no GPU", "no nvcc"].iter().all(|words| text.contains(words)), "{text}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_unknown_rule_is_refused() {
    let (status, text) = verify(tempfile::tempdir().unwrap().path(), &["--rule", "leek"]);
    assert_eq!(status, Some(2));
    assert!(text.contains("\"leek\""), "{text}");
}

#[test]
fn a_file_that_is_no_record_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes"), "my notes\n").unwrap();
    for subcommand in ["confirm", "status"] {
        let (status, text) = verify(folder.path(), &[subcommand, "--record", "notes"]);
        assert_eq!(status, Some(2));
        assert!(text.contains("notes is no record"), "{text}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("notes")).unwrap(), "my notes\n");
}

#[test]
fn an_empty_record_confirms_no_rule() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("empty"), "").unwrap();
    let (status, text) = verify(folder.path(), &["status", "--record", "empty"]);
    assert_eq!(status, Some(i32::from(!cudalint_rules::RULES.is_empty())));
    assert_eq!(text.lines().count(), cudalint_rules::RULES.len() + 1);
    assert!(text.lines().last().unwrap().starts_with("0 confirmed, 0 stale"), "{text}");
}

#[test]
fn with_no_gpu_nothing_is_asked_or_recorded() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [&["model"][..], &["generate", "--seed", "1"], &["generate", "--seed", "1", "--record", "new"]] {
        let (status, text) = verify(folder.path(), arguments);
        assert_eq!(status, Some(2));
        assert!(text.contains("no GPU"), "{text}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn answers_are_never_written_over_a_file_nor_read_from_any_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes"), "my notes\n").unwrap();
    for (arguments, problem) in [
        (&["generate", "--seed", "1", "--record", "notes"][..], "notes exists already"),
        (&["generate", "--seed", "1", "--record", "gone/new"], "does not exist"),
        (&["replay", "notes"], "notes is no record"),
    ] {
        let (status, text) = verify(folder.path(), arguments);
        assert_eq!(status, Some(2));
        assert!(text.contains(problem), "{text}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("notes")).unwrap(), "my notes\n");
}
