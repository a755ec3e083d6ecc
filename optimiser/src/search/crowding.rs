//! How full each ring is in each gap between two slots, and the fines for overfilling it.
//!
//! In a good trace the inner rings are always full, so hardly any single change would fit. The search may therefore
//! overfill a ring, and pays for it in three ways:
//!
//! - Each value too many pays the gap's own fine. Fines rise where a ring stays overfull and fall elsewhere, until each
//!   is about what one more cell would be worth there. Wires on a chip are routed in this way.
//! - Each spell of overfilling pays a flat fine, since even the shortest takes a whole change of ring to mend.
//! - The last few values that do fit pay a share of the gap's fine as rent. So freeing a cell is rewarded at once, and
//!   not only when another value moves in.
//!
//! All three depend only on how full the rings are, so a change and its reverse cancel.

use multiversion::multiversion;
use std::ops::Range;

/// In steps between two prices, as all fines are.
const HIGHEST_FINE: f32 = 64.0;
/// As a share of the guess at a cell's worth.
const LEAST_FINE: f32 = 0.4;
/// Added to the flat fine, and divided by the ring's cells: a narrow ring is the hardest to make room in.
const NARROWNESS_FINE: f32 = 0.6;
/// Sums are kept in so many lanes on every processor, so that they round alike.
const LANES: usize = 8;
/// Gaps between two looks at whether a quote has passed its limit.
const BLOCK: usize = 16 * LANES;

/// A cell of one ring, held for some gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub ring: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub struct Tariff {
    pub flat_fine: f32,
    /// The share of a gap's fine that the last cell pays. It falls by equal steps to the cells before.
    pub rent: f32,
}

/// The factors by which fines change.
#[derive(Clone, Copy)]
pub struct Adjustment {
    pub rise: f32,
    pub fall: f32,
}

/// A ring that is to be watched.
pub struct Watched {
    pub cells: usize,
    /// A guess at what one more cell would save in each gap.
    pub worth: f32,
}

/// Only the inner rings may be watched. The others never count as full.
pub struct Crowding {
    rows: Vec<Row>,
    /// At first, one that no gain can pay.
    pub tariff: Tariff,
}

struct Row {
    /// Values beyond the ring's cells, in each gap. Negative where there is room.
    excess: Vec<i32>,
    fines: Vec<f32>,
    least_fine: f32,
    narrowness_fine: f32,
}

/// One value's part in the crowding.
#[derive(Clone, Copy)]
struct Layer {
    /// The excess from which it is one too many: 1 if it is counted already, and else 0.
    level: i32,
    tariff: Tariff,
}

impl Crowding {
    /// Fines start at `first_fine` times each ring's worth.
    pub fn new(rings: &[Watched], gaps: usize, claims: impl Iterator<Item = Claim>, first_fine: f32) -> Crowding {
        let row = |ring: &Watched| {
            let mut excess = vec![0; gaps + 1];
            excess[0] = -(ring.cells as i32);
            let fines = vec![ring.worth * first_fine; gaps + 1];
            let narrowness_fine = NARROWNESS_FINE / ring.cells as f32;
            Row { excess, fines, least_fine: ring.worth * LEAST_FINE, narrowness_fine }
        };
        let mut rows: Vec<Row> = rings.iter().map(row).collect();
        for claim in claims {
            if let Some(row) = rows.get_mut(claim.ring as usize) {
                row.excess[claim.start as usize] += 1;
                row.excess[claim.end as usize] -= 1;
            }
        }
        for row in &mut rows {
            for gap in 0..gaps {
                row.excess[gap + 1] += row.excess[gap];
            }
        }
        Crowding { rows, tariff: Tariff { flat_fine: 16.0 * HIGHEST_FINE, rent: 0.0 } }
    }

    pub fn watched_rings(&self) -> u32 {
        self.rows.len() as u32
    }

    /// What a new claim would pay, or some amount over `limit` if it is more than that.
    pub fn quote(&self, claim: Claim, limit: f32) -> f32 {
        self.dues(claim, 0, limit)
    }

    /// What giving up a claim would save.
    pub fn relief(&self, claim: Claim) -> f32 {
        self.dues(claim, 1, f32::INFINITY)
    }

    fn dues(&self, claim: Claim, level: i32, limit: f32) -> f32 {
        match self.rows.get(claim.ring as usize) {
            Some(row) if claim.start < claim.end => {
                row.dues(claim.start as usize..claim.end as usize, level, self.tariff, limit)
            }
            _ => 0.0,
        }
    }

    /// Replaces one claim with another, and returns how much more is paid.
    #[inline]
    pub fn exchange(&mut self, old: Claim, new: Claim) -> f32 {
        let mut total = 0.0;
        for_each_difference(old, new, |ring, gaps, change| {
            if let Some(row) = self.rows.get_mut(ring) {
                total += change as f32 * row.dues(gaps.clone(), i32::from(change < 0), self.tariff, f32::INFINITY);
                row.count(gaps, change);
            }
        });
        total
    }

    /// Takes an exchange back, which is quicker as it sums no fines.
    #[inline]
    pub fn restore(&mut self, now: Claim, before: Claim) {
        for_each_difference(now, before, |ring, gaps, change| {
            if let Some(row) = self.rows.get_mut(ring) {
                row.count(gaps, change);
            }
        });
    }

    /// Raises the fines where a ring is overfull, and lowers the others. Returns whether any ring is overfull.
    pub fn adjust_fines(&mut self, adjustment: Adjustment) -> bool {
        let mut is_overfull = false;
        for row in &mut self.rows {
            is_overfull |= adjust_row(row, adjustment);
        }
        is_overfull
    }
}

/// Gives each run of gaps in which the new claim has one value more than the old, or one fewer.
#[inline(always)]
fn for_each_difference(old: Claim, new: Claim, mut visit: impl FnMut(usize, Range<usize>, i32)) {
    let mut count = |ring: u32, start: u32, end: u32, change: i32| {
        if start < end {
            visit(ring as usize, start as usize..end as usize, change);
        }
    };
    if old.ring == new.ring && old.start < new.end && new.start < old.end {
        count(new.ring, old.start.min(new.start), old.start.max(new.start), old.start.cmp(&new.start) as i32);
        count(new.ring, old.end.min(new.end), old.end.max(new.end), new.end.cmp(&old.end) as i32);
    } else {
        count(old.ring, old.start, old.end, -1);
        count(new.ring, new.start, new.end, 1);
    }
}

impl Row {
    #[inline(always)]
    fn count(&mut self, gaps: Range<usize>, change: i32) {
        for excess in &mut self.excess[gaps] {
            // With no check of overflow, the loop becomes vector code.
            *excess = excess.wrapping_add(change);
        }
    }

    /// What one value pays for some gaps. See `Layer::level`.
    #[inline(always)]
    fn dues(&self, gaps: Range<usize>, level: i32, mut tariff: Tariff, limit: f32) -> f32 {
        tariff.flat_fine += self.narrowness_fine;
        let layer = Layer { level, tariff };
        let excess = &self.excess;
        let first = gaps.start;
        let last = gaps.end - 1;
        // At its start the value may only lengthen a spell, and at its end it may join one that was fined apart.
        let opens = excess[first] >= level && (first == 0 || excess[first] - level >= excess[first - 1]);
        let joins = excess[last] >= level && excess[last + 1] > excess[last] - level;
        let mut total = layer.dues(level, excess[first], self.fines[first]);
        total += if_due(opens, tariff.flat_fine) - if_due(joins, tariff.flat_fine);
        let in_lanes = (last - first) / LANES * LANES;
        if in_lanes > 0 {
            total += dues_in_lanes(&excess[first..=first + in_lanes], &self.fines[first + 1..], layer, limit - total);
        }
        for gap in first + in_lanes + 1..gaps.end {
            total += layer.dues(excess[gap - 1], excess[gap], self.fines[gap]);
        }
        total
    }
}

impl Layer {
    /// For one gap.
    #[inline(always)]
    fn dues(self, excess_before: i32, excess: i32, fine: f32) -> f32 {
        let room = self.level.wrapping_sub(excess).max(0) as f32;
        let share = (1.0 - room * (1.0 - self.tariff.rent)).max(0.0);
        let opens_spell = (excess >= self.level) & (excess_before < self.level);
        share * fine + if_due(opens_spell, self.tariff.flat_fine)
    }
}

/// Without a branch.
#[inline(always)]
fn if_due(is_due: bool, fine: f32) -> f32 {
    f32::from_bits(fine.to_bits() & u32::from(is_due).wrapping_neg())
}

/// `excess` starts one gap before `fines`. It stops early once the sum is over `limit`.
#[multiversion(targets("x86_64+avx2"))]
fn dues_in_lanes(excess: &[i32], fines: &[f32], layer: Layer, limit: f32) -> f32 {
    let mut total = 0.0;
    for ((before, excess), fines) in excess.chunks(BLOCK).zip(excess[1..].chunks(BLOCK)).zip(fines.chunks(BLOCK)) {
        let mut sums = [0.0; LANES];
        let excesses = before.as_chunks::<LANES>().0.iter().zip(excess.as_chunks::<LANES>().0);
        for ((before, excess), fines) in excesses.zip(fines.as_chunks::<LANES>().0) {
            for lane in 0..LANES {
                sums[lane] += layer.dues(before[lane], excess[lane], fines[lane]);
            }
        }
        total += sums.iter().sum::<f32>();
        if total > limit {
            break;
        }
    }
    total
}

#[multiversion(targets("x86_64+avx2"))]
fn adjust_row(row: &mut Row, adjustment: Adjustment) -> bool {
    let least_fine = row.least_fine;
    let mut most_excess = 0;
    for (excess, fine) in row.excess.iter().zip(&mut row.fines) {
        let factor = if *excess > 0 { adjustment.rise } else { adjustment.fall };
        *fine = (*fine * factor).max(least_fine).min(HIGHEST_FINE);
        most_excess = most_excess.max(*excess);
    }
    most_excess > 0
}

#[test]
fn what_is_paid_does_not_depend_on_the_order_of_the_claims() {
    const GAPS: u32 = 300;
    let mut random = fastrand::Rng::with_seed(1);
    let mut claim = || {
        let start = random.u32(..GAPS);
        Claim { ring: 0, start, end: random.u32(start..=GAPS) }
    };
    let mut crowding = Crowding::new(&[Watched { cells: 3, worth: 0.1 }], GAPS as usize, [].into_iter(), 1.0);
    crowding.tariff = Tariff { flat_fine: 1.0, rent: 0.75 };
    let mut claims = [Claim::default(); 12];
    let mut paid = 0.0;
    for turn in 0..100 {
        let new = claim();
        paid += crowding.exchange(std::mem::replace(&mut claims[turn % 12], new), new);
    }
    assert!(paid > 10.0);
    let refunded: f32 = claims.iter().map(|claim| crowding.exchange(*claim, Claim::default())).sum();
    assert!((paid + refunded).abs() < 0.01, "{paid} and {refunded}");
}
