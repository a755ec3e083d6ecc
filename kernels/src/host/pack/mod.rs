//! Tiles products for the registers and the caches, and packs their operands.
//!
//! Each cell's sums stay whole and in order, so the result keeps its bits:
//!
//! ```text
//! copy the column operands into strips, two vectors wide
//! for each block of rows, on all cores
//!   copy the block's row operands into tiles, a few rows high
//!   for each strip               its operands stay in the second cache
//!     for each tile              its sums stay in registers
//!       the original body, for all the tile's cells in step
//! ```

mod operands;

use super::cost::{COMPILATION, Processor};
use crate::analysis::{product, work};
use crate::ir::*;
use crate::transform::tile;
use operands::Side;

/// Registers across a tile.
const TILE_VECTORS: u32 = 2;
/// Registers that hold operands and products, and so no sums.
const OPERAND_REGISTERS: u32 = 4;
/// Rows in a tile, at most, and at least if it is lowered to divide them.
const TILE_ROWS: std::ops::RangeInclusive<i64> = 4..=12;
/// With fewer tiles than this, the code for a ragged one costs more than lower tiles do.
const FEW_TILES: i64 = 64;
/// The row operands of one block, which should stay in the last cache.
const BLOCK_WORDS: i64 = 1 << 20;
/// Instructions for each row operand that a cell reads: a product and a sum.
const TERM_WORK: f64 = 2.0;
/// Rows are packed word by word, which pays only if this many strips read them.
const ROW_READERS: i64 = 16;
/// Instructions for one cell, past which a strip leaves the cache,
const CELL_WORK: f64 = 32_768.0;
/// and for one row, which bound the size of all strips.
const ROW_WORK: f64 = (1u64 << 30) as f64;
/// Instructions in the body.
const BODY_SIZE: usize = 400;
/// A statement keeps the cost model's choice of lanes unless its products are this share of it.
const SHARE: f64 = 0.5;

/// `runs` is how often the scope runs.
pub fn pack_products(unit: &mut Unit, scope: &mut Loop, runs: f64, least_side: i64, processor: Processor) {
    let packer = Packer { least_side, processor };
    for stmt in std::mem::take(&mut scope.body) {
        let in_products = packer.work_in_products(unit, &stmt, runs);
        if in_products > 0.0 && in_products >= SHARE * runs * work::of_stmt(unit, &stmt) {
            let packed = packer.statement(unit, stmt, &mut scope.locals, runs);
            scope.body.extend(packed);
        } else {
            scope.body.push(stmt);
        }
    }
}

struct Packer {
    least_side: i64,
    processor: Processor,
}

impl Packer {
    fn work_in_products(&self, unit: &Unit, stmt: &Stmt, runs: f64) -> f64 {
        let total = runs * work::of_stmt(unit, stmt);
        let Stmt::Loop(repeat) = stmt else { return 0.0 };
        if total < COMPILATION {
            return 0.0;
        }
        if self.is_worth_packing(unit, repeat, runs) {
            return total;
        }
        let runs = runs * work::trips(unit, repeat);
        repeat.body.iter().map(|inner| self.work_in_products(unit, inner, runs)).sum()
    }

    fn statement(&self, unit: &mut Unit, stmt: Stmt, locals: &mut Vec<ArrayId>, runs: f64) -> Vec<Stmt> {
        let Stmt::Loop(mut repeat) = stmt else { return vec![stmt] };
        if self.is_worth_packing(unit, &repeat, runs) {
            return self.product(unit, repeat, locals);
        }
        let runs = runs * work::trips(unit, &repeat);
        for inner in std::mem::take(&mut repeat.body) {
            let packed = self.statement(unit, inner, &mut repeat.locals, runs);
            repeat.body.extend(packed);
        }
        vec![Stmt::Loop(repeat)]
    }

    fn is_worth_packing(&self, unit: &Unit, rows: &Loop, runs: f64) -> bool {
        if !product::is_product(unit, rows, self.least_side) {
            return false;
        }
        let columns = rows.only_child().expect("a product has columns");
        let cell_work = work::of(unit, &columns.body);
        let row_work = work::of(unit, &rows.body);
        let size = work::size(&columns.body);
        let fits = cell_work <= CELL_WORK && row_work <= ROW_WORK && size <= BODY_SIZE;
        fits && runs * work::trips(unit, rows) * row_work >= COMPILATION * size as f64
    }

    fn product(&self, unit: &mut Unit, mut rows: Loop, locals: &mut Vec<ArrayId>) -> Vec<Stmt> {
        let columns = rows.take_only_child();
        let all_rows = rows.trips.constant;
        let all_columns = columns.trips.constant;
        let width = self.processor.fill(all_columns.min((TILE_VECTORS * self.processor.lanes).into()));
        let height = self.tile_height(all_rows);
        let mut done = Vec::new();

        let (mut strips, spare_columns) = tile::whole_strips(unit, &columns, width);
        let strip_count = strips.trips.constant;
        let mut lanes = Loop { style: Style::Lanes(width as u32), ..strips.take_only_child() };
        let column_side = Side { tiles: strips.header(), within: lanes.header(), others: vec![rows.counter] };
        if let Some(copies) = column_side.pack(unit, &mut lanes, locals) {
            done.push(Stmt::Loop(copies));
        }
        rows.body.push(Stmt::Loop(lanes));

        let (tiles, spare_rows) = tile::whole_strips(unit, &rows, height);
        let depth = (work::of(unit, &columns.body) / TERM_WORK) as i64;
        let mut blocks = tile::strips(unit, &tiles, self.tiles_in_block(all_rows / height, height * depth));
        let mut tiles = blocks.take_only_child();
        let mut tile = tiles.take_only_child();
        if strip_count >= ROW_READERS {
            let within = Loop { style: Style::Unrolled, ..tile.header() };
            let mut lanes = tile.take_only_child();
            let row_side = Side { tiles: tiles.header(), within, others: vec![strips.counter, lanes.counter] };
            if let Some(copies) = row_side.pack(unit, &mut lanes, &mut blocks.locals) {
                blocks.body.push(Stmt::Loop(copies));
            }
            tile.body.push(Stmt::Loop(lanes));
        }
        tiles.body = tile::jam(unit, tile, &mut tiles.locals);
        blocks.body.push(Stmt::Loop(Loop { body: vec![Stmt::Loop(tiles)], ..strips.header() }));
        done.push(Stmt::Loop(blocks));

        if let Some(spare) = spare_rows {
            strips.body = tile::jam(unit, spare, &mut strips.locals);
            done.push(Stmt::Loop(strips));
        }
        if let Some(spare) = spare_columns {
            done.push(Stmt::Loop(Loop { body: vec![Stmt::Loop(spare)], ..rows.header() }));
        }
        // The parts share counters, and later passes want each loop to have its own.
        let mut fresh = Vec::new();
        Rewrite::default().body(unit, &done, &mut fresh, locals);
        fresh
    }

    fn tile_height(&self, rows: i64) -> i64 {
        let fitting = i64::from((self.processor.registers - OPERAND_REGISTERS) / TILE_VECTORS);
        let most = fitting.min(*TILE_ROWS.end()).min(rows);
        let dividing = (*TILE_ROWS.start()..=most).rev().find(|height| rows % height == 0);
        dividing.filter(|_| rows / most < FEW_TILES).unwrap_or(most)
    }

    /// Blocks are nearly equal, and each core has the same number.
    fn tiles_in_block(&self, tiles: i64, tile_words: i64) -> i64 {
        let fitting = (BLOCK_WORDS / tile_words.max(1)).max(1);
        let cores = i64::from(self.processor.cores);
        let blocks = num_integer::div_ceil(tiles, fitting * cores) * cores;
        num_integer::div_ceil(tiles, blocks)
    }
}
