//! Runs the analysis of a project: schedules its units, tries their configurations, and recovers from panics.
//!
//! It knows no rule, prints nothing, and reads files only through the project's sources.

pub mod assumption;
mod configurations;
mod coverage;
pub mod engine;
pub mod event;
pub mod finding;
mod fixes;
pub mod hazard;
pub mod program;
mod recovery;
pub mod repair;
mod rivals;
mod run;
pub mod schedule;
pub mod sighting;

pub use self::coverage::Coverage;
pub use self::run::{Outcome, STACK_BYTES, lint};
