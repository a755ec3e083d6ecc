//! The sum of a price over one box of addresses.
//!
//! A price is constant on bands, so the sum is `Σ price × (points up to the band's end − points before it)`. Points up
//! to a threshold are counted by digits where strides nest, by a floor sum for two general strides, by a table for
//! a window of small ones, and by periodic polynomials for more that interleave. The outer factors may instead be taken
//! row by row. Whichever is estimated cheapest is used.

mod bands;
mod periodic;
mod plan;
mod slices;

pub use bands::each_band;

use super::boxes::Boxes;
use super::solid::Solid;
use super::term::{Factor, Factors, Term, binomial};
use crate::machine::Price;
use dashu_int::IBig;
use periodic::Periodic;
use plan::{Plan, fits_u128, is_interval, uses_floor_sum};
use rung_lang::Result;
use rung_lang::domain::Budget;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{AddAssign, Mul, Sub};

/// Prices boxes, and remembers the dear ones, since operands often repeat.
#[derive(Default)]
pub struct Pricer {
    known: FxHashMap<(Price, i64, Factors), IBig>,
    known_solids: FxHashMap<(Price, Solid), IBig>,
}

/// In steps.
const WORTH_REMEMBERING: u64 = 12;
const MOST_KNOWN_SOLIDS: usize = 10_000;

impl Pricer {
    pub fn sum(&mut self, price: Price, term: &Term, budget: &mut Budget) -> Result<IBig> {
        match Pricer::of_run(price, term) {
            Some(sum) => Ok(&term.weight * sum),
            None => Ok(&term.weight * self.unweighted(price, term, budget)?),
        }
    }

    /// The sum without the weight, where it takes no work: for one run of cells, or a price that is free.
    #[inline]
    pub fn of_run(price: Price, term: &Term) -> Option<u64> {
        let base = term.base as u64;
        match term.factors[..] {
            _ if price == Price::Free => Some(0),
            [] => Some(price.at(base)),
            [Factor { stride: 1, count, degree: 0 }] => Some(interval(price, base, count)),
            _ => None,
        }
    }

    pub fn sum_solid(&mut self, price: Price, solid: &Solid, budget: &mut Budget) -> Result<IBig> {
        if price == Price::Free {
            return Ok(IBig::ZERO);
        }
        let key = (price, solid.clone());
        if let Some(sum) = self.known_solids.get(&key) {
            return Ok(sum.clone());
        }
        let sum = slices::sum(price, solid, budget)?;
        if self.known_solids.len() < MOST_KNOWN_SOLIDS {
            self.known_solids.insert(key, sum.clone());
        }
        Ok(sum)
    }

    fn unweighted(&mut self, price: Price, term: &Term, budget: &mut Budget) -> Result<IBig> {
        let key = (price, term.base, term.factors.clone());
        if let Some(sum) = self.known.get(&key) {
            return Ok(sum.clone());
        }
        let term = Term { weight: IBig::ONE, ..term.clone() };
        let mut sum = IBig::ZERO;
        let mut add = |part: Term, budget: &mut Budget| {
            sum += self.sum(price, &part, budget)?;
            Ok(())
        };
        let plan = Plan::paid_for(price, &term, &mut Boxes::new(budget, &mut add))?;
        let factors = &term.factors[..];
        let base = term.base as u64;
        match plan {
            Some(plan) if fits_u128(factors) => {
                sum += Summation::<u128>::new(price, factors, plan).over(factors.len(), base)
            }
            Some(plan) => sum += Summation::<IBig>::new(price, factors, plan).over(factors.len(), base),
            None => {}
        }
        if plan.is_none_or(|plan| plan.steps > WORTH_REMEMBERING) {
            self.known.insert(key, sum.clone());
        }
        Ok(sum)
    }
}

#[inline]
fn interval(price: Price, first: u64, count: i64) -> u64 {
    price.sum_to(first + count as u64 - 1) - price.sum_to(first - 1)
}

trait Count: Clone + From<u64> + From<u128> + AddAssign + Sub<Output = Self> + Mul<Output = Self> {
    fn binomial(top: u64, choose: u32) -> Self;
}

impl Count for u128 {
    #[inline]
    fn binomial(top: u64, choose: u32) -> u128 {
        match choose {
            0 => 1,
            1 => top.into(),
            _ => (0..u64::from(choose))
                .fold(1, |product, k| product * u128::from(top.saturating_sub(k)) / u128::from(k + 1)),
        }
    }
}

impl Count for IBig {
    fn binomial(top: u64, choose: u32) -> IBig {
        binomial(top as i64, choose)
    }
}

/// Some inner factors together.
#[derive(Clone)]
struct Block<C> {
    span: u64,
    total: C,
}

struct Summation<'a, C> {
    price: Price,
    factors: &'a [Factor],
    plan: Plan,
    /// For each number of inner factors.
    blocks: SmallVec<[Block<C>; 5]>,
    /// The weight up to each offset in the tabled factors.
    table: Vec<C>,
    /// Stands in for that table.
    periodic: Option<Periodic>,
    floor_sum: bool,
}

impl<'a, C: Count> Summation<'a, C> {
    fn new(price: Price, factors: &'a [Factor], plan: Plan) -> Self {
        let mut blocks = SmallVec::<[Block<C>; 5]>::from_iter([Block { span: 0, total: C::from(1u64) }]);
        for factor in factors {
            let inner = blocks[blocks.len() - 1].clone();
            let total = inner.total * C::binomial(factor.count as u64, factor.degree + 1);
            blocks.push(Block { span: inner.span + factor.span() as u64, total });
        }
        let tabled = &factors[..plan.tabled];
        let periodic = plan.is_periodic.then(|| Periodic::new(tabled));
        let has_table = !plan.is_periodic && !tabled.is_empty();
        let table = if has_table { table_of(tabled, blocks[plan.tabled].span as usize) } else { Vec::new() };
        Summation { price, factors, plan, blocks, table, periodic, floor_sum: uses_floor_sum(factors) }
    }

    /// The sum over the first `level` factors, from address `base`.
    fn over(&self, level: usize, base: u64) -> C {
        if level == self.plan.banded {
            return self.block(base);
        }
        let factor = self.factors[level - 1];
        let mut sum = C::from(0u64);
        for step in 0..factor.count as u64 {
            let first = base + step * factor.stride as u64;
            let row = if level - 1 == self.plan.banded { self.block(first) } else { self.over(level - 1, first) };
            sum += if factor.degree == 0 { row } else { row * C::binomial(step, factor.degree) };
        }
        sum
    }

    #[inline(always)]
    fn block(&self, base: u64) -> C {
        match self.plan.banded {
            0 => self.price.at(base).into(),
            1 if is_interval(self.factors[0]) => interval(self.price, base, self.factors[0].count).into(),
            _ => self.by_bands(base),
        }
    }

    fn by_bands(&self, base: u64) -> C {
        let factors = &self.factors[..self.plan.banded];
        let last = base + self.blocks[self.plan.banded].span;
        let nests = |(factor, inner): (&Factor, &Block<C>)| factor.degree == 0 && factor.stride as u64 > inner.span;
        if factors.iter().zip(&self.blocks).all(nests) {
            let mut points = 1;
            let mut inner_points = SmallVec::<[u64; 4]>::new();
            for factor in factors {
                inner_points.push(points);
                points *= factor.count as u64;
            }
            // No address comes twice, so the sum is at most the antiderivative.
            let mut sum = 0;
            let mut before = 0;
            self.price.each_band(base, last, |price, end| {
                let through = if end >= last { points } else { nested_up_to(factors, &inner_points, end - base) };
                sum += (through - std::mem::replace(&mut before, through)) * price;
            });
            return sum.into();
        }
        let mut sum = C::from(0u64);
        let mut before = C::from(0u64);
        self.price.each_band(base, last, |price, end| {
            let through = self.up_to(self.plan.banded, end - base);
            sum += (through.clone() - std::mem::replace(&mut before, through)) * price.into();
        });
        sum
    }

    /// The weight of the first `level` factors at offsets up to `threshold`.
    fn up_to(&self, level: usize, threshold: u64) -> C {
        if threshold >= self.blocks[level].span {
            return self.blocks[level].total.clone();
        }
        if level == self.plan.tabled {
            return match &self.periodic {
                Some(periodic) => periodic.up_to(threshold).into(),
                None => self.table[threshold as usize].clone(),
            };
        }
        let Factor { stride, count, degree } = self.factors[level - 1];
        let inner = &self.blocks[level - 1];
        let stride = stride as u64;
        let begun = (if stride == 1 { threshold } else { threshold / stride } + 1).min(count as u64);
        let mut whole = begun;
        let mut partial = C::from(0u64);
        if level == 2 && self.floor_sum {
            whole = threshold.checked_sub(inner.span).map_or(0, |slack| slack / stride + 1);
            let rows = begun - whole;
            let least = threshold - (begun - 1) * stride;
            partial = (u128::from(rows) + floor_sum(rows, stride, least, self.factors[0].stride as u64)).into();
        }
        while whole > 0 && threshold - (whole - 1) * stride < inner.span {
            whole -= 1;
            let row = self.up_to(level - 1, threshold - whole * stride);
            partial += if degree == 0 { row } else { row * C::binomial(whole, degree) };
        }
        partial += C::binomial(whole, degree + 1) * inner.total.clone();
        partial
    }
}

/// The points of plain factors up to each offset in their span.
fn table_of<C: Count>(factors: &[Factor], span: usize) -> Vec<C> {
    let mut table = vec![C::from(1u64); span + 1];
    // Multiplying by a factor is dividing by 1 − x^stride, then multiplying by 1 − x^(stride·count).
    for factor in factors {
        let stride = factor.stride as usize;
        let length = stride * factor.count as usize;
        for at in stride..table.len() {
            let earlier = table[at - stride].clone();
            table[at] += earlier;
        }
        for at in (length..table.len()).rev() {
            table[at] = table[at].clone() - table[at - length].clone();
        }
    }
    table
}

/// The points up to a threshold where plain factors nest: its digits in their strides, read in their counts.
#[inline]
fn nested_up_to(factors: &[Factor], inner_points: &[u64], mut threshold: u64) -> u64 {
    let mut points = 0;
    for (factor, inner) in factors.iter().zip(inner_points).rev() {
        let stride = factor.stride as u64;
        let count = factor.count as u64;
        let digit = if stride == 1 { threshold } else { threshold / stride };
        if digit >= count {
            return points + count * inner;
        }
        points += digit * inner;
        threshold -= digit * stride;
    }
    points + 1
}

/// `Σ ⌊(slope·i + offset) / divisor⌋` over `i` in `0..count`, by Euclid's algorithm on the slope.
fn floor_sum(mut count: u64, mut slope: u64, mut offset: u64, mut divisor: u64) -> u128 {
    let mut sum = 0;
    while count > 0 {
        let pairs = u128::from(count) * u128::from(count - 1) / 2;
        sum += pairs * u128::from(slope / divisor) + u128::from(count) * u128::from(offset / divisor);
        let top = slope % divisor * count + offset % divisor;
        count = top / divisor;
        offset = top % divisor;
        slope %= divisor;
        std::mem::swap(&mut slope, &mut divisor);
    }
    sum
}
