//! Moves parallel loops out of a serial one: `for image { for cell { … } }` becomes `for cell { for image { … } }`.

use super::{Policy, fuse, tile};
use crate::analysis::{dependence, work};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// Instructions that may be repeated in every iteration of an inner loop.
const PRELUDE: usize = 8;
/// Where tiling is kept, a serial loop moves inwards in strips of this many iterations, whose operands stay in cache.
const STRIP: i64 = 128;

/// `serial` itself, if nothing can or should move.
pub fn hoist(unit: &mut Unit, serial: Loop, policy: Policy) -> Loop {
    let Some(nest) = exchangeable(unit, &serial) else { return fuse::merge_nest(unit, serial, policy) };
    if policy.keeps_tiling {
        let Some(inner_trips) = accumulation(unit, &nest) else { return serial };
        if work::trips(unit, &serial) * inner_trips > (2 * STRIP) as f64 {
            if inner_trips > 1.0 {
                return serial;
            }
            let mut strips = tile::strips(unit, &serial, STRIP);
            let Some(Stmt::Loop(strip)) = strips.body.pop() else { unreachable!("it holds one strip") };
            strips.body.push(Stmt::Loop(hoist(unit, strip, policy)));
            return strips;
        }
    }
    let Loop { mut body, mut locals, .. } = nest;
    let Some(Stmt::Loop(mut parallel)) = body.pop() else { unreachable!("the nest is perfect") };
    // No value passes between iterations of the parallel loop, so the outer locals serve one of them at a time.
    locals.append(&mut parallel.locals);
    let inner = Loop { body: std::mem::take(&mut parallel.body), locals, ..nest };
    parallel.body.push(Stmt::Loop(hoist(unit, inner, policy)));
    fuse::merge_nest(unit, parallel, policy)
}

/// The loop as a perfect nest, if its inner loop can move outside it and be parallel there.
pub fn exchangeable(unit: &Unit, serial: &Loop) -> Option<Loop> {
    let nest = sink_prelude(unit, serial)?;
    let inner = nest.only_child()?;
    let free =
        !unit.vars.follows(&inner.trips, nest.counter) && dependence::carried(unit, inner, Some(&nest)).is_none();
    free.then_some(nest)
}

/// If the nest adds into cells that the outermost loop does not move, which could then stay in registers: the trips
/// of the serial loop that is already innermost, or 1.
fn accumulation(unit: &Unit, nest: &Loop) -> Option<f64> {
    let mut inner = nest.only_child()?.clone();
    while !inner.is_innermost() {
        let perfect = sink_prelude(unit, &inner).filter(|_| dependence::is_parallel(unit, &inner))?;
        inner = perfect.only_child()?.clone();
    }
    let steady = |stmt: &Stmt| matches!(stmt, Stmt::Assign(cell, _) if !inner.locals.contains(&cell.array) && !unit.vars.follows(&cell.offset, nest.counter));
    let trips = || if dependence::is_parallel(unit, &inner) { 1.0 } else { work::trips(unit, &inner) };
    inner.body.iter().any(steady).then(trips)
}

/// Makes `for i { a = …; for j { … } }` a perfect nest, by computing the scalars again for each `j`.
pub fn sink_prelude(unit: &Unit, outer: &Loop) -> Option<Loop> {
    let (Stmt::Loop(inner), prelude) = outer.body.split_last()? else { return None };
    let scalar = |stmt: &Stmt| matches!(stmt, Stmt::Assign(cell, _) if outer.locals.contains(&cell.array) && unit.array(cell.array).words == 1);
    if !prelude.iter().all(scalar) || work::size(prelude) > PRELUDE {
        return None;
    }
    let (mut touched, mut disturbed) = (FxHashSet::default(), false);
    prelude.iter().for_each(|stmt| stmt.each_cell(&mut |cell, _| _ = touched.insert(cell.array)));
    outer.body[prelude.len()].each_cell(&mut |cell, written| disturbed |= written && touched.contains(&cell.array));
    if disturbed || (!prelude.is_empty() && has_call(&inner.body)) {
        return None;
    }
    let (moved, locals): (Vec<_>, Vec<_>) = outer.locals.iter().partition(|local| touched.contains(local));
    let inner =
        Loop { body: [prelude, &inner.body].concat(), locals: [&moved[..], &inner.locals].concat(), ..inner.header() };
    Some(Loop { body: vec![Stmt::Loop(inner)], locals, ..outer.header() })
}
