//! Whether a domain has a point, and which.
//!
//! Fourier–Motzkin elimination with rounding can show that there is none. Where it does not, bisection decides.

use super::{Budget, Domain};
use crate::affine::{Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::limits;

/// Elimination can square the number of constraints at each step, so it gives up past this many.
const MOST_CONSTRAINTS: usize = 256;

impl Domain {
    /// True only if there is no point. False is no proof of one.
    pub fn is_refuted(&self, budget: &mut Budget) -> Result<bool> {
        let domain =
            Domain { dims: self.dims.clone(), constraints: self.constraints.clone(), value: Linear::default() };
        let refuted = domain.cases(budget).and_then(|cases| {
            cases.into_iter().try_fold(true, |so_far, case| Ok(so_far && case.eliminate_all(budget)?))
        });
        // An overflow only means that this proof failed, but a spent budget ends the search.
        budget.spend(1).map(|()| refuted.unwrap_or(false))
    }

    /// For a tightened case. Maps are relaxed to any value in their range.
    fn eliminate_all(mut self, budget: &mut Budget) -> Result<bool> {
        self.dims.iter_mut().for_each(|dim| dim.definition = None);
        while !self.constraints.is_empty() && self.constraints.len() <= MOST_CONSTRAINTS {
            budget.spend(self.size())?;
            if self.slabs().any(|(_, width)| width < 0) {
                return Ok(true);
            }
            let has_equality =
                self.slabs().any(|(form, width)| width == 0 && form.terms().iter().any(|term| term.1.abs() == 1));
            match if has_equality { self.across_slab(|_| true)? } else { None } {
                Some(change) => self.rebase(&change)?,
                None => self.eliminate(self.easiest())?,
            }
            if !self.tighten()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The dimension whose elimination loses no integer information, or failing that makes the fewest constraints.
    fn easiest(&self) -> Var {
        let cost = |var: &Var| {
            let side = |sign: i64| {
                let factors = self.constraints.iter().map(|constraint| constraint.coefficient(*var) * sign);
                factors.filter(|factor| *factor > 0).fold((1, 1), |(count, most), factor| (count + 1, factor.max(most)))
            };
            let ((lower, lower_factor), (upper, upper_factor)) = (side(1), side(-1));
            (lower_factor.min(upper_factor), lower * upper)
        };
        self.vars().filter(|var| self.constrains(*var)).min_by_key(cost).expect("a tightened constraint has a term")
    }

    /// Projects a dimension away, which may add points.
    fn eliminate(&mut self, var: Var) -> Result<()> {
        self.spell_out_range(var)?;
        let bounds: Vec<Linear> = self.constraints.extract_if(.., |bound| bound.coefficient(var) != 0).collect();
        for lower in bounds.iter().filter(|bound| bound.coefficient(var) > 0) {
            for upper in bounds.iter().filter(|bound| bound.coefficient(var) < 0) {
                let (up, down) = (lower.coefficient(var), -upper.coefficient(var));
                let common = num_integer::gcd(up, down);
                let mut combined = lower.scaled(&(down / common))?;
                combined.add_scaled(upper, &(up / common))?;
                self.constraints.push(combined);
            }
        }
        self.retire(var);
        Ok(())
    }

    /// The first point in the order of the loops, with a value for every dimension. Definitions must use only
    /// earlier dimensions, as they do in a `Nest`.
    pub fn first_point(mut self, budget: &mut Budget) -> Result<Option<Vec<i64>>> {
        if !self.tighten()? || self.is_refuted(budget)? {
            return Ok(None);
        }
        let mut matters = vec![false; self.dims.len()];
        self.constraints.iter().flat_map(Linear::vars).for_each(|var| matters[var.index()] = true);
        for var in self.vars().rev() {
            if let Some(derived) = self.definition(var).filter(|_| matters[var.index()]) {
                derived.vars().for_each(|used| matters[used.index()] = true);
            }
        }
        let Some(var) = self.vars().find(|var| matters[var.index()] && self.varies(*var)) else {
            let mut point = Vec::new();
            for dim in &self.dims {
                point.push(dim.definition.as_ref().map_or(dim.range.low, |derived| derived.evaluate(&point)));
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
