use super::names::TaskName;
use super::options::{DataChoice, DrawChoice};
use super::output::Output;
use rung::Result;
use rung::report::draw::{DrawReport, DrawRequest};
use rung::tasks::Task;
use std::path::PathBuf;
use std::process::ExitCode;

/// Write out the data that a learning task gives for one seed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung draw mnist_small --seed 7 -o draw.npz --download
  rung draw mnist_small --seed 7 -o tape.npy --download")]
pub struct Draw {
    /// A task that learns from labelled examples, such as mnist_medium
    #[arg(value_parser = TaskName)]
    task: String,
    /// Which draw [default: 0, or the official split of mnist_original]
    #[arg(long)]
    seed: Option<u64>,
    /// An .npz file takes the named arrays, and any other the tape as `run --input` reads it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    draws: DrawChoice,
    #[command(flatten)]
    data: DataChoice,
}

impl Draw {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let task = Task::named(&self.task)?;
        let request = DrawRequest {
            seed: self.seed,
            protocol: self.draws.protocol(),
            data: self.data.data(),
            output: self.output,
        };
        output.show(&DrawReport::make(task, &request)?)
    }
}
