use super::options::{BackendChoice, DataChoice, Input};
use super::output::Output;
use super::progress;
use rung::Result;
use rung::report::run::{Probe, RunReport, RunRequest};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Execute a program
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  echo 1 2 3 4  5 6 7 8 | rung run schedules/examples/naive.rung -p n=2 --input -
  echo 3 1 2 0  7 5 6 4 | rung run schedules/examples/bitonic.rung -p n=4 -i - --instances 2 -o sorted.npy
  echo 1 2 3 4  5 6 7 8 | rung run schedules/examples/naive.rung -p n=2 -i - --watch C
  rung run schedules/mnist/small.yaml --seed 7 --first-nan --download")]
pub struct Run {
    #[command(flatten)]
    program: Input,
    /// The input words: .npy, .npz, JSON or plain numbers; several files are joined in order
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Run a learner on this draw of its task, and show its accuracy and confusion matrix
    #[arg(long, conflicts_with_all = ["input", "instances"])]
    seed: Option<u64>,
    /// Show what this buffer holds at the end of its last life, or with `NAME:0` of its first
    #[arg(long, value_name = "NAME")]
    watch: Vec<String>,
    /// Stop where arithmetic first gives a NaN, and show the line and the indices
    #[arg(long)]
    first_nan: bool,
    /// Write the output words here, as .npy, .json or plain numbers; .npz also takes the watched buffers
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Read and write integers as bit patterns under f32, as class labels are
    #[arg(long)]
    raw: bool,
    /// Run this many instances, whose inputs lie end to end, and give a row of output for each
    #[arg(long, value_name = "COUNT")]
    instances: Option<NonZeroUsize>,
    #[command(flatten)]
    backend: BackendChoice,
    #[command(flatten)]
    data: DataChoice,
}

impl Run {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.program.streamed()?;
        let watched = self.watch.iter().map(|text| text.parse()).collect::<Result<_>>()?;
        let request = RunRequest {
            inputs: self.input,
            output: self.output,
            raw: self.raw,
            instances: self.instances,
            backend: self.backend.backend,
            seed: self.seed,
            data: self.data.data(),
            probe: Probe { watched, first_nan: self.first_nan },
        };
        output.show(&progress::showing(|progress| RunReport::make(&entry, &request, progress))?)
    }
}
