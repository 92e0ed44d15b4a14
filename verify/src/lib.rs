//! Checks cudalint's claims, on a GPU and against a mock runtime.
//!
//! Internal to cudalint: nothing here is a stable interface. [`gpu`], [`toolkit`], [`process`] and [`batch`] know no
//! fixture, and serve the subcommands that need a GPU.

pub mod batch;
pub mod confirm;
pub mod diff;
pub mod differential;
pub mod generate;
pub mod gpu;
mod judge;
pub mod libraries;
pub mod model;
pub mod process;
mod record_file;
mod report;
pub mod status;
pub mod toolkit;
mod torch;
