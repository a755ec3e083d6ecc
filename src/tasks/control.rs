//! The accuracy on cases that an entrant can neither know nor choose, which decides a rank.
//!
//! Their seeds follow from the program's hash. An entrant could still try many variants of one program and keep the
//! luckiest, so the cases are doubled for as long as luck could explain which side of a band they fall on.

use super::trial::plural;
use super::{Band, Cases, Trial};
use rung_lang::Result;

/// A mean that is this many standard errors from a band settles it.
const CLEAR: f64 = 3.0;
/// The cases grow to at most this many times those of the rules.
const MOST_ROUNDS: u64 = 16;
/// This many times the cases of the rules, all correct, settle a band of 100%.
const PERFECT_ROUNDS: u64 = 4;
/// The cases are not doubled past this many instructions.
const MOST_WORK: u64 = 1 << 36;

/// How many answers were right, on cases that the entrant did not choose.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Control {
    /// Over all its cases.
    pub correct: u64,
    /// The answers asked for.
    pub total: u64,
    /// For people: which cases they are.
    pub cases: String,
    /// For an MNIST tier, the percentage points by which it may fall below the accuracy.
    pub allowance: Option<f64>,
}

impl Control {
    /// For a task whose own cases are such cases already.
    pub(super) fn pooled(trial: &Trial, counts: &[u64]) -> Control {
        let Cases { noun, answers, .. } = trial.cases();
        Control {
            correct: counts.iter().sum(),
            total: answers * counts.len() as u64,
            cases: format!("{} from {}, with those above", plural(counts.len(), noun), trial.fresh.origin()),
            allowance: None,
        }
    }
}

/// Adds cases to `counts`, the right answers in each case so far, until they settle every band that the entry meets.
/// `run` gives the counts of further seeds, and `case_work` is the instructions that one of them takes.
pub(super) fn settle(
    trial: &Trial,
    counts: &mut Vec<u64>,
    case_work: u64,
    run: impl Fn(&[u64]) -> Result<Vec<u64>>,
) -> Result<()> {
    let Some(accuracy) = &trial.findings.accuracy else { return Ok(()) };
    let cases = trial.cases();
    let mut claimed = trial.task.bands().to_vec();
    claimed.retain(|band| band.admits(accuracy));
    loop {
        let done = counts.len() as u64;
        let sample = Sample { counts, answers: cases.answers, rounds: done / cases.count };
        let is_affordable = sample.rounds < MOST_ROUNDS && case_work.saturating_mul(2 * done) <= MOST_WORK;
        if !is_affordable || claimed.iter().all(|band| sample.settles(*band)) {
            return Ok(());
        }
        counts.extend(run(trial.fresh.seeds(done..2 * done).all())?);
    }
}

struct Sample<'a> {
    counts: &'a [u64],
    /// In each case.
    answers: u64,
    /// How many times it has the cases of the rules.
    rounds: u64,
}

impl Sample<'_> {
    fn settles(&self, band: Band) -> bool {
        let cases = self.counts.len() as f64;
        let shares = || self.counts.iter().map(|correct| *correct as f64 / self.answers as f64);
        let mean = shares().sum::<f64>() / cases;
        if self.rounds >= PERFECT_ROUNDS && self.counts.iter().all(|correct| *correct == self.answers) {
            return true;
        }
        // A few cases may agree by chance, but their true spread is at least that of independent answers.
        let needed = band.confirming_share();
        let least_variance = needed * (1.0 - needed) / self.answers as f64;
        let variance = shares().map(|share| (share - mean).powi(2)).sum::<f64>() / (cases - 1.0);
        (mean - needed).abs() >= CLEAR * (variance.max(least_variance) / cases).sqrt()
    }
}
