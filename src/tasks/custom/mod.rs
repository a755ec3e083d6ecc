//! Tasks that users define: give what a reference schedule gives, on inputs of a stated distribution.

mod file;
mod inputs;

pub(crate) use file::TaskFile;

use super::runner::{at_seed, unplaced};
use super::trial::{Trial, expect_words, plural, wrong};
use super::{Definition, Evidence, Sizes, Task};
use crate::formats::words::Coding;
use crate::machine::Model;
use crate::run::backend;
use rung_lang::{Cause, Diagnostic, Result, Word};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Manifests and logs are untrusted, and must not make the judge quote just any YAML file in an error.
const ENDING: &str = ".task.yaml";
/// Every input is tried, if there are at most so many and they take at most so many instructions together.
const EVERY_INPUT: u64 = 1 << 20;
const EVERY_INPUT_INSTRUCTIONS: u64 = 1 << 32;
/// An error quotes an input of up to so many words.
const QUOTED_WORDS: usize = 32;

/// What is known of a user's task from its name alone, as in a log.
const UNREAD: Definition = Definition {
    name: "",
    words: &Word::ALL,
    machine: Model::Dally,
    bands: &[],
    charges_fetch: false,
    floor: None,
    is_provable: true,
    layout: "the words that the reference takes in, and those that it gives out",
    sizes: Sizes::Fixed(&[]),
    cases: None,
    needs_data: false,
    options: &[],
    published: None,
    check: try_out,
};

/// A task is copied freely, so each lives as long as the process. This keeps one of each, by its name and file.
static KEPT: Mutex<BTreeMap<(String, Option<PathBuf>), Task>> = Mutex::new(BTreeMap::new());

impl Task {
    /// Reads a user's own task from a file whose name ends in `.task.yaml`.
    pub fn open(path: impl AsRef<Path>) -> Result<Task> {
        let path = path.as_ref();
        if !Task::is_file_name(&path.to_string_lossy()) {
            return Err(
                Cause::Usage.error(format!("{} is no task file, whose name ends in `{ENDING}`", path.display()))
            );
        }
        let file = TaskFile::read(path)?;
        Ok(kept(file.name.clone(), Some(file)))
    }

    /// A task by its name, or by that of its file.
    pub fn find(text: &str) -> Result<Task> {
        let is_path = [".yaml", ".yml"].iter().any(|ending| text.to_ascii_lowercase().ends_with(ending));
        if is_path { Task::open(text) } else { Task::named(text) }
    }

    /// The file of a user's task.
    pub fn path(self) -> Option<&'static Path> {
        self.file().map(|file| file.path.as_path())
    }

    pub(crate) fn is_file_name(name: &str) -> bool {
        name.to_ascii_lowercase().ends_with(ENDING)
    }

    /// The task that a log names. It can be ranked, but not judged.
    pub(super) fn unread(name: &str) -> Option<Task> {
        file::is_hashed_name(name).then(|| kept(name.to_ascii_lowercase(), None))
    }
}

fn kept(name: String, file: Option<TaskFile>) -> Task {
    let key = (name.clone(), file.as_ref().map(|file| file.path.clone()));
    let mut tasks = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    *tasks.entry(key).or_insert_with(|| {
        let mut definition = Definition { name: name.leak(), ..UNREAD };
        let file = file.map(|file| &*Box::leak(Box::new(file)));
        if let Some(file) = file {
            definition.words = std::slice::from_ref(&file.word);
            definition.machine = file.machine;
        }
        Task(Box::leak(Box::new(definition)), file)
    })
}

fn try_out(trial: &mut Trial) -> Result<()> {
    let Some(task) = trial.task.file() else {
        return Err(Cause::Usage.error(format!("the task `{}` cannot be judged without its file", trial.task.name())));
    };
    expect_words(&trial.load, task.load.inputs, task.load.outputs, "the reference")?;
    let work = trial.case_work().saturating_add(task.load.instructions);
    let is_affordable = |count: &u64| *count <= EVERY_INPUT && count.saturating_mul(work) <= EVERY_INPUT_INSTRUCTIONS;
    let every = task.inputs.count().filter(|count| *count <= task.cases || is_affordable(count));
    let keys = every.map_or_else(|| trial.fresh_seeds(task.cases), |count| (0..count).collect());

    let (_, reference) = backend::prepare(&task.reference, task.word, trial.backend, &task.load, keys.len())?;
    let progress = trial.progress;
    progress.plan(task.load.progress() * keys.len() as u64);
    let make = |key| {
        let input = if every.is_some() { task.inputs.numbered(key) } else { task.inputs.drawn(key) };
        let expected = reference.run(&input, progress).map_err(|error| of_the_task(task, error))?;
        Ok((input, expected))
    };
    let examine = |input: &[u32], expected: &Vec<u32>, output: &[u32]| compare(task, input, expected, output);
    let locate = if every.is_some() { unplaced } else { at_seed };
    trial.runner(keys.len())?.run(&keys, locate, make, examine)?;

    let within = if task.tolerance > 0.0 { format!(", within {:e}", task.tolerance) } else { String::new() };
    if every.is_some() {
        trial.findings.evidence = Evidence::Proved;
        trial.passed("exhaustive", format!("agrees with the reference on all {} inputs{within}", keys.len()));
    } else {
        trial.passed("random", format!("agrees with the reference on {}{within}", plural(keys.len(), "random input")));
    }
    Ok(())
}

/// A reference that stops is no failure of the program judged.
fn of_the_task(task: &TaskFile, mut error: Diagnostic) -> Diagnostic {
    if error.cause == Cause::Run {
        error.cause = Cause::Usage;
        error.message =
            format!("the reference of {} stops on one of its inputs: {}", task.path.display(), error.message);
    }
    error
}

fn compare(task: &TaskFile, input: &[u32], expected: &[u32], output: &[u32]) -> Result<()> {
    let value =
        |cell: u32| if task.word == Word::F32 { f64::from(f32::from_bits(cell)) } else { f64::from(cell as i32) };
    let agree = |right: f64, found: f64| {
        let is_close = right.is_finite() && (found - right).abs() <= task.tolerance * right.abs().max(1.0);
        right == found || is_close || right.is_nan() && found.is_nan()
    };
    let differs = |(right, found): (&u32, &u32)| !agree(value(*right), value(*found));
    let Some(at) = expected.iter().zip(output).position(differs) else { return Ok(()) };
    let show = |cell: &u32| Coding { word: task.word, raw: false }.show(*cell).to_string();
    let error = wrong(format!("output {at} is {}, and the reference gives {}", show(&output[at]), show(&expected[at])));
    if input.len() > QUOTED_WORDS {
        return Err(error);
    }
    Err(error.when("input", input.iter().map(show).collect::<Vec<_>>().join(" ")))
}
