//! Sums up a plan at concrete indices, without visiting iterations that are alike.
//!
//! A fold marks the acts that concern it, and names the forms that it needs of each. Two stretches of
//! a run are alike if all such forms, and the trip counts and tests around them, have equal values.
//! A loop then costs one period of its iterations, and a block is walked once for each way in which
//! it is steered.

use super::period::Periods;
use super::plan::{Act, Plan};
use super::sketch::{Shape, Sketch, Sweep, Unit};
use crate::affine::{Index, Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::domain::Budget;
use crate::limits;
use crate::program::Tile;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A fold's own note on an act, with the forms whose values it wants.
pub struct Marked<M, Form = Index> {
    pub mark: M,
    pub forms: SmallVec<[Form; 2]>,
}

pub trait Fold {
    type Mark;
    type Summary: Clone;

    /// Whether it has marks inside routines.
    const ENTERS_ROUTINES: bool;

    /// An instruction or a declaration may have any number, an `On` one, and no other act any.
    fn marks(&mut self, act: &Act, running: &Tile) -> Result<Vec<Marked<Self::Mark>>>;

    fn leaf(&mut self, mark: &Self::Mark, values: &[i64]) -> Result<Self::Summary>;

    /// For an `On` that has a mark.
    fn group(&mut self, _mark: &Self::Mark, _values: &[i64], inside: Self::Summary) -> Result<Self::Summary> {
        Ok(inside)
    }

    /// One after another. There may be none.
    fn sequence(&mut self, parts: &[Self::Summary]) -> Result<Self::Summary>;

    /// The iterations of a `par`.
    fn together(&mut self, parts: &[Self::Summary]) -> Result<Self::Summary> {
        self.sequence(parts)
    }

    /// `part` twice or more. Each time, the counter has gone up by `step`.
    fn repeat(&mut self, part: Self::Summary, times: u64, counter: Var, step: i64) -> Result<Self::Summary>;

    /// Says that a part is the iteration with this count.
    fn iteration(&mut self, part: Self::Summary, _counter: Var, _count: i64) -> Self::Summary {
        part
    }

    /// Whether further leaves could change nothing.
    fn is_full(&self, _part: &Self::Summary) -> bool {
        false
    }
}

/// The summary of the whole run, and whether a traced parameter steers it.
pub fn fold<F: Fold>(plan: &Plan, fold: &mut F, budget: &mut Budget) -> Result<(F::Summary, bool)> {
    let sketch = Sketch::new(plan, fold)?;
    let mut walk = Walk {
        plan,
        sketch: &sketch,
        fold,
        budget,
        values: vec![0; plan.variables.len()],
        periods: Periods::new(plan),
        remembered: FxHashMap::default(),
        parts: Vec::new(),
        counters: Vec::new(),
    };
    match walk.summary(&sketch.main) {
        Ok(summary) => Ok((summary, sketch.is_traced)),
        Err(error) => {
            let counts: Vec<_> = walk.counters.iter().map(|counter| (*counter, walk.values[counter.index()])).collect();
            Err(plan.witness(error, &counts))
        }
    }
}

/// So few iterations are walked without looking for a period, unless they hold loops of their own.
const SHORT_RUN: u64 = 32;
/// So few iterations that have no period are not halved in search of one.
const UNSPLIT_RUN: u64 = 8;
/// Past so many, the summaries of a serial loop's iterations are joined, and those of units forgotten.
const MOST_PARTS: usize = 1 << 12;
const MOST_REMEMBERED: usize = 1 << 19;

struct Walk<'a, F: Fold> {
    plan: &'a Plan,
    sketch: &'a Sketch<'a, F::Mark>,
    fold: &'a mut F,
    budget: &'a mut Budget,
    values: Vec<i64>,
    periods: Periods<'a>,
    remembered: FxHashMap<(u32, Values), F::Summary>,
    /// A stack of the summaries that are not yet joined.
    parts: Vec<F::Summary>,
    /// Of the open loops, outermost first. An error leaves them.
    counters: Vec<Var>,
}

type Values = SmallVec<[i64; 4]>;

impl<F: Fold> Walk<'_, F> {
    fn summary(&mut self, shapes: &[Shape<F::Mark>]) -> Result<F::Summary> {
        let first = self.parts.len();
        limits::deeper(|| self.shapes(shapes))?;
        self.join(first, false)
    }

    /// Takes the parts from `first` on.
    fn join(&mut self, first: usize, is_parallel: bool) -> Result<F::Summary> {
        let joined = match &self.parts[first..] {
            [only] => only.clone(),
            parts if is_parallel => self.fold.together(parts)?,
            parts => self.fold.sequence(parts)?,
        };
        self.parts.truncate(first);
        Ok(joined)
    }

    fn shapes(&mut self, shapes: &[Shape<F::Mark>]) -> Result<()> {
        self.budget.spend(1 + shapes.len() as u64)?;
        for shape in shapes {
            let part = match shape {
                Shape::Leaf(marked) => self.fold.leaf(&marked.mark, &self.evaluate(&marked.forms))?,
                Shape::Group(marked, body) => {
                    let inside = self.summary(body)?;
                    self.fold.group(&marked.mark, &self.evaluate(&marked.forms), inside)?
                }
                Shape::Loop(sweep) => self.sweep(sweep)?,
                Shape::If(test, [then, otherwise]) => {
                    self.summary(if test.holds(&self.values) { then } else { otherwise })?
                }
                Shape::Let(var, value) => {
                    self.values[var.index()] = value.evaluate(&self.values);
                    continue;
                }
                Shape::Call(routine, scalars) => {
                    for (scalar, value) in scalars {
                        self.values[scalar.index()] = value.evaluate(&self.values);
                    }
                    self.summary(&self.sketch.routines[*routine])?
                }
                Shape::Unit(unit) => self.unit(unit)?,
            };
            self.parts.push(part);
        }
        Ok(())
    }

    fn evaluate(&self, forms: &[Linear]) -> Values {
        forms.iter().map(|form| form.evaluate(&self.values)).collect()
    }

    fn unit(&mut self, unit: &Unit<F::Mark>) -> Result<F::Summary> {
        self.budget.spend(unit.inputs.len() as u64)?;
        let key = (unit.number, self.evaluate(&unit.inputs));
        if let Some(summary) = self.remembered.get(&key) {
            return Ok(summary.clone());
        }
        let summary = self.summary(&unit.body)?;
        if self.remembered.len() == MOST_REMEMBERED {
            self.remembered.clear();
        }
        self.remembered.insert(key, summary.clone());
        Ok(summary)
    }

    fn sweep(&mut self, sweep: &Sweep<F::Mark>) -> Result<F::Summary> {
        let first = self.parts.len();
        let counts = Interval::below(sweep.trips.evaluate(&self.values));
        let is_named = self.plan.index(sweep.counter).is_some();
        if is_named {
            self.counters.push(sweep.counter);
        }
        self.run(sweep, counts, first)?;
        if is_named {
            self.counters.pop();
        }
        self.join(first, sweep.is_parallel)
    }

    /// Adds the parts of a run of iterations. The loop's parts start at `first`.
    fn run(&mut self, sweep: &Sweep<F::Mark>, counts: Interval, first: usize) -> Result<()> {
        let is_short = counts.count() <= SHORT_RUN;
        let period = match sweep.is_steered {
            _ if self.is_done(sweep, first) => return Ok(()),
            false => Some(1),
            true if counts.count() <= 1 || (is_short && !sweep.has_loops) => Some(SHORT_RUN),
            true => self.periods.of(sweep, counts, &self.values, self.budget)?,
        };
        let Some(period) = period else {
            if counts.count() <= UNSPLIT_RUN {
                return self.each(sweep, counts, first);
            }
            let [lower, upper] = counts.halves();
            self.run(sweep, lower, first)?;
            return self.run(sweep, upper, first);
        };
        let mut rest = counts;
        let times = counts.count() / period;
        if times > 1 {
            let start = self.parts.len();
            self.each(sweep, Interval { high: counts.low + period as i64 - 1, ..counts }, start)?;
            let once = self.join(start, sweep.is_parallel)?;
            let repeated = self.fold.repeat(once, times, sweep.counter, period as i64)?;
            self.parts.push(repeated);
            rest.low += (times * period) as i64;
        }
        self.each(sweep, rest, first)
    }

    fn each(&mut self, sweep: &Sweep<F::Mark>, counts: Interval, first: usize) -> Result<()> {
        for count in counts.low..=counts.high {
            if self.is_done(sweep, first) {
                break;
            }
            if !sweep.is_parallel && self.parts.len() - first >= MOST_PARTS {
                let joined = self.join(first, false)?;
                self.parts.push(joined);
            }
            self.values[sweep.counter.index()] = count;
            let part = self.summary(&sweep.body)?;
            let part = self.fold.iteration(part, sweep.counter, count);
            self.parts.push(part);
        }
        Ok(())
    }

    fn is_done(&self, sweep: &Sweep<F::Mark>, first: usize) -> bool {
        !sweep.has_groups && self.parts[first..].last().is_some_and(|part| self.fold.is_full(part))
    }
}
