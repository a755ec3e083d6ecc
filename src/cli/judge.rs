use super::options::Input;
use super::output::{Output, error_json, grouped, table};
use super::progress;
use super::run::BackendChoice;
use rung::Result;
use rung::judge::{Options, Terms, Verdict};
use rung::tasks::mnist::Data;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

/// Decide whether a program solves its task, and at what cost
#[derive(clap::Args)]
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
    data: DataChoice,
    #[command(flatten)]
    backend: BackendChoice,
}

#[derive(clap::Args)]
pub struct DataChoice {
    /// The folder of MNIST's IDX files [default: the user's cache]
    #[arg(long, env = "RUNG_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Fetch MNIST into the user's cache if it is missing
    #[arg(long)]
    download: bool,
    /// Where `--download` fetches from, in place of the public mirrors
    #[arg(long, env = "RUNG_MIRROR", value_name = "URL")]
    mirror: Option<String>,
}

impl DataChoice {
    pub fn data(self) -> Data {
        Data { folder: self.data, download: self.download, mirror: self.mirror }
    }
}

impl Judge {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let seeds = self.seeds.as_deref().map(str::parse).transpose()?;
        let entry = self.program.entry_with(Terms { band: self.band, seeds, ..Terms::default() })?;
        let options = Options { backend: self.backend.backend, data: self.data.data() };
        let verdict = progress::showing(|progress| rung::judge::judge(&entry, &options, progress))?;
        let json = || {
            let accuracy = verdict.findings.accuracy.as_ref();
            json!({
                "passed": verdict.passed(),
                "task": verdict.task.name(),
                "band": verdict.band.map(|band| band.to_string()),
                "correct": accuracy.map(|accuracy| accuracy.correct),
                "total": accuracy.map(|accuracy| accuracy.total),
                "draws": accuracy.map(|accuracy| accuracy.draws.iter().map(|draw| json!({
                    "seed": draw.seed, "correct": draw.correct, "tape_sha256": draw.tape_sha256
                })).collect::<Vec<_>>()),
                "failure": verdict.failure.as_ref().map(error_json),
            })
        };
        output.print(json, || text(&verdict))?;
        Ok(if verdict.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn text(verdict: &Verdict) -> String {
    let (findings, mut rows) = (&verdict.findings, Vec::new());
    let mut row = |name: &str, value: String| rows.push(vec![name.to_owned(), value]);
    row("task", verdict.task.name().to_owned());
    findings.checks.iter().for_each(|check| row("checked", check.text.clone()));
    findings.seeds.iter().for_each(|seeds| row("seeds", seeds.to_string()));
    if let Some(accuracy) = &findings.accuracy {
        row("accuracy", format!("{} of {}, {accuracy}", grouped(accuracy.correct), grouped(accuracy.total)));
        row("draws", accuracy.draws.iter().map(|draw| draw.correct.to_string()).collect::<Vec<_>>().join(" "));
    }
    verdict.band.iter().for_each(|band| row("band", band.to_string()));
    findings.pilot.iter().for_each(|why| row("pilot", why.clone()));
    row("verdict", if verdict.passed() { "passed" } else { "failed" }.to_owned());
    table("<<", &rows) + &verdict.failure.as_ref().map_or(String::new(), |failure| format!("{failure}\n"))
}
