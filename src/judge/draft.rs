//! A program's file with its terms, before it is given parameters.

use super::Entry;
use super::manifest::Manifest;
use crate::formats::source::Source;
use crate::support::shipped;
use crate::tasks::{Protocol, Task};
use rung_lang::source::FileId;
use rung_lang::{Cause, Result, Schedule, Settings, Word};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What the caller asks for. Each part overrides the manifest, which overrides the schedule.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// The parameters to set.
    pub settings: Settings,
    /// The arithmetic of a trace.
    pub word: Option<Word>,
    /// What the program must compute.
    pub task: Option<Task>,
    /// The band to meet, as `--band` takes it.
    pub band: Option<String>,
    /// The cases on which it is judged.
    pub protocol: Protocol,
}

impl Terms {
    /// Sets a parameter to a number, or to an expression such as `"2 ** 13"`.
    pub fn with(self, name: &str, value: impl ToString) -> Terms {
        Terms { settings: self.settings.with(name, value), ..self }
    }
}

/// A file that has been read and parsed, and need not be valid at its own parameters.
#[derive(Clone)]
pub struct Draft(pub(super) Arc<Contents>);

pub(super) struct Contents {
    pub name: String,
    pub authors: Vec<String>,
    pub description: Option<String>,
    /// The file that was named, which may be a manifest.
    pub path: PathBuf,
    /// The program's.
    pub file: PathBuf,
    /// No error may then quote the program.
    may_be_private: bool,
    pub source: Source,
    /// Those of the caller and of the manifest together.
    pub terms: Terms,
    pub reading_time: Duration,
}

impl Draft {
    /// `path` is a manifest, or a program in any format.
    pub fn open(path: &Path, terms: Terms) -> Result<Draft> {
        Draft::read(path, terms, Source::open)
    }

    /// The same through [`Source::stream`].
    pub(crate) fn stream(path: &Path, terms: Terms) -> Result<Draft> {
        Draft::read(path, terms, Source::stream)
    }

    /// `name` is that of a file, as for [`Source::from_text`].
    pub fn from_text(name: &str, text: &str, terms: Terms) -> Result<Draft> {
        let start = Instant::now();
        let path = Path::new(name);
        Draft::new(path, Source::from_text(name, text)?, Manifest::of(path), terms, start)
    }

    /// For a schedule that its caller has parsed.
    pub(crate) fn from_schedule(schedule: Schedule) -> Result<Draft> {
        let path = PathBuf::from(&schedule.sources.file(FileId::default()).name);
        Draft::new(&path, Source::Schedule(schedule), Manifest::of(&path), Terms::default(), Instant::now())
    }

    fn read(path: &Path, terms: Terms, open: fn(&Path) -> Result<Source>) -> Result<Draft> {
        let start = Instant::now();
        let missing = |error| shipped::hint_if_missing(path, error);
        let manifest = if Manifest::is_at(path) { Manifest::read(path).map_err(missing)? } else { Manifest::of(path) };
        let source = open(&manifest.schedule);
        let source = unquoted(source, &manifest.schedule, manifest.may_be_private).map_err(missing)?;
        Draft::new(path, source, manifest, terms, start)
    }

    pub(super) fn new(path: &Path, source: Source, manifest: Manifest, terms: Terms, start: Instant) -> Result<Draft> {
        Ok(Draft(Arc::new(Contents {
            terms: manifest.under(terms)?,
            name: manifest.name.unwrap_or_else(|| stem(path)),
            authors: manifest.authors,
            description: manifest.description,
            path: path.into(),
            file: manifest.schedule,
            may_be_private: manifest.may_be_private,
            source,
            reading_time: start.elapsed(),
        })))
    }

    /// The file as parsed.
    pub fn source(&self) -> &Source {
        &self.0.source
    }

    /// The schedule, trace or loop file.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// The parameters that the manifest and the caller set.
    pub fn settings(&self) -> &Settings {
        &self.0.terms.settings
    }

    /// Elaborates and checks it at those parameters.
    pub fn load(&self) -> Result<Entry> {
        self.load_at(self.settings())
    }

    /// The same with other parameters in their place.
    pub fn load_at(&self, settings: &Settings) -> Result<Entry> {
        unquoted(Entry::new(self.clone(), settings), &self.0.file, self.0.may_be_private)
    }
}

fn unquoted<T>(outcome: Result<T>, file: &Path, may_be_private: bool) -> Result<T> {
    match outcome {
        Err(error) if may_be_private && error.cause == Cause::Syntax => {
            let message = format!("{}, outside the manifest's folder, is not a program", file.display());
            Err(Cause::Syntax.error(message).hint("to see why, give it in place of the manifest"))
        }
        outcome => outcome,
    }
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = crate::support::files::unpacked_name(&name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}
