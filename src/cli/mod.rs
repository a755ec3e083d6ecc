//! The command line. Each command parses its options, calls the library and presents the result.

mod board;
mod check;
mod dmd;
mod expand;
mod formula;
mod gap;
mod judge;
mod lower;
mod measure;
mod options;
mod output;
mod progress;
mod run;
mod score;
mod sweep;
mod tune;

use clap::{Parser, Subcommand};
use output::Output;
use rung::Cause;
use std::process::ExitCode;

/// Exact energy of parametric schedules, traces and loop files.
#[derive(Parser)]
#[command(name = "rung", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the error, as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Score(score::ScoreCommand),
    Check(check::Check),
    Expand(expand::Expand),
    Formula(formula::FormulaCommand),
    Run(run::Run),
    Lower(lower::Lower),
    Measure(measure::Measure),
    Judge(judge::Judge),
    Sweep(sweep::SweepCommand),
    Tune(tune::Tune),
    Board(board::Board),
    Dmd(dmd::Dmd),
}

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let message = error.to_string();
            return Output { json: true }.fail(&Cause::Usage.error(message.trim_start_matches("error: ").trim_end()));
        }
        Err(error) => error.exit(),
    };
    let output = Output { json: arguments.json };
    let outcome = match arguments.command {
        Command::Score(command) => command.run(output),
        Command::Check(command) => command.run(output),
        Command::Formula(command) => command.run(output),
        Command::Expand(command) => command.run(output),
        Command::Run(command) => command.run(output),
        Command::Lower(command) => command.run(output),
        Command::Measure(command) => command.run(output),
        Command::Judge(command) => command.run(output),
        Command::Sweep(command) => command.run(output),
        Command::Tune(command) => command.run(output),
        Command::Board(command) => command.run(output),
        Command::Dmd(command) => command.run(output),
    };
    outcome.unwrap_or_else(|error| output.fail(&error))
}
