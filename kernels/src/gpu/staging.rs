//! Copies to shared memory what the threads of a tile read in a long loop.
//!
//! The loop is cut into strips. Before each strip the block copies what it will read, in the order
//! of addresses, so that neighbouring threads read neighbouring cells whatever the loop's own order.

use super::nest::{self, Digit};
use super::team::Team;
use crate::analysis::work;
use crate::ir::*;
use crate::layout;
use crate::transform::tile;
use rustc_hash::{FxHashMap, FxHashSet};

/// Iterations of the serial loop in one strip, at most.
const STRIP: i64 = 16;
/// A loop of up to so many iterations takes the first of these lengths that leaves no remainder,
/// since a remainder is not staged.
const SHORT_LOOP: i64 = 1024;
const STRIPS: [i64; 4] = [STRIP, 12, 10, 8];
/// Words of all tiles of a block.
const TILE_WORDS: i64 = 10_000;

/// What the copies of one block's tiles are made from.
pub struct Stager<'a> {
    /// A thread's place along each side of its block.
    places: Vec<Var>,
    team: &'a mut Team,
    written: FxHashSet<ArrayId>,
}

pub fn is_long(serial: &Loop) -> bool {
    serial.trips.fixed().is_some_and(|trips| trips >= STRIP)
}

/// The reads that move with a loop. In a square of threads, only those that a whole row or column
/// has in common.
pub fn staged_reads(unit: &Unit, serial: &Loop, places: &[Var], written: &FxHashSet<ArrayId>) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut moving = counters(&serial.body);
    moving.extend(places);
    moving.insert(serial.counter);
    for stmt in &serial.body {
        stmt.each_cell(&mut |cell, _| {
            let stride = |var: Var| unit.vars.stride(&cell.offset, var);
            let common = places.len() == 1 || places.iter().any(|&place| stride(place) == Some(0));
            let moves = stride(serial.counter) != Some(0);
            let affine = moving.iter().all(|&var| stride(var).is_some());
            let only_read = !written.contains(&cell.array);
            let is_staged = common && moves && affine && only_read && unit.is_inside(cell);
            if is_staged && !cells.contains(cell) {
                cells.push(cell.clone());
            }
        });
    }
    let boxed = |var: Var| match unit.vars.definition(var) {
        Definition::Counter(trips) if moving.contains(&var) => trips.fixed().is_some(),
        _ => true,
    };
    cells.retain(|cell| cell.offset.vars().all(boxed));
    cells
}

impl Stager<'_> {
    pub fn new(places: Vec<Var>, team: &mut Team) -> Stager<'_> {
        Stager { places, team, written: FxHashSet::default() }
    }

    /// The statements of one thread. The tiles join the team's common arrays.
    pub fn stage(mut self, unit: &mut Unit, body: Vec<Stmt>) -> Vec<Stmt> {
        self.written = written_arrays(&body);
        let mut staged = Vec::new();
        for stmt in body {
            match stmt {
                Stmt::Loop(serial) if is_long(&serial) => staged.extend(self.strips(unit, serial)),
                _ => staged.push(stmt),
            }
        }
        staged
    }

    fn strips(&mut self, unit: &mut Unit, serial: Loop) -> Vec<Stmt> {
        let reads = staged_reads(unit, &serial, &self.places, &self.written);
        let mut per_iteration = 1i64;
        for cell in &reads {
            let axes = self.axes(unit, &serial, cell);
            let row = axes.iter().skip(1).map(|axis| axis.base).fold(1, i64::saturating_mul);
            per_iteration = per_iteration.saturating_add(layout::shared_row(row.min(TILE_WORDS)));
        }
        let fitting = (TILE_WORDS - work::words(unit, &self.team.common)) / per_iteration;
        if reads.is_empty() || fitting < 2 {
            return vec![Stmt::Loop(serial)];
        }
        let trips = serial.trips.constant;
        let even = STRIPS.into_iter().find(|&length| trips <= SHORT_LOOP && length <= fitting && trips % length == 0);
        let length = even.unwrap_or(STRIP.min(1 << fitting.ilog2()));
        let (mut strips, left) = tile::whole_strips(unit, &serial, length);
        let strip = strips.take_only_child();
        // The strip has counters and locals of its own.
        self.written.extend(work::locals(&strip));
        let mut moves = FxHashMap::default();
        for cell in staged_reads(unit, &strip, &self.places, &self.written) {
            let staged = self.copy(unit, &strip, &cell, &mut strips.body);
            moves.insert(cell, staged);
        }
        let mut strip = Stmt::Loop(strip);
        strip.move_cells(&moves);
        strips.body.extend([Stmt::Barrier, strip, Stmt::Barrier]);
        [strips].into_iter().chain(left).map(Stmt::Loop).collect()
    }

    /// The variables that move a read within a block and a strip, with their lengths: the strip's
    /// first.
    fn axes(&self, unit: &Unit, strip: &Loop, cell: &Cell) -> Vec<Digit> {
        let inner = counters(&strip.body);
        let mut vars = vec![strip.counter];
        vars.extend(cell.offset.vars().filter(|var| inner.contains(var)));
        vars.extend(&self.places);
        vars.retain(|&var| cell.offset.coefficient(var) != 0);
        vars.into_iter().map(|var| Digit { var, base: unit.vars.range(var).high + 1 }).collect()
    }

    /// Adds the statements that fill a tile for one read, and gives the cell to read in its place.
    fn copy(&mut self, unit: &mut Unit, strip: &Loop, cell: &Cell, out: &mut Vec<Stmt>) -> Cell {
        let mut axes = self.axes(unit, strip, cell);
        let distance = |axis: &Digit| cell.offset.coefficient(axis.var).unsigned_abs();
        // The points of one thread lie side by side, so that it reads them as a vector.
        axes[1..].sort_by_key(|axis| std::cmp::Reverse(distance(axis)));
        let mut offset = Form::default();
        let mut words = 1;
        for (at, axis) in axes.iter().enumerate().rev() {
            let stride = if at == 0 { layout::shared_row(words) } else { words };
            offset = offset + Form::from(axis.var) * stride;
            words = stride * axis.base;
        }
        let staged = Cell { array: unit.add_array_like(cell.array, words), offset };
        self.team.common.push(staged.array);

        axes.sort_by_key(distance);
        let count: i64 = axes.iter().map(|axis| axis.base).product();
        let threads = i64::from(self.team.threads);
        let mut rounds = unit.new_loop(((count + threads - 1) / threads).into(), None);
        let number = Form::from(rounds.counter) * threads + self.team.thread;
        let copy = [Stmt::Assign(staged.clone(), Expr::Load(cell.clone()))];
        let mut fill = Vec::new();
        let mut values = nest::digits(&mut unit.vars, number.clone(), &axes);
        values.body(unit, &copy, &mut fill, &mut Vec::new());
        rounds.body = nest::guarded(unit, -number + (count - 1), fill);
        out.push(Stmt::Loop(rounds));
        staged
    }
}
