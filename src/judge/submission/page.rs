//! report.md, the page that people read.

use super::data::Spread;
use super::{NONE, Submission, export_name, source};
use crate::cost::score::Score;
use crate::support::escape::{markdown, markdown_table};
use crate::support::figures::{millis, two_figures};
use crate::support::hardware::hardware;
use crate::tasks::mnist::TapeOrder;
use rung_lang::Op;

/// Rows of the memory layout. The data file has them all.
const BUFFERS: usize = 60;

const SCHEDULE_RULE: &str = "a statement starts when the one before it has ended, and a par starts its iterations \
    together and ends with the last. An access starts in the first cycle from which no link or slot that it needs is \
    promised to another, and ready accesses try in program order. rung expand writes the schedule out";

type Facts = Vec<(&'static str, String)>;

impl Submission<'_> {
    pub(super) fn page(&self) -> String {
        let sections = [
            Some(format!("# {}\n\n{}", markdown(&self.record().name), list(&self.result()))),
            self.description(),
            self.draws(),
            self.published(),
            Some(format!("## Modelled\n\nFor one run. data.json has the exact values.\n\n{}", list(&self.modelled()))),
            Some(format!("## Measured\n\n{}", list(&self.measured()))),
            Some(self.memory()),
            Some(format!("## Tape layout\n\n{}", list(&self.tape()))),
            Some(self.provenance()),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn result(&self) -> Facts {
        let record = self.record();
        let mut facts = vec![("Task", record.task.name().to_owned()), ("Date", self.date().to_owned())];
        if !record.authors.is_empty() {
            facts.push(("Authors", record.authors.join(", ")));
        }
        match &self.verdict.failure {
            Some(failure) => facts.push(("Verdict", format!("failed: {}", failure.message))),
            None => facts.extend([("Verdict", "passed".to_owned()), ("Evidence", record.evidence.name().to_owned())]),
        }
        if let Some((band, accuracy)) = self.verdict.band.zip(self.details.accuracy()) {
            let met = if band.admits(&accuracy) { "met" } else { "not met" };
            let spread = accuracy.deviation().map_or("", |_| " (mean ± sample standard deviation, in points)");
            facts.push(("Band", format!("{band}, which needs {} correct: {met}", band.needed(accuracy.total))));
            facts.push(("Correct", format!("{} of {}", accuracy.correct, accuracy.total)));
            facts.push(("Accuracy", format!("{accuracy}{spread}")));
        }
        facts.extend(self.details.control_text().map(|control| ("Control", control)));
        facts.extend(record.pilot.clone().map(|why| ("Not ranked", why)));
        facts.extend(self.details.checks.iter().map(|check| ("Checked", check.text.clone())));
        facts.extend(record.seeds.clone().map(|seeds| ("Seeds", seeds)));
        facts.extend(record.draws_from.map(|sampling| ("Draws", sampling.name().to_owned())));
        facts.extend(self.details.learner_facts());
        facts.extend(self.details.notes.iter().map(|note| ("Note", note.clone())));
        facts
    }

    fn description(&self) -> Option<String> {
        let lines = self.entry.description()?.lines().map(str::trim).filter(|line| !line.is_empty());
        let items: String = lines.map(|line| format!("- {}\n", markdown(line))).collect();
        Some(format!("## As its authors describe it\n\n{items}"))
    }

    fn draws(&self) -> Option<String> {
        if self.details.draws.is_empty() {
            return None;
        }
        let mut rows = vec![row(["Seed", "Correct / total", "SHA-256 of the tape", "SHA-256 of the labels given"])];
        for draw in &self.details.draws {
            let seed = draw.seed.map_or("official split".into(), |seed| seed.to_string());
            let count = format!("{} / {}", draw.correct, draw.total);
            rows.push(row([&seed, &count, &draw.tape_sha256, &draw.labels_sha256]));
        }
        Some(format!("## Draws\n\n{}", markdown_table(">><<", &rows)))
    }

    fn published(&self) -> Option<String> {
        let mut facts = vec![("Standing", self.details.published_text()?)];
        if let Some(export) = self.export() {
            facts.push(("File", export_name(export)));
            facts.extend(costs(&export.score));
            facts.extend(export.rewrites.iter().map(|rewrite| ("Rewritten", rewrite.to_string())));
        }
        Some(format!("## For the published judge\n\nThese are the figures of row.md.\n\n{}", list(&facts)))
    }

    fn modelled(&self) -> Facts {
        let record = self.record();
        let score = &self.verdict.score;
        let mut facts = costs(score);
        facts.push(("Fetch, which the energy leaves out", record.fetch.0.to_string()));
        if record.cost != record.energy {
            facts.push(("Cost, with fetch", record.cost.0.to_string()));
        }
        facts.push(("Floor", self.details.floor.description.clone()));
        facts
    }

    fn measured(&self) -> Facts {
        let figures = self.verdict.gpu.as_ref().map(|gpu| {
            let energy = format!("{} mJ", two_figures(gpu.median.energy_mj));
            (gpu, [energy, format!("{} ms", two_figures(gpu.median.time_ms))])
        });
        let on_a100 = figures.as_ref().filter(|(gpu, _)| gpu.is_a100);
        let [energy, time] = on_a100.map_or([NONE; 2].map(String::from), |(_, figures)| figures.clone());
        let mut facts = vec![("A100 energy", energy), ("A100 time", time)];
        if let Some((gpu, [energy, time])) = figures {
            facts.push(("Card", format!("{}: {energy} above idle, and {time}", gpu.card)));
        }
        facts.push(("Time to score", format!("{} s", two_figures(self.verdict.scoring_time.as_secs_f64()))));
        facts.push(("Time to judge", format!("{} s", two_figures(self.verdict.judging_time.as_secs_f64()))));
        facts
    }

    fn memory(&self) -> String {
        let buffers = self.buffers();
        let is_tiled = self.verdict.score.tiled.is_some();
        let within = if is_tiled { " within a tile" } else { "" };
        let mut text =
            format!("## Memory layout\n\nAddresses{within} run from 1 to {}.", self.verdict.score.top_address);
        if buffers.is_empty() {
            return text + "\n";
        }
        let mut rows = vec![row(["Buffer", "First", "Last"])];
        if is_tiled {
            rows[0].push("Tiles".to_owned());
        }
        for buffer in buffers.iter().take(BUFFERS) {
            let mut cells = row([&buffer.name, &buffer.first.to_string(), &buffer.last.to_string()]);
            if is_tiled {
                cells.push(buffer.tiles.map_or("those that run its statement".to_owned(), tiles_text));
            }
            rows.push(cells);
        }
        let table = markdown_table(if is_tiled { "<>><" } else { "<>>" }, &rows);
        text += &format!(" Buffers that are never live together may share them.\n\n{table}");
        if buffers.len() > BUFFERS {
            text += &format!("\n{} more are in data.json.\n", buffers.len() - BUFFERS);
        }
        text
    }

    fn tape(&self) -> Facts {
        let record = self.record();
        let counts = &self.verdict.score.counts;
        let layout = record.tape_order.map_or(record.task.definition().layout, TapeOrder::layout);
        let name = record.tape_order.map_or(String::new(), |order| format!(" ({})", order.name()));
        let mut facts = vec![
            ("Order", format!("{layout}{name}")),
            ("Words in", format!("{}, of which {} are skipped", counts.input_words(), counts.skipped_words)),
            ("Words out", counts.output_words().to_string()),
            ("Resident", format!("{} in and {} out", counts.of(Op::Input), counts.of(Op::Output))),
        ];
        facts.extend(record.model.port_rule().map(|rule| ("Ports", rule)));
        facts
    }

    fn provenance(&self) -> String {
        let record = self.record();
        let backend = self.details.backend.map_or(String::new(), |backend| format!(", back end {backend}"));
        let facts = [
            ("Software", format!("rung {}{backend}", record.judge)),
            ("Hardware", hardware()),
            ("SHA-256 of the source with its imports", record.source_sha256.clone()),
            ("SHA-256 of the data", record.data_sha256.clone().unwrap_or(NONE.into())),
        ];
        let commands: String = self.commands().iter().map(|command| format!("    {command}\n")).collect();
        format!(
            "## Reproduction\n\n{}\nhashes.txt has the hash of each file, and {} is a manifest of the copy in this \
             folder. The commands were:\n\n{commands}",
            list(&facts),
            source::MANIFEST
        )
    }
}

fn tiles_text(Spread { count, columns, rows }: Spread) -> String {
    match count {
        1 => format!("({}, {})", columns[0], rows[0]),
        _ => format!("{count} from ({}, {}) to ({}, {})", columns[0], rows[0], columns[1], rows[1]),
    }
}

fn costs(score: &Score) -> Facts {
    let worst = if score.is_worst_case() { ", the worst case over its modes" } else { "" };
    let energy = match score.model.femtoseconds() {
        Some(_) => format!("{} mJ", millis(&score.energy())),
        None => score.energy().to_string(),
    };
    let time = score.femtoseconds().map_or(NONE.to_owned(), |time| format!("{} ms", millis(&time)));
    let mut facts = vec![
        ("Machine", score.model.description().to_owned()),
        ("Energy", format!("{}{energy}{worst}", if score.is_worst_case() { "≤ " } else { "" })),
        ("Time", time),
        ("Instructions", score.instructions().to_string()),
    ];
    if let Some(used) = score.grid_use() {
        facts.extend([
            ("Hops", score.energy().to_string()),
            ("Peak scratch bytes", used.peak_bytes.to_string()),
            ("Tiles used", used.tiles.to_string()),
            ("Active processors", used.processors.to_string()),
        ]);
    }
    if let Some(tiled) = &score.tiled {
        facts.push(("Cycle schedule", SCHEDULE_RULE.to_owned()));
        facts.extend(tiled.cycles.clone().err().map(|why| ("No time is given", why)));
    }
    facts
}

fn list(facts: &[(&str, String)]) -> String {
    let item = |(name, value): &(&str, String)| {
        let (first, rest) = name.split_at(1);
        format!("- {}{rest}: {}\n", first.to_uppercase(), markdown(value))
    };
    facts.iter().map(item).collect()
}

fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).to_vec()
}
