//! Walks over statements and expressions.

use super::*;
use rustc_hash::{FxHashMap, FxHashSet};

impl Stmt {
    pub fn as_loop(&self) -> Option<&Loop> {
        if let Stmt::Loop(repeat) = self { Some(repeat) } else { None }
    }

    pub fn bodies(&self) -> &[Vec<Stmt>] {
        match self {
            Stmt::Loop(repeat) => std::slice::from_ref(&repeat.body),
            Stmt::If(_, arms) => arms,
            Stmt::Mode(_, arms) => arms,
            _ => &[],
        }
    }

    pub fn bodies_mut(&mut self) -> &mut [Vec<Stmt>] {
        match self {
            Stmt::Loop(repeat) => std::slice::from_mut(&mut repeat.body),
            Stmt::If(_, arms) => arms,
            Stmt::Mode(_, arms) => arms,
            _ => &mut [],
        }
    }

    /// Visits the cells of this statement and of those inside it, saying of each whether it is
    /// written.
    pub fn each_cell<'a>(&'a self, visit: &mut impl FnMut(&'a Cell, bool)) {
        match self {
            Stmt::Assign(target, value) => {
                value.each_load(&mut |cell| visit(cell, false));
                visit(target, true);
            }
            Stmt::Mode(selector, _) => visit(selector, false),
            _ => {}
        }
        for stmt in self.bodies().iter().flatten() {
            stmt.each_cell(visit);
        }
    }

    pub fn each_cell_mut(&mut self, visit: &mut impl FnMut(&mut Cell)) {
        match self {
            Stmt::Assign(target, value) => {
                value.each_leaf_mut(&mut |leaf| {
                    if let Expr::Load(cell) = leaf {
                        visit(cell);
                    }
                });
                visit(target);
            }
            Stmt::Mode(selector, _) => visit(selector),
            _ => {}
        }
        for stmt in self.bodies_mut().iter_mut().flatten() {
            stmt.each_cell_mut(visit);
        }
    }

    /// Replaces each cell that is a key of `moves`.
    pub fn move_cells(&mut self, moves: &FxHashMap<Cell, Cell>) {
        self.each_cell_mut(&mut |cell| {
            if let Some(moved) = moves.get(cell) {
                cell.clone_from(moved);
            }
        });
    }

    /// Visits the forms of this statement and of those inside it.
    pub fn each_form<'a>(&'a self, visit: &mut impl FnMut(&'a Form)) {
        self.each_own_form(visit);
        for stmt in self.bodies().iter().flatten() {
            stmt.each_form(visit);
        }
    }

    /// The same, without those inside it.
    pub fn each_own_form<'a>(&'a self, visit: &mut impl FnMut(&'a Form)) {
        match self {
            Stmt::Assign(target, value) => {
                value.each_leaf(&mut |leaf| match leaf {
                    Expr::Load(cell) => visit(&cell.offset),
                    Expr::Raw(form) | Expr::Integer(form) => visit(form),
                    Expr::Real(ramp) => ramp.each_value(visit),
                    _ => {}
                });
                visit(&target.offset);
            }
            Stmt::Loop(repeat) => visit(&repeat.trips),
            Stmt::If(test, _) => visit(test),
            Stmt::Mode(selector, _) => visit(&selector.offset),
            Stmt::Call(_, arguments) => {
                for argument in arguments {
                    visit(argument);
                }
            }
            Stmt::Barrier => {}
        }
    }
}

impl Expr {
    pub fn each_leaf<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match self {
            Expr::Apply(_, operands) => {
                for operand in operands {
                    operand.each_leaf(visit);
                }
            }
            leaf => visit(leaf),
        }
    }

    pub fn each_leaf_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        match self {
            Expr::Apply(_, operands) => {
                for operand in operands {
                    operand.each_leaf_mut(visit);
                }
            }
            leaf => visit(leaf),
        }
    }

    pub fn each_load<'a>(&'a self, visit: &mut impl FnMut(&'a Cell)) {
        self.each_leaf(&mut |leaf| {
            if let Expr::Load(cell) = leaf {
                visit(cell);
            }
        });
    }

    pub fn operators(&self) -> usize {
        match self {
            Expr::Apply(_, operands) => 1 + operands.iter().map(Expr::operators).sum::<usize>(),
            _ => 0,
        }
    }
}

/// Whether any statement of a list, at any depth, passes a test.
pub fn any<'a>(body: &'a [Stmt], test: &mut impl FnMut(&'a Stmt) -> bool) -> bool {
    body.iter().any(|stmt| test(stmt) || stmt.bodies().iter().any(|body| any(body, test)))
}

/// Visits every statement of a list, each before those inside it.
pub fn each<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    any(body, &mut |stmt| {
        visit(stmt);
        false
    });
}

/// Visits the loops of a list that are inside no other of them.
pub fn each_outermost_loop(body: &mut [Stmt], visit: &mut impl FnMut(&mut Loop)) {
    for stmt in body {
        match stmt {
            Stmt::Loop(repeat) => visit(repeat),
            _ => {
                for arm in stmt.bodies_mut() {
                    each_outermost_loop(arm, visit);
                }
            }
        }
    }
}

pub fn has_call(body: &[Stmt]) -> bool {
    any(body, &mut |stmt| matches!(stmt, Stmt::Call(..)))
}

/// The counters of all loops in a list.
pub fn counters(body: &[Stmt]) -> FxHashSet<Var> {
    let mut counters = FxHashSet::default();
    each(body, &mut |stmt| {
        if let Stmt::Loop(repeat) = stmt {
            counters.insert(repeat.counter);
        }
    });
    counters
}

pub fn written_arrays(body: &[Stmt]) -> FxHashSet<ArrayId> {
    let mut arrays = FxHashSet::default();
    for stmt in body {
        stmt.each_cell(&mut |cell, written| {
            if written {
                arrays.insert(cell.array);
            }
        });
    }
    arrays
}
