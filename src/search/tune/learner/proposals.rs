//! Chooses the settings that are worth a run, by two surrogates: of the error, and of the cost.

use super::surrogate::{Guess, Surrogate};
use super::trials::{NOTABLE_GAIN, Trial, Trials};
use crate::search::tune::parameters::Space;
use crate::search::tune::search::Choice;
use crate::support::random::Random;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// Settings that the surrogates choose among.
const PROPOSALS: usize = 400;
/// The surrogates learn from so many trials, the nearest to the leader.
const REMEMBERED: usize = 96;
/// The best so many trials are varied.
const PARENTS: usize = 6;
/// The error is modelled closely within this share of what is allowed, and only in its logarithm beyond.
const CLOSE_ERROR: f64 = 0.05;

pub struct Proposer<'a> {
    space: &'a Space,
    /// What is varied until some setting has run.
    origin: Choice,
    error_model: Surrogate,
    cost_model: Surrogate,
}

#[derive(Clone, Copy)]
struct Prospect {
    /// On a scale where 0 just meets the band.
    error: Guess,
    log_cost: f64,
}

impl<'a> Proposer<'a> {
    pub fn new(space: &'a Space, origin: Choice) -> Proposer<'a> {
        let axes = origin.len();
        Proposer { space, origin, error_model: Surrogate::new(axes), cost_model: Surrogate::new(axes) }
    }

    /// New settings, ranked for each of two aims: to meet the band for less, and to be more accurate for no more,
    /// which makes room for the first.
    pub fn rankings(&mut self, trials: &Trials, seen: &FxHashSet<Choice>, random: &mut Random) -> [Vec<Choice>; 2] {
        let parents = self.parents(trials);
        let proposals = self.variations(&parents, seen, random);
        if trials.all.is_empty() {
            return [proposals.clone(), proposals];
        }
        let prospects = self.prospects(trials, &parents[0], &proposals);
        let cost_to_beat = trials.leader().map(|at| trials.all[at].log_cost());
        let cheaper = |Prospect { error, log_cost }| match cost_to_beat {
            Some(least) => error.chance_below(0.0) * (least - log_cost),
            None => -error.mean / error.deviation,
        };
        let better = |Prospect { error, log_cost }| match cost_to_beat {
            Some(least) if log_cost > least + NOTABLE_GAIN => f64::MIN,
            _ => error.deviation - error.mean,
        };
        let ranked_by = |promise: &dyn Fn(Prospect) -> f64| {
            let mut ranked: Vec<_> = prospects.iter().map(|prospect| promise(*prospect)).zip(&proposals).collect();
            ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            ranked.into_iter().map(|(_, choice)| choice.clone()).collect()
        };
        [ranked_by(&cheaper), ranked_by(&better)]
    }

    /// The leader and its neighbours on the front, or else the most accurate.
    fn parents(&self, trials: &Trials) -> Vec<Choice> {
        let mut parents: Vec<_> = trials.all.iter().collect();
        parents.sort_by_key(|trial| trial.most_accurate_first());
        if let Some(leader) = trials.leader().map(|at| &trials.all[at]) {
            let distance = |trial: &Trial| (trial.log_cost() - leader.log_cost()).abs();
            parents = trials.front();
            parents.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            parents.insert(0, leader);
        }
        let choices: Vec<_> = parents.into_iter().take(PARENTS).map(|trial| trial.choice.clone()).collect();
        if choices.is_empty() { vec![self.origin.clone()] } else { choices }
    }

    fn variations(&self, parents: &[Choice], seen: &FxHashSet<Choice>, random: &mut Random) -> Vec<Choice> {
        let mut proposals = IndexSet::new();
        for _ in 0..PROPOSALS {
            let mut child = parents[random.below(parents.len())].clone();
            self.space.mutate(&mut child, random);
            while random.below(3) > 0 {
                self.space.mutate(&mut child, random);
            }
            if !seen.contains(&child) {
                proposals.insert(child);
            }
        }
        proposals.into_iter().collect()
    }

    fn prospects(&mut self, trials: &Trials, centre: &Choice, proposals: &[Choice]) -> Vec<Prospect> {
        let centre = self.space.fractions(centre);
        let distance = |point: &[f64]| point.iter().zip(&centre).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let mut known: Vec<_> = trials.all.iter().map(|trial| (self.space.fractions(&trial.choice), trial)).collect();
        known.sort_by(|(a, _), (b, _)| distance(a).total_cmp(&distance(b)));
        let (points, nearest): (Vec<_>, Vec<&Trial>) = known.into_iter().take(REMEMBERED).unzip();

        let one_miss = 1.0 / nearest[0].screened.total() as f64;
        let allowed = (1.0 - trials.screening_bar()).max(one_miss);
        let excess = |trial: &&Trial| libm::log((1.0 - trial.screened.share()).max(one_miss) / allowed);
        let errors: Vec<_> = nearest.iter().map(excess).map(|excess| libm::asinh(excess / CLOSE_ERROR)).collect();
        let costs: Vec<_> = nearest.iter().map(|trial| trial.log_cost()).collect();
        let error_fit = self.error_model.fit(&points, &errors);
        let cost_fit = self.cost_model.fit(&points, &costs);
        let prospect = |choice: &Choice| {
            let point = self.space.fractions(choice);
            Prospect { error: error_fit.guess(&point), log_cost: cost_fit.guess(&point).mean }
        };
        proposals.par_iter().map(prospect).collect()
    }
}
