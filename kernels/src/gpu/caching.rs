//! Shared memory for the arrays that the serial loops of a lone block use again and again.
//!
//! One block hides no latency behind other work, so each read from global memory holds up a whole
//! descent loop.

use super::Mapper;
use super::mapper::SHARED_WORDS;
use super::team::Team;
use crate::analysis::work;
use crate::ir::*;
use crate::layout;
use crate::transform::shrink;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Accesses to each word that repay copying it.
const REUSE: f64 = 4.0;
/// A thread that walks this far along a row gains from vector loads.
const WALK: f64 = 16.0;
/// The most shared memory that is kept free for the kernel's own locals.
const KEPT_FOR_LOCALS: i64 = SHARED_WORDS / 4;

/// A run of an array's cells that some statements may touch. An array that they write has only one.
struct Window {
    array: ArrayId,
    offsets: FxHashSet<Form>,
    origin: Form,
    words: i64,
    accesses: f64,
    written: bool,
}

/// The accesses that may make one window.
#[derive(Default)]
struct Uses<'a> {
    offsets: Vec<&'a Form>,
    accesses: f64,
}

/// The shared memory of a kernel in the making.
struct Cache<'a> {
    team: &'a mut Team,
    /// Words not yet taken.
    room: i64,
    /// The locals of the serial loops around, which will be common anyway.
    locals: Vec<ArrayId>,
}

impl Mapper<'_> {
    /// Moves arrays into copies that join the team's common arrays. No other block may be running.
    pub(super) fn cache(&mut self, team: &mut Team, body: &mut Vec<Stmt>) {
        let local_words = work::words(self.unit, &work::locals_in(body));
        let room = SHARED_WORDS - local_words.min(KEPT_FOR_LOCALS) - work::words(self.unit, &team.common);
        self.cache_in(&mut Cache { team, room, locals: Vec::new() }, body);
    }

    fn cache_in(&mut self, cache: &mut Cache, body: &mut Vec<Stmt>) {
        for stmt in std::mem::take(body) {
            let together = self.spans().is_shared_out(&stmt, cache.team.threads);
            match stmt {
                Stmt::Loop(repeat) if together && !repeat.parallel && !has_call(&repeat.body) => {
                    body.extend(self.cache_loop(cache, repeat))
                }
                _ => body.push(stmt),
            }
        }
    }

    /// A window that moves with the loop is copied in each iteration, and any other once.
    fn cache_loop(&mut self, cache: &mut Cache, mut repeat: Loop) -> Vec<Stmt> {
        for &local in &repeat.locals {
            align_rows(self.unit, &mut repeat.body, local);
        }
        cache.locals.extend(&repeat.locals);
        let mut moving = windows(self.unit, &repeat.body, cache);
        moving.retain(|window| self.unit.vars.follows(&window.origin, repeat.counter));
        let mut whole = vec![Stmt::Loop(repeat)];
        let mut still = windows(self.unit, &whole, cache);
        still.retain(|window| moving.iter().all(|other| other.array != window.array));
        let before = copy(self.unit, cache, &mut whole, still);
        let Stmt::Loop(repeat) = &mut whole[before] else { unreachable!("it follows the copies") };
        copy(self.unit, cache, &mut repeat.body, moving);
        self.cache_in(cache, &mut repeat.body);
        whole
    }
}

/// Of the arrays that outlive the statements and would be global.
fn windows(unit: &Unit, body: &[Stmt], cache: &Cache) -> Vec<Window> {
    let inner = counters(body);
    let written = written_arrays(body);
    let mut near = FxHashSet::from_iter(work::locals_in(body));
    near.extend(&cache.team.common);
    near.extend(&cache.locals);

    let mut uses = BTreeMap::<(ArrayId, Form), Uses>::new();
    each_access(unit, body, 1.0, &mut |cell, runs| {
        if cell.array == OUTPUT || near.contains(&cell.array) {
            return;
        }
        // An array that is only read may have a window for each place at which it is read.
        let mut place = Form::default();
        if !written.contains(&cell.array) {
            place = shrink::steady_part(&unit.vars, &[&cell.offset], &inner);
        }
        let uses = uses.entry((cell.array, place)).or_default();
        uses.offsets.push(&cell.offset);
        uses.accesses += runs;
    });

    let mut windows = Vec::new();
    for ((array, _), Uses { offsets, accesses }) in uses {
        let steady = shrink::steady_part(&unit.vars, &offsets, &inner);
        let about = |offset: &&Form| shrink::range_about(unit, array, offset, &steady);
        let range = offsets.iter().map(about).reduce(Interval::hull).expect("it has a use");
        let inside = |end: i64| unit.is_inside(&Cell { array, offset: steady.clone() + end });
        if range.low <= range.high && inside(range.low) && inside(range.high) {
            windows.push(Window {
                array,
                offsets: offsets.into_iter().cloned().collect(),
                origin: steady + range.low,
                words: range.count() as i64,
                accesses,
                written: written.contains(&array),
            });
        }
    }
    windows
}

/// Visits each cell that statements touch, with how often they do.
fn each_access<'a>(unit: &Unit, body: &'a [Stmt], runs: f64, visit: &mut impl FnMut(&'a Cell, f64)) {
    for stmt in body {
        match stmt {
            Stmt::Assign(..) => stmt.each_cell(&mut |cell, _| visit(cell, runs)),
            Stmt::Mode(selector, _) => visit(selector, runs),
            _ => {}
        }
        let trips = stmt.as_loop().map_or(1.0, |repeat| work::trips(unit, repeat));
        for inner in stmt.bodies() {
            each_access(unit, inner, runs * trips, visit);
        }
    }
}

/// Puts copies around the statements for the windows that repay them, and gives the number that
/// come before.
fn copy(unit: &mut Unit, cache: &mut Cache, body: &mut Vec<Stmt>, mut windows: Vec<Window>) -> usize {
    let reuse = |window: &Window| window.accesses / window.words as f64;
    windows.retain(|window| reuse(window) >= REUSE);
    windows.sort_by(|a, b| reuse(b).total_cmp(&reuse(a)));
    let mut copies = 0;
    for Window { array, offsets, origin, words, written, .. } in windows {
        if words > cache.room {
            continue;
        }
        let cached = unit.add_array_like(array, words);
        unit.array_mut(cached).row = unit.array(array).row;
        for stmt in body.iter_mut() {
            stmt.each_cell_mut(&mut |cell| {
                if cell.array == array && offsets.contains(&cell.offset) {
                    *cell = Cell { array: cached, offset: cell.offset.clone() - &origin };
                }
            });
        }
        let mut transfer = |inwards: bool| {
            let repeat = unit.new_loop(words.into(), None);
            let near = Cell { array: cached, offset: repeat.counter.into() };
            let far = Cell { array, offset: origin.clone() + repeat.counter };
            let (to, from) = if inwards { (near, far) } else { (far, near) };
            let body = vec![Stmt::Assign(to, Expr::Load(from))];
            Stmt::Loop(Loop { body, parallel: words > 1, ..repeat })
        };
        body.insert(0, transfer(true));
        if written {
            body.push(transfer(false));
        }
        align_rows(unit, body, cached);
        cache.team.common.push(cached);
        cache.room -= unit.array(cached).words + layout::VECTOR;
        copies += 1;
    }
    copies
}

/// Pads the rows of an array for vector loads, if a thread walks along them.
fn align_rows(unit: &mut Unit, body: &mut [Stmt], array: ArrayId) {
    let Array { words, row, .. } = *unit.array(array);
    let walked = any(body, &mut |stmt| {
        let Stmt::Loop(repeat) = stmt else { return false };
        let mut along = false;
        if !repeat.parallel && repeat.is_innermost() && work::trips(unit, repeat) >= WALK {
            stmt.each_cell(&mut |cell, _| {
                let stride = unit.vars.stride(&cell.offset, repeat.counter);
                along |= cell.array == array && stride == Some(1);
            });
        }
        along
    });
    if !walked || words <= row || (row as f64) < WALK {
        return;
    }
    let padded = layout::shared_row(row);
    for stmt in body {
        stmt.each_cell_mut(&mut |cell| {
            if cell.array == array {
                let rows_before = unit.vars.quotient(cell.offset.clone(), row);
                cell.offset = rows_before * (padded - row) + &cell.offset;
            }
        });
    }
    let array = unit.array_mut(array);
    array.words = (words + row - 1) / row * padded;
    array.row = padded;
}
