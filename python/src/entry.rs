//! An entry, with one method for each command that takes a file.

use crate::arrays::Input;
use crate::calls::{interruptible, parallel};
use crate::options::{self, Assignments, DataOptions, DrawOptions, LoadOptions, one_of};
use crate::outcome::{Outcome, Result};
use crate::running::{self, Ran, RunOptions};
use crate::scoring::{self, Priced, ScoreOptions};
use crate::searching::{self, OptimiseOptions, TuneOptions};
use crate::values::to_python;
use pyo3::prelude::*;
use rung::judge::Snapshot;
use rung::report::check::CheckReport;
use rung::report::dmd::DmdReport;
use rung::report::expand::{Destination, LoopsReport, TraceReport};
use rung::report::formula::FormulaReport;
use rung::report::judge::{JudgeReport, JudgeRequest};
use rung::report::lower::{LowerReport, Lowering};
use rung::report::parameters::Parameters;
use rung::tasks::Protocol;
use rung::tasks::sparse::Suite;
use rung::{Cause, Terms};
use std::path::PathBuf;
use std::sync::Arc;

const LOWERINGS: &[(&str, Lowering)] = &[
    ("llvm", Lowering::Llvm),
    ("ptx", Lowering::Ptx),
    ("cuda", Lowering::Cuda),
    ("submission", Lowering::Submission),
    ("host-nests", Lowering::HostNests),
    ("explanation", Lowering::Explanation),
];

#[pyclass(frozen, module = "_rung.native")]
pub struct Entry(Arc<rung::Entry>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct JudgeOptions {
    band: Option<String>,
    seeds: Option<String>,
    draws: DrawOptions,
    suite: Option<String>,
    secrets: Option<u64>,
    report: Option<PathBuf>,
    log: Option<PathBuf>,
    model: Option<String>,
    backend: Option<String>,
    data: DataOptions,
}

#[pymethods]
impl Entry {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, given: LoadOptions) -> Result<Entry> {
        let terms = given.terms()?;
        Entry::load(py, || rung::Entry::open(path, terms))
    }

    #[staticmethod]
    fn parse(py: Python<'_>, name: &str, text: &str, given: LoadOptions) -> Result<Entry> {
        let terms = given.terms()?;
        Entry::load(py, || rung::Entry::from_text(name, text, terms))
    }

    #[staticmethod]
    fn restore(py: Python<'_>, snapshot: &str) -> Result<Entry> {
        Entry::load(py, || Snapshot::from_json(snapshot)?.draft(Terms::default())?.load())
    }

    fn snapshot(&self) -> Result<String> {
        Ok(Snapshot::of(&self.0)?.to_json()?)
    }

    /// The file is not parsed again.
    fn with_parameters(&self, py: Python<'_>, changed: Assignments) -> Result<Entry> {
        let is_kept = |(name, _): &(String, String)| changed.iter().all(|(other, _)| other != name);
        let mut values: Assignments = self.0.assignments().filter(is_kept).collect();
        values.extend(changed);
        Entry::load(py, || self.0.draft().load_at(&options::settings(values)))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn task(&self) -> Option<&str> {
        self.0.task().map(|task| task.name())
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &Parameters(self.0.subject.parameters().to_vec()))
    }

    /// The start, the excluded end and the step of each parameter that declares them.
    fn ranges(&self) -> Vec<(String, (i64, i64, i64))> {
        let parameters = self.0.subject.parameters().iter();
        parameters.filter_map(|parameter| Some((parameter.name.to_string(), parameter.range?))).collect()
    }

    fn text(&self) -> &str {
        self.0.subject.sources().entry_text()
    }

    fn standalone(&self, py: Python<'_>) -> Result<String> {
        let entry = &*self.0;
        if entry.source().schedule().is_none() {
            return Ok(self.text().to_owned());
        }
        match py.detach(|| rung::tune::standalone(entry, entry.source(), &entry.score()?))? {
            (text, true) => Ok(text),
            (_, false) => {
                Err(Cause::Unsupported.error("names in the imports clash, so they cannot share a file").into())
            }
        }
    }

    fn price(&self, py: Python<'_>, model: Option<String>) -> Result<Priced> {
        scoring::price(py, self.0.clone(), model)
    }

    fn score(&self, py: Python<'_>, given: ScoreOptions) -> Result<Outcome> {
        scoring::score(py, self.0.clone(), given)
    }

    fn plot(&self, py: Python<'_>, model: Option<String>) -> Result<String> {
        let entry = self.0.clone();
        let model = options::named(model)?.unwrap_or(entry.model());
        let title = format!("{} {}", entry.name(), Parameters(entry.subject.parameters().to_vec()));
        interruptible(py, move |_| rung::plot::memory(&title, &entry.subject, model))
    }

    fn run<'py>(&self, py: Python<'py>, inputs: Vec<Input<'py>>, given: RunOptions) -> Result<Ran<'py>> {
        running::run(py, &self.0, &inputs, given)
    }

    fn judge(&self, py: Python<'_>, given: JudgeOptions) -> Result<Outcome> {
        let protocol = Protocol {
            seeds: options::seeds(given.seeds)?,
            suite: given.suite.map(|key| Suite { key, secrets: given.secrets.unwrap_or(Suite::SECRETS) }),
            ..given.draws.protocol()?
        };
        let terms = Terms { band: given.band, protocol, ..Terms::default() };
        let options = rung::judge::Options {
            model: options::named(given.model)?,
            backend: options::backend(given.backend)?,
            data: given.data.data(),
        };
        let request = JudgeRequest { options, report: given.report, log: given.log };
        let snapshot = Snapshot::of(&self.0)?;
        parallel(py, move |progress| JudgeReport::make(&snapshot.draft(terms)?.load()?, &request, progress))
            .map(Outcome::of)
    }

    fn check(&self, py: Python<'_>, model: Option<String>, full: bool, backend: Option<String>) -> Result<Outcome> {
        let entry = self.0.clone();
        let options = rung::check::Options { model: options::named(model)?, full, backend: options::backend(backend)? };
        parallel(py, move |progress| CheckReport::make(&entry, options, progress)).map(Outcome::of)
    }

    fn formula(&self, py: Python<'_>, variable: String, model: Option<String>) -> Result<Outcome> {
        let entry = self.0.clone();
        let model = options::named(model)?;
        interruptible(py, move |_| FormulaReport::make(&entry, &variable, model, Default::default())).map(Outcome::of)
    }

    fn dmd(&self, py: Python<'_>) -> Result<Outcome> {
        let entry = self.0.clone();
        interruptible(py, move |progress| DmdReport::make(&entry, progress)).map(Outcome::of)
    }

    fn tune(&self, py: Python<'_>, given: TuneOptions) -> Result<(Outcome, Entry)> {
        let (outcome, tuned) = searching::tune(py, &self.0, given)?;
        Ok((outcome, Entry(Arc::new(tuned))))
    }

    fn optimise(&self, py: Python<'_>, given: OptimiseOptions) -> Result<(Outcome, Entry)> {
        let (outcome, trace) = searching::optimise(py, self.0.clone(), given)?;
        Ok((outcome, Entry(Arc::new(trace))))
    }

    fn trace(&self, py: Python<'_>, verbatim: bool, output: Option<PathBuf>) -> Result<Outcome> {
        let entry = self.0.clone();
        interruptible(py, move |progress| {
            let destination = output.as_deref().map_or(Destination::Report, Destination::File);
            TraceReport::make(&entry, verbatim, destination, progress)
        })
        .map(Outcome::of)
    }

    fn loops(&self, py: Python<'_>, output: PathBuf) -> Result<Outcome> {
        let entry = self.0.clone();
        interruptible(py, move |_| LoopsReport::make(&entry, Destination::File(&output))).map(Outcome::of)
    }

    fn lower(&self, py: Python<'_>, emit: &str, output: Option<PathBuf>) -> Result<Outcome> {
        let entry = self.0.clone();
        let lowering = one_of("emit", emit, LOWERINGS)?;
        parallel(py, move |_| match &output {
            Some(path) => LowerReport::write(&entry, lowering, path),
            None => LowerReport::make(&entry, lowering),
        })
        .map(Outcome::of)
    }
}

impl Entry {
    fn load(py: Python<'_>, load: impl FnOnce() -> rung::Result<rung::Entry> + Send) -> Result<Entry> {
        Ok(Entry(Arc::new(py.detach(load)?)))
    }
}
