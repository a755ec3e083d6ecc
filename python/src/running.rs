//! `run`, on arrays or on a seed.

use crate::arrays::{self, Input};
use crate::calls::parallel;
use crate::options::{self, DataOptions};
use crate::outcome::{Outcome, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rung::backend::Workload;
use rung::internal::words::{Coding, Words};
use rung::report::run::{Probe, RunReport, RunRequest, RunResult};
use rung::report::watch::BufferReport;
use rung::{Cause, Entry, Program, Subject};
use std::num::NonZeroUsize;
use std::sync::Arc;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RunOptions {
    seed: Option<u64>,
    watch: Vec<String>,
    first_nan: bool,
    raw: bool,
    instances: Option<NonZeroUsize>,
    backend: Option<String>,
    data: DataOptions,
}

/// The report without its words, then the outputs and the watched buffers as arrays.
pub type Ran<'py> = (Outcome, Bound<'py, PyDict>, Bound<'py, PyDict>);

pub fn run<'py>(py: Python<'py>, entry: &Arc<Entry>, inputs: &[Input], given: RunOptions) -> Result<Ran<'py>> {
    let request = RunRequest {
        seed: given.seed,
        probe: Probe { watched: options::each(&given.watch)?, first_nan: given.first_nan },
        raw: given.raw,
        instances: given.instances,
        backend: options::backend(given.backend)?,
        data: given.data.data(),
        ..RunRequest::default()
    };
    let shared = entry.clone();
    let mut report = if request.seed.is_none() {
        let words = words(entry, inputs, &request)?;
        parallel(py, move |progress| RunReport::on_words(&shared, &words, &request, progress))?
    } else if inputs.is_empty() {
        parallel(py, move |progress| RunReport::make(&shared, &request, progress))?
    } else {
        return Err(Cause::Usage.error("give either a seed or arrays").into());
    };

    let RunResult::Given { outputs } = &mut report.result else { unreachable!("no file was named") };
    let outputs = taken(outputs);
    // A run that has stopped at a NaN has not given all its output.
    let outputs = if report.first_nan.is_some() { Default::default() } else { outputs.by_name(program(entry)) };
    let names = BufferReport::distinct_names(&report.watched, "");
    let watched = names.into_iter().zip(report.watched.iter_mut().map(|buffer| taken(&mut buffer.values)));
    let watched = arrays::by_name(py, watched)?;
    Ok((Outcome::of(report), arrays::by_name(py, outputs)?, watched))
}

fn words(entry: &Entry, inputs: &[Input], request: &RunRequest) -> Result<Vec<u32>> {
    let coding = Coding { word: entry.subject.known_word()?, raw: request.raw };
    let arrays = inputs.iter().map(Input::given).collect::<PyResult<Vec<_>>>()?;
    let instances = request.instances.map_or(1, NonZeroUsize::get);
    Ok(coding.take_input(&arrays, program(entry), Workload::of(&entry.subject)?.inputs, instances)?)
}

/// A trace has no names for its words.
fn program(entry: &Entry) -> Option<&Program> {
    match &entry.subject {
        Subject::Program(program) => Some(program),
        Subject::Trace(_) => None,
    }
}

/// Moves the words out and leaves none, so that they are never copied into a list.
fn taken(words: &mut Words) -> Words {
    let none = Words { coding: words.coding, cells: Vec::new(), shape: vec![0] };
    std::mem::replace(words, none)
}
