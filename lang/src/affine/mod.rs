//! Integer combinations of variables, and the few functions and tests built on them.

mod coefficient;
mod derived;
mod index_test;
mod interval;
mod known;
mod remainders;
mod wrapping;

pub use coefficient::Coefficient;
pub use derived::Derived;
pub use index_test::Test;
pub use interval::Interval;
pub(crate) use known::Known;
pub use wrapping::{Form, Wrapping};

use crate::diagnostic::Result;
use crate::number::{Function, overflow};
use crate::traced::Int;
use coefficient::Terms;
use std::marker::PhantomData;

/// A variable of one procedure, or one dimension of an index set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// Marks a form whose arithmetic gives an error where it overflows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exact;

/// `constant + Σ coefficient × variable`, sorted by variable and without zero coefficients.
/// `A` is its arithmetic: `Exact` or `Wrapping`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine<C: Coefficient, A = Exact> {
    terms: C::Terms,
    pub constant: C,
    arithmetic: PhantomData<A>,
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

impl<C: Coefficient, A> Affine<C, A> {
    #[inline]
    pub fn of(constant: impl Into<C>) -> Self {
        Affine { terms: C::Terms::default(), constant: constant.into(), arithmetic: PhantomData }
    }

    pub fn var(var: Var) -> Self {
        let mut form = Self::of(C::default());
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

    /// Removes a variable and returns its coefficient.
    pub fn take(&mut self, var: Var) -> Option<C> {
        let at = self.terms.iter().position(|(other, _)| *other == var)?;
        Some(self.terms.remove_at(at).1)
    }

    /// The value, given one for each variable.
    #[inline]
    pub fn evaluate(&self, values: &[i64]) -> i64 {
        self.evaluate_with(|var| values[var.index()])
    }

    /// A checked program's values fit, so wrapping on the way is harmless.
    #[inline]
    pub fn evaluate_with(&self, mut value: impl FnMut(Var) -> i64) -> i64 {
        let mut sum = self.constant.get();
        for (var, factor) in self.terms() {
            sum = sum.wrapping_add(factor.get().wrapping_mul(value(*var)));
        }
        sum
    }
}

impl<C: Coefficient> Affine<C> {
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
        for (var, coefficient) in other.terms() {
            self.add_term(*var, coefficient.product(factor)?)?;
        }
        Ok(())
    }

    pub fn plus(mut self, other: &Self) -> Result<Self> {
        self.add_scaled(other, &1.into())?;
        Ok(self)
    }

    pub fn minus(mut self, other: &Self) -> Result<Self> {
        self.add_scaled(other, &(-1).into())?;
        Ok(self)
    }

    pub fn offset(mut self, amount: i64) -> Result<Self> {
        self.constant = self.constant.sum(&amount.into())?;
        Ok(self)
    }

    pub fn scaled(&self, factor: &C) -> Result<Self> {
        let mut result = Self::default();
        result.add_scaled(self, factor)?;
        Ok(result)
    }

    pub fn substitute(&mut self, var: Var, value: &Self) -> Result<()> {
        match self.take(var) {
            Some(coefficient) => self.add_scaled(value, &coefficient),
            None => Ok(()),
        }
    }

    /// The least and greatest values over a box. They saturate, far outside 64 bits.
    #[inline]
    pub fn extremes(&self, range: impl Fn(Var) -> Interval) -> (i128, i128) {
        let mut least = i128::from(self.constant.get());
        let mut greatest = least;
        for (var, coefficient) in self.terms() {
            let range = range(*var);
            let coefficient = i128::from(coefficient.get());
            let at_low = coefficient * i128::from(range.low);
            let at_high = coefficient * i128::from(range.high);
            let (low, high) = if coefficient > 0 { (at_low, at_high) } else { (at_high, at_low) };
            least = least.saturating_add(low);
            greatest = greatest.saturating_add(high);
        }
        (least, greatest)
    }

    pub fn range(&self, range: impl Fn(Var) -> Interval) -> Result<Interval> {
        let (low, high) = self.extremes(range);
        let narrow = |value: i128| if value.unsigned_abs() < 1 << 62 { Ok(value as i64) } else { Err(overflow()) };
        Ok(Interval { low: narrow(low)?, high: narrow(high)? })
    }

    /// The same form with other coefficients, none of which may become zero.
    pub fn convert<D: Coefficient>(&self, mut convert: impl FnMut(&C) -> Result<D>) -> Result<Affine<D>> {
        let terms = self.terms.iter().map(|(var, coefficient)| Ok((*var, convert(coefficient)?)));
        let terms = terms.collect::<Result<_>>()?;
        Ok(Affine { terms, constant: convert(&self.constant)?, arithmetic: PhantomData })
    }

    /// The form without how its coefficients follow from the parameters.
    pub fn plain(&self) -> Result<Linear> {
        self.convert(|coefficient| Ok(coefficient.get()))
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

impl Index {
    /// The quotient, rounded down, if the divisor divides every factor. That it does becomes a
    /// condition.
    pub(crate) fn whole_quotient(&self, divisor: &Int) -> Result<Option<Index>> {
        if self.terms().iter().any(|(_, factor)| factor.value() % divisor.value() != 0) {
            return Ok(None);
        }
        let mut quotient = Index::of(self.constant.combine(Function::FloorDiv, divisor)?);
        for (var, factor) in self.terms() {
            quotient.add_term(*var, factor.combine(Function::Div, divisor)?)?;
        }
        Ok(Some(quotient))
    }
}

impl Linear {
    /// Divides by the coefficients' common factor, rounding the constant down. This keeps the sign
    /// at integer points.
    pub fn reduce(&mut self) {
        let mut common = 0;
        for (_, coefficient) in &self.terms {
            common = if coefficient.abs() == 1 { 1 } else { num_integer::gcd(common, *coefficient) };
            if common == 1 {
                return;
            }
        }
        if common > 1 {
            for (_, coefficient) in &mut self.terms {
                *coefficient /= common;
            }
            self.constant = self.constant.div_euclid(common);
        }
    }

    /// `(whole, part)` with `self = divisor × whole + part`. Each term goes to one or the other, and
    /// the constant of `part` lies in `0..divisor`.
    pub fn split_multiples(&self, divisor: i64) -> Result<(Linear, Linear)> {
        let mut whole = Linear::of(self.constant.div_euclid(divisor));
        let mut part = Linear::of(self.constant.rem_euclid(divisor));
        for &(var, factor) in self.terms() {
            if factor % divisor == 0 {
                whole.add_term(var, factor / divisor)?;
            } else {
                part.add_term(var, factor)?;
            }
        }
        Ok((whole, part))
    }

    /// The form that is not negative exactly where this one is.
    pub fn complement(&self) -> Result<Linear> {
        Linear::of(-1).minus(self)
    }
}
