//! A quick choice of lifetimes that fit some cells.

use crate::values::Lifetime;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Takes the lifetimes in order of their starts. Whenever there are too many, it drops the one with the fewest
/// accesses for its length.
pub fn choose(lifetimes: &[Lifetime], cells: usize) -> Vec<bool> {
    let mut is_chosen = vec![true; lifetimes.len()];
    let mut by_end: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
    let mut by_density: BinaryHeap<Reverse<(u64, u32)>> = BinaryHeap::new();
    let mut live = 0;
    for (at, lifetime) in (0..).zip(lifetimes) {
        while let Some(&Reverse((end, ended))) = by_end.peek()
            && end <= lifetime.start
        {
            by_end.pop();
            live -= usize::from(is_chosen[ended as usize]);
        }
        let is_live = |other: u32| lifetimes[other as usize].end > lifetime.start;
        if by_density.len() > 2 * cells {
            by_density.retain(|Reverse((_, other))| is_live(*other));
        }
        let density = (u64::from(lifetime.accesses) << 32) / u64::from(lifetime.end - lifetime.start);
        by_density.push(Reverse((density, at)));
        live += 1;
        while live > cells {
            let Reverse((_, sparsest)) = by_density.pop().expect("each live lifetime is in the heap");
            if is_live(sparsest) {
                is_chosen[sparsest as usize] = false;
                live -= 1;
            }
        }
        if is_chosen[at as usize] {
            by_end.push(Reverse((lifetime.end, at)));
        }
    }
    is_chosen
}
