//! Cuts a loop where a test of its counter changes, as `if k == 0` does, so that neither part needs the test.
//! A ragged last tile is cut off likewise, which gives the loops over the others constant lengths.

use crate::analysis::work;
use crate::ir::*;

/// The largest body that is copied.
const SIZE: usize = 200;
/// Iterations searched, at each end of a loop, for the change.
const SEARCH: i64 = 64;

pub fn peel(unit: &mut Unit, body: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>) {
    for mut stmt in std::mem::take(body) {
        let Stmt::Loop(mut repeat) = stmt else {
            stmt.bodies_mut().iter_mut().for_each(|arm| peel(unit, arm, locals));
            body.push(stmt);
            continue;
        };
        peel(unit, &mut repeat.body, &mut repeat.locals);
        let mut parts = vec![Stmt::Loop(repeat)];
        // At most a first part, a middle and a last.
        for _ in 0..2 {
            let Some(Stmt::Loop(last)) = parts.last() else { break };
            let Some(cut) = cut_point(unit, last) else { break };
            let (last, mut both) = (last.clone(), Vec::new());
            let head = unit.vars.min(last.trips.clone(), cut.into());
            for (start, trips) in [(0, head), (cut, last.trips.clone() - cut)] {
                let frame = unit.new_loop(trips, last.span);
                let part = Rewrite::of(last.counter, Form::from(frame.counter) + start).fill(unit, &last, frame);
                Rewrite::default().body(unit, &[Stmt::Loop(part)], &mut both, locals);
            }
            parts.splice(parts.len() - 1.., both);
        }
        body.extend(parts);
    }
}

/// The first iteration at which a test or a length that follows this loop alone changes, if it changes no more than twice.
fn cut_point(unit: &Unit, repeat: &Loop) -> Option<i64> {
    let (vars, mut cut) = (&unit.vars, None);
    let last = vars.range(repeat.counter).high;
    any(&repeat.body, &mut |stmt| {
        let (Stmt::If(form, _) | Stmt::Loop(Loop { trips: form, .. })) = stmt else { return false };
        if form.as_constant().is_none() && vars.roots(form).all(|root| root == repeat.counter) {
            let outcome = |value: i64| if matches!(stmt, Stmt::If(..)) { (value >= 0).into() } else { value };
            let holds = |count: i64| outcome(vars.evaluate_with(form, &|_| count));
            let ends = (1..=last.min(SEARCH)).chain((last - SEARCH).max(SEARCH + 1)..=last);
            let changes: Vec<i64> = ends.filter(|&count| holds(count) != holds(count - 1)).collect();
            cut = changes.first().copied().filter(|_| changes.len() <= 2);
        }
        cut.is_some()
    });
    cut.filter(|_| work::size(&repeat.body) <= SIZE)
}
