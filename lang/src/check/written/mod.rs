//! Proves that every cell is written before it is read.
//!
//! Procedures are taken callees first. Each read must lie in cells that are plainly written by then (`accesses`), or
//! be covered by earlier writes at every point (`cover`). A call stands for its effect on each whole view. Buffers
//! left in doubt are tried again with the calls inlined, and last by a walk at concrete indices (`walk`).

mod accesses;
mod cover;
mod guess;
mod intervals;
mod life;
mod walk;

use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::domain::Budget;
use crate::limits;
use crate::program::{BufferId, Node, Proc, Program, Root, each_node};
use accesses::Scan;
use life::Life;
use std::collections::BTreeMap;

/// What a procedure does to one of its views, for any call.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Effect {
    Untouched,
    /// It may read some cell before writing it.
    Needs,
    WritesPart,
    WritesAll,
}

#[derive(Clone)]
struct Summary {
    effects: Vec<Effect>,
    /// Nodes, with every call inlined.
    size: usize,
    has_doubts: bool,
}

/// Steps for the reads of one buffer. Past them the walk is the cheaper way.
const STEPS_PER_LIFE: u64 = 1_000_000;

pub fn prove(program: &Program) -> Result<()> {
    let hint = "nest fewer index tests, or split the loops into ranges";
    let mut scanning = Budget::new(limits::PROOF_STEPS, "there are too many cases to check for unwritten cells", hint);
    // Running out of this one refuses nothing: it leaves the rest to the walk.
    let mut budget = scanning.clone();
    let (mut summaries, mut doubts) = (Vec::<Summary>::new(), BTreeMap::new());
    for (id, proc) in program.each_proc() {
        // With static lengths a view's cells are distinct under every layout, so a proof for one holds for all.
        let is_static =
            proc.arguments.iter().flat_map(|view| &view.axes).all(|axis| axis.length.as_constant().is_some());
        if let Some(original) =
            summaries.get(proc.original.0 as usize).filter(|original| is_static && !original.has_doubts)
        {
            summaries.push(original.clone());
            continue;
        }
        let mut effects = vec![Effect::Needs; proc.arguments.len()];
        let mut unproved = Vec::new();
        for life in Scan::new(program, &summaries, None, &mut scanning).run(proc)? {
            let gap = budget.at_most(STEPS_PER_LIFE, |budget| cover::first_gap(&life, &life.reads, budget));
            match life.root {
                Root::Argument(index) if gap.is_none() => effects[index as usize] = effect_of(&life, &mut budget),
                Root::Buffer(buffer) => unproved.extend(gap.map(|gap| (buffer, gap.error(program, buffer, false)))),
                _ => {}
            }
        }
        if !unproved.is_empty() {
            let buffers: Vec<BufferId> = unproved.iter().map(|(buffer, _)| *buffer).collect();
            let retry = |budget: &mut Budget| Scan::new(program, &summaries, Some(&buffers), budget).run(proc);
            if let Ok(lives) = budget.at_most(STEPS_PER_LIFE, retry) {
                unproved = second_opinion(program, &lives, id == program.main_id(), &mut budget)?;
            }
        }
        summaries.push(Summary { effects, size: inlined_size(proc, &summaries), has_doubts: !unproved.is_empty() });
        doubts.extend(unproved.into_iter().rev());
    }
    if doubts.is_empty() { Ok(()) } else { walk::settle(program, &doubts) }
}

fn effect_of(life: &Life, budget: &mut Budget) -> Effect {
    if life.writes.is_empty() {
        return if life.is_exact { Effect::Untouched } else { Effect::WritesPart };
    }
    match budget.at_most(STEPS_PER_LIFE, |budget| cover::first_gap(life, life.whole.as_slice(), budget)) {
        None => Effect::WritesAll,
        Some(_) => Effect::WritesPart,
    }
}

/// What stays in doubt with every call inlined. At the top level, which always runs, a gap may be shown to be a fault.
fn second_opinion(
    program: &Program,
    lives: &[Life],
    is_main: bool,
    budget: &mut Budget,
) -> Result<Vec<(BufferId, Diagnostic)>> {
    let mut unproved = Vec::new();
    for life in lives {
        let Root::Buffer(buffer) = life.root else { continue };
        let Some(gap) = budget.at_most(STEPS_PER_LIFE, |budget| cover::first_gap(life, &life.reads, budget)) else {
            continue;
        };
        if is_main && life.is_exact && budget.at_most(STEPS_PER_LIFE, |budget| gap.is_certain(life, budget)) {
            return Err(gap.error(program, buffer, true));
        }
        unproved.push((buffer, gap.error(program, buffer, false)));
    }
    Ok(unproved)
}

fn inlined_size(proc: &Proc, summaries: &[Summary]) -> usize {
    let mut size = 0usize;
    each_node(&proc.body, &mut |node| {
        size =
            size.saturating_add(if let Node::Call(call) = node { summaries[call.callee.0 as usize].size } else { 1 });
    });
    size
}

fn unwritten(cell: &str) -> Diagnostic {
    let error = Cause::Unwritten.error(format!("`{cell}` is read before it is written"));
    error.hint("a buffer starts unwritten on every entry to its block: assign it first, or use `=` for the first term")
}
