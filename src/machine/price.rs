//! A price for each address: constant on bands of addresses, with an antiderivative.

use super::{grid, mesh};

/// What one access costs at each address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Price {
    /// Nothing, anywhere.
    Free,
    /// `max(least, scale × ⌈√a⌉)`.
    Root {
        /// The cost of one step of distance.
        scale: u64,
        /// The cost of the nearest cells.
        least: u64,
    },
    /// By the tile and the cell that the address stands for.
    Grid(grid::Measure),
    /// A part of what an access of a tiled program costs.
    Mesh(mesh::Measure),
}

/// Exact for every address. Below 2^52 the rounded square root of an integer never reaches the next whole number.
#[inline]
fn floor_sqrt(value: u64) -> u64 {
    if value < 1 << 52 { (value as i64 as f64).sqrt() as i64 as u64 } else { value.isqrt() }
}

/// `⌈√address⌉`, exactly.
#[inline]
pub fn ceil_sqrt(address: u64) -> u64 {
    if address == 0 { 0 } else { floor_sqrt(address - 1) + 1 }
}

/// The sum of `⌈√a⌉` over `1..=top`, for `top` up to 2^41.
#[inline]
pub fn root_sum(top: u64) -> u64 {
    let q = floor_sqrt(top);
    q * (q + 1) * (4 * q).saturating_sub(1) / 6 + (top - q * q) * (q + 1)
}

impl Price {
    /// The price at an address.
    #[inline]
    pub fn at(self, address: u64) -> u64 {
        self.band(address).0
    }

    /// The price at an address, and an address up to which it stays the same.
    #[inline]
    pub fn band(self, address: u64) -> (u64, u64) {
        match self {
            Price::Free => (0, u64::MAX),
            Price::Root { scale, least } => {
                let radius = ceil_sqrt(address);
                (least.max(scale * radius), radius * radius)
            }
            Price::Grid(measure) => grid::band(measure, address),
            Price::Mesh(measure) => measure.band(address),
        }
    }

    /// No price in `first..=last` is below the one or above the other.
    pub fn extremes(self, first: u64, last: u64) -> (u64, u64) {
        match self {
            Price::Grid(measure) => grid::extremes(measure, first, last),
            Price::Mesh(measure) => measure.extremes(first, last),
            Price::Free | Price::Root { .. } => (self.at(first), self.at(last)),
        }
    }

    /// Gives the price and the end of each band that meets `first..=last`.
    #[inline]
    pub fn each_band(self, first: u64, last: u64, mut visit: impl FnMut(u64, u64)) {
        if let Price::Root { scale, least } = self {
            for radius in ceil_sqrt(first)..ceil_sqrt(last) + 1 {
                visit(least.max(scale * radius), radius * radius);
            }
            return;
        }
        let mut address = first;
        while address <= last {
            let (price, end) = self.band(address);
            visit(price, end);
            address = end.saturating_add(1);
        }
    }

    /// The sum over `1..=top`. The largest, 8 × `root_sum(2^40)`, fits.
    #[inline]
    pub fn sum_to(self, top: u64) -> u64 {
        match self {
            Price::Free => 0,
            Price::Root { scale, least: 0 } => scale * root_sum(top),
            Price::Root { scale, least } => {
                let flat = top.min((least / scale).pow(2));
                least * flat + scale * (root_sum(top) - root_sum(flat))
            }
            Price::Grid(measure) => grid::sum_to(measure, top),
            Price::Mesh(measure) => measure.sum_to(top),
        }
    }

    /// About how many bands meet `low..=high`.
    pub fn bands(self, low: u64, high: u64) -> u64 {
        match self {
            Price::Free => 1,
            Price::Root { .. } => 1 + ceil_sqrt(high) - ceil_sqrt(low),
            Price::Grid(measure) => 1 + (high - low) / grid::band_width(measure),
            Price::Mesh(measure) => 1 + (high - low) / measure.band_width(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::Model;
    use crate::machine::access::Access;

    #[test]
    fn roots_are_exact_around_every_size_of_square() {
        for root in (1..32).flat_map(|bits| [(1u64 << bits) - 1, 1 << bits, (1 << bits) + 1]).skip(1) {
            assert_eq!([root * root - 1, root * root, root * root + 1].map(ceil_sqrt), [root, root, root + 1]);
        }
    }

    #[test]
    fn bands_and_sums_agree_with_single_prices() {
        for price in Model::ALL.into_iter().flat_map(|model| Access::ALL.map(|access| model.prices(access))).flatten() {
            let top = if let Price::Grid(_) = price { grid::CAPACITY } else { 1 << 40 };
            for address in (1..70_000).chain(top - 30_000..=top) {
                let (value, end) = price.band(address);
                assert_eq!(price.sum_to(address) - price.sum_to(address - 1), value, "{price:?} at {address}");
                assert_eq!(price.extremes(address, address), (value, value));
                let (least, most) =
                    price.extremes(address.saturating_sub(address % 5_000).max(1), top.min(address + 900));
                assert!((least..=most).contains(&value), "{price:?} at {address}");
                assert!(end == address || address == top || price.band(address + 1) == (value, end));
            }
        }
    }
}
