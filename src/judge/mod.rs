//! Settles whether a program solves its task, and at what cost.

mod entry;
mod manifest;

pub use entry::{Entry, Terms};

use crate::backend::{Backend, Progress};
use crate::tasks::mnist::Data;
use crate::tasks::{Band, Findings, Task, Trial};
use rung_lang::{Cause, Diagnostic, Result};

/// How to judge. None of it changes whether an entry passes.
#[derive(Default)]
pub struct Options {
    pub backend: Option<Backend>,
    pub data: Data,
}

pub struct Verdict {
    pub task: Task,
    /// Why the program does not pass.
    pub failure: Option<Diagnostic>,
    /// The band asked for; or else the hardest that is met, or failing that the easiest.
    pub band: Option<Band>,
    pub findings: Findings,
}

/// A program that fails its task has a verdict. An error means that there is none.
pub fn judge(entry: &Entry, options: &Options, progress: &Progress) -> Result<Verdict> {
    let task = entry.subject.task().ok_or_else(|| {
        let hint = format!("give `--task`, or `task NAME` in a schedule: {}", Task::ALL.map(Task::name).join(", "));
        Cause::Usage.error("the program names no task").hint(hint)
    })?;
    let word = entry.subject.word().unwrap_or(task.word());
    let (data, backend) = (&options.data, options.backend);
    let mut trial = Trial { entry, word, data, backend, progress, findings: Findings::default() };
    let mut failure = match task.try_out(&mut trial) {
        Err(error) if !matches!(error.cause, Cause::Task | Cause::Run) => return Err(error),
        outcome => outcome.err().map(|error| error.within(entry.subject.sources())),
    };
    let (bands, findings) = (task.bands(), trial.findings);
    let (correct, total) = findings.accuracy.as_ref().map_or((0, 0), |accuracy| (accuracy.correct, accuracy.total));
    let band = entry.band.or(bands.iter().rfind(|band| band.is_met(correct, total)).or(bands.first()).copied());
    if let Some(band) = band.filter(|band| failure.is_none() && !band.is_met(correct, total)) {
        let message = format!("{correct} of {total} are correct, and the band of {band} needs {}", band.needed(total));
        failure = Some(Cause::Task.error(message));
    }
    Ok(Verdict { task, failure, band, findings })
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }
}

/// Whether a file's name is that of a schedule, a trace or a loop file.
fn is_program(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".rung", ".ir", ".json"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}
