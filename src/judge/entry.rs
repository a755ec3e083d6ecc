//! A program together with the terms on which it is judged.

use super::manifest::Manifest;
use crate::tasks::{Band, Seeds, Task};
use crate::{Source, Subject, hash};
use rung_lang::{Cause, Result, Settings, Word};
use std::path::{Path, PathBuf};

/// What the caller asks for. Each part overrides the manifest, which overrides the schedule.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub settings: Settings,
    pub word: Option<Word>,
    pub task: Option<Task>,
    pub band: Option<String>,
    pub seeds: Option<Seeds>,
}

pub struct Entry {
    pub name: String,
    pub authors: Vec<String>,
    /// The schedule, trace or loop file.
    pub file: PathBuf,
    pub source: Source,
    pub settings: Settings,
    pub subject: Subject,
    pub band: Option<Band>,
    pub seeds: Option<Seeds>,
}

impl Entry {
    /// `path` is a manifest, or a program in any format.
    pub fn open(path: &Path, terms: Terms) -> Result<Entry> {
        let alone = || Ok(Manifest::of(path));
        let mut manifest = if Manifest::is_at(path) { Manifest::read(path) } else { alone() }?;
        manifest.name.get_or_insert_with(|| stem(path));
        Entry::new(Source::open(&manifest.schedule)?, manifest, terms)
    }

    /// `name` is that of a file, as for `Source::from_text`.
    pub fn from_text(name: &str, text: &str, terms: Terms) -> Result<Entry> {
        Entry::new(Source::from_text(name, text)?, Manifest::of(Path::new(name)), terms)
    }

    fn new(source: Source, manifest: Manifest, terms: Terms) -> Result<Entry> {
        let mut settings = terms.settings;
        let kept = manifest.parameters.iter().filter(|(name, _)| settings.values.iter().all(|(set, _)| set != name));
        settings.values = kept.cloned().chain(settings.values.iter().cloned()).collect();
        let asked = terms.task.map(Ok).or(manifest.task.as_deref().map(Task::named)).transpose()?;
        let word = terms.word.or(asked.filter(|_| matches!(source, Source::Trace(_))).map(Task::word));
        let mut subject = source.load(&settings, word)?;
        asked.into_iter().for_each(|task| subject.set_task(task));
        let band = match (terms.band.or(manifest.band), subject.task()) {
            (Some(band), Some(task)) => Some(task.band(&band)?),
            (Some(_), None) => return Err(Cause::Usage.error("a band needs a task").hint("name it with `--task`")),
            (None, _) => None,
        };
        let seeds = terms.seeds.map(Ok).or(manifest.seeds.as_deref().map(str::parse)).transpose()?;
        let (name, file) = (manifest.name.unwrap_or_else(|| stem(&manifest.schedule)), manifest.schedule);
        Ok(Entry { name, authors: manifest.authors, file, source, settings, subject, band, seeds })
    }

    /// The machine that prices it unless another is asked for.
    pub fn model(&self) -> crate::Model {
        let of_format = if let Source::Loops(_) = self.source { crate::Model::Grid } else { crate::Model::Dally };
        self.subject.task().map_or(of_format, Task::model)
    }

    /// The name and SHA-256 of the program's file, and then of each import.
    pub fn file_hashes(&self) -> Vec<(String, String)> {
        // Each parameter set has added a source of its own.
        let files = self.subject.sources().files();
        let count = files.len() - self.settings.values.len();
        files.take(count).map(|file| (file.name.clone(), hash::of_text(&file.text))).collect()
    }
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gz");
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}
