//! The energy of each procedure together with all that it calls.
//!
//! A callee is summed once for all its callers. Where several procedures share one, a caller's energy is therefore
//! found as what the program saves without it.

use super::breakdown::PartKey;
use super::{Score, score_program};
use crate::machine::Model;
use dashu_int::IBig;
use rung_lang::Program;
use rung_lang::program::{Node, ProcId, each_node};
use std::collections::{BTreeMap, BTreeSet};

/// Procedures that are given this energy. Each may need the program to be scored again.
const MOST_CALLERS: usize = 256;

/// What each declaration calls.
type Calls = BTreeMap<PartKey, BTreeSet<PartKey>>;

/// All copies of a procedure are one part.
pub(super) fn declaration(program: &Program, id: ProcId) -> PartKey {
    (id != program.main_id()).then_some(program.proc(id).span)
}

/// One copy of each procedure whose energy can be told, and that energy. `own` has those of their own statements.
pub(super) fn with_callees(
    program: &Program,
    model: Model,
    whole: &Score,
    own: &BTreeMap<PartKey, IBig>,
) -> Vec<(ProcId, IBig)> {
    let mut calls = Calls::new();
    let mut copies = BTreeMap::new();
    for (id, proc) in program.each_proc() {
        copies.insert(declaration(program, id), id);
        let callees = calls.entry(declaration(program, id)).or_default();
        each_node(&proc.body, &mut |node| {
            if let Node::Call(call) = node {
                callees.insert(declaration(program, call.callee));
            }
        });
    }
    let sum = |keys: &BTreeSet<PartKey>| keys.iter().filter_map(|key| own.get(key)).sum::<IBig>();
    let mut energies = Vec::new();
    let mut callers = 0;
    for (key, id) in copies {
        let energy = if calls[&key].is_empty() {
            own.get(&key).cloned()
        } else if callers < MOST_CALLERS {
            callers += 1;
            let below = reached(&calls, key, |_| true);
            let elsewhere = reached(&calls, None, |other| other != key);
            if below.is_disjoint(&elsewhere) { Some(sum(&below)) } else { saving(program, model, whole, key) }
        } else {
            None
        };
        energies.extend(energy.map(|energy| (id, energy)));
    }
    energies
}

fn reached(calls: &Calls, start: PartKey, is_open: impl Fn(PartKey) -> bool) -> BTreeSet<PartKey> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(key) = waiting.pop() {
        if is_open(key) && reached.insert(key) {
            waiting.extend(&calls[&key]);
        }
    }
    reached
}

/// None where another arm of a mode might become the dearest, and for a tiled program, whose plan is already made.
fn saving(program: &Program, model: Model, whole: &Score, key: PartKey) -> Option<IBig> {
    if whole.is_worst_case() || program.mesh.is_some() {
        return None;
    }
    let mut without = program.clone();
    for (id, _) in program.each_proc().filter(|(id, _)| declaration(program, *id) == key) {
        without.procs[id.0 as usize].body.clear();
    }
    let accesses = |score: &Score| score.accesses.iter().map(|traffic| &traffic.cost.energy).sum::<IBig>();
    Some(accesses(whole) - accesses(&score_program(&without, model).ok()?))
}
