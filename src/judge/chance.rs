//! Why a learner does no better than guessing.

use super::Entry;
use crate::formats::subject::Subject;
use crate::run::backend::Workload;
use crate::steps::{Probe, inspect};
use crate::tasks::Findings;
use crate::tasks::mnist::{Data, Lessons, NEAR_CHANCE};
use rung_lang::Progress;

/// A longer program is not run again to look for a NaN. The reference interpreter takes some seconds over so many.
const INSPECTED_INSTRUCTIONS: u64 = 200_000_000;

/// A hint, unless the learner is well above chance. `warnings` are the entry's.
pub fn explain(
    entry: &Entry,
    warnings: &[String],
    findings: &Findings,
    data: &Data,
    progress: &Progress,
) -> Option<String> {
    let is_guessing = findings.accuracy.as_ref()?.percent() < 100.0 * NEAR_CHANCE;
    if !is_guessing || !Lessons::exist_for(entry.task()?) {
        return None;
    }
    let seed = findings.seeds.as_ref().map_or(0, |seeds| seeds.all()[0]);
    let general = || format!("`rung run --seed {seed}` shows what it answers, and takes `--watch` and `--first-nan`");
    warnings.first().cloned().or_else(|| first_nan(entry, seed, data, progress)).or_else(|| Some(general()))
}

fn first_nan(entry: &Entry, seed: u64, data: &Data, progress: &Progress) -> Option<String> {
    let Subject::Program(program) = &entry.subject else { return None };
    if Workload::of(&entry.subject).ok()?.instructions > INSPECTED_INSTRUCTIONS {
        return None;
    }
    let lesson = entry.lessons(data).ok()?.draw(seed);
    let probe = Probe { first_nan: true, ..Probe::default() };
    let nan = inspect(program, &lesson.tape, &probe, progress).ok()?.first_nan?;
    let place = nan.locate(nan.span?)?;
    let more = format!("`rung run --seed {seed} --first-nan` gives the indices");
    Some(format!("at {}:{}, {}; {more}", place.file, place.line, nan.message))
}
