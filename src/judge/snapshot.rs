//! An entry as one value that needs no file, so that another process or machine can load it.

use super::manifest::Manifest;
use super::{Draft, Entry, Terms};
use crate::formats::source::Source;
use crate::support::imports::{Imports, is_standard};
use crate::support::named;
use crate::tasks::Task;
use crate::tasks::mnist::{Sampling, TapeOrder};
use indexmap::IndexMap;
use rung_lang::{Cause, Importer, Result, Schedule, Word};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The text of a program and of its own imports, with its parameters and all that a manifest can say.
/// Only a user's own task stays in its file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    name: String,
    authors: Vec<String>,
    description: Option<String>,
    /// The file that was named, which may be a manifest.
    path: PathBuf,
    /// By file name, the program's first. The standard library's are left out.
    texts: IndexMap<String, String>,
    parameters: Vec<(String, String)>,
    #[serde(serialize_with = "write_task", deserialize_with = "read_task")]
    task: Option<Task>,
    #[serde(with = "named::optional")]
    word: Option<Word>,
    #[serde(with = "named::optional")]
    draws: Option<Sampling>,
    #[serde(with = "named::optional")]
    tape_order: Option<TapeOrder>,
    band: Option<String>,
    seeds: Option<String>,
}

impl Snapshot {
    /// Fails for a trace that was left on disk.
    pub fn of(entry: &Entry) -> Result<Snapshot> {
        if let Source::LongTrace(_) = entry.source() {
            return Err(Cause::Usage.error("a trace that was left on disk has no snapshot"));
        }
        let contents = &entry.draft().0;
        let terms = &contents.terms;
        let own_texts = entry.texts().filter(|(name, _)| !is_standard(name));
        Ok(Snapshot {
            name: contents.name.clone(),
            authors: contents.authors.clone(),
            description: contents.description.clone(),
            path: contents.path.clone(),
            texts: own_texts.map(|(name, text)| (name.to_owned(), text.to_owned())).collect(),
            parameters: entry.assignments().collect(),
            task: terms.task,
            word: terms.word,
            draws: terms.protocol.draws,
            tape_order: terms.protocol.tape_order,
            band: terms.band.clone(),
            seeds: terms.protocol.seeds.as_ref().map(ToString::to_string),
        })
    }

    /// The same with another text in place of the program's.
    pub fn with_text(mut self, text: String) -> Snapshot {
        self.texts[0] = text;
        self
    }

    /// Parses it again. Each part of `terms` overrides its own, as it would a manifest's.
    pub fn draft(&self, terms: Terms) -> Result<Draft> {
        let start = Instant::now();
        let (file, _) = self.program()?;
        let source = self.source()?;
        let mut manifest = Manifest::of(Path::new(file));
        manifest.name = Some(self.name.clone());
        manifest.authors = self.authors.clone();
        manifest.description = self.description.clone();
        manifest.parameters = self.parameters.clone();
        manifest.word = self.word;
        manifest.draws = self.draws;
        manifest.tape_order = self.tape_order;
        manifest.band = self.band.clone();
        manifest.seeds = self.seeds.clone();
        Draft::new(&self.path, source, manifest, Terms { task: terms.task.or(self.task), ..terms }, start)
    }

    /// The program, parsed with the imports that it had when it was read.
    pub fn source(&self) -> Result<Source> {
        let (_, text) = self.program()?;
        self.source_with(text.clone())
    }

    /// The same with another text in place of the program's.
    pub(crate) fn source_with(&self, text: String) -> Result<Source> {
        let (file, _) = self.program()?;
        match self.texts.len() {
            1 => Source::from_text(file, text),
            _ => Schedule::parse(file, text, self).map(Source::Schedule),
        }
    }

    fn program(&self) -> Result<(&String, &String)> {
        self.texts.first().ok_or_else(|| Cause::Usage.error("this snapshot has no program"))
    }

    /// One JSON object, for the same version of rung to read.
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| Cause::Usage.error(format!("cannot write this entry: {error}")))
    }

    /// From [`Snapshot::to_json`].
    pub fn from_json(text: &str) -> Result<Snapshot> {
        serde_json::from_str(text).map_err(|error| Cause::Usage.error(format!("cannot read this entry: {error}")))
    }
}

fn write_task<S: Serializer>(task: &Option<Task>, out: S) -> std::result::Result<S::Ok, S::Error> {
    let file = task.and_then(Task::path).map(std::path::absolute).transpose().map_err(ser::Error::custom)?;
    task.map(|task| (task.name(), file)).serialize(out)
}

fn read_task<'de, D: Deserializer<'de>>(reader: D) -> std::result::Result<Option<Task>, D::Error> {
    let Some((name, file)) = Option::<(String, Option<PathBuf>)>::deserialize(reader)? else { return Ok(None) };
    let task =
        file.map_or_else(|| Task::named(&name), Task::open).map_err(|error| de::Error::custom(&error.message))?;
    if task.name() != name {
        return Err(de::Error::custom(format!("the file of the task `{name}` has changed")));
    }
    Ok(Some(task))
}

impl Importer for Snapshot {
    fn import(&self, module: &str, from: &str) -> Result<Option<(String, String)>> {
        let beside = Path::new(from).with_file_name(format!("{module}.rung")).display().to_string();
        match self.texts.get(&beside) {
            Some(text) if beside != from => Ok(Some((beside, text.clone()))),
            _ => Imports { folder: None }.import(module, from),
        }
    }
}
