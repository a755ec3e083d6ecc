//! A checked program together with the terms on which it is judged.

use super::verdict::no_task;
use super::{Draft, Terms, Verdict};
use crate::cost::floor::{Floor, Floors, NoFloor, Purpose};
use crate::cost::formula::Formula;
use crate::cost::score::Score;
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::run::backend::{self, Workload};
use crate::run::cell::Cell;
use crate::steps::Stream;
use crate::support::{hash, writing};
use crate::tasks::mnist::{Data, Lessons, mistaken_comparisons};
use crate::tasks::{Band, Candidate, Protocol, Task};
use rung_lang::{Cause, Diagnostic, Result, Settings, Word};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// A program that has passed the static checks, with its parameters and the terms on which it is judged.
pub struct Entry {
    draft: Draft,
    settings: Settings,
    /// Sizes of the task that were set as parameters, though the source has no such parameter.
    sizes: Vec<(String, i64)>,
    loaded: Loaded,
    task: Option<Task>,
    band: Option<Band>,
    loading_time: Duration,
    hashes: OnceLock<Vec<(String, String)>>,
}

/// What an [`Entry`] shows as a field, to be read and not changed.
#[non_exhaustive]
pub struct Loaded {
    /// The checked program.
    pub subject: Subject,
}

impl Deref for Entry {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        &self.loaded
    }
}

impl Entry {
    /// `path` is a manifest, or a program in any format.
    pub fn open(path: impl AsRef<Path>, terms: Terms) -> Result<Entry> {
        Draft::open(path.as_ref(), terms)?.load()
    }

    /// The same, except that a long trace stays on disk. Such an entry can be priced and run, but not judged.
    pub fn stream(path: impl AsRef<Path>, terms: Terms) -> Result<Entry> {
        Draft::stream(path.as_ref(), terms)?.load()
    }

    /// `name` is that of a file, as for [`Source::from_text`].
    pub fn from_text(name: &str, text: &str, terms: Terms) -> Result<Entry> {
        Draft::from_text(name, text, terms)?.load()
    }

    pub(super) fn new(draft: Draft, settings: &Settings) -> Result<Entry> {
        let start = Instant::now();
        let source = draft.source();
        let terms = &draft.0.terms;
        let is_trace = matches!(source, Source::Trace(_) | Source::LongTrace(_));
        let word = terms.word.or(terms.task.filter(|_| is_trace).map(Task::word));
        let (own, sizes) = without_sizes(source, settings);
        let subject = source.load(&own, word)?;
        let declared = match &subject {
            Subject::Program(program) => Task::of(program)?,
            Subject::Trace(_) => None,
        };
        let task = terms.task.or(declared);
        if !sizes.iter().all(|(name, _)| task.is_some_and(|task| task.takes_size(name))) {
            // They were meant as parameters after all, so this gives the usual error.
            source.load(settings, word)?;
        }
        let band = match (&terms.band, task) {
            (Some(band), Some(task)) => Some(task.band(band)?),
            (Some(_), None) => return Err(Cause::Usage.error("a band needs a task").hint("name it with `--task`")),
            (None, _) => None,
        };
        let loading_time = draft.0.reading_time + start.elapsed();
        let loaded = Loaded { subject };
        Ok(Entry { draft, settings: own, sizes, loaded, task, band, loading_time, hashes: OnceLock::new() })
    }

    /// The checked program alone.
    pub fn into_subject(self) -> Subject {
        self.loaded.subject
    }

    /// The manifest's, or else the file's without its ending.
    pub fn name(&self) -> &str {
        &self.draft.0.name
    }

    /// From the manifest.
    pub fn authors(&self) -> &[String] {
        &self.draft.0.authors
    }

    /// The authors' own account, which the judge does not check.
    pub fn description(&self) -> Option<&str> {
        self.draft.0.description.as_deref()
    }

    /// The schedule, trace or loop file.
    pub fn file(&self) -> &Path {
        self.draft.file()
    }

    /// The file as parsed.
    pub fn source(&self) -> &Source {
        self.draft.source()
    }

    /// The file with its terms, which can be loaded at other settings.
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    /// The parameters that the manifest and the caller set.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same as text, with any sizes that were given to the task in that way.
    pub fn assignments(&self) -> impl Iterator<Item = (String, String)> {
        let sizes = self.sizes.iter().map(|(name, value)| (name.clone(), value.to_string()));
        self.settings.values.iter().cloned().chain(sizes)
    }

    /// What it must compute, if that is known.
    pub fn task(&self) -> Option<Task> {
        self.task
    }

    /// The band asked for.
    pub fn band(&self) -> Option<Band> {
        self.band
    }

    /// The cases asked for.
    pub fn protocol(&self) -> &Protocol {
        &self.draft.0.terms.protocol
    }

    /// To read, elaborate and check it.
    pub fn loading_time(&self) -> Duration {
        self.loading_time
    }

    /// The machine that prices it unless another is asked for.
    pub fn model(&self) -> Model {
        if self.subject.is_tiled() {
            return Model::Grid;
        }
        self.task.map_or_else(|| self.source().model(), Task::model)
    }

    /// What is valid, but probably not meant. Each names its file and line.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |doubt: &Diagnostic| {
            let place = doubt.locate(doubt.span?)?;
            Some(format!("{}:{}: {}", place.file, place.line, doubt.message))
        };
        let mut warnings: Vec<_> = self.doubts().iter().filter_map(warning).collect();
        warnings.dedup();
        warnings
    }

    /// The same with their exact places.
    pub(crate) fn doubts(&self) -> Vec<Diagnostic> {
        let Subject::Program(program) = &self.subject else { return Vec::new() };
        if program.word != Word::F32 || !self.task.is_some_and(|task| task.definition().needs_data) {
            return Vec::new();
        }
        let fault = "a received word is compared with a real, which no label equals; a label such as 3 is `bits(3)`";
        let doubt = |span| Cause::Value.error(fault).at(span).within(&program.sources);
        mistaken_comparisons(program).into_iter().map(doubt).collect()
    }

    /// The draws of its task, on its own terms.
    pub fn lessons(&self, data: &Data) -> Result<Lessons> {
        let lessons = Lessons::new(self.task.ok_or_else(no_task)?, self.protocol(), data)?;
        let word = self.subject.word().unwrap_or(Word::F32);
        lessons.expect_program(&Workload::of(&self.subject)?, word)?;
        Ok(lessons)
    }

    /// Its exact cost on its own machine. [`score`](crate::cost::score::score()) takes any other.
    pub fn score(&self) -> Result<Score> {
        crate::cost::score::score(&self.subject, self.model())
    }

    /// The highest floor that can be established for it, given its score, or why there is none.
    pub fn floor(&self, score: &Score) -> std::result::Result<Floor, NoFloor> {
        Floors::new(self.source().schedule(), &self.settings).of(&self.subject, score, self.purpose())
    }

    pub(crate) fn purpose(&self) -> Purpose {
        match self.task {
            None => Purpose::Unknown,
            Some(task) if !task.is_built_in() => Purpose::Unknown,
            Some(task) if task.definition().floor.is_some() => Purpose::Exact,
            Some(_) => Purpose::Learning,
        }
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

    pub(super) fn candidate(&self, word: Word) -> Candidate<'_> {
        Candidate { source: self.source(), settings: &self.settings, subject: &self.subject, sizes: &self.sizes, word }
    }

    /// Its energy on its own machine, as a function of one parameter.
    pub fn formula(&self, parameter: &str) -> Result<Formula> {
        self.formula_on(self.model(), parameter)
    }

    /// The same on any machine.
    pub fn formula_on(&self, model: Model, parameter: &str) -> Result<Formula> {
        let Source::Schedule(schedule) = self.source() else {
            return Err(Cause::Usage.error("only a schedule has parameters, and so a formula"));
        };
        crate::cost::formula::formula(schedule, &self.settings, parameter, model)
    }

    /// The name and text of the program's file, and then of each import.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        // Each parameter set has added a source of its own.
        let files = self.subject.sources().files();
        let count = files.len() - self.settings.values.len();
        files.take(count).map(|file| (file.name.as_str(), file.text.as_str()))
    }

    /// Every file that it was read from.
    pub fn files(&self) -> Vec<PathBuf> {
        let named = [self.draft.0.path.clone(), self.file().into()];
        let mut files: Vec<_> = named.into_iter().chain(self.texts().skip(1).map(|(name, _)| name.into())).collect();
        if let Some(task) = self.task.and_then(Task::file) {
            files.push(task.path.clone());
            files.extend(task.reference_texts().map(|(name, _)| name.into()));
        }
        files
    }

    /// Refuses an output that is one of those files.
    pub fn spare(&self, output: &Path) -> Result<()> {
        writing::keep_apart(output, &self.files())
    }

    /// The name and SHA-256 of the program's file, and then of each import.
    pub(super) fn file_hashes(&self) -> &[(String, String)] {
        self.hashes.get_or_init(|| self.texts().map(|(name, text)| (name.to_owned(), hash::of_text(text))).collect())
    }

    /// Of the file with its imports, whatever their names. None for a trace that was left on disk.
    pub fn source_hash(&self) -> Option<String> {
        let is_in_memory = !matches!(self.source(), Source::LongTrace(_));
        is_in_memory.then(|| hash::of_hashes(self.file_hashes().iter().map(|(_, hash)| hash.as_str())))
    }

    /// Of the source and the value of every parameter, however it was set.
    pub fn program_hash(&self) -> Option<String> {
        let mut text = self.source_hash()? + "\n";
        for parameter in self.subject.parameters() {
            text += &format!("{}={}\n", parameter.name, parameter.value);
        }
        Some(hash::of_text(&text))
    }
}

/// Takes out whole-number settings for which the source has no parameter, and which some task takes as a size.
fn without_sizes(source: &Source, settings: &Settings) -> (Settings, Vec<(String, i64)>) {
    let mut own = settings.clone();
    let mut sizes = Vec::new();
    own.values.retain(|(name, value)| {
        let is_size = Task::ALL.iter().any(|task| task.takes_size(name)) && !source.declares(name);
        let size = value.parse().ok().filter(|_| is_size);
        sizes.extend(size.map(|size| (name.clone(), size)));
        size.is_none()
    });
    (own, sizes)
}
