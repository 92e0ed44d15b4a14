//! Runs the engine alone on a small program, for the tests of a tracker.

use std::collections::HashMap;
use std::path::PathBuf;

use cudalint_base::source::Span;
use cudalint_domain::Site;
use cudalint_events::{Event, Observer, PathView};
use cudalint_project::Project;
use cudalint_project::settings::Settings;

/// A site, and what a test makes of the event there.
type Described = Vec<(Site, String)>;

struct Recorder<F>(F, Vec<String>);

impl<F: Fn(&Event) -> Described> Observer for Recorder<F> {
    fn event(&mut self, event: &Event, path: &PathView) {
        for (site, what) in self.0(event) {
            let line = path.sources().snippet(Span { start: 0, end: site.span.start, ..site.span }).lines().count();
            let entry = format!("{line}: {what}");
            if !self.1.contains(&entry) {
                self.1.push(entry);
            }
        }
    }

    fn entry_ended(&mut self) -> Vec<Span> {
        Vec::new()
    }
}

/// What `describe` makes of a program's events, as `LINE: WHAT`, each once and in order. The first line that is not
/// empty is line 1, and every line must be indented.
pub fn events(source: &str, describe: impl Fn(&Event) -> Described) -> Vec<String> {
    let path = PathBuf::from("/project/main.cu");
    let files = HashMap::from([(path.clone(), source.trim_start_matches('\n').as_bytes().to_vec())]);
    let project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
    let mut recorder = Recorder(describe, Vec::new());
    crate::analyze(
        &project,
        &Default::default(),
        &project.jobs(&[project.sources.id(&path)], &[])[0],
        None,
        &mut recorder,
    );
    recorder.1
}

/// The name of an enum's variant.
pub fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

/// The kinds of observation about queued work.
pub fn observations(source: &str) -> Vec<String> {
    events(source, |event| match event {
        Event::Schedule { site, observations, .. } => {
            observations.iter().map(|it| ((*site).clone(), variant(it))).collect()
        }
        _ => Vec::new(),
    })
}
