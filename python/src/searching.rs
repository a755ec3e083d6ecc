//! `tune` and `optimise`, each of which gives its report and the entry that it has found.

use crate::calls::parallel;
use crate::options::{self, DataOptions};
use crate::outcome::{Outcome, Result};
use pyo3::prelude::*;
use rung::internal::limits;
use rung::judge::Snapshot;
use rung::optimise::{Budget, Options};
use rung::report::optimise::OptimiseReport;
use rung::report::tune::{TuneReport, TuneRequest};
use rung::{Cause, Entry, Terms};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// What is left out is the library's default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TuneOptions {
    over: Vec<String>,
    start: options::Assignments,
    fixed: Vec<String>,
    band: Option<String>,
    margin: Option<f64>,
    budget: Option<u64>,
    seconds: Option<f64>,
    seed: u64,
    placement: bool,
    model: Option<String>,
    output: Option<PathBuf>,
    data: DataOptions,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct OptimiseOptions {
    seconds: Option<f64>,
    steps: Option<u64>,
    chains: Option<NonZeroU16>,
    seed: u64,
    model: Option<String>,
    output: PathBuf,
    /// Whether the file only carries the trace into the result.
    is_scratch: bool,
}

pub fn tune(py: Python<'_>, entry: &Entry, given: TuneOptions) -> Result<(Outcome, Entry)> {
    let usual = TuneRequest::default();
    let request = TuneRequest {
        model: options::named(given.model)?,
        seed: given.seed,
        budget: given.budget.unwrap_or(usual.budget),
        time: given.seconds.map_or(Ok(usual.time), duration)?,
        fixed: given.fixed,
        placement: given.placement,
        ranges: options::each(&given.over)?,
        margin: given.margin.unwrap_or(usual.margin),
        data: given.data.data(),
        output: given.output,
    };
    if !(1..=limits::CANDIDATES).contains(&request.budget) {
        return Err(Cause::Usage.error(format!("the budget is from 1 to {} candidates", limits::CANDIDATES)).into());
    }
    let terms = Terms { settings: options::settings(given.start), band: given.band, ..Terms::default() };
    let snapshot = Snapshot::of(entry)?;
    parallel(py, move |progress| {
        let report = TuneReport::make(&snapshot.draft(terms.clone())?, &request, progress)?;
        let best = report.settings.iter().filter_map(|assignment| assignment.split_once('='));
        let terms = Terms { band: terms.band, ..Terms::default() };
        let terms = best.fold(terms, |terms, (name, value)| terms.with(name, value));
        let tuned = snapshot.with_text(report.schedule.clone()).draft(terms)?.load()?;
        Ok((Outcome::of(report), tuned))
    })
}

pub fn optimise(py: Python<'_>, entry: Arc<Entry>, given: OptimiseOptions) -> Result<(Outcome, Entry)> {
    let most = limits::OPTIMISING_STEPS;
    let budget = match (given.seconds, given.steps) {
        (None, None) => Options::default().budget,
        (Some(seconds), None) => Budget::Time(duration(seconds)?),
        (None, Some(steps)) if steps <= most => Budget::Steps(steps),
        _ => return Err(Cause::Usage.error(format!("give either `seconds`, or up to {most} `steps`")).into()),
    };
    let chains = given.chains.map(|chains| usize::from(chains.get()));
    let options = Options { model: options::named(given.model)?, budget, seed: given.seed, chains };
    parallel(py, move |progress| {
        let mut report = OptimiseReport::make(&entry, &options, &given.output, progress)?;
        if given.is_scratch {
            report.file = "<entry>".to_owned();
        }
        let terms = Terms { task: entry.task(), word: entry.subject.word(), ..Terms::default() };
        Ok((Outcome::of(report), Entry::open(&given.output, terms)?))
    })
}

fn duration(seconds: f64) -> rung::Result<Duration> {
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| time.as_secs() <= u32::MAX.into());
    time.ok_or_else(|| Cause::Usage.error(format!("`seconds` is from 0 to {}, and not {seconds}", u32::MAX)))
}
