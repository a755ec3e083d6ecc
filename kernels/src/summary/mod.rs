//! Finds the plain product that a tiled, staged or recursive schedule computes.
//!
//! A schedule tiles for the judge's machine, whose best tiles are a few words wide. A processor
//! wants others. So the effect of a loop or a call is worked out from the inside, as boxes of cells
//! with one formula each:
//!
//! - In a sequence, a later load takes the formula that was stored, so copies vanish. Boxes that
//!   touch are joined where one formula serves both.
//! - A loop either moves a box on by its own length, or adds more terms to its sums.
//! - The effect of a procedure is found once, on its views.
//!
//! A formula keeps every operation, with its operands in order and its sums bracketed as they were.
//! So it gives the same bits. Anything that fits none of these rules is lowered as it is written.

mod calls;
mod effect;
mod nests;
mod product;
mod region;
mod shape;
#[cfg(test)]
mod tests;
mod value;
mod walk;

pub use nests::Surroundings;

use crate::ir::{Stmt, Unit, Var};
use effect::Effect;
use rung_lang::Program;
use rung_lang::program::{Node, Proc, ProcId};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use walk::{Found, Frame, Stop};

/// For one program. A node takes a step, and one more for each part of the formulas so far.
const STEPS: usize = 30_000_000;
/// Calls inside one another that are followed.
const CALL_DEPTH: usize = 200;

pub struct Summaries<'a> {
    program: &'a Program,
    /// The least sides and depth of a product that is worth rewriting.
    least_side: i64,
    /// For each procedure, a bound on the instructions of one call.
    most_instructions: Vec<f64>,
    known: FxHashMap<Invocation, Option<Rc<Effect>>>,
    steps: usize,
    depth: usize,
}

/// All that a procedure's effect on its views depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Invocation {
    callee: ProcId,
    scalars: Vec<i64>,
    /// For each view, the first that is the very same cells.
    twins: Vec<u32>,
}

impl<'a> Summaries<'a> {
    pub fn new(program: &'a Program, least_side: i64) -> Summaries<'a> {
        let mut bounds = Vec::new();
        for proc in &program.procs {
            bounds.push(proc.body.iter().map(|node| most_instructions(node, proc, &bounds)).sum());
        }
        Summaries { program, least_side, most_instructions: bounds, known: FxHashMap::default(), steps: 0, depth: 0 }
    }

    /// Plain nests that do what a node of a procedure does, if that is mostly products.
    pub fn products(&mut self, unit: &mut Unit, node: &Node, around: &Surroundings) -> Option<Vec<Stmt>> {
        let proc = self.program.proc(around.proc);
        let is_heavy = || most_instructions(node, proc, &self.most_instructions) >= (self.least_side as f64).powi(3);
        if !matches!(node, Node::Loop(_) | Node::Call(_)) || !is_heavy() {
            return None;
        }
        // A frame takes time for each variable.
        self.spend(proc.ranges.len()).ok()?;
        let twins = (0..proc.arguments.len() as u32).collect();
        let mut frame = Frame::new(self.program, proc, twins, |var| around.fixed(var));
        let effect = frame.node(node, self).ok()?;
        if !product::is_mostly_products(&effect, self.least_side) {
            return None;
        }
        nests::write(unit, effect, &frame, around)
    }

    fn of_call(&mut self, invocation: Invocation) -> Option<Rc<Effect>> {
        if let Some(known) = self.known.get(&invocation) {
            return known.clone();
        }
        if self.depth == CALL_DEPTH {
            return None;
        }
        let proc = self.program.proc(invocation.callee);
        let scalar = |var: Var| invocation.scalars.get(var.index()).copied();
        let mut frame = Frame::new(self.program, proc, invocation.twins.clone(), scalar);
        self.depth += 1;
        let effect = frame.nodes(&proc.body, self).ok().map(Rc::new);
        self.depth -= 1;
        self.known.insert(invocation, effect.clone());
        effect
    }

    fn spend(&mut self, steps: usize) -> Found<()> {
        self.steps += steps;
        if self.steps > STEPS { Err(Stop::Irregular) } else { Ok(()) }
    }
}

/// A bound on the instructions that a node runs, given one for each procedure that it may call.
fn most_instructions(node: &Node, proc: &Proc, callees: &[f64]) -> f64 {
    let inside: f64 = node.bodies().flatten().map(|inner| most_instructions(inner, proc, callees)).sum();
    match node {
        Node::Instruction(_) => 1.0,
        Node::Call(call) => callees[call.callee.0 as usize],
        Node::Loop(repeat) => proc.ranges[repeat.counter.index()].count() as f64 * inside,
        _ => inside,
    }
}
