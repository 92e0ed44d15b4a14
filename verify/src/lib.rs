//! Checks cudalint's claims on a GPU.
//!
//! Internal to cudalint: nothing here is a stable interface. [`gpu`], [`toolkit`], [`process`] and [`batch`] know no
//! fixture, and serve every subcommand.

pub mod batch;
pub mod confirm;
pub mod diff;
pub mod differential;
pub mod generate;
pub mod gpu;
mod judge;
pub mod model;
pub mod process;
mod record_file;
mod report;
pub mod status;
pub mod toolkit;
