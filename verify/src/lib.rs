//! Checks cudalint's claims on a GPU.
//!
//! Internal to cudalint: nothing here is a stable interface. [`gpu`], [`toolkit`] and [`process`] know no fixture,
//! and serve every subcommand.

pub mod confirm;
pub mod gpu;
mod judge;
pub mod process;
mod record_file;
pub mod status;
pub mod toolkit;
