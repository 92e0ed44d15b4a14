//! The `cudalint-verify` command.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use cudalint_verify::{confirm, diff, differential, generate, libraries, model, status};

/// Checks cudalint's claims. With no subcommand it runs `confirm`.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 everything agrees; 1 something does not; 2 the run itself failed.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    confirm: confirm::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run the fixtures and their twins on the GPU, and record those that do what they claim
    Confirm(confirm::Options),
    /// Put the analyzer's tables to the driver, and list each disagreement
    Model(model::Options),
    /// Put the probes of small programs to the models of std, Thrust, CUB, rmm and PyTorch, and to the real libraries
    Libraries(libraries::Options),
    /// Run random programs on the GPU, and compare each one's first failure with cudalint's first error
    Generate(generate::Options),
    /// Compare cudalint with the answers that `generate --record` wrote; needs no GPU
    Replay(generate::ReplayOptions),
    /// Run random programs on the CPU for every input, and list the errors in those that never fail; needs no GPU
    Differential(differential::Options),
    /// List the findings in which two builds differ, on a folder of corpora; needs no GPU
    Diff(diff::Options),
    /// List each rule as confirmed, stale or unconfirmed; needs no GPU
    Status(status::Options),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let agreed = match arguments.command.unwrap_or(Command::Confirm(arguments.confirm)) {
        Command::Confirm(options) => confirm::run(&options),
        Command::Model(options) => model::run(&options),
        Command::Libraries(options) => libraries::run(&options),
        Command::Generate(options) => generate::run(&options),
        Command::Replay(options) => generate::replay(&options),
        Command::Differential(options) => differential::run(&options),
        Command::Diff(options) => diff::run(&options),
        Command::Status(options) => status::run(&options),
    };
    match agreed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("cudalint-verify: {error:#}");
            ExitCode::from(2)
        }
    }
}
