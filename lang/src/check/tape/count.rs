//! Counts the words of the tape that nodes use, at concrete values of the variables around them.
//!
//! A loop whose counter steers nothing is one trip times its length. Any other is cut into
//! `pieces`, on each of which a few trips give the rest by Newton's differences.

use super::pieces::{self, Pieces};
use super::steering::Steering;
use crate::affine::Var;
use crate::diagnostic::{Cause, Result};
use crate::domain::Budget;
use crate::limits;
use crate::program::{Call, Loop, Node, ProcId, Program};
use crate::word::Op;
use dashu_int::IBig;
use rustc_hash::FxHashMap;

/// Keeping the count of a call is about this many times dearer than following a node.
const CALL_STEPS: u64 = 50;
/// A loop with no more trips than this is quicker to follow than to cut.
const FEW_TRIPS: i64 = 16;
/// Steps that the attempt to cut a loop may take, for each trip that it would save.
const CUTTING_STEPS_PER_TRIP: u64 = 100;
const MOST_CUTTING_STEPS: u64 = 5_000_000;
/// Arithmetic on one count is about this many times dearer than following a node.
const DIFFERENCE_STEPS: u64 = 4;

#[derive(Clone, Default, PartialEq)]
pub struct Words {
    received: IBig,
    skipped: IBig,
    sent: IBig,
}

pub struct Counter<'a> {
    program: &'a Program,
    steering: &'a Steering,
    /// By the callee and the scalars that steer it.
    calls: FxHashMap<(ProcId, Vec<i64>), Words>,
}

impl<'a> Counter<'a> {
    pub fn new(program: &'a Program, steering: &'a Steering) -> Counter<'a> {
        Counter { program, steering, calls: FxHashMap::default() }
    }

    /// Refuses a mode among the nodes whose arms differ. Only the `values` that steer need be
    /// right.
    pub fn block(&mut self, nodes: &[Node], proc: ProcId, values: &mut [i64], budget: &mut Budget) -> Result<Words> {
        budget.spend(1 + nodes.len() as u64)?;
        let mut words = Words::default();
        for node in nodes {
            match node {
                Node::Instruction(instruction) if instruction.op == Op::Recv => words.received += 1,
                Node::Instruction(instruction) if instruction.op == Op::Send => words.sent += 1,
                Node::Skip { words: count, .. } => words.skipped += count.evaluate(values),
                Node::Let { var, value, .. } => values[var.index()] = value.evaluate(values),
                Node::Loop(repeat) => words.add(self.repeat(repeat, proc, values, budget)?),
                Node::If { test, then, otherwise, .. } => {
                    budget.spend(test.comparisons())?;
                    let arm = if test.holds(values) { then } else { otherwise };
                    words.add(self.block(arm, proc, values, budget)?);
                }
                Node::Mode { arms, span, .. } => {
                    words.add(self.arms(arms, proc, values, budget).map_err(|error| error.at(*span))?);
                }
                Node::Call(call) if self.steering.uses_tape(call.callee) => {
                    words.add(self.call(call, values, budget)?);
                }
                Node::Block(body) => words.add(self.block(body, proc, values, budget)?),
                Node::Instruction(_) | Node::Call(_) | Node::Declare(_) | Node::On(_) | Node::Claim(_) => {}
            }
        }
        Ok(words)
    }

    fn repeat(&mut self, repeat: &Loop, proc: ProcId, values: &mut [i64], budget: &mut Budget) -> Result<Words> {
        let trips = repeat.trips.evaluate(values);
        if trips > 0 && !self.steering.steers(proc, repeat.counter) {
            return Ok(self.block(&repeat.body, proc, values, budget)?.times(&trips.into()));
        }
        let Some(pieces) = self.pieces(repeat, proc, values, budget) else {
            // Paying first makes a hopeless loop a quick refusal.
            budget.spend(trips.max(0) as u64)?;
            let mut words = Words::default();
            for trip in 0..trips {
                words.add(self.trip(repeat, trip, proc, values, budget)?);
            }
            return Ok(words);
        };
        let mut words = Words::default();
        let samples = pieces.degree.saturating_add(1);
        for ends in pieces.ends.windows(2) {
            let firsts = ends[0]..ends[1].min(ends[0].saturating_add(pieces.period));
            budget.spend(firsts.end.abs_diff(firsts.start))?;
            for first in firsts {
                let mut terms = Vec::new();
                for trip in (first..ends[1]).step_by(pieces.period as usize).take(samples) {
                    budget.spend(DIFFERENCE_STEPS * terms.len() as u64)?;
                    terms.push(self.trip(repeat, trip, proc, values, budget)?);
                }
                words.add(sum_of_polynomial(terms, (ends[1] - 1 - first) / pieces.period + 1));
            }
        }
        Ok(words)
    }

    fn trip(
        &mut self,
        repeat: &Loop,
        trip: i64,
        proc: ProcId,
        values: &mut [i64],
        budget: &mut Budget,
    ) -> Result<Words> {
        values[repeat.counter.index()] = trip;
        self.block(&repeat.body, proc, values, budget)
    }

    /// `None` if the loop is better followed.
    fn pieces(&self, repeat: &Loop, proc: ProcId, values: &[i64], budget: &mut Budget) -> Option<Pieces> {
        let trips = repeat.trips.evaluate(values);
        if trips <= FEW_TRIPS {
            return None;
        }
        let steps = CUTTING_STEPS_PER_TRIP.saturating_mul(trips as u64).min(MOST_CUTTING_STEPS);
        let cut = |budget: &mut Budget| pieces::cut(self.program, self.steering, (proc, values), repeat, budget);
        budget.at_most(steps, cut).ok().filter(|pieces| pieces.period < trips)
    }

    fn arms(&mut self, arms: &[Vec<Node>], proc: ProcId, values: &mut [i64], budget: &mut Budget) -> Result<Words> {
        let first = self.block(&arms[0], proc, values, budget)?;
        for (number, arm) in arms.iter().enumerate().skip(1) {
            if self.block(arm, proc, values, budget)? != first {
                let message = format!("arms 0 and {number} of this mode use the tape differently");
                let hint = "each arm must receive, skip and send as many words as the others";
                return Err(Cause::Shape.error(message).hint(hint));
            }
        }
        Ok(first)
    }

    fn call(&mut self, call: &Call, values: &[i64], budget: &mut Budget) -> Result<Words> {
        let mut scalars = Vec::with_capacity(call.scalars.len());
        for (var, scalar) in (0..).map(Var).zip(&call.scalars) {
            let steers = self.steering.steers(call.callee, var);
            scalars.push(if steers { scalar.evaluate(values) } else { 0 });
        }
        let key = (call.callee, scalars);
        if let Some(words) = self.calls.get(&key) {
            return Ok(words.clone());
        }
        let callee = self.program.proc(call.callee);
        budget.spend(CALL_STEPS + callee.ranges.len() as u64)?;
        let mut inside = key.1.clone();
        inside.resize(callee.ranges.len(), 0);
        let words = limits::deeper(|| self.block(&callee.body, call.callee, &mut inside, budget));
        let words = words.map_err(|error| error.called_from(call.span))?;
        self.calls.insert(key, words.clone());
        Ok(words)
    }
}

/// The sum of the first `count` values of the polynomial that starts with these terms. It is the sum
/// over `k` of the `k`-th difference at the start, times `count` choose `k + 1`.
fn sum_of_polynomial(mut terms: Vec<Words>, count: i64) -> Words {
    let mut sum = Words::default();
    let mut choices = IBig::ONE;
    for order in 0..terms.len() {
        choices = choices * (count - order as i64) / (order + 1);
        sum.add(terms[order].clone().times(&choices));
        for at in (order + 1..terms.len()).rev() {
            let before = terms[at - 1].clone().times(&IBig::NEG_ONE);
            terms[at].add(before);
        }
    }
    sum
}

impl Words {
    fn add(&mut self, other: Words) {
        self.received += other.received;
        self.skipped += other.skipped;
        self.sent += other.sent;
    }

    fn times(mut self, trips: &IBig) -> Words {
        self.received *= trips;
        self.skipped *= trips;
        self.sent *= trips;
        self
    }
}
