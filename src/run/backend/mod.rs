//! The ways to execute a program, and the choice among them. All give the reference interpreter's results.

mod agreement;
#[cfg(feature = "llvm")]
mod choice;
#[cfg(feature = "llvm")]
mod compiled;
mod interpreted;
mod measured;
mod workload;

pub use agreement::{Agreement, compare};
pub use measured::{GpuFigures, WindowFigures};
pub use rung_lang::Progress;
pub use workload::Workload;

use crate::formats::subject::Subject;
use rayon::prelude::*;
use rung_lang::{Cause, Checked, Diagnostic, Result, Word};
use std::borrow::Cow;

/// A way to execute a program. All but the first need the feature `llvm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The interpreter.
    Interp,
    /// Machine code for the host, on all cores.
    Cpu,
    /// Kernels on an NVIDIA card.
    Cuda,
    /// The same kernels, run on the host.
    CudaSim,
}

/// A program made ready to run any number of times.
pub trait Executable: Sync {
    /// Takes the input words, resident ones first, and gives the output words. A back end that can tell how far it
    /// is adds the instructions that it executes to `progress` as it goes.
    fn run(&self, input: &[u32], progress: &Progress) -> Result<Vec<u32>>;

    /// Runs `count` instances, whose inputs lie end to end, and gives their outputs likewise.
    fn run_many(&self, inputs: &[u32], count: usize, progress: &Progress) -> std::result::Result<Vec<u32>, Stopped> {
        run_each(self, inputs, count, progress)
    }
}

/// The first instance that stopped, and why.
pub type Stopped = (usize, Diagnostic);

impl Backend {
    /// Whether or not this build has them.
    pub const ALL: [Backend; 4] = [Backend::Interp, Backend::Cpu, Backend::Cuda, Backend::CudaSim];

    /// As `--backend` takes it.
    pub fn name(self) -> &'static str {
        ["interp", "cpu", "cuda", "cuda-sim"][self as usize]
    }

    /// In any letter case.
    pub fn named(name: &str) -> Option<Backend> {
        Backend::ALL.into_iter().find(|backend| backend.name().eq_ignore_ascii_case(name))
    }

    /// The back ends of this build that need no GPU.
    pub fn on_host() -> &'static [Backend] {
        if cfg!(feature = "llvm") { &[Backend::Interp, Backend::Cpu] } else { &[Backend::Interp] }
    }

    /// Like `prepare`, which may leave a long trace to the reference interpreter. This never does, so it can be
    /// compared with that.
    pub fn prepare_apart<'a>(self, subject: &'a Subject, word: Word) -> Result<Box<dyn Executable + 'a>> {
        if self == Backend::Interp { interpreted::translate_any(subject, word) } else { self.prepare(subject, word) }
    }

    /// `word` is the subject's own, where it has one.
    pub fn prepare<'a>(self, subject: &'a Subject, word: Word) -> Result<Box<dyn Executable + 'a>> {
        match self {
            Backend::Interp => interpreted::prepare(subject, word),
            #[cfg(feature = "llvm")]
            _ => compiled::prepare(self, subject, word),
            #[cfg(not(feature = "llvm"))]
            _ => Err(Cause::Usage
                .error(format!("this build has no `{}` back end", self.name()))
                .hint("build with `--features llvm`, or use `--backend interp`")),
        }
    }
}

/// Makes a program ready for so many runs: on the back end asked for, or else on the one that should finish first.
pub fn prepare<'a>(
    subject: &'a Subject,
    word: Word,
    backend: Option<Backend>,
    load: &Workload,
    runs: usize,
) -> Result<(Backend, Box<dyn Executable + 'a>)> {
    load.check_runnable(runs)?;
    #[cfg(feature = "llvm")]
    if let (None, Subject::Program(program)) = (backend, subject) {
        return Ok(choice::fastest(subject, program, load, runs));
    }
    let backend = backend.unwrap_or(Backend::Interp);
    Ok((backend, backend.prepare(subject, word)?))
}

/// Runs `count` instances, whose inputs lie end to end. Gives their outputs likewise, and the back end that ran.
pub fn run(
    subject: &Subject,
    word: Word,
    backend: Option<Backend>,
    inputs: &[u32],
    count: usize,
    progress: &Progress,
) -> Result<(Vec<u32>, Backend)> {
    let load = Workload::of(subject)?;
    load.check_runnable(1)?;
    load.check_input(inputs.len(), count)?;
    if load.outputs.max(1).saturating_mul(count as u64) > crate::support::limits::RUN_WORDS {
        return Err(
            Cause::Limit.error(format!("the instances may give {} words in all", crate::support::limits::RUN_WORDS))
        );
    }
    let (backend, program) = prepare(subject, word, backend, &load, count)?;
    progress.plan(load.progress() * count as u64);
    match program.run_many(inputs, count, progress) {
        Ok(outputs) => Ok((outputs, backend)),
        Err((instance, error)) => Err(if count > 1 { error.when("instance", instance) } else { error }),
    }
}

/// A trace names no word of its own.
pub(crate) fn program(subject: &Subject, word: Word) -> Result<Cow<'_, Checked>> {
    Ok(in_word(subject.program()?, word))
}

fn in_word(mut program: Cow<'_, Checked>, word: Word) -> Cow<'_, Checked> {
    if program.word != word {
        program.to_mut().set_word(word);
    }
    program
}

/// Runs instances one to a core.
fn run_each<E>(program: &E, inputs: &[u32], count: usize, progress: &Progress) -> std::result::Result<Vec<u32>, Stopped>
where
    E: Executable + ?Sized,
{
    let words = inputs.len().checked_div(count).unwrap_or(0);
    let run = |instance| program.run(&inputs[instance * words..][..words], progress).map_err(|error| (instance, error));
    joined((0..count).into_par_iter().map(run).collect())
}

fn joined(parts: Vec<std::result::Result<Vec<u32>, Stopped>>) -> std::result::Result<Vec<u32>, Stopped> {
    let mut parts = parts.into_iter();
    // A lone output may be large, and is not copied.
    let mut whole = parts.next().transpose()?.unwrap_or_default();
    for part in parts {
        whole.extend(part?);
    }
    Ok(whole)
}
