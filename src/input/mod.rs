//! Everything before the analysis: which projects and files a run covers, and with which settings.

mod config;
mod database;
pub mod discover;
pub mod disk;
pub mod options;
mod patterns;
pub mod revision;
pub mod roots;
mod tracked;
mod walk;
