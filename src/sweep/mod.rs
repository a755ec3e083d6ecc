//! Several schedules, scored over a range of one parameter.

mod range;

pub use range::Range;

use crate::backend::Progress;
use crate::floor::{Floor, Floors};
use crate::judge::Entry;
use crate::{IBig, Model, Source};
use rayon::prelude::*;
use rung_lang::{Cause, Result, Settings};
use std::sync::atomic::Ordering::Relaxed;

pub struct Sweep {
    pub range: Range,
    pub model: Model,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// One for each value of the range: an error where the schedule is not valid.
    pub points: Vec<Result<Point>>,
}

pub struct Point {
    pub energy: IBig,
    pub instructions: IBig,
    pub floor: Option<Floor>,
}

/// One series becomes cheaper than another. All four are positions, in the series or in the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossover {
    pub cheaper: usize,
    pub dearer: usize,
    /// The last value at which it was the other way round.
    pub before: usize,
    pub from: usize,
}

/// Each of `settings` goes to the schedules that have the parameter. A schedule that is valid nowhere is an error.
pub fn sweep(entries: &[Entry], settings: &Settings, range: Range, model: Model, progress: &Progress) -> Result<Sweep> {
    let over = &range.parameter;
    if let Some(entry) = entries.iter().find(|entry| !declares(entry, over)) {
        return Err(Cause::Usage.error(format!("{} has no parameter `{over}` to sweep", entry.file.display())));
    }
    for (name, _) in &settings.values {
        if name == over {
            return Err(Cause::Usage.error(format!("`{name}` is both set and swept")).hint("leave out its `-p`"));
        }
        if !entries.iter().any(|entry| declares(entry, name)) {
            return Err(Cause::Usage.error(format!("none of the schedules has a parameter `{name}`")));
        }
    }
    progress.planned.store((entries.len() * range.values.len()) as u64, Relaxed);
    let series = |entry: &Entry| {
        let points = points(entry, settings, &range, model, progress);
        if let Some(Err(error)) = points.first().filter(|_| points.iter().all(Result::is_err)) {
            return Err(error.clone().when(over, range.values[0]));
        }
        Ok(Series { name: name(entry, entries), points })
    };
    Ok(Sweep { series: entries.iter().map(series).collect::<Result<_>>()?, range, model })
}

fn declares(entry: &Entry, name: &str) -> bool {
    matches!(&entry.source, Source::Schedule(schedule) if schedule.parameter_names().any(|own| own == name))
}

/// Entries of one name are told apart by their position.
fn name(entry: &Entry, entries: &[Entry]) -> String {
    let namesakes: Vec<_> = entries.iter().filter(|other| other.name == entry.name).collect();
    let position = namesakes.iter().position(|other| std::ptr::eq(*other, entry)).filter(|_| namesakes.len() > 1);
    position.map_or(entry.name.clone(), |position| format!("{} ({})", entry.name, position + 1))
}

fn points(entry: &Entry, given: &Settings, range: &Range, model: Model, progress: &Progress) -> Vec<Result<Point>> {
    let mut fixed = entry.settings.clone();
    fixed.values.extend(given.values.iter().filter(|(name, _)| declares(entry, name)).cloned());
    fixed.values.retain(|(name, _)| *name != range.parameter);
    let at_any_n = Floors::new(&entry.source, &fixed);
    let point = |value: &i64| {
        let settings = fixed.clone().with(&range.parameter, value);
        let mut subject = entry.source.load(&settings, None)?;
        entry.subject.task().into_iter().for_each(|task| subject.set_task(task));
        let (score, own) = (crate::score(&subject, model)?, Floors::new(&entry.source, &settings));
        let floor = if range.parameter == "n" { &at_any_n } else { &own }.of(&subject, &score);
        Ok(Point { energy: score.energy(), instructions: score.instructions(), floor })
    };
    range.values.par_iter().map(point).inspect(|_| _ = progress.done.fetch_add(1, Relaxed)).collect()
}

impl Sweep {
    /// In the order of the range.
    pub fn crossovers(&self) -> Vec<Crossover> {
        let mut crossovers = Vec::new();
        for (a, b) in (0..self.series.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let leader = |at: usize| {
                let [first, second] = [a, b].map(|series| self.series[series].points[at].as_ref().ok());
                let order = first?.energy.cmp(&second?.energy);
                order.is_ne().then_some((at, if order.is_lt() { a } else { b }))
            };
            let leaders: Vec<_> = (0..self.range.values.len()).filter_map(leader).collect();
            crossovers.extend(leaders.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| {
                let ((before, dearer), (from, cheaper)) = (pair[0], pair[1]);
                Crossover { cheaper, dearer, before, from }
            }));
        }
        crossovers.sort_by_key(|crossover| crossover.from);
        crossovers
    }

    pub fn describe(&self, crossover: &Crossover) -> String {
        let [cheaper, dearer] = [crossover.cheaper, crossover.dearer].map(|at| &self.series[at].name);
        let [before, from] = [crossover.before, crossover.from].map(|at| self.range.values[at]);
        format!("{cheaper} falls below {dearer} between {} = {before} and {from}", self.range.parameter)
    }
}
