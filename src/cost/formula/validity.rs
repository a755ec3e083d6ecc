//! The sizes at which all of a formula's conditions hold.

use super::case::{Case, Demand};
use super::form::{Atom, Form, Rational, common_denominator, prime_factors};
use rung_lang::affine::Interval;
use rung_lang::limits;

/// From `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Validity {
    /// The least size.
    pub first: i64,
    /// The greatest size.
    pub last: i64,
    /// From each size to the next.
    pub step: Spacing,
}

/// How the valid sizes follow one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// By adding this.
    Plus(i64),
    /// By multiplying by this.
    Times(i64),
    /// From one divisor of this number to the next.
    Divisor(i64),
}

/// Conditions that are not polynomials are tested size by size, for at most this many on each side of the sample.
const MOST_TESTED: usize = 64;

impl Validity {
    /// The run of sizes around one at which the case holds.
    pub fn around(size: i64, case: &Case) -> Validity {
        let is_polynomial = |form: &Form| {
            form.terms().flat_map(|(monomial, _)| monomial).all(|(atom, power)| *atom == Atom::Size && *power > 0)
        };
        let denominators =
            case.conditions.iter().filter(|(demand, _)| *demand == Demand::Whole).flat_map(|(_, form)| form.terms());
        let period =
            common_denominator(denominators.filter(|(monomial, _)| !monomial.is_empty()).map(|(_, value)| value));
        let period = i64::try_from(period).ok().filter(|period| *period <= limits::INDEX).unwrap_or(limits::INDEX);
        if case.levels.is_empty() && case.conditions.iter().all(|(_, form)| is_polynomial(form)) {
            let mut steps = Interval {
                low: -(size.max(0) / period),
                high: (limits::INDEX - size.clamp(0, limits::INDEX)) / period,
            };
            for (demand, form) in case.conditions.iter().filter(|(demand, _)| *demand != Demand::Whole) {
                let along = form.substitute(&Atom::Size, &(Form::from(Atom::Size) * &period.into() + &size.into()));
                steps = run_around_zero(*demand, &along, steps);
            }
            return Validity {
                first: size + steps.low * period,
                last: size + steps.high * period,
                step: Spacing::Plus(period),
            };
        }
        let base = std::cell::Cell::new(None);
        for (_, form) in &case.conditions {
            form.has(&|atom| matches!(atom, Atom::Log(own, _) if base.replace(Some(*own)).is_some()));
        }
        let step = base.get().map(Spacing::Times).or_else(|| dividend(size, case).map(Spacing::Divisor));
        let step = step.unwrap_or(Spacing::Plus(period));
        Validity { first: 0, last: limits::INDEX, step }.tested_around(size, |size| case.holds(&mut vec![size]))
    }

    /// The run of its sizes around one that each pass a test.
    pub(super) fn tested_around(self, size: i64, holds: impl Fn(i64) -> bool) -> Validity {
        let neighbour = self.step.neighbours();
        let [first, last] = [false, true].map(|is_up| {
            let sizes = std::iter::successors(neighbour(&size, is_up), |size| neighbour(size, is_up)).take(MOST_TESTED);
            sizes.take_while(|size| (self.first..=self.last).contains(size) && holds(*size)).last().unwrap_or(size)
        });
        Validity { first, last, ..self }
    }

    /// Ascending.
    pub fn sizes(self) -> impl Iterator<Item = i64> {
        let neighbour = self.step.neighbours();
        let next = move |size: &i64| neighbour(size, true).filter(|next| next != size);
        std::iter::successors(Some(self.first), next).take_while(move |size| *size <= self.last)
    }

    /// Whether the formula is exact at this size.
    pub fn contains(self, size: i64) -> bool {
        match self.step {
            Spacing::Plus(period) => (self.first..=self.last).contains(&size) && (size - self.first) % period == 0,
            _ => self.sizes().any(|valid| valid == size),
        }
    }

    /// In words, with this name for the size.
    pub fn describe(self, name: &str) -> String {
        let Validity { first, last, step } = self;
        let kind = match step {
            _ if first == last => return format!("{name} = {first} only"),
            Spacing::Plus(1) => format!("every {name}"),
            Spacing::Plus(period) if first % period == 0 => format!("{name} a multiple of {period},"),
            Spacing::Plus(period) => format!("{name} = {} modulo {period},", first % period),
            Spacing::Divisor(whole) => format!("{name} a divisor of {whole},"),
            Spacing::Times(base) => {
                match std::iter::successors(Some(first), |rest| (rest % base == 0).then(|| rest / base)).last() {
                    Some(1) => format!("{name} a power of {base},"),
                    factor => format!("{name} = {} times a power of {base},", factor.expect("there is a first")),
                }
            }
        };
        format!("{kind} from {first} to {last}")
    }
}

impl Spacing {
    /// Gives the next size up or down.
    fn neighbours(self) -> impl Fn(&i64, bool) -> Option<i64> + Clone {
        let mut divisors = std::collections::BTreeSet::from([1]);
        for prime in if let Spacing::Divisor(whole) = self { prime_factors(whole) } else { Vec::new() } {
            divisors.extend(divisors.clone().into_iter().map(|divisor| divisor * prime));
        }
        move |size, is_up| match (self, is_up) {
            (Spacing::Plus(period), _) => size.checked_add(if is_up { period } else { -period }),
            (Spacing::Times(base), true) => size.checked_mul(base),
            (Spacing::Times(base), false) => (size % base == 0).then(|| size / base),
            (Spacing::Divisor(_), true) => divisors.range(size + 1..).next().copied(),
            (Spacing::Divisor(_), false) => divisors.range(..size).next_back().copied(),
        }
    }
}

/// A number that the conditions divide by the size, as a length by a tile's.
fn dividend(size: i64, case: &Case) -> Option<i64> {
    let wholes = case.conditions.iter().filter(|(demand, form)| *demand == Demand::Whole && form.divides_by_size());
    let numerator =
        |(_, form): &(Demand, Form)| form.by_power(&Atom::Size).pop_first()?.1.number()?.numerator().try_into().ok();
    let common = wholes.filter_map(numerator).fold(0, num_integer::gcd::<i64>);
    // Up to this limit `prime_factors` is complete.
    ((1..=limits::ADDRESS).contains(&common) && size > 0 && common % size == 0).then_some(common)
}

/// The part of a range around 0 on which a polynomial keeps the sign that meets a demand.
fn run_around_zero(demand: Demand, polynomial: &Form, range: Interval) -> Interval {
    let form = match demand {
        Demand::Zero => return Interval::point(0),
        Demand::NotZero if !is_not_negative(polynomial, 0) => -polynomial - &Form::ratio(1, i64::MAX),
        Demand::NotZero => polynomial - &Form::ratio(1, i64::MAX),
        _ => polynomial.clone(),
    };
    let changes = sign_changes(&form, range);
    let low = changes.iter().copied().filter(|at| *at <= 0).max().unwrap_or(range.low);
    Interval { low, high: changes.into_iter().find(|at| *at > 0).map_or(range.high, |at| at - 1) }
}

fn is_not_negative(polynomial: &Form, at: i64) -> bool {
    !polynomial.substitute(&Atom::Size, &at.into()).number().expect("it has one variable").is_negative()
}

/// Each `k` in a range at which a polynomial is negative and was not at `k − 1`, or the reverse, ascending. Between the
/// changes of its difference it is monotone, so bisection finds them.
fn sign_changes(polynomial: &Form, range: Interval) -> Vec<i64> {
    if polynomial.number().is_some() || range.count() < 2 {
        return Vec::new();
    }
    let difference = polynomial.substitute(&Atom::Size, &(Form::from(Atom::Size) + &1.into())) - polynomial;
    let ends: Vec<i64> = [range.low].into_iter().chain(sign_changes(&difference, range)).chain([range.high]).collect();
    let crossing = |pair: &[i64]| {
        let mut before = pair[0];
        let mut after = pair[1];
        let sign = is_not_negative(polynomial, pair[0]);
        if is_not_negative(polynomial, after) == sign {
            return None;
        }
        while after - before > 1 {
            let middle = before.midpoint(after);
            if is_not_negative(polynomial, middle) == sign { before = middle } else { after = middle }
        }
        Some(after)
    };
    ends.windows(2).filter_map(crossing).collect()
}
