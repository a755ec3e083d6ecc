//! `score`. The floor takes several times as long as the score itself, so it waits until somebody asks for it.

use crate::calls::interruptible;
use crate::options::{self, one_of};
use crate::outcome::{Outcome, Result};
use crate::values::to_python;
use pyo3::prelude::*;
use rung::report::score::{ScoreReport, ScoreRequest};
use rung::score::By;
use rung::{Count, Entry, Model, Score};
use std::sync::Arc;
use std::time::Duration;

/// A program that loads faster is scored on the caller's thread, since starting another would take as long as the score.
const SLOW_TO_LOAD: Duration = Duration::from_millis(20);

/// A score that has no report yet.
#[pyclass(frozen, module = "_rung.native")]
pub struct Priced {
    entry: Arc<Entry>,
    score: Score,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ScoreOptions {
    model: Option<String>,
    by: Option<String>,
    top: Option<usize>,
    gap: bool,
}

pub fn price(py: Python<'_>, entry: Arc<Entry>, model: Option<String>) -> Result<Priced> {
    let model = options::named(model)?.unwrap_or(entry.model());
    // On the grid, a short text may take seconds to time.
    let is_quick = entry.loading_time() < SLOW_TO_LOAD && model != Model::Grid;
    let work = move || Ok(Priced { score: rung::score(&entry.subject, model)?, entry });
    if is_quick { Ok(py.detach(work)?) } else { interruptible(py, |_| work()) }
}

pub fn score(py: Python<'_>, entry: Arc<Entry>, given: ScoreOptions) -> Result<Outcome> {
    let by = given.by.map(|by| one_of("by", &by, &By::ALL.map(|by| (by.name(), by)))).transpose()?;
    let request = ScoreRequest { model: options::named(given.model)?, by, top: given.top, gap: given.gap, plot: None };
    interruptible(py, move |_| ScoreReport::make(&entry, &request)).map(Outcome::of)
}

#[pymethods]
impl Priced {
    fn energy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &Count(self.score.energy()))
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.report(py)?)
    }

    fn text(&self, py: Python<'_>) -> Result<String> {
        Ok(rung::report::Report::text(&self.report(py)?))
    }

    fn warnings(&self) -> String {
        rung::report::warning_lines(&self.entry.warnings())
    }
}

impl Priced {
    fn report(&self, py: Python<'_>) -> Result<ScoreReport> {
        Ok(py.detach(|| ScoreReport::of(&self.entry, &self.score, None, &ScoreRequest::default()))?)
    }
}
