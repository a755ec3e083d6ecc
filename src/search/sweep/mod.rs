//! Several schedules, scored over ranges of one or two parameters.

mod range;

pub use super::pilots::Sample;
pub use range::Range;
pub(crate) use range::{stepped, to_figures};
pub use rung_lang::number::Number;

use super::pilots::Pilots;
use crate::cost::floor::{Floor, Floors, NoFloor};
use crate::judge::{Entry, Terms};
use crate::machine::Model;
use crate::support::limits;
use crate::tasks::mnist::Data;
use dashu_int::IBig;
use rayon::prelude::*;
use rung_lang::Progress;
use rung_lang::{Cause, Result, Settings};
use std::path::Path;

/// The result of a sweep.
pub struct Sweep {
    /// The parameter and its values.
    pub range: Range,
    /// The name of the second parameter, if one is swept.
    pub second: Option<String>,
    /// The machine of every energy.
    pub model: Model,
    /// In the order of the entries, and then of the second parameter.
    pub series: Vec<Series>,
}

/// One schedule's scores.
pub struct Series {
    /// The entry's, with a number if another has the same.
    pub name: String,
    /// The value of the second parameter.
    pub second: Option<Number>,
    /// One for each value of the range: an error where the schedule is not valid.
    pub points: Vec<Result<Point>>,
}

/// One schedule at one value.
pub struct Point {
    /// Without fetch.
    pub energy: IBig,
    /// As a score counts them.
    pub instructions: IBig,
    /// Or why there is none.
    pub floor: std::result::Result<Floor, NoFloor>,
    /// On pilot draws, if it was asked for.
    pub accuracy: Option<Sample>,
}

/// What a sweep may do beside scoring over one range.
#[derive(Clone, Default)]
pub struct Extras {
    /// Each value of this parameter gives each schedule a series.
    pub second: Option<Range>,
    /// With data, learners are also run.
    pub accuracy: Option<Data>,
}

/// One series becomes cheaper than another. All four are positions, in the series or in the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossover {
    /// The series that takes the lead.
    pub cheaper: usize,
    /// The series that loses it.
    pub dearer: usize,
    /// The last value at which it was the other way round.
    pub before: usize,
    /// The first value at which it leads.
    pub from: usize,
}

/// Opens a schedule to be swept. It need not be valid at its own defaults, if it is at some value of the range.
pub fn open(path: &Path, settings: &Settings, range: &Range) -> Result<Entry> {
    let at = |value| Terms { settings: settings.clone().with(&range.parameter, value), ..Terms::default() };
    let retry = |error| range.values.iter().find_map(|value| Entry::open(path, at(value)).ok()).ok_or(error);
    Entry::open(path, Terms::default()).or_else(retry)
}

/// Each of `settings` goes to the schedules that have the parameter. A schedule that is valid nowhere is an error.
pub fn sweep(entries: &[Entry], settings: &Settings, range: Range, model: Model, progress: &Progress) -> Result<Sweep> {
    sweep_with(entries, settings, range, &Extras::default(), model, progress)
}

/// The same over two parameters, or with accuracy.
pub fn sweep_with(
    entries: &[Entry],
    settings: &Settings,
    range: Range,
    extras: &Extras,
    model: Model,
    progress: &Progress,
) -> Result<Sweep> {
    let ranges: Vec<_> = [&range].into_iter().chain(&extras.second).collect();
    check_request(entries, settings, &ranges)?;
    let seconds: Vec<_> = match &extras.second {
        Some(second) => second.values.iter().map(|value| Some((&second.parameter, *value))).collect(),
        None => vec![None],
    };
    progress.plan((entries.len() * seconds.len() * range.values.len()) as u64);
    let mut all = Vec::new();
    for entry in entries {
        let pilots = extras.accuracy.as_ref().map(|data| Pilots::of(entry, data)).transpose()?;
        let series = |second: &Option<(&String, Number)>| {
            let given = second.iter().fold(settings.clone(), |given, (name, value)| given.with(name, value));
            let points = points(entry, &given, &range, pilots.as_ref(), model, progress);
            Series { name: name(entry, entries), second: second.map(|(_, value)| value), points }
        };
        let own: Vec<_> = seconds.par_iter().map(series).collect();
        progress.check()?;
        let is_never_valid = own.iter().flat_map(|series| &series.points).all(Result::is_err);
        if let Some(Err(error)) = own.first().and_then(|series| series.points.first()).filter(|_| is_never_valid) {
            return Err(error.clone().when(&range.parameter, range.values[0]));
        }
        all.extend(own);
    }
    Ok(Sweep { series: all, second: extras.second.as_ref().map(|second| second.parameter.clone()), range, model })
}

fn check_request(entries: &[Entry], settings: &Settings, ranges: &[&Range]) -> Result<()> {
    for Range { parameter: over, .. } in ranges {
        if let Some(entry) = entries.iter().find(|entry| !entry.source().declares(over)) {
            return Err(Cause::Usage.error(format!("{} has no parameter `{over}` to sweep", entry.file().display())));
        }
        if settings.values.iter().any(|(name, _)| name == over) {
            return Err(Cause::Usage.error(format!("`{over}` is both set and swept")).hint("leave out its `-p`"));
        }
    }
    for (name, _) in &settings.values {
        if !entries.iter().any(|entry| entry.source().declares(name)) {
            return Err(Cause::Usage.error(format!("none of the schedules has a parameter `{name}`")));
        }
    }
    match ranges {
        [first, second] if first.parameter == second.parameter => {
            Err(Cause::Usage.error(format!("`{}` is swept twice", first.parameter)))
        }
        [first, second] if first.values.len().saturating_mul(second.values.len()) > limits::SWEEP_VALUES => {
            Err(Cause::Usage.error(format!("a sweep may have at most {} pairs of values", limits::SWEEP_VALUES)))
        }
        _ => Ok(()),
    }
}

/// Entries of one name are told apart by their position.
fn name(entry: &Entry, entries: &[Entry]) -> String {
    let namesakes: Vec<_> = entries.iter().filter(|other| other.name() == entry.name()).collect();
    let position = namesakes.iter().position(|other| std::ptr::eq(*other, entry)).filter(|_| namesakes.len() > 1);
    position.map_or(entry.name().to_owned(), |position| format!("{} ({})", entry.name(), position + 1))
}

fn points(
    entry: &Entry,
    given: &Settings,
    range: &Range,
    pilots: Option<&Pilots>,
    model: Model,
    progress: &Progress,
) -> Vec<Result<Point>> {
    let mut fixed = entry.settings().clone();
    fixed.values.extend(given.values.iter().filter(|(name, _)| entry.source().declares(name)).cloned());
    fixed.values.retain(|(name, _)| *name != range.parameter);
    let at_any_n = Floors::new(entry.source().schedule(), &fixed);
    let point = |value: &Number| {
        progress.advance(1)?;
        let settings = fixed.clone().with(&range.parameter, value);
        let subject = entry.source().load(&settings, None)?;
        let score = crate::cost::score::score(&subject, model)?;
        let own = Floors::new(entry.source().schedule(), &settings);
        let floors = if range.parameter == "n" { &at_any_n } else { &own };
        let floor = floors.of(&subject, &score, entry.purpose());
        let accuracy = pilots.map(|pilots| pilots.screen(&subject)).transpose()?;
        Ok(Point { energy: score.energy(), instructions: score.instructions(), floor, accuracy })
    };
    range.values.par_iter().map(point).collect()
}

impl Sweep {
    /// In the order of the range. Only series with the same value of the second parameter are compared.
    pub fn crossovers(&self) -> Vec<Crossover> {
        let mut crossovers = Vec::new();
        let of_one_entry = self.series.iter().take_while(|series| series.name == self.series[0].name).count().max(1);
        let rivals = |b: usize| (b % of_one_entry..b).step_by(of_one_entry).map(move |a| (a, b));
        for (a, b) in (0..self.series.len()).flat_map(rivals) {
            let leader = |at: usize| {
                let [first, second] = [a, b].map(|series| self.series[series].points[at].as_ref().ok());
                let order = first?.energy.cmp(&second?.energy);
                order.is_ne().then_some((at, if order.is_lt() { a } else { b }))
            };
            let leaders: Vec<_> = (0..self.range.values.len()).filter_map(leader).collect();
            crossovers.extend(leaders.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| {
                let (before, dearer) = pair[0];
                let (from, cheaper) = pair[1];
                Crossover { cheaper, dearer, before, from }
            }));
        }
        crossovers.sort_by_key(|crossover| crossover.from);
        crossovers
    }

    /// A series' name, with its value of the second parameter.
    pub fn title(&self, series: &Series) -> String {
        match self.second.as_ref().zip(series.second) {
            Some((parameter, value)) => format!("{} {parameter}={value}", series.name),
            None => series.name.clone(),
        }
    }

    /// In one sentence.
    pub fn describe(&self, crossover: &Crossover) -> String {
        let [cheaper, dearer] = [crossover.cheaper, crossover.dearer].map(|at| self.title(&self.series[at]));
        let [before, from] = [crossover.before, crossover.from].map(|at| self.range.values[at]);
        format!("{cheaper} falls below {dearer} between {} = {before} and {from}", self.range.parameter)
    }
}
