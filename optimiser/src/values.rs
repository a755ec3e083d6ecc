//! A trace without addresses: each write makes a value, and each read names the line that made it.

use crate::rings::Rings;
use rung_lang::Op;
use rustc_hash::FxHashMap;

/// One instruction, input or output of a trace. Inputs come first, and outputs last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// The opcode.
    pub op: Op,
    /// Unused if the opcode writes nothing.
    pub target: u64,
    /// The first `op.reads()` are used.
    pub sources: [u64; 3],
    /// What `set` writes.
    pub constant: u32,
}

/// The position of a value in its list.
pub type Id = u32;

/// One line. Unused sources, and the constant of any opcode but `set`, are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub op: Op,
    pub sources: [Id; 3],
    pub constant: u32,
}

/// A value needs its cell in the gaps `start..end`, where gap `g` follows line `g`. So the line that last reads a cell
/// may also write it.
#[derive(Clone, Copy, Debug)]
pub struct Lifetime {
    pub value: Id,
    pub start: u32,
    pub end: u32,
    /// Those that the machine charges.
    pub accesses: u32,
}

impl Value {
    pub fn sources(&self) -> &[Id] {
        &self.sources[..self.op.reads()]
    }

    /// The same line, reading other values.
    pub fn with_sources(mut self, rename: impl Fn(Id) -> Id) -> Value {
        for source in &mut self.sources[..self.op.reads()] {
            *source = rename(*source);
        }
        self
    }
}

/// One value for each line. Every address must be written before it is read.
pub fn rename(lines: &[Line]) -> Vec<Value> {
    let mut writers = FxHashMap::default();
    let mut values = Vec::with_capacity(lines.len());
    for (id, line) in (0..).zip(lines) {
        let mut sources = [0; 3];
        for (source, address) in sources.iter_mut().zip(&line.sources[..line.op.reads()]) {
            *source = writers[address];
        }
        let constant = if line.op == Op::Set { line.constant } else { 0 };
        values.push(Value { op: line.op, sources, constant });
        if line.op.writes() {
            writers.insert(line.target, id);
        }
    }
    values
}

/// Those of the values that need a cell, in order of their starts.
pub fn lifetimes(values: &[Value], rings: &Rings) -> Vec<Lifetime> {
    // Inputs arrive together, so even one that nothing reads keeps its cell until the last has come.
    let inputs = values.iter().take_while(|value| value.op == Op::Input).count() as u32;
    let mut lifetimes: Vec<Lifetime> = Vec::with_capacity(values.len());
    for (id, value) in (0..).zip(values) {
        for source in value.sources() {
            let lifetime = &mut lifetimes[*source as usize];
            lifetime.end = id;
            lifetime.accesses += rings.source_charge(value.op);
        }
        let accesses = rings.target_charge(value.op);
        lifetimes.push(Lifetime { value: id, start: id, end: inputs.max(id + 1), accesses });
    }
    lifetimes.retain(|lifetime| values[lifetime.value as usize].op.writes());
    lifetimes
}
