//! The weight of one box of addresses in each band of a price.

use super::{BIG_NUMBER_SLOWDOWN, Count, Plan, Summation, WORTH_CONVOLVING, fits_u128, overlapping_pair};
use crate::footprint::Term;
use crate::footprint::piece::{Boxes, convolve};
use crate::footprint::term::binomial;
use crate::machine::Price;
use dashu_int::IBig;
use rung_lang::Result;
use rung_lang::domain::Budget;

/// Takes the last address of a band, and a weight in that band.
type Visit<'a> = &'a mut dyn FnMut(u64, IBig);

/// A band may come more than once, and its weights then add.
pub fn each_band(price: Price, term: &Term, budget: &mut Budget, visit: Visit) -> Result<()> {
    let (plan, base) = (Plan::cheapest(price, term), term.base as u64);
    if let Some([first, second]) = overlapping_pair(&term.factors).filter(|_| plan.steps > WORTH_CONVOLVING) {
        let mut others = term.clone();
        let pair = [others.factors.remove(second), others.factors.remove(first)];
        let mut emit = |part: Term, budget: &mut Budget| each_band(price, &part.product(&others), budget, visit);
        return convolve(pair, &mut Boxes { budget, emit: &mut emit });
    }
    budget.spend(plan.steps.saturating_mul(if fits_u128(&term.factors) { 1 } else { BIG_NUMBER_SLOWDOWN }))?;
    let level = term.factors.len();
    match fits_u128(&term.factors) {
        true => Summation::<u128>::new(price, &term.factors, plan).spread(level, base, &term.weight, budget, visit),
        false => Summation::<IBig>::new(price, &term.factors, plan).spread(level, base, &term.weight, budget, visit),
    }
}

impl<C: Count + Into<IBig>> Summation<'_, C> {
    fn spread(&self, level: usize, base: u64, weight: &IBig, budget: &mut Budget, visit: Visit) -> Result<()> {
        if level > self.plan.banded {
            let factor = self.factors[level - 1];
            return (0..factor.count).try_for_each(|step| {
                let first = base + (step * factor.stride) as u64;
                self.spread(level - 1, first, &(weight * binomial(step, factor.degree)), budget, visit)
            });
        }
        let (last, mut before) = (base + self.blocks[level].0, C::from(0u64));
        budget.spend(self.price.bands(base, last))?;
        self.price.each_band(base, last, |_, end| {
            let through = self.up_to(level, end - base);
            visit(end, weight * (through.clone() - std::mem::replace(&mut before, through)).into());
        });
        Ok(())
    }
}
