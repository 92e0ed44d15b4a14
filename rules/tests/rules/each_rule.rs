//! The programs in `fixtures/RULE/tests/`, which are linted with that rule on, and never run.
//!
//! A file's name says what it shows: `reports-*.cu` a finding, `allows-*.cu` correct code that looks like the fault, and
//! `misses-*.cu` a fault that the rule is known not to find.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use cudalint_rules::RULES;

use crate::check_with;

fn programs(rule: &str) -> Vec<PathBuf> {
    // Cargo runs a test in its package's folder.
    let folder = fs::read_dir(Path::new("../fixtures").join(rule).join("tests"));
    folder.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn kind(program: &Path) -> &str {
    program.file_name().unwrap().to_str().unwrap().split('-').next().unwrap()
}

#[track_caller]
fn check_all(wanted: &str, marker: Option<&str>) {
    let fails = |rule: &'static str, program: &Path| {
        let source = fs::read_to_string(program).unwrap();
        catch_unwind(|| {
            let has =
                |marker: &str| source.lines().filter_map(|it| it.split_once(marker)).any(|it| it.1.contains(rule));
            println!("{}", program.display());
            assert!(marker.map_or(!has("// expect:") && !has("// missed:"), has), "its marks do not fit its name");
            check_with(&[rule], &[("main.cu", &source)]);
        })
        .is_err()
    };
    let all = RULES.iter().flat_map(|rule| programs(rule.name).into_iter().map(|it| (rule.name, it)));
    let failed: Vec<_> = all.filter(|(rule, it)| kind(it) == wanted && fails(rule, it)).map(|it| it.1).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn each_rule_reports_its_faults() {
    check_all("reports", Some("// expect:"));
}

#[test]
fn each_rule_allows_what_only_looks_like_them() {
    check_all("allows", None);
}

#[test]
fn known_misses_are_still_missed() {
    check_all("misses", Some("// missed:"));
}

#[test]
fn every_rule_has_a_program_that_it_reports_and_one_that_it_allows() {
    for rule in RULES {
        let programs = programs(rule.name);
        let kinds = Vec::from_iter(programs.iter().map(|it| kind(it)));
        assert!(kinds.contains(&"reports") && kinds.contains(&"allows"), "{}", rule.name);
        assert!(kinds.iter().all(|it| ["reports", "allows", "misses"].contains(it)), "{}: {kinds:?}", rule.name);
    }
}
