//! Whether a domain has a point, and which.
//!
//! Fourier–Motzkin elimination with rounding can show that there is none. Where it does not,
//! bisection decides.

use super::{Budget, Domain};
use crate::affine::{Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::limits;

/// Elimination can square the number of constraints at each step, so it gives up past this many.
const MOST_CONSTRAINTS: usize = 256;

impl Domain {
    /// True only if there is no point. False is no proof of one.
    pub fn is_refuted(&self, budget: &mut Budget) -> Result<bool> {
        let is_refuted = self.refute_every_case(budget);
        // An overflow only means that this proof failed, but a spent budget ends the search.
        budget.spend(1)?;
        Ok(is_refuted.unwrap_or(false))
    }

    fn refute_every_case(&self, budget: &mut Budget) -> Result<bool> {
        let constraints = self.constraints.clone();
        let points = Domain { dims: self.dims.clone(), constraints, value: Linear::default() };
        for case in points.cases(budget)? {
            if !case.eliminate_all(budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// For a tightened case. Maps are relaxed to any value in their range.
    fn eliminate_all(mut self, budget: &mut Budget) -> Result<bool> {
        for dim in &mut self.dims {
            dim.definition = None;
        }
        while !self.constraints.is_empty() && self.constraints.len() <= MOST_CONSTRAINTS {
            budget.spend(self.size())?;
            if self.slabs().any(|(_, width)| width < 0) {
                return Ok(true);
            }
            let has_unit = |form: &Linear| form.terms().iter().any(|(_, factor)| factor.abs() == 1);
            let has_equality = self.slabs().any(|(form, width)| width == 0 && has_unit(form));
            let change = if has_equality { self.across_slab(|_| true)? } else { self.shrink_equality()? };
            match change {
                Some(change) => self.rebase(&change)?,
                None => self.eliminate(self.easiest())?,
            }
            if !self.tighten()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The dimension whose elimination loses no integer information, or failing that makes the
    /// fewest constraints.
    fn easiest(&self) -> Var {
        let cost = |var: &Var| {
            let (lower, lower_factor) = self.bounds_on_side(*var, 1);
            let (upper, upper_factor) = self.bounds_on_side(*var, -1);
            (lower_factor.min(upper_factor), lower * upper)
        };
        let constrained = self.vars().filter(|var| self.constrains(*var));
        constrained.min_by_key(cost).expect("a tightened constraint has a term")
    }

    /// How many bounds a dimension has with this sign, its range among them, and their largest
    /// factor.
    fn bounds_on_side(&self, var: Var, sign: i64) -> (usize, i64) {
        let mut count = 1;
        let mut largest = 1;
        for constraint in &self.constraints {
            let factor = constraint.coefficient(var) * sign;
            if factor > 0 {
                count += 1;
                largest = largest.max(factor);
            }
        }
        (count, largest)
    }

    /// Projects a dimension away, which may add points.
    fn eliminate(&mut self, var: Var) -> Result<()> {
        self.spell_out_range(var)?;
        let bounds = self.constraints.extract_if(.., |bound| bound.coefficient(var) != 0);
        let bounds: Vec<Linear> = bounds.collect();
        for lower in bounds.iter().filter(|bound| bound.coefficient(var) > 0) {
            for upper in bounds.iter().filter(|bound| bound.coefficient(var) < 0) {
                let up = lower.coefficient(var);
                let down = -upper.coefficient(var);
                let common = num_integer::gcd(up, down);
                let mut combined = lower.scaled(&(down / common))?;
                combined.add_scaled(upper, &(up / common))?;
                self.constraints.push(combined);
            }
        }
        self.retire(var);
        Ok(())
    }

    /// The first point in the order of the loops, with a value for every dimension. Definitions
    /// must use only earlier dimensions, as they do in a `Nest`.
    pub fn first_point(mut self, budget: &mut Budget) -> Result<Option<Vec<i64>>> {
        if !self.tighten()? || self.is_refuted(budget)? {
            return Ok(None);
        }
        let mut matters = vec![false; self.dims.len()];
        for var in self.constraints.iter().flat_map(Linear::vars) {
            matters[var.index()] = true;
        }
        for var in self.vars().rev() {
            if let Some(derived) = self.definition(var).filter(|_| matters[var.index()]) {
                derived.vars().for_each(|used| matters[used.index()] = true);
            }
        }
        let Some(var) = self.vars().find(|var| matters[var.index()] && self.varies(*var)) else {
            let mut point = Vec::new();
            for dim in &self.dims {
                point.push(match &dim.definition {
                    Some(derived) => derived.evaluate(&point),
                    None => dim.range.low,
                });
            }
            return Ok(Some(point));
        };
        // Tightening has often made the lowest value the answer already.
        let range = self.range(var);
        let [lower, upper] = range.halves();
        for range in [Interval::point(range.low), Interval { low: range.low + 1, ..lower }, upper] {
            let mut part = self.clone();
            part.dims[var.index()].range = range;
            if let Some(point) = limits::deeper(|| part.first_point(budget))? {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }
}
