//! Tiles products for the registers and the caches, and packs their operands.
//!
//! A product is a nest of two parallel loops, over rows and columns, whose inner loops read nothing
//! that follows both. Each cell's sums stay whole and in order, so the result keeps its bits:
//!
//! ```text
//! copy the column operands into strips, two vectors wide
//! for each block of rows, on all cores
//!   copy the block's row operands into tiles, a few rows high
//!   for each strip               its operands stay in the second cache
//!     for each tile              its sums stay in registers
//!       the original body, for all the tile's cells in step
//! ```

use super::cost::{COMPILATION, Processor};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::transform::tile;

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
/// Operands that lie within this many words stay in the first cache unpacked.
const NEAR_WORDS: i64 = 1 << 13;
/// Rows are packed word by word, which pays only if this many strips read them.
const ROW_READERS: i64 = 16;
/// Words of column operands, for each column and in all. A longer sum leaves the cache.
const STRIP_DEPTH: f64 = 16_384.0;
const PACKED_WORDS: f64 = (1u64 << 30) as f64;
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
        if self.is_product(unit, repeat, runs) {
            return total;
        }
        let runs = runs * work::trips(unit, repeat);
        repeat.body.iter().map(|inner| self.work_in_products(unit, inner, runs)).sum()
    }

    fn statement(&self, unit: &mut Unit, stmt: Stmt, locals: &mut Vec<ArrayId>, runs: f64) -> Vec<Stmt> {
        let Stmt::Loop(mut repeat) = stmt else { return vec![stmt] };
        if self.is_product(unit, &repeat, runs) {
            return self.product(unit, repeat, locals);
        }
        let runs = runs * work::trips(unit, &repeat);
        for inner in std::mem::take(&mut repeat.body) {
            let packed = self.statement(unit, inner, &mut repeat.locals, runs);
            repeat.body.extend(packed);
        }
        vec![Stmt::Loop(repeat)]
    }

    fn is_product(&self, unit: &Unit, rows: &Loop, runs: f64) -> bool {
        let Some(columns) = rows.only_child() else { return false };
        let (Some(height), Some(width)) = (rows.trips.fixed(), columns.trips.fixed()) else { return false };
        let depth = work::of(unit, &columns.body);
        let size = work::size(&columns.body);
        let is_large = height.min(width) >= self.least_side && depth >= self.least_side as f64;
        let fits = depth <= 2.0 * STRIP_DEPTH && depth * width as f64 <= PACKED_WORDS && size <= BODY_SIZE;
        let repays = runs * depth * (height as f64) * (width as f64) >= COMPILATION * size as f64;
        if !is_large || !fits || !repays || !rows.locals.is_empty() || columns.is_innermost() {
            return false;
        }
        let has_only_scalars = work::locals(columns).iter().all(|&local| unit.array(local).words == 1);
        has_only_scalars
            && reuses_all(unit, &columns.body, [rows.counter, columns.counter], &work::locals(columns), false)
            && dependence::is_parallel(unit, rows)
            && dependence::is_parallel(unit, columns)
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
        let depth = work::of(unit, &columns.body) as i64 / 2;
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

/// Whether control follows neither counter, and the inner loops touch only their own scalars and
/// operands that one of the counters leaves alone.
fn reuses_all(unit: &Unit, body: &[Stmt], counters: [Var; 2], scalars: &[ArrayId], is_inner: bool) -> bool {
    let follows = |form: &Form| counters.map(|counter| unit.vars.follows(form, counter));
    body.iter().all(|stmt| match stmt {
        Stmt::Assign(..) => {
            let mut is_reused = true;
            stmt.each_cell(&mut |cell, written| {
                is_reused &= scalars.contains(&cell.array) || (!written && follows(&cell.offset) != [true; 2]);
            });
            is_reused || !is_inner
        }
        Stmt::Loop(inner) => {
            follows(&inner.trips) == [false; 2] && reuses_all(unit, &inner.body, counters, scalars, true)
        }
        _ => false,
    })
}

/// The rows or the columns of a product, cut into tiles.
struct Side {
    /// The loop over the tiles, and that within one, both empty.
    tiles: Loop,
    within: Loop,
    /// The counters of the other side.
    others: Vec<Var>,
}

/// The search of a body for the operands of one side.
struct Packing<'a> {
    side: &'a Side,
    /// The locals of the body.
    scalars: Vec<ArrayId>,
    /// The counters of the loops that have been entered.
    around: Vec<Var>,
    arrays: &'a mut Vec<ArrayId>,
}

impl Side {
    /// Makes a body read this side's operands from new arrays, in the order in which it wants them.
    /// Gives the nest that fills those, and adds them to `arrays`.
    fn pack(&self, unit: &mut Unit, lanes: &mut Loop, arrays: &mut Vec<ArrayId>) -> Option<Loop> {
        let mut packing = Packing { side: self, scalars: work::locals(lanes), around: Vec::new(), arrays };
        let copies = packing.body(unit, &mut lanes.body);
        (!copies.is_empty()).then(|| Loop { body: copies, ..self.tiles.header() })
    }
}

impl Packing<'_> {
    fn body(&mut self, unit: &mut Unit, body: &mut [Stmt]) -> Vec<Stmt> {
        let mut copies = Vec::new();
        for stmt in body {
            match stmt {
                Stmt::Assign(_, value) if !self.around.is_empty() => self.expression(unit, value, &mut copies),
                Stmt::Loop(inner) => {
                    self.around.push(inner.counter);
                    let body = self.body(unit, &mut inner.body);
                    self.around.pop();
                    if !body.is_empty() {
                        copies.push(Stmt::Loop(Loop { body, ..inner.header() }));
                    }
                }
                _ => {}
            }
        }
        copies
    }

    fn expression(&mut self, unit: &mut Unit, value: &mut Expr, copies: &mut Vec<Stmt>) {
        if !self.is_operand(unit, value) {
            if let Expr::Apply(_, operands) = value {
                for operand in operands {
                    self.expression(unit, operand, copies);
                }
            }
            return;
        }
        if self.is_near(unit, value) {
            return;
        }
        let mut offset = Form::default();
        let mut words = 1;
        let innermost = [self.side.within.counter].into_iter().chain(self.around.iter().rev().copied());
        for counter in innermost.chain([self.side.tiles.counter]) {
            offset = offset + Form::from(counter) * words;
            words *= unit.vars.range(counter).high + 1;
        }
        let packed = Cell { array: unit.add_array("packed".into(), words), offset };
        self.arrays.push(packed.array);
        let copy = Stmt::Assign(packed.clone(), std::mem::replace(value, Expr::Load(packed)));
        copies.push(Stmt::Loop(Loop { body: vec![copy], ..self.side.within.header() }));
    }

    /// Whether a value differs along this side alone. All along the other side the same cells are
    /// then read, and as both loops are parallel, the product writes none of them.
    fn is_operand(&self, unit: &Unit, value: &Expr) -> bool {
        let mut is_steady = true;
        let mut differs = false;
        value.each_leaf(&mut |leaf| match leaf {
            Expr::Load(cell) => {
                is_steady &= !self.scalars.contains(&cell.array);
                is_steady &= !self.side.others.iter().any(|&other| unit.vars.follows(&cell.offset, other));
                differs |= unit.vars.follows(&cell.offset, self.side.within.counter);
            }
            Expr::Bits(_) => {}
            _ => is_steady = false,
        });
        is_steady && differs
    }

    /// Whether it is a plain load of neighbouring cells, all of which lie close together.
    fn is_near(&self, unit: &Unit, value: &Expr) -> bool {
        let Expr::Load(cell) = value else { return false };
        let reach = |&counter: &Var| {
            let stride = unit.vars.stride(&cell.offset, counter).unwrap_or(NEAR_WORDS);
            stride.abs().saturating_mul(unit.vars.range(counter).high)
        };
        let is_consecutive = unit.vars.stride(&cell.offset, self.side.within.counter) == Some(1);
        is_consecutive && self.around.iter().map(reach).fold(0, i64::saturating_add) <= NEAR_WORDS
    }
}
