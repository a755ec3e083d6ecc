//! An evolutionary search over lists of integers. Its course depends on the seed alone, whatever the number of threads.

use crate::IBig;
use crate::backend::Progress;
use crate::tasks::Random;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub type Choice = Vec<i64>;

/// Candidates scored together, between two updates of the parents.
const GENERATION: usize = 32;
/// The cheapest so many are kept, as parents and as the result.
const KEPT: usize = 32;
/// After so many mutations that give nothing new, the neighbourhood counts as exhausted.
const REPEATS: usize = 5_000;

pub struct Search<'a> {
    pub random: Random,
    pub progress: &'a Progress,
    pub tried: u64,
    pub valid: u64,
    pub timed_out: bool,
}

#[derive(Clone, Copy)]
pub struct Allowance {
    pub candidates: u64,
    pub deadline: Instant,
}

impl Search<'_> {
    /// Tries `starts` and then mutations. `cost` is None for an invalid choice. Gives the best valid ones, best first.
    pub fn run(
        &mut self,
        starts: Vec<Choice>,
        mutate: impl Fn(&mut Choice, &mut Random),
        cost: impl Fn(&Choice) -> Option<IBig> + Sync,
        Allowance { candidates, deadline }: Allowance,
    ) -> Vec<(IBig, Choice)> {
        let (mut seen, mut kept) = (FxHashSet::default(), Vec::<(IBig, Choice)>::new());
        let (origin, mut starts) = (starts[0].clone(), starts.into_iter());
        loop {
            let (mut generation, mut repeats) = (Vec::new(), 0);
            while generation.len() < GENERATION && (seen.len() as u64) < candidates && repeats < REPEATS {
                let choice = starts.next().unwrap_or_else(|| {
                    let mut child = self.parent(&kept).unwrap_or(&origin).clone();
                    mutate(&mut child, &mut self.random);
                    while self.random.below(2) == 0 {
                        mutate(&mut child, &mut self.random);
                    }
                    child
                });
                if seen.insert(choice.clone()) { generation.push(choice) } else { repeats += 1 }
            }
            let planned = generation.len();
            let in_time = generation.into_par_iter().with_max_len(1).filter(|_| Instant::now() < deadline);
            let scored: Vec<_> = in_time.map(|choice| cost(&choice).map(|cost| (cost, choice))).collect();
            self.tried += scored.len() as u64;
            self.valid += scored.iter().flatten().count() as u64;
            self.progress.done.store(self.tried, Relaxed);
            let is_cut_short = scored.len() < planned;
            self.timed_out |= is_cut_short;
            kept.extend(scored.into_iter().flatten());
            // Stable, so that of equal costs the earliest, which is nearest the start, stays ahead.
            kept.sort_by(|a, b| a.0.cmp(&b.0));
            kept.truncate(KEPT);
            if planned == 0 || is_cut_short {
                return kept;
            }
        }
    }

    /// Mostly one of the very best.
    fn parent<'k>(&mut self, kept: &'k [(IBig, Choice)]) -> Option<&'k Choice> {
        let among = kept.len().min(1 << self.random.below(KEPT.ilog2() as usize + 1));
        (among > 0).then(|| &kept[self.random.below(among)].1)
    }
}
