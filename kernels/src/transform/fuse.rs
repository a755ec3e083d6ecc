//! Makes one loop of two.

use super::Policy;
use crate::analysis::{dependence, product, work};
use crate::ir::*;

/// The largest body that fusion makes.
const SIZE: usize = 200;
/// Where tiling is kept, a tile grows no longer than this by merging.
const TILE: i64 = 64;

/// Fuses neighbouring loops of one length, where the second uses what the first writes and the
/// result is parallel.
pub fn fuse_neighbours(unit: &mut Unit, body: Vec<Stmt>, least_work: f64, policy: Policy) -> Vec<Stmt> {
    let mut result: Vec<Stmt> = Vec::with_capacity(body.len());
    for stmt in body {
        if let (Some(Stmt::Loop(first)), Stmt::Loop(second)) = (result.last_mut(), &stmt)
            && first.trips == second.trips
            && work::size(&first.body) + work::size(&second.body) <= SIZE
            && joint_work(unit, first, second) >= least_work
            && feeds(&first.body, &stmt)
        {
            let rewrite = Rewrite::of(second.counter, first.counter.into());
            let mut fused = rewrite.fill(unit, second, Loop { is_par: false, ..first.clone() });
            if dependence::is_parallel(unit, &fused) {
                fused.body = fuse_neighbours(unit, fused.body, 0.0, policy);
                let is_product =
                    |repeat| policy.product_side.is_some_and(|side| product::is_product(unit, repeat, side));
                if is_product(&fused) || !(is_product(first) || is_product(second)) {
                    *first = fused;
                    continue;
                }
            }
        }
        result.push(stmt);
    }
    result
}

fn joint_work(unit: &Unit, first: &Loop, second: &Loop) -> f64 {
    (work::of(unit, &first.body) + work::of(unit, &second.body)) * work::trips(unit, first)
}

fn feeds(first: &[Stmt], second: &Stmt) -> bool {
    let written = written_arrays(first);
    let mut used = false;
    second.each_cell(&mut |cell, _| used |= written.contains(&cell.array));
    used
}

/// Merges a loop with one further down its perfect nest, if the two counters only ever appear as
/// the digits of one number. This undoes tiling and halving, and joins the rows of a matrix.
pub fn merge_nest(unit: &mut Unit, outer: Loop, policy: Policy) -> Loop {
    let mut between: Vec<&Loop> = Vec::new();
    let mut current = &outer;
    while current.locals.is_empty()
        && let Some(inner) = current.only_child()
    {
        let (Some(high), Some(low)) = (outer.trips.fixed(), inner.trips.fixed()) else { break };
        let adjacent = between.is_empty();
        let short = adjacent || !policy.keeps_tiling || high.saturating_mul(low) <= TILE;
        // Merging across other loops changes the order of the iterations.
        let mut reordered = [&outer, inner].into_iter().chain(between.iter().copied());
        if short
            && let Some(trips) = high.checked_mul(low)
            && are_digits(unit, &outer, inner.counter, low)
            && (adjacent || reordered.all(|repeat| dependence::is_parallel(unit, repeat)))
        {
            let shell = unit.new_loop(trips.into(), outer.span);
            let rewrite = Rewrite::of(outer.counter, 0.into());
            let mut nest = rewrite.and(inner.counter, shell.counter.into()).fill(unit, inner, shell);
            for around in between.iter().rev() {
                nest = Loop { body: vec![Stmt::Loop(nest)], ..around.header() };
            }
            return merge_nest(unit, nest, policy);
        }
        between.push(inner);
        current = inner;
    }
    outer
}

fn are_digits(unit: &Unit, outer: &Loop, low: Var, base: i64) -> bool {
    let mut digits = true;
    outer.body[0].each_form(&mut |form| {
        let high = unit.vars.stride(form, outer.counter);
        let low = unit.vars.stride(form, low);
        digits &= high.is_some() && high == low.and_then(|low| low.checked_mul(base));
    });
    digits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, EAGER};

    fn case(statements: &str) -> Case {
        Case::new(&format!("mem x[24]; mem y[24]; input x, y; {statements}; output x, y"))
    }

    #[test]
    fn neighbours_fuse_if_one_feeds_the_other_and_the_result_is_parallel() {
        let cases = [
            ("x *= x; y += x", "p24"),
            ("x *= x; y *= y", "p24 p24"),
            ("x *= x; y += x[23..-1 by -1]", "p24 p24"),
            ("x *= x; y[..12] += x[..12]", "p24 p12"),
        ];
        for (statements, expected) in cases {
            let fused = case(statements).after(|unit, top| {
                // After the two loops of the input.
                let at = 2..4;
                let fused = fuse_neighbours(unit, top.body[at.clone()].to_vec(), 0.0, EAGER);
                top.body.splice(at, fused);
            });
            assert_eq!(fused.outline(), expected, "{statements}");
        }
    }

    #[test]
    fn loops_merge_if_their_counters_are_the_digits_of_one_number() {
        let cases = [
            ("for i in 0..4 { for j in 0..6 { y[0] = y[0] * 3 + x[6 * i + j] } }", "s24"),
            ("for i in 0..4 { for j in 0..6 { y[0] = y[0] * 3 + x[i + 4 * j] } }", "s4(s6)"),
            ("for i in 0..4 { for k in 0..2 { for j in 0..3 { x[12 * k + 3 * i + j] += 1 } } }", "p24"),
            (
                "for i in 0..4 { for k in 0..2 { for j in 0..3 { y[0] = y[0] * 3 + x[12 * k + 3 * i + j] } } }",
                "s4(s2(s3))",
            ),
        ];
        for (statements, expected) in cases {
            let merged =
                case(statements).after_on_loop(|unit, nest, _| vec![Stmt::Loop(merge_nest(unit, nest, EAGER))]);
            assert_eq!(merged.outline(), expected, "{statements}");
        }
    }
}
