//! Recognises a product: a nest of two parallel loops, over rows and columns, whose inner loops read
//! nothing that follows both.

use super::{dependence, work};
use crate::ir::*;

/// Whether a loop is the rows of a product, with at least so many rows, columns and instructions
/// for each cell.
pub fn is_product(unit: &Unit, rows: &Loop, least_side: i64) -> bool {
    let Some(columns) = rows.only_child() else { return false };
    let is_long = |repeat: &Loop| repeat.trips.fixed().is_some_and(|trips| trips >= least_side);
    if !is_long(rows) || !is_long(columns) || !rows.locals.is_empty() || columns.is_innermost() {
        return false;
    }
    let cell = Body { unit, counters: [rows.counter, columns.counter], locals: work::locals(columns) };
    work::of(unit, &columns.body) >= least_side as f64
        && cell.locals.iter().all(|&local| unit.array(local).words == 1)
        && cell.is_regular(&columns.body, false)
        && dependence::is_parallel(unit, rows)
        && dependence::is_parallel(unit, columns)
}

/// The statements that compute one cell.
struct Body<'a> {
    unit: &'a Unit,
    counters: [Var; 2],
    locals: Vec<ArrayId>,
}

impl Body<'_> {
    fn counters_followed(&self, form: &Form) -> usize {
        self.counters.iter().filter(|&&counter| self.unit.vars.follows(form, counter)).count()
    }

    /// Whether there are only loops that every cell runs alike, and assignments. Those in a loop
    /// may touch only locals, and operands that a whole row or column shares.
    fn is_regular(&self, body: &[Stmt], is_in_loop: bool) -> bool {
        body.iter().all(|stmt| match stmt {
            Stmt::Assign(..) => !is_in_loop || self.shares_operands(stmt),
            Stmt::Loop(inner) => self.counters_followed(&inner.trips) == 0 && self.is_regular(&inner.body, true),
            _ => false,
        })
    }

    fn shares_operands(&self, assignment: &Stmt) -> bool {
        let mut shares = true;
        assignment.each_cell(&mut |cell, written| {
            shares &= self.locals.contains(&cell.array) || (!written && self.counters_followed(&cell.offset) < 2);
        });
        shares
    }
}
