//! Each test is a small program with its findings marked inline, as `// expect: rule other-rule`.

mod barriers;
mod captures;
mod fixtures;
mod founding;
mod graph_updates;
mod kernel_bounds;
mod launches;
mod limits;
mod objects;
mod silence;
mod statuses;
mod streams;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use cudalint_analyzer::project::Project;
use cudalint_analyzer::settings::Settings;
use cudalint_rules::{Finding, RULES, Rule, STACK_BYTES, lint};

/// A finding's file, line and rule.
type Place = (String, usize, String);

/// The findings of these rules, each with its place.
fn findings(files: &[(&str, &str)], wanted: impl Fn(&Rule) -> bool) -> Vec<(Place, Finding)> {
    let path = |name: &str| PathBuf::from("/project").join(name);
    let contents: HashMap<_, _> = files.iter().map(|(name, text)| (path(name), text.as_bytes().to_vec())).collect();
    let mut paths: Vec<_> = contents.keys().cloned().collect();
    paths.sort();
    let project = Project::new(Box::new(contents), paths.clone(), Settings::default());
    let named: Vec<_> = paths.iter().map(|path| project.sources.id(path)).collect();
    let rules: Vec<_> = RULES.iter().copied().filter(|rule| wanted(rule)).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap();
    let outcome = pool.install(|| lint(&project, &named, &rules, &|_, _| {}));
    assert_eq!(outcome.skipped, []);
    let placed = |finding: Finding| {
        let (name, text) =
            files.iter().find(|(name, _)| path(name) == project.sources.path(finding.span.file)).unwrap();
        let line = text[..finding.span.start as usize].matches('\n').count() + 1;
        ((name.to_string(), line, finding.rule.to_owned()), finding)
    };
    outcome.findings.into_iter().map(placed).collect()
}

/// Rules that nearly every short program draws. They are on only in a test that expects them somewhere.
const EVERYWHERE: [&str; 3] = ["unchecked-status", "unchecked-launch", "leak"];

#[track_caller]
fn check(source: &str) {
    check_files(&[("main.cu", source)]);
}

#[track_caller]
fn check_files(files: &[(&str, &str)]) {
    check_with(&[], files);
}

/// With these rules on too.
#[track_caller]
fn check_with(rules: &[&str], files: &[(&str, &str)]) {
    let mut expected = BTreeSet::new();
    for (name, text) in files {
        for (at, line) in text.lines().enumerate() {
            let rules = line.split_once("// expect:").map_or("", |(_, rules)| rules).split_whitespace();
            expected.extend(rules.map(|rule| (name.to_string(), at + 1, rule.to_owned())));
        }
    }
    let is_named = |rule: &Rule| rules.contains(&rule.name) || expected.iter().any(|(_, _, name)| name == rule.name);
    let found = findings(files, |rule| is_named(rule) || (rule.enabled_by_default && !EVERYWHERE.contains(&rule.name)));
    let messages: Vec<_> = found.iter().map(|(_, finding)| &finding.message).collect();
    assert_eq!(found.iter().map(|(place, _)| place.clone()).collect::<BTreeSet<_>>(), expected, "{messages:#?}");
}
