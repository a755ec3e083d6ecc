//! What every task is given, what it finds, and the running of its cases.

use super::mnist::Data;
use super::{Accuracy, Seeds};
use crate::Subject;
use crate::backend::{Backend, Progress};
use crate::judge::Entry;
use rayon::prelude::*;
use rung_lang::{Cause, Diagnostic, Result, Word};

/// Input words of the cases that are held at once.
const BATCH_WORDS: u64 = 1 << 25;

pub(crate) struct Trial<'a> {
    pub entry: &'a Entry,
    pub word: Word,
    pub data: &'a Data,
    pub backend: Option<Backend>,
    pub progress: &'a Progress,
    pub findings: Findings,
}

/// What has been established so far. It is kept when a later check fails.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub sizes: Vec<(&'static str, u64)>,
    /// Those that the program has come through.
    pub checks: Vec<Check>,
    pub seeds: Option<Seeds>,
    pub accuracy: Option<Accuracy>,
    /// Why the result is only a pilot, which no board ranks.
    pub pilot: Option<String>,
    /// The name and SHA-256 of each data file used.
    pub data: Vec<(&'static str, &'static str)>,
    /// None if nothing was executed.
    pub backend: Option<Backend>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub method: &'static str,
    pub sizes: Vec<(&'static str, u64)>,
    pub text: String,
}

/// The input of one run, and what only the judge may know about it.
pub(crate) type Case<K> = (Vec<u32>, K);

impl Trial<'_> {
    /// Those of the entry, or else the ones given.
    pub fn seeds(&mut self, default: Seeds) -> Vec<u64> {
        self.findings.seeds.insert(self.entry.seeds.clone().unwrap_or(default)).all().to_vec()
    }

    /// Notes that the rules ask for this many seeds.
    pub fn require_seeds(&mut self, count: usize, what: &str) {
        let given = self.findings.seeds.as_ref().map_or(0, |seeds| seeds.all().len());
        self.findings.pilot =
            (given != count).then(|| format!("the rules ask for {count} {what}, and this has {given}"));
    }

    /// Records a check at the entry's own sizes.
    pub fn passed(&mut self, method: &'static str, text: String) {
        self.findings.checks.push(Check { method, sizes: self.findings.sizes.clone(), text });
    }

    /// Runs one case for each seed, many at a time, and gives what `examine` makes of each output.
    pub fn run_seeds<K: Send + Sync, R: Send>(
        &mut self,
        seeds: &[u64],
        words: u64,
        make: impl Fn(u64) -> Result<Case<K>> + Sync,
        examine: impl Fn(&[u32], &K, &[u32]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (subject, word) = (&self.entry.subject, self.word);
        self.run(subject, word, seeds, words, make, examine).map_err(|(seed, error)| match seed {
            Some(seed) => error.when("seed", seed),
            None => error,
        })
    }

    /// An error comes with the key of the first case at fault, if a case is.
    pub fn run<K: Send + Sync, R: Send>(
        &mut self,
        subject: &Subject,
        word: Word,
        keys: &[u64],
        words: u64,
        make: impl Fn(u64) -> Result<Case<K>> + Sync,
        examine: impl Fn(&[u32], &K, &[u32]) -> Result<R> + Sync,
    ) -> std::result::Result<Vec<R>, (Option<u64>, Diagnostic)> {
        let backend = self.backend.unwrap_or_else(|| Backend::fastest(subject, keys.len()));
        self.findings.backend = Some(backend);
        let program = backend.prepare(subject, word).map_err(|error| (None, error))?;
        let mut results = Vec::with_capacity(keys.len());
        for keys in keys.chunks((BATCH_WORDS / words.max(1)).max(1) as usize) {
            let cases = keys.par_iter().map(|key| make(*key)).collect::<Result<Vec<_>>>();
            let (mut inputs, secrets): (Vec<_>, Vec<_>) = cases.map_err(|error| (None, error))?.into_iter().unzip();
            let inputs = if keys.len() == 1 { inputs.remove(0) } else { { inputs }.concat() };
            let outputs = program.run_many(&inputs, keys.len(), &self.progress.done);
            let outputs = outputs.map_err(|(case, error)| (Some(keys[case]), error))?;
            let part = |all: &[u32], case: usize| all.len() / keys.len() * case..all.len() / keys.len() * (case + 1);
            let one = |(case, secret)| examine(&inputs[part(&inputs, case)], secret, &outputs[part(&outputs, case)]);
            for (key, result) in keys.iter().zip(secrets.par_iter().enumerate().map(one).collect::<Vec<_>>()) {
                results.push(result.map_err(|error| (Some(*key), error))?);
            }
        }
        Ok(results)
    }
}

/// The program does not solve its task.
pub(crate) fn wrong(message: impl Into<String>) -> Diagnostic {
    Cause::Task.error(message)
}

pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
