//! Rough sizes, for choices that affect speed alone.

use crate::ir::*;

/// Instructions run, with each loop at its typical length.
pub fn of(unit: &Unit, body: &[Stmt]) -> f64 {
    body.iter().map(|stmt| of_stmt(unit, stmt)).sum()
}

pub fn of_stmt(unit: &Unit, stmt: &Stmt) -> f64 {
    match stmt {
        Stmt::Assign(_, value) => value.operators().max(1) as f64,
        Stmt::Loop(repeat) => trips(unit, repeat) * of(unit, &repeat.body),
        Stmt::Call(function, _) => unit.functions[*function].work,
        _ => stmt.bodies().iter().map(|body| of(unit, body)).fold(1.0, f64::max),
    }
}

pub fn trips(unit: &Unit, repeat: &Loop) -> f64 {
    unit.vars.typical(&repeat.trips).max(unit.vars.upper(&repeat.trips) / 4).max(1) as f64
}

/// Instructions to compile.
pub fn size(body: &[Stmt]) -> usize {
    let one = |stmt: &Stmt| match stmt {
        Stmt::Assign(_, value) => value.operators().max(1),
        Stmt::Loop(Loop { style: Style::Unrolled, trips, body, .. }) => trips.constant as usize * size(body),
        _ => 2 + stmt.bodies().iter().map(|body| size(body)).sum::<usize>(),
    };
    body.iter().map(one).sum()
}

pub fn words(unit: &Unit, arrays: &[ArrayId]) -> i64 {
    arrays.iter().fold(0, |sum, &array| sum.saturating_add(unit.array(array).words))
}

/// The words of the locals of a loop and of all loops inside it.
pub fn local_words(unit: &Unit, repeat: &Loop) -> i64 {
    let mut total = words(unit, &repeat.locals);
    each(&repeat.body, &mut |stmt| {
        if let Stmt::Loop(inner) = stmt {
            total = total.saturating_add(words(unit, &inner.locals));
        }
    });
    total
}
