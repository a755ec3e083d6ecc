//! Ranges of integers.

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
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
