//! Whether `constant + Σ coefficient × x = 0` has a solution with every `x` an integer in its own interval.

use crate::ir::Interval;
use num_integer::Integer;
use smallvec::SmallVec;

/// Values tried before the answer is "perhaps".
const STEPS: u32 = 512;

#[derive(Clone, Default)]
pub struct Equation {
    /// Each has a positive coefficient of its own, and its least and greatest `x`.
    terms: SmallVec<[(i128, i128, i128); 8]>,
    constant: i128,
}

impl Equation {
    pub fn new(constant: i128) -> Equation {
        Equation { constant, ..Equation::default() }
    }

    pub fn add(&mut self, coefficient: i128, range: Interval) {
        let (low, high) = (i128::from(range.low), i128::from(range.high));
        let (coefficient, low, high) =
            if coefficient < 0 { (-coefficient, -high, -low) } else { (coefficient, low, high) };
        match self.terms.iter_mut().find(|term| term.0 == coefficient) {
            Some(term) => *term = (coefficient, term.1 + low, term.2 + high),
            None if coefficient != 0 => self.terms.push((coefficient, low, high)),
            None => {}
        }
    }

    /// False only if there is no solution.
    pub fn may_hold(mut self) -> bool {
        let huge =
            |&(coefficient, low, high): &(i128, i128, i128)| coefficient.saturating_mul(high.max(-low)) >= 1 << 100;
        self.terms.sort_unstable_by_key(|term| -term.0);
        self.terms.iter().any(huge) || solve(&self.terms, -self.constant, &mut { STEPS })
    }
}

/// Tries each value of the largest term that leaves the others a sum within their reach.
fn solve(terms: &[(i128, i128, i128)], sum: i128, steps: &mut u32) -> bool {
    let Some((&(coefficient, low, high), rest)) = terms.split_first() else { return sum == 0 };
    if sum % terms.iter().fold(0, |common, term| term.0.gcd(&common)) != 0 {
        return false;
    }
    let (least, most) =
        rest.iter().fold((0, 0), |(least, most), term| (least + term.0 * term.1, most + term.0 * term.2));
    let first = low.max(Integer::div_ceil(&(sum - most), &coefficient));
    (first..=high.min(Integer::div_floor(&(sum - least), &coefficient))).any(|x| {
        *steps = steps.saturating_sub(1);
        *steps == 0 || solve(rest, sum - coefficient * x, steps)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_enumeration() {
        let ranges = [(0, 3), (1, 2), (-2, 2)].map(|(low, high)| Interval { low, high });
        for code in 0..13 * 13 * 13 {
            let coefficients = [code % 13 - 6, code / 13 % 13 - 6, code / 169 - 6];
            let sums = coefficients.iter().zip(ranges).fold(vec![0], |sums, (coefficient, range)| {
                sums.iter().flat_map(|sum| (range.low..=range.high).map(move |x| sum + coefficient * x)).collect()
            });
            for constant in -20..20 {
                let mut equation = Equation::new(constant.into());
                coefficients
                    .iter()
                    .zip(ranges)
                    .for_each(|(&coefficient, range)| equation.add(coefficient.into(), range));
                assert_eq!(equation.may_hold(), sums.contains(&-constant), "{coefficients:?} {constant}");
            }
        }
    }
}
