//! Rewrites loop nests in the ways that the cost model chooses.

use super::cost::{self, COMPILATION, Choice, Processor, Way};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::transform::tile;

/// Above this size a vector loop is masked throughout, and not copied for its remainder.
const COPIED_SIZE: usize = 120;
/// Instructions that a statement must run in all, to repay the least vector code.
const LEAST_WORK: f64 = 5.0 * COMPILATION;

/// `runs` is how often the statements run.
pub fn vectorise(unit: &mut Unit, body: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>, runs: f64, processor: Processor) {
    for mut stmt in std::mem::take(body) {
        match stmt {
            _ if runs * work::of_stmt(unit, &stmt) < LEAST_WORK => body.push(stmt),
            // Products have their vectors already.
            Stmt::Loop(repeat) if repeat.style != Style::Rolled => body.push(Stmt::Loop(repeat)),
            Stmt::Loop(mut repeat) if any(&repeat.body, &mut is_styled) => {
                let runs = runs * work::trips(unit, &repeat);
                vectorise(unit, &mut repeat.body, &mut repeat.locals, runs, processor);
                body.push(Stmt::Loop(repeat));
            }
            // A long parallel loop stays one kernel, which is not optimised. A serial one is cut
            // into several.
            Stmt::Loop(mut repeat) if work::size(&repeat.body) > cost::OPTIMISED_SIZE => {
                if !dependence::is_parallel(unit, &repeat) {
                    let runs = runs * work::trips(unit, &repeat);
                    vectorise(unit, &mut repeat.body, &mut repeat.locals, runs, processor);
                }
                body.push(Stmt::Loop(repeat));
            }
            Stmt::Loop(repeat) => {
                let choice = cost::choose(unit, &repeat, runs, processor);
                body.extend(apply(unit, repeat, choice, locals, processor));
            }
            _ => {
                for arm in stmt.bodies_mut() {
                    vectorise(unit, arm, locals, runs, processor);
                }
                body.push(stmt);
            }
        }
    }
}

fn is_styled(stmt: &Stmt) -> bool {
    stmt.as_loop().is_some_and(|repeat| repeat.style != Style::Rolled)
}

/// The vector loops among some statements.
pub fn count(body: &[Stmt]) -> usize {
    let mut count = 0;
    each(body, &mut |stmt| count += usize::from(stmt.as_loop().is_some_and(Loop::is_vector)));
    count
}

fn apply(
    unit: &mut Unit,
    mut repeat: Loop,
    choice: Choice,
    locals: &mut Vec<ArrayId>,
    processor: Processor,
) -> Vec<Stmt> {
    let mut inner = choice.inner.into_iter();
    apply_inside(unit, &mut repeat.body, &mut inner, &mut repeat.locals, processor);
    rewrite(unit, repeat, choice.way, locals, processor)
}

fn rewrite(unit: &mut Unit, repeat: Loop, way: Way, locals: &mut Vec<ArrayId>, processor: Processor) -> Vec<Stmt> {
    match way {
        Way::Plain => vec![Stmt::Loop(repeat)],
        Way::Lanes(lanes) => in_vectors(unit, repeat, lanes.into(), processor),
        Way::Jam(copies) => jammed(unit, repeat, copies.into(), locals),
    }
}

fn jammed(unit: &mut Unit, repeat: Loop, copies: i64, locals: &mut Vec<ArrayId>) -> Vec<Stmt> {
    if repeat.trips.fixed() == Some(copies) {
        return tile::jam(unit, repeat, locals);
    }
    let (mut strips, left) = tile::whole_strips(unit, &repeat, copies);
    let strip = strips.take_only_child();
    strips.body = tile::jam(unit, strip, &mut strips.locals);
    [strips].into_iter().chain(left).map(Stmt::Loop).collect()
}

fn in_vectors(unit: &mut Unit, repeat: Loop, lanes: i64, processor: Processor) -> Vec<Stmt> {
    let as_vector = |repeat| Stmt::Loop(Loop { style: Style::Lanes(lanes as u32), ..repeat });
    if unit.vars.upper(&repeat.trips) <= lanes {
        return vec![as_vector(repeat)];
    }
    let (mut strips, left) = match work::size(&repeat.body) <= COPIED_SIZE {
        true => tile::whole_strips(unit, &repeat, lanes),
        false => (tile::strips(unit, &repeat, lanes), None),
    };
    strips.body = vec![as_vector(strips.take_only_child())];
    let mut loops = vec![Stmt::Loop(strips)];
    if let Some(left) = left {
        match left.trips.fixed() {
            Some(1) => loops.push(Stmt::Loop(left)),
            Some(trips) => loops.extend(in_vectors(unit, left, processor.fill(trips), processor)),
            None => loops.push(as_vector(left)),
        }
    }
    loops
}

fn apply_inside(
    unit: &mut Unit,
    body: &mut Vec<Stmt>,
    choices: &mut impl Iterator<Item = Choice>,
    locals: &mut Vec<ArrayId>,
    processor: Processor,
) {
    for mut stmt in std::mem::take(body) {
        if let Stmt::Loop(repeat) = stmt {
            let choice = choices.next().expect("each loop has its choice");
            body.extend(apply(unit, repeat, choice, locals, processor));
        } else {
            for arm in stmt.bodies_mut() {
                apply_inside(unit, arm, choices, locals, processor);
            }
            body.push(stmt);
        }
    }
}
