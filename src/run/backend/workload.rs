//! How much one run does, known without running it.

use crate::formats::subject::Subject;
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::{Cause, Result};

/// Counts stop here, far past every limit, so that small multiples of them cannot overflow.
const MOST: u64 = 1 << 56;

/// The counts of one run, each capped at 2^56.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// As a score counts them.
    pub instructions: u64,
    /// Instructions, loop iterations and calls.
    pub steps: u64,
    /// Words taken, resident or from the tape.
    pub inputs: u64,
    /// Words given.
    pub outputs: u64,
}

impl Workload {
    /// Counts them in closed form.
    pub fn of(subject: &Subject) -> Result<Workload> {
        crate::cost::score::counts(subject).map(|counts| Workload::from(&counts))
    }

    /// Refuses runs that could not be held or would never end.
    pub fn check_runnable(&self, runs: usize) -> Result<()> {
        let hint = "`rung score` prices it without running it; run a smaller size with `-p`";
        let message = if self.inputs.max(self.outputs) > limits::RUN_WORDS {
            format!("a run may take and give at most {} words", limits::RUN_WORDS)
        } else if self.steps.saturating_mul(runs as u64) > limits::RUN_STEPS {
            format!("this would run for more than {:e} steps", limits::RUN_STEPS)
        } else {
            return Ok(());
        };
        Err(Cause::Limit.error(message).hint(hint))
    }

    /// Refuses any other number of words than so many instances take.
    pub fn check_input(&self, words: usize, instances: usize) -> Result<()> {
        if self.inputs.checked_mul(instances as u64) == Some(words as u64) {
            return Ok(());
        }
        let each = if instances == 1 { String::new() } else { format!(" for each of {instances} instances") };
        let message = format!("the input has {words} words, but the program takes {}{each}", self.inputs);
        Err(Cause::Usage.error(message).hint("`--input` gives the resident words in order, and then the tape"))
    }

    /// What the back ends add to their progress in one run.
    pub fn progress(&self) -> u64 {
        self.instructions.max(self.inputs + self.outputs)
    }
}

impl From<&crate::cost::footprint::Counts> for Workload {
    fn from(counts: &crate::cost::footprint::Counts) -> Workload {
        let capped = |count: IBig| u64::try_from(count).map_or(MOST, |count| count.min(MOST));
        Workload {
            instructions: capped(counts.instructions()),
            steps: capped(counts.expansion_steps()),
            inputs: capped(counts.input_words()),
            outputs: capped(counts.output_words()),
        }
    }
}
