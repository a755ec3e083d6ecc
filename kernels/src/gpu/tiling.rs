//! The shapes in which a block's threads can cover a tile of a nest that has a long loop inside.
//!
//! | Shape | Threads | For |
//! |---|---|---|
//! | square | Over two axes, each with up to 4 × 4 points | A row or column of threads that reads the same cells, as in a product of matrices |
//! | line | Along one axis. Each may take all of a second, short one | Threads that each walk along a row of their own, and products with a narrow matrix |
//!
//! Tiles cover the box around a nest, and the last of an axis overlaps the one before it, so that
//! all reads stay inside their arrays. A point that lies outside a ragged nest, or that an earlier
//! tile has, is *idle*: its thread helps to copy and meets the barriers, but touches no result.

use super::nest::{self, Digit, Nest};
use super::span::WARP;
use super::staging::{self, Stager};
use super::team::Team;
use crate::analysis::work;
use crate::ir::*;
use crate::transform::tile;
use rung_lang::{Op, Word};
use rustc_hash::FxHashSet;

/// Threads along each side of a square,
const SQUARE: i64 = 16;
/// and the points that one of them may take along each.
const SQUARE_POINTS: [i64; 3] = [4, 2, 1];
/// Threads in a line, unless its axis is shorter.
const LINE: i64 = 2 * WARP;
/// The longest axis that one thread takes whole.
const SHORT: i64 = 16;
/// A thread takes several points only if each has no more words of locals than this.
const POINT_LOCALS: i64 = 4;
/// Axes that are tried for a side.
const AXES: usize = 3;

pub struct Tiling {
    /// The threads of a warp lie along the first.
    sides: Vec<Side>,
}

#[derive(Clone, Copy)]
struct Side {
    /// As a position in the nest.
    axis: usize,
    threads: i64,
    /// That each of them takes.
    points: i64,
}

/// The code of one block.
pub struct Tiled {
    pub body: Vec<Stmt>,
    /// Negative in a block whose points are all idle.
    pub room: Form,
}

impl Side {
    fn length(self) -> i64 {
        self.threads * self.points
    }
}

/// Finds the tilings of a nest. It takes axes as their positions there.
struct Shapes<'a> {
    unit: &'a Unit,
    nest: &'a Nest,
    /// Those that may be a side.
    axes: Vec<usize>,
}

impl Shapes<'_> {
    fn squares(&self, x: usize, y: usize) -> Vec<Tiling> {
        if !self.staged_reads(&[x, y]).iter().any(|cell| self.follows(cell, x) != self.follows(cell, y)) {
            return Vec::new();
        }
        let shorter = self.length(x).min(self.length(y));
        let fits = |&points: &i64| SQUARE * points <= shorter && (points == 1 || self.is_light());
        let square = |points| Tiling { sides: [x, y].map(|axis| Side { axis, threads: SQUARE, points }).to_vec() };
        SQUARE_POINTS.into_iter().filter(fits).map(square).collect()
    }

    fn lines(&self, x: usize) -> Vec<Tiling> {
        let mut reads = self.staged_reads(&[x]);
        reads.retain(|cell| self.follows(cell, x));
        if reads.is_empty() {
            return Vec::new();
        }
        let line = Side { axis: x, threads: if self.length(x) >= LINE { LINE } else { WARP }, points: 1 };
        let mut lines = vec![Tiling { sides: vec![line] }];
        let is_short = |y: usize| (2..=SHORT).contains(&self.length(y));
        let shares_a_read = |y: usize| reads.iter().any(|cell| !self.follows(cell, y));
        if self.is_light()
            && let Some(&y) = self.axes.iter().find(|&&y| is_short(y) && shares_a_read(y))
        {
            lines.push(Tiling { sides: vec![line, Side { axis: y, threads: 1, points: self.length(y) }] });
        }
        lines
    }

    /// With threads along these axes.
    fn staged_reads(&self, sides: &[usize]) -> Vec<Cell> {
        let body = &self.nest.point.body;
        let places: Vec<Var> = sides.iter().map(|&axis| self.nest.axes[axis].counter).collect();
        let written = written_arrays(body);
        let loops = body.iter().filter_map(Stmt::as_loop).filter(|serial| staging::is_long(serial));
        loops.flat_map(|serial| staging::staged_reads(self.unit, serial, &places, &written)).collect()
    }

    fn length(&self, axis: usize) -> i64 {
        nest::length(self.unit, &self.nest.axes[axis])
    }

    fn follows(&self, cell: &Cell, axis: usize) -> bool {
        cell.offset.coefficient(self.nest.axes[axis].counter) != 0
    }

    fn is_light(&self) -> bool {
        work::local_words(self.unit, &self.nest.point) <= POINT_LOCALS
    }
}

impl Tiling {
    /// All that fit a nest, and that would stage a read.
    pub fn choices(unit: &Unit, nest: &Nest) -> Vec<Tiling> {
        let shapes = Shapes { unit, nest, axes: usable_axes(unit, nest) };
        let long: Vec<usize> = shapes.axes.iter().copied().filter(|&x| shapes.length(x) >= SQUARE).take(AXES).collect();
        let mut choices = Vec::new();
        for (at, &x) in long.iter().enumerate() {
            for &y in &long[at + 1..] {
                choices.extend(shapes.squares(x, y));
            }
        }
        for &x in long.iter().filter(|&&x| shapes.length(x) >= WARP) {
            choices.extend(shapes.lines(x));
        }
        if may_stop(unit, &nest.point.body) {
            choices.retain(|tiling| !tiling.has_idle_points(unit, nest));
        }
        choices
    }

    fn has_idle_points(&self, unit: &Unit, nest: &Nest) -> bool {
        let overlaps = |side: &Side| nest::length(unit, &nest.axes[side.axis]) % side.length() != 0;
        self.sides.iter().any(overlaps) || nest.axes.iter().any(|axis| axis.trips.fixed().is_none())
    }

    pub fn threads(&self) -> u32 {
        self.sides.iter().map(|side| side.threads as u32).product()
    }

    pub fn blocks(&self, unit: &Unit, nest: &Nest) -> i64 {
        (0..nest.axes.len()).map(|axis| self.tiles_along(unit, nest, axis)).product()
    }

    fn tiles_along(&self, unit: &Unit, nest: &Nest, axis: usize) -> i64 {
        let side = self.sides.iter().find(|side| side.axis == axis).map_or(1, |side| side.length());
        (nest::length(unit, &nest.axes[axis]) + side - 1) / side
    }

    /// Its tiles join the team's common arrays.
    pub fn body(&self, unit: &mut Unit, nest: &Nest, block: Var, team: &mut Team) -> Tiled {
        // Each axis in terms of the block's tile, the thread's place in it, and the thread's own
        // points.
        let mut tiles = Vec::new();
        let mut values = Vec::new();
        for axis in (0..nest.axes.len()).rev() {
            let base = self.tiles_along(unit, nest, axis);
            let var = unit.vars.given(Interval::below(base));
            tiles.push(Digit { var, base });
            values.insert(0, Form::from(var));
        }
        let mut places = Vec::new();
        let mut repeats = Vec::new();
        // A point is idle where any of these is negative.
        let mut limits = Vec::new();
        for side in &self.sides {
            let own_start = values[side.axis].clone() * side.length();
            let last_start = nest::length(unit, &nest.axes[side.axis]) - side.length();
            let mut value = unit.vars.min(own_start.clone(), last_start.into());
            if side.threads > 1 {
                let var = unit.vars.given(Interval::below(side.threads));
                places.push(Digit { var, base: side.threads });
                value = value + Form::from(var) * side.points;
            }
            if side.points > 1 {
                let copies = unit.new_loop(side.points.into(), None);
                value = value + copies.counter;
                repeats.push(copies);
            }
            limits.push(value.clone() - own_start);
            values[side.axis] = value;
        }
        let mut rewrite = Rewrite::default();
        for (axis, value) in nest.axes.iter().zip(values) {
            rewrite = rewrite.and(axis.counter, value);
        }
        for axis in nest.axes.iter().filter(|axis| axis.trips.fixed().is_none()) {
            limits.push(rewrite.form(&mut unit.vars, &(axis.trips.clone() - axis.counter - 1)));
        }
        let in_tile: Vec<Var> =
            places.iter().map(|place| place.var).chain(repeats.iter().map(|each| each.counter)).collect();
        let Rooms { of_block: room, of_point } = Rooms::of(&mut unit.vars, limits, &in_tile);

        let mut point = unit.empty_scope();
        rewrite.iteration(unit, &nest.point, &mut point.body, &mut point.locals);
        for mut copies in repeats {
            copies.body = std::mem::take(&mut point.body);
            copies.locals = std::mem::take(&mut point.locals);
            point.body = tile::jam(unit, copies, &mut point.locals);
        }
        if unit.vars.lower(&of_point) < 0 {
            let private = work::locals(&point);
            let mut results = written_arrays(&point.body);
            results.retain(|array| !private.contains(array));
            guard_results(unit, &mut point.body, &of_point, &private, &results);
        }
        let stager = Stager::new(places.iter().map(|place| place.var).collect(), team);
        point.body = stager.stage(unit, point.body);

        let in_grid = nest::digits(&mut unit.vars, block.into(), &tiles);
        let in_block = nest::digits(&mut unit.vars, team.thread.into(), &places);
        let room = in_grid.form(&mut unit.vars, &room);
        let mut rewrite = in_grid;
        for place in places {
            rewrite = rewrite.and(place.var, in_block.form(&mut unit.vars, &place.var.into()));
        }
        let shell = unit.empty_scope();
        Tiled { body: vec![Stmt::Loop(rewrite.fill(unit, &point, shell))], room }
    }
}

/// Each is negative where there is nothing to do.
struct Rooms {
    of_block: Form,
    /// In a block that has something to do.
    of_point: Form,
}

impl Rooms {
    /// `in_tile` holds the variables that differ among the points of a block.
    fn of(vars: &mut Vars, limits: Vec<Form>, in_tile: &[Var]) -> Rooms {
        let mut of_block = Form::default();
        let mut of_point = Form::default();
        for limit in limits {
            if in_tile.iter().any(|&var| vars.follows(&limit, var)) {
                of_point = vars.min(of_point, limit.clone());
            }
            let is_affine = in_tile.iter().all(|&var| vars.stride(&limit, var).is_some());
            if is_affine {
                let mut greatest = limit;
                for &var in in_tile {
                    let factor = greatest.take(var).unwrap_or(0);
                    greatest = greatest + factor.max(0) * vars.range(var).high;
                }
                of_block = vars.min(of_block, greatest);
            }
        }
        Rooms { of_block, of_point }
    }
}

/// Keeps idle points from `results`, and from cells outside their arrays. Their own cells get zeros.
fn guard_results(unit: &Unit, body: &mut [Stmt], room: &Form, private: &[ArrayId], results: &FxHashSet<ArrayId>) {
    for stmt in body {
        let Stmt::Assign(target, _) = &*stmt else {
            for inner in stmt.bodies_mut() {
                guard_results(unit, inner, room, private, results);
            }
            continue;
        };
        let mut is_safe = true;
        stmt.each_cell(&mut |cell, _| is_safe &= !results.contains(&cell.array) && unit.is_inside(cell));
        if is_safe {
            continue;
        }
        let mut otherwise = Vec::new();
        if private.contains(&target.array) && unit.is_inside(target) {
            otherwise.push(Stmt::Assign(target.clone(), Expr::Bits(0)));
        }
        *stmt = Stmt::If(room.clone(), [vec![stmt.clone()], otherwise]);
    }
}

/// Whether statements divide integers, which an idle point might do by zero.
fn may_stop(unit: &Unit, body: &[Stmt]) -> bool {
    fn divides(expr: &Expr) -> bool {
        matches!(expr, Expr::Apply(op, operands) if *op == Op::Div || operands.iter().any(divides))
    }
    unit.word != Word::F32 && any(body, &mut |stmt| matches!(stmt, Stmt::Assign(_, value) if divides(value)))
}

/// The positions of the axes that may be a side of a tile, in the order of `by_locality`.
fn usable_axes(unit: &Unit, nest: &Nest) -> Vec<usize> {
    let in_step = |axis: &&Loop| tile::runs_in_step(unit, &Loop { body: nest.point.body.clone(), ..axis.header() });
    let position = |axis: &Loop| nest.axes.iter().position(|other| other.counter == axis.counter);
    nest.by_locality(unit).into_iter().filter(in_step).filter_map(position).collect()
}
