//! Sets of integer points: the iterations at which a statement runs.
//!
//! A domain is a box of free dimensions cut by affine constraints. It may also have derived
//! dimensions, which are functions of earlier ones: they add no points, and their ranges only
//! enclose their values over the box. Every operation here keeps the number of points at each
//! `value`, unless it says otherwise.

mod basis;
mod branches;
mod emptiness;
mod lowering;
mod nest;
#[cfg(test)]
mod tests;

pub use basis::Rebase;
pub use nest::Nest;

use crate::affine::{Derived, Interval, Linear, Var};
use crate::diagnostic::{Cause, Result};

#[derive(Clone, Debug, Default)]
pub struct Domain {
    pub dims: Vec<Dim>,
    /// Each is at least 0.
    pub constraints: Vec<Linear>,
    /// A function on the points, usually an address, which follows every change of variables.
    pub value: Linear,
}

#[derive(Clone, Debug)]
pub struct Dim {
    pub range: Interval,
    pub definition: Option<Box<Derived<i64>>>,
}

/// A number of steps, past which a search ends in a refusal.
#[derive(Clone, Debug)]
pub struct Budget {
    left: u64,
    what: &'static str,
    hint: &'static str,
}

/// Bounds can creep one step a round around a cycle of constraints, so propagation is cut short.
const PROPAGATION_ROUNDS: usize = 6;

impl Budget {
    pub fn new(steps: u64, what: &'static str, hint: &'static str) -> Budget {
        Budget { left: steps, what, hint }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<()> {
        let before = self.left;
        self.left = before.saturating_sub(steps);
        crate::progress::poll_between(before, self.left)?;
        if self.left > 0 { Ok(()) } else { Err(Cause::Limit.error(self.what).hint(self.hint)) }
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    /// Runs a search that may take only part of what is left.
    pub fn at_most<T>(&mut self, steps: u64, search: impl FnOnce(&mut Budget) -> T) -> T {
        let lent = steps.min(self.left);
        let mut part = Budget { left: lent, ..*self };
        let result = search(&mut part);
        self.left -= lent - part.left;
        result
    }
}

impl Domain {
    pub fn add_dim(&mut self, range: Interval) -> Var {
        self.dims.push(Dim { range, definition: None });
        Var(self.dims.len() as u32 - 1)
    }

    /// A form for a derived value, with a new dimension only if the box does not settle it.
    pub fn define(&mut self, derived: Derived<i64>) -> Result<Linear> {
        // Quotients that differ by an affine form share a dimension.
        if let Derived::Quotient(dividend, divisor) = &derived {
            let (whole, part) = dividend.split_multiples(*divisor)?;
            return whole.plus(&self.dimension_for(Derived::Quotient(part, *divisor))?);
        }
        self.dimension_for(derived)
    }

    fn dimension_for(&mut self, derived: Derived<i64>) -> Result<Linear> {
        if let Some(value) = self.settled(&derived)? {
            return Ok(value);
        }
        if let Some(known) = self.vars().find(|var| self.definition(*var) == Some(&derived)) {
            return Ok(Linear::var(known));
        }
        let var = self.add_dim(derived.range(|var| self.range(var))?);
        self.dims[var.index()].definition = Some(derived.into());
        Ok(Linear::var(var))
    }

    fn settled(&self, derived: &Derived<i64>) -> Result<Option<Linear>> {
        if let Derived::Min(a, b) | Derived::Max(a, b) = derived {
            let (least, greatest) = self.extremes(&a.clone().minus(b)?);
            if least >= 0 || greatest <= 0 {
                let is_min = matches!(derived, Derived::Min(..));
                let picked = if (greatest <= 0) == is_min { a } else { b };
                return Ok(Some(picked.clone()));
            }
        }
        Ok(derived.range(|var| self.range(var))?.as_point().map(Linear::of))
    }

    pub fn vars(&self) -> impl DoubleEndedIterator<Item = Var> + Clone + use<> {
        (0..self.dims.len() as u32).map(Var)
    }

    #[inline]
    pub fn range(&self, var: Var) -> Interval {
        self.dims[var.index()].range
    }

    #[inline]
    pub fn definition(&self, var: Var) -> Option<&Derived<i64>> {
        self.dims[var.index()].definition.as_deref()
    }

    /// Whether a dimension is free and takes more than one value.
    #[inline]
    pub fn varies(&self, var: Var) -> bool {
        self.definition(var).is_none() && self.range(var).count() > 1
    }

    #[inline]
    pub fn extremes(&self, form: &Linear) -> (i128, i128) {
        form.extremes(|var| self.range(var))
    }

    /// Holds a form's values, closely even where it has remainders. It saturates.
    pub fn close_range(&self, form: &Linear) -> Interval {
        let quotient = |var| match self.definition(var) {
            Some(Derived::Quotient(dividend, divisor)) => Some((dividend, *divisor)),
            _ => None,
        };
        let (least, greatest) = form.close_extremes(|var| self.range(var), quotient);
        let saturate = |value: i128| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Interval { low: saturate(least), high: saturate(greatest) }
    }

    pub fn constrains(&self, var: Var) -> bool {
        self.constraints.iter().any(|constraint| constraint.coefficient(var) != 0)
    }

    /// Whether a derived dimension depends on it directly.
    pub fn feeds(&self, var: Var) -> bool {
        self.definitions().any(|derived| derived.vars().any(|used| used == var))
    }

    fn definitions(&self) -> impl Iterator<Item = &Derived<i64>> {
        self.dims.iter().filter_map(|dim| dim.definition.as_deref())
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.value.coefficient(var) != 0 || self.constrains(var) || self.feeds(var)
    }

    /// About how many steps it takes to copy or to scan.
    pub fn size(&self) -> u64 {
        (1 + self.dims.len() + 2 * self.constraints.len()) as u64
    }

    pub fn require_zero(&mut self, form: Linear) -> Result<()> {
        self.constraints.extend([form.scaled(&-1)?, form]);
        Ok(())
    }

    /// Leaves a dimension with one value that nothing depends on. The caller accounts for its
    /// points.
    pub fn retire(&mut self, var: Var) {
        self.dims[var.index()] = Dim { range: Interval::point(0), definition: None };
    }

    /// Rewrites every use of a dimension. The caller accounts for its range.
    pub fn substitute(&mut self, var: Var, form: &Linear) -> Result<()> {
        let definitions = self.dims.iter_mut().filter_map(|dim| dim.definition.as_deref_mut());
        let operands = definitions.flat_map(Derived::operands_mut);
        let mut users = operands.chain(&mut self.constraints).chain([&mut self.value]);
        users.try_for_each(|user| user.substitute(var, form))
    }

    /// Moves a dimension's range into the constraints.
    pub fn spell_out_range(&mut self, var: Var) -> Result<()> {
        let Interval { low, high } = self.range(var);
        let above_low = Linear::var(var).offset(-low)?;
        let below_high = Linear::of(high).minus(&Linear::var(var))?;
        self.constraints.extend([above_low, below_high]);
        Ok(())
    }

    /// Narrows the box, drops the constraints that it implies, and folds dimensions with one value.
    /// Returns false if it finds that there are no points.
    pub fn tighten(&mut self) -> Result<bool> {
        if self.dims.iter().any(|dim| dim.range.count() == 0) {
            return Ok(false);
        }
        for round in 0.. {
            self.refresh_derived()?;
            let mut narrowed = false;
            let mut at = 0;
            while at < self.constraints.len() {
                fold_points(&mut self.constraints[at], &self.dims)?;
                self.constraints[at].reduce();
                let (least, greatest) = self.extremes(&self.constraints[at]);
                if greatest < 0 {
                    return Ok(false);
                }
                if least >= 0 {
                    self.constraints.swap_remove(at);
                    continue;
                }
                if round < PROPAGATION_ROUNDS || self.constraints[at].terms().len() == 1 {
                    narrowed |= self.narrow(at, greatest);
                }
                at += 1;
            }
            if !narrowed {
                break;
            }
        }
        fold_points(&mut self.value, &self.dims)?;
        self.constraints.sort_unstable();
        self.constraints.dedup_by(|looser, tighter| looser.terms() == tighter.terms());
        Ok(true)
    }

    /// A term can fall below its own greatest value by at most the constraint's greatest value.
    fn narrow(&mut self, constraint: usize, greatest: i128) -> bool {
        let Ok(slack) = u64::try_from(greatest) else { return false };
        let mut narrowed = false;
        for &(var, coefficient) in self.constraints[constraint].terms() {
            let dim = &mut self.dims[var.index()];
            let reach = slack / coefficient.unsigned_abs();
            if dim.definition.is_none() && reach < dim.range.count() - 1 {
                if coefficient > 0 {
                    dim.range.low = dim.range.high - reach as i64;
                } else {
                    dim.range.high = dim.range.low + reach as i64;
                }
                narrowed = true;
            }
        }
        narrowed
    }

    fn refresh_derived(&mut self) -> Result<()> {
        for var in self.vars() {
            let Some(mut derived) = self.dims[var.index()].definition.take() else { continue };
            derived.operands_mut().try_for_each(|operand| fold_points(operand, &self.dims))?;
            let range = derived.range(|var| self.range(var))?;
            let definition = (range.count() > 1).then_some(derived);
            self.dims[var.index()] = Dim { range, definition };
        }
        Ok(())
    }
}

/// Replaces the dimensions that have one value by it.
#[inline]
fn fold_points(form: &mut Linear, dims: &[Dim]) -> Result<()> {
    loop {
        let fixed = form.vars().find_map(|var| Some((var, dims[var.index()].range.as_point()?)));
        let Some((var, value)) = fixed else { return Ok(()) };
        form.substitute(var, &Linear::of(value))?;
    }
}
