//! Finds the cheapest setting at which a learner still meets its band.
//!
//! Accuracy is slow to measure, so two surrogates, of error and of energy, choose the few settings that are worth it.
//! Those are screened on a few pilot draws. A leader counts only once it has been confirmed on many others, since the
//! best of many screens owes something to luck.

mod proposals;
mod surrogate;
mod trials;

use super::Options;
use super::goal::Goal;
use super::parameters::Space;
use super::search::{Allowance, Choice, Search};
use crate::cost::score::score;
use crate::judge::Entry;
use crate::search::pilots::{Pilots, Sample};
use crate::support::escape;
use crate::tasks::{Band, percent_text};
use dashu_int::IBig;
use proposals::Proposer;
use rayon::prelude::*;
use rung_lang::{Cause, Diagnostic, Progress, Result, Settings};
use rustc_hash::FxHashSet;
use std::time::Instant;
use trials::{Trial, Trials};

/// Settings that are screened together for each of the two aims, and the most that are tried to find so many valid.
const PER_AIM: usize = 2;
const ATTEMPTS: u64 = 40;
const ROUNDS_BETWEEN_CONFIRMATIONS: u64 = 6;
/// The search ends after so many rounds without a gain.
const PATIENCE: u64 = 30;
/// This part of the time is kept for the last confirmations: an eighth.
const CONFIRMING_SHARE: u32 = 8;
/// A setting may take so many times the instructions of the longest so far, or one run could outlast the search.
const GROWTH: u8 = 8;

/// What a search under a band has found, beside the best parameters.
pub struct Learned {
    /// The entry's, or else the hardest that its start meets, or else the easiest.
    pub band: Band,
    /// The band with its margin, as a share from 0 to 1.
    pub needed: f64,
    /// On the draws that screen. None if the start cannot be run.
    pub start: Option<Sample>,
    /// On the draws that confirm.
    pub best: Sample,
    /// Settings that were run.
    pub measured: u64,
    /// Those that no other beats in both cost and screened accuracy, cheapest first.
    pub front: Vec<FrontPoint>,
}

/// One setting that was screened.
pub struct FrontPoint {
    /// Before any pins.
    pub cost: IBig,
    /// On the draws that screen.
    pub accuracy: Sample,
    /// Its parameters.
    pub settings: Settings,
}

struct Candidate {
    choice: Choice,
    entry: Entry,
    cost: IBig,
    instructions: IBig,
}

pub struct LearnerSearch<'a> {
    space: &'a Space,
    entry: &'a Entry,
    goal: &'a Goal,
    pilots: Pilots,
    trials: Trials,
    seen: FxHashSet<Choice>,
    /// Of any setting that has been run.
    most_instructions: Option<IBig>,
}

impl<'a> LearnerSearch<'a> {
    pub fn new(space: &'a Space, entry: &'a Entry, goal: &'a Goal, options: &Options) -> Result<LearnerSearch<'a>> {
        let pilots = Pilots::of(entry, &options.data)?;
        let task = entry.task().expect("it has pilot draws");
        let judged_draws = task.definition().cases.map_or(1, |cases| cases.count);
        let trials = Trials {
            all: Vec::new(),
            band: entry.band().unwrap_or(task.bands()[0]),
            clearance: options.margin / (judged_draws as f64).sqrt(),
        };
        Ok(LearnerSearch { space, entry, goal, pilots, trials, seen: FxHashSet::default(), most_instructions: None })
    }

    pub fn run(mut self, search: &mut Search, allowance: Allowance) -> Result<(Entry, Learned)> {
        let origin = self.space.starts(0).remove(0);
        let first = self.valid_among(vec![origin.clone()], search, allowance.candidates)?;
        self.screen(first);
        let start = self.trials.all.first().map(|trial| trial.screened.clone());
        self.choose_band(start.as_ref());

        self.explore(Proposer::new(self.space, origin), search, allowance)?;
        // Until there is a result, leaders are tried however late it is.
        while Instant::now() < allowance.deadline || self.trials.best().is_none() {
            if !self.confirm_leader(search.progress)? {
                break;
            }
        }

        let best = self.trials.best().ok_or_else(|| self.nothing_found())?;
        let sample = best.confirmed.clone().expect("the best is confirmed");
        let point = |trial: &Trial| FrontPoint {
            cost: trial.cost.clone(),
            accuracy: trial.screened.clone(),
            settings: self.settings(&trial.choice),
        };
        let learned = Learned {
            band: self.trials.band,
            needed: self.trials.needed(&sample),
            start,
            best: sample,
            measured: self.trials.all.len() as u64,
            front: self.trials.front().into_iter().map(point).collect(),
        };
        Ok((self.load(&best.choice)?, learned))
    }

    fn explore(&mut self, mut proposer: Proposer, search: &mut Search, allowance: Allowance) -> Result<()> {
        let time = allowance.deadline.saturating_duration_since(Instant::now());
        let last_round = allowance.deadline - time / CONFIRMING_SHARE;
        let mut record = self.trials.standing();
        let mut last_gain = 0;
        for round in 1.. {
            search.progress.check()?;
            search.timed_out = Instant::now() >= last_round;
            if search.timed_out || search.tried >= allowance.candidates || round > last_gain + PATIENCE {
                break;
            }
            let mut candidates = Vec::new();
            for ranking in proposer.rankings(&self.trials, &self.seen, &mut search.random) {
                candidates.extend(self.valid_among(ranking, search, allowance.candidates)?);
            }
            self.screen(candidates);
            if round % ROUNDS_BETWEEN_CONFIRMATIONS == 0 {
                self.confirm_leader(search.progress)?;
            }
            if self.trials.standing().has_moved_from(record) {
                record = self.trials.standing();
                last_gain = round;
            }
        }
        Ok(())
    }

    fn choose_band(&mut self, start: Option<&Sample>) {
        let (Some(start), Some(task), None) = (start, self.entry.task(), self.entry.band()) else { return };
        let met = task.bands().iter().rfind(|band| band.is_met(start.total_correct(), start.total()));
        self.trials.band = met.copied().unwrap_or(self.trials.band);
    }

    fn settings(&self, choice: &Choice) -> Settings {
        self.space.settings(self.entry.draft().settings(), choice)
    }

    fn load(&self, choice: &Choice) -> Result<Entry> {
        self.entry.draft().load_at(&self.settings(choice))
    }

    /// False if the leader needs no confirmation, or there is none.
    fn confirm_leader(&mut self, progress: &Progress) -> Result<bool> {
        let Some(at) = self.trials.leader().filter(|at| self.trials.all[*at].confirmed.is_none()) else {
            return Ok(false);
        };
        match self.pilots.confirm(&self.load(&self.trials.all[at].choice)?.subject, progress) {
            Ok(sample) => self.trials.all[at].confirmed = Some(sample),
            // It stops on some other draw.
            Err(error) if error.cause == Cause::Run => drop(self.trials.all.remove(at)),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// A setting whose run stops is dropped, like one that is invalid.
    fn screen(&mut self, candidates: Vec<Candidate>) {
        let pilots = &self.pilots;
        let samples: Vec<_> = candidates.par_iter().map(|candidate| pilots.screen(&candidate.entry.subject)).collect();
        for (Candidate { choice, cost, instructions, .. }, sample) in candidates.into_iter().zip(samples) {
            self.most_instructions = self.most_instructions.take().max(Some(instructions));
            self.trials.all.extend(sample.ok().map(|screened| Trial { choice, cost, screened, confirmed: None }));
        }
    }

    /// The first few that are new, and that pass the checks.
    fn valid_among(&mut self, choices: Vec<Choice>, search: &mut Search, budget: u64) -> Result<Vec<Candidate>> {
        let last_attempt = budget.min(search.tried + ATTEMPTS);
        let mut valid = Vec::new();
        for choice in choices {
            if valid.len() < PER_AIM && search.tried < last_attempt && self.seen.insert(choice.clone()) {
                search.tried += 1;
                search.progress.advance(1)?;
                valid.extend(self.candidate(choice));
            }
        }
        search.valid += valid.len() as u64;
        Ok(valid)
    }

    fn candidate(&self, choice: Choice) -> Option<Candidate> {
        let entry = self.load(&choice).ok()?;
        let score = score(&entry.subject, self.goal.start.model).ok()?;
        let instructions = score.instructions();
        let is_in_reach = self.most_instructions.as_ref().is_none_or(|most| instructions <= most * GROWTH);
        let cost = self.goal.cost_if_alike(&score).filter(|_| is_in_reach)?;
        Some(Candidate { choice, entry, cost, instructions })
    }

    fn nothing_found(&self) -> Diagnostic {
        let Trials { all, band, .. } = &self.trials;
        let error = Cause::Task.error(format!("none of {} settings meets the band of {band} with a margin", all.len()));
        let Some(Trial { choice, screened, .. }) = self.trials.most_accurate() else {
            return error.hint("`rung run --seed 0` shows why it does not run");
        };
        let assignments: Vec<_> =
            self.settings(choice).values.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let options = escape::parameter_options(&assignments);
        let best = percent_text(screened.total_correct(), screened.total());
        let needed = 100.0 * self.trials.screening_bar();
        let found = format!("{needed:.2}% is needed, and the best is {best}, with {options}");
        error.hint(format!("{found}; widen the ranges, or give more `--seconds`"))
    }
}
