//! Perfect nests of parallel loops, whose iterations become threads or blocks.

use super::Mapper;
use super::span::Level;
use crate::analysis::work;
use crate::ir::*;
use crate::transform::tile;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

pub struct Nest {
    /// Without bodies or locals, outermost first.
    pub axes: Vec<Loop>,
    /// One iteration of all axes, as a loop that runs once.
    pub point: Loop,
}

impl Nest {
    pub fn of(unit: &mut Unit, mut repeat: Loop) -> Nest {
        let (mut axes, mut locals) = (Vec::new(), Vec::new());
        loop {
            axes.push(repeat.header());
            // No value passes between the iterations of the inner loops, so each can have these to itself.
            locals.append(&mut repeat.locals);
            if !repeat.only_child().is_some_and(|inner| inner.parallel) {
                return Nest { axes, point: unit.scope(locals, repeat.body) };
            }
            let Some(Stmt::Loop(inner)) = repeat.body.pop() else { unreachable!("it has one child") };
            repeat = inner;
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
        fn lines(unit: &Unit, body: &[Stmt], counter: Var, private: &[ArrayId]) -> f64 {
            let one = |stmt: &Stmt| match stmt {
                Stmt::Loop(inner) => work::trips(unit, inner) * lines(unit, &inner.body, counter, private),
                Stmt::Assign(..) => {
                    let mut total = 0;
                    stmt.each_cell(&mut |cell, _| {
                        let stride =
                            unit.vars.stride(&cell.offset, counter).map_or(32, |stride| stride.unsigned_abs().min(32));
                        total += if private.contains(&cell.array) { 0 } else { stride };
                    });
                    total as f64
                }
                _ => stmt.bodies().iter().map(|arm| lines(unit, arm, counter, private)).sum(),
            };
            body.iter().map(one).sum()
        }
        let private = work::locals(&self.point);
        let mut axes: Vec<_> =
            self.axes.iter().rev().map(|axis| (lines(unit, &self.point.body, axis.counter, &private), axis)).collect();
        axes.sort_by(|a, b| a.0.total_cmp(&b.0));
        axes.into_iter().map(|(_, axis)| axis).collect()
    }

    /// The iteration with this number in the box, if there is one.
    pub fn at(&self, unit: &mut Unit, number: Form) -> Vec<Stmt> {
        let order = self.lengths(unit);
        let values = digits(&mut unit.vars, number, &order);
        self.iteration(unit, values)
    }

    /// The counters in the order of `by_locality`, each with the side of the box.
    pub fn lengths(&self, unit: &Unit) -> Vec<(Var, i64)> {
        self.by_locality(unit).iter().map(|axis| (axis.counter, length(unit, axis))).collect()
    }

    /// The iteration at these values of the counters, if there is one.
    pub fn iteration(&self, unit: &mut Unit, mut rewrite: Rewrite) -> Vec<Stmt> {
        let mut room = Form::default();
        for axis in &self.axes {
            let left = rewrite.form(&mut unit.vars, &(axis.trips.clone() - axis.counter - 1));
            room = unit.vars.min(room, left);
        }
        let mut point = unit.scope(Vec::new(), Vec::new());
        rewrite.iteration(unit, &self.point, &mut point.body, &mut point.locals);
        guarded(unit, room, vec![Stmt::Loop(point)])
    }

    /// Keeps in a register each cell that an iteration updates in a loop, if no other access can be to that cell.
    pub fn hold_accumulators(&mut self, unit: &mut Unit) {
        let (inner, private) = (counters(&self.point.body), work::locals(&self.point));
        let (mut offsets, mut updated) = (FxHashMap::<ArrayId, FxHashSet<Form>>::default(), BTreeMap::new());
        for stmt in &self.point.body {
            stmt.each_cell(&mut |cell, written| {
                offsets.entry(cell.array).or_default().insert(cell.offset.clone());
                updated.extend((written && matches!(stmt, Stmt::Loop(_))).then(|| (cell.array, cell.clone())));
            });
        }
        for (array, cell) in updated {
            let steady = !unit.vars.roots(&cell.offset).any(|root| inner.contains(&root));
            let alone =
                || offsets[&array].iter().all(|other| *other == cell.offset || unit.vars.differ(other, &cell.offset));
            if array == OUTPUT || private.contains(&array) || !steady || !alone() || !unit.is_inside(&cell) {
                continue;
            }
            let held = Cell { array: unit.add_array(unit.array(array).name.clone(), 1), offset: 0.into() };
            for stmt in &mut self.point.body {
                stmt.each_cell_mut(&mut |other| {
                    if *other == cell {
                        other.clone_from(&held);
                    }
                });
            }
            self.point.locals.push(held.array);
            self.point.body.insert(0, Stmt::Assign(held.clone(), Expr::Load(cell.clone())));
            self.point.body.push(Stmt::Assign(cell, Expr::Load(held)));
        }
    }
}

pub fn length(unit: &Unit, axis: &Loop) -> i64 {
    unit.vars.upper(&axis.trips).max(1)
}

/// Gives variables the digits of a number, least significant first, each with its base. The last is not reduced.
pub fn digits(vars: &mut Vars, mut number: Form, order: &[(Var, i64)]) -> Rewrite {
    let mut rewrite = Rewrite::default();
    for (at, &(var, base)) in order.iter().enumerate() {
        let rest = if at + 1 == order.len() { 0.into() } else { vars.quotient(number.clone(), base) };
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
    /// Cuts a parallel loop into several, where inner loops then add enough iterations to repay it. Arrays that pass
    /// values between the parts are added to `locals`.
    pub fn cut(&mut self, mut repeat: Loop, copies: f64, level: Level, locals: &mut Vec<ArrayId>) -> Vec<Loop> {
        let copies = copies * work::trips(self.unit, &repeat);
        let perfect = repeat.only_child().is_some_and(|inner| inner.parallel);
        let apart = if perfect { vec![true] } else { self.spans().cut(&repeat, copies, level).1 };
        let (mut parts, mut open) = (Vec::<Vec<Stmt>>::new(), false);
        for (stmt, apart) in std::mem::take(&mut repeat.body).into_iter().zip(apart) {
            match (stmt, parts.last_mut()) {
                (Stmt::Loop(inner), _) if apart => parts.extend(
                    self.cut(inner, copies, level, &mut repeat.locals).into_iter().map(|part| vec![Stmt::Loop(part)]),
                ),
                (stmt, Some(part)) if open => part.push(stmt),
                (stmt, _) => parts.push(vec![stmt]),
            }
            open = !apart;
        }
        let mut owners = FxHashMap::default();
        for (at, part) in parts.iter().enumerate() {
            part.iter().for_each(|stmt| {
                stmt.each_cell(&mut |cell, _| {
                    _ = owners.entry(cell.array).or_insert(Some(at)).take_if(|owner| *owner != at)
                })
            });
        }
        let owned =
            |owner| repeat.locals.iter().copied().filter(|local| owners.get(local) == Some(&owner)).collect::<Vec<_>>();
        let passed = owned(None);
        let lengths: Vec<usize> = parts.iter().map(Vec::len).collect();
        let mut all = parts.concat();
        tile::expand(self.unit, &mut all, &passed, repeat.counter);
        locals.extend(passed);
        let part =
            |(at, length)| Loop { body: all.drain(..length).collect(), locals: owned(Some(at)), ..repeat.header() };
        lengths.into_iter().enumerate().map(part).collect()
    }
}
