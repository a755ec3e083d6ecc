//! The parts of a program's input and output that have names.

use rung_lang::program::{Instruction, LoopKind, Node, Root};
use rung_lang::{Op, Program};

/// A view that the program takes or gives whole.
pub struct Slot {
    /// The name of the view, or else that of its buffer.
    pub name: String,
    pub shape: Vec<u64>,
}

impl Slot {
    pub fn words(&self) -> u64 {
        self.shape.iter().fold(1, |words, length| length.saturating_mul(words))
    }
}

/// The views with which an input of so many words begins, in order: those of `input`, and then those of `recv`, if
/// statements at the top level, outside any loop, receive the whole tape.
pub fn of(program: &Program, words: u64) -> Vec<Slot> {
    let mut slots = swept_by(program, Op::Input);
    let resident = slots.len();
    slots.extend(swept_by(program, Op::Recv));
    if total(&slots) != words {
        slots.truncate(resident);
    }
    slots
}

/// Views that make up an output of so many words, in order. What is sent is one view, `tape`, unless statements at the
/// top level send all of it.
pub fn of_output(program: Option<&Program>, words: u64) -> Vec<Slot> {
    let swept = |op| program.map_or_else(Vec::new, |program| swept_by(program, op));
    let resident = swept(Op::Output);
    let sent = words - total(&resident);
    let mut slots = swept(Op::Send);
    if total(&slots) != sent {
        slots = vec![Slot { name: "tape".to_owned(), shape: vec![sent] }];
    }
    slots.extend(resident);
    slots
}

fn total(slots: &[Slot]) -> u64 {
    slots.iter().map(Slot::words).fold(0, u64::saturating_add)
}

fn swept_by(program: &Program, op: Op) -> Vec<Slot> {
    program.main().body.iter().filter_map(|node| slot(program, node, op)).collect()
}

/// The view that a node sweeps with this opcode, if it does nothing else.
fn slot(program: &Program, mut node: &Node, op: Op) -> Option<Slot> {
    let mut shape = Vec::new();
    loop {
        match node {
            Node::Instruction(instruction) if instruction.op == op => {
                return Some(Slot { name: name(program, instruction)?, shape });
            }
            Node::Loop(axis) if matches!(axis.kind, LoopKind::Rows | LoopKind::Elements) => {
                shape.push(axis.trips.as_constant()?.value().max(0) as u64);
                node = axis.body.last()?;
            }
            _ => return None,
        }
    }
}

fn name(program: &Program, instruction: &Instruction) -> Option<String> {
    let written = program.sources.text(instruction.span);
    if written.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return Some(written.to_owned());
    }
    match instruction.operands.last()?.root {
        Root::Buffer(buffer) => Some(program.buffer(buffer).name.to_string()),
        _ => None,
    }
}
