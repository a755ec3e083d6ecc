//! What a program may be asked to compute, and how each task is tried. `rfc/tasks.md` has the rules.
//!
//! A task is one `Definition`, which stands in the task's own module. Nothing else matches on tasks.

mod band;
mod control;
mod custom;
mod fft;
mod findings;
mod matmul;
pub mod mnist;
mod protocol;
pub mod published;
mod runner;
mod seeds;
mod sort;
pub mod sparse;
mod trial;

pub use band::{Accuracy, Band, Draw, percent_text};
pub use control::Control;
pub use findings::{Check, Evidence, Findings, Training};
pub use protocol::Protocol;
pub use seeds::Seeds;
pub(crate) use seeds::{FreshSeeds, SeedRuns};
pub(crate) use trial::{Candidate, Trial};

use crate::cost::floor::Class;
use crate::machine::Model;
use crate::support::named::Named;
use custom::TaskFile;
use dashu_int::IBig;
use published::PublishedJudge;
use rung_lang::{Cause, Program, Result, Word};
use std::cmp::Ordering;

/// What a program must compute.
#[derive(Clone, Copy)]
pub struct Task(&'static Definition, Option<&'static TaskFile>);

/// All that is particular to one task.
pub(crate) struct Definition {
    pub name: &'static str,
    /// The words that a program may have. The first is given to a trace.
    pub words: &'static [Word],
    pub machine: Model,
    /// From the easiest up. A task that is either solved or not has none.
    pub bands: &'static [Band],
    /// Whether the cost is the energy and the fetch together.
    pub charges_fetch: bool,
    /// A learner has none.
    pub floor: Option<FloorClass>,
    /// Whether some programs can be proved right, and not just tested.
    pub is_provable: bool,
    /// What the program takes and gives.
    pub layout: &'static str,
    pub sizes: Sizes,
    /// For a task with bands.
    pub cases: Option<Cases>,
    pub needs_data: bool,
    /// The options of a [`Protocol`] that it has, beside seeds.
    pub options: &'static [protocol::Choice],
    pub published: Option<&'static PublishedJudge>,
    /// A failure at the task is an error whose cause is `Task` or `Run`.
    pub check: fn(&mut Trial) -> Result<()>,
}

/// The class of every solution with resident words, at given sizes. None if memory could not hold them.
type FloorClass = fn(&[u64]) -> Option<Class>;

/// How the sizes of a contest come about.
#[derive(Clone, Copy)]
pub(crate) enum Sizes {
    /// The rules fix them.
    Fixed(&'static [(&'static str, u64)]),
    /// `n` follows from the counts of words.
    Counted,
    /// The same, but bytes allow methods that wider words do not, so they have the further size `bits`.
    CountedInWord,
    /// These may also be set with `-p`, whether or not the program has such parameters.
    Given(&'static [&'static str]),
}

/// The cases over which the rules measure accuracy.
#[derive(Clone, Copy)]
pub(crate) struct Cases {
    pub count: u64,
    /// In the singular.
    pub noun: &'static str,
    /// In each case.
    pub answers: u64,
    pub origin: Origin,
}

/// Where the cases of a ranked result come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// There is no choice.
    Fixed,
    /// The entry may declare its seeds. By default they count up from this one.
    Declared(u64),
    /// From the program's hash.
    Fresh,
}

impl Task {
    /// The product of two square matrices.
    pub const MATMUL: Task = Task(&matmul::TASK, None);
    /// Its inputs in ascending order.
    pub const SORT: Task = Task(&sort::TASK, None);
    /// The discrete Fourier transform.
    pub const FFT: Task = Task(&fft::TASK, None);
    /// The competition that ranks by time on an A100.
    pub const MNIST_A100: Task = Task(&mnist::a100::TASK, None);

    /// Every task that is built in, in the order of a board. Users' own follow, by name.
    pub const ALL: [Task; 11] = [
        Task::MATMUL,
        Task::SORT,
        Task::FFT,
        Task(&mnist::SMALL, None),
        Task(&mnist::MEDIUM, None),
        Task(&mnist::ORIGINAL, None),
        Task::MNIST_A100,
        Task(&mnist::episodes::TASK, None),
        Task(&sparse::PARITY, None),
        Task(&sparse::SUM, None),
        Task(&sparse::AND, None),
    ];

    /// As `--task` takes it.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Letter case does not matter, and `-` may stand for `_`.
    pub fn named(name: &str) -> Result<Task> {
        let plain = name.trim().replace('-', "_");
        Task::ALL.into_iter().find(|task| task.name().eq_ignore_ascii_case(&plain)).ok_or_else(|| {
            let names = Task::ALL.map(Task::name);
            let error = Cause::Usage.error(format!("there is no task `{name}`"));
            error.hint(format!("the tasks are {}, or a .task.yaml file", names.join(", "))).suggest(&plain, names)
        })
    }

    /// The task that a schedule declares.
    pub fn of(program: &Program) -> Result<Option<Task>> {
        let Some((name, span)) = &program.task else { return Ok(None) };
        Task::named(name).map(Some).map_err(|mut error| {
            error.cause = Cause::Name;
            error.at(*span).within(&program.sources)
        })
    }

    /// The word that a trace is given.
    pub fn word(self) -> Word {
        self.0.words[0]
    }

    /// The machine on which it is priced by default.
    pub fn model(self) -> Model {
        self.0.machine
    }

    /// From the easiest up. A task that is either solved or not has none.
    pub fn bands(self) -> &'static [Band] {
        self.0.bands
    }

    /// The energy, with the fetch where the task charges it.
    pub fn cost(self, energy: IBig, fetch: &IBig) -> IBig {
        if self.0.charges_fetch { energy + fetch } else { energy }
    }

    pub(crate) fn definition(self) -> &'static Definition {
        self.0
    }

    /// The names of its sizes for a program of this word, in the order shown.
    pub(crate) fn size_names(self, word: Word) -> Vec<&'static str> {
        match self.0.sizes {
            Sizes::Fixed(sizes) => sizes.iter().map(|(name, _)| *name).collect(),
            Sizes::CountedInWord if word == Word::I8 => vec!["n", "bits"],
            Sizes::Counted | Sizes::CountedInWord => vec!["n"],
            Sizes::Given(names) => names.to_vec(),
        }
    }

    /// Whether `-p` may give it this size.
    pub(crate) fn takes_size(self, name: &str) -> bool {
        matches!(self.0.sizes, Sizes::Given(names) if names.contains(&name))
    }

    /// Tries the program. A failure at the task is an error whose cause is `Task` or `Run`.
    pub(crate) fn try_out(self, trial: &mut Trial) -> Result<()> {
        self.expect_word(trial.candidate.word)?;
        if let Sizes::Fixed(sizes) = self.0.sizes {
            trial.findings.sizes = sizes.to_vec();
        }
        (self.0.check)(trial)
    }

    fn expect_word(self, own: Word) -> Result<()> {
        if self.0.words.contains(&own) {
            return Ok(());
        }
        let needed = self.word().name();
        let message = format!("`{}` needs the word {needed}, but the program's is {}", self.name(), own.name());
        Err(Cause::Task.error(message))
    }

    pub(crate) fn file(self) -> Option<&'static TaskFile> {
        self.1
    }

    pub(crate) fn is_built_in(self) -> bool {
        Task::ALL.contains(&self)
    }

    fn position(self) -> (usize, &'static str) {
        (Task::ALL.iter().position(|task| *task == self).unwrap_or(usize::MAX), self.name())
    }
}

impl Named for Task {
    const NOUN: &str = "task";
    const VALUES: &[Task] = &Task::ALL;

    fn label(self) -> &'static str {
        self.name()
    }

    fn unlisted(name: &str) -> Option<Task> {
        Task::unread(name)
    }
}

impl PartialEq for Task {
    fn eq(&self, other: &Task) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Task {}

impl Ord for Task {
    fn cmp(&self, other: &Task) -> Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for Task {
    fn partial_cmp(&self, other: &Task) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Debug for Task {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
