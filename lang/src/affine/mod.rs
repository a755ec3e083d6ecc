//! Integer combinations of variables, and the few functions and tests built on them.

mod coefficient;
mod derived;
mod index_test;
mod interval;

pub use coefficient::Coefficient;
pub use derived::Derived;
pub use index_test::Test;
pub use interval::Interval;

use crate::diagnostic::Result;
use crate::number::overflow;
use crate::traced::Int;
use coefficient::Terms;

/// A variable of one procedure, or one dimension of an index set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// `constant + Σ coefficient × variable`, sorted by variable and without zero coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine<C: Coefficient> {
    terms: C::Terms,
    pub constant: C,
}

/// An affine value in a program, which remembers how it follows from the parameters.
pub type Index = Affine<Int>;
/// An affine value in an analysis.
pub type Linear = Affine<i64>;

impl Var {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<C: Coefficient> Affine<C> {
    #[inline]
    pub fn of(constant: impl Into<C>) -> Self {
        Affine { terms: C::Terms::default(), constant: constant.into() }
    }

    pub fn var(var: Var) -> Self {
        let mut form = Self::default();
        form.terms.insert_at(0, (var, 1.into()));
        form
    }

    #[inline]
    pub fn terms(&self) -> &[(Var, C)] {
        &self.terms
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + Clone + '_ {
        self.terms.iter().map(|(var, _)| *var)
    }

    #[inline]
    pub fn as_constant(&self) -> Option<&C> {
        self.terms.is_empty().then_some(&self.constant)
    }

    #[inline]
    pub fn coefficient(&self, var: Var) -> i64 {
        self.terms.iter().find(|(other, _)| *other == var).map_or(0, |(_, coefficient)| coefficient.get())
    }

    pub fn add_term(&mut self, var: Var, coefficient: C) -> Result<()> {
        let at = self.terms.iter().rposition(|(other, _)| *other <= var);
        match at {
            Some(at) if self.terms[at].0 == var => {
                self.terms[at].1 = self.terms[at].1.sum(&coefficient)?;
                if self.terms[at].1.is_zero() {
                    self.terms.remove_at(at);
                }
            }
            _ if coefficient.is_zero() => {}
            _ => self.terms.insert_at(at.map_or(0, |at| at + 1), (var, coefficient)),
        }
        Ok(())
    }

    /// Adds `factor × other`.
    pub fn add_scaled(&mut self, other: &Self, factor: &C) -> Result<()> {
        self.constant = self.constant.sum(&other.constant.product(factor)?)?;
        other.terms.iter().try_for_each(|(var, coefficient)| self.add_term(*var, coefficient.product(factor)?))
    }

    pub fn plus(mut self, other: &Self) -> Result<Self> {
        self.add_scaled(other, &1.into()).map(|()| self)
    }

    pub fn minus(mut self, other: &Self) -> Result<Self> {
        self.add_scaled(other, &(-1).into()).map(|()| self)
    }

    pub fn offset(mut self, amount: i64) -> Result<Self> {
        self.constant = self.constant.sum(&amount.into())?;
        Ok(self)
    }

    pub fn scaled(&self, factor: &C) -> Result<Self> {
        let mut result = Self::default();
        result.add_scaled(self, factor).map(|()| result)
    }

    /// Removes a variable and returns its coefficient.
    pub fn take(&mut self, var: Var) -> Option<C> {
        let at = self.terms.iter().position(|(other, _)| *other == var)?;
        Some(self.terms.remove_at(at).1)
    }

    pub fn substitute(&mut self, var: Var, value: &Self) -> Result<()> {
        self.take(var).map_or(Ok(()), |coefficient| self.add_scaled(value, &coefficient))
    }

    /// The value, given one for each variable. A checked program's values fit, so wrapping on the way is harmless.
    #[inline]
    pub fn evaluate(&self, values: &[i64]) -> i64 {
        let add = |sum: i64, (var, factor): &(Var, C)| sum.wrapping_add(factor.get().wrapping_mul(values[var.index()]));
        self.terms.iter().fold(self.constant.get(), add)
    }

    /// The least and greatest values over a box. They saturate, far outside 64 bits.
    #[inline]
    pub fn extremes(&self, range: impl Fn(Var) -> Interval) -> (i128, i128) {
        let constant = i128::from(self.constant.get());
        self.terms.iter().fold((constant, constant), |(least, greatest), (var, coefficient)| {
            let (range, coefficient) = (range(*var), i128::from(coefficient.get()));
            let (low, high) = (coefficient * i128::from(range.low), coefficient * i128::from(range.high));
            let (low, high) = if coefficient > 0 { (low, high) } else { (high, low) };
            (least.saturating_add(low), greatest.saturating_add(high))
        })
    }

    pub fn range(&self, range: impl Fn(Var) -> Interval) -> Result<Interval> {
        let (low, high) = self.extremes(range);
        let narrow = |value: i128| if value.unsigned_abs() < 1 << 62 { Ok(value as i64) } else { Err(overflow()) };
        Ok(Interval { low: narrow(low)?, high: narrow(high)? })
    }

    /// The same form with other coefficients, none of which may become zero.
    pub fn convert<D: Coefficient>(&self, mut convert: impl FnMut(&C) -> Result<D>) -> Result<Affine<D>> {
        let terms = self.terms.iter().map(|(var, coefficient)| Ok((*var, convert(coefficient)?)));
        Ok(Affine { terms: terms.collect::<Result<_>>()?, constant: convert(&self.constant)? })
    }

    /// The form with each variable replaced.
    pub fn compose<'a>(&self, value: impl Fn(Var) -> &'a Linear) -> Result<Linear> {
        let mut result = Linear::of(self.constant.get().sum(&0)?);
        for (var, coefficient) in self.terms() {
            result.add_scaled(value(*var), &coefficient.get())?;
        }
        Ok(result)
    }
}

impl Linear {
    /// Divides by the coefficients' common factor, rounding the constant down. This keeps the sign at integer points.
    pub fn reduce(&mut self) {
        let mut common = 0;
        for (_, coefficient) in &self.terms {
            common = if coefficient.abs() == 1 { 1 } else { num_integer::gcd(common, *coefficient) };
            if common == 1 {
                return;
            }
        }
        if common > 1 {
            self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient /= common);
            self.constant = self.constant.div_euclid(common);
        }
    }

    /// The form that is not negative exactly where this one is.
    pub fn complement(&self) -> Result<Linear> {
        Linear::of(-1).minus(self)
    }
}
