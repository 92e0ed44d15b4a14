//! Each test is a small program with its findings marked inline. `harness.rs` lists the marks.

mod barriers;
mod captures;
mod configurations;
mod containers;
mod fixtures;
mod founding;
mod graph_updates;
mod harness;
mod kernel_bounds;
mod language;
mod launches;
mod limits;
mod objects;
mod orderings;
mod probes;
mod silence;
mod statuses;
mod streams;

use harness::{check, check_files, check_with, findings};
