//! The command line. Each command parses its options, calls the library and presents the result.

mod board;
mod check;
mod completions;
mod dmd;
mod draw;
mod expand;
mod formula;
mod guide;
mod judge;
mod lower;
mod lsp;
mod measure;
mod names;
mod optimise;
mod options;
mod output;
mod progress;
mod run;
mod score;
mod shipped;
mod sweep;
mod tune;

pub use guide::GUIDE;

use clap::{Parser, Subcommand};
use output::Output;
use rung::Cause;
use rung::shipped::{SCHEDULES, STDLIB};
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Tells the allocator that a lack of memory must be reported as JSON too.
pub static WANTS_JSON: AtomicBool = AtomicBool::new(false);

/// Exact energy of parametric schedules, traces and loop files.
#[derive(Parser)]
#[command(
    name = "rung",
    version,
    after_help = "\
Examples:
  rung schedules --copy       # writes ./schedules, which the examples of every command use
  rung score schedules/matmul/multilevel.rung -p n=8192
  rung help score"
)]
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
    Draw(draw::Draw),
    Lower(lower::Lower),
    Measure(measure::Measure),
    Judge(judge::Judge),
    Sweep(sweep::SweepCommand),
    Tune(tune::Tune),
    #[command(visible_alias = "optimize")]
    Optimise(optimise::Optimise),
    Board(board::Board),
    Dmd(dmd::Dmd),
    /// List, print or copy out the schedules and manifests that come with rung
    #[command(after_help = "\
Examples:
  rung schedules
  rung schedules strassen > mine.rung
  rung schedules --copy")]
    Schedules(shipped::Shipped),
    /// List, print or copy out the modules of the standard library
    #[command(after_help = "\
Examples:
  rung stdlib
  rung stdlib linalg")]
    Stdlib(shipped::Shipped),
    Guide(guide::Guide),
    Completions(completions::Completions),
    Lsp(lsp::Lsp),
}

/// `words` begins with the name of the program.
pub fn main(words: &[OsString]) -> ExitCode {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--json") => {
            let message = error.to_string();
            return Output { json: true }.fail(&Cause::Usage.error(message.trim_start_matches("error: ").trim_end()));
        }
        Err(error) => error.exit(),
    };
    let output = Output { json: arguments.json };
    // Standard output gets its buffer now, while there is memory for it.
    drop(std::io::stdout().lock());
    WANTS_JSON.store(output.json, Relaxed);
    let outcome = match arguments.command {
        Command::Score(command) => command.run(output),
        Command::Check(command) => command.run(output),
        Command::Formula(command) => command.run(output),
        Command::Expand(command) => command.run(output),
        Command::Run(command) => command.run(output),
        Command::Draw(command) => command.run(output),
        Command::Lower(command) => command.run(output),
        Command::Measure(command) => command.run(output),
        Command::Judge(command) => command.run(output),
        Command::Sweep(command) => command.run(output),
        Command::Tune(command) => command.run(output),
        Command::Optimise(command) => command.run(output),
        Command::Board(command) => command.run(output),
        Command::Dmd(command) => command.run(output),
        Command::Schedules(command) => command.run(SCHEDULES, output),
        Command::Stdlib(command) => command.run(STDLIB, output),
        Command::Guide(command) => command.run(output),
        Command::Completions(command) => command.run(output),
        Command::Lsp(command) => Ok(command.run()),
    };
    outcome.unwrap_or_else(|error| output.fail(&error))
}
