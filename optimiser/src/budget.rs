//! How long the search runs, and how far it has come.

use rung_lang::Progress;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// About what one core tries in a second.
const STEPS_PER_SECOND: f64 = 1.5e6;

/// What a search may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Changes to try in each chain. The result then depends on nothing but the options.
    Steps(u64),
    /// For all the chains together.
    Time(Duration),
}

impl Budget {
    pub(crate) fn is_empty(self) -> bool {
        self == Budget::Steps(0) || self == Budget::Time(Duration::ZERO)
    }
}

/// Shared by all the chains. It counts progress in steps or in milliseconds, as the budget is given.
pub struct Meter<'a> {
    budget: Budget,
    /// Chains that must take turns on one core.
    turns: u32,
    begun: Instant,
    progress: &'a Progress,
    steps: AtomicU64,
}

/// One chain's part of the budget.
pub struct Allowance<'a> {
    meter: &'a Meter<'a>,
    budget: Budget,
    begun: Instant,
    steps: u64,
}

impl<'a> Meter<'a> {
    pub fn new(budget: Budget, chains: usize, progress: &'a Progress) -> Meter<'a> {
        progress.plan(match budget {
            Budget::Steps(steps) => steps.saturating_mul(chains as u64),
            Budget::Time(time) => time.as_millis() as u64,
        });
        let turns = chains.div_ceil(rayon::current_num_threads()).max(1) as u32;
        Meter { budget, turns, begun: Instant::now(), progress, steps: AtomicU64::new(0) }
    }

    pub fn start(&self) -> Allowance<'_> {
        let budget = match self.budget {
            Budget::Time(time) => Budget::Time((time / self.turns).min(time.saturating_sub(self.begun.elapsed()))),
            steps => steps,
        };
        Allowance { meter: self, budget, begun: Instant::now(), steps: 0 }
    }

    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }
}

impl Allowance<'_> {
    /// Exact for a budget of steps, and a guess for one of time.
    pub fn expected_steps(&self) -> f64 {
        match self.budget {
            Budget::Steps(steps) => steps as f64,
            Budget::Time(time) => time.as_secs_f64() * STEPS_PER_SECOND,
        }
    }

    pub fn spend(&mut self, steps: u64) {
        let Meter { progress, begun, .. } = self.meter;
        self.steps += steps;
        self.meter.steps.fetch_add(steps, Relaxed);
        match self.budget {
            Budget::Steps(_) => progress.done.fetch_add(steps, Relaxed),
            Budget::Time(_) => progress.done.fetch_max(begun.elapsed().as_millis() as u64, Relaxed),
        };
    }

    pub fn is_spent(&self) -> bool {
        self.share_spent() >= 1.0
    }

    /// From 0 to 1. Once the work is cancelled, all is spent.
    pub fn share_spent(&self) -> f64 {
        let share = match self.budget {
            _ if self.meter.progress.check().is_err() => 1.0,
            Budget::Steps(steps) => self.steps as f64 / steps as f64,
            Budget::Time(time) => self.begun.elapsed().div_duration_f64(time),
        };
        // The share of no budget is not a number, which `min` passes over.
        share.min(1.0)
    }
}
