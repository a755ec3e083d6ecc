use super::options::{DataChoice, Input, Machine, assignment};
use super::output::Output;
use super::progress;
use rung::internal::limits;
use rung::report::tune::{TuneReport, TuneRequest};
use rung::{Result, Settings, Terms};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Search the declared parameter ranges and the placement of buffers
#[derive(clap::Args)]
#[command(after_help = "\
A parameter is searched if it has a range, as in `param rows = 8 in 1..513`, and no `-p`.
A learner keeps its band, which is measured on pilot draws.

Examples:
  rung tune schedules/examples/panel.rung -p n=8192 --budget 1000
  rung tune schedules/examples/naive.rung -p n=64 -o pinned.rung
  rung tune schedules/mnist/small.yaml --over train=500..1000+100 --budget 20 --download")]
pub struct Tune {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Search this parameter over these values, end included, as in `--over rate=0.5..2+0.05`
    #[arg(long, value_name = "NAME=RANGE")]
    over: Vec<String>,
    /// Start from this value, without fixing the parameter as `-p` does
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    start: Vec<(String, String)>,
    /// The band to keep [default: the manifest's, else the hardest that the start meets]
    #[arg(long)]
    band: Option<String>,
    /// Standard errors of the judge's mean by which a learner must clear its band
    #[arg(long, default_value_t = TuneRequest::default().margin)]
    margin: f64,
    /// Candidates to try
    #[arg(long, default_value_t = TuneRequest::default().budget, value_parser = clap::value_parser!(u64).range(1..=limits::CANDIDATES))]
    budget: u64,
    /// Stop after this long, even with budget left
    #[arg(long, default_value_t = TuneRequest::default().time.as_secs() as u32, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// The same seed and budget give the same result, unless time runs out
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Search the parameters alone
    #[arg(long)]
    no_placement: bool,
    /// Write the result here, as one schedule with its parameters, pins and imports
    #[arg(short, long, value_name = "FILE.rung")]
    output: Option<PathBuf>,
    #[command(flatten)]
    data: DataChoice,
}

impl Tune {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let settings = Settings { values: self.start, ..Settings::default() };
        let draft = self.input.draft(Terms { settings, band: self.band, ..Terms::default() })?;
        let request = TuneRequest {
            model: self.machine.model,
            seed: self.seed,
            budget: self.budget,
            time: Duration::from_secs(self.seconds.into()),
            fixed: self.input.parameters.settings().values.into_iter().map(|(name, _)| name).collect(),
            placement: !self.no_placement,
            ranges: self.over.iter().map(|range| range.parse()).collect::<Result<_>>()?,
            margin: self.margin,
            data: self.data.data(),
            output: self.output,
        };
        output.show(&progress::counting("candidates", |progress| TuneReport::make(&draft, &request, progress))?)
    }
}
