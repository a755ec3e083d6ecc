//! What a program may be asked to compute, and how each task is tried. rfc/tasks.md has the rules.

mod band;
pub mod mnist;
mod random;
mod seeds;
mod trial;

pub use band::{Accuracy, Band, Draw};
pub use seeds::Seeds;
pub(crate) use trial::Trial;
pub use trial::{Check, Findings};

use mnist::Tier;
use rung_lang::{Cause, Program, Result, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Matmul,
    Sort,
    Fft,
    Mnist(Tier),
}

impl Task {
    pub const ALL: [Task; 6] = [
        Task::Matmul,
        Task::Sort,
        Task::Fft,
        Task::Mnist(Tier::Small),
        Task::Mnist(Tier::Medium),
        Task::Mnist(Tier::Original),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Task::Matmul => "matmul",
            Task::Sort => "sort",
            Task::Fft => "fft",
            Task::Mnist(Tier::Small) => "mnist_small",
            Task::Mnist(Tier::Medium) => "mnist_medium",
            Task::Mnist(Tier::Original) => "mnist_original",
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

    pub fn model(self) -> crate::Model {
        if let Task::Mnist(_) = self { crate::Model::Grid } else { crate::Model::Dally }
    }

    /// The word that a trace is given.
    pub fn word(self) -> Word {
        match self {
            Task::Matmul | Task::Sort => Word::I32,
            Task::Fft | Task::Mnist(_) => Word::F32,
        }
    }

    /// Tries the program. A failure at the task is an error whose cause is `Task` or `Run`.
    pub(crate) fn try_out(self, trial: &mut Trial) -> Result<()> {
        if trial.word != self.word() && !matches!(self, Task::Matmul | Task::Sort) {
            let (task, needed, own) = (self.name(), self.word().name(), trial.word.name());
            return Err(Cause::Task.error(format!("`{task}` needs the word {needed}, but the program's is {own}")));
        }
        match self {
            Task::Mnist(tier) => mnist::try_out(tier, trial),
            _ => Err(Cause::Unsupported.error(format!("`{}` cannot be judged yet", self.name()))),
        }
    }
}
