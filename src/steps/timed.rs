//! One instruction of a cycle schedule for the grid's processors.

use super::Step;
use crate::machine::access::Access;
use rung_lang::Op;
use rung_lang::mesh::{TILE_WORDS, tile_number};
use rung_lang::program::Tile;
use rung_lang::source::Span;
use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub struct TimedStep {
    pub op: Op,
    pub issuer: Tile<i32>,
    /// The sources in order, then the target if the opcode writes.
    pub cells: SmallVec<[TimedCell; 3]>,
    /// What `set` writes.
    pub constant: u32,
    pub span: Span,
}

/// An access to one cell.
#[derive(Clone, Copy, Debug)]
pub struct TimedCell {
    pub tile: Tile<i32>,
    /// Within the tile.
    pub address: u32,
    /// In which the access starts.
    pub cycle: u64,
}

impl TimedStep {
    pub fn accesses(&self) -> impl Iterator<Item = (Access, &TimedCell)> {
        self.cells.iter().enumerate().map(|(position, cell)| (Access::at(self.op, position), cell))
    }

    /// The same instruction on one processor, given an address for each cell.
    pub fn untimed(&self, mut address: impl FnMut(&TimedCell) -> u64) -> Step {
        let mut step = Step { op: self.op, target: 0, sources: [0; 3], cell: self.constant, span: self.span };
        for (position, cell) in self.cells.iter().enumerate() {
            let field = if position < self.op.reads() { &mut step.sources[position] } else { &mut step.target };
            *field = address(cell);
        }
        step
    }
}

impl TimedCell {
    /// Counts the cells of the whole grid, from 1.
    pub fn number(&self) -> u64 {
        tile_number(self.tile.map(i64::from)) as u64 * TILE_WORDS as u64 + u64::from(self.address)
    }

    pub fn name(&self) -> String {
        format!("address {} of tile ({}, {})", self.address, self.tile[0], self.tile[1])
    }
}
