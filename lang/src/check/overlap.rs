//! Pinned buffers that are live together must not overlap, and no cell may hold two inputs.
//! Placement keeps all other buffers apart.

use crate::affine::{Interval, Linear, Var};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::domain::{Budget, Domain, Nest};
use crate::limits;
use crate::program::{Buffer, BufferId, Instruction, Node, Placement, Program, Root};
use crate::source::Span;
use crate::word::Op;
use std::collections::{BTreeMap, BTreeSet};

pub fn forbid(program: &Program) -> Result<()> {
    let hint = "pin fewer buffers, or list inputs as whole views";
    let what = "cannot settle whether these buffers overlap";
    let mut budget = Budget::new(limits::PROOF_STEPS, what, hint);
    if program.buffers.iter().any(|buffer| buffer.placement == Placement::Pinned) {
        let inside = vec![None; program.procs.len()];
        let mut pins = Pins { program, live: BTreeMap::new(), inside, budget: &mut budget };
        pins.block(&program.main().body, &mut BTreeSet::new())?;
    }
    distinct_inputs(program, &mut budget)
}

type Ranges = BTreeSet<(i64, i64)>;

struct Pins<'a> {
    program: &'a Program,
    /// By first address.
    live: BTreeMap<i64, &'a Buffer>,
    /// For each procedure already visited, the ranges that it and its callees pin.
    inside: Vec<Option<Ranges>>,
    budget: &'a mut Budget,
}

impl<'a> Pins<'a> {
    fn live_in(&self, (low, high): (i64, i64)) -> Option<&'a Buffer> {
        let (_, buffer) = self.live.range(..=high).next_back()?;
        (buffer.cells().high >= low).then_some(*buffer)
    }

    fn block(&mut self, nodes: &[Node], pinned: &mut Ranges) -> Result<()> {
        let mut declared = Vec::new();
        for node in nodes {
            match node {
                Node::Declare(id) => {
                    let buffer = self.program.buffer(*id);
                    declared.extend(self.declare(buffer, pinned)?);
                }
                Node::Call(call) => {
                    let id = call.callee.0 as usize;
                    let known = self.inside[id].as_ref();
                    // A second visit is only to find the place of a fault.
                    let is_taken = |range: &(i64, i64)| self.live_in(*range).is_some();
                    if known.is_none_or(|ranges| ranges.iter().any(is_taken)) {
                        let body = &self.program.proc(call.callee).body;
                        let mut ranges = Ranges::new();
                        limits::deeper(|| self.block(body, &mut ranges))
                            .map_err(|error| error.called_from(call.span))?;
                        self.inside[id] = Some(ranges);
                    }
                    let ranges = self.inside[id].as_ref().expect("set above");
                    self.budget.spend(ranges.len() as u64).map_err(|error| error.at(call.span))?;
                    pinned.extend(ranges);
                }
                _ => node.bodies().try_for_each(|body| self.block(body, pinned))?,
            }
        }
        for low in declared {
            self.live.remove(&low);
        }
        Ok(())
    }

    fn declare(&mut self, buffer: &'a Buffer, pinned: &mut Ranges) -> Result<Option<i64>> {
        let Interval { low, high } = buffer.cells();
        if buffer.placement != Placement::Pinned || high < low {
            return Ok(None);
        }
        if let Some(other) = self.live_in((low, high)) {
            return Err(overlapping_pins(self.program, buffer, other));
        }
        self.live.insert(low, buffer);
        pinned.insert((low, high));
        Ok(Some(low))
    }
}

/// `later` is declared while `earlier` lives.
pub fn overlapping_pins(program: &Program, later: &Buffer, earlier: &Buffer) -> Diagnostic {
    let line = program.sources.locate(earlier.span).line;
    let address = later.cells().low.max(earlier.cells().low);
    let message = format!("`{}` overlaps `{}` (line {line}) at address {address}", later.name, earlier.name);
    let hint = "move one pin, or end the first buffer's life with a block `{ }`; an input lives from the start";
    Cause::Overlap.error(message).at(later.span).hint(hint)
}

struct InputView {
    buffer: BufferId,
    /// Its value is the offset.
    cells: Domain,
    span: Span,
}

impl InputView {
    fn extremes(&self) -> (i128, i128) {
        self.cells.extremes(&self.cells.value)
    }
}

/// The cells of one view are distinct, so only pairs of views need comparing.
fn distinct_inputs(program: &Program, budget: &mut Budget) -> Result<()> {
    let mut inputs = Vec::new();
    let mut nest = Nest::of_any_call(program.main());
    for node in &program.main().body {
        collect_input(node, &mut nest, &mut inputs)?;
    }
    inputs.sort_by_key(|input| (input.buffer, input.extremes()));
    for (at, first) in inputs.iter().enumerate() {
        let (_, top) = first.extremes();
        let is_near = |other: &&InputView| other.buffer == first.buffer && other.extremes().0 <= top;
        for second in inputs[at + 1..].iter().take_while(is_near) {
            let span = first.span.max(second.span);
            let mut both = first.cells.clone();
            let dims = second.cells.dims.iter();
            let renamed: Vec<_> = dims.map(|dim| Linear::var(both.add_dim(dim.range))).collect();
            let offset = second.cells.value.compose(|var: Var| &renamed[var.index()])?;
            both.require_zero(offset.minus(&first.cells.value)?)?;
            if let Some(point) = both.first_point(budget).map_err(|error| error.at(span))? {
                let offset = first.cells.value.evaluate(&point);
                let cell = program.buffer(first.buffer).cell_name(offset);
                return Err(input_twice(&cell).at(span));
            }
        }
    }
    Ok(())
}

pub fn input_twice(cell: &str) -> Diagnostic {
    let error = Cause::Overlap.error(format!("`{cell}` is an input twice"));
    error.hint("give each input a cell of its own")
}

fn collect_input(node: &Node, nest: &mut Nest, inputs: &mut Vec<InputView>) -> Result<()> {
    match node {
        Node::Loop(repeat) if repeat.body.len() == 1 => {
            nest.enter_loop(repeat, |nest| collect_input(&repeat.body[0], nest, inputs))
        }
        Node::Instruction(Instruction { op: Op::Input, operands, span, .. }) => {
            let place = &operands[0];
            let Root::Buffer(buffer) = place.root else { unreachable!("inputs are in buffers") };
            let cells = Domain { value: nest.offset(place)?, ..nest.domain.clone() };
            inputs.push(InputView { buffer, cells, span: *span });
            Ok(())
        }
        _ => Ok(()),
    }
}
