//! The size of a program's text, for the fetch charge. `rfc/machines.md` has the rule.
//!
//! Whatever a writer can repeat can hold a list of values, so every such piece of text is charged.

use rung_lang::Program;
use rung_lang::affine::{Index, Test};
use rung_lang::limits::deeper;
use rung_lang::program::{Constant, Node, Ramp, each_node};

/// Fetches of one piece of a schedule's text, against 1 for a line of a trace or a loop iteration.
const FETCH_PER_PIECE: u64 = 4;
/// Terms of an address, a bound or a test that are part of the piece that holds it.
const INCLUDED_TERMS: usize = 4;

/// How much a program's text can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// Its share of the fetch, which is all but the loop iterations.
    pub words: u64,
    /// The numbers in it that an instruction can write to a cell.
    pub constants: u64,
}

/// Each copy of a procedure counts once, in however many layouts it is called.
pub fn measure(program: &Program) -> Text {
    let entries: usize = program.tables.iter().map(|table| table.entries.len()).sum();
    let mut pieces = entries;
    let mut constants = entries;
    for (_, proc) in program.each_proc().filter(|(id, proc)| proc.original == *id) {
        each_node(&proc.body, &mut |node| {
            pieces += node_pieces(node);
            if let Node::Instruction(instruction) = node
                && let Some(constant) = &instruction.constant
            {
                let numbers = numbers_in(constant);
                constants += numbers;
                pieces += numbers.saturating_sub(1);
            }
        });
    }
    Text { words: FETCH_PER_PIECE * pieces as u64, constants: constants as u64 }
}

/// Without its constant, and without the nodes inside it.
fn node_pieces(node: &Node) -> usize {
    let own = match node {
        Node::Instruction(_) | Node::Mode { .. } => 1,
        Node::Skip { words, .. } => 1 + further_terms(words),
        Node::Loop(repeat) => further_terms(&repeat.trips),
        Node::If { test, .. } => test_pieces(test),
        Node::Let { value, .. } => 1 + value.operands().map(further_terms).sum::<usize>(),
        Node::Call(call) => {
            let arguments = call.views.len() + call.scalars.len();
            1 + arguments + call.scalars.iter().map(further_terms).sum::<usize>()
        }
        Node::On(on) => 1 + on.tile.iter().map(further_terms).sum::<usize>(),
        Node::Block(_) | Node::Declare(_) | Node::Claim(_) => 0,
    };
    own + node.places().iter().map(|place| further_terms(&place.offset)).sum::<usize>()
}

fn test_pieces(test: &Test) -> usize {
    let mut pieces = 0;
    test.each_value(&mut |value| pieces += 1 + further_terms(value));
    pieces
}

fn further_terms(value: &Index) -> usize {
    value.terms().len().saturating_sub(INCLUDED_TERMS)
}

/// A table's entries are counted with the table.
fn numbers_in(constant: &Constant) -> usize {
    match constant {
        Constant::Cell(_) => 1,
        Constant::Raw(value) | Constant::Integer(value) => value.terms().len().max(1),
        Constant::Real(ramp) => ramp_numbers(ramp),
        Constant::Table { .. } => 0,
    }
}

fn ramp_numbers(ramp: &Ramp) -> usize {
    match ramp {
        Ramp::Literal(_) => 1,
        Ramp::Integer(value) => value.terms().len().max(1),
        Ramp::Binary(_, a, b) => deeper(|| ramp_numbers(a) + ramp_numbers(b)),
    }
}
