//! What a run is on every back end: its checks, and the second try that gives NaNs their exact bits.

use crate::emit::{Nans, Status};
use crate::ir::{OUTPUT, Unit};
use rayon::prelude::*;
use rung_lang::{Cause, Result, Word};
use std::borrow::Cow;

/// How a run ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Finished(Vec<u32>),
    /// The input has the wrong length, an integer was divided by zero, or a selector was out of range. Parallel code
    /// does not know which such fault comes first in the program's order, so an interpreter must name it.
    Stopped,
}

/// The output, and the `Status` words.
pub type Attempt = (Vec<u32>, [u32; 2]);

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
    let (mut output, mut status) = attempt(&input, Nans::Watched)?;
    let sent_nan = || word == Word::F32 && output.par_chunks(1 << 18).any(holds_nan);
    if status[Status::SawNan as usize] != 0 || (status[Status::Stopped as usize] == 0 && sent_nan()) {
        (output, status) = attempt(&input, Nans::Exact)?;
    }
    Ok(if status[Status::Stopped as usize] == 0 { Outcome::Finished(output) } else { Outcome::Stopped })
}

/// With no early exit, so that it is vectorised.
fn holds_nan(words: &[u32]) -> bool {
    words.iter().fold(false, |found, &word| found | f32::from_bits(word).is_nan())
}

/// Code for each way of treating NaNs, compiled when it is first needed.
pub struct Variants<T>([std::sync::OnceLock<T>; 2]);

impl<T> Variants<T> {
    pub fn new() -> Self {
        Variants(Default::default())
    }

    /// Takes no lock while compiling, since a thread of the pool that waits may be handed another run.
    pub fn get(&self, nans: Nans, compile: impl FnOnce() -> Result<T>) -> Result<&T> {
        let slot = &self.0[nans as usize];
        match slot.get() {
            Some(code) => Ok(code),
            None => compile().map(|code| slot.get_or_init(|| code)),
        }
    }
}

/// Room for the output.
pub fn output(unit: &Unit) -> Result<Vec<u32>> {
    let words = unit.array(OUTPUT).words as usize;
    let too_long = |()| Cause::Limit.error(format!("the output has {words} words, which memory cannot hold"));
    let mut output = bytemuck::try_zeroed_vec(words).map_err(too_long)?;
    crate::layout::prefer_huge_pages(&mut output);
    Ok(output)
}
