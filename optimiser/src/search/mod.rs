//! Simulated annealing on the order of a trace, its copies, its sums and the rings of its values.
//!
//! A chain runs in cycles. A cycle first lets rings be overfilled for a fine, and now and then places every value
//! afresh, which gives a valid trace. It ends by polishing the best of those with no ring overfilled. One long cycle
//! opens the search. Short ones follow, each from the last result that was about as cheap as any since the opening.

mod crowding;
mod draft;
mod moves;
mod style;

use crate::budget::Allowance;
use crate::cleaning::Laws;
use crate::placement::Placed;
use crate::rings::Rings;
use draft::Draft;
use fastrand::Rng;
use moves::Mover;
use std::ops::Range;
use style::Style;

/// A trace of at most so many lines can be shaken out of its order, and still finds a good one again.
const SHORT_TRACE: usize = 1_000;
/// A sweep tries one change at each line.
const MELTING_SWEEPS: f64 = 10_000.0;
const CYCLE_SWEEPS: f64 = 1_000.0;
/// The share of the budget that opens the search of a long trace.
const OPENING_SHARE: f64 = 0.5;
/// After so many cycles without a gain, the search opens again.
const PATIENCE: u32 = 150;
/// The share of a cycle that polishes, and the temperature from which that cools to 0.
const POLISHING_SHARE: f64 = 0.1;
const POLISHING_TEMPERATURE: f32 = 0.15;
/// Steps between two looks at the budget.
const BATCH: usize = 1 << 10;

/// One search from one seed.
pub struct Chain<'a> {
    pub rings: &'a Rings,
    pub laws: Laws,
    /// The most lines that a result may have.
    pub most_lines: usize,
    pub random: Rng,
    pub allowance: Allowance<'a>,
}

impl<'a> Chain<'a> {
    /// The cheapest trace that it finds, which may be the start.
    pub fn run(mut self, start: &Placed) -> Placed {
        // A start that has been optimised before may be better than any opening.
        let opening = self.open(start).or(start.clone());
        let mut best = self.refine(opening);
        while !self.allowance.is_spent() {
            let opening = self.open(start);
            best = best.or(self.refine(opening));
        }
        best
    }

    fn open(&mut self, start: &Placed) -> Placed {
        if start.values.len() <= SHORT_TRACE {
            return self.cycle(start, &Style::MELTING, MELTING_SWEEPS);
        }
        let sweeps = OPENING_SHARE * self.sweeps_in_budget(start);
        self.cycle(start, &Style::LOOSE, sweeps.max(CYCLE_SWEEPS))
    }

    fn refine(&mut self, mut current: Placed) -> Placed {
        let mut best = current.clone();
        let mut fruitless = 0;
        while fruitless < PATIENCE && !self.allowance.is_spent() {
            let result = self.cycle(&current, &Style::TIGHT, CYCLE_SWEEPS);
            fruitless += 1;
            if result.cost < best.cost {
                best = result.clone();
                fruitless = 0;
            }
            if result.cost <= best.cost + self.rings.least_step() {
                current = result;
            }
        }
        best
    }

    fn sweeps_in_budget(&self, placed: &Placed) -> f64 {
        self.allowance.expected_steps() / placed.values.len() as f64
    }

    /// It takes all that is left of the budget, if that would not pay for another as long.
    fn cycle(&mut self, start: &Placed, style: &Style, sweeps: f64) -> Placed {
        let begin = self.allowance.share_spent();
        let share = sweeps / self.sweeps_in_budget(start);
        let end = if begin + 2.0 * share <= 1.0 { begin + share } else { 1.0 };
        let polishing = end - POLISHING_SHARE * (end - begin);
        let explored = self.explore(start, style, begin..polishing);
        self.polish(explored, polishing..end)
    }

    /// Runs through a part of the budget, and gives the cheapest valid trace that it meets after the start.
    fn explore(&mut self, start: &Placed, style: &Style, shares: Range<f64>) -> Placed {
        let mut mover = self.mover(start, style.first_fine);
        let mut best: Option<Placed> = None;
        let mut sweeps = 0;
        loop {
            let stage = self.stage_in(&shares);
            mover.draft.crowding.tariff = style.tariff(stage);
            self.sweep(&mut mover, style.temperature(stage));
            sweeps += 1;
            let is_valid = !mover.draft.crowding.adjust_fines(style.adjustment(stage));
            let is_over = self.allowance.share_spent() >= shares.end;
            let is_due = sweeps % style.sweeps_between_placements == 0;
            let is_record = is_valid && best.as_ref().is_some_and(|best| mover.draft.cost() < best.cost);
            if is_over || is_due || is_record {
                let placed = mover.draft.placed();
                if is_due && style.adopts_placements {
                    mover.draft.adopt(&placed);
                }
                let cheapest = best.into_iter().fold(placed, Placed::or);
                if is_over {
                    return cheapest;
                }
                best = Some(cheapest);
            }
        }
    }

    fn polish(&mut self, start: Placed, shares: Range<f64>) -> Placed {
        if self.allowance.share_spent() >= shares.end {
            return start;
        }
        let mut mover = self.mover(&start, Style::TIGHT.first_fine);
        while self.allowance.share_spent() < shares.end {
            self.sweep(&mut mover, POLISHING_TEMPERATURE * (1.0 - self.stage_in(&shares)));
        }
        mover.draft.placed().or(start)
    }

    fn mover(&mut self, start: &Placed, first_fine: f32) -> Mover<'a> {
        let draft = Draft::new(start, self.rings, self.most_lines, first_fine);
        Mover::new(draft, self.laws, self.random.fork())
    }

    fn sweep(&mut self, mover: &mut Mover, temperature: f32) {
        let order: Vec<_> = mover.draft.order().collect();
        for batch in order.chunks(BATCH) {
            if self.allowance.is_spent() {
                return;
            }
            for id in batch {
                mover.step(*id, temperature);
            }
            self.allowance.spend(batch.len() as u64);
        }
    }

    /// How far through a part of the budget the search is, from 0 to 1.
    fn stage_in(&self, shares: &Range<f64>) -> f32 {
        let stage = (self.allowance.share_spent() - shares.start) / (shares.end - shares.start);
        stage.min(1.0) as f32
    }
}
