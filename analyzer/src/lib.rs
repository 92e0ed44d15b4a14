//! Runs the analysis of a project: schedules its units, tries their configurations, and recovers from panics.
//!
//! It knows no rule, prints nothing, and reads files only through the project's sources.

mod alternatives;
mod configurations;
mod coverage;
mod fixes;
mod recovery;
mod run;
mod torch_fixes;

pub use cudalint_engine::LaunchCheck;

pub use self::coverage::Coverage;
pub use self::run::{Outcome, STACK_BYTES, Urgency, lint, lint_with};
