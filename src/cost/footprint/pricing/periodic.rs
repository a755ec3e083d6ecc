//! Counts the points of a box up to an offset, where its strides interleave and its span is too long for a table.
//!
//! A box is a signed sum of cones, one at each corner. The points of a cone up to an offset `u` are a sum of waves, one
//! for each stride `s`: polynomials in `u` whose coefficients repeat with the period `s`. So the tables are as long as
//! the strides, whatever the counts.
//!
//! The waves are found one stride at a time. If `f` counts the cone without a stride `b`, and `g` with it, then
//! `g(u) − g(u − b) = f(u)`. Each wave of `f` gives a wave that solves this, of one degree more. What is left has the
//! period `b`, and is fixed by `g` being 0 below 0.
//!
//! The coefficients are fractions. They are kept modulo a prime above the number of points, so every count is exact.

use crate::cost::footprint::term::Factor;
use num_integer::Integer;

const PRIME: u64 = (1 << 61) - 1;
/// Each doubles the corners.
const MOST_FACTORS: usize = 8;
const MOST_COEFFICIENTS: u64 = 1 << 23;

pub struct Periodic {
    waves: Vec<Wave>,
    /// The offset of each, and whether its cone is taken away.
    corners: Vec<(u64, bool)>,
}

/// For each power of the offset from 0 up, its coefficient at each remainder of the offset.
struct Wave(Vec<Vec<u64>>);

/// In steps.
pub struct Effort {
    pub setup: u64,
    pub per_count: u64,
}

impl Periodic {
    /// None if these factors cannot be counted in this way.
    pub fn effort(factors: &[Factor]) -> Option<Effort> {
        if factors.len() > MOST_FACTORS || factors.iter().any(|factor| factor.degree > 0) {
            return None;
        }
        let points = factors.iter().try_fold(1u64, |points, factor| points.checked_mul(factor.count as u64))?;
        let coefficients: u64 =
            factors.iter().rev().zip(1..).map(|(factor, powers)| factor.stride as u64 * powers).sum();
        let size = factors.len() as u64;
        let effort = Effort { setup: coefficients * size * size, per_count: (size * size) << size };
        (points < PRIME && coefficients <= MOST_COEFFICIENTS).then_some(effort)
    }

    /// Of factors that have an `effort`.
    pub fn new(factors: &[Factor]) -> Periodic {
        let mut waves = vec![Wave(vec![vec![1]])];
        let mut corners = vec![(0, false)];
        for factor in factors {
            let stride = factor.stride;
            waves = waves.iter().map(|wave| wave.summed(stride as usize)).collect();
            let rest = (-stride..0).map(|offset| minus(0, sum_at(&waves, offset))).collect();
            waves.push(Wave(vec![rest]));
            let length = (stride * factor.count) as u64;
            let beyond: Vec<_> = corners.iter().map(|(offset, is_taken)| (offset + length, !is_taken)).collect();
            corners.extend(beyond);
        }
        Periodic { waves, corners }
    }

    /// The points at offsets up to this one.
    pub fn up_to(&self, threshold: u64) -> u64 {
        let mut points = 0;
        for (corner, is_taken) in self.corners.iter().filter(|(corner, _)| *corner <= threshold) {
            let cone = sum_at(&self.waves, (threshold - corner) as i64);
            points = if *is_taken { minus(points, cone) } else { plus(points, cone) };
        }
        points
    }
}

fn sum_at(waves: &[Wave], offset: i64) -> u64 {
    let variable = offset.rem_euclid(PRIME as i64) as u64;
    let mut sum = 0;
    for Wave(powers) in waves {
        let remainder = offset.rem_euclid(powers[0].len() as i64) as usize;
        let value = powers.iter().rev().fold(0, |value, power| plus(times(value, variable), power[remainder]));
        sum = plus(sum, value);
    }
    sum
}

impl Wave {
    /// A wave `g` with `g(u) − g(u − step) = self(u)`.
    ///
    /// Its powers are found from the highest down. Along each cycle that the step makes of the remainders, a power's
    /// differences are known, and must sum to 0. A constant added to the power above it makes them do so.
    fn summed(&self, step: usize) -> Wave {
        let period = self.0[0].len();
        let cycles = period.gcd(&step);
        let length = period / cycles;
        let per_length = inverse(length as u64);
        let turn = step % period;
        let next = |at: usize| if at + turn < period { at + turn } else { at + turn - period };
        let cycle = |first: usize| std::iter::successors(Some(first), |at| Some(next(*at))).take(length);

        let mut result = vec![vec![0; period]; self.0.len() + 1];
        for (power, given) in self.0.iter().enumerate().rev() {
            let mut differences = given.clone();
            // The factor of `u^power` in `(u − step)^higher`.
            let mut factor = 1;
            for (higher, coefficients) in result.iter().enumerate().skip(power + 1) {
                let ratio = times(higher as u64, inverse((higher - power) as u64));
                factor = times(times(factor, ratio), minus(0, step as u64));
                for (at, coefficient) in coefficients.iter().enumerate() {
                    differences[next(at)] = plus(differences[next(at)], times(factor, *coefficient));
                }
            }
            let per_constant = inverse(((power + 1) * step) as u64);
            for first in 0..cycles {
                let mean = times(cycle(first).fold(0, |sum, at| plus(sum, differences[at])), per_length);
                let constant = times(mean, per_constant);
                let mut value = 0;
                for at in cycle(first) {
                    value = plus(value, minus(differences[at], mean));
                    result[power][at] = value;
                    result[power + 1][at] = plus(result[power + 1][at], constant);
                }
            }
        }
        Wave(result)
    }
}

#[inline]
fn plus(a: u64, b: u64) -> u64 {
    if a + b < PRIME { a + b } else { a + b - PRIME }
}

#[inline]
fn minus(a: u64, b: u64) -> u64 {
    if a >= b { a - b } else { a + PRIME - b }
}

/// 2^61 is 1 modulo the prime, so the high bits of a product add to its low ones.
#[inline]
fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    plus(product as u64 & PRIME, (product >> PRIME.count_ones()) as u64)
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    let mut result = 1;
    for bit in (0..PRIME.count_ones()).rev() {
        result = times(result, result);
        if (PRIME - 2) >> bit & 1 == 1 {
            result = times(result, value);
        }
    }
    result
}

#[test]
fn counts_equal_an_enumeration_at_every_offset() {
    let mut random = crate::support::random::Random::new(0);
    for _ in 0..300 {
        let mut factors = Vec::new();
        let mut offsets = vec![0];
        for _ in 0..1 + random.below(5) {
            // Many of the strides share a divisor, or are equal.
            let stride = ((1 + random.below(15)) * [1, 1, 2, 6][random.below(4)]) as i64;
            let count = 2 + random.below(5) as i64;
            factors.push(Factor { stride, count, degree: 0 });
            offsets = (0..count).flat_map(|at| offsets.iter().map(move |offset| offset + at * stride)).collect();
        }
        offsets.sort_unstable();
        let periodic = Periodic::new(&factors);
        for threshold in 0..offsets[offsets.len() - 1] + 100 {
            let expected = offsets.partition_point(|offset| *offset <= threshold) as u64;
            assert_eq!(periodic.up_to(threshold as u64), expected, "{factors:?} up to {threshold}");
        }
    }
}
