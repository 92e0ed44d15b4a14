//! What cudalint knows at a program's probes.

use std::collections::HashMap;
use std::path::PathBuf;

use cudalint_analyzer::lint;
use cudalint_base::source::Span;
use cudalint_events::When;
use cudalint_events::finding::Severity;
use cudalint_events::sighting::{Content, Number, Sighting};
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_rules::{RULES, Selection};

use super::probe::{Answers, Probe};

/// With cudalint's errors, each of which is false, since the programs are correct.
pub fn answers(text: &str, probes: &[Probe]) -> (Answers, Vec<String>) {
    let path = PathBuf::from("/libraries/program.cu");
    let files = HashMap::from([(path.clone(), text.as_bytes().to_vec())]);
    let mut project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
    let file = project.sources.id(&path);
    let starts = Vec::from_iter([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)));
    let span = |line: usize| Span { file, start: starts[line - 1], end: *starts.get(line).unwrap_or(&u32::MAX) };
    let line_of = |span: Span| starts.partition_point(|start| *start <= span.start);
    project.watched = probes.iter().map(|probe| span(probe.line)).collect();
    project.watched.dedup();
    let rules = Vec::from_iter(RULES.iter().copied().filter(|rule| rule.enabled_by_default));
    let outcome = lint(&project, &[file], &Selection::of(&rules), &|_, _| {});

    let mut answers = Answers::new();
    for Probe { line, name, .. } in probes {
        let is_here = |it: &&Sighting| it.when == When::After && it.is_exact && line_of(it.statement) == *line;
        let here = || outcome.sightings.iter().filter(is_here);
        let last = here().map(|it| it.statement.end).max();
        let held = here().filter(|it| Some(it.statement.end) == last).flat_map(|it| &it.variables);
        for (_, content) in held.filter(|(own, _)| own == name) {
            answers.entry((*line, name.clone())).or_default().push(show(content));
        }
    }
    let errors = outcome.findings.iter().filter(|it| it.severity == Severity::Error);
    (answers, errors.map(|it| format!("{}: cudalint reports {}", line_of(it.span), it.message)).collect())
}

fn show(content: &Content) -> String {
    let number = |number: Number| if let Number::Exactly(it) = number { it.to_string() } else { "?".into() };
    match content {
        Content::Null => "null".into(),
        Content::Number(value) => number(*value),
        Content::Memory(memory) => match (memory.ended, memory.kind, memory.offset) {
            (Some(_), ..) => "freed".into(),
            (_, None, _) => "?".into(),
            (_, Some(kind), Number::Exactly(0)) => format!("{kind:?}[{}]", number(memory.extent)).to_lowercase(),
            (_, Some(kind), offset) => format!("{kind:?}[{}]+{}", number(memory.extent), number(offset)).to_lowercase(),
        },
        Content::Unknown | Content::Unset => "?".into(),
    }
}
