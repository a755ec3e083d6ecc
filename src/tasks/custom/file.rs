//! Reads a task file and its reference.

use super::inputs::{Inputs, Stretch};
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::run::backend::Workload;
use crate::support::imports::Imports;
use crate::support::{files, hash, limits, named, yaml};
use rung_lang::{Cause, Importer, Result, Schedule, Settings, Word};
use serde::Deserialize;
use serde::de::Deserializer;
use std::path::{Path, PathBuf};
use yaml_serde::Value;

/// Rises when a key changes its meaning or goes away.
const VERSION: &str = "1";
const DEFAULT_CASES: u64 = 256;
const LONGEST_NAME: usize = 64;
/// Hexadecimal digits of the hash that a task's name carries.
const HASH_DIGITS: usize = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task, with keys such as `name`, `reference` and `inputs`")]
struct Written {
    #[serde(rename = "version", default, deserialize_with = "version")]
    _version: (),
    name: String,
    #[serde(rename = "description", default)]
    _description: Option<String>,
    reference: String,
    #[serde(default, alias = "params", deserialize_with = "yaml::parameters")]
    parameters: Vec<(String, String)>,
    #[serde(deserialize_with = "stretches")]
    inputs: Vec<Stretch>,
    #[serde(default)]
    tolerance: f64,
    cases: Option<u64>,
    #[serde(default, alias = "model", with = "named::optional")]
    machine: Option<Model>,
}

/// A user's task, checked.
pub(crate) struct TaskFile {
    /// With its hash, as in `symmetry_6@0123456789abcdef`.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub(super) reference: Subject,
    /// The reference's own files and imports. The sources after those hold its parameters.
    reference_files: usize,
    pub(super) word: Word,
    pub(super) load: Workload,
    pub(super) inputs: Inputs,
    pub(super) tolerance: f64,
    pub(super) cases: u64,
    pub(super) machine: Model,
}

impl TaskFile {
    pub(super) fn read(path: &Path) -> Result<TaskFile> {
        let text = files::read_text(path, limits::MANIFEST_BYTES)?;
        let shown = path.display().to_string();
        let written: Written = yaml::parse("task", &shown, text.clone())?;
        let refuse = |why: String| Cause::Usage.error(format!("in the task {shown}: {why}"));
        let name = written.name.trim().to_ascii_lowercase().replace('-', "_");
        if !is_plain_name(&name) {
            return Err(refuse(format!("a name has up to {LONGEST_NAME} letters, digits and underscores")));
        }
        if !(written.tolerance.is_finite() && written.tolerance >= 0.0) {
            return Err(refuse("`tolerance` must be a number from 0 up".to_owned()));
        }
        let cases = written.cases.unwrap_or(DEFAULT_CASES);
        if !(1..=limits::SEEDS).contains(&cases) {
            return Err(refuse(format!("`cases` must be from 1 to {}", limits::SEEDS)));
        }

        let schedule = reference_beside(path, &written.reference)?.ok_or_else(|| {
            refuse(format!("there is no schedule `{}` beside it", written.reference.escape_debug()))
                .hint("`reference` names a .rung file in the same folder")
        })?;
        let reference_files = schedule.sources.files().len();
        let settings = Settings { values: written.parameters, ..Settings::default() };
        let reference = Source::Schedule(schedule).load(&settings, None)?;
        let word = reference.known_word()?;
        let load = Workload::of(&reference)?;
        load.check_runnable(1)?;
        if load.inputs == 0 || load.outputs == 0 {
            return Err(refuse("the reference must take some input and give some output".to_owned()));
        }
        let inputs = Inputs::new(&written.inputs, word, load.inputs).map_err(refuse)?;
        let machine = written.machine.unwrap_or(Model::Dally);
        let tolerance = written.tolerance.abs();
        let mut task = TaskFile {
            name,
            path: path.into(),
            text,
            reference,
            reference_files,
            word,
            load,
            inputs,
            tolerance,
            cases,
            machine,
        };
        task.name = format!("{}@{}", task.name, &task.hash()[..HASH_DIGITS]);
        Ok(task)
    }

    /// The name and text of the reference, and then of each import.
    pub fn reference_texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.reference.sources().files().take(self.reference_files);
        files.map(|file| (file.name.as_str(), file.text.as_str()))
    }

    /// Of all that decides a verdict. The task file's layout, comments and description do not.
    fn hash(&self) -> String {
        let sources: Vec<_> = self.reference_texts().map(|(_, text)| hash::of_text(text)).collect();
        let parameters = self.reference.parameters().iter().map(|own| format!("{}={}", own.name, own.value));
        let terms =
            (sources, Vec::from_iter(parameters), &self.inputs, self.tolerance, self.cases, self.machine.name());
        hash::of_text(&serde_json::to_string(&terms).expect("they are plain values"))
    }
}

/// Whether it is what [`TaskFile::name`] could be.
pub(super) fn is_hashed_name(text: &str) -> bool {
    let is_hash = |hash: &str| hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    text.split_once('@').is_some_and(|(name, hash)| is_plain_name(name) && is_hash(hash))
}

fn is_plain_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A task file is untrusted, so its reference is found as an import would be.
fn reference_beside(task: &Path, file: &str) -> Result<Option<Schedule>> {
    let folder = task.parent().unwrap_or(Path::new(""));
    let module = file.strip_suffix(".rung").filter(|module| !module.contains(['/', '\\']));
    let Some(module) = module.filter(|_| folder.join(file).is_file()) else { return Ok(None) };
    let imports = Imports { folder: Some(folder) };
    imports.import(module, "")?.map(|(name, text)| Schedule::parse(&name, text, &imports)).transpose()
}

fn version<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<(), D::Error> {
    yaml::version(reader, VERSION)
}

/// One stretch, or a list of them.
fn stretches<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<Vec<Stretch>, D::Error> {
    yaml::converted(reader, |value| match value {
        Value::Sequence(values) => values.into_iter().map(yaml_serde::from_value).collect(),
        value => Ok(vec![yaml_serde::from_value(value)?]),
    })
}
