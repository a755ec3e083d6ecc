use super::options::{BackendChoice, DataChoice, Input, Machine};
use super::output::{Output, error_json, facts, grouped};
use super::progress;
use rung::judge::log::Log;
use rung::judge::{self, Options, Record, Terms, Verdict};
use rung::{Model, Result, files};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

/// Decide whether a program solves its task, and at what cost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung judge schedules/examples/strassen.rung -p n=64
  rung judge schedules/sparse/live-40.yaml --report submission --log results.jsonl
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
    /// Write the submission into this folder: report, exact data, table row and hashes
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
        let seeds = self.seeds.as_deref().map(str::parse).transpose()?;
        let entry = self.program.entry_with(Terms { band: self.band, seeds, ..Terms::default() })?;
        let options = Options { model: self.machine.model, backend: self.backend.backend, data: self.data.data() };
        let mut log = self.log.as_deref().map(Log::open).transpose()?;
        // Before judging, so that a long run is not lost to a wrong path.
        self.report.as_deref().map(files::create_folder).transpose()?;
        let verdict = progress::showing(|progress| judge::judge(&entry, &options, progress))?;
        log.iter_mut().try_for_each(|log| log.append(Record::new(&entry, &verdict)))?;
        self.report.iter().try_for_each(|folder| judge::write_report(folder, &entry, &verdict))?;
        let json = || {
            let mut json = judge::details(&entry, &verdict);
            json["failure"] = json!(verdict.failure.as_ref().map(error_json));
            json
        };
        output.print(json, || text(&verdict))?;
        Ok(if verdict.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn text(verdict: &Verdict) -> String {
    let (findings, mut rows) = (&verdict.findings, Vec::new());
    let mut row = |name: &'static str, value: String| rows.push((name, value));
    let sizes: String = findings.sizes.iter().map(|(name, value)| format!(", {name} = {value}")).collect();
    row("task", verdict.task.name().to_owned() + &sizes);
    findings.checks.iter().for_each(|check| row("checked", check.text.clone()));
    findings.seeds.iter().for_each(|seeds| row("seeds", seeds.to_string()));
    if let Some(accuracy) = &findings.accuracy {
        row("accuracy", format!("{} of {}, {accuracy}", grouped(accuracy.correct), grouped(accuracy.total)));
        let draws: Vec<_> = accuracy.draws.iter().map(|draw| draw.correct.to_string()).collect();
        (draws.len() > 1).then(|| row("draws", draws.join(" ")));
    }
    verdict.band.iter().for_each(|band| row("band", band.to_string()));
    let (score, on_grid) = (&verdict.score, verdict.score.model == Model::Grid);
    let unit = if score.model.femtoseconds().is_some() { " fJ" } else { "" };
    let worst = if score.is_worst_case() { ", in the worst case" } else { "" };
    row("energy", format!("{}{unit} on {}{worst}", grouped(score.energy()), score.model.name()));
    verdict.floor.iter().for_each(|floor| row("floor", floor.describe(&score.energy())));
    row("fetch", grouped(&score.fetch));
    (verdict.cost() != score.energy()).then(|| row("cost", grouped(verdict.cost())));
    on_grid.then(|| row("cycles", grouped(score.cost().time)));
    row("instructions", grouped(score.instructions()));
    findings.notes.iter().for_each(|note| row("note", note.clone()));
    findings.pilot.iter().for_each(|why| row("pilot", why.clone()));
    row("verdict", if verdict.passed() { "passed" } else { "failed" }.to_owned());
    facts(rows) + &verdict.failure.as_ref().map_or(String::new(), |failure| format!("{failure}\n"))
}
