//! An interval for every variable, from the top level down. It also shows that no index passes
//! `limits::INDEX`.

use crate::affine::{Derived, Index, Interval, Linear, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::program::{Buffer, LoopKind, Node, ProcId, Program};
use rustc_hash::FxHashMap;

/// Fills in `Proc::ranges`.
pub fn infer(program: &mut Program) -> Result<()> {
    let originals: Vec<ProcId> = program.procs.iter().map(|proc| proc.original).collect();
    let scalars = vec![Vec::new(); originals.len()];
    let buffers = &program.buffers[..];
    let mut pass =
        Pass { originals: &originals, buffers, scalars, ranges: Vec::new(), quotients: FxHashMap::default() };
    let is_original = |id: usize| originals[id].0 as usize == id;
    for (id, proc) in program.procs.iter_mut().enumerate().rev() {
        if is_original(id) {
            pass.ranges = std::mem::take(&mut proc.ranges);
            pass.ranges[..pass.scalars[id].len()].copy_from_slice(&pass.scalars[id]);
            pass.quotients.clear();
            pass.visit(&proc.body)?;
            proc.ranges = std::mem::take(&mut pass.ranges);
        }
    }
    for (id, original) in originals.iter().enumerate() {
        if !is_original(id) {
            program.procs[id].ranges = program.proc(*original).ranges.clone();
        }
    }
    Ok(())
}

struct Pass<'a> {
    originals: &'a [ProcId],
    buffers: &'a [Buffer],
    /// For each original, the hull of the scalars passed to it or to its other layouts so far.
    scalars: Vec<Vec<Interval>>,
    ranges: Vec<Interval>,
    /// The dividend and divisor of each quotient in this procedure.
    quotients: FxHashMap<Var, (Linear, i64)>,
}

impl Pass<'_> {
    fn range(&self, value: &Index) -> Result<Interval> {
        let (low, high) = value.extremes(|var| self.ranges[var.index()]);
        if low < (-limits::INDEX).into() || high > limits::INDEX.into() {
            let error = Cause::Limit.error("an index or a trip count here can pass 2^61");
            return Err(error.hint("use smaller values, or nest two loops"));
        }
        let has_quotient = value.vars().any(|var| self.quotients.contains_key(&var));
        let quotient = |var| self.quotients.get(&var).map(|(dividend, divisor)| (dividend, *divisor));
        let (low, high) = match has_quotient {
            true => value.plain()?.close_extremes(|var| self.ranges[var.index()], quotient),
            false => (low, high),
        };
        Ok(Interval { low: low as i64, high: high as i64 })
    }

    fn visit(&mut self, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            self.node(node).map_err(|error| error.at_node(node))?;
            node.bodies().try_for_each(|body| self.visit(body))?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node) -> Result<()> {
        let mut values = smallvec::SmallVec::<[&Index; 4]>::new();
        match node {
            Node::Loop(repeat) => {
                let most_trips = self.range(&repeat.trips)?.high;
                self.ranges[repeat.counter.index()] = Interval::below(most_trips.max(1));
                if let LoopKind::Written(index) = &repeat.kind {
                    values.push(&index.1);
                }
            }
            Node::Let { var, value, .. } => {
                self.ranges[var.index()] = value.range_from(|operand| self.range(operand))?;
                if let Derived::Quotient(dividend, divisor) = &**value {
                    self.quotients.insert(*var, (dividend.plain()?, divisor.value()));
                }
            }
            Node::Call(call) => {
                let passed = call.scalars.iter().map(|scalar| self.range(scalar));
                let passed = passed.collect::<Result<Vec<_>>>()?;
                let known = &mut self.scalars[self.originals[call.callee.0 as usize].0 as usize];
                for (known, passed) in known.iter_mut().zip(&passed) {
                    *known = known.hull(*passed);
                }
                if known.is_empty() {
                    *known = passed;
                }
            }
            Node::Instruction(instruction) => {
                if let Some(constant) = &instruction.constant {
                    constant.each_value(&mut |value| values.push(value));
                }
            }
            Node::If { test, .. } => test.each_value(&mut |value| values.push(value)),
            Node::Claim(claim) => {
                values.extend([&claim.value, &claim.low]);
                values.extend(&claim.high);
            }
            Node::Skip { words, .. } => values.push(words),
            Node::On(on) => values.extend(&on.tile),
            Node::Declare(id) => {
                if let Some(home) = &self.buffers[id.0 as usize].home {
                    self.visit(&home.nest)?;
                    values.extend(&home.tile);
                }
            }
            Node::Mode { .. } | Node::Block(_) => {}
        }
        for value in values {
            self.range(value)?;
        }
        Ok(())
    }
}
