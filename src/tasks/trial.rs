//! What every task is given, what it finds, and the running of its cases.

use super::mnist::Data;
use super::{Accuracy, Seeds};
use crate::Subject;
use crate::backend::{self, Backend, Progress, Workload};
use crate::judge::Entry;
use rayon::prelude::*;
use rung_lang::{Cause, Diagnostic, Result, Word};
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering;

/// Input words of the cases that are held at once.
const BATCH_WORDS: u64 = 1 << 25;

/// Instructions that the optional trials of one check may take together.
const TRIAL_INSTRUCTIONS: u64 = 1 << 30;

pub(crate) struct Trial<'a> {
    pub entry: &'a Entry,
    pub word: Word,
    pub load: Workload,
    /// The trace to price in place of a schedule.
    pub expanded: Option<Subject>,
    pub data: &'a Data,
    pub backend: Option<Backend>,
    pub progress: &'a Progress,
    pub findings: Findings,
}

/// What has been established so far. It is kept when a later check fails.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Of the task, by name.
    pub sizes: Vec<(&'static str, u64)>,
    /// Those that the program has come through.
    pub checks: Vec<Check>,
    /// None if nothing was drawn.
    pub seeds: Option<Seeds>,
    /// For a task with bands.
    pub accuracy: Option<Accuracy>,
    /// Why the result is only a pilot, which no board ranks.
    pub pilot: Option<String>,
    /// Remarks that do not change the verdict.
    pub notes: Vec<String>,
    /// The name and SHA-256 of each data file used.
    pub data: Vec<(&'static str, &'static str)>,
    /// None if nothing was executed.
    pub backend: Option<Backend>,
}

/// One test that a program has passed.
#[derive(Clone, Debug)]
pub struct Check {
    /// Such as `exact` or `random`.
    pub method: &'static str,
    /// At which it was made.
    pub sizes: Vec<(&'static str, u64)>,
    /// For people.
    pub text: String,
}

/// The input of one run, and what only the judge may know about it.
pub(crate) type Case<K> = (Vec<u32>, K);

impl Trial<'_> {
    /// Those of the entry, or else the ones given.
    pub fn seeds(&mut self, default: Seeds) -> Vec<u64> {
        self.findings.seeds.insert(self.entry.seeds.clone().unwrap_or(default)).all().to_vec()
    }

    /// For a task whose cases a program could hold the answers to. By default they follow from the program's hash,
    /// so that they repeat, and yet any attempt to fit the program to them changes them.
    pub fn fresh_seeds(&mut self, count: u64) -> Vec<u64> {
        if self.entry.seeds.is_some() {
            self.findings.pilot = Some("the seeds were chosen, so the program may know its cases".to_owned());
        }
        let first = u64::from_str_radix(&self.entry.program_hash()[..12], 16).expect("a hash is hexadecimal");
        self.seeds(Seeds::from(first, count))
    }

    /// Notes that the rules ask for this many seeds.
    pub fn require_seeds(&mut self, count: u64, what: &str) {
        let given = self.findings.seeds.as_ref().map_or(0, |seeds| seeds.all().len() as u64);
        if given != count {
            self.findings.pilot = Some(format!("the rules ask for {count} {what}, and this has {given}"));
        }
    }

    /// How many trials to run, within a range.
    pub fn affordable(&self, range: RangeInclusive<u64>) -> u64 {
        // Making and checking a word takes about as long as this many instructions.
        let each = self.load.instructions.saturating_add(64 * self.load.inputs);
        (TRIAL_INSTRUCTIONS / each.max(1)).clamp(*range.start(), *range.end())
    }

    /// Records a check at the entry's own sizes.
    pub fn passed(&mut self, method: &'static str, text: String) {
        self.findings.checks.push(Check { method, sizes: self.findings.sizes.clone(), text });
    }

    /// Runs one case for each key, many at a time, and gives what `examine` makes of each input and output.
    /// `subject` has the entry's counts. An error shows the key of the first case at fault, under `key_name`.
    pub fn run<K: Send + Sync, R: Send>(
        &mut self,
        subject: &Subject,
        word: Word,
        keys: &[u64],
        key_name: Option<&str>,
        make: impl Fn(u64) -> Result<Case<K>> + Sync,
        examine: impl Fn(&[u32], &K, &[u32]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let at = |key: u64, error: Diagnostic| key_name.into_iter().fold(error, |error, name| error.when(name, key));
        let (backend, program) = backend::prepare(subject, word, self.backend, &self.load, keys.len())?;
        self.findings.backend = Some(backend);
        self.progress.planned.fetch_add(self.load.progress() * keys.len() as u64, Ordering::Relaxed);
        let mut results = Vec::with_capacity(keys.len());
        for keys in keys.chunks((BATCH_WORDS / self.load.inputs.max(1)).max(1) as usize) {
            let cases = keys.par_iter().map(|key| make(*key)).collect::<Result<Vec<_>>>();
            let (mut inputs, secrets): (Vec<_>, Vec<_>) = cases?.into_iter().unzip();
            let inputs = if keys.len() == 1 { inputs.remove(0) } else { { inputs }.concat() };
            let outputs = program.run_many(&inputs, keys.len(), &self.progress.done);
            let outputs = outputs.map_err(|(case, error)| at(keys[case], error))?;
            let part = |all: &[u32], case: usize| all.len() / keys.len() * case..all.len() / keys.len() * (case + 1);
            let one = |(case, secret)| examine(&inputs[part(&inputs, case)], secret, &outputs[part(&outputs, case)]);
            for (key, result) in keys.iter().zip(secrets.par_iter().enumerate().map(one).collect::<Vec<_>>()) {
                results.push(result.map_err(|error| at(*key, error))?);
            }
        }
        Ok(results)
    }
}

impl Workload {
    pub(super) fn expect(&self, inputs: u64, outputs: u64, what: &str) -> Result<()> {
        if self.inputs != inputs {
            let error = wrong(format!("{what} has {inputs} input words, but the program takes {}", self.inputs));
            return Err(error.hint("the whole input must be consumed; `skip` passes over words that are not needed"));
        }
        if self.outputs != outputs {
            return Err(wrong(format!("{what} has {outputs} output words, but the program gives {}", self.outputs)));
        }
        Ok(())
    }
}

/// The program does not solve its task.
pub(crate) fn wrong(message: impl Into<String>) -> Diagnostic {
    Cause::Task.error(message)
}

pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
