//! Events in, findings out: one file a rule.
//!
//! Internal to cudalint: nothing here is a stable interface.

mod attribution;
mod barriers;
mod catalog;
mod collector;
mod draft;
mod gate;
mod graphs;
mod kernel_calls;
mod kinds;
mod launches;
mod libraries;
mod lifetimes;
mod report;
mod schedule;
mod sighting;
mod sizes;
mod statuses;
mod streams;
mod threads;
mod torch;
mod wording;

pub use cudalint_events::finding::Severity;

pub use self::catalog::{GROUPS, RULES, Selection};
pub use self::wording::assumption as describe_assumption;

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
