//! The back ends that compile through LLVM.

use super::{Backend, Executable};
use crate::Subject;
use rung_kernels::{Host, Outcome};
use rung_lang::{Cause, Program, Result, Word};
use std::borrow::Cow;
use std::sync::atomic::AtomicU64;

struct Compiled<'a, F> {
    subject: &'a Subject,
    word: Word,
    run: F,
}

pub fn prepare(_backend: Backend, subject: &Subject, word: Word) -> Result<Box<dyn Executable + '_>> {
    Ok(on_host(subject, word, Host::compile(&*program(subject, word)?)?))
}

pub fn on_host(subject: &Subject, word: Word, host: Host) -> Box<dyn Executable + '_> {
    Box::new(Compiled { subject, word, run: move |input: &[u32], progress: &AtomicU64| host.run(input, progress) })
}

/// A trace names no word of its own.
fn program(subject: &Subject, word: Word) -> Result<Cow<'_, Program>> {
    let mut program = subject.program()?;
    if program.word != word {
        program.to_mut().word = word;
    }
    Ok(program)
}

impl<F: Fn(&[u32], &AtomicU64) -> Result<Outcome> + Sync> Executable for Compiled<'_, F> {
    fn run(&self, input: &[u32], progress: &AtomicU64) -> Result<Vec<u32>> {
        match (self.run)(input, progress)? {
            Outcome::Finished(output) => Ok(output),
            Outcome::Stopped => {
                Backend::Interp.prepare(self.subject, self.word)?.run(input, progress)?;
                Err(Cause::Mismatch.error("the compiled program stopped, but the interpreter does not"))
            }
        }
    }
}
