//! Cells for lifetimes that are known to fit.

use crate::rings::Cell;
use crate::values::Lifetime;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Gives each lifetime, in order of their starts, the lowest free cell from `first` up. That takes no more cells than
/// there are lifetimes in one gap.
pub fn colour(lifetimes: impl Iterator<Item = Lifetime>, first: Cell, cells: &mut [Cell]) {
    let mut held: BinaryHeap<Reverse<(u32, Cell)>> = BinaryHeap::new();
    let mut free = BinaryHeap::new();
    for lifetime in lifetimes {
        while let Some(&Reverse((end, cell))) = held.peek()
            && end <= lifetime.start
        {
            held.pop();
            free.push(Reverse(cell));
        }
        let cell = free.pop().map_or(first + held.len() as Cell, |Reverse(cell)| cell);
        held.push(Reverse((lifetime.end, cell)));
        cells[lifetime.value as usize] = cell;
    }
}
