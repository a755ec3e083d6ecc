//! Integer combinations of variables, and the few functions and tests built on them.

use crate::diagnostic::Result;
use crate::maps::BitMap;
use crate::number::overflow;
use crate::traced::Int;
use smallvec::SmallVec;

/// A variable of one procedure, or one dimension of an index set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// `constant + Σ coefficient × variable`, sorted by variable and without zero coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine<C> {
    terms: SmallVec<[(Var, C); 2]>,
    pub constant: C,
}

/// An affine value in a program, which remembers how it follows from the parameters.
pub type Index = Affine<Int>;
/// An affine value in an analysis.
pub type Linear = Affine<i64>;

/// A variable that is a total function of earlier ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Derived<C> {
    Min(Affine<C>, Affine<C>),
    Max(Affine<C>, Affine<C>),
    /// Rounds down. The divisor is positive.
    Quotient(Affine<C>, C),
    /// `mask` is zero unless the map is `xor`.
    Map {
        map: BitMap,
        index: Affine<C>,
        mask: Affine<C>,
        size: C,
    },
}

/// A test of loop indices.
#[derive(Clone, Debug)]
pub enum Test {
    NotNegative(Index),
    Zero(Index),
    Not(Box<Test>),
    And(Box<Test>, Box<Test>),
    Or(Box<Test>, Box<Test>),
}

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

pub trait Coefficient: Clone + Default + From<i64> {
    fn get(&self) -> i64;
    fn is_zero(&self) -> bool;
    fn sum(&self, other: &Self) -> Result<Self>;
    fn product(&self, other: &Self) -> Result<Self>;
}

impl Coefficient for i64 {
    #[inline]
    fn get(&self) -> i64 {
        *self
    }
    #[inline]
    fn is_zero(&self) -> bool {
        *self == 0
    }
    // Leaving out `i64::MIN` makes negation and `abs` safe everywhere.
    #[inline]
    fn sum(&self, other: &i64) -> Result<i64> {
        self.checked_add(*other).filter(|&sum| sum != i64::MIN).ok_or_else(overflow)
    }
    #[inline]
    fn product(&self, other: &i64) -> Result<i64> {
        self.checked_mul(*other).filter(|&product| product != i64::MIN).ok_or_else(overflow)
    }
}

impl Coefficient for Int {
    #[inline]
    fn get(&self) -> i64 {
        self.value()
    }
    #[inline]
    fn is_zero(&self) -> bool {
        self.equals(0)
    }
    #[inline]
    fn sum(&self, other: &Int) -> Result<Int> {
        self.plus(other)
    }
    #[inline]
    fn product(&self, other: &Int) -> Result<Int> {
        self.times(other)
    }
}

impl Var {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<C: Coefficient> Affine<C> {
    #[inline]
    pub fn of(constant: impl Into<C>) -> Self {
        Affine { terms: SmallVec::new(), constant: constant.into() }
    }

    pub fn var(var: Var) -> Self {
        Affine { terms: smallvec::smallvec![(var, 1.into())], constant: C::default() }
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
                    self.terms.remove(at);
                }
            }
            _ if coefficient.is_zero() => {}
            _ => self.terms.insert(at.map_or(0, |at| at + 1), (var, coefficient)),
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
        Some(self.terms.remove(at).1)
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
    pub fn convert<D>(&self, mut convert: impl FnMut(&C) -> Result<D>) -> Result<Affine<D>> {
        let terms = self.terms.iter().map(|(var, coefficient)| Ok((*var, convert(coefficient)?)));
        Ok(Affine { terms: terms.collect::<Result<_>>()?, constant: convert(&self.constant)? })
    }

    /// The form with each variable replaced.
    pub fn compose<'a>(&self, value: impl Fn(Var) -> &'a Linear) -> Result<Linear> {
        let mut result = Linear::of(self.constant.get().sum(&0)?);
        for (var, coefficient) in &self.terms {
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

impl<C: Coefficient> Derived<C> {
    pub fn operands(&self) -> impl Iterator<Item = &Affine<C>> {
        match self {
            Derived::Min(a, b) | Derived::Max(a, b) | Derived::Map { index: a, mask: b, .. } => [Some(a), Some(b)],
            Derived::Quotient(a, _) => [Some(a), None],
        }
        .into_iter()
        .flatten()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Affine<C>> {
        match self {
            Derived::Min(a, b) | Derived::Max(a, b) | Derived::Map { index: a, mask: b, .. } => [Some(a), Some(b)],
            Derived::Quotient(a, _) => [Some(a), None],
        }
        .into_iter()
        .flatten()
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.operands().flat_map(Affine::vars)
    }

    pub fn evaluate(&self, values: &[i64]) -> i64 {
        match self {
            Derived::Min(a, b) => a.evaluate(values).min(b.evaluate(values)),
            Derived::Max(a, b) => a.evaluate(values).max(b.evaluate(values)),
            Derived::Quotient(a, divisor) => a.evaluate(values).div_euclid(divisor.get()),
            Derived::Map { map, index, mask, size } => {
                map.apply(index.evaluate(values), mask.evaluate(values), size.get())
            }
        }
    }

    /// Holds every value over a box, and is exact where the box is one point.
    pub fn range(&self, range: impl Fn(Var) -> Interval + Copy) -> Result<Interval> {
        let ends = |a: Interval, b: Interval, pick: fn(i64, i64) -> i64| Interval {
            low: pick(a.low, b.low),
            high: pick(a.high, b.high),
        };
        Ok(match self {
            Derived::Min(a, b) => ends(a.range(range)?, b.range(range)?, i64::min),
            Derived::Max(a, b) => ends(a.range(range)?, b.range(range)?, i64::max),
            Derived::Quotient(a, divisor) => ends(a.range(range)?, Interval::point(divisor.get()), i64::div_euclid),
            Derived::Map { map, index, mask, size } => {
                let (index, mask, size) = (index.range(range)?, mask.range(range)?, size.get());
                // The bits above the highest one that varies are fixed, and they fix as many bits of the result.
                let varying = (index.low ^ index.high) | (mask.low ^ mask.high);
                let free = u64::MAX.unbounded_shr(varying.leading_zeros()) as i64 & (size - 1);
                let free = if *map == BitMap::Reverse { map.apply(free, 0, size) } else { free };
                let sample = map.apply(index.low, mask.low, size);
                Interval { low: sample & !free, high: sample | free }
            }
        })
    }

    /// The same function of other operands.
    pub fn map(&self, mut operand: impl FnMut(&Affine<C>) -> Result<Linear>) -> Result<Derived<i64>> {
        Ok(match self {
            Derived::Min(a, b) => Derived::Min(operand(a)?, operand(b)?),
            Derived::Max(a, b) => Derived::Max(operand(a)?, operand(b)?),
            Derived::Quotient(a, divisor) => Derived::Quotient(operand(a)?, divisor.get()),
            Derived::Map { map, index, mask, size } => {
                Derived::Map { map: *map, index: operand(index)?, mask: operand(mask)?, size: size.get() }
            }
        })
    }
}

impl Test {
    pub fn holds(&self, values: &[i64]) -> bool {
        match self {
            Test::NotNegative(value) => value.evaluate(values) >= 0,
            Test::Zero(value) => value.evaluate(values) == 0,
            Test::Not(test) => !test.holds(values),
            Test::And(a, b) => a.holds(values) && b.holds(values),
            Test::Or(a, b) => a.holds(values) || b.holds(values),
        }
    }

    pub fn each_value<'a>(&'a self, visit: &mut impl FnMut(&'a Index)) {
        match self {
            Test::NotNegative(value) | Test::Zero(value) => visit(value),
            Test::Not(test) => test.each_value(visit),
            Test::And(a, b) | Test::Or(a, b) => [a, b].into_iter().for_each(|test| test.each_value(visit)),
        }
    }
}

impl Interval {
    pub fn point(value: i64) -> Interval {
        Interval { low: value, high: value }
    }

    /// The values of a counter that runs `trips` times.
    pub fn below(trips: i64) -> Interval {
        Interval { low: 0, high: trips.max(0) - 1 }
    }

    pub fn count(self) -> u64 {
        if self.high < self.low { 0 } else { self.high.abs_diff(self.low).saturating_add(1) }
    }

    pub fn as_point(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meets(self, other: Interval) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    pub fn halves(self) -> [Interval; 2] {
        let middle = self.low + (self.high.abs_diff(self.low) / 2) as i64;
        [Interval { high: middle, ..self }, Interval { low: middle + 1, ..self }]
    }
}
