//! Searches a schedule's declared parameter ranges, and then the placement of its buffers.

mod parameters;
mod placement;
mod search;

pub use placement::Pin;

use crate::backend::Progress;
use crate::imports::Imports;
use crate::judge::Entry;
use crate::tasks::{Random, Task};
use crate::{IBig, Model, Score, Source, Subject};
use parameters::Space;
use placement::Layouts;
use rung_lang::source::FileId;
use rung_lang::{Cause, Program, Result, Schedule, Settings};
use search::{Allowance, Choice, Search};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A longer program is not run to see that its new parameters still solve its task.
const JUDGED_INSTRUCTIONS: u64 = 100_000_000;

/// What to search, and for how long.
#[derive(Clone, Debug)]
pub struct Options {
    /// The machine whose energy is minimised.
    pub model: Model,
    /// With the budget, it fixes the course of the search.
    pub seed: u64,
    /// Candidates to try.
    pub budget: u64,
    /// A search that this cuts short cannot be repeated exactly.
    pub time: Duration,
    /// Parameters that keep their values, though they have a range.
    pub fixed: Vec<String>,
    /// Whether to search the buffers' addresses too.
    pub placement: bool,
}

/// The best that a search found.
pub struct Tuned {
    /// At the best parameters, without the pins.
    pub entry: Entry,
    /// The declarations to change.
    pub pins: Vec<Pin>,
    /// The schedule with its pins.
    pub text: String,
    /// Before the search.
    pub start: Score,
    /// With the best parameters alone.
    pub unpinned: Score,
    /// With the pins too.
    pub best: Score,
    /// Whether the best parameters were seen to solve the task.
    pub judged: bool,
    /// Candidates, valid or not.
    pub tried: u64,
    /// Those that passed the checks.
    pub valid: u64,
    /// Whether time ran out before the budget did.
    pub timed_out: bool,
}

/// Every candidate passes the static checks, and takes and gives as many words as the entry does.
pub fn tune(mut entry: Entry, options: &Options, progress: &Progress) -> Result<Tuned> {
    let space = Space::of(program(&entry)?, &options.fixed);
    if space.is_empty() && !options.placement {
        let error = Cause::Usage.error("there is nothing to search");
        return Err(error.hint("give a parameter a range, as in `param rows = 8 in 1..513`, and do not set it"));
    }
    let goal = Goal { start: crate::score(&entry.subject, options.model)?, task: entry.subject.task() };
    let mut search = Search { random: Random::new(options.seed), progress, tried: 0, valid: 0, timed_out: false };
    let judged = !space.is_empty() && goal.can_be_judged();
    if judged {
        let verdict = entry.judge()?;
        verdict.failure.map_or(Ok(()), Err)?;
        entry.band = verdict.band;
    }
    let begun = Instant::now();
    progress.planned.store(options.budget, Relaxed);
    if !space.is_empty() {
        let (kept_back, quarter) = if options.placement { (options.budget / 4, 3) } else { (0, 4) };
        let allowance =
            Allowance { candidates: options.budget - kept_back, deadline: begun + options.time / 4 * quarter };
        let cost = |choice: &Choice| goal.cost_of(&entry.source, &space.settings(&entry.settings, choice));
        let mutate = |choice: &mut Choice, random: &mut Random| space.mutate(choice, random);
        let mut ranked = search.run(space.starts(allowance.candidates), mutate, cost, allowance);
        if let Some((least, best)) = ranked.first() {
            ranked.insert(
                0,
                (least.clone(), space.without_idle_changes(best, |other| cost(other).as_ref() == Some(least))),
            );
        }
        let better = ranked.iter().filter(|(cost, _)| *cost < goal.cost(&goal.start));
        let better: Vec<_> = better.map(|(_, choice)| space.settings(&entry.settings, choice)).collect();
        adopt_first(&mut entry, better, &goal, judged)?;
    }
    let unpinned = crate::score(&entry.subject, options.model)?;
    let (mut best, mut pins) = (unpinned.clone(), Vec::new());
    let mut text = entry.subject.sources().file(FileId(0)).text.clone();
    if options.placement {
        // Judging may have taken some of the time.
        let deadline = (begun + options.time).max(Instant::now() + options.time / 4);
        let allowance = Allowance { candidates: options.budget - search.tried, deadline };
        let layouts = Layouts::of(program(&entry)?, options.model)?;
        let cost = |order: &Choice| goal.cost_of(&reparsed(&entry, layouts.pinned(order).0).ok()?, &entry.settings);
        let ranked = if layouts.is_empty() {
            Vec::new()
        } else {
            search.run(layouts.starts(), Layouts::mutate, cost, allowance)
        };
        if let Some((_, order)) = ranked.first().filter(|(cost, _)| *cost < goal.cost(&unpinned)) {
            (text, pins) = layouts.pinned(order);
            best = crate::score(&reparsed(&entry, text.clone())?.load(&entry.settings, None)?, options.model)?;
        }
    }
    let Search { tried, valid, timed_out, .. } = search;
    Ok(Tuned { entry, pins, text, start: goal.start, unpinned, best, judged, tried, valid, timed_out })
}

fn program(entry: &Entry) -> Result<&Program> {
    match (&entry.source, &entry.subject) {
        (Source::Schedule(_), Subject::Program(program)) => Ok(program),
        _ => Err(Cause::Usage.error("only a .rung schedule can be tuned")),
    }
}

fn reparsed(entry: &Entry, text: String) -> Result<Source> {
    let name = &entry.subject.sources().file(FileId(0)).name;
    Schedule::parse(name, text, &Imports { folder: entry.file.parent() }).map(Source::Schedule)
}

/// Gives the entry the first settings that solve its task, if any do.
fn adopt_first(entry: &mut Entry, ranked: Vec<Settings>, goal: &Goal, judged: bool) -> Result<()> {
    let passes = |entry: &Entry| entry.judge().is_ok_and(|it| it.passed());
    for (is_candidate, settings) in ranked.into_iter().map(|one| (true, one)).chain([(false, entry.settings.clone())]) {
        entry.subject = entry.source.load(&settings, None)?;
        entry.settings = settings;
        goal.task.into_iter().for_each(|task| entry.subject.set_task(task));
        if !is_candidate || !judged || passes(entry) {
            break;
        }
    }
    Ok(())
}

struct Goal {
    start: Score,
    task: Option<Task>,
}

impl Goal {
    fn cost(&self, score: &Score) -> IBig {
        self.task.map_or_else(|| score.energy(), |task| task.cost(score))
    }

    fn cost_of(&self, source: &Source, settings: &Settings) -> Option<IBig> {
        let score = crate::score(&source.load(settings, None).ok()?, self.start.model).ok()?;
        let words = |score: &Score| (score.counts.input_words(), score.counts.output_words());
        (words(&score) == words(&self.start)).then(|| self.cost(&score))
    }

    /// The MNIST tasks need data, and searching on their test labels would spoil the result.
    fn can_be_judged(&self) -> bool {
        let needs_no_data = !matches!(self.task, None | Some(Task::Mnist(_) | Task::Episodes));
        needs_no_data && self.start.instructions() <= JUDGED_INSTRUCTIONS.into()
    }
}
