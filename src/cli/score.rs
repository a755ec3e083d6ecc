use super::names::one_of;
use super::options::{Input, Machine};
use super::output::Output;
use rung::Result;
use rung::report::score::{ScoreReport, ScoreRequest};
use rung::score::By;
use std::path::PathBuf;
use std::process::ExitCode;

/// Exact energy, in closed form
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung score schedules/examples/panel.rung -p n=8192 -p rows=256 -p cols=128
  rung score schedules/examples/blur.rung --model grid --by line --top 3
  rung score schedules/mnist/original.yaml --json
  echo '1,2; mul 3,1,2; 3' | rung score -")]
pub struct ScoreCommand {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Split the energy into parts that sum to it, the dearest first
    #[arg(long, value_name = "PART", value_parser = one_of(By::ALL, By::name), ignore_case = true)]
    by: Option<By>,
    /// Show only so many of the dearest parts, and the sum of the rest
    #[arg(long, value_name = "COUNT", requires = "by")]
    top: Option<usize>,
    /// Show the reads beyond each radius against the fewest that the floor allows
    #[arg(long)]
    gap: bool,
    /// Draw where in memory the energy goes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl ScoreCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.input.streamed()?;
        let request =
            ScoreRequest { model: self.machine.model, by: self.by, top: self.top, gap: self.gap, plot: self.plot };
        let status = output.show(&ScoreReport::make(&entry, &request)?);
        // The process is about to end, and freeing a long program node by node takes a twentieth of its time.
        std::mem::forget(entry);
        status
    }
}
