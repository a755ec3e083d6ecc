//! Which way of summing over a box is estimated to be cheapest.

use super::periodic::{Effort, Periodic};
use crate::cost::footprint::boxes::Boxes;
use crate::cost::footprint::piece::convolve;
use crate::cost::footprint::term::{Factor, Term};
use crate::machine::Price;
use num_integer::Integer;
use rung_lang::Result;
use rung_lang::domain::Budget;

/// In steps, as are the other estimates here.
const FLOOR_SUM: u64 = 8;
const WORTH_A_TABLE: u64 = 2_000;
const WORTH_CONVOLVING: u64 = 1_000_000;
const LARGEST_TABLE: i64 = 1 << 22;
const MOST_RESIDUES: i64 = 64;
const BIG_NUMBER_SLOWDOWN: u64 = 16;
const INTERVAL: u64 = 2;
/// Of a weight in a `u128`. The rest are room for any price, and for the partial products of a binomial.
const WEIGHT_BITS: u32 = 100;
/// Two factors are multiplied out only if each residue has this many points.
const POINTS_PER_RESIDUE: i64 = 4;

#[derive(Clone, Copy)]
pub struct Plan {
    pub steps: u64,
    /// This many inner factors form a block that is summed by bands. The others are rows.
    pub banded: usize,
    /// This many inner factors are counted from a table.
    pub tabled: usize,
    /// Whether that table is of their periodic polynomials, and not of every offset.
    pub is_periodic: bool,
}

impl Plan {
    /// The cheapest plan, with its steps spent. `None` if the box went to `parts` instead, as simpler ones.
    pub fn paid_for(price: Price, term: &Term, parts: &mut Boxes) -> Result<Option<Plan>> {
        let plan = Plan::cheapest(price, term);
        if let Some([first, second]) = overlapping_pair(&term.factors).filter(|_| plan.steps > WORTH_CONVOLVING) {
            let mut others = term.clone();
            let pair = [others.factors.remove(second), others.factors.remove(first)];
            let mut emit = |part: Term, budget: &mut Budget| (parts.emit)(part.product(&others), budget);
            convolve(pair, &mut Boxes::new(parts.budget, &mut emit))?;
            return Ok(None);
        }
        let slowdown = if fits_u128(&term.factors) { 1 } else { BIG_NUMBER_SLOWDOWN };
        parts.budget.spend(plan.steps.saturating_mul(slowdown))?;
        Ok(Some(plan))
    }

    fn cheapest(price: Price, term: &Term) -> Plan {
        let without_table = Plan::with_table(price, term, 0, None);
        if without_table.steps < WORTH_A_TABLE {
            return without_table;
        }
        let mut span = 0;
        let fits = term.factors.iter().take_while(|factor| {
            span += factor.span();
            factor.degree == 0 && span < LARGEST_TABLE
        });
        let tabled = (2..=fits.count()).map(|tabled| Plan::with_table(price, term, tabled, None));
        // Two factors have their floor sum.
        let periodic = (3..=term.factors.len()).filter_map(|tabled| {
            let effort = Periodic::effort(&term.factors[..tabled])?;
            Some(Plan::with_table(price, term, tabled, Some(effort)))
        });
        [without_table].into_iter().chain(tabled).chain(periodic).min_by_key(|plan| plan.steps).expect("there is one")
    }

    fn with_table(price: Price, term: &Term, tabled: usize, periodic: Option<Effort>) -> Plan {
        let is_periodic = periodic.is_some();
        let factors = &term.factors[..];
        let whole_span = (term.last() - term.base + 1) as u128;
        let all_bands = u128::from(price.bands(term.base as u64, term.last() as u64));
        let rows = |banded: usize| {
            factors[banded..].iter().fold(1u64, |rows, factor| rows.saturating_mul(factor.count as u64))
        };
        let mut best = Plan { steps: if tabled == 0 { rows(0) } else { u64::MAX }, banded: 0, tabled, is_periodic };
        let mut span = 0;
        let mut per_threshold = 1u64;
        let mut setup = 0;
        for (level, factor) in factors.iter().enumerate() {
            let straddling = (span / factor.stride + 1).min(factor.count) as u64;
            span += factor.span();
            per_threshold = match level {
                _ if level < tabled => periodic.as_ref().map_or(1, |effort| effort.per_count),
                1 if uses_floor_sum(factors) => FLOOR_SUM,
                _ => per_threshold.saturating_mul(straddling).saturating_add(1),
            };
            if level + 1 == tabled {
                setup = periodic.as_ref().map_or(span as u64 * tabled as u64, |effort| effort.setup);
            }
            let bands = 1 + (all_bands * span as u128 / whole_span) as u64;
            let per_row =
                if level == 0 && is_interval(*factor) { INTERVAL } else { bands.saturating_mul(per_threshold) };
            let steps = rows(level + 1).saturating_mul(per_row).saturating_add(setup);
            if level + 1 >= tabled && steps <= best.steps {
                best = Plan { steps, banded: level + 1, tabled, is_periodic };
            }
        }
        best
    }
}

pub fn is_interval(factor: Factor) -> bool {
    factor.stride == 1 && factor.degree == 0
}

pub fn uses_floor_sum(factors: &[Factor]) -> bool {
    let [inner, outer, ..] = factors else { return false };
    inner.degree + outer.degree == 0 && (inner.span() / outer.stride).min(outer.count) as u64 > FLOOR_SUM / 2
}

pub fn fits_u128(factors: &[Factor]) -> bool {
    factors.iter().map(|factor| (factor.degree + 1) * (factor.count.ilog2() + 1)).sum::<u32>() <= WEIGHT_BITS
}

/// The two longest factors that overlap and whose strides have a small common multiple.
fn overlapping_pair(factors: &[Factor]) -> Option<[usize; 2]> {
    let pairs = (0..factors.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let convolvable = pairs.filter(|pair| {
        let [a, b] = pair.map(|at| factors[at]);
        let common = a.stride.gcd(&b.stride);
        let residues = (a.stride / common).saturating_mul(b.stride / common);
        residues <= MOST_RESIDUES && a.span().min(b.span()) / common > POINTS_PER_RESIDUE * residues
    });
    convolvable.max_by_key(|pair| factors[pair[0]].count.min(factors[pair[1]].count))
}
