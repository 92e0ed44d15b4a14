//! Everything before the analysis: which projects and files a run covers, and with which settings.

mod compile_commands;
mod config;
pub mod discover;
pub mod disk;
pub mod options;
mod patterns;
mod walk;
