//! Passes that expose parallel loops. None changes the order of the operations on any cell.
//!
//! | Pass | Does |
//! |---|---|
//! | `peel` | Cuts a loop where a test, the length of a tile or a wrapped index changes its course |
//! | `privatise` | Makes scratch local to the innermost loop that can hold it |
//! | `shrink` | Cuts a local array down to the cells that one iteration touches |
//! | `forward` | For the GPU only, reads the source of a copy in place of the copy |
//! | `distribute` | Splits a serial loop, so that features become parallel over images |
//! | `interchange` | Moves a parallel loop out of a serial one |
//! | `fuse` | Joins parallel neighbours, and loops whose counters are the digits of one number |

mod constants;
mod distribute;
mod forward;
mod fuse;
mod interchange;
mod peel;
mod privatise;
pub mod shrink;
pub mod tile;

use crate::analysis::{dependence, work};
use crate::ir::*;

/// How the back ends differ in what pays.
#[derive(Clone, Copy)]
pub struct Policy {
    /// Inside this many independent iterations, no loop is distributed in search of more.
    pub enough_iterations: f64,
    /// Words that distribution may store between two loops.
    pub expanded_words: i64,
    /// Whether the source's copies and order of loops are kept, for their use of caches, except
    /// near the innermost loops.
    pub keeps_tiling: bool,
    /// Loops that run fewer instructions than this in all are left alone.
    pub least_work: f64,
    /// A product with sides of at least this length is packed later, and must keep its shape.
    pub product_side: Option<i64>,
}

/// Runs the passes on the top level and on every function.
pub fn optimise(unit: &mut Unit, top: &mut Loop, policy: Policy) {
    let calls = work::calls(unit, &top.body);
    for (id, calls) in calls.into_iter().enumerate() {
        unit.change_function(id, |unit, scope| pipeline(unit, scope, calls, policy));
    }
    pipeline(unit, top, 1.0, policy);
}

fn pipeline(unit: &mut Unit, scope: &mut Loop, runs: f64, policy: Policy) {
    constants::unroll_small_fills(unit, scope);
    shrink::shrink(unit, scope);
    constants::tabulate_fills(unit, &mut scope.body);
    peel::peel(unit, &mut scope.body, &mut scope.locals, policy.keeps_tiling);
    privatise::privatise(unit, scope);
    shrink::shrink(unit, scope);
    if !policy.keeps_tiling {
        forward::forward_copies(unit, scope);
        shrink::shrink(unit, scope);
    }
    let context = Context { runs, independent: 1.0, policy };
    restructure(unit, &mut scope.body, &mut scope.locals, context);
    privatise::privatise(unit, scope);
    shrink::shrink(unit, scope);
    if !policy.keeps_tiling {
        merge_nests(unit, &mut scope.body, policy);
    }
}

/// Makes nests of parallel loops perfect, and undoes their tiling. A tile's buffer stands in the
/// way until it has shrunk.
fn merge_nests(unit: &mut Unit, body: &mut [Stmt], policy: Policy) {
    for stmt in body {
        for inner in stmt.bodies_mut() {
            merge_nests(unit, inner, policy);
        }
        if let Stmt::Loop(repeat) = stmt {
            if repeat.body.len() > 1
                && let Some(perfect) = interchange::sink_prelude(unit, repeat)
                && dependence::is_parallel(unit, &perfect)
                && perfect.only_child().is_some_and(|inner| dependence::is_parallel(unit, inner))
            {
                *repeat = perfect;
            }
            let nest = std::mem::replace(repeat, repeat.header());
            *repeat = fuse::merge_nest(unit, nest, policy);
        }
    }
}

#[derive(Clone, Copy)]
struct Context {
    /// How often the statements run.
    runs: f64,
    /// The product of the trips of the parallel loops around them.
    independent: f64,
    policy: Policy,
}

/// From the inside out: distributes serial loops, moves parallel loops outwards, and joins those
/// that belong together.
fn restructure(unit: &mut Unit, body: &mut Vec<Stmt>, locals: &mut Vec<ArrayId>, context: Context) {
    let policy = context.policy;
    let mut result = Vec::with_capacity(body.len());
    for mut stmt in body.drain(..) {
        if context.runs * work::of_stmt(unit, &stmt) < policy.least_work {
            result.push(stmt);
            continue;
        }
        let Stmt::Loop(mut repeat) = stmt else {
            for arm in stmt.bodies_mut() {
                restructure(unit, arm, locals, context);
            }
            result.push(stmt);
            continue;
        };
        let trips = work::trips(unit, &repeat);
        let parallel = dependence::is_parallel(unit, &repeat);
        let independent = context.independent * if parallel { trips } else { 1.0 };
        let inside = Context { runs: context.runs * trips, independent, policy };
        restructure(unit, &mut repeat.body, &mut repeat.locals, inside);
        if parallel {
            result.push(Stmt::Loop(fuse::merge_nest(unit, repeat, policy)));
        } else if context.independent < policy.enough_iterations {
            result.extend(distribute::distribute(unit, repeat, locals, policy));
        } else {
            result.push(Stmt::Loop(interchange::hoist(unit, repeat, policy)));
        }
    }
    *body = fuse::fuse_neighbours(unit, result, policy.least_work / context.runs, policy);
}
