//! The `cudalint` command: it finds the files, hands them to the rules, and does everything after the findings.

mod args;
mod atomic;
mod cache;
mod catalog;
mod command;
mod completions;
mod contents;
mod coverage;
mod document;
mod escape;
mod explain;
mod fix;
mod input;
mod inspect;
mod locate;
mod lsp;
mod output;
mod panics;
mod paths;
mod progress;
mod report;
mod run;
mod triage;

use std::process::ExitCode;

use command::Status;
use cudalint_allocator as _;

fn main() -> ExitCode {
    let args = args::Args::from_command_line();
    panics::record();
    let status = match std::panic::catch_unwind(|| command::execute(&args)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            output::notices::error(&format!("{error:#}"));
            Status::Failed
        }
        Err(_) => {
            panics::describe().iter().for_each(|fault| output::notices::error(fault));
            Status::Failed
        }
    };
    ExitCode::from(status as u8)
}
