//! The calls that take files and no entry, and the `rung` command itself.

use crate::arrays;
use crate::calls::parallel;
use crate::options::{self, Assignments, DataOptions, DrawOptions};
use crate::outcome::{Outcome, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rung::report::board::{BoardReport, BoardRequest};
use rung::report::draw::{DrawReport, DrawRequest};
use rung::report::shipped::CopyReport;
use rung::report::sweep::{SweepReport, SweepRequest};
use rung::sweep::Extras;
use rung::tasks::Task;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SweepOptions {
    files: Vec<PathBuf>,
    over: String,
    second: Option<String>,
    accuracy: bool,
    data: DataOptions,
    parameters: Assignments,
    model: Option<String>,
    plot: PathBuf,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct BoardOptions {
    logs: Vec<PathBuf>,
    task: Option<String>,
    top: Option<usize>,
    all: bool,
    verify: bool,
    seeds: Option<String>,
    backend: Option<String>,
    data: DataOptions,
}

/// Gives the exit status.
#[pyfunction]
pub fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    let status = py.detach(|| rung::internal::command(&words));
    (0..=u8::MAX).find(|number| ExitCode::from(*number) == status).expect("a status is a byte")
}

#[pyfunction]
pub fn sweep(py: Python<'_>, given: SweepOptions) -> Result<Outcome> {
    let request = SweepRequest {
        files: given.files,
        range: given.over.parse()?,
        extras: Extras {
            second: given.second.as_deref().map(str::parse).transpose()?,
            accuracy: given.accuracy.then(|| given.data.data()),
        },
        settings: options::settings(given.parameters),
        model: options::named(given.model)?,
        csv: false,
        plot: Some(given.plot),
    };
    parallel(py, move |progress| SweepReport::make(&request, progress)).map(Outcome::of)
}

#[pyfunction]
pub fn board(py: Python<'_>, given: BoardOptions) -> Result<Outcome> {
    let judging =
        rung::judge::Options { model: None, backend: options::backend(given.backend)?, data: given.data.data() };
    let request = BoardRequest {
        logs: given.logs,
        task: options::task(given.task)?,
        top: given.top,
        lists_failures: given.all,
        verify: given.verify.then_some(judging),
        organiser_seeds: options::seeds(given.seeds)?,
        ..BoardRequest::default()
    };
    if request.verify.is_none() {
        return Ok(Outcome::of(py.detach(|| BoardReport::make(&request, &Default::default()))?));
    }
    parallel(py, move |progress| BoardReport::make(&request, progress)).map(Outcome::of)
}

#[pyfunction]
pub fn draw<'py>(
    py: Python<'py>,
    task: &str,
    seed: Option<u64>,
    draws: DrawOptions,
    data: DataOptions,
) -> Result<(Outcome, Bound<'py, PyDict>)> {
    let task = Task::find(task)?;
    let request = DrawRequest { seed, protocol: draws.protocol()?, data: data.data(), output: None };
    let mut report = parallel(py, move |_| DrawReport::make(task, &request))?;
    let arrays = arrays::by_name(py, report.arrays.drain(..).map(|(name, array)| (name.to_owned(), array)))?;
    Ok((Outcome::of(report), arrays))
}

#[pyfunction]
pub fn copy_schedules(folder: PathBuf) -> Result<Outcome> {
    Ok(Outcome::of(CopyReport::make(rung::shipped::SCHEDULES, &folder)?))
}
