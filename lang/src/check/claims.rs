//! Proves every `Claim`, and that no hole in a table is reached, by finding that no point breaks
//! it.
//!
//! A procedure is first tried alone, for any scalars in range. Only where that fails is it tried at
//! each of its calls.

use crate::affine::{Index, Linear};
use crate::diagnostic::{Cause, Result};
use crate::domain::{Budget, Nest};
use crate::limits;
use crate::program::{Constant, Instruction, LoopKind, Node, Program};

/// Steps for the attempt on a procedure alone, which its calls can make good.
const STEPS_ALONE: u64 = 20_000;

pub fn prove(program: &Program) -> Result<()> {
    let what = "cannot settle whether these indices stay in range";
    let hint = "simplify the bounds, or clamp the index with `min` and `max`";
    let mut budget = Budget::new(limits::PROOF_STEPS, what, hint);
    let mut proved = Vec::new();
    for (id, proc) in program.each_proc() {
        let is_main = id == program.main_id();
        let steps = if proc.scalars.is_empty() { u64::MAX } else { STEPS_ALONE };
        let outcome = budget.at_most(steps, |budget| {
            let mut search = Search { program, proved: &proved, is_main, budget, point: None };
            search.block(&proc.body, &mut Nest::of_any_call(proc))
        });
        proved.push(outcome.is_ok());
        if is_main {
            outcome?;
        }
    }
    Ok(())
}

struct Search<'a> {
    program: &'a Program,
    proved: &'a [bool],
    is_main: bool,
    budget: &'a mut Budget,
    /// Where a claim fails, once that is found.
    point: Option<Vec<i64>>,
}

impl Search<'_> {
    fn block(&mut self, nodes: &[Node], nest: &mut Nest) -> Result<()> {
        nest.scoped(|nest| {
            for node in nodes {
                self.node(node, nest).map_err(|error| error.at_node(node))?;
            }
            Ok(())
        })
    }

    fn node(&mut self, node: &Node, nest: &mut Nest) -> Result<()> {
        match node {
            Node::Claim(claim) => {
                let value = nest.value(&claim.value)?;
                let above = |high| value.clone().minus(&nest.value(high)?);
                let too_high = claim.high.as_ref().map(above).transpose()?;
                let too_low = nest.value(&claim.low)?.minus(&value)?;
                for excess in [too_low].into_iter().chain(too_high) {
                    if self.reaches(&[excess.offset(-1)?], nest)? {
                        return Err(claim.failure(|index| self.evaluate(index, nest)));
                    }
                }
                Ok(())
            }
            Node::Instruction(Instruction { constant: Some(constant), .. }) => {
                let Constant::Table { table, entry } = &**constant else { return Ok(()) };
                for (hole, why) in &self.program.table(*table).holes {
                    let entry = nest.value(entry)?;
                    let before_end = Linear::of(hole.end as i64 - 1).minus(&entry)?;
                    let after_start = entry.offset(-(hole.start as i64))?;
                    if self.reaches(&[before_end, after_start], nest)? {
                        return Err(why.clone());
                    }
                }
                Ok(())
            }
            Node::Declare(id) => match &self.program.buffer(*id).home {
                Some(home) => self.block(&home.nest, nest),
                None => Ok(()),
            },
            Node::Let { var, value, .. } => nest.define(*var, value),
            Node::Loop(repeat) => nest.enter_loop(repeat, |nest| {
                self.block(&repeat.body, nest).map_err(|error| match &repeat.kind {
                    LoopKind::Written(index) if self.point.is_some() => {
                        error.when(&index.0, self.evaluate(&index.1, nest))
                    }
                    _ => error,
                })
            }),
            Node::If { test, then, otherwise, .. } => nest.enter_arms(test, [then, otherwise], |nest, arm| {
                self.budget.spend(nest.domain.size())?;
                self.block(arm, nest)
            }),
            Node::Call(call) if self.proved[call.callee.0 as usize] => Ok(()),
            // Without scalars it fails on any call, so all that is left is to find one from the top
            // level.
            Node::Call(call) if call.scalars.is_empty() && !self.is_main => {
                if self.reaches(&[], nest)? {
                    return Err(Cause::Bounds.error("a callee fails"));
                }
                Ok(())
            }
            Node::Call(_) if nest.domain.is_refuted(self.budget)? => Ok(()),
            Node::Call(call) => {
                let callee = self.program.proc(call.callee);
                self.budget.spend(callee.ranges.len() as u64)?;
                nest.inline(call, callee, |nest| self.block(&callee.body, nest))
            }
            _ => node.bodies().try_for_each(|body| self.block(body, nest)),
        }
    }

    /// Whether control gets here with none of the forms negative. If so, it keeps the first such
    /// point.
    fn reaches(&mut self, forms: &[Linear], nest: &Nest) -> Result<bool> {
        if forms.iter().any(|form| nest.domain.extremes(form).1 < 0) {
            return Ok(false);
        }
        let mut domain = nest.domain.clone();
        domain.constraints.extend_from_slice(forms);
        self.point = domain.first_point(self.budget)?;
        Ok(self.point.is_some())
    }

    fn evaluate(&self, index: &Index, nest: &Nest) -> i64 {
        let point = self.point.as_deref().expect("a failure has been found");
        nest.value(index).map_or(0, |value| value.evaluate(point))
    }
}
