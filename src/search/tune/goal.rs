//! What a candidate is measured by, and what it must still do.

use crate::cost::score::Score;
use crate::formats::source::Source;
use crate::judge::{Entry, Verdict};
use crate::machine::Model;
use crate::tasks::{Band, Task};
use dashu_int::IBig;
use rung_lang::{Diagnostic, Result, Settings};

/// A longer program is not run to see that its new parameters still solve its task.
const JUDGED_INSTRUCTIONS: u64 = 100_000_000;

pub struct Goal {
    pub start: Score,
    task: Option<Task>,
}

/// Judges the leading candidates.
pub struct Referee {
    pub start_failure: Option<Diagnostic>,
    /// The start's, and the hardest up to that one which its control confirms.
    band: Option<Band>,
    confirmed_band: Option<Band>,
    pub rejected: u64,
    pub cheapest_rejected: Option<Rejection>,
}

/// A candidate that fails the judge.
pub struct Rejection {
    /// What the search minimises.
    pub cost: IBig,
    /// Its parameters.
    pub settings: Settings,
    /// The judge's.
    pub reason: String,
}

impl Goal {
    pub fn of(entry: &Entry, model: Model) -> Result<Goal> {
        Ok(Goal { start: crate::cost::score::score(&entry.subject, model)?, task: entry.task() })
    }

    pub fn cost(&self, score: &Score) -> IBig {
        self.task.map_or_else(|| score.energy(), |task| task.cost(score.energy(), &score.fetch))
    }

    /// None if the candidate is invalid, or takes or gives another number of words than the start.
    pub fn cost_of(&self, source: &Source, settings: &Settings) -> Option<IBig> {
        self.cost_if_alike(&crate::cost::score::score(&source.load(settings, None).ok()?, self.start.model).ok()?)
    }

    pub fn cost_if_alike(&self, score: &Score) -> Option<IBig> {
        let words = |score: &Score| (score.counts.input_words(), score.counts.output_words());
        (words(score) == words(&self.start)).then(|| self.cost(score))
    }
}

impl Referee {
    /// None for a long program, and for a task that needs data, since searching on its test labels would spoil it.
    pub fn of(start: &Entry, goal: &Goal) -> Result<Option<Referee>> {
        let is_short = goal.start.instructions() <= JUDGED_INSTRUCTIONS.into();
        if !is_short || goal.task.is_none_or(|task| task.definition().needs_data) {
            return Ok(None);
        }
        let verdict = start.judge()?;
        Ok(Some(Referee {
            band: verdict.band,
            confirmed_band: verdict.confirmed_band().min(verdict.band),
            start_failure: verdict.failure,
            rejected: 0,
            cheapest_rejected: None,
        }))
    }

    pub fn accepts(&mut self, candidate: &Entry, cost: &IBig) -> bool {
        let Some(reason) = self.objection(candidate) else { return true };
        self.rejected += 1;
        if self.cheapest_rejected.as_ref().is_none_or(|cheapest| *cost < cheapest.cost) {
            self.cheapest_rejected =
                Some(Rejection { cost: cost.clone(), settings: candidate.settings().clone(), reason });
        }
        false
    }

    pub fn objection(&self, candidate: &Entry) -> Option<String> {
        match candidate.judge() {
            Err(error) | Ok(Verdict { failure: Some(error), .. }) => Some(error.message.clone()),
            Ok(verdict) if verdict.band < self.band => Some(format!("it misses the band of {}", self.band?)),
            Ok(verdict) if verdict.confirmed_band() < self.confirmed_band => {
                Some(format!("its control run does not confirm the band of {}", self.confirmed_band?))
            }
            Ok(_) => None,
        }
    }
}
