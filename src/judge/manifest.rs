//! The YAML file that makes a schedule an entry.

use super::Terms;
use crate::formats::source::Format;
use crate::support::yaml::{self, expression, expressions};
use crate::support::{files, limits, named};
use crate::tasks::mnist::{Sampling, TapeOrder};
use crate::tasks::{Protocol, Task};
use rung_lang::{Cause, Result, Word};
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use std::path::{Path, PathBuf};
use yaml_serde::Value;

/// Rises when a key changes its meaning or goes away.
const VERSION: &str = "1";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a manifest, with keys such as `schedule` and `task`")]
pub struct Manifest {
    #[serde(rename = "version", default, deserialize_with = "version")]
    _version: (),
    pub name: Option<String>,
    pub description: Option<String>,
    /// As written it is relative to the manifest, and once read to the working folder.
    #[serde(deserialize_with = "schedule")]
    pub schedule: PathBuf,
    #[serde(default, alias = "params", deserialize_with = "yaml::parameters")]
    pub parameters: Vec<(String, String)>,
    pub task: Option<String>,
    #[serde(default, with = "named::optional")]
    pub word: Option<Word>,
    #[serde(default, with = "named::optional")]
    pub draws: Option<Sampling>,
    #[serde(default, with = "named::optional")]
    pub tape_order: Option<TapeOrder>,
    #[serde(default, deserialize_with = "scalars")]
    pub band: Option<String>,
    #[serde(default, deserialize_with = "scalars")]
    pub seeds: Option<String>,
    #[serde(default, alias = "author", deserialize_with = "authors")]
    pub authors: Vec<String>,
    /// Whether the file named may be just anyone's, such as a JSON file of keys. No error may then quote it.
    #[serde(skip)]
    pub may_be_private: bool,
}

impl Manifest {
    /// For a program that has none.
    pub fn of(schedule: &Path) -> Manifest {
        Manifest { schedule: schedule.into(), ..Manifest::default() }
    }

    /// Its terms, each giving way to the caller's.
    pub fn under(&self, terms: Terms) -> Result<Terms> {
        let Terms { mut settings, word, task, band, protocol } = terms;
        let kept = self.parameters.iter().filter(|(name, _)| settings.values.iter().all(|(set, _)| set != name));
        settings.values = kept.chain(&settings.values).cloned().collect();
        let own_task = self.task.as_deref().filter(|_| task.is_none()).map(Task::find).transpose()?;
        let has_cases = protocol.seeds.is_some() || protocol.suite.is_some();
        let own_seeds = self.seeds.as_deref().filter(|_| !has_cases).map(str::parse).transpose()?;
        Ok(Terms {
            settings,
            word: word.or(self.word),
            task: task.or(own_task),
            band: band.or_else(|| self.band.clone()),
            protocol: Protocol {
                seeds: protocol.seeds.or(own_seeds),
                draws: protocol.draws.or(self.draws),
                tape_order: protocol.tape_order.or(self.tape_order),
                ..protocol
            },
        })
    }

    pub fn is_at(path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
    }

    pub fn read(path: &Path) -> Result<Manifest> {
        if Task::is_file_name(&path.to_string_lossy()) && Task::open(path).is_ok() {
            let error = Cause::Usage.error(format!("{} is a task, and not an entry", path.display()));
            return Err(error.hint("give it with `--task`, beside the program that solves it"));
        }
        let text = files::read_text(path, limits::MANIFEST_BYTES)?;
        let mut manifest: Manifest = yaml::parse("manifest", &path.display().to_string(), text)?;
        manifest.schedule = path.with_file_name(&manifest.schedule);
        if let Some(task) = manifest.task.as_mut().filter(|task| Task::is_file_name(task)) {
            *task = path.with_file_name(&*task).display().to_string();
        }
        let folder = path.with_file_name(".").canonicalize().map_err(|error| files::failure("read", path, &error))?;
        if let Some(outside) = manifest.schedule.canonicalize().ok().filter(|real| !real.starts_with(folder)) {
            let Some(format) = Format::named(&outside.to_string_lossy()) else {
                let message = format!("{} is a link that leaves the manifest's folder", manifest.schedule.display());
                return Err(Cause::Name.error(message).hint("copy the file beside the manifest"));
            };
            manifest.may_be_private = format != Format::Schedule;
        }
        Ok(manifest)
    }
}

fn version<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<(), D::Error> {
    yaml::version(reader, VERSION)
}

/// A manifest is untrusted, and must not make the judge quote just any file in an error.
fn schedule<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<PathBuf, D::Error> {
    yaml::converted(reader, |value| match expression(&value)? {
        name if super::is_program(&name) => Ok(name.into()),
        name => Err(Error::custom(format!("`{name}` is not a .rung, .ir or .json file"))),
    })
}

/// One value, or a list's values between commas.
fn scalars<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<Option<String>, D::Error> {
    yaml::converted(reader, |value| match value {
        Value::Null => Ok(None),
        Value::Sequence(items) => Ok(Some(expressions(&items)?.join(","))),
        value => expression(&value).map(Some),
    })
}

fn authors<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<Vec<String>, D::Error> {
    yaml::converted(reader, |value| match value {
        Value::Null => Ok(Vec::new()),
        Value::Sequence(items) => expressions(&items),
        value => expressions(&[value]),
    })
}
