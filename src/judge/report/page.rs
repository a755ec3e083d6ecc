//! report.md, the page that people read.

use super::{NONE, Report, row};
use crate::Model;
use crate::escape::{markdown, markdown_table};
use crate::figures::two_figures;
use crate::hardware::hardware;
use rung_lang::Op;

/// Rows of the memory layout. The data file has them all.
const BUFFERS: usize = 60;

impl Report<'_> {
    pub(super) fn page(&self) -> String {
        [self.result(), self.costs(), self.layout(), self.provenance()].join("\n")
    }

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
        if let Some(used) = score.grid_use() {
            facts.extend([
                ("Hops", record.energy.clone()),
                ("Peak scratch bytes", used.peak_bytes.to_string()),
                ("Tiles used", used.tiles.to_string()),
                ("Active processors", used.processors.to_string()),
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
}

fn list(facts: &[(&str, String)]) -> String {
    facts.iter().map(|(name, value)| format!("- {name}: {}\n", markdown(value))).collect()
}
