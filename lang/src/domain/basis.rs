//! Changes of variables that bring a lowered domain closer to a box whose strides nest.

use super::{Dim, Domain};
use crate::affine::{Derived, Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::maps::BitMap;
use std::cmp::Reverse;

/// The dimension `var` is replaced by a new one under the same name, which takes values in `range`.
pub struct Rebase {
    pub var: Var,
    /// The old dimension in terms of the new one and the others.
    pub old: Linear,
    range: Interval,
}

impl Domain {
    pub fn rebase(&mut self, change: &Rebase) -> Result<()> {
        self.spell_out_range(change.var)?;
        self.substitute(change.var, &change.old)?;
        self.dims[change.var.index()].range = change.range;
        Ok(())
    }

    /// Pairs of opposite constraints `0 ≤ form ≤ width`. A negative width means that there are no
    /// points.
    pub fn slabs(&self) -> impl Iterator<Item = (&Linear, i128)> {
        let opposed = |a: &Linear, b: &Linear| {
            let mut pairs = a.terms().iter().zip(b.terms());
            a.terms().len() == b.terms().len() && pairs.all(|(a, b)| *a == (b.0, -b.1))
        };
        self.constraints.iter().enumerate().filter_map(move |(at, form)| {
            let other = self.constraints[at + 1..].iter().find(|other| opposed(form, other))?;
            Some((form, i128::from(form.constant) + i128::from(other.constant)))
        })
    }

    /// Replaces a long dimension by the position across a thinner slab. This removes equalities,
    /// turns a band into a box, and splits a dividend into quotient and remainder.
    pub fn across_slab(&self, movable: impl Fn(Var) -> bool) -> Result<Option<Rebase>> {
        let is_free = |var| self.definition(var).is_none();
        let candidates = self.slabs().filter(|(form, _)| form.vars().all(is_free));
        let choices = candidates.flat_map(|(form, width)| {
            let terms = form.terms().iter();
            let unit = terms.filter(|(var, factor)| factor.abs() == 1 && movable(*var));
            let longer = unit.filter(move |(var, _)| width + 1 < self.range(*var).count().into());
            longer.map(move |&(var, sign)| (width, Reverse(var), sign, form))
        });
        let Some((width, Reverse(var), sign, form)) = choices.min() else { return Ok(None) };
        let mut rest = form.clone();
        rest.take(var);
        let old = Linear::var(var).minus(&rest)?.scaled(&sign)?;
        Ok(Some(Rebase { var, old, range: Interval { low: 0, high: width.max(-1) as i64 } }))
    }

    /// One step of Euclid's algorithm on the factors of an equality, none of which is 1 yet.
    pub fn shrink_equality(&self) -> Result<Option<Rebase>> {
        let Some((form, _)) = self.slabs().find(|(_, width)| *width == 0) else { return Ok(None) };
        let &(var, least) = form.terms().iter().min_by_key(|(_, factor)| factor.abs()).expect("it has a term");
        let mut shift = Linear::default();
        for &(other, factor) in form.terms().iter().filter(|(other, _)| *other != var) {
            shift.add_term(other, factor / least)?;
        }
        let range = Linear::var(var).plus(&shift)?.range(|var| self.range(var))?;
        let old = Linear::var(var).minus(&shift)?;
        Ok(shift.as_constant().is_none().then_some(Rebase { var, old, range }))
    }

    /// Where `value` uses a quotient, gives the remainder a new dimension, which an equality fixes,
    /// and uses that instead. Returns whether it found one.
    pub fn name_remainder(&mut self, movable: impl Fn(Var) -> bool) -> Result<bool> {
        let found = self.slabs().filter(|(_, width)| *width > 0).find_map(|(form, width)| {
            let &(quotient, factor) = form.terms().iter().find(|(var, factor)| {
                let used = self.value.coefficient(*var);
                let is_divisor = i128::from(factor.abs()) == width + 1;
                movable(*var) && is_divisor && used != 0 && used % factor == 0
            })?;
            Some((form.clone(), factor.abs(), self.value.coefficient(quotient) / factor))
        });
        let Some((form, divisor, times)) = found else { return Ok(false) };
        let difference = Linear::var(self.add_dim(Interval::below(divisor))).minus(&form)?;
        self.value.add_scaled(&difference, &times)?;
        self.constraints.retain(|constraint| *constraint != form);
        self.require_zero(difference)?;
        Ok(true)
    }

    /// One step of Euclid's algorithm on two strides of `value`, where the finer one's sweep
    /// overruns the coarser. Equal strides become one, and a diagonal stride `n + 1` beside `n`
    /// becomes 1.
    pub fn unskew(&self, movable: impl Fn(Var) -> bool) -> Result<Option<Rebase>> {
        let terms = self.value.terms().iter().filter(|(var, _)| self.varies(*var) && movable(*var));
        let overrun = pairs(terms.copied()).filter(|((fine, small), (coarse, large))| {
            let steps = self.range(*fine).count() - 1;
            let sweep = u128::from(steps) * u128::from(small.unsigned_abs());
            fine != coarse && small.abs() <= large.abs() && sweep >= large.unsigned_abs().into()
        });
        let closest = overrun.min_by_key(|((_, small), (_, large))| (large / small).abs());
        let Some(((var, small), (coarse, large))) = closest else { return Ok(None) };
        let rounded_ratio = (large.abs() + small.abs() / 2) / small.abs();
        let multiple = rounded_ratio * small.signum() * large.signum();
        let mut old = Linear::var(var);
        let mut new = Linear::var(var);
        old.add_term(coarse, -multiple)?;
        new.add_term(coarse, multiple)?;
        Ok(Some(Rebase { var, old, range: new.range(|var| self.range(var))? }))
    }

    /// Makes one dimension of two in a map's argument, where every use takes them together as a
    /// tile and a place in it. Returns whether it found two.
    pub fn join_in_map(&mut self, movable: impl Fn(Var) -> bool) -> Result<bool> {
        let is_candidate = |var: &Var| self.varies(*var) && movable(*var) && self.feeds(*var);
        let go_together = |&(tile, place): &(Var, Var)| {
            let length = i128::from(self.range(place).count());
            let continues = |user: &Linear| {
                let sweep = length * i128::from(user.coefficient(place));
                i128::from(user.coefficient(tile)) == sweep
            };
            let operands = self.definitions().flat_map(Derived::operands);
            tile != place && operands.chain(&self.constraints).chain([&self.value]).all(continues)
        };
        let Some((tile, place)) = pairs(self.vars().filter(is_candidate)).find(go_together) else {
            return Ok(false);
        };
        let mut joined = Linear::var(place);
        joined.add_term(tile, self.range(place).count() as i64)?;
        self.dims[place.index()].range = joined.range(|var| self.range(var))?;
        self.substitute(tile, &Linear::of(0))?;
        self.retire(tile);
        Ok(true)
    }

    /// Where a dimension that is used for nothing else sweeps one aligned block of a map's
    /// argument, the map sweeps a block too, and becomes a free dimension. Returns whether it found
    /// one.
    pub fn absorb_bijection(&mut self, movable: impl Fn(Var) -> bool) -> Result<bool> {
        for image in self.vars().rev().filter(|var| movable(*var)) {
            let Some(derived) = self.definition(image).cloned() else { continue };
            let Derived::Map { map, index, mask, size } = &derived else { continue };
            for (swept, other) in [(index, mask), (mask, index)] {
                let &[(var, 1 | -1)] = swept.terms() else { continue };
                let uses = self.definitions().flat_map(Derived::vars).filter(|used| *used == var);
                let alone = uses.count() == 1 && self.value.coefficient(var) == 0;
                if !(alone && self.varies(var) && movable(var) && !self.constrains(var)) {
                    continue;
                }
                let block = swept.range(|var| self.range(var))?;
                let count = block.count() as i64;
                let aligned = count.count_ones() == 1 && block.low % count == 0 && count <= *size;
                if !aligned || (count < *size && other.as_constant().is_none()) {
                    continue;
                }
                let first = derived.range(|var| self.range(var))?.low;
                let mut value = Linear::of(first);
                value.add_term(image, if *map == BitMap::Reverse { size / count } else { 1 })?;
                self.dims[image.index()] = Dim { range: Interval::below(count), definition: None };
                self.substitute(image, &value)?;
                self.retire(var);
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Every ordered pair of the items.
fn pairs<T: Copy>(items: impl Iterator<Item = T> + Clone) -> impl Iterator<Item = (T, T)> {
    items.clone().flat_map(move |first| items.clone().map(move |second| (first, second)))
}
