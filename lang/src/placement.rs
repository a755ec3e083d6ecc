//! Gives every buffer and temporary its address, inside out.

use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::Function;
use crate::program::{Buffer, Node, Placement, Proc, ProcId, Program, Root, each_node};
use crate::traced::{Conditions, Int, Role, Symbol};
use crate::word::Predicate;

pub fn place(program: &mut Program) -> Result<()> {
    let is_pinned = |buffer: &&Buffer| buffer.placement == Placement::Pinned;
    let pins = pinned_ranges(program.buffers.iter().filter(is_pinned).collect())?;
    let mut needed = 0;
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| needed = needed.max(temporaries(node)));
    }
    let mut next = Int::from(1);
    for _ in 0..needed {
        let address = fit(next, &1.into(), &pins)?;
        next = address.plus(&1.into())?;
        program.temporaries.push(address);
    }
    let near_end = stack(program, Placement::Packed, 1.into(), &pins)?;
    if program.buffers.iter().any(|buffer| buffer.placement == Placement::Far) {
        let floor = match pins.last() {
            Some(pin) => near_end.larger(&pin.end),
            None => near_end,
        };
        stack(program, Placement::Far, floor, &[])?;
    }
    Ok(())
}

/// Addresses from `start` up to `end`, which is excluded.
pub struct Pin {
    start: Int,
    end: Int,
    /// For every `GROUP`th pin, the widest of the `GROUP` gaps that follow it.
    widest_gap: Option<Int>,
}

/// A buffer passes so many pins in one step, if it fits between none of them.
const GROUP: usize = 128;

/// Ascending and disjoint.
pub fn pinned_ranges(mut pinned: Vec<&Buffer>) -> Result<Vec<Pin>> {
    pinned.sort_by_key(|buffer| buffer.address.value());
    let mut pins: Vec<Pin> = Vec::new();
    for buffer in pinned {
        if buffer.address.is(Predicate::Lt, &1.into()) {
            let message = format!("cannot pin `{}` at {}", buffer.name, buffer.address.value());
            return Err(Cause::Bounds.error(message).at(buffer.span).hint("addresses start at 1"));
        }
        let end = end_of(buffer)?;
        match pins.last_mut() {
            _ if buffer.words.equals(0) => {}
            Some(last) if buffer.address.is(Predicate::Le, &last.end) => {
                buffer.address.record(Predicate::Ge, &last.start);
                last.end = end.larger(&last.end);
            }
            _ => pins.push(Pin { start: buffer.address.clone(), end, widest_gap: None }),
        }
    }
    for first in (0..pins.len().saturating_sub(GROUP)).step_by(GROUP) {
        let mut widest = Int::from(0);
        for pair in pins[first..=first + GROUP].windows(2) {
            widest = widest.larger(&pair[1].start.combine(Function::Sub, &pair[0].end)?);
        }
        pins[first].widest_gap = Some(widest);
    }
    Ok(pins)
}

fn end_of(buffer: &Buffer) -> Result<Int> {
    match buffer.address.plus(&buffer.words) {
        Ok(end) if end.is(Predicate::Le, &(limits::ADDRESS + 1).into()) => Ok(end),
        _ => Err(Cause::Limit
            .error(format!("`{}` would reach past address 2^40", buffer.name))
            .at(buffer.span)
            .hint("stream large data through `recv` and `send`")),
    }
}

/// The first address from `start` at which `words` cells touch no pin.
pub fn fit(mut start: Int, words: &Int, pins: &[Pin]) -> Result<Int> {
    let mut next = pins.partition_point(|pin| pin.end.is(Predicate::Le, &start));
    while let Some(pin) = pins.get(next) {
        if words.equals(0) || start.plus(words)?.is(Predicate::Le, &pin.start) {
            break;
        }
        let passes_group = pin.widest_gap.as_ref().is_some_and(|gap| words.is(Predicate::Gt, gap));
        next += if passes_group { GROUP } else { 1 };
        start = pins[next - 1].end.clone();
    }
    Ok(start)
}

/// How many a node uses.
pub fn temporaries(node: &Node) -> usize {
    let used = |root| if let Root::Temporary(index) = root { index as usize + 1 } else { 0 };
    node.places().iter().map(|place| used(place.root)).max().unwrap_or(0)
}

/// Places the buffers of one kind from `floor` up, and returns the first address above them all.
fn stack(program: &mut Program, kind: Placement, floor: Int, pins: &[Pin]) -> Result<Int> {
    let temporaries = if kind == Placement::Packed { &program.temporaries[..] } else { &[] };
    let procs = &program.procs[..];
    let mut stack = Stack {
        buffers: &mut program.buffers,
        procs,
        conditions: &program.conditions,
        temporaries,
        kind,
        floor,
        pins,
        proc_ends: Vec::new(),
    };
    for proc in procs {
        let end = stack.block(&proc.body)?;
        stack.proc_ends.push(end);
    }
    let mut ends = stack.proc_ends;
    for (proc, end) in program.procs.iter_mut().zip(&ends) {
        if let Some(template) = &mut proc.template {
            template.ends.push(end.clone());
        }
    }
    Ok(ends.pop().expect("there is a top level"))
}

struct Stack<'a> {
    buffers: &'a mut [Buffer],
    procs: &'a [Proc],
    conditions: &'a Conditions,
    temporaries: &'a [Int],
    kind: Placement,
    floor: Int,
    pins: &'a [Pin],
    proc_ends: Vec<Int>,
}

impl Stack<'_> {
    /// A template takes it as a symbol wherever it may vary, as it does with the depth of a
    /// recursion.
    fn end_of_callee(&self, callee: ProcId) -> Int {
        let end = &self.proc_ends[callee.0 as usize];
        let caller = &self.procs[self.proc_ends.len()];
        let is_recursive = self.procs[callee.0 as usize].span == caller.span;
        match &caller.template {
            Some(template) if end.is_traced() || is_recursive => {
                let symbol = Symbol { owner: template.owner, role: Role::End(callee, self.kind) };
                end.as_symbol(symbol, self.conditions)
            }
            _ => end.clone(),
        }
    }

    /// Returns the first address above all that the block uses.
    fn block(&mut self, nodes: &[Node]) -> Result<Int> {
        let mut end = self.floor.clone();
        let mut declared = Vec::new();
        for node in nodes {
            match node {
                Node::Declare(id) => declared.push(*id),
                Node::Call(call) => end = end.larger(&self.end_of_callee(call.callee)),
                _ => {}
            }
            if let Some(last) = temporaries(node).checked_sub(1)
                && let Some(highest) = self.temporaries.get(last)
            {
                end = end.larger(&highest.plus(&1.into())?);
            }
            for body in node.bodies() {
                end = end.larger(&self.block(body)?);
            }
        }
        // Inputs are declared first because they live from the start, but lie in the order written.
        declared.sort();
        for id in declared {
            let buffer = &mut self.buffers[id.0 as usize];
            if buffer.placement == self.kind {
                let address = fit(end, &buffer.words, self.pins);
                buffer.address = address.map_err(|error| error.at(buffer.span))?;
                end = end_of(buffer)?;
            }
        }
        Ok(end)
    }
}
