//! The files of a submission: a report, its exact data, a row for the leaderboard, and hashes.

mod page;

use super::{Entry, Record, Verdict, details, log};
use crate::escape::{self, markdown, markdown_table};
use crate::figures::{millis, two_figures};
use crate::hardware::hardware;
use crate::{Subject, files};
use rung_lang::Result;
use serde_json::json;
use std::path::Path;

/// Stands for what was not measured.
const NONE: &str = "—";

/// Writes `report.md`, `data.json`, `row.md` and `hashes.txt`, and the folder if it is missing.
pub fn write_report(folder: &Path, entry: &Entry, verdict: &Verdict) -> Result<()> {
    files::create_folder(folder)?;
    let report = Report { entry, verdict, record: Record::new(entry, verdict), time: log::now() };
    let texts = [
        ("report.md", report.page()),
        ("data.json", report.data()),
        ("row.md", report.row()),
        ("hashes.txt", report.hashes()),
    ];
    texts.iter().try_for_each(|(name, text)| files::write_text(&folder.join(name), text))
}

struct Report<'a> {
    entry: &'a Entry,
    verdict: &'a Verdict,
    record: Record,
    time: String,
}

impl Report<'_> {
    /// The measured energy and time, with their units.
    fn on_card(&self, only_a100: bool) -> [String; 2] {
        match self.verdict.gpu.as_ref().filter(|gpu| gpu.is_a100 || !only_a100) {
            Some(gpu) => {
                [format!("{} mJ", two_figures(gpu.millijoules)), format!("{} ms", two_figures(gpu.milliseconds))]
            }
            None => [NONE; 2].map(String::from),
        }
    }

    /// Energy and time, with their units.
    fn modelled(&self) -> (String, String) {
        let (cost, worst) = (self.verdict.score.cost(), if self.record.worst_case { "≤ " } else { "" });
        match self.verdict.score.model.femtoseconds() {
            Some(unit) => {
                (format!("{worst}{} mJ", millis(&cost.energy)), format!("{} ms", millis(&(cost.time * unit))))
            }
            None => (format!("{worst}{}", cost.energy), NONE.to_owned()),
        }
    }

    /// First address, last address and name, ascending.
    fn buffers(&self) -> Vec<(i64, i64, String)> {
        let Subject::Program(program) = &self.entry.subject else { return Vec::new() };
        let mut buffers = Vec::new();
        for buffer in program.buffers.iter().filter(|buffer| buffer.cells().count() > 0) {
            let shape = if buffer.shape.is_empty() { String::new() } else { format!("{:?}", buffer.shape) };
            buffers.push((buffer.cells().low, buffer.cells().high, format!("{}{shape}", buffer.name)));
        }
        buffers.extend(program.temporaries.iter().map(|at| (at.value(), at.value(), "(temporary)".to_owned())));
        buffers.sort();
        buffers.dedup();
        buffers
    }

    fn commands(&self) -> [String; 2] {
        let record = &self.record;
        let command = |name: &str, options: &[(&str, String)]| {
            let options: String =
                options.iter().map(|(flag, value)| format!(" {flag} {}", escape::shell(value))).collect();
            format!(
                "rung {name} {} --task {} --model {}{options}",
                escape::shell(&record.file),
                record.task,
                record.model
            )
        };
        let set =
            |(name, value): (&String, &serde_json::Value)| ("-p", format!("{name}={}", value.as_str().unwrap_or("")));
        let mut shared: Vec<_> = record.parameters.iter().map(set).collect();
        shared.extend((self.verdict.word != self.verdict.task.word()).then(|| ("--word", record.word.clone())));
        let mut judging = shared.clone();
        judging.extend(record.band.iter().map(|band| ("--band", band.clone())));
        judging.extend(record.seeds.iter().filter(|_| record.seeds_chosen).map(|seeds| ("--seeds", seeds.clone())));
        let data = if record.data_sha256.is_some() { " --download" } else { "" };
        [command("score", &shared), command("judge", &judging) + data]
    }

    fn data(&self) -> String {
        let mut data = details(self.entry, self.verdict);
        let buffer = |(first, last, name): &(i64, i64, String)| json!({ "name": name, "first": first, "last": last });
        data["version"] = 1.into();
        data["time"] = self.time.clone().into();
        data["scoring_seconds"] = self.verdict.scoring_time.as_secs_f64().into();
        data["judging_seconds"] = self.verdict.judging_time.as_secs_f64().into();
        data["hardware"] = hardware().into();
        data["gpu"] = json!(self.verdict.gpu.as_ref().map(|gpu| &gpu.details));
        data["commands"] = json!(self.commands());
        data["buffers"] = self.buffers().iter().map(buffer).collect();
        format!("{data:#}\n")
    }

    fn row(&self) -> String {
        let ((energy, time), model) = (self.modelled(), &self.record.model);
        let accuracy = self.verdict.findings.accuracy.as_ref().map_or("exact".into(), ToString::to_string);
        let accuracy = match (self.record.passed, &self.record.pilot) {
            (false, _) if self.record.correct.is_none() => "failed".to_owned(),
            (false, _) => accuracy + " (failed)",
            (true, Some(_)) => accuracy + " (pilot)",
            (true, None) => accuracy,
        };
        let heading = row([
            "Date",
            "Accuracy",
            "A100 energy",
            "A100 time",
            &format!("{model} energy"),
            &format!("{model} time"),
            "Link",
        ]);
        let (date, name, a100) = (&self.time[..10], markdown(&self.record.name), self.on_card(true).join(" | "));
        markdown_table("<>>>>><", &[heading])
            + &format!("| {date} | {accuracy} | {a100} | {energy} | {time} | [{name}](report.md) |\n")
    }

    fn hashes(&self) -> String {
        let sources = self.entry.file_hashes().iter().map(|(name, hash)| (name.as_str(), hash.as_str()));
        let lines = sources.chain(self.verdict.findings.data.iter().copied());
        let lines: String = lines.map(|(name, hash)| format!("{hash}  {}\n", escape::line(name))).collect();
        format!("# SHA-256 of each file, unpacked and with \\n line ends, by rung {}\n{lines}", self.record.judge)
    }
}

fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).to_vec()
}
