//! Finds the cheapest setting at which a learner still meets its band.
//!
//! Accuracy is slow to measure, so two surrogates, of error and of energy, choose the few settings that are worth it.
//! Those are screened on a few pilot draws. A leader counts only once it has been confirmed on many others, since the
//! best of many screens owes something to luck.

use super::Options;
use super::goal::Goal;
use super::parameters::Space;
use super::search::{Allowance, Choice, Search};
use super::surrogate::{Guess, Surrogate};
use crate::cost::score::score;
use crate::judge::Entry;
use crate::search::pilots::{Pilots, Sample};
use crate::support::escape;
use crate::support::random::Random;
use crate::tasks::{Band, percent_text};
use dashu_int::IBig;
use rayon::prelude::*;
use rung_lang::{Cause, Diagnostic, Progress, Result, Settings};
use rustc_hash::FxHashSet;
use std::time::Instant;

/// Settings that are screened together for each of the two aims.
const PER_AIM: usize = 2;
/// Settings that the surrogates choose among, and the most that are tried for each aim until enough are valid.
const PROPOSALS: usize = 400;
const ATTEMPTS: usize = 40;
/// The surrogates learn from so many trials, the nearest to the leader.
const REMEMBERED: usize = 96;
/// The best so many trials are varied.
const PARENTS: usize = 6;
const ROUNDS_BETWEEN_CONFIRMATIONS: u64 = 6;
/// The search ends after so many rounds without a gain of this share.
const PATIENCE: u64 = 30;
const NOTABLE_GAIN: f64 = 0.002;
/// This part of the time is kept for the last confirmations: an eighth.
const CONFIRMING_SHARE: u32 = 8;
/// A setting may take so many times the instructions of the longest so far, or one run could outlast the search.
const GROWTH: u8 = 8;
/// The error is modelled closely within this share of what is allowed, and only in its logarithm beyond.
const CLOSE_ERROR: f64 = 0.05;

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

struct Trial {
    choice: Choice,
    cost: IBig,
    screened: Sample,
    confirmed: Option<Sample>,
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
    band: Band,
    /// Standard deviations of one draw by which the band must be cleared.
    clearance: f64,
    trials: Vec<Trial>,
    seen: FxHashSet<Choice>,
    most_instructions: IBig,
    error_model: Surrogate,
    cost_model: Surrogate,
}

impl<'a> LearnerSearch<'a> {
    pub fn new(space: &'a Space, entry: &'a Entry, goal: &'a Goal, options: &Options) -> Result<LearnerSearch<'a>> {
        let pilots = Pilots::of(entry, &options.data)?;
        let task = entry.task().expect("it has pilot draws");
        let judged_draws = task.definition().cases.map_or(1, |cases| cases.count);
        Ok(LearnerSearch {
            space,
            entry,
            goal,
            pilots,
            band: entry.band().unwrap_or(task.bands()[0]),
            clearance: options.margin / (judged_draws as f64).sqrt(),
            trials: Vec::new(),
            seen: FxHashSet::default(),
            most_instructions: goal.start.instructions(),
            error_model: Surrogate::new(space.names().count()),
            cost_model: Surrogate::new(space.names().count()),
        })
    }

    pub fn run(mut self, search: &mut Search, allowance: Allowance) -> Result<(Entry, Learned)> {
        let time = allowance.deadline.saturating_duration_since(Instant::now());
        let last_round = allowance.deadline - time / CONFIRMING_SHARE;
        let origin = self.space.starts(0).remove(0);
        let first = self.valid_among([origin.clone()].into_iter(), 1, search);
        self.screen(first);
        let start = self.trials.first().map(|trial| trial.screened.clone());
        self.choose_band(start.as_ref());

        let mut record = self.standing();
        let mut last_gain = 0;
        for round in 1.. {
            search.progress.check()?;
            search.timed_out = Instant::now() >= last_round;
            if search.timed_out || search.tried >= allowance.candidates || round > last_gain + PATIENCE {
                break;
            }
            let candidates = self.propose(&origin, search, allowance.candidates);
            self.screen(candidates);
            if round % ROUNDS_BETWEEN_CONFIRMATIONS == 0 {
                self.confirm_leader(search.progress)?;
            }
            let standing = self.standing();
            if standing.0 != record.0 || (standing.1 / record.1 - 1.0).abs() > NOTABLE_GAIN {
                record = standing;
                last_gain = round;
            }
        }
        // Until there is a result, leaders are tried however late it is.
        while (Instant::now() < allowance.deadline || self.best().is_none()) && self.confirm_leader(search.progress)? {}

        let best = self.best().ok_or_else(|| self.nothing_found())?;
        let sample = best.confirmed.clone().expect("the best is confirmed");
        let learned = Learned {
            band: self.band,
            needed: self.needed(&sample),
            start,
            best: sample,
            measured: self.trials.len() as u64,
            front: self.front(),
        };
        Ok((self.load(&best.choice)?, learned))
    }

    fn choose_band(&mut self, start: Option<&Sample>) {
        let (Some(start), Some(task), None) = (start, self.entry.task(), self.entry.band()) else { return };
        let met = task.bands().iter().rfind(|band| band.is_met(start.total_correct(), start.total()));
        self.band = met.copied().unwrap_or(self.band);
    }

    fn settings(&self, choice: &Choice) -> Settings {
        self.space.settings(self.entry.draft().settings(), choice)
    }

    fn load(&self, choice: &Choice) -> Result<Entry> {
        self.entry.draft().load_at(&self.settings(choice))
    }

    /// The share that clears the band by the margin, given the spread of this sample.
    fn needed(&self, sample: &Sample) -> f64 {
        let band = f64::from(self.band.per_mille) / 1000.0;
        band + self.clearance * sample.deviation(band)
    }

    fn is_confirmed(&self, trial: &Trial) -> bool {
        trial.confirmed.as_ref().is_some_and(|sample| sample.share() >= self.needed(sample))
    }

    /// What a screen must show for a confirmation to be likely. The screen's own draws are easier or harder than
    /// most, and the confirmations so far tell by how much.
    fn screening_bar(&self) -> f64 {
        let bar = |trial: &Trial| {
            let confirmed = trial.confirmed.as_ref()?;
            Some(trial.screened.share() + self.needed(confirmed) - confirmed.share())
        };
        let bars: Vec<_> = self.trials.iter().filter_map(bar).collect();
        match self.trials.first() {
            Some(first) if bars.is_empty() => self.needed(&Sample { correct: Vec::new(), ..first.screened }),
            _ => bars.iter().sum::<f64>() / bars.len() as f64,
        }
    }

    fn best(&self) -> Option<&Trial> {
        self.trials.iter().filter(|trial| self.is_confirmed(trial)).min_by_key(|trial| &trial.cost)
    }

    /// The cheapest that is confirmed or may yet be, and of equal costs the most accurate.
    fn leader(&self) -> Option<usize> {
        let bar = self.screening_bar();
        let is_hopeful =
            |trial: &Trial| self.is_confirmed(trial) || trial.confirmed.is_none() && trial.screened.share() >= bar;
        let hopeful = self.trials.iter().enumerate().filter(|(_, trial)| is_hopeful(trial));
        let order =
            |trial: &Trial| (trial.cost.clone(), trial.confirmed.is_none(), u64::MAX - trial.screened.total_correct());
        hopeful.min_by_key(|(_, trial)| order(trial)).map(|(at, _)| at)
    }

    fn most_accurate(&self) -> Option<&Trial> {
        self.trials.iter().max_by_key(|trial| trial.screened.total_correct())
    }

    /// Whether there is a leader, and its cost or else the least error.
    fn standing(&self) -> (bool, f64) {
        match self.leader() {
            Some(at) => (true, real(&self.trials[at].cost)),
            None => (false, self.most_accurate().map_or(1.0, |trial| 1.0 - trial.screened.share())),
        }
    }

    /// False if the leader needs no confirmation, or there is none.
    fn confirm_leader(&mut self, progress: &Progress) -> Result<bool> {
        let Some(at) = self.leader().filter(|at| self.trials[*at].confirmed.is_none()) else { return Ok(false) };
        match self.pilots.confirm(&self.load(&self.trials[at].choice)?.subject, progress) {
            Ok(sample) => self.trials[at].confirmed = Some(sample),
            // It stops on some other draw.
            Err(error) if error.cause == Cause::Run => drop(self.trials.remove(at)),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// A setting whose run stops is dropped, like one that is invalid.
    fn screen(&mut self, candidates: Vec<Candidate>) {
        let pilots = &self.pilots;
        let samples: Vec<_> = candidates.par_iter().map(|candidate| pilots.screen(&candidate.entry.subject)).collect();
        for (Candidate { choice, cost, instructions, .. }, sample) in candidates.into_iter().zip(samples) {
            self.most_instructions = instructions.max(self.most_instructions.clone());
            self.trials.extend(sample.ok().map(|screened| Trial { choice, cost, screened, confirmed: None }));
        }
    }

    /// Half are likely to meet the band for less. The others may be more accurate for no more, which makes room.
    fn propose(&mut self, origin: &Choice, search: &mut Search, budget: u64) -> Vec<Candidate> {
        let parents = self.parents(origin);
        let proposals = self.variations(&parents, &mut search.random);
        let room = |search: &Search| budget.saturating_sub(search.tried) as usize;
        if self.trials.is_empty() {
            return self.valid_among(proposals.into_iter().take(room(search)), 2 * PER_AIM, search);
        }
        let guesses = self.guesses(&parents[0], &proposals);
        let cost_to_beat = self.leader().map(|at| logarithm(&self.trials[at].cost));
        let cheaper = |[error, cost]: [Guess; 2]| match cost_to_beat {
            Some(least) => error.chance_below(0.0) * (least - cost.mean),
            None => -error.mean / error.deviation,
        };
        let better = |[error, cost]: [Guess; 2]| match cost_to_beat {
            Some(least) if cost.mean > least + NOTABLE_GAIN => f64::MIN,
            _ => error.deviation - error.mean,
        };
        let mut candidates = Vec::new();
        for promise in [&cheaper as &dyn Fn([Guess; 2]) -> f64, &better] {
            let mut ranked: Vec<_> = guesses.iter().map(|guess| promise(*guess)).zip(&proposals).collect();
            ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            let choices = ranked.into_iter().map(|(_, choice)| choice.clone()).take(ATTEMPTS.min(room(search)));
            candidates.extend(self.valid_among(choices, PER_AIM, search));
        }
        candidates
    }

    /// The leader and its neighbours on the front, or else the most accurate.
    fn parents(&self, origin: &Choice) -> Vec<Choice> {
        let mut trials: Vec<_> = self.trials.iter().collect();
        trials.sort_by_key(|trial| u64::MAX - trial.screened.total_correct());
        if let Some(leader) = self.leader().map(|at| &self.trials[at]) {
            let distance = |trial: &Trial| (logarithm(&trial.cost) - logarithm(&leader.cost)).abs();
            trials = self.unbeaten();
            trials.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            trials.insert(0, leader);
        }
        let parents: Vec<_> = trials.into_iter().take(PARENTS).map(|trial| trial.choice.clone()).collect();
        if parents.is_empty() { vec![origin.clone()] } else { parents }
    }

    fn variations(&self, parents: &[Choice], random: &mut Random) -> Vec<Choice> {
        let mut proposals = indexmap::IndexSet::new();
        for _ in 0..PROPOSALS {
            let mut child = parents[random.below(parents.len())].clone();
            self.space.mutate(&mut child, random);
            while random.below(3) > 0 {
                self.space.mutate(&mut child, random);
            }
            if !self.seen.contains(&child) {
                proposals.insert(child);
            }
        }
        proposals.into_iter().collect()
    }

    /// Of the error, on a scale where 0 just meets the band, and of the cost's logarithm.
    fn guesses(&mut self, centre: &Choice, proposals: &[Choice]) -> Vec<[Guess; 2]> {
        let centre = self.space.fractions(centre);
        let distance = |point: &[f64]| point.iter().zip(&centre).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let mut known: Vec<_> = self.trials.iter().map(|trial| (self.space.fractions(&trial.choice), trial)).collect();
        known.sort_by(|(a, _), (b, _)| distance(a).total_cmp(&distance(b)));
        let (points, trials): (Vec<_>, Vec<&Trial>) = known.into_iter().take(REMEMBERED).unzip();

        let one_miss = 1.0 / trials[0].screened.total() as f64;
        let allowed = (1.0 - self.screening_bar()).max(one_miss);
        let excess = |trial: &&Trial| libm::log((1.0 - trial.screened.share()).max(one_miss) / allowed);
        let errors: Vec<_> = trials.iter().map(excess).map(|excess| libm::asinh(excess / CLOSE_ERROR)).collect();
        let costs: Vec<_> = trials.iter().map(|trial| logarithm(&trial.cost)).collect();
        let fits = [self.error_model.fit(&points, &errors), self.cost_model.fit(&points, &costs)];
        let guess = |choice: &Choice| {
            let point = self.space.fractions(choice);
            fits.each_ref().map(|fit| fit.guess(&point))
        };
        proposals.par_iter().map(guess).collect()
    }

    /// The first so many that are new, and that pass the checks.
    fn valid_among(
        &mut self,
        choices: impl Iterator<Item = Choice>,
        wanted: usize,
        search: &mut Search,
    ) -> Vec<Candidate> {
        let mut valid = Vec::new();
        for choice in choices {
            if valid.len() < wanted && self.seen.insert(choice.clone()) {
                search.tried += 1;
                // A cancellation is seen at the start of the next round.
                let _ = search.progress.advance(1);
                valid.extend(self.candidate(choice));
            }
        }
        search.valid += valid.len() as u64;
        valid
    }

    fn candidate(&self, choice: Choice) -> Option<Candidate> {
        let entry = self.load(&choice).ok()?;
        let score = score(&entry.subject, self.goal.start.model).ok()?;
        let instructions = score.instructions();
        let is_in_reach = instructions <= &self.most_instructions * GROWTH;
        let cost = self.goal.cost_if_alike(&score).filter(|_| is_in_reach)?;
        Some(Candidate { choice, entry, cost, instructions })
    }

    fn unbeaten(&self) -> Vec<&Trial> {
        let mut trials: Vec<_> = self.trials.iter().collect();
        trials.sort_by_key(|trial| (&trial.cost, u64::MAX - trial.screened.total_correct()));
        trials.dedup_by(|later, kept| later.screened.total_correct() <= kept.screened.total_correct());
        trials
    }

    fn front(&self) -> Vec<FrontPoint> {
        let point = |trial: &Trial| FrontPoint {
            cost: trial.cost.clone(),
            accuracy: trial.screened.clone(),
            settings: self.settings(&trial.choice),
        };
        self.unbeaten().into_iter().map(point).collect()
    }

    fn nothing_found(&self) -> Diagnostic {
        let tried = self.trials.len();
        let error =
            Cause::Task.error(format!("none of {tried} settings meets the band of {} with a margin", self.band));
        let Some(Trial { choice, screened, .. }) = self.most_accurate() else {
            return error.hint("`rung run --seed 0` shows why it does not run");
        };
        let options: String = self
            .settings(choice)
            .values
            .iter()
            .map(|(name, value)| format!(" -p {}", escape::shell(&format!("{name}={value}"))))
            .collect();
        let best = percent_text(screened.total_correct(), screened.total());
        let needed = 100.0 * self.screening_bar();
        error.hint(format!(
            "{needed:.2}% is needed, and the best is {best}, with{options}; widen the ranges, or give more `--seconds`"
        ))
    }
}

fn real(cost: &IBig) -> f64 {
    cost.to_f64().value()
}

fn logarithm(cost: &IBig) -> f64 {
    libm::log1p(real(cost))
}
