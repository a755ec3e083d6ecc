//! Settles whether a program solves its task, and at what cost.

#[doc(hidden)]
pub mod board;
mod entry;
#[doc(hidden)]
pub mod log;
mod manifest;
#[doc(hidden)]
mod record;
mod report;
mod yaml;

pub use entry::{Entry, Terms};
#[doc(hidden)]
pub use record::{Record, details};
pub use report::write_report;

use crate::backend::{Backend, Progress, Workload};
use crate::floor::{self, Floor};
use crate::tasks::mnist::Data;
use crate::tasks::{Band, Findings, Task, Trial};
use crate::{IBig, Model, Score};
use rung_lang::{Cause, Diagnostic, Op, Result, Word};
use std::time::{Duration, Instant};

/// How to judge. None of it changes whether an entry passes.
#[derive(Clone, Default)]
pub struct Options {
    /// Without one, the task's.
    pub model: Option<Model>,
    /// Without one, whichever should finish first.
    pub backend: Option<Backend>,
    /// For the MNIST tasks.
    pub data: Data,
}

/// The result of judging an entry.
pub struct Verdict {
    /// What it was asked to compute.
    pub task: Task,
    /// The arithmetic in which it ran.
    pub word: Word,
    /// Why the program does not pass.
    pub failure: Option<Diagnostic>,
    /// The band asked for; or else the hardest that is met, or failing that the easiest.
    pub band: Option<Band>,
    /// What was checked, and the accuracy.
    pub findings: Findings,
    /// Its cost, whether or not it passes.
    pub score: Score,
    /// If one can be established.
    pub floor: Option<Floor>,
    /// Like `judging_time`, it includes reading the entry.
    pub scoring_time: Duration,
    /// From start to verdict.
    pub judging_time: Duration,
    #[doc(hidden)]
    pub gpu: Option<GpuFigures>,
}

/// One run on a card, as `rung measure` finds it.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct GpuFigures {
    pub card: String,
    pub is_a100: bool,
    /// Above idle.
    pub millijoules: f64,
    pub milliseconds: f64,
    pub details: serde_json::Value,
}

/// A program that fails its task has a verdict. An error means that there is none.
pub fn judge(entry: &Entry, options: &Options, progress: &Progress) -> Result<Verdict> {
    let task = entry.subject.task().ok_or_else(|| {
        let hint = format!("give `--task`, or `task NAME` in a schedule: {}", Task::ALL.map(Task::name).join(", "));
        Cause::Usage.error("the program names no task").hint(hint)
    })?;
    let word = entry.subject.word().unwrap_or(task.word());
    let (start, model) = (Instant::now(), options.model.unwrap_or(task.model()));
    let mut score = crate::score(&entry.subject, model)?;
    let (scoring_time, load) = (entry.loading_time + start.elapsed(), Workload::from(&score.counts));
    load.check_runnable(1)?;
    let (data, backend, findings) = (&options.data, options.backend, Findings::default());
    let mut trial = Trial { entry, word, load, expanded: None, data, backend, progress, findings };
    let mut failure = match task.try_out(&mut trial) {
        Err(error) if !matches!(error.cause, Cause::Task | Cause::Run) => return Err(error),
        outcome => outcome.err().map(|error| error.within(entry.subject.sources())),
    };
    if let Some(trace) = &trial.expanded {
        score = crate::score(trace, model)?;
    }
    let (bands, mut findings) = (task.bands(), trial.findings);
    if task == Task::Matmul && !score.counts.of(Op::Set).is_zero() {
        findings.notes.push("it uses `set`, which the published judge would refuse".to_owned());
    }
    if entry.seeds.is_some() && findings.seeds.is_none() && failure.is_none() {
        findings.notes.push("the proof needed no seeds".to_owned());
    }
    if model != Model::Grid && record::streams(&score) {
        findings
            .notes
            .push(format!("it uses the tape, which `{}` gives for free, so it is ranked apart", model.name()));
    }
    let (correct, total) = findings.accuracy.as_ref().map_or((0, 0), |accuracy| (accuracy.correct, accuracy.total));
    let band = entry.band.or(bands.iter().rfind(|band| band.is_met(correct, total)).or(bands.first()).copied());
    if let Some(band) = band.filter(|band| failure.is_none() && !band.is_met(correct, total)) {
        let message = format!("{correct} of {total} are correct, and the band of {band} needs {}", band.needed(total));
        failure = Some(Cause::Task.error(message));
    }
    let floor = floor::of(entry, &score);
    Ok(Verdict {
        task,
        word,
        failure,
        band,
        findings,
        score,
        floor,
        scoring_time,
        gpu: None,
        judging_time: entry.loading_time + start.elapsed(),
    })
}

impl Verdict {
    /// Whether it solves the task, within the band if there is one.
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }

    /// What a board ranks by.
    pub fn cost(&self) -> IBig {
        self.task.cost(&self.score)
    }
}

/// Whether a file's name is that of a schedule, a trace or a loop file.
fn is_program(name: &str) -> bool {
    crate::source::Format::named(name).is_some()
}
