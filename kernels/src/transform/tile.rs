//! Ways to cut a loop, and to move a short parallel one inwards.

use crate::analysis::{dependence, work};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The longest loop that `unroll` takes.
pub const UNROLLED_TRIPS: f64 = 16.0;
/// An inner loop this long is not collapsed, so that the product of the trips cannot overflow.
const UNCOLLAPSED_TRIPS: i64 = 1 << 32;

/// A loop over strips of `length` iterations, of which the last may be short. Its body is the loop
/// over one strip.
pub fn strips(unit: &mut Unit, repeat: &Loop, length: i64) -> Loop {
    let count = unit.vars.quotient(repeat.trips.clone() + (length - 1), length);
    let mut outer = Loop { is_par: repeat.is_par, ..unit.new_loop(count, repeat.span) };
    let start = Form::from(outer.counter) * length;
    let trips = unit.vars.min(repeat.trips.clone() - &start, length.into());
    outer.body.push(Stmt::Loop(part(unit, repeat, start, trips)));
    outer
}

/// A loop over the whole strips, as from `strips`, and a loop over the iterations left, unless none
/// ever are.
pub fn whole_strips(unit: &mut Unit, repeat: &Loop, length: i64) -> (Loop, Option<Loop>) {
    let trips = unit.vars.max(repeat.trips.clone(), 0.into());
    let count = unit.vars.quotient(trips.clone(), length);
    let mut outer = unit.new_loop(count.clone(), repeat.span);
    let start = Form::from(outer.counter) * length;
    outer.body.push(Stmt::Loop(part(unit, repeat, start, length.into())));
    let left = trips - count.clone() * length;
    if unit.vars.upper(&left) <= 0 {
        return (outer, None);
    }
    (outer, Some(part(unit, repeat, count * length, left)))
}

/// A copy that runs `trips` iterations from `start`.
pub fn part(unit: &mut Unit, repeat: &Loop, start: Form, trips: Form) -> Loop {
    let shell = Loop { is_par: repeat.is_par, ..unit.new_loop(trips, repeat.span) };
    Rewrite::of(repeat.counter, start + shell.counter).fill(unit, repeat, shell)
}

/// Whether all iterations take the same path through the body, so that they can run in step.
pub fn runs_in_step(unit: &Unit, repeat: &Loop) -> bool {
    let mut is_ragged =
        |stmt: &Stmt| stmt.as_loop().is_some_and(|inner| unit.vars.follows(&inner.trips, repeat.counter));
    branches_alike(unit, repeat) && !any(&repeat.body, &mut is_ragged)
}

/// Whether all iterations take the same path, but for the lengths of the loops inside.
pub fn branches_alike(unit: &Unit, repeat: &Loop) -> bool {
    !any(&repeat.body, &mut |stmt| match stmt {
        Stmt::If(test, _) => unit.vars.follows(test, repeat.counter),
        _ => !matches!(stmt, Stmt::Loop(_) | Stmt::Assign(..)),
    })
}

/// Gives each iteration its own part of some arrays that were local to it.
pub fn expand(unit: &mut Unit, body: &mut [Stmt], arrays: &[ArrayId], counter: Var) {
    let with_words = |&array: &ArrayId| (array, unit.array(array).words);
    let words: FxHashMap<ArrayId, i64> = arrays.iter().map(with_words).collect();
    for stmt in body {
        stmt.each_cell_mut(&mut |cell| {
            if let Some(&words) = words.get(&cell.array) {
                cell.offset = Form::from(counter) * words + &cell.offset;
            }
        });
    }
    let iterations = unit.vars.range(counter).high + 1;
    for &array in arrays {
        let array = unit.array_mut(array);
        if array.words % array.row.max(1) != 0 {
            array.row = array.words;
        }
        array.words *= iterations;
    }
}

/// Unrolls a short parallel loop that runs in step, and jams the copies of its inner loops
/// together. Its locals are added to `locals`.
pub fn jam(unit: &mut Unit, repeat: Loop, locals: &mut Vec<ArrayId>) -> Vec<Stmt> {
    let Loop { mut body, locals: mut own, .. } = repeat;
    let shell = Loop { body: Vec::new(), locals: Vec::new(), style: Style::Unrolled, ..repeat };
    expand(unit, &mut body, &own, shell.counter);
    locals.append(&mut own);
    push_inwards(unit, &shell, &mut body);
    body
}

fn push_inwards(unit: &mut Unit, shell: &Loop, body: &mut Vec<Stmt>) {
    let mut run = Vec::new();
    let flush = |run: &mut Vec<Stmt>, body: &mut Vec<Stmt>| {
        if !run.is_empty() {
            body.push(Stmt::Loop(Loop { body: std::mem::take(run), ..shell.clone() }));
        }
    };
    for mut stmt in std::mem::take(body) {
        if stmt.bodies().is_empty() {
            run.push(stmt);
            continue;
        }
        flush(&mut run, body);
        if let Stmt::Loop(inner) = &mut stmt {
            expand(unit, &mut inner.body, &inner.locals, shell.counter);
        }
        for inner in stmt.bodies_mut() {
            push_inwards(unit, shell, inner);
        }
        body.push(stmt);
    }
    flush(&mut run, body);
}

/// One loop for a parallel loop and the parallel loops perfectly nested in it, until it has `trips`
/// iterations.
pub fn collapse_until(unit: &mut Unit, outer: Loop, trips: i64) -> Loop {
    let Some(inner) = outer.only_child() else { return outer };
    let (Some(high), Some(low)) = (outer.trips.fixed(), inner.trips.fixed()) else { return outer };
    let is_wanted = high < trips && low < UNCOLLAPSED_TRIPS;
    let is_plain = inner.style == Style::Rolled && outer.locals.is_empty();
    if !is_wanted || !is_plain || !dependence::is_parallel(unit, inner) {
        return outer;
    }
    let shell = unit.new_loop((high * low).into(), outer.span);
    let row = unit.vars.quotient(shell.counter.into(), low);
    let column = Form::from(shell.counter) - row.clone() * low;
    let both = Rewrite::of(outer.counter, row).and(inner.counter, column).fill(unit, inner, shell);
    collapse_until(unit, both, trips)
}

/// Unrolls short loops from the inside out, where it `repays`, given a loop's runs, its trips and
/// the size of its body.
pub fn unroll(unit: &Unit, body: &mut [Stmt], runs: f64, repays: &impl Fn(f64, f64, f64) -> bool) {
    for stmt in body {
        let Stmt::Loop(repeat) = stmt else {
            for arm in stmt.bodies_mut() {
                unroll(unit, arm, runs, repays);
            }
            continue;
        };
        let trips = if repeat.is_vector() { 1.0 } else { work::trips(unit, repeat) };
        unroll(unit, &mut repeat.body, runs * trips, repays);
        let mut stays = |stmt: &Stmt| match stmt {
            Stmt::Loop(inner) => inner.style == Style::Rolled,
            _ => matches!(stmt, Stmt::Call(..) | Stmt::Barrier),
        };
        let is_plain = repeat.style == Style::Rolled && repeat.trips.fixed().is_some();
        if !is_plain || any(&repeat.body, &mut stays) {
            continue;
        }
        let size = work::size(&repeat.body) as f64;
        if trips == 1.0 || (trips <= UNROLLED_TRIPS && repays(runs, trips, size)) {
            repeat.style = Style::Unrolled;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    /// A parallel loop over rows, with a local and a serial loop in it.
    fn rows(count: i64) -> Case {
        let body = "mem t = y[i]; for j in 0..3 { t = t * 3 + A[i, j] }; y[i] = t";
        let start = format!("mem A[{count}, 3]; mem y[{count}]; input A, y");
        Case::new(&format!("{start}; for i in 0..{count} {{ {body} }}; output y"))
    }

    #[test]
    fn strips_cover_a_loop_with_the_last_one_short() {
        let case = rows(10).after_on_loop(|unit, repeat, _| vec![Stmt::Loop(strips(unit, &repeat, 4))]);
        assert_eq!(case.outline(), "p3(p4(s3))");
    }

    #[test]
    fn whole_strips_leave_a_remainder_only_if_there_is_one() {
        for (count, expected) in [(10, "p2(p4(s3)) p2(s3)"), (8, "p2(p4(s3))")] {
            let case = rows(count).after_on_loop(|unit, repeat, _| {
                let (whole, left) = whole_strips(unit, &repeat, 4);
                [whole].into_iter().chain(left).map(Stmt::Loop).collect()
            });
            assert_eq!(case.outline(), expected);
        }
    }

    #[test]
    fn jamming_moves_a_loop_inwards_and_gives_each_iteration_its_locals() {
        let case = rows(4).after_on_loop(jam);
        assert_eq!(case.outline(), "p4 s3(p4) p4");
        assert_eq!(case.local_words(&case.top).last(), Some(&4));
    }

    #[test]
    fn a_loop_whose_inner_lengths_follow_it_is_not_in_step() {
        for (end, expected) in [("4", true), ("i + 1", false)] {
            let case = Case::new(&format!("mem A[4, 4]; for i in 0..4 {{ A[i, ..{end}] = 0 }}"));
            assert_eq!(runs_in_step(&case.unit, case.only_loop()), expected);
        }
    }

    #[test]
    fn parallel_loops_collapse_until_there_are_enough_trips() {
        let case = Case::new("mem A[2, 3, 5]; input A; A *= A; output A");
        let case = case.after_on_loop(|unit, nest, _| vec![Stmt::Loop(collapse_until(unit, nest, 4))]);
        let outer = case.only_loop();
        assert_eq!(outer.trips.fixed(), Some(6));
        assert_eq!(outer.only_child().unwrap().trips.fixed(), Some(5));
    }

    #[test]
    fn short_loops_are_unrolled_from_the_inside_while_that_repays() {
        for (most, expected) in [(1.0, 0), (6.0, 1), (100.0, 2)] {
            let repays = |_, trips: f64, size: f64| trips * size <= most;
            let case = rows(4).after(|unit, top| unroll(unit, &mut top.body, 1.0, &repays));
            let outer = case.only_loop();
            let inner = outer.body[1].as_loop().unwrap();
            let unrolled = [inner, outer].map(|repeat| repeat.style == Style::Unrolled);
            assert_eq!(unrolled, [expected >= 1, expected >= 2], "{most}");
        }
    }
}
