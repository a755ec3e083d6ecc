//! Sets of integers, as runs.

use std::ops::Range;

/// Runs that one sweep may make.
const SWEPT_RUNS: i64 = 1 << 14;

/// Ascending, with gaps between them.
#[derive(Clone, Debug, Default)]
pub struct Runs(Vec<Range<i64>>);

impl Runs {
    pub fn of(run: Range<i64>) -> Runs {
        Runs(Vec::from_iter((!run.is_empty()).then_some(run)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hull(&self) -> Range<i64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }

    pub fn add(&mut self, other: &Runs) {
        other.0.iter().for_each(|run| self.insert(run.clone()));
    }

    fn insert(&mut self, run: Range<i64>) {
        let met = self.0.partition_point(|old| old.end < run.start)..self.0.partition_point(|old| old.start <= run.end);
        let joined = self.0[met.clone()].iter().fold(run, |run, old| run.start.min(old.start)..run.end.max(old.end));
        self.0.splice(met, [joined]);
    }

    pub fn remove(&mut self, other: &Runs) {
        let hull = self.hull();
        let near = &other.0[other.0.partition_point(|run| run.end <= hull.start)..];
        for run in near.iter().take_while(|run| run.start < hull.end) {
            let met =
                self.0.partition_point(|old| old.end <= run.start)..self.0.partition_point(|old| old.start < run.end);
            if !met.is_empty() {
                let ends = [self.0[met.start].start..run.start, run.end..self.0[met.end - 1].end];
                self.0.splice(met, ends.into_iter().filter(|end| !end.is_empty()));
            }
        }
    }

    /// The union of `count` copies, each `stride` past the last, unless it has too many runs.
    pub fn swept(&self, stride: i64, count: i64) -> Option<Runs> {
        let (reach, mut all) = (stride.checked_mul(count - 1).filter(|reach| reach.abs() < 1 << 60)?, Runs::default());
        for run in &self.0 {
            let first = run.start + reach.min(0);
            if run.end - run.start >= stride.abs() {
                all.insert(first..run.end + reach.max(0));
            } else if count.saturating_mul(self.0.len() as i64) <= SWEPT_RUNS {
                let starts = (0..count).map(|copy| first + copy * stride.abs());
                starts.for_each(|start| all.insert(start..start + run.end - run.start));
            } else {
                return None;
            }
        }
        Some(all)
    }
}
