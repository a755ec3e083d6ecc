//! From what a task's checker finds to a verdict: the band, the control, and the published judge.

use super::{Entry, chance};
use crate::cost::floor::{Floor, NoFloor};
use crate::cost::score::Score;
use crate::machine::Model;
use crate::run::backend::{Backend, GpuFigures, Workload};
use crate::tasks::mnist::Data;
use crate::tasks::published::{self, Standing};
use crate::tasks::{Band, Evidence, Findings, FreshSeeds, Task, Trial, percent_text};
use dashu_int::IBig;
use rung_lang::Progress;
use rung_lang::{Cause, Diagnostic, Result, Word};
use std::time::{Duration, Instant};

/// How to judge. None of it changes whether an entry passes.
#[derive(Clone, Default)]
pub struct Options {
    /// Without one, the entry's own.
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
    /// Or why there is none.
    pub floor: std::result::Result<Floor, NoFloor>,
    /// For a program that passes a task which has a published judge.
    pub published: Option<Standing>,
    /// Of the source with its imports.
    pub source_hash: String,
    /// Of that together with the value of every parameter.
    pub program_hash: String,
    /// Like `judging_time`, it includes reading the entry.
    pub scoring_time: Duration,
    /// From start to verdict.
    pub judging_time: Duration,
    /// Once it has been measured.
    pub gpu: Option<GpuFigures>,
}

/// A program that fails its task has a verdict. An error means that there is none.
pub fn judge(entry: &Entry, options: &Options, progress: &Progress) -> Result<Verdict> {
    let start = Instant::now();
    let task = entry.task().ok_or_else(no_task)?;
    let protocol = entry.protocol();
    protocol.fit(task)?;
    let word = entry.subject.word().unwrap_or(task.word());
    let model = options.model.unwrap_or(entry.model());
    let mut score = crate::cost::score::score(&entry.subject, model)?;
    let scoring_time = entry.loading_time() + start.elapsed();
    let load = Workload::from(&score.counts);
    load.check_runnable(1)?;

    let (source_hash, program_hash) = entry.source_hash().zip(entry.program_hash()).ok_or_else(not_in_memory)?;
    let fresh = match &protocol.organiser_seeds {
        Some(seeds) => FreshSeeds::of_organiser(seeds),
        None => FreshSeeds::of_hash(&program_hash).expect("it is a hash"),
    };
    let mut trial = Trial {
        task,
        candidate: entry.candidate(word),
        protocol,
        fresh,
        load,
        expanded: None,
        data: &options.data,
        backend: options.backend,
        progress,
        findings: Findings::default(),
    };
    let failure = match task.try_out(&mut trial) {
        Ok(()) => None,
        Err(error) if matches!(error.cause, Cause::Task | Cause::Run) => Some(error.within(entry.subject.sources())),
        Err(error) => return Err(error),
    };
    if let Some(trace) = &trial.expanded {
        score = crate::cost::score::score(trace, model)?;
    }

    let mut findings = trial.findings;
    let warnings = entry.warnings();
    if failure.is_none() && findings.hint.is_none() {
        findings.hint = chance::explain(entry, &warnings, &findings, &options.data, progress);
    }
    findings.notes.extend(warnings);
    let band = entry.band().or_else(|| met_bands(task, &findings).last().or(task.bands().first().copied()));
    let failure = failure.or_else(|| missed_band(band?, &findings)).or_else(|| fallen_control(&findings));
    let failure = failure.or_else(|| weak_draw(band?, &findings));
    let mut published = None;
    if failure.is_none() {
        let sizes: Vec<_> = findings.sizes.iter().map(|(_, size)| *size).collect();
        published = published::standing(task, &sizes, entry.file(), entry.source(), &entry.subject)?;
        findings.notes.extend(published.iter().flat_map(|standing| standing.objections.clone()));
        note_unconfirmed_bands(task, &mut findings);
    }
    if protocol.seeds.is_some() && findings.evidence == Evidence::Proved {
        findings.notes.push("the proof needed no seeds".to_owned());
    }
    if !model.charges_tape() && score.counts.streams() {
        findings
            .notes
            .push(format!("it uses the tape, which `{}` gives for free, so it is ranked apart", model.name()));
    }
    Ok(Verdict {
        task,
        word,
        failure,
        band,
        findings,
        floor: entry.floor(&score),
        score,
        published,
        source_hash,
        program_hash,
        scoring_time,
        judging_time: entry.loading_time() + start.elapsed(),
        gpu: None,
    })
}

impl Verdict {
    /// Whether it solves the task, within the band if there is one.
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }

    /// What a board ranks by.
    pub fn cost(&self) -> IBig {
        self.task.cost(self.score.energy(), &self.score.fetch)
    }

    /// The hardest band that it meets and that its control confirms.
    pub fn confirmed_band(&self) -> Option<Band> {
        confirmed_band(self.task, &self.findings)
    }
}

pub(super) fn no_task() -> Diagnostic {
    let hint = format!("give `--task`, or `task NAME` in a schedule: {}", Task::ALL.map(Task::name).join(", "));
    Cause::Usage.error("the program names no task").hint(hint)
}

fn not_in_memory() -> Diagnostic {
    Cause::Usage.error("a trace that was left on disk cannot be judged").hint("open it with `Entry::open`")
}

fn met_bands(task: Task, findings: &Findings) -> impl Iterator<Item = Band> {
    let is_met = |band: &Band| findings.accuracy.as_ref().is_some_and(|found| band.admits(found));
    task.bands().iter().copied().filter(is_met)
}

fn confirmed_band(task: Task, findings: &Findings) -> Option<Band> {
    let control = findings.control.as_ref()?;
    met_bands(task, findings).filter(|band| task.confirms(*band, control.correct, control.total)).last()
}

fn missed_band(band: Band, findings: &Findings) -> Option<Diagnostic> {
    let accuracy = findings.accuracy.as_ref().filter(|accuracy| !band.is_met(accuracy.correct, accuracy.total))?;
    let needed = band.needed(accuracy.total);
    let message =
        format!("{} of {} are correct, and the band of {band} needs {needed}", accuracy.correct, accuracy.total);
    let mut error = Cause::Task.error(message);
    error.hint.clone_from(&findings.hint);
    Some(error)
}

fn weak_draw(band: Band, findings: &Findings) -> Option<Diagnostic> {
    let draw = band.weak_draw(findings.accuracy.as_ref()?)?;
    let needed = band.of_one_draw()?.needed(draw.total);
    let found = format!("one draw has {} of {} correct", draw.correct, draw.total);
    let message = format!("{found}, and the band of {band} needs {needed} in each");
    Some(Cause::Task.error(message).when("seed", draw.seed?))
}

fn fallen_control(findings: &Findings) -> Option<Diagnostic> {
    let accuracy = findings.accuracy.as_ref()?;
    let control = findings.control.as_ref()?;
    let allowance = control.allowance?;
    let fall = accuracy.percent() - 100.0 * control.correct as f64 / control.total as f64;
    if fall <= allowance {
        return None;
    }
    let own = percent_text(accuracy.correct, accuracy.total);
    let unknown = percent_text(control.correct, control.total);
    let message =
        format!("its accuracy falls from {own} to {unknown} in the control run, and may fall by {allowance:.2} points");
    let hint = "a learner must learn the classes from its training labels, and must not rest on chosen seeds";
    Some(Cause::Task.error(message).hint(hint))
}

/// The rules pass an entry on its own cases, but a rank needs the control too.
fn note_unconfirmed_bands(task: Task, findings: &mut Findings) {
    let Some(control) = findings.control.as_ref().filter(|_| findings.pilot.is_none()) else { return };
    let share = percent_text(control.correct, control.total);
    let hardest_met = met_bands(task, findings).last();
    match confirmed_band(task, findings) {
        None => findings.pilot = Some(format!("its control run is {share} correct, which confirms no band")),
        Some(band) if Some(band) != hardest_met => {
            findings
                .notes
                .push(format!("its control run is {share} correct, so it is ranked up to the band of {band}"));
        }
        Some(_) => {}
    }
}
