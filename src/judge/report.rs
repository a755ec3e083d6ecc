//! The files of a submission: a report, its exact data, a row for the leaderboard, and hashes.

use super::{Entry, Record, Verdict, details, log};
use crate::escape::{self, markdown, markdown_table};
use crate::figures::two_figures;
use crate::machine::grid;
use crate::{IBig, Model, Subject, files};
use rung_lang::{Op, Result};
use serde_json::json;
use std::path::Path;

/// Stands for what was not measured.
const NONE: &str = "—";
/// Rows of the memory layout. The data file has them all.
const BUFFERS: usize = 60;

pub fn write_report(folder: &Path, entry: &Entry, verdict: &Verdict) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| files::failure("create", folder, &error))?;
    let report = Report { entry, verdict, record: Record::new(entry, verdict), time: log::now() };
    let sections = [report.result(), report.costs(), report.layout(), report.provenance()];
    let texts = [
        ("report.md", sections.join("\n")),
        ("data.json", report.data()),
        ("row.md", report.row()),
        ("hashes.txt", report.hashes()),
    ];
    texts.iter().try_for_each(|(name, text)| {
        files::write_atomically(&folder.join(name), |out| out.write_all(text.as_bytes()).map_err(files::write_failure))
    })
}

struct Report<'a> {
    entry: &'a Entry,
    verdict: &'a Verdict,
    record: Record,
    time: String,
}

impl Report<'_> {
    fn result(&self) -> String {
        let (record, findings) = (&self.record, &self.verdict.findings);
        let mut facts = vec![("Task", record.task.clone()), ("Date", self.time[..10].to_owned())];
        facts.extend((!record.authors.is_empty()).then(|| ("Authors", record.authors.join(", "))));
        facts.push((
            "Verdict",
            self.verdict.failure.as_ref().map_or("passed".into(), |why| format!("failed: {}", why.message)),
        ));
        if let Some((band, accuracy)) = self.verdict.band.zip(findings.accuracy.as_ref()) {
            let met = if band.is_met(accuracy.correct, accuracy.total) { "met" } else { "not met" };
            facts.push(("Band", format!("{band}, which needs {} correct: {met}", band.needed(accuracy.total))));
            facts.push(("Correct", format!("{} of {}", accuracy.correct, accuracy.total)));
            let spread =
                if accuracy.deviation().is_some() { " (mean ± sample standard deviation, in points)" } else { "" };
            facts.push(("Accuracy", format!("{accuracy}{spread}")));
        }
        facts.extend(findings.pilot.iter().map(|why| ("Pilot only", why.clone())));
        facts.extend(findings.checks.iter().map(|check| ("Checked", check.text.clone())));
        facts.extend(record.seeds.iter().map(|seeds| ("Seeds", seeds.clone())));
        facts.extend(findings.notes.iter().map(|note| ("Note", note.clone())));
        let mut text = format!("# {}\n\n{}", markdown(&record.name), list(&facts));
        if let Some(description) = &self.entry.description {
            let lines = description.lines().map(str::trim).filter(|line| !line.is_empty());
            text += "\n## As its authors describe it\n\n";
            text.extend(lines.map(|line| format!("- {}\n", markdown(line))));
        }
        if let Some(accuracy) = findings.accuracy.as_ref().filter(|accuracy| !accuracy.draws.is_empty()) {
            let mut rows = vec![row(["Seed", "Correct / total", "SHA-256 of the tape", "SHA-256 of the labels given"])];
            for draw in &accuracy.draws {
                let seed = draw.seed.map_or("official split".into(), |seed| seed.to_string());
                rows.push(row([
                    &seed,
                    &format!("{} / {}", draw.correct, draw.total),
                    &draw.tape_sha256,
                    &draw.labels_sha256,
                ]));
            }
            text += &format!("\n## Draws\n\n{}", markdown_table(">><<", &rows));
        }
        text
    }

    fn costs(&self) -> String {
        let (record, score) = (&self.record, &self.verdict.score);
        let (energy, time) = self.modelled();
        let revision = if score.model == Model::Grid { ", revision 01a0bd5e of simplified-dally-model" } else { "" };
        let mut facts = vec![
            ("Machine", format!("{}{revision}", record.model)),
            ("Energy", energy + if record.worst_case { ", the worst case over its modes" } else { "" }),
            ("Time", time),
            ("Instructions", record.instructions.clone()),
            ("Fetch, which the energy leaves out", record.fetch.clone()),
        ];
        facts.extend((record.cost != record.energy).then(|| ("Cost, with fetch", record.cost.clone())));
        facts.extend(self.verdict.floor.iter().map(|floor| ("Floor", floor.describe(&score.energy()))));
        if score.model == Model::Grid {
            facts.extend([
                ("Hops", record.energy.clone()),
                ("Peak scratch bytes", grid::peak_bytes(score.top_address).to_string()),
                ("Tiles used", grid::tiles_used(score.top_address).to_string()),
                ("Active processors", score.processors().to_string()),
            ]);
        }
        let ([a100_energy, a100_time], [energy, time]) = (self.on_card(true), self.on_card(false));
        let mut measured = vec![
            ("A100 energy", a100_energy),
            ("A100 time", a100_time),
            ("Time to score", format!("{} s", two_figures(self.verdict.scoring_time.as_secs_f64()))),
            ("Time to judge", format!("{} s", two_figures(self.verdict.judging_time.as_secs_f64()))),
        ];
        if let Some(gpu) = &self.verdict.gpu {
            measured.insert(2, ("Card", format!("{}: {energy} above idle, and {time}", gpu.card)));
        }
        format!(
            "## Modelled\n\nFor one run. data.json has the exact values.\n\n{}\n## Measured\n\n{}",
            list(&facts),
            list(&measured)
        )
    }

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
        let thousandths = |femto: IBig| two_figures(femto.to_f64().value() / 1e12);
        match self.verdict.score.model.femtoseconds() {
            Some(unit) => {
                (format!("{worst}{} mJ", thousandths(cost.energy)), format!("{} ms", thousandths(cost.time * unit)))
            }
            None => (format!("{worst}{}", cost.energy), NONE.to_owned()),
        }
    }

    fn layout(&self) -> String {
        let (score, buffers) = (&self.verdict.score, self.buffers());
        let mut text = format!("## Memory layout\n\nAddresses run from 1 to {}.", score.top_address);
        if !buffers.is_empty() {
            let rows = buffers
                .iter()
                .take(BUFFERS)
                .map(|(first, last, name)| row([name, &first.to_string(), &last.to_string()]));
            let rows: Vec<_> = std::iter::once(row(["Buffer", "First", "Last"])).chain(rows).collect();
            text +=
                &format!(" Buffers that are never live together may share them.\n\n{}", markdown_table("<>>", &rows));
        }
        if buffers.len() > BUFFERS {
            text += &format!("\n{} more are in data.json.", buffers.len() - BUFFERS);
        }
        let counts = &score.counts;
        let mut facts = vec![
            ("Order", self.verdict.task.layout().to_owned()),
            ("Words in", format!("{}, of which {} are skipped", counts.input_words(), counts.skipped_words)),
            ("Words out", counts.output_words().to_string()),
            ("Resident", format!("{} in and {} out", counts.of(Op::Input), counts.of(Op::Output))),
        ];
        facts
            .extend((score.model == Model::Grid).then(|| ("Ports", "word k passes through port k mod 250".to_owned())));
        format!("{}\n\n## Tape layout\n\n{}", text.trim_end(), list(&facts))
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

    fn provenance(&self) -> String {
        let backend =
            self.verdict.findings.backend.map_or(String::new(), |backend| format!(", back end {}", backend.name()));
        let facts = [
            ("Software", format!("rung {}{backend}", self.record.judge)),
            ("Hardware", hardware()),
            ("SHA-256 of the source with its imports", self.record.source_sha256.clone()),
            ("SHA-256 of the data", self.record.data_sha256.clone().unwrap_or(NONE.into())),
        ];
        let commands: String = self.commands().iter().map(|command| format!("    {command}\n")).collect();
        format!(
            "## Reproduction\n\n{}\nhashes.txt has the hash of each file. The commands are:\n\n{commands}",
            list(&facts)
        )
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

fn list(facts: &[(&str, String)]) -> String {
    facts.iter().map(|(name, value)| format!("- {name}: {}\n", markdown(value))).collect()
}

fn hardware() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let (name, cores) = (name.map_or("unknown processor", |(_, name)| name.trim()), rayon::current_num_threads());
    format!("{name}, {cores} cores, {} {}", std::env::consts::ARCH, std::env::consts::OS)
}
