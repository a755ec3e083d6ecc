//! A set of integers as disjoint intervals.

use crate::affine::Interval;
use std::collections::BTreeMap;

/// Each interval's high end by its low one. No two touch.
#[derive(Default)]
pub struct Intervals(BTreeMap<i64, i64>);

impl Intervals {
    pub fn contains(&self, range: Interval) -> bool {
        self.0.range(..=range.low).next_back().is_some_and(|(_, high)| *high >= range.high)
    }

    pub fn insert(&mut self, mut range: Interval) {
        while let Some((&low, &high)) =
            self.0.range(..=range.high + 1).next_back().filter(|(_, high)| **high + 1 >= range.low)
        {
            self.0.remove(&low);
            range = range.hull(Interval { low, high });
        }
        self.0.insert(range.low, range.high);
    }
}
