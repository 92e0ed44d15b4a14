//! From bytes to findings, with every rule on. libFuzzer stops at a panic before the analysis can catch it.

#![no_main]

use cudalint_analyzer::lint;
use cudalint_fuzz::{check_span, files, on_pool};
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_rules::{RULES, Selection};

fn analyze(input: &[u8]) {
    let (contents, paths) = files(input);
    let project = Project::new(Box::new(contents), paths.clone(), Settings::default());
    let sources = &project.sources;
    let named = paths.iter().map(|path| sources.id(path));
    let named: Vec<_> = named.filter(|&file| sources.text(file).is_ok() && project.uses_cuda(file)).collect();
    let outcome = lint(&project, &named, &Selection::of(RULES), &|_, _| {});
    outcome.skipped.iter().for_each(|skipped| check_span(sources, skipped.span));
    for finding in &outcome.findings {
        assert!(!finding.span.is_built_in(), "{finding:?} lies in no file of the user's");
        check_span(sources, finding.span);
        finding.related.iter().for_each(|related| check_span(sources, related.span));
        finding.fix.iter().flat_map(|fix| &fix.edits).for_each(|edit| check_span(sources, edit.span));
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_pool(|| analyze(input)));
