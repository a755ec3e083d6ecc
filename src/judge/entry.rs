//! A program together with the terms on which it is judged.

use super::Verdict;
use super::manifest::Manifest;
use crate::formula::Formula;
use crate::tasks::{Band, Seeds, Task};
use crate::{Cell, Score, Source, Subject, backend, hash, shipped};
use rung_lang::{Cause, Result, Settings, Word};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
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
    /// In place of the task's own.
    pub seeds: Option<Seeds>,
}

impl Terms {
    /// Sets a parameter to a number, or to an expression such as `"2 ** 13"`.
    pub fn with(self, name: &str, value: impl ToString) -> Terms {
        Terms { settings: self.settings.with(name, value), ..self }
    }
}

/// A program that has passed the static checks, with its parameters and the terms on which it is judged.
pub struct Entry {
    /// The manifest's, or else the file's without its ending.
    pub name: String,
    /// From the manifest.
    pub authors: Vec<String>,
    /// The authors' own account, which the judge does not check.
    pub description: Option<String>,
    /// The schedule, trace or loop file.
    pub file: PathBuf,
    /// The file as parsed, which can be loaded at other settings.
    pub source: Source,
    /// The parameters that the manifest and the caller set.
    pub settings: Settings,
    /// Sizes of a sparse task that were set as parameters, though the source has no such parameter.
    pub sizes: Vec<(String, i64)>,
    /// The checked program at those settings.
    pub subject: Subject,
    /// Without one, the hardest that is met.
    pub band: Option<Band>,
    /// Without any, the task's own.
    pub seeds: Option<Seeds>,
    /// To read, elaborate and check it.
    pub loading_time: Duration,
    hashes: OnceLock<Vec<(String, String)>>,
}

impl Entry {
    /// `path` is a manifest, or a program in any format.
    pub fn open(path: impl AsRef<Path>, terms: Terms) -> Result<Entry> {
        Entry::read(path.as_ref(), terms, Source::open)
    }

    /// The same through [`Source::stream`]. A long trace then has no hashes, and so no record or report.
    #[doc(hidden)]
    pub fn stream(path: impl AsRef<Path>, terms: Terms) -> Result<Entry> {
        Entry::read(path.as_ref(), terms, Source::stream)
    }

    fn read(path: &Path, terms: Terms, open: fn(&Path) -> Result<Source>) -> Result<Entry> {
        let start = Instant::now();
        let missing = |error| shipped::hint_if_missing(path, error);
        let mut manifest =
            if Manifest::is_at(path) { Manifest::read(path).map_err(missing)? } else { Manifest::of(path) };
        manifest.name.get_or_insert_with(|| stem(path));
        let unquoted = manifest.may_be_private.then(|| manifest.schedule.display().to_string());
        let entry =
            open(&manifest.schedule).map_err(missing).and_then(|source| Entry::new(source, manifest, terms, start));
        entry.map_err(|error| match unquoted {
            Some(name) if error.cause == Cause::Syntax => Cause::Syntax
                .error(format!("{name}, outside the manifest's folder, is not a program"))
                .hint("to see why, give it in place of the manifest"),
            _ => error,
        })
    }

    /// `name` is that of a file, as for `Source::from_text`.
    pub fn from_text(name: &str, text: &str, terms: Terms) -> Result<Entry> {
        let start = Instant::now();
        Entry::new(Source::from_text(name, text)?, Manifest::of(Path::new(name)), terms, start)
    }

    fn new(source: Source, manifest: Manifest, terms: Terms, start: Instant) -> Result<Entry> {
        let mut settings = terms.settings;
        let kept = manifest.parameters.iter().filter(|(name, _)| settings.values.iter().all(|(set, _)| set != name));
        settings.values = kept.cloned().chain(settings.values.iter().cloned()).collect();
        let asked = terms.task.map(Ok).or(manifest.task.as_deref().map(Task::named)).transpose()?;
        let word =
            terms.word.or(asked.filter(|_| matches!(source, Source::Trace(_) | Source::LongTrace(_))).map(Task::word));
        let (own, sizes) = without_sizes(&source, &settings);
        let mut subject = source.load(&own, word)?;
        asked.into_iter().for_each(|task| subject.set_task(task));
        if !sizes.is_empty() && !matches!(subject.task(), Some(Task::Sparse(_))) {
            // Only a sparse task takes them, so this gives the usual error.
            source.load(&settings, word)?;
        }
        let band = match (terms.band.or(manifest.band), subject.task()) {
            (Some(band), Some(task)) => Some(task.band(&band)?),
            (Some(_), None) => return Err(Cause::Usage.error("a band needs a task").hint("name it with `--task`")),
            (None, _) => None,
        };
        let seeds = terms.seeds.map(Ok).or(manifest.seeds.as_deref().map(str::parse)).transpose()?;
        let (name, file) = (manifest.name.unwrap_or_else(|| stem(&manifest.schedule)), manifest.schedule);
        Ok(Entry {
            name,
            authors: manifest.authors,
            description: manifest.description,
            file,
            source,
            settings: own,
            sizes,
            subject,
            band,
            seeds,
            loading_time: start.elapsed(),
            hashes: OnceLock::new(),
        })
    }

    /// The machine that prices it unless another is asked for.
    pub fn model(&self) -> crate::Model {
        let of_format = if let Source::Loops(_) = self.source { crate::Model::Grid } else { crate::Model::Dally };
        self.subject.task().map_or(of_format, Task::model)
    }

    /// Its exact cost on its own machine. [`score`](crate::score()) takes any other.
    pub fn score(&self) -> Result<Score> {
        crate::score(&self.subject, self.model())
    }

    /// Runs it once on the default back end. Resident inputs come before the tape, and resident outputs after it.
    pub fn run<T: Cell>(&self, input: &[T]) -> Result<Vec<T>> {
        let own = self.subject.known_word()?;
        if own != T::WORD {
            return Err(Cause::Usage.error(format!("this program takes {} words, not {}", own.name(), T::WORD.name())));
        }
        let input: Vec<_> = input.iter().map(|cell| cell.to_bits()).collect();
        let (output, _) = backend::run(&self.subject, T::WORD, None, &input, 1, &Default::default())?;
        Ok(output.into_iter().map(T::from_bits).collect())
    }

    /// Whether it solves its task. MNIST comes from the user's cache; [`judge`](super::judge) takes a folder.
    pub fn judge(&self) -> Result<Verdict> {
        super::judge(self, &Default::default(), &Default::default())
    }

    /// Its `dally` energy as a function of one parameter.
    pub fn formula(&self, parameter: &str) -> Result<Formula> {
        let Source::Schedule(schedule) = &self.source else {
            return Err(Cause::Usage.error("only a schedule has parameters, and so a formula"));
        };
        crate::formula::formula(schedule, &self.settings, parameter)
    }

    /// The name and SHA-256 of the program's file, and then of each import.
    pub fn file_hashes(&self) -> &[(String, String)] {
        self.hashes.get_or_init(|| {
            assert!(!matches!(self.source, Source::LongTrace(_)), "an entry to be hashed comes from `Entry::open`");
            // Each parameter set has added a source of its own.
            let files = self.subject.sources().files();
            let count = files.len() - self.settings.values.len();
            files.take(count).map(|file| (file.name.clone(), hash::of_text(&file.text))).collect()
        })
    }

    /// Of the file with its imports, whatever their names.
    pub fn source_hash(&self) -> String {
        hash::of_hashes(self.file_hashes().iter().map(|(_, hash)| hash.as_str()))
    }

    /// Of the source and the value of every parameter, however it was set.
    pub fn program_hash(&self) -> String {
        let mut text = self.source_hash() + "\n";
        text.extend(
            self.subject.parameters().iter().map(|parameter| format!("{}={}\n", parameter.name, parameter.value)),
        );
        hash::of_text(&text)
    }
}

/// Takes out whole-number settings of `n`, `k` and `m` for which the source has no parameter.
fn without_sizes(source: &Source, settings: &Settings) -> (Settings, Vec<(String, i64)>) {
    let (mut own, mut sizes) = (settings.clone(), Vec::new());
    own.values.retain(|(name, value)| {
        let size = value.parse().ok().filter(|_| ["n", "k", "m"].contains(&name.as_str()) && !source.declares(name));
        sizes.extend(size.map(|size| (name.clone(), size)));
        size.is_none()
    });
    (own, sizes)
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = crate::files::unpacked_name(&name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}
