//! `rung tune`.

use super::front::LearnerReport;
use super::parameters::Parameters;
use super::table::{facts, table};
use super::{Report, warning_lines};
use crate::cost::floor::FloorKeys;
use crate::judge::{Draft, Entry};
use crate::machine::Model;
use crate::search::sweep::Range;
use crate::search::tune::{self, Options, Pin, Rejection, Tuned};
use crate::support::count::Count;
use crate::support::figures::{grouped, ratio};
use crate::support::{escape, writing};
use crate::tasks::Task;
use crate::tasks::mnist::Data;
use dashu_int::IBig;
use rung_lang::Progress;
use rung_lang::{Result, Settings};
use serde::Serialize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct TuneRequest {
    /// Without one, the entry's own.
    pub model: Option<Model>,
    pub seed: u64,
    pub budget: u64,
    pub time: Duration,
    pub fixed: Vec<String>,
    pub placement: bool,
    pub ranges: Vec<Range>,
    pub margin: f64,
    pub data: Data,
    /// For the schedule with its pins and parameters.
    pub output: Option<PathBuf>,
}

impl Default for TuneRequest {
    fn default() -> TuneRequest {
        let Options { seed, budget, time, fixed, placement, ranges, margin, data, .. } = Options::default();
        TuneRequest { model: None, seed, budget, time, fixed, placement, ranges, margin, data, output: None }
    }
}

#[derive(Serialize)]
pub struct TuneReport {
    pub model: &'static str,
    pub energy: Count,
    pub energy_without_pins: Count,
    pub energy_at_start: Count,
    pub parameters: Parameters,
    pub settings: Vec<String>,
    pub pins: Vec<PinReport>,
    pub judged: bool,
    pub candidates: u64,
    pub valid: u64,
    pub timed_out: bool,
    pub seconds: f64,
    #[serde(flatten)]
    pub floor: FloorKeys,
    pub start_note: Option<String>,
    pub rejected: u64,
    pub cheapest_rejected: Option<RejectionReport>,
    pub learner: Option<LearnerReport>,
    pub stands_alone: bool,
    /// What `output` is given.
    #[serde(skip)]
    pub schedule: String,
    #[serde(skip)]
    pub has_output: bool,
    #[serde(skip)]
    pub task: Option<Task>,
    #[serde(skip)]
    pub file: PathBuf,
    #[serde(skip)]
    pub has_new_parameters: bool,
}

#[derive(Serialize)]
pub struct PinReport {
    pub line: usize,
    pub old: String,
    pub new: String,
}

#[derive(Serialize)]
pub struct RejectionReport {
    pub cost: Count,
    pub settings: Vec<String>,
    pub reason: String,
}

impl TuneReport {
    pub fn make(draft: &Draft, request: &TuneRequest, progress: &Progress) -> Result<TuneReport> {
        let begun = Instant::now();
        let mut options = Options {
            model: Model::Dally,
            seed: request.seed,
            budget: request.budget,
            time: request.time,
            fixed: request.fixed.clone(),
            placement: request.placement,
            ranges: request.ranges.clone(),
            margin: request.margin,
            data: request.data.clone(),
        };
        let (entry, invalid) = match draft.load() {
            Ok(entry) => (entry, None),
            Err(error) => (tune::nearest_valid(draft, &options).ok_or_else(|| error.clone())?, Some(error)),
        };
        let moved = invalid.map(|error| {
            let nearest = escape::parameter_options(&assignments(&entry));
            format!("its own parameters are invalid ({}), so it starts from {nearest}", error.message)
        });
        if let Some(path) = &request.output {
            entry.spare(path)?;
        }
        options.model = request.model.unwrap_or(entry.model());
        let tuned = tune::tune(entry, &options, progress)?;
        if let Some(path) = &request.output {
            writing::write_text(path, &tuned.text)?;
        }
        Ok(TuneReport { has_output: request.output.is_some(), ..TuneReport::new(tuned, moved, begun.elapsed()) })
    }

    fn new(tuned: Tuned, moved: Option<String>, time: Duration) -> TuneReport {
        let Tuned { entry, best, .. } = &tuned;
        let failed = tuned.start_failure.as_ref().map(|why| format!("the start fails the judge: {why}"));
        let notes: Vec<_> = moved.into_iter().chain(failed).collect();
        let pin = |Pin { line, old, new }: &Pin| PinReport { line: *line, old: old.clone(), new: new.clone() };
        let rejection = |Rejection { cost, settings, reason }: &Rejection| RejectionReport {
            cost: Count(cost.clone()),
            settings: assignments_of(settings),
            reason: reason.clone(),
        };
        TuneReport {
            model: best.model.name(),
            energy: Count(best.energy()),
            energy_without_pins: Count(tuned.unpinned.energy()),
            energy_at_start: Count(tuned.start.energy()),
            parameters: Parameters(entry.subject.parameters().to_vec()),
            settings: assignments(entry),
            pins: tuned.pins.iter().map(pin).collect(),
            judged: tuned.judged,
            candidates: tuned.tried,
            valid: tuned.valid,
            timed_out: tuned.timed_out,
            seconds: time.as_secs_f64(),
            floor: FloorKeys::new(&entry.floor(best), &best.energy()),
            start_note: (!notes.is_empty()).then(|| notes.join("; ")),
            rejected: tuned.rejected,
            cheapest_rejected: tuned.cheapest_rejected.as_ref().map(rejection),
            learner: tuned.learned.as_ref().map(LearnerReport::new),
            stands_alone: tuned.stands_alone,
            schedule: tuned.text.clone(),
            has_output: false,
            task: entry.task(),
            file: entry.file().into(),
            has_new_parameters: tuned.unpinned != tuned.start,
        }
    }

    fn share_of_start(&self, energy: &Count) -> String {
        let start = self.energy_at_start.0.clone().max(IBig::ONE);
        format!("{energy} ({:.1}%)", 100.0 * ratio(&energy.0, &start))
    }

    fn judged_text(&self) -> Option<String> {
        match self.task {
            _ if self.learner.is_some() => None,
            Some(task) if self.judged => Some(format!("`{}` is still solved", task.name())),
            _ if self.has_new_parameters => {
                Some("not run: new parameters may change the results, so use `rung judge`".to_owned())
            }
            _ => None,
        }
    }
}

impl Report for TuneReport {
    fn text(&self) -> String {
        let ending = if self.timed_out { ", when time ran out" } else { "" };
        let counts = format!("{} candidates, {} valid", grouped(self.candidates), grouped(self.valid));
        let mut rows = vec![
            ("searched", format!("{counts}, in {:.1} s{ending}", self.seconds)),
            ("start", format!("{} on {}", self.energy_at_start, self.model)),
        ];
        rows.extend(self.start_note.as_ref().map(|note| ("", escape::line(note))));
        if !self.pins.is_empty() {
            rows.push(("without pins", self.share_of_start(&self.energy_without_pins)));
        }
        rows.push(("best", self.share_of_start(&self.energy)));
        rows.push(("floor", self.floor.description.clone()));
        rows.extend(self.judged_text().map(|text| ("judged", text)));
        rows.extend(self.learner.iter().flat_map(LearnerReport::rows));
        if let Some(RejectionReport { cost, settings, reason }) = &self.cheapest_rejected {
            rows.push(("rejected", format!("{} cheaper candidates fail the judge", grouped(self.rejected))));
            rows.push((
                "",
                format!("the cheapest, {cost} with {}: {}", escape::parameter_options(settings), escape::line(reason)),
            ));
        }
        if !self.settings.is_empty() {
            rows.push(("settings", escape::parameter_options(&self.settings)));
        }
        let mut paragraphs = vec![facts(rows)];
        paragraphs.extend(self.learner.as_ref().map(LearnerReport::front_text));
        if !self.pins.is_empty() {
            let pins = self.pins.iter().map(|pin| [format!("line {}:", pin.line), escape::line(&pin.new)]);
            paragraphs.push(format!("Pins for these settings, in {}:\n{}", self.file.display(), table("<<", pins)));
        }
        paragraphs.join("\n")
    }

    fn warnings(&self) -> String {
        let clash = "names in the imports clash, so the output still needs them beside it, and their settings";
        warning_lines(Vec::from_iter((self.has_output && !self.stands_alone).then(|| clash.to_owned())).as_slice())
    }
}

pub(super) fn assignments_of(settings: &Settings) -> Vec<String> {
    settings.values.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

fn assignments(entry: &Entry) -> Vec<String> {
    entry.assignments().map(|(name, value)| format!("{name}={value}")).collect()
}
