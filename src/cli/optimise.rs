use super::options::{Input, Machine};
use super::output::Output;
use super::progress;
use rung::internal::limits;
use rung::optimise::{Budget, Options};
use rung::report::optimise::OptimiseReport;
use rung::{Cause, Progress, Result};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// Write a cheaper trace with the same outputs, by placing each value and searching over copies and order
#[derive(clap::Args)]
#[command(after_help = "\
Ctrl-C ends the search and writes the best trace so far. A second Ctrl-C writes nothing.

Examples:
  rung optimise schedules/examples/naive.rung -p n=4 --steps 100000 -o product.ir
  rung optimise schedules/matmul/multilevel.rung --seconds 0 -o placed.ir")]
pub struct Optimise {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Write the trace here
    #[arg(short, long, value_name = "FILE.ir")]
    output: PathBuf,
    /// Search for this long. 0 only places the values
    #[arg(long, default_value_t = 10)]
    seconds: u32,
    /// Try so many changes in each chain instead, which makes the result repeat exactly
    #[arg(long, conflicts_with = "seconds", value_parser = clap::value_parser!(u64).range(..=limits::OPTIMISING_STEPS))]
    steps: Option<u64>,
    /// Searches to run side by side [default: one for each core, or 4 with --steps]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    chains: Option<u16>,
    /// The seed of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Optimise {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.input.entry()?;
        let (budget, unit) = match self.steps {
            Some(steps) => (Budget::Steps(steps), Some("steps")),
            None => (Budget::Time(Duration::from_secs(self.seconds.into())), None),
        };
        let options =
            Options { model: self.machine.model, budget, seed: self.seed, chains: self.chains.map(usize::from) };
        let progress = cancelled_by_ctrl_c()?;
        output.show(&progress::watching(&progress, unit, || {
            OptimiseReport::make(&entry, &options, &self.output, &progress)
        })?)
    }
}

fn cancelled_by_ctrl_c() -> Result<Arc<Progress>> {
    let progress = Arc::new(Progress::default());
    let shared = progress.clone();
    let handler = move || {
        if shared.check().is_err() {
            std::process::exit(INTERRUPTED);
        }
        shared.cancel();
    };
    ctrlc::set_handler(handler).map_err(|error| Cause::Unsupported.error(format!("cannot catch Ctrl-C: {error}")))?;
    Ok(progress)
}
