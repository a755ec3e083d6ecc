//! What a run is on every back end: its checks, and the second try that gives NaNs their exact
//! bits.
//!
//! The rule for the bits of a NaN costs several instructions for each operation, so compiled code
//! first runs without it, and watches. Until a NaN's bits are looked at, that run differs from the
//! reference only in those bits: order comparisons and `select` treat all NaNs alike, and as a
//! selector any NaN is out of range. The run is discarded if a bit operation has a NaN operand, if
//! `eq` or `ne` has two, or if the output holds one.
//!
//! The program is then compiled with the rule written out, and run again. That code compares reals
//! by their bits, since NVIDIA's assembler turns a comparison and a selection into a minimum, which
//! replaces a NaN with its own. LLVM does the same where one arm is a constant, which differs at
//! −0, so such tests are frozen before it sees them.
//!
//! A zero divisor or a selector out of range only sets a flag. Parallel code cannot tell which
//! fault came first, so the caller has the interpreter repeat the run.

use crate::emit::{Nans, Status};
use crate::ir::{OUTPUT, Unit};
use crate::jit::Jit;
use rayon::prelude::*;
use rung_lang::{Cause, Result, Word};
use std::borrow::Cow;
use std::sync::OnceLock;

/// Words of the output that one task searches for NaNs.
const SEARCHED_WORDS: usize = 1 << 18;

/// How a run ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Finished(Vec<u32>),
    /// The input has the wrong length, an integer was divided by zero, or a selector was out of
    /// range. Parallel code does not know which such fault comes first in the program's order, so
    /// an interpreter must name it.
    Stopped,
}

/// What one try at a run leaves.
pub struct Attempt {
    pub output: Vec<u32>,
    pub status: Statuses,
}

/// Whether each `Status` was raised.
#[derive(Clone, Copy)]
pub struct Statuses {
    pub stopped: bool,
    pub saw_nan: bool,
}

impl Statuses {
    /// From the first words of an arena.
    pub fn of(words: &[u32]) -> Statuses {
        let raised = |status: Status| words[status as usize] != 0;
        Statuses { stopped: raised(Status::Stopped), saw_nan: raised(Status::SawNan) }
    }
}

pub fn run(
    word: Word,
    input_words: usize,
    input: &[u32],
    mut attempt: impl FnMut(&[u32], Nans) -> Result<Attempt>,
) -> Result<Outcome> {
    if input.len() != input_words {
        return Ok(Outcome::Stopped);
    }
    let input = match word {
        Word::I8 => Cow::Owned(input.iter().map(|&word| Word::I8.wrap(word.into())).collect()),
        _ => Cow::Borrowed(input),
    };
    let mut last = attempt(&input, Nans::Watched)?;
    let sent_nan = || word == Word::F32 && last.output.par_chunks(SEARCHED_WORDS).any(holds_nan);
    if last.status.saw_nan || (!last.status.stopped && sent_nan()) {
        last = attempt(&input, Nans::Exact)?;
    }
    Ok(if last.status.stopped { Outcome::Stopped } else { Outcome::Finished(last.output) })
}

/// With no early exit, so that it is vectorised.
fn holds_nan(words: &[u32]) -> bool {
    words.iter().fold(false, |found, &word| found | f32::from_bits(word).is_nan())
}

/// Code for each way of treating NaNs, compiled when it is first needed.
#[derive(Default)]
pub struct Variants([OnceLock<Jit>; 2]);

impl Variants {
    /// Takes no lock while compiling, since a thread of the pool that waits may be handed another
    /// run.
    pub fn get(&self, nans: Nans, compile: impl FnOnce() -> Result<Jit>) -> Result<&Jit> {
        let slot = &self.0[nans as usize];
        if let Some(code) = slot.get() {
            return Ok(code);
        }
        let code = compile()?;
        Ok(slot.get_or_init(|| code))
    }
}

/// Room for the output.
pub fn output(unit: &Unit) -> Result<Vec<u32>> {
    let words = unit.array(OUTPUT).words as usize;
    let Ok(mut output) = rung_lang::memory::optional(|| bytemuck::try_zeroed_vec(words)) else {
        let message = format!("the output has {words} words, which memory cannot hold");
        return Err(Cause::Limit.error(message));
    };
    crate::arena::prefer_huge_pages(&mut output);
    Ok(output)
}
