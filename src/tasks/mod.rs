//! What a program may be asked to compute, and how each task is tried. rfc/tasks.md has the rules.

mod band;
mod fft;
mod matmul;
pub mod mnist;
mod random;
mod seeds;
mod sort;
#[doc(hidden)]
pub mod sparse;
mod trial;

pub use band::{Accuracy, Band, Draw};
pub(crate) use random::Random;
pub use seeds::Seeds;
pub(crate) use trial::Trial;
pub use trial::{Check, Findings};

use crate::{IBig, Model, Score};
use mnist::Tier;
use rung_lang::{Cause, Program, Result, Word};
use sparse::Rule;

/// What a program must compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    /// The product of two square matrices.
    Matmul,
    /// Its inputs in ascending order.
    Sort,
    /// The discrete Fourier transform.
    Fft,
    /// Labels for test images, learned from labelled ones.
    Mnist(Tier),
    /// The same from four examples of each digit, under labels that change.
    Episodes,
    /// The secret bits from which the labels of some rows were made.
    Sparse(Rule),
}

impl Task {
    /// Every task.
    pub const ALL: [Task; 10] = [
        Task::Matmul,
        Task::Sort,
        Task::Fft,
        Task::Mnist(Tier::Small),
        Task::Mnist(Tier::Medium),
        Task::Mnist(Tier::Original),
        Task::Episodes,
        Task::Sparse(Rule::Parity),
        Task::Sparse(Rule::Sum),
        Task::Sparse(Rule::And),
    ];

    /// As `--task` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Task::Matmul => "matmul",
            Task::Sort => "sort",
            Task::Fft => "fft",
            Task::Mnist(Tier::Small) => "mnist_small",
            Task::Mnist(Tier::Medium) => "mnist_medium",
            Task::Mnist(Tier::Original) => "mnist_original",
            Task::Episodes => "mnist_episodic",
            Task::Sparse(Rule::Parity) => "sparse_parity",
            Task::Sparse(Rule::Sum) => "sparse_sum",
            Task::Sparse(Rule::And) => "sparse_and",
        }
    }

    /// Letter case does not matter, and `-` may stand for `_`.
    pub fn named(name: &str) -> Result<Task> {
        let plain = name.trim().replace('-', "_");
        Task::ALL.into_iter().find(|task| task.name().eq_ignore_ascii_case(&plain)).ok_or_else(|| {
            let (error, names) = (Cause::Usage.error(format!("there is no task `{name}`")), Task::ALL.map(Task::name));
            error.hint(format!("the tasks are {}", names.join(", "))).suggest(&plain, names)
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
        match self {
            Task::Matmul | Task::Sort => Word::I32,
            Task::Fft | Task::Mnist(_) => Word::F32,
            Task::Episodes | Task::Sparse(_) => Word::I8,
        }
    }

    /// The machine on which it is priced by default.
    pub fn model(self) -> Model {
        if let Task::Mnist(_) = self { Model::Grid } else { Model::Dally }
    }

    /// The energy, with the fetch where the task charges it.
    pub fn cost(self, score: &Score) -> IBig {
        if self == Task::Episodes { score.energy() + &score.fetch } else { score.energy() }
    }

    /// What the program takes and gives.
    pub fn layout(self) -> &'static str {
        match self {
            Task::Matmul => "A and then B in, C out, each row-major",
            Task::Sort => "the keys in, and out in ascending order",
            Task::Fft => "the signal and then the twiddle factors in, the transform out, each real part first",
            Task::Mnist(_) => {
                "all training pixels, all training labels and all test pixels in; a label out for each test image"
            }
            Task::Episodes => "40 images, each followed by its label, and 10 more images in; 10 labels out",
            Task::Sparse(_) => "the rows and then their labels in; the secret mask out",
        }
    }

    /// Tries the program. A failure at the task is an error whose cause is `Task` or `Run`.
    pub(crate) fn try_out(self, trial: &mut Trial) -> Result<()> {
        if trial.word != self.word() && !matches!(self, Task::Matmul | Task::Sort) {
            let (task, needed, own) = (self.name(), self.word().name(), trial.word.name());
            return Err(Cause::Task.error(format!("`{task}` needs the word {needed}, but the program's is {own}")));
        }
        match self {
            Task::Matmul => matmul::try_out(trial),
            Task::Sort => sort::try_out(trial),
            Task::Fft => fft::try_out(trial),
            Task::Mnist(tier) => mnist::try_out(tier, trial),
            Task::Episodes => mnist::episodes::try_out(trial),
            Task::Sparse(rule) => sparse::try_out(rule, trial),
        }
    }
}
