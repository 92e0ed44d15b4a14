//! Events in, findings out: one file a rule.
//!
//! Internal to cudalint: nothing here is a stable interface.

mod attribution;
mod barriers;
mod catalog;

mod collector;
mod configurations;
mod coverage;
mod draft;
mod finding;
mod fixes;
mod gate;
mod graphs;
mod kinds;
mod launches;
mod lifetimes;
mod recovery;
mod report;
mod rivals;
mod run;
mod schedule;
mod sighting;
mod sizes;
mod statuses;
mod streams;
mod wording;

use std::time::Duration;

pub use catalog::RULES;
pub use coverage::Coverage;
use cudalint_analyzer::source::Skipped;
pub use finding::{Edit, Finding, Fix, Related, Severity, Step};
pub use run::lint;
pub use sighting::{Content, Memory, Number, Sighting};
pub use wording::assumption as describe_assumption;

pub struct Rule {
    pub name: &'static str,
    /// The highest severity that it reports.
    pub severity: Severity,
    pub enabled_by_default: bool,
    /// One line, with no full stop.
    pub summary: &'static str,
    /// Markdown paragraphs: the fault, the way out, and where the rule stays silent.
    pub explanation: &'static str,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Those that touch a named file, one for each cause, in order of path and place.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    pub skipped: Vec<Skipped>,
    /// What each path knows at the statements that the project watches.
    pub sightings: Vec<Sighting>,
    /// Time by phase, summed over threads.
    pub phases: Vec<(&'static str, Duration)>,
}

/// The stack that each thread of the rayon pool needs for [`lint`].
pub const STACK_BYTES: usize = 256 << 20;
