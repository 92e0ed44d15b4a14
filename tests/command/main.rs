//! The command as its users meet it: a process, a folder of files, two streams and an exit status.

#[cfg(unix)]
mod action;
mod adoption;
mod cache;
mod coverage;
#[cfg(unix)]
mod fix_safety;
mod fixes;
mod fixtures;
mod formats;
mod inputs;
#[cfg(unix)]
mod lsp;
mod project;
mod refusals;
mod settings;
mod since;
