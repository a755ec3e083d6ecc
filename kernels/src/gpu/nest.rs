//! Perfect nests of parallel loops, whose iterations become threads or blocks.

use super::Mapper;
use super::span::{Level, WARP};
use crate::analysis::owners::Owners;
use crate::analysis::work;
use crate::ir::*;
use crate::transform::tile;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Words in one of a GPU's cache lines.
pub const LINE_WORDS: u64 = 32;

/// A variable that is one digit of a number.
#[derive(Clone, Copy)]
pub struct Digit {
    pub var: Var,
    pub base: i64,
}

pub struct Nest {
    /// Without bodies or locals, outermost first.
    pub axes: Vec<Loop>,
    /// One iteration of all axes, as a loop that runs once.
    pub point: Loop,
}

impl Nest {
    pub fn of(unit: &mut Unit, mut repeat: Loop) -> Nest {
        let mut axes = Vec::new();
        let mut locals = Vec::new();
        loop {
            axes.push(repeat.header());
            // No value passes between the iterations of the inner loops, so each can have these to
            // itself.
            locals.append(&mut repeat.locals);
            if !repeat.only_child().is_some_and(|inner| inner.parallel) {
                return Nest { axes, point: unit.scope(locals, repeat.body) };
            }
            repeat = repeat.take_only_child();
        }
    }

    /// The points of a box that holds all iterations.
    pub fn points(&self, unit: &Unit) -> i64 {
        self.axes.iter().fold(1, |product, axis| product.saturating_mul(length(unit, axis)))
    }

    pub fn typical_points(&self, unit: &Unit) -> f64 {
        self.axes.iter().map(|axis| work::trips(unit, axis)).product()
    }

    /// The axes, with first the one along which neighbouring threads touch the fewest cache lines.
    pub fn by_locality(&self, unit: &Unit) -> Vec<&Loop> {
        let private = work::locals(&self.point);
        let spread = |axis: &Loop| words_apart(unit, &self.point.body, axis.counter, &private);
        let mut axes: Vec<_> = self.axes.iter().rev().map(|axis| (spread(axis), axis)).collect();
        axes.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        axes.into_iter().map(|(_, axis)| axis).collect()
    }

    /// The iteration with this number in the box, if there is one.
    pub fn at(&self, unit: &mut Unit, number: Form) -> Vec<Stmt> {
        let order = self.lengths(unit);
        let values = digits(&mut unit.vars, number, &order);
        self.iteration(unit, values)
    }

    /// The counters in the order of `by_locality`, each with the side of the box.
    pub fn lengths(&self, unit: &Unit) -> Vec<Digit> {
        let digit = |axis: &Loop| Digit { var: axis.counter, base: length(unit, axis) };
        self.by_locality(unit).into_iter().map(digit).collect()
    }

    /// The iteration at these values of the counters, if there is one.
    pub fn iteration(&self, unit: &mut Unit, mut rewrite: Rewrite) -> Vec<Stmt> {
        let mut room = Form::default();
        for axis in &self.axes {
            let left = rewrite.form(&mut unit.vars, &(axis.trips.clone() - axis.counter - 1));
            room = unit.vars.min(room, left);
        }
        let mut point = unit.empty_scope();
        rewrite.iteration(unit, &self.point, &mut point.body, &mut point.locals);
        guarded(unit, room, vec![Stmt::Loop(point)])
    }

    /// Keeps in a register each cell that an iteration updates in a loop, if no other access can be
    /// to that cell.
    pub fn hold_accumulators(&mut self, unit: &mut Unit) {
        let inner = counters(&self.point.body);
        let private = work::locals(&self.point);
        let mut offsets = FxHashMap::<ArrayId, FxHashSet<Form>>::default();
        let mut updated = BTreeMap::new();
        for stmt in &self.point.body {
            stmt.each_cell(&mut |cell, written| {
                offsets.entry(cell.array).or_default().insert(cell.offset.clone());
                if written && matches!(stmt, Stmt::Loop(_)) {
                    updated.insert(cell.array, cell.clone());
                }
            });
        }
        for (array, cell) in updated {
            let steady = !unit.vars.roots(&cell.offset).any(|root| inner.contains(&root));
            let outlives = array != OUTPUT && !private.contains(&array);
            let is_clear = |other: &Form| *other == cell.offset || unit.vars.differ(other, &cell.offset);
            if !outlives || !steady || !offsets[&array].iter().all(is_clear) {
                continue;
            }
            if !unit.is_inside(&cell) {
                continue;
            }
            let held = Cell { array: unit.add_array_like(array, 1), offset: 0.into() };
            for stmt in &mut self.point.body {
                stmt.each_cell_mut(&mut |other| {
                    if *other == cell {
                        other.clone_from(&held);
                    }
                });
            }
            self.point.locals.push(held.array);
            if !is_written_first(&self.point.body, &held) {
                self.point.body.insert(0, Stmt::Assign(held.clone(), Expr::Load(cell.clone())));
            }
            self.point.body.push(Stmt::Assign(cell, Expr::Load(held)));
        }
    }
}

/// Whether the first statement to touch a cell surely writes it, and does not read it.
fn is_written_first(body: &[Stmt], cell: &Cell) -> bool {
    for stmt in body {
        let mut uses = 0;
        stmt.each_cell(&mut |other, _| uses += usize::from(other == cell));
        if uses > 0 {
            return uses == 1 && matches!(stmt, Stmt::Assign(target, _) if target == cell);
        }
    }
    false
}

/// How far apart the accesses of two neighbouring iterations lie, summed, but for those to `private`
/// arrays. Anything past a cache line counts as one.
pub fn words_apart(unit: &Unit, body: &[Stmt], counter: Var, private: &[ArrayId]) -> f64 {
    let inside = |body: &Vec<Stmt>| words_apart(unit, body, counter, private);
    let one = |stmt: &Stmt| match stmt {
        Stmt::Loop(inner) => work::trips(unit, inner) * inside(&inner.body),
        Stmt::Assign(..) => {
            let mut total = 0;
            stmt.each_cell(&mut |cell, _| {
                if !private.contains(&cell.array) {
                    total += mean_stride(&unit.vars, &cell.offset, counter).min(LINE_WORDS);
                }
            });
            total as f64
        }
        _ => stmt.bodies().iter().map(inside).sum(),
    };
    body.iter().map(one).sum()
}

/// How far an offset moves with a step of a counter, over the first steps if that varies.
fn mean_stride(vars: &Vars, offset: &Form, counter: Var) -> u64 {
    if let Some(stride) = vars.stride(offset, counter) {
        return stride.unsigned_abs();
    }
    let at = |count| vars.evaluate_with(offset, &|var| if var == counter { count } else { vars.typical(&var.into()) });
    let steps = vars.range(counter).high.clamp(1, WARP);
    let distances = (0..steps).map(|count| at(count + 1).abs_diff(at(count)).min(LINE_WORDS));
    distances.sum::<u64>().div_ceil(steps as u64)
}

pub fn length(unit: &Unit, axis: &Loop) -> i64 {
    unit.vars.upper(&axis.trips).max(1)
}

/// Gives variables the digits of a number, least significant first. The last is not reduced.
pub fn digits(vars: &mut Vars, mut number: Form, order: &[Digit]) -> Rewrite {
    let mut rewrite = Rewrite::default();
    for (at, &Digit { var, base }) in order.iter().enumerate() {
        let is_last = at + 1 == order.len();
        let rest = if is_last { 0.into() } else { vars.quotient(number.clone(), base) };
        rewrite = rewrite.and(var, number - rest.clone() * base);
        number = rest;
    }
    rewrite
}

/// Statements that run only where `room` is not negative.
pub fn guarded(unit: &Unit, room: Form, body: Vec<Stmt>) -> Vec<Stmt> {
    if unit.vars.lower(&room) >= 0 { body } else { vec![Stmt::If(room, [body, Vec::new()])] }
}

impl Mapper<'_> {
    /// Cuts a parallel loop into several, where inner loops then add enough iterations to repay it.
    /// Arrays that pass values between the parts are added to `locals`.
    pub fn cut(&mut self, mut repeat: Loop, copies: f64, level: Level, locals: &mut Vec<ArrayId>) -> Vec<Loop> {
        let copies = copies * work::trips(self.unit, &repeat);
        let perfect = repeat.only_child().is_some_and(|inner| inner.parallel);
        let apart = match perfect {
            true => vec![true],
            false => self.spans().cut(&repeat, copies, level).apart,
        };
        let mut parts: Vec<Vec<Stmt>> = Vec::new();
        let mut last_is_open = false;
        for (stmt, apart) in std::mem::take(&mut repeat.body).into_iter().zip(apart) {
            match (stmt, parts.last_mut()) {
                (Stmt::Loop(inner), _) if apart => {
                    for part in self.cut(inner, copies, level, &mut repeat.locals) {
                        parts.push(vec![Stmt::Loop(part)]);
                    }
                }
                (stmt, Some(part)) if last_is_open => part.push(stmt),
                (stmt, _) => parts.push(vec![stmt]),
            }
            last_is_open = !apart;
        }

        let mut owners = Owners::default();
        for (number, part) in parts.iter().enumerate() {
            for stmt in part {
                owners.note(number, stmt);
            }
        }
        let passed = owners.passed(&repeat.locals);
        let mut all = parts.concat();
        tile::expand(self.unit, &mut all, &passed, repeat.counter);
        locals.extend(passed);

        let mut loops = Vec::new();
        for (number, part) in parts.iter().enumerate() {
            let body = all.drain(..part.len()).collect();
            let locals = owners.owned_by(number, &repeat.locals);
            loops.push(Loop { body, locals, ..repeat.header() });
        }
        loops
    }
}
