use super::options::{DataChoice, Machine, Parameters};
use super::output::Output;
use super::progress;
use rung::report::sweep::{SweepReport, SweepRequest};
use rung::sweep::Extras;
use rung::{Cause, Result};
use std::path::PathBuf;
use std::process::ExitCode;

/// Energy, floor and ratio of several schedules over a range
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung sweep schedules/examples/panel.rung schedules/matmul/multilevel.rung --over 'n=16..8192*2' --plot energy.svg
  rung sweep schedules/examples/panel.rung -p n=1024 --over rows=8..64+8 --over cols=8,16 --csv
  rung sweep schedules/mnist/small.yaml --over train=200..1000+400 --accuracy --download")]
pub struct SweepCommand {
    /// Schedules or manifests
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A parameter and its values, end included: `n=16..8192*2`, `n=4,16,100` or `rate=0.5..2+0.25`; at most twice
    #[arg(long, value_name = "NAME=RANGE", required = true)]
    over: Vec<String>,
    /// Also run each learner on pilot draws, and show its accuracy
    #[arg(long)]
    accuracy: bool,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    machine: Machine,
    /// Print the table as CSV
    #[arg(long)]
    csv: bool,
    /// Draw energy, floor and ratio on logarithmic axes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    data: DataChoice,
}

impl SweepCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if self.csv && output.json {
            return Err(Cause::Usage.error("give either `--csv` or `--json`"));
        }
        let (range, second) = match &self.over[..] {
            [only] => (only.parse()?, None),
            [first, second] => (first.parse()?, Some(second.parse()?)),
            _ => return Err(Cause::Usage.error("a sweep takes one or two parameters").hint("`rung tune` takes more")),
        };
        let request = SweepRequest {
            files: self.files,
            range,
            extras: Extras { second, accuracy: self.accuracy.then(|| self.data.data()) },
            settings: self.parameters.settings(),
            model: self.machine.model,
            csv: self.csv,
            plot: self.plot,
        };
        output.show(&progress::counting("sizes", |progress| SweepReport::make(&request, progress))?)
    }
}
