//! How each format looks, and that none lets the user's text act.

use std::time::Duration;

use cudalint_analyzer::LaunchCheck;
use cudalint_base::limits::Limit;
use insta::assert_snapshot;

use super::*;
use crate::coverage::{Coverage, Line};
use crate::document::Place;
use crate::document::tests::{document, place, places};
use crate::fix::Change;
use crate::report::tests::warning;
use crate::report::{Fix, Skip};
use crate::triage::identity;

fn repository() -> Repository<'static> {
    Repository { working: Some(Path::new("/project")), workspace: None, cwd: Path::new("/project/src") }
}

fn report_of(mut diagnostics: Vec<Diagnostic>) -> Report {
    diagnostics.sort_by(|a, b| a.order().cmp(&b.order()));
    identity::assign(&mut diagnostics, Path::new("/project"));
    Report { diagnostics, files: 2, ..Report::default() }
}

fn example() -> Report {
    let header = document("src/image.cuh", "float* make(int n) {\n  CHECK(cudaMalloc(&p, n));\n}\n");
    let file = document(
        "src/blur.cu",
        "void blur(int n) {\r\n\tcudaSetDevice(\r\n\t\t0);\r\n\tfloat* d = make(n);\r\n\r\n\
         \t/* é */ CHECK(cudaMemcpy(d, h, n * sizeof(float), kind));\r\n}\r\n",
    );
    let dropped = place(&file, "cudaSetDevice(\r\n\t\t0)");
    let at = |offset| Place::new(&file, offset..offset);
    let edits = vec![(at(dropped.range.start), "CHECK(".into()), (at(dropped.range.end), ")".into())];
    let unchecked = Diagnostic {
        message: "the status of `cudaSetDevice` is dropped".into(),
        fix: Some(Fix { message: "wrap it in `CHECK`".into(), edits }),
        ..warning("unchecked-status", dropped)
    };
    let overrun = Diagnostic {
        severity: Severity::Error,
        message: "copies `n * sizeof(float)` bytes into an allocation of `n` bytes".into(),
        related: vec![
            (place(&header, "cudaMalloc(&p, n)"), "`n` bytes allocated here".into()),
            (place(&file, "make(n)"), "returned here".into()),
        ],
        help: Some("multiply by `sizeof(float)`".into()),
        predicted: Some("cudaErrorInvalidValue"),
        ..warning("copy-out-of-bounds", place(&file, "cudaMemcpy(d, h, n * sizeof(float), kind)"))
    };
    let line = |line| Line { path: "src/table.cu".into(), line };
    Report {
        lines: 10,
        coverage: Coverage {
            api_calls: 4,
            api_calls_analyzed: 3,
            pointer_operands: 2,
            pointer_operands_resolved: 1,
            launches: [(LaunchCheck::Full, vec![line(4)]), (LaunchCheck::ExtentUnknown, vec![line(7), line(9)])].into(),
            cuts: [(Limit::Passes, [line(5)].into())].into(),
        },
        skipped: [Skip {
            path: "src/table.cu".into(),
            line: 3,
            reason: "too many tokens".into(),
            is_whole_file: false,
        }]
        .into(),
        phases: vec![("parse", Duration::from_millis(12))],
        ..report_of(vec![unchecked, overrun])
    }
}

fn concise_lines(report: &Report) -> String {
    report.diagnostics.iter().map(|diagnostic| concise(diagnostic) + "\n").collect()
}

#[test]
fn each_format() {
    let report = example();
    assert_snapshot!("text", text::render(&report, false, false).unwrap());
    assert_snapshot!("concise", concise_lines(&report));
    assert_snapshot!("json", json::render(&report).unwrap());
    assert_snapshot!(
        "github",
        github::annotations(&report, &repository()) + &github::summary(&report, &repository(), 9999)
    );
    assert_snapshot!("gitlab", gitlab::render(&report, &repository()).unwrap());
    assert_snapshot!("junit", junit::render(&report, &repository()).unwrap());
    assert_snapshot!("junit-clean", junit::render(&Report::default(), &repository()).unwrap());
    assert_snapshot!("stats", notices::statistics(&report, Duration::from_millis(20)).join("\n"));
}

#[test]
fn sarif_has_rules_places_fingerprints_and_fixes() {
    let log = sarif::render(&example(), &crate::catalog::tests::catalog(), &repository()).unwrap();
    let run = &serde_json::from_str::<serde_json::Value>(&log).unwrap()["runs"][0];
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(rule["help"]["markdown"].as_str().unwrap().contains("An explanation."));
    }
    assert_snapshot!("sarif", format!("{:#}", run["results"]));
}

#[test]
fn unchecked_calls_fold_and_errors_come_again_at_the_end() {
    let file = document("a.cu", &format!("overrun();\n{}lost(1);\nlost(2);\nother();\n", "dropped();\n".repeat(7)));
    let mut diagnostics: Vec<_> =
        places(&file, "dropped()").into_iter().map(|at| warning("unchecked-status", at)).collect();
    diagnostics.extend(places(&file, "lost").into_iter().map(|at| warning("leak", at)));
    diagnostics.push(Diagnostic { function: "helper", ..warning("unchecked-status", place(&file, "other()")) });
    diagnostics
        .push(Diagnostic { severity: Severity::Error, ..warning("copy-out-of-bounds", place(&file, "overrun()")) });
    assert_snapshot!("folded", text::render(&report_of(diagnostics), false, false).unwrap());
}

#[test]
fn a_huge_line_is_cut_round_the_finding() {
    let filler = "é, ".repeat(200_000);
    let file = document("a.cu", &format!("first {filler} fault() {filler} last"));
    let related = ["first", "last"].map(|word| (place(&file, word), format!("the {word} word"))).into();
    let report = report_of(vec![Diagnostic { related, ..warning("leak", place(&file, "fault()")) }]);
    assert_snapshot!("huge_line", text::render(&report, false, true).unwrap());
}

#[test]
fn a_place_may_be_anywhere() {
    let file = document("a.cu", "é\x1b##[\r\n\n\tb");
    for start in 0..=file.text.len() {
        for end in start..=file.text.len() {
            let report = report_of(vec![warning("leak", Place::new(&file, start..end))]);
            assert!(text::render(&report, false, true).unwrap().contains("a.cu:"), "{start}..{end}");
        }
    }
}

fn awkward() -> Report {
    let awkward = "\n::error::a%,\r```\x1b[2J\u{9b}##[group]<img>\u{202e}";
    let file = document(&format!("::warning::{awkward}.cu"), &format!("fault(\"{}\");", &awkward[1..]));
    let related = vec![(place(&file, "<img>"), awkward.into())];
    let finding = warning("leak", place(&file, "fault"));
    report_of(vec![Diagnostic { message: awkward.into(), help: Some(awkward.into()), related, ..finding }])
}

#[test]
fn names_and_source_stay_text_in_every_format() {
    let report = awkward();
    let annotations = github::annotations(&report, &repository());
    let summary = github::summary(&report, &repository(), 9999);
    assert_eq!(annotations.lines().count(), 1);
    assert!(annotations.contains(",file=%3A%3Awarning%3A%3A%0A%3A%3Aerror%3A%3Aa%25%2C%0D```"), "{annotations}");
    assert_eq!(summary.lines().filter(|line| line.trim_start().starts_with("```")).count(), 2);
    for output in [
        text::render(&report, false, false).unwrap(),
        concise_lines(&report),
        json::render(&report).unwrap(),
        sarif::render(&report, &crate::catalog::tests::catalog(), &repository()).unwrap(),
        annotations.replacen("::warning ", "", 1),
        summary,
    ] {
        assert!(!output.contains(['\r', '\x1b', '\u{9b}', '\u{202e}']) && !output.contains("##["), "{output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{output}");
    }
}

#[test]
fn github_output_keeps_within_its_limits() {
    let file = document("a.cu", &"lost();\n".repeat(400));
    let long = |at| Diagnostic { message: "é".repeat(5000), ..warning("leak", at) };
    let report = report_of(places(&file, "lost()").into_iter().map(long).collect());
    let annotations = github::annotations(&report, &repository());
    assert!(annotations.lines().all(|line| line.rsplit("::").next().unwrap().chars().count() == 4096));

    let summary = tempfile::NamedTempFile::new().unwrap();
    fs::write(&summary, "earlier\n".repeat(50_000)).unwrap();
    github::append_summary(summary.path(), &report, &repository()).unwrap();
    let text = fs::read_to_string(&summary).unwrap();
    let listed = text.lines().filter(|line| line.starts_with("warning: ")).count();
    assert!(text.starts_with("earlier\n") && listed > 0 && text.len() <= 1 << 20);
    assert!(text.ends_with(&format!("```\n\nThe log has {} more findings.\n", 400 - listed)));
}

#[test]
fn a_patch_is_exact_in_a_pipe_and_inert_elsewhere() {
    let original = "::end-of-patch::\x1b\r\nf();\r\n";
    let bytes = original.replace("f()", "C(f())").into_bytes().into();
    let changes = [Change { name: "a\n.cu".into(), original: original.as_bytes().into(), bytes, fixes: 1 }];
    let render = |terminal, github| String::from_utf8(patch::render(&changes, terminal, github).unwrap()).unwrap();
    let exact =
        "--- \"a/a\\012.cu\"\n+++ \"b/a\\012.cu\"\n@@ -1,2 +1,2 @@\n ::end-of-patch::\x1b\r\n-f();\r\n+C(f());\r\n";
    assert_eq!(render(false, false), exact);
    assert_eq!(render(true, false), exact.replace('\r', "").replace('\x1b', r"\u{1b}"));
    let token = "end-of-patchend-of-patch";
    assert_eq!(render(false, true), format!("::stop-commands::{token}\n{exact}::{token}::\n"));
}

#[test]
fn sarif_keeps_the_most_severe_of_too_many_results() {
    let here = place(&document("a.cu", "f();"), "f");
    let mut diagnostics = vec![warning("unchecked-status", here.clone()); 25_000];
    diagnostics.push(warning("leak", here.clone()));
    diagnostics.push(Diagnostic { severity: Severity::Error, ..warning("unchecked-launch", here) });
    let report = Report { diagnostics, ..Report::default() };

    let log = sarif::render(&report, &crate::catalog::tests::catalog(), &repository()).unwrap();

    let count = |rule: &str| log.matches(&format!("\"ruleId\": \"{rule}\"")).count();
    assert_eq!(["unchecked-status", "leak", "unchecked-launch"].map(count), [24_998, 1, 1]);
    assert!(log.contains("the 25000 most severe of 25002 findings"));
}
