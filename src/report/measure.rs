//! `rung measure`.

use super::Report;
use super::run::read_input;
use super::table::facts;
use crate::formats::words::Coding;
use crate::judge::{Entry, Options, Verdict, judge, prepare_report, write_report};
use crate::run::backend::{Backend, GpuFigures, Workload};
use crate::run::measure;
use crate::support::figures::two_figures;
use crate::support::random::Random;
use crate::tasks::mnist::{Data, Draws, Releases, Tier};
use crate::tasks::{Protocol, Task};
use rung_kernels::gpu::Card;
use rung_lang::Progress;
use rung_lang::{Result, Word};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct MeasureRequest {
    /// Without any, the first draw of an MNIST task, or else random numbers.
    pub inputs: Vec<PathBuf>,
    /// The folder for a submission, for which the entry is judged on the card first.
    pub report: Option<PathBuf>,
    pub window_seconds: u16,
    pub data: Data,
}

#[derive(Serialize)]
pub struct MeasureReport {
    #[serde(flatten)]
    pub figures: GpuFigures,
    #[serde(skip)]
    pub window_seconds: u16,
}

impl MeasureReport {
    pub fn make(entry: &Entry, request: &MeasureRequest, progress: &Progress) -> Result<MeasureReport> {
        let word = entry.subject.known_word()?;
        let card = Card::open()?;
        let folder = request.report.as_deref();
        let verdict = folder.map(|folder| passed_on_card(entry, folder, &request.data, progress)).transpose()?;
        let input = match &request.inputs[..] {
            [] => typical_input(entry, word, &request.data)?,
            files => read_input(&entry.subject, Coding { word, raw: false }, files, 1)?,
        };
        let figures = measure::measure(&card, &entry.subject, word, &input, request.window_seconds.into())?;
        if let Some((folder, verdict)) = folder.zip(verdict) {
            write_report(folder, entry, &Verdict { gpu: Some(figures.clone()), ..verdict })?;
        }
        Ok(MeasureReport { figures, window_seconds: request.window_seconds })
    }
}

impl Report for MeasureReport {
    fn text(&self) -> String {
        let figures = &self.figures;
        let median = &figures.median;
        let known = [figures.known_load_joules_per_1e12, figures.known_load_after_joules_per_1e12].map(two_figures);
        let windows: Vec<_> = figures.windows.iter().map(|window| two_figures(window.energy_mj)).collect();
        facts([
            ("card", figures.card.clone()),
            ("time", format!("{} ms", two_figures(median.time_ms))),
            ("energy", format!("{} mJ above idle", two_figures(median.energy_mj))),
            ("gross", format!("{} mJ, with idle at {:.0} W", two_figures(median.gross_mj), median.idle_watts)),
            ("windows", format!("{} mJ, over {} s each", windows.join(", "), self.window_seconds)),
            ("spread", format!("{:.1}% of the median", 100.0 * figures.spread)),
            ("sham", format!("{:.2} W above idle, with no runs", figures.sham_watts)),
            ("meters", format!("{:.1}% apart", 100.0 * figures.meters_differ)),
            ("sensor", format!("{} J for 10^12 operations of a known load", known.join(" and "))),
        ])
    }
}

fn passed_on_card(entry: &Entry, folder: &Path, data: &Data, progress: &Progress) -> Result<Verdict> {
    prepare_report(folder, &entry.files())?;
    let options = Options { backend: Some(Backend::Cuda), data: data.clone(), model: None };
    let mut verdict = judge(entry, &options, progress)?;
    verdict.failure.take().map_or(Ok(verdict), Err)
}

/// Energy depends on the data, so it should be of the kind that the program is for.
fn typical_input(entry: &Entry, word: Word, data: &Data) -> Result<Vec<u32>> {
    let Protocol { seeds, draws, tape_order, .. } = entry.protocol();
    let seed = seeds.as_ref().map_or(0, |seeds| seeds.all()[0]);
    if entry.task() == Some(Task::MNIST_A100) {
        let (tape, _) = Releases::new(data)?.draw(seed);
        return Ok(tape);
    }
    if let Some(tier) = entry.task().and_then(Tier::of) {
        let images = Draws::new(tier, data)?.under(draws.unwrap_or_default(), tape_order.unwrap_or_default());
        let (tape, _) = images.draw(seed);
        return Ok(tape);
    }
    let load = Workload::of(&entry.subject)?;
    load.check_runnable(1)?;
    let mut random = Random::new(0);
    let cell = |bits: u32| if word == Word::F32 { (bits as i32 as f32 / i32::MAX as f32).to_bits() } else { bits };
    Ok((0..load.inputs).map(|_| cell(random.bits())).collect())
}
