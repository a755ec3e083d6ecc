//! The walk over procedures that yields every operand's footprint.

use super::boxes::{Boxes, boxes, count};
use super::calls::{Traits, survey};
use super::modes::ARM_STEPS;
use super::points::most_rows;
use super::starts::{Calls, Operand, Part};
use super::term::compact;
use super::{Counts, Sink, Site};
use crate::machine::Model;
use crate::machine::access::Access;
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::Result;
use rung_lang::affine::{Interval, Linear};
use rung_lang::domain::{Budget, Nest};
use rung_lang::limits::deeper;
use rung_lang::program::*;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The model matters only for which arm of a mode is the dearest.
pub fn footprints(program: &Program, model: Model, sink: &mut dyn Sink, budget: &mut Budget) -> Result<Counts> {
    let traits = survey(program);
    let mut walk = Walk::new(program, &traits, model, sink, budget);
    let walked = walk.run(&program.main().body, program.main_id(), &mut Nest::of_any_call(program.main()));
    walked.map_err(|error| error.within(&program.sources))?;
    Ok(walk.counts)
}

/// Above this size, a callee is walked once for each value of its scalars instead of once for each call in the text.
const LARGEST_INLINED: u64 = 20_000;
/// For each dimension and constraint of a part of a domain that is walked by itself.
pub const CASE_STEPS: u64 = 10;
const CALL_STEPS: u64 = 10;
const MOST_ROWS_OF_STARTS: u64 = 2_000;

pub(super) struct Walk<'a> {
    pub program: &'a Program,
    pub traits: &'a [Traits],
    pub model: Model,
    sink: &'a mut dyn Sink,
    pub budget: &'a mut Budget,
    pub counts: Counts,
    /// The arm of each mode in the order met, as far as they are chosen, and how many have been met.
    pub arms: Vec<u32>,
    pub arms_taken: usize,
    waiting: BTreeMap<(ProcId, Vec<i64>), Calls>,
    /// The calls being walked. Their procedure is the outermost of the nest.
    current: Calls,
}

impl<'a> Walk<'a> {
    pub fn new(
        program: &'a Program,
        traits: &'a [Traits],
        model: Model,
        sink: &'a mut dyn Sink,
        budget: &'a mut Budget,
    ) -> Self {
        let current = Calls { count: IBig::ONE, starts: Vec::new() };
        Walk {
            program,
            traits,
            model,
            sink,
            budget,
            counts: Counts::default(),
            arms: Vec::new(),
            arms_taken: 0,
            waiting: BTreeMap::new(),
            current,
        }
    }

    /// Walks nodes whose nest starts at the top level, and then all that they call.
    pub fn run(&mut self, nodes: &[Node], proc: ProcId, nest: &mut Nest) -> Result<()> {
        self.block(nodes, proc, nest)?;
        while let Some(((id, scalars), mut calls)) = self.waiting.pop_last() {
            let proc = self.program.proc(id);
            for terms in calls.starts.iter_mut().flat_map(BTreeMap::values_mut) {
                *terms = compact(std::mem::take(terms), self.budget).map_err(|error| error.at(proc.span))?;
            }
            self.current = calls;
            self.block(&proc.body, id, &mut Nest::new(proc, scalars.into_iter().map(Interval::point)))?;
        }
        Ok(())
    }

    pub fn block(&mut self, nodes: &[Node], proc: ProcId, nest: &mut Nest) -> Result<()> {
        // A block of loops alone needs no count of its own, and any other is passed over if it never runs.
        let needs_count =
            nodes.iter().any(|node| matches!(node, Node::Instruction(_) | Node::Call(_) | Node::Mode { .. }));
        let runs = if needs_count { count(&nest.domain, self.budget)? } else { IBig::ONE };
        if runs.is_zero() {
            return Ok(());
        }
        nest.scoped(|nest| {
            nodes.iter().try_for_each(|node| {
                self.node(node, proc, &runs, nest).map_err(|error| error.at(node.span().unwrap_or_default()))
            })
        })
    }

    /// `runs` is how often the node runs in one call of the outermost procedure.
    fn node(&mut self, node: &Node, proc: ProcId, runs: &IBig, nest: &mut Nest) -> Result<()> {
        let site = Site { proc, span: node.span().unwrap_or_default() };
        match node {
            Node::Instruction(instruction @ Instruction { op, .. }) => {
                let executed = runs * &self.current.count;
                if op.is_instruction() {
                    self.sink.execute(site, &executed);
                }
                self.counts.ops[op.number()] += executed;
                for place in instruction.sources() {
                    self.touch(site, Access::of_source(*op), place, runs, nest)?;
                }
                match instruction.target() {
                    Some(place) => self.touch(site, Access::of_target(*op), place, runs, nest),
                    None => Ok(()),
                }
            }
            Node::Skip { words, .. } => nest.scoped(|nest| {
                if nest.add_counter(nest.value(words)?)?.is_some() {
                    let skipped = count(&nest.domain, self.budget)? * &self.current.count;
                    self.sink.execute(site, &skipped);
                    self.counts.skipped_words += skipped;
                }
                Ok(())
            }),
            Node::Loop(repeat) => nest.enter_loop(repeat, |nest| {
                let iterations = count(&nest.domain, self.budget)? * &self.current.count;
                match repeat.kind {
                    LoopKind::Rows => self.counts.detours += iterations,
                    _ => self.counts.iterations += iterations,
                }
                self.block(&repeat.body, proc, nest)
            }),
            Node::If { test, then, otherwise, .. } => nest.enter_arms(test, [then, otherwise], |nest, arm| {
                self.budget.spend(CASE_STEPS * nest.domain.size())?;
                self.block(arm, proc, nest)
            }),
            Node::Mode { selector, arms, .. } => {
                self.sink.execute(site, runs);
                self.counts.selections += runs;
                self.touch(site, Access::Read, selector, runs, nest)?;
                self.dearest_arms(arms, proc, nest)
            }
            Node::Call(call) => self.call(call, runs, nest),
            Node::Block(body) => self.block(body, proc, nest),
            Node::Let { var, value, .. } => nest.define(*var, value),
            Node::Declare(_) | Node::On(_) | Node::Claim(_) => Ok(()),
        }
    }

    fn touch(&mut self, site: Site, access: Access, place: &Place, runs: &IBig, nest: &Nest) -> Result<()> {
        if !self.sink.wants(access) || !self.is_followed(place, nest) {
            return Ok(());
        }
        let operand = Operand { place, nest, runs, allows_solids: self.sink.takes_solids() };
        self.current.footprint(self.program, operand, self.budget, &mut |buffer, part, budget| match part {
            Part::Box(term) => self.sink.touch(site, access, buffer, &term, budget),
            Part::Solid(solid) => self.sink.touch_solid(site, access, buffer, &solid, budget),
        })
    }

    /// Whether a place may lie in a buffer that the sink follows. Only such buffers are kept among the starts.
    fn is_followed(&self, place: &Place, nest: &Nest) -> bool {
        match nest.root(place) {
            Root::Buffer(id) => self.sink.follows(id),
            Root::Argument(index) => !self.current.starts[index as usize].is_empty(),
            Root::Temporary(_) => true,
        }
    }

    fn call(&mut self, call: &Call, runs: &IBig, nest: &mut Nest) -> Result<()> {
        self.counts.detours += runs * &self.current.count;
        let callee = self.program.proc(call.callee);
        let traits = &self.traits[call.callee.0 as usize];
        let value = |(scalar, steers): (_, &bool)| if *steers { nest.value(scalar) } else { Ok(Linear::default()) };
        let scalars = call.scalars.iter().zip(&traits.steers).map(value).collect::<Result<Vec<_>>>()?;
        let fixed = |scalar: &Linear| scalar.range(|var| nest.domain.range(var)).ok()?.as_point();
        match scalars.iter().map(fixed).collect::<Option<Vec<_>>>() {
            Some(values) if traits.modes == 0 && !self.starts_in_a_large_solid(call, nest)? => {
                self.defer(call, values, runs, nest)
            }
            _ if traits.modes > 0 || traits.inlined_size <= LARGEST_INLINED => {
                // Modes under branching recursion are refused at once if they could never all be priced.
                self.budget.clone().spend(traits.modes.saturating_mul(ARM_STEPS))?;
                self.budget.spend(CALL_STEPS + callee.ranges.len() as u64)?;
                nest.inline(call, callee, |nest| self.block(&callee.body, call.callee, nest))
            }
            _ => self.each_value(&scalars, &mut Vec::new(), nest, &mut |walk, values, nest| {
                let runs = count(&nest.domain, walk.budget)?;
                if runs.is_zero() { Ok(()) } else { walk.defer(call, values.to_vec(), &runs, nest) }
            }),
        }
    }

    /// Whether a call is better inlined, since the starts of a view would take a box for each of very many rows.
    fn starts_in_a_large_solid(&mut self, call: &Call, nest: &Nest) -> Result<bool> {
        let is_small = self.traits[call.callee.0 as usize].whole_size <= LARGEST_INLINED;
        let may_be_large = !nest.domain.constraints.is_empty() && most_rows(&nest.domain) > MOST_ROWS_OF_STARTS;
        if !(is_small && may_be_large && self.sink.takes_solids()) {
            return Ok(false);
        }
        for view in &call.views {
            let offset = nest.offset(view)?;
            if offset.terms().len() < 2 || !self.is_followed(view, nest) {
                continue;
            }
            let mut solids = Vec::new();
            boxes(
                &nest.domain,
                offset,
                &mut Boxes { budget: self.budget, emit: &mut |_, _| Ok(()), solids: Some(&mut solids) },
            )?;
            if solids.iter().any(|solid| solid.most_boxes() > MOST_ROWS_OF_STARTS) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn defer(&mut self, call: &Call, scalars: Vec<i64>, runs: &IBig, nest: &Nest) -> Result<()> {
        let followed: SmallVec<[bool; 8]> = call.views.iter().map(|view| self.is_followed(view, nest)).collect();
        let calls = self.waiting.entry((call.callee, scalars)).or_default();
        calls.count += runs * &self.current.count;
        calls.starts.resize_with(call.views.len(), BTreeMap::new);
        if !Access::ALL.into_iter().any(|access| self.sink.wants(access)) {
            return Ok(());
        }
        for ((view, starts), is_followed) in call.views.iter().zip(&mut calls.starts).zip(followed) {
            if !is_followed {
                continue;
            }
            let mut keep = |buffer: Option<BufferId>, part, budget: &mut Budget| {
                let Part::Box(term) = part else { unreachable!("solids were not allowed") };
                starts.entry(buffer.expect("a temporary is never passed")).or_default().push(term);
                budget.spend(limits::SCORING_STEPS / limits::STORED_TERMS)
            };
            let operand = Operand { place: view, nest, runs, allows_solids: false };
            self.current.footprint(self.program, operand, self.budget, &mut keep)?;
        }
        Ok(())
    }

    /// Calls `visit` in each part of the domain on which every form has one value, with those after `values`.
    pub fn each_value(
        &mut self,
        forms: &[Linear],
        values: &mut Vec<i64>,
        nest: &mut Nest,
        visit: &mut impl FnMut(&mut Self, &[i64], &mut Nest) -> Result<()>,
    ) -> Result<()> {
        let Some((form, others)) = forms.split_first() else { return visit(self, values, nest) };
        let mut ranges = vec![form.range(|var| nest.domain.range(var))?];
        while let Some(range) = ranges.pop() {
            let mut part = nest.domain.clone();
            part.constraints.extend([form.clone().offset(-range.low)?, Linear::of(range.high).minus(form)?]);
            self.budget.spend(CASE_STEPS * part.size())?;
            if !part.tighten()? || (!part.constraints.is_empty() && part.is_refuted(self.budget)?) {
                continue;
            }
            match range.as_point() {
                Some(value) => {
                    values.push(value);
                    deeper(|| nest.within(part, |nest| self.each_value(others, values, nest, visit)))?;
                    values.pop();
                }
                None => ranges.extend(range.halves().into_iter().rev()),
            }
        }
        Ok(())
    }
}
