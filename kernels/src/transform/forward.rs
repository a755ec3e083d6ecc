//! Reads a local array's cells from where they were copied, if the copy is all that ever writes it.
//!
//! A schedule copies operands to bring them near the core. On a GPU such a copy ties the loops around it to one thread
//! or block, and the back end makes its own copies where they pay.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A perfect nest around `target = source`.
struct Copy {
    target: Cell,
    source: Cell,
    /// The counters, each with its stride in the target, longest first. They are the digits of a position there.
    digits: Vec<(Var, i64)>,
}

/// Which statements of a body touch an array.
#[derive(Default)]
struct Uses {
    writers: Vec<usize>,
    readers: Vec<usize>,
}

pub fn forward_copies(unit: &mut Unit, repeat: &mut Loop) {
    if !repeat.locals.is_empty() && !has_call(&repeat.body) {
        forward_locals(unit, repeat);
    }
    each_outermost_loop(&mut repeat.body, &mut |inner| forward_copies(unit, inner));
}

fn forward_locals(unit: &mut Unit, repeat: &mut Loop) {
    let mut uses = FxHashMap::<ArrayId, Uses>::default();
    for (at, stmt) in repeat.body.iter().enumerate() {
        stmt.each_cell(&mut |cell, written| {
            let Uses { writers, readers } = uses.entry(cell.array).or_default();
            let list = if written { writers } else { readers };
            list.extend((list.last() != Some(&at)).then_some(at));
        });
    }
    let mut gone = FxHashSet::default();
    for at in 0..repeat.body.len() {
        let Some(copy) = Copy::of(unit, &repeat.body[at]) else { continue };
        let (Uses { writers, readers }, source) = (&uses[&copy.target.array], &uses[&copy.source.array]);
        let Some((&first, &last)) = readers.first().zip(readers.last()) else { continue };
        let steady = !source.writers.iter().any(|writer| (at..=last).contains(writer));
        if writers != &[at] || first <= at || !steady || !repeat.locals.contains(&copy.target.array) {
            continue;
        }
        let (mut origins, mut plain) = (FxHashMap::default(), true);
        for &reader in readers {
            repeat.body[reader].each_cell(&mut |cell, _| {
                if plain && cell.array == copy.target.array {
                    let origin = copy.origin(&mut unit.vars, &cell.offset);
                    plain = origin.map(|origin| origins.insert(cell.clone(), origin)).is_some();
                }
            });
        }
        for &reader in readers.iter().filter(|_| plain) {
            repeat.body[reader]
                .each_cell_mut(&mut |cell| origins.get(cell).into_iter().for_each(|to| cell.clone_from(to)));
        }
        gone.extend(plain.then_some(at));
    }
    let mut positions = 0..;
    repeat.body.retain(|_| positions.next().is_some_and(|at| !gone.contains(&at)));
}

impl Copy {
    fn of(unit: &Unit, mut stmt: &Stmt) -> Option<Copy> {
        let mut counters = Vec::new();
        while let Stmt::Loop(Loop { counter, body, .. }) = stmt {
            counters.push(*counter);
            let [only] = &body[..] else { return None };
            stmt = only;
        }
        let Stmt::Assign(target, Expr::Load(source)) = stmt else { return None };
        let stride = |&counter: &Var| Some((counter, unit.vars.stride(&target.offset, counter)?));
        let mut digits = counters.iter().map(stride).collect::<Option<Vec<_>>>()?;
        digits.sort_by_key(|digit| digit.1);
        let mut reach = 0i64;
        for &(counter, stride) in &digits {
            (stride > reach).then_some(())?;
            reach = reach.checked_add(stride.checked_mul(unit.vars.range(counter).high)?)?;
        }
        digits.reverse();
        // A lone cell is best left in a register.
        (reach > 0).then(|| Copy { target: target.clone(), source: source.clone(), digits })
    }

    /// The cell that was copied to this offset, if it takes no division to find.
    fn origin(&self, vars: &mut Vars, offset: &Form) -> Option<Cell> {
        let start = self.digits.iter().fold(self.target.offset.clone(), |form, digit| form.without(digit.0));
        let (position, mut values) = (offset.clone() - start, Rewrite::default());
        let mut rest = position.clone();
        for &(counter, stride) in &self.digits {
            let digit = vars.quotient(rest.clone(), stride);
            digit.vars().all(|var| position.coefficient(var) != 0).then_some(())?;
            rest = rest - digit.clone() * stride;
            values = values.and(counter, digit);
        }
        Some(Cell { array: self.source.array, offset: values.form(vars, &self.source.offset) })
    }
}
