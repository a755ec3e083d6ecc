use super::options::{BackendChoice, DataChoice, DrawChoice, Input, Machine};
use super::output::Output;
use super::progress;
use rung::Result;
use rung::judge::{Options, Terms};
use rung::report::judge::{JudgeReport, JudgeRequest};
use rung::tasks::Protocol;
use rung::tasks::sparse::Suite;
use std::path::PathBuf;
use std::process::ExitCode;

/// Decide whether a program solves its task, and at what cost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung judge schedules/examples/strassen.rung -p n=64
  rung judge schedules/sparse/live-40.yaml --report submission --log results.jsonl
  rung judge schedules/sparse/live-20.yaml --suite mask-dev
  rung judge schedules/mnist/small.yaml --download")]
pub struct Judge {
    #[command(flatten)]
    program: Input,
    /// The band to meet, such as 5% for mnist_medium [default: the hardest that is met]
    #[arg(long)]
    band: Option<String>,
    /// One seed for each draw or trial, as `0..11` (11 excluded) or `3,5,8`
    #[arg(long, value_name = "A..B")]
    seeds: Option<String>,
    #[command(flatten)]
    draws: DrawChoice,
    /// Judge sparse parity on the published suite of this key, such as mask-dev
    #[arg(long, value_name = "KEY", conflicts_with = "seeds")]
    suite: Option<String>,
    /// The secrets of that suite, each with 8 instances; adjudication takes 256
    #[arg(long, value_name = "COUNT", default_value_t = Suite::SECRETS, requires = "suite")]
    secrets: u64,
    /// Write the submission into this folder: report, exact data, source, export and table row
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    report: Option<PathBuf>,
    /// Append the result to this log, for `rung board`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    data: DataChoice,
    #[command(flatten)]
    backend: BackendChoice,
}

impl Judge {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let protocol = Protocol {
            seeds: self.seeds.as_deref().map(str::parse).transpose()?,
            suite: self.suite.map(|key| Suite { key, secrets: self.secrets }),
            ..self.draws.protocol()
        };
        let entry = self.program.draft(Terms { band: self.band, protocol, ..Terms::default() })?.load()?;
        let options = Options { model: self.machine.model, backend: self.backend.backend, data: self.data.data() };
        let request = JudgeRequest { options, report: self.report, log: self.log };
        output.show(&progress::showing(|progress| JudgeReport::make(&entry, &request, progress))?)
    }
}
