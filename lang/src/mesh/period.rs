//! After how many iterations a loop is steered as it was before.
//!
//! Over a run of the loop, each variable gets a *trend*: every `period` iterations it gains the same
//! `gain`. The counter gains 1 every iteration, a sum gains what its terms do, and a quotient has a
//! period long enough for its gain to be whole. So `81 * i % 250` has the period 250 and gains
//! nothing. A form that gains nothing is *steady*, and a loop repeats if all that steers it is. A test,
//! a `min` or a `max` that the ranges settle for the whole run need not be.

use super::plan::{Plan, Variable};
use super::sketch::{Shape, Sweep};
use crate::affine::{Affine, Coefficient, Derived, Index, Interval, Test, Var};
use crate::diagnostic::Result;
use crate::domain::Budget;
use crate::limits;
use crate::traced::Int;
use num_integer::Integer;

/// A longer period is never worth walking.
const LONGEST_PERIOD: i128 = 1 << 24;
/// For each shape that is examined.
const SHAPE_STEPS: u64 = 4;

#[derive(Clone, Copy)]
struct Trend {
    period: i128,
    gain: i128,
}

const CONSTANT: Trend = Trend { period: 1, gain: 0 };

/// What is known of a value over the run.
#[derive(Clone, Copy)]
struct Course {
    range: Interval,
    trend: Option<Trend>,
}

pub struct Periods<'a> {
    plan: &'a Plan,
    /// Of the variables inside the loop being examined.
    courses: Vec<Course>,
}

impl<'a> Periods<'a> {
    pub fn new(plan: &'a Plan) -> Periods<'a> {
        Periods { plan, courses: vec![Course::new(Interval::point(0), None); plan.variables.len()] }
    }

    /// A period of the iterations with these counts, if one is found. `values` holds the variables
    /// outside the loop.
    pub fn of<M>(
        &mut self,
        sweep: &Sweep<M>,
        counts: Interval,
        values: &[i64],
        budget: &mut Budget,
    ) -> Result<Option<u64>> {
        self.courses[sweep.counter.index()] = Course::new(counts, Some(Trend { period: 1, gain: 1 }));
        let mut run = Run { periods: self, counter: sweep.counter, values, period: 1, steps: 0 };
        let period = run.shapes(&sweep.body).map(|()| run.period as u64);
        budget.spend(run.steps)?;
        Ok(period)
    }
}

impl Course {
    fn new(range: Interval, trend: Option<Trend>) -> Course {
        Course { range, trend: if range.count() == 1 { Some(CONSTANT) } else { trend } }
    }
}

impl Trend {
    fn plus(self, other: Trend, factor: i64) -> Option<Trend> {
        let period = self.period.lcm(&other.period);
        let own = self.gain.checked_mul(period / self.period)?;
        let added = other.gain.checked_mul(period / other.period)?.checked_mul(factor.into())?;
        Trend::within_limit(period, own.checked_add(added)?)
    }

    fn divided(self, divisor: i64) -> Option<Trend> {
        let common = self.gain.gcd(&divisor.into());
        Trend::within_limit(self.period * (i128::from(divisor) / common), self.gain / common)
    }

    /// That of any function of two values which moves with them when they move alike.
    fn shared_with(self, other: Trend) -> Option<Trend> {
        let gap = self.plus(other, -1).filter(|gap| gap.gain == 0)?;
        Some(Trend { period: gap.period, gain: self.gain * (gap.period / self.period) })
    }

    fn within_limit(period: i128, gain: i128) -> Option<Trend> {
        (period <= LONGEST_PERIOD).then_some(Trend { period, gain })
    }
}

/// The examination of one run. Its methods give `None` where it finds no period.
struct Run<'r, 'a> {
    periods: &'r mut Periods<'a>,
    counter: Var,
    values: &'r [i64],
    /// Of all that has been found to steer so far.
    period: i128,
    steps: u64,
}

impl Run<'_, '_> {
    fn shapes<M>(&mut self, shapes: &[Shape<M>]) -> Option<()> {
        for shape in shapes {
            self.steps += SHAPE_STEPS;
            limits::deeper(|| self.shape(shape))?;
        }
        Some(())
    }

    fn shape<M>(&mut self, shape: &Shape<M>) -> Option<()> {
        match shape {
            Shape::Leaf(marked) => marked.forms.iter().try_for_each(|form| self.steady(form)),
            Shape::Group(marked, body) => {
                marked.forms.iter().try_for_each(|form| self.steady(form))?;
                self.shapes(body)
            }
            Shape::Loop(sweep) => {
                let most_trips = self.course(sweep.trips)?.range.high;
                if most_trips <= 0 {
                    return Some(());
                }
                self.steady(sweep.trips)?;
                self.periods.courses[sweep.counter.index()] = Course::new(Interval::below(most_trips), Some(CONSTANT));
                self.shapes(&sweep.body)
            }
            Shape::If(test, [then, otherwise]) => match self.settled(test)? {
                Some(holds) => self.shapes(if holds { then } else { otherwise }),
                None => {
                    self.steady_test(test)?;
                    self.shapes(then)?;
                    self.shapes(otherwise)
                }
            },
            Shape::Let(var, value) => {
                self.periods.courses[var.index()] = self.derived(value)?;
                Some(())
            }
            Shape::Call(_, scalars) => scalars.iter().try_for_each(|(_, value)| self.steady(*value)),
            Shape::Unit(unit) if unit.inputs.is_empty() => Some(()),
            Shape::Unit(unit) => self.shapes(&unit.body),
        }
    }

    fn steady<C: Coefficient>(&mut self, form: &Affine<C>) -> Option<()> {
        let trend = self.course(form)?.trend.filter(|trend| trend.gain == 0)?;
        self.period = Trend::within_limit(self.period.lcm(&trend.period), 0)?.period;
        Some(())
    }

    fn steady_test(&mut self, test: &Test) -> Option<()> {
        if self.settled(test)?.is_some() {
            return Some(());
        }
        match test {
            Test::NotNegative(value) | Test::Zero(value) => self.steady(value),
            Test::Not(inner) => limits::deeper(|| self.steady_test(inner)),
            Test::And(a, b) | Test::Or(a, b) => limits::deeper(|| self.steady_test(a).and(self.steady_test(b))),
        }
    }

    /// The inner value is the test's outcome, if that is the same over the whole run.
    fn settled(&self, test: &Test) -> Option<Option<bool>> {
        let inner = |test| limits::deeper(|| self.settled(test));
        Some(match test {
            Test::NotNegative(value) => {
                let range = self.course(value)?.range;
                (range.low >= 0 || range.high < 0).then_some(range.low >= 0)
            }
            Test::Zero(value) => {
                let range = self.course(value)?.range;
                let may_be_zero = range.meets(Interval::point(0));
                (!may_be_zero || range.count() == 1).then_some(may_be_zero)
            }
            Test::Not(test) => inner(test)?.map(|holds| !holds),
            Test::And(a, b) | Test::Or(a, b) => {
                let deciding = matches!(test, Test::Or(..));
                match [inner(a)?, inner(b)?] {
                    outcomes if outcomes.contains(&Some(deciding)) => Some(deciding),
                    [Some(_), Some(_)] => Some(!deciding),
                    _ => None,
                }
            }
        })
    }

    fn derived(&self, value: &Derived<Int>) -> Option<Course> {
        match value {
            Derived::Min(a, b) => self.extreme(a, b, i64::min),
            Derived::Max(a, b) => self.extreme(a, b, i64::max),
            Derived::Quotient(dividend, divisor) => {
                let Course { range, trend } = self.course(dividend)?;
                let divisor = divisor.value();
                let range = Interval { low: range.low.div_euclid(divisor), high: range.high.div_euclid(divisor) };
                Some(Course::new(range, trend.and_then(|trend| trend.divided(divisor))))
            }
            Derived::Map { index, mask, .. } => {
                let range = value.range(|var| self.variable(var).range).ok()?;
                let operands = self.course(index)?.trend.zip(self.course(mask)?.trend);
                let trend = operands.and_then(|(index, mask)| index.shared_with(mask));
                Some(Course::new(range, trend.filter(|trend| trend.gain == 0)))
            }
        }
    }

    fn extreme(&self, a: &Index, b: &Index, pick: fn(i64, i64) -> i64) -> Option<Course> {
        let gap = self.course(&a.plain().ok()?.minus(&b.plain().ok()?).ok()?)?.range;
        let a = self.course(a)?;
        let b = self.course(b)?;
        if pick(gap.low, 0) == gap.low && pick(gap.high, 0) == gap.high {
            return Some(a);
        }
        if pick(gap.low, 0) == 0 && pick(gap.high, 0) == 0 {
            return Some(b);
        }
        let range = Interval { low: pick(a.range.low, b.range.low), high: pick(a.range.high, b.range.high) };
        Some(Course::new(range, a.trend.zip(b.trend).and_then(|(a, b)| a.shared_with(b))))
    }

    fn variable(&self, var: Var) -> Course {
        match var < self.counter {
            true => Course::new(Interval::point(self.values[var.index()]), None),
            false => self.periods.courses[var.index()],
        }
    }

    fn course<C: Coefficient>(&self, form: &Affine<C>) -> Option<Course> {
        let mut trend = Some(CONSTANT);
        let mut plain = crate::affine::Linear::of(form.constant.get());
        for (var, factor) in form.terms() {
            trend = trend.zip(self.variable(*var).trend).and_then(|(sum, term)| sum.plus(term, factor.get()));
            plain.add_term(*var, factor.get()).ok()?;
        }
        let quotient = |var: Var| match &self.periods.plan.variables[var.index()] {
            Variable::Derived(Derived::Quotient(dividend, divisor)) if var > self.counter => Some((dividend, *divisor)),
            _ => None,
        };
        let (low, high) = plain.close_extremes(|var| self.variable(var).range, quotient);
        Some(Course::new(Interval { low: low.try_into().ok()?, high: high.try_into().ok()? }, trend))
    }
}
