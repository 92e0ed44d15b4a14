//! Sets the analyzer's first error beside a GPU's first failure.
//!
//! Places are compared by step: a finding may sit on the failing call, or on the line of `main` that leads to it.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use cudalint_events::finding::Severity;
use cudalint_project::Project;
use cudalint_project::settings::Settings;
use cudalint_rules::{RULES, Selection};

use super::program::Source;
use crate::batch::Answer;

/// One of the analyzer's errors.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub line: usize,
    pub rule: &'static str,
    pub status: Option<&'static str>,
}

/// Must run on a thread with [`cudalint_analyzer::STACK_BYTES`] of stack.
pub fn predict(text: &str) -> Vec<Prediction> {
    let path = PathBuf::from("/generated/program.cu");
    let files = HashMap::from([(path.clone(), text.as_bytes().to_vec())]);
    let project = Project::new(Box::new(files), vec![path.clone()], Settings::default());
    let rules: Vec<_> = RULES.iter().copied().filter(|rule| rule.enabled_by_default).collect();
    let findings =
        cudalint_analyzer::lint(&project, &[project.sources.id(&path)], &Selection::of(&rules), &|_, _| {}).findings;
    let line = |offset: u32| 1 + text.bytes().take(offset as usize).filter(|byte| *byte == b'\n').count();
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|error| Prediction { line: line(error.span.start), rule: error.rule, status: error.predicted }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Clean,
    Predicted,
    /// A status predicted for a call that succeeds, or any error in a program that passes.
    FalseAlarm,
    Missed,
    WrongStatus,
    /// The GPU gave no status, or not the same one twice.
    NotJudged,
}

pub struct Comparison {
    pub verdict: Verdict,
    pub answer: Answer,
    /// The errors of the first step that has any.
    pub first_errors: Vec<Prediction>,
    /// The position of the step that the verdict is about.
    pub step: Option<usize>,
}

impl Comparison {
    pub fn new(source: &Source, answer: Answer, mut errors: Vec<Prediction>) -> Self {
        let position = |line| source.step_at(line).unwrap_or(usize::MAX);
        // An error with no status does not say that its call fails, so it may be the cause of a later failure.
        if let Answer::Fails { line, .. } = answer {
            errors.retain(|error| error.status.is_some() || position(error.line) >= position(line));
        }
        let flagged = errors.iter().map(|error| position(error.line)).min();
        errors.retain(|error| Some(position(error.line)) == flagged);
        let (verdict, step) = match (&answer, flagged) {
            (Answer::Crashes | Answer::Unstable, _) => (Verdict::NotJudged, None),
            (Answer::Passes, None) => (Verdict::Clean, None),
            (Answer::Passes, Some(_)) => (Verdict::FalseAlarm, flagged),
            (Answer::Fails { line, .. }, Some(step)) if step < position(*line) => (Verdict::FalseAlarm, flagged),
            (Answer::Fails { line, status }, _) if flagged.is_some() && flagged == source.step_at(*line) => {
                let statuses: Vec<_> = errors.iter().filter_map(|error| error.status).collect();
                let right = !statuses.is_empty() && statuses.iter().all(|predicted| predicted == status);
                (if right { Verdict::Predicted } else { Verdict::WrongStatus }, flagged)
            }
            (Answer::Fails { line, .. }, _) => (Verdict::Missed, source.step_at(*line)),
        };
        Self { verdict, answer, first_errors: errors, step: step.filter(|step| *step != usize::MAX) }
    }

    pub fn disagrees(&self) -> bool {
        matches!(self.verdict, Verdict::FalseAlarm | Verdict::Missed | Verdict::WrongStatus)
    }

    /// Whether another program shows this same disagreement, on whatever line.
    pub fn is_like(&self, other: &Self) -> bool {
        let rule = |it: &Self| it.first_errors.first().map(|error| error.rule);
        self.verdict == other.verdict
            && match (&self.answer, &other.answer) {
                _ if self.verdict == Verdict::FalseAlarm => rule(self) == rule(other),
                (Answer::Fails { status, .. }, Answer::Fails { status: other, .. }) => status == other,
                _ => false,
            }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let word = match self.verdict {
            Verdict::Clean | Verdict::Predicted => "agreed",
            Verdict::FalseAlarm => "FALSE ALARM",
            Verdict::Missed => "MISSED",
            Verdict::WrongStatus => "WRONG STATUS",
            Verdict::NotJudged => "not judged",
        };
        write!(f, "{word}; GPU: {}; cudalint:", self.answer)?;
        for Prediction { line, rule, status } in &self.first_errors {
            write!(f, " line {line}: {} ({rule})", status.unwrap_or("no status"))?;
        }
        f.write_str(if self.first_errors.is_empty() { " no error" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::{Program, Step};
    use super::Verdict::*;
    use super::*;

    /// Places are the texts of lines: steps `a` and `b`, of which `b` has a helper.
    fn verdict(failure: Option<&str>, errors: &[(&str, Option<&'static str>)]) -> Verdict {
        let a = Step { before: vec!["a".into()], ..Step::default() };
        let b = Step { before: vec!["b".into()], definitions: vec!["helper".into()], ..Step::default() };
        let source = Program { title: String::new(), steps: vec![a, b] }.source();
        let line = |text: &str| 1 + source.text.lines().position(|line| line.trim() == text).unwrap();
        let answer = failure.map_or(Answer::Passes, |text| Answer::Fails { line: line(text), status: "X".into() });
        let errors = errors.iter().map(|&(text, status)| Prediction { line: line(text), rule: "r", status });
        Comparison::new(&source, answer, errors.collect()).verdict
    }

    #[test]
    fn the_first_error_must_name_the_failing_step_and_its_status() {
        assert_eq!(verdict(None, &[]), Clean);
        assert_eq!(verdict(Some("helper"), &[("b", Some("X"))]), Predicted);
        assert_eq!(verdict(Some("a"), &[("helper", Some("Y")), ("a", Some("X"))]), Predicted);
        assert_eq!(verdict(Some("a"), &[("a", Some("X")), ("a", Some("Y"))]), WrongStatus);
        assert_eq!(verdict(Some("a"), &[("a", None)]), WrongStatus);
        assert_eq!(verdict(Some("a"), &[("b", Some("X"))]), Missed);
        assert_eq!(verdict(Some("a"), &[]), Missed);
        assert_eq!(verdict(Some("b"), &[("a", None)]), Missed);
    }

    #[test]
    fn an_error_that_the_gpu_does_not_bear_out_is_a_false_alarm() {
        assert_eq!(verdict(None, &[("a", None)]), FalseAlarm);
        assert_eq!(verdict(None, &[("return 0;", None)]), FalseAlarm);
        assert_eq!(verdict(Some("b"), &[("a", Some("X")), ("b", Some("X"))]), FalseAlarm);
    }
}
