//! Memory as rings of cells that have one price.

use rung_lang::Op;
use std::ops::Range;

/// What a machine charges. Every access that is not free costs the price of its address.
pub trait Prices {
    /// The price of an address, from 1 up.
    fn at(&self, address: u64) -> u64;

    /// Whether this opcode pays for each cell that it reads.
    fn charges_sources(&self, op: Op) -> bool;

    /// Whether it pays for the cell that it writes.
    fn charges_target(&self, op: Op) -> bool;
}

/// A place in memory, numbered from 0 in the order of price.
pub type Cell = u32;

pub struct Ring {
    pub price: u64,
    pub cells: Range<Cell>,
}

/// The cheapest ring comes first.
pub struct Rings {
    rings: Vec<Ring>,
    addresses: Vec<u64>,
    charges_sources: [bool; Op::COUNT],
    charges_target: [bool; Op::COUNT],
}

impl Rings {
    /// The rings of the addresses from 1 to `cells`.
    pub fn new(prices: &impl Prices, cells: usize) -> Rings {
        let mut addresses: Vec<u64> = (1..=cells as u64).collect();
        addresses.sort_by_cached_key(|address| prices.at(*address));
        let mut rings: Vec<Ring> = Vec::new();
        for (cell, address) in (0..).zip(&addresses) {
            let price = prices.at(*address);
            match rings.last_mut() {
                Some(ring) if ring.price == price => ring.cells.end += 1,
                _ => rings.push(Ring { price, cells: cell..cell + 1 }),
            }
        }
        let mut charges_sources = [false; Op::COUNT];
        let mut charges_target = [false; Op::COUNT];
        for op in Op::OPCODES.into_iter().chain([Op::Input, Op::Output]) {
            charges_sources[op.number()] = prices.charges_sources(op);
            charges_target[op.number()] = op.writes() && prices.charges_target(op);
        }
        Rings { rings, addresses, charges_sources, charges_target }
    }

    pub fn all(&self) -> &[Ring] {
        &self.rings
    }

    /// The least difference between two prices.
    pub fn least_step(&self) -> u64 {
        self.rings.windows(2).map(|pair| pair[1].price - pair[0].price).min().unwrap_or(1)
    }

    pub fn ring_of(&self, cell: Cell) -> usize {
        self.rings.partition_point(|ring| ring.cells.end <= cell)
    }

    pub fn price(&self, cell: Cell) -> u64 {
        self.rings[self.ring_of(cell)].price
    }

    pub fn address(&self, cell: Cell) -> u64 {
        self.addresses[cell as usize]
    }

    /// 1 if this opcode pays for a source, and else 0.
    pub fn source_charge(&self, op: Op) -> u32 {
        self.charges_sources[op.number()].into()
    }

    /// The same for its target.
    pub fn target_charge(&self, op: Op) -> u32 {
        self.charges_target[op.number()].into()
    }
}
