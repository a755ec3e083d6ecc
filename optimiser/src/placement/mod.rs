//! Gives each value a cell, so that no two live values share one and those read most lie nearest.

mod colouring;
mod flow;
mod sweep;

use crate::rings::{Cell, Rings};
use crate::values::{Lifetime, Line, Value, lifetimes};
use colouring::colour;
use rung_lang::Op;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Lifetimes that the exact choice may visit in all. It visits each one that is left, once for each cell of a ring.
const FLOW_WORK: usize = 12_000_000;

/// Values with their cells.
#[derive(Clone)]
pub struct Placed {
    pub values: Vec<Value>,
    /// 0 for a line that writes nothing.
    pub cells: Vec<Cell>,
    pub cost: u64,
}

impl Placed {
    /// Fills the rings from the inside out, each with the lifetimes that have the most accesses and fit it. Once that
    /// has taken too long, it fills ever wider bands of cells by a quicker rule.
    pub fn by_lifetimes(values: Vec<Value>, rings: &Rings) -> Placed {
        let lifetimes = lifetimes(&values, rings);
        let mut cells = vec![0; values.len()];
        let mut left = lifetimes.clone();
        let mut filled = 0;
        let mut work = 0;
        for ring in rings.all() {
            work += left.len() * ring.cells.len();
            if left.is_empty() || work > FLOW_WORK {
                break;
            }
            let chosen = flow::choose(&left, ring.cells.len());
            left = fill(&left, &chosen, filled, &mut cells);
            filled = ring.cells.end;
        }
        while !left.is_empty() {
            let width = filled / 4 + 1;
            let chosen = sweep::choose(&left, width as usize);
            left = fill(&left, &chosen, filled, &mut cells);
            filled += width;
        }
        Placed::ranked(values, &lifetimes, cells, rings)
    }

    /// Values that share an address share a cell.
    pub fn by_addresses(values: Vec<Value>, addresses: impl Iterator<Item = u64>, rings: &Rings) -> Placed {
        let mut numbers = FxHashMap::default();
        let number = |address| {
            let next = numbers.len() as Cell;
            *numbers.entry(address).or_insert(next)
        };
        let cells = addresses.map(number).collect();
        let lifetimes = lifetimes(&values, rings);
        Placed::ranked(values, &lifetimes, cells, rings)
    }

    /// Each value goes to the ring that it wishes for. Where a ring is overfull, some go on to the next. None if
    /// the last is overfull.
    pub fn by_wishes(values: Vec<Value>, wishes: &[usize], rings: &Rings) -> Option<Placed> {
        let lifetimes = lifetimes(&values, rings);
        let mut wishing = vec![Vec::new(); rings.all().len()];
        for lifetime in &lifetimes {
            wishing[wishes[lifetime.value as usize]].push(*lifetime);
        }
        let mut cells = vec![0; values.len()];
        let mut left = Vec::new();
        for (ring, wishing) in rings.all().iter().zip(wishing) {
            left.extend(wishing);
            left.sort_by_key(|lifetime| lifetime.start);
            let chosen = sweep::choose(&left, ring.cells.len());
            left = fill(&left, &chosen, ring.cells.start, &mut cells);
        }
        left.is_empty().then(|| Placed::ranked(values, &lifetimes, cells, rings))
    }

    /// Renumbers the cells so that the busiest come first.
    fn ranked(values: Vec<Value>, lifetimes: &[Lifetime], mut cells: Vec<Cell>, rings: &Rings) -> Placed {
        let count = cells.iter().max().map_or(0, |top| top + 1);
        let mut accesses = vec![0u64; count as usize];
        for lifetime in lifetimes {
            accesses[cells[lifetime.value as usize] as usize] += u64::from(lifetime.accesses);
        }
        let mut busiest: Vec<Cell> = (0..count).collect();
        busiest.sort_by_key(|cell| Reverse(accesses[*cell as usize]));
        let mut ranks = vec![0; busiest.len()];
        let mut cost = 0;
        for (rank, cell) in (0..).zip(busiest) {
            ranks[cell as usize] = rank;
            cost += accesses[cell as usize] * rings.price(rank);
        }
        for (cell, value) in cells.iter_mut().zip(&values) {
            *cell = if value.op.writes() { ranks[*cell as usize] } else { 0 };
        }
        Placed { values, cells, cost }
    }

    /// The cheaper of the two, and of equals this one.
    pub fn or(self, other: Placed) -> Placed {
        if other.cost < self.cost { other } else { self }
    }

    /// What the accesses of `lines` cost, which is less by the copies that they leave out.
    pub fn cost_of_lines(&self, rings: &Rings) -> u64 {
        let charges = u64::from(rings.source_charge(Op::Copy) + rings.target_charge(Op::Copy));
        let idle = self.values.iter().zip(&self.cells).filter(|(value, cell)| self.is_idle_copy(value, **cell));
        self.cost - idle.map(|(_, cell)| charges * rings.price(*cell)).sum::<u64>()
    }

    fn is_idle_copy(&self, value: &Value, cell: Cell) -> bool {
        value.op == Op::Copy && self.cells[value.sources[0] as usize] == cell
    }

    /// The trace, without any copy of a cell to itself.
    pub fn lines(&self, rings: &Rings) -> Vec<Line> {
        let mut lines = Vec::with_capacity(self.values.len());
        for (value, cell) in self.values.iter().zip(&self.cells) {
            let target = rings.address(*cell);
            let sources = value.sources.map(|source| rings.address(self.cells[source as usize]));
            if !self.is_idle_copy(value, *cell) {
                lines.push(Line { op: value.op, target, sources, constant: value.constant });
            }
        }
        lines
    }
}

/// Gives cells from `first` up to the chosen lifetimes, and returns the others.
fn fill(lifetimes: &[Lifetime], is_chosen: &[bool], first: Cell, cells: &mut [Cell]) -> Vec<Lifetime> {
    let those = |wanted: bool| {
        let marked = lifetimes.iter().zip(is_chosen);
        marked.filter(move |(_, is_chosen)| **is_chosen == wanted).map(|(lifetime, _)| *lifetime)
    };
    colour(those(true), first, cells);
    those(false).collect()
}
