//! Which statements and iterations must keep their order.
//!
//! Two accesses depend on each other if they may touch one cell and one of them writes it. Results
//! stay the same to the bit under any reordering that keeps such pairs in order. Every "no" here is
//! a proof, and a "yes" may be doubt.
//!
//! Whether two offsets may be equal is a linear equation in bounded integers, which a short search
//! decides. A long search counts as a dependence. A `par` needs no search, since the language has
//! proved it parallel, and a loop that calls a function is taken to be serial.

use super::equation::Equation;
use crate::ir::*;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Pairs of accesses examined for one question.
const PAIRS: usize = 400_000;

/// Why the iterations of a loop must run in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    /// One iteration may touch a cell of this array that another writes.
    Array(ArrayId),
    /// The body calls a function, which is not looked into.
    Call,
}

/// When the second of two dependent statements runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    SameIteration,
    /// Or perhaps in the same one.
    LaterIteration,
}

struct Access<'a> {
    offset: &'a Form,
    written: bool,
    /// The number of the statement in its list.
    statement: usize,
}

type Accesses<'a> = BTreeMap<ArrayId, Vec<Access<'a>>>;

/// An offset as the sum of two parts.
struct RowAndColumn {
    row_start: Form,
    column: Form,
}

/// The comparison of two moments in a run of some statements.
struct Moments<'a> {
    unit: &'a Unit,
    /// The counters that may differ between the two.
    varying: FxHashSet<Var>,
    /// Arrays that do not outlive a loop inside the statements.
    hidden: FxHashSet<ArrayId>,
}

pub fn is_parallel(unit: &Unit, repeat: &Loop) -> bool {
    carried(unit, repeat, None).is_none()
}

/// What orders the iterations of a loop, if anything. With `across`, an enclosing loop, different
/// iterations must stay apart even when taken from different iterations of that one, which lets the
/// two be interchanged.
pub fn carried(unit: &Unit, repeat: &Loop, across: Option<&Loop>) -> Option<Carried> {
    if has_call(&repeat.body) {
        return Some(Carried::Call);
    }
    let mut moments = Moments::of(unit, &repeat.body);
    moments.varying.insert(repeat.counter);
    if let Some(outer) = across {
        moments.varying.insert(outer.counter);
    }
    moments.hidden.extend(&repeat.locals);
    let mut pairs = 0;
    for (array, mut accesses) in moments.accesses(&repeat.body) {
        // Of the accesses at one offset, a write is the one kept.
        accesses.sort_unstable_by_key(|access| (access.offset, !access.written));
        accesses.dedup_by_key(|access| access.offset);
        // Vector code cannot store to one cell from all its lanes, even where a test lets only one through.
        let moves = |write: &Access| unit.vars.follows(write.offset, repeat.counter);
        if repeat.is_par && across.is_none() && writes(&accesses).all(moves) {
            continue;
        }
        let counter = Some(repeat.counter);
        let later = |a: &Access, b: &Access| moments.may_meet(array, a.offset, b.offset, counter);
        for write in writes(&accesses) {
            pairs += accesses.len();
            let meets = |other| later(write, other) || later(other, write);
            if pairs > PAIRS || accesses.iter().any(meets) {
                return Some(Carried::Array(array));
            }
        }
    }
    None
}

/// A node for each statement of a loop's body, and an edge wherever one must run before another.
/// `None` if the body is beyond analysis.
pub fn graph(unit: &Unit, repeat: &Loop) -> Option<DiGraph<(), Distance>> {
    let same_iteration = Moments::of(unit, &repeat.body);
    let accesses = same_iteration.accesses(&repeat.body);
    let pairs: usize = accesses.values().map(|all| all.len() * writes(all).count()).sum();
    if has_call(&repeat.body) || pairs > PAIRS {
        return None;
    }
    let mut any_iterations = Moments::of(unit, &repeat.body);
    any_iterations.varying.insert(repeat.counter);

    let mut edges = FxHashMap::default();
    for (&array, accesses) in &accesses {
        let outlives = !repeat.locals.contains(&array);
        let mut join = |from: &Access, to: &Access| {
            let edge = (from.statement, to.statement);
            let known = edges.get(&edge).copied();
            let meet = |moments: &Moments, later| moments.may_meet(array, from.offset, to.offset, later);
            let may_be_news = outlives && known != Some(Distance::LaterIteration);
            let goes_forward = from.statement < to.statement;
            if may_be_news && meet(&any_iterations, Some(repeat.counter)) {
                edges.insert(edge, Distance::LaterIteration);
            } else if goes_forward && known.is_none() && meet(&same_iteration, None) {
                edges.insert(edge, Distance::SameIteration);
            }
        };
        for write in writes(accesses) {
            for other in accesses {
                join(write, other);
                join(other, write);
            }
        }
    }

    let mut graph = DiGraph::new();
    for _ in &repeat.body {
        graph.add_node(());
    }
    for ((from, to), distance) in edges {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), distance);
    }
    Some(graph)
}

/// Whether two lists of statements, in the same iteration of all loops around them, must keep their
/// order.
pub fn conflict(unit: &Unit, first: &[Stmt], second: &[Stmt]) -> bool {
    if has_call(first) || has_call(second) {
        return true;
    }
    let mut moments = Moments::of(unit, first);
    moments.varying.extend(counters(second));
    let in_second = moments.accesses(second);
    for (array, accesses) in moments.accesses(first) {
        let Some(others) = in_second.get(&array) else { continue };
        let pairs = accesses.iter().flat_map(|a| others.iter().map(move |b| (a, b)));
        for (count, (a, b)) in pairs.enumerate() {
            let one_writes = a.written || b.written;
            if count > PAIRS || (one_writes && moments.may_meet(array, a.offset, b.offset, None)) {
                return true;
            }
        }
    }
    false
}

fn writes<'a, 'b>(accesses: &'a [Access<'b>]) -> impl Iterator<Item = &'a Access<'b>> {
    accesses.iter().filter(|access| access.written)
}

impl<'a> Moments<'a> {
    fn of(unit: &'a Unit, body: &[Stmt]) -> Moments<'a> {
        let hidden = FxHashSet::from_iter([OUTPUT]);
        let mut moments = Moments { unit, varying: FxHashSet::default(), hidden };
        each(body, &mut |stmt| {
            if let Stmt::Loop(inner) = stmt {
                moments.varying.insert(inner.counter);
                moments.hidden.extend(&inner.locals);
            }
        });
        moments
    }

    fn accesses<'b>(&self, body: &'b [Stmt]) -> Accesses<'b> {
        let mut accesses = Accesses::new();
        let mut seen = FxHashSet::default();
        for (at, stmt) in body.iter().enumerate() {
            stmt.each_cell(&mut |cell, written| {
                if !self.hidden.contains(&cell.array) && seen.insert((cell, written, at)) {
                    let access = Access { offset: &cell.offset, written, statement: at };
                    accesses.entry(cell.array).or_default().push(access);
                }
            });
        }
        accesses
    }

    /// Whether `a` may equal `b`, which with `later` is taken at a greater value of that counter.
    fn may_meet(&self, array: ArrayId, a: &Form, b: &Form, later: Option<Var>) -> bool {
        if !self.may_equal(a, b, later) {
            return false;
        }
        // A box around a ragged tile overshoots the end of its row. Rows and columns, compared
        // apart, do not.
        let (Some(a), Some(b)) = (self.split(array, a), self.split(array, b)) else { return true };
        let same_row = self.may_equal(&a.row_start, &b.row_start, later);
        same_row && self.may_equal(&a.column, &b.column, later)
    }

    /// Only if the column provably stays within its row.
    fn split(&self, array: ArrayId, offset: &Form) -> Option<RowAndColumn> {
        let Array { row, words, .. } = *self.unit.array(array);
        if row <= 1 || row >= words {
            return None;
        }
        let mut column = Form::from(offset.constant);
        for &(var, factor) in offset.terms() {
            column = column + Form::from(var) * (factor % row);
        }
        let range = self.unit.vars.bounds(&column);
        let whole_rows = range.low.div_euclid(row);
        if range.high.div_euclid(row) != whole_rows {
            return None;
        }
        let column = column - whole_rows * row;
        Some(RowAndColumn { row_start: offset.clone() - &column, column })
    }

    /// Sets up `a - b = 0`. A variable that may differ between the moments has an unknown for each
    /// of them.
    fn may_equal(&self, a: &Form, b: &Form, later: Option<Var>) -> bool {
        let vars = &self.unit.vars;
        if later.is_some_and(|counter| vars.range(counter).high == 0) {
            return false;
        }
        let mut equation = Equation::new(i128::from(a.constant) - i128::from(b.constant));
        let mut permuted = None;
        for var in a.vars().chain(b.vars().filter(|&var| a.coefficient(var) == 0)) {
            let in_a = i128::from(a.coefficient(var));
            let in_b = i128::from(b.coefficient(var));
            let range = vars.range(var);
            let is_permuted = || later.is_some_and(|counter| self.permutes(var, counter));
            if Some(var) == later && in_a == in_b {
                // Only the distance between the two moments counts.
                equation.add(-in_b, Interval { low: 1, ..range });
            } else if Some(var) == later {
                equation.add(in_a, Interval { high: range.high - 1, ..range });
                equation.add(-in_b, Interval { low: 1, ..range });
            } else if in_a == in_b && permuted.is_none() && is_permuted() {
                // Its two values differ, in either direction.
                permuted = Some((in_a, Interval { low: 1, high: range.high - range.low }));
            } else if vars.roots(&var.into()).any(|root| self.varying.contains(&root)) {
                equation.add(in_a, range);
                equation.add(-in_b, range);
            } else {
                equation.add(in_a - in_b, range);
            }
        }
        let Some((coefficient, distance)) = permuted else { return equation.may_hold() };
        [coefficient, -coefficient].into_iter().any(|coefficient| {
            let mut equation = equation.clone();
            equation.add(coefficient, distance);
            equation.may_hold()
        })
    }

    /// Whether a variable is a bijective map of a counter, and so differs wherever the counter
    /// does.
    fn permutes(&self, var: Var, counter: Var) -> bool {
        let vars = &self.unit.vars;
        let Definition::Map(_, index, mask, size) = vars.definition(var) else { return false };
        let fixed = |form: &Form| !vars.roots(form).any(|root| self.varying.contains(&root));
        let within = vars.lower(index) >= 0 && vars.upper(index) < *size;
        index.coefficient(counter) != 0 && within && fixed(&index.without(counter)) && fixed(mask)
    }
}

#[cfg(test)]
mod tests;
