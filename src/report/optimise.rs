//! `rung optimise`.

use super::Report;
use super::table::facts;
use crate::judge::Entry;
use crate::search::optimise::{Options, optimise};
use crate::support::count::Count;
use crate::support::figures::{grouped, ratio};
use crate::support::{escape, writing};
use dashu_int::IBig;
use rung_lang::{Progress, Result};
use serde::Serialize;
use std::path::Path;
use std::time::Instant;

#[derive(Serialize)]
pub struct OptimiseReport {
    pub model: &'static str,
    pub energy: Count,
    pub energy_placed: Count,
    pub energy_at_start: Count,
    pub instructions: Count,
    pub instructions_at_start: Count,
    pub rewrites: Vec<&'static str>,
    pub chains: usize,
    pub steps: Count,
    pub interrupted: bool,
    pub seconds: f64,
    pub file: String,
    #[serde(skip)]
    judging: Option<String>,
}

impl OptimiseReport {
    pub fn make(entry: &Entry, options: &Options, output: &Path, progress: &Progress) -> Result<OptimiseReport> {
        let begun = Instant::now();
        entry.spare(output)?;
        // The file is opened first, so that no search is lost to a folder that cannot be written.
        let mut found = None;
        writing::write_atomically(output, |out| {
            let optimised = found.insert(optimise(entry, options, progress)?);
            out.write_all(optimised.text.as_bytes()).map_err(writing::write_failure)
        })?;
        let optimised = found.expect("it has been written");
        Ok(OptimiseReport {
            model: optimised.score.model.name(),
            energy: Count(optimised.score.energy()),
            energy_placed: Count(optimised.placed_energy),
            energy_at_start: Count(optimised.start.energy()),
            instructions: Count(optimised.score.instructions()),
            instructions_at_start: Count(optimised.start.instructions()),
            rewrites: optimised.rewrites,
            chains: optimised.chains,
            steps: Count::of(optimised.steps),
            interrupted: progress.check().is_err(),
            seconds: begun.elapsed().as_secs_f64(),
            file: output.display().to_string(),
            judging: judging_command(entry, output),
        })
    }

    fn share_of_start(&self, energy: &Count) -> String {
        let start = self.energy_at_start.0.clone().max(IBig::ONE);
        format!("{energy} ({:.1}%)", 100.0 * ratio(&energy.0, &start))
    }
}

/// A trace names neither its task nor its word, so the next command must.
fn judging_command(entry: &Entry, trace: &Path) -> Option<String> {
    let task = entry.task()?;
    let name = task.path().map_or(task.name().into(), |path| path.to_string_lossy());
    let mut command = format!("rung judge {} --task {}", escape::shell(&trace.to_string_lossy()), escape::shell(&name));
    if let Some(word) = entry.subject.word().filter(|word| *word != task.word()) {
        command += &format!(" --word {}", word.name());
    }
    Some(command)
}

impl Report for OptimiseReport {
    fn text(&self) -> String {
        let mut rows: Vec<_> = self.rewrites.iter().map(|rewrite| ("rewritten", (*rewrite).to_owned())).collect();
        rows.push((
            "start",
            format!("{} on {}, in {} instructions", self.energy_at_start, self.model, self.instructions_at_start),
        ));
        rows.push(("placed", self.share_of_start(&self.energy_placed)));
        if self.chains > 0 {
            let ending = if self.interrupted { ", when interrupted" } else { "" };
            let chains =
                if self.chains == 1 { "1 chain".to_owned() } else { format!("{} chains", grouped(self.chains)) };
            rows.push(("searched", format!("{} steps in {chains}, for {:.1} s{ending}", self.steps, self.seconds)));
        }
        rows.push(("best", format!("{}, in {} instructions", self.share_of_start(&self.energy), self.instructions)));
        rows.push(("written", format!("{}, which is proved equal to the start", escape::line(&self.file))));
        rows.extend(self.judging.as_deref().map(|command| ("to judge", escape::line(command))));
        facts(rows)
    }
}
