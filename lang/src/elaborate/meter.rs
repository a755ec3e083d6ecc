//! What an elaboration has used of its limits. Wide values cost more than narrow ones, in steps and
//! in bytes.

use crate::affine::{Index, Test};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::limits;
use crate::program::{Constant, Instruction, LoopKind, Node, Place, Ramp};

#[derive(Clone, Default)]
pub struct Meter {
    nodes: usize,
    evaluations: usize,
    bytes: usize,
}

impl Meter {
    pub fn grow(&mut self, nodes: usize) -> Result<()> {
        self.nodes = self.nodes.saturating_add(nodes);
        if self.nodes > limits::ELABORATED_SIZE {
            return Err(refusal("the program has", limits::ELABORATED_SIZE, "nodes once unrolled"));
        }
        Ok(())
    }

    #[inline]
    pub fn spend(&mut self, evaluations: usize) -> Result<()> {
        let before = self.evaluations;
        self.evaluations = before.saturating_add(evaluations);
        crate::progress::poll_between(before as u64, self.evaluations as u64)?;
        if self.evaluations > limits::EVALUATIONS {
            return Err(refusal("elaboration takes", limits::EVALUATIONS, "steps"));
        }
        Ok(())
    }

    /// Refuses now what would be refused after so many more steps.
    pub fn foresee(&self, evaluations: u64) -> Result<()> {
        self.clone().spend(usize::try_from(evaluations).unwrap_or(usize::MAX))
    }

    /// For memory that stays taken until elaboration ends.
    pub fn keep(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > limits::PROGRAM_BYTES {
            return Err(refusal("the program takes", limits::PROGRAM_BYTES, "bytes once unrolled"));
        }
        Ok(())
    }

    /// The nodes inside it have been counted already.
    pub fn add(&mut self, node: &Node) -> Result<()> {
        self.grow(1)?;
        self.keep(size_of::<Node>() + bytes_outside(node))
    }
}

#[cold]
fn refusal(before: &str, limit: usize, after: &str) -> Diagnostic {
    let error = Cause::Limit.error(format!("{before} more than {limit} {after}"));
    error.hint("write `for` instead of `unroll`, and pass offsets as views, not constants")
}

pub fn term_bytes(index: &Index) -> usize {
    size_of_val(index.terms())
}

fn bytes_outside(node: &Node) -> usize {
    let offsets: usize = node.places().iter().map(place_bytes).sum();
    let others = match node {
        Node::Instruction(Instruction { constant, .. }) => constant.as_deref().map_or(0, constant_bytes),
        Node::Skip { words, .. } => term_bytes(words),
        Node::Loop(repeat) => {
            let index = match &repeat.kind {
                LoopKind::Written(index) => size_of_val(&**index) + term_bytes(&index.1),
                _ => 0,
            };
            term_bytes(&repeat.trips) + index
        }
        Node::If { test, .. } => {
            // A test has about one connective for each comparison.
            let mut bytes = 0;
            test.each_value(&mut |value| bytes += 2 * size_of::<Test>() + term_bytes(value));
            bytes
        }
        Node::Mode { arms, .. } => size_of_val(&arms[..]),
        Node::Call(call) => {
            size_of_val(&call.scalars[..])
                + call.scalars.iter().map(term_bytes).sum::<usize>()
                + size_of_val(&call.statics[..])
        }
        Node::Let { value, .. } => {
            let terms: usize = value.operands().map(term_bytes).sum();
            size_of_val(&**value) + terms
        }
        Node::On(on) => size_of_val(&**on) + on.tile.iter().map(term_bytes).sum::<usize>(),
        Node::Claim(claim) => {
            let forms = [&claim.value, &claim.low].into_iter().chain(&claim.high);
            let terms: usize = forms.map(term_bytes).sum();
            size_of_val(&**claim) + size_of_val(&claim.copy[..]) + terms
        }
        Node::Block(_) | Node::Declare(_) => 0,
    };
    size_of_val(node.places()) + offsets + others
}

fn place_bytes(place: &Place) -> usize {
    let forms = place.across.iter().flat_map(|across| across.steps.iter().chain([&across.offset]));
    term_bytes(&place.offset) + forms.map(|form| size_of::<Index>() + term_bytes(form)).sum::<usize>()
}

fn constant_bytes(constant: &Constant) -> usize {
    let mut bytes = size_of::<Constant>();
    if let Constant::Real(ramp) = constant {
        bytes += ramp_bytes(ramp);
    }
    constant.each_value(&mut |value| bytes += term_bytes(value));
    bytes
}

fn ramp_bytes(ramp: &Ramp) -> usize {
    match ramp {
        Ramp::Binary(_, a, b) => 2 * size_of::<Ramp>() + ramp_bytes(a) + ramp_bytes(b),
        _ => 0,
    }
}
