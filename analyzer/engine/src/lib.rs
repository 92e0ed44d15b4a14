//! A bounded, path-sensitive symbolic execution of one unit. `docs/architecture.md` gives its invariants.
//!
//! - `entries` chooses the entry points, and runs each with an `Executor` of its own.
//! - `exec` evaluates C++. It tells the trackers what happens, and knows none of them by name.
//! - `model` stands in for the functions of CUDA and of other libraries.
//! - `track` keeps the facts that rules need beyond values and regions.
//! - `facts` finds what holds of a function or a variable on every path.

mod coverage;
mod entries;
mod exec;
mod facts;
mod model;
mod state;
#[cfg(test)]
mod testing;
mod track;
mod unit;

pub use self::coverage::{LaunchCheck, Summary};
pub use self::entries::analyze;
pub use self::facts::project::ProjectFacts;
