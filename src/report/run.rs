//! `rung run`.

use super::marks::Marks;
use super::watch::BufferReport;
use super::{ErrorReport, Report, warning_lines};
use crate::formats::subject::Subject;
use crate::formats::words::{Coding, Words};
use crate::judge::Entry;
use crate::run::backend::{self, Backend, Workload};
use crate::steps::{Inspection, inspect};
use crate::support::writing;
use crate::tasks::mnist::Data;
use rung_lang::Progress;
use rung_lang::{Cause, Result};
use serde::Serialize;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub use crate::steps::{Probe, Watched};

#[derive(Clone, Default)]
pub struct RunRequest {
    /// Files of words, which are joined in order.
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// Whether integers are bit patterns under `f32`.
    pub raw: bool,
    /// With a number, the output has a row for each instance.
    pub instances: Option<NonZeroUsize>,
    pub backend: Option<Backend>,
    /// Runs on this draw of the entry's task, in place of `inputs`.
    pub seed: Option<u64>,
    /// For that draw.
    pub data: Data,
    pub probe: Probe,
}

#[derive(Serialize)]
pub struct RunReport {
    pub backend: &'static str,
    #[serde(flatten)]
    pub result: RunResult,
    /// For a run on a seed that came to its end.
    #[serde(flatten)]
    pub marks: Option<Marks>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<BufferReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_nan: Option<ErrorReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub sought_nan: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum RunResult {
    Given { outputs: Words },
    Written { file: String, shape: Vec<u64> },
}

impl RunReport {
    pub fn make(entry: &Entry, request: &RunRequest, progress: &Progress) -> Result<RunReport> {
        if let Some(path) = &request.output {
            entry.spare(path)?;
            writing::keep_apart(path, &request.inputs)?;
        }
        let Some(seed) = request.seed else {
            let coding = Coding { word: entry.subject.known_word()?, raw: request.raw };
            let inputs = read_input(&entry.subject, coding, &request.inputs, request.count())?;
            return RunReport::on_words(entry, &inputs, request, progress);
        };
        if !request.inputs.is_empty() || request.instances.is_some() {
            return Err(
                Cause::Usage.error("a seed gives the input of one run, so give no other input and no instances")
            );
        }
        let lesson = entry.lessons(&request.data)?.draw(seed);
        let mut report = RunReport::unwritten(entry, &lesson.tape, request, progress)?;
        if let (RunResult::Given { outputs }, None) = (&report.result, &report.first_nan) {
            report.marks = Some(Marks::new(seed, lesson, &outputs.cells));
        }
        report.written(request.output.as_deref())
    }

    /// The same on words that are in memory, in place of the request's files or seed.
    pub fn on_words(entry: &Entry, inputs: &[u32], request: &RunRequest, progress: &Progress) -> Result<RunReport> {
        RunReport::unwritten(entry, inputs, request, progress)?.written(request.output.as_deref())
    }

    fn unwritten(entry: &Entry, inputs: &[u32], request: &RunRequest, progress: &Progress) -> Result<RunReport> {
        let subject = &entry.subject;
        let coding = Coding { word: subject.known_word()?, raw: request.raw };
        let count = request.count();
        let (seen, backend) = if request.probe.first_nan || !request.probe.watched.is_empty() {
            (look_inside(subject, inputs, request, progress)?, Backend::Interp)
        } else {
            let (output, backend) = backend::run(subject, coding.word, request.backend, inputs, count, progress)?;
            (Inspection { output, buffers: Vec::new(), first_nan: None }, backend)
        };
        let rows = request.instances.map(|_| count as u64);
        let shape = rows.into_iter().chain([(seen.output.len() / count) as u64]).collect();
        // A learner's answers are labels.
        let raw = request.raw || request.seed.is_some();
        Ok(RunReport {
            backend: backend.name(),
            result: RunResult::Given { outputs: Words { coding: Coding { raw, ..coding }, cells: seen.output, shape } },
            marks: None,
            watched: seen.buffers.into_iter().map(|buffer| BufferReport::new(buffer, coding, subject)).collect(),
            first_nan: seen.first_nan.as_ref().map(ErrorReport::new),
            warnings: entry.warnings(),
            sought_nan: request.probe.first_nan,
        })
    }

    /// An archive also takes the buffers that were watched.
    fn written(mut self, path: Option<&Path>) -> Result<RunReport> {
        let (Some(path), RunResult::Given { outputs }) = (path, &self.result) else { return Ok(self) };
        if Words::is_archive(path) {
            let names = BufferReport::distinct_names(&self.watched, "outputs");
            let buffers = names.iter().map(String::as_str).zip(self.watched.iter().map(|buffer| &buffer.values));
            Words::write_archive(path, [("outputs", outputs)].into_iter().chain(buffers))?;
        } else {
            outputs.write(path)?;
        }
        self.result = RunResult::Written { file: path.display().to_string(), shape: outputs.shape.clone() };
        Ok(self)
    }
}

impl RunRequest {
    fn count(&self) -> usize {
        self.instances.map_or(1, NonZeroUsize::get)
    }
}

impl Report for RunReport {
    fn text(&self) -> String {
        super::table::written(|out| self.write_text(out))
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut paragraphs: Vec<_> = self.marks.iter().map(Marks::text).collect();
        paragraphs.extend(self.watched.iter().map(BufferReport::text));
        match &self.first_nan {
            Some(nan) => paragraphs.push(format!("{}\n", nan.diagnostic)),
            None if self.sought_nan => paragraphs.push("No arithmetic gave a NaN.\n".to_owned()),
            None => {}
        }
        match &self.result {
            RunResult::Given { outputs } if paragraphs.is_empty() => outputs.write_plain(out),
            _ => out.write_all(paragraphs.join("\n").as_bytes()),
        }
    }

    fn warnings(&self) -> String {
        warning_lines(&self.warnings)
    }

    fn is_success(&self) -> bool {
        self.first_nan.is_none()
    }
}

fn look_inside(subject: &Subject, inputs: &[u32], request: &RunRequest, progress: &Progress) -> Result<Inspection> {
    if request.count() > 1 || request.backend.is_some_and(|backend| backend != Backend::Interp) {
        return Err(Cause::Usage.error("`--watch` and `--first-nan` follow one instance, on the interpreter"));
    }
    let load = Workload::of(subject)?;
    load.check_runnable(1)?;
    load.check_input(inputs.len(), 1)?;
    progress.plan(load.steps);
    inspect(&*backend::program(subject, subject.known_word()?)?, inputs, &request.probe, progress)
}

pub(super) fn read_input(subject: &Subject, coding: Coding, files: &[PathBuf], instances: usize) -> Result<Vec<u32>> {
    // A trace has no names for its inputs.
    let program = match subject {
        Subject::Program(program) => Some(&**program),
        Subject::Trace(_) => None,
    };
    coding.read_input(files, program, Workload::of(subject)?.inputs, instances)
}
